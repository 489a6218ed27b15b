//! Electrodermal activity, in µS: its tonic and phasic parts, its responses and its features.

pub mod artefacts;
mod cvx;
mod hcf;
mod responses;
mod scr;
mod split;
pub mod sympathetic;
mod units;

pub use cvx::{Model, Treatment, cvxeda};
pub use hcf::{HCF, HcfSettings, hcf};
pub(crate) use responses::{ConductanceMemory, LevelAndResponses, responses_of_record};
pub use responses::{
    EventScore, Latency, SCR, SCR_AT_EVENTS, ScoredStimulus, ScrSettings, event_responses, scr,
};
pub(crate) use scr::add_corrections;
pub use scr::{Detector, Found, LiveDetector, LiveResponse, Response, Thresholds, scr_peaks};
pub use split::decompose;

use crate::engine::feature::{Input, Kind};

/// The paper that defines the hand-crafted and the sympathetic features, and that of cvxEDA.
const GOUVERNEUR: &str = "Gouverneur et al. 2021";
const GRECO: &str = "Greco et al. 2016";

/// What every family here takes.
pub const EDA: Input =
    Input { kind: Some(Kind::Eda), unit: Some("µS"), wrong_unit: units::wrong_unit, ..Input::ANY };

/// How many samples a window of EDA may have.
pub const SAMPLES: std::ops::RangeInclusive<usize> =
    crate::dsp::complementary::MIN_SAMPLES..=usize::MAX;
