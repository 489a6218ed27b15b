//! Each fast kernel beside a plain twin.

use proptest::collection::vec;
use proptest::prelude::*;

use super::Edition;
use super::bins::Bins;
use super::flags::{Flags, Test, for_each_set, longest_run};
use super::labels::{Labelling, Labels};
use super::profile::{Memory, Profile, squared_times, time};
use super::ranges::mean_squared_range;
use super::residuals::Residuals;
use super::turns::{Turn, find_turn};
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

fn whole_numbers(below: i32) -> impl Strategy<Value = Vec<f64>> {
    vec((0..below).prop_map(f64::from), 2..400)
}

/// The mean squared range and the mean square of the residuals of the running sum's segments.
fn plain_fluctuations(values: &[f64], scale: usize) -> [f64; 2] {
    let (mut ranges, mut squares) = (0.0, 0.0);
    for segment in values.chunks_exact(scale) {
        // Without its first value and the slope of its second, a segment's sum cancels least.
        let mut heights = vec![0.0];
        for value in &segment[1..] {
            heights.push(heights[heights.len() - 1] + (value - segment[1]));
        }
        let points = || heights.iter().enumerate().map(|(i, height)| (time(i, scale), height));
        let mean = heights.iter().sum::<f64>() / scale as f64;
        let slope = points().map(|(t, height)| t * height).sum::<f64>() / squared_times(scale);
        let residuals = points().map(|(t, height)| height - mean - slope * t);
        let (min, max) =
            (residuals.clone().fold(0.0, f64::min), residuals.clone().fold(0.0, f64::max));
        ranges += (max - min).powi(2);
        squares += residuals.map(|residual| residual * residual).sum::<f64>() / scale as f64;
    }
    [ranges, squares].map(|sum| sum / (values.len() / scale) as f64)
}

fn check_fluctuations(values: &[f64], scales: impl IntoIterator<Item = usize>, tolerance: f64) {
    let watch = Watch::default();
    let len = values.len();
    let (mut memory, mut squares) = (Memory::default(), Scratch::default());
    let window = Window::screen(values, &watch).unwrap().unwrap();
    let profile = Profile::new::<1>(&window, len, len, &mut memory, &watch).unwrap();
    let residuals = Residuals::new(&profile, &mut squares, &watch).unwrap();
    for scale in scales {
        let found = [
            mean_squared_range(&profile, scale, &mut vec![0.0; len]),
            residuals.mean_square(scale),
        ];
        for (found, expected) in found.into_iter().zip(plain_fluctuations(values, scale)) {
            assert!(
                (found / expected - 1.0).abs() < tolerance,
                "{found}, not {expected}, at {scale} of {len}"
            );
        }
    }
}

#[test]
fn the_integer_sums_hold_the_largest_fluctuations() {
    for (len, scale) in
        [(40, 40), (300, 299), (1024, 1024), (2100, 1024), (2100, 1025), (300_000, 1024)]
    {
        // These shapes give the largest moment, total and residuals.
        let level = |i: usize| if i.is_multiple_of(scale / 3) { 0.0 } else { 1.0 };
        let square_wave = |i: usize| if i % scale < scale / 2 { 1.0 } else { -1.0 };
        check_fluctuations(&Vec::from_iter((0..len).map(level)), [5, 17, scale], 1e-7);
        check_fluctuations(&Vec::from_iter((0..len).map(square_wave)), [scale], 1e-9);
    }
}

#[test]
fn a_fluctuation_near_the_quantum_comes_from_the_heights() {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut values = Vec::from_iter((0..2001).map(|_| rng.f64() - 0.5));
    // No segment reaches this value, which makes the quantum as large as the others.
    values[2000] = 1e11;
    check_fluctuations(&values, [5, 20, 125, 1000], 1e-12);
}

proptest! {
    #[test]
    fn fluctuations_equal_plain_fits(values in vec(-1.0..1.0, 40..400)) {
        check_fluctuations(&values, 5..=values.len(), 1e-9);
    }

    #[test]
    fn flags_equal_comparisons(values in whole_numbers(100), threshold in (0..100).prop_map(f64::from)) {
        for (test, is_above) in [(Test::Above(threshold), true), (Test::AtMost(threshold), false)] {
            let passes = |value: &f64| (*value > threshold) == is_above;
            let (mut flags, mut set) = (Flags::default(), Vec::new());
            let words = flags.of(&values, test, &Watch::default()).unwrap();
            for_each_set(words, |index| set.push(index));
            prop_assert_eq!(set, Vec::from_iter((0..values.len()).filter(|&i| passes(&values[i]))));
            let runs = values.split(|value| !passes(value)).map(<[f64]>::len);
            prop_assert_eq!(Some(longest_run(words) as usize), runs.max());
        }
    }

    #[test]
    fn label_counts_equal_a_tally(values in whole_numbers(11), lag in 1..3usize) {
        let watch = Watch::default();
        let mut labels = Labels::default();
        let bin = |value: f64| (value as usize / 2).min(4);
        let (mut counts, mut pairs) = ([0; 5], [[0; 5]; 5]);
        values.iter().for_each(|&value| counts[bin(value)] += 1);
        values.iter().zip(&values[lag..]).for_each(|(&a, &b)| pairs[bin(a)][bin(b)] += 1);
        for edition in [Edition::V1_0, Edition::V0_4] {
            let bins = Bins::new(0.0, 10.0, 5, edition);
            prop_assert_eq!(labels.counts(&values, bins, &watch).unwrap(), counts);
            prop_assert_eq!(labels.few_counts(&values, Labelling::Bin(bins), &watch), Ok(counts));
            prop_assert_eq!(labels.pair_counts(&values, lag, Labelling::Bin(bins), &watch), Ok(pairs));
        }
    }

    #[test]
    fn turns_equal_a_loop(values in whole_numbers(4), wanted in 0..100usize) {
        let turn = |i: usize| match values[i - 1..=i + 1] {
            [before, here, after] if here < before.min(after) => Some((i, Turn::Trough)),
            [before, here, after] if here > before.max(after) => Some((i, Turn::Peak)),
            _ => None,
        };
        let turns = Vec::from_iter((1..values.len() - 1).filter_map(turn));
        let mut seen = 0;
        let found = find_turn(&values, |turn, value| {
            assert!(turn == turns[seen].1 && value == values[turns[seen].0]);
            seen += 1;
            seen > wanted
        });
        prop_assert_eq!(found, turns.get(wanted).map(|&(index, _)| index));
    }
}
