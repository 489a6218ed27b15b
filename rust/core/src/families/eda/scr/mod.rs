//! Skin conductance responses.

mod live;
mod slope;
mod smooth;
mod threshold;

pub use live::{LiveDetector, LiveResponse};
pub(super) use slope::Rise;

use super::{EDA, SAMPLES, split};
use crate::dsp::complementary::ComplementaryPair;
use crate::engine::batch::{self, WindowSource};
use crate::engine::options::Options;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};
use crate::{Error, Result};

/// One response. Its positions are sample indices in its window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Response {
    /// Where it starts.
    pub onset: usize,
    /// Where it is highest.
    pub peak: usize,
    /// Where it has fallen half way.
    pub half_recovery: usize,
    /// Where it ends.
    pub offset: usize,
    /// Its rise, in µS.
    pub amplitude: f64,
    /// Whether the onset is the window's first sample.
    pub cut_start: bool,
    /// Whether the offset is the window's last sample for want of another.
    pub cut_end: bool,
}

/// A way to find responses, with its thresholds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detector {
    /// The published detector, on the phasic part. A classifier input, not a measurement.
    Threshold {
        /// The smallest amplitude that is kept, in µS.
        min_amplitude: f64,
        /// A response starts when the phasic part rises above this, in µS.
        onset_level: f64,
        /// It ends when the phasic part falls below this, in µS.
        offset_level: f64,
    },
    /// Measures each rise of the smoothed signal from trough to peak.
    Slope {
        /// The smallest amplitude that is kept, in µS.
        min_amplitude: f64,
        /// A rise lasts while the slope is above this, in µS/s.
        onset_slope: f64,
        /// A rise that is never this steep is drift, in µS/s.
        min_slope: f64,
    },
}

/// The usual thresholds, of which [`Detector`] documents each.
pub struct Thresholds;

#[allow(missing_docs, reason = "each is the field of that name")]
impl Thresholds {
    pub const MIN_AMPLITUDE: f64 = 0.05;
    pub const ONSET_LEVEL: f64 = 0.01;
    pub const OFFSET_LEVEL: f64 = 0.0;
    pub const ONSET_SLOPE: f64 = 0.01;
    pub const MIN_SLOPE: f64 = 0.05;
}

impl Detector {
    /// [`Detector::Threshold`] as published.
    pub const THRESHOLD: Self = Self::Threshold {
        min_amplitude: Thresholds::MIN_AMPLITUDE,
        onset_level: Thresholds::ONSET_LEVEL,
        offset_level: Thresholds::OFFSET_LEVEL,
    };
    /// [`Detector::Slope`] with its usual thresholds.
    pub const SLOPE: Self = Self::Slope {
        min_amplitude: Thresholds::MIN_AMPLITUDE,
        onset_slope: Thresholds::ONSET_SLOPE,
        min_slope: Thresholds::MIN_SLOPE,
    };
}

/// A detector made ready for one rate.
pub(super) enum Finder {
    /// With the filter that gives the phasic part.
    Threshold(threshold::Levels, Box<ComplementaryPair>),
    Slope(Box<slope::SlopeFinder>),
}

impl Finder {
    pub(super) fn new(detector: Detector, fs: f64) -> Result<Self> {
        match detector {
            Detector::Threshold { min_amplitude, onset_level, offset_level } => {
                let levels = threshold::Levels {
                    min_amplitude: at_least_zero("min_amplitude", min_amplitude)?,
                    onset: at_least_zero("onset_level", onset_level)?,
                    offset: offset_level,
                };
                if !(offset_level.is_finite() && offset_level <= onset_level) {
                    let expected = "finite and at most onset_level";
                    return Err(Error::parameter("offset_level", expected, offset_level));
                }
                Ok(Self::Threshold(levels, Box::new(split::filter(fs)?)))
            }
            Detector::Slope { min_amplitude, onset_slope, min_slope } => {
                let finder = slope::SlopeFinder::new(
                    fs,
                    at_least_zero("min_amplitude", min_amplitude)?,
                    at_least_zero("onset_slope", onset_slope)?,
                    at_least_zero("min_slope", min_slope)?,
                );
                Ok(Self::Slope(Box::new(finder?)))
            }
        }
    }
}

fn at_least_zero(name: &'static str, value: f64) -> Result<f64> {
    if value >= 0.0 && value.is_finite() {
        Ok(value)
    } else {
        Err(Error::parameter(name, "finite and at least 0", value))
    }
}

/// A window's index, and one of its responses.
pub type Found = batch::Event<Response>;

#[derive(Default)]
struct Memory {
    filtered: Scratch,
    rises: Vec<Rise>,
    responses: Vec<Response>,
}

/// Finds the responses of all windows, in window and time order.
pub fn scr_peaks(
    windows: &dyn WindowSource,
    fs: f64,
    detector: Detector,
    options: &Options,
) -> Result<(Vec<Found>, Option<&'static str>)> {
    let finder = Finder::new(detector, fs)?;
    let find = |window: &Window, found: &mut Vec<Response>, memory: &mut Memory, watch: &Watch| {
        let Memory { filtered, rises, responses } = memory;
        responses.clear();
        match &finder {
            Finder::Slope(slope) => slope.find(window, filtered, rises, responses, watch)?,
            Finder::Threshold(levels, split) => {
                let low =
                    split.low_pass(window, filtered.take(window.samples.len(), watch)?, watch)?;
                levels.find(window, low.into_high_pass(watch)?, responses, watch)?;
            }
        }
        let stated = |&scr: &Response| Response { amplitude: finite_or_nan(scr.amplitude), ..scr };
        try_extend(found, responses.iter().map(stated))
    };
    let (all, means) = batch::events(windows, &SAMPLES, options, find)?;
    Ok((all, means.and_then(EDA.wrong_unit)))
}
