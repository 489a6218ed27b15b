//! The first clear peak in the autocovariance of what a smooth trend leaves.

use super::Edition;
use super::memory::Work;
use super::series::Series;
use super::turns::{Turn, find_turn};
use crate::Result;
use crate::engine::simd::vectorized;

/// A peak must stand this far above the trough before it.
const PROMINENCE: f64 = 0.01;

pub(super) fn periodicity(series: &Series, work: &mut Work) -> Result<f64> {
    let n = series.len();
    let last_lag = series.len().div_ceil(3);
    let residuals = work.derived_lagged.start(n, last_lag + 1, series.watch)?;
    work.spline.detrend(series.z.samples, residuals);
    let covariances = work.derived.take(last_lag, series.watch)?;
    let peak = work.derived_lagged.find(&mut work.correlator, series.watch, |products| {
        // No product exceeds that at lag 0, which rules a peak out for many smooth series.
        let is_hopeless = 2.0 * products[0] / ((n - last_lag) as f64) < PROMINENCE;
        if is_hopeless { Some(None) } else { first_clear_peak(products, n, covariances).map(Some) }
    })?;
    let first_lag = usize::from(series.edition == Edition::V0_4);
    Ok(peak.flatten().map_or(0, |lag| lag - first_lag) as f64)
}

fn first_clear_peak(products: &[f64], n: usize, covariances: &mut [f64]) -> Option<usize> {
    // These start at lag 1.
    let covariances = &mut covariances[..products.len() - 1];
    vectorized!(_ => for ((lag, covariance), product) in (1..n as i32).zip(covariances.iter_mut()).zip(&products[1..]) {
        *covariance = product / f64::from(n as i32 - lag);
    });
    let mut trough = f64::INFINITY;
    let index = find_turn(covariances, |turn, covariance| {
        if turn == Turn::Trough {
            trough = covariance;
        }
        covariance >= 0.0 && covariance - trough >= PROMINENCE
    });
    index.map(|index| index + 1)
}
