//! The published detector: a response lasts while the phasic part is positive.

use super::Response;
use crate::Result;
use crate::engine::search::{first_at_least, first_at_most, largest, smallest};
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The thresholds, in µS.
pub(in crate::families::eda) struct Levels {
    pub(super) min_amplitude: f64,
    pub(super) onset: f64,
    pub(super) offset: f64,
}

impl Levels {
    /// Adds the window's responses to `found`, given its phasic part on the window's scale.
    pub(in crate::families::eda) fn find(
        &self,
        window: &Window,
        phasic: &[f64],
        found: &mut Vec<Response>,
        watch: &Watch,
    ) -> Result<()> {
        let x = window.samples;
        let (onset_level, offset_level) = (self.onset * window.scale, self.offset * window.scale);
        let mut start = 0;
        while let Some(onset) = first_at_least(phasic, start, onset_level.next_up()) {
            let crossing = first_at_most(phasic, onset + 1, offset_level.next_down());
            let offset = crossing.unwrap_or(x.len() - 1);
            let top = largest(&x[onset..=offset]);
            let amplitude = top - x[onset];
            if amplitude >= self.min_amplitude {
                let peak = first_at_least(x, onset, top).unwrap_or(offset);
                let half = top.midpoint(smallest(&x[peak..=offset]));
                found.push(Response {
                    onset,
                    peak,
                    half_recovery: first_at_most(x, peak, half).unwrap_or(offset),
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
