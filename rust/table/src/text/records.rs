//! Tables of labels and features, whose cells hold users' text as well as numbers.

use itertools::Itertools;
use regex::regex;

use super::footer::is_cut_short;
use crate::cells::{cells_of, is_missing, is_number, number_of};
use crate::columns::{Request, Runs};
use crate::message::quoted;
use crate::numbers::{ambiguous_comma, may_group_thousands};
use crate::split::{Rules, split};
use crate::{ReadOptions, Result};

/// Whole numbers of up to so many signs are exact as floats too.
const LONGEST_INTEGER: usize = 15;

/// What a column of such a table is known to hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// Numbers, and a word among them is an error.
    Numbers,
    /// Numbers unless it holds a word, as a label can have a feature's name.
    LikelyNumbers,
    /// Text, even where it is digits.
    Text,
    /// Numbers if all its cells are, and else text.
    Either,
}

/// A column's cells. A missing one is `None` or NaN.
#[allow(missing_docs, reason = "the names say what they hold")]
pub enum RecordCells {
    Floats(Vec<f64>),
    Integers(Vec<Option<i64>>),
    Texts(Vec<Option<String>>),
}

/// The columns that have a title, and each row's line.
pub struct Records {
    /// In the order of their titles.
    pub columns: Vec<RecordCells>,
    /// In the file.
    pub lines: Vec<usize>,
}

/// Reads the lines below a header, the first of which has the number `first_line`.
pub fn read_records(
    body: &str,
    first_line: usize,
    separator: char,
    titles: &[(String, Content)],
    options: &ReadOptions,
) -> Result<Records> {
    let titled = titles.iter().positions(|(title, _)| !title.is_empty()).collect_vec();
    let (numeric, textual) = titled.iter().partition(|&&place| titles[place].1 == Content::Numbers);
    let names = titles.iter().map(|(title, _)| title.clone()).collect();
    let request = Request { names, numeric, textual, ..Request::default() };

    let unfinished_line = body.rsplit('\n').next().unwrap_or_default();
    if !request.numeric.is_empty() && !unfinished_line.trim().is_empty() {
        let lacks_cells = titled.last() >= Some(&cells_of(unfinished_line, separator).len());
        let ends_in_number =
            matches!(titles.last(), Some((_, Content::Numbers | Content::LikelyNumbers)));
        if lacks_cells || (ends_in_number && is_cut_short(body, separator)) {
            refuse!("its last line, {}, is cut short", first_line + body.matches('\n').count());
        }
    }
    let rules = Rules { separator, keeps_empty: false, is_multiline: true };
    let found = split(body, first_line, &request, rules)?;
    let rows = found.columns.rows;
    if rows == 0 {
        refuse!("it has no rows below its header");
    }
    found.marks.check(separator, options)?;

    let comma_is_decimal = separator == ';' || options.decimal == Some(',');
    let numbers = found.columns.numbers.into_iter().map(RecordCells::Floats);
    let mut columns = request.numeric.iter().zip(numbers).collect_vec();
    for (place, runs) in request.textual.iter().zip(&found.columns.texts) {
        let (title, content) = &titles[*place];
        let cells = runs.per_row(rows);
        let column = match content {
            Content::Text => RecordCells::Texts(
                cells.map(|cell| (!cell.is_empty()).then(|| cell.into())).collect(),
            ),
            _ if holds_numbers(title, runs, comma_is_decimal, options)? => as_numbers(runs, rows),
            _ => RecordCells::Texts(cells.map(word_of).collect()),
        };
        columns.push((place, column));
    }
    columns.sort_by_key(|&(place, _)| place);
    Ok(Records {
        columns: columns.into_iter().map(|(_, cells)| cells).collect(),
        lines: (0..rows).map(|row| found.columns.lines.of(row)).collect(),
    })
}

fn word_of(cell: &str) -> Option<String> {
    // Among words, as beside "Mild", "None" is a degree of pain.
    (!is_missing(cell) || cell.eq_ignore_ascii_case("none")).then(|| cell.replace('\u{a0}', " "))
}

fn as_numbers(runs: &Runs, rows: usize) -> RecordCells {
    let is_whole = |cell: &String| cell.len() <= LONGEST_INTEGER && cell.parse::<i64>().is_ok();
    if runs.cells.iter().all(|cell| is_missing(cell) || is_whole(cell)) {
        return RecordCells::Integers(runs.per_row(rows).map(|cell| cell.parse().ok()).collect());
    }
    RecordCells::Floats(
        runs.per_row(rows).map(|cell| number_of(cell).unwrap_or(f64::NAN)).collect(),
    )
}

/// Tells numbers from words and codes, and refuses numbers that could be read in two ways.
fn holds_numbers(
    title: &str,
    runs: &Runs,
    comma_is_decimal: bool,
    options: &ReadOptions,
) -> Result<bool> {
    let title = quoted(title);
    let filled = runs.cells.iter().map(String::as_str).filter(|cell| !is_missing(cell));
    let (numbers, words): (Vec<_>, Vec<_>) = filled.unique().partition(|cell| is_number(cell));
    if let Some(word) = words.first() {
        let with_thousands = regex!(r"^[-+]?[1-9][0-9]{0,2}([\s,.'][0-9]{3})+([.,][0-9]+)?$");
        if !numbers.is_empty() && words.iter().all(|word| with_thousands.is_match(word)) {
            let word = quoted(word);
            refuse!(
                "column {title} has {word} among numbers: save it without thousands separators"
            );
        }
        return Ok(false);
    }
    if are_codes(&numbers) {
        return Ok(false);
    }
    let other_mark = if comma_is_decimal { '.' } else { ',' };
    let marked = numbers.iter().filter(|number| number.contains(other_mark)).collect_vec();
    if !marked.is_empty() && marked.iter().all(|number| may_group_thousands(number, other_mark)) {
        let example = quoted(marked[0]);
        if !comma_is_decimal {
            refuse!("column {title} has {example}, {}", ambiguous_comma(options));
        }
        if marked.len() < numbers.len() {
            refuse!(
                "column {title} has {example}, whose point could mark thousands: save it without \
                 thousands separators, or with decimal commas"
            );
        }
    }
    Ok(true)
}

/// The code 007 is not the number 7. Nor is 1.10 the code 1.1, though a whole number may come with
/// or without its decimals.
fn are_codes(numbers: &[&str]) -> bool {
    let has_leading_zero = |cell: &&str| matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let spellings = numbers.iter().map(|cell| cell.replace(',', ".")).unique();
    let fractions = spellings.filter_map(|cell| number_of(&cell)).filter(|x| x.fract().abs() > 0.0);
    numbers.iter().any(has_leading_zero) || !fractions.map(f64::to_bits).all_unique()
}
