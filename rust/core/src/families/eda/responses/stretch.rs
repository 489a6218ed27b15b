//! The level and the responses of a window, found amid the samples around it.

use crate::Result;
use crate::engine::room::Room;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};
use crate::families::eda::Detector;
use crate::families::eda::artefacts::{RecordRepairer, Rules, Span, possible_levels, touches};
use crate::families::eda::scr::{self, Finder};

/// The usual detector at one rate. Below the least rate of the rules, nothing is an artefact.
pub(crate) struct LevelAndResponses {
    fs: f64,
    finder: Finder,
    rules: Option<Rules>,
}

/// The working memory of [`LevelAndResponses`].
#[derive(Default)]
pub(crate) struct ConductanceMemory {
    repairer: RecordRepairer,
    found: scr::Memory,
}

/// What a window gave.
pub(crate) struct Conductance {
    /// The mean of its samples that are no artefacts, or of all if none is.
    pub level: f64,
    /// The number of the responses that peak in it.
    pub count: f64,
    /// Their mean amplitude, or 0.
    pub amplitude: f64,
}

impl LevelAndResponses {
    pub(crate) fn new(fs: f64) -> Result<Self> {
        Ok(Self { fs, finder: Finder::new(Detector::SLOPE, fs)?, rules: Rules::new(fs).ok() })
    }

    pub(crate) fn reserve(&self, memory: &mut ConductanceMemory, room: Room) {
        if let Some(rules) = &self.rules {
            memory.repairer.reserve(rules, room);
        }
        memory.found.reserve(room);
    }

    /// Measures the samples `within` a `stretch`. Responses are sought only if they are wanted.
    pub(crate) fn measure(
        &self,
        stretch: &Window,
        within: Span,
        wants_responses: bool,
        memory: &mut ConductanceMemory,
        watch: &Watch,
    ) -> Result<Conductance> {
        let ConductanceMemory { repairer, found } = memory;
        found.responses.clear();
        let repaired = repairer.repair(self.rules.as_ref(), stretch, watch)?;
        if wants_responses {
            self.finder.find_corrected(&repaired, self.fs, found, watch)?;
        }
        let peaking = found.responses.iter().filter(|scr| within.contains(&scr.peak));
        let count = peaking.clone().count() as f64;
        let amplitude = peaking.fold(0.0, |sum, scr| sum + scr.amplitude) / count.max(1.0);

        let samples = stretch.samples;
        let possible = possible_levels(stretch.samples);
        let is_clean = |&i: &usize| {
            self.rules.is_none()
                || stretch.corrections.accept_any(i..i + 1)
                || possible.contains(&samples[i]) && !touches(repaired.spans, i..i + 1)
        };
        let (sum, clean) = (within.clone().filter(is_clean))
            .fold((0.0, 0.0), |(sum, clean), i| (sum + samples[i], clean + 1.0));
        let level = if clean > 0.0 {
            sum / clean
        } else {
            samples[within.clone()].iter().sum::<f64>() / within.len() as f64
        };
        Ok(Conductance { level, count, amplitude: finite_or_nan(amplitude) })
    }
}
