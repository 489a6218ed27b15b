//! When the high, or the low, values come.
//!
//! For each level j × 0.01 the feature needs the median position of the values at or above it.
//! Going up the levels, values only leave, so a cursor in a linked list follows the median.
//! A short series takes [another way](few).

use std::hint::select_unpredictable;

use fearless_simd::{Simd, prelude::*, u32x16};

use super::few;
use super::flags::{Test, for_each_run};
use super::memory::Work;
use super::middle::{Nodes, follow_middle};
use super::series::Series;
use crate::Result;
use crate::engine::simd::{nearest_small, vectorized};

const STEP: f64 = 0.01;
/// A level counts if it holds more than one in this many of the values above zero, and one more.
const RAREST: usize = 50;
/// Successive members are listed this many at a time.
const PIECE: usize = 16;

/// The most levels that so many z-scores can reach, as none exceeds the root of their number.
pub(super) fn most_levels(len: usize) -> usize {
    (highest_level((len as f64).sqrt()) as usize + 1).next_multiple_of(few::WORD)
}

/// For the values of `sign` × z.
pub(super) fn timing(series: &Series, work: &mut Work, sign: f64) -> Result<f64> {
    let z = series.z.samples;
    let watch = series.watch;
    let memory = &mut work.outliers;
    let largest = (sign * series.z.max).max(sign * series.z.min);
    if largest < STEP {
        return Ok(0.0);
    }
    // The members are the values that reach level 0. Each is known by its rank in time.
    let is_member = if sign > 0.0 { Test::Above(0f64.next_down()) } else { Test::AtMost(0.0) };
    let all_heights = memory.all_heights.take(z.len() + PIECE, watch)?;
    if !std::mem::replace(&mut memory.has_heights, true) {
        vectorized!(_ => for (height, value) in all_heights.iter_mut().zip(z) {
            *height = highest_level(value.abs());
        });
    }
    let positions = memory.positions.take(z.len() + PIECE, watch)?;
    let heights = memory.heights.take(z.len() + PIECE, watch)?;
    let flags = work.flags.of(z, is_member, watch)?;
    let members = vectorized!(simd => list_members(simd, flags, all_heights, positions, heights));
    let heights = &heights[..members];
    let (highest, too_few) = (highest_level(largest) as usize, members / RAREST + 1);
    let timing = |twice_median: f64| (twice_median + 2.0) / z.len() as f64 - 1.0;
    if few::suits(z.len()) {
        return few::median_of_medians(
            positions,
            heights,
            highest,
            too_few,
            &mut memory.ends,
            watch,
        )
        .map(timing);
    }
    let ends = memory.ends.take(highest + 1, watch)?;
    let sorted = &mut memory.sorted.take(z.len(), watch)?[..members];
    sort_upwards(heights, ends, sorted);

    // Level j is without the first `ends[j - 1]` of the sorted members, and level 0 has them all.
    let is_counted = |&gone: &u32| members - gone as usize > too_few;
    let levels = 1 + ends.partition_point(is_counted);
    ends.copy_within(..levels - 1, 1);
    ends[0] = 0;
    let by_level = &mut ends[..levels];
    let leaving = &sorted[..by_level[levels - 1] as usize];
    let neighbours = &mut memory.neighbours.take(z.len() + 2, watch)?[..members + 2];
    let middles = memory.middles.take(z.len(), watch)?;
    follow_middle(leaving, neighbours, middles, watch)?;
    // From here on, each level holds twice its median position, counted from 0.
    for level in by_level.iter_mut() {
        let Nodes { earlier, later } = middles[*level as usize];
        *level = positions[earlier as usize - 1] + positions[later as usize - 1];
    }
    Ok(timing(median(by_level)))
}

/// Writes the position and the height of each flagged value, and counts them.
#[inline(always)]
fn list_members<S: Simd>(
    simd: S,
    flags: &[u64],
    all_heights: &[u32],
    positions: &mut [u32],
    heights: &mut [u32],
) -> usize {
    let numbers = u32x16::from_fn(simd, |lane| lane as u32);
    let mut members = 0;
    for_each_run::<PIECE>(
        flags,
        #[inline(always)]
        |start, len| {
            // The next run overwrites what is too much.
            (numbers + start as u32).store_slice(&mut positions[members..members + PIECE]);
            heights[members..members + PIECE].copy_from_slice(&all_heights[start..start + PIECE]);
            members += len;
        },
    );
    members
}

/// The largest j with `value` ≥ j × 0.01, that being the rounded product. The value is at least 0.
#[inline(always)]
fn highest_level(value: f64) -> u32 {
    let nearest = nearest_small(value * STEP.recip());
    nearest.wrapping_sub(u32::from(value < f64::from(nearest as i32) * STEP))
}

/// A counting sort of the indices, lowest first. Leaves in `ends` where each height ends.
fn sort_upwards(heights: &[u32], ends: &mut [u32], sorted: &mut [u32]) {
    ends.fill(0);
    heights.iter().for_each(|&height| ends[height as usize] += 1);
    let mut start = 0;
    for count in ends.iter_mut() {
        (*count, start) = (start, start + *count);
    }
    for (index, &height) in (0..).zip(heights) {
        let end = &mut ends[height as usize];
        sorted[*end as usize] = index;
        *end += 1;
    }
}

/// Finds the middle values bit by bit. Counting has no branch to mispredict, as selecting has.
fn median(values: &[u32]) -> f64 {
    let ranks = [(values.len() - 1) / 2, values.len() / 2].map(|rank| rank as u32);
    vectorized!(_ => {
        let mut middle = [0; 2];
        let bits = u32::BITS - values.iter().fold(0, |all, value| all | value).leading_zeros();
        for bit in (0..bits).rev() {
            let trial = [middle[0] | 1 << bit, middle[1] | 1 << bit];
            let mut below = [0, 0];
            for &value in values {
                below[0] += u32::from((value as i32) < trial[0]);
                below[1] += u32::from((value as i32) < trial[1]);
            }
            for k in 0..2 {
                middle[k] = select_unpredictable(below[k] <= ranks[k], trial[k], middle[k]);
            }
        }
        f64::from(middle[0]).midpoint(f64::from(middle[1]))
    })
}
