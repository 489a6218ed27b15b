//! The published detector: a response lasts while the phasic part is positive.

use fearless_simd::{Simd, f64x8, prelude::*};

use super::Response;
use crate::Result;
use crate::engine::search::{first_at_least, first_at_most};
use crate::engine::short_search::{Search, ShortSeries, first_from};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The samples of noise that are looked at together.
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
        if window.max - window.min < self.min_amplitude {
            return Ok(());
        }
        let x = window.samples;
        let levels @ [onset_level, offset_level] =
            [self.onset, self.offset].map(|level| level * window.scale);
        if vectorized!(simd => self.find_if_short(simd, [x, phasic], levels, found)).is_some() {
            return Ok(());
        }
        let mut start = 0;
        while let Some(onset) = first_at_least(phasic, start, onset_level.next_up()) {
            let crossing = first_at_most(phasic, onset + 1, offset_level.next_down());
            self.measure(x, x, onset, crossing, found);
            let next = crossing.map_or(x.len(), |offset| offset + 1);
            watch.tick(next - start)?;
            start = next;
            // So brief an excursion is a sign of noise.
            if next - onset <= GLANCE / 4 && x.len() - next >= GLANCE {
                start = vectorized!(simd => {
                    self.find_in_noise(simd, [x, phasic], levels, next, found, watch)
                })?;
            }
        }
        Ok(())
    }

    /// Does the whole search, if the window is a [`ShortSeries`].
    #[inline(always)]
    fn find_if_short<S: Simd>(
        &self,
        simd: S,
        [x, phasic]: [&[f64]; 2],
        [onset_level, offset_level]: [f64; 2],
        found: &mut Vec<Response>,
    ) -> Option<()> {
        let (short, phasic) = (ShortSeries::new(simd, x)?, ShortSeries::new(simd, phasic)?);
        let onsets = phasic.at_least(onset_level.next_up());
        let offsets = phasic.at_most(offset_level.next_down());
        let mut start = 0;
        while let Some(onset) = first_from(onsets, start) {
            let crossing = first_from(offsets, onset + 1);
            self.measure(x, short, onset, crossing, found);
            start = crossing.map_or(x.len(), |offset| offset + 1);
        }
        Some(())
    }

    /// Goes on from `start` a block at a time, as noise crosses the levels every few samples.
    /// Gives the start of the first block that has no offset.
    #[inline(always)]
    fn find_in_noise<S: Simd>(
        &self,
        simd: S,
        [x, phasic]: [&[f64]; 2],
        [onset_level, offset_level]: [f64; 2],
        mut start: usize,
        found: &mut Vec<Response>,
        watch: &Watch,
    ) -> Result<usize> {
        let none = f64x8::splat(simd, f64::INFINITY);
        while let (Some(block), Some(phasic)) =
            (x[start..].first_chunk::<GLANCE>(), phasic[start..].first_chunk::<GLANCE>())
        {
            let mut top = -none;
            let mut lowest_onset = none;
            let mut onsets = 0;
            let mut offsets = 0;
            for at in (0..GLANCE).step_by(8) {
                let x = f64x8::from_slice(simd, &block[at..at + 8]);
                let phasic = f64x8::from_slice(simd, &phasic[at..at + 8]);
                let is_onset = phasic.simd_gt(onset_level);
                top = top.max(x);
                lowest_onset = lowest_onset.min(is_onset.select(x, none));
                onsets |= is_onset.to_bitmask() << at;
                offsets |= phasic.simd_lt(offset_level).to_bitmask() << at;
            }
            // What follows the last offset may go on beyond the block, so it is left for the next.
            let Some(last) = offsets.checked_ilog2() else { break };
            onsets &= (1 << last) - 1;
            // In weak noise, nothing rises far enough from any onset.
            if top.reduce_max() - lowest_onset.reduce_min() >= self.min_amplitude {
                while onsets != 0 {
                    let onset = onsets.trailing_zeros() as usize;
                    let offset = onset + (offsets >> onset).trailing_zeros() as usize;
                    self.measure(x, x, start + onset, Some(start + offset), found);
                    onsets &= u64::MAX << offset;
                }
            }
            start += last as usize + 1;
            watch.tick(GLANCE)?;
        }
        Ok(start)
    }

    /// Adds the response from `onset` to a `crossing` or the window's end, if it is large enough.
    #[inline(always)]
    fn measure(
        &self,
        x: &[f64],
        search: impl Search,
        onset: usize,
        crossing: Option<usize>,
        found: &mut Vec<Response>,
    ) {
        let offset = crossing.unwrap_or(x.len() - 1);
        let top = search.largest_between(onset, offset);
        let amplitude = top - x[onset];
        if amplitude >= self.min_amplitude {
            let peak = search.first_at_least(onset, top).unwrap_or(offset);
            let half = top.midpoint(search.smallest_between(peak, offset));
            found.push(Response {
                onset,
                takeoff: onset,
                peak,
                half_recovery: search.first_at_most(peak, half).unwrap_or(offset),
                offset,
                amplitude,
                visible: amplitude,
                cut_start: onset == 0,
                cut_end: crossing.is_none(),
                is_overtaken: false,
            });
        }
    }
}
