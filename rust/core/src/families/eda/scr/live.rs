//! The slope detector for a live signal. It looks ahead by a fixed time instead of to the end.

use std::ops::Range;

use super::at_least_zero;
use super::slope::{MEASURE_HZ, ONSET_HZ};
use super::smooth::MIN_RATE_PER_CUTOFF;
use crate::dsp::butterworth::{Butterworth, State};
use crate::engine::feature::Means;
use crate::engine::window::finite_or_nan;
use crate::families::eda::EDA;
use crate::families::eda::artefacts::{LEAST_RATE, LiveMarker};
use crate::{Error, Result};

/// The backward pass starts this many seconds ahead, and has then forgotten 99.6 % of its start.
const LOOK_AHEAD: f64 = 1.25;
/// It runs this often. With the look-ahead and one more sample, a peak is known within 2 s.
const BLOCK: f64 = 0.25;
/// A straight line bridges a gap of up to this many seconds, a small part of any rise.
const LONGEST_BRIDGE: f64 = 0.25;
/// A rise that starts within this many seconds of a drop can be the contact coming back.
const COMEBACK: f64 = 2.0;

/// A response, by samples from the stream's first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LiveResponse {
    /// Where it starts.
    pub onset: u64,
    /// Where it is highest.
    pub peak: u64,
    /// The last sample that had arrived when it was found.
    pub reported: u64,
    /// Its rise, in µS.
    pub amplitude: f64,
    /// It was rising when the signal began, came back or left an artefact, so the amplitude is a lower bound.
    pub cut_start: bool,
    /// It was rising when the signal ended, was lost or met an artefact, so the amplitude is a lower bound.
    pub cut_end: bool,
}

/// Reports each skin conductance response once, at most 2 s after its peak.
///
/// The responses do not depend on how the samples arrive, and a push allocates nothing.
pub struct LiveDetector {
    /// The smoothing that measures a rise, and the milder one that places its onset.
    filters: [Option<Butterworth>; 2],
    forward: [State; 2],
    /// Their states after the last block that had hum, and the sample that followed it.
    after_hum: ([State; 2], u64),
    /// The forward passes' outputs that still wait for their backward pass.
    waiting: Vec<[f64; 2]>,
    smoothed: Vec<[f64; 2]>,
    look_ahead: usize,
    block: usize,
    /// The first sample since the last gap or artefact. The filters work on the distance from it.
    origin: Option<f64>,
    /// The last finite sample, and how many have been lost since.
    latest: Option<f64>,
    lost: usize,
    longest_bridge: usize,
    samples_seen: u64,
    /// The sample after the last that waits.
    next: u64,
    first_level: Option<f64>,
    rises: Rises,
    marker: Option<LiveMarker>,
    /// The latest artefact.
    marked: Range<u64>,
}

/// Follows the smoothed signal from sample to sample.
struct Rises {
    min_amplitude: f64,
    onset_step: f64,
    min_step: f64,
    /// The first sample since the last gap.
    first: u64,
    last: Option<(u64, [f64; 2])>,
    current: Option<Rise>,
}

#[derive(Clone, Copy)]
struct Rise {
    start: u64,
    level: f64,
    largest_step: f64,
    steepest: u64,
    /// The lowest point so far of the milder smoothing less the onset's slope, and its sample.
    lowest: (f64, u64),
    /// That sample, as it stood at the steepest point.
    onset: u64,
}

impl LiveDetector {
    /// A detector at `fs` Hz, with the thresholds of [`Detector::Slope`](super::Detector::Slope).
    /// An artefact acts as a gap, unless artefacts are to be kept or the rate is too low to tell them.
    pub fn new(
        fs: f64,
        min_amplitude: f64,
        onset_slope: f64,
        min_slope: f64,
        keep_artefacts: bool,
    ) -> Result<Self> {
        if !(0.5..=1e5).contains(&fs) {
            return Err(Error::parameter("fs", "from 0.5 Hz to 100 kHz", fs));
        }
        let filter =
            |cutoff| (fs > MIN_RATE_PER_CUTOFF * cutoff).then(|| Butterworth::new(cutoff, fs));
        let filters = [filter(MEASURE_HZ).transpose()?, filter(ONSET_HZ).transpose()?];
        let look_ahead = if filters[0].is_some() { (LOOK_AHEAD * fs) as usize } else { 0 };
        let block = ((BLOCK * fs) as usize).max(1);
        Ok(Self {
            filters,
            forward: Default::default(),
            after_hum: Default::default(),
            waiting: Vec::with_capacity(look_ahead + block),
            smoothed: Vec::with_capacity(look_ahead + block),
            look_ahead,
            block,
            origin: None,
            latest: None,
            lost: 0,
            longest_bridge: (LONGEST_BRIDGE * fs) as usize,
            samples_seen: 0,
            next: 0,
            first_level: None,
            marked: 0..0,
            marker: (!keep_artefacts && fs >= LEAST_RATE)
                .then(|| LiveMarker::new(fs))
                .transpose()?,
            rises: Rises {
                min_amplitude: at_least_zero("min_amplitude", min_amplitude)?,
                onset_step: at_least_zero("onset_slope", onset_slope)? / fs,
                min_step: at_least_zero("min_slope", min_slope)? / fs,
                first: 0,
                last: None,
                current: None,
            },
        })
    }

