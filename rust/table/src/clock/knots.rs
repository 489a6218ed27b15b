//! Holds a time column, which is as long as a signal and mostly says the same again.

use std::ops::Range;

use super::steps::usual_step;
use super::unit::is_unix_time;
use super::{Context, Counter, Gap, Grid, Stamp};
use crate::Result;
use crate::stats::weighted_median;

/// A step that differs from the one before by more than this share is irregular.
const REGULAR: f64 = 0.1;
/// Even the most regular clock keeps one time in so many.
const THINNING: usize = 256;

/// A time column. To save memory it keeps only its knots, the rows between which it is even.
#[derive(Clone, Default)]
pub struct Clock {
    /// The first and the last row are among them, and both ends of each irregular step.
    pub(super) knots: Vec<Stamp>,
    /// The most by which steps that count as even differ, in the column's unit.
    pub(super) wobble: f64,
}

/// The rows from one knot to the next.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// The row after the earlier knot.
    pub first_row: usize,
    pub rows: usize,
    /// The step that leads to each of those rows.
    pub step: f64,
}

impl Clock {
    /// Takes the next rows' times.
    pub fn add(&mut self, times: &[f64]) {
        let first_row = self.rows();
        let knot = |row: usize| Stamp { row: first_row + row, time: times[row] };
        if !times.is_empty() {
            self.knots.push(knot(0));
        }
        for (three, row) in times.windows(3).zip(1..) {
            let step = three[1] - three[0];
            let change = ((three[2] - three[1]) - step).abs();
            let is_regular = change <= REGULAR * step && step.is_finite();
            if is_regular && change > self.wobble {
                self.wobble = change;
            }
            if !is_regular || row % THINNING == 0 {
                self.knots.push(knot(row));
            }
        }
        if times.len() > 1 {
            self.knots.push(knot(times.len() - 1));
        }
    }

    /// The time of the first row that has one.
    pub fn first(&self) -> f64 {
        self.knots.iter().map(|knot| knot.time).find(|time| time.is_finite()).unwrap_or(f64::NAN)
    }

    /// The clock of some of the rows. It counts its rows from 0 again, also for [`Context`].
    pub fn part(&self, rows: Range<usize>) -> Self {
        let rows = rows.start..rows.end.min(self.rows());
        let mut knots = Vec::new();
        if !rows.is_empty() {
            knots.push(Stamp { row: rows.start, time: self.time_at(rows.start) });
        }
        if rows.len() > 1 {
            let last = rows.end - 1;
            knots.extend(&self.knots[self.knots_before(rows.start + 1)..self.knots_before(last)]);
            knots.push(Stamp { row: last, time: self.time_at(last) });
        }
        knots.iter_mut().for_each(|knot| knot.row -= rows.start);
        Self { knots, wobble: self.wobble }
    }

    /// Lets time that starts again go on after one missing sample, and counts those places.
    pub fn join_runs(&mut self) -> usize {
        let Some(&first) = self.knots.first() else { return 0 };
        let starts_again = |from: f64, to: f64| {
            to < from && from > first.time && to - first.time < 0.1 * (from - to)
        };
        let restart = self.knots.windows(2).find(|pair| starts_again(pair[0].time, pair[1].time));
        let Some(restart) = restart else { return 0 };
        let usual = usual_step(&self.part(0..restart[0].row + 1).every_time());
        let (mut joins, mut shift, mut previous) = (0, 0.0, first.time);
        for knot in &mut self.knots {
            if starts_again(previous, knot.time) {
                shift += 2.0 * usual - (knot.time - previous);
                joins += 1;
            }
            previous = knot.time;
            knot.time += shift;
        }
        joins
    }

    /// Tells whole numbers that mostly rise by 1, or by anything if they are pandas' index.
    pub fn is_counter(&self, is_index: bool) -> bool {
        let are_whole = self.knots.iter().all(|knot| knot.time.fract() == 0.0);
        if !are_whole || self.knots.len() < 2 || is_unix_time(self.first()) {
            return false;
        }
        is_index || self.median_step() == 1.0
    }

    /// The grid of a column that numbers the rows.
    pub fn grid_of_counter(&self, fs: f64, context: &Context) -> Result<Grid> {
        let mut counts: Vec<f64> = self.knots.iter().map(|knot| knot.time).collect();
        Counter::default().unwrap(&mut counts);
        let knots = self.knots.iter().zip(counts).map(|(&knot, time)| Stamp { time, ..knot });
        let rising = Self { knots: knots.collect(), wobble: self.wobble };
        if !rising.stretches().all(|stretch| stretch.step > 0.0) {
            return Ok(Grid::even(fs));
        }
        Grid::with_gaps(fs, &rising.gaps(rising.median_step()), context)
    }

    pub(super) fn rows(&self) -> usize {
        self.knots.last().map_or(0, |knot| knot.row + 1)
    }

    pub(super) fn stretches(&self) -> impl Iterator<Item = Stretch> + Clone {
        self.knots.windows(2).map(|pair| Stretch {
            first_row: pair[0].row + 1,
            rows: pair[1].row - pair[0].row,
            step: pair[0].step_to(pair[1]),
        })
    }

    pub(super) fn median_step(&self) -> f64 {
        weighted_median(self.stretches().map(|stretch| (stretch.step, stretch.rows)))
    }

    /// The gaps, if each step is a whole number of usual ones.
    pub(super) fn gaps(&self, usual_step: f64) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for Stretch { first_row, rows, step } in self.stretches() {
            let missing = (step / usual_step).round_ties_even() - 1.0;
            if missing > 0.0 {
                gaps.extend((first_row..first_row + rows).map(|row| Gap { row, missing }));
            }
        }
        gaps
    }

    /// Each row's time.
    pub(super) fn every_time(&self) -> Vec<f64> {
        let mut times = Vec::with_capacity(self.rows());
        for (knot, Stretch { rows, step, .. }) in self.knots.iter().zip(self.stretches()) {
            times.push(knot.time);
            times.extend((1..rows).map(|row| knot.time + step * row as f64));
        }
        times.extend(self.knots.last().map(|knot| knot.time));
        times
    }

    fn time_at(&self, row: usize) -> f64 {
        let next = self.knots_before(row);
        if self.knots[next].row == row {
            return self.knots[next].time;
        }
        let knot = self.knots[next - 1];
        knot.time + knot.step_to(self.knots[next]) * (row - knot.row) as f64
    }

    fn knots_before(&self, row: usize) -> usize {
        self.knots.partition_point(|knot| knot.row < row)
    }
}
