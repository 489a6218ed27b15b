//! Pulse peaks by MSPTDfast v2 (Charlton et al. 2025), and feet by intersecting tangents.

use super::alignment::align;
use super::beat::{Beat, Pulse};
use super::polarity::{self, Vote};
use super::{HRV, PPG};
use crate::Result;
use crate::dsp::cascade::Cascade;
use crate::engine::feature::{Cost, Family, family, joined};
use crate::engine::reduce::{detrend, extent};
use crate::engine::room::{Room, reserve};
use crate::engine::scratch::{Scratch, split, try_extend};
use crate::engine::search::{first_largest, first_smallest};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};

const FRAME_SECONDS: f64 = 6.0;
/// A frame is blind for half a beat at each end, so at 30 a minute frames must share 2 s.
const HOP_SECONDS: f64 = 3.6;
/// Peaks are sought at about this rate, and then placed at the full one.
const SEARCH_RATE: f64 = 30.0;
const REFRACTORY: f64 = 0.15;
/// A pulse's trough lies within these seconds before its peak.
const LONGEST_RISE: f64 = 0.5;
/// A wave that rises under this share as steeply as one of the two before it, and one of the two
/// after it, is a pulse's second wave.
const SECOND_WAVE: f64 = 0.5;
/// Within these seconds of the peak before it, the share is this.
const SOON: f64 = 0.4;
const SOON_SECOND_WAVE: f64 = 0.7;
/// A wave is the return from an undershoot if it starts this share of the last one's height below
/// that one's trough, and ends under the second. Then it need only be less steep than the others.
const UNDERSHOOT: f64 = 0.15;
const RETURN: f64 = 0.4;

family! {
    /// What a pulse adds to [`HRV`].
    pub const SHAPE = {
        name: "ppg", input: PPG, samples: HRV.samples, seconds: HRV.seconds, cost: Cost::per_sample(8),
        depends_on_rate: false, nan_reasons: HRV.nan_reasons, least_seconds: HRV.least_seconds,
        citations: &["Charlton et al. 2025"],
    };
    struct Row {
        pulse_amplitude: "u", "Mean height of the pulses, from the trough before each to its peak";
        pulse_rise_time: "ms", "Mean time from a pulse's foot to its peak";
        pulse_width: "ms", "Mean time that a pulse stays above half its height; NaN if none falls that far before the next";
    }
}

/// Pulse rate, its variability, and the pulse's shape.
pub const PULSE: Family = Family {
    features: &joined::<{ HRV.features.len() + SHAPE.features.len() }>(&HRV, &SHAPE),
    ..SHAPE
};

impl Beat {
    /// What a transit time runs between, in samples at `fs` Hz: a pulse's foot, or an R peak's mark.
    pub fn transit_mark(&self, fs: f64) -> f64 {
        let is_pulse = self.pulse.rise_time > 0.0;
        if is_pulse { self.peak as f64 - self.pulse.rise_time * fs } else { self.mark }
    }
}

/// The detector at one rate.
pub(super) struct Msptd {
    fs: f64,
    filter: Cascade,
    invert: Option<bool>,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    filtered: Scratch,
    slopes: Scratch,
    frame: Scratch,
    peaks: Vec<usize>,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        self.reserve_for_votes(room);
        room.for_samples(&mut self.slopes);
        // Overlapping frames find most peaks twice.
        reserve(&mut self.peaks, 2 * room.events());
    }

    pub(super) fn reserve_for_votes(&mut self, room: Room) {
        room.for_samples(&mut self.filtered);
        self.frame.reserve(polarity::MOST_FRAME_VALUES.max(2 * room.events()));
    }

    /// The gradient of the filtered and upright `window` that was searched last.
    pub(super) fn slopes<'a>(
        &'a mut self,
        window: &Window<'a>,
        watch: &Watch,
    ) -> Result<Window<'a>> {
        let samples = self.slopes.take(window.samples.len(), watch)?;
        Ok(Window { samples, scale: 1.0, ..*window })
    }
}

impl Msptd {
    pub(super) fn new(fs: f64, invert: Option<bool>) -> Result<Self> {
        PPG.check_rate(fs)?;
        let filter = if fs > 16.0 {
            Cascade::band_pass(2, 0.5, 8.0, fs)
        } else {
            Cascade::high_pass(2, 0.5, fs)
        };
        Ok(Self { fs, filter: filter?, invert })
    }

    pub(super) fn set_inverted(&mut self, is_inverted: bool) {
        self.invert = Some(is_inverted);
    }

    /// What the window says of its recording's polarity.
    pub(super) fn vote(&self, window: &Window, memory: &mut Memory, watch: &Watch) -> Result<Vote> {
        let x = self.filter.zero_phase(window, &mut memory.filtered, watch)?;
        polarity::vote(x, window, self.fs, &mut memory.frame, watch)
    }

