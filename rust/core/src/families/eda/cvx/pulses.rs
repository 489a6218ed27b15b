//! Lawson and Hanson's active-set method, for short signals whose driver is a few pulses.
//!
//! From a driver of zero, it frees the sample that lowers the cost fastest, and binds those that
//! would turn negative. A few pulses take a few cheap steps, and the result is exact.
//!
//! Either move is a sweep of the normal equations (Goodnight 1979), which subtracts the square of
//! one column. Only those columns are kept, and the next one is made from them.

use std::mem::take;

use fearless_simd::{Simd, f64x8, prelude::*};

use super::design::Design;
use super::equations::{self, Equations};
use super::interior::{TOLERANCE, Target};
use crate::Result;
use crate::dsp::load;
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

// The cost is cubic, so beyond these the interior-point method is faster.
const MOST_SAMPLES: usize = 512;
const MOST_COEFFICIENTS: usize = 16;
const MOST_SWEEPS: usize = 96;

/// An unknown with less than this share of its column to itself cannot be told from the others.
const LEAST_PIVOT: f64 = 1e-8;

/// Columns are whole blocks of so many rows.
const BLOCK: usize = 24;

/// The columns of a [`Tableau`] besides the sweeps'.
const STATE: usize = 6;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    equations: equations::Memory,
    columns: Scratch,
}

impl Memory {
    /// Makes room for a signal of `len` values.
    pub(super) fn reserve(&mut self, len: usize) {
        let (rows, sweeps) = shape(len.min(MOST_SAMPLES) + MOST_COEFFICIENTS);
        self.equations.reserve(rows, MOST_COEFFICIENTS);
        self.columns.reserve((STATE + sweeps) * rows);
    }
}

/// The rows and the most sweeps for so many unknowns.
fn shape(unknowns: usize) -> (usize, usize) {
    (unknowns.next_multiple_of(BLOCK), MOST_SWEEPS.min(2 * unknowns))
}

/// Writes the `driver` and the `tonic` coefficients, or tells that this method does not suit.
pub(super) fn minimise(
    design: Design,
    target: &Target,
    fitted: &[f64],
    [driver, tonic]: [&mut [f64]; 2],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<bool> {
    let (n, coefficients) = (design.len, design.free_coefficients());
    if n > MOST_SAMPLES || coefficients > MOST_COEFFICIENTS {
        return Ok(false);
    }
    let (rows, sweeps) = shape(n + coefficients);
    let columns = memory.columns.take((STATE + sweeps) * rows, watch)?;
    let (state, columns) = columns.split_at_mut(STATE * rows);
    state.fill(0.0);
    let [right, point, unswept, bound, free, swept] = split(state);
    unswept.fill(1.0);
    bound[..n].fill(1.0);
    let equations = Equations::new(design, target, fitted, right, &mut memory.equations, watch)?;
    let mut tableau = Tableau {
        equations,
        right,
        point,
        unswept,
        bound,
        free,
        columns,
        swept,
        shares: [0.0; _],
        per_pivots: [0.0; _],
        sweeps: 0,
    };

    let mut outlook = Outlook::default();
    for unknown in n..n + coefficients {
        // A coefficient that the data cannot tell from the others stays 0.
        outlook = tableau.sweep(unknown).unwrap_or(outlook);
    }
    while outlook.is_blocked || outlook.descent > TOLERANCE * target.alpha {
        let Some(next) = tableau.step(outlook) else { return Ok(false) };
        outlook = next;
    }
    watch.tick(tableau.sweeps * rows)?;

    let Tableau { right, free, unswept, .. } = tableau;
    for (out, (value, free)) in driver.iter_mut().zip(right.iter().zip(&*free)) {
        *out = value * free;
    }
    tonic.fill(0.0);
    for (out, unknown) in tonic.iter_mut().zip(n..n + coefficients) {
        *out = right[unknown] * (1.0 - unswept[unknown]);
    }
    Ok(true)
}

/// What a sweep leaves to be done.
#[derive(Clone, Copy, Default)]
struct Outlook {
    /// Whether a free sample aims below zero.
    is_blocked: bool,
    /// The bound sample that would lower the cost fastest.
    steepest: usize,
    /// How fast.
    descent: f64,
}

/// The swept equations. The masks are 1 or 0 for each unknown.
struct Tableau<'a> {
    equations: Equations<'a>,
    /// The free unknowns' aims, where the cost is least if they may be negative. For the others,
    /// how fast they would lower the cost there.
    right: &'a mut [f64],
    /// The free samples' values on the way to their aims.
    point: &'a mut [f64],
    /// The mask of the rows and columns that still hold a part of the first equations.
    unswept: &'a mut [f64],
    /// The mask of the driver's samples that are held at zero.
    bound: &'a mut [f64],
    /// That of the others.
    free: &'a mut [f64],
    columns: &'a mut [f64],
    /// The weight of each column's square.
    per_pivots: [f64; MOST_SWEEPS],
    sweeps: usize,
    /// Room for what the sweeps have taken from a column, and for each one's share in that.
    swept: &'a mut [f64],
    shares: [f64; MOST_SWEEPS],
}

