//! Rows of text into columns.

use memchr::{memchr, memchr_iter};
use simd_csv::{ZeroCopyByteRecord, ZeroCopyReaderBuilder};

use crate::columns::{Columns, Request};
use crate::even_rows::Block;
use crate::numbers::{DecimalMarks, Numbers, bare};
use crate::{Error, Result, even_rows};

/// The cells that the rows of one piece of text may lack. They are filled in, which takes memory.
const MOST_LACKING: usize = 20_000_000;

/// How a table is written.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    /// What stands between cells. It is ASCII.
    pub separator: char,
    /// Whether a row without content is a row of missing values, or else nothing.
    pub keeps_empty: bool,
    /// Whether a quoted cell may hold line ends, as people's text does and samples do not.
    pub is_multiline: bool,
}

/// The columns that were asked for, and what was met on the way.
pub(crate) struct Found {
    pub columns: Columns,
    pub marks: DecimalMarks,
    /// The line of the first row without content.
    pub first_empty: Option<usize>,
    /// The line after the text's last.
    pub next_line: usize,
}

/// Reads `text`, which starts at line `first_line` of its file, and refuses words among numbers.
pub(crate) fn split(
    text: &str,
    first_line: usize,
    request: &Request,
    rules: Rules,
) -> Result<Found> {
    let bytes = text.as_bytes();
    let line_ends = memchr_iter(b'\n', bytes).count();
    // A cell takes at least a byte, unless its row ends before it.
    if line_ends * (request.numeric.len() + request.textual.len()) > bytes.len() + MOST_LACKING {
        refuse!("most of its rows have far fewer cells than its {} columns", request.names.len());
    }
    let mut rows = Gatherer::new(request, rules, line_ends + 1)?;
    let (separator, width) = (rules.separator as u8, request.names.len());

    // A quote within a cell, as in 12" probe, is only a sign. No UTF-8 has the byte 0xff.
    let has_quotes = opens_a_quote(bytes, separator);
    // The reader below passes over a byte order mark, which rows have if a header was put above them.
    if !has_quotes && memchr(b'\r', bytes).is_none() && !text.starts_with('\u{feff}') {
        let add = |block: &Block| rows.add_block(bytes, block, first_line);
        if even_rows::read(bytes, separator, width, add)? {
            return rows.finish(first_line + line_ends);
        }
        rows = Gatherer::new(request, rules, line_ends + 1)?;
    }
    let mut reader = ZeroCopyReaderBuilder::with_capacity(bytes.len().clamp(64, 1 << 15))
        .delimiter(separator)
        .quote(if has_quotes { b'"' } else { 0xff })
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes);
    let (mut line, mut position) = (first_line, 0);
    loop {
        // The reader passes over blank lines. In a single column they are empty cells.
        while bytes.get(position) == Some(&b'\n') {
            if width == 1 {
                rows.add(None, line)?;
            }
            (line, position) = (line + 1, position + 1);
        }
        let record =
            reader.read_byte_record().map_err(|error| Error::Malformed(error.to_string()))?;
        let Some(record) = record else { return rows.finish(first_line + line_ends) };
        let inner = if has_quotes { memchr_iter(b'\n', record.as_slice()).count() } else { 0 };
        let is_open = has_quotes && memchr_iter(b'"', record.as_slice()).count() % 2 == 1;
        if is_open || inner > 0 && !rules.is_multiline {
            refuse!("a quote on line {line} does not close there");
        }
        if record.len() > width && record.iter().skip(width).any(|cell| !bare(cell).is_empty()) {
            refuse!(
                "line {line} has more cells than the table's {width} columns; if commas separate \
                 the cells, they cannot also be the decimal mark"
            );
        }
        if record.as_slice().first().is_some_and(u8::is_ascii_digit) || !is_empty(&record, width) {
            rows.add(Some(&record), line)?;
        } else if record.len() > 1 || width == 1 {
            rows.add(None, line)?;
        }
        (line, position) = (line + 1 + inner, reader.position() as usize);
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
fn is_empty(record: &ZeroCopyByteRecord, width: usize) -> bool {
    let is_quoted = width == 1 && memchr(b'"', record.as_slice()).is_some();
    !is_quoted && record.iter().all(|cell| bare(cell).is_empty())
}

/// Puts each row's cells into their columns.
struct Gatherer<'a> {
    request: &'a Request,
    keeps_empty: bool,
    numbers: Vec<Numbers>,
    columns: Columns,
    first_empty: Option<usize>,
}

impl<'a> Gatherer<'a> {
    fn new(request: &'a Request, rules: Rules, most_rows: usize) -> Result<Self> {
        let mut numbers = Vec::new();
        numbers.resize_with(request.numeric.len(), Numbers::default);
        for column in &mut numbers {
            column.values.try_reserve_exact(most_rows)?;
        }
        let (keeps_empty, columns) = (rules.keeps_empty, Columns::empty(request));
        Ok(Self { request, keeps_empty, numbers, columns, first_empty: None })
    }

    /// Adds a row, or notes an empty one.
    #[inline(always)]
    fn add(&mut self, record: Option<&ZeroCopyByteRecord>, line: usize) -> Result<()> {
        if record.is_none() {
            self.first_empty.get_or_insert(line);
            if !self.keeps_empty {
                return Ok(());
            }
        }
        let row = self.columns.rows;
        self.columns.lines.push(row, line);
        let cell = |place: usize| record.and_then(|record| record.get(place)).unwrap_or_default();
        for (column, &place) in self.numbers.iter_mut().zip(&self.request.numeric) {
            column.push(line, cell(place));
        }
        for (column, &place) in self.columns.texts.iter_mut().zip(&self.request.textual) {
            let text = bare(cell(place));
            if cell(place).trim_ascii().starts_with(b"\"") && text.contains('"') {
                column.push(row, text.replace("\"\"", "\""))?;
            } else {
                column.push(row, text)?;
            }
        }
        self.columns.rows += 1;
        Ok(())
    }

    /// Adds the next rows of a `text` that has one on each line, from `first_line` on.
    fn add_block(&mut self, text: &[u8], block: &Block, first_line: usize) -> Result<()> {
        let first = self.columns.rows;
        self.columns.lines.push(first, first_line + first);
        for (column, &place) in self.numbers.iter_mut().zip(&self.request.numeric) {
            column.extend(text, first_line + first, block.rows, |row| block.cell(row, place));
        }
        for (column, &place) in self.columns.texts.iter_mut().zip(&self.request.textual) {
            let cell_in = |row| &text[block.cell(row, place)];
            for row in (0..block.rows).filter(|&row| row == 0 || cell_in(row) != cell_in(row - 1)) {
                column.push(first + row, bare(cell_in(row)))?;
            }
        }
        self.columns.rows += block.rows;
        Ok(())
    }

    fn finish(self, next_line: usize) -> Result<Found> {
        let Self { request, numbers, mut columns, first_empty, .. } = self;
        let mut marks = DecimalMarks::default();
        for ((found, column), &place) in
            numbers.into_iter().zip(&mut columns.numbers).zip(&request.numeric)
        {
            *column = found.values;
            match found.first_word.map(|word| word.as_word_in(&request.names[place])) {
                None => marks.join(found.marks),
                Some(message) if request.may_hold_words.contains(&place) => {
                    columns.first_words.push((place, message));
                }
                Some(message) => return Err(Error::Malformed(message)),
            }
        }
        Ok(Found { columns, marks, first_empty, next_line })
    }
}
