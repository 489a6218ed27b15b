//! The ranges of what the lines through a profile's segments leave. A line's height cancels in a
//! range, so only its slope is needed.

use fearless_simd::{Simd, prelude::*};

use super::profile::{Profile, fit_line, squared_times, time};
use super::scales::Scale;
use crate::Result;
use crate::engine::reduce::{Fold, fold_each};
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// Longer segments have the SIMD lanes along them.
const LONGEST_ACROSS: usize = 16;

/// Writes the mean over the segments of (largest residual − smallest residual)² for each of the
/// rising `scales`.
pub(super) fn mean_squared_ranges(
    profile: &Profile,
    scales: &[Scale],
    means: &mut [f64],
    memory: &mut Scratch,
    watch: &Watch,
) -> Result<()> {
    let (short, long) =
        scales.split_at(scales.iter().take_while(|scale| scale.len <= LONGEST_ACROSS).count());
    let (of_short, of_long) = means.split_at_mut(short.len());
    vectorized!(simd => all_across(simd, profile.padded, short, of_short));
    watch.tick(short.len() * profile.heights.len())?;

    // All slopes come first, so that no range waits for one.
    let falls = memory.take(long.iter().map(|scale| scale.count).sum(), watch)?;
    let mut rest = &mut *falls;
    for scale in long {
        let falls = rest.split_off_mut(..scale.count).expect("they are counted");
        if profile.has_sums_for(scale.len) {
            let per_moment = -profile.quantum * scale.per_moment;
            let (mut start, mut covered) = (profile.sums[0], 0);
            for fall in falls {
                covered += scale.len;
                let end = profile.sums[covered];
                (*fall, start) = (start.moment(end, scale.len) as f64 * per_moment, end);
            }
        } else {
            fit_falls(profile.heights, scale.len, falls);
        }
    }
    along(profile.heights, long, falls, of_long, watch)?;
    for (mean, scale) in of_long.iter_mut().zip(long) {
        if !profile.dwarfs_quantum(*mean) {
            fit_falls(profile.heights, scale.len, &mut falls[..scale.count]);
            along(profile.heights, &[*scale], falls, std::slice::from_mut(mean), watch)?;
        }
    }
    Ok(())
}

/// The slopes, with the other sign, from the heights.
#[inline(never)]
fn fit_falls(heights: &[f64], len: usize, falls: &mut [f64]) {
    vectorized!(simd => for (fall, segment) in falls.iter_mut().zip(heights.chunks_exact(len)) {
        *fall = -fit_line(simd, segment).1;
    });
}

/// Writes the mean squared range for each of the `scales`, with a segment in each lane.
#[inline(always)]
fn all_across<S: Simd>(simd: S, padded: &[f64], scales: &[Scale], means: &mut [f64]) {
    let mut totals = [S::f64s::splat(simd, 0.0); LONGEST_ACROSS - 4];
    for (total, scale) in totals.iter_mut().zip(scales) {
        // The loop over a segment is unrolled for each length.
        macro_rules! total {
            ($($len:literal)+) => {
                match scale.len {
                    $($len => across::<_, $len>(simd, padded, scale.count),)+
                    _ => unreachable!("no scale is shorter"),
                }
            };
        }
        *total = total!(5 6 7 8 9 10 11 12 13 14 15 16);
    }
    for ((mean, scale), total) in means.iter_mut().zip(scales).zip(fold_each(totals, Fold::Sum)) {
        *mean = total * scale.per_segment;
    }
}

