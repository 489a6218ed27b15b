//! Finds the responses and the driver of a record, or of a window's surroundings, and measures there.

use std::mem::swap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::events::{self, HIDDEN, Latency};
use super::summary::{self, SCR, SCR_AT_EVENTS, scr};
use super::{Analyser, AnnotatedRecord};
use crate::engine::corrections::WindowCorrections;
use crate::engine::extractor::Extractor;
use crate::engine::feature::{Columns, Family};
use crate::engine::method::{
    Method, RecordExtractor, RecordStudy, RecordWorker, Sampling, Stimulus, Surroundings,
};
use crate::engine::quality::Quality;
use crate::engine::room::{Room, reserve};
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::families::eda::artefacts::{Dehummer, RepairedRecord, Rules, Span, bridge, cut_out};
use crate::families::eda::scr as detection;
use crate::families::eda::{Detector, Thresholds, cvx};
use crate::{Error, Result};

/// The driver is solved for from so many seconds before a window. By then a recovery that was under
/// way has died down, and a longer lead would cost time and change little.
const DRIVER_LEAD_SECONDS: f64 = 10.0;

/// The thresholds of [`Detector::Slope`], and when a response to a stimulus may start.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct ScrSettings {
    min_amplitude: f64,
    onset_slope: f64,
    min_slope: Option<f64>,
    latency: [f64; 2],
}

impl Default for ScrSettings {
    fn default() -> Self {
        let Thresholds { min_amplitude, onset_slope, min_slope, .. } = Thresholds::USUAL;
        Self { min_amplitude, onset_slope, min_slope, latency: [1.0, 4.0] }
    }
}

impl ScrSettings {
    fn detector(&self) -> Detector {
        let &Self { min_amplitude, onset_slope, min_slope, .. } = self;
        Thresholds { min_amplitude, onset_slope, min_slope, ..Thresholds::USUAL }.slope_detector()
    }

    fn search(&self, fs: f64, columns: Columns) -> Result<Search> {
        Ok(Search {
            analyser: Analyser::new(fs, self.detector())?,
            latency: Latency::new(self.latency[0], self.latency[1])?,
            columns: columns.within(&SCR_AT_EVENTS)?,
        })
    }
}

impl Method for ScrSettings {
    fn family(&self) -> &'static Family {
        &SCR_AT_EVENTS
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        Ok(Box::new(scr(sampling.fs, self.detector(), columns)?))
    }

    fn record_extractor(
        &self,
        sampling: Sampling,
        columns: Columns,
    ) -> Result<Box<dyn RecordExtractor>> {
        Ok(Box::new(Arc::new(self.search(sampling.fs, columns)?)))
    }
}

/// What to look for, in any record of one rate.
struct Search {
    analyser: Analyser,
    latency: Latency,
    columns: Columns,
}

/// What was found in one record.
#[derive(Default)]
struct Findings {
    /// The record's samples if hum was taken out of them, or else nothing.
    without_hum: Vec<f64>,
    responses: Vec<detection::Response>,
    rejected_onsets: Vec<usize>,
    removed_onsets: Vec<usize>,
    driver: Vec<f64>,
}

/// Working memory.
#[derive(Default)]
struct Memory {
    dehummer: Dehummer,
    bridged: Scratch,
    detected: detection::Memory,
    /// The artefacts from where the driver is solved for.
    later_spans: Vec<Span>,
    solver: cvx::Memory,
}

impl RecordExtractor for Arc<Search> {
    fn study(
        &self,
        samples: &[f64],
        spans: &[Span],
        corrections: WindowCorrections,
        watch: &Watch,
    ) -> Result<Box<dyn RecordStudy>> {
        let mut findings = Findings::default();
        let whole =
            Surroundings { samples, artefacts: spans, corrections, window: 0..samples.len() };
        self.find(&whole, &mut findings, &mut Memory::default(), watch)?;
        Ok(Box::new(Study { search: Arc::clone(self), spans: spans.to_vec(), findings }))
    }

    fn worker(&self, room: Option<Room>) -> RecordWorker {
        let search = Arc::clone(self);
        let (mut findings, mut memory) = (Findings::default(), Memory::default());
        if let Some(room) = room {
            self.reserve(&mut findings, &mut memory, room);
        }
        Box::new(move |surroundings, row, watch| {
            search.find(surroundings, &mut findings, &mut memory, watch)?;
            let Surroundings { samples, artefacts, corrections, window } = surroundings;
            let record = search.annotated(samples, artefacts, *corrections, &findings);
            Ok(search.measure(&record, &findings.driver, window.clone(), None, row))
        })
    }
}

impl Search {
    fn wants_driver(&self) -> bool {
        self.columns.want(&["driver_"])
    }

    fn reserve(&self, findings: &mut Findings, memory: &mut Memory, room: Room) {
        let rules = &self.analyser.rules;
        reserve(&mut findings.without_hum, room.samples);
        room.for_events(&mut findings.responses);
        room.for_events(&mut findings.rejected_onsets);
        memory.dehummer.reserve(rules, room);
        room.for_samples(&mut memory.bridged);
        memory.detected.reserve(room);
        if self.wants_driver() {
            let blocks = room.samples.div_ceil(rules.block);
            reserve(&mut findings.driver, blocks);
            room.for_events(&mut memory.later_spans);
            memory.solver.reserve(blocks);
        }
    }

