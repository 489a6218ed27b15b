//! Exact quantiles.
//!
//! A short window is sorted by a [network]. In a longer one, a search on the samples' [keys]
//! cheaply narrows a rank down to a few samples, and only those are compared as floats.

mod keys;
mod network;

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{Simd, f64x8, i64x8, prelude::*};

use self::keys::{BLOCK, KEYS, Keys};
use crate::Result;
use crate::engine::room::Room;
use crate::engine::scratch::Scratch;
use crate::engine::search::smallest;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Up to this many values are ranked by comparing all pairs, which needs no branch.
const FEW: usize = 16;

/// Working memory for [`Quantiles::at`].
#[derive(Default)]
pub struct Quantiles {
    keys: Scratch<i16>,
    candidates: Scratch,
}

/// Some neighbouring keys, and the ranks of the samples that have them.
struct Bracket {
    keys: Range<i16>,
    ranks: Range<usize>,
}

impl Bracket {
    /// A key a little beyond `rank`, towards the further end, if the samples are spread evenly.
    #[inline(always)]
    fn guess(&self, rank: usize) -> i16 {
        let Self { keys, ranks } = self;
        let count = ranks.len() as i64 as f32;
        let share = ((rank - ranks.start) as i64 as f32 + 0.5) / count;
        let share = share + (4.0 / count + 0.02).copysign(0.5 - share);
        let step = (f32::from(keys.end - keys.start) * share) as i16;
        keys.start + step.min(keys.end - keys.start - 1).max(1)
    }
}

impl Quantiles {
    /// Makes room for a window whose samples are nearly all equal, which needs the most.
    pub fn reserve(&mut self, room: Room) {
        let padded = room.samples.next_multiple_of(BLOCK);
        self.keys.reserve(padded);
        self.candidates.reserve(padded);
    }

    /// The upper less the lower quartile.
    pub fn interquartile_range(&mut self, window: &Window, watch: &Watch) -> Result<f64> {
        let last = (window.samples.len() - 1) as f64;
        self.at(window, [0.25 * last, 0.75 * last], watch).map(|[lower, upper]| upper - lower)
    }

    /// The values at `positions` from 0 to n − 1 in the sorted window, interpolated linearly.
    #[inline]
    pub fn at<const N: usize>(
        &mut self,
        window: &Window,
        positions: [f64; N],
        watch: &Watch,
    ) -> Result<[f64; N]> {
        if window.min == window.max {
            return Ok([window.min; N]);
        }
        if let Some(values) = vectorized!(simd => by_network(simd, window.samples, positions)) {
            return Ok(values);
        }
        Ok(interpolated(positions, self.by_keys(window, ranks_below(positions), watch)?))
    }

    /// The samples at each of the `ranks` and after it, if they were sorted.
    #[inline(never)]
    fn by_keys<const N: usize>(
        &mut self,
        window: &Window,
        ranks: [usize; N],
        watch: &Watch,
    ) -> Result<[[f64; 2]; N]> {
        let mut neighbours = [[0.0; 2]; N];
        vectorized!(simd => {
            let keys = Keys::new(simd, window, &mut self.keys, watch)?;
            let brackets = narrow(simd, &keys, ranks, watch)?;
            for ((pair, rank), bracket) in neighbours.iter_mut().zip(ranks).zip(brackets) {
                let count = bracket.ranks.len();
                let place = rank - bracket.ranks.start;
                let [below, mut above] = if count <= FEW {
                    let mut candidates = [f64::INFINITY; FEW];
                    keys.gather(simd, bracket.keys, &mut candidates);
                    by_pairs(simd, &candidates, place)
                } else if let Some(tied) = common_value(simd, &keys, window, &bracket) {
                    [tied; 2]
                } else {
                    let candidates = self.candidates.take(count, watch)?;
                    keys.gather(simd, bracket.keys, candidates);
                    let (_, below, higher) = candidates.select_nth_unstable_by(place, f64::total_cmp);
                    [*below, smallest(higher)]
                };
                if place + 1 == count {
                    above = smallest_above(simd, window, below);
                }
                *pair = [below, above];
                watch.tick(keys.len())?;
            }
            Ok(neighbours)
        })
    }
}

/// The values at some `positions`, if the samples fit a network.
#[inline(always)]
fn by_network<S: Simd, const N: usize>(
    simd: S,
    samples: &[f64],
    positions: [f64; N],
) -> Option<[f64; N]> {
    let ranks = ranks_below(positions);
    // Each size is a copy of the code, and few windows fit in fewer than 64 lanes.
    let neighbours = if S::f64s::LEN == 8 && network::fits::<S, 8>(samples) {
        network::neighbours::<S, 8, N>(simd, samples, ranks)
    } else if S::f64s::LEN >= 4 && network::fits::<S, 16>(samples) {
        network::neighbours::<S, 16, N>(simd, samples, ranks)
    } else {
        return None;
    };
    Some(interpolated(positions, neighbours))
}

