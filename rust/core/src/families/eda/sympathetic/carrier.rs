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
    /// For a `band` in Hz and a signal's two parts at 2 Hz. The room must be eight samples longer.
    pub(super) fn follow(
        band: [f64; 2],
        analytic: [&[f64]; 2],
        [cosines, sines]: Vectors<'a>,
    ) -> Self {
        vectorized!(simd => write_half_steps(simd, band, analytic, [&mut cosines[1..], &mut sines[1..]]));
        let n = analytic[0].len();
        (cosines[0], sines[0]) = (cosines[1], sines[1]);
        (cosines[n - 1], sines[n - 1]) = (cosines[n - 2], sines[n - 2]);
        Self { parts: [cosines, sines], least_sine: half_step(band[0]).im }
    }

    /// The first of these samples where the carrier is above the band's lower edge.
    pub(super) fn first_faster(&self, samples: Range<usize>) -> Option<usize> {
        first_at_least(&self.parts[1][..samples.end], samples.start, self.least_sine.next_up())
    }

    /// The carrier over some `samples`, from any phase. The room must be eight samples longer.
    pub(super) fn carrier<'b>(
        &self,
        samples: Range<usize>,
        [cosines, sines]: Vectors<'b>,
    ) -> Vectors<'b> {
        let [re, im] = self.parts.map(|part| part[samples.start..].as_chunks().0);
        let outputs = cosines.as_chunks_mut().0.iter_mut().zip(sines.as_chunks_mut().0);
        let parts = re.iter().zip(im).zip(outputs).take(samples.len().div_ceil(8));
        vectorized!(simd => {
            let [mut carrier, mut halves, mut ones, mut twos, mut fours] =
                [[f64x8::splat(simd, 1.0), f64x8::splat(simd, 0.0)]; _];
            for ((re, im), (cosines, sines)) in parts {
                let half = [f64x8::load_array_ref(simd, re), f64x8::load_array_ref(simd, im)];
                // The trapezoidal rule: each sample's half step counts before it and after it.
                let one = joined::<_, 7>(&mut halves, half);
                // With the turns over eight samples, eight running products go side by side.
                let two = joined::<_, 7>(&mut ones, one);
                let four = joined::<_, 6>(&mut twos, two);
                carrier = product(carrier, joined::<_, 4>(&mut fours, four));
                carrier[0].store_array(cosines);
                carrier[1].store_array(sines);
            }
        });
        [&mut cosines[..samples.len()], &mut sines[..samples.len()]]
    }
}

/// Eight turns, each joined with that 8 − `FROM` samples before it. They replace the `last` eight.
#[inline(always)]
fn joined<S: Simd, const FROM: usize>(
    last: &mut [f64x8<S>; 2],
    turns: [f64x8<S>; 2],
) -> [f64x8<S>; 2] {
    let [re, im] = std::mem::replace(last, turns);
    product(turns, [re.slide::<FROM>(turns[0]), im.slide::<FROM>(turns[1])])
}

#[inline(always)]
fn product<S: Simd>([a, b]: [f64x8<S>; 2], [c, d]: [f64x8<S>; 2]) -> [f64x8<S>; 2] {
    [a.mul_sub(c, b * d), a.mul_add(d, b * c)]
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
