//! Wavelet motion correction after Molavi and Dumont (2012), on a shift-invariant db2 transform.

use crate::Result;
use crate::dsp::quantile::Quantiles;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

const LOW: [f64; 4] =
    [-0.12940952255126037, 0.2241438680420134, 0.8365163037378079, 0.48296291314453416];
const HIGH: [f64; 4] = [-LOW[3], LOW[2], -LOW[1], LOW[0]];
/// The transform stops this many levels short of the whole channel.
const LEVELS_LEFT: usize = 4;

/// The fewest samples that give one level.
pub(super) const MIN_SAMPLES: usize = (1 << LEVELS_LEFT) + 1;

#[derive(Default)]
pub(super) struct Memory {
    approximations: Scratch,
    details: Scratch,
    quantiles: Quantiles,
}

pub(super) fn correct(
    channel: &Window,
    fence: f64,
    out: &mut [f64],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    let n = channel.samples.len();
    let len = 2 * n;
    let levels = n.next_power_of_two().ilog2() as usize - LEVELS_LEFT;
    let details = memory.details.take(levels.saturating_mul(len), watch)?;
    let (mut current, mut next) = memory.approximations.take(2 * len, watch)?.split_at_mut(len);

    // The channel and its reverse make a circle without a jump.
    channel.write_deviations(&mut current[..n], watch)?;
    current.copy_within(..n, n);
    current[n..].reverse();
    for (level, detail) in details.chunks_exact_mut(len).enumerate() {
        for (taps, out) in [(LOW, &mut *next), (HIGH, &mut *detail)] {
            out.fill(0.0);
            add_filtered(out, current, taps, len - (1 << level), watch)?;
        }
        zero_outliers(detail, fence, &mut memory.quantiles, watch)?;
        (current, next) = (next, current);
    }
    for (level, detail) in details.chunks_exact(len).enumerate().rev() {
        next.fill(0.0);
        for (taps, values) in [(LOW, &*current), (HIGH, detail)] {
            add_filtered(next, values, taps.map(|tap| tap / 2.0), 1 << level, watch)?;
        }
        (current, next) = (next, current);
    }
    channel.restore(&current[..n], out, watch)
}

/// Adds `taps[k] * values[i + k * stride]` to `out[i]`, with indices going round the circle.
fn add_filtered(
    out: &mut [f64],
    values: &[f64],
    taps: [f64; 4],
    stride: usize,
    watch: &Watch,
) -> Result<()> {
    for (k, tap) in taps.into_iter().enumerate() {
        let (wrapped, ahead) = values.split_at(k * stride % values.len());
        let (early, late) = out.split_at_mut(ahead.len());
        for (out, values) in [(early, ahead), (late, wrapped)] {
            vectorized!(_ => out.iter_mut().zip(values).for_each(|(out, value)| *out += tap * value));
        }
        watch.tick(values.len())?;
    }
    Ok(())
}

fn zero_outliers(
    detail: &mut [f64],
    fence: f64,
    quantiles: &mut Quantiles,
    watch: &Watch,
) -> Result<()> {
    let Some(values) = Window::screen(detail, watch)? else { return Ok(()) };
    let [lower, upper] = quantiles.at(
        &values,
        [0.25, 0.75].map(|level| level * (detail.len() - 1) as f64),
        watch,
    )?;
    let kept = lower - fence * (upper - lower)..=upper + fence * (upper - lower);
    vectorized!(_ => for value in detail.iter_mut() {
        *value = if kept.contains(value) { *value } else { 0.0 };
    });
    Ok(())
}
