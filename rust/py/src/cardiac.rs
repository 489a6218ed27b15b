//! Beats, pulses, and the variability of given intervals.

use numpy::{PyArray1, PyReadonlyArray1};
use painfeat_core::engine::parallel::thread_count;
use painfeat_core::families::cardiac::{self, HRV, ReportedIntervals, Wave};
use pyo3::prelude::*;

use crate::batch::{Batch, Floats, event_table, run_until, to_python};
use crate::words::{Words, words};

/// Roughly what the intervals of one span cost, for `thread_count`.
const COST_OF_A_SPAN: usize = 1000;

/// `mains` is for an ECG, and `None` for a PPG.
fn wave(mains: Option<f64>, invert: Option<bool>) -> Wave {
    mains.map_or(Wave::Ppg { invert }, |mains| Wave::Ecg { mains })
}

/// Gives each beat's window, its peak and its transit mark in samples, its amplitude, and 1 if it is trusted.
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
            [beat.peak as f64, beat.transit_mark(fs), beat.pulse.amplitude, beat.is_trusted.into()]
        })
    })?;
    Ok(PyArray1::from_vec(py, table))
}

/// Gives the rows of the intervals within each span, or one row of all, and their qualities.
/// Last comes how long that one row's window can have been.
#[pyfunction]
pub fn hrv_from_intervals<'py>(
    end_times: PyReadonlyArray1<'py, f64>,
    intervals: PyReadonlyArray1<f64>,
    spans: Option<Vec<[f64; 2]>>,
    features: Vec<String>,
    strict: bool,
    n_jobs: isize,
    stop: Option<Py<PyAny>>,
) -> PyResult<(Floats<'py>, Words<'py>, f64)> {
    let py = end_times.py();
    let end_times = end_times.as_slice()?;
    let intervals = intervals.as_slice()?;
    let cost = spans.as_ref().map_or(0, Vec::len).saturating_mul(COST_OF_A_SPAN);
    let threads = thread_count(n_jobs, cost).map_err(to_python)?;
    let outcome = run_until(py, threads, stop.as_ref(), |options| {
        let reported =
            ReportedIntervals::new(end_times, intervals, strict, HRV.columns(&features)?)?;
        let (values, qualities) = reported.rows(spans.as_deref(), options)?;
        Ok((values, qualities, if spans.is_none() { reported.seconds() } else { f64::NAN }))
    });
    let (values, qualities, seconds) = outcome?.map_err(to_python)?;
    Ok((PyArray1::from_vec(py, values), words(py, &qualities), seconds))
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
