//! The features that look at a few successive values.

use super::Edition;
use super::memory::Work;
use super::series::Series;
use crate::Result;
use crate::engine::reduce::{extent, moments};
use crate::engine::simd::vectorized;

pub(super) fn forecast_error(series: &Series, work: &mut Work) -> Result<f64> {
    let errors = work.derived.take(series.len() - 3, series.watch)?;
    vectorized!(_ => for (error, [a, b, c]) in errors.iter_mut().zip(series.steps.array_windows()) {
        // A value less the mean of the three before it, from the steps between them.
        *error = c + (2.0 * b + a) * (1.0 / 3.0);
    });
    let count = errors.len() as f64;
    Ok(moments(errors).std * (count / (count - 1.0)).sqrt())
}

pub(super) fn high_fluctuation(series: &Series, _: &mut Work) -> Result<f64> {
    let large =
        vectorized!(_ => series.steps.iter().filter(|step| 1000.0 * step.abs() > 40.0).count());
    Ok(large as f64 / series.steps.len() as f64)
}

pub(super) fn trev(series: &Series, work: &mut Work) -> Result<f64> {
    let cubes = work.derived.take(series.steps.len(), series.watch)?;
    vectorized!(_ => for (cube, step) in cubes.iter_mut().zip(series.steps) {
        *cube = step * step * step;
    });
    Ok(extent(cubes).sum / cubes.len() as f64)
}

// Edition 0.4 measures the gap between two stops, and takes samples 0 and n − 2 for stops.

pub(super) fn stretch_high(series: &Series, _: &mut Work) -> Result<f64> {
    let (z, is_high) = (series.z.samples, |z| z > series.z_mean);
    Ok(match series.edition {
        Edition::V1_0 => longest_run(z, is_high),
        Edition::V0_4 => longest_run(&z[1..z.len() - 2], is_high) + 1.0,
    })
}

pub(super) fn stretch_decreasing(series: &Series, _: &mut Work) -> Result<f64> {
    let steps = series.steps;
    Ok(match series.edition {
        Edition::V1_0 => longest_run(steps, |step| step <= 0.0),
        Edition::V0_4 => longest_run(&steps[1..steps.len() - 1], |step| step < 0.0) + 1.0,
    })
}

fn longest_run(values: &[f64], test: impl Fn(f64) -> bool) -> f64 {
    let (mut longest, mut current) = (0, 0u32);
    for &value in values {
        // A mask instead of a branch, which noise would make unpredictable.
        current = (current + 1) & u32::from(test(value)).wrapping_neg();
        longest = longest.max(current);
    }
    f64::from(longest)
}
