//! Pulse peaks by MSPTDfast v2 (Charlton et al. 2025), and feet by intersecting tangents.

use super::PPG;
use crate::Result;
use crate::dsp::cascade::Cascade;
use crate::engine::reduce::{detrend, first_largest, first_smallest};
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

const FRAME_SECONDS: f64 = 6.0;
/// Peaks are sought at about this rate, and then placed at the full one.
const SEARCH_RATE: f64 = 20.0;
const REFRACTORY: f64 = 0.25;

/// One pulse of a photoplethysmogram.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pulse {
    /// The sample of its peak.
    pub peak: usize,
    /// Where its steepest tangent meets the level of the trough before it, in samples.
    pub foot: f64,
    /// From that trough to the peak, in the input's unit.
    pub amplitude: f64,
}

/// The detector at one rate.
pub(super) struct Msptd {
    fs: f64,
    filter: Cascade,
    invert: bool,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    filtered: Scratch,
    frame: Scratch,
    peaks: Vec<usize>,
}

impl Msptd {
    pub(super) fn new(fs: f64, invert: bool) -> Result<Self> {
        PPG.check_rate(fs)?;
        let filter = if fs > 16.0 {
            Cascade::band_pass(2, 0.5, 8.0, fs)
        } else {
            Cascade::high_pass(2, 0.5, fs)
        };
        Ok(Self { fs, filter: filter?, invert })
    }

    /// Adds the window's pulses to `pulses`.
    pub(super) fn find(
        &self,
        window: &Window,
        pulses: &mut Vec<Pulse>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        if window.is_straight() {
            return Ok(());
        }
        let Memory { filtered, frame, peaks } = memory;
        let x = self.filter.zero_phase(window, filtered, watch)?;
        if self.invert {
            x.iter_mut().for_each(|value| *value = -*value);
        }
        let n = x.len();
        let length = ((FRAME_SECONDS * self.fs).round_ties_even() as usize).min(n);
        let (hop, reach) =
            ((0.8 * length as f64).round_ties_even(), (0.05 * self.fs).ceil() as usize);
        peaks.clear();
        for start in (0..n - length).step_by(hop as usize).chain([n - length]) {
            let samples = &window.samples[start..][..length];
            // Where the sensor is off, only the filter's ringing is left.
            if samples.iter().all(|&sample| sample == samples[0]) {
                continue;
            }
            for rough in self.rough_peaks(&x[start..][..length], frame, watch)? {
                let first = (start + rough).saturating_sub(reach);
                try_extend(
                    peaks,
                    [first + first_largest(&x[first..n.min(start + rough + reach + 1)])],
                )?;
            }
        }
        peaks.sort_unstable();
        peaks.dedup_by(|later, kept| {
            let is_close = ((*later - *kept) as f64) < REFRACTORY * self.fs;
            if is_close && x[*later] > x[*kept] {
                *kept = *later;
            }
            is_close
        });

        let mut previous = 0;
        for &peak in &*peaks {
            let first =
                peak.saturating_sub((0.5 * self.fs).round_ties_even() as usize).max(previous);
            try_extend(pulses, measure(x, first, peak, window.scale))?;
            watch.tick(peak - first)?;
            previous = peak;
        }
        Ok(())
    }

    /// The samples that exceed their neighbours at every distance up to the most telling one.
    fn rough_peaks<'a>(
        &self,
        frame: &[f64],
        scratch: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<impl Iterator<Item = usize> + use<'a>> {
        let step = ((self.fs / SEARCH_RATE) as usize).max(1);
        let v = scratch.take(frame.len().div_ceil(step), watch)?;
        v.iter_mut().zip(frame.iter().step_by(step)).for_each(|(out, &value)| *out = value);
        detrend(v);
        let (v, m) = (&*v, v.len());

        // Longer distances would stand for fewer than 30 pulses a minute.
        let half = m.div_ceil(2) - 1;
        let farthest = half.min((2.0 * half as f64 * self.fs / (step * m) as f64) as usize);
        let winners = |k: usize| {
            let triples = v[k..].iter().zip(v.iter().zip(&v[2 * k..]));
            vectorized!(_ => triples.map(|(x, (before, after))| usize::from((x > before) & (x > after))).sum::<usize>())
        };
        let scale = (1..=farthest).rev().max_by_key(|&k| winners(k)).unwrap_or(1);
        watch.tick(m * farthest)?;
        let is_peak = move |&i: &usize| (1..=scale).all(|k| v[i] > v[i - k] && v[i] > v[i + k]);
        Ok((scale..m - scale).filter(is_peak).map(move |i| i * step))
    }
}

/// The pulse that peaks at `peak` and starts no earlier than `first`, if it rises at all.
fn measure(x: &[f64], first: usize, peak: usize, scale: f64) -> Option<Pulse> {
    let trough = first + first_smallest(&x[first..=peak]);
    let gradient = |i: usize| {
        let (before, after) = (i.saturating_sub(1), (i + 1).min(x.len() - 1));
        (x[after] - x[before]) / (after - before) as f64
    };
    let steepest = (trough..=peak).rev().max_by(|&a, &b| gradient(a).total_cmp(&gradient(b)))?;
    (trough < peak && gradient(steepest) > 0.0).then(|| Pulse {
        peak,
        foot: steepest as f64 - (x[steepest] - x[trough]) / gradient(steepest),
        amplitude: crate::engine::window::finite_or_nan((x[peak] - x[trough]) / scale),
    })
}
