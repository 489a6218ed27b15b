//! Solves for a Newton step in time linear in the length, by a Riccati recursion.
//!
//! The step minimises ½‖residual − Δfit‖² + ½ Σ weight·Δdriver² + Σ push·Δdriver, with the
//! penalty on the knots, and with the same two terms for the tonic part if it has a floor.
//! Going backwards, each unknown is eliminated in terms of the state before
//! it. The weights span twenty orders of magnitude near the solution. Here they only ever add to a
//! pivot; in a banded Cholesky factor they would cancel, which fails at high rates.

use std::array::from_fn;

use fearless_simd::{Simd, f64x8, prelude::*};

use super::problem::{Lanes, Problem, TONIC};
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

const TONIC_LANES: Lanes = [0., 0., 1., 1., 1., 1., 1., 1.];

/// The unknown is −`offset` − `gain`·state.
#[derive(Clone, Copy, Default)]
struct Rule {
    gain: Lanes,
    inverse_pivot: f64,
    offset: f64,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    drivers: Scratch<Rule>,
    coefficients: Scratch<Rule>,
}

/// The Newton system at one point.
pub(super) struct System<'a> {
    problem: &'a Problem,
    rows: &'a [Lanes],
    /// 0 for each sample that is not fitted, and 1 for the others. Empty if all are fitted.
    fitted: &'a [f64],
    drivers: &'a mut [Rule],
    coefficients: &'a mut [Rule],
    watch: &'a Watch<'a>,
}

impl<'a> System<'a> {
    pub(super) fn new(
        problem: &'a Problem,
        rows: &'a [Lanes],
        fitted: &'a [f64],
        memory: &'a mut Memory,
        watch: &'a Watch,
    ) -> Result<Self> {
        let drivers = memory.drivers.take(rows.len(), watch)?;
        let coefficients = memory.coefficients.take(problem.coefficients(rows.len()), watch)?;
        Ok(Self { problem, rows, fitted, drivers, coefficients, watch })
    }

    /// Finds every unknown's gain, which the steps at these `weights` share.
    pub(super) fn factor(&mut self, weights: &[f64]) -> Result<()> {
        let Self { problem, rows, fitted, drivers, coefficients, watch } = self;
        let (n, direct) = (rows.len(), problem.direct);
        vectorized!(simd => {
            let decay = f64x8::load_array(simd, problem.decay);
            let kept = [decay * problem.decay[0], decay * problem.decay[1]];
            // The Hessian, with respect to the state, of the cost of this sample and all later
            // ones.
            let mut cost = [f64x8::splat(simd, 0.0); 8];
            for (segment, samples) in segments(problem, n).rev() {
                for i in samples.rev() {
                    let (mut row, mut direct) = (f64x8::load_array(simd, rows[i]), direct);
                    let tonic_row = row * f64x8::load_array(simd, TONIC_LANES);
                    if fitted.get(i) == Some(&0.0) {
                        (row, direct) = (f64x8::splat(simd, 0.0), 0.0);
                    }
                    let driven = cost[0] + cost[1];
                    let inverse_pivot = (weights[i] + direct * direct + driven[0] + driven[1]).recip();
                    let coupling = row * direct + decay * driven;
                    let gain = coupling * inverse_pivot;
                    let couplings: Lanes = coupling.into();
                    for lane in 0..8 {
                        let carried = cost[lane] * kept.get(lane).copied().unwrap_or(decay);
                        cost[lane] = carried + row * rows[i][lane] - gain * couplings[lane];
                    }
                    if let Some(weight) = weights.get(n + i) {
                        for lane in TONIC..8 {
                            cost[lane] += tonic_row * (weight * rows[i][lane]);
                        }
                    }
                    drivers[i] = Rule { gain: gain.into(), inverse_pivot, offset: 0.0 };
                }
                for coefficient in problem.entering(segment, n).rev() {
                    let lane = coefficient.lane;
                    let coupling: Lanes = (cost[lane] * all_but(simd, lane)).into();
                    let pivot = cost[lane][lane] + coefficient.penalty;
                    // A coefficient that the data cannot tell from the others stays as it is.
                    let inverse_pivot = if pivot > 1e-15 * n as f64 { pivot.recip() } else { 0.0 };
                    let gain = f64x8::load_array(simd, coupling) * inverse_pivot;
                    for other in 0..8 {
                        cost[other] = cost[other] * all_but(simd, lane) - gain * coupling[other];
                    }
                    cost[lane] = f64x8::splat(simd, 0.0);
                    coefficients[coefficient.index] =
                        Rule { gain: gain.into(), inverse_pivot, offset: 0.0 };
                }
                watch.tick(8 * problem.spacing.min(n))?;
            }
            Ok(())
        })
    }

