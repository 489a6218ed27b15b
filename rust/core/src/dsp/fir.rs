//! Centred FIR filters.

use std::f64::consts::PI;

use fearless_simd::{Simd, prelude::*};

use crate::Result;
use crate::engine::reduce::dot;
use crate::engine::simd::{has_masks, unrolled, vectorized};
use crate::engine::watch::Watch;

/// The vectors of outputs that [`correlate`] sums at once, enough to hide the latency.
const SUMS: usize = 8;
/// The outputs in those, at the widest level.
pub const WIDEST_BLOCK: usize = 8 * SUMS;
/// The taps that share each load of the input.
const SHARING: usize = 4;

/// A Hamming-windowed sinc with an odd number of taps, from 3, and a sum of 1. The cut-off is a
/// share of the Nyquist rate.
pub fn low_pass(taps: usize, cutoff: f64) -> Vec<f64> {
    let reach = (taps / 2) as f64;
    let tap = |index: usize| {
        let k = index as f64 - reach;
        let sinc = if k == 0.0 { 1.0 } else { (PI * cutoff * k).sin() / (PI * cutoff * k) };
        sinc * (0.54 + 0.46 * (PI * k / reach).cos())
    };
    let unscaled: Vec<f64> = (0..taps).map(tap).collect();
    let sum: f64 = unscaled.iter().sum();
    unscaled.into_iter().map(|tap| tap / sum).collect()
}

/// Fills `out` from `padded`, which is longer by one less than the number of taps.
pub fn correlate(padded: &[f64], taps: &[f64], out: &mut [f64], watch: &Watch) -> Result<()> {
    vectorized!(simd => correlate_with::<_, 1>(simd, padded, taps, out, watch))
}

/// The same if the even outputs have only the even taps, and the odd outputs only the odd ones.
/// Both taps of a pair meet the first one's input. The outputs must be whole [widest
/// blocks](WIDEST_BLOCK), and the taps whole pairs.
pub(super) fn correlate_pairs(
    padded: &[f64],
    taps: &[f64],
    out: &mut [f64],
    watch: &Watch,
) -> Result<()> {
    assert!(out.len().is_multiple_of(WIDEST_BLOCK) && taps.len().is_multiple_of(2));
    vectorized!(simd => correlate_with::<_, 2>(simd, padded, taps, out, watch))
}

/// Successive outputs take `TURNS` taps in turn.
#[inline(always)]
fn correlate_with<S: Simd, const TURNS: usize>(
    simd: S,
    padded: &[f64],
    taps: &[f64],
    out: &mut [f64],
    watch: &Watch,
) -> Result<()> {
    let lanes = S::f64s::LEN;
    let (width, group) = (SUMS * lanes, SHARING * lanes);
    let Some(last) = out.len().checked_sub(width) else {
        for (out, inputs) in out.iter_mut().zip(padded.windows(taps.len())) {
            *out = dot(simd, taps, inputs);
        }
        return watch.tick(taps.len());
    };
    let grouped = taps.len() / group * group;
    // The last block overlaps the one before it.
    for start in (0..out.len()).step_by(width).map(|start| start.min(last)) {
        let inputs = &padded[start..];
        let mut sums = [S::f64s::splat(simd, 0.0); SUMS];
        let mut shared = [S::f64s::splat(simd, 0.0); SUMS / 2];
        for first in (0..grouped).step_by(group) {
            for tap in (0..lanes / TURNS).map(|turn| first + turn * TURNS) {
                let (taps, inputs) = (&taps[tap..], &inputs[tap..]);
                if has_masks::<S>() {
                    add_taps_by_karatsuba::<S, TURNS>(simd, taps, inputs, &mut sums, &mut shared);
                } else {
                    add_taps::<S, SHARING, TURNS>(simd, taps, inputs, &mut sums);
                }
            }
        }
        if has_masks::<S>() {
            unrolled!(place in SUMS => sums[place] += shared[place / 2]);
        }
        for tap in (grouped / TURNS..taps.len() / TURNS).map(|turn| turn * TURNS) {
            add_taps::<S, 1, TURNS>(simd, &taps[tap..], &inputs[tap..], &mut sums);
        }
        for (sum, out) in sums.iter().zip(out[start..][..width].chunks_exact_mut(lanes)) {
            sum.store_slice(out);
        }
        watch.tick(width + taps.len())?;
    }
    Ok(())
}

/// Adds the products of `COUNT` taps that lie one vector apart, and so meet the same vectors of
/// input. Loads would otherwise be the limit, as most straddle two cache lines.
#[inline(always)]
fn add_taps<S: Simd, const COUNT: usize, const TURNS: usize>(
    simd: S,
    taps: &[f64],
    inputs: &[f64],
    sums: &mut [S::f64s; SUMS],
) {
    let lanes = S::f64s::LEN;
    let taps = &taps[..(COUNT - 1) * lanes + TURNS];
    let inputs = &inputs[..(SUMS + COUNT - 1) * lanes];
    for (place, sum) in sums.iter_mut().enumerate() {
        for tap in 0..COUNT {
            let input = S::f64s::from_slice(simd, &inputs[(place + tap) * lanes..][..lanes]);
            let factors = S::f64s::from_fn(simd, |lane| taps[tap * lanes + lane % TURNS]);
            *sum = input.mul_add(factors, *sum);
        }
    }
}

/// The same for [`SHARING`] taps, with three products in place of four. What each two sums have
/// in common goes to `shared`. It needs the registers of AVX-512.
#[inline(always)]
fn add_taps_by_karatsuba<S: Simd, const TURNS: usize>(
    simd: S,
    taps: &[f64],
    inputs: &[f64],
    sums: &mut [S::f64s; SUMS],
    shared: &mut [S::f64s; SUMS / 2],
) {
    let lanes = S::f64s::LEN;
    let taps = &taps[..(SHARING - 1) * lanes + TURNS];
    let inputs = &inputs[..(SUMS + SHARING - 1) * lanes];
    unrolled!(tap in SHARING / 2 => {
        let first = S::f64s::from_fn(simd, |lane| taps[2 * tap * lanes + lane % TURNS]);
        let second = S::f64s::from_fn(simd, |lane| taps[(2 * tap + 1) * lanes + lane % TURNS]);
        unrolled!(pair in SUMS / 2 => {
            let inputs = &inputs[2 * (pair + tap) * lanes..];
            let before = S::f64s::from_slice(simd, &inputs[..lanes]);
            let middle = S::f64s::from_slice(simd, &inputs[lanes..2 * lanes]);
            let after = S::f64s::from_slice(simd, &inputs[2 * lanes..3 * lanes]);
            shared[pair] = middle.mul_add(first + second, shared[pair]);
            sums[2 * pair] = (before - middle).mul_add(first, sums[2 * pair]);
            sums[2 * pair + 1] = (after - middle).mul_add(second, sums[2 * pair + 1]);
        });
    });
}
