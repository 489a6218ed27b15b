//! The features that look at a few successive values.

use fearless_simd::{f64x8, prelude::*};

use super::Edition;
use super::flags::{Test, longest_run};
use super::memory::Work;
use super::series::Series;
use crate::Result;
use crate::engine::reduce::moments;
use crate::engine::simd::vectorized;
use crate::engine::window::Window;

pub(super) fn forecast_error(series: &Series, work: &mut Work) -> Result<f64> {
    let steps = series.steps()?;
    let errors = work.derived.take(series.len() - 3, series.watch)?;
    vectorized!(_ => for (error, [a, b, c]) in errors.iter_mut().zip(steps.array_windows()) {
        // A value less the mean of the three before it, from the steps between them.
        *error = c + (2.0 * b + a) * (1.0 / 3.0);
    });
    let count = errors.len() as f64;
    Ok(moments(errors).std * (count / (count - 1.0)).sqrt())
}

pub(super) fn high_fluctuation(series: &Series, _: &mut Work) -> Result<f64> {
    let steps = series.steps()?;
    let large = vectorized!(_ => steps.iter().filter(|step| 1000.0 * step.abs() > 40.0).count());
    Ok(large as f64 / steps.len() as f64)
}

pub(super) fn trev(series: &Series, _: &mut Work) -> Result<f64> {
    let steps = series.steps()?;
    let (blocks, rest) = steps.as_chunks();
    let bulk = vectorized!(simd => {
        let mut cubes = f64x8::splat(simd, 0.0);
        for block in blocks {
            let block = f64x8::load_array_ref(simd, block);
            cubes += block * block * block;
        }
        cubes.reduce_sum()
    });
    Ok(rest.iter().fold(bulk, |sum, step| sum + step * step * step) / steps.len() as f64)
}

// Edition 0.4 measures the gap between two stops, and takes samples 0 and n − 2 for stops.

pub(super) fn stretch_high(series: &Series, work: &mut Work) -> Result<f64> {
    let z = series.z.samples;
    let n = series.len();
    let is_high = Test::Above(dividing_mean(&series.z));
    Ok(match series.edition {
        Edition::V1_0 => longest_run(work.flags.of(z, is_high, series.watch)?),
        Edition::V0_4 => longest_run(work.flags.of(&z[1..n - 2], is_high, series.watch)?) + 1,
    }
    .into())
}

/// A mean that has the same values above it as the mean of a sum in order, which pycatch22 takes.
fn dividing_mean(z: &Window) -> f64 {
    let mean = z.rough_mean;
    let count = z.samples.len() as f64;
    let rounding = f64::EPSILON * count * z.max.max(-z.min);
    let near = vectorized!(_ => z.samples.iter().filter(|&z| (z - mean).abs() <= rounding).count());
    if near == 0 { mean } else { z.samples.iter().sum::<f64>() / count }
}

pub(super) fn stretch_decreasing(series: &Series, work: &mut Work) -> Result<f64> {
    let steps = series.steps()?;
    let watch = series.watch;
    Ok(match series.edition {
        Edition::V1_0 => longest_run(work.flags.of(steps, Test::AtMost(0.0), watch)?),
        Edition::V0_4 => {
            let is_negative = Test::AtMost(0f64.next_down());
            longest_run(work.flags.of(&steps[1..steps.len() - 1], is_negative, watch)?) + 1
        }
    }
    .into())
}
