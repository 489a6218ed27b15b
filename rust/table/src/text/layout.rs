//! Finds the separator and the first row of a table of samples.

use std::borrow::Cow;

use itertools::Itertools;
use regex::regex;

use super::header::stated_unit;
use crate::cells::{cells_of, count, is_filled, is_missing, is_number, is_text};
use crate::message::{grouped, quoted};
use crate::names::titles::is_unit;
use crate::{ReadOptions, Result};

/// The most columns that a recording may have.
pub const MOST_COLUMNS: usize = 4096;
/// So many rows show what a table's columns hold.
pub const SAMPLED_ROWS: usize = 12;
/// The first few of them tell the separator, and which columns hold text.
pub(crate) const FIRST_ROWS: usize = 5;
/// With more columns than this and only a few lines, the samples run along the rows.
const MANY_COLUMNS: usize = 100;

/// What can be seen of a table before its rows are read.
#[derive(Default)]
pub struct Preview {
    /// The rows above the samples that are not blank.
    pub head: Vec<Vec<String>>,
    /// A few rows that follow each other.
    pub sample: Vec<Vec<String>>,
    /// For each column of the sample, whether it mostly holds text.
    pub textual: Vec<bool>,
}

impl Preview {
    /// The sample's cells in a column. A row that ends before it has none.
    pub(crate) fn cells(&self, place: usize) -> Vec<&str> {
        self.sample.iter().filter_map(|row| row.get(place)).map(String::as_str).collect()
    }

    pub(crate) fn is_textual(&self, place: usize) -> bool {
        self.textual.get(place) == Some(&true)
    }
}

/// Where a text's rows start, and what separates their cells.
#[derive(Clone, Copy)]
pub struct Layout {
    /// A space stands for any number of them.
    pub separator: char,
    /// The lines above the first row.
    pub header_lines: usize,
}

impl Layout {
    /// Lines with one sign between their cells, which is a tab in place of spaces.
    pub(crate) fn delimited(self, lines: &str) -> (Cow<'_, str>, char) {
        if self.separator != ' ' {
            return (lines.into(), self.separator);
        }
        let mut with_tabs = String::with_capacity(lines.len());
        for line in lines.split_inclusive('\n') {
            let words = line.trim_start_matches(['#', ' ']).split(' ');
            for (place, word) in words.filter(|word| !word.is_empty()).enumerate() {
                // A unit stays with its title.
                let is_unit = word.starts_with(['(', '['])
                    && with_tabs.ends_with(|last: char| last.is_alphanumeric() || last == '_');
                if place > 0 && !is_unit {
                    with_tabs.push('\t');
                }
                with_tabs.push_str(word);
            }
            // A space after the last cell of a file shows that it is whole.
            if line.ends_with(' ') {
                with_tabs.push('\t');
            }
        }
        (with_tabs.into(), '\t')
    }

    /// One line's cells.
    pub(crate) fn cells_in(self, line: &str) -> Vec<String> {
        let (line, mark) = self.delimited(line);
        cells_of(&line, mark)
    }
}

/// The first few lines that have a digit.
pub(crate) fn rows_with_digits(text: &str) -> Vec<&str> {
    let rows = text.split('\n').filter(|line| line.bytes().any(|byte| byte.is_ascii_digit()));
    rows.map(|line| line.trim_matches(' ')).take(SAMPLED_ROWS).collect()
}

/// Such lines from the middle of a text, which shows what its rows are like whatever is above.
pub(crate) fn middle_rows(text: &str) -> Vec<&str> {
    let middle =
        memchr::memrchr(b'\n', &text.as_bytes()[..text.len() / 2]).map_or(0, |end| end + 1);
    let rows = rows_with_digits(&text[middle..]);
    if rows.is_empty() { rows_with_digits(text) } else { rows }
}

/// Whether a sheet, as text with tabs, holds samples and not notes.
pub fn has_rows_of_numbers(start: &str) -> bool {
    count(&rows_with_digits(start), |line| line.split('\t').any(is_number)) >= SAMPLED_ROWS - 3
}

