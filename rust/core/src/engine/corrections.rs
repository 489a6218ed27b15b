//! What a person who has looked at a signal says of it. That overrules the flags and the detectors.

use std::ops::Range;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;

use crate::engine::spans::{Span, gaps, join, overlaps, touches};
use crate::{Error, Result};

/// What a correction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// No window that holds a sample of the stretch is measured.
    Reject,
    /// Nothing in the stretch is an artefact or a reason for a flag, but for a gap.
    Accept,
    /// A beat peaks at this moment.
    AddBeat,
    /// The beat at this moment, or those in this stretch, are none.
    RemoveBeat,
    /// The same for skin conductance responses.
    RemoveResponse,
}

impl FromStr for Action {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(serde_json::from_value(name.into())?)
    }
}

/// One correction. Its times are in seconds, and those of a moment are equal.
#[derive(Clone, Copy, Debug)]
pub struct Correction {
    /// What it does.
    pub action: Action,
    /// Where it starts.
    pub start: f64,
    /// Where it ends.
    pub end: f64,
}

impl Correction {
    /// Its middle, if it is so short that it only points at a detection within `reach` seconds.
    pub(crate) fn moment(&self, reach: f64) -> Option<f64> {
        (self.end - self.start <= reach).then(|| self.start.midpoint(self.end))
    }
}

/// Takes away the beats or the responses that peak from one time to another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Removal {
    /// The place of its correction.
    pub number: usize,
    pub peaks: [f64; 2],
    /// If it is for one response, the start and the end of that one's rise.
    pub rise: Option<[f64; 2]>,
}

/// Removals that a window can search.
#[derive(Debug, Default)]
pub(crate) struct Removals {
    /// In the order of their starts, each with the latest end so far.
    sorted: Vec<(Removal, f64)>,
}

impl FromIterator<Removal> for Removals {
    fn from_iter<I: IntoIterator<Item = Removal>>(removals: I) -> Self {
        let mut sorted: Vec<_> = removals.into_iter().map(|removal| (removal, 0.0)).collect();
        sorted.sort_by(|(a, _), (b, _)| a.peaks[0].total_cmp(&b.peaks[0]));
        let mut latest = f64::NEG_INFINITY;
        for (removal, latest_end) in &mut sorted {
            latest = latest.max(removal.peaks[1]);
            *latest_end = latest;
        }
        Self { sorted }
    }
}

impl Removals {
    /// Those that can reach into the `seconds` from `start` on, with times from there.
    fn reaching(&self, start: f64, seconds: f64) -> impl Iterator<Item = Removal> {
        let later = &self.sorted[self.sorted.partition_point(|&(_, end)| end < start)..];
        let moved = move |times: [f64; 2]| times.map(|time| time - start);
        let moved = later.iter().map(move |&(Removal { number, peaks, rise }, _)| Removal {
            number,
            peaks: moved(peaks),
            rise: rise.map(moved),
        });
        moved.take_while(move |removal| removal.peaks[0] <= seconds)
    }
}

/// The sample that is nearest to a time, or the first if the time lies before it.
pub(crate) fn sample_at(seconds: f64, fs: f64) -> usize {
    (seconds * fs).round_ties_even() as usize
}

/// The corrections of one signal, with times in seconds from its first sample.
#[derive(Debug)]
pub struct Corrections {
    fs: f64,
    rejected: Vec<Span>,
    accepted: Vec<Span>,
    /// In the order of their times, each with the place of its correction.
    pub(crate) added_beats: Vec<(usize, f64)>,
    pub(crate) removed_beats: Removals,
    pub(crate) removed_responses: Removals,
    /// Windows find their beats and responses anew, on any thread, and note here what they met.
    is_matched: Vec<AtomicBool>,
}

impl Corrections {
    /// Has the `stated` stretches of a signal with so many `samples`, but no beats or responses yet.
    pub(crate) fn of_stretches(stated: &[Correction], fs: f64, samples: usize) -> Self {
        let (mut rejected, mut accepted, mut is_matched) = (Vec::new(), Vec::new(), Vec::new());
        for &Correction { action, start, end } in stated {
            // A stretch is cut as a window is, and has a sample however short it is.
            let first = sample_at(start, fs);
            let least = if start < 0.0 { 0 } else { first.saturating_add(1) };
            let span = first..sample_at(end, fs).max(least).min(samples);
            let is_stretch = matches!(action, Action::Reject | Action::Accept) && !span.is_empty();
            if is_stretch {
                if action == Action::Reject { &mut rejected } else { &mut accepted }.push(span);
            }
            is_matched.push(AtomicBool::new(is_stretch));
        }
        join(&mut rejected);
        join(&mut accepted);
        let (added_beats, removed_beats, removed_responses) = Default::default();
        Self { fs, rejected, accepted, added_beats, removed_beats, removed_responses, is_matched }
    }

