//! Solves for a Newton step in time linear in the length, by a Riccati recursion.
//!
//! The step minimises ½‖residual − Δfit‖² + ½ Σ weight·Δdriver² + Σ push·Δdriver, with the
//! penalty on the knots, and with the same two terms for the tonic part if it has a floor.
//! Going backwards, each unknown is eliminated in terms of the state before
//! it. The weights span twenty orders of magnitude near the solution. Here they only ever add to a
//! pivot; in a banded Cholesky factor they would cancel, which fails at high rates.
//!
//! Each sample waits for the last one's result. The sweeps take closures so that the caller's own
//! work, and its reading of memory, are done during that wait.

use fearless_simd::{Simd, f64x8, prelude::*};

use super::design::{Coefficient, Design, dot};
use super::problem::{Lanes, TONIC};
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;

const TONIC_LANES: Lanes = [0., 0., 1., 1., 1., 1., 1., 1.];

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    gains: Scratch<Lanes>,
    inverse_pivots: Scratch,
}

impl Memory {
    pub(super) fn reserve(&mut self, unknowns: usize) {
        self.gains.reserve(unknowns);
        self.inverse_pivots.reserve(unknowns);
    }
}

/// The Newton system at one point.
pub(super) struct System<'a> {
    pub(super) design: Design<'a>,
    /// 0 for each sample that is not fitted, and 1 for the others. Empty if all are fitted.
    pub(super) fitted: &'a [f64],
    pub(super) watch: &'a Watch<'a>,
    /// For each driver, then each coefficient. An unknown is −offset − gain·state.
    gains: &'a mut [Lanes],
    inverse_pivots: &'a mut [f64],
}

/// A direction to move in. Between the two sweeps, it holds the unknowns' offsets.
pub(super) struct Step<'a> {
    pub(super) driver: &'a mut [f64],
    pub(super) tonic: &'a mut [f64],
}

impl<'a> System<'a> {
    pub(super) fn new(
        design: Design<'a>,
        fitted: &'a [f64],
        memory: &'a mut Memory,
        watch: &'a Watch,
    ) -> Result<Self> {
        let unknowns = design.len + design.coefficients();
        let gains = memory.gains.take(unknowns, watch)?;
        let inverse_pivots = memory.inverse_pivots.take(unknowns, watch)?;
        Ok(Self { design, fitted, watch, gains, inverse_pivots })
    }

    /// Finds the offsets, for a point with these `residuals` and `tonic` coefficients. With a
    /// `weight` it finds new gains too; without, the last ones hold.
    #[inline(always)]
    pub(super) fn backwards<S: Simd>(
        &mut self,
        simd: S,
        (residuals, tonic): (&[f64], &[f64]),
        weight: Option<impl Fn(usize) -> f64>,
        mut push: impl FnMut(usize) -> f64,
        step: &mut Step,
    ) -> Result<()> {
        let Self { design, fitted, watch, .. } = *self;
        let (gains, inverse_pivots) = (&mut *self.gains, &mut *self.inverse_pivots);
        let n = design.len;
        let direct = design.problem.direct;
        let offsets = &mut *step.driver;
        let has_floor = offsets.len() > n;
        let zero = f64x8::splat(simd, 0.0);
        let decay = f64x8::load_array(simd, design.problem.decay);
        // The gradient and the Hessian, with respect to the state, of the cost of this sample and
        // all later ones.
        let mut slope = zero;
        let mut hessian = Hessian([zero; 8]);
        for index in (0..design.segments).rev() {
            let segment = design.segment(index);
            for i in segment.samples.clone().rev() {
                let row = segment.row(simd, i);
                let tonic_row = row * f64x8::load_array(simd, TONIC_LANES);
                if let Some(weight) = &weight {
                    let fit = if fitted.get(i) == Some(&0.0) { (zero, 0.0) } else { (row, direct) };
                    (gains[i], inverse_pivots[i]) = hessian.eliminate_driver(fit, weight(i), decay);
                    if has_floor {
                        hessian.add_square(tonic_row, weight(n + i));
                    }
                }
                let pull = push(i) - direct * residuals[i] + (slope[0] + slope[1]);
                offsets[i] = pull * inverse_pivots[i];
                let carried = decay.mul_sub(slope, row * residuals[i]);
                slope = (-f64x8::load_array_ref(simd, &gains[i])).mul_add(pull, carried);
                if has_floor {
                    slope = tonic_row.mul_add(push(n + i), slope);
                }
            }
            for coefficient in design.entering(index).rev() {
                let place = n + coefficient.index;
                if weight.is_some() {
                    (gains[place], inverse_pivots[place]) = hessian.eliminate(simd, coefficient, n);
                }
                let pull =
                    lane(slope, coefficient.lane) + coefficient.penalty * tonic[coefficient.index];
                step.tonic[coefficient.index] = pull * inverse_pivots[place];
                let gain = f64x8::load_array_ref(simd, &gains[place]);
                slope = slope.mul_sub(all_but(simd, coefficient.lane), gain * pull);
            }
            watch.tick(8 * segment.samples.len())?;
        }
        Ok(())
    }

