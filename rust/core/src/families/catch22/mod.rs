//! catch22 and catch24: the canonical time-series characteristics of Lubba et al. (2019).
//!
//! tests/reference/catch22.py has the definitions. Each feature takes a [`Series`], and computes
//! what it shares with others on first use, so a selection costs only what it needs.

mod bins;
mod correlation;
mod embedding;
mod few;
mod flags;
mod fluctuation;
mod histogram;
mod labels;
mod memory;
mod middle;
mod outliers;
mod periodicity;
mod profile;
mod ranges;
mod residuals;
mod scales;
mod series;
mod spectrum;
mod spline;
mod successive;
mod symbols;
mod turns;
#[cfg(test)]
mod twins;

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};

use self::memory::{Kept, Work};
use self::series::{Level, Series};
use crate::Result;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{ANY_TIME, Columns, Cost, Family, Input, family};
use crate::engine::method::{Method, Sampling};
use crate::engine::room::Room;

/// Longer windows would hold gigabytes of scratch, and one FFT would outlast an interrupt.
const MAX_SAMPLES: usize = 10_000_000;

family! {
    /// [`CATCH22`] with the mean and the standard deviation.
    pub const CATCH24 = {
        name: "catch24", input: Input::ANY, samples: 10..=MAX_SAMPLES, seconds: ANY_TIME,
        cost: Cost::per_sample(16), takes_rate: false, is_variant: true,
        adding_setting: Some("catch24"), citations: &["Lubba et al. 2019"],
    };
    struct Row {
        mode_5: "1", "DN_HistogramMode_5: mode of the z-scores in 5 bins";
        mode_10: "1", "DN_HistogramMode_10: mode of the z-scores in 10 bins";
        outlier_timing_pos: "1", "DN_OutlierInclude_p_001_mdrmd: when the high values come, from −1 (start) to 1 (end)";
        outlier_timing_neg: "1", "DN_OutlierInclude_n_001_mdrmd: when the low values come, from −1 (start) to 1 (end)";
        acf_timescale: "samples", "CO_FirstCrossing_acf_1e_pointOfCrossing (0.4: CO_f1ecac): lag at which the autocorrelation falls to 1/e";
        acf_first_min: "samples", "CO_FirstMin_ac: lag of the autocorrelation's first minimum";
        low_freq_power: "1", "SP_Summaries_fft_area_5_1 (0.4: SP_Summaries_welch_rect_area_5_1): power in the lowest fifth of the frequencies";
        median_freq: "rad/sample", "SP_Summaries_fft_wq_50 (0.4: SP_Summaries_welch_rect_centroid): frequency that halves the power";
        forecast_error: "1", "FC_LocalSimple_mean3_stde (0.4: FC_LocalSimple_mean3_stderr): SD of the error of predicting by the last three values' mean";
        whiten_timescale: "1", "FC_LocalSimple_mean1_taurat (0.4: FC_LocalSimple_mean1_tauresrat): autocorrelation's first zero for the steps, over that for the series; NaN for a straight line";
        high_fluctuation: "1", "MD_pNN_pnn40 (0.4: MD_hrv_classic_pnn40): share of the steps larger than 0.04 SD";
        stretch_high: "samples", "SB_BinaryStats_mean_longstretch1: longest run above the mean";
        stretch_decreasing: "samples", "SB_BinaryStats_diff_longstretch0: longest run of falling steps";
        entropy_pairs: "nat", "SB_MotifThree_quantile_hh: entropy of successive pairs of terciles";
        ami2: "nat", "CO_HistogramAMI_even_5bin_ami2 (0.4: CO_HistogramAMI_even_2_5): mutual information at lag 2, in 5 bins";
        trev: "1", "CO_trev_1_num: mean cubed step, a measure of time irreversibility";
        ami_timescale: "samples", "IN_AutoMutualInfoStats_40_gaussian_fmmi: first minimum of the Gaussian mutual information, up to lag 40";
        transition_variance: "1", "SB_TransitionMatrix_quantile_3_ac_sumdiagcov (0.4: SB_TransitionMatrix_3ac_sumdiagcov): summed column variances of the tercile transitions, after downsampling";
        periodicity: "samples", "PD_PeriodicityWang_th0_01: first clear peak of the detrended autocovariance; 0 if there is none";
        embedding_dist: "1", "CO_Embed2_Dist_tau_d_expfit_meandiff: misfit of an exponential to the step lengths in a 2-D embedding; NaN in 1.0 if all steps are equally large";
        rs_range: "1", "SC_FluctAnal_2_rsrangefit_50_1_logi_prop_r1: share of the scales below the break in rescaled-range scaling; NaN in 1.0 under 40 samples";
        dfa: "1", "SC_FluctAnal_2_dfa_50_1_2_logi_prop_r1: share of the scales below the break in detrended-fluctuation scaling; NaN in 1.0 under 79 samples";
        mean: "input", "DN_mean (0.4: DN_Mean): mean";
        std: "input", "DN_Spread_std (0.4: DN_Spread_Std): standard deviation, dividing by the count less one";
    }
}

/// The 22 features of the z-scored window.
pub const CATCH22: Family = Family {
    name: "catch22",
    features: CATCH24.features.split_at(22).0,
    is_variant: false,
    ..CATCH24
};

/// Which definitions to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edition {
    /// Those of pycatch22 1.0.
    #[default]
    #[serde(rename = "1.0")]
    V1_0,
    /// Those of pycatch22 0.4, which the pain literature used.
    #[serde(rename = "0.4")]
    V0_4,
}

