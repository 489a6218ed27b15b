//! The steps of fNIRS preprocessing that work on one channel at a time.

mod motion;

use crate::batch::{self, Options, Windows};
use crate::dsp::cascade::LowPass;
use crate::dsp::reduce::moments_about;
use crate::scratch::Scratch;
use crate::watch::STRETCH;
use crate::{Error, Result};

/// Zeroes the wavelet details that lie more than `fence` interquartile ranges beyond the quartiles.
pub fn correct_motion(
    channels: &dyn Windows,
    fence: f64,
    options: &Options,
    out: &mut [f64],
) -> Result<()> {
    if !(fence >= 0.0 && fence.is_finite()) {
        return Err(Error::parameter("fence", "finite and at least 0", fence));
    }
    batch::map_series(channels, motion::MIN_SAMPLES, options, out, |channel, out, memory, watch| {
        motion::correct(channel, fence, out, memory, watch)
    })
}

/// A fourth-order Butterworth low-pass, forwards and backwards. Both rates are in Hz.
pub fn low_pass(
    channels: &dyn Windows,
    fs: f64,
    cutoff: f64,
    options: &Options,
    out: &mut [f64],
) -> Result<()> {
    let filter = LowPass::new(2, cutoff, fs)?;
    batch::map_series(
        channels,
        filter.min_samples(),
        options,
        out,
        |channel, out, scratch: &mut Scratch, watch| {
            channel.restore(filter.zero_phase(channel, scratch, watch)?, out, watch)
        },
    )
}

/// Z-scores with the standard deviation that divides by the count. A constant channel gives zeros.
pub fn zscore(channels: &dyn Windows, options: &Options, out: &mut [f64]) -> Result<()> {
    batch::map_series(channels, 10, options, out, |channel, out, (): &mut (), watch| {
        let (centre, scale) = (channel.rough_mean, channel.scale);
        let level = moments_about(channel.samples, centre, scale);
        let to_unit = if level.std > 0.0 { level.std.recip() } else { 0.0 };
        for (out, samples) in out.chunks_mut(STRETCH).zip(channel.samples.chunks(STRETCH)) {
            for (out, sample) in out.iter_mut().zip(samples) {
                *out = ((sample * scale - centre * scale) - level.mean) * to_unit;
            }
            watch.tick(out.len())?;
        }
        Ok(())
    })
}
