//! Holds back rows that come one by one, until their time column has told where the gaps are.

use std::collections::VecDeque;

use super::gaps::MOST_WANDER;
use super::grid::MOST_MISSING;
use super::steps::{likely_steps, packet_ends};
use super::unit::Candidates;
use super::{Counter, Gap, GapFinder, RATE_TOLERANCE, TimeUnit};
use crate::message::{grouped, significant};
use crate::stats::{least, steps};
use crate::{Error, Interface, Result};

/// A column's unit is chosen from the rows of so many seconds, and at least so many.
const SECONDS_FOR_UNIT: f64 = 4.0;
const ROWS_FOR_UNIT: f64 = 8.0;
/// The caller holds the rows that wait, so this bounds its memory.
const MOST_WAITING: usize = 200_000;

/// What comes next on the grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placed {
    /// The oldest row that waited.
    Row,
    /// So many missing samples.
    Gap(usize),
}

/// Follows the time column of rows that should come at a stated rate.
pub struct LiveClock {
    fs: f64,
    interface: Interface,
    finder: GapFinder,
    counter: Option<Counter>,
    unit_seconds: Option<f64>,
    /// The first and the last time, in the column's unit.
    first: f64,
    last: f64,
    /// The times since the first that the finder has not had, as their unit is not yet known.
    unscaled: Vec<f64>,
    /// The rows that were pushed, those whose place is known, and those that were given out.
    pushed_rows: usize,
    placed_rows: usize,
    given_rows: usize,
    gaps: VecDeque<Gap>,
}

impl LiveClock {
    /// Starts on a column. A counter may wrap round or start again.
    pub fn new(fs: f64, unit: Option<TimeUnit>, is_counter: bool, interface: Interface) -> Self {
        Self {
            fs,
            interface,
            finder: GapFinder::new(fs),
            counter: is_counter.then(Counter::default),
            unit_seconds: unit.map(TimeUnit::seconds),
            first: f64::NAN,
            last: f64::NAN,
            unscaled: Vec::new(),
            pushed_rows: 0,
            placed_rows: 0,
            given_rows: 0,
            gaps: VecDeque::new(),
        }
    }

    /// Takes the next row's time. Of a packet's rows only one need have one, and the others NaN.
    pub fn push(&mut self, mut time: f64) -> Result<()> {
        if time.is_finite() {
            if let Some(counter) = &mut self.counter {
                counter.unwrap(std::slice::from_mut(&mut time));
            }
            self.require_no_fall(self.last - time)?;
            self.last = time;
            if self.first.is_nan() {
                self.first = time;
            }
        }
        self.pushed_rows += 1;
        if self.pushed_rows - self.placed_rows > MOST_WAITING {
            let rows = grouped(MOST_WAITING);
            return Err(
                self.refusal(&format!("its time has not kept up with its last {rows} rows"))
            );
        }
        self.unscaled.push(time - self.first);
        // While time stands still, its unit does not matter.
        let stands_still = self.unscaled.len() == 1 && !self.has_moved();
        let has_enough =
            self.unscaled.len() as f64 >= ROWS_FOR_UNIT.max(SECONDS_FOR_UNIT * self.fs);
        if self.unit_seconds.is_some() || stands_still || has_enough {
            self.follow()?;
        }
        Ok(())
    }

    /// Places the rows that still wait. No row may follow.
    pub fn finish(&mut self) -> Result<()> {
        self.follow()?;
        self.finder.finish();
        self.collect_placed()
    }

    /// Gives the next row or gap, if its place is known.
    pub fn next_placed(&mut self) -> Option<Placed> {
        if let Some(gap) = self.gaps.pop_front_if(|gap| gap.row <= self.given_rows) {
            return Some(Placed::Gap(gap.missing as usize));
        }
        (self.given_rows < self.placed_rows).then(|| {
            self.given_rows += 1;
            Placed::Row
        })
    }

    /// The error for a fault of the time column, which says how to do without it.
    pub fn refusal(&self, cause: &str) -> Error {
        let (fs, time) = (self.interface.setting("fs"), self.interface.setting("time"));
        Error::Malformed(format!("{cause}. To go by {fs} alone, set {time} to an empty name"))
    }

    fn has_moved(&self) -> bool {
        self.unscaled.iter().any(|time| time.abs() > 0.0)
    }

    /// Refuses a fall, in the column's unit, that is more than a computer's clock wanders.
    fn require_no_fall(&self, fall: f64) -> Result<()> {
        let seconds = fall * self.unit_seconds.unwrap_or(0.0);
        if seconds > MOST_WANDER {
            let seconds = significant(seconds, 3);
            return Err(self.refusal(&format!("time runs backwards by {seconds} s")));
        }
        Ok(())
    }

    fn choose_unit(&mut self) -> Result<()> {
        let mut times = [&[0.0], &self.unscaled[..]].concat();
        let deepest_fall = -least(steps(&times));
        // A row that has no time, or falls back, takes the latest before it.
        for row in 1..times.len() {
            times[row] = times[row].max(times[row - 1]);
        }
        let steps = likely_steps(&times, &packet_ends(&times));
        let units = Candidates { fs: self.fs, stated: None, first: self.first };
        self.unit_seconds = Some(units.likeliest(&steps));
        self.require_no_fall(deepest_fall)
    }

    /// Hands the finder the times that it has not had.
    fn follow(&mut self) -> Result<()> {
        if self.unit_seconds.is_none() && self.has_moved() {
            self.choose_unit()?;
        }
        for &time in &self.unscaled {
            self.finder.push(time * self.unit_seconds.unwrap_or(0.0));
            if let Some(rate) = self.finder.other_rate(RATE_TOLERANCE) {
                let cause = format!(
                    "{} is {} Hz, but the time column gives about {} Hz",
                    self.interface.setting("fs"),
                    significant(self.fs, 6),
                    significant(rate, 3)
                );
                self.unscaled.clear();
                return Err(self.refusal(&cause));
            }
        }
        self.unscaled.clear();
        self.collect_placed()
    }

    fn collect_placed(&mut self) -> Result<()> {
        for gap in self.finder.take_gaps() {
            self.placed_rows = self.placed_rows.max(gap.row);
            if gap.missing > MOST_MISSING as f64 {
                let seconds = significant(gap.missing / self.fs, 6);
                return Err(self.refusal(&format!("time jumps by {seconds} s")));
            }
            self.gaps.push_back(gap);
        }
        self.placed_rows = self.placed_rows.max(self.finder.placed_rows());
        Ok(())
    }
}
