//! Contact faults, spikes and motion: finding them, and bridging them.

mod bridge;
mod contact;
mod hum;
mod live;
mod mask;
mod partial;
mod record;
mod repair;
mod rules;

use bridge::cover_recoveries;
pub(super) use bridge::{RECOVERY_SHARE, bridge};
use hum::{Hum, is_steep};
pub use live::LiveMarker;
pub use mask::LiveMask;
use partial::{cover_awaited_contact, cover_partial_contact};
pub(super) use record::possible_levels;
pub(crate) use record::{LEVELS, LiveRecord, RecordMarker};
pub(crate) use repair::{RepairOutcome, WindowRepairer};
use rules::{Judge, RUN, SHORT_BLOCK, larger};
pub use rules::{LEAST_RATE, Rules};

use super::{EDA, SAMPLES};
use crate::Result;
use crate::engine::batch::{self, WindowSource};
use crate::engine::corrections::WindowCorrections;
use crate::engine::options::Options;
use crate::engine::room::Room;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::search::runs;
use crate::engine::simd::vectorized;
pub use crate::engine::spans::Span;
use crate::engine::spans::join;
pub(crate) use crate::engine::spans::{cut_out, overlaps, touches};
use crate::engine::watch::{STRETCH, Watch};
use crate::engine::window::Window;

/// Writes whether each sample of each window is an artefact. A window with missing data is one.
pub fn eda_artefacts(
    windows: &dyn WindowSource,
    fs: f64,
    options: &Options,
    out: &mut [bool],
) -> Result<Option<&'static str>> {
    let rules = Rules::new(fs)?;
    let slots = batch::series_slots(windows, out, |n| n)?;
    let fill = |window: Option<&Window>,
                out: &mut [bool],
                repairer: &mut RecordRepairer,
                watch: &Watch| {
        out.fill(window.is_none());
        if let Some(window) = window {
            find(&rules, window.samples, &mut repairer.spans, &mut repairer.hum, watch)?;
            repairer.spans.iter().for_each(|span| out[span.clone()].fill(true));
        }
        Ok(())
    };
    let (_, means) = batch::for_each_window(windows, &SAMPLES, options, slots, fill)?;
    Ok(means.and_then(EDA.wrong_unit))
}

/// Leaves of the `spans` of some `samples` what is not accepted, or is a gap.
pub(crate) fn drop_accepted(
    spans: &mut Vec<Span>,
    samples: &[f64],
    corrections: WindowCorrections,
) {
    /// A mark reaches beyond what the eye sees of its artefact. So if this share of it is accepted,
    /// what is left on each side goes too, unless it lasts longer than these seconds.
    const LEAST_ACCEPTED: f64 = 0.2;
    const MARGIN_SECONDS: f64 = 1.0;
    if !corrections.accept_any(0..samples.len()) {
        return;
    }
    let margin = corrections.samples_in(MARGIN_SECONDS);
    let mut kept: Vec<_> = runs(samples, |sample| !sample.is_finite()).collect();
    for span in spans.iter() {
        let left: Vec<_> = corrections.unaccepted(span.clone()).collect();
        let accepted = span.len() - left.iter().map(|part| part.len()).sum::<usize>();
        let is_meant = accepted as f64 >= LEAST_ACCEPTED * span.len() as f64;
        kept.extend(left.into_iter().filter(|part| !is_meant || part.len() > margin));
    }
    join(&mut kept);
    *spans = kept;
}

/// Tells whether mains hum spoils one window after another.
#[derive(Default)]
pub(crate) struct HumCheck(Option<Hum>);

impl HumCheck {
    pub(crate) fn reserve(&mut self, rules: &Rules) {
        if rules.hum.is_finite() {
            self.0 = Some(rules.hum_fits());
        }
    }

    pub(crate) fn spoils(&mut self, rules: &Rules, samples: &[f64], window: Span) -> bool {
        if !rules.hum.is_finite() {
            return false;
        }
        let block = rules.block;
        // The last block ends with the window, unless the signal begins too late for that.
        let end = window.end.max(rules.block);
        let blocks = window.step_by(block).filter_map(|first| {
            let first = first.min(end - block);
            samples.get(first..first + block)
        });
        let mut steep = blocks.filter(|block| is_steep(block, rules.hum));
        steep.any(|block| self.0.get_or_insert_with(|| rules.hum_fits()).spoils(block))
    }
}

