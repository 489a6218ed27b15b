//! Puts a table's samples and marks on the grid that its clock gives.

use itertools::Itertools;

use super::roles::TimeColumn;
use super::subjects::Part;
use super::timestamps::{StartTime, Timestamps};
use super::{Recording, Signal, Table};
use crate::columns::Columns;
use crate::message::quoted;
use crate::stats::{median_of, steps};
use crate::text::header::{in_hertz, untitled};
use crate::{Clock, Context, Error, Grid, Result, Start, Timing, as_channel, events_of_marks};

/// A slow signal leaves most rows empty, and the times of them all must not be held.
const MOST_JOINED_ROWS: usize = 1 << 17;

/// All rows of a table, whose time column is kept only as a clock.
struct Rows {
    columns: Columns,
    clock: Clock,
    stamps: Timestamps,
    /// The rows at which time falls back. They are sought only where a column could explain them.
    restarts: Vec<usize>,
}

impl Table {
    pub(super) fn read_signals(
        &self,
        chunks: impl Iterator<Item = Result<Columns>>,
    ) -> Result<Vec<Recording>> {
        let roles = &self.roles;
        let Rows { mut columns, mut clock, stamps, mut restarts } = self.gather(chunks)?;
        if let Some((_, cause)) = columns.first_words.first()
            && columns.first_words.len() == roles.signals.len()
        {
            refuse!("{cause}");
        }
        let left_out =
            columns.first_words.iter().map(|(_, cause)| format!("a column is left out: {cause}"));
        columns.notes.extend(left_out);

        let tells_time =
            roles.clock.is_some_and(|column| column.is_named || !clock.is_counter(false));
        for places in [&roles.maybe_subjects, &roles.beside_runs] {
            self.ask_about_people(places, &columns, tells_time.then_some(&restarts))?;
        }
        // Time may start again only where another run does.
        for &place in &roles.runs {
            let starts = &self.runs_at(place, &columns).starts;
            restarts.retain(|row| starts.binary_search(row).is_err());
        }
        let all_rows = columns.rows;
        let recording_of = |mut part: Part| {
            let is_divided = part.rows.len() < all_rows && roles.clock.is_some();
            let mut clock =
                if is_divided { clock.part(part.rows.clone()) } else { std::mem::take(&mut clock) };
            let unexplained = restarts.get(restarts.partition_point(|&row| row <= part.rows.start));
            let may_join =
                !roles.runs.is_empty() && unexplained.is_none_or(|row| !part.rows.contains(row));
            if may_join && let joins @ 1.. = clock.join_runs() {
                let note = format!(
                    "its time starts again, so its {} runs follow each other, with gaps",
                    joins + 1
                );
                part.columns.notes.insert(0, note);
            }
            self.recording(part, &clock, &stamps)
        };
        self.parts(columns)?.into_iter().map(recording_of).collect()
    }

    fn gather(&self, chunks: impl Iterator<Item = Result<Columns>>) -> Result<Rows> {
        let (clock, stamps, restarts) = Default::default();
        let mut rows = Rows { columns: self.without_clock(), clock, stamps, restarts };
        let seeks_restarts = !self.roles.runs.is_empty() || !self.roles.maybe_subjects.is_empty();
        let mut latest = f64::NAN;
        let timed = chunks.map(|chunk| {
            let mut chunk = chunk?;
            let times = self.take_times(&mut chunk, &mut rows.stamps)?;
            Ok((chunk, times))
        });
        for timed in timed.coalesce(joined_at_a_remark) {
            let (mut chunk, mut times) = timed?;
            remove_remarks(&mut chunk, &mut times);
            rows.clock.add(&times);
            for (row, &time) in (rows.columns.rows..).zip(&times).take_while(|_| seeks_restarts) {
                if time < latest {
                    rows.restarts.push(row);
                }
                latest = time;
            }
            rows.columns.append(chunk)?;
        }
        Ok(rows)
    }

