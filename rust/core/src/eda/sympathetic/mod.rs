//! The indices of sympathetic activity: dPhEDA, TVSymp, MTVSymp and EDASymp.

mod front;
mod spectrum;
mod vfcdm;

use std::ops::RangeInclusive;

use front::{Front, PAD};
pub use front::{RATE, series_len};
pub(crate) use spectrum::live as live_edasymp;
pub use spectrum::{EDASYMP, edasymp};
use vfcdm::Vfcdm;

use super::{SAMPLES, UnitDoubt, cvx};
use crate::Result;
use crate::batch::{self, Kernel, Options, Windows, finite_or_nan};
use crate::dsp::reduce::{extent, moments};
use crate::feature::{Columns, family};
use crate::scratch::{Scratch, split};
use crate::stream::Live;
use crate::watch::Watch;
use crate::window::Window;

/// Beyond the longest, one FFT would keep Ctrl-C waiting.
const SECONDS: RangeInclusive<f64> = 4.0..=500_000.0;

/// MTVSymp is the excess over this many samples before it, which is 5 s.
const HISTORY: usize = 10;

family! {
    /// Summaries of the three series.
    pub const SYMPATHETIC = ("sympathetic", samples = SAMPLES, seconds = SECONDS);
    struct Row {
        dpheda_mean: "µS/s", "Mean of dPhEDA, the slope of cvxEDA's phasic part";
        dpheda_max: "µS/s", "Largest value of dPhEDA";
        tvsymp_mean: "µS", "Mean of TVSymp, the amplitude of the 0.08 to 0.24 Hz band";
        tvsymp_max: "µS", "Largest value of TVSymp";
        mtvsymp_mean: "µS", "Mean of MTVSymp, the excess of TVSymp over its last 5 s";
        mtvsymp_max: "µS", "Largest value of MTVSymp";
    }
}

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

const INDICES: [Index; 3] = [Index::DPhEda, Index::TvSymp, Index::MTvSymp];

/// How to compute the series.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether the front end takes a running median over a second.
    pub median: bool,
    /// Whether TVSymp and MTVSymp are divided by the band's SD.
    pub normalize: bool,
    /// 2 for the whole demodulation, or 1 for its fixed stage alone.
    pub stages: usize,
    /// The length of its filters.
    pub taps: usize,
}

impl Settings {
    /// The settings for windows.
    pub const DEFAULT: Self = Self { median: true, normalize: false, stages: 2, taps: 65 };
}

fn lengths(fs: f64) -> Result<RangeInclusive<usize>> {
    SYMPATHETIC.lengths_at(fs)
}

/// Writes the `wanted` series of each window, one after another, each of [`series_len`] values.
pub fn series(
    windows: &dyn Windows,
    fs: f64,
    wanted: &[Index],
    settings: Settings,
    options: &Options,
    out: &mut [f64],
) -> Result<Option<UnitDoubt>> {
    let (lengths, plan) = (lengths(fs)?, Plan::new(fs, settings)?);
    let len_of = |n| wanted.len() * series_len(n, fs);
    let means = batch::map_series(
        windows,
        &lengths,
        len_of,
        options,
        out,
        |window, out, memory, watch| {
            let all = plan.run(window, |index| wanted.contains(&index), memory, watch)?;
            for (out, &index) in out.chunks_mut(all[0].len()).zip(wanted) {
                out.copy_from_slice(all[index as usize]);
            }
            Ok(())
        },
    )?;
    Ok(means.and_then(UnitDoubt::from_means))
}

/// Writes the chosen `columns` of [`SYMPATHETIC`] for every window, one row after another.
pub fn sympathetic(
    windows: &dyn Windows,
    fs: f64,
    settings: Settings,
    columns: &Columns,
    options: &Options,
    out: &mut [f64],
) -> Result<Option<UnitDoubt>> {
    let wanted =
        INDICES.map(|index| columns.indices().iter().any(|column| INDICES[column / 2] == index));
    let means = batch::extract(
        windows,
        &lengths(fs)?,
        columns,
        options,
        out,
        kernel(fs, settings, wanted)?,
    )?;
    Ok(means.and_then(UnitDoubt::from_means))
}

