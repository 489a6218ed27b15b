//! Takes the filter over a window's blocks and back.
//!
//! The blocks end with the window. Its first few samples and their reflection make up lead-in
//! blocks, filled up in front with the value in whose steady state the filter starts.
//!
//! Until its values are due, a block's slot in the output holds notes from one loop to the next.
//! Loops over the samples are kept apart from the recursions, for which they would have to wait.

use std::array::from_fn;

use fearless_simd::{Simd, f64x2, f64x4, f64x8, prelude::*};

use super::basis::{Basis, TERMS};
use super::blocks::Blocks;
use super::{MIN_SAMPLES, PAD, Summary};
use crate::Result;
use crate::dsp::butterworth::{State, unless_negligible};
use crate::engine::reduce::Sums;
use crate::engine::watch::{STRETCH, Watch};
use crate::engine::window::Window;

/// Enough blocks for the reflection and a whole block of samples.
const LEAD_IN: usize = 3;
/// A slot starts with what the forward pass leaves. The projections follow.
const PASSED: usize = 4;

/// Binds a name to some factors. A loop would load them anew after each store, but keeps a copy in
/// registers, where the level has enough of those.
macro_rules! in_registers {
    ($name:ident = $factors:expr) => {
        let copy = $factors;
        let $name = if S::f64s::LEN == 8 { &copy } else { &$factors };
    };
}

/// Sums over blocks, lane by lane.
struct Totals<S: Simd> {
    /// Of the low-pass's weights, less those of this constant.
    centre: f64,
    low: Sums<f64x8<S>>,
    high: Sums<f64x8<S>>,
    high_max: f64x8<S>,
}

impl<const LEN: usize> Blocks<LEN> {
    /// With so few blocks to a loop, the CPU works on the next loop while a recursion waits.
    const GROUP: usize = if LEN > 32 { 4 } else { 8 };

    #[inline(always)]
    pub(super) fn sweep<S: Simd>(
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
            if Basis::<LEN>::IS_EXACT {
                // A vector would have to wait until all its samples are stored.
                lead_notes.0 = from_fn(|k| block[k]);
            } else {
                self.basis.project(simd, block, (1.0, 0.0), &mut lead_notes.0);
            }
            lead_notes.1 = self.step.forwards(lead_notes.0, &mut forward);
        }
        for (body, slots) in body.chunks(stretch).zip(slots.chunks_mut(stretch)) {
            for (body, slots) in body.chunks(Self::GROUP).zip(slots.chunks_mut(Self::GROUP)) {
                forward = self.go_forwards(window, body, slots, forward);
            }
            forward = unless_negligible(forward);
            watch.tick(body.len() * LEN)?;
        }

        let mut states = self.turn.take(forward, from_fn(|i| deviation(x[n - MIN_SAMPLES + i])));
        let ringing = self.filter.step(&mut State { band: states[2], low: states[3] }, 0.0).low;
        // Little cancels in sums about a value from the low-pass's end. The high-pass ends near 0.
        let mut totals: Totals<S> = Totals {
            centre: states[1],
            low: Sums::zero(simd),
            high: Sums::zero(simd),
            high_max: f64x8::splat(simd, f64::NEG_INFINITY),
        };
        let mut low_slots =
            low.as_mut().map(|low| low[lead..].as_chunks_mut().0.rchunks_mut(Self::GROUP));
        for (body, slots) in body.rchunks(stretch).zip(slots.rchunks_mut(stretch)) {
            for (body, slots) in body.rchunks(Self::GROUP).zip(slots.rchunks_mut(Self::GROUP)) {
                let low_slots = low_slots.as_mut().and_then(Iterator::next);
                states = self.go_back(window, body, slots, low_slots, states, &mut totals);
                self.subtract(simd, window, body, slots, &mut totals);
            }
            states = unless_negligible(states);
            watch.tick(body.len() * LEN)?;
        }

