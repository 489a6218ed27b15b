//! Events from a table's column of marks.

use super::codes::{Run, changes_rarely, high_rest, settled};
use super::{Events, events_at, events_of_channel};
use crate::cells::{is_missing, is_text, number_of};
use crate::stats::share;
use crate::{Grid, Result, Runs};

/// A label that holds from a row on. An empty one stands for no event.
struct Mark {
    row: usize,
    label: String,
}

/// Gives a column's numbers, unless it holds words.
pub fn as_channel(runs: &Runs, rows: usize) -> Option<Vec<f64>> {
    if runs.cells.iter().any(|cell| is_text(cell)) {
        return None;
    }
    let mut values = Vec::with_capacity(rows);
    for (held, cell) in runs.spans(rows) {
        values.resize(held.end, number_of(cell).unwrap_or(f64::NAN));
    }
    Some(values)
}

/// Gives an event wherever a column turns to a value that does not stand for none.
///
/// A column that keeps changing is a voltage, whose events are its excursions. So is a trigger
/// that rests high.
pub fn events_of_marks(name: &str, runs: &Runs, rows: usize, grid: &Grid) -> Result<Events> {
    let is_busy = !changes_rarely(runs.cells.len(), rows);
    let may_rest_high = name.to_lowercase().starts_with("trigger") && runs.cells.len() > 2;
    if (is_busy || may_rest_high)
        && let Some(values) = as_channel(runs, rows)
    {
        let is_voltage = if is_busy { !are_codes(&values) } else { rests_high(&values) };
        if is_voltage {
            return Ok(events_of_channel(name, &grid.spread(values)?, grid.fs));
        }
    }
    let mut marks = marks_of(runs, rows, grid.fs);
    // A mark that is held can be spelled in two ways, as 2 and 2.0.
    marks.dedup_by(|later, earlier| later.label == earlier.label);
    marks.retain(|mark| !is_missing(&mark.label) && !mark.label.eq_ignore_ascii_case("false"));
    Ok(events_at(marks.into_iter().map(|mark| (grid.place(mark.row), mark.label)), grid.fs))
}

/// Gives each run's label. Whole numbers are read as a port's codes.
fn marks_of(runs: &Runs, rows: usize, fs: f64) -> Vec<Mark> {
    let labels: Vec<String> = runs.cells.iter().map(|cell| label_of(cell)).collect();
    if !labels.iter().all(|label| label.bytes().all(|byte| byte.is_ascii_digit())) {
        let marks = runs.starts.iter().zip(labels);
        return marks.map(|(&row, label)| Mark { row, label }).collect();
    }
    let codes = runs.spans(rows).zip(&labels).map(|((held, _), label)| Run {
        start: held.start,
        length: held.len(),
        code: label.parse().unwrap_or(0.0),
    });
    let codes: Vec<Run> = codes.collect();
    let rest = high_rest(&codes);
    let marks = settled(&codes, fs).into_iter().map(|run| {
        let is_rest = codes[run.place].code == rest;
        Mark { row: run.onset, label: if is_rest { "" } else { &labels[run.place] }.to_owned() }
    });
    marks.collect()
}

/// Gives a cell's label. A number that is not above 0 has none.
fn label_of(cell: &str) -> String {
    match number_of(cell) {
        None => cell.replace('\u{a0}', " "),
        // 2.0 is the code 2, but 1.10 is not 1.1.
        Some(number) if number > 0.0 && number.fract() == 0.0 => format!("{number:.0}"),
        Some(number) if number > 0.0 => cell.replace(',', "."),
        Some(_) => String::new(),
    }
}

/// Tells sparse whole numbers from a converter's counts, which flicker while they are high.
fn are_codes(values: &[f64]) -> bool {
    let values = values.iter().map(|&value| if value.is_finite() { value } else { 0.0 });
    let is_sparse = share(values.clone().map(|value| value > 0.0)) < 0.5;
    let are_whole = values.clone().all(|value| value.fract() == 0.0);
    let is_high = |value: f64| value > 20.0;
    let is_flicker =
        |&(from, to): &(f64, f64)| is_high(to) && to != from && (to - from).abs() <= 3.0;
    let flickers = values.clone().zip(values.clone().skip(1)).filter(is_flicker).count();
    is_sparse && are_whole && 4 * flickers <= values.filter(|&value| is_high(value)).count()
}

/// Tells a line that starts high, mostly stays so, and is pulled to 0 for each event.
fn rests_high(values: &[f64]) -> bool {
    let Some(&high) = values.first() else { return false };
    high > 0.0
        && share(values.iter().map(|&value| value == high)) > 0.5
        && values.iter().all(|&value| value == high || value == 0.0)
}
