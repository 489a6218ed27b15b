//! Changes the sampling rate by a ratio of whole numbers, through a Kaiser-windowed sinc.
//!
//! It is SciPy's `resample_poly` with odd reflection at the ends, except that each phase of the
//! filter sums to 1. Unequal sums would turn EDA's level into a ripple.

use std::f64::consts::PI;

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::batch::{self, WindowSource};
use crate::engine::error::check_rate;
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::{STRETCH, Watch};
use crate::engine::window::finite_or_nan;
use crate::engine::wording::rounded;
use crate::{Error, Result};

/// The largest term of the ratio, as the filter grows with it.
const LARGEST_TERM: usize = 20_000;
/// The filter reaches this many samples of the lower rate to each side.
const REACH: usize = 10;
const KAISER_BETA: f64 = 5.0;

/// The filter from one rate to another.
#[derive(Clone, Debug)]
pub struct Resampler {
    up: usize,
    down: usize,
    rate: f64,
    /// The taps of each phase, in the order of the samples that they weigh.
    phases: Vec<Vec<f64>>,
}

impl Resampler {
    /// From `fs` Hz to about `to` Hz.
    pub fn new(fs: f64, to: f64) -> Result<Self> {
        check_rate(fs)?;
        check_rate(to)?;
        if fs.max(to) / fs.min(to) > LARGEST_TERM as f64 {
            let [fs, to] = [fs, to].map(rounded);
            let message = format!("rates may differ 20,000-fold at most, got {fs} and {to}");
            return Err(Error::Unfit(message));
        }
        let (smaller, larger) = nearest_fraction(fs.min(to) / fs.max(to));
        let (up, down) = if to < fs { (smaller, larger) } else { (larger, smaller) };
        let taps = if up == down { vec![1.0] } else { windowed_sinc(larger) };
        let phase = |first: usize| {
            let weights = taps[first..].iter().step_by(up).rev();
            let sum: f64 = weights.clone().sum();
            weights.map(|weight| weight / sum).collect()
        };
        let phases = (0..up).map(phase).collect();
        Ok(Self { up, down, rate: fs * up as f64 / down as f64, phases })
    }

    /// The rate that the new samples really have.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// How many new samples so many old ones give.
    pub fn len_for(&self, samples: usize) -> usize {
        samples.saturating_mul(self.up).div_ceil(self.down)
    }

    /// Roughly what an old sample costs, in the unit of [`Cost`](crate::engine::feature::Cost).
    pub fn cost(&self) -> usize {
        4 * self.up.div_ceil(self.down)
    }

    /// Refuses a window that has no slope to reflect.
    pub fn check_length(&self, samples: usize) -> Result<()> {
        if samples < 2 {
            return Err(Error::Unfit(format!(
                "resampling needs at least 2 samples, got {samples}"
            )));
        }
        Ok(())
    }

    /// Fills `out`, of [`len_for`](Self::len_for) values. NaN spreads as far as the filter reaches.
    pub fn run(
        &self,
        samples: &[f64],
        out: &mut [f64],
        memory: &mut Scratch,
        watch: &Watch,
    ) -> Result<()> {
        self.check_length(samples.len())?;
        let longest = self.phases[0].len();
        let centre = self.centre();
        // A stretch at a time is copied with its margins, so a long signal is never held twice.
        let outputs = (STRETCH.max(longest) * self.up / self.down).clamp(1, STRETCH);
        for (first, out) in (0..).step_by(outputs).zip(out.chunks_mut(outputs)) {
            // A place counts samples at the common multiple of both rates.
            let [first_place, last_place] =
                [first, first + out.len() - 1].map(|output| output * self.down + centre);
            let [first_newest, last_newest] = [first_place, last_place].map(|at| at / self.up);
            let padded = memory.take(last_newest - first_newest + longest, watch)?;
            copy_reflected(samples, (first_newest + 1) as isize - longest as isize, padded);
            let mut end = longest;
            let mut phase = first_place % self.up;
            let (whole_step, phase_step) = (self.down / self.up, self.down % self.up);
            vectorized!(simd => for out in out.iter_mut() {
                let weights = &self.phases[phase];
                *out = finite_or_nan(weighted_mean(simd, weights, &padded[end - weights.len()..end]));
                (end, phase) = (end + whole_step, phase + phase_step);
                if phase >= self.up {
                    (end, phase) = (end + 1, phase - self.up);
                }
            });
            watch.tick(out.len() * longest)?;
        }
        Ok(())
    }

