//! From a window to its beats, the verdict on them, and its row. Flags and features both come from
//! here, so they cannot disagree.

use std::ops::{Range, RangeInclusive};

use super::bands::Bands;
use super::beat::{Beat, Interval, LONGEST_PAUSE_MS, Origin, PLAUSIBLE_MS};
use super::corrected::correct;
use super::ectopy::mark_ectopic;
use super::halved::is_halved;
use super::intervals::{self, Measures};
use super::likeness::{self, Shapes};
use super::morphology::Complexes;
use super::pace::usual_lengths;
use super::pulse::{self, Msptd};
use super::qrs::{self, Qrs};
use super::series::Source;
use super::{HRV, PULSE, Wave};
use crate::Result;
use crate::engine::reduce::median;
use crate::engine::room::Room;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// How beats of one kind are judged.
struct BeatCriteria {
    /// The least mean likeness of a heart's beats, and the least of a beat that bounds an interval.
    least_mean: f64,
    least_each: f64,
    /// The stretch on each side of a beat: this share of the usual interval, within these seconds.
    reach: f64,
    reach_limits: [f64; 2],
    /// A beat's second wave, which can pass for a beat, follows within these seconds.
    second_wave: f64,
}

/// The mean is Orphanidou's threshold.
const ECG_CRITERIA: BeatCriteria = BeatCriteria {
    least_mean: 0.66,
    least_each: 0.5,
    reach: 0.5,
    reach_limits: [0.15, 0.4],
    second_wave: 0.3,
};
/// Any smooth signal has bumps that are alike. So it is the slopes that are compared, and so far
/// out that the rhythm counts too.
const PPG_CRITERIA: BeatCriteria = BeatCriteria {
    least_mean: 0.8,
    least_each: 0.8,
    reach: 0.7,
    reach_limits: [0.15, 1.0],
    second_wave: 0.5,
};

/// The intervals between like beats must account for this share of the window.
const LEAST_COVER: f64 = 0.5;
/// No more of the intervals may be lacking, of a pulse or where the rate changes.
const MOST_LACKING: f64 = 0.5;

/// The beats that were nearly found may add no more than these a minute.
const MOST_MISSED_PER_MINUTE: f64 = 5.0;

/// The rates that beats are sought at, in 1/min, with room for a window's mean to stray.
const RATES: RangeInclusive<f64> = 29.0..=305.0;

/// Under this interval in seconds, T waves can leave no quiet for the complexes to stand out from.
const CROWDED: f64 = 0.6;

/// Beats alternate if this share of at least so many exceed both their neighbours by this factor,
/// or fall short of both by it.
const ALTERNATING_SHARE: f64 = 0.7;
const LEAST_ALTERNATING: usize = 6;
const ALTERNATION: f64 = 1.1;

/// An ECG has a burst of noise where so many of so many beats in a row are unlike the rest.
const BURST: [usize; 2] = [6, 8];

/// A long record is judged in spans of these seconds, which start this often.
const SPAN: f64 = 8.0;
const HOP: f64 = 4.0;

/// A row of [`PULSE`], which starts with one of [`HRV`].
pub(crate) type Values = [f64; PULSE.features.len()];

enum Detector {
    Ecg(Qrs),
    Ppg(Msptd),
}

/// The search for beats at one rate.
pub(crate) struct Heart {
    fs: f64,
    detector: Detector,
}

/// Working memory, and the beats that were found.
#[derive(Default)]
pub(crate) struct Memory {
    pub beats: Vec<Beat>,
    qrs: qrs::Memory,
    pulse: pulse::Memory,
    values: Scratch,
    measures: Scratch,
    is_like: Vec<bool>,
    lengths: Vec<f64>,
    usuals: Vec<f64>,
    likeness: likeness::Memory,
    complexes: Complexes,
    is_in_noise: Vec<bool>,
    intervals: intervals::Memory,
}

