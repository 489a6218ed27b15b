//! Beats, pulses, and the variability of given intervals.

use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use painfeat_core::families::cardiac::{self, HRV, Wave};
use pyo3::prelude::*;

use crate::batch::{Batch, event_table, to_python};

type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// Gives the window and the sample of each R peak.
#[pyfunction]
pub fn r_peaks<'py>(py: Python<'py>, batch: &Batch, fs: f64, mains: f64) -> PyResult<Floats<'py>> {
    let table =
        batch.run(py, |windows, options| {
            event_table(cardiac::r_peaks(windows, fs, mains, options)?, [f64::NAN], |peak| {
                [peak as f64]
            })
        })?;
    Ok(PyArray1::from_vec(py, table))
}

/// Gives the window, the peak's and the foot's time, and the amplitude of each pulse.
#[pyfunction]
pub fn pulses<'py>(py: Python<'py>, batch: &Batch, fs: f64, invert: bool) -> PyResult<Floats<'py>> {
    let table = batch.run(py, |windows, options| {
        event_table(cardiac::pulses(windows, fs, invert, options)?, [f64::NAN; 3], |pulse| {
            [pulse.peak as f64 / fs, pulse.foot / fs, pulse.amplitude]
        })
    })?;
    Ok(PyArray1::from_vec(py, table))
}

/// Gives the named features.
#[pyfunction]
pub fn hrv_from_intervals(
    end_times: PyReadonlyArray1<f64>,
    intervals: PyReadonlyArray1<f64>,
    span: Option<[f64; 2]>,
    features: Vec<String>,
) -> PyResult<Vec<f64>> {
    let columns = HRV.columns(&features).map_err(to_python)?;
    let row = cardiac::hrv_from_intervals(end_times.as_slice()?, intervals.as_slice()?, span)
        .map_err(to_python)?;
    Ok(columns.indices().iter().map(|&column| row[column]).collect())
}

/// Writes 1 for each window whose beats `within` two samples are a heart's. `mains` is for an ECG,
/// and `None` for a PPG.
#[pyfunction]
pub fn have_beats(
    py: Python,
    batch: &Batch,
    fs: f64,
    mains: Option<f64>,
    invert: bool,
    within: (usize, usize),
    mut out: PyReadwriteArray1<f64>,
) -> PyResult<()> {
    let (wave, out) =
        (mains.map_or(Wave::Ppg { invert }, |mains| Wave::Ecg { mains }), out.as_slice_mut()?);
    batch.run(py, |windows, options| {
        cardiac::have_beats(windows, fs, wave, within.0..within.1, options, out)
    })
}

/// Gives each beat's time to its foot, in seconds.
#[pyfunction]
pub fn transit_times<'py>(
    beats: PyReadonlyArray1<'py, f64>,
    feet: PyReadonlyArray1<f64>,
    shortest: f64,
    longest: f64,
) -> PyResult<Floats<'py>> {
    let times = cardiac::transit_times(beats.as_slice()?, feet.as_slice()?, shortest..=longest);
    Ok(PyArray1::from_vec(beats.py(), times))
}
