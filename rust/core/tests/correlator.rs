//! The FFT for lagged products beside plain sums.

use painfeat_core::dsp::negacyclic::Correlator;
use painfeat_core::engine::watch::Watch;

fn products(correlator: &mut Correlator, values: &[f64]) -> Vec<f64> {
    let mut products = vec![0.0; values.len()];
    correlator.lagged_products(values, 0, &mut products, &Watch::default()).unwrap();
    products
}

#[test]
fn every_length_of_transform_equals_plain_sums_whatever_came_before() {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut used = Correlator::default();
    for len in (0..15).rev().flat_map(|bits| [1 << bits, (1 << bits) + 1, 3 << bits]) {
        let values = Vec::from_iter((0..len).map(|_| rng.f64() - 0.5));
        let found = products(&mut used, &values);
        assert_eq!(found, products(&mut Correlator::default(), &values));
        for lag in (0..len).step_by(len / 200 + 1).chain([len - 1]) {
            let expected: f64 = values.iter().zip(&values[lag..]).map(|(a, b)| a * b).sum();
            assert!((found[lag] - expected).abs() < 1e-13 * found[0], "lag {lag} of {len}");
        }
    }
}
