//! cvxEDA (Greco et al. 2016): the tonic part as a spline, and the phasic part as the response to
//! a sparse driver that is never negative.

mod design;
mod equations;
mod interior;
mod newton;
mod problem;
mod pulses;
mod solver;

pub use problem::Model;
use problem::Problem;
pub(super) use solver::Parts;
use solver::{Solver, Trust};

use super::artefacts::{RecordRepairer, RepairedRecord, Rules};
use super::{EDA, SAMPLES, units};
use crate::Result;
use crate::engine::batch::{self, WindowSource};
use crate::engine::error::check_rate;
use crate::engine::options::Options;
use crate::engine::reduce::median;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};

/// Faster input is averaged in blocks. The model has nothing that quick, and time is saved.
const HIGHEST_RATE: f64 = 64.0;

/// The most samples, after that averaging. Each takes about 130 bytes.
const MOST_SOLVED: usize = 10_000_000;

/// The penalty is at least this many times the noise. Less pays for a steady driver, which fits the
/// noise and sinks the tonic part to make room.
const NOISE_PENALTY: f64 = 0.15;
/// The median size of normal noise, in its SDs.
const MEDIAN_OF_NOISE: f64 = 0.6745;

/// A model at a rate, ready for any signal.
#[derive(Clone, Copy)]
pub(super) struct Cvx(Problem);

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    solver: Solver,
    means: Scratch,
    weights: Scratch,
    floors: Scratch,
    bends: Scratch,
}

impl Memory {
    /// Makes room for the means of so many `blocks`.
    pub(super) fn reserve(&mut self, blocks: usize) {
        self.solver.reserve(blocks);
        for series in [&mut self.means, &mut self.weights, &mut self.floors, &mut self.bends] {
            series.reserve(blocks);
        }
    }
}

impl Cvx {
    pub(super) fn new(model: Model, fs: f64) -> Result<Self> {
        Problem::new(model, fs).map(Self)
    }

    /// The same for a few samples a second in µS, where the penalty leaves few pulses.
    pub(super) fn sparse(self) -> Self {
        Self(Problem { is_sparse: true, ..self.0 })
    }

    /// Solves the published problem for a `signal` of moderate size, which is µS times `scale`.
    pub(super) fn solve<'a>(
        &self,
        signal: &[f64],
        scale: f64,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<Parts<'a>> {
        self.solve_with(signal, (Some(scale), 0.0), Trust::default(), &mut memory.solver, watch)
    }

    /// Without a `scale`, the signal is standardised first. The `least` penalty is in its unit.
    fn solve_with<'a>(
        &self,
        signal: &[f64],
        (scale, least): (Option<f64>, f64),
        trust: Trust,
        solver: &'a mut Solver,
        watch: &Watch,
    ) -> Result<Parts<'a>> {
        let alpha = self.0.model.alpha;
        let penalty = |sd: f64| scale.map_or(alpha, |scale| alpha * scale / sd).max(least / sd);
        solver.solve(&self.0, signal, trust, &penalty, watch)
    }
}

/// Solves on the means of blocks of samples.
pub(super) struct Splitter {
    cvx: Cvx,
    block: usize,
    standardize: bool,
    /// The rate of the blocks, if the penalty follows the noise.
    adapts_at: Option<f64>,
}

impl Splitter {
    /// `block` is a whole number of samples.
    pub(super) fn new(model: Model, fs: f64, block: f64, standardize: bool) -> Result<Self> {
        Ok(Self {
            cvx: Cvx::new(model, fs / block)?,
            block: block as usize,
            standardize,
            adapts_at: None,
        })
    }

    /// See [`Cvx::sparse`].
    pub(super) fn sparse(self) -> Self {
        Self { cvx: self.cvx.sparse(), ..self }
    }

    /// Gives the parts of the bridged signal's [deviations](Window::deviation). A block that holds
    /// an artefact has no weight. With `has_floor`, the tonic part plus the steps that bridging took
    /// out is at least 0.
    pub(super) fn solve<'a>(
        &self,
        repaired: &RepairedRecord,
        has_floor: bool,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<Parts<'a>> {
        let (&RepairedRecord { ref bridged, spans, .. }, block) = (repaired, self.block);
        let means = block_means(bridged, block, &mut memory.means, watch)?;
        let weights = memory.weights.take(if spans.is_empty() { 0 } else { means.len() }, watch)?;
        weights.fill(1.0);
        spans
            .iter()
            .for_each(|span| weights[span.start / block..span.end.div_ceil(block)].fill(0.0));

