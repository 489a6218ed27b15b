//! One bit for each value, which says whether it is above a threshold.

use fearless_simd::{Simd, prelude::*};

use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

const WORD: usize = u64::BITS as usize;

/// Which values are flagged.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Above(f64),
    AtMost(f64),
}

/// Working memory for [`Flags::of`].
#[derive(Default)]
pub(super) struct Flags(Scratch<u64>);

impl Flags {
    /// Bit i of word w stands for value 64 w + i. The bits after the last value are 0.
    pub(super) fn of(&mut self, values: &[f64], test: Test, watch: &Watch) -> Result<&[u64]> {
        let (threshold, flipped) = match test {
            Test::Above(threshold) => (threshold, 0),
            Test::AtMost(threshold) => (threshold, u64::MAX),
        };
        let (blocks, rest) = values.as_chunks::<WORD>();
        let words = self.0.take(blocks.len() + 1, watch)?;
        vectorized!(simd => {
            for (word, block) in words.iter_mut().zip(blocks) {
                *word = above(simd, block, threshold) ^ flipped;
            }
            words[blocks.len()] = (above(simd, rest, threshold) ^ flipped) & ((1 << rest.len()) - 1);
        });
        Ok(words)
    }
}

/// The flags of up to 64 values.
#[inline(always)]
fn above<S: Simd>(simd: S, values: &[f64], threshold: f64) -> u64 {
    let vectors = values.chunks_exact(S::f64s::LEN);
    let mut word = 0;
    for &value in vectors.remainder().iter().rev() {
        word = word << 1 | u64::from(value > threshold);
    }
    for vector in vectors.rev() {
        word = word << S::f64s::LEN
            | S::f64s::from_slice(simd, vector).simd_gt(threshold).to_bitmask();
    }
    word
}

/// Calls `visit` with the start and the length of each run of set flags, in order. It gets a run
/// in pieces of up to `LONGEST`, which is below 64.
#[inline(always)]
pub(super) fn for_each_run<const LONGEST: usize>(
    words: &[u64],
    mut visit: impl FnMut(usize, usize),
) {
    for (index, mut word) in words.iter().copied().enumerate() {
        while word != 0 {
            let start = word.trailing_zeros() as usize;
            // Adding the lowest flag carries to the end of its run, or to the gap made for it.
            let lowest = word & word.wrapping_neg();
            let cut = word & !(lowest << LONGEST);
            let piece = cut & !cut.wrapping_add(lowest);
            visit(index * WORD + start, piece.count_ones() as usize);
            word ^= piece;
        }
    }
}

/// The most flags that are set in a row.
pub(super) fn longest_run(words: &[u64]) -> u32 {
    let (mut longest, mut current) = (0, 0);
    for &word in words {
        current += word.trailing_ones();
        longest = longest.max(current);
        if word != u64::MAX {
            current = word.leading_ones();
            if word.count_ones() > longest {
                longest = longest.max(longest_run_within(word));
            }
        }
    }
    longest
}

fn longest_run_within(mut word: u64) -> u32 {
    let mut len = 0;
    while word != 0 {
        // This shortens every run by one.
        word &= word << 1;
        len += 1;
    }
    len
}
