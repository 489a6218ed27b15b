//! The indices of sympathetic activity: dPhEDA, TVSymp, MTVSymp and EDASymp.

mod carrier;
mod front;
mod padding;
mod responses;
mod series;
mod spectrum;
mod vfcdm;

use std::ops::RangeInclusive;

use front::Front;
pub use front::{RATE, series_len};
use serde::{Deserialize, Serialize};
pub use series::series;
pub use spectrum::{EDASYMP, EdaSympSettings, edasymp};
use vfcdm::Vfcdm;

use super::{EDA, GOUVERNEUR, GRECO, SAMPLES, cvx};
use crate::Result;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{Columns, Cost, Family, family};
use crate::engine::method::{Method, Sampling};
use crate::engine::reduce::{extent, moments, scaled_sum};
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};

/// The FFT of a longer window cannot be interrupted, and would delay Ctrl-C by over a second.
const SECONDS: RangeInclusive<f64> = 4.0..=500_000.0;

/// The padding makes even the shortest window dear.
const COST: Cost = Cost { per_sample: 1, per_second: 240.0, per_window: 5_000 };

/// MTVSymp is the excess over this many samples before it, which is 5 s.
const HISTORY: usize = 10;

/// In seconds, of TVSymp's band.
const LONGEST_PERIOD: f64 = 12.5;

family! {
    /// Summaries of the three series.
    pub const SYMPATHETIC = {
        name: "sympathetic", input: EDA, samples: SAMPLES, seconds: SECONDS, cost: COST,
        depends_on_rate: false, citations: &[GOUVERNEUR, GRECO, TVSYMP_PAPER],
    };
    struct Row {
        dpheda_mean: "µS/s", "Mean of dPhEDA, the slope of cvxEDA's phasic part";
        dpheda_max: "µS/s", "Largest value of dPhEDA";
        tvsymp_mean: "µS", "Mean of TVSymp, the amplitude of the 0.08 to 0.24 Hz band";
        tvsymp_max: "µS", "Largest value of TVSymp";
        mtvsymp_mean: "µS", "Mean of MTVSymp, the excess of TVSymp over its last 5 s";
        mtvsymp_max: "µS", "Largest value of MTVSymp";
    }
}

/// The summaries of dPhEDA alone.
pub const DPHEDA: Family = Index::DPhEda.family();
/// The summaries of TVSymp alone.
pub const TVSYMP: Family = Index::TvSymp.family();
/// The summaries of MTVSymp alone.
pub const MTVSYMP: Family = Index::MTvSymp.family();

/// One of the series at 2 Hz.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    /// The slope of cvxEDA's phasic part, in µS/s.
    DPhEda,
    /// The amplitude of the 0.08 to 0.24 Hz band.
    TvSymp,
    /// Its excess over the last 5 s.
    MTvSymp,
}

const TVSYMP_PAPER: &str = "Posada-Quintero et al. 2016b";
const INDICES: [Index; 3] = [Index::DPhEda, Index::TvSymp, Index::MTvSymp];

impl Index {
    const fn name(self) -> &'static str {
        ["dpheda", "tvsymp", "mtvsymp"][self as usize]
    }

    const fn family(self) -> Family {
        let (summaries, _) = SYMPATHETIC.features.as_chunks::<2>();
        let uses_cvxeda = matches!(self, Self::DPhEda);
        Family {
            name: self.name(),
            features: &summaries[self as usize],
            is_variant: true,
            citations: if uses_cvxeda { &[GOUVERNEUR, GRECO] } else { &[GOUVERNEUR, TVSYMP_PAPER] },
            ..SYMPATHETIC
        }
    }

    /// The series that some `columns` of [`SYMPATHETIC`] summarise.
    fn summarised_by(columns: &Columns) -> Vec<Self> {
        let is_used = |index: &Self| columns.indices().iter().any(|c| c / 2 == *index as usize);
        INDICES.into_iter().filter(is_used).collect()
    }
}

/// How to compute the series.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Whether a recipe gives the series themselves in place of their summaries.
    pub per_sample: bool,
    /// Whether the front end takes a running median over a second.
    pub median: bool,
    /// Whether TVSymp and MTVSymp are divided by the band's SD. With `None`, they are in each window
    /// that holds the band's longest period.
    pub normalize: Option<bool>,
    /// 2 for the whole demodulation, or 1 for its fixed stage alone.
    pub stages: usize,
    /// The length of its filters.
    pub taps: usize,
}

impl Settings {
    /// The settings for windows.
    pub const DEFAULT: Self =
        Self { per_sample: false, median: true, normalize: Some(false), stages: 2, taps: 65 };
}

impl Default for Settings {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Method for Settings {
    fn family(&self) -> &'static Family {
        &SYMPATHETIC
    }

    fn gives_series(&self) -> bool {
        self.per_sample
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        if self.per_sample {
            return Ok(Box::new(series(sampling.fs, *self, columns.family())?));
        }
        Ok(Box::new(sympathetic(sampling.fs, *self, columns)?))
    }
}

