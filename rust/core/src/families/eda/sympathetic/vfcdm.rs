//! The 0.08 to 0.24 Hz part of EDA, by variable-frequency complex demodulation.

use std::f64::consts::PI;

use super::Settings;
use super::carrier::follow;
use super::front::{Front, Slow};
use super::responses::{self, Responses};
use crate::dsp::fir;
use crate::dsp::hilbert::Hilbert;
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::{Error, Result};

// In Hz, which at 2 Hz is also the share of the Nyquist rate.
const CENTRES: [f64; 2] = [0.12, 0.20];
const HALF_WIDTH: f64 = 0.04;

const MOST_TAPS: usize = 1025;

/// The [fixed stage](Vfcdm::fixed_stage) at the default settings.
static BANDS: Responses = Responses::new();

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    bands: Scratch,
    series: Scratch,
    /// A filter's input, between zeros.
    input: Scratch,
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

    /// The sum of the two bands, and its Hilbert transform, without the padding.
    pub(super) fn analytic<'a>(
        &self,
        slow: Slow,
        front: &Front,
        Memory { bands, series, input, hilbert }: &'a mut Memory,
        watch: &Watch,
    ) -> Result<[&'a [f64]; 2]> {
        let signal = slow.padded;
        let n = slow.padded.len();
        let taps = self.bands[0].len();
        let bands = bands.take(4 * n, watch)?;
        let input = input.take(n + taps - 1, watch)?;
        let [sum, cosines, sines] = split(series.take(3 * n, watch)?);
        input[..taps / 2].fill(0.0);
        input[taps / 2 + n..].fill(0.0);

        let is_default = taps == Settings::DEFAULT.taps && self.narrow.is_some();
        if is_default && slow.samples.len() <= responses::MOST_SAMPLES {
            BANDS.apply(slow.samples, bands, &mut |unit, bands| {
                front.pad_and_filter(unit, sum, watch)?;
                self.fixed_stage(sum, bands, input, hilbert, watch)
            })?;
        } else {
            self.fixed_stage(signal, bands, input, hilbert, watch)?;
        }

        sum.fill(0.0);
        for (centre, [band, shifted]) in CENTRES.into_iter().zip(split::<2>(bands).map(split)) {
            let Some(narrow) = &self.narrow else {
                sum.iter_mut().zip(&*band).for_each(|(sum, value)| *sum += value);
                continue;
            };
            follow([centre - HALF_WIDTH, centre + HALF_WIDTH], [band, shifted], [cosines, sines]);
            // Re{2·exp(jθ)·(h ∗ (signal·exp(−jθ)))} is this sum over the cosine and the sine.
            for carrier in [&*cosines, &*sines] {
                vectorized!(_ => for ((out, value), carrier) in input[taps / 2..].iter_mut().zip(signal).zip(carrier) {
                    *out = value * carrier;
                });
                fir::correlate(input, narrow, band, watch)?;
                vectorized!(_ => for ((sum, envelope), carrier) in sum.iter_mut().zip(&*band).zip(carrier) {
                    *sum += 2.0 * envelope * carrier;
                });
            }
        }
        let shifted = &mut bands[..n];
        hilbert.run_part(sum, slow.body(), shifted, watch)?;
        Ok([&sum[slow.body()], &shifted[slow.body()]])
    }

    /// Writes each band, and after it its Hilbert transform if the variable stage needs that.
    fn fixed_stage(
        &self,
        signal: &[f64],
        bands: &mut [f64],
        input: &mut [f64],
        hilbert: &mut Hilbert,
        watch: &Watch,
    ) -> Result<()> {
        input[self.bands[0].len() / 2..][..signal.len()].copy_from_slice(signal);
        for (taps, [band, shifted]) in self.bands.iter().zip(split::<2>(bands).map(split)) {
            fir::correlate(input, taps, band, watch)?;
            if self.narrow.is_some() {
                hilbert.run(band, shifted, watch)?;
            }
        }
        Ok(())
    }
}
