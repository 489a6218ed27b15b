//! The measures of one window, each from its signal amid the samples around it.

use std::ops::Range;

use super::{AutonomicSettings, AutonomicSurvey, Period};
use crate::engine::corrections::Correction;
use crate::engine::feature::{Kind, Means, family};
use crate::engine::options::{NanPolicy, Options};
use crate::engine::quality::Quality;
use crate::engine::reduce::{median, moments};
use crate::engine::room::Room;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};
use crate::engine::wording::rounded;
use crate::families::cardiac::{self, Bands, HRV, Heart, PULSE, Pairer};
use crate::families::eda::{self, ConductanceMemory, EDA, LevelAndResponses};
use crate::processing::grid::{Timeline, length_of};
use crate::processing::recording::SurveyMemory;
use crate::processing::{
    Acceleration, Flagging, Processor, Recipe, Sensor, SignalRecipe, Survey, arm_rhythm, stages,
};
use crate::{Error, Result};

/// Beats and responses are sought this many seconds beyond a window, so that its edges lose none.
pub(super) const CONTEXT_SECONDS: f64 = 30.0;
const FEWEST_TRANSIT_TIMES: usize = 3;

family! {
    /// What is measured in a baseline and in a state. The unit u is the PPG's.
    pub const MEASURES = {
        name: "autonomic", seconds: HRV.seconds, depends_on_rate: false, least_seconds: HRV.least_seconds,
        citations: &["Jang et al. 2015"],
    };
    pub(super) struct Row {
        hr: "1/min", "Heart rate, as in hrv: from the ECG, or without one from the pulse; NaN without either";
        lf: "ms²", "As in hrv, and NaN where that is, but strict is off by default";
        hf: "ms²", "As in hrv, and NaN where that is, but strict is off by default";
        lf_hf: "1", "lf divided by hf; NaN if either is, or if hf is under 1e-9";
        scl: "µS", "Mean skin conductance, without its artefacts; NaN without EDA";
        scr: "µS", "Mean amplitude of the responses that peak in the window; 0 if none does, NaN without EDA";
        skt: "°C", "Mean skin temperature; NaN without one";
        bvp: "u", "Mean amplitude of the pulses; NaN without a PPG";
        ptt: "ms", "Median time from an R peak to its pulse's foot; NaN with fewer than 3";
        scr_count: "1", "Number of the responses that peak in the window; NaN without EDA";
    }
}

/// So many of the first [`MEASURES`] are given by default. The others have to be named.
pub const USUAL_MEASURES: usize = 9;

/// One signal, ready to be judged and measured.
pub(super) struct Channel {
    kind: Kind,
    timeline: Timeline,
    flagging: Flagging,
    processor: Processor,
    survey: Survey,
    search: Search,
}

enum Search {
    /// `bands` is there for the signal that gives the heart's measures.
    Beats {
        heart: Box<Heart>,
        bands: Option<Bands>,
    },
    Conductance {
        detector: Box<LevelAndResponses>,
        wants_responses: bool,
    },
    Temperature,
    /// No column needs the signal.
    Nothing,
}

/// What a window gave.
#[derive(Clone)]
pub(super) struct Measures {
    pub values: Row,
    /// Each signal's.
    pub qualities: Vec<Quality>,
    pub wrong_unit: Option<&'static str>,
}

impl Default for Measures {
    fn default() -> Self {
        Self { values: Row::all(f64::NAN), qualities: Vec::new(), wrong_unit: None }
    }
}

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Memory {
    pub signals: Vec<SignalMemory>,
    pub transit: TransitMemory,
}

#[derive(Default)]
pub(super) struct SignalMemory {
    judging: stages::Memory,
    beats: cardiac::Memory,
    conductance: ConductanceMemory,
}

/// The times of the R peaks, of the pulses' feet, and from the one to the other.
#[derive(Default)]
pub(super) struct TransitMemory {
    peaks: Vec<f64>,
    feet: Vec<f64>,
    times: Vec<f64>,
    pairer: Pairer,
}

