//! What the periodogram of a window says.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use crate::engine::reduce::{extent, line};
use crate::engine::search::{first_at_least, first_largest};
use crate::engine::simd::{WHOLE, vectorized};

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
    let mut sums = [0.0; 64];
    vectorized!(_ => for weights in weights.chunks(sums.len()) {
        for (sum, weight) in sums.iter_mut().zip(weights) {
            let share = weight / total;
            *sum -= share * logarithm(share);
        }
    });
    extent(&sums).sum
}

/// The natural logarithm of a normal number, and about −709 for a smaller one. Unlike `f64::ln`,
/// this vectorises.
#[inline(always)]
fn logarithm(value: f64) -> f64 {
    // The value is a power of two times a number from √½ to √2.
    let one = 1f64.to_bits();
    let exponent = value.to_bits().wrapping_add(one - FRAC_1_SQRT_2.to_bits()) >> 52;
    let near_one = f64::from_bits(value.to_bits().wrapping_add(one).wrapping_sub(exponent << 52));
    let power = f64::from_bits(WHOLE.to_bits() | exponent) - (WHOLE + 1023.0);
    // The series of 2·artanh, whose later terms are below rounding.
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let series =
        (0..10).rev().fold(0.0, |sum, k| sum * (ratio * ratio) + 2.0 / f64::from(2 * k + 1));
    power * LN_2 + ratio * series
}

#[cfg(test)]
mod tests {
    use super::logarithm;

    #[test]
    fn the_logarithm_is_the_usual_one() {
        assert_eq!((logarithm(1.0), 0.0 * logarithm(0.0)), (0.0, 0.0));
        for value in (1..70_000).map(|step| 0.99f64.powi(step)) {
            assert!((logarithm(value) / value.ln() - 1.0).abs() < 1e-15, "{value}");
        }
    }
}
