//! Advances both directions of the filter a block at a time, by small matrices.
//!
//! A block is known by its projections on the terms of a [`Basis`], and a result by its weights of
//! those terms.

use std::array::from_fn;

use fearless_simd::{Simd, f64x2, f64x4, f64x8, prelude::*};

use super::basis::{Basis, LONGEST, TERMS};
use super::turn::Turn;
use crate::dsp::butterworth::{Butterworth, State};

/// What one unit of some input of a block adds to each of its results.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Effect {
    /// The weights of the low-pass.
    low: [f64; TERMS],
    /// The forward state after the block, then the backward state before it.
    states: [f64; 4],
}

/// The filter for blocks of `LEN` samples.
pub(super) struct Blocks<const LEN: usize> {
    pub(super) basis: Basis<LEN>,
    pub(super) step: Step,
    pub(super) filter: Butterworth,
    pub(super) turn: Turn,
}

impl<const LEN: usize> Blocks<LEN> {
    pub(super) fn new(filter: Butterworth) -> Self {
        let basis = Basis::<LEN>::new();
        let step = Step::new(&filter, LEN, Basis::<LEN>::NORM, &|k, index| basis.term(k, index));
        Self { basis, step, turn: Turn::new(&filter), filter }
    }
}

/// What takes the states past a block.
#[derive(Clone, Copy)]
pub(super) struct Step {
    of_projection: [Effect; TERMS],
    of_forward: [Effect; 2],
    of_backward: [Effect; 2],
    /// Lane by lane, the factors of the backward states and of those with their pairs swapped.
    decay: [[f64; 4]; 2],
}

/// What [`Step::forwards`] leaves for [`Step::backwards`].
pub(super) type Passed = [f64; 4];

impl Step {
    /// For blocks of `len` samples, whose terms' squares each add up to `norm`.
    #[inline(never)]
    fn new(
        filter: &Butterworth,
        len: usize,
        norm: f64,
        term: &dyn Fn(usize, usize) -> f64,
    ) -> Self {
        // Unrolled for each length, this planning would take 20 kB more code.
        let len = std::hint::black_box(len);
        let (mut terms, per_norm) = ([[0.0; LONGEST]; TERMS], norm.recip());
        for (k, values) in terms.iter_mut().enumerate() {
            values[..len]
                .iter_mut()
                .enumerate()
                .for_each(|(i, value)| *value = term(k, i) * per_norm);
        }
        // The terms and the unit states go through the filter side by side, and share its waits.
        let mut states = [[State::default(); 2]; TERMS + 4];
        for (i, unit) in State::UNITS.into_iter().enumerate() {
            (states[TERMS + i][0], states[TERMS + 2 + i][1]) = (unit, unit);
        }
        let mut passed = [[0.0; TERMS + 4]; LONGEST];
        for (i, passed) in passed[..len].iter_mut().enumerate() {
            for (k, (out, [forward, _])) in passed.iter_mut().zip(&mut states).enumerate() {
                *out = filter.step(forward, terms.get(k).map_or(0.0, |term| term[i])).low;
            }
        }
        let mut lows = [[0.0; TERMS]; TERMS + 4];
        for (i, passed) in passed[..len].iter().enumerate().rev() {
            let shares = terms.each_ref().map(|term| term[i]);
            for ((low, &input), [_, backward]) in lows.iter_mut().zip(passed).zip(&mut states) {
                let value = filter.step(backward, input).low;
                low.iter_mut().zip(shares).for_each(|(weight, share)| *weight += share * value);
            }
        }
        let effect = |k: usize| {
            let [forward, backward] = states[k];
            Effect {
                low: lows[k],
                states: [forward.band, forward.low, backward.band, backward.low],
            }
        };
        let of_backward: [Effect; 2] = from_fn(|i| effect(TERMS + 2 + i));
        Self {
            of_projection: from_fn(effect),
            of_forward: from_fn(|i| effect(TERMS + i)),
            decay: from_fn(|swap| from_fn(|i| of_backward[(i + swap) % 2].states[2 + i % 2])),
            of_backward,
        }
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
    pub(super) fn backwards<S: Simd>(
        &self,
        projections: [f64; TERMS],
        passed: Passed,
        states: &mut f64x4<S>,
    ) -> (f64x8<S>, f64x8<S>) {
        let simd = states.simd;
        let mut low = [f64x8::splat(simd, -0.0); 2];
        let mut ringing = f64x8::splat(simd, -0.0);
        for (k, effect) in self.of_projection.iter().enumerate() {
            low[k % 2] = f64x8::from_slice(simd, &effect.low).mul_add(projections[k], low[k % 2]);
        }
        for i in 0..2 {
            let of_backward = f64x8::from_slice(simd, &self.of_backward[i].low);
            low[i] = f64x8::from_slice(simd, &self.of_forward[i].low).mul_add(passed[i], low[i]);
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
}
