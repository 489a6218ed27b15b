//! The responses, the level and the driver within a stretch of a record.

use super::{Analyser, AnnotatedRecord};
use crate::Result;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{Columns, Cost, Family, Feature, Input, family, joined};
use crate::engine::quality::Quality;
use crate::engine::reduce::scaled_sum;
use crate::engine::room::Room;
use crate::engine::spans::gaps;
use crate::engine::window::finite_or_nan;
use crate::families::eda::artefacts::{LEAST_RATE, RecordRepairer, Rules, Span, overlaps};
use crate::families::eda::scr::Memory;
use crate::families::eda::{Detector, EDA, SAMPLES, cvx};

family! {
    /// The columns that any window has.
    pub const SUMMARY = {
        name: "scr", input: Input { least_rate: LEAST_RATE, ..EDA }, samples: SAMPLES,
        seconds: 1.0..=2_000_000.0, cost: Cost { per_sample: 2, per_second: 800.0, per_window: 0 },
        depends_on_rate: false, is_of_record: true, citations: &[crate::families::eda::GRECO],
    };
    struct Row {
        scr_count: "1", "Number of responses that start in the window";
        scr_rate: "1/min", "That number for each minute that is free of artefacts";
        scr_amplitude_mean: "µS", "Mean of their amplitudes; 0 if there is none";
        scr_amplitude_max: "µS", "Largest of those amplitudes; 0 if there is none";
        scr_amplitude_sum: "µS", "Sum of those amplitudes";
        scl: "µS", "Skin conductance level: the mean of the samples that are no artefacts";
        driver_mean: "µS/s", "Mean of cvxEDA's driver over the time that is free of artefacts";
        driver_max: "µS/s", "Largest value of the driver, which is solved for at about 4 Hz";
        driver_integral: "µS", "Integral of the driver";
    }
}

/// What a stimulus is scored by: an [`EventScore`](super::EventScore).
const SCORES: Family = Family {
    features: &[
        Feature {
            name: "amplitude",
            unit: "µS",
            definition: "Of the largest response that starts in the latency window; 0 if none \
                does, NaN if an artefact or an end of the record hides it, or if it belongs to a \
                later stimulus",
        },
        Feature {
            name: "latency",
            unit: "s",
            definition: "Time from the stimulus to its onset; NaN without a response",
        },
        Feature {
            name: "rise_time",
            unit: "s",
            definition: "Time from its onset to its peak; NaN without a response, or if the next \
                one starts first",
        },
        Feature {
            name: "half_recovery",
            unit: "s",
            definition: "Time from its peak until half of it is lost; NaN if the next response, \
                an artefact or the record's end comes first",
        },
    ],
    ..SUMMARY
};

/// Measurements of the responses, which leave artefacts out.
pub const SCR: Family = Family { at_events: Some(&SCR_AT_EVENTS), ..SUMMARY };

/// The score of the stimulus that a window is cut at, and then the columns of [`SCR`].
pub const SCR_AT_EVENTS: Family = Family {
    features: &joined::<{ SCORES.features.len() + SUMMARY.features.len() }>(&SCORES, &SUMMARY),
    nan_reasons: &[("amplitude", Quality::RESPONSE_HIDDEN)],
    ..SUMMARY
};

/// A row of [`SCR`].
pub type Values = [f64; SCR.features.len()];

/// An extractor of these `columns` of [`SCR`], which takes each window for a whole record.
pub fn scr(fs: f64, detector: Detector, columns: Columns) -> Result<impl Extractor> {
    let names: Vec<_> = columns.names().collect();
    let analyser = Analyser::new(fs, detector)?;
    let columns = SCR.columns(&names)?;
    let (needs_responses, needs_driver) = (columns.want(&["scr_"]), columns.want(&["driver_"]));
    let rules = analyser.rules;
    let reserve = move |memory: &mut (RecordRepairer, Memory, cvx::Memory), room: Room| {
        let (repairer, detected, solver) = memory;
        repairer.reserve(&rules, room);
        detected.reserve(room);
        solver.reserve(room.samples.div_ceil(rules.block));
    };
    Selection::new(&SCR, Some(fs), columns, move |window, memory, watch| {
        let (repairer, detected, solver): &mut (RecordRepairer, Memory, cvx::Memory) = memory;
        let repaired = repairer.repair(Some(&analyser.rules), window, watch)?;
        if needs_responses {
            analyser.finder.find_corrected(&repaired, fs, detected, watch)?;
        }
        let driver = if needs_driver { analyser.driver(&repaired, solver, watch)? } else { &[] };
        Ok(of(
            &AnnotatedRecord::of(fs, &repaired, detected),
            driver,
            &analyser.rules,
            0..window.samples.len(),
        ))
    })
    .map(|selection| selection.reserving(reserve))
}

/// The row for the samples `within`. It is NaN if all of them are artefacts.
pub(super) fn of(record: &AnnotatedRecord, driver: &[f64], rules: &Rules, within: Span) -> Values {
    let marked = overlaps(record.spans, within.clone());
    let clean = within.len() - marked.clone().map(|span| span.len()).sum::<usize>();
    if clean == 0 {
        return [f64::NAN; _];
    }
    let share = (clean as f64).recip();
    let sums =
        gaps(marked, within.clone()).map(|part| scaled_sum::<false>(&record.samples[part], share));
    let scl = sums.fold(0.0, |sum, part| sum + part);

    let (mut driver_integral, mut driver_max) = (0.0, 0.0f64);
    let blocks = within.start / rules.block..within.end.div_ceil(rules.block);
    for (index, value) in blocks.clone().zip(driver.get(blocks).unwrap_or_default()) {
        let (start, end) = (index * rules.block, (index + 1).saturating_mul(rules.block));
        let samples = end.min(within.end) - start.max(within.start);
        driver_integral += value * (samples as f64 / record.fs);
        driver_max = driver_max.max(*value);
    }

    let amplitudes = record.responses[record.starting(&within)].iter().map(|scr| scr.amplitude);
    let count = amplitudes.len() as f64;
    let seconds = clean as f64 / record.fs;
    let sum = amplitudes.clone().fold(0.0, |sum, amplitude| sum + amplitude);
    let row = Row {
        scr_count: count,
        scr_rate: 60.0 * count / seconds,
        scr_amplitude_mean: sum / count.max(1.0),
        scr_amplitude_max: amplitudes.fold(0.0, f64::max),
        scr_amplitude_sum: sum,
        scl,
        driver_mean: driver_integral / seconds,
        driver_max,
        driver_integral,
    };
    row.into_array().map(finite_or_nan)
}
