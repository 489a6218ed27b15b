//! Mehrotra's primal-dual interior-point method, with the driver as the bounded variable.
//!
//! If the tonic part needs a floor, its heights above that follow the driver in every array of
//! bounded variables, and are treated alike.
//!
//! The usual step stops at the first bound, so one hard place holds up a whole record, and longer
//! records take more iterations. A *bold* step goes the whole way, and holds back only the
//! variables that would cross. That breaks the optimality conditions, which later steps restore.

use fearless_simd::Simd;

use super::newton::{Step, System};
use crate::engine::simd::vectorized;
use crate::{Error, Result};

pub(super) const TOLERANCE: f64 = 1e-10;
/// The floor's weights cancel in the Newton system, which leaves fewer digits.
/// That can leave the parts uncertain by about 10⁻³ of the signal's range.
const TOLERANCE_WITH_FLOOR: f64 = 1e-7;

/// A start above most of the solution allows long first steps.
const FIRST_DRIVER: f64 = 4.0;
/// The multipliers start this far above the penalty.
const FIRST_MARGIN: f64 = 0.01;

/// Nothing guarantees that bold steps converge, so after this many we start again without them.
const BOLD_ITERATIONS: usize = 30;
/// A step is bold if the usual one would be shorter than this.
const BOLD_BELOW: f64 = 0.9;
/// The most centring that it needs, however badly the predictor fares in one place.
const BOLD_CENTRING: f64 = 0.1;
/// It holds back a variable that would keep less than this share of its value.
const HELD_BELOW: f64 = 0.05;
/// What that variable keeps instead. At 0.1, long records begin to jam against the bounds.
const HELD_SHARE: f64 = 0.2;

/// What to fit: the z-scores of a signal, with a penalty of `alpha` on the driver.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) signal: &'a [f64],
    pub(super) mean: f64,
    pub(super) sd: f64,
    /// In the signal's unit, or empty.
    pub(super) floors: &'a [f64],
    pub(super) alpha: f64,
}

/// An iterate, and room for what is derived from it.
pub(super) struct Point<'a> {
    pub(super) driver: &'a mut [f64],
    /// The multipliers of the bounds, driver ≥ 0.
    pub(super) multipliers: &'a mut [f64],
    pub(super) residuals: &'a mut [f64],
    pub(super) tonic: &'a mut [f64],
    /// The step of the multipliers, or what leads up to it.
    pub(super) rebound: &'a mut [f64],
}

/// How good a point is.
#[derive(Clone, Copy, Default)]
struct Standing {
    cost: f64,
    /// The sum of each bounded variable times its multiplier.
    gap: f64,
    /// The furthest that a variable was held back on the way there.
    held: f64,
}

