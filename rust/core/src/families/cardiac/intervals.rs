//! Heart-rate variability from a series of beat intervals.

use super::series::{Rhythm, Series, Source};
use super::spectrum::{self, band_powers};
use crate::Result;
use crate::engine::feature::{Cost, family};
use crate::engine::quality::Quality;
use crate::engine::reduce::slope;
use crate::engine::room::Room;
use crate::engine::watch::Watch;

// What the spectrum needs.
const LEAST_SPAN: f64 = 25.0;
const LEAST_COUNT: usize = 10;
const MOST_REJECTED: f64 = 0.2;

family! {
    /// Heart rate and its variability.
    pub const HRV = {
        name: "hrv", input: super::ECG, samples: 10..=usize::MAX, seconds: 2.0..=500_000.0,
        cost: Cost::per_sample(3), depends_on_rate: false,
        nan_reasons: &[("rr_rejected", Quality::NO_BEATS), ("rr_mean", Quality::IRREGULAR)],
        least_seconds: &[("hf", 60.0), ("lf", 120.0), ("lf_hf", 300.0)],
        stand_in: Some("ppg"), takes_intervals: true,
    };
    pub(super) struct Row {
        hr: "1/min", "Heart rate: 60,000 divided by the mean of all intervals, with ectopic beats and pauses";
        rr_mean: "ms", "Mean of the normal intervals: those between two normal beats in a row";
        rr_sdnn: "ms", "Their standard deviation, dividing by the count less one; NaN with only one";
        rr_rmssd: "ms", "Root of the mean squared difference of normal intervals that share a beat; NaN if no two do";
        rr_pnn50: "%", "Share of those differences that exceed 50 ms; NaN where rr_rmssd is";
        rr_slope: "ms/beat", "Least-squares slope of the normal intervals against the beat's number; NaN with only one";
        rr_rejected: "1", "Share of the intervals that are not normal, or missing";
        lf: "ms²", "Power of the intervals from 0.04 to 0.15 Hz; NaN unless 10 normal ones span 25 s and are 80 % of all, and if strict, under 120 s";
        hf: "ms²", "The same from 0.15 to 0.40 Hz; NaN as lf is, but if strict, under 60 s";
        lf_hf: "1", "lf divided by hf; NaN if either is, if hf is under 1e-9, and if strict, under 300 s";
    }
}

/// Some intervals, and working memory.
#[derive(Default)]
pub(super) struct Memory {
    pub series: Series,
    spectrum: spectrum::Memory,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room, with_spectrum: bool) {
        self.series.reserve(room);
        if with_spectrum && room.seconds() >= LEAST_SPAN {
            self.spectrum.reserve(room);
        }
    }
}

/// The features of a series, and the share of its intervals that are [lacking](Series::lacking).
pub(super) struct Measures {
    pub row: Row,
    pub lacking: f64,
}

/// Measures the memory's series, once it is classified. `span` is where it was sought, in seconds.
pub(super) fn measure(
    memory: &mut Memory,
    source: Source,
    span: Option<[f64; 2]>,
    with_spectrum: bool,
    watch: &Watch,
) -> Result<Measures> {
    let Memory { series, spectrum } = memory;
    let total = series.number(source, span)?;
    let normal = &series.normal;
    let count = normal.len() as f64;
    let values = normal.iter().map(|interval| interval.length);
    let rr_mean = values.clone().sum::<f64>() / count;
    let deviations = values.map(|length| length - rr_mean);
    let differences = series.differences();
    let pairs = differences.clone().count() as f64;
    let rr_rmssd = (differences.clone().map(|d| d * d).sum::<f64>() / pairs).sqrt();

    let lacking = series.lacking(source, total);
    let rate_alone = Row {
        hr: series.rate(source, total),
        rr_rejected: 1.0 - count / total,
        ..Row::all(f64::NAN)
    };
    match series.rhythm(source, total, rr_rmssd / rr_mean) {
        Rhythm::Unknown => return Ok(Measures { row: Row::all(f64::NAN), lacking }),
        Rhythm::Irregular => return Ok(Measures { row: rate_alone, lacking }),
        Rhythm::Measurable => {}
    }
    let supports_spectrum = with_spectrum
        && normal.len() >= LEAST_COUNT
        && normal[normal.len() - 1].end - normal[0].end >= LEAST_SPAN
        && total - count <= MOST_REJECTED * total;
    let [lf, hf] =
        if supports_spectrum { band_powers(normal, spectrum, watch)? } else { [f64::NAN; 2] };
    let row = Row {
        rr_mean,
        rr_sdnn: (deviations.clone().map(|d| d * d).sum::<f64>() / (count - 1.0).max(0.0)).sqrt(),
        rr_rmssd,
        // A difference of exactly 50 ms is common on a grid of samples, and must not count by rounding.
        rr_pnn50: 100.0 * differences.filter(|d| d.abs() > 50.0 + 1e-6).count() as f64 / pairs,
        rr_slope: slope(series.numbers.iter().copied().zip(deviations)),
        lf,
        hf,
        lf_hf: if hf >= 1e-9 { lf / hf } else { f64::NAN },
        ..rate_alone
    };
    Ok(Measures { row, lacking })
}
