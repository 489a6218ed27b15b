//! Reads the rows of a text, a piece at a time, so that no file is held whole.

use super::footer::without_footer;
use super::layout::Layout;
use crate::columns::{Columns, Request};
use crate::numbers::DecimalMarks;
use crate::split::{Rules, split};
use crate::{EmptyRows, ReadOptions, Result};

/// The last piece must have so many bytes, to hold a footer and rows to compare it with.
const SHORTEST_LAST_PIECE: usize = 1 << 14;

/// Text that is read once. Each piece but the last ends with a line feed.
pub struct Text<Pieces> {
    /// The first piece, which holds the header and can be looked at first.
    pub start: String,
    /// The other pieces.
    pub rest: Pieces,
}

impl<Pieces: Iterator<Item = Result<String>>> Text<Pieces> {
    /// The columns of its rows, in chunks. Its first line has the number `first_line`.
    pub(crate) fn chunks(
        mut self,
        layout: Layout,
        first_line: usize,
        request: &Request,
        options: &ReadOptions,
    ) -> impl Iterator<Item = Result<Columns>> {
        let header = self.start.split_inclusive('\n').take(layout.header_lines).map(str::len);
        self.start.drain(..header.sum::<usize>());
        let mut splitter = Splitter::new(layout, first_line + layout.header_lines);
        let mut held = Some(self.start);
        std::iter::from_fn(move || {
            let mut piece = held.take()?;
            for next in self.rest.by_ref() {
                match next {
                    Err(error) => return Some(Err(error)),
                    Ok(next) if next.len() < SHORTEST_LAST_PIECE => piece.push_str(&next),
                    Ok(next) => {
                        held = Some(next);
                        return Some(splitter.columns(&piece, request, options));
                    }
                }
            }
            Some(splitter.last_columns(&piece, request, options))
        })
    }

    /// All of it at once.
    pub(crate) fn whole(self) -> Result<String> {
        std::iter::once(Ok(self.start)).chain(self.rest).collect()
    }

    /// The columns of all its rows. Its first line has the number `first_line`.
    pub(crate) fn read(
        self,
        layout: Layout,
        first_line: usize,
        request: &Request,
        options: &ReadOptions,
    ) -> Result<Columns> {
        let mut whole = Columns::empty(request);
        for chunk in self.chunks(layout, first_line, request, options) {
            whole.append(chunk?)?;
        }
        Ok(whole)
    }
}

/// Splits the lines that follow each other in one table, and refuses what is no number.
pub(crate) struct Splitter {
    layout: Layout,
    next_line: usize,
    marks: DecimalMarks,
}

impl Splitter {
    pub fn new(layout: Layout, first_line: usize) -> Self {
        Self { layout, next_line: first_line, marks: DecimalMarks::default() }
    }

    /// The columns of one line, with its number. One that is refused leaves no trace.
    pub fn line(
        &mut self,
        line: &str,
        number: usize,
        request: &Request,
        options: &ReadOptions,
    ) -> Result<Columns> {
        let mut trial = Self { next_line: number, marks: self.marks.clone(), ..*self };
        let columns = trial.columns(&format!("{line}\n"), request, options)?;
        trial.marks.check(self.layout.separator, options)?;
        *self = trial;
        Ok(columns)
    }

    /// The columns of some whole lines.
    fn columns(
        &mut self,
        lines: &str,
        request: &Request,
        options: &ReadOptions,
    ) -> Result<Columns> {
        let (lines, separator) = self.layout.delimited(lines);
        self.split(&lines, separator, request, options)
    }

    fn last_columns(
        &mut self,
        lines: &str,
        request: &Request,
        options: &ReadOptions,
    ) -> Result<Columns> {
        let (lines, separator) = self.layout.delimited(lines);
        let mut notes = Vec::new();
        let rows = without_footer(&lines, separator, &mut notes);
        let columns = self.split(rows, separator, request, options)?;
        self.marks.check(self.layout.separator, options)?;
        Ok(Columns { notes, ..columns })
    }

    fn split(
        &mut self,
        lines: &str,
        separator: char,
        request: &Request,
        options: &ReadOptions,
    ) -> Result<Columns> {
        let keeps_empty = !request.is_timed && options.empty_rows == Some(EmptyRows::Gap);
        let rules = Rules { separator, keeps_empty, is_multiline: false };
        let found = split(lines, self.next_line, request, rules)?;
        if let Some(line) =
            found.first_empty.filter(|_| !request.is_timed && options.empty_rows.is_none())
        {
            refuse!(
                "line {line} is an empty row, and with no time column it could be a missing sample: \
                 set {} to skip or gap",
                options.interface.setting("empty_rows")
            );
        }
        self.marks.join(found.marks);
        self.next_line = found.next_line;
        Ok(found.columns)
    }
}