/// Divides a text into its head and its rows, which look like the `sample`. `known_titles` is the
/// number of columns that are named elsewhere, so that the text has no titles.
pub(crate) fn find_layout(
    start: &str,
    sample: &[&str],
    known_titles: Option<usize>,
    options: &ReadOptions,
) -> Result<(Layout, Preview)> {
    if start.trim().is_empty() {
        refuse!("it is empty");
    }
    let Some(last_sampled) = sample.last() else { refuse!("it has no rows of numbers") };
    let first_line = start.lines().next().unwrap_or_default();
    let stated = stated_separator(first_line);
    let separator = stated
        .filter(|&mark| sample[0].contains(mark))
        .unwrap_or_else(|| separator_of(&sample[..sample.len().min(FIRST_ROWS)], first_line));
    require_upright(start, sample, separator)?;
    let may_be_titled = known_titles.is_none();
    let (layout, preview) = split_at_first_row(start, sample, separator, may_be_titled)?;

    let is_one_number =
        |line: &&str| regex!("^(?i:[-+]?[0-9]+(,[0-9]+(e[-+]?[0-9]+)?)?|nan)$").is_match(line);
    if separator != ',' || stated.is_some() || !sample.iter().all(is_one_number) {
        return Ok((layout, preview));
    }
    let is_one_column = match (known_titles, preview.head.last(), options.decimal) {
        (Some(titles), _, _) => titles == 1,
        (_, Some(titles), _) => titles.len() == 1 || stated_unit(titles).is_some(),
        (_, _, Some(mark)) => mark == ',',
        _ => refuse!(
            "{} could be two columns or one with a decimal comma: add a header, or set {}",
            quoted(last_sampled),
            options.interface.setting("decimal")
        ),
    };
    if is_one_column {
        return split_at_first_row(start, sample, ';', may_be_titled);
    }
    Ok((layout, preview))
}

