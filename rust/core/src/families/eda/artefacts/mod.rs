//! Contact faults, spikes and motion: finding them, and bridging them.

mod bridge;
mod live;
mod rules;

use std::ops::Range;

pub(super) use bridge::RECOVERY_SHARE;
pub use bridge::{bridge, cover_recoveries};
pub use live::LiveMarker;
use rules::{Judge, RUN, SHORT_BLOCK, larger};
pub use rules::{LEAST_RATE, Rules};

use super::{EDA, SAMPLES};
use crate::Result;
use crate::engine::batch::{self, WindowSource};
use crate::engine::options::Options;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Marked samples. A list of them ascends, and no two touch.
pub type Span = Range<usize>;

/// Writes whether each sample of each window is an artefact. A window with missing data is one.
pub fn eda_artefacts(
    windows: &dyn WindowSource,
    fs: f64,
    options: &Options,
    out: &mut [bool],
) -> Result<Option<&'static str>> {
    let (rules, slots) = (Rules::new(fs)?, batch::series_slots(windows, out, |n| n)?);
    let fill = |window: Option<&Window>, out: &mut [bool], spans: &mut Vec<Span>, watch: &Watch| {
        out.fill(window.is_none());
        if let Some(window) = window {
            find(&rules, window.samples, spans, watch)?;
            spans.iter().for_each(|span| out[span.clone()].fill(true));
        }
        Ok(())
    };
    let (_, means) = batch::for_each_window(windows, &SAMPLES, options, slots, fill)?;
    Ok(means.and_then(EDA.wrong_unit))
}

/// The runs of a mask.
pub fn spans_of(mask: &[bool]) -> Result<Vec<Span>> {
    let (mut spans, mut start) = (Vec::new(), 0);
    for run in mask.chunk_by(|a, b| a == b) {
        try_extend(&mut spans, run[0].then_some(start..start + run.len()))?;
        start += run.len();
    }
    Ok(spans)
}

/// The parts of the `spans` that lie `within` some samples.
pub(super) fn overlaps(spans: &[Span], within: Span) -> impl Iterator<Item = Span> + Clone {
    let later = &spans[spans.partition_point(|span| span.end <= within.start)..];
    let cut = move |span: &Span| span.start.max(within.start)..span.end.min(within.end);
    later.iter().map(cut).take_while(|span| !span.is_empty())
}

/// Whether any of some samples is marked.
pub(super) fn touches(spans: &[Span], samples: Span) -> bool {
    overlaps(spans, samples).next().is_some()
}

/// Replaces `spans` with the artefacts of finite samples.
fn find(rules: &Rules, samples: &[f64], spans: &mut Vec<Span>, watch: &Watch) -> Result<()> {
    spans.clear();
    // With a fixed length, the short blocks need no loop.
    vectorized!(_ => match rules.block {
        1 => find_in_blocks(rules, 1, samples, spans, watch),
        2 => find_in_blocks(rules, 2, samples, spans, watch),
        block => find_in_blocks(rules, block, samples, spans, watch),
    })
}

#[inline(always)]
fn find_in_blocks(
    rules: &Rules,
    block: usize,
    samples: &[f64],
    spans: &mut Vec<Span>,
    watch: &Watch,
) -> Result<()> {
    let (rules, mut judge) = (&rules.clone(), Judge::default());
    let (n, end) = (samples.len(), samples.len() / block * block);
    let (mut levels, mut jumps, mut before) = ([0.0; 2 * RUN], [0.0; 2 * RUN], samples[0]);
    let run = block.saturating_mul(RUN);
    for (first, own) in (0..).step_by(run).zip(samples[..end].chunks(run)) {
        let count = own.len() / block;
        for ((own, level), jump) in own.chunks_exact(block).zip(&mut levels).zip(&mut jumps) {
            ((*level, *jump), before) = (summary(rules, before, own), own[block - 1]);
        }
        let mut done = 0;
        while done < count {
            let [next_levels, next_jumps] = [&levels, &jumps]
                .map(|own| own[done..].first_chunk().expect("they are twice as long"));
            done += judge.pass_sound(rules, next_levels, next_jumps, count - done);
            if done < count {
                if let Some(marked) = judge.next(rules, levels[done], jumps[done]) {
                    add(spans, marked as usize * block..first + (done + 1) * block)?;
                }
                done += 1;
            }
        }
        watch.tick(own.len())?;
    }
    if end < n && judge.marks_rest(rules, largest_difference(before, &samples[end..])) {
        add(spans, end..n)?;
    }
    Ok(())
}

fn add(spans: &mut Vec<Span>, span: Span) -> Result<()> {
    match spans.last_mut() {
        Some(last) if span.start <= last.end => last.end = span.end,
        _ => try_extend(spans, [span])?,
    }
    Ok(())
}

