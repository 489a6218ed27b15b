//! A few coordinates in which distances are never larger than in full, and on smooth data hardly
//! smaller.

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::reduce::dot;
use crate::engine::simd::vectorized;

/// Orthonormal axes, and last the length of what they leave over.
pub(super) const COORDINATES: usize = 16;

pub(super) struct Subspace {
    /// For each dimension, its share in each axis. Unused axes are zero.
    axes: Vec<[f64; COORDINATES]>,
}

impl Subspace {
    /// Takes for each axis what the earlier ones leave of the vector that they explain worst.
    /// That is nearly as good as principal axes, and any orthonormal axes keep the search exact.
    pub(super) fn spanning(vectors: &[f64], dims: usize) -> Self {
        let mut rests = vectors.to_vec();
        let mut axes: Vec<Vec<f64>> = Vec::new();
        vectorized!(simd => while axes.len() < COORDINATES - 1 {
            let mut worst = &rests[..dims];
            let mut largest = 0.0;
            for rest in rests.chunks_exact(dims) {
                let squared = dot(simd, rest, rest);
                if squared > largest {
                    (worst, largest) = (rest, squared);
                }
            }
            // The vectors are about 1 long, so a much shorter remainder is rounding error, not a
            // direction.
            if largest < 1e-16 {
                break;
            }
            let mut axis = worst.to_vec();
            for earlier in &axes {
                take_out(simd, &mut axis, earlier);
            }
            let length = dot(simd, &axis, &axis).sqrt();
            axis.iter_mut().for_each(|value| *value /= length);
            for rest in rests.chunks_exact_mut(dims) {
                take_out(simd, rest, &axis);
            }
            axes.push(axis);
        });
        let shares =
            |dim: usize| std::array::from_fn(|i| axes.get(i).map_or(0.0, |axis| axis[dim]));
        Self { axes: (0..dims).map(shares).collect() }
    }

    #[inline(always)]
    pub(super) fn project<S: Simd>(&self, simd: S, vector: &[f64]) -> [f64; COORDINATES] {
        let mut sums = [f64x8::splat(simd, 0.0); COORDINATES / 8];
        for (shares, &value) in self.axes.iter().zip(vector) {
            for (sum, shares) in sums.iter_mut().zip(shares.as_chunks().0) {
                *sum = f64x8::load_array_ref(simd, shares).mul_add(value, *sum);
            }
        }
        let mut coordinates = [0.0; COORDINATES];
        let mut left_over = dot(simd, vector, vector);
        for (part, sum) in coordinates.as_chunks_mut().0.iter_mut().zip(sums) {
            sum.store_array(part);
            left_over -= (sum * sum).reduce_sum();
        }
        coordinates[COORDINATES - 1] = left_over.max(0.0).sqrt();
        coordinates
    }
}

#[inline(always)]
fn take_out<S: Simd>(simd: S, vector: &mut [f64], axis: &[f64]) {
    let along = dot(simd, vector, axis);
    vector.iter_mut().zip(axis).for_each(|(value, axis)| *value -= along * axis);
}
