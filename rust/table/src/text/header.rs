//! What the rows above the samples say: each column's name and unit, and the rate.

use itertools::Itertools;
use regex::regex;

use super::layout::Preview;
use crate::Result;
use crate::cells::{count, is_filled, number_of};
use crate::message::significant;
use crate::names::choice::distinct;
use crate::names::kinds::kind_of_name;
use crate::names::time_columns::is_named_like_a_clock;
use crate::names::titles::{is_unit, without_brackets};
use crate::names::units::standard_spelling;
use crate::names::{Channel, folded};

/// The name of a file's only signal, if the file gives it none. Any name selects it.
pub const UNNAMED: &str = "signal";
/// The first titles of a Vicon export, which has its bare rate in its second line.
pub(crate) const VICON_COUNTERS: [&str; 2] = ["Frame", "Sub Frame"];

/// The name of a column without a title, beside ones that have one.
pub(crate) fn untitled(place: usize) -> String {
    format!("column {}", place + 1)
}

/// The unit in a row such as `Unit,µV`, which ends a header of settings above one column.
pub(crate) fn stated_unit(row: &[String]) -> Option<String> {
    let setting = regex!("(?i)^(?:units?|einheit|unité|unidad|unità|eenheid) ?[,;:=] ?([^,;]+)$");
    Some(setting.captures(&row.join(","))?[1].into())
}

impl Preview {
    /// Each column's name, and its unit or nothing.
    pub(crate) fn channels(&self) -> Result<Vec<Channel>> {
        let width = self.textual.len();
        let last_row = self.head.last().map_or(&[][..], Vec::as_slice);
        if let Some(unit) = stated_unit(last_row).filter(|_| width == 1) {
            // The setting above it can name the signal, as "Lead,Lead I" does.
            let setting = self.head[self.head.len().saturating_sub(2)].join(",");
            let name = setting.rsplit([',', ';', ':']).next().unwrap_or_default().trim();
            return Ok(vec![Channel::new(
                if kind_of_name(name).is_some() { name } else { UNNAMED },
                unit,
            )]);
        }
        match self.head.iter().filter(|row| row.len() >= width).collect_vec()[..] {
            [.., titles, units] if is_units_row(units, titles) => self.titled(titles, units),
            _ if last_row.len() >= width => self.titled(last_row, &[]),
            _ if count(last_row, is_filled) > 1 => refuse!(
                "its header names {} columns, but its rows have {width} cells; title each, and use \
                 no commas both between cells and as the decimal mark",
                last_row.len()
            ),
            _ if width == 1 => Ok(vec![Channel::new(UNNAMED, "")]),
            _ => Ok((1..=width).map(|number| Channel::new(number.to_string(), "")).collect()),
        }
    }

    fn titled(&self, mut titles: &[String], units: &[String]) -> Result<Vec<Channel>> {
        while titles.len() > self.textual.len()
            && let [others @ .., last] = titles
            && last.is_empty()
        {
            titles = others;
        }
        // Rows may end before a column of marks or notes. Else nothing tells which title has no cells.
        let cells = self.sample.iter().map(Vec::len).max().unwrap_or_default();
        if titles.len() > cells
            && (titles[0].ends_with(['=', ':'])
                || titles[cells..].iter().any(|title| kind_of_name(title).is_some()))
        {
            refuse!(
                "its header names {} columns, but its rows have {cells} cells: give each column one \
                 title",
                titles.len()
            );
        }
        let (mut names, mut found_units) = (Vec::new(), Vec::new());
        for (place, title) in titles.iter().enumerate() {
            let Channel { name, unit } = Channel::of_title(title);
            let candidates = [name, title.clone()];
            names.push(
                candidates
                    .into_iter()
                    .find(|name| is_filled(name))
                    .unwrap_or_else(|| untitled(place)),
            );
            let below = units.get(place).map_or("", |cell| without_brackets(cell));
            // A dash in the row of units does not take back the unit in a title.
            let is_stated_below = unit.is_empty() || is_filled(&standard_spelling(below));
            found_units.push(if is_stated_below { below.into() } else { unit });
        }
        // Two columns can differ in their unit alone, and then keep their whole titles.
        let totals = names.iter().counts();
        let name_or_title =
            |(name, title)| String::clone(if totals[name] > 1 { title } else { name });
        let names = distinct(&names.iter().zip(titles).map(name_or_title).collect_vec());
        Ok(names.into_iter().zip(found_units).map(|(name, unit)| Channel { name, unit }).collect())
    }

    /// The rates that lines above the titles state, such as `Sampling rate: 100 Hz`.
    pub(crate) fn stated_rates(&self) -> Vec<f64> {
        let is_vicons = self.head.iter().skip(2).any(|row| row.iter().take(2).eq(VICON_COUNTERS));
        if is_vicons && let Some(rate) = number_of(&self.head[1][0]) {
            return vec![rate];
        }
        let lines = self.head.iter().map(|row| row.iter().filter(|cell| is_filled(cell)).join(" "));
        lines.filter_map(|line| stated_rate(&line)).sorted_by(f64::total_cmp).dedup().collect()
    }
}

/// The rate in Hz that a line states.
fn stated_rate(line: &str) -> Option<f64> {
    // Most lines state none, and are told so before the long pattern is built.
    if !line.contains(|sign: char| sign.is_ascii_digit()) {
        return None;
    }
    let line = folded(line.trim_start_matches(['#', '%', ' ']));
    let found = regex!(
        r"(?x)^
        (?: (?:(?:sampl[a-z_]+|output|data)[\ _]?)? (?:rate|freq[a-zé_]*) | s?rate | fs | abtastrate | messrate )
        \W* (?:hz\W*)?
        (?<number>[0-9][0-9.,]*?) \ * (?: (?<kilo>k)?(?:hz|hertz) | samples/s[a-z]* | sps )?
        \W*$"
    )
    .captures(&line)?;
    // Without a unit, a data rate can be in baud.
    let has_unit = ["hz", "hertz", "samples/s", "sps"].iter().any(|unit| line.contains(unit));
    let may_be_baud = !has_unit && (line.starts_with("output") || line.starts_with("data"));
    // 1,000 could be one or a thousand.
    let is_ambiguous = found["number"].ends_with(",000") || found["number"].ends_with(".000");
    let rate = number_of(&found["number"])? * if found.name("kilo").is_some() { 1e3 } else { 1.0 };
    (rate > 0.0 && !may_be_baud && !is_ambiguous).then_some(rate)
}

/// Some rates, for a message.
pub(crate) fn in_hertz(rates: &[f64]) -> String {
    rates.iter().map(|&rate| format!("{} Hz", significant(rate, 6))).join(" and ")
}

/// Tells a row of units from the titles above it.
fn is_units_row(row: &[String], above: &[String]) -> bool {
    let filled = row.iter().filter(|cell| is_filled(cell)).collect_vec();
    if filled.len() > count(above, is_filled) {
        return false;
    }
    let known_units = count(&filled, is_unit);
    if 2 * known_units >= filled.len() {
        return true;
    }
    // Below a signal's title, a short word that names no signal is its unit, even an unknown one.
    let is_below_titles =
        above.iter().any(|title| title.chars().count() < 80 && kind_of_name(title).is_some());
    let is_below_one_word = matches!(above, [title] if title.split_whitespace().count() == 1);
    let is_title = |cell: &str| {
        cell.chars().count() > 12
            || kind_of_name(cell).is_some()
            || (is_named_like_a_clock(cell) && !is_unit(cell))
    };
    is_below_titles && count(&filled, is_title) == 0 && (known_units > 0 || is_below_one_word)
}
