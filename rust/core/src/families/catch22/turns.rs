//! Searches the strict local minima and maxima of a curve.

use fearless_simd::{f64x8, prelude::*};

use crate::engine::simd::vectorized;

const LANES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Trough,
    Peak,
}

/// Shows `is_wanted` each turn and its value in order, and gives the index of the first it accepts.
pub(super) fn find_turn(
    values: &[f64],
    mut is_wanted: impl FnMut(Turn, f64) -> bool,
) -> Option<usize> {
    vectorized!(simd => {
        let mut start = 0;
        while let Some(block) = values[start..].first_chunk::<{ LANES + 2 }>() {
            let before = f64x8::from_slice(simd, &block[..LANES]);
            let here = f64x8::from_slice(simd, &block[1..=LANES]);
            let after = f64x8::from_slice(simd, &block[2..]);
            let troughs = (here.simd_lt(before) & here.simd_lt(after)).to_bitmask();
            let mut turns = troughs | (here.simd_gt(before) & here.simd_gt(after)).to_bitmask();
            while turns != 0 {
                let lane = turns.trailing_zeros() as usize;
                let turn = if troughs >> lane & 1 == 1 { Turn::Trough } else { Turn::Peak };
                if is_wanted(turn, block[lane + 1]) {
                    return Some(start + lane + 1);
                }
                turns &= turns - 1;
            }
            start += LANES;
        }
        let found = values[start..].array_windows().position(|&[before, here, after]| {
            here < before && here < after && is_wanted(Turn::Trough, here)
                || here > before && here > after && is_wanted(Turn::Peak, here)
        });
        found.map(|index| start + index + 1)
    })
}

/// The first index whose value is strictly below both neighbours.
pub(super) fn first_minimum(values: &[f64]) -> Option<usize> {
    find_turn(values, |turn, _| turn == Turn::Trough)
}
