//! Filters an image along both axes.

use fearless_simd::{f64x8, prelude::*};

use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// What lies beyond an image's edge.
#[derive(Clone, Copy)]
pub(super) enum Edge {
    /// The edge pixel, again and again.
    Hold,
    /// The image's reflection, with the edge pixel twice. The kernel must reach less than a side.
    Mirror,
}

/// A Gaussian with a sum of 1.
pub(super) fn gaussian(sigma: f64, radius: usize) -> Vec<f64> {
    let weight = |i: usize| (-0.5 * (i.abs_diff(radius) as f64 / sigma).powi(2)).exp();
    let sum: f64 = (0..=2 * radius).map(weight).sum();
    (0..=2 * radius).map(|i| weight(i) / sum).collect()
}

/// Applies a centred `kernel` down and across an image whose pixels have `depth` values.
pub(super) fn blur(
    values: &[f64],
    (width, depth): (usize, usize),
    (kernel, edge): (&[f64], Edge),
    out: &mut [f64],
    scratch: &mut Scratch,
    watch: &Watch,
) -> Result<()> {
    let reach = kernel.len() / 2;
    let stride = width * depth;
    let inside = |shifted: usize, len: usize| match edge {
        Edge::Hold => shifted.saturating_sub(reach).min(len - 1),
        Edge::Mirror if shifted < reach => reach - 1 - shifted,
        Edge::Mirror => (shifted - reach).min(2 * len + reach - 1 - shifted),
    };
    let row = scratch.take((width + 2 * reach) * depth, watch)?;
    let height = values.len() / stride;
    for (y, out) in out.chunks_exact_mut(stride).enumerate() {
        combine(
            kernel,
            |tap| &values[inside(y + tap, height) * stride..],
            &mut row[reach * depth..][..stride],
        );
        for x in (0..reach).chain(reach + width..2 * reach + width) {
            let source = (reach + inside(x, width)) * depth;
            row.copy_within(source..source + depth, x * depth);
        }
        combine(kernel, |tap| &row[tap * depth..], out);
        watch.tick(stride * kernel.len())?;
    }
    Ok(())
}

/// Writes the weighted sum of one run for each tap.
fn combine<'a>(kernel: &[f64], run: impl Fn(usize) -> &'a [f64], out: &mut [f64]) {
    const WIDTH: usize = 32;
    let (blocks, rest) = out.as_chunks_mut::<WIDTH>();
    vectorized!(simd => for (index, block) in blocks.iter_mut().enumerate() {
        let mut sums = [f64x8::splat(simd, 0.0); WIDTH / 8];
        for (tap, &weight) in kernel.iter().enumerate() {
            for (sum, part) in sums.iter_mut().zip(run(tap)[index * WIDTH..][..WIDTH].as_chunks().0) {
                *sum += f64x8::load_array_ref(simd, part) * weight;
            }
        }
        block.as_chunks_mut::<8>().0.iter_mut().zip(sums).for_each(|(part, sum)| *part = sum.into());
    });
    for (out, i) in rest.iter_mut().zip(blocks.len() * WIDTH..) {
        *out = kernel.iter().enumerate().map(|(tap, weight)| run(tap)[i] * weight).sum();
    }
}
