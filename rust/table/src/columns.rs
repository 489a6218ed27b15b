//! The columns that are wanted of a table, and their cells.

use std::ops::Range;

use crate::{Channel, Result};

/// The columns to read.
#[derive(Clone, Default)]
pub struct Request {
    /// The names of all the table's columns.
    pub names: Vec<String>,
    /// The places of those to read as numbers.
    pub numeric: Vec<usize>,
    /// And of those to read as text.
    pub textual: Vec<usize>,
    /// The places of numeric columns in which a word is no error.
    pub may_hold_words: Vec<usize>,
    /// Whether the rows carry their time, so that an empty one cannot be a missing sample.
    pub is_timed: bool,
}

impl Request {
    /// For the wanted ones of some channels at a known rate, which follow so many time columns.
    pub(crate) fn of_channels(time_columns: usize, channels: &[Channel], wanted: &[usize]) -> Self {
        let mut names = vec!["time".to_owned(); time_columns];
        names.extend(channels.iter().map(|channel| channel.name.clone()));
        let numeric = wanted.iter().map(|place| time_columns + place).collect();
        Self { names, numeric, is_timed: true, ..Self::default() }
    }
}

/// A column of text, as the rows at which it changes and what it changes to.
#[derive(Clone, Default)]
pub struct Runs {
    /// The first row of each run.
    pub starts: Vec<usize>,
    /// Its text.
    pub cells: Vec<String>,
}

impl Runs {
    /// Takes the cell of a later row.
    pub fn push(&mut self, row: usize, cell: impl AsRef<str> + Into<String>) -> Result<()> {
        if self.cells.last().is_none_or(|last| last != cell.as_ref()) {
            self.starts.try_reserve(1)?;
            self.cells.try_reserve(1)?;
            self.starts.push(row);
            self.cells.push(cell.into());
        }
        Ok(())
    }

    /// Each run's rows and cell, in a column of so many `rows`.
    pub fn spans(&self, rows: usize) -> impl Iterator<Item = (Range<usize>, &str)> {
        let ends = self.starts.iter().skip(1).copied().chain([rows]);
        let spans = self.starts.iter().zip(ends).map(|(&start, end)| start..end);
        spans.zip(self.cells.iter().map(String::as_str))
    }

    /// Each row's cell.
    pub fn per_row(&self, rows: usize) -> impl Iterator<Item = &str> {
        self.spans(rows).flat_map(|(span, cell)| std::iter::repeat_n(cell, span.len()))
    }

    /// Takes the rows from `first` on, of so many.
    fn split_off(&mut self, first: usize) -> Self {
        let kept = self.starts.partition_point(|&start| start < first);
        let mut later =
            Self { starts: self.starts.split_off(kept), cells: self.cells.split_off(kept) };
        if later.starts.first() != Some(&first)
            && let Some(ongoing) = self.cells.last()
        {
            later.starts.insert(0, first);
            later.cells.insert(0, ongoing.clone());
        }
        later.starts.iter_mut().for_each(|start| *start -= first);
        later
    }
}

/// The line of each row in its file.
#[derive(Clone, Default)]
pub struct LineNumbers {
    /// Each row that is not on the line after the last row's, with its line.
    jumps: Vec<(usize, usize)>,
}

impl LineNumbers {
    /// A row's line. Rows that are on none, as in Parquet, count from 1.
    pub fn of(&self, row: usize) -> usize {
        let earlier = &self.jumps[..self.jumps.partition_point(|&(first, _)| first <= row)];
        let (first, line) = earlier.last().copied().unwrap_or((0, 1));
        line + row - first
    }

    /// Takes the line of a later row.
    #[inline(always)]
    pub(crate) fn push(&mut self, row: usize, line: usize) {
        if self.jumps.last().is_none_or(|&(first, its_line)| its_line + row - first != line) {
            self.jumps.push((row, line));
        }
    }
}

/// Some rows of the columns in a [`Request`].
#[derive(Default)]
pub struct Columns {
    /// How many rows there are.
    pub rows: usize,
    /// The numeric columns.
    pub numbers: Vec<Vec<f64>>,
    /// The textual ones.
    pub texts: Vec<Runs>,
    /// Where the rows stand in their file.
    pub lines: LineNumbers,
    /// What was left out.
    pub notes: Vec<String>,
    /// The places of the numeric columns that had a word, each with a message on its first.
    pub first_words: Vec<(usize, String)>,
}

impl Columns {
    /// No rows of the columns in a request.
    pub fn empty(request: &Request) -> Self {
        let numbers = vec![Vec::new(); request.numeric.len()];
        Self { numbers, texts: vec![Runs::default(); request.textual.len()], ..Self::default() }
    }

    pub(crate) fn has_words(&self, place: usize) -> bool {
        self.first_words.iter().any(|&(worded, _)| worded == place)
    }

    /// Adds the next rows, of as many columns as it has.
    pub(crate) fn append(&mut self, later: Self) -> Result<()> {
        for (column, values) in self.numbers.iter_mut().zip(later.numbers) {
            if column.is_empty() {
                *column = values;
            } else {
                column.try_reserve(values.len())?;
                column.extend(values);
            }
        }
        for (column, runs) in self.texts.iter_mut().zip(later.texts) {
            for (start, cell) in runs.starts.into_iter().zip(runs.cells) {
                column.push(self.rows + start, cell)?;
            }
        }
        for (row, line) in later.lines.jumps {
            self.lines.push(self.rows + row, line);
        }
        for (place, message) in later.first_words {
            if !self.has_words(place) {
                self.first_words.push((place, message));
            }
        }
        self.notes.extend(later.notes);
        self.rows += later.rows;
        Ok(())
    }

    /// Takes the rows from `first` on. Both parts keep the notes.
    pub(crate) fn split_off(&mut self, first: usize) -> Self {
        let take_later = |column: &mut Vec<f64>| {
            let later = column.split_off(first);
            column.shrink_to_fit();
            later
        };
        let mut lines = LineNumbers { jumps: vec![(0, self.lines.of(first))] };
        let kept = self.lines.jumps.partition_point(|&(row, _)| row <= first);
        lines.jumps.extend(self.lines.jumps.drain(kept..).map(|(row, line)| (row - first, line)));
        Self {
            rows: std::mem::replace(&mut self.rows, first) - first,
            numbers: self.numbers.iter_mut().map(take_later).collect(),
            texts: self.texts.iter_mut().map(|runs| runs.split_off(first)).collect(),
            lines,
            notes: self.notes.clone(),
            first_words: self.first_words.clone(),
        }
    }

    /// Leaves out some rows, which are in order. A run that starts in one starts in the next.
    pub(crate) fn remove(&mut self, removed: &[usize]) {
        let kept: Vec<_> =
            (0..self.rows).filter(|row| removed.binary_search(row).is_err()).collect();
        for column in &mut self.numbers {
            *column = kept.iter().map(|&row| column[row]).collect();
        }
        for start in self.texts.iter_mut().flat_map(|runs| &mut runs.starts) {
            *start -= removed.partition_point(|row| row < start);
        }
        let lines = std::mem::take(&mut self.lines);
        for (new_row, &row) in kept.iter().enumerate() {
            self.lines.push(new_row, lines.of(row));
        }
        self.rows = kept.len();
    }
}
