//! The 0.08 to 0.24 Hz part of EDA, by variable-frequency complex demodulation.

use std::f64::consts::{PI, TAU};

use realfft::num_complex::Complex;

use crate::dsp::fir;
use crate::dsp::hilbert::Hilbert;
use crate::engine::scratch::{Scratch, split};
use crate::engine::watch::Watch;
use crate::{Error, Result};

// In Hz, which at 2 Hz is also the share of the Nyquist rate.
const CENTRES: [f64; 2] = [0.12, 0.20];
const HALF_WIDTH: f64 = 0.04;

const MOST_TAPS: usize = 1025;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    series: Scratch,
    hilbert: Hilbert,
}

/// The filters.
pub(super) struct Vfcdm {
    /// Demodulating at a fixed frequency and back again is this band-pass.
    bands: [Vec<f64>; 2],
    /// The low-pass of the variable stage, if there is one.
    narrow: Option<Vec<f64>>,
}

impl Vfcdm {
    pub(super) fn new(taps: usize, stages: usize) -> Result<Self> {
        if taps.is_multiple_of(2) || !(3..=MOST_TAPS).contains(&taps) {
            return Err(Error::parameter("taps", format!("odd, from 3 to {MOST_TAPS}"), taps));
        }
        if !(1..=2).contains(&stages) {
            return Err(Error::parameter("stages", "1 or 2", stages));
        }
        let wide = fir::low_pass(taps, HALF_WIDTH);
        let bands = CENTRES.map(|centre| {
            let carrier = |index: usize| (PI * centre * index.abs_diff(taps / 2) as f64).cos();
            wide.iter().enumerate().map(|(index, tap)| 2.0 * tap * carrier(index)).collect()
        });
        Ok(Self { bands, narrow: (stages == 2).then(|| fir::low_pass(taps, HALF_WIDTH / 2.0)) })
    }

    /// The sum of the two bands, and its Hilbert transform.
    pub(super) fn analytic<'a>(
        &self,
        signal: &[f64],
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<[&'a [f64]; 2]> {
        let (n, reach) = (signal.len(), self.bands[0].len() / 2);
        let [padded, rest @ ..] = split::<6>(memory.series.take(6 * (n + 2 * reach), watch)?);
        let [sum, band, shifted, cosines, sines] = rest.map(|series| &mut series[..n]);
        padded.fill(0.0);
        sum.fill(0.0);

        for (centre, taps) in CENTRES.into_iter().zip(&self.bands) {
            padded[reach..][..n].copy_from_slice(signal);
            fir::correlate(padded, taps, band, watch)?;
            let Some(narrow) = &self.narrow else {
                sum.iter_mut().zip(&*band).for_each(|(sum, value)| *sum += value);
                continue;
            };
            memory.hilbert.run(band, shifted, watch)?;
            follow(centre, band, shifted, cosines, sines);
            // Re{2·exp(jθ)·(h ∗ (signal·exp(−jθ)))} is this sum over the cosine and the sine.
            for carrier in [&*cosines, &*sines] {
                for ((out, value), carrier) in padded[reach..].iter_mut().zip(signal).zip(carrier) {
                    *out = value * carrier;
                }
                fir::correlate(padded, narrow, band, watch)?;
                for ((sum, slow), carrier) in sum.iter_mut().zip(&*band).zip(carrier) {
                    *sum += 2.0 * slow * carrier;
                }
            }
        }
        memory.hilbert.run(sum, shifted, watch)?;
        Ok([sum, shifted])
    }
}

/// Writes the carrier that follows an analytic signal's frequency, as far as the band allows.
///
/// Angles are kept as unit vectors, which takes square roots instead of trigonometry.
fn follow(centre: f64, real: &[f64], imaginary: &[f64], cosines: &mut [f64], sines: &mut [f64]) {
    let n = real.len();
    // Over two samples, which is a second, a frequency f turns the phase by 2πf.
    let [slowest, fastest] =
        [-HALF_WIDTH, HALF_WIDTH].map(|edge| Complex::cis(TAU * (centre + edge)));
    let halved = |turn: Complex<f64>| unit(turn + 1.0);
    for i in 1..n - 1 {
        let at = |i: usize| Complex::new(real[i], imaginary[i]);
        let turn = unit(at(i + 1) * at(i - 1).conj());
        let turn = match turn {
            _ if turn.im < 0.0 || turn.re < fastest.re => fastest,
            _ if turn.re <= slowest.re => turn,
            _ => slowest,
        };
        Complex { re: cosines[i], im: sines[i] } = halved(halved(turn));
    }
    (cosines[0], sines[0]) = (cosines[1], sines[1]);
    (cosines[n - 1], sines[n - 1]) = (cosines[n - 2], sines[n - 2]);

    // The trapezoidal rule: each sample's half step counts before it and after it.
    let mut carrier = Complex::new(cosines[0], -sines[0]);
    for (cosine, sine) in cosines.iter_mut().zip(sines) {
        let half_step = Complex::new(*cosine, *sine);
        Complex { re: *cosine, im: *sine } = carrier * half_step;
        carrier *= half_step * half_step;
    }
}

/// NaN for zero, which then compares as the slowest turn.
fn unit(value: Complex<f64>) -> Complex<f64> {
    value * value.norm_sqr().sqrt().recip()
}
