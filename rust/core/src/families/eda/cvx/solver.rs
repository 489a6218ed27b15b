//! Mehrotra's primal-dual interior-point method, with the driver as the bounded variable.
//!
//! If the tonic part needs a floor, its heights above that follow the driver in every array of
//! bounded variables, and are treated alike.

use super::newton::{self, Step, System, dot, segments};
use super::problem::{LEAST_ALPHA, Lanes, Model, Problem};
use crate::engine::scratch::{Scratch, split};
use crate::engine::watch::Watch;
use crate::{Error, Result};

const TOLERANCE: f64 = 1e-10;
/// The floor's weights cancel in the Newton system, which leaves fewer digits.
const TOLERANCE_WITH_FLOOR: f64 = 1e-7;
const RESIDUE: f64 = 1e-7;
/// The share of the way to the boundary that a step may go.
const CAUTION: f64 = 0.99;

/// Working memory.
#[derive(Default)]
pub(super) struct Solver {
    rows: Scratch<Lanes>,
    series: Scratch,
    coefficients: Scratch,
    newton: newton::Memory,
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
        let free = self.attempt(problem, signal, Trust { floors: &[], ..trust }, penalty, watch)?;
        let is_too_low = free.tonic.iter().zip(trust.floors).any(|(tonic, floor)| tonic < floor);
        if is_too_low {
            return self.attempt(problem, signal, trust, penalty, watch);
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
    ) -> Result<Parts<'_>> {
        let (n, bounded) = (signal.len(), signal.len() + floors.len());
        let (fitted, rest) = self.series.take(2 * n + 5 * bounded, watch)?.split_at_mut(2 * n);
        let ([residuals, fit], [driver, multipliers, inverse, change, rebound]) =
            (split(fitted), split(rest));
        let mean = signal.iter().sum::<f64>() / n as f64;
        let sd = (signal.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / n as f64).sqrt();
        // From this penalty on the driver is zero, as no response can gain more than it costs.
        let prohibitive = 2.0 * (n as f64).sqrt() * problem.model.tau0.max(problem.model.tau1);
        let alpha = penalty(sd).min(prohibitive);
        if sd == 0.0 || alpha < LEAST_ALPHA {
            let none = if sd == 0.0 { 0.0 } else { f64::NAN };
            residuals.fill(mean + none);
            fit.fill(none);
            driver.fill(none);
            return Ok(Parts { tonic: residuals, phasic: fit, driver: &mut driver[..n] });
        }

        let rows = problem.rows(n, &mut self.rows, watch)?;
        let [tonic, tonic_change] =
            split(self.coefficients.take(2 * problem.coefficients(n), watch)?);
        tonic.fill(0.0);
        driver.fill(1.0);
        multipliers.fill(1.0);
        // The first point must lie above the floor, so the offset starts there.
        let floors = floors.iter().map(|floor| (floor - mean) / sd);
        tonic[0] = floors.clone().fold(0.0, |start: f64, floor| start.max(floor + 1.0));
        driver[n..].iter_mut().zip(floors).for_each(|(height, floor)| *height = tonic[0] - floor);
        respond(problem, rows, driver, residuals);
        for (residual, sample) in residuals.iter_mut().zip(signal) {
            *residual = (sample - mean) / sd - *residual - tonic[0];
        }
        residuals.iter_mut().zip(weights).for_each(|(residual, weight)| *residual *= weight);
        let mut point = Point { driver, multipliers, residuals, tonic, inverse, rebound };
        let mut step = Step { driver: change, tonic: tonic_change, fit };
        let mut system = System::new(problem, rows, weights, &mut self.newton, watch)?;
        point.minimise(&problem.model, alpha, &mut system, &mut step)?;

        let Point { driver, residuals: level, tonic, .. } = point;
        let driver = &mut driver[..n];
        // The solver leaves tiny values where the driver is truly 0. Zero them, or a classifier
        // could learn from them.
        driver.iter_mut().for_each(|value| *value *= if *value < RESIDUE { 0.0 } else { sd });
        respond(problem, rows, driver, step.fit);
        let mut state = [0.0; 8];
        for (segment, samples) in segments(problem, n) {
            problem.entering(segment, n).for_each(|own| state[own.lane] = tonic[own.index]);
            samples.for_each(|i| level[i] = mean + sd * dot(&rows[i], &state));
        }
        Ok(Parts { tonic: level, phasic: step.fit, driver })
    }
}

/// An iterate, and room for what is derived from it.
struct Point<'a> {
    driver: &'a mut [f64],
    /// The multipliers of the bounds, driver ≥ 0.
    multipliers: &'a mut [f64],
    residuals: &'a mut [f64],
    tonic: &'a mut [f64],
    /// 1 / driver.
    inverse: &'a mut [f64],
    /// The step of the multipliers.
    rebound: &'a mut [f64],
}

