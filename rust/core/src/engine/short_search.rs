//! Searches in a short series that read all of it, and so have no branch to mispredict.

use fearless_simd::{Simd, f64x8, mask64x8, prelude::*};

use crate::engine::search::{self, further, lanes_past};
use crate::engine::simd::{has_masks, unrolled};

const LANES: usize = 8;
const MOST_VECTORS: usize = Places::BITS as usize / LANES;

/// A bit for each place in a series.
pub(crate) type Places = u128;

/// The places from `first` to `last`, with both.
#[inline(always)]
fn between(first: usize, last: usize) -> Places {
    (Places::MAX << first) & (Places::MAX >> (Places::BITS as usize - 1 - last))
}

/// The first of some `places` from `start` on.
#[inline(always)]
pub(crate) fn first_from(places: Places, start: usize) -> Option<usize> {
    let later = places.unbounded_shr(start as u32);
    (later != 0).then(|| start + later.trailing_zeros() as usize)
}

/// A series that has no more values than [`Places`] has bits.
#[derive(Clone, Copy)]
pub(crate) struct ShortSeries<'a, S: Simd> {
    vectors: &'a [[f64; LANES]],
    /// The last values, which overlap the whole vectors.
    end: f64x8<S>,
    end_start: usize,
}

impl<'a, S: Simd> ShortSeries<'a, S> {
    /// Gives none for other lengths, or at a SIMD level where masks cost more than branches.
    #[inline(always)]
    pub(crate) fn new(simd: S, values: &'a [f64]) -> Option<Self> {
        if !has_masks::<S>() || values.len() > MOST_VECTORS * LANES {
            return None;
        }
        let end = f64x8::load_array_ref(simd, values.last_chunk()?);
        Some(Self { vectors: values.as_chunks().0, end, end_start: values.len() - LANES })
    }

    /// Where the values are at least `level`.
    #[inline(always)]
    pub(crate) fn at_least(&self, level: f64) -> Places {
        self.past::<true>(level)
    }

    /// Where they are at most `level`.
    #[inline(always)]
    pub(crate) fn at_most(&self, level: f64) -> Places {
        self.past::<false>(level)
    }

    #[inline(always)]
    fn past<const UP: bool>(&self, level: f64) -> Places {
        let mut places = Places::from(lanes_past::<S, UP>(self.end, level)) << self.end_start;
        unrolled!(index in MOST_VECTORS => if let Some(values) = self.vectors.get(index) {
            let values = f64x8::load_array_ref(self.end.simd, values);
            places |= Places::from(lanes_past::<S, UP>(values, level)) << (index * LANES);
        });
        places
    }

    /// Lane by lane.
    #[inline(always)]
    fn extremes<const UP: bool>(&self, places: Places) -> f64x8<S> {
        let simd = self.end.simd;
        let none = f64x8::splat(simd, if UP { f64::NEG_INFINITY } else { f64::INFINITY });
        let in_end = mask64x8::from_bitmask(simd, (places >> self.end_start) as u64);
        // Two chains halve the wait.
        let mut best = [none, in_end.select(self.end, none)];
        unrolled!(index in MOST_VECTORS => if let Some(values) = self.vectors.get(index) {
            let (values, best) = (f64x8::load_array_ref(simd, values), &mut best[index % 2]);
            let is_wanted = mask64x8::from_bitmask(simd, (places >> (index * LANES)) as u64);
            *best = is_wanted.select(further::<S, UP>(*best, values), *best);
        });
        further::<S, UP>(best[0], best[1])
    }
}

/// The searches that a slice and a [`ShortSeries`] share. Both ends of a stretch belong to it.
pub(crate) trait Search {
    fn largest_between(&self, first: usize, last: usize) -> f64;
    fn smallest_between(&self, first: usize, last: usize) -> f64;
    fn first_at_least(&self, start: usize, level: f64) -> Option<usize>;
    fn first_at_most(&self, start: usize, level: f64) -> Option<usize>;
}

impl Search for &[f64] {
    fn largest_between(&self, first: usize, last: usize) -> f64 {
        search::largest(&self[first..=last])
    }

    fn smallest_between(&self, first: usize, last: usize) -> f64 {
        search::smallest(&self[first..=last])
    }

    fn first_at_least(&self, start: usize, level: f64) -> Option<usize> {
        search::first_at_least(self, start, level)
    }

    fn first_at_most(&self, start: usize, level: f64) -> Option<usize> {
        search::first_at_most(self, start, level)
    }
}

impl<S: Simd> Search for ShortSeries<'_, S> {
    #[inline(always)]
    fn largest_between(&self, first: usize, last: usize) -> f64 {
        self.extremes::<true>(between(first, last)).reduce_max()
    }

    #[inline(always)]
    fn smallest_between(&self, first: usize, last: usize) -> f64 {
        self.extremes::<false>(between(first, last)).reduce_min()
    }

    #[inline(always)]
    fn first_at_least(&self, start: usize, level: f64) -> Option<usize> {
        first_from(self.at_least(level), start)
    }

    #[inline(always)]
    fn first_at_most(&self, start: usize, level: f64) -> Option<usize> {
        first_from(self.at_most(level), start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::simd::vectorized;

    fn results(search: impl Search, first: usize, last: usize) -> ([f64; 2], [Option<usize>; 2]) {
        let extremes = [search.largest_between(first, last), search.smallest_between(first, last)];
        (extremes, [search.first_at_least(first, 0.9), search.first_at_most(last + 1, 0.1)])
    }

    #[test]
    fn a_short_series_is_searched_like_its_slice() {
        let mut rng = fastrand::Rng::with_seed(0);
        for len in LANES..=MOST_VECTORS * LANES {
            let values: Vec<_> = (0..len).map(|_| f64::from(rng.u8(..=20)) / 20.0).collect();
            let end_start = len - LANES;
            for _ in 0..40 {
                let first = rng.usize(..len);
                let last = rng.usize(first..len);
                // Not by `new`, which declines at the lower levels.
                let found = vectorized!(simd => {
                    let end = f64x8::from_slice(simd, &values[end_start..]);
                    results(ShortSeries { vectors: values.as_chunks().0, end, end_start }, first, last)
                });
                assert_eq!(found, results(&values[..], first, last), "{first} to {last} of {len}");
            }
        }
    }
}
