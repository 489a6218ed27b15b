//! The tonic and phasic parts: a zero-phase low-pass and high-pass at 0.05 Hz.

use super::{SAMPLES, UnitDoubt};
use crate::Result;
use crate::batch::{self, Options, Windows, finite_or_nan};
use crate::dsp::zero_phase::ZeroPhase;
use crate::simd::vectorized;
use crate::watch::Watch;
use crate::window::Window;

const CUTOFF_HZ: f64 = 0.05;

/// The filter whose low-pass is the tonic part, and whose high-pass is the phasic part.
pub(super) fn filter(fs: f64) -> Result<ZeroPhase> {
    ZeroPhase::new(CUTOFF_HZ, fs)
}

/// Writes the two parts of every window, one window after another.
pub fn decompose(
    windows: &dyn Windows,
    fs: f64,
    options: &Options,
    tonic: &mut [f64],
    phasic: &mut [f64],
) -> Result<Option<UnitDoubt>> {
    let filter = filter(fs)?;
    let slots = |out| batch::series_slots(windows, out, |n| n);
    let (_, means) = batch::for_each_window(
        windows,
        &SAMPLES,
        options,
        slots(tonic)?.zip(slots(phasic)?),
        |window, (tonic, phasic), (): &mut (), watch| {
            let Some(window) = window else {
                return [tonic, phasic].into_iter().try_for_each(batch::propagate);
            };
            split(&filter, window, tonic, phasic, watch)
        },
    )?;
    Ok(means.and_then(UnitDoubt::from_means))
}

fn split(
    filter: &ZeroPhase,
    window: &Window,
    tonic: &mut [f64],
    phasic: &mut [f64],
    watch: &Watch,
) -> Result<()> {
    let low = filter.low_pass(window, phasic, watch)?;
    window.restore(low.values, tonic, watch)?;
    let unit = window.scale.recip();
    let high = low.into_high_pass(watch)?;
    vectorized!(_ => for value in high.iter_mut() {
        *value = finite_or_nan(*value * unit);
    });
    Ok(())
}