/// Takes the hum out of one signal after another.
#[derive(Default)]
pub(super) struct Dehummer {
    /// The first samples of the blocks that are steep enough for it.
    suspects: Vec<usize>,
    /// With the rate that it was made for.
    hum: Option<(f64, Hum)>,
    cleaned: Scratch,
}

impl Dehummer {
    pub(super) fn reserve(&mut self, rules: &Rules, room: Room) {
        if rules.hum.is_finite() {
            self.hum = Some((rules.fs(), rules.hum_fits()));
            room.for_events(&mut self.suspects);
            room.for_samples(&mut self.cleaned);
        }
    }

    /// Gives any samples without their hum, if they have some.
    pub(super) fn clean(
        &mut self,
        rules: &Rules,
        samples: &[f64],
        watch: &Watch,
    ) -> Result<Option<&[f64]>> {
        self.suspects.clear();
        let blocks = (0..).step_by(rules.block).zip(samples.chunks_exact(rules.block));
        if rules.hum.is_finite() {
            let steep = blocks.filter(|(_, block)| is_steep(block, rules.hum));
            for (first, _) in steep {
                try_extend(&mut self.suspects, [first])?;
            }
        }
        let has_hum = self.clean_suspects(rules, samples, watch)?;
        Ok(if has_hum { Some(self.cleaned.take(samples.len(), watch)?) } else { None })
    }

    /// Tells whether a suspect has hum, and then leaves all the samples in `cleaned`.
    fn clean_suspects(&mut self, rules: &Rules, samples: &[f64], watch: &Watch) -> Result<bool> {
        if self.suspects.is_empty() {
            return Ok(false);
        }
        self.hum.take_if(|(fs, _)| *fs != rules.fs());
        let (_, hum) = self.hum.get_or_insert_with(|| (rules.fs(), rules.hum_fits()));
        let n = samples.len();
        let block = rules.block;
        let mut later = &self.suspects[..];
        while later.first().is_some_and(|&first| !hum.is_in(&samples[first..][..block])) {
            later = &later[1..];
            watch.tick(block)?;
        }
        if later.is_empty() {
            return Ok(false);
        }
        let cleaned = self.cleaned.take(n, watch)?;
        for (out, stretch) in cleaned.chunks_mut(STRETCH).zip(samples.chunks(STRETCH)) {
            out.copy_from_slice(stretch);
            watch.tick(stretch.len())?;
        }
        let end = n / block * block;
        for &first in later {
            let had_hum = hum.subtract(&samples[first..][..block], &mut cleaned[first..][..block]);
            if had_hum && first + block == end {
                hum.subtract(&samples[n - block..], &mut cleaned[end..]);
            }
            watch.tick(block)?;
        }
        Ok(true)
    }
}

/// Replaces `spans` with the artefacts of finite samples. If these have hum, gives them without.
fn find<'a>(
    rules: &Rules,
    samples: &[f64],
    spans: &mut Vec<Span>,
    hum: &'a mut Dehummer,
    watch: &Watch,
) -> Result<Option<&'a [f64]>> {
    find_faults(rules, samples, spans, &mut hum.suspects, watch)?;
    let mut cleaned = None;
    if hum.clean_suspects(rules, samples, watch)? {
        let without_hum = cleaned.insert(&*hum.cleaned.take(samples.len(), watch)?);
        find_faults(rules, without_hum, spans, &mut hum.suspects, watch)?;
    }
    contact::cover_start(rules, cleaned.unwrap_or(samples), spans);
    cover_partial_contact(rules, cleaned.unwrap_or(samples), spans);
    Ok(cleaned)
}

fn find_faults(
    rules: &Rules,
    samples: &[f64],
    spans: &mut Vec<Span>,
    suspects: &mut Vec<usize>,
    watch: &Watch,
) -> Result<()> {
    spans.clear();
    suspects.clear();
    // With a fixed length, the short blocks need no loop.
    vectorized!(_ => match rules.block {
        1 => find_in_blocks(rules, 1, samples, spans, suspects, watch),
        2 => find_in_blocks(rules, 2, samples, spans, suspects, watch),
        block => find_in_blocks(rules, block, samples, spans, suspects, watch),
    })
}

