//! What ends a table and is no row of it: a line that is cut short, and closing words.

use itertools::Itertools;

use crate::cells::{cells_of, count, is_filled, is_number, is_text};
use crate::message::quoted;

/// The last line is held against so many above it.
const COMPARED_ROWS: usize = 20;
/// Floats that are printed in full vary in length, and so many digits are as good as all.
const ENOUGH_DIGITS: usize = 10;
/// In lines.
const LONGEST_FOOTER: usize = 20;

/// A table's last lines without those, and without empty rows. What is left out is noted.
pub(crate) fn without_footer<'a>(
    mut text: &'a str,
    separator: char,
    notes: &mut Vec<String>,
) -> &'a str {
    let excerpt = |line: &str| quoted(&line.chars().take(60).collect::<String>());
    if is_cut_short(text, separator)
        && let Some((rows, last)) = text.rsplit_once('\n')
    {
        notes.push(format!("its last line, {}, is cut short and left out", excerpt(last)));
        text = rows;
    }
    let mut end = text.len();
    let mut footer = Vec::new();
    for line in text.split_inclusive('\n').rev() {
        if footer.len() > LONGEST_FOOTER {
            break;
        }
        let cells = cells_of(line, separator);
        let has_content = count(&cells, is_filled) > 0;
        let is_gap = line.trim() == "\"\"" || (has_content && count(&cells, is_text) == 0);
        if is_gap || count(&cells, is_number) > 0 {
            if let Some(&top) = footer.last() {
                notes.push(format!("the text below its rows, {}, is left out", excerpt(top)));
            }
            return &text[..end];
        }
        if has_content {
            footer.push(line.trim());
        }
        end -= line.len();
    }
    // So many words are rows, and are refused as such.
    if footer.is_empty() { "" } else { text }
}

/// Whether the last line has no end, and fewer cells or digits than any of those before it.
pub(crate) fn is_cut_short(text: &str, separator: char) -> bool {
    if text.ends_with('\n') {
        return false;
    }
    let mut rows = text.rsplit('\n').map(|line| cells_of(line, separator));
    let Some(last_row) = rows.next() else { return false };
    let rows = rows.take(COMPARED_ROWS).filter(|row| count(row, is_number) > 0).collect_vec();
    if rows.len() < 3 {
        return false;
    }
    if rows.iter().all(|row| last_row.len() < row.len()) {
        return true;
    }
    let place = last_row.len() - 1;
    let (cell, above) =
        (&last_row[place], rows.iter().filter_map(|row| row.get(place)).collect_vec());
    if count(&above, is_number) < above.len().max(1) {
        return false;
    }
    if is_text(cell) {
        return cell.ends_with(['e', 'E', '+', '-']); // A number can be cut within its exponent.
    }
    if !is_number(cell) {
        return cell.is_empty(); // A word such as NA is whole.
    }
    // Whole numbers can only be told by their length.
    let digits =
        if above.iter().any(|number| decimals(number) > 0) { decimals } else { whole_digits };
    let fewest = above.iter().map(|number| digits(number)).fold(ENOUGH_DIGITS, usize::min);
    cell.ends_with(|last: char| last.is_ascii_digit() || ".,".contains(last))
        && digits(cell) < fewest
}

fn decimals(number: &str) -> usize {
    number.split_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len())
}

fn whole_digits(number: &str) -> usize {
    let whole = number.split_once(['.', ',']).map_or(number, |(whole, _)| whole);
    whole.trim_start_matches(['+', '-', '−']).len()
}
