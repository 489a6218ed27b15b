//! Each fast kernel beside a plain twin.

use proptest::collection::vec;
use proptest::prelude::*;

use super::Edition;
use super::bins::Bins;
use super::few;
use super::flags::{Flags, Test, for_each_run, longest_run};
use super::fluctuation::misfits;
use super::labels::{Labelling, Labels};
use super::profile::{Memory, Profile, squared_times, time};
use super::ranges::mean_squared_ranges;
use super::residuals::Residuals;
use super::scales::{ByScale, Scale, Scales};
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
    let scales = Vec::from_iter(scales.into_iter().map(|scale| Scale::new(scale, len)));
    let mut ranges = vec![0.0; scales.len()];
    mean_squared_ranges(&profile, &scales, &mut ranges, &mut Scratch::default(), &watch).unwrap();
    for (scale, range) in scales.iter().zip(ranges) {
        let (found, scale) = ([range, residuals.mean_square(scale)], scale.len);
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

/// The residual sum of squares of a line through the `points`.
fn plain_misfit(points: &[(f64, f64)]) -> f64 {
    let slope = crate::engine::reduce::slope(points.iter().copied());
    let residuals = points.iter().map(|(x, y)| y - slope * x);
    let mean = residuals.clone().sum::<f64>() / points.len() as f64;
    residuals.map(|residual| (residual - mean).powi(2)).sum()
}

fn plain_median(mut values: Vec<u32>) -> f64 {
    values.sort_unstable();
    f64::from(values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

proptest! {
    #[test]
    fn misfits_equal_plain_fits(largest in 20..5000usize, noise in vec(0.5..2.0, 56)) {
        let mut scales = Scales::default();
        let scales = scales.up_to(largest, 2 * largest);
        let sizes: ByScale = std::array::from_fn(|i| noise[i] * (i + 1) as f64);
        let points = scales.iter().zip(sizes).map(|(scale, size)| (scale.logarithm, size.ln()));
        let points = Vec::from_iter(points);
        for (end, found) in (6..=scales.len() - 6).zip(misfits(scales, &sizes, 6, Edition::V1_0)) {
            let expected = plain_misfit(&points[..end]) + plain_misfit(&points[end - 1..]);
            prop_assert!((found / expected - 1.0).abs() < 1e-10);
        }
    }

    #[test]
    fn few_medians_equal_a_sort_for_each_level(
        heights in (1..1600u32).prop_flat_map(|levels| vec(0..levels, 1..256)),
        too_few in 1..6usize,
    ) {
        let positions = Vec::from_iter((0..heights.len() as u32).map(|i| i + i * i / 100));
        let reaching = |level| {
            let members = positions.iter().zip(&heights).filter(|&(_, &height)| height >= level);
            Vec::from_iter(members.map(|(&position, _)| position))
        };
        let counted = (1..).map(reaching).take_while(|members| members.len() > too_few);
        let medians = counted.chain([reaching(0)]).map(|all| (2.0 * plain_median(all)) as u32);
        let highest = *heights.iter().max().unwrap() as usize;
        let (memory, watch) = (&mut Scratch::default(), &Watch::default());
        let found = few::median_of_medians(&positions, &heights, highest, too_few, memory, watch);
        prop_assert_eq!(found, Ok(plain_median(medians.collect())));
    }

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
            for_each_run::<16>(words, |start, len| {
                assert!(len <= 16);
                set.extend(start..start + len);
            });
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
