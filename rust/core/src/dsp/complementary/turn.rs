//! The end of a window, where the filters run through its reflection and turn back.

use std::array::from_fn;

use fearless_simd::{Simd, f64x2, f64x4, prelude::*};

use super::{MIN_SAMPLES, PAD};
use crate::dsp::butterworth::{Butterworth, DAMPING, Output, State};

/// The turn is linear, so it is planned as what one unit of each of its inputs gives: the state
/// of the backward low-pass, then that of the ringing.
pub(super) struct Turn {
    of_forward: [[f64; 4]; 2],
    of_sample: [[f64; 4]; MIN_SAMPLES],
}

impl Turn {
    pub(super) fn new(filter: &Butterworth) -> Self {
        let impulse = |at| from_fn(|i| f64::from(i == at));
        Self {
            of_forward: State::UNITS.map(|state| step_through(filter, state, [0.0; MIN_SAMPLES])),
            of_sample: from_fn(|at| step_through(filter, State::default(), impulse(at))),
        }
    }

    /// The backward states at the window's end, from the `forward` state and the `last` samples.
    #[inline(always)]
    pub(super) fn take<S: Simd>(&self, forward: f64x2<S>, last: [f64; MIN_SAMPLES]) -> f64x4<S> {
        let mut states = f64x4::splat(forward.simd, 0.0);
        for (effect, sample) in self.of_sample.iter().zip(last) {
            states = f64x4::load_array_ref(forward.simd, effect).mul_add(sample, states);
        }
        for (effect, integrator) in self.of_forward.iter().zip(forward.to_array()) {
            states = f64x4::load_array_ref(forward.simd, effect).mul_add(integrator, states);
        }
        states
    }
}

fn step_through(filter: &Butterworth, mut forward: State, last: [f64; MIN_SAMPLES]) -> [f64; 4] {
    let outputs: [Output; PAD] =
        from_fn(|i| filter.step(&mut forward, 2.0 * last[PAD] - last[PAD - 1 - i]));
    let mut ringing = ringing_at_turn(forward, outputs[PAD - 1]);
    let mut backward = State::steady(outputs[PAD - 1].low);
    for output in outputs.iter().rev() {
        filter.step(&mut backward, output.low);
        filter.step(&mut ringing, 0.0);
    }
    [backward.band, backward.low, ringing.band, ringing.low]
}

/// The state from which the backward filter, with no input, gives low-pass + high-pass − input.
///
/// With integrators (band, low) of (b, l) forwards, (b₁, l₁) in the backward low-pass and (b₂, l₂)
/// in the backward high-pass, and damping k = √2, that sum is l₁ − l₂ − k·b₂ − k·b − l and its
/// slope is b₁ + b₂ + k·l₂ + b. At the turn b₁ = b₂ = 0, and l₁ and l₂ are the `last` outputs.
fn ringing_at_turn(forward: State, last: Output) -> State {
    State {
        band: DAMPING * last.high + forward.band,
        low: last.low - last.high - DAMPING * forward.band - forward.low,
    }
}