#[inline(always)]
fn ranks_below<const N: usize>(positions: [f64; N]) -> [usize; N] {
    positions.map(|at| at as i64 as usize)
}

/// The values at some `positions`, from the samples on both sides of each.
#[inline(always)]
fn interpolated<const N: usize>(mut positions: [f64; N], neighbours: [[f64; 2]; N]) -> [f64; N] {
    for (value, [below, above]) in positions.iter_mut().zip(neighbours) {
        *value = below + (above - below) * (*value - *value as i64 as f64);
    }
    positions
}

/// Cuts a bracket round each of the `ranks`, all in step, until they are small.
#[inline(always)]
fn narrow<S: Simd, const N: usize>(
    simd: S,
    keys: &Keys,
    ranks: [usize; N],
    watch: &Watch,
) -> Result<[Bracket; N]> {
    // With fewer candidates than this, selecting among them is cheaper than another count.
    let few = (keys.len() / 256).max(FEW);
    let mut brackets = ranks.map(|_| Bracket { keys: KEYS, ranks: 0..keys.len() });
    // A guess takes a division, which only a long count repays.
    let is_long = keys.len() >= 8 * BLOCK;
    let mut may_guess = [is_long; N];
    loop {
        let mut middles = [0; N];
        for (i, bracket) in brackets.iter().enumerate() {
            let middle = bracket.keys.start.midpoint(bracket.keys.end);
            middles[i] = if may_guess[i] { bracket.guess(ranks[i]) } else { middle };
        }
        let counts = keys.count_below(simd, middles);
        let mut most = 0;
        for i in 0..N {
            let (Bracket { keys, ranks: held }, middle, below) =
                (&brackets[i], middles[i], counts[i]);
            let before = held.len();
            brackets[i] = select_unpredictable(
                ranks[i] < below,
                Bracket { keys: keys.start..middle, ranks: held.start..below },
                Bracket { keys: middle..keys.end, ranks: below..held.end },
            );
            let Bracket { keys, ranks: held } = &brackets[i];
            // Ties, gaps and tails mislead a guess. Halving the keys then bounds the search.
            may_guess[i] = is_long && held.len() < before - before / 8;
            most = most.max(select_unpredictable(keys.len() > 1, held.len(), 0));
        }
        watch.tick(keys.len())?;
        if most <= few {
            break;
        }
    }
    Ok(brackets)
}

/// The values at `place` and after it, if they were sorted.
#[inline(always)]
fn by_pairs<S: Simd>(simd: S, values: &[f64; FEW], place: usize) -> [f64; 2] {
    let lowest = f64x8::splat(simd, f64::NEG_INFINITY);
    let mut found = [lowest; 2];
    for part in values.as_chunks().0 {
        let part = f64x8::load_array_ref(simd, part);
        let mut smaller = i64x8::splat(simd, 0);
        for &value in values {
            smaller -= part.simd_gt(value).to_vector();
        }
        for (next, found) in found.iter_mut().enumerate() {
            *found = found.max(smaller.simd_le((place + next) as i64).select(part, lowest));
        }
    }
    [found[0].reduce_max(), found[1].reduce_max()]
}

/// The value of all samples in the bracket, if they share one, as those of a converter often do.
#[inline(always)]
fn common_value<S: Simd>(simd: S, keys: &Keys, window: &Window, bracket: &Bracket) -> Option<f64> {
    let mut first = [f64::NAN];
    keys.gather(simd, bracket.keys.clone(), &mut first);
    let equal = window.samples.iter().filter(|&&sample| sample == first[0]).count();
    (equal == bracket.ranks.len()).then_some(first[0])
}

/// The smallest sample above `level`, or the largest if there is none.
#[inline(always)]
fn smallest_above<S: Simd>(simd: S, window: &Window, level: f64) -> f64 {
    let largest = f64x8::splat(simd, window.max);
    let (blocks, rest) = window.samples.as_chunks();
    let mut least = largest;
    for block in blocks {
        let block = f64x8::load_array_ref(simd, block);
        least = least.min(block.simd_gt(level).select(block, largest));
    }
    rest.iter().filter(|&&value| value > level).fold(least.reduce_min(), |a, &b| a.min(b))
}
