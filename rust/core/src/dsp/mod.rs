//! Signal processing that knows nothing of any one kind of signal.

mod block_filter;
pub mod butterworth;
pub mod cascade;
pub mod complementary;
pub mod decimate;
pub mod fft;
pub mod fir;
pub mod hilbert;
pub mod lagged;
pub(crate) mod logarithm;
pub mod negacyclic;
pub mod quantile;
pub mod resample;
mod split_complex;
pub mod steps;

use fearless_simd::{Simd, f64x8, prelude::*};

/// Eight of some `values`, from the `first` on.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f64], first: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &values[first..first + 8])
}
