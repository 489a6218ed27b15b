//! What the periodogram of a window says.

use crate::engine::reduce::extent;
use crate::engine::search::first_largest;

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
        let total: f64 = power.iter().sum();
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
            mean: power.iter().zip(1u32..).map(|(value, i)| value * f64::from(i)).sum::<f64>()
                / total,
            median: bin(median),
            edges: [bin(power.iter().position(is_strong)), bin(power.iter().rposition(is_strong))],
        }
    }
}

/// The entropy in nats of some weights, or NaN if all are zero.
pub(super) fn entropy(weights: &[f64]) -> f64 {
    let total = extent(weights).sum;
    let shares = weights.iter().map(|weight| weight / total).filter(|&share| share != 0.0);
    shares.map(|share| -share * share.ln()).sum()
}
