//! Takes the filter over a window's blocks and back.
//!
//! The blocks end with the window. Its first few samples and their reflection make up lead-in
//! blocks, filled up in front with the value in whose steady state the filter starts.
//!
//! Until its values are due, a block's slot in the output holds notes from one loop to the next.
//! Loops over the samples are kept apart from the recursions, for which they would have to wait.

use std::array::from_fn;

use fearless_simd::{Simd, f64x2, f64x4, f64x8, prelude::*};

use super::blocks::{Blocks, Weights};
use super::{MIN_SAMPLES, PAD, Summary};
use crate::Result;
use crate::dsp::butterworth::{State, unless_negligible};
use crate::engine::reduce::Sums;
use crate::engine::watch::{STRETCH, Watch};
use crate::engine::window::Window;

/// Enough blocks for the reflection and a whole block of samples.
const LEAD_IN: usize = 3;
/// With so few blocks to a loop, the CPU works on the next loop while a recursion waits.
const GROUP: usize = 8;
/// A slot starts with what the forward pass leaves. The projections follow.
const PASSED: usize = 4;

/// Sums over blocks, lane by lane.
struct Totals<S: Simd, W> {
    /// Of the low-pass's weights, less those of this constant.
    centre: f64,
    low: Sums<W>,
    high: Sums<f64x8<S>>,
    high_max: f64x8<S>,
}

impl<const LEN: usize, const TERMS: usize> Blocks<LEN, TERMS> {
    #[inline(always)]
    pub(super) fn sweep<S: Simd, W: Weights<S>>(
        &self,
        simd: S,
        window: &Window,
        mut low: Option<&mut [f64]>,
        high: &mut [f64],
        watch: &Watch,
    ) -> Result<Summary> {
        let x = window.samples;
        let n = window.samples.len();
        let deviation = window.deviation();
        let lead = (n - 1) % LEN + 1;
        let stretch = STRETCH / LEN;
        let (body, slots) = (x[lead..].as_chunks().0, high[lead..].as_chunks_mut().0);

        let first = -deviation(x[PAD]);
        let mut lead_in = [[first; LEN]; LEAD_IN];
        let (reflection, start) = lead_in.as_flattened_mut().split_at_mut(LEAD_IN * LEN - lead);
        reflection.iter_mut().rev().zip(&x[1..=PAD]).for_each(|(out, &x)| *out = -deviation(x));
        start.iter_mut().zip(x).for_each(|(out, &x)| *out = deviation(x));
        let mut forward = f64x2::load_array(simd, [0.0, first]);
        let mut lead_notes = ([0.0; TERMS], [0.0; PASSED]);
        for block in &lead_in[LEAD_IN - (PAD + lead).div_ceil(LEN)..] {
            let projections = self.project(simd, block, (1.0, 0.0));
            lead_notes = (projections, self.forwards(projections, &mut forward));
        }
        for (body, slots) in body.chunks(stretch).zip(slots.chunks_mut(stretch)) {
            for (body, slots) in body.chunks(GROUP).zip(slots.chunks_mut(GROUP)) {
                forward = self.go_forwards(window, body, slots, forward);
            }
            forward = unless_negligible(forward);
            watch.tick(body.len() * LEN)?;
        }

        let mut states = self.turn.take(forward, from_fn(|i| deviation(x[n - MIN_SAMPLES + i])));
        let ringing = self.filter.step(&mut State { band: states[2], low: states[3] }, 0.0).low;
        // Little cancels in sums about a value from the low-pass's end. The high-pass ends near 0.
        let mut totals: Totals<S, W> = Totals {
            centre: states[1],
            low: Sums::zero(simd),
            high: Sums::zero(simd),
            high_max: f64x8::splat(simd, f64::NEG_INFINITY),
        };
        let mut low_slots =
            low.as_mut().map(|low| low[lead..].as_chunks_mut().0.rchunks_mut(GROUP));
        for (body, slots) in body.rchunks(stretch).zip(slots.rchunks_mut(stretch)) {
            for (body, slots) in body.rchunks(GROUP).zip(slots.rchunks_mut(GROUP)) {
                let low_slots = low_slots.as_mut().and_then(Iterator::next);
                states = self.go_back(window, body, slots, low_slots, states, &mut totals);
                self.subtract(simd, window, body, slots, &mut totals);
            }
            states = unless_negligible(states);
            watch.tick(body.len() * LEN)?;
        }

        let (weights, smooth): (W, W) = self.backwards(lead_notes.0, lead_notes.1, &mut states);
        let (lead_low, lead_smooth) = (self.values(simd, weights), self.values(simd, smooth));
        // The terms are orthogonal, so the weights give the sums over the samples.
        let mut lows = Sums {
            values: (totals.low.values * Self::ones::<S, W>(simd)).reduce_sum() * Self::NORM,
            squares: totals.low.squares.reduce_sum() * Self::NORM,
        };
        let (mut highs, mut high_max) = (totals.high.total(), totals.high_max.reduce_max());
        for (i, high) in (LEN - lead..LEN).zip(&mut *high) {
            *high = lead_in[LEAD_IN - 1][i] - lead_smooth[i];
            high_max = if *high > high_max { *high } else { high_max };
            lows.add(lead_low[i] - totals.centre);
            highs.add(*high);
        }
        if let Some(low) = low {
            low[..lead].copy_from_slice(&lead_low[LEN - lead..]);
        }
        Ok(Summary {
            low: lows.moments(n).shifted(totals.centre),
            low_change: (deviation(x[n - 1]) - high[n - 1] + ringing) - lead_low[LEN - lead],
            high: highs.moments(n),
            high_max,
        })
    }

