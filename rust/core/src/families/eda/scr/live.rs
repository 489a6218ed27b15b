//! The slope detector for a live signal. It looks ahead by a fixed time instead of to the end.

use std::ops::Range;

use super::criteria::Criteria;
use super::rises::{Rise, RiseFinder};
use super::smooth::{CUTOFF, is_smoothed};
use super::trace::Trace;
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
/// The filter works on halves, so that no difference overflows.
const SCALE: f64 = 0.5;

/// A response, by samples from the stream's first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LiveResponse {
    /// Where it starts.
    pub onset: u64,
    /// Where it is highest, or where the next response overtakes it.
    pub peak: u64,
    /// The last sample that had arrived when it was found.
    pub reported: u64,
    /// Its rise over the course that the signal would have taken without it, in µS.
    pub amplitude: f64,
    /// It was rising when the signal began, came back or left an artefact, so the amplitude is a lower bound.
    pub cut_start: bool,
    /// It was rising when the signal ended, was lost or met an artefact, so the amplitude is a lower bound.
    pub cut_end: bool,
}

/// Reports each skin conductance response once, at most 2 s after its peak. One that the next
/// overtakes is reported as soon as that one is plain, and at the latest with it.
///
/// The responses do not depend on how the samples arrive, and a push allocates nothing.
pub struct LiveDetector {
    filter: Option<Butterworth>,
    forward: State,
    /// Its state after the last block that had hum, and the sample that followed it.
    after_hum: (State, u64),
    /// The samples that still wait for the backward pass.
    waiting: Vec<Filtered>,
    smoothed: Vec<f64>,
    look_ahead: usize,
    block: usize,
    /// The first sample since the last gap or artefact. The filter works on the distance from it.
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

/// A sample, and the forward pass's output for it.
#[derive(Clone, Copy)]
struct Filtered {
    raw: f64,
    forward: f64,
}

/// The latest points of the smoothed signal since the last gap, and the search of them.
struct Rises {
    criteria: Criteria,
    finder: RiseFinder,
    /// The first sample since the last gap.
    first: u64,
    smooth: Vec<f64>,
    raw: Vec<f64>,
    /// How many older points have been dropped.
    dropped: usize,
    /// The samples until the next point.
    until_point: usize,
    /// The latest sample, and its smoothed level.
    last: Option<(u64, f64)>,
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
        let filter = is_smoothed(fs).then(|| Butterworth::new(CUTOFF, fs)).transpose()?;
        let look_ahead = if filter.is_some() { (LOOK_AHEAD * fs) as usize } else { 0 };
        let block = ((BLOCK * fs) as usize).max(1);
        Ok(Self {
            filter,
            forward: State::default(),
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
            rises: Rises::new(Criteria::new(fs, min_amplitude, onset_slope, min_slope)?),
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
        self.rises.finder.forget_from(marked.start.saturating_sub(self.rises.first));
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
            let last = self.rises.finish();
            self.report(last).into_iter().for_each(emit);
            (self.origin, self.forward) = Default::default();
        }
    }

    #[inline(always)]
    fn report(&self, rise: Option<Rise>) -> Option<LiveResponse> {
        let rise = rise?;
        let response = LiveResponse {
            onset: self.rises.first + rise.onset,
            peak: self.rises.first + rise.peak,
            reported: self.samples_seen - 1,
            amplitude: finite_or_nan(rise.amplitude / SCALE),
            cut_start: rise.onset == 0,
            cut_end: false,
        };
        self.stands_out(&response, rise.visible / SCALE).then_some(response)
    }

    /// Whether a response's `visible` rise is more than the artefact that has been marked near it can explain.
    fn stands_out(&self, scr: &LiveResponse, visible: f64) -> bool {
        let (Some(marker), Some(origin)) = (&self.marker, self.origin) else { return true };
        let first = scr.onset.min(self.marked.start);
        let since = |sample: u64| usize::try_from(sample - first).unwrap_or(usize::MAX);
        let marked = since(self.marked.start)..since(self.marked.end);
        let level = self.rises.last.map_or(origin, |(_, above)| origin + above / SCALE);
        let rise = since(scr.onset)..since(scr.peak + 1);
        let least = marker.rules().least_rise(rise, level, std::slice::from_ref(&marked));
        let is_soon = !marked.is_empty()
            && (scr.onset.saturating_sub(self.marked.end) as f64) < COMEBACK * marker.rules().fs();
        let is_comeback = is_soon && marker.is_comeback(origin, level);
        !is_comeback && (least == 0.0 || visible >= least)
    }

