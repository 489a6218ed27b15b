//! A table whose rows come one by one. Its layout, titles, roles and numbers are those of a file.

use itertools::Itertools;
use painfeat_core::engine::feature::Kind;

use super::garbled::Tally;
use super::queue::Queue;
use super::timed_rows::{Next, TimedRow, TimedRows};
use super::{ModelSignal, at_line, wrong_cell_count};
use crate::cells::{count, is_filled, number_of};
use crate::columns::Columns;
use crate::message::listed;
use crate::names::Channel;
use crate::names::choice::resolve_all;
use crate::names::time_columns::is_named_like_a_clock;
use crate::names::units::Conversion;
use crate::read::Table;
use crate::read::timestamps::Timestamps;
use crate::stats::{median_of, share, steps};
use crate::text::header::UNNAMED;
use crate::text::layout::{Layout, Preview, find_layout, rows_with_digits};
use crate::text::rows::Splitter;
use crate::{EmptyRows, Error, LiveClock, ReadOptions, Result, Role};

/// A column that is read, and what becomes of its samples.
struct Source {
    place: usize,
    signal: usize,
    conversion: Conversion,
}

pub(super) struct TableLines {
    table: Table,
    layout: Layout,
    splitter: Splitter,
    sources: Vec<Source>,
    /// A row that ends before so many cells is garbled, and its cells may have shifted.
    fewest_cells: usize,
    timed_rows: Option<TimedRows>,
    stamps: Timestamps,
    /// Whether each column is read and filled, so that more rows could not show another clock.
    pub is_plain: bool,
}

impl TableLines {
    /// Understands a table from its first `lines`, of which `rows` are the last few that look like
    /// rows.
    pub fn new(
        lines: &str,
        rows: &[String],
        signals: &[ModelSignal],
        options: &ReadOptions,
    ) -> Result<Self> {
        let sample = if rows.is_empty() {
            rows_with_digits(lines)
        } else {
            rows.iter().map(String::as_str).collect()
        };
        let (layout, preview) = match find_layout(lines, &sample, None, options) {
            Err(Error::Malformed(cause)) => {
                refuse!("the input is neither lines like 'EDA 5.02' nor a plain table: {cause}")
            }
            found => found?,
        };
        let table = Self::with_layout(layout, &preview, signals, options);
        table.map_err(at_line(layout.header_lines.max(1)))
    }

    fn with_layout(
        layout: Layout,
        preview: &Preview,
        signals: &[ModelSignal],
        options: &ReadOptions,
    ) -> Result<Self> {
        let Some(fs) = options.fs else {
            refuse!(
                "the rows of a table have one rate, but {} gives several: start each line with its signal",
                options.interface.setting("fs")
            );
        };
        let (mut table, sources) = sources_in(preview, signals, options)?;
        let optional = sources.iter().filter(|source| signals[source.signal].is_optional);
        let optional = optional.map(|source| source.place).collect();
        table.narrow(sources.iter().map(|source| source.place).collect(), optional);

        let mut timed_rows = None;
        if let Some(column) = table.roles.clock {
            let unit = table.time_unit()?;
            let counts =
                preview.cells(column.place).into_iter().filter_map(number_of).collect_vec();
            let is_counter = unit.is_none()
                && !is_named_like_a_clock(table.name(column.place))
                && share(steps(&counts).map(|step| step == 1.0)) > 0.5;
            let interface = options.interface;
            timed_rows =
                Some(TimedRows::new(move || LiveClock::new(fs, unit, is_counter, interface)));
        }
        let usual_cells = median_of(preview.sample.iter().map(|row| row.len() as f64)) as usize;
        let columns_read = sources.len() + usize::from(timed_rows.is_some());
        let is_plain = columns_read == table.roles.channels.len()
            && table.roles.clock.is_none_or(|clock| clock.is_named)
            && preview.sample.iter().all(|row| count(row, is_filled) == columns_read);
        Ok(Self {
            table,
            layout,
            splitter: Splitter::new(layout, layout.header_lines + 1),
            sources,
            fewest_cells: usual_cells.min(preview.textual.len()),
            timed_rows,
            stamps: Timestamps::default(),
            is_plain,
        })
    }

    pub fn add(
        &mut self,
        line: &str,
        number: usize,
        queue: &mut Queue,
        tally: &mut Tally,
    ) -> Result<()> {
        let reading = self.row_in(line, number);
        match (tally.note(number, reading)?, &mut self.timed_rows) {
            (Some(Some(row)), Some(timed_rows)) => {
                let result = timed_rows.add(row, tally);
                self.pass_on_placed(queue);
                return result;
            }
            (Some(Some(row)), None) => self.pass_on(row.samples, queue),
            (None, None) => self.pass_on(vec![f64::NAN; self.sources.len()], queue),
            // A clock shows whether a sample was lost with the line.
            (None, Some(_)) | (Some(None), _) => {}
        }
        Ok(())
    }

