//! Text tables: splitting them into columns, and writing them. The caller decides what they mean.

/// Returns an [`Error::Malformed`] with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Malformed(format!($($message)*)))
    };
}

mod clock;
mod counter;
mod gaps;
mod message;
mod numbers;
mod split;
mod write;

pub use clock::knots;
pub use counter::Counter;
pub use gaps::{Gap, GapFinder};
pub use message::{Interface, listed};
pub use numbers::{Example, MISSING, Numbers};
pub use split::{Columns, Layout, Runs, split};
pub use write::{Cells, write_rows};

/// The result of a fallible call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a table cannot be read or written.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// The input cannot be read, for this reason.
    Malformed(String),
    /// There is no room for the result.
    OutOfMemory,
}

impl From<std::collections::TryReserveError> for Error {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
