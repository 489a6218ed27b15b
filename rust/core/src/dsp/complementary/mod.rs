//! A low-pass and the high-pass at the same cut-off, both forwards and backwards, for little more
//! than the cost of one. The edges are those of `scipy.signal.sosfiltfilt`: nine samples of
//! point reflection at each end, and each pass starting in the steady state of its first value.
//!
//! Butterworth filters are power-complementary, so the two results would add up to the input if
//! the backward passes had no start. Their start adds a ringing, which is cheaper to follow than
//! two more passes.

mod basis;
mod blocks;
mod sweep;
mod turn;

use self::blocks::Blocks;
use super::butterworth::Butterworth;
use crate::engine::error::check_output;
use crate::engine::reduce::Moments;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

const PAD: usize = 9;

/// The fewest samples that the reflection works on.
pub const MIN_SAMPLES: usize = PAD + 1;

/// Within this many periods of the cut-off, the low-pass is a cubic to 2.4·10⁻¹⁰ of the window's
/// range at worst. The error grows as the fourth power.
const CUBIC_PERIODS: f64 = 0.0033;

/// The two second-order Butterworth filters. They work on a window's
/// [deviations](Window::deviation), and give their results on the same scale.
pub struct ComplementaryPair(Form);

/// The higher the rate, the more samples one cubic can stand for.
enum Form {
    Samples(Box<Blocks<8>>),
    ShortCubics(Box<Blocks<32>>),
    LongCubics(Box<Blocks<64>>),
}

/// What filtering learns of the two results on its way.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    /// Of the low-pass.
    pub low: Moments,
    /// Its last value less its first.
    pub low_change: f64,
    /// Of the high-pass.
    pub high: Moments,
    /// Its largest value.
    pub high_max: f64,
}

impl ComplementaryPair {
    /// Plans the filter for any window length. Both arguments are in Hz.
    pub fn new(cutoff: f64, fs: f64) -> Result<Self> {
        let filter = Butterworth::new(cutoff, fs)?;
        Ok(Self(match CUBIC_PERIODS * fs / cutoff {
            32.0.. => Form::LongCubics(Box::new(Blocks::new(filter))),
            16.0.. => Form::ShortCubics(Box::new(Blocks::new(filter))),
            _ => Form::Samples(Box::new(Blocks::new(filter))),
        }))
    }

    /// Writes the high-passed window to `high`, and the low-passed one to `low` if that is given.
    pub fn split(
        &self,
        window: &Window,
        low: Option<&mut [f64]>,
        high: &mut [f64],
        watch: &Watch,
    ) -> Result<Summary> {
        let n = window.samples.len();
        if n < MIN_SAMPLES {
            let expected = format!("at least {MIN_SAMPLES} samples");
            return Err(Error::parameter("a filter's input", expected, n));
        }
        check_output(high, n)?;
        low.as_deref().map_or(Ok(()), |low| check_output(low, n))?;
        match &self.0 {
            Form::Samples(blocks) => {
                vectorized!(simd => blocks.sweep(simd, window, low, high, watch))
            }
            Form::ShortCubics(blocks) => {
                vectorized!(simd => blocks.sweep(simd, window, low, high, watch))
            }
            Form::LongCubics(blocks) => {
                vectorized!(simd => blocks.sweep(simd, window, low, high, watch))
            }
        }
    }
}
