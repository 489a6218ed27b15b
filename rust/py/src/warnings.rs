//! Issues the core's warnings as Python's, so that they point at the user's call.

use pyo3::prelude::*;

/// Warns if there is a `cause` to think that the input's unit is wrong.
pub fn warn_of_unit(py: Python, cause: Option<&str>) -> PyResult<()> {
    cause.map_or(Ok(()), |cause| warn(py, "UnitWarning", cause))
}

/// Warns if there is a `note` of values from windows that are too short for them.
pub fn warn_of_short_windows(py: Python, note: Option<String>) -> PyResult<()> {
    note.map_or(Ok(()), |note| warn(py, "ShortWindowWarning", &note))
}

#[cold]
fn warn(py: Python, category: &str, message: &str) -> PyResult<()> {
    let module = py.import("painfeat._util.warnings")?;
    module.call_method1("warn", (module.call_method1(category, (message,))?,)).map(drop)
}
