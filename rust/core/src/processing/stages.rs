//! The stages that one window goes through: repair, judge, resample and measure.

use std::ops::Range;

use super::checks::{self, Candidate};
use super::{Acceleration, Flagging, Processor, arm_rhythm};
use crate::Result;
use crate::engine::corrections::WindowCorrections;
use crate::engine::extractor::Worker;
use crate::engine::feature::{Kind, Means};
use crate::engine::method::{RecordStudy, RecordWorker, Stimulus, Surroundings};
use crate::engine::quality::Quality;
use crate::engine::room::Room;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::families::cardiac;
use crate::families::eda::SAMPLES;
use crate::families::eda::artefacts::{HumCheck, RepairOutcome, Span, WindowRepairer, cut_out};
use crate::plan::Layout;

/// What a set of the record reads before and after a window, unless that lies at an event. A stream
/// of EDA holds as much of its past anyway. It has 4 s more when a row falls due, but the marks of
/// the last second often still change.
const SURROUNDING_SECONDS: [f64; 2] = [checks::STILL_SECONDS, 3.0];

/// Samples, and what is known of all of them: a recording, or what a stream still holds.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub samples: &'a [f64],
    pub artefacts: &'a [Span],
    pub corrections: WindowCorrections<'a>,
    pub is_inverted: bool,
    /// At events, one for each part of the plan that studies the record. Otherwise none.
    pub studies: &'a [Box<dyn RecordStudy>],
    /// That of a PPG's arm, and the time of the first of the samples on its clock.
    pub acceleration: Option<&'a Acceleration>,
    pub start: f64,
}

impl<'a> Record<'a> {
    /// The window of the samples in this `place`, unless they have a gap.
    #[inline]
    pub(super) fn window(&self, place: Range<usize>, watch: &Watch) -> Result<Option<Window<'a>>> {
        let corrections = self.corrections.after(place.start);
        Window::screen_with(&self.samples[place], corrections, watch)
    }
}

/// One window's place in a record, and where its results go.
pub(super) struct Task<'a> {
    pub place: Range<usize>,
    pub stimulus: Option<Stimulus>,
    pub row: &'a mut [f64],
    /// For the samples as they are measured, if they are wanted. A PPG's are upright.
    pub samples: Option<&'a mut [f64]>,
}

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Memory {
    pub repairer: WindowRepairer,
    pub judging: JudgingMemory,
    preparing: PreparingMemory,
    measuring: MeasuringMemory,
    studying: StudyingMemory,
    unordered: Vec<f64>,
}

#[derive(Default)]
struct StudyingMemory {
    workers: Vec<RecordWorker>,
    /// The artefacts around a window, as places among the samples around it.
    nearby: Vec<Span>,
}

#[derive(Default)]
pub(super) struct JudgingMemory {
    pub checks: checks::Memory,
    hum: HumCheck,
    beat_check: Option<Worker>,
    pulses: cardiac::Memory,
    pub arm_rhythm: arm_rhythm::Memory,
    upright: Scratch,
}

#[derive(Default)]
struct PreparingMemory {
    resampled: Scratch,
    padded: Scratch,
    upright: Scratch,
}

/// A window at the rate that it is measured at.
#[derive(Clone, Copy)]
struct Prepared<'a> {
    /// For the sets that take any signal.
    as_recorded: Window<'a>,
    /// For those that take pulses.
    upright: Window<'a>,
}

#[derive(Default)]
struct MeasuringMemory {
    workers: Vec<Option<Worker>>,
    /// Of the windows that were measured since this was last taken.
    means: Option<Means>,
}

impl Memory {
    /// The means of the windows that were measured since the last call.
    pub(super) fn take_means(&mut self) -> Option<Means> {
        self.measuring.means.take()
    }
}

impl Processor {
    /// Working memory for a stream of windows of this `length`. It has room from the start for what
    /// only some windows need.
    pub(super) fn live_memory(&self, length: usize) -> Memory {
        let mut memory = self.memory_to_judge(Room::new(length, self.fs));
        let measured = Room::new(self.measured_length(length), self.rate());
        memory.measuring.workers = self.plan.live_workers(measured);
        if self.invert != Some(false) {
            measured.for_samples(&mut memory.preparing.upright);
        }
        let seconds = length as f64 / self.fs + SURROUNDING_SECONDS.iter().sum::<f64>();
        let surroundings = Room::of_seconds(seconds, self.fs);
        for extractor in self.plan.record_extractors() {
            memory.studying.workers.push(extractor.worker(Some(surroundings)));
            surroundings.for_events(&mut memory.studying.nearby);
        }
        memory
    }