impl Heart {
    pub(crate) fn new(fs: f64, wave: Wave) -> Result<Self> {
        let detector = match wave {
            Wave::Ecg { mains } => Detector::Ecg(Qrs::new(fs, mains)?),
            Wave::Ppg { invert } => Detector::Ppg(Msptd::new(fs, invert)?),
        };
        Ok(Self { fs, detector })
    }

    pub(crate) fn is_ecg(&self) -> bool {
        matches!(self.detector, Detector::Ecg(_))
    }

    /// Says which way up a PPG's next windows are.
    pub(crate) fn set_inverted(&mut self, is_inverted: bool) {
        if let Detector::Ppg(msptd) = &mut self.detector {
            msptd.set_inverted(is_inverted);
        }
    }

    /// Makes room to find the beats of a window.
    pub(crate) fn reserve_to_find(&self, memory: &mut Memory, room: Room) {
        room.for_events(&mut memory.beats);
        match &self.detector {
            Detector::Ecg(qrs) => qrs.reserve(&mut memory.qrs, room),
            Detector::Ppg(_) => memory.pulse.reserve(room),
        }
    }

    /// Makes room to find, judge and measure them.
    pub(crate) fn reserve(&self, memory: &mut Memory, room: Room, bands: Option<&Bands>) {
        self.reserve_to_find(memory, room);
        memory.values.reserve(room.events());
        room.for_events(&mut memory.is_like);
        room.for_events(&mut memory.lengths);
        room.for_events(&mut memory.usuals);
        memory.likeness.reserve(room);
        let with_spectrum = bands.is_some_and(|bands| bands.are_measured_in(room.seconds()));
        memory.intervals.reserve(room, with_spectrum);
        if self.is_ecg() {
            memory.complexes.reserve(room);
            room.for_events(&mut memory.is_in_noise);
        } else {
            memory.measures.reserve(4 * room.events());
        }
    }

    /// Fills the memory's beats, as the window's corrections leave them.
    pub(crate) fn find(&self, window: &Window, memory: &mut Memory, watch: &Watch) -> Result<()> {
        memory.beats.clear();
        match &self.detector {
            _ if window.is_straight() => Ok(()),
            Detector::Ecg(qrs) => qrs.find(window, &mut memory.beats, &mut memory.qrs, watch),
            Detector::Ppg(msptd) => msptd.find(window, &mut memory.beats, &mut memory.pulse, watch),
        }?;
        correct(&mut memory.beats, window, self.fs, self.is_ecg())
    }

