//! Splits a text table into columns. The caller decides what they mean.

use csv::{ByteRecord, ReaderBuilder};

/// A line's number and a cell's text.
pub type Example = Option<(u64, String)>;

/// What spreadsheets, R, pandas and BIDS write for a missing value. `NaN` parses as a float.
const MISSING: [&str; 6] = ["", "NA", "N/A", "#N/A", "null", "None"];

/// One column read as numbers, with either decimal mark, and what was met on the way.
#[derive(Default)]
pub struct Numbers {
    /// One for each row.
    pub values: Vec<f64>,
    /// The first cell that is not a number. It is read as NaN.
    pub first_text: Example,
    /// The first number with a decimal point.
    pub first_point: Example,
    /// The first number with a comma.
    pub first_comma: Example,
    /// Whether some comma cannot be a thousands separator.
    pub comma_is_decimal: bool,
}

impl Numbers {
    fn push(&mut self, line: u64, cell: &str) {
        let note = |example: &mut Example| {
            example.get_or_insert_with(|| (line, cell.to_owned()));
        };
        let value = if let Ok(value) = cell.parse() {
            if self.first_point.is_none() && cell.contains('.') {
                note(&mut self.first_point);
            }
            value
        } else if MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell)) {
            f64::NAN
        } else if let Ok(value) = cell.replace(',', ".").replace('−', "-").parse() {
            if cell.contains(',') {
                note(&mut self.first_comma);
                self.comma_is_decimal |= !may_group_thousands(cell);
            }
            value
        } else {
            note(&mut self.first_text);
            f64::NAN
        };
        self.values.push(value);
    }
}

fn may_group_thousands(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '−']).split_once(',').is_some_and(|(before, after)| {
        (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    })
}

/// The columns that were asked for.
#[derive(Default)]
pub struct Columns {
    /// Those read as numbers.
    pub numbers: Vec<Numbers>,
    /// Those read as text.
    pub texts: Vec<Vec<String>>,
    /// Each row's line in the file.
    pub lines: Vec<u64>,
    /// The rows that hold separators and nothing else.
    pub empty_rows: Vec<usize>,
}

/// Reads the columns at the places `numeric` and `textual` of rows that have up to `width` cells.
///
/// `rows` starts at line `first_line` of its file, and every line ends in `\n`. Blank lines are
/// skipped.
pub fn split(
    rows: &str,
    first_line: u64,
    separator: u8,
    width: usize,
    numeric: &[usize],
    textual: &[usize],
) -> Result<Columns, String> {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(rows.as_bytes());
    let mut columns = Columns::default();
    columns.numbers.resize_with(numeric.len(), Numbers::default);
    columns.texts.resize(textual.len(), Vec::new());

    let has_quotes = rows.contains('"');
    let mut record = ByteRecord::new();
    while reader.read_byte_record(&mut record).map_err(|error| error.to_string())? {
        let line = first_line + reader.position().line() - 2;
        // A stray quote would swallow the rows after it.
        if has_quotes && record.as_slice().contains(&b'\n') {
            return Err(format!("a quote that opens before line {} spans lines", line + 1));
        }
        let cell = |place| record.get(place).map_or("", bare);
        if (width..record.len()).any(|place| !cell(place).is_empty()) {
            return Err(format!(
                "line {line} has more cells than the table's {width} columns; if commas separate \
                 the cells, they cannot also be the decimal mark"
            ));
        }
        if record.iter().all(|cell| cell.trim_ascii().is_empty()) {
            if record.len() == 1 {
                continue;
            }
            columns.empty_rows.push(columns.lines.len());
        }
        columns.lines.push(line);
        for (column, &place) in columns.numbers.iter_mut().zip(numeric) {
            column.push(line, cell(place));
        }
        for (column, &place) in columns.texts.iter_mut().zip(textual) {
            column.push(cell(place).to_owned());
        }
    }
    Ok(columns)
}

/// Strips spaces, and the quotes that a space after the separator hid from the CSV reader.
fn bare(cell: &[u8]) -> &str {
    let cell = match cell.trim_ascii() {
        [b'"', quoted @ .., b'"'] => quoted,
        cell => cell,
    };
    // The text was UTF-8, and was cut only at ASCII characters.
    str::from_utf8(cell).unwrap_or_default()
}