        let floors = memory.floors.take(if has_floor { means.len() } else { 0 }, watch)?;
        let deviation = bridged.deviation();
        floors.fill(deviation(0.0));
        if let Some(shifts) = repaired.shifts() {
            for (floor, shift) in floors.iter_mut().zip(shifts.step_by(block)) {
                *floor = deviation(-shift);
            }
        }
        let scale = (!self.standardize).then_some(bridged.scale);
        let least = self
            .adapts_at
            .map_or(Ok(0.0), |rate| least_penalty(means, rate, &mut memory.bends, watch))?;
        self.cvx.solve_with(
            means,
            (scale, least),
            Trust { weights, floors },
            &mut memory.solver,
            watch,
        )
    }
}

/// The penalty that the noise of a signal at `fs` Hz calls for. The noise is read from the second
/// differences of its quarter-second means.
fn least_penalty(signal: &[f64], fs: f64, scratch: &mut Scratch, watch: &Watch) -> Result<f64> {
    let block = Rules::new(fs).map_or(1, |rules| rules.block);
    let count = (signal.len() / block).saturating_sub(2);
    if count == 0 {
        return Ok(0.0);
    }
    let bends = scratch.take(count, watch)?;
    let mut earlier = [0.0; 2];
    for (index, samples) in signal.chunks_exact(block).enumerate() {
        let mean = samples.iter().sum::<f64>() / block as f64;
        if index >= 2 {
            bends[index - 2] = (mean - 2.0 * earlier[1] + earlier[0]).abs();
        }
        earlier = [earlier[1], mean];
    }
    // At a low rate the model misses a response's bends, so they act as noise too.
    let size = if block == 1 {
        (bends.iter().map(|bend| bend * bend).sum::<f64>() / count as f64).sqrt()
    } else {
        median(bends) / MEDIAN_OF_NOISE
    };
    Ok(NOISE_PENALTY * size * (block as f64 / fs / 6.0).sqrt())
}

/// How to treat the signal.
#[derive(Clone, Copy, Debug)]
pub struct Treatment {
    /// Whether to solve for the z-scored window.
    pub standardize: bool,
    /// Whether to solve the authors' problem, which fits artefacts too and lets the tonic part go
    /// below 0.
    pub published: bool,
    /// Whether the noise may raise the penalty on the driver. Never if `published`.
    pub adapts_alpha: bool,
}

/// Writes the tonic part, the phasic part and the driver (in µS/s), one window after another.
pub fn cvxeda(
    windows: &dyn WindowSource,
    fs: f64,
    model: Model,
    Treatment { standardize, published, adapts_alpha }: Treatment,
    options: &Options,
    [tonic, phasic, driver]: [&mut [f64]; 3],
) -> Result<Option<&'static str>> {
    check_rate(fs)?;
    let mut splitter = Splitter::new(model, fs, (fs / HIGHEST_RATE).ceil(), standardize)?;
    splitter.adapts_at = (adapts_alpha && !published).then_some(fs / splitter.block as f64);
    let block = splitter.block;
    let rules = Rules::new(fs).ok().filter(|_| !published);
    let slots = |out| batch::series_slots(windows, out, |n| n);
    let slots = slots(tonic)?.zip(slots(phasic)?).zip(slots(driver)?);
    let (_, means) = batch::for_each_window(
        windows,
        &(*SAMPLES.start()..=MOST_SOLVED.saturating_mul(block)),
        options,
        slots,
        |window,
         ((tonic, phasic), driver),
         (repairer, memory): &mut (RecordRepairer, Memory),
         watch| {
            let Some(window) = window else {
                return [tonic, phasic, driver].into_iter().try_for_each(batch::propagate);
            };
            // The rules are in µS, which centred input is not.
            let is_centred = window.rough_mean <= -0.01 * window.min;
            let rules = rules.as_ref().filter(|_| !is_centred);
            let repaired = repairer.repair(rules, window, watch)?;
            let has_floor =
                !published && (window.min >= 0.0 || repaired.raw.iter().all(|&x| x >= 0.0));
            let parts = splitter.solve(&repaired, has_floor, memory, watch)?;
            let first = repaired.bridged.samples[0];
            let unit = repaired.bridged.scale.recip();
            stretch(parts.tonic, block, tonic, |value| first + value * unit, watch)?;
            if let Some(steps) = repaired.shifts() {
                tonic
                    .iter_mut()
                    .zip(steps)
                    .for_each(|(level, step)| *level = finite_or_nan(*level + step));
            }
            if has_floor {
                // Interpolation and rounding can still undershoot it.
                tonic.iter_mut().for_each(|value| *value = if *value < 0.0 { 0.0 } else { *value });
            }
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
    if block == 1 {
        return window.write_deviations(means, watch).map(|()| &*means);
    }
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
    let centre = (block - 1) as f64 / 2.0;
    let last = blocks.len() - 1;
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
