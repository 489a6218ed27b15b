//! The mean square of what the lines through a profile's segments leave.

use std::num::Wrapping;

use fearless_simd::{f64x8, prelude::*};

use super::profile::{Profile, fit_line, time};
use super::scales::Scale;
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

pub(super) struct Residuals<'a> {
    profile: &'a Profile<'a>,
    /// The sum of the squared heights up to each index, in quanta. It may wrap.
    squares: &'a [Wrapping<i128>],
}

impl<'a> Residuals<'a> {
    pub(super) fn new(
        profile: &'a Profile,
        memory: &'a mut Scratch<Wrapping<i128>>,
        watch: &Watch,
    ) -> Result<Self> {
        let squares = memory.take(profile.heights.len(), watch)?;
        let mut so_far = Wrapping(0);
        for (out, &[before, after]) in squares.iter_mut().zip(profile.sums.array_windows()) {
            so_far += square(before.total(after));
            *out = so_far;
        }
        Ok(Self { profile, squares })
    }

    /// Over all segments of a scale.
    pub(super) fn mean_square(&self, scale: &Scale) -> f64 {
        let by_sums = self.profile.has_sums_for(scale.len).then(|| self.by_sums(scale));
        by_sums
            .filter(|&mean| self.profile.dwarfs_quantum(mean))
            .unwrap_or_else(|| self.by_heights(scale.len))
    }

    fn by_sums(&self, &Scale { len: scale, per_square, .. }: &Scale) -> f64 {
        let (mut totals, mut moments) = (Wrapping(0), Wrapping(0));
        let mut start = self.profile.sums[0];
        let mut covered = 0;
        while let Some(&end) = self.profile.sums.get(covered + scale) {
            totals += square(start.total(end));
            moments += square(start.moment(end, scale));
            (start, covered) = (end, covered + scale);
        }
        // Σ height² − Σ total² / len − 3 Σ moment² / (len³ − len), over a common denominator.
        let len = scale as i64;
        let denominator = (scale * (scale * scale - 1)) as i64;
        let times = |factor: i64, sum| Wrapping(i128::from(factor)) * sum;
        let numerator = times(denominator, self.squares[covered - 1])
            - times(len * len - 1, totals)
            - times(3, moments);
        rounded(numerator.0) * (self.profile.quantum.powi(2) * per_square)
    }

    #[inline(never)]
    fn by_heights(&self, scale: usize) -> f64 {
        let segments = self.profile.heights.chunks_exact(scale);
        let covered = segments.len() * scale;
        let mut total = 0.0;
        vectorized!(simd => for segment in segments {
            let (mean, slope) = fit_line(simd, segment);
            let (blocks, rest) = segment.as_chunks();
            let mut times = f64x8::from_fn(simd, |lane| time(lane, scale));
            let mut squares = f64x8::splat(simd, 0.0);
            for block in blocks {
                let residuals = times.mul_add(-slope, f64x8::load_array_ref(simd, block) - mean);
                (squares, times) = (squares + residuals * residuals, times + 8.0);
            }
            total += squares.reduce_sum();
            for (height, time) in rest.iter().zip(times.to_array()) {
                total += (height - mean - slope * time).powi(2);
            }
        });
        total / covered as f64
    }
}

/// A cast, to within an ulp or two, that needs no call.
fn rounded(value: i128) -> f64 {
    const PART: f64 = (1u64 << 32) as f64;
    let high = (value >> 64) as i64 as f64 * PART + f64::from((value >> 32) as u32);
    high * PART + f64::from(value as u32)
}

fn square(value: i64) -> Wrapping<i128> {
    Wrapping(i128::from(value) * i128::from(value))
}