    /// Replaces the `findings`. No window that is to be measured starts before the given one.
    fn find(
        &self,
        &Surroundings { samples, artefacts: spans, corrections, ref window }: &Surroundings,
        findings: &mut Findings,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let Findings { without_hum, responses, rejected_onsets, removed_onsets, driver } = findings;
        let Memory { dehummer, bridged: scratch, detected, later_spans, solver } = memory;
        let analyser = &self.analyser;
        let required = *SCR.lengths_at(self.analyser.fs)?.start();
        if samples.len() < required {
            return Err(Error::TooShort { window: 0, found: samples.len(), required });
        }
        let cleaned = dehummer.clean(&analyser.rules, samples, watch)?;
        without_hum.clear();
        try_extend(without_hum, cleaned.unwrap_or_default().iter().copied())?;
        let samples = cleaned.unwrap_or(samples);

        let mut repaired = bridged(&analyser.rules, samples, spans, scratch, watch)?;
        repaired.bridged.corrections = corrections;
        // Whatever the columns, the responses tell whether an artefact hides one.
        analyser.finder.find_corrected(&repaired, analyser.fs, detected, watch)?;
        // The detector empties the old lists before it uses them.
        swap(responses, &mut detected.responses);
        swap(rejected_onsets, &mut detected.rejected_onsets);
        swap(removed_onsets, &mut detected.removed_onsets);
        driver.clear();
        if self.wants_driver() {
            let lead = (DRIVER_LEAD_SECONDS * analyser.fs) as usize;
            let skipped_blocks = window.start.saturating_sub(lead) / analyser.rules.block;
            let start = skipped_blocks * analyser.rules.block;
            cut_out(spans, start..samples.len(), later_spans)?;
            let later = bridged(&analyser.rules, &samples[start..], later_spans, scratch, watch)?;
            driver.resize(skipped_blocks, 0.0);
            driver.extend_from_slice(analyser.driver(&later, solver, watch)?);
        }
        Ok(())
    }

    fn annotated<'a>(
        &self,
        samples: &'a [f64],
        spans: &'a [Span],
        corrections: WindowCorrections<'a>,
        findings: &'a Findings,
    ) -> AnnotatedRecord<'a> {
        let Findings { without_hum, responses, rejected_onsets, removed_onsets, .. } = findings;
        let samples = if without_hum.is_empty() { samples } else { without_hum };
        let fs = self.analyser.fs;
        AnnotatedRecord {
            fs,
            samples,
            spans,
            responses,
            rejected_onsets,
            removed_onsets,
            corrections,
        }
    }

    /// Fills the row of a `window`, and gives its quality.
    fn measure(
        &self,
        record: &AnnotatedRecord,
        driver: &[f64],
        window: Span,
        stimulus: Option<Stimulus>,
        row: &mut [f64],
    ) -> Quality {
        let score = stimulus.map_or(HIDDEN, |at| events::score(record, at, self.latency));
        let summary = summary::of(record, driver, &self.analyser.rules, window.clone());
        for (cell, &column) in row.iter_mut().zip(self.columns.indices()) {
            *cell = score.get(column).copied().unwrap_or_else(|| summary[column - score.len()]);
        }
        // A window without marks can still have a response whose rise runs into one.
        let starting = &record.responses[record.starting(&window)];
        if starting.iter().any(|scr| record.cuts_rise(scr)) || record.has_rejected_rise(&window) {
            Quality::RESPONSE_HIDDEN
        } else {
            Quality::OK
        }
    }
}

/// The responses that the set finds in a `whole` record at `fs` Hz, with its usual thresholds.
pub(crate) fn responses_of_record(
    whole: &Surroundings,
    fs: f64,
    watch: &Watch,
) -> Result<Vec<detection::Response>> {
    let mut findings = Findings::default();
    let has_samples = whole.samples.iter().any(|sample| sample.is_finite());
    if has_samples && whole.samples.len() >= *SCR.lengths_at(fs)?.start() {
        let search = ScrSettings::default().search(fs, SCR.columns(&["scr_count"])?)?;
        search.find(whole, &mut findings, &mut Memory::default(), watch)?;
    }
    Ok(findings.responses)
}

/// The `samples` with their artefacts bridged.
fn bridged<'a>(
    rules: &'a Rules,
    samples: &'a [f64],
    spans: &'a [Span],
    scratch: &'a mut Scratch,
    watch: &Watch,
) -> Result<RepairedRecord<'a>> {
    let mut bridged = samples;
    if !spans.is_empty() {
        let out = scratch.take(samples.len(), watch)?;
        bridge(rules, samples, spans, 0..samples.len(), out, watch)?;
        bridged = out;
    }
    let screened = Window::screen(bridged, watch)?.ok_or_else(|| {
        let sample = bridged.iter().take_while(|x| x.is_finite()).count();
        Error::NotFinite { window: 0, sample }
    })?;
    Ok(RepairedRecord::new(samples, screened, spans, rules))
}

/// A whole record's findings, for any of its windows.
struct Study {
    search: Arc<Search>,
    spans: Vec<Span>,
    findings: Findings,
}

impl RecordStudy for Study {
    fn measure(
        &self,
        samples: &[f64],
        corrections: WindowCorrections,
        window: Span,
        stimulus: Option<Stimulus>,
        row: &mut [f64],
    ) -> Quality {
        let Self { search, spans, findings } = self;
        let record = search.annotated(samples, spans, corrections, findings);
        search.measure(&record, &findings.driver, window, stimulus, row)
    }
}
