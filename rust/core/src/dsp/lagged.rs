//! The sums of a series' products with itself at each lag, computed only as far as a search needs.

use fearless_simd::{f64x8, prelude::*};

use super::negacyclic::Correlator;
use crate::Result;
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
/// Zeros after the series spare the direct sums a remainder.
const PADDING: usize = DIRECT_LAGS + LANES;

/// A series, and those of its lagged products that are known.
#[derive(Default)]
pub struct Lagged {
    series: Scratch,
    products: Scratch,
    len: usize,
    lags: usize,
    known: usize,
}

impl Lagged {
    /// Makes room for a series of `len` values.
    pub fn reserve(&mut self, len: usize) {
        self.series.reserve(len + PADDING);
        self.products.reserve(len.max(DIRECT_LAGS));
    }

    /// Starts on a series of `len` values, which the caller writes to the slice that this gives.
    /// Searches will see the lags below `lags`, which is at most `len`.
    pub fn start(&mut self, len: usize, lags: usize, watch: &Watch) -> Result<&mut [f64]> {
        (self.len, self.lags, self.known) = (len, lags, 0);
        let (series, padding) = self.series.take(len + PADDING, watch)?.split_at_mut(len);
        padding.fill(0.0);
        Ok(series)
    }

    /// Calls `search` with the products from lag 0 on: first a few, and all if it finds nothing.
    pub fn find<T>(
        &mut self,
        correlator: &mut Correlator,
        watch: &Watch,
        mut search: impl FnMut(&[f64]) -> Option<T>,
    ) -> Result<Option<T>> {
        let padded = self.series.take(self.len + PADDING, watch)?;
        let products = self.products.take(self.lags.max(DIRECT_LAGS), watch)?;
        loop {
            if self.known > 0 {
                let found = search(&products[..self.known.min(self.lags)]);
                if found.is_some() || self.known >= self.lags {
                    return Ok(found);
                }
            }
            let (known, unknown) = products.split_at_mut(self.known);
            let is_smooth = known.last().is_some_and(|&last| last > SMOOTH * known[0]);
            if self.known < DIRECT_LAGS && !is_smooth {
                unknown[..LAGS_PER_PASS].copy_from_slice(&direct(padded, self.len, self.known));
                self.known += LAGS_PER_PASS;
            } else {
                let unknown = &mut unknown[..self.lags - self.known];
                correlator.lagged_products(&padded[..self.len], self.known, unknown, watch)?;
                self.known = self.lags;
            }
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
        let mut products = [0.0; LAGS_PER_PASS];
        for (product, sum) in products.iter_mut().zip(sums) {
            *product = sum.reduce_sum();
        }
        products
    })
}