    /// The part of that which repairs and judges a `window`.
    pub(super) fn memory_to_judge(&self, window: Room) -> Memory {
        let mut memory = Memory::default();
        if self.flagging == Flagging::Off {
            return memory;
        }
        let Memory { repairer, judging, .. } = &mut memory;
        judging.checks.reserve(window);
        if let Some(rules) = &self.rules {
            repairer.reserve(window);
            judging.hum.reserve(rules);
        }
        judging.beat_check = self.beat_check.as_ref().map(|check| check.live_worker(window));
        let against_arm = Room::of_seconds(window.seconds().max(arm_rhythm::SPAN), self.fs);
        if self.invert != Some(false) {
            against_arm.for_samples(&mut judging.upright);
        }
        if let Some(finder) = &self.pulse_finder {
            finder.reserve_to_find(&mut judging.pulses, against_arm);
            judging.arm_rhythm.reserve(against_arm);
        }
        memory
    }

    /// Takes one window through every stage. It fills the task's row, and gives its quality.
    #[inline]
    pub(super) fn process(
        &self,
        record: &Record,
        task: Task,
        layout: &Layout,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<Quality> {
        let Task { place, stimulus, row, samples } = task;
        let Memory { repairer, judging, preparing, measuring, studying, unordered } = memory;
        if record.corrections.reject_any(place.clone()) {
            samples.into_iter().chain([row]).for_each(|values| values.fill(f64::NAN));
            return Ok(Quality::REJECTED);
        }
        let keeps_flagged = self.flagging == Flagging::Keep;
        let (mut quality, mut window) =
            self.repair_and_judge(record, place.clone(), repairer, judging, watch)?;

        // A set that measures the beats judges them too. A flagged window is judged at its own rate.
        let set_judges_beats = self.beats_part.is_some()
            && (quality.is_usable() || keeps_flagged && self.resampler.is_none());
        if !set_judges_beats && self.lacks_beats(window, record, judging, watch)? {
            quality |= Quality::NO_BEATS;
        }
        if keeps_flagged && self.rules.is_some() {
            // The samples stay raw, so nothing may say that they were repaired.
            window = record.window(place.clone(), watch)?;
            if quality == Quality::REPAIRED {
                quality = Quality::ARTEFACT;
            }
        }
        let is_timed = quality == Quality::CLIPPED && self.plan.measures_clipped();
        let window = window.filter(|_| quality.is_usable() || keeps_flagged || is_timed);
        // The sets of the record take the hum out themselves.
        let is_studied = window.is_some() || quality == Quality::HUM;
        if quality == Quality::HUM
            && self.plan.has_part_of_record()
            && !self.plan.has_part_of_windows()
        {
            quality = Quality::OK;
        }

        let window = window.filter(|_| samples.is_some() || self.plan.has_part_of_windows());
        let prepared = self.prepare(window, record.is_inverted, preparing, watch)?;
        layout.fill(row, unordered, |values| {
            let has_beats = self.measure(prepared, layout, values, measuring, watch)?;
            if set_judges_beats && !has_beats {
                quality |= Quality::NO_BEATS;
            }
            if quality.is_usable() && self.follows_arm(record, &place, judging, watch)? {
                quality |= Quality::MOTION;
                if !keeps_flagged {
                    self.blank_pulse(layout, values);
                }
            }
            if let Some(out) = samples {
                match prepared.filter(|_| has_beats && !is_timed || keeps_flagged) {
                    Some(prepared) => out.copy_from_slice(prepared.upright.samples),
                    None => out.fill(f64::NAN),
                }
            }
            if is_studied && self.plan.has_part_of_record() {
                let reasons = if self.scores_events {
                    self.measure_on_record(record, place, stimulus, layout, values)
                } else {
                    self.measure_amid_surroundings(record, place, layout, values, studying, watch)?
                };
                if quality == Quality::OK {
                    quality = reasons;
                }
            }
            if quality.is_usable() {
                quality = self.plan.reason_for_nan(layout, values).unwrap_or(quality);
            } else if is_timed {
                quality = self.plan.quality_of_clipped(layout, values);
                if !keeps_flagged {
                    self.plan.blank_clipped(layout, values);
                }
            }
            Ok(quality)
        })
    }

    /// The window's quality by all rules but that of the beats, and its samples after any repair
    /// unless it has a gap.
    #[inline]
    pub(super) fn repair_and_judge<'a>(
        &self,
        record: &Record<'a>,
        place: Range<usize>,
        repairer: &'a mut WindowRepairer,
        memory: &mut JudgingMemory,
        watch: &Watch,
    ) -> Result<(Quality, Option<Window<'a>>)> {
        let raw = &record.samples[place.clone()];
        if self.flagging == Flagging::Off {
            let screened = record.window(place, watch)?;
            return Ok((if screened.is_some() { Quality::OK } else { Quality::GAP }, screened));
        }
        let repair = self.repair(record, place.clone(), repairer, watch)?;
        let repaired = if let RepairOutcome::Done(samples) = repair { Some(samples) } else { None };
        let corrections = record.corrections.after(place.start);
        let screened = Window::screen_with(repaired.unwrap_or(raw), corrections, watch)?;
        let candidate = Candidate { record: record.samples, place, repaired, screened };
        let mut quality = self.flags_of(&candidate, memory, watch)?;
        if record.corrections.accept_any(candidate.place.clone()) {
            quality = self.without_accepted(quality, record, &candidate, memory, watch)?;
        }
        // Samples that are lost or out of range are marked too, and have words of their own.
        let is_explained = quality.intersects(Quality::GAP | Quality::OUT_OF_RANGE);
        quality.set(Quality::ARTEFACT, matches!(repair, RepairOutcome::Failed) && !is_explained);
        quality.set(Quality::REPAIRED, repaired.is_some() && quality.is_empty());
        Ok((quality, screened))
    }

