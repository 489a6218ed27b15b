//! Each fast kernel of `dsp` against a plain twin.

use std::f64::consts::{PI, SQRT_2};

use painfeat_core::dsp::butterworth::{Butterworth, State};
use painfeat_core::dsp::complementary::{ComplementaryPair, Summary};
use painfeat_core::dsp::decimate::Decimator;
use painfeat_core::dsp::lagged::Lagged;
use painfeat_core::dsp::negacyclic::Correlator;
use painfeat_core::dsp::quantile::Quantiles;
use painfeat_core::dsp::steps::steps;
use painfeat_core::engine::reduce::{extent, moments};
use painfeat_core::engine::search::{
    first_at_least, first_at_most, first_extremes, largest, smallest,
};
use painfeat_core::engine::watch::Watch;
use painfeat_core::engine::window::Window;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn window(samples: &[f64]) -> Window<'_> {
    Window::screen(samples, &Watch::default()).unwrap().unwrap()
}

/// The textbook biquad, forwards and backwards, with SciPy's edges.
fn plain_zero_phase(x: &[f64], cutoff_per_rate: f64, high_pass: bool) -> Vec<f64> {
    let k = (PI * cutoff_per_rate).tan();
    let a = [1.0 + SQRT_2 * k + k * k, 2.0 * (k * k - 1.0), 1.0 - SQRT_2 * k + k * k];
    let b = if high_pass { [1.0, -2.0, 1.0] } else { [k * k, 2.0 * k * k, k * k] };
    both_ways(x, |values| {
        let mut inputs = [values[0]; 2];
        let mut outputs = if high_pass { [0.0; 2] } else { inputs };
        for value in values {
            let fed = b[0] * *value + b[1] * inputs[0] + b[2] * inputs[1];
            let output = (fed - a[1] * outputs[0] - a[2] * outputs[1]) / a[0];
            (inputs, outputs, *value) = ([*value, inputs[0]], [output, outputs[0]], output);
        }
    })
}

/// The same with the state-variable filter.
fn stepped_zero_phase(x: &[f64], cutoff_per_rate: f64, high_pass: bool) -> Vec<f64> {
    let filter = Butterworth::new(cutoff_per_rate, 1.0).unwrap();
    both_ways(x, |values| {
        let mut state = State::steady(values[0]);
        for value in values {
            let output = filter.step(&mut state, *value);
            *value = if high_pass { output.high } else { output.low };
        }
    })
}

fn both_ways(x: &[f64], filter: impl Fn(&mut [f64])) -> Vec<f64> {
    let last = x.len() - 1;
    let head = (1..=9).rev().map(|i| 2.0 * x[0] - x[i]);
    let tail = (1..=9).map(|i| 2.0 * x[last] - x[last - i]);
    let mut values: Vec<f64> = head.chain(x.iter().copied()).chain(tail).collect();
    for _ in 0..2 {
        filter(&mut values);
        values.reverse();
    }
    values[9..9 + x.len()].to_vec()
}

fn split(x: &[f64], cutoff_per_rate: f64) -> (Vec<f64>, Vec<f64>, Summary) {
    let (mut low, mut high) = (vec![f64::NAN; x.len()], vec![f64::NAN; x.len()]);
    let filter = ComplementaryPair::new(cutoff_per_rate, 1.0).unwrap();
    let summary = filter.split(&window(x), Some(&mut low), &mut high, &Watch::default()).unwrap();
    (low, high, summary)
}