    /// Notes that the correction at this place has met what it is about.
    pub(crate) fn note_match(&self, number: usize) {
        self.is_matched[number].store(true, Ordering::Relaxed);
    }

    /// For each correction, whether it has met a part of the signal, a beat or a response so far.
    pub fn matched(&self) -> Vec<bool> {
        self.is_matched.iter().map(|is_matched| is_matched.load(Ordering::Relaxed)).collect()
    }
}

/// A signal's corrections, if it has any, as one of its windows sees them: times are in seconds from
/// the window's start. The window can have another rate than the signal.
#[derive(Clone, Copy, Debug, Default)]
pub struct WindowCorrections<'a> {
    all: Option<&'a Corrections>,
    /// The signal's sample at which the window starts.
    first: usize,
}

impl<'a> WindowCorrections<'a> {
    /// For the whole signal.
    pub(crate) fn new(all: Option<&'a Corrections>) -> Self {
        Self { all, first: 0 }
    }

    /// For a window that starts so many of the signal's `samples` later.
    pub(crate) fn after(self, samples: usize) -> Self {
        Self { first: self.first + samples, ..self }
    }

    /// Whether there are none.
    #[inline(always)]
    pub(crate) fn are_absent(self) -> bool {
        self.all.is_none()
    }

    /// Whether a rejected stretch holds any of these samples, at the signal's rate.
    #[inline]
    pub(crate) fn reject_any(self, samples: Range<usize>) -> bool {
        self.all.is_some_and(|all| touches(&all.rejected, self.in_signal(samples)))
    }

    /// Whether an accepted stretch does.
    #[inline]
    pub(crate) fn accept_any(self, samples: Range<usize>) -> bool {
        self.all.is_some_and(|all| touches(&all.accepted, self.in_signal(samples)))
    }

    /// Whether all of them are accepted.
    pub(crate) fn accept_all(self, samples: Range<usize>) -> bool {
        self.unaccepted(samples).next().is_none()
    }

    /// Whether the sample at this time is accepted.
    pub(crate) fn accept_at(self, seconds: f64) -> bool {
        self.all.is_some_and(|all| {
            let sample = sample_at(seconds, all.fs);
            self.accept_any(sample..sample + 1)
        })
    }

    /// The parts of some samples that are not accepted.
    pub(crate) fn unaccepted(self, samples: Range<usize>) -> impl Iterator<Item = Span> + 'a {
        let accepted = self.all.map_or(&[][..], |all| &all.accepted);
        let samples = self.in_signal(samples);
        let parts = gaps(overlaps(accepted, samples.clone()), samples);
        parts.map(move |part| part.start - self.first..part.end - self.first)
    }

    /// The beats that were added in so many `seconds`, each with the place of its correction.
    pub(crate) fn added_beats(self, seconds: f64) -> impl Iterator<Item = (usize, f64)> + 'a {
        let added = self.all.map_or(&[][..], |all| &all.added_beats);
        let later = &added[added.partition_point(|&(_, time)| time < self.start())..];
        let moved = later.iter().map(move |&(number, time)| (number, time - self.start()));
        moved.take_while(move |&(_, time)| time < seconds)
    }

    /// What can remove a beat in so many `seconds`.
    pub(crate) fn removed_beats(self, seconds: f64) -> impl Iterator<Item = Removal> + 'a {
        self.all.into_iter().flat_map(move |all| all.removed_beats.reaching(self.start(), seconds))
    }

    /// What can remove a response in them.
    pub(crate) fn removed_responses(self, seconds: f64) -> impl Iterator<Item = Removal> + 'a {
        self.all
            .into_iter()
            .flat_map(move |all| all.removed_responses.reaching(self.start(), seconds))
    }

    /// The signal's samples in so many `seconds`.
    pub(crate) fn samples_in(self, seconds: f64) -> usize {
        self.all.map_or(0, |all| sample_at(seconds, all.fs))
    }

    /// Notes that the correction at this place has met what it is about.
    pub(crate) fn note_match(self, number: usize) {
        self.all.inspect(|all| all.note_match(number));
    }

    fn start(self) -> f64 {
        self.all.map_or(0.0, |all| self.first as f64 / all.fs)
    }

    fn in_signal(self, samples: Range<usize>) -> Span {
        self.first + samples.start..self.first + samples.end
    }
}

impl Removal {
    /// That of the correction at this place, for whatever peaks from `first` to `last`.
    pub(crate) fn between(number: usize, first: f64, last: f64) -> Self {
        Self { number, peaks: [first, last], rise: None }
    }

    /// The places of those that it takes away among some detections, whose peaks ascend.
    pub(crate) fn among<T>(&self, found: &[T], peak_of: impl Fn(&T) -> f64) -> Range<usize> {
        let [first, last] = self.peaks;
        let start = found.partition_point(|each| peak_of(each) < first);
        start..start + found[start..].partition_point(|each| peak_of(each) <= last)
    }
}
