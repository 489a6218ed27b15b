//! The C interface of painfeat: pointers, statuses and text. `include/painfeat.h` is made from it.

#![allow(unsafe_code, reason = "C hands over raw pointers, and links by name")]
#![allow(clippy::missing_safety_doc, reason = "the top of the header has the rules for all")]

mod pointers;
mod recipe;
mod status;
mod stream;
#[cfg(test)]
mod tests;
#[cfg(target_family = "wasm")]
mod wasm;
