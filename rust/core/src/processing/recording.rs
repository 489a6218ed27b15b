//! The rows of a whole recording. It is surveyed once, and its windows are shared among threads.

use std::iter::repeat_with;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::grid::{Grid, Placement, Timeline, WHOLE};
use super::stages::{Memory, Record, Task};
use super::{Acceleration, Processor, Rows, arm_rhythm};
use crate::engine::corrections::{Corrections, WindowCorrections};
use crate::engine::error::check_output;
use crate::engine::feature::{Kind, Means};
use crate::engine::method::{RecordStudy, Stimulus, Surroundings};
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::quality::Quality;
use crate::engine::room::Room;
use crate::engine::scratch::try_extend;
use crate::engine::watch::Watch;
use crate::families::cardiac::{self, RecordBeat, Voter, Wave};
use crate::families::eda::artefacts::{RecordMarker, RepairOutcome, Span, WindowRepairer};
use crate::families::eda::{Response, responses_of_record};
use crate::{Error, Result};

/// A thread takes windows of about this [cost](Processor::cost) at a time.
const COST_PER_TURN: usize = 1 << 16;

/// What only the whole of a recording tells. It holds no samples, so give the same ones with it.
#[derive(Default)]
pub struct Survey {
    samples: usize,
    pub(super) artefacts: Vec<Span>,
    pub(super) corrections: Option<Corrections>,
    is_inverted: bool,
    studies: Vec<Box<dyn RecordStudy>>,
    acceleration: Option<Arc<Acceleration>>,
    /// The time of the first sample, on the acceleration's clock.
    start: f64,
}

/// The working memory of one processor's surveys.
#[derive(Default)]
pub(super) struct SurveyMemory {
    marker: RecordMarker,
    voter: Option<Voter>,
}

impl Survey {
    /// Gives a PPG the acceleration of its arm. On that one's clock, the PPG begins at `start`.
    pub fn set_acceleration(&mut self, acceleration: Arc<Acceleration>, start: f64) {
        self.acceleration = Some(acceleration);
        self.start = start;
    }

    /// The samples of EDA that are artefacts, lost or out of range.
    pub fn artefacts(&self) -> &[Span] {
        &self.artefacts
    }

    /// Whether the signal is a PPG whose pulses point downwards.
    pub fn is_inverted(&self) -> bool {
        self.is_inverted
    }

    /// For each [correction](Processor::correct), whether it has met a part of the signal, a beat or
    /// a response. A row that is made later can still find what one is about.
    pub fn matched(&self) -> Vec<bool> {
        self.corrections.as_ref().map_or(Vec::new(), Corrections::matched)
    }

    pub(super) fn of<'a>(&'a self, samples: &'a [f64]) -> Result<Record<'a>> {
        if samples.len() != self.samples {
            let expected = format!("the survey's {}", self.samples);
            return Err(Error::parameter("the number of samples", expected, samples.len()));
        }
        let Self { artefacts, studies, .. } = self;
        let Self { is_inverted, start, .. } = *self;
        let acceleration = self.acceleration.as_deref();
        let corrections = WindowCorrections::new(self.corrections.as_ref());
        Ok(Record { samples, artefacts, corrections, is_inverted, studies, acceleration, start })
    }
}

/// Equally long windows of one signal.
#[derive(Clone, Copy, Debug)]
pub struct Windows<'a> {
    /// Each row's first sample, or `None` if the signal does not cover the row.
    pub firsts: &'a [Option<usize>],
    /// The samples in a window.
    pub length: usize,
    /// Each row's event, or none if the windows are not cut at events.
    pub stimuli: &'a [Stimulus],
}

impl Windows<'_> {
    fn place(&self, row: usize) -> Option<Range<usize>> {
        self.firsts[row].map(|first| first..first + self.length)
    }

    fn check_within(&self, samples: usize) -> Result<()> {
        let is_outside =
            |&&first: &&usize| self.length == 0 || first.saturating_add(self.length) > samples;
        match self.firsts.iter().flatten().find(is_outside) {
            Some(first) => Err(Error::Unfit(format!(
                "a window of {} samples from sample {first} is not within the signal's {samples}",
                self.length
            ))),
            None => Ok(()),
        }
    }
}

