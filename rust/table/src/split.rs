//! Rows of text into columns.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter};
use simd_csv::{ZeroCopyByteRecord, ZeroCopyReaderBuilder};

use crate::Error;
use crate::numbers::{Numbers, bare};

/// What a table is like, and what is wanted of it.
pub struct Layout<'a> {
    /// What stands between cells.
    pub separator: u8,
    /// The most cells that a row may fill.
    pub width: usize,
    /// The places of the columns to read as numbers.
    pub numeric: &'a [usize],
    /// And of those to read as text.
    pub textual: &'a [usize],
    /// Whether a row without content is a row of missing values, or else nothing.
    pub keeps_empty: bool,
    /// Whether a quoted cell may hold line ends, as people's text does and samples do not.
    pub is_multiline: bool,
}

/// A column of text, as the rows at which it changes and what it changes to.
#[derive(Clone, Default)]
pub struct Runs {
    /// The first row of each run.
    pub starts: Vec<u64>,
    /// Its text.
    pub cells: Vec<String>,
}

/// The columns that were asked for.
#[derive(Default)]
pub struct Columns {
    /// Those read as numbers.
    pub numbers: Vec<Numbers>,
    /// Those read as text.
    pub texts: Vec<Runs>,
    /// How many rows there are.
    pub rows: u64,
    /// Each row that is not on the line after the last row's, with its line.
    pub jumps: Vec<(u64, u64)>,
    /// The line of the first row without content.
    pub first_empty: Option<u64>,
    /// The line after the text's last.
    pub next_line: u64,
}

/// Reads `text`, which starts at line `first_line` of its file. Every line ends in `\n`.
pub fn split(text: &str, first_line: u64, layout: &Layout) -> Result<Columns, Error> {
    let bytes = text.as_bytes();
    let mut columns = Columns::default();
    let lines = memchr_iter(b'\n', bytes).count();
    columns.next_line = first_line + lines as u64;
    columns.texts.resize(layout.textual.len(), Runs::default());
    columns.numbers.resize_with(layout.numeric.len(), Numbers::default);
    for column in &mut columns.numbers {
        column.values.try_reserve_exact(lines + 1)?;
    }

    // A quote within a cell, as in 12" probe, is only a sign. No UTF-8 has the byte 0xff.
    let has_quotes = opens_a_quote(bytes, layout.separator);
    let mut reader = ZeroCopyReaderBuilder::with_capacity(1 << 15)
        .delimiter(layout.separator)
        .quote(if has_quotes { b'"' } else { 0xff })
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes);
    let (mut line, mut position, mut expected) = (first_line, 0, 0);
    loop {
        // The reader passes over blank lines. In a single column they are empty cells.
        while bytes.get(position) == Some(&b'\n') {
            if layout.width == 1 {
                columns.add(None, line, &mut expected, layout)?;
            }
            (line, position) = (line + 1, position + 1);
        }
        let record =
            reader.read_byte_record().map_err(|error| Error::Malformed(error.to_string()))?;
        let Some(record) = record else { return Ok(columns) };
        let inner = if has_quotes { memchr_iter(b'\n', record.as_slice()).count() } else { 0 };
        let is_open = has_quotes && memchr_iter(b'"', record.as_slice()).count() % 2 == 1;
        if is_open || inner > 0 && !layout.is_multiline {
            return Err(Error::Malformed(format!("a quote on line {line} does not close there")));
        }
        if record.len() > layout.width
            && record.iter().skip(layout.width).any(|c| !bare(c).is_empty())
        {
            return Err(Error::Malformed(format!(
                "line {line} has more cells than the table's {} columns; if commas separate the \
                 cells, they cannot also be the decimal mark",
                layout.width
            )));
        }
        if record.as_slice().first().is_some_and(u8::is_ascii_digit) || !is_empty(&record, layout) {
            columns.add(Some(&record), line, &mut expected, layout)?;
        } else if record.len() > 1 || layout.width == 1 {
            columns.add(None, line, &mut expected, layout)?;
        }
        (line, position) = (line + 1 + inner as u64, reader.position() as usize);
    }
}

fn opens_a_quote(bytes: &[u8], separator: u8) -> bool {
    let opens = |at: usize| {
        let before = bytes[..at].iter().rev().find(|&&byte| byte != b' ');
        before.is_none_or(|&byte| byte == separator || byte == b'\n')
    };
    memchr_iter(b'"', bytes).any(opens)
}

/// In a single column, pandas writes a missing value as `""`, and that is no empty row.
fn is_empty(record: &ZeroCopyByteRecord, layout: &Layout) -> bool {
    let is_quoted = layout.width == 1 && memchr(b'"', record.as_slice()).is_some();
    !is_quoted && record.iter().all(|cell| bare(cell).is_empty())
}

impl Columns {
    /// Adds a row, or notes an empty one. `expected` is the line that follows the last row's.
    #[inline(always)]
    fn add(
        &mut self,
        record: Option<&ZeroCopyByteRecord>,
        line: u64,
        expected: &mut u64,
        layout: &Layout,
    ) -> Result<(), Error> {
        if record.is_none() {
            self.first_empty.get_or_insert(line);
            if !layout.keeps_empty {
                return Ok(());
            }
        }
        if line != *expected {
            self.jumps.push((self.rows, line));
        }
        let cell = |place: usize| record.and_then(|record| record.get(place)).unwrap_or_default();
        for (column, &place) in self.numbers.iter_mut().zip(layout.numeric) {
            column.push(line, cell(place));
        }
        for (column, &place) in self.texts.iter_mut().zip(layout.textual) {
            column.push(self.rows, cell(place))?;
        }
        (self.rows, *expected) = (self.rows + 1, line + 1);
        Ok(())
    }
}

impl Runs {
    fn push(&mut self, row: u64, cell: &[u8]) -> Result<(), Error> {
        // The text was UTF-8, and was cut only at ASCII characters.
        let text = str::from_utf8(bare(cell)).unwrap_or_default();
        let has_escapes = cell.trim_ascii().starts_with(b"\"") && text.contains('"');
        let text: Cow<str> =
            if has_escapes { text.replace("\"\"", "\"").into() } else { text.into() };
        if self.cells.last().is_none_or(|last| *last != text) {
            self.starts.try_reserve(1)?;
            self.cells.try_reserve(1)?;
            self.starts.push(row);
            self.cells.push(text.into_owned());
        }
        Ok(())
    }
}