/// A window's samples, with as much around them as is free of gaps.
struct Stretch<'a> {
    all: Window<'a>,
    /// The time of its first sample, and their rate.
    start: f64,
    fs: f64,
    window: Range<usize>,
}

/// A stretch whose beats are a heart's.
struct Beating<'a> {
    stretch: Stretch<'a>,
    heart: &'a Heart,
    found: &'a mut cardiac::Memory,
}

impl Channel {
    /// One that has yet to [survey](Self::survey) its samples.
    pub(super) fn new(
        kind: Kind,
        sensor: &Sensor,
        settings: &AutonomicSettings,
        wanted: &[&'static str],
        is_heart: bool,
        flagging: Flagging,
    ) -> Result<Self> {
        let fs = sensor.fs;
        let gives: &[&str] = match kind {
            Kind::Ecg => &["hr", "lf", "hf", "lf_hf", "ptt"],
            Kind::Ppg if is_heart => &["hr", "lf", "hf", "lf_hf", "bvp"],
            Kind::Ppg => &["bvp", "ptt"],
            Kind::Eda => &["scl", "scr", "scr_count"],
            _ => &["skt"],
        };
        // Flags need the beats, whatever the columns.
        let is_needed = wanted.iter().any(|name| gives.contains(name))
            || flagging != Flagging::Off && matches!(kind, Kind::Ecg | Kind::Ppg);
        let recipe = Recipe {
            signals: vec![SignalRecipe { kind: Some(kind), ..SignalRecipe::default() }],
            mains: settings.mains,
            invert: settings.invert,
            // Even without flags, the whole of a PPG tells which way up it is.
            flagging: if kind == Kind::Ppg && is_needed { Flagging::Blank } else { flagging },
            ..Recipe::default()
        };
        let processor = Processor::new(&recipe, 0, sensor)?;
        let survey = Survey::default();
        let wants_responses = wanted.iter().any(|name| name.starts_with("scr"));
        let search = match kind {
            _ if !is_needed => Search::Nothing,
            Kind::Ecg | Kind::Ppg => Search::Beats {
                heart: Box::new(Heart::new(fs, processor.wave(&survey)?)?),
                bands: is_heart.then(|| Bands::among(wanted.iter().copied(), settings.strict)),
            },
            Kind::Eda => Search::Conductance {
                detector: Box::new(LevelAndResponses::new(fs)?),
                wants_responses,
            },
            Kind::Temp => Search::Temperature,
            _ => {
                return Err(Error::parameter(
                    "a signal of autonomic",
                    "ECG, EDA, PPG or TEMP",
                    kind,
                ));
            }
        };
        let timeline = Timeline { start: 0.0, fs, samples: 0 };
        Ok(Self { kind, timeline, flagging, processor, survey, search })
    }

    /// Surveys the `samples` that it is to measure next. The first is at `start` seconds.
    pub(super) fn survey(
        &mut self,
        samples: &[f64],
        start: f64,
        memory: &mut SurveyMemory,
        watch: &Watch,
    ) -> Result<()> {
        self.timeline = Timeline { start, samples: samples.len(), ..self.timeline };
        self.processor.survey_again(samples, &mut self.survey, memory, watch)?;
        if let Search::Beats { heart, .. } = &mut self.search {
            heart.set_inverted(self.survey.is_inverted());
        }
        Ok(())
    }

    /// Makes room for a stream to survey so many `seconds` again and again.
    pub(super) fn reserve_to_survey(
        &mut self,
        memory: &mut SurveyMemory,
        seconds: f64,
    ) -> Result<()> {
        let room = Room::of_seconds(seconds, self.timeline.fs);
        self.processor.reserve_to_survey(&mut self.survey, memory, room)
    }

    /// Working memory for a stream whose windows last at most these `seconds`.
    pub(super) fn live_memory(&self, seconds: f64) -> SignalMemory {
        let fs = self.timeline.fs;
        let judging = self.processor.memory_to_judge(Room::of_seconds(seconds, fs));
        let mut memory = SignalMemory { judging, ..SignalMemory::default() };
        let stretch = Room::of_seconds(seconds + 2.0 * CONTEXT_SECONDS, fs);
        match &self.search {
            Search::Beats { heart, bands } => {
                heart.reserve(&mut memory.beats, stretch, bands.as_ref())
            }
            Search::Conductance { detector, .. } => {
                detector.reserve(&mut memory.conductance, stretch)
            }
            Search::Temperature | Search::Nothing => {}
        }
        memory
    }

    /// Refuses a window that the signal does not cover, or one with a gap that may not propagate.
    pub(super) fn check_window(
        &self,
        samples: &[f64],
        [start, end]: Period,
        nan_policy: NanPolicy,
    ) -> Result<()> {
        let kind = self.kind.name().to_uppercase();
        let length = length_of(end - start, self.timeline.fs)?;
        let Some(first) = self.timeline.window_at(start, length) else {
            let [start, end] = [start, end].map(rounded);
            let [first, last] = [0, samples.len()].map(|at| rounded(self.timeline.time_of(at)));
            return Err(Error::Unfit(format!(
                "the window from {start} to {end} s is not within the {kind}'s {first} to {last} s"
            )));
        };
        match samples[first..first + length].iter().position(|sample| !sample.is_finite()) {
            Some(lost) if nan_policy == NanPolicy::Raise => Err(Error::Unfit(format!(
                "the {kind} has NaN or infinity at {} s; nan_policy=\"propagate\" gives NaN for its \
                measures",
                rounded(self.timeline.time_of(first + lost))
            ))),
            _ => Ok(()),
        }
    }

    /// Lets corrections overrule its survey. Their times are in seconds from its first sample.
    pub(super) fn correct(
        &mut self,
        samples: &[f64],
        stated: &[Correction],
        options: &Options,
    ) -> Result<()> {
        self.processor.correct(samples, &mut self.survey, stated, options)
    }

    pub(super) fn matched(&self) -> Vec<bool> {
        self.survey.matched()
    }

    pub(super) fn is_inverted(&self) -> bool {
        self.survey.is_inverted()
    }

    /// Whether the beats that were `found` in a stretch's window may be the rhythm of the arm.
    fn follows_arm(
        &self,
        stretch: &Stretch,
        found: &cardiac::Memory,
        acceleration: Option<&Acceleration>,
        memory: &mut stages::Memory,
        watch: &Watch,
    ) -> Result<bool> {
        let Some(acceleration) = acceleration.filter(|_| self.processor.checks_motion()) else {
            return Ok(false);
        };
        if stretch.all.corrections.accept_all(stretch.window.clone()) {
            return Ok(false);
        }
        let place = arm_rhythm::judged_with(&stretch.window, stretch.all.samples, stretch.fs);
        let within = found.beats.iter().filter(|beat| place.contains(&beat.peak));
        let beats = within.map(|beat| stretch.start + beat.mark / stretch.fs);
        arm_rhythm::may_be_the_arms(beats, acceleration, &mut memory.judging.arm_rhythm, watch)
    }

    /// The window's quality, and its stretch if it is to be measured.
    fn judge<'a>(
        &'a self,
        samples: &'a [f64],
        [start, end]: Period,
        memory: &mut stages::Memory,
        watch: &Watch,
    ) -> Result<(Quality, Option<Stretch<'a>>)> {
        let record = self.survey.of(samples)?;
        let length = length_of(end - start, self.timeline.fs)?;
        let Some(first) = self.timeline.window_at(start, length) else {
            return Ok((Quality::GAP, None));
        };
        let place = first..first + length;
        if record.corrections.reject_any(place.clone()) {
            return Ok((Quality::REJECTED, None));
        }
        let mut quality = Quality::OK;
        if self.flagging != Flagging::Off {
            let stages::Memory { repairer, judging, .. } = memory;
            // A stream surveys other samples for each window.
            judging.checks.forget_record();
            let window;
            (quality, window) = self.processor.repair_and_judge(
                &record,
                place.clone(),
                repairer,
                judging,
                watch,
            )?;
            // The beats of a usable window are judged as they are measured.
            if !quality.is_usable()
                && self.processor.lacks_beats(window, &record, judging, watch)?
            {
                quality |= Quality::NO_BEATS;
            }
        }
        if !quality.is_usable() && self.flagging != Flagging::Keep {
            return Ok((quality, None));
        }

        let reach = (CONTEXT_SECONDS * self.timeline.fs).round_ties_even() as usize;
        let is_finite = |sample: &&f64| sample.is_finite();
        let before = samples[..place.start].iter().rev().take(reach).take_while(is_finite).count();
        let after = samples[place.end..].iter().take(reach).take_while(is_finite).count();
        let stretch = record.window(first - before..place.end + after, watch)?.map(|all| Stretch {
            all,
            start: self.timeline.time_of(first - before),
            fs: self.timeline.fs,
            window: before..before + length,
        });
        Ok((quality, stretch))
    }
}