fn plain_moments(x: &[f64]) -> [f64; 2] {
    let count = x.len() as f64;
    let mean = x.iter().sum::<f64>() / count;
    [mean, (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt()]
}

/// A NaN counts as the largest.
fn largest_difference(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap()
}

/// The error is linear, so its sizes for all the impulses add up to that of the worst signal.
#[test]
fn no_signal_takes_the_cubics_beyond_their_bound() {
    // Each length of block is least accurate at the lowest rate that uses it.
    for (fs, high_pass) in [(242.5, false), (242.5, true), (484.9, false), (484.9, true)] {
        let cutoff = 0.05 / fs;
        for n in 10..80 {
            let mut errors = vec![0.0; n];
            for at in 0..n {
                let x = Vec::from_iter((0..n).map(|i| f64::from(i == at) - f64::from(at == 0)));
                let (low, high, _) = split(&x, cutoff);
                let expected = stepped_zero_phase(&x, cutoff, high_pass);
                let found = if high_pass { high } else { low };
                (0..n).for_each(|i| errors[i] += (found[i] - expected[i]).abs());
            }
            // Samples from −1 to 1 have a range of 2.
            assert!(errors.iter().all(|error| error / 2.0 < 2.4e-10), "{n} samples at {fs} Hz");
        }
    }
}

/// Smooth values, heavy ties, or values of any size; short, or longer than one stretch.
fn samples(min_len: usize) -> impl Strategy<Value = Vec<f64>> {
    prop_oneof![min_len..100, 100..9000usize].prop_flat_map(|len| {
        prop_oneof![
            vec(-10.0..10.0, len),
            vec((0..4).prop_map(f64::from), len),
            vec((-1.0..1.0, -300..300).prop_map(|(x, power)| x * 10f64.powi(power)), len),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn zero_phase_equals_the_biquad(x in samples(10), cutoff in 0.001..0.49) {
        let deviations: Vec<f64> = x.iter().copied().map(window(&x).deviation()).collect();
        let (low, high, _) = split(&x, cutoff);
        for (found, high_pass) in [(low, false), (high, true)] {
            let expected = plain_zero_phase(&deviations, cutoff, high_pass);
            prop_assert!(largest_difference(&found, &expected) < 1e-9);
        }
    }

    /// The biquad loses too many digits at cut-offs so low that blocks are cubics.
    #[test]
    fn cubics_equal_the_filter_run_sample_by_sample(x in samples(10), cutoff in 2e-5..2.5e-4) {
        let window = window(&x);
        let deviations: Vec<f64> = x.iter().copied().map(window.deviation()).collect();
        let range = (window.max - window.min) * window.scale;
        let (low, high, _) = split(&x, cutoff);
        for (found, high_pass) in [(low, false), (high, true)] {
            let expected = stepped_zero_phase(&deviations, cutoff, high_pass);
            prop_assert!(largest_difference(&found, &expected) <= 2e-10 * range);
        }
    }

    #[test]
    fn the_summary_is_that_of_the_two_parts(x in samples(10), power in -4.7..-0.4) {
        let (low, high, summary) = split(&x, 10f64.powf(power));
        let [of_low, of_high] = [&low, &high].map(|part| plain_moments(part));
        let found = [summary.low.mean, summary.low.std, summary.high.mean, summary.high.std];
        prop_assert!(largest_difference(&found, &[of_low, of_high].concat()) < 1e-12);
        prop_assert!((summary.low_change - (low[x.len() - 1] - low[0])).abs() < 1e-9);
        prop_assert_eq!(Some(summary.high_max), high.into_iter().reduce(f64::max));
    }

    #[test]
    fn steps_equal_plain_sums(x in samples(10)) {
        let found = steps(&window(&x));
        let scale = window(&x).scale;
        let mean = |values: Vec<f64>| plain_moments(&values)[0];
        for (found, lag) in [(found.diff1, 1), (found.diff2, 2)] {
            let sizes = x.iter().zip(&x[lag..]).map(|(a, b)| (a - b).abs() * scale);
            prop_assert!((found - mean(sizes.collect())).abs() < 1e-12);
        }
        for (found, sign) in [(found.local_max, 1.0), (found.local_min, -1.0)] {
            let peaks = x.windows(3).filter(|w| sign * w[1] > (sign * w[0]).max(sign * w[2]));
            let expected = mean(peaks.map(|w| w[1] * scale).collect());
            prop_assert!(found.map_or(expected.is_nan(), |found| (found - expected).abs() < 1e-12));
        }
    }

    #[test]
    fn quantiles_equal_sorting(x in samples(1), level in 0.0..1.0) {
        let mut sorted = x.clone();
        sorted.sort_by(f64::total_cmp);
        let positions = [1.0, level, level, 0.0, 0.5].map(|level| level * (x.len() - 1) as f64);
        let expected = positions.map(|at| {
            let (below, above) = (sorted[at.floor() as usize], sorted[at.ceil() as usize]);
            below + (above - below) * at.fract()
        });
        let found = Quantiles::default().at(&window(&x), positions, &Watch::default());
        prop_assert_eq!(found, Ok(expected));
    }

    #[test]
    fn a_short_window_is_sorted_whole(x in vec(-1.0..1.0, 1..140)) {
        let mut sorted = x.clone();
        sorted.sort_by(f64::total_cmp);
        for (rank, value) in sorted.into_iter().enumerate() {
            let found = Quantiles::default().at(&window(&x), [rank as f64], &Watch::default());
            prop_assert_eq!(found, Ok([value]));
        }
    }

    #[test]
    fn extent_and_moments_equal_plain_sums(x in vec(90.0..110.0, 1..300)) {
        let count = x.len() as f64;
        let [mean, std] = plain_moments(&x);
        prop_assert_eq!((smallest(&x), largest(&x)), (extent(&x).min, extent(&x).max));
        prop_assert_eq!(Some(extent(&x).min), x.iter().copied().reduce(f64::min));
        prop_assert_eq!(Some(extent(&x).max), x.iter().copied().reduce(f64::max));
        prop_assert!((extent(&x).sum / count - mean).abs() < 1e-11);
        prop_assert!((moments(&x).mean - mean).abs() < 1e-11);
        prop_assert!((moments(&x).std - std).abs() < 1e-11);
    }

    #[test]
    fn lagged_products_equal_plain_sums(x in vec(-1.0..1.0, 1..600), share in 0.0..1.0) {
        let watch = Watch::default();
        let mut lagged = Lagged::default();
        let lags = 1 + (share * x.len() as f64) as usize;
        lagged.start(x.len(), lags, &watch).unwrap().copy_from_slice(&x);
        let all = |products: &[f64]| (products.len() == lags).then(|| products.to_vec());
        let products = lagged.find(&mut Correlator::default(), &watch, all).unwrap().unwrap();
        for (lag, product) in products.into_iter().enumerate() {
            let expected: f64 = x.iter().zip(&x[lag..]).map(|(a, b)| a * b).sum();
            prop_assert!((product - expected).abs() < 1e-11);
        }
    }

    #[test]
    fn decimation_equals_a_windowed_sinc(x in vec(-1.0..1.0, 1..300), factor in 2..20i32) {
        let bessel = |x: f64| (1..40).rev().fold(1.0, |sum, k| 1.0 + sum * (x / f64::from(2 * k)).powi(2));
        let tap = |j: i32| {
            let t = f64::from(j) / f64::from(factor);
            let sinc = if j == 0 { 1.0 } else { (PI * t).sin() / (PI * t) };
            if t.abs() > 10.0 { 0.0 } else { sinc * bessel(5.0 * (1.0 - t * t / 100.0).sqrt()) }
        };
        let gain: f64 = (-10 * factor..=10 * factor).map(tap).sum();
        let mut out = vec![0.0; x.len().div_ceil(factor as usize)];
        Decimator::default().run(&x, factor as usize, &mut out, &Watch::default()).unwrap();
        for (i, found) in (0..).zip(out) {
            let expected: f64 = (0..).zip(&x).map(|(t, x)| x * tap(t - i * factor)).sum();
            prop_assert!((found - expected / gain).abs() < 1e-13);
        }
    }

    #[test]
    fn searches_equal_a_loop(x in vec((0..60).prop_map(f64::from), 1..200), share in 0.0..=1f64) {
        let extremes = [smallest(&x), largest(&x)];
        let firsts = extremes.map(|extreme| x.iter().position(|&x| x == extreme).unwrap() as f64);
        prop_assert_eq!(first_extremes(&x, extremes[0], extremes[1]), firsts);
        let start = (share * x.len() as f64).round() as usize;
        for level in [0.0, 1.0, 58.0, 59.0] {
            let from_start = || start..x.len();
            prop_assert_eq!(first_at_least(&x, start, level), from_start().find(|&i| x[i] >= level));
            prop_assert_eq!(first_at_most(&x, start, level), from_start().find(|&i| x[i] <= level));
        }
    }
}
