//! Measures the responses of a record: within any stretch of it, and after each stimulus.

mod events;
mod summary;

pub use events::{EventScore, Latency, event_responses};
pub use summary::{SCR, scr};

use super::artefacts::{Dehummer, Repaired, Rules, Span, bridge, touches};
use super::cvx::{self, Model, Splitter};
use super::scr::{self as detection, Detector, Finder, Response};
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// The driver's cost, for EDA in µS.
const ALPHA: f64 = 8e-3;

/// What is found in a record before it is cut.
struct Found<'a> {
    fs: f64,
    samples: &'a [f64],
    spans: &'a [Span],
    responses: &'a [Response],
    doubtful: &'a [usize],
}

impl<'a> Found<'a> {
    fn of(fs: f64, repaired: &Repaired<'a>, found: &'a detection::Memory) -> Self {
        let &Repaired { raw: samples, spans, .. } = repaired;
        Self { fs, samples, spans, responses: &found.responses, doubtful: &found.doubtful }
    }

    /// Whether an artefact lies in a response's rise, or right after its peak.
    fn cuts_rise(&self, scr: &Response) -> bool {
        touches(self.spans, scr.onset..scr.peak + 2)
    }

    /// Whether a rise that cannot be told from an artefact starts among these samples.
    fn doubts(&self, within: &Span) -> bool {
        let next = self.doubtful.get(self.doubtful.partition_point(|&at| at < within.start));
        next.is_some_and(|at| within.contains(at))
    }

    /// The responses whose onsets lie among these samples.
    fn starting(&self, within: &Span) -> std::ops::Range<usize> {
        let [first, end] = [within.start, within.end]
            .map(|sample| self.responses.partition_point(|scr| scr.onset < sample));
        first..end
    }
}

/// A detector, the rules for artefacts and cvxEDA, at one rate.
struct Methods {
    fs: f64,
    finder: Finder,
    rules: Rules,
    /// It works on the rules' quarter-second blocks, so that the driver's height is alike at any rate.
    splitter: Splitter,
}

impl Methods {
    fn new(fs: f64, detector: Detector) -> Result<Self> {
        let rules = Rules::new(fs)?;
        // Standardising would make a quiet window's noise a large driver.
        let model = Model { alpha: ALPHA, ..Model::DEFAULT };
        let splitter = Splitter::new(model, fs, rules.block as f64, false)?;
        Ok(Self { fs, finder: Finder::new(detector, fs)?, rules, splitter })
    }

    /// Gives cvxEDA's driver in µS/s, one value for each block.
    fn driver<'a>(
        &self,
        repaired: &Repaired,
        memory: &'a mut cvx::Memory,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let has_floor = !repaired.raw.iter().any(|&sample| sample < 0.0);
        let driver = self.splitter.solve(repaired, has_floor, memory, watch)?.driver;
        driver.iter_mut().for_each(|value| *value /= repaired.bridged.scale);
        Ok(driver)
    }
}

/// The responses and the driver of a whole record, from which any window can be measured.
pub struct Responses {
    methods: Methods,
    samples: Vec<f64>,
    spans: Vec<Span>,
    responses: Vec<Response>,
    doubtful: Vec<usize>,
    driver: Vec<f64>,
}

impl Responses {
    /// Analyses EDA at `fs` Hz. The `spans` are its artefacts, and must cover all that is not finite.
    pub fn new(
        mut samples: Vec<f64>,
        spans: Vec<Span>,
        fs: f64,
        detector: Detector,
        options: &Options,
    ) -> Result<Self> {
        let (methods, required) = (Methods::new(fs, detector)?, *SCR.lengths_at(fs)?.start());
        if samples.len() < required {
            return Err(Error::TooShort { window: 0, found: samples.len(), required });
        }
        let (mut scratch, mut found) = (Scratch::default(), detection::Memory::default());
        let driver = parallel::on_this_thread(options, |watch| {
            if let Some(cleaned) = Dehummer::default().clean(&methods.rules, &samples, watch)? {
                samples.copy_from_slice(cleaned);
            }
            let bridged = scratch.take(samples.len(), watch)?;
            bridge(&methods.rules, &samples, &spans, bridged, watch)?;
            let bridged = Window::screen(bridged, watch)?.ok_or_else(|| {
                let sample = bridged.iter().take_while(|x| x.is_finite()).count();
                Error::NotFinite { window: 0, sample }
            })?;
            let repaired = Repaired::new(&samples, bridged, &spans, &methods.rules);
            methods.finder.find(&repaired, &mut found, watch)?;
            Ok(methods.driver(&repaired, &mut Default::default(), watch)?.to_vec())
        })?;
        Ok(Self {
            methods,
            samples,
            spans,
            responses: found.responses,
            doubtful: found.doubtful,
            driver,
        })
    }

    fn found(&self) -> Found<'_> {
        let Self { methods, samples, spans, responses, doubtful, .. } = self;
        Found { fs: methods.fs, samples, spans, responses, doubtful }
    }

    /// The row of [`SCR`] for some of the samples.
    pub fn summary(&self, within: Span) -> summary::Values {
        let end = within.end.min(self.samples.len());
        summary::of(&self.found(), &self.driver, &self.methods.rules, within.start.min(end)..end)
    }

    /// Whether an artefact cuts or hides the rise of a response that starts in these samples.
    pub fn is_cut(&self, within: Span) -> bool {
        let found = self.found();
        let is_touched = |scr| found.cuts_rise(scr);
        found.doubts(&within) || self.responses[found.starting(&within)].iter().any(is_touched)
    }

    /// The scores of all `stimuli`, which came this many seconds after the first sample.
    pub fn scores(&self, stimuli: &[f64], latency: Latency) -> Vec<EventScore> {
        let (found, paired) = (self.found(), events::with_next(stimuli));
        paired.into_iter().map(|own| events::score(&found, own, latency)).collect()
    }
}
