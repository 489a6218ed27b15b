//! Text tables.

use numpy::{IntoPyArray, PyArray1};
use painfeat_table::Example;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// One column read as numbers, and what was met on the way.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct Numbers {
    values: Py<PyArray1<f64>>,
    first_text: Example,
    first_point: Example,
    first_comma: Example,
    comma_is_decimal: bool,
}

/// Gives the numeric and the textual columns, each row's line, and the rows of bare separators.
#[pyfunction]
#[expect(clippy::type_complexity, reason = "the stub names the parts")]
pub fn split_table<'py>(
    py: Python<'py>,
    rows: &str,
    first_line: u64,
    separator: u8,
    width: usize,
    numeric: Vec<usize>,
    textual: Vec<usize>,
) -> PyResult<(Vec<Numbers>, Vec<Vec<String>>, Bound<'py, PyArray1<u64>>, Vec<usize>)> {
    let columns = py
        .detach(|| painfeat_table::split(rows, first_line, separator, width, &numeric, &textual))
        .map_err(PyValueError::new_err)?;
    let numbers = columns.numbers.into_iter().map(|column| Numbers {
        values: PyArray1::from_slice(py, &column.values).unbind(),
        first_text: column.first_text,
        first_point: column.first_point,
        first_comma: column.first_comma,
        comma_is_decimal: column.comma_is_decimal,
    });
    Ok((numbers.collect(), columns.texts, columns.lines.into_pyarray(py), columns.empty_rows))
}
