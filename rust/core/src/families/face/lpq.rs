//! The filters of local phase quantisation.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::sync::LazyLock;

use nalgebra::{DMatrix, SymmetricEigen};

use super::Bank;

const FILTERS: usize = 8;
/// The four lowest frequencies, in cycles a window, down and across. Each has two filters.
const FREQUENCIES: [(f64, f64); FILTERS / 2] = [(0.0, 1.0), (1.0, 0.0), (1.0, 1.0), (1.0, -1.0)];
/// The correlation that neighbouring pixels are taken to have.
const CORRELATION: f64 = 0.9;

/// For windows of 3 and 5 pixels.
pub(super) static BANKS: LazyLock<[Bank; 2]> = LazyLock::new(|| [bank(3), bank(5)]);

/// The real and imaginary parts of the low frequencies, decorrelated.
fn bank(side: usize) -> Bank {
    let from_centre = |place: usize| place as f64 - (side / 2) as f64;
    let pixels: Vec<_> =
        (0..side * side).map(|i| (from_centre(i / side), from_centre(i % side))).collect();
    let waves: [Vec<f64>; FILTERS] = from_fn(|filter| {
        let (down, across) = FREQUENCIES[filter / 2];
        let part = if filter % 2 == 0 { f64::cos } else { f64::sin };
        pixels.iter().map(|(y, x)| part(-TAU * (down * y + across * x) / side as f64)).collect()
    });

    // This nudge separates two pairs of equal eigenvalues, as in the authors' code.
    let nudge = |filter: usize| 1.0 + 1e-6 * (FILTERS - 1 - filter) as f64;
    let covariance = |a: usize, b: usize| {
        let mut sum = 0.0;
        for (weight, (y, x)) in waves[a].iter().zip(&pixels) {
            for (other_weight, (other_y, other_x)) in waves[b].iter().zip(&pixels) {
                sum += weight * other_weight * CORRELATION.powf((y - other_y).hypot(x - other_x));
            }
        }
        sum * nudge(a) * nudge(b)
    };
    let SymmetricEigen { eigenvalues: variances, eigenvectors: mixtures } =
        DMatrix::from_fn(FILTERS, FILTERS, covariance).symmetric_eigen();
    let mut order: [usize; FILTERS] = from_fn(|filter| filter);
    order.sort_by(|&a, &b| variances[b].total_cmp(&variances[a]));

    let mut weights = Vec::new();
    for mixture in order.map(|filter| mixtures.column(filter)) {
        // An eigenvector's sign is arbitrary, so its largest part is made positive.
        let largest = mixture[mixture.iamax()];
        let weight = |pixel: usize| -> f64 {
            mixture.iter().zip(&waves).map(|(share, wave)| share * wave[pixel]).sum()
        };
        // LPQ convolves and a bank correlates, so the filter is flipped.
        weights.extend((0..pixels.len()).rev().map(|pixel| largest.signum() * weight(pixel)));
    }
    Bank::new(&weights, side, false).expect("these are eight finite squares")
}
