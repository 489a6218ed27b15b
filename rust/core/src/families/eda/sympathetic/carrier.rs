//! The carrier that follows an analytic signal's frequency, as far as its band allows.
//!
//! Angles are kept as vectors, which takes square roots instead of trigonometry.

use std::f64::consts::TAU;

use fearless_simd::{Simd, prelude::*};
use realfft::num_complex::Complex;

use crate::engine::simd::vectorized;

/// A turn this small cannot be squared, and counts as the slowest.
const NEGLIGIBLE: f64 = 1e-150;

/// Writes the carrier's cosines and sines, for a `band` in Hz and a signal's two parts at 2 Hz.
pub(super) fn follow(band: [f64; 2], analytic: [&[f64]; 2], [cosines, sines]: [&mut [f64]; 2]) {
    vectorized!(simd => write_half_steps(simd, band, analytic, [&mut cosines[1..], &mut sines[1..]]));
    let n = cosines.len();
    (cosines[0], sines[0]) = (cosines[1], sines[1]);
    (cosines[n - 1], sines[n - 1]) = (cosines[n - 2], sines[n - 2]);

    // The trapezoidal rule: each sample's half step counts before it and after it.
    let mut carrier = Complex::ONE;
    let mut last = Complex::new(cosines[0], -sines[0]);
    for (cosine, sine) in cosines.iter_mut().zip(sines) {
        let half_step = Complex::new(*cosine, *sine);
        (carrier, last) = (carrier * (last * half_step), half_step);
        Complex { re: *cosine, im: *sine } = carrier;
    }
}

/// Writes how far the phase turns in half a sample, for all samples but the two at the ends.
#[inline(always)]
fn write_half_steps<S: Simd>(
    simd: S,
    band: [f64; 2],
    [real, imaginary]: [&[f64]; 2],
    [cosines, sines]: [&mut [f64]; 2],
) {
    // Over two samples, which is a second, a frequency f turns the phase by 2πf.
    let [slowest, fastest] = band.map(|edge| Complex::cis(TAU * edge));
    let [shortest, longest] = band.map(|edge| Complex::cis(TAU * edge / 4.0));
    let lanes = S::f64s::LEN;
    let count = real.len() - 2;
    // The last vector overlaps the one before it.
    for i in (0..count).step_by(lanes).map(|i| i.min(count - lanes)) {
        let [re_before, re_after] = two_apart(simd, &real[i..]);
        let [im_before, im_after] = two_apart(simd, &imaginary[i..]);
        let re = re_after * re_before + im_after * im_before;
        let im = im_after * re_before - re_after * im_before;
        let is_too_fast = im.simd_lt(0.0) | (im * fastest.re).simd_gt(re * fastest.im);
        let is_within = !is_too_fast & (im * slowest.re - re * slowest.im).simd_gt(NEGLIGIBLE);

        let mut cosine =
            is_too_fast.select(S::f64s::splat(simd, longest.re), S::f64s::splat(simd, shortest.re));
        let mut sine =
            is_too_fast.select(S::f64s::splat(simd, longest.im), S::f64s::splat(simd, shortest.im));
        // Little of the padding is within the band.
        if is_within.any_true() {
            // Adding a vector's length to its real part halves its angle.
            let re = re + (re * re + im * im).sqrt();
            let re = re + (re * re + im * im).sqrt();
            let per_length = (re * re + im * im).sqrt().recip();
            cosine = is_within.select(re * per_length, cosine);
            sine = is_within.select(im * per_length, sine);
        }
        cosine.store_slice(&mut cosines[i..][..lanes]);
        sine.store_slice(&mut sines[i..][..lanes]);
    }
}

#[inline(always)]
fn two_apart<S: Simd>(simd: S, values: &[f64]) -> [S::f64s; 2] {
    let values = &values[..S::f64s::LEN + 2];
    [S::f64s::from_slice(simd, &values[..S::f64s::LEN]), S::f64s::from_slice(simd, &values[2..])]
}