    /// A line's row, unless it is an empty one between timed rows.
    fn row_in(&mut self, line: &str, number: usize) -> Result<Option<TimedRow>> {
        let cells = self.layout.cells_in(line);
        if cells.len() < self.fewest_cells {
            return Err(wrong_cell_count(self.fewest_cells, &cells));
        }
        let mut row =
            self.splitter.line(line, number, self.table.request(), &self.table.options)?;
        if row.rows == 0 {
            return Ok(None);
        }
        self.complete_minutes(&mut row);
        let times = self.table.take_times(&mut row, &mut self.stamps)?;
        let samples = self.sources.iter().zip(&row.numbers);
        Ok(Some(TimedRow {
            line: number,
            samples: samples.map(|(source, column)| source.conversion.apply(column[0])).collect(),
            time: times.first().copied().unwrap_or(f64::NAN),
            run: row.texts.into_iter().flat_map(|runs| runs.cells).collect(),
        }))
    }

    /// A file's `05:30` could be hours or minutes. Here the stated rate would refuse the wrong one.
    fn complete_minutes(&self, row: &mut Columns) {
        if self.table.roles.clock.is_some_and(|clock| clock.is_text)
            && let Some(cell) = row.texts.last_mut().and_then(|runs| runs.cells.first_mut())
            && cell.matches(':').count() == 1
            && !cell.contains(['-', '/'])
        {
            cell.insert_str(0, "0:");
        }
    }

    /// Places the rows that still wait.
    pub fn finish(&mut self, queue: &mut Queue) -> Result<()> {
        let result = self.timed_rows.as_mut().map_or(Ok(()), TimedRows::finish);
        self.pass_on_placed(queue);
        result
    }

    fn pass_on_placed(&mut self, queue: &mut Queue) {
        while let Some(next) = self.timed_rows.as_mut().and_then(|rows| rows.placed.pop_front()) {
            match next {
                Next::Row(samples) => self.pass_on(samples, queue),
                Next::Gap(rows) => queue.push_gap(rows),
            }
        }
    }

    fn pass_on(&self, samples: Vec<f64>, queue: &mut Queue) {
        for (source, sample) in self.sources.iter().zip(samples) {
            queue.push(source.signal, sample);
        }
    }

    pub fn header_lines(&self) -> usize {
        self.layout.header_lines
    }

    pub fn notes(&self) -> &[String] {
        &self.table.roles.notes
    }
}

/// Gives the columns their roles, and finds those of each signal.
fn sources_in(
    preview: &Preview,
    signals: &[ModelSignal],
    options: &ReadOptions,
) -> Result<(Table, Vec<Source>)> {
    let channels = preview.channels()?;
    let kind_of = |channel: &Channel| match options.role_of(channel) {
        Some(Role::Signal(kind)) => Some(kind),
        Some(_) => None,
        None => channel.kind(),
    };
    let kinds = channels.iter().filter_map(kind_of).collect_vec();
    let has_axes = kinds.iter().filter(|&&kind| kind == Kind::Acc).count() == 3;
    let wanted = signals.iter().enumerate().filter(|(_, signal)| has_axes || !signal.is_optional);
    let wanted = wanted.collect_vec();
    if preview.head.is_empty() && wanted.len() > 1 && kinds.is_empty() {
        let names = wanted.iter().map(|(_, signal)| &signal.name).join(", ");
        refuse!("start each line with its signal, or the input with titles: {names}");
    }

    // A model's only signal takes the other columns, unless a title says what they measure.
    let is_titled = |name: &str| channels.iter().any(|channel| channel.name == name);
    let takes_all = kinds.is_empty() && matches!(wanted[..], [(_, only)] if !is_titled(&only.name));
    let mut options = ReadOptions { empty_rows: Some(EmptyRows::Gap), ..options.clone() };
    options.signals =
        (!takes_all).then(|| wanted.iter().map(|(_, signal)| signal.name.clone()).collect());
    if takes_all && preview.head.is_empty() && channels.len() == wanted[0].1.axes {
        options.time.get_or_insert_default(); // No column is to spare for a clock.
    }
    let mut table = Table::new(preview, channels, &options)?;
    // A column of words may say which signal each row holds.
    let has_words = (0..preview.textual.len()).any(|place| {
        preview.is_textual(place)
            && table.roles.clock.is_none_or(|clock| clock.place != place)
            && table.roles.subject != Some(place)
            && options.role_of(&table.roles.channels[place]).is_none()
    });
    let read = table.roles.signals.iter().map(|&place| table.roles.channels[place].clone());
    let (places, offered) = options.renamed(&read.collect_vec())?;

    let mut sources = Vec::new();
    for (signal, needed) in wanted {
        let chosen = match takes_all && !has_words && offered.len() == needed.axes {
            true => (0..needed.axes).collect(),
            false => resolve_all(std::slice::from_ref(&needed.name), &offered, options.interface)?,
        };
        if chosen.len() != needed.axes {
            let titles = listed(chosen.iter().map(|&place| &offered[place].name));
            refuse!("{} needs {} column(s), got {titles}", needed.name, needed.axes);
        }
        for choice in chosen {
            let conversion = needed.conversion_from(&offered[choice])?;
            let place = table.roles.signals[places[choice]];
            if table.name(place) == UNNAMED {
                table.roles.channels[place].name.clone_from(&needed.name);
            }
            sources.push(Source { place, signal, conversion });
        }
    }
    Ok((table, sources))
}
