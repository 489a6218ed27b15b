//! The sums of a series' products with itself at each lag, computed only as far as a search needs.

use fearless_simd::{Simd, f64x8, prelude::*};

use super::negacyclic::Correlator;
use crate::Result;
use crate::engine::reduce::sum_each;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// Up to this many lags are summed directly, which is enough for a noisy series. The series alone
/// decides which, so no result depends on whether an earlier search needed the FFT.
const DIRECT_LAGS: usize = 16;
const LAGS_PER_PASS: usize = 4;
/// A series whose autocorrelation is still above this is smooth, and goes to the FFT at once.
const SMOOTH: f64 = 0.9;
const LANES: usize = 8;
/// Up to this length, summing any number of lags directly is quicker than the FFT.
const SHORT: usize = 192;
/// The vectors of lags that one pass over a short series gives.
const VECTORS: usize = 6;
const LAGS_PER_SWEEP: usize = VECTORS * LANES;
/// Zeros on both sides of the series spare the direct sums a remainder.
const PADDING: usize = (VECTORS - 1) * LANES;

/// A series, and those of its lagged products that are known.
#[derive(Default)]
pub struct Lagged {
    series: Scratch,
    products: Scratch,
    len: usize,
    lags: usize,
    known: usize,
    is_noise: bool,
}

impl Lagged {
    /// Makes room for a series of `len` values.
    pub fn reserve(&mut self, len: usize) {
        self.series.reserve(len + 2 * PADDING);
        self.products.reserve(len + LAGS_PER_SWEEP);
    }

    /// Starts on a series of `len` values, which the caller writes to the slice that this gives.
    /// Searches will see the lags below `lags`, which is at most `len`.
    pub fn start(&mut self, len: usize, lags: usize, watch: &Watch) -> Result<&mut [f64]> {
        (self.len, self.lags, self.known, self.is_noise) = (len, lags, 0, false);
        let (before, rest) = self.series.take(len + 2 * PADDING, watch)?.split_at_mut(PADDING);
        let (series, after) = rest.split_at_mut(len);
        before.fill(0.0);
        after[..PADDING].fill(0.0);
        Ok(series)
    }

    /// Says that the first few lags of this series will probably be enough.
    pub fn expect_noise(&mut self) {
        self.is_noise = true;
    }

    /// Calls `search` with the products from lag 0 on: first a few, and all if it finds nothing.
    pub fn find<T>(
        &mut self,
        correlator: &mut Correlator,
        watch: &Watch,
        mut search: impl FnMut(&[f64]) -> Option<T>,
    ) -> Result<Option<T>> {
        loop {
            if self.known > 0 {
                let products = self.products.take(self.known.min(self.lags), watch)?;
                let found = search(products);
                if found.is_some() || self.known >= self.lags {
                    return Ok(found);
                }
            }
            self.extend(correlator, watch)?;
        }
    }

    /// Computes some more products.
    #[inline(never)]
    fn extend(&mut self, correlator: &mut Correlator, watch: &Watch) -> Result<()> {
        let padded = self.series.take(self.len + 2 * PADDING, watch)?;
        let series = &padded[PADDING..];
        let products = self.products.take(self.lags + LAGS_PER_SWEEP, watch)?;
        let (known, unknown) = products.split_at_mut(self.known);
        let is_smooth = known.last().is_some_and(|&last| last > SMOOTH * known[0]);
        if self.len <= SHORT && (self.known > 0 || !self.is_noise) {
            let out = &mut unknown[..LAGS_PER_SWEEP];
            vectorized!(simd => sweep(simd, padded, self.len, self.known, out));
            self.known += LAGS_PER_SWEEP;
        } else if self.known < DIRECT_LAGS && !is_smooth {
            unknown[..LAGS_PER_PASS].copy_from_slice(&direct(series, self.len, self.known));
            self.known += LAGS_PER_PASS;
        } else {
            let unknown = &mut unknown[..self.lags - self.known];
            correlator.lagged_products(&series[..self.len], self.known, unknown, watch)?;
            self.known = self.lags;
        }
        Ok(())
    }
}

/// Fills `out` from `first_lag` on, with a lag in each lane.
#[inline(always)]
fn sweep<S: Simd>(simd: S, padded: &[f64], len: usize, first_lag: usize, out: &mut [f64]) {
    let lanes = S::f64s::LEN;
    for (pass, out) in out.chunks_exact_mut(VECTORS * lanes).enumerate() {
        let first_lag = first_lag + pass * VECTORS * lanes;
        // Two vectors of later values, which lie end to end, share most of their earlier ones.
        let mut sums = [[S::f64s::splat(simd, 0.0); VECTORS]; 2];
        for block in 0..len.saturating_sub(first_lag).div_ceil(2 * lanes) {
            let start = PADDING + block * 2 * lanes;
            let later = &padded[start + first_lag..][..3 * lanes];
            let earlier = &padded[start - (VECTORS - 1) * lanes..][..(VECTORS + 1) * lanes];
            for t in 0..lanes {
                for (half, sums) in sums.iter_mut().enumerate() {
                    let later = S::f64s::from_slice(simd, &later[t + half * lanes..][..lanes]);
                    for (k, sum) in sums.iter_mut().enumerate() {
                        *sum = later.mul_add(earlier[t + (half + VECTORS - 1 - k) * lanes], *sum);
                    }
                }
            }
        }
        for (k, out) in out.chunks_exact_mut(lanes).enumerate() {
            (sums[0][k] + sums[1][k]).store_slice(out);
        }
    }
}

fn direct(padded: &[f64], len: usize, first_lag: usize) -> [f64; LAGS_PER_PASS] {
    let blocks = padded[..len.next_multiple_of(LANES)].as_chunks::<LANES>().0;
    vectorized!(simd => {
        let mut sums = [f64x8::splat(simd, 0.0); LAGS_PER_PASS];
        let later = padded[first_lag..].array_windows::<{ LANES + LAGS_PER_PASS }>().step_by(LANES);
        for (block, later) in blocks.iter().zip(later) {
            let block = f64x8::load_array_ref(simd, block);
            for (lag, sum) in sums.iter_mut().enumerate() {
                *sum = block.mul_add(f64x8::from_slice(simd, &later[lag..lag + LANES]), *sum);
            }
        }
        sum_each(simd, sums)
    })
}
