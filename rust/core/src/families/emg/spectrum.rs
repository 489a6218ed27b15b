//! What the periodogram of a window says.

use fearless_simd::{f64x8, prelude::*};

use crate::dsp::logarithm::ln;
use crate::engine::reduce::{extent, line};
use crate::engine::search::{first_at_least, first_largest};
use crate::engine::simd::vectorized;

/// Frequencies in bins.
pub(super) struct Spectrum {
    pub(super) mode: f64,
    pub(super) mean: f64,
    pub(super) median: f64,
    /// The outermost bins with half the largest power.
    pub(super) edges: [f64; 2],
}

/// The power above frequency zero, given that from zero to half the rate of `n` samples.
pub(super) fn one_sided(power: &mut [f64], n: usize) -> &[f64] {
    if n.is_multiple_of(2) {
        power[n / 2] /= 2.0; // The others also stand for their negative frequencies.
    }
    &power[1..]
}

impl Spectrum {
    pub(super) fn of(power: &[f64]) -> Self {
        let total = extent(power).sum;
        let bin = |index: Option<usize>| {
            index.filter(|_| total > 0.0).map_or(f64::NAN, |i| (i + 1) as f64)
        };
        let mode = first_largest(power);
        let is_strong = |&value: &f64| value >= power[mode] / 2.0;
        let mut below = 0.0;
        let median = power.iter().position(|value| {
            below += value;
            below >= total / 2.0
        });
        Self {
            mode: bin(Some(mode)),
            mean: centroid(power),
            median: bin(median),
            edges: [
                bin(first_at_least(power, 0, power[mode] / 2.0)),
                bin(power.iter().rposition(is_strong)),
            ],
        }
    }
}

/// The mean of the places from 1, weighted by `power`. The line through it has the same.
fn centroid(power: &[f64]) -> f64 {
    let count = power.len() as f64;
    let (mean, slope) = line(power, (1.0, 0.0));
    (count + 1.0) / 2.0 + slope * (count * count - 1.0) / (12.0 * mean)
}

/// The entropy in nats of some weights, or NaN if all are zero.
pub(super) fn entropy(weights: &[f64]) -> f64 {
    let total = extent(weights).sum;
    let (blocks, rest) = weights.as_chunks();
    let mut last = [0.0; 8];
    last[..rest.len()].copy_from_slice(rest);
    vectorized!(simd => {
        let mut sums = f64x8::splat(simd, 0.0);
        for block in blocks.iter().chain([&last]) {
            let shares = f64x8::load_array_ref(simd, block) / total;
            sums -= shares * ln(shares);
        }
        sums.reduce_sum()
    })
}
