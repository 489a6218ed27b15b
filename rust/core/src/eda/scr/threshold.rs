//! The published detector: a response lasts while the phasic part is positive.

use super::Response;
use crate::Result;
use crate::dsp::reduce::{extent, find_from, index_of};
use crate::watch::Watch;
use crate::window::Window;

/// The thresholds, in µS.
pub(in crate::eda) struct Levels {
    pub(super) min_amplitude: f64,
    pub(super) onset: f64,
    pub(super) offset: f64,
}

impl Levels {
    pub(super) fn find(
        &self,
        window: &Window,
        phasic: &[f64],
        found: &mut Vec<Response>,
        watch: &Watch,
    ) -> Result<()> {
        let x = window.samples;
        let (onset_level, offset_level) = (self.onset * window.scale, self.offset * window.scale);
        let mut start = 0;
        while let Some(onset) = find_from(phasic, start, |p| p > onset_level) {
            let crossing = find_from(phasic, onset + 1, |p| p < offset_level);
            let offset = crossing.unwrap_or(x.len() - 1);
            let top = extent(&x[onset..=offset]).max;
            let amplitude = top - x[onset];
            if amplitude >= self.min_amplitude {
                let peak = onset + index_of(&x[onset..=offset], top);
                let half = top.midpoint(extent(&x[peak..=offset]).min);
                found.push(Response {
                    onset,
                    peak,
                    half_recovery: find_from(x, peak, |x| x <= half).unwrap_or(offset),
                    offset,
                    amplitude,
                    cut_start: onset == 0,
                    cut_end: crossing.is_none(),
                });
            }
            watch.tick(offset + 1 - start)?;
            start = offset + 1;
        }
        Ok(())
    }
}