    fn take(&mut self, index: u64, sample: f64, emit: &mut impl FnMut(LiveResponse)) {
        if let Some(marked) = self.marker.as_mut().and_then(|marker| marker.push(sample)) {
            return self.end_before(marked, emit);
        }
        if self.origin.is_none() {
            self.rises.restart(index);
            self.next = index;
        }
        self.next += 1;
        let deviation = SCALE * sample - SCALE * *self.origin.get_or_insert(sample);
        let forward = step(self.filter, &mut self.forward, deviation);
        self.waiting.push(Filtered { raw: sample, forward });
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
            (self.origin, self.after_hum) = (Some(cleaned[0]), (State::default(), first));
        }
        if let (Some(origin), true) = (self.origin, self.after_hum.1 == first) {
            self.forward = self.after_hum.0;
            for (out, sample) in self.waiting[kept..].iter_mut().zip(cleaned) {
                out.forward = step(self.filter, &mut self.forward, SCALE * sample - SCALE * origin);
            }
        }
        self.after_hum = (self.forward, self.next);
    }

    /// Finishes the smoothing of the `count` oldest samples, and looks for responses in them.
    fn settle(&mut self, count: usize, emit: &mut impl FnMut(LiveResponse)) {
        let mut backward = State::steady(self.waiting.last().map_or(0.0, |last| last.forward));
        self.smoothed.clear();
        let passed = self.waiting.iter().rev();
        self.smoothed.extend(passed.map(|sample| step(self.filter, &mut backward, sample.forward)));
        let first = self.next - self.waiting.len() as u64;
        for (place, &level) in self.smoothed.iter().rev().take(count).enumerate() {
            let rise = self.rises.advance(first + place as u64, self.waiting[place].raw, level);
            self.report(rise).into_iter().for_each(&mut *emit);
        }
        self.waiting.drain(..count);
    }
}

#[inline(always)]
fn step(filter: Option<Butterworth>, state: &mut State, input: f64) -> f64 {
    filter.map_or(input, |filter| filter.step(state, input).low)
}

impl Rises {
    fn new(criteria: Criteria) -> Self {
        Self {
            criteria,
            finder: RiseFinder::new(criteria, SCALE),
            first: 0,
            smooth: Vec::with_capacity(Self::capacity(&criteria)),
            raw: Vec::with_capacity(Self::capacity(&criteria)),
            dropped: 0,
            until_point: 0,
            last: None,
        }
    }

    /// Twice the points that the rules can read, so that old ones are seldom moved.
    fn capacity(criteria: &Criteria) -> usize {
        2 * (criteria.memory + 2)
    }

    /// Starts afresh with this sample.
    fn restart(&mut self, first: u64) {
        self.finder = RiseFinder::new(self.criteria, SCALE);
        if first > 0 {
            self.finder.resume_at(0);
        }
        self.smooth.clear();
        self.raw.clear();
        (self.first, self.dropped, self.until_point, self.last) = (first, 0, 0, None);
    }

    #[inline(always)]
    fn advance(&mut self, index: u64, raw: f64, level: f64) -> Option<Rise> {
        self.last = Some((index, level));
        if self.until_point > 0 {
            self.until_point -= 1;
            return None;
        }
        self.until_point = self.criteria.stride - 1;
        if self.smooth.len() == Self::capacity(&self.criteria) {
            let old = self.smooth.len() / 2;
            self.smooth.drain(..old);
            self.raw.drain(..old);
            self.dropped += old;
        }
        self.smooth.push(level);
        self.raw.push(raw);
        let point = (self.dropped + self.smooth.len()).checked_sub(2)?;
        self.finder.advance(&trace(&self.smooth, &self.raw, self.dropped), point)
    }

    /// Ends the current rise at the last sample, and gives it if it is a response.
    fn finish(&mut self) -> Option<Rise> {
        let (index, level) = self.last?;
        let point = self.dropped + self.smooth.len() - 1;
        let trace = trace(&self.smooth, &self.raw, self.dropped);
        self.finder.end(&trace, point, level, index - self.first)
    }
}

fn trace<'a>(smooth: &'a [f64], raw: &'a [f64], first: usize) -> Trace<'a> {
    Trace { smooth, raw, stride: 1, first, scale: SCALE }
}
