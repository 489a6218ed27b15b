//! The eigenvalues and eigenvectors of a small symmetric matrix: Householder's reflections make it
//! tridiagonal, and the QL algorithm with implicit shifts makes that diagonal.
//!
//! All work is on whole rows, which vectorises.

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::reduce::dot;
use crate::engine::simd::vectorized;

/// QL needs two or three sweeps for an eigenvalue. This limit only rules out an endless loop.
const MOST_SWEEPS: usize = 64;

/// Rows are worked on from a multiple of this, as whole vectors are faster than fewer values.
const ALIGNMENT: usize = 16;

/// A symmetric matrix that is zero but for these. The last of `beside` is 0.
struct Tridiagonal<const N: usize> {
    diagonal: [f64; N],
    beside: [f64; N],
}

/// Gives the eigenvalues in no order, and writes the unit eigenvector of each as a row of
/// `vectors`. Both matrices have `N` rows, and `matrix` is used up.
pub(super) fn decompose<const N: usize>(
    matrix: &mut [[f64; N]],
    vectors: &mut [[f64; N]],
) -> [f64; N] {
    const { assert!(N.is_multiple_of(8), "rows are whole vectors") };
    let largest =
        (0..N).map(|i| matrix[i].iter().map(|value| value.abs()).sum()).fold(0.0, f64::max);
    let negligible = f64::EPSILON * largest / N as f64;
    let mut tridiagonal = reflect_to_tridiagonal(matrix, negligible);
    multiply_reflections(matrix, vectors);
    for first in 0..N {
        for _ in 0..MOST_SWEEPS {
            let is_coupled = |beside: &&f64| beside.abs() > negligible;
            let coupled = tridiagonal.beside[first..].iter().take_while(is_coupled).count();
            if coupled == 0 {
                break;
            }
            tridiagonal.sweep(first, first + coupled, vectors);
        }
    }
    tridiagonal.diagonal
}

/// Step k clears row k beyond the place beside its diagonal, by the reflection I − v·vᵀ. It leaves
/// v in that row's place.
fn reflect_to_tridiagonal<const N: usize>(
    matrix: &mut [[f64; N]],
    negligible: f64,
) -> Tridiagonal<N> {
    let (mut diagonal, mut beside) = ([0.0; N], [0.0; N]);
    vectorized!(simd => for k in 0..N {
        let (done, rest) = matrix.split_at_mut(k + 1);
        let v = &mut done[k];
        diagonal[k] = v[k];
        v[..=k].fill(0.0);
        let length = dot(simd, v, v).sqrt();
        if length <= negligible {
            v.fill(0.0);
            continue;
        }
        beside[k] = -length.copysign(v[k + 1]);
        let scale = (length * (length + v[k + 1].abs())).sqrt().recip();
        v[k + 1] -= beside[k];
        v.iter_mut().for_each(|value| *value *= scale);

        // Reflecting the rest A from both sides takes v·wᵀ + w·vᵀ from it.
        let first = k / ALIGNMENT * ALIGNMENT;
        let mut w = [0.0; N];
        for (w, row) in w[k + 1..].iter_mut().zip(&*rest) {
            *w = dot(simd, &row[first..], &v[first..]);
        }
        let along = dot(simd, v, &w) / 2.0;
        w.iter_mut().zip(&*v).for_each(|(w, v)| *w -= along * v);
        for (i, row) in (k + 1..).zip(rest) {
            add_multiple(simd, &mut row[first..], -v[i], &w[first..]);
            add_multiple(simd, &mut row[first..], -w[i], &v[first..]);
        }
    });
    Tridiagonal { diagonal, beside }
}

/// Writes the product of the reflections, whose rows are the axes of the tridiagonal matrix.
fn multiply_reflections<const N: usize>(reflections: &[[f64; N]], product: &mut [[f64; N]]) {
    for (i, row) in product.iter_mut().enumerate() {
        row.fill(0.0);
        row[i] = 1.0;
    }
    vectorized!(simd => for k in (0..N - 1).rev() {
        let first = k / ALIGNMENT * ALIGNMENT;
        let v = &reflections[k][first..];
        for row in &mut product[k + 1..] {
            let along = dot(simd, &row[first..], v);
            add_multiple(simd, &mut row[first..], -along, v);
        }
    });
}