impl AutonomicSurvey {
    /// Replaces the `measures` with those of a `span` of each signal's `samples`.
    pub(super) fn measure<'a>(
        &self,
        samples: impl Iterator<Item = &'a [f64]>,
        acceleration: Option<&Acceleration>,
        span: Period,
        measures: &mut Measures,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        memory.signals.resize_with(self.channels.len(), Default::default);
        measures.clear();
        let mut ecg = None;
        let mut ppg = None;
        let signals = self.channels.iter().zip(samples).zip(&mut memory.signals).enumerate();
        for (place, ((channel, samples), of_signal)) in signals {
            let SignalMemory { judging, beats: found, conductance } = of_signal;
            let (quality, stretch) = channel.judge(samples, span, judging, watch)?;
            measures.qualities.push(quality);
            let Some(stretch) = stretch else { continue };
            let row = &mut measures.values;
            match &channel.search {
                Search::Beats { heart, bands } => {
                    let without_beats = *row;
                    let verdict = row.set_beats(heart, bands.as_ref(), &stretch, found, watch)?;
                    if verdict != Quality::NO_BEATS
                        && channel.follows_arm(&stretch, found, acceleration, judging, watch)?
                    {
                        measures.flag(place, Quality::MOTION);
                        if channel.flagging != Flagging::Keep {
                            measures.values = without_beats;
                            continue;
                        }
                    }
                    measures.flag(place, verdict);
                    if verdict != Quality::NO_BEATS {
                        let slot = if channel.kind == Kind::Ecg { &mut ecg } else { &mut ppg };
                        *slot = Some((place, Beating { stretch, heart, found }));
                    }
                }
                Search::Conductance { detector, wants_responses } => {
                    let found = stretch.all.samples.len();
                    let required = *eda::SAMPLES.start();
                    if found < required {
                        return Err(Error::TooShort { window: 0, found, required });
                    }
                    let found = detector.measure(
                        &stretch.all,
                        stretch.window,
                        *wants_responses,
                        conductance,
                        watch,
                    )?;
                    (row.scl, row.scr, row.scr_count) = (found.level, found.amplitude, found.count);
                    measures.wrong_unit = (EDA.wrong_unit)(Means::of(stretch.all.rough_mean));
                }
                Search::Temperature => row.skt = moments(&stretch.all.samples[stretch.window]).mean,
                Search::Nothing => {}
            }
        }
        if let (Some(limits), Some((_, ecg)), Some((place, ppg))) = (self.transit_limits, ecg, ppg)
        {
            let times = memory.transit.times_in(ecg, ppg, limits, watch)?;
            let beats = times.len();
            times.retain(|time| time.is_finite());
            if times.len() >= FEWEST_TRANSIT_TIMES {
                measures.values.ptt = median(times);
            } else if beats >= FEWEST_TRANSIT_TIMES {
                measures.flag(place, Quality::UNPAIRED);
            }
        }
        Ok(())
    }
}

