//! A folder's small tables, from bytes to rows without the GIL.

use std::path::PathBuf;

use painfeat_table::{MeasuredTable, Precedent};
use pyo3::prelude::*;

use super::label_times::stated_spans;
use super::options::Options;
use crate::batch::run_until;
use crate::clock::to_datetime;
use crate::processor::{Processor, Rows};

/// The place of a span's label, its start and its rows.
type MeasuredSpan = (usize, f64, Rows);
/// A table's spans, its number of samples, its notes and its start time.
type Measured = (Vec<MeasuredSpan>, usize, Vec<String>, Option<Py<PyAny>>);

/// Measures the `tables` after the first, as long as they are like that one. Each is a path, which
/// can start from `folder`, and its rows of labels. The first one's only signal was measured in this
/// `unit`, by this `processor`, and gave rows of this `width`.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they describe the precedent")]
pub fn measure_like_tables(
    py: Python,
    folder: PathBuf,
    tables: Vec<(PathBuf, Vec<Bound<PyAny>>)>,
    options: Options,
    unit: &str,
    processor: &Processor,
    width: usize,
    window: Option<f64>,
    hop: Option<f64>,
    stop: Option<Py<PyAny>>,
) -> PyResult<Vec<Measured>> {
    let (options, processor) = (&options.0, &processor.0);
    let located = tables.iter().map(|(path, rows)| Ok((folder.join(path), stated_spans(rows)?)));
    let tables = located.collect::<PyResult<Vec<_>>>()?;
    let Some(((path, _), later)) = tables.split_first() else { return Ok(Vec::new()) };
    let precedent = Precedent { path, options, unit, processor, width, window, hop };
    let tables = run_until(py, 1, stop.as_ref(), |options| precedent.measure(later, options))?;
    let converted =
        tables.into_iter().map(|MeasuredTable { spans, samples, notes, start_time }| {
            let spans = spans
                .into_iter()
                .map(|(span, rows)| Ok((span.row, span.start, Rows::new(py, rows, width)?)));
            Ok((spans.collect::<PyResult<_>>()?, samples, notes, to_datetime(py, start_time)?))
        });
    converted.collect()
}
