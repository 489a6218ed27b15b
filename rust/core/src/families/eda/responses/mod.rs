//! Measures the responses of a record: within any stretch of it, and after each stimulus.

mod events;
mod record;
mod stretch;
mod summary;

pub use events::{EventScore, Latency, ScoredStimulus, event_responses};
pub use record::ScrSettings;
pub(crate) use record::responses_of_record;
pub(crate) use stretch::{ConductanceMemory, LevelAndResponses};
pub use summary::{SCR, SCR_AT_EVENTS, scr};

use super::artefacts::{RepairedRecord, Rules, Span, touches};
use super::cvx::{self, Model, Splitter};
use super::scr::{self as detection, Detector, Finder, Response};
use crate::Result;
use crate::engine::corrections::WindowCorrections;
use crate::engine::watch::Watch;

/// The driver's cost, for EDA in µS.
const ALPHA: f64 = 8e-3;

/// A record with the artefacts and the responses that were found in it, before it is cut.
struct AnnotatedRecord<'a> {
    fs: f64,
    samples: &'a [f64],
    spans: &'a [Span],
    responses: &'a [Response],
    /// The onsets of rises that cannot be told from artefacts.
    rejected_onsets: &'a [usize],
    /// Those of the responses that a correction removes.
    removed_onsets: &'a [usize],
    corrections: WindowCorrections<'a>,
}

impl<'a> AnnotatedRecord<'a> {
    fn of(fs: f64, repaired: &RepairedRecord<'a>, detected: &'a detection::Memory) -> Self {
        let &RepairedRecord { raw: samples, spans, .. } = repaired;
        Self {
            fs,
            samples,
            spans,
            responses: &detected.responses,
            rejected_onsets: &detected.rejected_onsets,
            removed_onsets: &detected.removed_onsets,
            corrections: repaired.bridged.corrections,
        }
    }

    /// Whether an artefact lies in a response's rise, or right after its peak. A rejected stretch
    /// within the rise does the same harm.
    fn cuts_rise(&self, scr: &Response) -> bool {
        touches(self.spans, scr.onset..scr.peak + 2)
            || self.corrections.reject_any(scr.onset..scr.peak)
    }

    /// Whether a rise that cannot be told from an artefact starts among these samples.
    fn has_rejected_rise(&self, within: &Span) -> bool {
        let next =
            self.rejected_onsets.get(self.rejected_onsets.partition_point(|&at| at < within.start));
        next.is_some_and(|at| within.contains(at))
    }

    /// The responses whose onsets lie among these samples.
    fn starting(&self, within: &Span) -> std::ops::Range<usize> {
        let [first, end] = [within.start, within.end]
            .map(|sample| self.responses.partition_point(|scr| scr.onset < sample));
        first..end
    }

    /// The responses that can be said to start among these samples, and not at `later` or after.
    fn following(&self, within: &Span, later: usize) -> std::ops::Range<usize> {
        let taking_off = |sample| self.responses.partition_point(|scr| scr.takeoff < sample);
        taking_off(within.start)..self.starting(within).end.min(taking_off(later))
    }
}

/// A detector, the rules for artefacts and cvxEDA, at one rate.
struct Analyser {
    fs: f64,
    finder: Finder,
    rules: Rules,
    /// It works on the rules' quarter-second blocks, so that the driver's height is alike at any rate.
    splitter: Splitter,
}

impl Analyser {
    fn new(fs: f64, detector: Detector) -> Result<Self> {
        let rules = Rules::new(fs)?;
        // Standardising would make a quiet window's noise a large driver.
        let model = Model { alpha: ALPHA, ..Model::DEFAULT };
        let splitter = Splitter::new(model, fs, rules.block as f64, false)?.sparse();
        Ok(Self { fs, finder: Finder::new(detector, fs)?, rules, splitter })
    }

    /// Gives cvxEDA's driver in µS/s, one value for each block.
    fn driver<'a>(
        &self,
        repaired: &RepairedRecord,
        memory: &'a mut cvx::Memory,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let has_floor = !repaired.raw.iter().any(|&sample| sample < 0.0);
        let driver = self.splitter.solve(repaired, has_floor, memory, watch)?.driver;
        driver.iter_mut().for_each(|value| *value /= repaired.bridged.scale);
        Ok(driver)
    }
}
