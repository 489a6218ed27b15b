//! k-means codebooks and nearest-word search, for vectors of any origin.

mod kmeans;
mod nearest;
mod screen;
mod subspace;

pub use kmeans::{Fit, Training, fit};
pub use nearest::{Codebook, Match, Searcher};

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// Squared distances of vectors within these sizes neither overflow nor vanish.
const SIZES: std::ops::RangeInclusive<f64> = 1e-100..=1e100;

/// Finite vectors of one length, one after another.
#[derive(Clone, Copy, Debug)]
pub struct Vectors<'a> {
    values: &'a [f64],
    dims: usize,
    /// The largest absolute value.
    size: f64,
}

impl<'a> Vectors<'a> {
    /// Checks the values. Errors call them `name`.
    pub fn new(name: &'static str, values: &'a [f64], dims: usize) -> Result<Self> {
        if dims == 0 || !values.len().is_multiple_of(dims) {
            return Err(Error::parameter(
                name,
                "whole vectors of at least one value",
                (values.len(), dims),
            ));
        }
        if values.is_empty() {
            return Ok(Self { values, dims, size: 0.0 });
        }
        let Some(extent) = Window::screen(values, &Watch::default())? else {
            let row = values.iter().take_while(|value| value.is_finite()).count() / dims;
            return Err(Error::parameter(
                name,
                "finite",
                format_args!("NaN or infinity in row {row}"),
            ));
        };
        let size = extent.max.max(-extent.min);
        if size != 0.0 && !SIZES.contains(&size) {
            return Err(Error::parameter(name, format!("of a size in {SIZES:?}"), size));
        }
        Ok(Self { values, dims, size })
    }

    /// The number of vectors.
    pub fn count(&self) -> usize {
        self.values.len() / self.dims
    }

    fn get(&self, index: usize) -> &'a [f64] {
        &self.values[index * self.dims..][..self.dims]
    }

    /// The number of values in each vector.
    pub fn dims(&self) -> usize {
        self.dims
    }

    pub(crate) fn iter(&self) -> std::slice::ChunksExact<'a, f64> {
        self.values.chunks_exact(self.dims)
    }
}

/// The measure that decides every match; all else only rules words out.
#[inline(always)]
fn squared_distance<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks(), b.as_chunks());
    let mut sum = f64x8::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        let difference = f64x8::load_array_ref(simd, a) - f64x8::load_array_ref(simd, b);
        sum = difference.mul_add(difference, sum);
    }
    a_rest.iter().zip(b_rest).fold(sum.reduce_sum(), |sum, (a, b)| sum + (a - b) * (a - b))
}
