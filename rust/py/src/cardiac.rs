//! Beats, pulses, and the variability of given intervals.

use numpy::{PyArray1, PyReadonlyArray1};
use painfeat_core::families::cardiac::{self, HRV, Wave};
use pyo3::prelude::*;

use crate::batch::{Batch, event_table, to_python};

type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// `mains` is for an ECG, and `None` for a PPG.
pub fn wave(mains: Option<f64>, invert: Option<bool>) -> Wave {
    mains.map_or(Wave::Ppg { invert }, |mains| Wave::Ecg { mains })
}

/// Gives each beat's window, its peak and its mark in samples, its amplitude, and 1 if it is trusted.
#[pyfunction]
pub fn beats<'py>(
    py: Python<'py>,
    batch: &Batch,
    fs: f64,
    mains: Option<f64>,
    invert: Option<bool>,
    judge: bool,
) -> PyResult<Floats<'py>> {
    let table = batch.run(py, |windows, options| {
        let beats = cardiac::beats(windows, fs, wave(mains, invert), judge, options)?;
        event_table(beats, [f64::NAN; 4], |beat| {
            [beat.peak as f64, beat.mark, beat.pulse.amplitude, beat.is_trusted.into()]
        })
    })?;
    Ok(PyArray1::from_vec(py, table))
}

/// Tells whether the pulses point downwards in the stretches of one recording.
#[pyfunction]
pub fn is_inverted(py: Python, batch: &Batch, fs: f64) -> PyResult<bool> {
    batch.run(py, |windows, options| cardiac::is_inverted(windows, fs, options))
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
