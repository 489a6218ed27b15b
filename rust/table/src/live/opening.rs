//! The first lines, which tell whether each line names its signal or the lines are a table.

use std::collections::HashSet;

use super::ModelSignal;
use super::named_lines::{NamedLines, signal_meant_by};
use super::table_lines::TableLines;
use crate::cells::{is_number, is_text};
use crate::text::layout::{FIRST_ROWS, SAMPLED_ROWS};
use crate::{ReadOptions, Result};

/// The bytes that may come before a table's rows, as in a file.
const LONGEST_HEADER: usize = 1 << 20;
/// And the lines of words, as a slow sensor would take hours to send that much.
const MOST_WORDED_LINES: usize = 200;

/// The lines that have come while their layout is not known.
#[derive(Default)]
pub(super) struct Opening {
    pub lines: String,
    line_count: usize,
    worded_lines: usize,
    /// The last few lines that look like rows.
    rows: Vec<String>,
    /// Whether a line is more than a name and its samples. Until then they can be either signals
    /// that the model does not need, or the settings above a table.
    may_be_table: bool,
    /// The places of the signals that lines have started with.
    named_signals: HashSet<usize>,
    /// The lines above the first that starts with a name: a greeting, or the end of a cut line.
    pub lines_above_names: Option<usize>,
}

impl Opening {
    /// Takes a line, and tells whether the layout can now be known.
    pub fn add(&mut self, line: &str, signals: &[ModelSignal], options: &ReadOptions) -> bool {
        self.lines.extend([line, "\n"]);
        self.line_count += 1;
        if line.trim().is_empty() {
            return self.lines.len() > LONGEST_HEADER;
        }
        if self.shows_named_lines(line, signals, options) {
            self.may_be_table = false;
            return true;
        }
        let is_row = self.note_row(line);
        // A slow signal's first window must not wait for rows that can tell nothing more.
        let is_plain = is_row
            && self.may_be_table
            && self.rows.len() == FIRST_ROWS
            && self.table(signals, options).is_ok_and(|table| table.is_plain);
        is_plain
            || self.rows.len() == SAMPLED_ROWS
            || self.worded_lines > MOST_WORDED_LINES
            || self.lines.len() > LONGEST_HEADER
    }

    /// Whether the lines so far are to be read as a table.
    pub fn is_table(&self) -> bool {
        self.may_be_table
    }

    /// Understands the lines so far as a table.
    pub fn table(&self, signals: &[ModelSignal], options: &ReadOptions) -> Result<TableLines> {
        TableLines::new(&self.lines, &self.rows, signals, options)
    }

    /// A line that names a signal shows that. Below other text it must come twice, as a setting
    /// can be named like a signal too.
    fn shows_named_lines(
        &mut self,
        line: &str,
        signals: &[ModelSignal],
        options: &ReadOptions,
    ) -> bool {
        let named = NamedLines::name_in(line, options);
        self.may_be_table |= named.is_none();
        // Lines such as "EDA=5" count too, so that they are refused for what they are.
        let joined = || {
            let (name, sample) = line.split_once([':', '='])?;
            (is_text(name) && is_number(sample.trim())).then(|| (name.into(), 1))
        };
        let Some((name, samples)) = named.or_else(joined) else { return false };
        self.lines_above_names.get_or_insert(self.line_count - 1);
        let Some((place, _)) = signal_meant_by(&name, signals, options) else { return false };
        if !self.may_be_table {
            return true;
        }
        samples == signals[place].axes && !self.named_signals.insert(place)
    }

    /// Keeps a line that looks like a row, and tells whether it does.
    fn note_row(&mut self, line: &str) -> bool {
        let words = || line.split(['\t', ';', '|', ',', ' ', '"']);
        let has_digits = |word: &str| word.contains(|sign: char| sign.is_ascii_digit());
        let has_words = words().any(|word| is_text(word) && !has_digits(word));
        // Beside words, "nan" may be a title.
        let is_sample = |word: &str| is_number(word) && (has_digits(word) || !has_words);
        let is_row = !line.starts_with('#') && words().any(is_sample);
        if is_row {
            self.rows.push(line.trim_matches(' ').into());
        } else if has_words {
            self.rows.clear(); // Numbers above these words were settings.
            self.worded_lines += 1;
        }
        is_row
    }
}
