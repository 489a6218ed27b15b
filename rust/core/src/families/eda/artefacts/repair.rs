//! Bridges the artefacts of a window that is cut from a recording, where that can be trusted.

use super::{LEVELS, Rules, Span, bridge, cut_out, overlaps};
use crate::Result;
use crate::engine::reduce::extent;
use crate::engine::room::Room;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::spans::gaps;
use crate::engine::watch::Watch;

/// A window is repaired if no more of it is marked, and its level steps by no more of itself.
const MOST_MARKED: f64 = 0.25;
const LARGEST_STEP: f64 = 0.25;
/// A step up can be a response, so it may reach only this many µS times the root of the level.
const LARGEST_RISE: f64 = 0.2;
/// Below this many µS, noise alone takes samples out of range, so bridging them would mend nothing.
const LEAST_LEVEL: f64 = 2.0 * *LEVELS.start();
/// A bridge rests on no more than these seconds beside its artefact.
const SURROUNDINGS_SECONDS: f64 = 10.0;

/// What [`WindowRepairer`] made of a window.
pub(crate) enum RepairOutcome<'a> {
    /// It has no artefact.
    Needless,
    /// Its samples, with the artefacts bridged.
    Done(&'a [f64]),
    /// Its artefacts are too long or too large, or it has a gap.
    Failed,
}

/// Repairs the windows of a record whose artefacts are marked already, and refuses the bad ones.
#[derive(Default)]
pub(crate) struct WindowRepairer {
    nearby: Vec<Span>,
    bridged: Scratch,
}

/// What bridging took from the clean samples of a window.
struct Steps {
    mean: f64,
    range: f64,
    /// The most by which a later one exceeds an earlier one.
    rise: f64,
}

impl WindowRepairer {
    pub(crate) fn reserve(&mut self, room: Room) {
        room.for_events(&mut self.nearby);
        room.for_samples(&mut self.bridged);
    }

    /// Repairs a `window` of a record whose artefacts are the `spans`.
    #[inline]
    pub(crate) fn repair(
        &mut self,
        rules: &Rules,
        samples: &[f64],
        spans: &[Span],
        window: Span,
        watch: &Watch,
    ) -> Result<RepairOutcome<'_>> {
        let marked: usize = overlaps(spans, window.clone()).map(|span| span.len()).sum();
        if marked == 0 {
            return Ok(RepairOutcome::Needless);
        }
        // A gap is marked, so the other samples need no look.
        let has_gap = |span: Span| samples[span].iter().any(|sample| !sample.is_finite());
        if marked as f64 > MOST_MARKED * window.len() as f64
            || overlaps(spans, window.clone()).any(has_gap)
        {
            return Ok(RepairOutcome::Failed);
        }
        self.bridge_window(rules, samples, spans, window, watch)
    }

    fn bridge_window(
        &mut self,
        rules: &Rules,
        samples: &[f64],
        spans: &[Span],
        window: Span,
        watch: &Watch,
    ) -> Result<RepairOutcome<'_>> {
        let around = surroundings(rules, spans, &window, samples.len());
        cut_out(spans, around.clone(), &mut self.nearby)?;
        let bridged = self.bridged.take(window.len(), watch)?;
        let within = window.start - around.start..window.end - around.start;
        bridge(rules, &samples[around], &self.nearby, within, bridged, watch)?;

        // Bridging took the steps out. With their mean put back, the window keeps its level.
        let steps = Steps::between(samples, bridged, spans, window);
        if steps.mean != 0.0 {
            vectorized!(_ => bridged.iter_mut().for_each(|value| *value += steps.mean));
        }
        let extent = extent(bridged);
        let level = (extent.sum / bridged.len() as f64).abs();
        let is_sound = steps.range <= LARGEST_STEP * level
            && steps.rise <= LARGEST_RISE * level.sqrt()
            && level >= LEAST_LEVEL
            && extent.min >= *LEVELS.start();
        Ok(if is_sound { RepairOutcome::Done(bridged) } else { RepairOutcome::Failed })
    }
}

/// The samples that the bridges of a window with artefacts rest on.
fn surroundings(rules: &Rules, spans: &[Span], window: &Span, samples: usize) -> Span {
    let first = &spans[spans.partition_point(|span| span.end <= window.start)];
    let last = &spans[spans.partition_point(|span| span.start < window.end) - 1];
    let margin = (SURROUNDINGS_SECONDS * rules.fs()).round_ties_even() as usize;
    let end = window.end.max(last.end).saturating_add(margin);
    window.start.min(first.start).saturating_sub(margin)..end.min(samples)
}

impl Steps {
    fn between(samples: &[f64], bridged: &[f64], spans: &[Span], window: Span) -> Self {
        let (mut sum, mut count, mut rise) = (0.0, 0, 0.0f64);
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        for part in gaps(overlaps(spans, window.clone()), window.clone()) {
            let moved = &bridged[part.start - window.start..];
            let clean = &samples[part];
            // Between two artefacts, every sample was moved by the same amount.
            let taken = sum_of_differences(clean, moved);
            let step = taken / clean.len() as f64;
            (sum, count) = (sum + taken, count + clean.len());
            (lowest, highest) = (lowest.min(step), highest.max(step));
            rise = rise.max(step - lowest);
        }
        Self { mean: sum / count as f64, range: highest - lowest, rise }
    }
}

fn sum_of_differences(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut sums = [0.0; 8];
    vectorized!(_ => for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|i| sums[i] + (a[i] - b[i]));
    });
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a - b)).sum()
}
