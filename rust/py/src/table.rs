//! Text tables.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use painfeat_table::{Cells, Error, Example, Interface, Layout};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyBytes;

/// One column read as numbers, and what was met on the way.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct Numbers {
    values: Py<PyArray1<f64>>,
    first_text: Example,
    first_point: Example,
    first_comma: Example,
    comma_is_decimal: bool,
}

/// The columns of some rows. A column of text is the rows at which it changes, and their cells.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct Columns {
    numbers: Vec<Py<Numbers>>,
    texts: Vec<(Vec<u64>, Vec<String>)>,
    rows: u64,
    jumps: Vec<(u64, u64)>,
    first_empty: Option<u64>,
    next_line: u64,
}

/// Tells where the user types settings, which the command line says in a context variable.
pub(crate) fn interface(py: Python) -> PyResult<Interface> {
    let as_options = py.import("painfeat._util.arg_names")?.getattr("AS_OPTIONS")?;
    let is_command = as_options.call_method0("get")?.is_truthy()?;
    Ok(if is_command { Interface::CommandLine } else { Interface::Python })
}

pub(crate) fn to_python(error: Error) -> PyErr {
    match error {
        Error::Malformed(reason) => PyValueError::new_err(reason),
        Error::OutOfMemory => PyMemoryError::new_err(()),
    }
}

/// Splits whole lines into the columns at the places `numeric` and `textual`.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are the fields of the layout")]
pub fn split_table(
    py: Python,
    text: &str,
    first_line: u64,
    separator: u8,
    width: usize,
    numeric: Vec<usize>,
    textual: Vec<usize>,
    keeps_empty: bool,
    is_multiline: bool,
) -> PyResult<Columns> {
    let (numeric, textual) = (&numeric, &textual);
    let layout = Layout { separator, width, numeric, textual, keeps_empty, is_multiline };
    let table =
        py.detach(|| painfeat_table::split(text, first_line, &layout)).map_err(to_python)?;
    let numbers = table.numbers.into_iter().map(|column| {
        let painfeat_table::Numbers {
            values,
            first_text,
            first_point,
            first_comma,
            comma_is_decimal,
        } = column;
        let values = values.into_pyarray(py).unbind();
        Py::new(py, Numbers { values, first_text, first_point, first_comma, comma_is_decimal })
    });
    Ok(Columns {
        numbers: numbers.collect::<PyResult<_>>()?,
        texts: table.texts.into_iter().map(|runs| (runs.starts, runs.cells)).collect(),
        rows: table.rows,
        jumps: table.jumps,
        first_empty: table.first_empty,
        next_line: table.next_line,
    })
}

/// Follows a column that numbers the samples.
#[pyclass(module = "painfeat._core")]
pub struct Counter(painfeat_table::Counter);

#[pymethods]
impl Counter {
    #[new]
    fn new() -> Self {
        Self(painfeat_table::Counter::default())
    }

    /// Gives the next counts so that they rise on where the counter wraps, or starts again.
    fn unwrap<'py>(&mut self, counts: PyReadonlyArray1<'py, f64>) -> Bound<'py, PyArray1<f64>> {
        let mut rising = counts.as_array().to_vec();
        self.0.unwrap(&mut rising);
        rising.into_pyarray(counts.py())
    }
}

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
