//! Keeps the mark at one place on the complex, where two of its waves are about equally tall.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use crate::engine::simd::vectorized;
use crate::families::cardiac::parabola::vertex;

/// A mark is steady within this many steps of where those of so many beats on each side lie.
const STEADY: f64 = 1.5;
const NEIGHBOURS: usize = 7;
/// Complexes are compared within these seconds of their sharpest place, and shifted by up to those.
pub(super) const COMPARED: f64 = 0.08;
pub(super) const SHIFTED: f64 = 0.05;
/// A beat is the same complex as its neighbours from this correlation of their slopes on.
const ALIKE: f64 = 0.6;

/// The beats that one is held against.
pub(super) fn neighbours(index: usize, count: usize) -> Range<usize> {
    let first = index.saturating_sub(NEIGHBOURS).min(count.saturating_sub(2 * NEIGHBOURS + 1));
    first..count.min(first + 2 * NEIGHBOURS + 1)
}

/// The median of the neighbours' offsets from their sharpest places.
pub(super) fn usual_offset(offsets: impl Iterator<Item = f64>) -> f64 {
    let mut all = [f64::INFINITY; (2 * NEIGHBOURS + 1).next_multiple_of(8)];
    let count = all.iter_mut().zip(offsets).map(|(out, offset)| *out = offset).count();
    // It is the largest with no more than half below it. Counting those needs no branch.
    vectorized!(simd => {
        let mut middle = f64x8::splat(simd, f64::NEG_INFINITY);
        for block in all.as_chunks().0 {
            let block = f64x8::load_array_ref(simd, block);
            let mut below = f64x8::splat(simd, 0.0);
            for &other in &all {
                below = block.simd_gt(other).select(below + 1.0, below);
            }
            middle = below.simd_le((count / 2) as f64).select(middle.max(block), middle);
        }
        middle.reduce_max()
    })
}

/// Whether an offset is steady beside another.
pub(super) fn is_near(offset: f64, usual: f64) -> bool {
    (offset - usual).abs() <= STEADY
}

/// The place in `slopes`, between two steps, from which they are most like the shorter `template`.
pub(super) fn best_shift(slopes: &[f64], template: &[f64]) -> Option<f64> {
    let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let energy = product(template, template);
    let correlation = |shift: usize| {
        let part = &slopes[shift..][..template.len()];
        product(part, template) / (product(part, part) * energy).sqrt()
    };
    let last = slopes.len() - template.len();
    let alike = (0..=last).map(|shift| (shift, correlation(shift))).filter(|&(_, r)| r >= ALIKE);
    let (best, top) = alike.reduce(|best, next| if next.1 > best.1 { next } else { best })?;
    if best == 0 || best == last {
        return Some(best as f64);
    }
    let between = vertex(correlation(best - 1), top, correlation(best + 1));
    Some(best as f64 + if between.is_finite() { between } else { 0.0 })
}
