//! Turns a list of events into a structured NumPy array, with a row for each.

use std::sync::{Mutex, PoisonError};

use numpy::{PyArray1, PyArrayDescr};
use painfeat_core::engine::batch::Event;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

pub type Structured<'py> = Bound<'py, PyAny>;

/// Each field's name, and NumPy's name for its type.
type Layout = Vec<(&'static str, &'static str)>;

/// Few dtypes ever occur, and making one takes longer than most pushes to a stream.
static KNOWN: Mutex<Vec<(Layout, Py<PyArrayDescr>)>> = Mutex::new(Vec::new());

/// A field's type, and how to read it from an event.
pub enum Field<'a, T> {
    Integer(&'a dyn Fn(&T) -> usize),
    Real(&'a dyn Fn(&T) -> f64),
    Flag(&'a dyn Fn(&T) -> bool),
}

impl<T> Field<'_, T> {
    /// NumPy's name for the type, and its bytes.
    fn dtype(&self) -> (&'static str, usize) {
        match self {
            Self::Integer(_) => ("int64", 8),
            Self::Real(_) => ("float64", 8),
            Self::Flag(_) => ("bool", 1),
        }
    }
}

/// An array with these named `fields`.
pub fn structured<'py, T>(
    py: Python<'py>,
    events: &[T],
    fields: &[(&'static str, Field<T>)],
) -> PyResult<Structured<'py>> {
    let row_size: usize = fields.iter().map(|(_, field)| field.dtype().1).sum();
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(events.len() * row_size).map_err(|_| PyMemoryError::new_err(()))?;
    for event in events {
        for (_, field) in fields {
            match field {
                Field::Integer(read) => bytes.extend((read(event) as i64).to_ne_bytes()),
                Field::Real(read) => bytes.extend(read(event).to_ne_bytes()),
                Field::Flag(read) => bytes.push(u8::from(read(event))),
            }
        }
    }
    let layout = fields.iter().map(|(name, field)| (*name, field.dtype().0)).collect();
    PyArray1::from_vec(py, bytes).call_method1(pyo3::intern!(py, "view"), (dtype_of(py, layout)?,))
}

fn dtype_of(py: Python<'_>, layout: Layout) -> PyResult<Py<PyArrayDescr>> {
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, dtype)) = known().iter().find(|(other, _)| *other == layout) {
        return Ok(dtype.clone_ref(py));
    }
    let dtype = PyArrayDescr::new(py, &layout)?.unbind();
    known().push((layout, dtype.clone_ref(py)));
    Ok(dtype)
}

/// Reads a number from an event. A window with missing data gets NaN, so that it cannot pass for a
/// window without events.
pub fn or_nan<T>(read: impl Fn(&T) -> f64) -> impl Fn(&Event<T>) -> f64 {
    move |(_, event)| event.as_ref().map_or(f64::NAN, &read)
}
