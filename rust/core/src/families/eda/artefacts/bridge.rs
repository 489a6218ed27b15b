//! Replaces marked samples with a line, and takes out the steps in level that they hide.

use super::rules::{Rules, tolerance};
use super::{Span, largest_difference, mean};
use crate::Result;
use crate::engine::simd::vectorized;
use crate::engine::watch::{STRETCH, Watch};

/// The slope beside an artefact can have gone on into it for this many seconds.
const MOMENTUM_SECONDS: f64 = 1.5;

/// A rise that an artefact hides is a response if this share of it is lost in that many seconds.
pub(in crate::families::eda) const RECOVERY_SHARE: f64 = 0.2;
const RECOVERY_SECONDS: f64 = 3.0;
/// A contact comes back over this many seconds, and has regained a quarter of its drop after that many.
const COMEBACK_SECONDS: [f64; 2] = [5.0, 2.0];
/// One difference of samples is a step if it is this many times any other in the artefact.
const LONE_STEP: f64 = 4.0;

/// The line that stands in for one artefact.
struct Bridge {
    /// Its value at the first marked sample, and its slope per sample.
    start: f64,
    slope: f64,
    /// The change of level across the artefact that the signal's own course cannot explain.
    shift: f64,
}

/// Extends each drop over a gradual return to the earlier level, which would pass for a response.
pub(super) fn cover_recoveries(rules: &Rules, samples: &[f64], spans: &mut [Span]) {
    let [blocks, early] = COMEBACK_SECONDS.map(|seconds| (seconds * rules.rate) as usize);
    for index in 0..spans.len() {
        let drop = -Bridge::over(rules, samples, spans, index).shift;
        let latest = spans.get(index + 1).map_or(samples.len(), |later| later.start - 1);
        let clean = samples[spans[index].end..latest].chunks_exact(rules.block).take(blocks);
        let levels = clean.map(mean);
        let Some(first) = levels.clone().next().filter(|_| drop > 0.0) else { continue };
        let mut gains = levels.map(|level| level - first);
        let [soon, most] =
            [early, blocks].map(|count| gains.clone().take(count).fold(0.0, f64::max));
        if soon >= 0.25 * drop && most <= drop + tolerance(first) {
            spans[index].end += gains
                .position(|gain| gain >= 0.95 * most)
                .map_or(0, |block| (block + 1) * rules.block);
        }
    }
}

/// Writes the samples `within` a record with every artefact bridged. Each step in level is
/// subtracted from all that follows it, so the result has the signal's shape, but not always its level.
///
/// Marked samples may be NaN. If all are marked, the result is 0.
pub(in crate::families::eda) fn bridge(
    rules: &Rules,
    samples: &[f64],
    spans: &[Span],
    within: Span,
    out: &mut [f64],
    watch: &Watch,
) -> Result<()> {
    let (mut offset, mut done) = (0.0, within.start);
    let copy = |out: &mut [f64], clean: Span, offset: f64| {
        let out = &mut out[clean.start - within.start..clean.end - within.start];
        for (out, samples) in out.chunks_mut(STRETCH).zip(samples[clean].chunks(STRETCH)) {
            vectorized!(_ => for (out, sample) in out.iter_mut().zip(samples) {
                *out = sample - offset;
            });
            watch.tick(out.len())?;
        }
        Ok(())
    };
    for (index, span) in spans.iter().enumerate().take_while(|(_, span)| span.start < within.end) {
        let Bridge { start, slope, shift } = Bridge::over(rules, samples, spans, index);
        if span.end > within.start {
            let marked = span.start.max(within.start)..span.end.min(within.end);
            copy(out, done..marked.start, offset)?;
            done = marked.end;
            for sample in marked {
                out[sample - within.start] = start + slope * (sample - span.start) as f64 - offset;
            }
        }
        watch.tick(span.len())?;
        offset += shift;
    }
    copy(out, done..within.end, offset)
}

