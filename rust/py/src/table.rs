//! Writes tables as text.

use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use painfeat_table::Cells;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyBytes;

use crate::reading::to_python;

/// A block of numbers, or a text for each row.
#[derive(FromPyObject)]
pub enum Part<'py> {
    Numbers(PyReadonlyArray2<'py, f64>),
    Text(Vec<PyBackedStr>),
}

/// Gives so many rows of CSV, from columns side by side.
#[pyfunction]
pub fn csv_rows<'py>(
    py: Python<'py>,
    parts: Vec<Part<'py>>,
    rows: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    let mut columns = Vec::new();
    for part in &parts {
        columns.push(match part {
            // `as_slice` would also take a block in Fortran order, and scramble its rows.
            Part::Numbers(block) if !block.is_c_contiguous() => {
                return Err(PyValueError::new_err("a block of numbers must be in C order"));
            }
            Part::Numbers(block) => Cells::Numbers(block.as_slice()?, block.as_array().ncols()),
            Part::Text(texts) => Cells::Text(texts.iter().map(|text| &**text).collect()),
        });
    }
    let text = py.detach(|| painfeat_table::write_rows(&columns, rows)).map_err(to_python)?;
    PyBytes::new_with(py, text.len(), |bytes| {
        bytes.copy_from_slice(&text);
        Ok(())
    })
}