        let (weights, smooth) = self.step.backwards(lead_notes.0, lead_notes.1, &mut states);
        let (mut lead_low, mut lead_high) = ([0.0; LEN], [0.0; LEN]);
        // The terms are orthogonal, so the weights give the sums over the samples.
        let mut lows = Sums {
            values: totals.low.values * Basis::<LEN>::ones(simd) * Basis::<LEN>::NORM,
            squares: totals.low.squares * Basis::<LEN>::NORM,
        };
        let zero = f64x8::splat(simd, 0.0);
        for at in ((LEN - lead) / 8..LEN / 8).map(|part| 8 * part) {
            let places = f64x8::from_fn(simd, |lane| lane as f64) + at as f64;
            let is_sample = places.simd_ge((LEN - lead) as f64);
            let high = f64x8::from_slice(simd, &lead_in[LEAD_IN - 1][at..at + 8])
                - self.basis.expand(simd, smooth.as_slice(), at);
            let low = self.basis.expand(simd, weights.as_slice(), at);
            low.store_slice(&mut lead_low[at..at + 8]);
            high.store_slice(&mut lead_high[at..at + 8]);
            lows.add_lanes(is_sample.select(low - totals.centre, zero));
            totals.high.add_lanes(is_sample.select(high, zero));
            totals.high_max = is_sample.select(totals.high_max.max(high), totals.high_max);
        }
        let (lows, highs) = (lows.total(), totals.high.total());
        let high_max = totals.high_max.reduce_max();
        high[..lead].copy_from_slice(&lead_high[LEN - lead..]);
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
        if !Basis::<LEN>::IS_EXACT {
            in_registers!(basis = self.basis);
            for (samples, slot) in body.iter().zip(&mut *slots) {
                basis.project(simd, samples, scaling, &mut slot[PASSED..][..TERMS]);
            }
        }
        in_registers!(step = self.step);
        for (samples, slot) in body.iter().zip(slots) {
            let passed = step.forwards(self.recall(simd, samples, slot, scaling), &mut state);
            slot[..PASSED].copy_from_slice(&passed);
        }
        state
    }

    /// Notes the weights of what each block has beyond its high-pass. Gives the states before them.
    #[inline(always)]
    fn go_back<S: Simd>(
        &self,
        window: &Window,
        body: &[[f64; LEN]],
        slots: &mut [[f64; LEN]],
        mut low: Option<&mut [[f64; LEN]]>,
        mut states: f64x4<S>,
        totals: &mut Totals<S>,
    ) -> f64x4<S> {
        let simd = states.simd;
        let scaling = window.scaling();
        let centre = Basis::<LEN>::ones::<S>(simd) * totals.centre;
        in_registers!(step = self.step);
        for (index, (samples, slot)) in body.iter().zip(slots).enumerate().rev() {
            let projections = self.recall(simd, samples, slot, scaling);
            let (weights, smooth) = step.backwards(projections, from_fn(|i| slot[i]), &mut states);
            smooth.store_slice(&mut slot[..TERMS]);
            totals.low.add_lanes(weights - centre);
            if let Some(low) = &mut low {
                low[index] = self.basis.values(simd, weights);
            }
        }
        states
    }

    /// Writes the high-pass over the notes.
    #[inline(always)]
    fn subtract<S: Simd>(
        &self,
        simd: S,
        window: &Window,
        body: &[[f64; LEN]],
        slots: &mut [[f64; LEN]],
        totals: &mut Totals<S>,
    ) {
        let (scale, shift) = window.scaling();
        in_registers!(basis = self.basis);
        for (samples, slot) in body.iter().zip(slots) {
            let smooth: [f64; TERMS] = from_fn(|k| slot[k]);
            // Adding a whole block at once spares the totals the latency of its products.
            let mut sums = totals.high;
            for at in (0..LEN).step_by(8) {
                let deviations =
                    f64x8::from_slice(simd, &samples[at..at + 8]).mul_add(scale, shift);
                let high = deviations - basis.expand(simd, &smooth, at);
                high.store_slice(&mut slot[at..at + 8]);
                if at == 0 {
                    sums = Sums { values: high, squares: high * high };
                } else {
                    sums.add_lanes(high);
                }
                totals.high_max = totals.high_max.max(high);
            }
            totals.high = totals.high.plus(sums);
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
        if Basis::<LEN>::IS_EXACT {
            let mut projections = [0.0; TERMS];
            self.basis.project(simd, samples, scaling, &mut projections);
            projections
        } else {
            from_fn(|k| slot[PASSED + k])
        }
    }
}