    /// Adds the window's pulses to `beats`.
    pub(super) fn find(
        &self,
        window: &Window,
        beats: &mut Vec<Beat>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let Memory { filtered, slopes, frame, peaks } = memory;
        let x = self.filter.zero_phase(window, filtered, watch)?;
        let is_inverted = match self.invert {
            Some(stated) => stated,
            None => polarity::vote(x, window, self.fs, frame, watch)?.is_for_inverted(),
        };
        if is_inverted {
            x.iter_mut().for_each(|value| *value = -*value);
        }
        self.find_peaks(window, x, peaks, frame, watch)?;

        let n = x.len();
        let slopes = slopes.take(x.len(), watch)?;
        vectorized!(_ => for (out, (before, after)) in slopes[1..].iter_mut().zip(x.iter().zip(&x[2..])) {
            *out = 0.5 * (after - before);
        });
        (slopes[0], slopes[n - 1]) = (x[1] - x[0], x[n - 1] - x[n - 2]);
        self.drop_second_waves(x, slopes, peaks, frame, watch)?;
        let known = beats.len();
        for (index, &peak) in peaks.iter().enumerate() {
            let first = self.earliest_trough(peaks, index);
            let end = peaks.get(index + 1).map_or(n, |&next| next);
            try_extend(beats, self.measure(x, slopes, [first, peak, end], window.scale))?;
            watch.tick(end - first)?;
        }
        align(&mut beats[known..], slopes, self.fs, watch)
    }

    fn samples(&self, seconds: f64) -> usize {
        (seconds * self.fs).round_ties_even() as usize
    }

    fn earliest_trough(&self, peaks: &[usize], index: usize) -> usize {
        let previous = index.checked_sub(1).map_or(0, |before| peaks[before]);
        peaks[index].saturating_sub(self.samples(LONGEST_RISE)).max(previous)
    }

    /// Where the second wave is tall or the heart slow, the search takes it for a pulse.
    fn drop_second_waves(
        &self,
        x: &[f64],
        slopes: &[f64],
        peaks: &mut Vec<usize>,
        scratch: &mut Scratch,
        watch: &Watch,
    ) -> Result<()> {
        let [rises, troughs] = split(scratch.take(2 * peaks.len(), watch)?);
        for (index, &peak) in peaks.iter().enumerate() {
            let upstroke = self.earliest_trough(peaks, index)..=peak;
            rises[index] = extent(&slopes[upstroke.clone()]).max;
            troughs[index] = extent(&x[upstroke]).min;
        }
        let steepest = |side: &[f64]| side.iter().copied().reduce(f64::max);
        let (mut kept, mut previous) = (0, 0);
        for i in 0..rises.len() {
            let sides = [&rises[i.saturating_sub(2)..i], &rises[i + 1..rises.len().min(i + 3)]];
            let lower = sides.into_iter().filter_map(steepest).reduce(f64::min);
            let is_soon = ((peaks[i] - previous) as f64) < SOON * self.fs;
            let is_return = i > 0 && {
                let (ground, height) = (troughs[i - 1], x[previous] - troughs[i - 1]);
                troughs[i] < ground - UNDERSHOOT * height && x[peaks[i]] < ground + RETURN * height
            };
            let share = match (is_return, is_soon) {
                (true, _) => 1.0,
                (false, true) => SOON_SECOND_WAVE,
                (false, false) => SECOND_WAVE,
            };
            previous = peaks[i];
            if lower.is_none_or(|others| rises[i] >= share * others) {
                peaks[kept] = peaks[i];
                kept += 1;
            }
        }
        peaks.truncate(kept);
        Ok(())
    }

    /// Fills `peaks` from the filtered window `x`.
    fn find_peaks(
        &self,
        window: &Window,
        x: &[f64],
        peaks: &mut Vec<usize>,
        frame: &mut Scratch,
        watch: &Watch,
    ) -> Result<()> {
        let n = x.len();
        let reach = (0.05 * self.fs).ceil() as usize;
        let length = self.samples(FRAME_SECONDS).min(n);
        peaks.clear();
        for start in (0..n - length).step_by(self.samples(HOP_SECONDS)).chain([n - length]) {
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

    /// The pulse that peaks at `peak` and lies between `first` and `end`, if it rises at all.
    fn measure(
        &self,
        x: &[f64],
        slopes: &[f64],
        [first, peak, end]: [usize; 3],
        scale: f64,
    ) -> Option<Beat> {
        let trough = first + first_smallest(&x[first..=peak]);
        let centre = trough + first_largest(&slopes[trough..=peak]);
        if trough == peak || slopes[centre] <= 0.0 {
            return None;
        }
        let foot = centre as f64 - (x[centre] - x[trough]) / slopes[centre];
        let half = x[trough].midpoint(x[peak]);
        let crossing = |i: usize| i as f64 + (half - x[i]) / (x[i + 1] - x[i]);
        let up = (trough..peak).rfind(|&i| x[i] < half).map(crossing);
        let down = (peak..end - 1).find(|&i| x[i + 1] < half).map(crossing);
        let pulse = Pulse {
            amplitude: finite_or_nan((x[peak] - x[trough]) / scale),
            rise_time: (peak as f64 - foot) / self.fs,
            width: up.zip(down).map_or(f64::NAN, |(up, down)| (down - up) / self.fs),
        };
        Some(Beat { peak, mark: foot, centre, contrast: slopes[centre], pulse, ..Beat::default() })
    }
}

/// The row of [`SHAPE`].
pub(super) fn summary(pulses: impl Iterator<Item = Pulse> + Clone) -> [f64; SHAPE.features.len()] {
    let mean = |measure: fn(Pulse) -> f64| {
        let known = pulses.clone().map(measure).filter(|value| !value.is_nan());
        let count = known.clone().count() as f64;
        known.map(|value| value / count).reduce(|a, b| a + b).unwrap_or(f64::NAN)
    };
    let row = Row {
        pulse_amplitude: mean(|pulse| pulse.amplitude),
        pulse_rise_time: 1000.0 * mean(|pulse| pulse.rise_time),
        pulse_width: 1000.0 * mean(|pulse| pulse.width),
    };
    row.into_array()
}
