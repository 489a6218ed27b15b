//! The 38 hand-crafted features of Gouverneur et al., Sensors 21:4838 (2021).

use fearless_simd::{f64x4, prelude::*};
use serde::{Deserialize, Serialize};

use super::scr::{Detector, Finder, Response, Thresholds, drop_removed};
use super::{EDA, SAMPLES, split};
use crate::Result;
use crate::dsp::complementary::{ComplementaryPair, Summary};
use crate::dsp::quantile::Quantiles;
use crate::dsp::steps::steps;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{ANY_TIME, Columns, Cost, Family, family};
use crate::engine::method::{Method, Sampling};
use crate::engine::reduce::{Sums, moments_about};
use crate::engine::room::Room;
use crate::engine::scratch::Scratch;
use crate::engine::search::first_extremes;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

family! {
    /// The 38 hand-crafted features of EDA.
    pub const HCF = {
        name: "hcf", input: EDA, samples: SAMPLES, seconds: ANY_TIME, cost: Cost::per_sample(1),
        citations: &[super::GOUVERNEUR],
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

/// The detector behind the columns of the responses.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HcfSettings {
    scr_method: ScrMethod,
    #[serde(flatten)]
    thresholds: Thresholds,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ScrMethod {
    #[default]
    Threshold,
    Slope,
}

impl Method for HcfSettings {
    fn family(&self) -> &'static Family {
        &HCF
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        let detector = match self.scr_method {
            ScrMethod::Threshold => self.thresholds.threshold_detector(),
            ScrMethod::Slope => self.thresholds.slope_detector(),
        };
        Ok(Box::new(hcf(sampling.fs, detector, columns)?))
    }
}

/// An extractor of these `columns` of [`HCF`], for EDA at `fs` Hz.
pub fn hcf(fs: f64, detector: Detector, columns: Columns) -> Result<impl Extractor> {
    let split = split::filter(fs)?;
    let finder = Finder::new(detector, fs)?;
    let responses = columns.want(&["scr_"]);
    let wanted = Wanted {
        level: columns.want(&["std", "mean", "rms", "diff", "moment_", "norm_"]),
        steps: columns.want(&["local_", "diff"]),
        quartiles: columns.want(&["iqr"]),
        times: columns.want(&["time_"]),
        parts: columns.want(&["tonic_", "phasic_"])
            || responses && matches!(finder, Finder::Threshold(..)),
        responses,
    };
    let hcf = Hcf { fs, split, finder, wanted };
    Selection::new(&HCF, Some(fs), columns.within(&HCF)?, move |window, memory, watch| {
        hcf.row(window, memory, watch).map(Row::into_array)
    })
    .map(|selection| selection.reserving(Memory::reserve))
}

struct Hcf {
    fs: f64,
    split: ComplementaryPair,
    finder: Finder,
    wanted: Wanted,
}

/// The work that the chosen columns need.
struct Wanted {
    level: bool,
    steps: bool,
    quartiles: bool,
    times: bool,
    parts: bool,
    responses: bool,
}

#[derive(Default)]
struct Memory {
    filtered: Scratch,
    quantiles: Quantiles,
    responses: Vec<Response>,
}

impl Memory {
    fn reserve(&mut self, room: Room) {
        self.quantiles.reserve(room);
        room.for_events(&mut self.responses);
    }
}

impl Hcf {
    #[inline(always)]
    fn row(&self, window: &Window, memory: &mut Memory, watch: &Watch) -> Result<Row> {
        let (&Window { samples: x, min, max, scale, .. }, wanted) = (window, &self.wanted);
        let last_minus_first = x[x.len() - 1] - x[0];
        let mut row = Row { max, min, range: max - min, last_minus_first, ..Row::all(f64::NAN) };
        let scaled_std = if wanted.level { row.set_level(window) } else { f64::NAN };
        if wanted.steps {
            row.set_steps(window, scaled_std);
        }
        if wanted.quartiles {
            row.iqr = memory.quantiles.interquartile_range(window, watch)?;
        }
        if wanted.times {
            [row.time_of_min, row.time_of_max] = first_extremes(x, min, max).map(|at| at / self.fs);
        }
        let Memory { filtered, responses, .. } = memory;
        let mut phasic: &mut [f64] = &mut [];
        if wanted.parts {
            phasic = filtered.take(x.len(), watch)?;
            row.set_parts(window, self.split.split(window, None, phasic, watch)?);
        }
        if wanted.responses {
            responses.clear();
            match &self.finder {
                Finder::Threshold(levels, _) => levels.find(window, phasic, responses, watch)?,
                Finder::Slope(slope) => slope.find(window, x, &[], filtered, responses, watch)?,
            }
            drop_removed(responses, window, self.fs, |_| ());
            row.set_responses(responses, scale, self.fs);
        }
        Ok(row)
    }
}

// Sums are taken on the scaled window; `unit` brings them back to µS.
impl Row {
    /// Gives the standard deviation of the scaled window.
    #[inline]
    fn set_level(&mut self, window: &Window) -> f64 {
        let &Window { samples, min, max, rough_mean, scale, .. } = window;
        let level = moments_about(samples, rough_mean, scale);
        let unit = window.unit();
        let (mean, std) = (rough_mean + level.mean * unit, level.std * unit);
        (self.mean, self.std) = (mean, std);
        self.rms = ((mean * scale).powi(2) + level.std.powi(2)).sqrt() * unit;
        // Only a window that changes sign needs another pass, and conductance does not.
        self.mean_abs = if min < 0.0 && max > 0.0 { window.mean_size() } else { mean.abs() };
        self.moment_variation = (std * std / 2.0).powi(2);
        let range = max * scale - min * scale;
        self.norm_mean = ratio_or_zero((rough_mean * scale - min * scale) + level.mean, range);
        self.norm_std = ratio_or_zero(level.std, range);
        self.norm_var = self.norm_std * self.norm_std;
        level.std
    }

    #[inline]
    fn set_steps(&mut self, window: &Window, scaled_std: f64) {
        let steps = steps(window);
        let unit = window.unit();
        self.local_max_mean = steps.local_max.map_or(window.max, |mean| mean * unit);
        self.local_min_mean = steps.local_min.map_or(window.min, |mean| mean * unit);
        (self.diff1_mean_abs, self.diff2_mean_abs) = (steps.diff1 * unit, steps.diff2 * unit);
        self.diff1_mean_abs_z = ratio_or_zero(steps.diff1, scaled_std);
        self.diff2_mean_abs_z = ratio_or_zero(steps.diff2, scaled_std);
    }

    #[inline]
    fn set_parts(&mut self, window: &Window, parts: Summary) {
        let unit = window.unit();
        self.tonic_mean = window.samples[0] + parts.low.mean * unit;
        self.tonic_std = parts.low.std * unit;
        self.tonic_change = parts.low_change * unit;
        self.phasic_mean = parts.high.mean * unit;
        self.phasic_std = parts.high.std * unit;
        self.phasic_max = parts.high_max * unit;
    }

    #[inline]
    fn set_responses(&mut self, responses: &[Response], scale: f64, fs: f64) {
        let measures = |scr: &Response| {
            let [rise, half_recovery, recovery] =
                [scr.peak - scr.onset, scr.half_recovery - scr.peak, scr.offset - scr.peak];
            [scr.amplitude * scale, rise as f64, half_recovery as f64, recovery as f64]
        };
        let first = responses.first().map_or([0.0; 4], measures);
        // Each measure has a lane, so that they share their divisions.
        let (means, stds) = vectorized!(simd => {
            if responses.is_empty() {
                return ([0.0; 4], [0.0; 4]);
            }
            let first = f64x4::load_array(simd, first);
            let mut sums = Sums::<f64x4<_>>::zero(simd);
            for scr in responses {
                let values = f64x4::load_array(simd, measures(scr)) - first;
                sums = sums.plus(Sums { values, squares: values * values });
            }
            let count = responses.len() as f64;
            let units = f64x4::load_array(simd, [scale, fs, fs, fs]);
            let means = sums.values / count;
            let stds = (sums.squares / count - means * means).max(0.0).sqrt();
            (((means + first) / units).to_array(), (stds / units).to_array())
        });
        (self.scr_amplitude_mean, self.scr_amplitude_std) = (means[0], stds[0]);
        (self.scr_rise_time_mean, self.scr_rise_time_std) = (means[1], stds[1]);
        (self.scr_half_recovery_mean, self.scr_half_recovery_std) = (means[2], stds[2]);
        (self.scr_recovery_mean, self.scr_recovery_std) = (means[3], stds[3]);
        self.scr_count = responses.len() as f64;
        self.scr_amplitude_sum = responses.iter().fold(0.0, |sum, scr| sum + scr.amplitude);
        self.scr_amplitude_first = responses.first().map_or(0.0, |scr| scr.amplitude);
    }
}

fn ratio_or_zero(numerator: f64, denominator: f64) -> f64 {
    if denominator == 0.0 { 0.0 } else { numerator / denominator }
}
