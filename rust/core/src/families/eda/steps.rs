//! What a window does from sample to sample: its differences and its local extrema.

use fearless_simd::{Simd, f64x4, i64x4, mask64x4, prelude::*};

use crate::engine::simd::vectorized;

const LANES: usize = 4;

/// Means over a window.
pub(super) struct Steps {
    /// Of the absolute differences of samples one apart.
    pub(super) diff1: f64,
    /// Of the absolute differences of samples two apart.
    pub(super) diff2: f64,
    /// Of the samples strictly above both neighbours, if there are any.
    pub(super) local_max: Option<f64>,
    /// Of the samples strictly below both neighbours, if there are any.
    pub(super) local_min: Option<f64>,
}

/// Reads at least three samples.
pub(super) fn steps(x: &[f64]) -> Steps {
    let inner = x.len() - 2;
    let (before, before_rest) = x[..inner].as_chunks();
    let (here, here_rest) = x[1..=inner].as_chunks();
    let (after, after_rest) = x[2..].as_chunks();
    let last_step = (x[inner + 1] - x[inner]).abs();
    vectorized!(simd => {
        let zero = f64x4::splat(simd, 0.0);
        let none = Selected { sum: zero, count: i64x4::splat(simd, 0) };
        let mut sums = Sums { diff1: zero, diff2: zero, maxima: none, minima: none };
        for ((before, here), after) in before.iter().zip(here).zip(after) {
            sums.add(simd, before, here, after);
        }
        // Unused lanes are zero, which gives no step and no peak.
        sums.add(simd, &padded(before_rest), &padded(here_rest), &padded(after_rest));
        Steps {
            diff1: (sums.diff1.reduce_sum() + last_step) / (inner + 1) as f64,
            diff2: sums.diff2.reduce_sum() / inner as f64,
            local_max: sums.maxima.mean(),
            local_min: sums.minima.mean(),
        }
    })
}

struct Sums<S: Simd> {
    diff1: f64x4<S>,
    diff2: f64x4<S>,
    maxima: Selected<S>,
    minima: Selected<S>,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    fn add(&mut self, simd: S, before: &[f64; LANES], here: &[f64; LANES], after: &[f64; LANES]) {
        let before = f64x4::load_array_ref(simd, before);
        let here = f64x4::load_array_ref(simd, here);
        let after = f64x4::load_array_ref(simd, after);
        self.diff1 += (here - before).abs();
        self.diff2 += (after - before).abs();
        self.maxima.add(here, here.simd_gt(before.max(after)));
        self.minima.add(here, here.simd_lt(before.min(after)));
    }
}

#[derive(Clone, Copy)]
struct Selected<S: Simd> {
    sum: f64x4<S>,
    count: i64x4<S>,
}

impl<S: Simd> Selected<S> {
    #[inline(always)]
    fn add(&mut self, values: f64x4<S>, selected: mask64x4<S>) {
        // A selected lane has all its bits set, which as an integer is −1.
        let selected = selected.to_vector();
        self.sum += f64x4::from_bits(values.to_bits() & selected.cast_unsigned());
        self.count -= selected;
    }

    #[inline(always)]
    fn mean(self) -> Option<f64> {
        let count = self.count.reduce_sum();
        let sum = self.sum.reduce_sum();
        (count > 0).then(|| sum / count as f64)
    }
}

fn padded(rest: &[f64]) -> [f64; LANES] {
    std::array::from_fn(|i| rest.get(i).copied().unwrap_or(0.0))
}
