//! Turns a time column into a sampling rate, and into each row's place on an even grid.
//!
//! A whole column is a [`Clock`], rows that come one by one have a [`LiveClock`], and the stamps
//! that a computer gave to a device's samples are [`Arrivals`]. All three find their gaps through
//! jitter with one [`GapFinder`].

mod arrivals;
mod counter;
mod gaps;
mod grid;
mod knots;
mod live;
mod rate;
mod steps;
mod timing;
mod unit;

pub use arrivals::Arrivals;
pub use counter::Counter;
pub use gaps::{Gap, GapFinder};
pub use grid::Grid;
pub use knots::Clock;
pub use live::{LiveClock, Placed};
pub use steps::runs_like_a_clock;
pub use timing::{Start, Timing, even_rate};
pub use unit::{DAY, LONGEST_BARE_STEP, TimeUnit, unix_unit};

use painfeat_core::processing::RATE_TOLERANCE;

use crate::{Interface, Result};

/// What a clock must know of its table, to limit the gaps and to word a refusal.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Where the user types settings.
    pub interface: Interface,
    /// The number of signals that gaps would be filled in.
    pub columns: usize,
    /// Names a row that is counted from 0, as in "line 12" or "sample 12".
    pub name_row: &'a dyn Fn(usize) -> String,
}

impl Context<'_> {
    /// The context of arrays, which have samples and no lines.
    pub fn of_samples(interface: Interface, columns: usize) -> Self {
        Self { interface, columns, name_row: &|row| format!("sample {}", row + 1) }
    }

    fn require_every_time(&self, times: &[f64]) -> Result<()> {
        match times.iter().position(|time| !time.is_finite()) {
            Some(row) => refuse!("{} has no time", (self.name_row)(row)),
            None => Ok(()),
        }
    }
}

/// A row and its time.
#[derive(Clone, Copy)]
struct Stamp {
    row: usize,
    time: f64,
}

impl Stamp {
    /// The time that each row takes from here to a later stamp.
    fn step_to(self, later: Self) -> f64 {
        (later.time - self.time) / (later.row - self.row) as f64
    }
}

/// Each time with its row.
fn stamps(times: &[f64]) -> impl DoubleEndedIterator<Item = Stamp> + Clone {
    times.iter().enumerate().map(|(row, &time)| Stamp { row, time })
}
