//! Time-series bag-of-words (Wang et al. 2013): a series becomes the histogram of the codebook
//! words that its sliding segments are nearest to.

mod descriptor;
mod distance;
mod set;

pub use descriptor::Segments;
pub use distance::{Metric, distances};
pub use set::{BAG_OF_WORDS, Settings};

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::Result;
use crate::codebook::{Codebook, Match, Searcher, Vectors};
use crate::engine::batch::{self, WindowSource};
use crate::engine::error::check_output;
use crate::engine::options::Options;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Segments are described and matched in groups that stay in the fastest cache.
const GROUP: usize = 12;

/// Writes the descriptor of every segment of every series, one after another.
pub fn descriptors(
    series: &dyn WindowSource,
    segments: Segments,
    options: &Options,
    out: &mut [f64],
) -> Result<()> {
    let lengths = segments.lengths();
    let len_of = |n| segments.count(n) * segments.dims();
    batch::map_series(series, &lengths, len_of, options, out, |window, out, scratch, watch| {
        segments.describe(window, 0.., out, scratch, watch)
    })
    .map(drop)
}

/// The descriptors of all segments or, if there are more, of `most` that are drawn without
/// replacement. A series whose missing data propagates gives none.
pub fn sample_descriptors(
    series: &dyn WindowSource,
    segments: Segments,
    most: usize,
    seed: u64,
    options: &Options,
) -> Result<Vec<f64>> {
    let mut counts = Vec::new();
    try_extend(&mut counts, std::iter::repeat_n(0, series.count()))?;
    batch::for_each_window(
        series,
        &segments.lengths(),
        options,
        counts.iter_mut(),
        |window, count, (): &mut (), _| {
            *count = window.map_or(0, |window| segments.count(window.samples.len()));
            Ok(())
        },
    )?;
    let total: usize = counts.iter().sum();
    let mut out = Vec::new();
    try_extend(
        &mut out,
        std::iter::repeat_n(0.0, most.min(total).saturating_mul(segments.dims())),
    )?;
    let chosen = draw(most, total, seed);

    let mut rest = &mut out[..];
    let mut later = &chosen[..];
    let mut first = 0;
    let slots = counts.into_iter().map_while(move |count| {
        let (start, end) = (first, first + count);
        first = end;
        let drawn = later.split_off(..later.partition_point(|&segment| segment < end))?;
        let out = rest.split_off_mut(..drawn.len() * segments.dims())?;
        Some((drawn.iter().map(move |segment| segment - start), out))
    });
    batch::for_each_window(
        series,
        &segments.lengths(),
        options,
        slots,
        |window, (drawn, out), scratch, watch| match window {
            Some(window) => segments.describe(window, drawn, out, scratch, watch),
            None => Ok(()),
        },
    )?;
    Ok(out)
}

/// Up to `most` numbers below `total`, in order, by Floyd's algorithm.
fn draw(most: usize, total: usize, seed: u64) -> Vec<usize> {
    if total <= most {
        return (0..total).collect();
    }
    // Forked, so that the codebook's start can use the same seed.
    let mut rng = fastrand::Rng::with_seed(seed).fork();
    let mut chosen = BTreeSet::new();
    for last in total - most..total {
        if !chosen.insert(rng.u64(..=last as u64) as usize) {
            chosen.insert(last);
        }
    }
    chosen.into_iter().collect()
}

/// How series become rows.
#[derive(Clone, Copy, Debug)]
pub struct Pooling {
    /// This many series in a row, such as one recording's channels, add up to one histogram.
    pub series_per_row: std::num::NonZeroUsize,
    /// Whether a histogram is divided by its sum.
    pub normalise: bool,
}

#[derive(Default)]
struct Memory {
    centred: Scratch,
    descriptors: Scratch,
    searcher: Searcher,
}

impl Memory {
    /// Finds the nearest word of each of a window's segments, and hands on a few at a time.
    fn find_words(
        &mut self,
        window: &Window,
        segments: Segments,
        codebook: &Codebook,
        watch: &Watch,
        mut take: impl FnMut(&[Match]),
    ) -> Result<()> {
        let count = segments.count(window.samples.len());
        let mut matches = [Match::default(); GROUP];
        for first in (0..count).step_by(GROUP) {
            let matches = &mut matches[..GROUP.min(count - first)];
            let descriptors = self.descriptors.take(matches.len() * segments.dims(), watch)?;
            segments.describe(window, first.., descriptors, &mut self.centred, watch)?;
            self.searcher.find(codebook, descriptors, matches, watch)?;
            take(matches);
        }
        Ok(())
    }
}

fn normalise(histogram: &mut [f64]) {
    let total: f64 = histogram.iter().sum();
    histogram.iter_mut().for_each(|count| *count /= total);
}

/// Fills `out` with histograms: for each word, the number of segments that are nearest to it.
pub fn histograms(
    series: &dyn WindowSource,
    segments: Segments,
    words: Vectors,
    pooling: Pooling,
    options: &Options,
    out: &mut [f64],
) -> Result<()> {
    let lengths = (0..series.count()).map(|index| series.len_of(index));
    let points = lengths.filter(|n| segments.lengths().contains(n)).map(|n| segments.count(n));
    let codebook = &Codebook::new(words, points.sum())?;
    codebook.check_dims(segments.dims())?;
    check_output(out, series.count().div_ceil(pooling.series_per_row.get()) * codebook.count())?;
    out.fill(0.0);
    // Counts are whole numbers, so threads can add to a row in any order.
    let rows: Vec<_> = out.chunks_exact_mut(codebook.count()).map(Mutex::new).collect();
    let slots = (0..series.count()).map(|index| &rows[index / pooling.series_per_row]);
    batch::for_each_window(
        series,
        &segments.lengths(),
        options,
        slots,
        |window, row, memory: &mut Memory, watch| {
            let row = || row.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(window) = window else { return batch::propagate(&mut row()) };
            memory.find_words(window, segments, codebook, watch, |matches| {
                let mut row = row();
                matches.iter().for_each(|found| row[found.word] += 1.0);
            })
        },
    )?;
    drop(rows);
    if pooling.normalise {
        out.chunks_exact_mut(codebook.count()).for_each(normalise);
    }
    Ok(())
}
