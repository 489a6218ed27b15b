//! Exact quantiles without sorting.
//!
//! Each sample gets a 16-bit key that never decreases with its value. Keys can be counted sixteen
//! at a time, so a bisection cheaply narrows a rank down to a few samples, and only those are
//! compared as floats.

use std::ops::Range;

use fearless_simd::{i16x32, prelude::*};

use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::{nearest_small, vectorized};
use crate::engine::watch::{STRETCH, Watch};
use crate::engine::window::Window;

const KEYS: Range<i32> = 0..i16::MAX as i32;
const LANES: usize = 32;

/// Working memory for [`Quantiles::at`].
#[derive(Default)]
pub struct Quantiles {
    keys: Scratch<i16>,
    candidates: Scratch,
}

impl Quantiles {
    /// The values at `positions` from 0 to n − 1 in the sorted window, interpolated linearly.
    pub fn at<const N: usize>(
        &mut self,
        window: &Window,
        positions: [f64; N],
        watch: &Watch,
    ) -> Result<[f64; N]> {
        let neighbours = |at: f64| [at.floor() as usize, at.ceil() as usize];
        let mut wanted = positions.map(|at| neighbours(at).map(|rank| (rank, window.min)));
        let wanted = wanted.as_flattened_mut();
        wanted.sort_unstable_by_key(|&(rank, _)| rank);
        if window.min < window.max {
            let keys = self.keys.take(window.samples.len().next_multiple_of(LANES), watch)?;
            write_keys(window, keys, watch)?;
            let mut search =
                Search { samples: window.samples, keys, candidates: &mut self.candidates, watch };
            search.narrow(KEYS, 0..window.samples.len(), wanted)?;
        }
        let value_at = |rank| wanted[wanted.partition_point(|&(other, _)| other < rank)].1;
        Ok(positions.map(|at| {
            let [below, above] = neighbours(at).map(value_at);
            below + (above - below) * at.fract()
        }))
    }
}

fn write_keys(window: &Window, keys: &mut [i16], watch: &Watch) -> Result<()> {
    let (scale, min) = (window.scale, window.min * window.scale);
    let keys_per_unit = f64::from(KEYS.end - 1) / (window.max * scale - min);
    let (keys, padding) = keys.split_at_mut(window.samples.len());
    for (keys, samples) in keys.chunks_mut(STRETCH).zip(window.samples.chunks(STRETCH)) {
        vectorized!(_ => for (key, &sample) in keys.iter_mut().zip(samples) {
            *key = nearest_small((sample * scale - min) * keys_per_unit) as i16;
        });
        watch.tick(keys.len())?;
    }
    padding.fill(KEYS.end as i16);
    Ok(())
}

struct Search<'a> {
    samples: &'a [f64],
    keys: &'a [i16],
    candidates: &'a mut Scratch,
    watch: &'a Watch<'a>,
}

impl Search<'_> {
    /// Sets the value of each `wanted` (rank, value), in rank order, given that the samples with
    /// these `keys` are the ones with these `ranks`.
    fn narrow(
        &mut self,
        keys: Range<i32>,
        ranks: Range<usize>,
        wanted: &mut [(usize, f64)],
    ) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        self.watch.tick(self.keys.len())?;
        // With fewer candidates than this, selecting among them is cheaper than another counting
        // pass.
        let few = (self.keys.len() / 256).max(8);
        if ranks.len() <= few || keys.len() == 1 {
            return self.select(keys, ranks, wanted);
        }
        let middle = keys.start.midpoint(keys.end);
        let below = count_below(self.keys, middle as i16);
        let (lower, upper) = wanted.split_at_mut(wanted.partition_point(|&(rank, _)| rank < below));
        self.narrow(keys.start..middle, ranks.start..below, lower)?;
        self.narrow(middle..keys.end, below..ranks.end, upper)
    }

    fn select(
        &mut self,
        keys: Range<i32>,
        ranks: Range<usize>,
        wanted: &mut [(usize, f64)],
    ) -> Result<()> {
        let candidates = self.candidates.take(ranks.len(), self.watch)?;
        let mut found = 0;
        vectorized!(simd => for (block, block_keys) in self.keys.as_chunks::<LANES>().0.iter().enumerate() {
            let block_keys = i16x32::load_array_ref(simd, block_keys);
            let inside = block_keys.simd_ge(keys.start as i16) & block_keys.simd_lt(keys.end as i16);
            let mut lanes = inside.to_bitmask();
            while lanes != 0 {
                candidates[found] = self.samples[block * LANES + lanes.trailing_zeros() as usize];
                found += 1;
                lanes &= lanes - 1;
            }
        });
        for (rank, value) in wanted {
            self.watch.tick(candidates.len())?;
            *value = *candidates.select_nth_unstable_by(*rank - ranks.start, f64::total_cmp).1;
        }
        Ok(())
    }
}

fn count_below(keys: &[i16], limit: i16) -> usize {
    // A stretch is short enough that its count fits the 16-bit lanes.
    vectorized!(simd => {
        let mut total = 0;
        for stretch in keys.chunks(STRETCH) {
            let mut counts = i16x32::splat(simd, 0);
            for block in stretch.as_chunks::<LANES>().0 {
                // A comparison gives −1 in each lane where it holds.
                counts -= i16x32::load_array_ref(simd, block).simd_lt(limit).to_vector();
            }
            total += counts.reduce_sum() as usize;
        }
        total
    })
}
