//! The FIR kernel, and the Hilbert transform that stands on it, against plain twins.

use painfeat_core::dsp::fir::correlate;
use painfeat_core::dsp::hilbert::Hilbert;
use painfeat_core::engine::watch::Watch;

fn noise(len: usize, seed: u64) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f64() - 0.5).collect()
}

#[test]
fn correlation_equals_plain_sums() {
    for count in [1, 7, 8, 15, 16, 17, 32, 33, 65, 100] {
        for len in 0..140 {
            let taps = noise(count, 0);
            let padded = noise(len + count - 1, 1);
            let mut out = vec![f64::NAN; len];
            correlate(&padded, &taps, &mut out, &Watch::default()).unwrap();
            for (out, inputs) in out.iter().zip(padded.windows(count)) {
                let plain: f64 = taps.iter().zip(inputs).map(|(tap, input)| tap * input).sum();
                assert!((out - plain).abs() < 1e-13, "{count} taps, {len} outputs");
            }
        }
    }
}

#[test]
fn a_part_of_the_hilbert_transform_equals_that_of_the_whole() {
    let mut hilbert = Hilbert::default();
    let watch = Watch::default();
    for n in [200, 201, 202, 1035] {
        let values = noise(n, 2);
        let mut whole = vec![0.0; n];
        hilbert.run(&values, &mut whole, &watch).unwrap();
        for part in [0..1, 0..11, 90..101, 50..178, 50..179, 40..100, 41..141, n - 64..n] {
            let mut out = vec![f64::NAN; n];
            hilbert.run_part(&values, part.clone(), &mut out, &watch).unwrap();
            assert!(part.clone().all(|i| (out[i] - whole[i]).abs() < 1e-13), "{part:?} of {n}");
        }
    }
}
