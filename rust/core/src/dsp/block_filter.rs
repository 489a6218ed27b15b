//! Runs the Butterworth low-pass eight samples at a time.
//!
//! The filter is linear, so a block's outputs and the state after it are fixed combinations of the
//! block's inputs and the state before it. That spreads one window over the SIMD lanes: a lone or
//! odd-length window is as fast as one in a batch, and gives the same bits.

use fearless_simd::{Simd, f64x4, f64x8, prelude::*};

use super::butterworth::{Butterworth, State};
use crate::Result;
use crate::simd::vectorized;
use crate::watch::{STRETCH, Watch};

const BLOCK: usize = 8;
const HALF: usize = BLOCK / 2;

/// A state this small, against input near 1, is set to zero before it decays into subnormal
/// numbers, which are many times slower on some CPUs.
const NEGLIGIBLE: f64 = 1e-150;

/// What one unit of one input, or of one integrator, adds to a block's results.
#[derive(Clone, Copy, Debug)]
struct Effect {
    /// The outputs, in memory order.
    outputs: [f64; BLOCK],
    state: State,
}

/// The low-pass in one direction: from the last sample to the first if `BACKWARD`.
#[derive(Clone, Debug)]
pub(super) struct BlockFilter<const BACKWARD: bool> {
    filter: Butterworth,
    of_input: [Effect; BLOCK],
    of_band: Effect,
    of_low: Effect,
}

impl<const BACKWARD: bool> BlockFilter<BACKWARD> {
    pub(super) fn new(filter: Butterworth) -> Self {
        let effect = |mut state, mut outputs: [f64; BLOCK]| {
            Self::step_through(&filter, &mut state, &mut outputs);
            Effect { outputs, state }
        };
        let impulse = |at| std::array::from_fn(|i| f64::from(i == at));
        Self {
            filter,
            of_input: std::array::from_fn(|at| effect(State::default(), impulse(at))),
            of_band: effect(State { band: 1.0, low: 0.0 }, [0.0; BLOCK]),
            of_low: effect(State { band: 0.0, low: 1.0 }, [0.0; BLOCK]),
        }
    }

    /// Filters `values` in place.
    pub(super) fn run(&self, state: &mut State, values: &mut [f64], watch: &Watch) -> Result<()> {
        for stretch in Self::in_order(values.chunks_mut(STRETCH)) {
            let (rest, blocks) = Self::blocks(stretch);
            vectorized!(simd => self.run_blocks(simd, state, blocks));
            Self::step_through(&self.filter, state, rest);
            forget_negligible(state);
            watch.tick(stretch.len())?;
        }
        Ok(())
    }

    /// Adds to `values` what the filter gives from `state` with no input.
    pub(super) fn add_ringing(&self, state: &mut State, values: &mut [f64]) {
        let (rest, blocks) = Self::blocks(values);
        vectorized!(simd => {
            let (mut band, mut low) = (state.band, state.low);
            let of_band = f64x8::load_array_ref(simd, &self.of_band.outputs);
            let of_low = f64x8::load_array_ref(simd, &self.of_low.outputs);
            for block in Self::in_order(blocks.iter_mut()) {
                let before = f64x8::load_array_ref(simd, block);
                of_band.mul_add(band, of_low.mul_add(low, before)).store_array(block);
                (band, low) = (
                    self.of_band.state.band * band + self.of_low.state.band * low,
                    self.of_band.state.low * band + self.of_low.state.low * low,
                );
            }
            *state = State { band, low };
        });
        for value in Self::in_order(rest.iter_mut()) {
            *value += self.filter.step(state, 0.0).low;
        }
        forget_negligible(state);
    }

    #[inline(always)]
    fn run_blocks<S: Simd>(&self, simd: S, state: &mut State, blocks: &mut [[f64; BLOCK]]) {
        let (early, late) = if BACKWARD { (HALF, 0) } else { (0, HALF) };
        let half =
            |values: &[f64; BLOCK], at: usize| f64x4::from_slice(simd, &values[at..at + HALF]);
        let into_band = f64x8::from_fn(simd, |i| self.of_input[i].state.band).split();
        let into_low = f64x8::from_fn(simd, |i| self.of_input[i].state.low).split();
        let (mut band, mut low) = (f64x4::splat(simd, state.band), f64x4::splat(simd, state.low));
        for block in Self::in_order(blocks.iter_mut()) {
            let mut early_out = half(&self.of_band.outputs, early) * band;
            let mut late_out = half(&self.of_band.outputs, late) * band;
            early_out = half(&self.of_low.outputs, early).mul_add(low, early_out);
            late_out = half(&self.of_low.outputs, late).mul_add(low, late_out);
            for i in 0..HALF {
                // Each half acts on itself in the same way, and the late half not on the early.
                let effect = &self.of_input[early + i].outputs;
                early_out = half(effect, early).mul_add(block[early + i], early_out);
                late_out = half(effect, late).mul_add(block[early + i], late_out);
                late_out = half(effect, early).mul_add(block[late + i], late_out);
            }
            let (left, right) = (half(block, 0), half(block, HALF));
            let new_band =
                f64x4::splat(simd, left.mul_add(into_band.0, right * into_band.1).reduce_sum());
            let new_low =
                f64x4::splat(simd, left.mul_add(into_low.0, right * into_low.1).reduce_sum());
            (band, low) = (
                band.mul_add(
                    self.of_band.state.band,
                    low.mul_add(self.of_low.state.band, new_band),
                ),
                band.mul_add(self.of_band.state.low, low.mul_add(self.of_low.state.low, new_low)),
            );
            early_out.store_slice(&mut block[early..early + HALF]);
            late_out.store_slice(&mut block[late..late + HALF]);
        }
        *state = State { band: band[0], low: low[0] };
    }

    fn step_through(filter: &Butterworth, state: &mut State, values: &mut [f64]) {
        for value in Self::in_order(values.iter_mut()) {
            *value = filter.step(state, *value).low;
        }
    }

    /// Splits off the few samples that come after the last whole block, in the filter's direction.
    fn blocks(values: &mut [f64]) -> (&mut [f64], &mut [[f64; BLOCK]]) {
        if BACKWARD {
            values.as_rchunks_mut()
        } else {
            let (blocks, rest) = values.as_chunks_mut();
            (rest, blocks)
        }
    }

    #[inline(always)]
    fn in_order<I: DoubleEndedIterator>(mut items: I) -> impl Iterator<Item = I::Item> {
        std::iter::from_fn(move || if BACKWARD { items.next_back() } else { items.next() })
    }
}

fn forget_negligible(state: &mut State) {
    for integrator in [&mut state.band, &mut state.low] {
        if integrator.abs() < NEGLIGIBLE {
            *integrator = 0.0;
        }
    }
}