impl Measures {
    /// Makes all NaN, and keeps its memory.
    fn clear(&mut self) {
        self.values = Row::all(f64::NAN);
        self.qualities.clear();
        self.wrong_unit = None;
    }

    /// Gives a signal the reason for a NaN, unless it has another quality already.
    fn flag(&mut self, signal: usize, reason: Quality) {
        if self.qualities[signal] == Quality::OK {
            self.qualities[signal] = reason;
        }
    }
}

impl Row {
    /// Finds a stretch's beats and takes their measures. Gives why some are NaN, if they are.
    fn set_beats(
        &mut self,
        heart: &Heart,
        bands: Option<&Bands>,
        stretch: &Stretch,
        found: &mut cardiac::Memory,
        watch: &Watch,
    ) -> Result<Quality> {
        heart.find(&stretch.all, found, watch)?;
        let no_bands = Bands::among([].into_iter(), false);
        let values = heart.row(
            &stretch.all,
            stretch.window.clone(),
            bands.unwrap_or(&no_bands),
            found,
            watch,
        )?;
        let value = |name: &str| {
            let column = PULSE.features.iter().position(|feature| feature.name == name);
            column.map_or(f64::NAN, |column| finite_or_nan(values[column]))
        };
        if value("rr_rejected").is_nan() {
            return Ok(Quality::NO_BEATS);
        }
        if !heart.is_ecg() {
            self.bvp = value("pulse_amplitude");
        }
        if bands.is_none() {
            return Ok(Quality::OK);
        }
        [self.hr, self.lf, self.hf, self.lf_hf] = ["hr", "lf", "hf", "lf_hf"].map(value);
        Ok(if value("rr_mean").is_nan() { Quality::IRREGULAR } else { Quality::OK })
    }
}

