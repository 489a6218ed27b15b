//! The catch22 function.

use numpy::PyReadwriteArray1;
use painfeat_core::catch22::{self as family, Edition, Settings};
use pyo3::prelude::*;

use crate::batch::{Batch, to_python};

/// Writes the named features of catch24, or all of catch22, one row after another.
#[pyfunction]
pub fn catch22(
    py: Python,
    batch: &Batch,
    features: Option<Vec<String>>,
    old_edition: bool,
    fill_undefined: bool,
    mut out: PyReadwriteArray1<f64>,
) -> PyResult<()> {
    let columns = match features {
        Some(names) => family::CATCH24.columns(&names).map_err(to_python)?,
        None => family::CATCH22.all_columns(),
    };
    let edition = if old_edition { Edition::V0_4 } else { Edition::V1_0 };
    let (settings, out) = (Settings { edition, fill_undefined }, out.as_slice_mut()?);
    batch.run(py, |windows, options| family::catch22(windows, settings, &columns, options, out))
}
