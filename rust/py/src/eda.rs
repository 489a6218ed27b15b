//! The EDA functions. Each returns, last, why the input is unlikely to be in µS, or `None`.

use numpy::{PyArray1, PyReadwriteArray1};
use painfeat_core::eda::{self, Response, UnitDoubt};
use painfeat_core::scratch::try_extend;
use pyo3::prelude::*;

use crate::batch::{Batch, columns};

/// A response detector with its thresholds.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Detector(eda::Detector);

#[pymethods]
impl Detector {
    #[staticmethod]
    fn threshold(min_amplitude: f64, onset_level: f64, offset_level: f64) -> Self {
        Self(eda::Detector::Threshold { min_amplitude, onset_level, offset_level })
    }

    #[staticmethod]
    fn slope(min_amplitude: f64, onset_slope: f64, min_slope: f64) -> Self {
        Self(eda::Detector::Slope { min_amplitude, onset_slope, min_slope })
    }
}

pub fn message(doubt: Option<UnitDoubt>) -> Option<String> {
    doubt.map(|doubt| doubt.to_string())
}

/// Writes the two parts of every window, one window after another.
#[pyfunction]
pub fn decompose(
    py: Python,
    batch: &Batch,
    fs: f64,
    mut tonic: PyReadwriteArray1<f64>,
    mut phasic: PyReadwriteArray1<f64>,
) -> PyResult<Option<String>> {
    let (tonic, phasic) = (tonic.as_slice_mut()?, phasic.as_slice_mut()?);
    batch
        .run(py, |windows, options| eda::decompose(windows, fs, options, tonic, phasic))
        .map(message)
}

/// Writes the three parts of every window. `model` is the two time constants, the knots' spacing,
/// alpha and gamma.
#[pyfunction]
pub fn cvxeda(
    py: Python,
    batch: &Batch,
    fs: f64,
    model: [f64; 5],
    max_iter: usize,
    standardize: bool,
    mut parts: [PyReadwriteArray1<f64>; 3],
) -> PyResult<Option<String>> {
    let [tau0, tau1, knot_spacing, alpha, gamma] = model;
    let model = eda::Model { tau0, tau1, knot_spacing, alpha, gamma, max_iter };
    let [tonic, phasic, driver] = parts.each_mut().map(|part| part.as_slice_mut());
    let parts = [tonic?, phasic?, driver?];
    batch
        .run(py, |windows, options| eda::cvxeda(windows, fs, model, standardize, options, parts))
        .map(message)
}

/// Writes the named features, or all of them, one row after another.
#[pyfunction]
pub fn hcf(
    py: Python,
    batch: &Batch,
    fs: f64,
    detector: &Detector,
    features: Option<Vec<String>>,
    mut out: PyReadwriteArray1<f64>,
) -> PyResult<Option<String>> {
    let columns = columns(&eda::HCF, features)?;
    let out = out.as_slice_mut()?;
    batch
        .run(py, |windows, options| eda::hcf(windows, fs, detector.0, &columns, options, out))
        .map(message)
}

/// Gives eight numbers for each response, in the order of the Python table's fields.
#[pyfunction]
pub fn scr_peaks<'py>(
    py: Python<'py>,
    batch: &Batch,
    fs: f64,
    detector: &Detector,
) -> PyResult<(Bound<'py, PyArray1<f64>>, Option<String>)> {
    let (table, doubt) = batch.run(py, |windows, options| {
        let (all, doubt) = eda::scr_peaks(windows, fs, detector.0, options)?;
        let mut table = Vec::new();
        for (window, response) in all {
            try_extend(
                &mut table,
                response.map_or(missing_row(window), |scr| row(window, &scr, fs)),
            )?;
        }
        Ok((table, doubt))
    })?;
    Ok((PyArray1::from_vec(py, table), message(doubt)))
}

fn row(window: usize, scr: &Response, fs: f64) -> [f64; 8] {
    let [onset, peak, half_recovery, offset] =
        [scr.onset, scr.peak, scr.half_recovery, scr.offset].map(|sample| sample as f64 / fs);
    let [cut_start, cut_end] = [scr.cut_start, scr.cut_end].map(f64::from);
    [window as f64, onset, peak, half_recovery, offset, scr.amplitude, cut_start, cut_end]
}

/// Stands for a window with missing data, which must not pass for one without responses.
fn missing_row(window: usize) -> [f64; 8] {
    let nan = f64::NAN;
    [window as f64, nan, nan, nan, nan, nan, 0.0, 0.0]
}
