//! Estimates the squared distances from a few points to every word, in `f32`, with a known error.

use fearless_simd::{Simd, f32x16, prelude::*};

use crate::engine::reduce::dot;
use crate::engine::simd::vectorized;

/// With this many points at once, the sums fill the registers of AVX2.
pub(super) const POINTS: usize = 6;
/// The words are scored in panels of this many.
pub(super) const PANEL: usize = 16;

pub(super) type Scores = [f32; PANEL];

/// Words in some coordinates, of a size near 1.
pub(super) struct Screen {
    dims: usize,
    /// For each panel, the words' squared lengths, then −2 times each of their coordinates.
    panels: Vec<Scores>,
    longest: f64,
}

impl Screen {
    pub(super) fn new(words: &[f64], dims: usize) -> Self {
        let mut panels = vec![[0.0; PANEL]; (words.len() / dims).div_ceil(PANEL) * (dims + 1)];
        let mut longest: f64 = 0.0;
        vectorized!(simd => for (panel, words) in panels.chunks_mut(dims + 1).zip(words.chunks(PANEL * dims)) {
            // A lane without a word is infinitely far from every point.
            panel[0] = [f32::INFINITY; PANEL];
            for (lane, word) in (0..PANEL).zip(words.chunks_exact(dims)) {
                let squared = dot(simd, word, word);
                panel[0][lane] = squared as f32;
                panel[1..].iter_mut().zip(word).for_each(|(row, value)| row[lane] = (-2.0 * value) as f32);
                longest = longest.max(squared.sqrt());
            }
        });
        Self { dims, panels, longest }
    }

    pub(super) fn dims(&self) -> usize {
        self.dims
    }

    /// Scores each word by its squared distance from each point, less the point's squared length.
    /// `points` is laid out by dimension, and `scores` by panel.
    #[inline(always)]
    pub(super) fn score<S: Simd>(
        &self,
        simd: S,
        points: &[[f32; POINTS]],
        scores: &mut [[Scores; POINTS]],
    ) {
        for (panel, scores) in self.panels.chunks_exact(self.dims + 1).zip(scores) {
            let mut sums = [f32x16::load_array_ref(simd, &panel[0]); POINTS];
            for (row, coordinates) in panel[1..].iter().zip(points) {
                let row = f32x16::load_array_ref(simd, row);
                for (sum, &coordinate) in sums.iter_mut().zip(coordinates) {
                    *sum = row.mul_add(coordinate, *sum);
                }
            }
            for (sum, scores) in sums.iter().zip(scores) {
                sum.store_array(scores);
            }
        }
    }

    /// A score that no word exceeds if it is within `squared_distance` of the point.
    ///
    /// A sum of n products errs by less than n/2 epsilons of the sum of their sizes. Twice that,
    /// and some more, also covers the rounding of the inputs and of the bound itself.
    #[inline(always)]
    pub(super) fn bound(&self, squared_distance: f64, squared_length: f64) -> f32 {
        let sizes = (squared_length.sqrt() + self.longest).powi(2);
        let error = (self.dims + 8) as f64 * f64::from(f32::EPSILON) * sizes;
        (squared_distance - squared_length + error) as f32
    }
}
