//! When a window is long enough for the spectrum of its intervals.

use super::HRV;

/// The spectral columns that are wanted.
#[derive(Clone)]
pub(crate) struct Bands {
    wanted: Vec<&'static str>,
    is_strict: bool,
}

impl Bands {
    /// Those among some `columns`. If it `is_strict`, a window that is too short gives none.
    pub(crate) fn among(columns: impl Iterator<Item = &'static str>, is_strict: bool) -> Self {
        let is_band = |name: &&str| HRV.least_seconds.iter().any(|(band, _)| band == name);
        Self { wanted: columns.filter(is_band).collect(), is_strict }
    }

    /// Whether a window of these `seconds` gives any.
    pub(super) fn are_measured_in(&self, seconds: f64) -> bool {
        self.wanted.iter().any(|band| !self.refuses(band, seconds))
    }

    /// Makes those NaN that such a window does not give, in a whole row of [`HRV`].
    pub(super) fn blank_short(&self, row: &mut [f64], seconds: f64) {
        for (value, feature) in row.iter_mut().zip(HRV.features) {
            if self.refuses(feature.name, seconds) {
                *value = f64::NAN;
            }
        }
    }

    fn refuses(&self, column: &str, seconds: f64) -> bool {
        self.is_strict && HRV.is_too_short(column, seconds)
    }
}
