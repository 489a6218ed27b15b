//! A 16-bit key for each sample, which never decreases with its value.
//!
//! Keys are compared four times as many at once as samples are.

use std::ops::Range;

use fearless_simd::{Simd, f64x8, i16x32, prelude::*, u64x8};

use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::{WHOLE, is_below};
use crate::engine::watch::{STRETCH, Watch};
use crate::engine::window::Window;

/// Every key is in this range.
pub(super) const KEYS: Range<i16> = 0..i16::MAX;
const LANES: usize = 32;
/// The vectors of a block. It takes one branch to pass over it.
const PARTS: usize = 4;
pub(super) const BLOCK: usize = PARTS * LANES;

/// The keys of a window that is filled up to whole blocks with its largest sample.
pub(super) struct Keys<'a> {
    window: &'a Window<'a>,
    blocks: &'a [[[i16; LANES]; PARTS]],
}

impl<'a> Keys<'a> {
    /// The window must not be flat.
    #[inline(always)]
    pub(super) fn new<S: Simd>(
        simd: S,
        window: &'a Window,
        scratch: &'a mut Scratch<i16>,
        watch: &Watch,
    ) -> Result<Self> {
        let keys = scratch.take(window.samples.len().next_multiple_of(BLOCK), watch)?;
        let parts = keys.as_chunks_mut().0;
        let (whole, rest) = window.samples.as_chunks();
        let scale = window.scale;
        let min = window.min * window.scale;
        let line = [scale, -min, f64::from(KEYS.end - 1) / (window.max * scale - min)];
        for (parts, whole) in parts.chunks_mut(STRETCH / LANES).zip(whole.chunks(STRETCH / LANES)) {
            for (keys, samples) in parts.iter_mut().zip(whole) {
                keys_of(simd, samples, line).store_array(keys);
            }
            watch.tick(whole.len() * LANES)?;
        }
        if let [keys, padding @ ..] = &mut parts[whole.len()..] {
            let samples = std::array::from_fn(|i| rest.get(i).copied().unwrap_or(window.max));
            keys_of(simd, &samples, line).store_array(keys);
            padding.fill([KEYS.end - 1; LANES]);
        }
        Ok(Self { window, blocks: parts.as_chunks().0 })
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.blocks.len() * BLOCK
    }

    /// How many keys are below each of the `limits`.
    #[inline(always)]
    pub(super) fn count_below<S: Simd, const N: usize>(
        &self,
        simd: S,
        limits: [i16; N],
    ) -> [usize; N] {
        let (mut totals, lanes) = ([0; N], S::i16s::LEN);
        // A stretch is short enough that its count fits the 16-bit lanes.
        for stretch in self.blocks.chunks(STRETCH / BLOCK) {
            // Two sets of counts hide the latency of their updates.
            let mut counts = [[S::i16s::splat(simd, 0); 2]; N];
            for block in stretch {
                for (index, part) in block.as_flattened().chunks_exact(lanes).enumerate() {
                    let part = S::i16s::from_slice(simd, part);
                    for (counts, limit) in counts.iter_mut().zip(limits) {
                        counts[index % 2] -= is_below::<S>(part, S::i16s::splat(simd, limit));
                    }
                }
            }
            for (total, [a, b]) in totals.iter_mut().zip(counts) {
                *total += (a + b).reduce_sum() as usize;
            }
        }
        totals
    }

    /// Fills `out` with samples that have these `keys`, as far as there are any.
    #[inline(always)]
    pub(super) fn gather<S: Simd>(&self, simd: S, keys: Range<i16>, out: &mut [f64]) {
        let &Window { samples, max, .. } = self.window;
        let mut out = out.iter_mut();
        // This shift wraps the wanted keys round to the lowest, so that one comparison finds them.
        let shift = i16::MIN.wrapping_sub(keys.start);
        let limit = keys.end.wrapping_add(shift);
        for (index, block) in self.blocks.iter().enumerate() {
            let mut shifted = [i16x32::splat(simd, shift); PARTS];
            for (shifted, part) in shifted.iter_mut().zip(block) {
                *shifted += i16x32::load_array_ref(simd, part);
            }
            let [a, b, c, d] = shifted;
            if a.min(b).min(c.min(d)).simd_lt(limit).all_false() {
                continue;
            }
            let mut lanes = 0;
            for (part, keys) in shifted.into_iter().enumerate() {
                lanes |= u128::from(keys.simd_lt(limit).to_bitmask()) << (part * LANES);
            }
            while lanes != 0 {
                let Some(out) = out.next() else { return };
                let lane = lanes.trailing_zeros() as usize;
                let sample = lane / LANES * LANES + lane % 4 * 8 + lane % LANES / 4;
                *out = samples.get(index * BLOCK + sample).copied().unwrap_or(max);
                lanes &= lanes - 1;
            }
        }
    }
}

/// Lane 4i + j holds the key of sample 8j + i, an order that takes no shuffles.
#[inline(always)]
fn keys_of<S: Simd>(simd: S, samples: &[f64; LANES], [scale, shift, slope]: [f64; 3]) -> i16x32<S> {
    let mut packed = u64x8::splat(simd, 0);
    for (j, part) in (0..).zip(samples.as_chunks().0) {
        let keys = f64x8::load_array_ref(simd, part).mul_add(scale, shift).mul_add(slope, WHOLE);
        packed |= (keys.to_bits() & 0xffff) << (16 * j);
    }
    packed.bitcast()
}
