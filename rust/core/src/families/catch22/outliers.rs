//! When the high, or the low, values come.
//!
//! For each level j × 0.01 the feature needs the median position of the values at or above it.
//! Going down the levels, positions are only added, so a bit set with a cursor follows the median.

use super::memory::Work;
use super::series::Series;
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::{nearest_small, vectorized};

const STEP: f64 = 0.01;
/// A level counts if it holds more than one in this many of the values above zero, and one more.
const RAREST: usize = 50;

#[derive(Default)]
pub(super) struct Levels {
    heights: Scratch<u32>,
    positions: Scratch<u32>,
    sorted: Scratch<u32>,
    ends: Scratch<u32>,
    bits: Scratch<u64>,
    medians: Vec<u32>,
}

/// For the values of `sign` × z.
pub(super) fn timing(series: &Series, work: &mut Work, sign: f64) -> Result<f64> {
    let (z, watch, memory) = (series.z.samples, series.watch, &mut work.levels);
    let largest = (sign * series.z.max).max(sign * series.z.min);
    if largest < STEP {
        return Ok(0.0);
    }
    let heights = memory.heights.take(z.len(), watch)?;
    vectorized!(_ => for (height, &z) in heights.iter_mut().zip(z) {
        *height = levels_reached(sign * z);
    });

    // From here on, a value is known by its rank in time among those that reach level 0.
    let positions = memory.positions.take(z.len(), watch)?;
    let mut members = 0;
    for position in 0..z.len() {
        let height = heights[position];
        (heights[members], positions[members]) = (height, position as u32);
        members += usize::from(height > 0);
    }
    let ends = memory.ends.take(levels_reached(largest) as usize + 1, watch)?;
    let sorted = memory.sorted.take(members, watch)?;
    sort_downwards(&heights[..members], ends, sorted);

    let bits = memory.bits.take(members.div_ceil(64), watch)?;
    let medians = &mut memory.medians;
    medians.clear();
    vectorized!(_ => {
        let mut set = RankedSet::new(bits);
        let mut twice_median = None;
        for (height, &end) in ends.iter().enumerate().skip(1).rev() {
            let new = &sorted[set.len..end as usize];
            new.iter().for_each(|&member| set.insert(member as usize));
            if RAREST * (set.len - 1) > members || height == 1 {
                if !new.is_empty() || twice_median.is_none() {
                    let middle = [set.nth((set.len - 1) / 2), set.nth(set.len / 2)];
                    twice_median = Some(positions[middle[0]] + positions[middle[1]] + 2);
                }
                medians.extend(twice_median);
            }
        }
    });
    Ok(median(medians) / z.len() as f64 - 1.0)
}

/// The number of j ≥ 0 with `value` ≥ j × 0.01, that being the rounded product.
#[inline(always)]
fn levels_reached(value: f64) -> u32 {
    let nearest = (value * STEP.recip()).round_ties_even();
    let count = if value >= nearest * STEP { nearest + 1.0 } else { nearest };
    nearest_small(if count > 0.0 { count } else { 0.0 })
}

/// A counting sort of the indices, highest first. Leaves in `ends` where each height ends.
fn sort_downwards(heights: &[u32], ends: &mut [u32], sorted: &mut [u32]) {
    ends.fill(0);
    heights.iter().for_each(|&height| ends[height as usize] += 1);
    let mut start = 0;
    for count in ends.iter_mut().rev() {
        (*count, start) = (start, start + *count);
    }
    for (index, &height) in (0..).zip(heights) {
        let end = &mut ends[height as usize];
        sorted[*end as usize] = index;
        *end += 1;
    }
}

fn median(values: &mut [u32]) -> f64 {
    let is_even = values.len().is_multiple_of(2);
    let (lower, &mut upper, _) = values.select_nth_unstable(values.len() / 2);
    let lower = lower.iter().max().filter(|_| is_even).unwrap_or(&upper);
    f64::from(*lower).midpoint(f64::from(upper))
}

/// A set of small integers that finds its n-th member quickly if n changes slowly.
struct RankedSet<'a> {
    bits: &'a mut [u64],
    len: usize,
    /// The word of the last answer, and the number of members in the words before it.
    cursor: usize,
    before: usize,
}

impl<'a> RankedSet<'a> {
    #[inline(always)]
    fn new(bits: &'a mut [u64]) -> Self {
        bits.fill(0);
        Self { bits, len: 0, cursor: 0, before: 0 }
    }

    #[inline(always)]
    fn insert(&mut self, member: usize) {
        self.bits[member / 64] |= 1 << (member % 64);
        self.len += 1;
        self.before += usize::from(member / 64 < self.cursor);
    }

    #[inline(always)]
    fn nth(&mut self, n: usize) -> usize {
        let members_in = |word: usize| self.bits[word].count_ones() as usize;
        while self.before > n {
            self.cursor -= 1;
            self.before -= members_in(self.cursor);
        }
        while self.before + members_in(self.cursor) <= n {
            self.before += members_in(self.cursor);
            self.cursor += 1;
        }
        // Bisect the word for the last bit with no more than the remaining members below it.
        let (word, remaining) = (self.bits[self.cursor], (n - self.before) as u32);
        let mut bit = 0;
        for half in [32, 16, 8, 4, 2, 1] {
            let below = (word & ((1 << (bit + half)) - 1)).count_ones();
            bit += half * usize::from(below <= remaining);
        }
        self.cursor * 64 + bit
    }
}