    /// Why the first sample that is not zero is unlikely to be in µS.
    pub fn wrong_unit(&self) -> Option<&'static str> {
        self.first_level.map(Means::of).and_then(EDA.wrong_unit)
    }

    /// Takes the next samples in µS. NaN or infinity is a lost sample. A gap of up to 0.25 s is
    /// bridged, and a longer one acts as [`flush`](Self::flush).
    pub fn push(&mut self, samples: &[f64], mut emit: impl FnMut(LiveResponse)) {
        for &sample in samples {
            self.samples_seen += 1;
            if !sample.is_finite() {
                self.lost = self.lost.saturating_add(1);
                if self.lost > self.longest_bridge {
                    self.flush(&mut emit);
                }
                continue;
            }
            let index = self.samples_seen - 1;
            if let Some(latest) = self.latest {
                for place in 1..=self.lost {
                    let share = place as f64 / (self.lost + 1) as f64;
                    let samples_ago = self.lost + 1 - place;
                    self.take(
                        index - samples_ago as u64,
                        (1.0 - share) * latest + share * sample,
                        &mut emit,
                    );
                }
            } else if let Some(marker) = &mut self.marker {
                marker.restart(index);
            }
            self.take(index, sample, &mut emit);
            (self.latest, self.lost) = (Some(sample), 0);
            self.first_level = self.first_level.or((sample != 0.0).then_some(sample));
        }
    }

    /// Reports what the last samples hold, even a rise that has not peaked, and starts afresh.
    pub fn flush(&mut self, emit: impl FnMut(LiveResponse)) {
        self.latest = None;
        match self.marker.as_mut().and_then(|marker| marker.restart(self.samples_seen)) {
            Some(marked) => self.end_before(marked, emit),
            None => self.end(emit),
        }
    }

    /// Forgets what the `marked` samples have brought, and ends the rest.
    fn end_before(&mut self, marked: Range<u64>, emit: impl FnMut(LiveResponse)) {
        let forgotten = self.next.saturating_sub(marked.start).min(self.waiting.len() as u64);
        self.waiting.truncate(self.waiting.len() - forgotten as usize);
        self.next -= forgotten;
        self.rises.current.take_if(|rise| rise.steepest >= marked.start);
        self.end(emit);
        let is_joined = marked.start <= self.marked.end && !self.marked.is_empty();
        self.marked = if is_joined { self.marked.start..marked.end } else { marked };
    }

    fn end(&mut self, mut emit: impl FnMut(LiveResponse)) {
        if self.origin.is_some() {
            // The smoothing levels off any rise within a block of the end.
            let near_end = self.next.saturating_sub(1 + self.block.min(self.look_ahead) as u64);
            let mut emit =
                |scr: LiveResponse| emit(LiveResponse { cut_end: scr.peak >= near_end, ..scr });
            self.settle(self.waiting.len(), &mut emit);
            let last = self.rises.end(self.samples_seen - 1);
            last.filter(|scr| self.stands_out(scr)).into_iter().for_each(emit);
            (self.origin, self.rises.last, self.forward) = Default::default();
        }
    }

    /// Whether a response is more than the artefact that has been marked near it can explain.
    fn stands_out(&self, scr: &LiveResponse) -> bool {
        let (Some(marker), Some(origin)) = (&self.marker, self.origin) else { return true };
        let first = scr.onset.min(self.marked.start);
        let since = |sample: u64| usize::try_from(sample - first).unwrap_or(usize::MAX);
        let marked = since(self.marked.start)..since(self.marked.end);
        let level = self.rises.last.map_or(origin, |(_, [above, _])| origin + above);
        let rise = since(scr.onset)..since(scr.peak + 1);
        let least = marker.rules().least_rise(rise, level, std::slice::from_ref(&marked));
        let is_soon = !marked.is_empty()
            && (scr.onset.saturating_sub(self.marked.end) as f64) < COMEBACK * marker.rules().fs();
        let is_comeback = is_soon && marker.is_comeback(origin, level);
        !is_comeback && (least == 0.0 || scr.amplitude >= least)
    }

    fn take(&mut self, index: u64, sample: f64, emit: &mut impl FnMut(LiveResponse)) {
        if let Some(marked) = self.marker.as_mut().and_then(|marker| marker.push(sample)) {
            return self.end_before(marked, emit);
        }
        if self.origin.is_none() {
            (self.rises.first, self.next) = (index, index);
        }
        self.next += 1;
        // Halves, so that no difference overflows.
        let deviation = 0.5 * sample - 0.5 * *self.origin.get_or_insert(sample);
        self.waiting.push(step(&self.filters, &mut self.forward, [deviation; 2]));
        self.redo_without_hum();
        if self.waiting.len() == self.look_ahead + self.block {
            self.settle(self.block, emit);
        }
    }

    /// Filters the last block again if it had hum, which would pass for a rise where it begins.
    #[inline]
    fn redo_without_hum(&mut self) {
        let Some(cleaned) = self.marker.as_ref().and_then(LiveMarker::cleaned) else { return };
        let Some(kept) = self.waiting.len().checked_sub(cleaned.len()) else { return };
        let first = self.next - cleaned.len() as u64;
        if first == self.rises.first {
            (self.origin, self.after_hum) = (Some(cleaned[0]), (Default::default(), first));
        }
        if let (Some(origin), true) = (self.origin, self.after_hum.1 == first) {
            self.forward = self.after_hum.0;
            for (out, sample) in self.waiting[kept..].iter_mut().zip(cleaned) {
                *out = step(&self.filters, &mut self.forward, [0.5 * sample - 0.5 * origin; 2]);
            }
        }
        self.after_hum = (self.forward, self.next);
    }

    /// Finishes the smoothing of the `count` oldest samples, and looks for responses in them.
    fn settle(&mut self, count: usize, emit: &mut impl FnMut(LiveResponse)) {
        let mut backward = self.waiting.last().copied().unwrap_or_default().map(State::steady);
        self.smoothed.clear();
        let passed =
            self.waiting.iter().rev().map(|&values| step(&self.filters, &mut backward, values));
        self.smoothed.extend(passed);
        let first = self.next - self.waiting.len() as u64;
        for (index, values) in (first..).zip(self.smoothed.iter().rev().take(count)) {
            let found =
                self.rises.advance(index, values.map(|half| 2.0 * half), self.samples_seen - 1);
            found.filter(|scr| self.stands_out(scr)).into_iter().for_each(&mut *emit);
        }
        self.waiting.drain(..count);
    }
}

