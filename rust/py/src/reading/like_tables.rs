//! A folder's small tables, from bytes to rows without the GIL.

use std::path::PathBuf;

use painfeat_table::{MeasuredSignal, MeasuredTable, Precedent};
use pyo3::prelude::*;

use super::label_times::stated_spans;
use super::options::Options;
use crate::batch::run_until;
use crate::clock::to_datetime;
use crate::processor::{Processor, Rows};

/// The place of a span's label, its start and each signal's rows.
type MeasuredSpan = (usize, f64, Vec<Rows>);
/// A table's spans, its number of samples, its notes and its start time.
type Measured = (Vec<MeasuredSpan>, usize, Vec<String>, Option<Py<PyAny>>);

/// Measures the `tables` after the first, as long as they are like that one. Each is a path, which
/// can start from `folder`, and its rows of labels. The first one's `signals`, each with its name,
/// its unit and its processor, gave rows of this `width`.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they describe the precedent")]
pub fn measure_like_tables(
    py: Python,
    folder: PathBuf,
    tables: Vec<(PathBuf, Vec<Bound<PyAny>>)>,
    options: Options,
    signals: Vec<(String, String, Py<Processor>)>,
    width: usize,
    window: Option<f64>,
    hop: Option<f64>,
    stop: Option<Py<PyAny>>,
) -> PyResult<Vec<Measured>> {
    let signals = signals.iter().map(|(name, unit, processor)| MeasuredSignal {
        name,
        unit,
        processor: &processor.get().0,
    });
    let (options, signals) = (&options.0, &signals.collect::<Vec<_>>());
    let located = tables.iter().map(|(path, rows)| Ok((folder.join(path), stated_spans(rows)?)));
    let tables = located.collect::<PyResult<Vec<_>>>()?;
    let Some(((path, _), later)) = tables.split_first() else { return Ok(Vec::new()) };
    let precedent = Precedent { path, options, signals, width, window, hop };
    let tables = run_until(py, 1, stop.as_ref(), |options| precedent.measure(later, options))?;
    tables.into_iter().map(|table| to_measured(py, table)).collect()
}

fn to_measured(py: Python, table: MeasuredTable) -> PyResult<Measured> {
    let mut spans = Vec::new();
    for (span, of_signals) in table.spans {
        let rows = of_signals.into_iter().map(|rows| {
            let width = rows.row(0).len();
            Rows::new(py, rows, width)
        });
        spans.push((span.row, span.start, rows.collect::<PyResult<_>>()?));
    }
    Ok((spans, table.samples, table.notes, to_datetime(py, table.start_time)?))
}
