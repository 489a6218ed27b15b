//! Centred FIR filters.

use std::f64::consts::PI;

use fearless_simd::{f64x8, prelude::*};

use crate::Result;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// A Hamming-windowed sinc with an odd number of taps, from 3, and a sum of 1. The cut-off is a
/// share of the Nyquist rate.
pub fn low_pass(taps: usize, cutoff: f64) -> Vec<f64> {
    let reach = (taps / 2) as f64;
    let tap = |index: usize| {
        let k = index as f64 - reach;
        let sinc = if k == 0.0 { 1.0 } else { (PI * cutoff * k).sin() / (PI * cutoff * k) };
        sinc * (0.54 + 0.46 * (PI * k / reach).cos())
    };
    let sum: f64 = (0..taps).map(tap).sum();
    (0..taps).map(|index| tap(index) / sum).collect()
}

/// Writes the mean of the `width` values from `before` ahead of each, with the end values repeated.
pub fn moving_average(values: &[f64], width: usize, before: usize, out: &mut [f64]) {
    let (n, after, share) = (values.len(), width - before, (width as f64).recip());
    let inside = after.min(n);
    let ends = before as f64 * values[0] + (after - inside) as f64 * values[n - 1];
    let mut sum = ends + values[..inside].iter().sum::<f64>();
    let one_by_one = |sum: &mut f64, out: &mut [f64], first: usize| {
        for (out, i) in out.iter_mut().zip(first..) {
            *out = *sum * share;
            *sum += values[(i + after).min(n - 1)] - values[i.saturating_sub(before)];
        }
    };
    let (head, rest) = out.split_at_mut(before.min(n));
    let (body, tail) = rest.split_at_mut(n.saturating_sub(width) / 4 * 4);
    one_by_one(&mut sum, head, 0);
    // Four steps at a time, as each addition to the sum waits for the last.
    let ends = values[width.min(n)..].as_chunks::<4>().0.iter().zip(values.as_chunks::<4>().0);
    for (out, (entering, leaving)) in body.as_chunks_mut().0.iter_mut().zip(ends) {
        let [a, b, c, d] = std::array::from_fn(|i| entering[i] - leaving[i]);
        let half_way = sum + (a + b);
        *out = [sum, sum + a, half_way, half_way + c].map(|sum| sum * share);
        sum += (a + b) + (c + d);
    }
    one_by_one(&mut sum, tail, head.len() + body.len());
}

/// Fills `out` from `padded`, which is longer by one less than the number of taps.
pub fn correlate(padded: &[f64], taps: &[f64], out: &mut [f64], watch: &Watch) -> Result<()> {
    const WIDTH: usize = 32;
    let (blocks, rest) = out.as_chunks_mut::<WIDTH>();
    for (index, block) in blocks.iter_mut().enumerate() {
        let inputs = &padded[index * WIDTH..][..WIDTH + taps.len() - 1];
        vectorized!(simd => {
            let mut sums = [f64x8::splat(simd, 0.0); WIDTH / 8];
            for (&tap, shifted) in taps.iter().zip(inputs.windows(WIDTH)) {
                for (sum, part) in sums.iter_mut().zip(shifted.as_chunks::<8>().0) {
                    *sum = f64x8::load_array_ref(simd, part).mul_add(tap, *sum);
                }
            }
            for (sum, part) in sums.into_iter().zip(block.as_chunks_mut::<8>().0) {
                *part = sum.into();
            }
        });
        watch.tick(WIDTH + taps.len())?;
    }
    for (out, inputs) in rest.iter_mut().zip(padded[blocks.len() * WIDTH..].windows(taps.len())) {
        *out = vectorized!(simd => crate::engine::reduce::dot(simd, taps, inputs));
    }
    Ok(())
}