/// Lane by lane, the sum of the squared ranges of `count` segments.
#[inline(always)]
fn across<S: Simd, const SCALE: usize>(simd: S, padded: &[f64], count: usize) -> S::f64s {
    let lanes = S::f64s::LEN;
    let zero = S::f64s::splat(simd, 0.0);
    let mut total = zero;
    let mut numbers = S::f64s::from_fn(simd, |lane| lane as f64);
    for group in 0..count.div_ceil(lanes) {
        let group = &padded[group * lanes * SCALE..][..lanes * (SCALE + 1)];
        let mut columns = [zero; LONGEST_ACROSS];
        for block in 0..SCALE.div_ceil(lanes) {
            let at = block * lanes;
            transpose::<_, SCALE>(simd, &group[at..], &mut columns[at..at + lanes]);
        }
        // Samples that mirror each other about the middle share a step of the sum.
        let mut moment = zero;
        for t in 0..SCALE / 2 {
            moment = (columns[t] - columns[SCALE - 1 - t]).mul_add(time(t, SCALE), moment);
        }
        let fall = moment * -squared_times(SCALE).recip();
        let (mut min, mut max) = (columns[0], columns[0]);
        for (t, &column) in columns[..SCALE].iter().enumerate().skip(1) {
            let residuals = fall.mul_add(t as f64, column);
            (min, max) = (min.min(residuals), max.max(residuals));
        }
        let ranges = numbers.simd_lt(f64::from(count as u32)).select(max - min, zero);
        (total, numbers) = (total + ranges * ranges, numbers + lanes as f64);
    }
    total
}

/// The first `columns`, one for each lane, of as many `rows` that start `STRIDE` apart.
#[inline(always)]
fn transpose<S: Simd, const STRIDE: usize>(simd: S, rows: &[f64], columns: &mut [S::f64s]) {
    let lanes = S::f64s::LEN;
    let mut vectors = [S::f64s::splat(simd, 0.0); 8];
    for row in 0..lanes {
        vectors[row] = S::f64s::from_slice(simd, &rows[row * STRIDE..][..lanes]);
    }
    for _ in 0..lanes.ilog2() {
        let before = vectors;
        for k in 0..lanes / 2 {
            (vectors[2 * k], vectors[2 * k + 1]) = before[k].interleave(before[k + lanes / 2]);
        }
    }
    columns.copy_from_slice(&vectors[..lanes]);
}

/// Writes the mean squared range for each of the `scales`, with the lanes along each segment.
fn along(
    heights: &[f64],
    scales: &[Scale],
    mut falls: &[f64],
    means: &mut [f64],
    watch: &Watch,
) -> Result<()> {
    vectorized!(simd => {
        for (mean, &Scale { len, count, per_segment, .. }) in means.iter_mut().zip(scales) {
            // Several segments at a time share their times and shuffles, and overlap their waits.
            let (groups, rest) = falls.split_off(..count).expect("they are counted").as_chunks();
            let mut total = 0.0;
            for (index, &falls) in groups.iter().enumerate() {
                total += together::<_, 4>(simd, &heights[index * 4 * len..], len, falls);
            }
            let last = &heights[groups.len() * 4 * len..];
            match *rest {
                [a, b, c] => total += together(simd, last, len, [a, b, c]),
                [a, b] => total += together(simd, last, len, [a, b]),
                [a] => total += together(simd, last, len, [a]),
                _ => {}
            }
            *mean = total * per_segment;
            watch.tick(heights.len())?;
        }
        Ok(())
    })
}

/// The sum of the squared ranges of the first `K` segments of `len` in the `heights`.
#[inline(always)]
fn together<S: Simd, const K: usize>(simd: S, heights: &[f64], len: usize, falls: [f64; K]) -> f64 {
    let lanes = S::f64s::LEN;
    let mut times = S::f64s::from_fn(simd, |lane| lane as f64);
    let (mut segments, mut min) = ([heights; K], [times; K]);
    // The last vector ends with the segment. It may repeat values, which changes no range.
    let last = len - lanes;
    for k in 0..K {
        segments[k] = &heights[k * len..][..len];
        let end = S::f64s::from_slice(simd, &segments[k][last..]);
        min[k] = (times + f64::from(last as u32)).mul_add(falls[k], end);
    }
    let (mut at, mut max) = (0, min);
    while at < last {
        for k in 0..K {
            let heights = S::f64s::from_slice(simd, &segments[k][at..at + lanes]);
            let residuals = times.mul_add(falls[k], heights);
            (min[k], max[k]) = (min[k].min(residuals), max[k].max(residuals));
        }
        (at, times) = (at + lanes, times + lanes as f64);
    }
    let (min, max) = (fold_each(min, Fold::Min), fold_each(max, Fold::Max));
    (0..K).map(|k| (max[k] - min[k]).powi(2)).sum()
}