impl Beating<'_> {
    /// The marks of all its beats or of the trusted ones, in samples.
    fn marks(&self, only_trusted: bool) -> impl Iterator<Item = f64> {
        self.found
            .beats
            .iter()
            .filter(move |beat| beat.is_trusted || !only_trusted)
            .map(|beat| beat.transit_mark(self.stretch.fs))
    }

    fn write_times(&self, only_trusted: bool, times: &mut Vec<f64>) {
        times.clear();
        times.extend(
            self.marks(only_trusted).map(|mark| self.stretch.start + mark / self.stretch.fs),
        );
    }
}

impl TransitMemory {
    /// Makes room for windows that last at most these `seconds`.
    pub(super) fn reserve(&mut self, seconds: f64) {
        // The lists hold beats, so any rate serves.
        let room = Room::of_seconds(seconds + 2.0 * CONTEXT_SECONDS, 1.0);
        for list in [&mut self.peaks, &mut self.feet, &mut self.times] {
            room.for_events(list);
        }
        self.pairer.reserve(room);
    }

    /// The times in ms of the window's beats. Those around it help to tell which pulse is whose.
    fn times_in(
        &mut self,
        ecg: Beating,
        ppg: Beating,
        limits: [f64; 2],
        watch: &Watch,
    ) -> Result<&mut Vec<f64>> {
        self.pair(&ecg, &ppg, false, limits);
        // Judging the beats takes time, and matters only if noise around the window spoils the pairing.
        if 2 * self.times.iter().filter(|time| time.is_finite()).count() <= self.times.len() {
            ecg.heart.judge_each(&ecg.stretch.all, ecg.found, watch)?;
            ppg.heart.judge_each(&ppg.stretch.all, ppg.found, watch)?;
            self.pair(&ecg, &ppg, true, limits);
        }
        Ok(&mut self.times)
    }

    fn pair(&mut self, ecg: &Beating, ppg: &Beating, only_trusted: bool, limits: [f64; 2]) {
        let Self { peaks, feet, times, pairer } = self;
        ecg.write_times(only_trusted, peaks);
        ppg.write_times(only_trusted, feet);
        feet.sort_unstable_by(f64::total_cmp);
        let seconds = pairer.transit_times(peaks, feet, limits[0] / 1000.0..=limits[1] / 1000.0);
        let window = ecg.stretch.window.start as f64..ecg.stretch.window.end as f64;
        let beats = ecg.marks(only_trusted).zip(seconds);
        let within = beats.filter(|(mark, _)| window.contains(&mark.round_ties_even()));
        times.clear();
        times.extend(within.map(|(_, time)| 1000.0 * time));
    }
}