    /// Resamples each window into `out`, one after another.
    pub fn run_all(
        &self,
        windows: &dyn WindowSource,
        options: &Options,
        out: &mut [f64],
    ) -> Result<()> {
        let slots: Vec<_> = batch::series_slots(windows, out, |n| self.len_for(n))?.collect();
        let jobs = slots.into_iter().enumerate();
        parallel::for_each(options, jobs, |(index, out), memory: &mut [Scratch; 2], watch| {
            let [buffer, padded] = memory;
            self.run(windows.read(index, buffer, watch)?, out, padded, watch)
        })
    }

    /// The place of the filter's middle tap.
    fn centre(&self) -> usize {
        if self.up == self.down { 0 } else { REACH * self.up.max(self.down) }
    }
}

/// It weighs the distances from the middle sample, so that a level stays level to the last bit.
/// Features would otherwise measure the rounding in a flat window.
#[inline(always)]
fn weighted_mean<S: Simd>(simd: S, weights: &[f64], samples: &[f64]) -> f64 {
    let origin = samples[samples.len() / 2];
    let ((weights, last_weights), (samples, last_samples)) =
        (weights.as_chunks::<16>(), samples.as_chunks::<16>());
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    for (weights, samples) in weights.iter().zip(samples) {
        for (sum, half) in sums.iter_mut().zip([0..8, 8..16]) {
            let distances = f64x8::from_slice(simd, &samples[half.clone()]) - origin;
            *sum = distances.mul_add(f64x8::from_slice(simd, &weights[half]), *sum);
        }
    }
    let rest =
        last_weights.iter().zip(last_samples).map(|(weight, sample)| weight * (sample - origin));
    origin + rest.fold((sums[0] + sums[1]).reduce_sum(), |sum, term| sum + term)
}

/// The numerator and the denominator of the allowed fraction that is nearest to a `ratio` up to 1.
fn nearest_fraction(ratio: f64) -> (usize, usize) {
    let mut best = (1, 1);
    let mut least_error = f64::INFINITY;
    for denominator in 1..=LARGEST_TERM {
        let numerator = (ratio * denominator as f64).round();
        let error = (numerator / denominator as f64 - ratio).abs();
        if error < least_error {
            (best, least_error) = ((numerator as usize, denominator), error);
        }
        if error == 0.0 {
            break;
        }
    }
    best
}

/// An unscaled low-pass whose zeros lie every `period` taps.
fn windowed_sinc(period: usize) -> Vec<f64> {
    let reach = REACH * period;
    let tap = |index: usize| {
        let distance = index.abs_diff(reach) as f64;
        let angle = PI * distance / period as f64;
        let sinc = if index == reach { 1.0 } else { angle.sin() / angle };
        sinc * bessel_i0(KAISER_BETA * (1.0 - (distance / reach as f64).powi(2)).sqrt())
    };
    (0..=2 * reach).map(tap).collect()
}

/// By its power series, of which these terms reach full precision up to [`KAISER_BETA`].
fn bessel_i0(x: f64) -> f64 {
    (1..=20).rev().fold(1.0, |rest, k| 1.0 + rest * (0.5 * x / f64::from(k)).powi(2))
}

/// Fills `out` with the samples from `first` on. Beyond an end they are mirrored through its point.
fn copy_reflected(samples: &[f64], first: isize, out: &mut [f64]) {
    let start = usize::try_from(-first).unwrap_or(0).min(out.len());
    let end = usize::try_from(samples.len() as isize - first).unwrap_or(0).clamp(start, out.len());
    if start < end {
        let inside = first.saturating_add_unsigned(start) as usize;
        out[start..end].copy_from_slice(&samples[inside..][..end - start]);
    }
    for place in (0..start).chain(end..out.len()) {
        out[place] = mirrored(samples, first + place as isize);
    }
}

/// The sample at an `index` outside the signal.
fn mirrored(samples: &[f64], index: isize) -> f64 {
    let last = samples.len() as isize - 1;
    // Mirroring through both ends repeats the signal, moved by twice its change.
    let period = 2 * last;
    let repeats = if index < 0 { (index - last + 1) / period } else { (index - 1) / period };
    let near = index - repeats * period;
    let end = near.clamp(0, last);
    let value = match samples[(2 * end - near) as usize] {
        inside if end == near => inside,
        inside => samples[end as usize] - (inside - samples[end as usize]),
    };
    if repeats == 0 {
        return value;
    }
    value + 2.0 * repeats as f64 * (samples[last as usize] - samples[0])
}