impl Processor {
    /// The rows of a recording's sliding windows, by the recipe's `window` and `hop`.
    pub fn run(&self, samples: &[f64], options: &Options) -> Result<Rows> {
        let timeline = Timeline { start: 0.0, fs: self.fs, samples: samples.len() };
        let grid = Grid::new(vec![timeline], self.sliding_window()?)?;
        let cuts = grid.cut(&Placement::Sliding { hop: self.hop }, WHOLE, 0, usize::MAX)?;
        let windows = Windows { firsts: &cuts.firsts[0], length: grid.lengths()[0], stimuli: &[] };
        self.rows(samples, &self.survey(samples, options)?, &windows, &mut [], options)
    }

    /// The recipe's window in seconds, if it can slide.
    pub(super) fn sliding_window(&self) -> Result<f64> {
        if self.scores_events {
            let message =
                "this model scores the response to each event, and sliding windows have no events";
            return Err(Error::Unfit(message.into()));
        }
        self.window.ok_or_else(|| Error::Unfit("the recipe has no window".into()))
    }

    /// Marks a recording's artefacts, tells a PPG's polarity, and at events lets the sets of the
    /// record study it.
    pub fn survey(&self, samples: &[f64], options: &Options) -> Result<Survey> {
        let mut survey = Survey::default();
        parallel::on_this_thread(options, |watch| {
            self.survey_again(samples, &mut survey, &mut SurveyMemory::default(), watch)
        })?;
        Ok(survey)
    }

    /// Makes a `survey` that of other samples.
    pub(super) fn survey_again(
        &self,
        samples: &[f64],
        survey: &mut Survey,
        memory: &mut SurveyMemory,
        watch: &Watch,
    ) -> Result<()> {
        survey.samples = samples.len();
        if let Some(rules) = &self.rules {
            memory.marker.mark(rules, samples, &mut survey.artefacts, watch)?;
        }
        survey.is_inverted = match (self.invert, &mut memory.voter) {
            (Some(stated), _) => stated,
            (None, Some(voter)) => voter.is_inverted(samples, watch)?,
            (None, none) => none.insert(Voter::new(self.fs)?).is_inverted(samples, watch)?,
        };
        self.study(samples, survey, watch)
    }

    /// At events, lets the sets of the record study the surveyed samples.
    pub(super) fn study(&self, samples: &[f64], survey: &mut Survey, watch: &Watch) -> Result<()> {
        let corrections = WindowCorrections::new(survey.corrections.as_ref());
        survey.studies.clear();
        for extractor in self.plan.record_extractors().filter(|_| self.scores_events) {
            survey.studies.push(extractor.study(samples, &survey.artefacts, corrections, watch)?);
        }
        Ok(())
    }

    /// Makes room for a stream to survey its last samples again and again.
    pub(super) fn reserve_to_survey(
        &self,
        survey: &mut Survey,
        memory: &mut SurveyMemory,
        room: Room,
    ) -> Result<()> {
        if let Some(rules) = &self.rules {
            room.for_events(&mut survey.artefacts);
            memory.marker.reserve(rules, room);
        }
        if self.finds_polarity() {
            memory.voter.insert(Voter::new(self.fs)?).reserve(room);
        }
        Ok(())
    }

    /// The rows of any windows of a surveyed recording. No row depends on the others or on the threads.
    ///
    /// The first windows' samples go to `measured`, for as many as it has room for. They are
    /// repaired, resampled and upright, and NaN if the window is flagged.
    pub fn rows(
        &self,
        samples: &[f64],
        survey: &Survey,
        windows: &Windows,
        measured: &mut [f64],
        options: &Options,
    ) -> Result<Rows> {
        let (record, layout) = (survey.of(samples)?, self.layout(windows.length)?);
        windows.check_within(samples.len())?;
        let count = windows.firsts.len();
        let width = layout.width;
        let mut rows = Rows::default();
        let seconds = |after: usize| {
            let time = move |first: &Option<usize>| {
                first.map_or(f64::NAN, |at| (at + after) as f64 / self.fs)
            };
            windows.firsts.iter().map(time)
        };
        try_extend(&mut rows.start_s, seconds(0))?;
        try_extend(&mut rows.end_s, seconds(windows.length))?;
        try_extend(&mut rows.quality, (0..count).map(|_| Quality::MISSING))?;
        try_extend(&mut rows.values, (0..count.saturating_mul(width)).map(|_| f64::NAN))?;

        let turn = (COST_PER_TURN / self.cost(windows.length).max(1)).max(1);
        let length = self.measured_length(windows.length).max(1);
        let mut values = &mut rows.values[..];
        let mut measured = measured;
        let turns = rows.quality.chunks_mut(turn).enumerate().map(|(index, qualities)| {
            let shares = [(&mut values, width), (&mut measured, length)].map(|(rest, each)| {
                let share = (each * qualities.len()).min(rest.len());
                rest.split_off_mut(..share).unwrap_or_default()
            });
            (index * turn, qualities, shares)
        });
        let means = Mutex::new(None::<Means>);
        parallel::for_each(options, turns, |turn, memory: &mut Memory, watch| {
            let (first_row, qualities, [values, measured]) = turn;
            let mut outputs =
                measured.chunks_exact_mut(length).map(Some).chain(repeat_with(|| None));
            for (index, quality) in qualities.iter_mut().enumerate() {
                let row = &mut values[index * width..][..width];
                let samples = outputs.next().flatten();
                let Some(place) = windows.place(first_row + index) else {
                    samples.into_iter().for_each(|samples| samples.fill(f64::NAN));
                    continue;
                };
                let stimulus = windows.stimuli.get(first_row + index).copied();
                let task = Task { place, stimulus, row, samples };
                let outcome = self.process(&record, task, &layout, memory, watch);
                *quality = outcome.map_err(|error| error.at(first_row + index))?;
                watch.tick(windows.length)?;
            }
            let mut all = means.lock().unwrap_or_else(PoisonError::into_inner);
            *all = memory.take_means().map(|means| means.merge(*all)).or(*all);
            Ok(())
        })?;
        let means = means.into_inner().unwrap_or_else(PoisonError::into_inner);
        rows.wrong_unit = means.and_then(|means| self.plan.wrong_unit(means));
        rows.short_windows = self.short_window_warning(&layout, &rows.values, windows.length);
        Ok(rows)
    }

