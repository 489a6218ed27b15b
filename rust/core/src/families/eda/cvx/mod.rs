//! cvxEDA (Greco et al. 2016): the tonic part as a spline, and the phasic part as the response to
//! a sparse driver that is never negative.

mod newton;
mod problem;
mod solver;

pub use problem::Model;
use problem::Problem;
pub(super) use solver::Parts;
use solver::Solver;

use super::{EDA, SAMPLES, units};
use crate::Result;
use crate::engine::batch::{self, WindowSource};
use crate::engine::error::check_rate;
use crate::engine::options::Options;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};

/// Faster input is averaged in blocks. The model has nothing that quick, and time is saved.
const HIGHEST_RATE: f64 = 64.0;

/// The most samples, after that averaging. Each takes about 200 bytes.
const MOST_SOLVED: usize = 10_000_000;

/// A model at a rate, ready for any signal.
#[derive(Clone, Copy)]
pub(super) struct Cvx(Problem);

/// Working memory.
#[derive(Default)]
pub(super) struct Memory(Solver);

impl Cvx {
    pub(super) fn new(model: Model, fs: f64) -> Result<Self> {
        Problem::new(model, fs).map(Self)
    }

    /// Splits a `signal` of moderate size. With a `scale`, it is µS times that; without one it
    /// is standardised first.
    pub(super) fn solve<'a>(
        &self,
        signal: &[f64],
        scale: Option<f64>,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<Parts<'a>> {
        let alpha = self.0.model.alpha;
        memory.0.solve(
            &self.0,
            signal,
            &|sd| scale.map_or(alpha, |scale| alpha * scale / sd),
            watch,
        )
    }
}

/// Writes the tonic part, the phasic part and the driver (in µS/s), one window after another.
pub fn cvxeda(
    windows: &dyn WindowSource,
    fs: f64,
    model: Model,
    standardize: bool,
    options: &Options,
    [tonic, phasic, driver]: [&mut [f64]; 3],
) -> Result<Option<&'static str>> {
    check_rate(fs)?;
    let factor = (fs / HIGHEST_RATE).ceil();
    let (cvx, block) = (Cvx::new(model, fs / factor)?, factor as usize);
    let slots = |out| batch::series_slots(windows, out, |n| n);
    let slots = slots(tonic)?.zip(slots(phasic)?).zip(slots(driver)?);
    let (_, means) = batch::for_each_window(
        windows,
        &(*SAMPLES.start()..=MOST_SOLVED.saturating_mul(block)),
        options,
        slots,
        |window, ((tonic, phasic), driver), (means, memory): &mut (Scratch, Memory), watch| {
            let Some(window) = window else {
                return [tonic, phasic, driver].into_iter().try_for_each(batch::propagate);
            };
            let means = block_means(window, block, means, watch)?;
            let parts = cvx.solve(means, (!standardize).then_some(window.scale), memory, watch)?;
            let (first, unit) = (window.samples[0], window.scale.recip());
            stretch(parts.tonic, block, tonic, |value| first + value * unit, watch)?;
            stretch(parts.phasic, block, phasic, |value| value * unit, watch)?;
            stretch(parts.driver, block, driver, |value| value * unit, watch)
        },
    )?;
    // Without `standardize` the input is usually z-scored already, so a mean near 0 is no wrong
    // unit.
    Ok(means.and_then(EDA.wrong_unit).filter(|&cause| standardize || cause != units::TOO_SMALL))
}

fn block_means<'a>(
    window: &Window,
    block: usize,
    scratch: &'a mut Scratch,
    watch: &Watch,
) -> Result<&'a [f64]> {
    let means = scratch.take(window.samples.len().div_ceil(block), watch)?;
    for (mean, samples) in means.iter_mut().zip(window.samples.chunks(block)) {
        *mean = window.mean_deviation(samples);
        watch.tick(samples.len())?;
    }
    Ok(means)
}

/// Interpolates between the blocks' centres, and holds the end values beyond them.
fn stretch(
    blocks: &[f64],
    block: usize,
    out: &mut [f64],
    restore: impl Fn(f64) -> f64,
    watch: &Watch,
) -> Result<()> {
    let (centre, last) = ((block - 1) as f64 / 2.0, blocks.len() - 1);
    let per_sample = (block as f64).recip();
    for (index, out) in out.chunks_mut(block).enumerate() {
        let here = blocks[index];
        let (before, after) = (blocks[index.saturating_sub(1)], blocks[last.min(index + 1)]);
        for (i, out) in out.iter_mut().enumerate() {
            let away = (i as f64 - centre) * per_sample;
            let neighbour = if away < 0.0 { before } else { after };
            *out = finite_or_nan(restore(here + away.abs() * (neighbour - here)));
        }
        watch.tick(out.len())?;
    }
    Ok(())
}
