//! The time scales that come from the autocorrelation.

use std::f64::consts::E;

use super::Edition;
use super::memory::Work;
use super::series::Series;
use super::turns::first_minimum;
use crate::Result;
use crate::dsp::lagged::Lagged;
use crate::engine::reduce::{extent, subtract};
use crate::engine::search::first_at_most;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// The mutual information is searched up to this lag.
pub(super) const AMI_LAGS: usize = 40;

/// Searches the lagged products of the centred z-scores, as [`Lagged::find`] does.
fn search<T>(
    series: &Series,
    work: &mut Work,
    search: impl FnMut(&[f64]) -> Option<T>,
) -> Result<Option<T>> {
    if !work.autocorrelation_started {
        start_centred(
            &mut work.autocorrelation,
            series.z.samples,
            series.z.rough_mean,
            series.watch,
        )?;
        work.autocorrelation_started = true;
    }
    work.autocorrelation.find(&mut work.correlator, series.watch, search)
}

fn start_centred(lagged: &mut Lagged, values: &[f64], mean: f64, watch: &Watch) -> Result<()> {
    subtract(values, mean, lagged.start(values.len(), values.len(), watch)?);
    Ok(())
}

/// The lag at which the autocorrelation falls below `level`, interpolated.
fn crossing(products: &[f64], level: f64) -> Option<f64> {
    let level = level * products[0];
    let lag = first_at_most(products, 1, level.next_down())?;
    let (before, after) = (products[lag - 1], products[lag]);
    Some((lag - 1) as f64 + (before - level) / (before - after))
}

/// The first lag whose autocorrelation is at most `level`, or `cap` if that is smaller.
pub(super) fn first_lag_at_most(
    series: &Series,
    work: &mut Work,
    level: f64,
    cap: usize,
) -> Result<usize> {
    let lag = search(series, work, |products| {
        first_at_most(products, 1, level).or((products.len() >= cap).then_some(cap))
    })?;
    Ok(lag.unwrap_or(cap).min(cap))
}

pub(super) fn acf_timescale(series: &Series, work: &mut Work) -> Result<f64> {
    Ok(search(series, work, |products| crossing(products, E.recip()))?.unwrap_or(f64::NAN))
}

pub(super) fn acf_first_min(series: &Series, work: &mut Work) -> Result<f64> {
    Ok(search(series, work, first_minimum)?.unwrap_or(series.len()) as f64)
}

pub(super) fn whiten_timescale(series: &Series, work: &mut Work) -> Result<f64> {
    if series.steps_are_constant()? {
        return Ok(f64::NAN);
    }
    let first_zero = |products: &[f64]| match series.edition {
        Edition::V1_0 => crossing(products, 0.0),
        Edition::V0_4 => first_at_most(products, 1, 0.0).map(|lag| lag as f64),
    };
    let z = series.z.samples;
    let steps = series.steps()?;
    let mean_step = (z[steps.len()] - z[0]) / steps.len() as f64;
    start_centred(&mut work.derived_lagged, steps, mean_step, series.watch)?;
    work.derived_lagged.expect_noise();
    let of_steps = work.derived_lagged.find(&mut work.correlator, series.watch, first_zero)?;
    Ok(of_steps.unwrap_or(f64::NAN) / search(series, work, first_zero)?.unwrap_or(f64::NAN))
}

/// The Gaussian mutual information rises with ρ², Pearson's correlation of the series with itself
/// at a lag, so their minima are the same.
pub(super) fn ami_timescale(series: &Series, work: &mut Work) -> Result<f64> {
    /// Above this, ρ² is 1 but for rounding, which would make false minima.
    const PERFECT: f64 = 1.0 - 1e-12;
    let z = series.z.samples;
    let n = series.len();
    let lags = n.div_ceil(2).min(AMI_LAGS);
    let mut squared = [0.0; AMI_LAGS];
    let mut known = 0;
    let minimum = search(series, work, |products| {
        let reach = lags.min(products.len() - 1);
        let quick = squared_correlations(series, &products[..=reach]);
        for lag in known + 1..=reach {
            let mut rho_squared = quick[lag - 1];
            if rho_squared.is_nan() {
                rho_squared = squared_correlation(&z[..n - lag], &z[lag..]);
                // A constant part gives NaN: edition 1.0 counts that as 1, and 0.4 as no minimum.
                if rho_squared.is_nan() && series.edition == Edition::V1_0 {
                    rho_squared = PERFECT;
                }
            }
            squared[lag - 1] = if rho_squared > PERFECT { PERFECT } else { rho_squared };
        }
        known = reach;
        first_minimum(&squared[..known]).map(Some).or((known == lags).then_some(None))
    })?;
    let first_lag = usize::from(series.edition == Edition::V1_0);
    Ok(minimum.flatten().map_or(lags, |index| index + first_lag) as f64)
}

/// ρ² from lag 1 on, by a short cut from the lagged `products`. NaN where that loses digits.
fn squared_correlations(series: &Series, products: &[f64]) -> [f64; AMI_LAGS] {
    /// The least share of the variance that both parts of the series must have.
    const LEAST_SHARE: f64 = 1e-2;
    let (z, whole, lags) = (series.z.samples, products[0], products.len() - 1);
    // The sum and the squares of what each part leaves out: the start, and the end.
    let mut left_out = [[[0.0; AMI_LAGS]; 2]; 2];
    let mut so_far = [[0.0; 2]; 2];
    for (index, (&start, &end)) in z[..lags].iter().zip(z.iter().rev()).enumerate().take(AMI_LAGS) {
        for (k, z) in [start, end].into_iter().enumerate() {
            let value = z - series.z.rough_mean;
            so_far[k] = [so_far[k][0] + value, so_far[k][1] + value * value];
            [left_out[k][0][index], left_out[k][1][index]] = so_far[k];
        }
    }
    let mut squared = [0.0; AMI_LAGS];
    squared[..lags].copy_from_slice(&products[1..]);
    let whole_vectors = lags.next_multiple_of(8);
    vectorized!(_ => for (index, out) in squared.iter_mut().enumerate().take(whole_vectors) {
        let per_count = f64::from(z.len() as i32 - 1 - index as i32).recip();
        let [start, end] = [left_out[0][0][index], left_out[1][0][index]];
        let late = whole - left_out[0][1][index] - start * start * per_count;
        let early = whole - left_out[1][1][index] - end * end * per_count;
        let rho_squared = (*out - start * end * per_count).powi(2) / (late * early);
        let is_safe = (late > LEAST_SHARE * whole) & (early > LEAST_SHARE * whole);
        *out = if is_safe { rho_squared } else { f64::NAN };
    });
    squared
}

/// NaN if either series is constant.
fn squared_correlation(a: &[f64], b: &[f64]) -> f64 {
    let [a_mean, b_mean] = [a, b].map(|values| {
        let values_extent = extent(values);
        (values_extent.sum / values.len() as f64).clamp(values_extent.min, values_extent.max)
    });
    let (mut ab, mut aa, mut bb) = (0.0, 0.0, 0.0);
    for (a, b) in a.iter().zip(b).map(|(a, b)| (a - a_mean, b - b_mean)) {
        (ab, aa, bb) = (ab + a * b, aa + a * a, bb + b * b);
    }
    ab * ab / (aa * bb)
}
