//! The segment lengths at which the fluctuation is measured, evenly spaced in their logarithm.

pub(super) const MOST_SCALES: usize = 50;
const SMALLEST_SCALE: f64 = 5.0;

/// The segment lengths up to a largest one, with their logarithms.
#[derive(Default)]
pub(super) struct Scales {
    largest: usize,
    scales: Vec<(usize, f64)>,
}

impl Scales {
    pub(super) fn up_to(&mut self, largest: usize) -> &[(usize, f64)] {
        if self.largest != largest {
            let ratio = largest as f64 / SMALLEST_SCALE;
            let scale =
                |i| (SMALLEST_SCALE * ratio.powf(i as f64 / (MOST_SCALES - 1) as f64)).round();
            self.scales =
                (0..MOST_SCALES).map(scale).map(|scale| (scale as usize, scale.ln())).collect();
            self.scales.dedup();
            self.largest = largest;
        }
        &self.scales
    }
}
