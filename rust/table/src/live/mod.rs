//! Reads a model's signals from lines that come one by one, as on standard input.
//!
//! Either each line starts with its signal's name, or the lines are a table, which is read as a
//! file is once its first rows have come.

mod garbled;
mod named_lines;
mod opening;
mod queue;
mod signal;
mod table_lines;
mod timed_rows;

use itertools::Itertools;
pub use signal::ModelSignal;

use crate::message::{grouped, listed, quoted};
use crate::{Error, ReadOptions, Result};
use garbled::Tally;
use named_lines::NamedLines;
use opening::Opening;
use queue::Queue;
use table_lines::TableLines;

enum State {
    Opening(Opening),
    Table(Box<TableLines>),
    Named(NamedLines),
}

/// Gathers samples from lines that are bare, have titles, or start with a signal's name.
pub struct LineReader {
    signals: Vec<ModelSignal>,
    options: ReadOptions,
    state: State,
    queue: Queue,
    tally: Tally,
    line_number: usize,
}

impl LineReader {
    /// Starts on an input.
    pub fn new(signals: Vec<ModelSignal>, mut options: ReadOptions) -> Self {
        options.fs = signals.iter().filter_map(|signal| signal.fs).all_equal_value().ok();
        let state = State::Opening(Opening::default());
        Self {
            queue: Queue::new(&signals),
            signals,
            options,
            state,
            tally: Tally::default(),
            line_number: 0,
        }
    }

    /// Takes one line, without its end. A blank one is skipped, and a garbled one is a lost
    /// sample.
    pub fn add(&mut self, line: &str) -> Result<()> {
        self.line_number += 1;
        let Self { signals, options, state, queue, tally, line_number } = self;
        match state {
            State::Opening(opening) => match opening.add(line, signals, options) {
                true => self.open(),
                false => Ok(()),
            },
            _ if line.trim().is_empty() => Ok(()),
            State::Table(table) => table.add(line, *line_number, queue, tally),
            State::Named(named) => named.add(line, *line_number, signals, options, queue, tally),
        }
    }

    /// Finds the layout of the lines so far, and reads them.
    fn open(&mut self) -> Result<()> {
        let State::Opening(opening) = &mut self.state else { return Ok(()) };
        let opening = std::mem::take(opening);
        self.state = State::Named(NamedLines::default());
        self.line_number = opening.lines_above_names.unwrap_or_default();
        if opening.is_table() {
            let table = opening.table(&self.signals, &self.options)?;
            self.line_number = table.header_lines();
            self.state = State::Table(Box::new(table));
        } else if let Some(name) = self.options.time.as_ref().filter(|name| !name.is_empty()) {
            refuse!("there are no titles, and so no time column {}", quoted(name));
        }
        opening.lines.lines().skip(self.line_number).try_for_each(|line| self.add(line))
    }

    /// Gives up waiting for the lines that would tell the layout, or a delay from a gap.
    pub fn finish(&mut self) -> Result<()> {
        self.open()?;
        if let State::Table(table) = &mut self.state {
            table.finish(&mut self.queue)?;
        }
        self.tally.require_mostly_read()
    }

    /// Each signal's next samples, with a vector's axes side by side. A long gap comes in pieces.
    pub fn take(&mut self) -> Option<Vec<Vec<f64>>> {
        self.queue.take()
    }

    /// The signals, in the order of [`take`](Self::take).
    pub fn signals(&self) -> &[ModelSignal] {
        &self.signals
    }

    /// Refuses an input that never had one of the signals.
    pub fn require_all(&self) -> Result<()> {
        for (signal, &is_seen) in self.signals.iter().zip(&self.queue.is_seen) {
            if !is_seen && !signal.is_optional {
                refuse!("the input had no sample of {}", signal.name);
            }
        }
        Ok(())
    }

    /// What there is to say on the table's columns, and on garbled lines.
    pub fn notes(&self) -> Vec<String> {
        let on_columns = match &self.state {
            State::Table(table) => table.notes(),
            _ => &[],
        };
        on_columns.iter().cloned().chain(self.tally.summary()).collect()
    }
}

/// Puts a line's number before the cause of an error.
fn at_line(number: usize) -> impl Fn(Error) -> Error {
    use Error::{Malformed, NotFound};
    move |error| match error {
        Malformed(cause) | NotFound(cause) if !cause.starts_with("line ") => {
            Malformed(format!("line {}: {cause}", grouped(number)))
        }
        other => other,
    }
}

fn wrong_cell_count(expected: usize, cells: &[String]) -> Error {
    Error::Malformed(format!(
        "expected {expected} cell(s), got {}: use no commas both between cells and as the decimal mark",
        listed(cells)
    ))
}
