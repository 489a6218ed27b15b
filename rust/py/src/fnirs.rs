//! The fNIRS steps. Each writes its channels one after another.

use numpy::PyReadwriteArray1;
use painfeat_core::families::fnirs;
use pyo3::prelude::*;

use crate::batch::Batch;

#[pyfunction]
pub fn correct_motion(
    py: Python,
    batch: &Batch,
    mut out: PyReadwriteArray1<f64>,
    fence: f64,
) -> PyResult<()> {
    let out = out.as_slice_mut()?;
    batch.run(py, |channels, options| fnirs::correct_motion(channels, fence, options, out))
}

#[pyfunction]
pub fn low_pass(
    py: Python,
    batch: &Batch,
    mut out: PyReadwriteArray1<f64>,
    fs: f64,
    cutoff: f64,
) -> PyResult<()> {
    let out = out.as_slice_mut()?;
    batch.run(py, |channels, options| fnirs::low_pass(channels, fs, cutoff, options, out))
}

#[pyfunction]
pub fn zscore(py: Python, batch: &Batch, mut out: PyReadwriteArray1<f64>) -> PyResult<()> {
    let out = out.as_slice_mut()?;
    batch.run(py, |channels, options| fnirs::zscore(channels, options, out))
}
