//! Brings a person's corrections into a recording's survey, where every stage finds them.

use std::ops::Range;

use super::checks::Candidate;
use super::stages::{JudgingMemory, Record};
use super::{Processor, Survey};
use crate::Result;
use crate::engine::corrections::{Action, Correction, Corrections, WindowCorrections, sample_at};
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::quality::Quality;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::families::cardiac;
use crate::families::eda::{self, artefacts};

/// The flags that some part of a window gives it. A gap is not among them, as it cannot be accepted.
const OF_A_PART: Quality = Quality::FLAT
    .union(Quality::CLIPPED)
    .union(Quality::OUT_OF_RANGE)
    .union(Quality::JUMP)
    .union(Quality::HUM);

impl Processor {
    /// Lets the `stated` corrections overrule a fresh survey of these `samples`, and all rows that
    /// are made with it. Their times are in seconds from the first sample.
    pub fn correct(
        &self,
        samples: &[f64],
        survey: &mut Survey,
        stated: &[Correction],
        options: &Options,
    ) -> Result<()> {
        if stated.is_empty() {
            return Ok(());
        }
        let mut corrections = Corrections::of_stretches(stated, self.fs, samples.len());
        let accepted = WindowCorrections::new(Some(&corrections));
        artefacts::drop_accepted(&mut survey.artefacts, samples, accepted);

        // A stated time is only near its detection, so the whole recording tells which is meant.
        let has = |action| stated.iter().any(|correction| correction.action == action);
        let has_beats = self.beat_check.is_some() && has(Action::RemoveBeat);
        let beats = if has_beats { self.beats(samples, survey, options)? } else { Vec::new() };
        let peaks: Vec<_> = beats.iter().map(|beat| beat.peak).collect();
        cardiac::add_corrections(&mut corrections, stated, &peaks);
        if has(Action::RemoveResponse) {
            let found = self.responses(samples, survey, options)?;
            eda::add_corrections(&mut corrections, stated, &found, self.fs);
        }
        // A beat that no window covers is in the recording all the same.
        for &(number, time) in &corrections.added_beats {
            let sample = samples.get(sample_at(time, self.fs)).filter(|_| time >= 0.0);
            if self.beat_check.is_some() && sample.is_some_and(|sample| sample.is_finite()) {
                corrections.note_match(number);
            }
        }
        survey.corrections = Some(corrections);
        parallel::on_this_thread(options, |watch| self.study(samples, survey, watch))
    }

    /// Takes from a window's `flags` those that only its accepted samples give it.
    pub(super) fn without_accepted(
        &self,
        flags: Quality,
        record: &Record,
        window: &Candidate,
        memory: &mut JudgingMemory,
        watch: &Watch,
    ) -> Result<Quality> {
        let mut standing = !OF_A_PART;
        for place in record.corrections.unaccepted(window.place.clone()) {
            let within: Range<_> = place.start - window.place.start..place.end - window.place.start;
            let repaired = window.repaired.map(|samples| &samples[within]);
            let samples = repaired.unwrap_or(&record.samples[place.clone()]);
            let screened = Window::screen(samples, watch)?;
            let part = Candidate { record: record.samples, place, repaired, screened };
            standing |= self.flags_of(&part, memory, watch)?;
        }
        Ok(flags & standing)
    }
}