#[inline(always)]
fn step(filters: &[Option<Butterworth>; 2], states: &mut [State; 2], inputs: [f64; 2]) -> [f64; 2] {
    std::array::from_fn(|i| {
        filters[i].map_or(inputs[i], |filter| filter.step(&mut states[i], inputs[i]).low)
    })
}

impl Rises {
    fn advance(&mut self, index: u64, values: [f64; 2], now: u64) -> Option<LiveResponse> {
        let mut ended = None;
        if let Some((before, [level, sharp])) = self.last {
            let step = values[0] - level;
            if step > self.onset_step {
                let fresh = Rise {
                    start: before,
                    level,
                    largest_step: 0.0,
                    steepest: index,
                    lowest: (sharp, before),
                    onset: before,
                };
                let rise = self.current.get_or_insert(fresh);
                let tilted = sharp - self.onset_step * (before - rise.start) as f64;
                if tilted < rise.lowest.0 {
                    rise.lowest = (tilted, before);
                }
                if step > rise.largest_step {
                    (rise.largest_step, rise.steepest, rise.onset) = (step, index, rise.lowest.1);
                }
            } else {
                ended = self.end(now);
            }
        }
        self.last = Some((index, values));
        ended
    }

    /// Ends the current rise at the last sample, and gives it if it is a response.
    fn end(&mut self, reported: u64) -> Option<LiveResponse> {
        let rise = self.current.take()?;
        let (peak, [top, _]) = self.last?;
        let amplitude = top - rise.level;
        (amplitude >= self.min_amplitude && rise.largest_step >= self.min_step).then(|| {
            LiveResponse {
                onset: rise.onset,
                peak,
                reported,
                amplitude: finite_or_nan(amplitude),
                cut_start: rise.onset == self.first,
                cut_end: false,
            }
        })
    }
}
