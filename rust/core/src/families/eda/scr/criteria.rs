//! The slope detector's thresholds and times, for the points of one rate.

use super::at_least_zero;
use super::smooth::is_smoothed;
use super::trace::stride;
use crate::Result;
use crate::engine::error::check_rate;

/// No rule looks back by more seconds than these.
const MEMORY_SECONDS: f64 = 20.0;
/// A rise's foot is its lowest slope in this many seconds before it became steep. The recovery of
/// earlier responses is measured over as many before the foot.
const FOOT_SECONDS: f64 = 2.0;
/// The noise and the trend are measured over this many seconds before a foot.
const NOISE_SECONDS: f64 = 8.0;
/// Two responses are steepest at least this many seconds apart.
const APART_SECONDS: f64 = 1.0;
/// A rise that lasts longer than this can be drift, which is up to that many times the least slope.
const LONGEST_RISE_SECONDS: f64 = 6.0;
const DRIFT_FACTOR: f64 = 1.5;
/// After the smoothing, a slope that leaps takes these seconds and these points from a fifth of
/// its gain to half of it.
const BLUR_SECONDS: f64 = 0.145;
const BLUR_POINTS: f64 = 0.45;

/// What a rise must reach, at one rate. Sizes are in µS, and times in points.
#[derive(Clone, Copy)]
pub(super) struct Criteria {
    pub min_amplitude: f64,
    pub onset_step: f64,
    pub min_step: f64,
    /// The samples from one point to the next.
    pub stride: usize,
    pub seconds_per_point: f64,
    /// How far the smoothing spreads the start of a sudden rise.
    pub blur: f64,
    /// The times that the constants state.
    pub foot_points: usize,
    pub noise_points: usize,
    pub apart: usize,
    pub longest_rise: usize,
    /// How many points before the latest the rules can read.
    pub memory: usize,
}

impl Criteria {
    /// From the thresholds of [`Detector::Slope`](super::Detector::Slope).
    pub fn new(fs: f64, min_amplitude: f64, onset_slope: f64, min_slope: f64) -> Result<Self> {
        let min_amplitude = at_least_zero("min_amplitude", min_amplitude)?;
        let onset_slope = at_least_zero("onset_slope", onset_slope)?;
        let min_slope = at_least_zero("min_slope", min_slope)?;
        check_rate(fs)?;
        let stride = stride(fs);
        let points_per_second = fs / stride as f64;
        Ok(Self {
            min_amplitude,
            onset_step: onset_slope / points_per_second,
            min_step: min_slope / points_per_second,
            stride,
            seconds_per_point: points_per_second.recip(),
            blur: if is_smoothed(fs) {
                BLUR_POINTS.hypot(BLUR_SECONDS * points_per_second)
            } else {
                0.0
            },
            foot_points: (FOOT_SECONDS * points_per_second).round() as usize,
            noise_points: (NOISE_SECONDS * points_per_second) as usize,
            apart: (APART_SECONDS * points_per_second).ceil() as usize,
            longest_rise: (LONGEST_RISE_SECONDS * points_per_second) as usize,
            memory: ((MEMORY_SECONDS * points_per_second) as usize).max(2),
        })
    }

    pub fn seconds(&self, points: usize) -> f64 {
        points as f64 * self.seconds_per_point
    }

    /// The oldest point that may be read at this one.
    pub fn oldest(&self, now: usize) -> usize {
        now.saturating_sub(self.memory)
    }

    /// A rise is followed once its step is above this.
    pub fn steep_step(&self) -> f64 {
        self.min_step.max(self.onset_step)
    }

    /// The largest step that drift is taken to have.
    pub fn steepest_drift(&self) -> f64 {
        DRIFT_FACTOR * self.min_step
    }
}
