//! Our detector: a response is a steep enough rise of the smoothed signal, from trough to peak.

use super::Response;
use super::smooth::Smoother;
use crate::Result;
use crate::engine::error::check_rate;
use crate::engine::scratch::Scratch;
use crate::engine::search::first_at_most;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Rises are found and measured after a low-pass at this frequency.
pub(super) const MEASURE_HZ: f64 = 1.0;
/// That low-pass starts a sudden rise 0.35 s early, so onsets are placed after a milder one.
pub(super) const ONSET_HZ: f64 = 4.0;
/// The share of its amplitude that a response has lost at its offset.
const RECOVERED: f64 = 0.9;

pub(in crate::families::eda) struct SlopeFinder {
    measure: Smoother,
    place_onset: Smoother,
    pub(super) min_amplitude: f64,
    /// The two slopes, in µS per sample.
    onset_step: f64,
    min_step: f64,
}

/// A rise of the smoothed signal, by sample indices.
pub(in crate::families::eda) struct Rise {
    start: usize,
    steepest: usize,
    peak: usize,
}

impl SlopeFinder {
    pub(super) fn new(
        fs: f64,
        min_amplitude: f64,
        onset_slope: f64,
        min_slope: f64,
    ) -> Result<Self> {
        check_rate(fs)?;
        Ok(Self {
            measure: Smoother::new(MEASURE_HZ, fs)?,
            place_onset: Smoother::new(ONSET_HZ, fs)?,
            min_amplitude,
            onset_step: onset_slope / fs,
            min_step: min_slope / fs,
        })
    }

    /// Fills the empty `found` with the window's responses.
    pub(in crate::families::eda) fn find(
        &self,
        window: &Window,
        scratch: &mut Scratch,
        rises: &mut Vec<Rise>,
        found: &mut Vec<Response>,
        watch: &Watch,
    ) -> Result<()> {
        let smooth = self.measure.apply(window, scratch, watch)?;
        self.keep_rises(smooth, window.scale, rises, watch)?;
        if rises.is_empty() {
            return Ok(());
        }
        // A recovery can last until the next onset, which is not placed yet but precedes its peak.
        let ends = rises[1..].iter().map(|next| next.peak).chain([smooth.len()]);
        found.extend(
            rises.iter().zip(ends).map(|(rise, end)| measure(&smooth[..end], rise, window.scale)),
        );

        let sharp = self.place_onset.apply(window, scratch, watch)?;
        let mut next_onset = None;
        for (response, rise) in found.iter_mut().zip(&*rises).rev() {
            response.onset = foot(sharp, rise, self.onset_step * window.scale);
            response.cut_start = response.onset == 0;
            if let Some(next_onset) = next_onset {
                response.offset = response.offset.min(next_onset);
                response.half_recovery = response.half_recovery.min(next_onset);
                response.cut_end = false;
            }
            next_onset = Some(response.onset);
        }
        Ok(())
    }

    fn keep_rises(
        &self,
        smooth: &[f64],
        scale: f64,
        rises: &mut Vec<Rise>,
        watch: &Watch,
    ) -> Result<()> {
        let step = |i: usize| smooth[i + 1] - smooth[i];
        let last = smooth.len() - 1;
        let onset_step = self.onset_step * scale;
        rises.clear();
        let mut from = 0;
        while let Some(start) = (from..last).find(|&i| step(i) > onset_step) {
            let mut peak = start;
            let mut steepest = start;
            let mut largest_step = step(start);
            while peak < last && step(peak) > onset_step {
                if step(peak) > largest_step {
                    (steepest, largest_step) = (peak, step(peak));
                }
                peak += 1;
            }
            if (smooth[peak] - smooth[start]) / scale >= self.min_amplitude
                && largest_step >= self.min_step * scale
            {
                rises.push(Rise { start, steepest, peak });
            }
            watch.tick(peak - from)?;
            from = peak;
        }
        Ok(())
    }
}

/// The response of a rise, if `smooth` were all that there is.
fn measure(smooth: &[f64], rise: &Rise, scale: f64) -> Response {
    let top = smooth[rise.peak];
    let last = smooth.len() - 1;
    let amplitude = top - smooth[rise.start];
    let has_lost = |share: f64| first_at_most(smooth, rise.peak + 1, top - share * amplitude);
    let recovered = has_lost(RECOVERED);
    Response {
        onset: rise.start,
        peak: rise.peak,
        half_recovery: has_lost(0.5).unwrap_or(last),
        offset: recovered.unwrap_or(last),
        amplitude: amplitude / scale,
        cut_start: rise.start == 0,
        cut_end: recovered.is_none(),
    }
}

/// Where `sharp` starts to climb faster than `onset_step` for good: its lowest point, once that
/// slope is taken off, between the start and the steepest point of the rise.
fn foot(sharp: &[f64], rise: &Rise, onset_step: f64) -> usize {
    let tilted = |i: usize| sharp[i] - onset_step * (i - rise.start) as f64;
    (rise.start..=rise.steepest)
        .min_by(|&a, &b| tilted(a).total_cmp(&tilted(b)))
        .unwrap_or(rise.start)
}
