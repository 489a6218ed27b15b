//! Reads a table of the intervals between beats.

use itertools::Itertools;
use regex::regex;

use super::subjects::Part;
use super::timestamps::Timestamps;
use super::{Recording, Table};
use crate::cells::{is_text, number_of};
use crate::columns::Columns;
use crate::message::quoted;
use crate::stats::steps;
use crate::{Result, TimeUnit, beat_intervals};

/// Time breaks off where a row comes more seconds than these after the last.
const LONGEST_BEAT: f64 = 3.0;

impl Table {
    /// Each subject's intervals, which are in the column at a place.
    pub(super) fn read_intervals(
        &self,
        place: usize,
        chunks: impl Iterator<Item = Result<Columns>>,
    ) -> Result<Vec<Recording>> {
        let (mut columns, mut stamps, mut times) =
            (self.without_clock(), Timestamps::default(), Vec::new());
        for chunk in chunks {
            let mut chunk = chunk?;
            times.extend(self.take_times(&mut chunk, &mut stamps)?);
            columns.append(chunk)?;
        }
        let unit = self.time_unit()?;
        times.iter_mut().for_each(|time| *time *= unit.map_or(1.0, TimeUnit::seconds));
        // With neither a clock's name nor a unit, a column may only count the beats.
        let is_timed = unit.is_some() || self.roles.clock.is_some_and(|clock| clock.is_named);
        let breaks = steps(&times)
            .positions(|step| step.abs() > LONGEST_BEAT)
            .map(|row| row + 1)
            .collect_vec();
        self.ask_about_people(&self.roles.maybe_subjects, &columns, is_timed.then_some(&breaks))?;

        let recording_of = |Part { subject, rows, columns }| {
            let (beat_rows, lengths) = self.lengths_in(place, &columns)?;
            let at_beats = |values: &[f64]| beat_rows.iter().map(|&row| values[row]).collect_vec();
            let times = is_timed.then(|| &times[rows]);
            let mut intervals = beat_intervals(
                &lengths,
                columns.numbers.get(1).map(|blockers| at_beats(blockers)).as_deref(),
                &self.roles.channels[place].unit,
                times.map(at_beats).as_deref(),
                unit.is_some(),
                self.options.interface,
            )?;
            // A row is written as its interval ends.
            let start =
                times.map(|times| times[0] - intervals.ends[0]).filter(|start| start.is_finite());
            Ok(Recording {
                subject,
                notes: [columns.notes, std::mem::take(&mut intervals.notes)].concat(),
                intervals: Some(intervals),
                start_time: start.and_then(|start| stamps.start_time(start)),
                ..Recording::default()
            })
        };
        self.parts(columns)?.into_iter().map(recording_of).collect()
    }

    /// Each interval's row and length. A cell can list those that came in one packet.
    fn lengths_in(&self, place: usize, columns: &Columns) -> Result<(Vec<usize>, Vec<f64>)> {
        if !columns.has_words(place) {
            return Ok(((0..columns.rows).collect(), columns.numbers[0].clone()));
        }
        let mut lengths = Vec::new();
        for (row, cell) in self.runs_at(place, columns).per_row(columns.rows).enumerate() {
            for piece in regex!(r"[\s;|:\[\]]+|, ").split(cell) {
                if is_text(piece) {
                    refuse!("line {}: {} is not a number", columns.lines.of(row), quoted(cell));
                }
                lengths.extend(number_of(piece).map(|length| (row, length)));
            }
        }
        Ok(lengths.into_iter().unzip())
    }
}
