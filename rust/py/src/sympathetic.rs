//! The sympathetic indices. Each call returns why the input is unlikely to be in µS, or `None`.

use numpy::PyReadwriteArray1;
use painfeat_core::eda::sympathetic::{self, EDASYMP, Index, SYMPATHETIC, Settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::{Batch, columns};
use crate::eda::message;

/// A rate, and how to compute the series.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Sympathetic(f64, Settings);

#[pymethods]
impl Sympathetic {
    #[new]
    fn new(fs: f64, median: bool, normalize: bool, stages: usize, taps: usize) -> Self {
        Self(fs, Settings { median, normalize, stages, taps })
    }

    /// The samples at 2 Hz that a window gives.
    fn series_len(&self, samples: usize) -> usize {
        sympathetic::series_len(samples, self.0)
    }

    /// Writes the named series of each window, one after another.
    fn series(
        &self,
        py: Python,
        batch: &Batch,
        names: Vec<String>,
        mut out: PyReadwriteArray1<f64>,
    ) -> PyResult<Option<String>> {
        let index = |name: &String| match name.as_str() {
            "dpheda" => Ok(Index::DPhEda),
            "tvsymp" => Ok(Index::TvSymp),
            "mtvsymp" => Ok(Index::MTvSymp),
            _ => Err(PyValueError::new_err(format!("there is no series {name:?}"))),
        };
        let (wanted, out) =
            (names.iter().map(index).collect::<PyResult<Vec<_>>>()?, out.as_slice_mut()?);
        batch
            .run(py, |windows, options| {
                sympathetic::series(windows, self.0, &wanted, self.1, options, out)
            })
            .map(message)
    }

    /// Writes the named summaries, or all of them, one row after another.
    fn summaries(
        &self,
        py: Python,
        batch: &Batch,
        features: Option<Vec<String>>,
        mut out: PyReadwriteArray1<f64>,
    ) -> PyResult<Option<String>> {
        let (columns, out) = (columns(&SYMPATHETIC, features)?, out.as_slice_mut()?);
        batch
            .run(py, |windows, options| {
                sympathetic::sympathetic(windows, self.0, self.1, &columns, options, out)
            })
            .map(message)
    }
}

/// Writes the named features, or all of them, one row after another.
#[pyfunction]
pub fn edasymp(
    py: Python,
    batch: &Batch,
    fs: f64,
    median: bool,
    features: Option<Vec<String>>,
    mut out: PyReadwriteArray1<f64>,
) -> PyResult<Option<String>> {
    let (columns, out) = (columns(&EDASYMP, features)?, out.as_slice_mut()?);
    batch
        .run(py, |windows, options| {
            sympathetic::edasymp(windows, fs, median, &columns, options, out)
        })
        .map(message)
}