    /// Writes the windows' samples, with the artefacts bridged where that can be trusted.
    pub fn repaired(
        &self,
        samples: &[f64],
        survey: &Survey,
        windows: &Windows,
        out: &mut [f64],
        options: &Options,
    ) -> Result<()> {
        let record = survey.of(samples)?;
        windows.check_within(samples.len())?;
        check_output(out, windows.firsts.len().saturating_mul(windows.length))?;
        let jobs = out.chunks_mut(windows.length.max(1)).enumerate();
        parallel::for_each(options, jobs, |(row, out), repairer: &mut WindowRepairer, watch| {
            match windows.place(row) {
                None => out.fill(f64::NAN),
                Some(place) => match self.repair(&record, place.clone(), repairer, watch)? {
                    RepairOutcome::Done(repaired) => out.copy_from_slice(repaired),
                    RepairOutcome::Needless | RepairOutcome::Failed => {
                        out.copy_from_slice(&samples[place])
                    }
                },
            }
            watch.tick(out.len())
        })
    }

    /// Finds and judges the R peaks of a surveyed ECG, or the pulses of a PPG. Those that may be the
    /// arm's rhythm are not trusted.
    pub fn beats(
        &self,
        samples: &[f64],
        survey: &Survey,
        options: &Options,
    ) -> Result<Vec<RecordBeat>> {
        let record = survey.of(samples)?;
        let (wave, corrections) = (self.wave(survey)?, record.corrections);
        let mut beats = cardiac::beats_of_record(samples, self.fs, wave, corrections, options)?;
        if let Some(acceleration) = record.acceleration.filter(|_| self.checks_motion()) {
            parallel::on_this_thread(options, |watch| {
                let is_accepted = |seconds| corrections.accept_at(seconds);
                arm_rhythm::distrust_the_arms(
                    &mut beats,
                    record.start,
                    acceleration,
                    is_accepted,
                    watch,
                )
            })?;
        }
        Ok(beats)
    }

    /// Finds the responses of surveyed EDA, as the set `scr` does with its usual thresholds. Any
    /// other signal has none.
    pub fn responses(
        &self,
        samples: &[f64],
        survey: &Survey,
        options: &Options,
    ) -> Result<Vec<Response>> {
        let Record { artefacts, corrections, .. } = survey.of(samples)?;
        if self.rules.is_none() {
            return Ok(Vec::new());
        }
        let whole = Surroundings { samples, artefacts, corrections, window: 0..samples.len() };
        parallel::on_this_thread(options, |watch| responses_of_record(&whole, self.fs, watch))
    }

    pub(super) fn wave(&self, survey: &Survey) -> Result<Wave> {
        match self.kind {
            Some(Kind::Ecg) => Ok(Wave::Ecg { mains: self.mains }),
            Some(Kind::Ppg) => Ok(Wave::Ppg { invert: Some(survey.is_inverted) }),
            other => Err(Error::parameter("the kind of a signal with beats", "ECG or PPG", other)),
        }
    }
}
