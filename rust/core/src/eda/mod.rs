//! Electrodermal activity, in µS: its tonic and phasic parts, its responses and its features.

mod cvx;
mod hcf;
mod scr;
mod split;
mod steps;
pub mod sympathetic;
mod units;

pub use cvx::{Model, cvxeda};
pub(crate) use hcf::live as live_hcf;
pub use hcf::{HCF, hcf};
pub use scr::{Detector, Found, LiveDetector, LiveResponse, Response, scr_peaks};
pub use split::decompose;
pub use units::UnitDoubt;

/// How many samples a window of EDA may have.
pub const SAMPLES: std::ops::RangeInclusive<usize> =
    crate::dsp::zero_phase::MIN_SAMPLES..=usize::MAX;