pub(crate) fn live(fs: f64) -> Result<Live> {
    Ok(Live::new(&SYMPATHETIC, kernel(fs, Settings::DEFAULT, [true; 3])?))
}

fn kernel(fs: f64, settings: Settings, wanted: [bool; 3]) -> Result<impl Kernel<Memory, 6>> {
    let plan = Plan::new(fs, settings)?;
    Ok(move |window: &Window, memory: &mut Memory, watch: &Watch| {
        let [dpheda, tvsymp, mtvsymp] =
            plan.run(window, |index| wanted[index as usize], memory, watch)?.map(|series| {
                let mean: f64 = series.iter().map(|value| value / series.len() as f64).sum();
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

struct Plan {
    front: Front,
    cvx: cvx::Plan,
    vfcdm: Vfcdm,
    normalize: bool,
}

#[derive(Default)]
struct Memory {
    front: front::Memory,
    cvx: cvx::Memory,
    vfcdm: vfcdm::Memory,
    series: Scratch,
}

impl Plan {
    fn new(fs: f64, settings: Settings) -> Result<Self> {
        Ok(Self {
            front: Front::new(fs, settings.median),
            cvx: cvx::Plan::new(cvx::Model::DEFAULT, RATE)?,
            vfcdm: Vfcdm::new(settings.taps, settings.stages)?,
            normalize: settings.normalize,
        })
    }

    /// The series in the order of [`INDICES`]. One that is not wanted holds anything.
    fn run<'a>(
        &self,
        window: &Window,
        is_wanted: impl Fn(Index) -> bool,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<[&'a [f64]; 3]> {
        let padded = self.front.run(window, &mut memory.front, watch)?;
        let (body, unit) = (PAD..padded.len() - PAD, window.scale.recip());
        let [dpheda, tvsymp, mtvsymp] = split(memory.series.take(3 * body.len(), watch)?);

        if is_wanted(Index::DPhEda) {
            let signal = &padded[body.clone()];
            let phasic = self.cvx.solve(signal, Some(window.scale), &mut memory.cvx, watch)?.phasic;
            let at = |i: usize| phasic[i.saturating_sub(2).min(phasic.len() - 1)];
            for (i, out) in dpheda.iter_mut().enumerate() {
                let slope = (at(i) - at(i + 4) + 8.0 * (at(i + 3) - at(i + 1))) * (RATE / 12.0);
                *out = finite_or_nan(slope * unit);
            }
        }

        if is_wanted(Index::TvSymp) || is_wanted(Index::MTvSymp) {
            let analytic = self.vfcdm.analytic(padded, &mut memory.vfcdm, watch)?;
            let [real, imaginary] = analytic.map(|part| &part[body.clone()]);
            for ((out, real), imaginary) in tvsymp.iter_mut().zip(real).zip(imaginary) {
                *out = (real * real + imaginary * imaginary).sqrt();
            }
            for (i, out) in mtvsymp.iter_mut().enumerate() {
                let before = &tvsymp[i.saturating_sub(HISTORY)..i.max(1)];
                *out = (tvsymp[i] - before.iter().sum::<f64>() / before.len() as f64).max(0.0);
            }
            let factor = match moments(real).std {
                _ if !self.normalize => unit,
                // Against input near 1, such a band is rounding, which must not be magnified.
                ..1e-12 => 0.0,
                sd => sd.recip(),
            };
            tvsymp.iter_mut().chain(&mut *mtvsymp).for_each(|x| *x = finite_or_nan(*x * factor));
        }
        Ok([dpheda, tvsymp, mtvsymp])
    }
}
