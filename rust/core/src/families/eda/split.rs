//! The tonic and phasic parts: a zero-phase low-pass and high-pass at 0.05 Hz.

use super::{EDA, SAMPLES};
use crate::Result;
use crate::dsp::complementary::ComplementaryPair;
use crate::engine::batch::{self, WindowSource};
use crate::engine::options::Options;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};

const CUTOFF_HZ: f64 = 0.05;

/// The filter whose low-pass is the tonic part, and whose high-pass is the phasic part.
pub(super) fn filter(fs: f64) -> Result<ComplementaryPair> {
    ComplementaryPair::new(CUTOFF_HZ, fs)
}

/// Writes the two parts of every window, one window after another.
pub fn decompose(
    windows: &dyn WindowSource,
    fs: f64,
    options: &Options,
    tonic: &mut [f64],
    phasic: &mut [f64],
) -> Result<Option<&'static str>> {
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
    Ok(means.and_then(EDA.wrong_unit))
}

fn split(
    filter: &ComplementaryPair,
    window: &Window,
    tonic: &mut [f64],
    phasic: &mut [f64],
    watch: &Watch,
) -> Result<()> {
    filter.split(window, Some(tonic), phasic, watch)?;
    let first = window.samples[0];
    let unit = window.unit();
    vectorized!(_ => for (tonic, phasic) in tonic.iter_mut().zip(phasic) {
        (*tonic, *phasic) = (finite_or_nan(first + *tonic * unit), finite_or_nan(*phasic * unit));
    });
    Ok(())
}