    /// The flags that some samples get by themselves.
    #[inline]
    pub(super) fn flags_of(
        &self,
        samples: &Candidate,
        memory: &mut JudgingMemory,
        watch: &Watch,
    ) -> Result<Quality> {
        let mut flags = self.checks.faults(samples, &mut memory.checks, watch)?;
        if let Some(rules) = &self.rules {
            flags
                .set(Quality::HUM, memory.hum.spoils(rules, samples.record, samples.place.clone()));
        }
        Ok(flags)
    }

    #[inline]
    pub(super) fn repair<'a>(
        &self,
        record: &Record,
        place: Range<usize>,
        repairer: &'a mut WindowRepairer,
        watch: &Watch,
    ) -> Result<RepairOutcome<'a>> {
        match &self.rules {
            Some(rules) => repairer.repair(rules, record.samples, record.artefacts, place, watch),
            None => Ok(RepairOutcome::Needless),
        }
    }

    /// Whether a window of an ECG or a PPG that is long enough to tell has no heart's beats.
    #[inline]
    pub(super) fn lacks_beats(
        &self,
        window: Option<Window>,
        record: &Record,
        memory: &mut JudgingMemory,
        watch: &Watch,
    ) -> Result<bool> {
        let Some((check, window)) = self.beat_check.as_ref().zip(window) else { return Ok(false) };
        if !check.lengths().contains(&window.samples.len()) {
            return Ok(false);
        }
        let window = upright(window, record.is_inverted, &mut memory.upright, watch)?;
        let worker = memory.beat_check.get_or_insert_with(|| check.worker());
        let mut rejected = [0.0];
        worker(&window, &mut rejected, watch)?;
        Ok(rejected[0].is_nan())
    }

    /// Whether the beats of a PPG's window may be the rhythm of the arm.
    #[inline]
    fn follows_arm(
        &self,
        record: &Record,
        place: &Range<usize>,
        memory: &mut JudgingMemory,
        watch: &Watch,
    ) -> Result<bool> {
        let (Some(acceleration), Some(finder), Some(check)) =
            (record.acceleration, &self.pulse_finder, &self.beat_check)
        else {
            return Ok(false);
        };
        if acceleration.axes.is_empty()
            || !check.lengths().contains(&place.len())
            || record.corrections.accept_all(place.clone())
        {
            return Ok(false);
        }
        let place = arm_rhythm::judged_with(place, record.samples, self.fs);
        let Some(window) = record.window(place.clone(), watch)? else {
            return Ok(false);
        };
        let window = upright(window, record.is_inverted, &mut memory.upright, watch)?;
        finder.find(&window, &mut memory.pulses, watch)?;
        let start = record.start + place.start as f64 / self.fs;
        let beats = memory.pulses.beats.iter().map(|beat| start + beat.mark / self.fs);
        arm_rhythm::may_be_the_arms(beats, acceleration, &mut memory.arm_rhythm, watch)
    }

    /// Fills the shares of the parts that take pulses with NaN.
    fn blank_pulse(&self, layout: &Layout, values: &mut [f64]) {
        for (part, share) in self.plan.parts.iter().zip(&layout.shares) {
            if part.family.input.kind == Some(Kind::Ppg) {
                values[share.clone()].fill(f64::NAN);
            }
        }
    }

    /// Brings a window to the rate that it is measured at, and turns a PPG upright.
    #[inline]
    fn prepare<'a>(
        &self,
        mut window: Option<Window<'a>>,
        is_inverted: bool,
        memory: &'a mut PreparingMemory,
        watch: &Watch,
    ) -> Result<Option<Prepared<'a>>> {
        if let Some((resampler, old)) = self.resampler.as_ref().zip(window) {
            let new = memory.resampled.take(resampler.len_for(old.samples.len()), watch)?;
            resampler.run(old.samples, new, &mut memory.padded, watch)?;
            // Near the limits of `f64`, the filter can overflow.
            window = Window::screen_with(new, old.corrections, watch)?;
        }
        let Some(as_recorded) = window else { return Ok(None) };
        let upright = upright(as_recorded, is_inverted, &mut memory.upright, watch)?;
        Ok(Some(Prepared { as_recorded, upright }))
    }

    /// Fills the shares of the parts that take windows, or all with NaN if there is no window.
    /// Gives `false` if a part found no heart's beats.
    #[inline]
    fn measure(
        &self,
        window: Option<Prepared>,
        layout: &Layout,
        values: &mut [f64],
        memory: &mut MeasuringMemory,
        watch: &Watch,
    ) -> Result<bool> {
        let Some(window) = window else {
            values.fill(f64::NAN);
            return Ok(true);
        };
        memory.means = Some(Means::of(window.as_recorded.rough_mean).merge(memory.means));
        if memory.workers.is_empty() {
            memory.workers = self.plan.workers();
        }
        let mut run = |part: usize, share: &mut [f64]| {
            let takes_pulses = self.plan.parts[part].family.input.kind == Some(Kind::Ppg);
            let is_turned = takes_pulses && self.turns_pulses;
            let window = if is_turned { &window.upright } else { &window.as_recorded };
            memory.workers[part].as_mut().map_or(Ok(()), |worker| worker(window, share, watch))
        };
        let mut has_beats = true;
        // It goes first, as a window without beats needs no other.
        if let Some(part) = self.beats_part {
            let share = &mut values[layout.shares[part].clone()];
            run(part, share)?;
            has_beats = self.plan.parts[part].reason_for_nan(share) != Some(Quality::NO_BEATS);
            if !has_beats && self.flagging != Flagging::Keep {
                values.fill(f64::NAN);
                return Ok(false);
            }
        }
        for (part, share) in layout.shares.iter().enumerate() {
            if Some(part) != self.beats_part {
                run(part, &mut values[share.clone()])?;
            }
        }
        Ok(has_beats)
    }

    /// Lets the parts that are of the record study only what a stream has of it when the window
    /// falls due, so that a file gives the same row. Fills their shares, and gives their quality.
    fn measure_amid_surroundings(
        &self,
        record: &Record,
        place: Range<usize>,
        layout: &Layout,
        values: &mut [f64],
        memory: &mut StudyingMemory,
        watch: &Watch,
    ) -> Result<Quality> {
        let [before, after] = SURROUNDING_SECONDS.map(|seconds| (seconds * self.fs) as usize);
        let first = place.start.saturating_sub(before);
        // A short first window would be too little to study.
        let end = place.end.saturating_add(after).max(*SAMPLES.start()).min(record.samples.len());
        let samples = &record.samples[first..end];
        let StudyingMemory { workers, nearby } = memory;
        cut_out(record.artefacts, first..end, nearby)?;
        let window = place.start - first..place.end - first;
        let corrections = record.corrections.after(first);
        let surroundings = Surroundings { samples, artefacts: nearby, corrections, window };
        if workers.is_empty() {
            workers.extend(self.plan.record_extractors().map(|extractor| extractor.worker(None)));
        }
        let mut reasons = Quality::OK;
        for (share, worker) in self.plan.record_shares(layout).zip(workers) {
            reasons |= worker(&surroundings, &mut values[share], watch)?;
        }
        Ok(reasons)
    }

    /// Fills the shares of the parts that studied the record, and gives their quality.
    fn measure_on_record(
        &self,
        record: &Record,
        place: Range<usize>,
        stimulus: Option<Stimulus>,
        layout: &Layout,
        values: &mut [f64],
    ) -> Quality {
        let mut reasons = Quality::OK;
        for (share, study) in self.plan.record_shares(layout).zip(record.studies) {
            reasons |= study.measure(
                record.samples,
                record.corrections,
                place.clone(),
                stimulus,
                &mut values[share],
            );
        }
        reasons
    }
}

/// The window, turned over if it `is_inverted`.
#[inline]
fn upright<'a>(
    window: Window<'a>,
    is_inverted: bool,
    memory: &'a mut Scratch,
    watch: &Watch,
) -> Result<Window<'a>> {
    if !is_inverted {
        return Ok(window);
    }
    let samples = memory.take(window.samples.len(), watch)?;
    samples.iter_mut().zip(window.samples).for_each(|(out, sample)| *out = -sample);
    Ok(Window {
        samples,
        min: -window.max,
        max: -window.min,
        rough_mean: -window.rough_mean,
        ..window
    })
}
