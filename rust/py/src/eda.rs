//! The EDA functions. Each returns, last, why the input is unlikely to be in µS, or `None`.

use numpy::{PyArray1, PyReadwriteArray1};
use painfeat_core::families::eda::{self, Response, Thresholds};
use pyo3::prelude::*;

use crate::batch::{Batch, event_table};

/// A response detector with its thresholds.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Detector(pub eda::Detector);

#[pymethods]
impl Detector {
    #[staticmethod]
    fn threshold(min_amplitude: f64, onset_level: f64, offset_level: f64) -> Self {
        Self(eda::Detector::Threshold { min_amplitude, onset_level, offset_level })
    }

    #[staticmethod]
    fn slope(min_amplitude: f64, onset_slope: f64, min_slope: Option<f64>) -> Self {
        Self(
            Thresholds { min_amplitude, onset_slope, min_slope, ..Thresholds::USUAL }
                .slope_detector(),
        )
    }
}

/// Writes the two parts of every window, one window after another.
#[pyfunction]
pub fn decompose(
    py: Python,
    batch: &Batch,
    fs: f64,
    mut tonic: PyReadwriteArray1<f64>,
    mut phasic: PyReadwriteArray1<f64>,
) -> PyResult<Option<&'static str>> {
    let (tonic, phasic) = (tonic.as_slice_mut()?, phasic.as_slice_mut()?);
    batch.run(py, |windows, options| eda::decompose(windows, fs, options, tonic, phasic))
}

/// Writes the three parts of every window. `model` is the two time constants, the knots' spacing,
/// alpha and gamma. `treatment` is whether to standardise, and whether to solve as published.
#[pyfunction]
pub fn cvxeda(
    py: Python,
    batch: &Batch,
    fs: f64,
    model: [f64; 5],
    max_iter: usize,
    treatment: (bool, bool, bool),
    mut parts: [PyReadwriteArray1<f64>; 3],
) -> PyResult<Option<&'static str>> {
    let [tau0, tau1, knot_spacing, alpha, gamma] = model;
    let model = eda::Model { tau0, tau1, knot_spacing, alpha, gamma, max_iter };
    let (standardize, published, adapts_alpha) = treatment;
    let treatment = eda::Treatment { standardize, published, adapts_alpha };
    let [tonic, phasic, driver] = parts.each_mut().map(|part| part.as_slice_mut());
    let parts = [tonic?, phasic?, driver?];
    batch.run(py, |windows, options| eda::cvxeda(windows, fs, model, treatment, options, parts))
}

/// Gives eight numbers for each response, in the order of the Python table's fields.
#[pyfunction]
pub fn scr_peaks<'py>(
    py: Python<'py>,
    batch: &Batch,
    fs: f64,
    detector: &Detector,
    keep_artefacts: bool,
) -> PyResult<(Bound<'py, PyArray1<f64>>, Option<&'static str>)> {
    let (table, wrong_unit) = batch.run(py, |windows, options| {
        let (all, wrong_unit) = eda::scr_peaks(windows, fs, detector.0, keep_artefacts, options)?;
        let nan = f64::NAN;
        Ok((
            event_table(all, [nan, nan, nan, nan, nan, 0.0, 0.0], |scr| row(&scr, fs))?,
            wrong_unit,
        ))
    })?;
    Ok((PyArray1::from_vec(py, table), wrong_unit))
}

fn row(scr: &Response, fs: f64) -> [f64; 7] {
    let [onset, peak, half_recovery, offset] =
        [scr.onset, scr.peak, scr.half_recovery, scr.offset].map(|sample| sample as f64 / fs);
    let [cut_start, cut_end] = [scr.cut_start, scr.cut_end].map(f64::from);
    [onset, peak, half_recovery, offset, scr.amplitude, cut_start, cut_end]
}
