//! Runs a linear step as a sum of its responses to single inputs.
//!
//! The padding is many times as long as a short window, but a few numbers decide all of it, so the
//! sum is far cheaper than the filters. The responses are made once, and all threads share them.

use std::sync::OnceLock;

use fearless_simd::{f64x8, prelude::*};

use crate::Result;
use crate::engine::simd::vectorized;

const BLOCK: usize = 32;

/// A piece of one response, aligned so that no vector straddles a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Block([f64; BLOCK]);

/// Fills its second argument, which starts as zeros, from the inputs in its first.
type LinearStep<'a> = &'a mut dyn FnMut(&[f64], &mut [f64]) -> Result<()>;

/// Every response's first block, then every second one, and so on.
pub(super) struct Responses(Vec<Block>);

impl Responses {
    /// Those of a `step` with so many inputs and outputs.
    pub(super) fn measure(inputs: usize, outputs: usize, step: LinearStep) -> Result<Self> {
        let mut blocks = vec![Block::default(); outputs.div_ceil(BLOCK) * inputs];
        for input in 0..inputs {
            let (mut unit, mut out) = (vec![0.0; inputs], vec![0.0; outputs]);
            unit[input] = 1.0;
            step(&unit, &mut out)?;
            for (blocks, piece) in blocks.chunks_mut(inputs).zip(out.chunks(BLOCK)) {
                blocks[input].0[..piece.len()].copy_from_slice(piece);
            }
        }
        Ok(Self(blocks))
    }

    /// Writes what the step would.
    pub(super) fn write(&self, inputs: &[f64], out: &mut [f64]) {
        self.apply(inputs, out, false);
    }

    /// Adds what the step would write.
    pub(super) fn add(&self, inputs: &[f64], out: &mut [f64]) {
        self.apply(inputs, out, true);
    }

    fn apply(&self, inputs: &[f64], out: &mut [f64], adds: bool) {
        vectorized!(simd => for (out, blocks) in out.chunks_mut(BLOCK).zip(self.0.chunks(inputs.len())) {
            let mut sums = [f64x8::splat(simd, 0.0); BLOCK / 8];
            for (block, &input) in blocks.iter().zip(inputs) {
                for (sum, part) in sums.iter_mut().zip(block.0.as_chunks::<8>().0) {
                    *sum = f64x8::load_array_ref(simd, part).mul_add(input, *sum);
                }
            }
            if let Some(whole) = out.as_mut_array::<BLOCK>() {
                for (part, sum) in whole.as_chunks_mut().0.iter_mut().zip(sums) {
                    if adds { f64x8::load_array_ref(simd, part) + sum } else { sum }.store_array(part);
                }
            } else {
                let sums = sums.map(<[f64; 8]>::from);
                for (out, &sum) in out.iter_mut().zip(sums.as_flattened()) { *out = if adds { *out + sum } else { sum }; }
            }
        });
    }
}

/// What the `cell` holds. It is made outside the lock, so that neither Ctrl-C nor a fork finds
/// that held.
pub(super) fn kept<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
