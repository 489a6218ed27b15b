//! The carrier that follows an analytic signal's frequency, as far as its band allows.
//!
//! Angles are kept as vectors, which takes square roots instead of trigonometry.

use std::f64::consts::TAU;
use std::ops::Range;

use fearless_simd::{Simd, f64x8, prelude::*};
use realfft::num_complex::Complex;

use crate::engine::search::first_at_least;
use crate::engine::simd::vectorized;

/// A turn this small cannot be squared, and counts as the slowest.
const NEGLIGIBLE: f64 = 1e-150;

/// Complex numbers, as their real parts and their imaginary parts.
type Vectors<'a> = [&'a mut [f64]; 2];

/// How far the carrier turns in half of each sample.
pub(super) struct HalfSteps<'a> {
    parts: [&'a [f64]; 2],
    /// The sine of the shortest.
    least_sine: f64,
}

impl<'a> HalfSteps<'a> {
    /// For a `band` in Hz and a signal's two parts at 2 Hz.
    pub(super) fn follow(
        band: [f64; 2],
        analytic: [&[f64]; 2],
        [cosines, sines]: Vectors<'a>,
    ) -> Self {
        vectorized!(simd => write_half_steps(simd, band, analytic, [&mut cosines[1..], &mut sines[1..]]));
        let n = cosines.len();
        (cosines[0], sines[0]) = (cosines[1], sines[1]);
        (cosines[n - 1], sines[n - 1]) = (cosines[n - 2], sines[n - 2]);
        Self { parts: [cosines, sines], least_sine: half_step(band[0]).im }
    }

    /// The first of these samples where the carrier is above the band's lower edge.
    pub(super) fn first_faster(&self, samples: Range<usize>) -> Option<usize> {
        first_at_least(&self.parts[1][..samples.end], samples.start, self.least_sine.next_up())
    }

    /// The carrier over eight or more `samples`, from any phase.
    pub(super) fn carrier<'b>(
        &self,
        samples: Range<usize>,
        room: [&'b mut [f64]; 4],
    ) -> Vectors<'b> {
        let [a, b, cosines, sines] = room.map(|part| &mut part[..samples.len()]);
        // The trapezoidal rule: each sample's half step counts before it and after it.
        join(self.parts.map(|part| &part[samples.clone()]), 1, [a, b]);
        // With the turns over eight samples, eight running products go side by side.
        join([a, b], 1, [cosines, sines]);
        join([cosines, sines], 2, [a, b]);
        join([a, b], 4, [cosines, sines]);
        vectorized!(simd => {
            let (mut re, mut im) = (f64x8::splat(simd, 1.0), f64x8::splat(simd, 0.0));
            for (cosines, sines) in cosines.as_chunks_mut().0.iter_mut().zip(sines.as_chunks_mut().0) {
                let (cosine, sine) = (f64x8::load_array_ref(simd, cosines), f64x8::load_array_ref(simd, sines));
                (re, im) = (re * cosine - im * sine, re * sine + im * cosine);
                re.store_array(cosines);
                im.store_array(sines);
            }
        });
        for i in samples.len() / 8 * 8..samples.len() {
            let at = |i: usize| Complex::new(cosines[i], sines[i]);
            Complex { re: cosines[i], im: sines[i] } = at(i - 8) * at(i);
        }
        [cosines, sines]
    }
}

/// Writes each turn joined with the one `lag` samples before it, if there is one.
fn join([re, im]: [&[f64]; 2], lag: usize, [cosines, sines]: Vectors) {
    cosines[..lag].copy_from_slice(&re[..lag]);
    sines[..lag].copy_from_slice(&im[..lag]);
    let turns = re.iter().zip(im).zip(re[lag..].iter().zip(&im[lag..]));
    let outputs = cosines[lag..].iter_mut().zip(&mut sines[lag..]);
    vectorized!(_ => for ((cosine, sine), ((&a, &b), (&c, &d))) in outputs.zip(turns) {
        Complex { re: *cosine, im: *sine } = Complex::new(a, b) * Complex::new(c, d);
    });
}

/// The turn in half a sample at a frequency in Hz.
fn half_step(frequency: f64) -> Complex<f64> {
    Complex::cis(TAU * frequency / 4.0)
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
    let [shortest, longest] = band.map(half_step);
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
