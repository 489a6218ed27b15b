//! Skin conductance responses.

mod slope;
mod threshold;

use super::{MIN_SAMPLES, UnitDoubt, split};
use crate::batch::{self, Options, Windows};
use crate::dsp::zero_phase::ZeroPhase;
use crate::scratch::Scratch;
use crate::watch::Watch;
use crate::window::Window;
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

impl Detector {
    /// [`Detector::Threshold`] as published.
    pub const THRESHOLD: Self =
        Self::Threshold { min_amplitude: 0.05, onset_level: 0.01, offset_level: 0.0 };
    /// [`Detector::Slope`] with its usual thresholds.
    pub const SLOPE: Self = Self::Slope { min_amplitude: 0.05, onset_slope: 0.01, min_slope: 0.05 };
}

/// A detector made ready for one rate.
pub(super) enum Finder {
    Threshold(threshold::Levels),
    Slope(Box<slope::SlopeFinder>),
}

impl Finder {
    pub(super) fn new(detector: Detector, fs: f64) -> Result<Self> {
        Ok(match detector {
            Detector::Threshold { min_amplitude, onset_level, offset_level } => {
                Self::Threshold(threshold::Levels {
                    min_amplitude: at_least_zero("min_amplitude", min_amplitude)?,
                    onset: at_least_zero("onset_level", onset_level)?,
                    offset: if offset_level.is_finite() && offset_level <= onset_level {
                        offset_level
                    } else {
                        return Err(Error::parameter(
                            "offset_level",
                            "finite and at most onset_level",
                            offset_level,
                        ));
                    },
                })
            }
            Detector::Slope { min_amplitude, onset_slope, min_slope } => {
                Self::Slope(Box::new(slope::SlopeFinder::new(
                    fs,
                    at_least_zero("min_amplitude", min_amplitude)?,
                    at_least_zero("onset_slope", onset_slope)?,
                    at_least_zero("min_slope", min_slope)?,
                )?))
            }
        })
    }
}

fn at_least_zero(name: &'static str, value: f64) -> Result<f64> {
    if value >= 0.0 && value.is_finite() {
        Ok(value)
    } else {
        Err(Error::parameter(name, "finite and at least 0", value))
    }
}

/// The responses of each window in time order, or `None` where missing data propagates.
pub type Responses = Vec<Option<Vec<Response>>>;

/// Finds the responses in every window.
pub fn scr_peaks(
    windows: &dyn Windows,
    fs: f64,
    detector: Detector,
    options: &Options,
) -> Result<(Responses, Option<UnitDoubt>)> {
    let finder = Finder::new(detector, fs)?;
    let split: Option<ZeroPhase> =
        matches!(finder, Finder::Threshold(_)).then(|| split::filter(fs)).transpose()?;
    let mut all = Vec::new();
    all.try_reserve_exact(windows.count())
        .map_err(|_| Error::OutOfMemory { len: windows.count() })?;
    all.resize(windows.count(), None);
    let find =
        |window: Option<&Window>, slot: &mut Option<_>, scratch: &mut Scratch, watch: &Watch| {
            let Some(window) = window else { return Ok(()) };
            let buffer = scratch.take(window.samples.len(), watch)?;
            if let Some(split) = &split {
                split.low_pass(window, buffer, watch)?.into_high_pass(watch)?;
            }
            finder.find(window, buffer, slot.insert(Vec::new()), watch)
        };
    let means = batch::for_each_window(windows, MIN_SAMPLES, options, all.iter_mut(), find)?;
    Ok((all, means.and_then(UnitDoubt::from_means)))
}

impl Finder {
    /// Replaces the content of `found` with the window's responses. `buffer` is as long as the
    /// window. The threshold detector reads the scaled phasic part from it; the other overwrites it.
    pub(super) fn find(
        &self,
        window: &Window,
        buffer: &mut [f64],
        found: &mut Vec<Response>,
        watch: &Watch,
    ) -> Result<()> {
        found.clear();
        match self {
            Self::Threshold(levels) => levels.find(window, buffer, found, watch),
            Self::Slope(finder) => finder.find(window, buffer, found, watch),
        }
    }
}
