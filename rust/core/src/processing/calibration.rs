//! Puts each feature against a subject's own first windows, and reads nothing of the future.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const FEWEST_WINDOWS: usize = 3;
/// Times that differ by no more seconds are the same.
pub(super) const SLACK: f64 = 1e-6;
/// A difference of this share of a feature's size is rounding.
const NEGLIGIBLE: f64 = 1e-9;

/// Which of a subject's usable windows tell their usual values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Calibration {
    /// The first that cover these seconds.
    Seconds(f64),
    /// Those of their first rest, which has this column and value among the labels.
    Rest(String, String),
}

/// When a rest starts and ends, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rest(pub [f64; 2]);

impl Rest {
    /// Whether a window with this start and end lies wholly in it.
    pub fn holds(&self, [start, end]: [f64; 2]) -> bool {
        start >= self.0[0] - SLACK && end <= self.0[1] + SLACK
    }
}

/// The running mean and spread of one feature, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
struct Usual {
    count: f64,
    mean: f64,
    squares: f64,
}

/// Takes one subject's usable windows in order: first to learn from, and then to calibrate.
#[derive(Clone, Debug)]
pub(super) struct Calibrator {
    /// The seconds to cover, or `None` for a rest.
    seconds: Option<f64>,
    features: Vec<Usual>,
    windows: usize,
    covered: f64,
    last: Option<[f64; 2]>,
    is_ready: bool,
}

impl Calibrator {
    /// For rows of this `width`.
    pub fn new(calibration: &Calibration, width: usize) -> Result<Self> {
        let seconds = match *calibration {
            Calibration::Seconds(seconds) if seconds > 0.0 => Some(seconds),
            Calibration::Seconds(seconds) => {
                return Err(Error::parameter("calibration", "above 0 seconds", seconds));
            }
            Calibration::Rest(..) => None,
        };
        let features = vec![Usual::default(); width];
        Ok(Self { seconds, features, windows: 0, covered: 0.0, last: None, is_ready: false })
    }

    /// Calibrates the row of a window with these `times` in place, and gives `true`. If the window
    /// comes before the calibration is over, its row becomes NaN instead, and is learned from if it
    /// `may_teach`. Only the windows of a rest may teach a calibration on that.
    pub fn calibrate(&mut self, row: &mut [f64], times: [f64; 2], may_teach: bool) -> bool {
        let is_over = self.seconds.map_or(!may_teach, |seconds| self.covered >= seconds - SLACK);
        self.is_ready |= is_over && self.windows >= FEWEST_WINDOWS;
        if self.is_ready {
            row.iter_mut()
                .zip(&self.features)
                .for_each(|(value, usual)| *value = usual.score(*value));
            return true;
        }
        if may_teach {
            self.learn(row, times);
        }
        row.fill(f64::NAN);
        false
    }

    fn learn(&mut self, row: &[f64], [start, end]: [f64; 2]) {
        // Overlapping seconds count once. A time that goes back is that of the next file.
        let counted_until = self.last.filter(|last| start > last[0]).map_or(0.0, |last| last[1]);
        self.covered += end - start.max(counted_until);
        (self.last, self.windows) = (Some([start, end]), self.windows + 1);
        for (usual, &value) in
            self.features.iter_mut().zip(row).filter(|(_, value)| value.is_finite())
        {
            let away = value - usual.mean;
            usual.count += 1.0;
            usual.mean += away / usual.count;
            usual.squares += away * (value - usual.mean);
        }
    }
}

impl Usual {
    /// z / sqrt(1 + z²), since a few calm windows understate how much a feature varies.
    fn score(&self, value: f64) -> f64 {
        let away = value - self.mean;
        if self.count == 0.0 {
            f64::NAN
        } else if away.abs() <= NEGLIGIBLE * self.mean.abs() {
            0.0
        } else {
            away / (self.squares / self.count + away * away).sqrt().max(1e-300)
        }
    }
}
