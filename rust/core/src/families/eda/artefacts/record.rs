//! Everything in a recording that is not the skin's own conductance: its artefacts, its gaps, its
//! samples out of range, and a contact's gradual return.

use std::ops::{Range, RangeInclusive};

use super::{
    Dehummer, LiveMarker, Rules, Span, cover_awaited_contact, cover_partial_contact,
    cover_recoveries, find, overlaps,
};
use crate::Result;
use crate::engine::reduce::{Extent, extent};
use crate::engine::room::Room;
use crate::engine::scratch::try_extend;
use crate::engine::search::runs;
use crate::engine::spans::join;
use crate::engine::watch::{STRETCH, Watch};
use crate::families::eda::SAMPLES;

/// What skin can conduct, in µS. Below it the electrodes have lost contact.
pub(crate) const LEVELS: RangeInclusive<f64> = 0.01..=100.0;
/// What it can be without its baseline.
const CENTRED_LEVELS: RangeInclusive<f64> = -*LEVELS.end()..=*LEVELS.end();
/// EDA with this share of its samples below 0, or at rest there, has had its baseline subtracted.
const RESTING_SHARE: f64 = 0.05;
/// A signal that never exceeds this many µS has no response, and is no phasic part.
const SMALLEST_RESPONSE: f64 = 0.05;

/// The levels that a record can have. Without its baseline, a low one is no lost contact.
pub(in crate::families::eda) fn possible_levels(samples: &[f64]) -> RangeInclusive<f64> {
    let negative = samples.iter().filter(|&&sample| sample < 0.0).count();
    let has_baseline = negative as f64 <= RESTING_SHARE * samples.len() as f64;
    if has_baseline { LEVELS } else { CENTRED_LEVELS }
}

/// Whether a signal with responses spends time at 0 that no fault explains, as a phasic part does.
fn rests_at_zero(samples: &[f64], faults: &[Span]) -> bool {
    let unexplained =
        |run: Span| run.len() - overlaps(faults, run).map(|span| span.len()).sum::<usize>();
    let resting: usize = runs(samples, |sample| sample < *LEVELS.start()).map(unexplained).sum();
    resting as f64 > RESTING_SHARE * samples.len() as f64
        && samples.iter().any(|&sample| sample > SMALLEST_RESPONSE)
}

/// Whether every sample is finite and within the [`LEVELS`].
fn is_in_range(samples: &[f64]) -> bool {
    samples.chunks(STRETCH).map(extent).all(|Extent { min, max, sum }| {
        sum.is_finite() && LEVELS.contains(&min) && LEVELS.contains(&max)
    })
}

/// Marks one whole recording after another.
#[derive(Default)]
pub(crate) struct RecordMarker {
    hum: Dehummer,
    /// The artefacts of one stretch between gaps.
    found: Vec<Span>,
}

impl RecordMarker {
    pub(crate) fn reserve(&mut self, rules: &Rules, room: Room) {
        self.hum.reserve(rules, room);
        room.for_events(&mut self.found);
    }

    /// Replaces `spans` with the marks of a recording.
    pub(crate) fn mark(
        &mut self,
        rules: &Rules,
        samples: &[f64],
        spans: &mut Vec<Span>,
        watch: &Watch,
    ) -> Result<()> {
        let Self { hum, found } = self;
        spans.clear();
        if !is_in_range(samples) {
            for stretch in runs(samples, f64::is_finite).filter(|run| SAMPLES.contains(&run.len()))
            {
                find(rules, &samples[stretch.clone()], found, hum, watch)?;
                let in_record = |span: &Span| stretch.start + span.start..stretch.start + span.end;
                try_extend(spans, found.iter().map(in_record))?;
            }
            let levels = if rests_at_zero(samples, spans) {
                CENTRED_LEVELS
            } else {
                possible_levels(samples)
            };
            for run in runs(samples, |sample| !levels.contains(&sample)) {
                try_extend(spans, [run])?;
            }
            join(spans);
            // A gap can lie within a stretch of partial contact, or at either end of it.
            cover_partial_contact(rules, samples, spans);
        } else if SAMPLES.contains(&samples.len()) {
            find(rules, samples, spans, hum, watch)?;
        }
        cover_recoveries(rules, samples, spans);
        Ok(())
    }
}

/// The marks of a recording that arrives piece by piece.
pub(crate) struct LiveRecord {
    marker: LiveMarker,
    /// By the samples' numbers. Old ones are forgotten.
    marks: Vec<Range<u64>>,
    /// The same as places among the recent samples.
    spans: Vec<Span>,
}

impl LiveRecord {
    /// For a stream that holds as many samples as the `room` has.
    pub(crate) fn new(room: Room) -> Result<Self> {
        let marker = LiveMarker::new(room.fs)?.without_partial_contact();
        let (mut marks, mut spans) = (Vec::new(), Vec::new());
        room.for_events(&mut marks);
        room.for_events(&mut spans);
        Ok(Self { marker, marks, spans })
    }

    /// Takes the next samples.
    pub(crate) fn push(&mut self, samples: &[f64]) {
        let first = self.marker.samples_seen();
        let marks = &mut self.marks;
        // Otherwise a long gap that comes sample by sample would need a mark for each.
        let mut add = |mark: Range<u64>| match marks.last_mut() {
            Some(last) if (last.start..=last.end).contains(&mark.start) => {
                last.end = last.end.max(mark.end)
            }
            _ => marks.push(mark),
        };
        self.marker.push_all(samples, &mut add);
        if !is_in_range(samples) {
            let outside = runs(samples, |sample| !LEVELS.contains(&sample));
            outside.for_each(|run| add(first + run.start as u64..first + run.end as u64));
        }
    }

    /// Judges the last samples, as the signal ends here.
    pub(crate) fn end(&mut self) {
        self.marks.extend(self.marker.restart(self.marker.samples_seen()));
    }

    /// The marks of the `recent` samples, which end with the last one that was pushed.
    pub(crate) fn spans(&mut self, recent: &[f64]) -> &[Span] {
        let oldest = self.marker.samples_seen() - recent.len() as u64;
        self.marks.retain(|mark| mark.end > oldest);
        join(&mut self.marks);
        let place = |number: u64| number.saturating_sub(oldest) as usize;
        self.spans.clear();
        self.spans.extend(self.marks.iter().map(|mark| place(mark.start)..place(mark.end)));
        cover_partial_contact(self.marker.rules(), recent, &mut self.spans);
        cover_awaited_contact(self.marker.rules(), recent, &mut self.spans);
        cover_recoveries(self.marker.rules(), recent, &mut self.spans);
        &self.spans
    }
}