impl Point<'_> {
    pub(super) fn minimise(
        &mut self,
        target: &Target,
        system: &mut System,
        step: &mut Step,
    ) -> Result<()> {
        let max_iter = system.design.problem.model.max_iter;
        // A height cannot be held back, as the coefficients fix it.
        let bold = if target.floors.is_empty() { max_iter.min(BOLD_ITERATIONS) } else { 0 };
        for (is_bold, iterations) in [(true, bold), (false, max_iter - bold)] {
            if iterations > 0 {
                self.start(target, step);
                if vectorized!(simd => self.iterate(simd, is_bold, iterations, target, system, step))?
                {
                    return Ok(());
                }
            }
        }
        Err(Error::NotConverged { window: 0, iterations: max_iter })
    }

    fn start(&mut self, target: &Target, step: &mut Step) {
        // The first step is none at all, and only finds the residuals.
        for zeros in [&mut *self.tonic, self.rebound, step.driver, step.tonic] {
            zeros.fill(0.0);
        }
        self.driver.fill(FIRST_DRIVER);
        self.multipliers.fill(target.alpha + FIRST_MARGIN);
        // The first point must lie above the floor, so the offset starts there.
        let floors = target.floors.iter().map(|floor| (floor - target.mean) / target.sd);
        self.tonic[0] = floors.clone().fold(0.0, |start: f64, floor| start.max(floor + 1.0));
        let heights = self.driver[self.residuals.len()..].iter_mut();
        heights.zip(floors).for_each(|(height, floor)| *height = self.tonic[0] - floor);
    }

    /// Tells whether the point has converged.
    #[inline(always)]
    fn iterate<S: Simd>(
        &mut self,
        simd: S,
        is_bold: bool,
        iterations: usize,
        target: &Target,
        system: &mut System,
        step: &mut Step,
    ) -> Result<bool> {
        let tolerance = if target.floors.is_empty() { TOLERANCE } else { TOLERANCE_WITH_FLOOR };
        // The size of what is left of the violations of the optimality conditions.
        let mut infeasibility = FIRST_DRIVER;
        // Mehrotra's correction can cycle. Each setback is followed by more plain centring steps.
        let (mut setbacks, mut plain_steps) = (0usize, 0);
        let mut length = 0.0;
        let mut held_below = 0.0;
        let mut last_gap = f64::INFINITY;
        for _ in 0..=iterations {
            let Standing { cost, gap, held } =
                self.advance(length, held_below, target, system, step)?;
            let is_setback = gap > last_gap && infeasibility < 1e-6;
            setbacks += usize::from(is_setback);
            plain_steps = if is_setback { setbacks } else { plain_steps.saturating_sub(1) };
            (infeasibility, last_gap) = (infeasibility * (1.0 - length) + held, gap);
            let enough = tolerance * cost.max(target.alpha.min(1e-3));
            if infeasibility <= tolerance && gap <= enough {
                return Ok(true);
            }

            // The last steps must restore the conditions.
            let may_be_bold = is_bold && gap > 100.0 * enough;
            let left = self.predict(simd, gap, target.alpha, system, step)?;
            let most_centring = if may_be_bold { BOLD_CENTRING } else { 1.0 };
            let (centring, correction) =
                if plain_steps > 0 { (0.3, 0.0) } else { (left.powi(3).min(most_centring), 1.0) };
            let centre = centring * gap / self.driver.len() as f64;
            let longest = self.correct(simd, (centre, correction), target.alpha, system, step)?;
            // The better the prediction, the nearer to a bound a step may go.
            let usual = (longest * (1.0 - centring.clamp(1e-4, 1e-2))).min(1.0);
            (length, held_below) =
                if may_be_bold && usual < BOLD_BELOW { (1.0, HELD_BELOW) } else { (usual, 0.0) };
        }
        Ok(false)
    }

    /// Aims at a gap of zero, and gives the share of the `gap` that would be left. Writes the
    /// second-order errors of that step to `rebound`.
    #[inline(always)]
    fn predict<S: Simd>(
        &mut self,
        simd: S,
        gap: f64,
        alpha: f64,
        system: &mut System,
        step: &mut Step,
    ) -> Result<f64> {
        let (driver, multipliers, errors) = (&*self.driver, &*self.multipliers, &mut *self.rebound);
        let n = self.residuals.len();
        let weight = |i: usize| multipliers[i] / driver[i];
        let push = |i: usize| if i < n { alpha } else { 0.0 };
        system.backwards(simd, (self.residuals, self.tonic), Some(weight), push, step)?;
        let (mut fastest_fall, mut error) = (1.0, 0.0);
        system.forwards(simd, step, |i, change| {
            let growth = change / driver[i];
            fastest_fall = larger(fastest_fall, larger(-growth, 1.0 + growth));
            errors[i] = -change * multipliers[i] * (1.0 + growth);
            error += errors[i];
        })?;
        let length = fastest_fall.recip();
        Ok(1.0 - length + length * length * error / gap)
    }

    /// Finds the step after which each driver times its multiplier is `centre`, allowing for a
    /// share of the predictor's errors. Gives the length at which the first would reach zero.
    #[inline(always)]
    fn correct<S: Simd>(
        &mut self,
        simd: S,
        (centre, correction): (f64, f64),
        alpha: f64,
        system: &mut System,
        step: &mut Step,
    ) -> Result<f64> {
        let (driver, multipliers, rebound) =
            (&*self.driver, &*self.multipliers, &mut *self.rebound);
        let n = self.residuals.len();
        let push = |i: usize| {
            rebound[i] = (centre - correction * rebound[i]) / driver[i];
            (if i < n { alpha } else { 0.0 }) - rebound[i]
        };
        system.backwards(simd, (self.residuals, self.tonic), None::<fn(_) -> _>, push, step)?;
        let mut fastest_fall = 0.0;
        system.forwards(simd, step, |i, change| {
            let growth = change / driver[i];
            rebound[i] -= multipliers[i] * (1.0 + growth);
            fastest_fall = larger(fastest_fall, larger(-growth, -rebound[i] / multipliers[i]));
        })?;
        Ok(fastest_fall.recip())
    }

    /// Takes a step, and finds the residuals after it. A `held_below` of 0 holds nothing back.
    #[inline(always)]
    fn advance(
        &mut self,
        length: f64,
        held_below: f64,
        &Target { signal, mean, sd, alpha, .. }: &Target,
        system: &System,
        step: &Step,
    ) -> Result<Standing> {
        let problem = *system.design.problem;
        let n = signal.len();
        let mut now = Standing::default();
        for (value, change) in self.tonic.iter_mut().zip(&*step.tonic) {
            *value += length * change;
        }
        let (driver, multipliers, rebound) =
            (&mut *self.driver, &mut *self.multipliers, &*self.rebound);
        let (residuals, changes, fitted) = (&mut *self.residuals, &*step.driver, system.fitted);
        let bounded = driver.len();
        let mut decays = [0.0; 2];
        let per_sd = sd.recip();
        let mut moved = |value: f64, change: f64| {
            let free = value + length * change;
            let kept = if free > held_below * value { free } else { HELD_SHARE * value };
            now.held = larger(now.held, kept - free);
            kept
        };
        let mut advance = |i: usize| {
            let pair = (moved(driver[i], changes[i]), moved(multipliers[i], rebound[i]));
            (driver[i], multipliers[i]) = pair;
            now.gap += pair.0 * pair.1;
            pair.0
        };
        for height in n..bounded {
            advance(height);
        }
        system.design.for_each_level(
            self.tonic,
            system.watch,
            #[inline(always)]
            |i, level| {
                let driver = advance(i);
                let miss =
                    (signal[i] - mean) * per_sd - level - problem.respond(&mut decays, driver);
                residuals[i] = fitted.get(i).map_or(miss, |weight| miss * weight);
                now.cost += 0.5 * residuals[i] * residuals[i] + alpha * driver;
            },
        )?;
        let knots: f64 = self.tonic[2..].iter().map(|knot| knot * knot).sum();
        Ok(Standing { cost: now.cost + 0.5 * problem.model.gamma * knots, ..now })
    }
}

/// Unlike `f64::max`, this is one instruction.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}
