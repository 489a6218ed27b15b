//! Columns of cells as numbers, and the decimal mark that they use.

use std::ops::Range;

use regex::regex;

use crate::cells::{is_missing, number_of};
use crate::message::quoted;
use crate::short_decimal::{BATCH, Cells};
use crate::{ReadOptions, Result};

/// A cell that a message can point to.
#[derive(Clone)]
pub(crate) struct Example {
    line: usize,
    cell: String,
}

impl Example {
    fn new(line: usize, cell: &str) -> Self {
        Self { line, cell: cell.chars().take(80).collect() }
    }

    /// Says that the cell is a word in this column of numbers.
    pub fn as_word_in(&self, column: &str) -> String {
        let (column, cell) = (quoted(column), quoted(&self.cell));
        format!("line {}, column {column}: {cell} is not a number", self.line)
    }
}

impl std::fmt::Display for Example {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "line {} has {}", self.line, quoted(&self.cell))
    }
}

/// One column read as numbers, with either decimal mark.
#[derive(Default)]
pub(crate) struct Numbers {
    /// One for each row.
    pub values: Vec<f64>,
    /// The first cell that is not a number. It is read as NaN.
    pub first_word: Option<Example>,
    pub marks: DecimalMarks,
}

impl Numbers {
    #[inline(always)]
    pub fn push(&mut self, line: usize, cell: &[u8]) {
        let value = self.parse(line, cell);
        self.values.push(value);
    }

    /// Takes a cell of each of some `rows` of a text, which follow each other from `first_line` on.
    pub fn extend(
        &mut self,
        text: &[u8],
        first_line: usize,
        rows: usize,
        cell_in: impl Fn(usize) -> Range<usize>,
    ) {
        if !Cells::are_worthwhile() {
            return (0..rows).for_each(|row| self.push(first_line + row, &text[cell_in(row)]));
        }
        let (mut cells, mut values) = (Cells::default(), [0.0; BATCH]);
        for first in (0..rows).step_by(BATCH) {
            let count = BATCH.min(rows - first);
            (0..count).for_each(|number| cells.set(number, text, cell_in(first + number)));
            // The first point has to be noted.
            cells.parse(self.marks.first_point.is_some(), &mut values);
            if values[..count].iter().fold(false, |any, value| any | value.is_nan()) {
                for (value, row) in values[..count].iter_mut().zip(first..) {
                    if value.is_nan() {
                        *value = self.parse(first_line + row, &text[cell_in(row)]);
                    }
                }
            }
            self.values.extend_from_slice(&values[..count]);
        }
    }

    #[inline(always)]
    fn parse(&mut self, line: usize, cell: &[u8]) -> f64 {
        match fast_float2::parse(cell) {
            Ok(value) => {
                if self.marks.first_point.is_none() && cell.contains(&b'.') {
                    self.marks.note(line, bare(cell));
                }
                value
            }
            Err(_) => self.parse_unusual(line, bare(cell)),
        }
    }

    fn parse_unusual(&mut self, line: usize, cell: &str) -> f64 {
        if let Some(value) = number_of(cell) {
            self.marks.note(line, cell);
            return value;
        }
        if !is_missing(cell) {
            self.first_word.get_or_insert_with(|| Example::new(line, cell));
        }
        f64::NAN
    }
}

/// The decimal marks that a table's numbers have had so far.
#[derive(Clone, Default)]
pub(crate) struct DecimalMarks {
    first_point: Option<Example>,
    first_comma: Option<Example>,
    /// Whether some comma cannot be a thousands separator.
    comma_is_decimal: bool,
}

impl DecimalMarks {
    fn note(&mut self, line: usize, number: &str) {
        if number.contains(',') {
            self.first_comma.get_or_insert_with(|| Example::new(line, number));
            self.comma_is_decimal = self.comma_is_decimal || !may_group_thousands(number, ',');
        } else if number.contains('.') {
            self.first_point.get_or_insert_with(|| Example::new(line, number));
        }
    }

    /// Adds those of another column, or of later rows.
    pub fn join(&mut self, other: Self) {
        self.first_point = self.first_point.take().or(other.first_point);
        self.first_comma = self.first_comma.take().or(other.first_comma);
        self.comma_is_decimal |= other.comma_is_decimal;
    }

    /// Refuses two marks, and a comma that could group thousands.
    pub fn check(&self, separator: char, options: &ReadOptions) -> Result<()> {
        match (&self.first_point, &self.first_comma, options.decimal) {
            (Some(point), Some(comma), _) => refuse!(
                "{point} and {comma}: save it with one decimal mark and no thousands separators"
            ),
            (Some(wrong), _, Some(mark @ ',')) | (_, Some(wrong), Some(mark @ '.')) => refuse!(
                "{wrong}, but the decimal mark is '{mark}': save it without thousands separators"
            ),
            // Semicolons separate cells precisely where commas are the decimal mark.
            (_, Some(comma), None) if separator != ';' && !self.comma_is_decimal => {
                refuse!("{comma}, {}", ambiguous_comma(options))
            }
            _ => Ok(()),
        }
    }
}

/// The end of a message on a number such as `1,234`.
pub(crate) fn ambiguous_comma(options: &ReadOptions) -> String {
    let decimal = options.interface.setting("decimal");
    format!("whose comma could mark decimals or thousands: if decimals, set {decimal} to a comma")
}

/// Whether a number is like `1,234`, with this mark.
pub(crate) fn may_group_thousands(number: &str, mark: char) -> bool {
    number.contains(mark) && regex!("^[-+−]?[1-9][0-9]{0,2}[,.][0-9]{3}$").is_match(number)
}

/// Strips spaces, and quotes with the spaces inside them.
pub(crate) fn bare(cell: &[u8]) -> &str {
    let inner = match cell.trim_ascii() {
        [b'"', quoted @ .., b'"'] => quoted.trim_ascii(),
        cell => cell,
    };
    // The text was UTF-8, and was cut only at ASCII characters.
    str::from_utf8(inner).unwrap_or_default()
}
