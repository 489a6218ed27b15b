//! What a whole time column tells: the rate, the gaps and the start.

use super::rate::{RateSearch, roundest};
use super::steps::usual_step;
use super::unit::{is_excel_date, is_unix_time};
use super::{Clock, Context, DAY, Grid, TimeUnit};
use crate::message::significant;
use crate::stats::steps;
use crate::{Interface, Result};

/// When the first row was recorded, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// Since 1970 began in UTC.
    Unix(f64),
    /// Since Excel's day 0, which is 30 December 1899, in no zone. It is rounded to milliseconds.
    Excel(f64),
    /// Since a moment that is not known.
    Offset(f64),
}

/// The rows' grid, and when the first row was recorded.
#[derive(Clone, Debug, PartialEq)]
pub struct Timing {
    /// Where the rows lie.
    pub grid: Grid,
    /// The first row's time.
    pub start: Start,
}

impl Timing {
    /// Gives the grid's notes, and says so if the clock does not start at 0.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.grid.notes();
        if let Start::Offset(offset) = self.start
            && offset.abs() > f64::max(2.0 / self.grid.fs, 0.05)
        {
            notes.push(format!(
                "its clock starts at {} s, but times in painfeat count from its first sample",
                significant(offset, 6)
            ));
        }
        notes
    }
}

impl Clock {
    /// Finds the rate, the gaps and the start. `unit` and `fs` are what is stated.
    pub fn timing(
        &self,
        unit: Option<TimeUnit>,
        fs: Option<f64>,
        context: &Context,
    ) -> Result<Timing> {
        let fit = RateSearch { clock: self, unit, fs, context }.run()?;
        let seconds = self.first() * fit.unit_seconds;
        let start = if fit.unit_seconds == DAY && is_excel_date(self.first()) {
            Start::Excel((seconds * 1e3).round_ties_even() / 1e3)
        } else if is_unix_time(seconds) {
            Start::Unix(seconds)
        } else {
            Start::Offset(seconds)
        };
        Ok(Timing { grid: fit.grid, start })
    }
}

/// The rate of a whole clock in seconds, which may jitter but must have no gap.
pub fn even_rate(times: &[f64], interface: Interface) -> Result<f64> {
    let context = Context::of_samples(interface, 1);
    context.require_every_time(times)?;
    // No user states this rate, so the usual step stands in. A clock that has none is refused.
    let runs_forwards = steps(times).all(|step| step >= 0.0);
    let usual = usual_step(times);
    let fs = (runs_forwards && usual > 0.0).then(|| 1.0 / usual);
    let mut clock = Clock::default();
    clock.add(times);
    let timing = clock.timing(Some(TimeUnit::S), fs, &context)?;
    if let Some(&row) = timing.grid.after.first() {
        let time = significant(times[row - 1], 6);
        refuse!("its times have a gap or a change of rate at {time} s");
    }
    let last = times.len() - 1;
    Ok(roundest(last as f64 / (times[last] - times[0]), 1e-12))
}