    /// Takes the notes for the way back. Gives the state after all the blocks.
    #[inline(always)]
    fn go_forwards<S: Simd>(
        &self,
        window: &Window,
        body: &[[f64; LEN]],
        slots: &mut [[f64; LEN]],
        mut state: f64x2<S>,
    ) -> f64x2<S> {
        let simd = state.simd;
        let scaling = window.scaling();
        if !Self::IS_EXACT {
            for (samples, slot) in body.iter().zip(&mut *slots) {
                slot[PASSED..][..TERMS].copy_from_slice(&self.project(simd, samples, scaling));
            }
        }
        for (samples, slot) in body.iter().zip(slots) {
            let passed = self.forwards(self.recall(simd, samples, slot, scaling), &mut state);
            slot[..PASSED].copy_from_slice(&passed);
        }
        state
    }

    /// Notes the weights of what each block has beyond its high-pass. Gives the states before them.
    #[inline(always)]
    fn go_back<S: Simd, W: Weights<S>>(
        &self,
        window: &Window,
        body: &[[f64; LEN]],
        slots: &mut [[f64; LEN]],
        mut low: Option<&mut [[f64; LEN]]>,
        mut states: f64x4<S>,
        totals: &mut Totals<S, W>,
    ) -> f64x4<S> {
        let simd = states.simd;
        let scaling = window.scaling();
        let centre = Self::ones::<S, W>(simd) * totals.centre;
        for (index, (samples, slot)) in body.iter().zip(slots).enumerate().rev() {
            let projections = self.recall(simd, samples, slot, scaling);
            let (weights, smooth): (W, W) =
                self.backwards(projections, from_fn(|i| slot[i]), &mut states);
            smooth.store_slice(&mut slot[..TERMS]);
            totals.low.add_lanes(weights - centre);
            if let Some(low) = &mut low {
                low[index] = self.values(simd, weights);
            }
        }
        states
    }

    /// Writes the high-pass over the notes.
    #[inline(always)]
    fn subtract<S: Simd, W: Weights<S>>(
        &self,
        simd: S,
        window: &Window,
        body: &[[f64; LEN]],
        slots: &mut [[f64; LEN]],
        totals: &mut Totals<S, W>,
    ) {
        let (scale, shift) = window.scaling();
        for (samples, slot) in body.iter().zip(slots) {
            let smooth: [f64; TERMS] = from_fn(|k| slot[k]);
            for at in (0..LEN).step_by(8) {
                let deviations =
                    f64x8::from_slice(simd, &samples[at..at + 8]).mul_add(scale, shift);
                let high = deviations - self.expand(simd, &smooth, at);
                high.store_slice(&mut slot[at..at + 8]);
                totals.high.add_lanes(high);
                totals.high_max = totals.high_max.max(high);
            }
        }
    }

    /// A block's projections. Those on single samples are cheaper to take again than to note.
    #[inline(always)]
    fn recall<S: Simd>(
        &self,
        simd: S,
        samples: &[f64; LEN],
        slot: &[f64; LEN],
        scaling: (f64, f64),
    ) -> [f64; TERMS] {
        if Self::IS_EXACT {
            self.project(simd, samples, scaling)
        } else {
            from_fn(|k| slot[PASSED + k])
        }
    }
}
