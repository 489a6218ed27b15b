//! The ranges of what the lines through a profile's segments leave. A line's height cancels in a
//! range, so only its slope is needed.

use fearless_simd::{Simd, prelude::*};

use super::profile::{Profile, fit_line, squared_times, time};
use crate::engine::simd::vectorized;

/// Longer segments have the SIMD lanes along them.
pub(super) const LONGEST_ACROSS: usize = 16;

/// The mean over the segments of (largest residual − smallest residual)².
///
/// `slopes` is working memory, with room for each segment longer than [`LONGEST_ACROSS`].
pub(super) fn mean_squared_range(profile: &Profile, scale: usize, slopes: &mut [f64]) -> f64 {
    let heights = profile.heights;
    let count = profile.heights.len() / scale;
    // A short segment takes one SIMD lane, in a loop unrolled for its length.
    macro_rules! if_short {
        ($($scale:literal)+) => {
            match scale {
                $($scale => return vectorized!(simd => across::<_, $scale>(simd, heights)) / count as f64,)+
                _ => {}
            }
        };
    }
    if_short!(5 6 7 8 9 10 11 12 13 14 15 16);
    let slopes = &mut slopes[..count];
    if profile.has_sums_for(scale) {
        let per_moment = profile.quantum / (2.0 * squared_times(scale));
        let mut start = profile.sums[0];
        for (index, slope) in (1..).zip(slopes.iter_mut()) {
            let end = profile.sums[index * scale];
            (*slope, start) = (start.moment(end, scale) as f64 * per_moment, end);
        }
        let mean = along(heights, scale, slopes) / count as f64;
        if profile.dwarfs_quantum(mean) {
            return mean;
        }
    }
    vectorized!(simd => for (slope, segment) in slopes.iter_mut().zip(heights.chunks_exact(scale)) {
        *slope = fit_line(simd, segment).1;
    });
    along(heights, scale, slopes) / count as f64
}

/// The sum of the squared ranges, with one segment in each lane.
#[inline(always)]
fn across<S: Simd, const SCALE: usize>(simd: S, heights: &[f64]) -> f64 {
    let zero = S::f64s::splat(simd, 0.0);
    let mut total = zero;
    for group in heights.as_chunks::<SCALE>().0.chunks(S::f64s::LEN) {
        // A segment of zeros, which adds nothing, stands in for a missing one.
        let segment = |lane: usize| group.get(lane).unwrap_or(&[0.0; SCALE]);
        let mut columns = [zero; SCALE];
        for (t, column) in columns.iter_mut().enumerate() {
            *column = S::f64s::from_fn(simd, |lane| segment(lane)[t]);
        }
        // Samples that mirror each other about the middle share a step of the sum.
        let mut moment = zero;
        for t in 0..SCALE / 2 {
            moment = (columns[t] - columns[SCALE - 1 - t]).mul_add(time(t, SCALE), moment);
        }
        let fall = moment * -squared_times(SCALE).recip();
        let (mut min, mut max) = (columns[0], columns[0]);
        for (t, &column) in columns.iter().enumerate().skip(1) {
            let residuals = fall.mul_add(t as f64, column);
            (min, max) = (min.min(residuals), max.max(residuals));
        }
        total += (max - min) * (max - min);
    }
    total.reduce_sum()
}

/// The sum of the squared ranges, with the lanes along each segment.
fn along(heights: &[f64], scale: usize, slopes: &[f64]) -> f64 {
    // Several segments at a time share their times, and overlap their chains of comparisons.
    let (mut heights, mut slopes) = (heights, slopes);
    vectorized!(simd => {
        in_groups::<_, 4>(simd, &mut heights, scale, &mut slopes)
            + in_groups::<_, 2>(simd, &mut heights, scale, &mut slopes)
            + in_groups::<_, 1>(simd, &mut heights, scale, &mut slopes)
    })
}

/// Takes as many groups of `K` segments off the `heights` and the `slopes` as they hold.
#[inline(always)]
fn in_groups<S: Simd, const K: usize>(
    simd: S,
    heights: &mut &[f64],
    scale: usize,
    slopes: &mut &[f64],
) -> f64 {
    let lanes = S::f64s::LEN;
    let mut total = 0.0;
    let first_times = S::f64s::from_fn(simd, |lane| lane as f64);
    while let Some((group, slopes)) = heights.split_off(..K * scale).zip(slopes.split_off(..K)) {
        let segments: [_; K] = std::array::from_fn(|k| &group[k * scale..][..scale]);
        let residuals = |k: usize, at: usize, times: S::f64s| {
            times.mul_add(-slopes[k], S::f64s::from_slice(simd, &segments[k][at..at + lanes]))
        };
        // The last vector ends with the segment. It may repeat values, which changes no range.
        let last = scale - lanes;
        let mut min = [first_times; K];
        for (k, min) in min.iter_mut().enumerate() {
            *min = residuals(k, last, first_times + last as f64);
        }
        let (mut at, mut times, mut max) = (0, first_times, min);
        while at + lanes < scale {
            for k in 0..K {
                let residuals = residuals(k, at, times);
                (min[k], max[k]) = (min[k].min(residuals), max[k].max(residuals));
            }
            (at, times) = (at + lanes, times + lanes as f64);
        }
        for k in 0..K {
            total += (max[k].reduce_max() - min[k].reduce_min()).powi(2);
        }
    }
    total
}
