//! Standardises a signal, solves for it, and scales the parts back.

use super::design::{self, Design};
use super::interior::{Point, Target};
use super::newton::{self, Step, System};
use super::problem::{LEAST_ALPHA, Problem};
use super::pulses;
use crate::Result;
use crate::engine::scratch::{Scratch, split};
use crate::engine::watch::Watch;

const RESIDUE: f64 = 1e-7;

/// Working memory.
#[derive(Default)]
pub(super) struct Solver {
    rows: design::Memory,
    series: Scratch,
    coefficients: Scratch,
    newton: newton::Memory,
    pulses: pulses::Memory,
}

/// The parts of a signal, in its unit.
pub(in crate::families::eda) struct Parts<'a> {
    pub(in crate::families::eda) tonic: &'a mut [f64],
    pub(in crate::families::eda) phasic: &'a mut [f64],
    pub(in crate::families::eda) driver: &'a mut [f64],
}

/// Gives the penalty on the driver, for a signal of SD 1, from the signal's true SD.
pub(super) type Penalty<'a> = &'a dyn Fn(f64) -> f64;

/// What is known beyond the published problem. Each is empty, or has a value for each sample.
#[derive(Clone, Copy, Default)]
pub(super) struct Trust<'a> {
    /// 1, or 0 for a sample that is not to be fitted.
    pub(super) weights: &'a [f64],
    /// The lowest that the tonic part may be.
    pub(super) floors: &'a [f64],
}

impl Solver {
    /// Makes room for a signal of `len` values.
    pub(super) fn reserve(&mut self, len: usize) {
        // The tonic part has a few coefficients of the trend, and at most a knot for each value.
        let coefficients = len + 16;
        self.rows.reserve(len);
        // With floors, twice as many values are bounded.
        self.series.reserve(len + 4 * 2 * len);
        self.coefficients.reserve(2 * coefficients);
        self.newton.reserve(len + coefficients);
        self.pulses.reserve(len);
    }

    /// Splits a signal of moderate size. The parts are NaN if rounding would decide them.
    pub(super) fn solve(
        &mut self,
        problem: &Problem,
        signal: &[f64],
        trust: Trust,
        penalty: Penalty,
        watch: &Watch,
    ) -> Result<Parts<'_>> {
        // A floor makes each iteration dearer, and most signals stay above it anyway.
        self.attempt(problem, signal, Trust { floors: &[], ..trust }, penalty, watch)?;
        let tonic = self.series.take(signal.len(), watch)?;
        if tonic.iter().zip(trust.floors).any(|(tonic, floor)| tonic < floor) {
            self.attempt(problem, signal, trust, penalty, watch)?;
        }
        let [tonic, phasic, driver] = split(self.series.take(3 * signal.len(), watch)?);
        Ok(Parts { tonic, phasic, driver })
    }

    /// Leaves the tonic part, the phasic part and the driver at the start of `series`.
    fn attempt(
        &mut self,
        problem: &Problem,
        signal: &[f64],
        Trust { weights, floors }: Trust,
        penalty: Penalty,
        watch: &Watch,
    ) -> Result<()> {
        let n = signal.len();
        let bounded = signal.len() + floors.len();
        let (residuals, rest) = self.series.take(n + 4 * bounded, watch)?.split_at_mut(n);
        let mean = signal.iter().sum::<f64>() / n as f64;
        let sd = (signal.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / n as f64).sqrt();
        // From this penalty on the driver is zero, as no response can gain more than it costs.
        let prohibitive = 2.0 * (n as f64).sqrt() * problem.model.tau0.max(problem.model.tau1);
        let alpha = penalty(sd).min(prohibitive);
        if sd == 0.0 || alpha < LEAST_ALPHA {
            let none = if sd == 0.0 { 0.0 } else { f64::NAN };
            residuals.fill(mean + none);
            rest[..2 * n].fill(none);
            return Ok(());
        }

        let design = Design::new(problem, n, &mut self.rows, watch)?;
        let [tonic, tonic_change] =
            split(self.coefficients.take(2 * design.coefficients(), watch)?);
        let (spent, solved) = rest.split_at_mut(3 * bounded);
        let target = Target { signal, mean, sd, floors, alpha };
        // Its memory is taken in any case, so that a stream's first rough window allocates nothing.
        let mut system = System::new(design, weights, &mut self.newton, watch)?;
        let is_solved = problem.is_sparse
            && floors.is_empty()
            && pulses::minimise(
                design,
                &target,
                weights,
                [solved, tonic],
                &mut self.pulses,
                watch,
            )?;
        if !is_solved {
            let [change, rebound, multipliers] = split(spent);
            let mut point = Point { driver: solved, multipliers, residuals, tonic, rebound };
            let mut step = Step { driver: change, tonic: tonic_change };
            point.minimise(&target, &mut system, &mut step)?;
        }

        let levels = residuals;
        let [phasic, driver] = split(&mut spent[..2 * n]);
        let mut decays = [0.0; 2];
        design.for_each_level(tonic, watch, |i, level| {
            levels[i] = mean + sd * level;
            // The solver leaves tiny values where the driver is truly 0. Zero them, or a classifier
            // could learn from them.
            driver[i] = if solved[i] < RESIDUE { 0.0 } else { solved[i] * sd };
            phasic[i] = problem.respond(&mut decays, driver[i]);
        })
    }
}