/// An extractor of these `columns` of [`SYMPATHETIC`] or a part of it, for EDA at `fs` Hz.
pub fn sympathetic(fs: f64, settings: Settings, columns: Columns) -> Result<impl Extractor> {
    let family = columns.family();
    let columns = columns.within(&SYMPATHETIC)?;
    let indices = Indices::new(fs, settings, Index::summarised_by(&columns))?;
    Selection::new(family, Some(fs), columns, move |window, memory, watch| {
        let [dpheda, tvsymp, mtvsymp] = indices.run(window, memory, watch)?.map(|series| {
            let mean = scaled_sum::<false>(series, (series.len() as f64).recip());
            (mean, if mean.is_nan() { mean } else { extent(series).max })
        });
        let row = Row {
            dpheda_mean: dpheda.0,
            dpheda_max: dpheda.1,
            tvsymp_mean: tvsymp.0,
            tvsymp_max: tvsymp.1,
            mtvsymp_mean: mtvsymp.0,
            mtvsymp_max: mtvsymp.1,
        };
        Ok(row.into_array())
    })
}

/// Computes the `wanted` series at one rate.
struct Indices {
    wanted: Vec<Index>,
    front: Front,
    cvx: cvx::Cvx,
    vfcdm: Vfcdm,
    normalize: Option<bool>,
    /// The samples in the band's longest period.
    longest_period: f64,
}

#[derive(Default)]
struct Memory {
    front: front::Memory,
    cvx: cvx::Memory,
    vfcdm: vfcdm::Memory,
    series: Scratch,
}

impl Indices {
    fn new(fs: f64, settings: Settings, wanted: Vec<Index>) -> Result<Self> {
        Ok(Self {
            wanted,
            front: Front::new(fs, settings.median),
            cvx: cvx::Cvx::new(cvx::Model::DEFAULT, RATE)?.sparse(),
            vfcdm: Vfcdm::new(settings.taps, settings.stages)?,
            normalize: settings.normalize,
            longest_period: LONGEST_PERIOD * fs,
        })
    }

    /// The series in the order of [`INDICES`]. One that is not wanted holds anything.
    fn run<'a>(
        &self,
        window: &Window,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<[&'a [f64]; 3]> {
        let is_wanted = |index| self.wanted.contains(&index);
        let slow = self.front.run(window, &mut memory.front, watch)?;
        let signal = &slow.padded[slow.body()];
        let unit = window.scale.recip();
        let [dpheda, tvsymp, mtvsymp] = split(memory.series.take(3 * signal.len(), watch)?);

        if is_wanted(Index::DPhEda) {
            let phasic = self.cvx.solve(signal, window.scale, &mut memory.cvx, watch)?.phasic;
            let at = |i: usize| phasic[i.saturating_sub(2).min(phasic.len() - 1)];
            for (i, out) in dpheda.iter_mut().enumerate() {
                let slope = (at(i) - at(i + 4) + 8.0 * (at(i + 3) - at(i + 1))) * (RATE / 12.0);
                *out = finite_or_nan(slope * unit);
            }
        }

        if is_wanted(Index::TvSymp) || is_wanted(Index::MTvSymp) {
            let [real, imaginary] = self.vfcdm.analytic(slow, &mut memory.vfcdm, watch)?;
            vectorized!(_ => {
                for ((out, real), imaginary) in tvsymp.iter_mut().zip(real).zip(imaginary) {
                    *out = (real * real + imaginary * imaginary).sqrt();
                }
                write_excess(tvsymp, mtvsymp);
            });
            let holds_period = window.samples.len() as f64 >= self.longest_period;
            let factor = match self.normalize.unwrap_or(holds_period).then(|| moments(real).std) {
                None => unit,
                // The input is scaled to about 1, so a band this small is only rounding error.
                Some(..1e-12) => 0.0,
                Some(sd) => sd.recip(),
            };
            vectorized!(_ => for series in [&mut *tvsymp, &mut *mtvsymp] {
                series.iter_mut().for_each(|x| *x = finite_or_nan(*x * factor));
            });
        }
        Ok([dpheda, tvsymp, mtvsymp])
    }
}

/// Writes how far each value is above the mean of the [`HISTORY`] before it, or else 0.
#[inline(always)]
fn write_excess(values: &[f64], out: &mut [f64]) {
    let excess = |value: f64, before: &[f64]| {
        (value - before.iter().sum::<f64>() / before.len() as f64).max(0.0)
    };
    for (i, out) in out.iter_mut().enumerate().take(HISTORY) {
        *out = excess(values[i], &values[..i.max(1)]);
    }
    let later = out.get_mut(HISTORY..).unwrap_or_default();
    for (out, last) in later.iter_mut().zip(values.array_windows::<{ HISTORY + 1 }>()) {
        *out = excess(last[HISTORY], &last[..HISTORY]);
    }
}
