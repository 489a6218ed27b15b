//! What a window does from sample to sample: its differences and its local extrema.

use fearless_simd::{Simd, prelude::*};

use crate::engine::simd::{has_masks, prefetch_next_window, vectorized};
use crate::engine::window::Window;

/// Means over a window, times its [scale](Window::scale).
pub struct Steps {
    /// Of the absolute differences of samples one apart.
    pub diff1: f64,
    /// Of the absolute differences of samples two apart.
    pub diff2: f64,
    /// Of the samples strictly above both neighbours, if there are any.
    pub local_max: Option<f64>,
    /// Of the samples strictly below both neighbours, if there are any.
    pub local_min: Option<f64>,
}

/// Reads at least ten samples.
pub fn steps(window: &Window) -> Steps {
    vectorized!(simd => steps_with(simd, window.samples, window.scale))
}

#[inline(always)]
fn steps_with<S: Simd>(simd: S, x: &[f64], scale: f64) -> Steps {
    let inner = x.len() - 2;
    let width = S::f64s::LEN;
    let zero = S::f64s::splat(simd, 0.0);
    // The compiler makes two instructions of a masked addition if it knows that the step is 1.
    let one = std::hint::black_box(1);
    let none = Selected { sum: zero, count: S::i64s::splat(simd, 0), one };
    let mut sums = Sums::<S> { scale, diff1: zero, diff2: zero, maxima: none, minima: none };
    let [before, here, after] = [0, 1, 2].map(|lag| x[lag..][..inner].chunks_exact(width));
    let seen = width - here.remainder().len();
    for ((before, here), after) in before.zip(here).zip(after) {
        prefetch_next_window(simd, before, x.len());
        sums.add(
            S::f64s::from_slice(simd, before),
            S::f64s::from_slice(simd, here),
            S::f64s::from_slice(simd, after),
        );
    }
    // The last vectors overlap those before. Zeros in the lanes seen give no step and no peak.
    let is_new = S::f64s::from_fn(simd, |lane| lane as f64).simd_ge(seen as f64);
    let last = &x[inner - width..];
    sums.add(
        is_new.select(S::f64s::from_slice(simd, &last[..width]), zero),
        is_new.select(S::f64s::from_slice(simd, &last[1..=width]), zero),
        is_new.select(S::f64s::from_slice(simd, &last[2..]), zero),
    );
    Steps {
        diff1: (sums.diff1.reduce_sum() + (x[inner + 1] - x[inner]).abs() * scale)
            / (inner + 1) as f64,
        diff2: sums.diff2.reduce_sum() / inner as f64,
        local_max: sums.maxima.mean(),
        local_min: sums.minima.mean(),
    }
}

struct Sums<S: Simd> {
    scale: f64,
    diff1: S::f64s,
    diff2: S::f64s,
    maxima: Selected<S>,
    minima: Selected<S>,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    fn add(&mut self, before: S::f64s, here: S::f64s, after: S::f64s) {
        let (lower, higher) = (before.min(after), before.max(after));
        self.diff1 = (here - before).abs().mul_add(self.scale, self.diff1);
        self.diff2 = (higher - lower).mul_add(self.scale, self.diff2);
        self.maxima.add(here, self.scale, here.simd_gt(higher));
        self.minima.add(here, self.scale, here.simd_lt(lower));
    }
}

#[derive(Clone, Copy)]
struct Selected<S: Simd> {
    sum: S::f64s,
    count: S::i64s,
    one: i64,
}

impl<S: Simd> Selected<S> {
    #[inline(always)]
    fn add(&mut self, values: S::f64s, scale: f64, selected: S::mask64s) {
        if has_masks::<S>() {
            self.sum = selected.select(values.mul_add(scale, self.sum), self.sum);
            self.count = selected.select(self.count + self.one, self.count);
            return;
        }
        // A selected lane has all its bits set, which as an integer is −1.
        let selected = selected.to_vector();
        self.sum = S::f64s::from_bits(values.to_bits() & selected.cast_unsigned())
            .mul_add(scale, self.sum);
        self.count -= selected;
    }

    #[inline(always)]
    fn mean(self) -> Option<f64> {
        let count = self.count.reduce_sum();
        let sum = self.sum.reduce_sum();
        (count > 0).then(|| sum / count as f64)
    }
}