    /// Turns the offsets into the step, and calls `each` with every bounded variable's.
    #[inline(always)]
    pub(super) fn forwards<S: Simd>(
        &self,
        simd: S,
        step: &mut Step,
        mut each: impl FnMut(usize, f64),
    ) -> Result<()> {
        let design = self.design;
        let gains = &*self.gains;
        let changes = &mut *step.driver;
        let n = design.len;
        let problem = *design.problem;
        // Only the two decays depend on the last sample's result. Kept apart, they do not stall
        // the other lanes' sums.
        let mut decays = [0.0; TONIC];
        let mut state = f64x8::splat(simd, 0.0);
        let unknown = |offset: f64, gain: &Lanes, state: Lanes, [slow, fast]: [f64; TONIC]| {
            -offset - dot(gain, &state) - gain[0] * slow - gain[1] * fast
        };
        for index in 0..design.segments {
            for coefficient in design.entering(index) {
                let change = &mut step.tonic[coefficient.index];
                *change = unknown(*change, &gains[n + coefficient.index], state.into(), decays);
                let others = all_but(simd, coefficient.lane);
                state = state.mul_add(others, (-others + 1.0) * *change);
            }
            let segment = design.segment(index);
            for i in segment.samples.clone() {
                let change = unknown(changes[i], &gains[i], state.into(), decays);
                problem.respond(&mut decays, change);
                changes[i] = change;
                each(i, change);
                if let Some(height) = changes.get_mut(n + i) {
                    *height = dot(&segment.row(simd, i).into(), &state.into());
                    each(n + i, *height);
                }
            }
            self.watch.tick(4 * segment.samples.len())?;
        }
        Ok(())
    }
}

struct Hessian<S: Simd>([f64x8<S>; 8]);

impl<S: Simd> Hessian<S> {
    /// Goes back over a sample with this row and direct effect. Gives its driver's gain and
    /// inverse pivot.
    #[inline(always)]
    fn eliminate_driver(
        &mut self,
        (row, direct): (f64x8<S>, f64),
        weight: f64,
        decay: f64x8<S>,
    ) -> (Lanes, f64) {
        let driven = self.0[0] + self.0[1];
        let inverse_pivot = (weight + direct * direct + driven[0] + driven[1]).recip();
        let coupling = decay.mul_add(driven, row * direct);
        let gain = coupling * inverse_pivot;
        for lane in 0..8 {
            let kept = if lane < TONIC { decay * decay[lane] } else { decay };
            let carried = row.mul_add(row[lane], self.0[lane] * kept);
            self.0[lane] = (-gain).mul_add(coupling[lane], carried);
        }
        (gain.into(), inverse_pivot)
    }

    #[inline(always)]
    fn add_square(&mut self, tonic_row: f64x8<S>, weight: f64) {
        for lane in TONIC..8 {
            self.0[lane] = tonic_row.mul_add(weight * tonic_row[lane], self.0[lane]);
        }
    }

    /// Frees a coefficient's lane, in a signal of `n` samples. Gives its gain and inverse pivot.
    #[inline(always)]
    fn eliminate(&mut self, simd: S, coefficient: Coefficient, n: usize) -> (Lanes, f64) {
        // Indexing a copy lets the original stay in registers.
        let column = { self.0 }[coefficient.lane];
        let others = all_but(simd, coefficient.lane);
        let coupling = column * others;
        let pivot = lane(column, coefficient.lane) + coefficient.penalty;
        // A coefficient that the data cannot tell from the others stays as it is.
        let can_move = coefficient.is_free && pivot > 1e-15 * n as f64;
        let inverse_pivot = if can_move { pivot.recip() } else { 0.0 };
        let gain = coupling * inverse_pivot;
        for other in 0..8 {
            self.0[other] =
                (-gain).mul_add(coupling[other], self.0[other] * (others * others[other]));
        }
        (gain.into(), inverse_pivot)
    }
}

/// Reads a copy, so that the original can stay in a register.
#[inline(always)]
fn lane<S: Simd>(values: f64x8<S>, lane: usize) -> f64 {
    values[lane]
}

/// Ones, with a zero in one lane.
#[inline(always)]
fn all_but<S: Simd>(simd: S, lane: usize) -> f64x8<S> {
    const ONES: [f64; 15] = [1., 1., 1., 1., 1., 1., 1., 0., 1., 1., 1., 1., 1., 1., 1.];
    f64x8::from_slice(simd, &ONES[7 - lane..][..8])
}