const LANES: usize = 8;

/// A block's mean, and the largest difference of neighbours from the sample `before` it on.
#[inline(always)]
fn summary(rules: &Rules, before: f64, block: &[f64]) -> (f64, f64) {
    if block.len() <= SHORT_BLOCK {
        return (0.5 * block[0] + 0.5 * block[block.len() - 1], 0.0);
    }
    let ((vectors, rest), share) = (block.as_chunks::<LANES>(), (block.len() as f64).recip());
    let mut sums = [0.0; LANES];
    for vector in vectors {
        sums = std::array::from_fn(|i| sums[i] + vector[i]);
    }
    let folded: [f64; 4] = std::array::from_fn(|i| sums[i] + sums[i + 4]);
    let sum = (folded[0] + folded[2]) + (folded[1] + folded[3]) + rest.iter().sum::<f64>();
    let jump = largest_difference(before, block);
    (if jump > rules.jump { mean_without_outliers(block, rules.jump) } else { sum * share }, jump)
}

/// It keeps a few odd samples from bending the level, so that only their own block is marked.
#[cold]
fn mean_without_outliers(block: &[f64], limit: f64) -> f64 {
    let [a, b, c] = [0, block.len() / 2, block.len() - 1].map(|i| block[i]);
    let median = a.min(b).max(a.max(b).min(c));
    let usual = block.iter().filter(|&x| (x - median).abs() <= limit);
    median + usual.clone().map(|x| x - median).sum::<f64>() / usual.count() as f64
}

#[inline(always)]
fn largest_difference(before: f64, samples: &[f64]) -> f64 {
    let (earlier, earlier_rest) = samples[..samples.len() - 1].as_chunks::<LANES>();
    let (later, later_rest) = samples[1..].as_chunks::<LANES>();
    let mut largest = [0.0; LANES];
    for (earlier, later) in earlier.iter().zip(later) {
        largest = std::array::from_fn(|i| larger((later[i] - earlier[i]).abs(), largest[i]));
    }
    let folded: [f64; 4] = std::array::from_fn(|i| larger(largest[i], largest[i + 4]));
    let rest = earlier_rest.iter().zip(later_rest).map(|(earlier, later)| (later - earlier).abs());
    let vectors = larger(larger(folded[0], folded[2]), larger(folded[1], folded[3]));
    larger(vectors, rest.fold((samples[0] - before).abs(), larger))
}

/// Finds and bridges the artefacts of one window after another.
#[derive(Default)]
pub(super) struct Repairer {
    spans: Vec<Span>,
    bridged: Scratch,
}

/// A window without its artefacts.
pub(super) struct Repaired<'a> {
    /// The samples as they were given.
    pub(super) raw: &'a [f64],
    /// What [`bridge`] makes of them.
    pub(super) bridged: Window<'a>,
    pub(super) spans: &'a [Span],
    /// The rules that bridged them, if there are any spans.
    pub(super) rules: Option<&'a Rules>,
}

impl<'a> Repaired<'a> {
    pub(super) fn new(
        raw: &'a [f64],
        bridged: Window<'a>,
        spans: &'a [Span],
        rules: &'a Rules,
    ) -> Self {
        Self { raw, bridged, spans, rules: (!spans.is_empty()).then_some(rules) }
    }

    /// What bridging took from each sample, if anything was bridged.
    pub(super) fn shifts(&self) -> Option<impl Iterator<Item = f64> + 'a> {
        self.rules.map(|rules| bridge::shifts(rules, self.raw, self.spans))
    }
}

impl Repairer {
    /// Without `rules`, nothing is marked.
    pub(super) fn repair<'a>(
        &'a mut self,
        rules: Option<&'a Rules>,
        window: &Window<'a>,
        watch: &Watch,
    ) -> Result<Repaired<'a>> {
        let as_it_is = Repaired { raw: window.samples, bridged: *window, spans: &[], rules: None };
        let Some(rules) = rules else { return Ok(as_it_is) };
        find(rules, window.samples, &mut self.spans, watch)?;
        if self.spans.is_empty() {
            return Ok(as_it_is);
        }
        cover_recoveries(rules, window.samples, &mut self.spans);
        let bridged = self.bridged.take(window.samples.len(), watch)?;
        bridge(rules, window.samples, &self.spans, bridged, watch)?;
        // Near the limits of `f64`, taking a step out can overflow.
        let Some(bridged) = Window::screen(bridged, watch)? else { return Ok(as_it_is) };
        Ok(Repaired::new(window.samples, bridged, &self.spans, rules))
    }
}
