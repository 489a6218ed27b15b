//! Text tables: splitting them into columns, and writing them. The caller decides what they mean.

/// Returns an [`Error::Malformed`] with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Malformed(format!($($message)*)))
    };
}

mod cells;
mod clock;
mod events;
mod intervals;
mod message;
mod numbers;
mod split;
mod stats;
mod write;

pub use clock::{
    Arrivals, Clock, Context, Counter, DAY, Gap, GapFinder, Grid, LONGEST_BARE_STEP, LiveClock,
    Placed, RATE_TOLERANCE, Start, TimeUnit, Timing, even_rate, runs_like_a_clock, unix_unit,
};
pub use events::{Events, as_channel, changes_rarely, events_of_channel, events_of_marks};
pub use intervals::{Intervals, beat_intervals};
pub use message::{Interface, listed};
pub use numbers::{Example, MISSING, Numbers};
pub use split::{Columns, Layout, Runs, split};
pub use stats::median;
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
