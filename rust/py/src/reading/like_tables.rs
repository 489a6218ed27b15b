//! A folder's small tables, from bytes to rows without the GIL.

use std::path::PathBuf;

use painfeat_table::{MeasuredTable, Precedent};
use pyo3::prelude::*;

use super::options::Options;
use crate::batch::run_until;
use crate::clock::to_datetime;
use crate::processor::{Processor, Rows};

/// A table's rows, its number of samples, its notes and its start time.
type Measured = (Rows, usize, Vec<String>, Option<Py<PyAny>>);

/// Measures the tables after the first of some `paths`, as long as they are like that one. Its only
/// signal was measured in this `unit`, by this `processor`. Relative paths start from `folder`.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they describe the precedent")]
pub fn measure_like_tables(
    py: Python,
    folder: PathBuf,
    paths: Vec<PathBuf>,
    options: Options,
    unit: &str,
    processor: &Processor,
    window: f64,
    hop: Option<f64>,
    stop: Option<Py<PyAny>>,
) -> PyResult<Vec<Measured>> {
    let (options, processor) = (&options.0, &processor.0);
    let paths: Vec<_> = paths.iter().map(|path| folder.join(path)).collect();
    let Some((path, later)) = paths.split_first() else { return Ok(Vec::new()) };
    let precedent = Precedent { path, options, unit, processor, window, hop };
    let tables = run_until(py, 1, stop.as_ref(), |options| precedent.measure(later, options))?;
    let converted = tables.into_iter().map(|MeasuredTable { rows, samples, notes, start_time }| {
        let width = rows.row(0).len();
        Ok((Rows::new(py, rows, width)?, samples, notes, to_datetime(py, start_time)?))
    });
    converted.collect()
}
