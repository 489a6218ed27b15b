//! Text tables: splitting them into columns, and writing them. The caller decides what they mean.

mod clock;
mod counter;
mod gaps;
mod numbers;
mod split;
mod write;

pub use clock::knots;
pub use counter::Counter;
pub use gaps::{Gap, GapFinder};
pub use numbers::{Example, MISSING, Numbers};
pub use split::{Columns, Layout, Runs, split};
pub use write::{Cells, write_rows};

/// Why a table cannot be split or written.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// The text is no table, for this reason.
    Malformed(String),
    /// There is no room for the result.
    OutOfMemory,
}

impl From<std::collections::TryReserveError> for Error {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