    /// The row of the beats that were found `within` these samples. Noise gives NaN.
    pub(crate) fn row(
        &self,
        window: &Window,
        within: Range<usize>,
        bands: &Bands,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<Values> {
        let row = self.judged_row(window, within.clone(), bands, memory, watch)?;
        // To accept a stretch changes nothing in a window that has its beats anyway.
        if !window.corrections.are_absent() && row.iter().all(|value| value.is_nan()) {
            for beat in &mut memory.beats {
                beat.is_confirmed |= window.corrections.accept_at(beat.peak as f64 / self.fs);
            }
            return self.judged_row(window, within, bands, memory, watch);
        }
        Ok(row)
    }

    fn judged_row(
        &self,
        window: &Window,
        within: Range<usize>,
        bands: &Bands,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<Values> {
        let mut row = [f64::NAN; PULSE.features.len()];
        // A beat's shape changes with the rate, so one template would not fit all.
        let by_spans = changes_pace(&within, memory)?;
        let judge = if by_spans { Self::judge_by_spans } else { Self::judge };
        let Some(indices) = judge(self, window, &within, memory, watch)? else { return Ok(row) };
        if self.is_ecg() {
            forgive_the_few(&mut memory.is_like);
            if !by_spans {
                let pairs = memory.is_like.iter_mut().zip(&memory.is_in_noise);
                pairs.for_each(|(is_like, is_in_noise)| *is_like &= !is_in_noise);
            }
        }
        // Judged as a whole, its complexes have been read already.
        self.classify(window, indices.clone(), by_spans, memory, watch)?;
        let beats = &memory.beats[indices];
        let is_like = &memory.is_like;
        let span = Some([within.start, within.end].map(|sample| sample as f64 / self.fs));
        let seconds = within.len() as f64 / self.fs;
        let with_spectrum = bands.are_measured_in(seconds);
        // Pulses that a person has seen can be relied on as R peaks can.
        let are_confirmed = beats.iter().all(|beat| beat.is_confirmed);
        let source = if self.is_ecg() || are_confirmed { Source::Ecg } else { Source::Pulse };
        let Measures { row: hrv, lacking } =
            intervals::measure(&mut memory.intervals, source, span, with_spectrum, watch)?;
        let is_sparse = if self.is_ecg() {
            let missed = memory.intervals.series.possibly_missed_beats() as f64;
            by_spans && lacking > MOST_LACKING || 60.0 * missed / seconds > MOST_MISSED_PER_MINUTE
        } else {
            lacking > MOST_LACKING
        };
        if is_sparse && !are_confirmed || !RATES.contains(&hrv.hr) {
            return Ok(row);
        }
        let pulses =
            beats.iter().zip(is_like).filter(|(_, like)| **like).map(|(beat, _)| beat.pulse);
        let (heart, shape) = row.split_at_mut(HRV.features.len());
        heart.copy_from_slice(&hrv.into_array());
        bands.blank_short(heart, seconds);
        shape.copy_from_slice(&pulse::summary(pulses));
        Ok(row)
    }

    /// Fills the series with the intervals of some beats, given which are alike, and notes the ectopic beats.
    fn classify(
        &self,
        window: &Window,
        indices: Range<usize>,
        needs_reading: bool,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let Memory {
            beats, is_like, complexes, intervals: intervals::Memory { series, .. }, ..
        } = memory;
        let beats = &mut beats[indices];
        beats.iter_mut().for_each(|beat| beat.is_ectopic = false);
        if self.is_ecg() {
            if needs_reading {
                complexes.read(window, self.fs, beats, watch)?;
            }
            complexes.find_odd(beats, watch)?;
            // The detector missed it because noise hides its form.
            beats.iter_mut().for_each(|beat| beat.is_ectopic &= !beat.is_added);
        }
        series.intervals.clear();
        try_extend(&mut series.intervals, self.intervals(beats, is_like))?;
        for (interval, pair) in series.intervals.iter_mut().zip(beats.windows(2)) {
            interval.is_trusted &=
                !has_lead_off(&window.samples[pair[0].peak..pair[1].peak], interval);
        }
        for (index, _) in beats.iter().enumerate().filter(|(_, beat)| beat.is_ectopic) {
            mark_ectopic(&mut series.intervals, index.saturating_sub(1)..index);
        }
        series.classify()?;
        for (beat, interval) in beats.iter_mut().skip(1).zip(&series.intervals) {
            beat.is_ectopic = interval.origin == Origin::Ectopic;
        }
        Ok(())
    }

    /// As `judge`, with the trusted beats for the like ones.
    fn judge_by_spans(
        &self,
        window: &Window,
        within: &Range<usize>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<Option<Range<usize>>> {
        let indices = beats_within(&memory.beats, within);
        self.trust(window, within, memory, watch)?;
        let beats = &memory.beats[indices.clone()];
        let is_like = &mut memory.is_like;
        is_like.clear();
        try_extend(is_like, beats.iter().map(|beat| beat.is_trusted))?;
        let covered: f64 = self.plausible_seconds(beats, is_like).sum();
        Ok((covered >= LEAST_COVER * within.len() as f64 / self.fs).then_some(indices))
    }

    /// Says of each beat of the whole window whether it is trusted, and whether it is ectopic.
    pub(crate) fn judge_each(
        &self,
        window: &Window,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        memory.beats.iter_mut().for_each(|beat| beat.is_trusted = false);
        self.trust(window, &(0..window.samples.len()), memory, watch)?;
        for beat in &mut memory.beats {
            beat.is_trusted |=
                beat.is_confirmed || window.corrections.accept_at(beat.peak as f64 / self.fs);
        }
        memory.is_like.clear();
        try_extend(&mut memory.is_like, memory.beats.iter().map(|beat| beat.is_trusted))?;
        self.classify(window, 0..memory.beats.len(), true, memory, watch)
    }

    /// Trusts each beat that is like the others in some usable span `within` these samples.
    fn trust(
        &self,
        window: &Window,
        within: &Range<usize>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let n = within.len();
        let [length, hop] = [SPAN, HOP].map(|seconds| ((seconds * self.fs) as usize).min(n));
        let last = within.end - length;
        for start in (within.start..last).step_by(hop).chain([last]) {
            let Some(indices) = self.judge(window, &(start..start + length), memory, watch)? else {
                continue;
            };
            // A lone ectopic beat is like none, but lies between two that are.
            let is_like = &memory.is_like;
            let is_ecg = self.is_ecg();
            for (i, beat) in memory.beats[indices].iter_mut().enumerate() {
                let is_flanked = i > 0 && is_like[i - 1] && is_like.get(i + 1) == Some(&true);
                beat.is_trusted |= is_like[i] || is_ecg && is_flanked && !memory.is_in_noise[i];
            }
        }
        Ok(())
    }

    /// Gives the indices of the beats `within` these samples if they are a heart's, and notes which are alike.
    fn judge(
        &self,
        window: &Window,
        within: &Range<usize>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<Option<Range<usize>>> {
        let Memory {
            beats,
            pulse,
            values,
            is_like,
            likeness,
            measures,
            complexes,
            is_in_noise,
            ..
        } = memory;
        let indices = beats_within(beats, within);
        let beats = &beats[indices.clone()];
        let values = values.take(indices.len(), watch)?;
        is_like.clear();
        try_extend(is_like, beats.iter().map(|_| true))?;
        let slots = values.iter_mut().zip(self.plausible_seconds(beats, is_like));
        let count = slots.map(|(slot, seconds)| *slot = seconds).count();
        if count == 0 {
            return Ok(None);
        }
        let usual = median(&mut values[..count]);

        let (criteria, signal, is_ecg) = match self.detector {
            Detector::Ecg(_) => (ECG_CRITERIA, *window, true),
            Detector::Ppg(_) => (PPG_CRITERIA, pulse.slopes(window, watch)?, false),
        };
        let is_in_doubt = !beats.iter().all(|beat| beat.is_confirmed);
        // Every other beat may be a second wave, and then the rate is half of what it seems.
        if is_in_doubt && usual < criteria.second_wave && alternate(beats) {
            return Ok(None);
        }
        // Or the other way round, which only a weak pulse's shape suggests.
        if is_in_doubt && !is_ecg && is_halved(beats, signal.samples, measures, watch)? {
            return Ok(None);
        }
        values.iter_mut().zip(beats).for_each(|(slot, beat)| *slot = beat.contrast);
        let is_faint = is_ecg && median(values) < qrs::least_contrast(usual);
        if is_in_doubt && is_faint && usual > CROWDED {
            return Ok(None);
        }
        let reach =
            (criteria.reach * usual).clamp(criteria.reach_limits[0], criteria.reach_limits[1]);
        let shapes = Shapes {
            signal,
            fs: self.fs,
            reach,
            is_ecg,
            faint_interval: is_faint.then_some(usual),
        };
        let correlations =
            shapes.correlations(beats.iter().map(|beat| beat.centre), likeness, watch)?;
        let likenesses = correlations
            .iter()
            .zip(beats)
            .map(|(&correlation, beat)| if beat.is_confirmed { 1.0 } else { correlation });
        for (is_like, likeness) in is_like.iter_mut().zip(likenesses.clone()) {
            *is_like = likeness >= criteria.least_each;
        }
        if is_ecg {
            complexes.read(window, self.fs, beats, watch)?;
            complexes.find_noise(beats, usual, is_in_noise, watch)?;
            for ((is_like, is_in_noise), beat) in is_like.iter_mut().zip(is_in_noise).zip(beats) {
                *is_in_noise &= !beat.is_confirmed;
                *is_like &= !*is_in_noise;
            }
        }

        let covered: f64 = self.plausible_seconds(beats, is_like).sum();
        let is_heart = likenesses.sum::<f64>() >= criteria.least_mean * correlations.len() as f64
            && covered > 0.0
            && covered + 2.0 * usual >= LEAST_COVER * within.len() as f64 / self.fs;
        Ok(is_heart.then_some(indices))
    }

    /// The intervals between neighbours, which are trusted if both are alike.
    fn intervals(
        &self,
        beats: &[Beat],
        is_like: &[bool],
    ) -> impl ExactSizeIterator<Item = Interval> {
        beats.windows(2).zip(is_like.windows(2)).map(|(pair, like)| Interval {
            is_trusted: like[0] && like[1],
            can_hide_beats: !self.is_ecg() || pair[1].follows_weak_beat,
            ..Interval::new(
                pair[1].mark / self.fs,
                1000.0 * (pair[1].mark - pair[0].mark) / self.fs,
            )
        })
    }

    /// The lengths of those between like beats. An ECG shows that a long one is a pause.
    fn plausible_seconds(&self, beats: &[Beat], is_like: &[bool]) -> impl Iterator<Item = f64> {
        let longest = if self.is_ecg() { LONGEST_PAUSE_MS } else { *PLAUSIBLE_MS.end() };
        let counted = self.intervals(beats, is_like).filter(Interval::is_counted);
        counted
            .filter(move |interval| interval.length <= longest)
            .map(|interval| interval.length / 1000.0)
    }
}

/// Whether the `samples` of a long interval are all equal in its middle, as no pause's are.
fn has_lead_off(samples: &[f64], interval: &Interval) -> bool {
    let middle = &samples[samples.len() * 2 / 5..samples.len() * 3 / 5];
    interval.length > *PLAUSIBLE_MS.end() && middle.windows(2).all(|pair| pair[0] == pair[1])
}

fn changes_pace(within: &Range<usize>, memory: &mut Memory) -> Result<bool> {
    let Memory { beats, lengths, usuals, .. } = memory;
    let pairs = beats[beats_within(beats, within)].windows(2);
    lengths.clear();
    try_extend(lengths, pairs.map(|pair| pair[1].mark - pair[0].mark))?;
    usual_lengths(lengths, usuals)
}

fn beats_within(beats: &[Beat], samples: &Range<usize>) -> Range<usize> {
    let first_from = |sample: usize| beats.partition_point(|beat| beat.peak < sample);
    first_from(samples.start)..first_from(samples.end)
}

fn alternate(beats: &[Beat]) -> bool {
    let stands_out = |three: &&[Beat]| {
        let [before, middle, after] = [0, 1, 2].map(|i| three[i].contrast);
        middle > ALTERNATION * before.max(after) || ALTERNATION * middle < before.min(after)
    };
    let (count, all) = (beats.windows(3).filter(stands_out).count(), beats.windows(3).len());
    all >= LEAST_ALTERNATING && count as f64 >= ALTERNATING_SHARE * all as f64
}

/// Takes a beat for alike unless it lies in a burst. A few odd complexes are still timed well.
fn forgive_the_few(is_like: &mut [bool]) {
    let [least, length] = BURST;
    let mut burst_end = 0;
    for i in 0..is_like.len() {
        if is_like[i..].iter().take(length).filter(|&&like| !like).count() >= least {
            burst_end = i + length;
        }
        is_like[i] |= i >= burst_end;
    }
}