/// What to compute.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Whether a recipe adds the mean and the standard deviation to the columns.
    pub catch24: bool,
    /// The definitions.
    pub edition: Edition,
    /// Whether an undefined feature is pycatch22's constant for it, instead of NaN.
    pub fill_undefined: bool,
}

impl Method for Settings {
    fn family(&self) -> &'static Family {
        &CATCH24
    }

    fn choose(&self, set: &'static Family, names: Option<&[String]>) -> Result<Columns> {
        CATCH24.chosen_with_optional(set, names, self.catch24.then_some(CATCH22.features.len()))
    }

    fn extractor(&self, _: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        Ok(Box::new(catch22(*self, columns)?))
    }
}

/// An extractor of these `columns` of [`CATCH24`] or [`CATCH22`].
pub fn catch22(settings: Settings, columns: Columns) -> Result<impl Extractor> {
    let family = columns.family();
    let columns = columns.within(&CATCH24)?;
    let kernels = KERNELS.into_array();
    let (mean, std) = (CATCH22.features.len(), CATCH22.features.len() + 1);
    let wants_std = columns.indices().contains(&std);
    let of_z_scores: Vec<_> =
        columns.indices().iter().copied().filter(|&column| column < mean).collect();
    Selection::new(family, None, columns, move |window, memory: &mut Kept, watch| {
        let mut values = if settings.fill_undefined {
            constants(window.samples.len()).into_array()
        } else {
            [f64::NAN; CATCH24.features.len()]
        };
        let level = Level::of(window);
        values[mean] = level.mean();
        if wants_std {
            values[std] = level.std();
        }
        if of_z_scores.is_empty() {
            return Ok(values);
        }
        let is_frugal = memory.is_frugal(window.samples.len());
        let (buffers, work) = memory.start(window.samples.len());
        // A constant window has no z-scores, and so none of the 22.
        let Some(series) = Series::new(&level, settings.edition, buffers, watch)? else {
            return Ok(values);
        };
        for &column in &of_z_scores {
            let value = kernels[column](&series, work)?;
            if !value.is_nan() {
                values[column] = value;
            }
            if is_frugal {
                work.release();
            }
            watch.tick(window.samples.len())?;
        }
        Ok(values)
    })
    .map(|selection| selection.reserving(reserve))
}

/// Makes room for what only some series need.
fn reserve(memory: &mut Kept, room: Room) {
    let len = room.samples;
    memory.is_live = true;
    let (_, work) = memory.start(len);
    // Only a smooth series needs the FFT: for itself, its steps and the periodicity.
    for (values, lags) in [(len, len), (len - 1, len - 1), (len, len.div_ceil(3) + 1)] {
        work.correlator.reserve(values, lags);
    }
    work.derived_lagged.reserve(len);
    work.quantiles.reserve(room);
    work.labels.reserve(len);
    work.outliers.ends.reserve(outliers::most_levels(len));
    work.decimator.reserve(len, symbols::largest_factor(len));
    room.for_samples(&mut work.derived);
}

/// Gives a feature, or NaN if it is undefined.
type Kernel = fn(&Series, &mut Work) -> Result<f64>;

const KERNELS: Row<Kernel> = Row {
    mode_5: histogram::mode::<5>,
    mode_10: histogram::mode::<10>,
    outlier_timing_pos: |series, work| outliers::timing(series, work, 1.0),
    outlier_timing_neg: |series, work| outliers::timing(series, work, -1.0),
    acf_timescale: correlation::acf_timescale,
    acf_first_min: correlation::acf_first_min,
    low_freq_power: |series, work| Ok(spectrum::summary(series, work)?.low_freq_power),
    median_freq: |series, work| Ok(spectrum::summary(series, work)?.median_freq),
    forecast_error: successive::forecast_error,
    whiten_timescale: correlation::whiten_timescale,
    high_fluctuation: successive::high_fluctuation,
    stretch_high: successive::stretch_high,
    stretch_decreasing: successive::stretch_decreasing,
    entropy_pairs: symbols::entropy_pairs,
    ami2: symbols::ami2,
    trev: successive::trev,
    ami_timescale: correlation::ami_timescale,
    transition_variance: symbols::transition_variance,
    periodicity: periodicity::periodicity,
    embedding_dist: embedding::embedding_dist,
    rs_range: fluctuation::rs_range,
    dfa: fluctuation::dfa,
    mean: |_, _| unreachable!("it needs no series"),
    std: |_, _| unreachable!("it needs no series"),
};

/// What pycatch22 1.0 puts in the place of each undefined feature of `n` samples.
fn constants(n: usize) -> Row {
    let n = n as f64;
    Row {
        mode_5: 0.0,
        mode_10: 0.0,
        outlier_timing_pos: 0.0,
        outlier_timing_neg: 0.0,
        acf_timescale: n - 1.0,
        acf_first_min: n,
        low_freq_power: 1.0,
        median_freq: 0.0,
        forecast_error: 0.0,
        whiten_timescale: 0.0,
        high_fluctuation: 0.0,
        stretch_high: 0.0,
        stretch_decreasing: 0.0,
        entropy_pairs: 0.0,
        ami2: 0.0,
        trev: 0.0,
        ami_timescale: (n / 2.0).ceil().min(correlation::AMI_LAGS as f64),
        transition_variance: 1.0 / 9.0,
        periodicity: 0.0,
        embedding_dist: (1000.0 + (n - 2.0) * (n / (n - 1.0)).sqrt()) / SQRT_2,
        rs_range: 1.0,
        dfa: 1.0,
        mean: f64::NAN,
        std: f64::NAN,
    }
}
