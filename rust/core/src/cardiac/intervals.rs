//! Heart-rate variability from a series of beat intervals.

use std::ops::RangeInclusive;

use super::spectrum::{self, band_powers};
use crate::Result;
use crate::dsp::reduce::{median, slope};
use crate::feature::family;
use crate::scratch::try_extend;
use crate::watch::Watch;

pub(super) const PLAUSIBLE_MS: RangeInclusive<f64> = 300.0..=2000.0;
/// A valid interval lies within this share of the plausible ones' median.
const TOLERANCE: f64 = 0.3;
/// Two intervals share a beat if one starts within these seconds of the other's end.
const SAME_BEAT: f64 = 0.1;

// What the spectrum needs.
const LEAST_SPAN: f64 = 25.0;
const LEAST_COUNT: usize = 10;
const MOST_REJECTED: f64 = 0.2;

family! {
    /// Heart rate and its variability.
    pub const HRV = ("hrv", samples = 10..=usize::MAX, seconds = 2.0..=500_000.0);
    struct Row {
        hr: "1/min", "Heart rate: 60,000 divided by rr_mean";
        rr_mean: "ms", "Mean of the valid RR intervals";
        rr_sdnn: "ms", "Their standard deviation, dividing by the count less one";
        rr_rmssd: "ms", "Root of the mean squared difference of valid intervals that share a beat";
        rr_pnn50: "%", "Share of those differences that exceed 50 ms";
        rr_slope: "ms/beat", "Least-squares slope of the valid intervals against the beat's number";
        rr_rejected: "1", "Share of the intervals that are invalid or missing";
        lf: "ms²", "RR power from 0.04 to 0.15 Hz; NaN under 25 s, 10 intervals, or 80 % valid ones";
        hf: "ms²", "RR power from 0.15 to 0.40 Hz; NaN where lf is";
        lf_hf: "1", "lf divided by hf; NaN if hf is under 1e-9";
    }
}

/// A row of [`HRV`].
pub type Values = [f64; HRV.features.len()];

/// The time from one beat to the next.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// The second beat, in seconds.
    pub end: f64,
    /// The length in ms.
    pub length: f64,
}

/// Working memory.
#[derive(Default)]
pub struct Memory {
    lengths: Vec<f64>,
    valid: Vec<Interval>,
    /// The beat number of each valid interval. Rejected and missing ones keep theirs.
    numbers: Vec<f64>,
    spectrum: spectrum::Memory,
}

/// The features of intervals in the order of their ends.
pub fn variability(
    intervals: impl Iterator<Item = Interval> + Clone,
    memory: &mut Memory,
    watch: &Watch,
) -> Result<Values> {
    let Memory { lengths, valid, numbers, spectrum } = memory;
    lengths.clear();
    let is_plausible = |interval: &Interval| PLAUSIBLE_MS.contains(&interval.length);
    intervals.clone().filter(is_plausible).try_for_each(|own| try_extend(lengths, [own.length]))?;
    let usual = median(lengths);

    valid.clear();
    numbers.clear();
    let (mut total, mut last_end) = (0.0, None);
    for interval in intervals {
        let unseen = last_end.map_or(0.0, |last| interval.end - interval.length / 1000.0 - last);
        if unseen > SAME_BEAT {
            total += (1000.0 * unseen / usual).round().max(1.0);
        }
        if is_plausible(&interval) && (interval.length - usual).abs() <= TOLERANCE * usual {
            try_extend(valid, [interval])?;
            try_extend(numbers, [total])?;
        }
        (total, last_end) = (total + 1.0, Some(interval.end));
    }

    let (count, values) = (valid.len() as f64, valid.iter().map(|interval| interval.length));
    let rr_mean = values.clone().sum::<f64>() / count;
    let deviations = values.map(|length| length - rr_mean);
    let differences = (1..valid.len())
        .filter(|&i| numbers[i] - numbers[i - 1] == 1.0)
        .map(|i| valid[i].length - valid[i - 1].length);
    let pairs = differences.clone().count() as f64;
    let rr_rejected = 1.0 - count / total;
    let supports_spectrum = valid.len() >= LEAST_COUNT
        && valid[valid.len() - 1].end - valid[0].end >= LEAST_SPAN
        && total - count <= MOST_REJECTED * total;
    let [lf, hf] =
        if supports_spectrum { band_powers(valid, spectrum, watch)? } else { [f64::NAN; 2] };
    let row = Row {
        hr: 60_000.0 / rr_mean,
        rr_mean,
        rr_sdnn: (deviations.clone().map(|d| d * d).sum::<f64>() / (count - 1.0).max(0.0)).sqrt(),
        rr_rmssd: (differences.clone().map(|d| d * d).sum::<f64>() / pairs).sqrt(),
        // A difference of exactly 50 ms is common on a grid of samples, and must not count by rounding.
        rr_pnn50: 100.0 * differences.filter(|d| d.abs() > 50.0 + 1e-6).count() as f64 / pairs,
        rr_slope: slope(numbers.iter().copied().zip(deviations)),
        rr_rejected,
        lf,
        hf,
        lf_hf: if hf >= 1e-9 { lf / hf } else { f64::NAN },
    };
    Ok(row.into_array())
}
