//! Distances between histograms.

use std::f64::consts::LN_2;

use fearless_simd::{f64x8, prelude::*};

use crate::codebook::Vectors;
use crate::engine::error::check_output;
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::simd::vectorized;
use crate::{Error, Result};

/// A distance between histograms p and q. A bin that is empty in both adds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// √Σ(p − q)².
    Euclidean,
    /// Σ(p − q)² / (p + q).
    ChiSquared,
    /// ½Σp·ln(p/m) + ½Σq·ln(q/m), with m = (p + q)/2.
    JensenShannon,
    /// ½Σ|p − q|, which is 1 − Σmin(p, q) if both sum to 1, and still a distance if they do not.
    Intersection,
}

/// Fills `out` with one row for each of `rows`: its distance from each of `columns`.
pub fn distances(
    rows: Vectors,
    columns: Vectors,
    metric: Metric,
    options: &Options,
    out: &mut [f64],
) -> Result<()> {
    if rows.dims() != columns.dims() {
        return Err(Error::parameter("histograms", "of one length", (rows.dims(), columns.dims())));
    }
    if let Some(negative) = rows.iter().chain(columns.iter()).flatten().find(|&&value| value < 0.0)
    {
        return Err(Error::parameter("histograms", "free of negative values", negative));
    }
    check_output(out, rows.count() * columns.count())?;
    let jobs = rows.iter().zip(out.chunks_exact_mut(columns.count().max(1)));
    parallel::for_each(options, jobs, |(p, out), (): &mut (), watch| {
        for (out, q) in out.iter_mut().zip(columns.iter()) {
            *out = distance(p, q, metric);
            watch.tick(q.len())?;
        }
        Ok(())
    })
}

fn distance(p: &[f64], q: &[f64], metric: Metric) -> f64 {
    match metric {
        Metric::Euclidean => sum_over(p, q, |p, q| (p - q) * (p - q)).sqrt(),
        Metric::ChiSquared => {
            sum_over(p, q, |p, q| (p - q) * (p - q) / (p + q + f64::MIN_POSITIVE))
        }
        Metric::Intersection => sum_over(p, q, |p, q| (p - q).abs()) / 2.0,
        Metric::JensenShannon => {
            // Histograms are sparse, and a bin that is empty in one needs no logarithm.
            let one_sided = sum_over(p, q, |p, q| if p * q > 0.0 { 0.0 } else { p + q });
            let shared = p.iter().zip(q).filter(|&(p, q)| p * q > 0.0);
            let term =
                |(p, q): (&f64, &f64)| p * (2.0 * p / (p + q)).ln() + q * (2.0 * q / (p + q)).ln();
            (one_sided * LN_2 + shared.map(term).sum::<f64>()).max(0.0) / 2.0
        }
    }
}

fn sum_over(p: &[f64], q: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((p, p_rest), (q, q_rest)) = (p.as_chunks::<8>(), q.as_chunks::<8>());
    let bulk = vectorized!(simd => {
        let mut sums = f64x8::splat(simd, 0.0);
        for (p, q) in p.iter().zip(q) {
            sums += f64x8::from_fn(simd, |i| term(p[i], q[i]));
        }
        sums.reduce_sum()
    });
    p_rest.iter().zip(q_rest).fold(bulk, |sum, (&p, &q)| sum + term(p, q))
}
