//! Reads a model's signals from lines that come one by one, as on standard input.
//!
//! Either each line starts with its signal's name, or the lines are a table, which is read as a
//! file is once its first rows have come.

mod named_lines;
mod opening;
mod queue;
mod signal;
mod table_lines;

pub use signal::ModelSignal;

use crate::message::{grouped, listed, quoted};
use crate::{Error, ReadOptions, Result};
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
    line_number: usize,
}

impl LineReader {
    /// Starts on an input. `options` have no rate if the signals' rates differ.
    pub fn new(signals: Vec<ModelSignal>, options: ReadOptions) -> Self {
        let state = State::Opening(Opening::default());
        Self { queue: Queue::new(&signals), signals, options, state, line_number: 0 }
    }

    /// Takes one line, without its end. A blank one is skipped.
    pub fn add(&mut self, line: &str) -> Result<()> {
        self.line_number += 1;
        match &mut self.state {
            State::Table(table) => table.add(line, self.line_number, &mut self.queue),
            State::Named(named) => {
                named.add(line, self.line_number, &self.signals, &self.options, &mut self.queue)
            }
            State::Opening(opening) => match opening.add(line, &self.signals, &self.options) {
                true => self.open(),
                false => Ok(()),
            },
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
        match &mut self.state {
            State::Table(table) => table.finish(&mut self.queue),
            _ => Ok(()),
        }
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

    /// What there is to say on the table's columns.
    pub fn notes(&self) -> &[String] {
        match &self.state {
            State::Table(table) => table.notes(),
            _ => &[],
        }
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
