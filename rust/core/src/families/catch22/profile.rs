//! The running sum of a series, and the least-squares lines through its segments.
//!
//! Further running sums give a segment's line in a few steps, whatever its length. In floats they
//! would cancel on a smooth profile, so they are kept in integers, which count quanta of the values.

use std::num::Wrapping;

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::Result;
use crate::engine::reduce::extent;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Longer segments would need too coarse a quantum.
const LONGEST_SUMMED: usize = 1024;
/// A fluctuation of fewer quanta than this would show their rounding.
const LEAST_QUANTA: f64 = (1 << 20) as f64;
/// So many values after the heights let a last group of short segments be read whole.
const PADDING: usize = 17 * 8;

/// Working memory for a [`Profile`].
#[derive(Default)]
pub(super) struct Memory {
    heights: Scratch,
    sums: Scratch<Sums>,
}

/// Sums over the heights before some index. They may wrap, as only their differences matter.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    heights: Wrapping<i64>,
    /// Twice the area under `heights` up to this index, by the trapezoid rule.
    area: Wrapping<i64>,
}

impl Sums {
    /// The sum of the heights from here to `end`.
    #[inline(always)]
    pub(super) fn total(self, end: Self) -> i64 {
        (end.heights - self.heights).0
    }

    /// The sum of those `len` heights, each times twice its time from their middle.
    #[inline(always)]
    pub(super) fn moment(self, end: Self, len: usize) -> i64 {
        // Summation by parts.
        (Wrapping(len as i64) * (self.heights + end.heights) - (end.area - self.area)).0
    }
}

pub(super) struct Profile<'a> {
    pub(super) heights: &'a [f64],
    /// The same, and then values that mean nothing.
    pub(super) padded: &'a [f64],
    /// One more than there are heights.
    pub(super) sums: &'a [Sums],
    pub(super) quantum: f64,
}

impl<'a> Profile<'a> {
    /// Of every `STEP`-th value, up to `len` of them, for segments of up to `longest` heights.
    pub(super) fn new<const STEP: usize>(
        values: &Window,
        len: usize,
        longest: usize,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<Self> {
        // A value must fit 51 bits, a segment's total and moment 63, and the sum of all squared
        // residuals, times the cube of a segment's length, 127.
        let count = len as f64;
        let longest = longest.min(LONGEST_SUMMED) as f64;
        let growths = [
            4096.0,
            count * longest,
            longest.powi(3) / 6.0,
            (count * longest.powi(5) / 64.0).sqrt(),
        ];
        let largest = values.max.max(-values.min);
        let quantum = largest * growths.into_iter().fold(0.0, f64::max) / 9e18;

        let padded = memory.heights.take(len + PADDING, watch)?;
        let sums = memory.sums.take(len + 1, watch)?;
        let mut height = 0.0;
        let mut quanta = 0;
        let mut so_far = Sums::default();
        let per_quantum = quantum.recip();
        sums[0] = so_far;
        let values = values.samples.iter().step_by(STEP);
        for ((out, sums), value) in padded.iter_mut().zip(&mut sums[1..]).zip(values) {
            height += value;
            quanta += nearest(value * per_quantum);
            let heights = so_far.heights + Wrapping(quanta);
            so_far = Sums { heights, area: so_far.area + (so_far.heights + heights) };
            (*out, *sums) = (height, so_far);
        }
        watch.tick(len)?;
        Ok(Self { heights: &padded[..len], padded, sums, quantum })
    }

    /// Whether the sums hold for segments of this length.
    pub(super) fn has_sums_for(&self, scale: usize) -> bool {
        scale <= LONGEST_SUMMED
    }

    /// Whether a fluctuation from the sums is large enough to trust.
    pub(super) fn dwarfs_quantum(&self, squared_fluctuation: f64) -> bool {
        squared_fluctuation >= (LEAST_QUANTA * self.quantum).powi(2)
    }

    /// Whether a fluctuation is no more than the rounding of the heights.
    pub(super) fn is_rounding(&self, squared_fluctuation: f64) -> bool {
        // The cheap first test fails for almost every series, so the second seldom runs.
        !self.dwarfs_quantum(squared_fluctuation) && {
            let heights = extent(self.heights);
            squared_fluctuation <= (8.0 * f64::EPSILON * heights.max.max(-heights.min)).powi(2)
        }
    }
}

/// The integer nearest to a `value` below 2⁵¹ in size, without the checks of a cast.
fn nearest(value: f64) -> i64 {
    // Around this, floats are whole numbers.
    const SHIFT: f64 = (3u64 << 51) as f64;
    (value + SHIFT).to_bits() as i64 - SHIFT.to_bits() as i64
}

/// The time of sample `index` of a segment of `len`, with 0 in the middle.
#[inline(always)]
pub(super) fn time(index: usize, len: usize) -> f64 {
    index as f64 - (len - 1) as f64 / 2.0
}

/// The sum of the squared times of a segment of `len`.
#[inline(always)]
pub(super) fn squared_times(len: usize) -> f64 {
    let len = len as f64;
    len * (len * len - 1.0) / 12.0
}

/// The mean and the slope of a segment, from its heights.
#[inline(always)]
pub(super) fn fit_line<S: Simd>(simd: S, segment: &[f64]) -> (f64, f64) {
    let (len, (blocks, rest)) = (segment.len(), segment.as_chunks());
    let mut times = f64x8::from_fn(simd, |lane| time(lane, len));
    let [mut sums, mut moments] = [f64x8::splat(simd, 0.0); 2];
    for block in blocks {
        let block = f64x8::load_array_ref(simd, block);
        (sums, moments, times) = (sums + block, block.mul_add(times, moments), times + 8.0);
    }
    let (mut sum, mut moment) = (sums.reduce_sum(), moments.reduce_sum());
    for (height, time) in rest.iter().zip(times.to_array()) {
        (sum, moment) = (sum + height, moment + height * time);
    }
    (sum / len as f64, moment / squared_times(len))
}
