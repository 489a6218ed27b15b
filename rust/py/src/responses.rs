//! EDA's artefacts, and the measurement of its responses.

use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use painfeat_core::families::eda::{self, Latency, artefacts};
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::eda::Detector;

/// Writes each sample's mark. Gives why the input is unlikely to be in µS, if it is.
#[pyfunction]
pub fn eda_artefacts(
    py: Python,
    batch: &Batch,
    fs: f64,
    mut out: PyReadwriteArray1<bool>,
) -> PyResult<Option<&'static str>> {
    let out = out.as_slice_mut()?;
    batch.run(py, |windows, options| artefacts::eda_artefacts(windows, fs, options, out))
}

/// Writes four numbers for each stimulus in each window.
#[pyfunction]
pub fn event_responses(
    py: Python,
    batch: &Batch,
    fs: f64,
    detector: &Detector,
    stimuli: PyReadonlyArray1<f64>,
    latency: (f64, f64),
    mut out: PyReadwriteArray1<f64>,
) -> PyResult<Option<&'static str>> {
    let (stimuli, out) = (stimuli.as_slice()?, out.as_slice_mut()?);
    batch.run(py, |windows, options| {
        let latency = Latency::new(latency.0, latency.1)?;
        eda::event_responses(windows, fs, detector.0, (stimuli, latency), options, out)
    })
}
