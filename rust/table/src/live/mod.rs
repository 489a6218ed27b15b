//! Reads a model's signals from lines that come one by one, as on standard input.
//!
//! Either each line starts with its signal's name, or the lines are a table, which is read as a
//! file is once its first rows have come.

mod named_lines;
mod queue;
mod signal;
mod table_lines;

pub use signal::ModelSignal;

use crate::cells::{is_number, is_text};
use crate::text::layout::SAMPLED_ROWS;
use crate::{ReadOptions, Result};
use named_lines::{NamedLines, signal_meant_by};
use queue::Queue;
use table_lines::TableLines;

/// The bytes that may come before a table's rows, as in a file.
const LONGEST_HEADER: usize = 1 << 20;

enum State {
    Opening(Opening),
    Table(Box<TableLines>),
    Named(NamedLines),
}

/// The lines that have come while their layout is not known.
#[derive(Default)]
struct Opening {
    lines: String,
    /// The last few of them that look like rows.
    rows: Vec<String>,
    /// Whether one is more than a name and its samples. Until then they can be either signals
    /// that the model does not need, or the settings above a table.
    is_table: bool,
}

impl Opening {
    /// Takes a line, and tells whether the layout can now be known.
    fn add(&mut self, line: &str, signals: &[ModelSignal], options: &ReadOptions) -> bool {
        self.lines.extend([line, "\n"]);
        let name = NamedLines::name_in(line, options);
        self.is_table |= name.is_none() && !line.trim().is_empty();
        let words = || line.split(['\t', ';', '|', ',', ' ', '"']);
        let has_digits = |word: &str| word.contains(|sign: char| sign.is_ascii_digit());
        if !line.starts_with('#') && words().any(|word| is_number(word) && has_digits(word)) {
            self.rows.push(line.trim_matches(' ').into());
        } else if words().any(|word| is_text(word) && !has_digits(word)) {
            self.rows.clear(); // Numbers above these words were settings.
        }
        let names_a_signal =
            name.is_some_and(|name| signal_meant_by(&name, signals, options).is_some());
        (names_a_signal && !self.is_table)
            || self.rows.len() == SAMPLED_ROWS
            || self.lines.len() > LONGEST_HEADER
    }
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
        let Opening { lines, rows, is_table } = std::mem::take(opening);
        (self.state, self.line_number) = (State::Named(NamedLines::default()), 0);
        if is_table {
            let table = TableLines::new(&lines, &rows, &self.signals, &self.options)?;
            self.line_number = table.header_lines();
            self.state = State::Table(Box::new(table));
        }
        lines.lines().skip(self.line_number).try_for_each(|line| self.add(line))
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
fn at_line(number: usize) -> impl Fn(crate::Error) -> crate::Error {
    use crate::Error::{Malformed, NotFound};
    move |error| match error {
        Malformed(cause) | NotFound(cause) if !cause.starts_with("line ") => {
            Malformed(format!("line {}: {cause}", crate::message::grouped(number)))
        }
        other => other,
    }
}

fn wrong_cell_count(expected: usize, cells: &[String]) -> crate::Error {
    crate::Error::Malformed(format!(
        "expected {expected} cell(s), got {}: use no commas both between cells and as the decimal mark",
        crate::listed(cells)
    ))
}
