//! The median of a block's sharpness. A general selection spends most of its time on branches that
//! the processor cannot foresee.

use std::hint::select_unpredictable;

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::reduce;
use crate::engine::simd::vectorized;

/// Each value has a bit in a mask.
const MOST: usize = u128::BITS as usize;

/// The median of some finite values, which it may reorder.
pub(super) fn median(values: &mut [f64]) -> f64 {
    if !(1..=MOST).contains(&values.len()) {
        return reduce::median(values);
    }
    let mut padded = [f64::INFINITY; MOST];
    padded[..values.len()].copy_from_slice(values);
    let blocks = &padded.as_chunks().0[..values.len().div_ceil(8)];
    vectorized!(simd => {
        let rank = values.len() as u32 / 2;
        let mut open = u128::MAX >> (MOST - values.len());
        let (mut middle, mut smaller) = (0.0, 0);
        // The middle value is the largest with no more than `rank` smaller ones.
        while open != 0 {
            let pivot = padded[open.trailing_zeros() as usize];
            let below = bits_below(simd, blocks, pivot);
            let is_too_large = below.count_ones() > rank;
            open &= (open - 1) & select_unpredictable(is_too_large, below, !below);
            (middle, smaller) =
                select_unpredictable(is_too_large, (middle, smaller), (pivot, below.count_ones()));
        }
        if values.len() % 2 == 1 || smaller < rank {
            return middle;
        }
        let mut before = f64x8::splat(simd, f64::NEG_INFINITY);
        for block in blocks {
            let block = f64x8::load_array_ref(simd, block);
            before = block.simd_lt(middle).select(before.max(block), before);
        }
        middle.midpoint(before.reduce_max())
    })
}

#[inline(always)]
fn bits_below<S: Simd>(simd: S, blocks: &[[f64; 8]], pivot: f64) -> u128 {
    let mut bits = 0;
    for block in blocks.iter().rev() {
        bits =
            bits << 8 | u128::from(f64x8::load_array_ref(simd, block).simd_lt(pivot).to_bitmask());
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_general_median_with_any_count_and_any_ties() {
        for (count, levels) in (1..140).flat_map(|count| [1, 2, 7, 1009].map(|n| (count, n))) {
            let mut values: Vec<_> = (0..count).map(|i| f64::from(i * i * 37 % levels)).collect();
            assert_eq!(median(&mut values.clone()), reduce::median(&mut values));
        }
    }
}
