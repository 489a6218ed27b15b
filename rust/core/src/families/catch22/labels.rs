//! Gives each value a small number, and counts those labels or their pairs.

use fearless_simd::{Simd, prelude::*, u8x64, u32x16};

use super::bins::Bins;
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::{nearest_small, vectorized};
use crate::engine::watch::Watch;

/// This many labels are compared at once.
const BLOCK: usize = 64;

/// What a value's label is.
#[derive(Clone, Copy)]
pub(super) enum Labelling {
    /// The number of its bin.
    Bin(Bins),
    /// How many of two boundaries it exceeds.
    Exceeds([f64; 2]),
}

/// Working memory for labelling values and counting the labels.
#[derive(Default)]
pub(super) struct Labels {
    labels: Scratch<u32>,
    bytes: Scratch<u8>,
    counts: Scratch<u32>,
}

impl Labels {
    /// Makes room for a histogram of `len` values, which has no more bins than that.
    pub(super) fn reserve(&mut self, len: usize) {
        self.labels.reserve(len + BLOCK);
        self.bytes.reserve(len + BLOCK);
        self.counts.reserve(len);
    }

    /// The number of `values` in each of any number of bins.
    pub(super) fn counts(&mut self, values: &[f64], bins: Bins, watch: &Watch) -> Result<&[u32]> {
        let labels = self.labels.take(values.len(), watch)?;
        label(values, Labelling::Bin(bins), labels);
        let counts = self.counts.take(bins.count, watch)?;
        counts.fill(0);
        labels.iter().for_each(|&label| counts[label as usize] += 1);
        Ok(counts)
    }

    /// How many values have each of a few labels.
    pub(super) fn few_counts<const LABELS: usize>(
        &mut self,
        values: &[f64],
        labelling: Labelling,
        watch: &Watch,
    ) -> Result<[u32; LABELS]> {
        let labels = self.as_bytes(values, labelling, watch)?;
        let mut counts = [0; LABELS];
        vectorized!(simd => for block in labels.as_chunks().0 {
            for (count, places) in counts.iter_mut().zip(places::<_, LABELS>(simd, block)) {
                *count += places.count_ones();
            }
        });
        Ok(counts)
    }

    /// How often label a is followed, `lag` values later, by label b: the count at `[a][b]`.
    pub(super) fn pair_counts<const LABELS: usize>(
        &mut self,
        values: &[f64],
        lag: usize,
        labelling: Labelling,
        watch: &Watch,
    ) -> Result<[[u32; LABELS]; LABELS]> {
        let labels = self.as_bytes(values, labelling, watch)?;
        let mut counts = [[0; LABELS]; LABELS];
        let blocks = labels.as_chunks().0.iter().zip(labels[lag..].as_chunks().0);
        vectorized!(simd => for (first, second) in blocks {
            let seconds = places::<_, LABELS>(simd, second);
            for (row, first) in counts.iter_mut().zip(places::<_, LABELS>(simd, first)) {
                for (count, second) in row.iter_mut().zip(seconds) {
                    *count += (first & second).count_ones();
                }
            }
        });
        Ok(counts)
    }

    /// The labels, and then a block that has none.
    fn as_bytes(&mut self, values: &[f64], labelling: Labelling, watch: &Watch) -> Result<&[u8]> {
        let labels = self.labels.take(values.len().next_multiple_of(BLOCK), watch)?;
        label(values, labelling, labels);
        let bytes = self.bytes.take(values.len() + BLOCK, watch)?;
        vectorized!(simd => {
            for (out, labels) in bytes.as_chunks_mut().0.iter_mut().zip(labels.as_chunks().0) {
                narrowed(simd, labels).store_array(out);
            }
            bytes[values.len()..][..BLOCK].fill(u8::MAX);
        });
        Ok(bytes)
    }
}

fn label(values: &[f64], labelling: Labelling, labels: &mut [u32]) {
    let pairs = labels.iter_mut().zip(values);
    vectorized!(_ => match labelling {
        Labelling::Exceeds([lower, upper]) => for (label, &value) in pairs {
            *label = u32::from(value > lower) + u32::from(value > upper);
        },
        // Values lie on unshifted edges, and only a true division puts them where pycatch22 does.
        Labelling::Bin(bins) if bins.shift == 0.0 => for (label, value) in pairs {
            *label = whole_bins((value - bins.low) / bins.width, bins);
        },
        Labelling::Bin(bins) => for (label, value) in pairs {
            *label = whole_bins((value - bins.low + bins.shift) * bins.width.recip(), bins);
        },
    });
}

/// The bin of a value that is so many `widths` above the first edge.
#[inline(always)]
fn whole_bins(widths: f64, bins: Bins) -> u32 {
    let bin = widths.floor();
    let last = (bins.count - 1) as f64;
    nearest_small(if bin < last { bin } else { last })
}

#[inline(always)]
fn narrowed<S: Simd>(simd: S, labels: &[u32; BLOCK]) -> u8x64<S> {
    let mut parts = [u32x16::splat(simd, 0); 4];
    for (part, labels) in parts.iter_mut().zip(labels.as_chunks().0) {
        *part = u32x16::load_array_ref(simd, labels);
    }
    parts[0].relaxed_narrow(parts[1]).relaxed_narrow(parts[2].relaxed_narrow(parts[3]))
}

/// For each label, a bit for each place in the block that has it.
#[inline(always)]
fn places<S: Simd, const LABELS: usize>(simd: S, block: &[u8; BLOCK]) -> [u64; LABELS] {
    let block = u8x64::load_array_ref(simd, block);
    let mut places = [0; LABELS];
    for (label, places) in (0..).zip(&mut places) {
        *places = block.simd_eq(u8x64::splat(simd, label)).to_bitmask();
    }
    places
}