#[inline(always)]
fn add_multiple<S: Simd>(simd: S, sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sums, values) in sums.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0) {
        let values = f64x8::load_array_ref(simd, values);
        values.mul_add(factor, f64x8::load_array_ref(simd, sums)).store_array(sums);
    }
}

impl<const N: usize> Tridiagonal<N> {
    /// One step of QL on the rows from `first` to `last`, which shrinks `beside[first]`. Each of
    /// its rotations turns two of the `vectors` too.
    fn sweep(&mut self, first: usize, last: usize, vectors: &mut [[f64; N]]) {
        let Self { diagonal, beside } = self;
        // Wilkinson's shift: the nearer eigenvalue of the first two rows.
        let slope = (diagonal[first + 1] - diagonal[first]) / (2.0 * beside[first]);
        let shift = diagonal[first] - beside[first] / (slope + slope.hypot(1.0).copysign(slope));

        let mut pivot = diagonal[last] - shift;
        let (mut sine, mut cosine, mut moved) = (1.0, 1.0, 0.0);
        vectorized!(simd => for i in (first..last).rev() {
            let (bulge, coupling) = (sine * beside[i], cosine * beside[i]);
            let length = (bulge * bulge + pivot * pivot).sqrt();
            beside[i + 1] = length;
            (sine, cosine) = if length > 0.0 { (bulge / length, pivot / length) } else { (0.0, 1.0) };
            let below = diagonal[i + 1] - moved;
            let spread = (diagonal[i] - below) * sine + 2.0 * cosine * coupling;
            moved = sine * spread;
            diagonal[i + 1] = below + moved;
            pivot = cosine * spread - coupling;

            let [upper, lower] = vectors.get_disjoint_mut([i, i + 1]).expect("they are two rows");
            for (upper, lower) in upper.as_chunks_mut().0.iter_mut().zip(lower.as_chunks_mut().0) {
                let (a, b) = (f64x8::load_array_ref(simd, upper), f64x8::load_array_ref(simd, lower));
                a.mul_add(cosine, b * -sine).store_array(upper);
                a.mul_add(sine, b * cosine).store_array(lower);
            }
        });
        diagonal[first] -= moved;
        beside[first] = pivot;
        beside[last] = 0.0;
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    const N: usize = 24;

    /// Checks that the vectors are orthonormal, and give the matrix back with their values.
    fn assert_decomposes(matrix: [[f64; N]; N]) {
        let mut vectors = [[0.0; N]; N];
        let values = decompose(&mut matrix.clone(), &mut vectors);
        let size = values.iter().fold(0.0, |size, value| value.abs().max(size));
        for (i, j) in (0..N * N).map(|place| (place / N, place % N)) {
            let overlap: f64 = (0..N).map(|k| vectors[i][k] * vectors[j][k]).sum();
            let rebuilt: f64 = (0..N).map(|k| vectors[k][i] * values[k] * vectors[k][j]).sum();
            assert!((overlap - f64::from(i == j)).abs() < 1e-13);
            assert!((rebuilt - matrix[i][j]).abs() <= 1e-13 * size);
        }
    }

    #[test]
    fn covariances_of_any_rank_are_decomposed() {
        let mut rng = fastrand::Rng::with_seed(0);
        for rank in [0, 1, 2, 7, N, 100] {
            let points: Vec<[f64; N]> = (0..rank).map(|_| from_fn(|_| rng.f64() - 0.5)).collect();
            assert_decomposes(from_fn(|i| from_fn(|j| points.iter().map(|x| x[i] * x[j]).sum())));
        }
    }

    #[test]
    fn equal_close_and_graded_eigenvalues_are_decomposed() {
        assert_decomposes([[1.0; N]; N]);
        assert_decomposes(from_fn(|i| from_fn(|j| f64::from(i == j))));
        assert_decomposes(from_fn(|i| from_fn(|j| f64::from(i.abs_diff(j) == 1))));
        assert_decomposes(from_fn(|i| from_fn(|j| 1.0 / (1 + i + j) as f64)));
        assert_decomposes(from_fn(|i| from_fn(|j| 1e-7f64.powi((i + j) as i32))));
    }
}
