//! What one line's cells hold.

/// What spreadsheets, R, pandas, databases and BIDS write for a missing value, in any letter case.
const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"];
/// No number with a decimal comma is longer, in bytes.
const LONGEST_NUMBER: usize = 64;

/// Splits one line, and strips its cells of spaces and quotes.
pub fn cells_of(line: &str, separator: char) -> Vec<String> {
    let mut cells = Vec::new();
    let mut cell = String::new();
    let mut is_quoted = false;
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            // Within quotes, two stand for one.
            '"' if is_quoted => match letters.next_if_eq(&'"') {
                Some(quote) => cell.push(quote),
                None => is_quoted = false,
            },
            '"' if cell.is_empty() => is_quoted = true,
            _ if letter == separator && !is_quoted => {
                cells.push(cell.trim().to_owned());
                cell.clear();
            }
            ' ' if cell.is_empty() => {}
            _ => cell.push(letter),
        }
    }
    cells.push(cell.trim().to_owned());
    cells
}

/// The number in a cell, with either decimal mark and either minus sign.
pub fn number_of(cell: &str) -> Option<f64> {
    let (sign, digits) = cell.strip_prefix('−').map_or((1.0, cell), |rest| (-1.0, rest));
    let Some(comma) = digits.find(',') else {
        return fast_float2::parse(digits).ok().map(|value: f64| sign * value);
    };
    let mut buffer = [0; LONGEST_NUMBER];
    let with_point = buffer.get_mut(..digits.len())?;
    with_point.copy_from_slice(digits.as_bytes());
    with_point[comma] = b'.';
    fast_float2::parse(with_point).ok().map(|value: f64| sign * value)
}

/// Whether a cell is a number.
pub(crate) fn is_number(cell: &str) -> bool {
    number_of(cell).is_some()
}

/// Whether a cell is empty, or has a word for a missing value.
pub(crate) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell is neither a number nor missing.
pub(crate) fn is_text(cell: &str) -> bool {
    !is_missing(cell) && !is_number(cell)
}

/// How many of the cells pass a test.
pub(crate) fn count(cells: &[impl AsRef<str>], test: impl Fn(&str) -> bool) -> usize {
    cells.iter().filter(|cell| test(cell.as_ref())).count()
}

/// Whether a cell has any content.
pub(crate) fn is_filled(cell: &str) -> bool {
    !cell.is_empty()
}
