//! Cells as numbers.

/// A line's number and a cell's text.
pub type Example = Option<(u64, String)>;

/// What spreadsheets, R, pandas, databases and BIDS write for a missing value, in any letter case.
pub const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"];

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
    #[inline(always)]
    pub(crate) fn push(&mut self, line: u64, cell: &[u8]) {
        let value = match fast_float2::parse(cell) {
            Ok(value) => {
                if self.first_point.is_none() && cell.contains(&b'.') {
                    note(&mut self.first_point, line, cell);
                }
                value
            }
            Err(_) => self.parse_unusual(line, bare(cell)),
        };
        self.values.push(value);
    }

    fn parse_unusual(&mut self, line: u64, cell: &[u8]) -> f64 {
        let (sign, digits) =
            cell.strip_prefix("−".as_bytes()).map_or((1.0, cell), |rest| (-1.0, rest));
        let mut plain = [0; 64];
        let plain = plain.get_mut(..digits.len()).map_or(digits, |plain| {
            plain
                .iter_mut()
                .zip(digits)
                .for_each(|(out, &b)| *out = if b == b',' { b'.' } else { b });
            plain
        });
        if let Ok(value) = fast_float2::parse::<f64, _>(plain) {
            if let Some(comma) = digits.iter().position(|&byte| byte == b',') {
                note(&mut self.first_comma, line, cell);
                self.comma_is_decimal |=
                    !may_group_thousands(&digits[..comma], &digits[comma + 1..]);
            } else if digits.contains(&b'.') {
                note(&mut self.first_point, line, cell);
            }
            return sign * value;
        }
        if !MISSING.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell)) {
            note(&mut self.first_text, line, cell);
        }
        f64::NAN
    }
}

fn note(example: &mut Example, line: u64, cell: &[u8]) {
    example
        .get_or_insert_with(|| (line, String::from_utf8_lossy(&cell[..cell.len().min(80)]).into()));
}

fn may_group_thousands(before: &[u8], after: &[u8]) -> bool {
    let before = before.strip_prefix(b"-").or(before.strip_prefix(b"+")).unwrap_or(before);
    (1..=3).contains(&before.len()) && before[0] != b'0' && after.len() == 3
}

/// Strips spaces, and quotes with the spaces inside them.
pub(crate) fn bare(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', quoted @ .., b'"'] => quoted.trim_ascii(),
        cell => cell,
    }
}