/// The separator in a line such as `sep=;`, which Excel heeds.
fn stated_separator(line: &str) -> Option<char> {
    regex!(r#"^"?(?i:sep)=([\t -~])"?\n?$"#).captures(line)?[1].chars().next()
}

fn separator_of(sample: &[&str], first_line: &str) -> char {
    let separates = |mark| 2 * count(sample, |line| has_outside_quotes(line, mark)) > sample.len();
    // Commas can also be decimal marks and spaces padding, so the order matters.
    if let Some(mark) = ['\t', ';', '|'].into_iter().find(|&mark| separates(mark)) {
        return mark;
    }
    // Titles with a letter after a comma show that the spaces lie within the cells.
    let commas = |line: &str| line.matches(',').count();
    let has_comma_titles =
        first_line.split(',').skip(1).any(|title| title.starts_with(char::is_alphabetic))
            && sample.iter().all(|line| commas(line) == commas(first_line));
    let is_whole_cell = |word: &str| {
        let is_time_of_day = || regex!("^[0-9]+:[0-9]{2}:[0-9]{2}([.][0-9]+)?$").is_match(word);
        (is_number(word.trim_matches('"')) && !word.ends_with(','))
            || is_missing(word)
            || is_time_of_day()
    };
    let mut words = sample.iter().flat_map(|line| line.split_whitespace());
    if separates(' ') && !has_comma_titles && words.all(is_whole_cell) {
        return ' ';
    }
    if separates(',') {
        return ',';
    }
    if has_spaced_titles(sample, first_line) { ' ' } else { '\t' }
}

/// Whether the first line has a title for each word of the rows, some of which are dates or text.
fn has_spaced_titles(sample: &[&str], first_line: &str) -> bool {
    let spaced = Layout { separator: ' ', header_lines: 0 };
    let titles = spaced.cells_in(first_line.trim());
    // In "5 kOhm", the unit is no cell of its own.
    let fits = |cells: Vec<String>| cells.len() == titles.len() && count(&cells, is_unit) == 0;
    titles.len() > 1
        && count(&titles, is_text) == titles.len()
        && sample.iter().all(|line| fits(spaced.cells_in(line)))
}

/// Whether a line has a sign that is not within a quoted cell, whatever its separator.
fn has_outside_quotes(line: &str, mark: char) -> bool {
    let (mut is_quoted, mut may_open) = (false, true);
    for sign in line.chars() {
        if sign == '"' && (is_quoted || may_open) {
            // Of two quotes that stand for one, the first closes and the second opens again.
            (is_quoted, may_open) = (!is_quoted, true);
        } else if sign == mark && !is_quoted {
            return true;
        } else {
            may_open = ",;\t| ".contains(sign);
        }
    }
    false
}

/// Refuses a table whose samples run along its rows.
fn require_upright(start: &str, sample: &[&str], separator: char) -> Result<()> {
    let width = sample.iter().map(|line| line.split(separator).count()).max().unwrap_or_default();
    let advice = "save each signal as a column";
    if width > MOST_COLUMNS {
        let (width, most) = (grouped(width), grouped(MOST_COLUMNS));
        refuse!("it has {width} columns, and a recording may have {most}: {advice}");
    }
    if width > MANY_COLUMNS && start.trim().lines().nth(FIRST_ROWS).is_none() {
        refuse!("it has {} columns and hardly any rows: {advice}", grouped(width));
    }
    Ok(())
}

fn split_at_first_row(
    start: &str,
    sample: &[&str],
    separator: char,
    may_be_titled: bool,
) -> Result<(Layout, Preview)> {
    let layout = Layout { separator, header_lines: 0 };
    let cells_in = |line: &str| layout.cells_in(line);
    let sample = sample.iter().map(|line| cells_in(line)).collect_vec();
    let textual = textual_columns(&sample[..sample.len().min(FIRST_ROWS)]);
    let width = textual.len();
    let mut head: Vec<Vec<String>> = Vec::new();
    let mut first_gap_row = None;
    let mut lines = start.lines().enumerate();
    while let Some((number, line)) = lines.next() {
        // Among spaces, a hash only stands before the first title or number.
        let is_comment = line.starts_with("# ") && separator != ' ';
        let cells = cells_in(if is_comment { line.trim_start_matches(['#', ' ']) } else { line });
        let values = cells.iter().zip(&textual).filter(|&(_, &is_textual)| !is_textual);
        let values = values.map(|(cell, _)| cell).collect_vec();
        let (numbers, words) = (count(&values, is_number), count(&values, is_text));

        let is_titles = may_be_titled && head.is_empty() && width > 1 && counts_up(&cells);
        // A setting has one number, and closely below it is a title for each of several columns.
        let is_setting = may_be_titled
            && numbers == 1
            && textual.iter().filter(|&&is_textual| !is_textual).count() > 1
            && lines.clone().take(4).any(|(_, below)| count(&cells_in(below), is_text) >= width);
        let is_below_titles = head.last().is_some_and(|titles| are_titles(titles, width));
        let is_row = numbers > words || (is_below_titles && is_row_with_notes(&cells, &sample));
        if is_row && !(is_comment || is_titles || is_setting) {
            let header_lines = first_gap_row.unwrap_or(number);
            return Ok((Layout { header_lines, ..layout }, Preview { head, sample, textual }));
        }
        // A row of gaps, or one with a stray word, holds samples unless a header follows it.
        let may_be_row = match head.last() {
            Some(_) => is_below_titles,
            None if may_be_titled => count(&cells, is_filled) > 0 && count(&cells, is_text) == 0,
            None => words == 0,
        };
        if may_be_row && cells.len() >= width && numbers == words && !line.trim().is_empty() {
            first_gap_row.get_or_insert(number);
        } else if count(&cells, is_filled) > 0 && stated_separator(line).is_none() && !is_rule(line)
        {
            head.push(with_other_separator(&cells, width).unwrap_or(cells));
            first_gap_row = None;
        }
    }
    refuse!("it has no row of numbers in its first megabyte")
}

fn are_titles(cells: &[String], width: usize) -> bool {
    cells.len() >= width && count(cells, is_number) == 0
}

/// Whether a line has its numbers where the sample has, and words only where that has none.
fn is_row_with_notes(cells: &[String], sample: &[Vec<String>]) -> bool {
    let holds_numbers =
        |place| sample.iter().filter_map(|row| row.get(place)).any(|cell: &String| is_number(cell));
    let mut filled = cells.iter().enumerate().filter(|(_, cell)| !is_missing(cell));
    count(cells, is_number) > 0
        && filled.all(|(place, cell)| is_number(cell) == holds_numbers(place))
}

/// For each column up to the last that has content, whether most of its cells are text.
fn textual_columns(rows: &[Vec<String>]) -> Vec<bool> {
    let last_filled = rows.iter().filter_map(|row| row.iter().rposition(|cell| is_filled(cell)));
    let is_textual = |place| {
        let cells = rows.iter().filter_map(|row| row.get(place)).collect::<Vec<&String>>();
        2 * count(&cells, is_text) > rows.len()
    };
    (0..=last_filled.max().unwrap_or_default()).map(is_textual).collect()
}

/// Whether the cells are 0, 1, 2 and so on, as pandas titles columns that have no names.
fn counts_up(cells: &[String]) -> bool {
    let titles = if cells[0].is_empty() { &cells[1..] } else { cells };
    !titles.is_empty()
        && titles.iter().enumerate().all(|(place, title)| *title == place.to_string())
}

/// Whether a line is only drawn, such as `-----`.
fn is_rule(line: &str) -> bool {
    regex!(r"^[-=_*+| ]*[-=_*]{4}[-=_*+|,;\s]*$").is_match(line)
}

/// The titles in a line that has another separator than its rows.
fn with_other_separator(cells: &[String], width: usize) -> Option<Vec<String>> {
    let [line] = cells else { return None };
    ['|', '\t', ';']
        .into_iter()
        .map(|mark| cells_of(line, mark))
        .find(|titles| titles.len() == width)
}