    fn recording(&self, part: Part, clock: &Clock, stamps: &Timestamps) -> Result<Recording> {
        let (roles, mut columns) = (&self.roles, part.columns);
        let name_row = |row| format!("line {}", columns.lines.of(row));
        let context = Context {
            interface: self.options.interface,
            columns: roles.signals.len(),
            name_row: &name_row,
        };
        let mut timing = self.timing(clock, &context)?;
        self.ask_about_people(&roles.maybe_subjects, &columns, Some(&timing.grid.after))?;
        let mut start_time = StartTime::of(timing.start);
        if roles.clock.is_some_and(|column| column.is_text) {
            (start_time, timing.start) = (stamps.start_time(clock.first()), Start::Offset(0.0));
        }

        let numbers = std::mem::take(&mut columns.numbers);
        let mut samples = roles.signals.iter().copied().zip(numbers).collect_vec();
        samples.retain(|&(place, _)| !columns.has_words(place));
        let mut events = Vec::new();
        for &place in &roles.marks {
            let runs = self.runs_at(place, &columns);
            // Numbers that the user names as the trigger are a channel, as in any other format.
            let is_trigger = self.options.events_from.is_some();
            match is_trigger.then(|| as_channel(runs, columns.rows)).flatten() {
                Some(channel) => samples.push((place, channel)),
                None => events.push(events_of_marks(
                    self.name(place),
                    runs,
                    columns.rows,
                    &timing.grid,
                )?),
            }
        }
        let mut signals = Vec::new();
        for (place, values) in samples {
            let values = timing.grid.spread(values)?;
            signals.push(Signal::new(roles.channels[place].clone(), values, timing.grid.fs));
        }
        let notes = [columns.notes, timing.notes()].concat();
        Ok(Recording { subject: part.subject, signals, events, intervals: None, notes, start_time })
    }

    /// Goes by the one rate in the header that the clock agrees with, or else by the clock alone.
    fn timing(&self, clock: &Clock, context: &Context) -> Result<Timing> {
        let rates = if self.options.fs.is_none() { &self.header_rates[..] } else { &[] };
        let agreeing =
            rates.iter().filter_map(|&rate| self.timing_at(Some(rate), clock, context).ok());
        match agreeing.at_most_one() {
            Ok(Some(timing)) => Ok(timing),
            Ok(None) => self.timing_at(self.options.fs, clock, context),
            Err(_) => refuse!(
                "its header says {}: give {}",
                in_hertz(rates),
                context.interface.setting("fs")
            ),
        }
    }

    fn timing_at(&self, fs: Option<f64>, clock: &Clock, context: &Context) -> Result<Timing> {
        let rate = || fs.map_or_else(|| self.options.rate(), Ok);
        let from_zero = |grid| Timing { grid, start: Start::Offset(0.0) };
        let Some(TimeColumn { place, is_text, is_named }) = self.roles.clock else {
            return Ok(from_zero(Grid::even(rate()?)));
        };
        let unit = self.time_unit()?;
        if is_named || is_text {
            return clock.timing(unit, fs, context);
        }
        if unit.is_none() && clock.is_counter(self.name(place) == untitled(0)) {
            return clock.grid_of_counter(rate()?, context).map(from_zero);
        }
        match clock.timing(unit, fs, context) {
            Err(Error::Malformed(cause)) => refuse!(
                "{} runs like a clock, but {cause}. If it is none, set {} to an empty name",
                quoted(self.name(place)),
                context.interface.setting("time")
            ),
            timing => timing,
        }
    }
}

fn has_sample(chunk: &Columns, row: usize) -> bool {
    chunk.numbers.iter().any(|column| column.get(row).is_none_or(|x| !x.is_nan()))
}

/// Some rows, and their times.
type TimedChunk = Result<(Columns, Vec<f64>)>;

/// Makes one chunk of two that meet at a row without samples, as only its neighbours tell a remark.
#[expect(clippy::result_large_err, reason = "the signature is that of `coalesce`")]
fn joined_at_a_remark(
    earlier: TimedChunk,
    later: TimedChunk,
) -> std::result::Result<TimedChunk, (TimedChunk, TimedChunk)> {
    match (earlier, later) {
        (Ok((mut chunk, mut times)), Ok((next, next_times)))
            if (1..MOST_JOINED_ROWS).contains(&times.len())
                && !(has_sample(&chunk, chunk.rows - 1) && has_sample(&next, 0)) =>
        {
            times.extend(next_times);
            Ok(chunk.append(next).map(|()| (chunk, times)))
        }
        apart => Err(apart),
    }
}

/// Leaves out the rows that only put a remark between two samples. Their marks stay.
fn remove_remarks(chunk: &mut Columns, times: &mut Vec<f64>) {
    let has_empty_cells = |column: &Vec<f64>| column.iter().any(|x| x.is_nan());
    if times.is_empty() || !chunk.numbers.first().is_some_and(has_empty_cells) {
        return;
    }
    let filled = (0..chunk.rows).filter(|&row| has_sample(chunk, row)).collect_vec();
    if filled.len() < 3 {
        return;
    }
    let step = median_of(steps(times));
    let is_one_step =
        |pair: &&[usize]| (times[pair[1]] - times[pair[0]] - step).abs() < 0.25 * step;
    let remarks =
        filled.windows(2).filter(is_one_step).flat_map(|pair| pair[0] + 1..pair[1]).collect_vec();
    if !remarks.is_empty() {
        chunk.numbers.push(std::mem::take(times));
        chunk.remove(&remarks);
        *times = chunk.numbers.pop().unwrap_or_default();
    }
}
