//! Advances both directions of the filter a block at a time, by small matrices.
//!
//! A block is known by its projections on a few orthogonal terms, and a result by its weights of
//! those terms. With a term for each sample that is exact. With four polynomials, the filter never
//! sees the samples: it hardly moves within a block, so their finer detail has no effect.

use std::array::from_fn;

use fearless_simd::{Simd, f64x2, f64x4, f64x8, prelude::*};

use super::turn::Turn;
use crate::dsp::butterworth::{Butterworth, State};

/// What one unit of some input of a block adds to each of its results.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Effect<const TERMS: usize> {
    /// The weights of the low-pass.
    low: [f64; TERMS],
    /// The forward state after the block, then the backward state before it.
    states: [f64; 4],
}

/// The filter for blocks of `LEN` samples.
#[repr(C, align(64))]
pub(super) struct Blocks<const LEN: usize, const TERMS: usize> {
    terms: [[f64; LEN]; TERMS],
    of_projection: [Effect<TERMS>; TERMS],
    of_forward: [Effect<TERMS>; 2],
    of_backward: [Effect<TERMS>; 2],
    /// Lane by lane, the factors of the backward states and of those with their pairs swapped.
    decay: [[f64; 4]; 2],
    pub(super) filter: Butterworth,
    pub(super) turn: Turn,
}

impl<const LEN: usize, const TERMS: usize> Blocks<LEN, TERMS> {
    pub(super) const IS_EXACT: bool = TERMS == LEN;
    /// The sum of a term's squares.
    pub(super) const NORM: f64 = if Self::IS_EXACT { 1.0 } else { LEN as f64 };

    pub(super) fn new(filter: Butterworth) -> Self {
        let terms: [[f64; LEN]; TERMS] =
            from_fn(
                |k| {
                    if Self::IS_EXACT { from_fn(|i| f64::from(i == k)) } else { polynomial(k) }
                },
            );
        let effect = |mut block: [f64; LEN], mut forward: State, mut backward: State| {
            block.iter_mut().for_each(|x| *x = filter.step(&mut forward, *x).low);
            block.iter_mut().rev().for_each(|x| *x = filter.step(&mut backward, *x).low);
            let weight = |term: [f64; LEN]| (0..LEN).map(|i| term[i] * block[i]).sum::<f64>();
            Effect {
                low: terms.map(|term| weight(term) / Self::NORM),
                states: [forward.band, forward.low, backward.band, backward.low],
            }
        };
        let silence = [0.0; LEN];
        let rest = State::default();
        let of_backward = State::UNITS.map(|state| effect(silence, rest, state));
        Self {
            of_projection: terms.map(|term| effect(term.map(|x| x / Self::NORM), rest, rest)),
            of_forward: State::UNITS.map(|state| effect(silence, state, rest)),
            decay: from_fn(|swap| from_fn(|i| of_backward[(i + swap) % 2].states[2 + i % 2])),
            turn: Turn::new(&filter),
            of_backward,
            terms,
            filter,
        }
    }

    /// The weights of a block of ones.
    #[inline(always)]
    pub(super) fn ones<S: Simd, W: Weights<S>>(simd: S) -> W {
        W::from_fn(simd, |k| f64::from(Self::IS_EXACT || k == 0))
    }

    /// The projections of a block's samples, each times `scale` plus `shift`.
    #[inline(always)]
    pub(super) fn project<S: Simd>(
        &self,
        simd: S,
        samples: &[f64; LEN],
        (scale, shift): (f64, f64),
    ) -> [f64; TERMS] {
        let mut projections = [0.0; TERMS];
        if Self::IS_EXACT {
            f64x8::from_slice(simd, samples).mul_add(scale, shift).store_slice(&mut projections);
            return projections;
        }
        let mut sums = [f64x8::splat(simd, -0.0); 4];
        for at in (0..LEN).step_by(8) {
            let values = f64x8::from_slice(simd, &samples[at..at + 8]).mul_add(scale, shift);
            sums[0] += values;
            for (sum, term) in sums.iter_mut().zip(&self.terms).skip(1) {
                *sum = values.mul_add(f64x8::from_slice(simd, &term[at..at + 8]), *sum);
            }
        }
        lane_sums(sums).store_slice(&mut projections);
        projections
    }

    /// Moves the forward `state` past a block. Gives what the way back needs: the state as it
    /// was, and the block's share in the backward state.
    #[inline(always)]
    pub(super) fn forwards<S: Simd>(
        &self,
        projections: [f64; TERMS],
        state: &mut f64x2<S>,
    ) -> Passed {
        let simd = state.simd;
        let before = *state;
        // Two sums halve the wait.
        let mut sums = [f64x4::splat(simd, -0.0); 2];
        for (k, effect) in self.of_projection.iter().enumerate() {
            sums[k % 2] =
                f64x4::load_array_ref(simd, &effect.states).mul_add(projections[k], sums[k % 2]);
        }
        let (mut after, mut share) = (sums[0] + sums[1]).split();
        for (i, effect) in self.of_forward.iter().enumerate() {
            after = f64x2::from_slice(simd, &effect.states[..2]).mul_add(before[i], after);
            share = f64x2::from_slice(simd, &effect.states[2..]).mul_add(before[i], share);
        }
        *state = after;
        [before[0], before[1], share[0], share[1]]
    }

