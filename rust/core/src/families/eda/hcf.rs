//! The 38 hand-crafted features of Gouverneur et al., Sensors 21:4838 (2021).

use super::scr::{Detector, Finder, Response, Rise};
use super::steps::steps;
use super::{EDA, SAMPLES, split};
use crate::Result;
use crate::dsp::complementary::ComplementaryPair;
use crate::dsp::quantile::Quantiles;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{ANY_TIME, Columns, Cost, family};
use crate::engine::reduce::{
    Moments, extent, first_at_least, first_at_most, moments, moments_about,
};
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

family! {
    /// The 38 hand-crafted features of EDA.
    pub const HCF = {
        name: "hcf", input: EDA, samples: SAMPLES, seconds: ANY_TIME, cost: Cost::per_sample(1),
    };
    struct Row {
        max: "µS", "Largest sample";
        min: "µS", "Smallest sample";
        range: "µS", "Largest minus smallest sample";
        std: "µS", "Standard deviation, dividing by the count";
        iqr: "µS", "Upper minus lower quartile, each interpolated linearly";
        mean: "µS", "Mean";
        rms: "µS", "Root of the mean square";
        local_max_mean: "µS", "Mean of the samples strictly above both neighbours; max if there is none";
        local_min_mean: "µS", "Mean of the samples strictly below both neighbours; min if there is none";
        mean_abs: "µS", "Mean absolute value";
        diff1_mean_abs: "µS", "Mean absolute difference of samples one apart";
        diff2_mean_abs: "µS", "Mean absolute difference of samples two apart";
        diff1_mean_abs_z: "1", "diff1_mean_abs divided by std; 0 if the window is flat";
        diff2_mean_abs_z: "1", "diff2_mean_abs divided by std; 0 if the window is flat";
        moment_variation: "µS⁴", "Variance of the first and second central moments, which is std⁴/4";
        time_of_max: "s", "Time of the first largest sample";
        time_of_min: "s", "Time of the first smallest sample";
        last_minus_first: "µS", "Last minus first sample";
        phasic_mean: "µS", "Mean of the phasic part";
        tonic_mean: "µS", "Mean of the tonic part";
        phasic_std: "µS", "Standard deviation of the phasic part";
        tonic_std: "µS", "Standard deviation of the tonic part";
        tonic_change: "µS", "Last minus first value of the tonic part";
        scr_count: "1", "Number of responses";
        scr_amplitude_mean: "µS", "Mean amplitude of the responses; 0 if there is none";
        scr_amplitude_std: "µS", "Standard deviation of their amplitudes; 0 if there is none";
        scr_rise_time_mean: "s", "Mean time from onset to peak; 0 without a response";
        scr_rise_time_std: "s", "Standard deviation of the time from onset to peak; 0 without a response";
        scr_half_recovery_mean: "s", "Mean time from peak to half recovery; 0 without a response";
        scr_half_recovery_std: "s", "Standard deviation of the time from peak to half recovery; 0 without a response";
        scr_recovery_mean: "s", "Mean time from peak to offset; 0 without a response";
        scr_recovery_std: "s", "Standard deviation of the time from peak to offset; 0 without a response";
        scr_amplitude_sum: "µS", "Sum of the responses' amplitudes";
        scr_amplitude_first: "µS", "Amplitude of the first response; 0 if there is none";
        phasic_max: "µS", "Largest value of the phasic part";
        norm_mean: "1", "Mean of the window scaled to [0, 1]; 0 if it is flat";
        norm_std: "1", "Standard deviation of the window scaled to [0, 1]; 0 if it is flat";
        norm_var: "1", "Variance of the window scaled to [0, 1]; 0 if it is flat";
    }
}

/// An extractor of these `columns` of [`HCF`], for EDA at `fs` Hz.
pub fn hcf(fs: f64, detector: Detector, columns: Columns) -> Result<impl Extractor> {
    let hcf = Hcf { fs, split: split::filter(fs)?, finder: Finder::new(detector, fs)? };
    Selection::new(&HCF, Some(fs), columns.within(&HCF)?, move |window, memory, watch| {
        hcf.row(window, memory, watch).map(Row::into_array)
    })
}

struct Hcf {
    fs: f64,
    split: ComplementaryPair,
    finder: Finder,
}

#[derive(Default)]
struct Memory {
    filtered: Scratch,
    quantiles: Quantiles,
    responses: Vec<Response>,
    rises: Vec<Rise>,
    per_response: Vec<f64>,
}

