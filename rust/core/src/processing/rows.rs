//! Windows with their quality and their features.

use std::ops::Range;

use crate::engine::quality::Quality;
use crate::engine::room::reserve;
use crate::{Error, Result};

/// One row for each window, in columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// The time of each window's first sample, in seconds from the signal's.
    pub start_s: Vec<f64>,
    /// The time of the sample after its last.
    pub end_s: Vec<f64>,
    /// What was done to it, or why it lacks features.
    pub quality: Vec<Quality>,
    /// The features, one row after another. Those of a flagged window are NaN.
    pub values: Vec<f64>,
    /// Why the samples are unlikely to be in the unit that a set needs, if they are.
    pub wrong_unit: Option<&'static str>,
    /// Which columns have values although the windows are too short for them, if any has.
    pub short_windows: Option<String>,
}

impl Rows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.quality.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.quality.is_empty()
    }

    /// The features of one row.
    pub fn row(&self, index: usize) -> &[f64] {
        let width = self.values.len() / self.len();
        &self.values[index * width..][..width]
    }

    /// Removes all rows, and keeps their memory for the next.
    pub fn clear(&mut self) {
        self.remove(0..self.len());
        self.wrong_unit = None;
        self.short_windows = None;
    }

    /// Makes room for so many rows of this `width` in all.
    pub(super) fn reserve(&mut self, rows: usize, width: usize) {
        reserve(&mut self.start_s, rows);
        reserve(&mut self.end_s, rows);
        reserve(&mut self.quality, rows);
        reserve(&mut self.values, rows.saturating_mul(width));
    }

    pub(super) fn remove(&mut self, rows: Range<usize>) {
        let width = self.values.len().checked_div(self.len()).unwrap_or(0);
        self.values.drain(rows.start * width..rows.end * width);
        self.start_s.drain(rows.clone());
        self.end_s.drain(rows.clone());
        self.quality.drain(rows);
    }

    /// Adds a row, or else leaves the rows as they were.
    pub(super) fn push(&mut self, times: [f64; 2], quality: Quality, values: &[f64]) -> Result<()> {
        let room = [
            self.start_s.try_reserve(1),
            self.end_s.try_reserve(1),
            self.quality.try_reserve(1),
            self.values.try_reserve(values.len()),
        ];
        if room.iter().any(|outcome| outcome.is_err()) {
            return Err(Error::OutOfMemory { len: self.values.len() + values.len() });
        }
        self.start_s.push(times[0]);
        self.end_s.push(times[1]);
        self.quality.push(quality);
        self.values.extend_from_slice(values);
        Ok(())
    }
}
