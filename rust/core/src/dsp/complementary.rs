//! A low-pass and the high-pass at the same cut-off, both forwards and backwards, for little more
//! than the cost of one. The edges are those of `scipy.signal.sosfiltfilt`: nine samples of
//! point reflection at each end, and each pass starting in the steady state of its first value.

use super::block_filter::BlockFilter;
use super::butterworth::{Butterworth, DAMPING, Output, State};
use crate::engine::error::check_output;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

const PAD: usize = 9;

/// The fewest samples that the reflection works on.
pub const MIN_SAMPLES: usize = PAD + 1;

/// The two second-order Butterworth filters. They work on a window's
/// [deviations](Window::deviation), and give their results on the same scale.
#[derive(Clone, Debug)]
pub struct ComplementaryPair {
    filter: Butterworth,
    forward: BlockFilter<false>,
    backward: BlockFilter<true>,
}

/// A low-passed window, which can still be turned into the high-passed one.
pub struct LowPassed<'a> {
    /// The filtered deviations.
    pub values: &'a mut [f64],
    window: &'a Window<'a>,
    backward: &'a BlockFilter<true>,
    ringing: State,
}

impl ComplementaryPair {
    /// Plans the filter for any window length. Both arguments are in Hz.
    pub fn new(cutoff: f64, fs: f64) -> Result<Self> {
        let filter = Butterworth::new(cutoff, fs)?;
        Ok(Self { filter, forward: BlockFilter::new(filter), backward: BlockFilter::new(filter) })
    }

    /// Writes the low-passed window to `out`.
    pub fn low_pass<'a>(
        &'a self,
        window: &'a Window,
        out: &'a mut [f64],
        watch: &Watch,
    ) -> Result<LowPassed<'a>> {
        let n = window.samples.len();
        if n < MIN_SAMPLES {
            return Err(Error::parameter(
                "a filter's input",
                format!("at least {MIN_SAMPLES} samples"),
                n,
            ));
        }
        check_output(out, n)?;
        window.write_deviations(out, watch)?;
        let head: [f64; PAD] = std::array::from_fn(|i| 2.0 * out[0] - out[PAD - i]);
        let tail: [f64; PAD] = std::array::from_fn(|i| 2.0 * out[n - 1] - out[n - 2 - i]);

        let mut state = State::steady(head[0]);
        for value in head {
            self.filter.step(&mut state, value);
        }
        self.forward.run(&mut state, out, watch)?;
        let tail = tail.map(|value| self.filter.step(&mut state, value));

        let mut ringing = ringing_at_turn(state, tail[PAD - 1]);
        let mut state = State::steady(tail[PAD - 1].low);
        for output in tail.iter().rev() {
            self.filter.step(&mut state, output.low);
            self.filter.step(&mut ringing, 0.0);
        }
        self.backward.run(&mut state, out, watch)?;
        Ok(LowPassed { values: out, window, backward: &self.backward, ringing })
    }
}

impl<'a> LowPassed<'a> {
    /// Overwrites the values with what the matching high-pass gives, forwards and backwards.
    ///
    /// Butterworth filters are power-complementary, so the two results would add up to the input
    /// if the backward passes had no start. Their start adds a ringing, which is cheaper to
    /// follow than two more passes.
    pub fn into_high_pass(self, watch: &Watch) -> Result<&'a mut [f64]> {
        self.backward.complement(self.ringing, self.values, self.window, watch)?;
        Ok(self.values)
    }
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
