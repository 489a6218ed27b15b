//! The second-order Butterworth filter, one sample at a time.
//!
//! It has the transfer function of `scipy.signal.butter(2, ...)`, as a state-variable filter with
//! trapezoidal integrators. The usual biquad coefficients lose half their digits when the cut-off
//! is a ten-thousandth of the rate; this form loses none, and gives low-pass and high-pass at once.

use std::f64::consts::{PI, SQRT_2};

use fearless_simd::{Simd, prelude::*};

use crate::engine::error::check_rate;
use crate::{Error, Result};

/// The damping that makes a second-order section maximally flat.
pub(super) const DAMPING: f64 = SQRT_2;

/// A second-order Butterworth low-pass and its matching high-pass.
#[derive(Clone, Copy, Debug)]
pub struct Butterworth {
    gain: f64,
    damping: f64,
    feedback: f64,
    /// The shares of the high-pass, band-pass and low-pass in the mixed output.
    mix: [f64; 3],
}

/// The filter's two integrators, between two samples.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub(super) band: f64,
    pub(super) low: f64,
}

/// The outputs for one sample.
#[derive(Clone, Copy, Debug, Default)]
pub struct Output {
    /// The low-pass output.
    pub low: f64,
    /// The high-pass output.
    pub high: f64,
    /// What the section gives in a cascade: the low-pass, unless it was designed otherwise.
    pub mixed: f64,
}

impl State {
    /// Each integrator at 1, with the other at 0.
    pub(super) const UNITS: [Self; 2] =
        [Self { band: 1.0, low: 0.0 }, Self { band: 0.0, low: 1.0 }];

    /// The state after `value` has been the input for ever.
    pub fn steady(value: f64) -> Self {
        Self { band: 0.0, low: value }
    }

    /// The state with these two integrators.
    pub fn from_array([band, low]: [f64; 2]) -> Self {
        Self { band, low }
    }

    /// The two integrators.
    pub fn to_array(self) -> [f64; 2] {
        [self.band, self.low]
    }
}

impl Butterworth {
    /// Designs the filter by the bilinear transform. Both arguments are in Hz.
    pub fn new(cutoff: f64, fs: f64) -> Result<Self> {
        Self::damped(cutoff, fs, DAMPING)
    }

    /// Section `index` of the filter of order 2 × `count`.
    pub fn section(cutoff: f64, fs: f64, index: usize, count: usize) -> Result<Self> {
        Self::damped(cutoff, fs, 2.0 * (PI * (2 * index + 1) as f64 / (4 * count) as f64).sin())
    }

    pub(super) fn damped(cutoff: f64, fs: f64, damping: f64) -> Result<Self> {
        check_rate(fs)?;
        if !(cutoff > 0.0 && cutoff.is_finite()) {
            return Err(Error::parameter("cutoff", "a positive frequency in Hz", cutoff));
        }
        if fs <= 2.0 * cutoff {
            let expected = format!(
                "a rate above {} Hz, twice the filter's cut-off (not the time between samples)",
                2.0 * cutoff
            );
            return Err(Error::parameter("fs", expected, fs));
        }
        Ok(Self::with_mix((PI * (cutoff / fs)).tan(), damping, [0.0, 0.0, 1.0]))
    }

    /// The section (a·s² + b·s + c) / (s² + damping·s + 1) for a `mix` of [a, b, c], where s is
    /// relative to the pre-warped frequency `gain`.
    pub(super) fn with_mix(gain: f64, damping: f64, mix: [f64; 3]) -> Self {
        Self { gain, damping, feedback: (1.0 + gain * (damping + gain)).recip(), mix }
    }

    /// The high-pass with the same poles.
    pub(super) fn high_pass(self) -> Self {
        Self { mix: [1.0, 0.0, 0.0], ..self }
    }

    /// The first-order high-pass s / (s + 1), as (s² + s) / (s + 1)².
    pub(super) fn first_order_high_pass(cutoff: f64, fs: f64) -> Result<Self> {
        Ok(Self { mix: [1.0, 1.0, 0.0], ..Self::damped(cutoff, fs, 2.0)? })
    }

    /// Filters one sample.
    #[inline(always)]
    pub fn step(&self, state: &mut State, input: f64) -> Output {
        let high = (input - state.low - (self.damping + self.gain) * state.band) * self.feedback;
        let band = state.band + self.gain * high;
        let low = state.low + self.gain * band;
        state.band = band + self.gain * high;
        state.low = low + self.gain * band;
        Output { low, high, mixed: self.mix[0] * high + self.mix[1] * band + self.mix[2] * low }
    }
}

/// Sets integrators that are tiny, against input near 1, to zero before they decay into subnormal
/// numbers, which are many times slower on some CPUs.
#[inline(always)]
pub(super) fn unless_negligible<S: Simd, V: SimdFloat<S, Element = f64>>(integrators: V) -> V {
    integrators.abs().simd_lt(1e-150).select(V::splat(integrators.token(), 0.0), integrators)
}
