//! The even grid on which a table's rows lie, with its gaps.

use super::{Context, Gap};
use crate::Result;
use crate::message::{grouped, significant};
use crate::stats::first_greatest;

/// Gaps are filled with NaN, so without a limit one wrong timestamp could take all memory.
pub(super) const MOST_MISSING: usize = 20_000_000;

/// Where a table's rows lie in time.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// The sampling rate.
    pub fs: f64,
    /// The rows that follow a gap.
    pub after: Vec<usize>,
    /// The samples that are missing before each of those rows, in all gaps so far.
    shifts: Vec<usize>,
    /// The rate that was stated, if the times give another.
    overruled: Option<f64>,
}

impl Grid {
    /// A grid without gaps.
    pub fn even(fs: f64) -> Self {
        Self { fs, after: Vec::new(), shifts: Vec::new(), overruled: None }
    }

    /// A grid with these gaps, which are in the order of their rows.
    pub fn with_gaps(fs: f64, gaps: &[Gap], context: &Context) -> Result<Self> {
        let missing: f64 = gaps.iter().map(|gap| gap.missing).sum();
        if missing.is_nan() || missing * context.columns.max(1) as f64 > MOST_MISSING as f64 {
            let longest = first_greatest(gaps, |gap| gap.missing).expect("samples are missing");
            refuse!(
                "time jumps by {} s at {}, and gaps may hold {} samples in all its signals: mend \
                 the time, or split the file there",
                significant((longest.missing + 1.0) / fs, 6),
                (context.name_row)(longest.row),
                grouped(MOST_MISSING)
            );
        }
        let mut grid = Self::even(fs);
        for gap in gaps.iter().filter(|gap| gap.missing > 0.0) {
            grid.after.push(gap.row);
            grid.shifts.push(grid.missing() + gap.missing as usize);
        }
        Ok(grid)
    }

    /// The same places at the rate that the times give, in place of one that was stated.
    pub(super) fn overruling(self, stated: Option<f64>, measured: f64) -> Self {
        Self { fs: measured, overruled: stated, ..self }
    }

    /// The same places at another rate.
    pub(super) fn at_rate(self, fs: f64) -> Self {
        Self { fs, ..self }
    }

    /// The samples in all its gaps.
    pub fn missing(&self) -> usize {
        self.missing_in(self.shifts.len())
    }

    /// The samples in the first so many gaps.
    fn missing_in(&self, gaps: usize) -> usize {
        self.shifts[..gaps].last().copied().unwrap_or(0)
    }

    /// A row's sample number.
    pub fn place(&self, row: usize) -> usize {
        row + self.missing_in(self.after.partition_point(|&after| after <= row))
    }

    /// Puts the rows' values on the grid, with NaN in the gaps. They are moved in place.
    pub fn spread(&self, mut values: Vec<f64>) -> Result<Vec<f64>> {
        values.try_reserve_exact(self.missing())?;
        values.resize(values.len() + self.missing(), f64::NAN);
        self.spread_within(&mut values)?;
        Ok(values)
    }

    /// The same for values that are already followed by room for the missing samples.
    pub fn spread_within(&self, samples: &mut [f64]) -> Result<()> {
        let mut end = samples.len() - self.missing();
        for (gap, &first) in self.after.iter().enumerate().rev() {
            if first > end {
                refuse!("a signal has fewer samples than its clock");
            }
            let place = first + self.shifts[gap];
            samples.copy_within(first..end, place);
            samples[first + self.missing_in(gap)..place].fill(f64::NAN);
            end = first;
        }
        Ok(())
    }

    /// Says what is missing, and what became of a stated rate.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.after.is_empty() {
            let (missing, gaps) = (grouped(self.missing()), grouped(self.after.len()));
            notes.push(format!("{missing} missing sample(s) in {gaps} gap(s) are NaN"));
        }
        if let Some(stated) = self.overruled {
            let (used, stated) = (significant(self.fs, 6), significant(stated, 6));
            notes.push(format!("its times give {used} Hz, which is used, and not {stated} Hz"));
        }
        notes
    }
}