    /// Writes the step of the driver, of the tonic coefficients and of the fit. `step.driver`
    /// brings in the pushes, and `tonic` holds the present coefficients.
    pub(super) fn solve(
        &mut self,
        residuals: &[f64],
        tonic: &[f64],
        step: &mut Step,
    ) -> Result<()> {
        let Self { problem, rows, fitted, drivers, coefficients, watch } = self;
        let (n, direct) = (rows.len(), problem.direct);
        vectorized!(simd => {
            let decay = f64x8::load_array(simd, problem.decay);
            // The gradient, with respect to the state, of the cost of this sample and all later
            // ones.
            let mut slope = f64x8::splat(simd, 0.0);
            for (segment, samples) in segments(problem, n).rev() {
                for i in samples.rev() {
                    let rule = &mut drivers[i];
                    let pull = step.driver[i] - direct * residuals[i] + (slope[0] + slope[1]);
                    rule.offset = pull * rule.inverse_pivot;
                    slope = decay * slope
                        - f64x8::load_array(simd, rows[i]) * residuals[i]
                        - f64x8::load_array(simd, rule.gain) * pull;
                    if let Some(&push) = step.driver.get(n + i) {
                        slope += f64x8::load_array(simd, rows[i]) * f64x8::load_array(simd, TONIC_LANES) * push;
                    }
                }
                for coefficient in problem.entering(segment, n).rev() {
                    let rule = &mut coefficients[coefficient.index];
                    let pull = slope[coefficient.lane] + coefficient.penalty * tonic[coefficient.index];
                    rule.offset = pull * rule.inverse_pivot;
                    slope = slope * all_but(simd, coefficient.lane)
                        - f64x8::load_array(simd, rule.gain) * pull;
                }
            }

            // Only the two decays depend on the last sample's result. Kept apart, they do not stall
            // the other lanes' sums.
            let (mut slow, mut fast, mut state) = (0.0, 0.0, [0.0; 8]);
            for (segment, samples) in segments(problem, n) {
                for coefficient in problem.entering(segment, n) {
                    let Rule { gain, offset, .. } = &coefficients[coefficient.index];
                    let change = -offset - dot(gain, &state) - (gain[0] * slow + gain[1] * fast);
                    (state[coefficient.lane], step.tonic[coefficient.index]) = (change, change);
                }
                for i in samples {
                    let (Rule { gain, offset, .. }, row) = (&drivers[i], &rows[i]);
                    let change = -offset - dot(gain, &state) - (gain[0] * slow + gain[1] * fast);
                    step.driver[i] = change;
                    step.fit[i] = dot(row, &state) + (row[0] * slow + row[1] * fast) + direct * change;
                    if let Some(height) = step.driver.get_mut(n + i) {
                        *height = dot(row, &state);
                    }
                    (slow, fast) = (problem.decay[0] * slow + change, problem.decay[1] * fast + change);
                }
                watch.tick(8 * problem.spacing.min(n))?;
            }
            step.fit.iter_mut().zip(*fitted).for_each(|(change, weight)| *change *= weight);
            Ok(())
        })
    }
}

/// A direction to move in.
pub(super) struct Step<'a> {
    pub(super) driver: &'a mut [f64],
    pub(super) tonic: &'a mut [f64],
    pub(super) fit: &'a mut [f64],
}

/// The samples from each knot to the next.
#[inline(always)]
pub(super) fn segments(
    problem: &Problem,
    n: usize,
) -> impl DoubleEndedIterator<Item = (usize, std::ops::Range<usize>)> + use<> {
    let spacing = problem.spacing;
    (0..n.div_ceil(spacing))
        .map(move |index| (index, index * spacing..n.min((index + 1) * spacing)))
}

/// The product over the tonic lanes. The order is fixed, so every instruction set agrees.
#[inline(always)]
pub(super) fn dot(a: &Lanes, b: &Lanes) -> f64 {
    let [even, odd] = from_fn(|i| a[2 + i] * b[2 + i] + a[4 + i] * b[4 + i] + a[6 + i] * b[6 + i]);
    even + odd
}

/// Ones, with a zero in one lane.
#[inline(always)]
fn all_but<S: Simd>(simd: S, lane: usize) -> f64x8<S> {
    const ONES: [f64; 15] = [1., 1., 1., 1., 1., 1., 1., 0., 1., 1., 1., 1., 1., 1., 1.];
    f64x8::from_slice(simd, &ONES[7 - lane..][..8])
}
