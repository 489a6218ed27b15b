//! The features of how one coarse level follows another.

use super::Edition;
use super::bins::Bins;
use super::correlation::first_lag_at_most;
use super::labels::{Labelling, Labels};
use super::memory::Work;
use super::series::Series;
use crate::Result;
use crate::dsp::quantile::Quantiles;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The counts of successive pairs of terciles. A value on a boundary belongs below it.
fn tercile_pairs(
    values: &Window,
    quantiles: &mut Quantiles,
    labels: &mut Labels,
    watch: &Watch,
) -> Result<[[u32; 3]; 3]> {
    let count = values.samples.len() as f64;
    let hazen = [1.0 / 3.0, 2.0 / 3.0].map(|level| count * level - 0.5);
    let terciles = Labelling::Exceeds(quantiles.at(values, hazen, watch)?);
    labels.pair_counts(values.samples, 1, terciles, watch)
}

/// The entropy of some counts, and how many of them are not zero.
fn entropy(counts: &[u32]) -> (f64, f64) {
    let total = f64::from(counts.iter().sum::<u32>());
    let shares = counts.iter().filter(|&&count| count > 0).map(|&count| f64::from(count) / total);
    shares.fold((0.0, 0.0), |(entropy, cells), share| (entropy - share * share.ln(), cells + 1.0))
}

pub(super) fn entropy_pairs(series: &Series, work: &mut Work) -> Result<f64> {
    let pairs = tercile_pairs(&series.z, &mut work.quantiles, &mut work.labels, series.watch)?;
    let (entropy, cells) = entropy(pairs.as_flattened());
    Ok(match series.edition {
        Edition::V1_0 => entropy + (cells - 5.0).max(0.0) / (2 * (series.len() - 1)) as f64,
        Edition::V0_4 => entropy,
    })
}

pub(super) fn ami2(series: &Series, work: &mut Work) -> Result<f64> {
    let margin = if series.edition == Edition::V0_4 { 0.1 } else { 0.0 };
    let bins = Bins::new(series.z.min - margin, series.z.max + margin, 5, series.edition);
    let pairs: [[u32; 5]; 5] =
        work.labels.pair_counts(series.z.samples, 2, Labelling::Bin(bins), series.watch)?;
    let (joint, joint_cells) = entropy(pairs.as_flattened());
    let (first, first_cells) = entropy(&pairs.map(|row| row.iter().sum()));
    let (second, second_cells) =
        entropy(&[0, 1, 2, 3, 4].map(|b| pairs.iter().map(|row| row[b]).sum()));
    let bias = match series.edition {
        Edition::V1_0 => {
            (joint_cells - first_cells - second_cells + 1.0) / (2 * (series.len() - 2)) as f64
        }
        Edition::V0_4 => 0.0,
    };
    Ok(first + second - joint - bias)
}

/// The most by which a series of this length is filtered down.
pub(super) fn largest_factor(len: usize) -> usize {
    len / 50
}

pub(super) fn transition_variance(series: &Series, work: &mut Work) -> Result<f64> {
    let (z, watch) = (series.z.samples, series.watch);
    let factor = match series.edition {
        Edition::V1_0 => {
            first_lag_at_most(series, work, 0f64.next_down(), largest_factor(z.len()))?.max(1)
        }
        Edition::V0_4 => first_lag_at_most(series, work, 0.0, z.len() - 1)?,
    };
    let coarse = work.derived.take(z.len().div_ceil(factor), watch)?;
    if series.edition == Edition::V1_0 && factor > 1 {
        work.decimator.run(z, factor, coarse, watch)?;
    } else {
        coarse.iter_mut().enumerate().for_each(|(i, value)| *value = z[i * factor]);
    }
    let Some(coarse) = Window::screen(coarse, watch)? else { return Ok(f64::NAN) };
    let pairs = tercile_pairs(&coarse, &mut work.quantiles, &mut work.labels, watch)?;
    let total = (coarse.samples.len() - 1) as f64;
    let column_variance = |column: usize| {
        let shares = pairs.map(|row| f64::from(row[column]) / total);
        let mean = shares.iter().sum::<f64>() / 3.0;
        shares.iter().map(|share| (share - mean).powi(2)).sum::<f64>() / 2.0
    };
    Ok((0..3).map(column_variance).sum())
}
