//! The published detector: a response lasts while the phasic part is positive.

use fearless_simd::{Simd, f64x8, prelude::*};

use super::Response;
use crate::Result;
use crate::engine::search::{first_at_least, first_at_most, largest, smallest};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The samples that are ruled out at once.
const GLANCE: usize = 64;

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
        let levels @ [onset_level, offset_level] =
            [self.onset, self.offset].map(|level| level * window.scale);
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
            let mut next = offset + 1;
            if amplitude < self.min_amplitude && offset - onset < GLANCE / 4 {
                next += vectorized!(simd => self.noise(simd, &x[next..], &phasic[next..], levels));
            }
            watch.tick(next - start)?;
            start = next;
        }
        Ok(())
    }

    /// Counts the first samples that hold no response. Noise crosses the levels every few samples,
    /// so it is ruled out a block at a time: nothing in it rises far enough from any onset.
    #[inline(always)]
    fn noise<S: Simd>(
        &self,
        simd: S,
        x: &[f64],
        phasic: &[f64],
        [onset, offset]: [f64; 2],
    ) -> usize {
        let (none, mut start) = (f64x8::splat(simd, f64::INFINITY), 0);
        while let (Some(x), Some(phasic)) =
            (x[start..].first_chunk::<GLANCE>(), phasic[start..].first_chunk::<GLANCE>())
        {
            let (mut top, mut lowest_onset, mut offsets) = (-none, none, 0);
            for at in (0..GLANCE).step_by(8) {
                let x = f64x8::from_slice(simd, &x[at..at + 8]);
                let phasic = f64x8::from_slice(simd, &phasic[at..at + 8]);
                top = top.max(x);
                lowest_onset = lowest_onset.min(phasic.simd_gt(onset).select(x, none));
                offsets |= phasic.simd_lt(offset).to_bitmask() << at;
            }
            if offsets == 0 || top.reduce_max() - lowest_onset.reduce_min() >= self.min_amplitude {
                break;
            }
            // What follows the last offset may go on beyond the block.
            start += offsets.ilog2() as usize + 1;
        }
        start
    }
}
