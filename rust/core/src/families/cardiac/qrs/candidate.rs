//! A sharp place of an ECG, which later steps accept as a beat or reject.

/// A place that may be a beat.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// In seconds.
    pub time: f64,
    pub block: usize,
    pub sharpness: f64,
    /// The RMS of the first difference, under the same window.
    pub steepness: f64,
}

impl Candidate {
    /// Grows with the wave's width, whatever its height.
    pub(super) fn width(&self) -> f64 {
        self.steepness / self.sharpness
    }
}
