//! The timing of a short series' outliers, with a level in each SIMD lane.
//!
//! Only a level that is some member's highest can have a new median, and there are few of those.

use fearless_simd::{Simd, prelude::*, u32x16};

use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::{is_below, vectorized};
use crate::engine::watch::Watch;

/// A series that [`suits`] is shorter than this.
const ROOM: usize = 256;
/// The levels are searched this many at a time.
pub(super) const WORD: usize = u64::BITS as usize;

/// Whether a series of `len` is short enough. The work grows as its square, over the lanes.
pub(super) fn suits(len: usize) -> bool {
    vectorized!(simd => len < 8 * lanes(simd))
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::i16s::LEN
}

/// The median over the levels of twice the median position of the members that reach each. Their
/// `heights` are at most `highest`. The levels end at the first that only `too_few` reach.
pub(super) fn median_of_medians(
    positions: &[u32],
    heights: &[u32],
    highest: usize,
    too_few: usize,
    memory: &mut Scratch<u32>,
    watch: &Watch,
) -> Result<f64> {
    let counts = memory.take((highest + 1).next_multiple_of(WORD), watch)?;
    Ok(vectorized!(simd => {
        let mut levels = Levels { heights: [0; _], sizes: [0; _], weights: [0; _], len: 0 };
        let total = levels.find(simd, heights, too_few, counts);
        levels.median(simd, &levels.twice_medians(simd, positions, heights), total)
    }))
}

/// The levels that have a median to themselves, and then zeros.
struct Levels {
    heights: [i16; ROOM],
    /// The members that reach each.
    sizes: [i16; ROOM],
    /// The levels that each stands for.
    weights: [i16; ROOM],
    len: usize,
}

impl Levels {
    /// Gives their whole weight. `counts` is working memory, with a place for each height.
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        simd: S,
        heights: &[u32],
        too_few: usize,
        counts: &mut [u32],
    ) -> i16 {
        counts.fill(0);
        heights.iter().for_each(|&height| counts[height as usize] += 1);
        let (mut left, mut below, mut len) = (heights.len(), -1, 0);
        'all: for (index, counts) in counts.as_chunks::<WORD>().0.iter().enumerate() {
            let mut held = 0;
            for (part, counts) in counts.as_chunks().0.iter().enumerate() {
                let is_held = u32x16::load_array_ref(simd, counts).cast_signed().simd_gt(0);
                held |= is_held.to_bitmask() << (16 * part);
            }
            while held != 0 {
                let place = held.trailing_zeros() as usize;
                let level = (index * WORD + place) as i16;
                (self.heights[len], self.sizes[len]) = (level, left as i16);
                (self.weights[len], below, len) = (level - below, level, len + 1);
                left -= counts[place] as usize;
                if left <= too_few {
                    break 'all;
                }
                held &= held - 1;
            }
        }
        self.len = len;
        below + 1
    }

    #[inline(always)]
    fn twice_medians<S: Simd>(&self, simd: S, positions: &[u32], heights: &[u32]) -> [i16; ROOM] {
        let lanes = S::i16s::LEN;
        let mut sums = [0; ROOM];
        for at in (0..self.len.div_ceil(lanes)).map(|index| index * lanes) {
            let too_low = S::i16s::from_slice(simd, &self.heights[at..at + lanes]) - 1;
            let sizes = S::i16s::from_slice(simd, &self.sizes[at..at + lanes]);
            let ranks = [(sizes + 1) >> 1, (sizes + 2) >> 1];
            let mut seen = S::i16s::splat(simd, 0);
            let mut middles = [seen; 2];
            // A middle is the last member that fewer than its rank come before.
            for (&position, &height) in positions.iter().zip(heights) {
                let position = S::i16s::splat(simd, position as i16);
                for (middle, rank) in middles.iter_mut().zip(ranks) {
                    *middle = seen.simd_lt(rank).select(position, *middle);
                }
                seen -= is_below::<S>(too_low, S::i16s::splat(simd, height as i16));
            }
            (middles[0] + middles[1]).store_slice(&mut sums[at..at + lanes]);
        }
        sums
    }

    /// The weighted median of a value for each level, by comparing all pairs.
    #[inline(always)]
    fn median<S: Simd>(&self, simd: S, values: &[i16; ROOM], total: i16) -> f64 {
        let (lanes, zero) = (S::i16s::LEN, S::i16s::splat(simd, 0));
        let mut middles = [zero; 2];
        for part in values.chunks_exact(lanes).take(self.len.div_ceil(lanes)) {
            let part = S::i16s::from_slice(simd, part);
            let mut below = [zero; 2];
            let pairs = values.as_chunks::<2>().0.iter().zip(self.weights.as_chunks::<2>().0);
            for (values, weights) in pairs.take(self.len.div_ceil(2)) {
                for k in 0..2 {
                    below[k] += part.simd_gt(values[k]).to_vector() & weights[k];
                }
            }
            for (middle, rank) in middles.iter_mut().zip([(total - 1) / 2, total / 2]) {
                *middle = middle.max((below[0] + below[1]).simd_le(rank).select(part, zero));
            }
        }
        f64::from(middles[0].reduce_max() + middles[1].reduce_max()) / 2.0
    }
}
