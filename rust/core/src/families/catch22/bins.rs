//! The bins of a histogram, with the edges that each edition gives them.

use super::Edition;

/// Equal bins from a lowest to a highest value.
#[derive(Clone, Copy)]
pub(super) struct Bins {
    pub(super) low: f64,
    high: f64,
    pub(super) count: usize,
    pub(super) width: f64,
    /// Edition 1.0 lowers the edges a little, so that values on a lattice stay clear of them.
    pub(super) shift: f64,
}

impl Bins {
    pub(super) fn new(low: f64, high: f64, count: usize, edition: Edition) -> Self {
        let width = (high - low) / count as f64;
        let shift = match edition {
            Edition::V1_0 => 1e-6 * width,
            Edition::V0_4 => 0.0,
        };
        Self { low, high, count, width, shift }
    }

    pub(super) fn edge(&self, index: usize) -> f64 {
        if index == self.count {
            self.high + self.shift
        } else {
            self.low + index as f64 * self.width - self.shift
        }
    }

    pub(super) fn centre(&self, index: usize) -> f64 {
        (self.edge(index) + self.edge(index + 1)) / 2.0
    }
}