impl Point<'_> {
    fn minimise(
        &mut self,
        model: &Model,
        alpha: f64,
        system: &mut System,
        step: &mut Step,
    ) -> Result<()> {
        let n = self.driver.len();
        let tolerance = if n > self.residuals.len() { TOLERANCE_WITH_FLOOR } else { TOLERANCE };
        let least_cost = alpha.min(1e-3);
        // What is left of the first point's violation of the optimality conditions.
        let mut infeasibility = 1.0;
        // Mehrotra's correction can cycle. Each setback is followed by more plain centring steps.
        let (mut setbacks, mut plain_steps) = (0usize, 0);
        for _ in 0..model.max_iter {
            for i in 0..n {
                self.inverse[i] = self.driver[i].recip();
                self.rebound[i] = self.multipliers[i] * self.inverse[i];
            }
            system.factor(self.rebound)?;

            // The predictor aims at a gap of zero, and shows how much centring is needed.
            self.rebound.fill(0.0);
            let length = self.direction(alpha, system, step)?.min(1.0);
            let (gap, predicted) = (self.gap_after(step, 0.0), self.gap_after(step, length));
            let (centring, correction) =
                if plain_steps > 0 { (0.3, 0.0) } else { ((predicted / gap).powi(3), 1.0) };
            let centre = centring * gap / n as f64;
            for i in 0..n {
                self.rebound[i] =
                    (centre - correction * step.driver[i] * self.rebound[i]) * self.inverse[i];
            }
            let length = (CAUTION * self.direction(alpha, system, step)?).min(1.0);

            let (before, gap) = (gap, self.gap_after(step, length));
            let is_setback = gap > before && infeasibility < 1e-6;
            setbacks += usize::from(is_setback);
            plain_steps = if is_setback { setbacks } else { plain_steps.saturating_sub(1) };
            advance(self.driver, length, step.driver);
            advance(self.multipliers, length, self.rebound);
            advance(self.residuals, -length, step.fit);
            advance(self.tonic, length, step.tonic);
            infeasibility *= 1.0 - length;
            if infeasibility <= tolerance
                && gap <= tolerance * self.cost(model, alpha).max(least_cost)
            {
                return Ok(());
            }
        }
        Err(Error::NotConverged { window: 0, iterations: model.max_iter })
    }

    /// Finds the step after which each driver times its multiplier is `rebound` times the driver,
    /// to first order. Gives the length at which the first of them would reach zero.
    fn direction(&mut self, alpha: f64, system: &mut System, step: &mut Step) -> Result<f64> {
        let n = self.residuals.len();
        for (i, (push, target)) in step.driver.iter_mut().zip(&*self.rebound).enumerate() {
            *push = if i < n { alpha } else { 0.0 } - target;
        }
        system.solve(self.residuals, self.tonic, step)?;
        let mut fastest_fall = 0.0;
        for i in 0..self.driver.len() {
            let growth = step.driver[i] * self.inverse[i];
            self.rebound[i] -= self.multipliers[i] * (1.0 + growth);
            let fall = -growth.min(self.rebound[i] / self.multipliers[i]);
            fastest_fall = if fall > fastest_fall { fall } else { fastest_fall };
        }
        Ok(fastest_fall.recip())
    }

    fn gap_after(&self, step: &Step, length: f64) -> f64 {
        let drivers = self.driver.iter().zip(&*step.driver).map(|(p, dp)| p + length * dp);
        let multipliers =
            self.multipliers.iter().zip(&*self.rebound).map(|(z, dz)| z + length * dz);
        drivers.zip(multipliers).map(|(p, z)| p * z).sum()
    }

    fn cost(&self, model: &Model, alpha: f64) -> f64 {
        let squares = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
        let knots = &self.tonic[2..];
        0.5 * (squares(self.residuals) + model.gamma * squares(knots))
            + alpha * self.driver[..self.residuals.len()].iter().sum::<f64>()
    }
}

fn advance(values: &mut [f64], length: f64, changes: &[f64]) {
    values.iter_mut().zip(changes).for_each(|(value, change)| *value += length * change);
}

/// Writes the phasic part that a driver gives.
fn respond(problem: &Problem, rows: &[Lanes], driver: &[f64], phasic: &mut [f64]) {
    let (mut slow, mut fast) = (0.0, 0.0);
    for ((phasic, row), driver) in phasic.iter_mut().zip(rows).zip(driver) {
        *phasic = row[0] * slow + row[1] * fast + problem.direct * driver;
        (slow, fast) = (problem.decay[0] * slow + driver, problem.decay[1] * fast + driver);
    }
}
