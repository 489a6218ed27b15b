//! The features of how one coarse level follows another.

use std::sync::LazyLock;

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

/// The entropy of some counts that add up to `total`, and how many of them are not zero.
fn entropy(counts: &[u32], total: usize) -> (f64, f64) {
    fn times_ln(count: usize) -> f64 {
        if count == 0 { 0.0 } else { count as f64 * (count as f64).ln() }
    }
    // A short series would spend longer on its logarithms than on its counts.
    static KNOWN: LazyLock<[f64; 512]> = LazyLock::new(|| std::array::from_fn(times_ln));
    let known = &*KNOWN;
    let term = |count: usize| known.get(count).copied().unwrap_or_else(|| times_ln(count));
    let sum: f64 = counts.iter().map(|&count| term(count as usize)).sum();
    let cells = counts.iter().map(|&count| u32::from(count > 0)).sum::<u32>();
    ((term(total) - sum) / total as f64, cells.into())
}

pub(super) fn entropy_pairs(series: &Series, work: &mut Work) -> Result<f64> {
    let pairs = tercile_pairs(&series.z, &mut work.quantiles, &mut work.labels, series.watch)?;
    let (entropy, cells) = entropy(pairs.as_flattened(), series.len() - 1);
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
    let total = series.len() - 2;
    let (joint, joint_cells) = entropy(pairs.as_flattened(), total);
    let (first, first_cells) = entropy(&pairs.map(|row| row.iter().sum()), total);
    let (second, second_cells) =
        entropy(&[0, 1, 2, 3, 4].map(|b| pairs.iter().map(|row| row[b]).sum()), total);
    let bias = match series.edition {
        Edition::V1_0 => (joint_cells - first_cells - second_cells + 1.0) / (2 * total) as f64,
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