    /// Moves the backward `states` to the block's start. Gives the weights of its low-pass, and
    /// those of its samples less their high-pass.
    #[inline(always)]
    pub(super) fn backwards<S: Simd, W: Weights<S>>(
        &self,
        projections: [f64; TERMS],
        passed: Passed,
        states: &mut f64x4<S>,
    ) -> (W, W) {
        let simd = states.simd;
        let mut low = [W::splat(simd, -0.0); 2];
        let mut ringing = W::splat(simd, -0.0);
        for (k, effect) in self.of_projection.iter().enumerate() {
            low[k % 2] = W::from_slice(simd, &effect.low).mul_add(projections[k], low[k % 2]);
        }
        for i in 0..2 {
            let of_backward = W::from_slice(simd, &self.of_backward[i].low);
            low[i] = W::from_slice(simd, &self.of_forward[i].low).mul_add(passed[i], low[i]);
            low[i] = of_backward.mul_add(states[i], low[i]);
            ringing = of_backward.mul_add(states[2 + i], ringing);
        }
        // The ringing has no input.
        let input = f64x4::load_array(simd, [passed[2], passed[3], 0.0, 0.0]);
        let swapped = states.slide_within_blocks::<1>(*states);
        let kept = f64x4::load_array_ref(simd, &self.decay[0]).mul_add(*states, input);
        *states = f64x4::load_array_ref(simd, &self.decay[1]).mul_add(swapped, kept);
        (low[0] + low[1], low[0] + low[1] - ringing)
    }

    /// The values of the block that has these `weights`.
    #[inline(always)]
    pub(super) fn values<S: Simd>(&self, simd: S, weights: impl Weights<S>) -> [f64; LEN] {
        let mut block = [0.0; LEN];
        for at in (0..LEN).step_by(8) {
            self.expand(simd, weights.as_slice(), at).store_slice(&mut block[at..at + 8]);
        }
        block
    }

    /// Eight of them, from sample `at` on.
    #[inline(always)]
    pub(super) fn expand<S: Simd>(&self, simd: S, weights: &[f64], at: usize) -> f64x8<S> {
        if Self::IS_EXACT {
            return f64x8::from_slice(simd, weights);
        }
        let mut values = f64x8::splat(simd, weights[0]);
        #[expect(clippy::needless_range_loop, reason = "an iterator here is not unrolled")]
        for k in 1..TERMS {
            values =
                f64x8::from_slice(simd, &self.terms[k][at..at + 8]).mul_add(weights[k], values);
        }
        values
    }
}

/// What [`Blocks::forwards`] leaves for [`Blocks::backwards`].
pub(super) type Passed = [f64; 4];

/// A vector with a lane for each term.
pub(super) trait Weights<S: Simd>: SimdFloat<S, Element = f64> {}

impl<S: Simd, W: SimdFloat<S, Element = f64>> Weights<S> for W {}

/// The sum of each vector's lanes. Four at once share their shuffles.
#[inline(always)]
fn lane_sums<S: Simd>([a, b, c, d]: [f64x8<S>; 4]) -> f64x4<S> {
    #[inline(always)]
    fn halved<S: Simd>(vector: f64x8<S>) -> f64x4<S> {
        let (left, right) = vector.split();
        left + right
    }
    #[inline(always)]
    fn paired<S: Simd>(a: f64x4<S>, b: f64x4<S>) -> f64x4<S> {
        f64x4::load_array(a.simd, [a[0], b[0], a[2], b[2]])
            + f64x4::load_array(a.simd, [a[1], b[1], a[3], b[3]])
    }
    let (ab, cd) = (paired(halved(a), halved(b)).split(), paired(halved(c), halved(d)).split());
    ab.0.combine(cd.0) + ab.1.combine(cd.1)
}

/// Gram's polynomial of a degree up to 3, with a mean square of 1.
fn polynomial<const LEN: usize>(degree: usize) -> [f64; LEN] {
    let n = LEN as f64;
    let values: [f64; LEN] = from_fn(|i| {
        let t = i as f64 - (n - 1.0) / 2.0;
        [1.0, t, t * t - (n * n - 1.0) / 12.0, t * (t * t - (3.0 * n * n - 7.0) / 20.0)][degree]
    });
    let size = (values.iter().map(|x| x * x).sum::<f64>() / n).sqrt();
    values.map(|x| x / size)
}