/// What [`bridge`] subtracts from each sample. Within an artefact, it passes evenly from the
/// earlier amount to the later one.
pub(super) fn shifts<'a>(
    rules: &'a Rules,
    samples: &'a [f64],
    spans: &'a [Span],
) -> impl Iterator<Item = f64> + 'a {
    let (mut index, mut offset, mut shift) = (0, 0.0, 0.0);
    (0..samples.len()).map(move |sample| {
        if spans.get(index).is_some_and(|span| span.end == sample) {
            (index, offset) = (index + 1, offset + shift);
        }
        let Some(span) = spans.get(index).filter(|span| span.start <= sample) else {
            return offset;
        };
        if span.start == sample {
            shift = Bridge::over(rules, samples, spans, index).shift;
        }
        offset + shift * ((sample + 1 - span.start) as f64 / (span.len() + 1) as f64)
    })
}

/// The signal beside an artefact.
struct Side {
    /// A mean of the nearest samples, and how far its centre is from the nearest.
    level: f64,
    centre: f64,
    /// Per sample, away from the artefact.
    slope: f64,
}

impl Side {
    /// `clean` runs away from the artefact.
    fn of<'a>(clean: impl ExactSizeIterator<Item = &'a f64> + Clone, block: usize) -> Option<Self> {
        let count = block.div_ceil(4).min(clean.len());
        let apart = block.min(clean.len() - count);
        let mean = |skipped| {
            clean.clone().skip(skipped).take(count).map(|x| x / count as f64).sum::<f64>()
        };
        let level = (count > 0).then(|| mean(0))?;
        let slope = (mean(apart) - level) / apart.max(1) as f64;
        Some(Self { level, centre: (count - 1) as f64 / 2.0, slope })
    }
}

impl Bridge {
    fn over(rules: &Rules, samples: &[f64], spans: &[Span], index: usize) -> Self {
        let span = &spans[index];
        let earliest = index.checked_sub(1).map_or(0, |earlier| spans[earlier].end);
        let latest = spans.get(index + 1).map_or(samples.len(), |later| later.start);
        let before = Side::of(samples[earliest..span.start].iter().rev(), rules.block);
        let after = Side::of(samples[span.end..latest].iter(), rules.block);
        let (Some(before), Some(after)) = (&before, &after) else {
            let start = before.or(after).map_or(0.0, |side| side.level);
            return Self { start, slope: 0.0, shift: 0.0 };
        };

        let distance = before.centre + (span.len() + 1) as f64 + after.centre;
        let fs = rules.fs();
        let change = after.level - before.level;
        // A drop counts only as far as it has not been regained.
        let step =
            lone_step(&samples[span.start - 1..=span.end]).map(|step| step.max(change.min(0.0)));
        let unexplained = step.unwrap_or_else(|| {
            let momentum = distance.min(MOMENTUM_SECONDS * fs);
            let slopes = [-before.slope, after.slope];
            let [lowest, highest] =
                [f64::min, f64::max].map(|pick| momentum * slopes.into_iter().fold(0.0, pick));
            let later = samples[span.end..latest].get((RECOVERY_SECONDS * fs) as usize..);
            let lost = later
                .and_then(|later| Side::of(later.iter(), rules.block))
                .map_or(0.0, |later| after.level - later.level);
            // A fall that was under way before is no recovery.
            let recovered = lost - before.slope.max(0.0) * RECOVERY_SECONDS * fs;
            // A step up is marked for longer than a block.
            let is_brief = span.len() <= rules.block;
            let is_response = change > 0.0 && (is_brief || recovered > RECOVERY_SHARE * change);
            if is_response { 0.0 } else { change - change.max(lowest).min(highest) }
        });
        let shift =
            if unexplained.abs() > 0.25 * tolerance(before.level) { unexplained } else { 0.0 };
        let slope = (change - shift) / distance;
        Self { start: before.level + slope * (before.centre + 1.0), slope, shift }
    }
}

/// The one difference of neighbouring samples that dwarfs all others, if there is one and no gap.
fn lone_step(samples: &[f64]) -> Option<f64> {
    let largest = largest_difference(samples[0], samples);
    if largest <= tolerance(samples[0]) {
        return None;
    }
    let differences = || samples.iter().zip(&samples[1..]).map(|(before, after)| after - before);
    // A gap makes a rival too, as NaN is smaller than nothing.
    let is_dwarfed = |difference: f64| LONE_STEP * difference.abs() < largest;
    let rivals: usize =
        vectorized!(_ => differences().map(|step| usize::from(!is_dwarfed(step))).sum());
    if rivals > 1 {
        return None;
    }
    differences().find(|difference| difference.abs() == largest && largest.is_finite())
}
