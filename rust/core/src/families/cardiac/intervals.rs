//! Heart-rate variability from a series of beat intervals.

use std::ops::RangeInclusive;

use super::beat::Interval;
use super::pace::usual_lengths;
use super::spectrum::{self, band_powers};
use crate::Result;
use crate::engine::feature::{Cost, family};
use crate::engine::quality::Quality;
use crate::engine::reduce::slope;
use crate::engine::scratch::try_extend;
use crate::engine::watch::Watch;

/// From 30 to 300 beats a minute, with room for their variability.
pub(super) const PLAUSIBLE_MS: RangeInclusive<f64> = 160.0..=2500.0;
/// A valid interval lies within this share of the usual one around it.
const TOLERANCE: f64 = 0.3;
/// An interval stands for so many usual ones if it is at most this share of one short of them. The
/// pause after an early beat is shorter than that.
const SHORTFALL: f64 = 0.25;
/// Two intervals share a beat if one starts within these seconds of the other's end.
const SAME_BEAT: f64 = 0.1;

// What the spectrum needs.
const LEAST_SPAN: f64 = 25.0;
const LEAST_COUNT: usize = 10;
const MOST_REJECTED: f64 = 0.2;

family! {
    /// Heart rate and its variability.
    pub const HRV = {
        name: "hrv", input: super::ECG, samples: 10..=usize::MAX, seconds: 2.0..=500_000.0,
        cost: Cost::per_sample(3), depends_on_rate: false,
        nan_reasons: &[("rr_rejected", Quality::NO_BEATS), ("hr", Quality::IRREGULAR)],
        least_seconds: &[("hf", 60.0), ("lf", 120.0), ("lf_hf", 300.0)],
        stand_in: Some("ppg"), takes_intervals: true,
    };
    pub(super) struct Row {
        hr: "1/min", "Heart rate: 60,000 divided by rr_mean";
        rr_mean: "ms", "Mean of the valid intervals between beats";
        rr_sdnn: "ms", "Their standard deviation, dividing by the count less one; NaN with only one";
        rr_rmssd: "ms", "Root of the mean squared difference of valid intervals that share a beat; NaN if no two do";
        rr_pnn50: "%", "Share of those differences that exceed 50 ms; NaN where rr_rmssd is";
        rr_slope: "ms/beat", "Least-squares slope of the valid intervals against the beat's number; NaN with only one";
        rr_rejected: "1", "Share of the intervals that are invalid or missing";
        lf: "ms²", "Power of the intervals from 0.04 to 0.15 Hz; NaN unless 10 valid ones span 25 s and are 80 % of all, and if strict, under 120 s";
        hf: "ms²", "The same from 0.15 to 0.40 Hz; NaN as lf is, but if strict, under 60 s";
        lf_hf: "1", "lf divided by hf; NaN if either is, if hf is under 1e-9, and if strict, under 300 s";
    }
}

/// Working memory.
#[derive(Default)]
pub struct Memory {
    lengths: Vec<f64>,
    usuals: Vec<f64>,
    valid: Vec<Interval>,
    /// The beat number of each valid interval. Rejected and missing ones keep theirs.
    numbers: Vec<f64>,
    spectrum: spectrum::Memory,
}

/// The features of intervals in the order of their ends. If the `span` that they were sought in is
/// known, in seconds, the beats that are lacking at its ends count as missing too.
pub(super) fn variability(
    intervals: impl Iterator<Item = Interval> + Clone,
    span: Option<[f64; 2]>,
    with_spectrum: bool,
    memory: &mut Memory,
    watch: &Watch,
) -> Result<Row> {
    let Memory { lengths, usuals, valid, numbers, spectrum } = memory;
    lengths.clear();
    let is_plausible = |interval: &Interval| PLAUSIBLE_MS.contains(&interval.length);
    let mut plausible = intervals.clone().filter(is_plausible);
    plausible.try_for_each(|interval| try_extend(lengths, [interval.length]))?;
    usual_lengths(lengths, usuals)?;
    let mut usuals = usuals.iter().copied().peekable();
    let mut usual = usuals.peek().copied().unwrap_or(f64::NAN);

    valid.clear();
    numbers.clear();
    // A window starts and ends within an interval, and can lose a beat at its very edge.
    let lacking = |seconds: f64, usual: f64| (1000.0 * seconds / usual - 0.5).floor().max(0.0);
    let first_beat = intervals.clone().next().map(|first| first.end - first.length / 1000.0);
    let mut total =
        span.zip(first_beat).map_or(0.0, |([start, _], beat)| lacking(beat - start, usual));
    let mut last_end = None;
    for interval in intervals {
        usual = usuals.next_if(|_| is_plausible(&interval)).unwrap_or(usual);
        let unseen = last_end.map_or(0.0, |last| interval.end - interval.length / 1000.0 - last);
        if unseen > SAME_BEAT {
            total += (1000.0 * unseen / usual).round().max(1.0);
        }
        if is_plausible(&interval) && (interval.length - usual).abs() <= TOLERANCE * usual {
            try_extend(valid, [interval])?;
            try_extend(numbers, [total])?;
        }
        total += (interval.length / usual + SHORTFALL).floor().max(1.0);
        last_end = Some(interval.end);
    }

    total += span.zip(last_end).map_or(0.0, |([_, end], beat)| lacking(end - beat, usual));

    let count = valid.len() as f64;
    let values = valid.iter().map(|interval| interval.length);
    let rr_mean = values.clone().sum::<f64>() / count;
    let deviations = values.map(|length| length - rr_mean);
    let differences = (1..valid.len())
        .filter(|&i| numbers[i] - numbers[i - 1] == 1.0)
        .map(|i| valid[i].length - valid[i - 1].length);
    let pairs = differences.clone().count() as f64;
    let rr_rejected = 1.0 - count / total;
    // In bigeminy the median picks the short or the long intervals, and neither is the heart's rate.
    let overall = lengths.iter().sum::<f64>() / lengths.len() as f64;
    let outliers = lengths.len() - valid.len();
    if outliers > (lengths.len() / 4).max(1) && (rr_mean - overall).abs() > 0.1 * overall {
        return Ok(Row { rr_rejected, ..Row::all(f64::NAN) });
    }
    let supports_spectrum = with_spectrum
        && valid.len() >= LEAST_COUNT
        && valid[valid.len() - 1].end - valid[0].end >= LEAST_SPAN
        && total - count <= MOST_REJECTED * total;
    let [lf, hf] =
        if supports_spectrum { band_powers(valid, spectrum, watch)? } else { [f64::NAN; 2] };
    Ok(Row {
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
    })
}
