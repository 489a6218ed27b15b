//! The zero-phase low-pass of the slope detector, with edges that are the same at any rate.
//!
//! Nine samples of reflection, as in the tonic/phasic split, last 18 ms at 512 Hz: the filter would
//! flatten a rise at the window's end, and take one odd first sample for the level before it.

use crate::Result;
use crate::dsp::cascade::Cascade;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The low-pass's cut-off, in Hz.
pub(super) const CUTOFF: f64 = 1.0;
/// The reflections last this many periods of the cut-off, by when the filter has settled.
const PAD_PERIODS: f64 = 2.0;
/// They turn about the end of a line fitted to this many seconds.
const PIVOT_SECONDS: f64 = 0.125;

/// Whether a signal is fast enough to need smoothing. A slower one is left as it is.
pub(super) fn is_smoothed(fs: f64) -> bool {
    fs > 2.5 * CUTOFF
}

pub(super) struct Smoother {
    filter: Option<Cascade>,
    pad: usize,
    pivot_span: usize,
}

impl Smoother {
    pub(super) fn new(fs: f64) -> Result<Self> {
        let filter = is_smoothed(fs).then(|| Cascade::low_pass(1, CUTOFF, fs));
        Ok(Self {
            filter: filter.transpose()?,
            pad: (PAD_PERIODS * fs / CUTOFF).ceil() as usize,
            pivot_span: ((PIVOT_SECONDS * fs).ceil() as usize).max(2),
        })
    }

    /// The window's smoothed deviations.
    pub(super) fn apply<'a>(
        &self,
        window: &Window,
        scratch: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let n = window.samples.len();
        let Some(filter) = &self.filter else {
            let deviations = scratch.take(n, watch)?;
            window.write_deviations(deviations, watch)?;
            return Ok(deviations);
        };
        let span = self.pivot_span.min(n);
        let pivots = |body: &[f64]| {
            (line_start(body[..span].iter()), line_start(body[n - span..].iter().rev()))
        };
        Ok(filter.zero_phase_about(window, self.pad.min(n - 1), pivots, scratch, watch)?)
    }
}

/// The first value of the least-squares line through two or more values.
fn line_start<'a>(values: impl ExactSizeIterator<Item = &'a f64>) -> f64 {
    let count = values.len() as f64;
    let weighted =
        values.enumerate().map(|(i, value)| (4.0 * count - 2.0 - 6.0 * i as f64) * value);
    weighted.sum::<f64>() / (count * (count + 1.0))
}