impl Hcf {
    fn row(&self, window: &Window, memory: &mut Memory, watch: &Watch) -> Result<Row> {
        let &Window { samples: x, min, max, rough_mean, scale } = window;
        let (n, fs) = (x.len(), self.fs);

        // Sums are taken on the scaled window; `unit` brings them back to µS.
        let unit = scale.recip();
        let level = moments_about(x, rough_mean, scale);
        let (mean, std) = (rough_mean + level.mean * unit, level.std * unit);
        let mean_above_min = (rough_mean * scale - min * scale) + level.mean;
        let norm_std = ratio_or_zero(level.std, max * scale - min * scale);
        let steps = steps(x);
        let [lower_quartile, upper_quartile] =
            memory.quantiles.at(window, [0.25, 0.75].map(|level| level * (n - 1) as f64), watch)?;

        let low = self.split.low_pass(window, memory.filtered.take(n, watch)?, watch)?;
        let (tonic, tonic_change) = (moments(low.values), low.values[n - 1] - low.values[0]);
        let high = low.into_high_pass(watch)?;
        let (phasic, phasic_max) = (moments(high), extent(high).max);

        let responses = &mut memory.responses;
        responses.clear();
        match &self.finder {
            Finder::Threshold(levels, _) => levels.find(window, high, responses, watch)?,
            Finder::Slope(slope) => {
                slope.find(window, &mut memory.filtered, &mut memory.rises, responses, watch)?
            }
        }
        let mut over_responses = |value: &dyn Fn(&Response) -> f64| -> Moments {
            memory.per_response.clear();
            memory.per_response.extend(responses.iter().map(value));
            moments(&memory.per_response)
        };
        let amplitude = over_responses(&|scr| scr.amplitude * scale);
        let rise = over_responses(&|scr| (scr.peak - scr.onset) as f64);
        let half_recovery = over_responses(&|scr| (scr.half_recovery - scr.peak) as f64);
        let recovery = over_responses(&|scr| (scr.offset - scr.peak) as f64);

        Ok(Row {
            max,
            min,
            range: max - min,
            std,
            iqr: upper_quartile - lower_quartile,
            mean,
            rms: mean.hypot(std),
            local_max_mean: steps.local_max.unwrap_or(max),
            local_min_mean: steps.local_min.unwrap_or(min),
            mean_abs: if min < 0.0 && max > 0.0 { mean_abs(window) } else { mean.abs() },
            diff1_mean_abs: steps.diff1,
            diff2_mean_abs: steps.diff2,
            diff1_mean_abs_z: ratio_or_zero(steps.diff1 * scale, level.std),
            diff2_mean_abs_z: ratio_or_zero(steps.diff2 * scale, level.std),
            moment_variation: (std * std / 2.0).powi(2),
            time_of_max: first_at_least(x, 0, max).unwrap_or(0) as f64 / fs,
            time_of_min: first_at_most(x, 0, min).unwrap_or(0) as f64 / fs,
            last_minus_first: x[n - 1] - x[0],
            phasic_mean: phasic.mean * unit,
            tonic_mean: x[0] + tonic.mean * unit,
            phasic_std: phasic.std * unit,
            tonic_std: tonic.std * unit,
            tonic_change: tonic_change * unit,
            scr_count: responses.len() as f64,
            scr_amplitude_mean: amplitude.mean * unit,
            scr_amplitude_std: amplitude.std * unit,
            scr_rise_time_mean: rise.mean / fs,
            scr_rise_time_std: rise.std / fs,
            scr_half_recovery_mean: half_recovery.mean / fs,
            scr_half_recovery_std: half_recovery.std / fs,
            scr_recovery_mean: recovery.mean / fs,
            scr_recovery_std: recovery.std / fs,
            scr_amplitude_sum: responses.iter().fold(0.0, |sum, scr| sum + scr.amplitude),
            scr_amplitude_first: responses.first().map_or(0.0, |scr| scr.amplitude),
            phasic_max: phasic_max * unit,
            norm_mean: ratio_or_zero(mean_above_min, max * scale - min * scale),
            norm_std,
            norm_var: norm_std * norm_std,
        })
    }
}

fn ratio_or_zero(numerator: f64, denominator: f64) -> f64 {
    if denominator == 0.0 { 0.0 } else { numerator / denominator }
}

/// Only a window that changes sign needs this pass, and conductance does not.
fn mean_abs(window: &Window) -> f64 {
    let sum: f64 = window.samples.iter().map(|x| x.abs() * window.scale).sum();
    sum / window.samples.len() as f64 / window.scale
}
