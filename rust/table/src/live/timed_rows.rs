//! Holds the rows of a table with a time column, until its clock has placed them.

use std::collections::VecDeque;

use super::at_line;
use super::garbled::Tally;
use crate::message::grouped;
use crate::{LiveClock, Placed, Result};

/// A time that is over so many usual steps from the last may be garbled.
const FAR: f64 = 3.0;
/// The usual step is a mean over about so many rows.
const MEMORY: f64 = 16.0;

/// One line's samples, with its time and the cells that number its run.
pub(super) struct TimedRow {
    pub line: usize,
    pub samples: Vec<f64>,
    pub time: f64,
    pub run: Vec<String>,
}

/// What comes next on the grid.
pub(super) enum Next {
    Row(Vec<f64>),
    Gap(usize),
}

pub(super) struct TimedRows {
    clock: LiveClock,
    /// Gives a clock that has had no row, for the next run.
    fresh: Box<dyn Fn() -> LiveClock + Send + Sync>,
    /// Of the last row that had a time.
    time: f64,
    run: Vec<String>,
    usual_step: f64,
    /// A row whose time is far off, until the next one shows whether the clock really jumped.
    suspect: Option<TimedRow>,
    waiting: VecDeque<Vec<f64>>,
    pub placed: VecDeque<Next>,
}

impl TimedRows {
    pub fn new(fresh: impl Fn() -> LiveClock + Send + Sync + 'static) -> Self {
        Self {
            clock: fresh(),
            fresh: Box::new(fresh),
            time: f64::NAN,
            run: Vec::new(),
            usual_step: f64::NAN,
            suspect: None,
            waiting: VecDeque::new(),
            placed: VecDeque::new(),
        }
    }

    pub fn add(&mut self, row: TimedRow, tally: &mut Tally) -> Result<()> {
        if let Some(suspect) = self.suspect.take() {
            if (row.time - self.time).abs() < (row.time - suspect.time).abs() {
                let line = grouped(suspect.line);
                tally.note_garbled(format!("line {line}: its time is far from those around it"))?;
            } else {
                self.follow(suspect)?;
            }
        }
        if (row.time - self.time).abs() > FAR * self.usual_step {
            self.suspect = Some(row);
            return Ok(());
        }
        self.follow(row)
    }

    /// Hands the clock a row's time. As in a file, time may start again where another run does,
    /// and one sample is then missing.
    fn follow(&mut self, row: TimedRow) -> Result<()> {
        if row.time < self.time && row.run != self.run {
            self.finish()?;
            self.placed.push_back(Next::Gap(1));
            self.clock = (self.fresh)();
        }
        let step = (row.time - self.time).abs();
        if step > 0.0 {
            let usual = if self.usual_step.is_nan() { step } else { self.usual_step };
            self.usual_step = usual + (step - usual) / MEMORY;
        }
        if !row.time.is_nan() {
            (self.time, self.run) = (row.time, row.run);
        }
        self.waiting.push_back(row.samples);
        let result = self.clock.push(row.time);
        self.collect_placed();
        result.map_err(at_line(row.line))
    }

    /// Places the rows that still wait.
    pub fn finish(&mut self) -> Result<()> {
        if let Some(suspect) = self.suspect.take() {
            self.follow(suspect)?;
        }
        let result = self.clock.finish();
        self.collect_placed();
        result
    }

    fn collect_placed(&mut self) {
        while let Some(placed) = self.clock.next_placed() {
            self.placed.extend(match placed {
                Placed::Row => self.waiting.pop_front().map(Next::Row),
                Placed::Gap(rows) => Some(Next::Gap(rows)),
            });
        }
    }
}
