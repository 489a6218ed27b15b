//! Finds the responses and the driver of a record, or of a window's surroundings, and measures there.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::events::{self, HIDDEN, Latency};
use super::summary::{self, SCR, SCR_AT_EVENTS, scr};
use super::{Analyser, AnnotatedRecord};
use crate::engine::extractor::Extractor;
use crate::engine::feature::{Columns, Family};
use crate::engine::method::{Method, RecordExtractor, RecordStudy, Sampling, Stimulus};
use crate::engine::quality::Quality;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::families::eda::artefacts::{Dehummer, RepairedRecord, Rules, Span, bridge, cut_out};
use crate::families::eda::scr::{self as detection, Response};
use crate::families::eda::{Detector, Thresholds};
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
        Ok(Box::new(Arc::new(Search {
            analyser: Analyser::new(sampling.fs, self.detector())?,
            latency: Latency::new(self.latency[0], self.latency[1])?,
            columns: columns.within(&SCR_AT_EVENTS)?,
        })))
    }
}

/// What to look for, in any record of one rate.
struct Search {
    analyser: Analyser,
    latency: Latency,
    columns: Columns,
}

impl RecordExtractor for Arc<Search> {
    fn study(
        &self,
        samples: &[f64],
        spans: &[Span],
        first: usize,
        watch: &Watch,
    ) -> Result<Box<dyn RecordStudy>> {
        let analyser = &self.analyser;
        let required = *SCR.lengths_at(self.analyser.fs)?.start();
        if samples.len() < required {
            return Err(Error::TooShort { window: 0, found: samples.len(), required });
        }
        let mut without_hum = None;
        if let Some(cleaned) = Dehummer::default().clean(&analyser.rules, samples, watch)? {
            try_extend(without_hum.insert(Vec::new()), cleaned.iter().copied())?;
        }
        let samples = without_hum.as_deref().unwrap_or(samples);

        let mut scratch = Scratch::default();
        let mut detected = detection::Memory::default();
        let repaired = bridged(&analyser.rules, samples, spans, &mut scratch, watch)?;
        // Whatever the columns, the responses tell whether an artefact hides one.
        analyser.finder.find(&repaired, &mut detected, watch)?;
        let mut driver = Vec::new();
        if self.columns.want(&["driver_"]) {
            let lead = (DRIVER_LEAD_SECONDS * analyser.fs) as usize;
            let skipped_blocks = first.saturating_sub(lead) / analyser.rules.block;
            let start = skipped_blocks * analyser.rules.block;
            let mut later_spans = Vec::new();
            cut_out(spans, start..samples.len(), &mut later_spans)?;
            let later =
                bridged(&analyser.rules, &samples[start..], &later_spans, &mut scratch, watch)?;
            driver.resize(skipped_blocks, 0.0);
            driver.extend_from_slice(analyser.driver(&later, &mut Default::default(), watch)?);
        }
        Ok(Box::new(Responses {
            search: Arc::clone(self),
            without_hum,
            spans: spans.to_vec(),
            responses: detected.responses,
            rejected_onsets: detected.rejected_onsets,
            driver,
        }))
    }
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

/// What was found in one record.
struct Responses {
    search: Arc<Search>,
    /// The record's samples, if hum was taken out of them.
    without_hum: Option<Vec<f64>>,
    spans: Vec<Span>,
    responses: Vec<Response>,
    rejected_onsets: Vec<usize>,
    driver: Vec<f64>,
}

impl RecordStudy for Responses {
    fn measure(
        &self,
        samples: &[f64],
        window: Span,
        stimulus: Option<Stimulus>,
        row: &mut [f64],
    ) -> Quality {
        let Self { search, without_hum, spans, responses, rejected_onsets, driver } = self;
        let samples = without_hum.as_deref().unwrap_or(samples);
        let record =
            AnnotatedRecord { fs: search.analyser.fs, samples, spans, responses, rejected_onsets };
        let score = stimulus.map_or(HIDDEN, |at| events::score(&record, at, search.latency));
        let summary = summary::of(&record, driver, &search.analyser.rules, window.clone());
        for (cell, &column) in row.iter_mut().zip(search.columns.indices()) {
            *cell = score.get(column).copied().unwrap_or_else(|| summary[column - score.len()]);
        }
        // A window without marks can still have a response whose rise runs into one.
        let is_cut = responses[record.starting(&window)].iter().any(|scr| record.cuts_rise(scr));
        if is_cut || record.has_rejected_rise(&window) {
            Quality::RESPONSE_HIDDEN
        } else {
            Quality::OK
        }
    }
}
