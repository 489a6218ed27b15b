//! Centred FIR filters.

use std::f64::consts::PI;

use fearless_simd::{f64x8, prelude::*};

use crate::Result;
use crate::simd::vectorized;
use crate::watch::Watch;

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
        *out = vectorized!(simd => super::reduce::dot(simd, taps, inputs));
    }
    Ok(())
}
