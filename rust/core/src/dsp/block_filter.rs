//! Runs a Butterworth section eight samples at a time.
//!
//! The filter is linear, so a block's outputs and the state after it are fixed combinations of the
//! block's inputs and the state before it. That spreads one window over the SIMD lanes: a lone or
//! odd-length window is as fast as one in a batch, and gives the same bits.

use std::array::from_fn;

use fearless_simd::{Simd, f64x4, prelude::*};

use super::butterworth::{Butterworth, State, unless_negligible};
use crate::Result;
use crate::engine::simd::vectorized;
use crate::engine::watch::{STRETCH, Watch};

const BLOCK: usize = 8;
const LANES: usize = 4;

/// A block's results as three vectors: its two halves in memory order, then the state, which is
/// carried as [band, low, band, low] so that no slow shuffle lies between one block and the next.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Effect([[f64; LANES]; 3]);

const STATE: usize = 2;

/// The section in one direction: from the last sample to the first if `BACKWARD`.
#[derive(Clone, Debug)]
pub(super) struct BlockFilter<const BACKWARD: bool> {
    filter: Butterworth,
    /// What one unit of each input adds to the results.
    of_input: [Effect; BLOCK],
    /// Lane by lane, the factors of the state vector and of that vector with its pairs swapped.
    of_state: [Effect; 2],
}

impl<const BACKWARD: bool> BlockFilter<BACKWARD> {
    /// The halves of a block, in the order in which the filter meets them.
    const EARLY: usize = BACKWARD as usize;
    const LATE: usize = 1 - Self::EARLY;

    pub(super) fn new(filter: Butterworth) -> Self {
        let effect = |mut state, mut block: [f64; BLOCK]| {
            Self::step_through(&filter, &mut state, &mut block);
            let halves = block.as_chunks().0;
            Effect([halves[0], halves[1], to_lanes(state)])
        };
        let impulse = |at| from_fn(|i| f64::from(i == at));
        let of_integrator = State::UNITS.map(|state| effect(state, [0.0; BLOCK]));
        Self {
            filter,
            of_input: from_fn(|at| effect(State::default(), impulse(at))),
            of_state: from_fn(|swap| {
                Effect(from_fn(|part| from_fn(|i| of_integrator[(i + swap) % 2].0[part][i])))
            }),
        }
    }

    /// Filters `values` in place.
    pub(super) fn run(&self, state: &mut State, values: &mut [f64], watch: &Watch) -> Result<()> {
        for stretch in Self::in_order(values.chunks_mut(STRETCH)) {
            let (rest, blocks) = Self::blocks(stretch);
            vectorized!(simd => {
                let mut carried = f64x4::load_array(simd, to_lanes(*state));
                for block in Self::in_order(blocks.iter_mut()) {
                    carried = self.finish(self.forced(simd, block), carried, block);
                }
                *state = from_lanes(unless_negligible(carried).to_array());
            });
            Self::step_through(&self.filter, state, rest);
            watch.tick(stretch.len())?;
        }
        Ok(())
    }

    /// The results of a block from a zero state.
    #[inline(always)]
    fn forced<S: Simd>(&self, simd: S, block: &[f64; BLOCK]) -> [f64x4<S>; 3] {
        let mut results = [f64x4::splat(simd, -0.0); 3];
        for i in 0..LANES {
            let (early, late) = (Self::EARLY * LANES + i, Self::LATE * LANES + i);
            let (of_early, of_late) = (&self.of_input[early].0, &self.of_input[late].0);
            // The filter is causal and the same at all times, so of the block's four quarter
            // matrices two are equal and one is zero.
            for (part, factors, input) in [
                (Self::EARLY, &of_early[Self::EARLY], early),
                (Self::LATE, &of_early[Self::EARLY], late),
                (Self::LATE, &of_early[Self::LATE], early),
                (STATE, &of_early[STATE], early),
                (STATE, &of_late[STATE], late),
            ] {
                let factors = f64x4::load_array_ref(simd, factors);
                results[part] = factors.mul_add(block[input], results[part]);
            }
        }
        results
    }

    /// Adds the share of the `carried` state, writes the block, and gives the next state.
    #[inline(always)]
    fn finish<S: Simd>(
        &self,
        mut results: [f64x4<S>; 3],
        carried: f64x4<S>,
        block: &mut [f64; BLOCK],
    ) -> f64x4<S> {
        let swapped = carried.slide_within_blocks::<1>(carried);
        for (state, effect) in [carried, swapped].into_iter().zip(&self.of_state) {
            for (result, factors) in results.iter_mut().zip(&effect.0) {
                *result = f64x4::load_array_ref(carried.simd, factors).mul_add(state, *result);
            }
        }
        results[0].combine(results[1]).store_array(block);
        results[STATE]
    }

    fn step_through(filter: &Butterworth, state: &mut State, values: &mut [f64]) {
        for value in Self::in_order(values.iter_mut()) {
            *value = filter.step(state, *value).mixed;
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

fn to_lanes(state: State) -> [f64; LANES] {
    [state.band, state.low, state.band, state.low]
}

fn from_lanes([band, low, ..]: [f64; LANES]) -> State {
    State { band, low }
}