impl Tableau<'_> {
    fn step(&mut self, outlook: Outlook) -> Option<Outlook> {
        if !outlook.is_blocked {
            self.point.copy_from_slice(self.right);
            self.point[outlook.steepest] = 0.0;
            return self.sweep(outlook.steepest);
        }
        // Move towards the aims until the first sample reaches zero.
        let blocked = (0..self.right.len()).filter(|&i| self.right[i] * self.free[i] < 0.0);
        let lengths = blocked.map(|i| (i, self.point[i] / (self.point[i] - self.right[i])));
        let (first, length) = lengths.min_by(|a, b| a.1.total_cmp(&b.1))?;
        for (value, aim) in self.point.iter_mut().zip(&*self.right) {
            *value += length * (aim - *value);
        }
        self.sweep(first)
    }

    /// Binds a free sample, or frees another unknown. That needs room, and a pivot to trust.
    fn sweep(&mut self, unknown: usize) -> Option<Outlook> {
        let rows = self.right.len();
        if self.columns.len() == self.sweeps * rows {
            return None;
        }
        let (diagonal, kept) = (self.equations.diagonal(unknown), self.unswept[unknown]);
        let mut pivot = kept * diagonal;
        for place in 0..self.sweeps {
            let entry = self.columns[place * rows + unknown];
            self.shares[place] = entry * self.per_pivots[place];
            pivot -= entry * self.shares[place];
        }
        let is_freed = self.free[unknown] == 0.0;
        if !(if is_freed { pivot > LEAST_PIVOT * diagonal } else { pivot < 0.0 }) {
            return None;
        }
        let per_pivot = pivot.recip();
        let change = self.right[unknown] * per_pivot;
        let (was_bound, was_free) = (take(&mut self.bound[unknown]), take(&mut self.free[unknown]));
        let outlook = vectorized!(simd => self.add_column(simd, unknown, change));

        // From now on, the new column alone gives the unknown's row.
        (0..self.sweeps).for_each(|place| self.columns[place * rows + unknown] = 0.0);
        let sign = if is_freed { 1.0 } else { -1.0 };
        (self.columns[self.sweeps * rows + unknown], self.right[unknown]) = (-sign, sign * change);
        (self.unswept[unknown], self.bound[unknown], self.free[unknown]) =
            (0.0, was_free, was_bound);
        self.per_pivots[self.sweeps] = per_pivot;
        self.sweeps += 1;
        Some(outlook)
    }

    /// Writes an unknown's column, and applies its `change` to the right side, but for its row.
    #[inline(always)]
    fn add_column<S: Simd>(&mut self, simd: S, unknown: usize, change: f64) -> Outlook {
        let (rows, zero) = (self.right.len(), f64x8::splat(simd, 0.0));
        let (earlier, rest) = self.columns.split_at_mut(self.sweeps * rows);
        let (column, kept) = (&mut rest[..rows], self.unswept[unknown]);
        self.equations.write_column(simd, unknown, column);
        let blocks = earlier.as_chunks::<BLOCK>().0;
        for (index, out) in self.swept.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            let mut sums = [zero; BLOCK / 8];
            for (place, &share) in self.shares[..self.sweeps].iter().enumerate() {
                for (sum, part) in
                    sums.iter_mut().zip(blocks[place * (rows / BLOCK) + index].as_chunks().0)
                {
                    *sum = f64x8::load_array_ref(simd, part).mul_add(share, *sum);
                }
            }
            for (sum, part) in sums.into_iter().zip(out.as_chunks_mut().0) {
                sum.store_array(part);
            }
        }

        let (mut lowest, mut highest, mut highest_at) = (zero, zero, zero);
        let mut at = f64x8::from_fn(simd, |lane| lane as f64);
        let (swept, unswept) = (&self.swept[..rows], &self.unswept[..rows]);
        let (bound, free, sides) = (&self.bound[..rows], &self.free[..rows], &mut *self.right);
        for row in (0..rows / 8).map(|part| 8 * part) {
            let first = load(simd, column, row) * kept;
            let new = first.mul_sub(load(simd, unswept, row), load(simd, swept, row));
            let right = new.mul_add(-change, load(simd, sides, row));
            new.store_slice(&mut column[row..row + 8]);
            right.store_slice(&mut sides[row..row + 8]);
            lowest = lowest.min(right * load(simd, free, row));
            let descent = right * load(simd, bound, row);
            highest_at = descent.simd_gt(highest).select(at, highest_at);
            (highest, at) = (highest.max(descent), at + 8.0);
        }
        let descent = highest.reduce_max();
        let steepest = highest.simd_eq(descent).select(highest_at, at).reduce_min() as usize;
        Outlook { is_blocked: lowest.reduce_min() < 0.0, steepest, descent }
    }
}
