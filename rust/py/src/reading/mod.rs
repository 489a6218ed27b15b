//! The readers of tables and of standard input, and what names and units say.

pub mod formats;
pub mod label_times;
pub mod like_tables;
pub mod lines;
pub mod names;
pub mod options;
pub mod subjects;
pub mod tables;

use painfeat_core::engine::feature::Kind;
use painfeat_table::{self as table, Error, Interface, Role, TimeUnit};
use pyo3::exceptions::{PyLookupError, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyTuple};

/// Adds the words and the limits that Python's readers share with these.
pub fn add_constants(module: &Bound<PyModule>) -> PyResult<()> {
    let py = module.py();
    let kinds = table::WORDS_BY_KIND.map(|(kind, words)| (kind.name(), words));
    module.add("WORDS_BY_KIND", kinds.into_py_dict(py)?)?;
    module.add("ROLES", PyTuple::new(py, Role::all().map(Role::name).collect::<Vec<_>>())?)?;
    module.add(
        "TIME_UNITS",
        TimeUnit::ALL.map(|unit| (unit.name(), unit.seconds())).into_py_dict(py)?,
    )?;
    let units = [(Kind::Eda.name(), table::MICROSIEMENS), (Kind::Temp.name(), table::CELSIUS)];
    module.add("STANDARD_UNITS", units.into_py_dict(py)?)?;
    module.add("DAY", table::DAY)?;
    module.add("LONGEST_BARE_STEP", table::LONGEST_BARE_STEP)?;
    module.add("EVERY_AXIS", table::EVERY_AXIS)?;
    module.add("UNNAMED", table::UNNAMED)?;
    module.add("MOST_COLUMNS", table::MOST_COLUMNS)?;
    module.add("SAMPLED_ROWS", table::SAMPLED_ROWS)
}

/// Tells where the user types settings, which the command line says in a context variable.
pub(crate) fn interface(py: Python) -> PyResult<Interface> {
    static AS_OPTIONS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let as_options = AS_OPTIONS.import(py, "painfeat._util.arg_names", "AS_OPTIONS")?;
    let is_command = as_options.call_method0("get")?.is_truthy()?;
    Ok(if is_command { Interface::CommandLine } else { Interface::Python })
}

/// A plain `ValueError` is a reason to refuse the input, to which a reader may add the place.
fn from_python(raised: PyErr) -> Error {
    Python::attach(|py| match raised.value(py) {
        value if value.is_exact_instance_of::<PyValueError>() => {
            Error::Malformed(value.to_string())
        }
        _ => Error::Source(Box::new(raised.clone_ref(py))),
    })
}

pub(crate) fn to_python(error: Error) -> PyErr {
    match error {
        Error::Malformed(reason) => PyValueError::new_err(reason),
        Error::NotFound(reason) => PyLookupError::new_err(reason),
        Error::OutOfMemory => PyMemoryError::new_err(()),
        Error::Source(cause) => match cause.downcast::<PyErr>() {
            Ok(raised) => *raised,
            Err(other) => PyOSError::new_err(other.to_string()),
        },
    }
}
