//! Equal bins, and the mode of the z-scores.

use super::Edition;
use super::memory::Work;
use super::series::Series;
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::{nearest_small, vectorized};
use crate::engine::watch::Watch;

/// Equal bins from a lowest to a highest value.
#[derive(Clone, Copy)]
pub(super) struct Bins {
    low: f64,
    high: f64,
    count: usize,
    width: f64,
    /// Edition 1.0 lowers the edges a little, so that values on a lattice stay clear of them.
    shift: f64,
}

impl Bins {
    pub(super) fn new(low: f64, high: f64, count: usize, edition: Edition) -> Self {
        let width = (high - low) / count as f64;
        let shift = match edition {
            Edition::V1_0 => 1e-6 * width,
            Edition::V0_4 => 0.0,
        };
        Self { low, high, count, width, shift }
    }

    pub(super) fn edge(&self, index: usize) -> f64 {
        if index == self.count {
            self.high + self.shift
        } else {
            self.low + index as f64 * self.width - self.shift
        }
    }

    pub(super) fn centre(&self, index: usize) -> f64 {
        (self.edge(index) + self.edge(index + 1)) / 2.0
    }
}

/// Working memory for labelling values and counting the labels.
#[derive(Default)]
pub(super) struct Binning {
    labels: Scratch<u32>,
    counts: Scratch<u32>,
}

impl Binning {
    /// The number of `values` in each bin.
    pub(super) fn counts(&mut self, values: &[f64], bins: Bins, watch: &Watch) -> Result<&[u32]> {
        let labels = self.labels.take(values.len(), watch)?;
        label(values, labels, bins.labeller());
        tally(labels, bins.count, &mut self.counts, watch)
    }

    /// How often label a is followed, `lag` values later, by label b: the count at `[a][b]`.
    pub(super) fn pair_counts<const LABELS: usize>(
        &mut self,
        values: &[f64],
        lag: usize,
        labeller: impl Fn(f64) -> u32,
        watch: &Watch,
    ) -> Result<[[u32; LABELS]; LABELS]> {
        let (labels, pairs) =
            self.labels.take(2 * values.len() - lag, watch)?.split_at_mut(values.len());
        label(values, labels, labeller);
        vectorized!(_ => for ((pair, first), second) in pairs.iter_mut().zip(&labels[..]).zip(&labels[lag..]) {
            *pair = first * LABELS as u32 + second;
        });
        let rows = tally(pairs, LABELS * LABELS, &mut self.counts, watch)?.as_chunks().0;
        Ok(std::array::from_fn(|row| rows[row]))
    }
}

impl Bins {
    /// Gives each value's bin. The true division decides a value on an edge as pycatch22 0.4 does.
    pub(super) fn labeller(self) -> impl Fn(f64) -> u32 {
        let last = (self.count - 1) as f64;
        move |value| {
            let bin = ((value - self.low + self.shift) / self.width).floor();
            nearest_small(if bin < last { bin } else { last })
        }
    }
}

fn label(values: &[f64], labels: &mut [u32], labeller: impl Fn(f64) -> u32) {
    vectorized!(_ => for (label, &value) in labels.iter_mut().zip(values) {
        *label = labeller(value);
    });
}

fn tally<'a>(
    labels: &[u32],
    kinds: usize,
    counts: &'a mut Scratch<u32>,
    watch: &Watch,
) -> Result<&'a [u32]> {
    /// Up to here, one SIMD pass for each label beats a pass of dependent increments.
    const FEW: usize = 10;
    let counts = counts.take(kinds, watch)?;
    if kinds <= FEW {
        vectorized!(_ => for (kind, count) in (0..).zip(counts.iter_mut()) {
            *count = labels.iter().map(|&label| u32::from(label == kind)).sum();
        });
    } else {
        counts.fill(0);
        labels.iter().for_each(|&label| counts[label as usize] += 1);
    }
    Ok(counts)
}

/// The mean centre of the fullest bins.
pub(super) fn mode(series: &Series, work: &mut Work, bins: usize) -> Result<f64> {
    let bins = Bins::new(series.z.min, series.z.max, bins, series.edition);
    let counts = work.binning.counts(series.z.samples, bins, series.watch)?;
    let most = counts.iter().max();
    let fullest = (0..counts.len()).filter(|&bin| Some(&counts[bin]) == most);
    Ok(fullest.clone().map(|bin| bins.centre(bin)).sum::<f64>() / fullest.count() as f64)
}
