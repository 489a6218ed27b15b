//! The events of an analogue channel, which are its excursions from its resting level.

use super::codes::RARE;
use crate::stats::{greatest, median, median_of, range, share, steps};

/// An event leaves the rest by this many of the noise's SDs, and by this share of the largest
/// excursion.
const OVER_NOISE: f64 = 7.0;
const LEAST_SHARE: f64 = 0.15;
/// It is over once it has been back for these seconds, as a screen flickers and a switch bounces.
const SETTLING: f64 = 0.04;
/// The level that a channel starts on is its rest, if it holds it for this share of the time.
const LEAST_REST_SHARE: f64 = 0.2;
/// So many samples are enough to find the rest.
const ENOUGH_SAMPLES: usize = 1_000_000;

/// A channel's resting level, and the SD of its noise.
struct Rest {
    level: f64,
    noise: f64,
}

impl Rest {
    fn of(values: &[f64], fs: f64) -> Self {
        let stride = (values.len() / ENOUGH_SAMPLES) | 1;
        let thinned: Vec<f64> = values.iter().copied().step_by(stride).collect();
        let half_second = ((0.5 * fs).round_ties_even() as usize).max(3);
        let first_level = median(&values[..half_second.min(values.len())]);
        let near = LEAST_SHARE * range(values.iter().copied());
        let near_first: Vec<f64> =
            thinned.iter().copied().filter(|value| (value - first_level).abs() <= near).collect();
        let starts_at_rest = near_first.len() as f64 >= LEAST_REST_SHARE * thinned.len() as f64;
        let level = median(if starts_at_rest { &near_first } else { &thinned });
        let noise_of = |values: &[f64]| 1.48 * median_of(values.iter().map(|x| (x - level).abs()));
        let mut noise = noise_of(&thinned);
        // Events that fill half of the time are no noise, if the channel seldom steps that far.
        let far_steps = steps(&thinned).map(|step| step.abs() > near);
        if noise > near && starts_at_rest && share(far_steps) < RARE {
            noise = noise_of(&near_first);
        }
        Self { level, noise }
    }
}

/// Gives the sample at which each excursion has come half its way.
pub(super) fn onsets(values: &[f64], fs: f64) -> Vec<usize> {
    let rest = Rest::of(values, fs);
    let deviation = |value: &f64| (value - rest.level).abs();
    let largest = greatest(values.iter().map(deviation));
    let threshold = f64::max(OVER_NOISE * rest.noise, LEAST_SHARE * largest);
    if largest <= threshold {
        return through_strong_noise(values, fs);
    }
    let is_away = |value: &f64| deviation(value) > 0.6 * threshold;
    let mut onsets = Vec::new();
    let (mut end, mut last_excursions_end) = (0, None);
    while let Some(resting) = values[end..].iter().position(is_away) {
        let start = end + resting;
        end = start + values[start..].iter().take_while(|value| is_away(value)).count();
        let deviations = values[start..end].iter().map(deviation);
        let height = greatest(deviations.clone());
        let goes_on =
            last_excursions_end.is_some_and(|last| (start - last) as f64 <= SETTLING * fs);
        if goes_on || height > threshold {
            last_excursions_end = Some(end);
        }
        if !goes_on && height > threshold && start > 0 {
            onsets.push(start + deviations.take_while(|&rise| rise <= height / 2.0).count());
        }
    }
    onsets
}

/// Searches the means of short blocks, in which noise and hum are weaker.
fn through_strong_noise(values: &[f64], fs: f64) -> Vec<usize> {
    let width = (SETTLING * fs).round_ties_even() as usize | 1;
    if width < 3 || values.len() / 3 < width {
        return Vec::new();
    }
    let mean = |block: &[f64]| block.iter().sum::<f64>() / width as f64;
    let means: Vec<f64> = values.chunks_exact(width).map(mean).collect();
    onsets(&means, fs / width as f64).into_iter().map(|block| block * width).collect()
}
