//! What a window does from sample to sample: its differences and its local extrema.

use fearless_simd::{Simd, f64x4, prelude::*};

use crate::simd::vectorized;
use crate::window::Window;

const LANES: usize = 4;

/// Means over a window, all times its scale.
pub(super) struct Steps {
    /// Of |x[i + 1] − x[i]|.
    pub(super) diff1: f64,
    /// Of |x[i + 2] − x[i]|.
    pub(super) diff2: f64,
    /// Of the samples strictly above both neighbours, if there are any.
    pub(super) local_max: Option<f64>,
    /// Of the samples strictly below both neighbours, if there are any.
    pub(super) local_min: Option<f64>,
}

/// Reads a window of at least three samples.
pub(super) fn steps(window: &Window) -> Steps {
    let (x, scale) = (window.samples, window.scale);
    let inner = x.len() - 2;
    let (before, here, after) = (&x[..inner], &x[1..=inner], &x[2..]);
    let [diff1, diff2, max_sum, max_count, min_sum, min_count] = vectorized!(simd => {
        let mut sums = [f64x4::splat(simd, 0.0); 6];
        let [(a, a_rest), (b, b_rest), (c, c_rest)] = [before, here, after].map(<[f64]>::as_chunks::<LANES>);
        for ((a, b), c) in a.iter().zip(b).zip(c) {
            add_triples(simd, &mut sums, [a, b, c], scale);
        }
        // Three zeros in a row add nothing to any sum.
        add_triples(simd, &mut sums, [&padded(a_rest), &padded(b_rest), &padded(c_rest)], scale);
        sums.map(|lanes| lanes.to_array().iter().sum::<f64>())
    });
    let last_step = (x[inner + 1] * scale - x[inner] * scale).abs();
    Steps {
        diff1: (diff1 + last_step) / (inner + 1) as f64,
        diff2: diff2 / inner as f64,
        local_max: (max_count > 0.0).then(|| max_sum / max_count),
        local_min: (min_count > 0.0).then(|| min_sum / min_count),
    }
}

#[inline(always)]
fn add_triples<S: Simd>(
    simd: S,
    sums: &mut [f64x4<S>; 6],
    triples: [&[f64; LANES]; 3],
    scale: f64,
) {
    let [diff1, diff2, max_sum, max_count, min_sum, min_count] = sums;
    let before = f64x4::load_array_ref(simd, triples[0]) * scale;
    let here = f64x4::load_array_ref(simd, triples[1]) * scale;
    let after = f64x4::load_array_ref(simd, triples[2]) * scale;
    *diff1 += (here - before).abs();
    *diff2 += (after - before).abs();
    let (one, zero) = (f64x4::splat(simd, 1.0), f64x4::splat(simd, 0.0));
    let is_max = here.simd_gt(before.max(after)).select(one, zero);
    let is_min = here.simd_lt(before.min(after)).select(one, zero);
    *max_sum = here.mul_add(is_max, *max_sum);
    *min_sum = here.mul_add(is_min, *min_sum);
    *max_count += is_max;
    *min_count += is_min;
}

fn padded(rest: &[f64]) -> [f64; LANES] {
    std::array::from_fn(|i| rest.get(i).copied().unwrap_or(0.0))
}
