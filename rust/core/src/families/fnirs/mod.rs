//! The steps of fNIRS preprocessing that work on one channel at a time.

mod motion;

use crate::dsp::cascade::Cascade;
use crate::engine::batch::{self, WindowSource};
use crate::engine::options::Options;
use crate::engine::reduce::moments_about;
use crate::engine::scratch::Scratch;
use crate::engine::watch::STRETCH;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// The sections of the low-pass, each of the second order.
const SECTIONS: usize = 2;

/// The fewest samples that [`correct_motion`] takes.
pub const MOTION_SAMPLES: usize = motion::MIN_SAMPLES;
/// The fewest samples that [`low_pass`] takes.
pub const LOW_PASS_SAMPLES: usize = Cascade::samples_to_reflect(2 * SECTIONS);
/// The fewest samples that [`zscore`] takes.
pub const ZSCORE_SAMPLES: usize = 10;

/// Zeroes the wavelet details that lie more than `fence` interquartile ranges beyond the quartiles.
pub fn correct_motion(
    channels: &dyn WindowSource,
    fence: f64,
    options: &Options,
    out: &mut [f64],
) -> Result<()> {
    if !(fence >= 0.0 && fence.is_finite()) {
        return Err(Error::parameter("fence", "finite and at least 0", fence));
    }
    map_channels(channels, MOTION_SAMPLES, options, out, |channel, out, memory, watch| {
        motion::correct(channel, fence, out, memory, watch)
    })
}

/// A fourth-order Butterworth low-pass, forwards and backwards. Both rates are in Hz.
pub fn low_pass(
    channels: &dyn WindowSource,
    fs: f64,
    cutoff: f64,
    options: &Options,
    out: &mut [f64],
) -> Result<()> {
    let filter = Cascade::low_pass(SECTIONS, cutoff, fs)?;
    map_channels(
        channels,
        LOW_PASS_SAMPLES,
        options,
        out,
        |channel, out, scratch: &mut Scratch, watch| {
            channel.restore(filter.zero_phase(channel, scratch, watch)?, out, watch)
        },
    )
}

/// Z-scores with the standard deviation that divides by the count. A constant channel gives zeros.
pub fn zscore(channels: &dyn WindowSource, options: &Options, out: &mut [f64]) -> Result<()> {
    map_channels(channels, ZSCORE_SAMPLES, options, out, |channel, out, (): &mut (), watch| {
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

/// Fills `out` with what `kernel` makes of each channel, which is as long as the channel.
fn map_channels<State: Default + Send>(
    channels: &dyn WindowSource,
    min_samples: usize,
    options: &Options,
    out: &mut [f64],
    kernel: impl Fn(&Window, &mut [f64], &mut State, &Watch) -> Result<()> + Sync,
) -> Result<()> {
    batch::map_series(channels, &(min_samples..=usize::MAX), |n| n, options, out, kernel).map(drop)
}
