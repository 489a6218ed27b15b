//! The segment lengths at which the fluctuation is measured, evenly spaced in their logarithm.

use super::profile::squared_times;

const MOST_SCALES: usize = 50;
const SMALLEST_SCALE: f64 = 5.0;

/// A value for each scale, in whole vectors.
pub(super) type ByScale = [f64; MOST_SCALES.next_multiple_of(8)];

/// A length of segments, with what would otherwise take a division in every window.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub(super) len: usize,
    /// The segments that fit the profile.
    pub(super) count: usize,
    pub(super) per_segment: f64,
    /// One over the heights in the segments, and over `len`³ − `len`.
    pub(super) per_square: f64,
    /// The slope of a segment whose [moment](super::profile::Sums::moment) is 1.
    pub(super) per_moment: f64,
    /// The logarithm of `len`, less that of the smallest.
    pub(super) logarithm: f64,
}

impl Scale {
    pub(super) fn new(len: usize, heights: usize) -> Self {
        let count = heights / len.max(1);
        Self {
            len,
            count,
            per_segment: (count as f64).recip(),
            per_square: (12.0 * squared_times(len) * (count * len) as f64).recip(),
            per_moment: 0.5 / squared_times(len),
            logarithm: (len as f64 / SMALLEST_SCALE).ln(),
        }
    }
}

/// The scales of the last profile.
#[derive(Default)]
pub(super) struct Scales {
    planned_for: (usize, usize),
    scales: Vec<Scale>,
}

impl Scales {
    /// For a profile of so many `heights`.
    pub(super) fn up_to(&mut self, largest: usize, heights: usize) -> &[Scale] {
        if self.planned_for != (largest, heights) {
            let ratio = largest as f64 / SMALLEST_SCALE;
            let len =
                |i| (SMALLEST_SCALE * ratio.powf(i as f64 / (MOST_SCALES - 1) as f64)).round();
            self.scales.clear();
            self.scales.extend((0..MOST_SCALES).map(|i| Scale::new(len(i) as usize, heights)));
            self.scales.dedup_by_key(|scale| scale.len);
            self.planned_for = (largest, heights);
        }
        &self.scales
    }
}
