//! Makes a set's table, and repeats a call that has passed Python's checks.
//!
//! Those checks take longer than a short window's features. They depend only on the arguments and
//! on the array's dtype and shape, so a call that has the same ones needs them no second time.
//! What depends on the samples is checked in the core, at every call.

use std::sync::Arc;

use numpy::{PyArrayDescr, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::batch::{Batch, Handling};
use crate::cache::Recent;
use crate::plan::Plan;

/// What is called, its other arguments, and its input.
type Key<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>);
type Table<'py> = Bound<'py, PyArrayDyn<f64>>;

/// An input's layout, and what the checks made of it.
struct CheckedCall {
    dtype: Py<PyArrayDescr>,
    shape: Vec<usize>,
    plan: Py<Plan>,
    handling: Arc<Handling>,
    table_shape: Py<PyTuple>,
}

static CHECKED: Recent<Arc<CheckedCall>> = Recent::new();

/// Gives the rows of a batch in this `shape`. With a `key`, the call can be repeated.
#[pyfunction]
pub fn feature_table<'py>(
    plan: &Bound<'py, Plan>,
    batch: &Batch,
    shape: &Bound<'py, PyTuple>,
    key: Option<Key<'py>>,
) -> PyResult<Table<'py>> {
    // An input that Python has to convert or to transpose must pass through it again.
    if let Some((owner, arguments, x)) = key
        && let Ok(x) = x.cast_exact::<PyUntypedArray>()
        && batch.reads_only(x)
    {
        let call = CheckedCall {
            dtype: x.dtype().unbind(),
            shape: x.shape().to_vec(),
            plan: plan.clone().unbind(),
            handling: Arc::clone(&batch.handling),
            table_shape: shape.clone().unbind(),
        };
        CHECKED.add(&owner, &arguments, Arc::new(call));
    }
    table_of(plan.get(), batch, shape)
}

/// Gives the table of `x` if a call like this was checked lately. `stop` is as for `Batch`.
#[pyfunction]
pub fn repeat_call<'py>(key: Key<'py>, stop: Option<Py<PyAny>>) -> PyResult<Option<Table<'py>>> {
    let (owner, arguments, x) = key;
    let Ok(x) = x.cast_exact::<PyUntypedArray>() else { return Ok(None) };
    let dtype = x.dtype();
    let if_alike = |call: &Arc<CheckedCall>| {
        (dtype.is(&call.dtype) && x.shape() == call.shape).then(|| Arc::clone(call))
    };
    let Some(call) = CHECKED.find(&owner, &arguments, if_alike) else { return Ok(None) };
    let batch = Batch::of(std::slice::from_ref(x), Arc::clone(&call.handling), stop)?;
    table_of(call.plan.get(), &batch, call.table_shape.bind(x.py())).map(Some)
}

fn table_of<'py>(plan: &Plan, batch: &Batch, shape: &Bound<'py, PyTuple>) -> PyResult<Table<'py>> {
    // rust-numpy's constructors would panic where NumPy raises a `MemoryError`.
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = shape.py();
    let table: Table = EMPTY.import(py, "numpy", "empty")?.call1((shape,))?.cast_into()?;
    plan.fill(py, batch, table.try_readwrite()?.as_slice_mut()?)?;
    Ok(table)
}
