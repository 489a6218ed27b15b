//! Runs a linear step on a short window as a sum of its responses to single samples.
//!
//! The padding is 50 times or more as long as such a window, so the sum is far cheaper than
//! the filters. The responses are made once for each length, and all threads share them.

use std::sync::OnceLock;

use fearless_simd::{f64x8, prelude::*};

use crate::Result;
use crate::engine::simd::vectorized;

/// This is 10 s. Longer windows' responses leave the cache, and those up to here take 7 MB in all.
pub(super) const MOST_SAMPLES: usize = 20;

const BLOCK: usize = 32;

/// A piece of one response, aligned so that no vector straddles a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Block([f64; BLOCK]);

/// Fills its second argument from the samples in its first.
type LinearStep<'a> = &'a mut dyn FnMut(&[f64], &mut [f64]) -> Result<()>;

/// For each number of samples: every response's first block, then every second one, and so on.
pub(super) struct Responses([OnceLock<Vec<Block>>; MOST_SAMPLES + 1]);

impl Responses {
    pub(super) const fn new() -> Self {
        Self([const { OnceLock::new() }; _])
    }

    /// Does what `step` does, which must always be the same. The first of the `samples` is 0.
    pub(super) fn apply(&self, samples: &[f64], out: &mut [f64], step: LinearStep) -> Result<()> {
        let kept = &self.0[samples.len()];
        let blocks = match kept.get() {
            Some(blocks) => blocks,
            None => {
                // Made outside the lock, so that neither Ctrl-C nor a fork finds it held.
                let blocks = measure(samples.len(), out, step)?;
                kept.get_or_init(|| blocks)
            }
        };
        let samples = &samples[1..];
        vectorized!(simd => for (out, blocks) in out.chunks_mut(BLOCK).zip(blocks.chunks(samples.len())) {
            let mut sums = [f64x8::splat(simd, 0.0); BLOCK / 8];
            for (block, &sample) in blocks.iter().zip(samples) {
                for (sum, part) in sums.iter_mut().zip(block.0.as_chunks::<8>().0) {
                    *sum = f64x8::load_array_ref(simd, part).mul_add(sample, *sum);
                }
            }
            let sums = sums.map(<[f64; 8]>::from);
            match out.as_mut_array::<BLOCK>() {
                Some(whole) => whole.copy_from_slice(sums.as_flattened()),
                None => out.copy_from_slice(&sums.as_flattened()[..out.len()]),
            }
        });
        Ok(())
    }
}

/// The responses to each of `len` samples but the first. `out` is room for one.
fn measure(len: usize, out: &mut [f64], step: LinearStep) -> Result<Vec<Block>> {
    let mut blocks = vec![Block::default(); out.len().div_ceil(BLOCK) * (len - 1)];
    for sample in 1..len {
        let mut unit = [0.0; MOST_SAMPLES];
        unit[sample] = 1.0;
        step(&unit[..len], out)?;
        for (blocks, piece) in blocks.chunks_mut(len - 1).zip(out.chunks(BLOCK)) {
            blocks[sample - 1].0[..piece.len()].copy_from_slice(piece);
        }
    }
    Ok(blocks)
}