#[inline(always)]
fn find_in_blocks(
    rules: &Rules,
    block: usize,
    samples: &[f64],
    spans: &mut Vec<Span>,
    suspects: &mut Vec<usize>,
    watch: &Watch,
) -> Result<()> {
    let rules = &rules.clone();
    let mut judge = Judge::default();
    let n = samples.len();
    let end = samples.len() / block * block;
    let mut levels = [0.0; 2 * RUN];
    let mut jumps = [0.0; 2 * RUN];
    let mut before = samples[0];
    let run = block.saturating_mul(RUN);
    for (first, run_samples) in (0..).step_by(run).zip(samples[..end].chunks(run)) {
        let count = run_samples.len() / block;
        for ((values, level), jump) in
            run_samples.chunks_exact(block).zip(&mut levels).zip(&mut jumps)
        {
            (*level, *jump) = summary(rules, before, values);
            before = values[block - 1];
        }
        if block > SHORT_BLOCK && rules.hum.is_finite() {
            let is_suspect = |&i: &usize| {
                jumps[i] > rules.hum && is_steep(&run_samples[i * block..][..block], rules.hum)
            };
            for steep in (0..count).filter(is_suspect) {
                try_extend(suspects, [first + steep * block])?;
            }
        }
        let mut done = 0;
        while done < count {
            let [next_levels, next_jumps] = [&levels, &jumps]
                .map(|series| series[done..].first_chunk().expect("they are twice as long"));
            done += judge.pass_sound(rules, next_levels, next_jumps, count - done);
            if done < count {
                if let Some(marked) = judge.next(rules, levels[done], jumps[done]) {
                    add(spans, marked as usize * block..first + (done + 1) * block)?;
                }
                done += 1;
            }
        }
        watch.tick(run_samples.len())?;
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

fn mean(block: &[f64]) -> f64 {
    block.iter().sum::<f64>() / block.len() as f64
}

const LANES: usize = 8;

/// A block's mean, and the largest difference of neighbours from the sample `before` it on.
#[inline(always)]
fn summary(rules: &Rules, before: f64, block: &[f64]) -> (f64, f64) {
    if block.len() <= SHORT_BLOCK {
        return (0.5 * block[0] + 0.5 * block[block.len() - 1], 0.0);
    }
    let (vectors, rest) = block.as_chunks::<LANES>();
    let share = (block.len() as f64).recip();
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

/// Finds and bridges all the artefacts of a signal that stands alone, be it a whole record or a
/// window that is taken for one. [`WindowRepairer`] is for a window of a longer, marked record.
#[derive(Default)]
pub(super) struct RecordRepairer {
    spans: Vec<Span>,
    hum: Dehummer,
    bridged: Scratch,
}

/// A signal with all its artefacts bridged, as [`RecordRepairer`] gives it.
pub(super) struct RepairedRecord<'a> {
    /// The samples as they were given, less any hum.
    pub(super) raw: &'a [f64],
    /// What [`bridge`] makes of them.
    pub(super) bridged: Window<'a>,
    pub(super) spans: &'a [Span],
    /// The rules that bridged them, if there are any spans.
    pub(super) rules: Option<&'a Rules>,
}

impl<'a> RepairedRecord<'a> {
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

impl RecordRepairer {
    pub(super) fn reserve(&mut self, rules: &Rules, room: Room) {
        room.for_events(&mut self.spans);
        self.hum.reserve(rules, room);
        room.for_samples(&mut self.bridged);
    }

    /// Without `rules`, nothing is marked.
    pub(super) fn repair<'a>(
        &'a mut self,
        rules: Option<&'a Rules>,
        window: &Window<'a>,
        watch: &Watch,
    ) -> Result<RepairedRecord<'a>> {
        let as_it_is =
            RepairedRecord { raw: window.samples, bridged: *window, spans: &[], rules: None };
        let Some(rules) = rules else { return Ok(as_it_is) };
        let cleaned = find(rules, window.samples, &mut self.spans, &mut self.hum, watch)?;
        let cleaned = cleaned.map(|samples| Window::screen(samples, watch)).transpose()?.flatten();
        let corrections = window.corrections;
        let window = Window { corrections, ..cleaned.unwrap_or(*window) };
        let as_it_is = RepairedRecord { raw: window.samples, bridged: window, ..as_it_is };
        if self.spans.is_empty() {
            return Ok(as_it_is);
        }
        cover_recoveries(rules, window.samples, &mut self.spans);
        drop_accepted(&mut self.spans, window.samples, corrections);
        let bridged = self.bridged.take(window.samples.len(), watch)?;
        bridge(rules, window.samples, &self.spans, 0..bridged.len(), bridged, watch)?;
        // Near the limits of `f64`, taking a step out can overflow.
        let Some(bridged) = Window::screen_with(bridged, corrections, watch)? else {
            return Ok(as_it_is);
        };
        Ok(RepairedRecord::new(window.samples, bridged, &self.spans, rules))
    }
}
