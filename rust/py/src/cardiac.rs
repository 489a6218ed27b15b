//! Beats, pulses, and the variability of given intervals.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use painfeat_core::engine::parallel::thread_count;
use painfeat_core::families::cardiac::{self, Beat, HRV, ReportedIntervals, Wave};
use pyo3::prelude::*;

use crate::batch::{Batch, Floats, run_until, to_python};
use crate::processor::{GivenCorrection, corrections_of};
use crate::structured::{Field, Structured, or_nan, structured};
use crate::warnings::warn_of_short_windows;
use crate::words::{Words, words};

/// Roughly what the intervals of one span cost, for `thread_count`.
const COST_OF_A_SPAN: usize = 1000;

/// Gives each window's array of samples, or `None` if its missing data propagates.
#[pyfunction]
pub fn r_peaks<'py>(
    py: Python<'py>,
    batch: &Batch,
    fs: f64,
    mains: f64,
) -> PyResult<Bound<'py, PyArray1<Py<PyAny>>>> {
    let by_window =
        batch.run(py, |windows, options| cardiac::r_peaks(windows, fs, mains, options))?;
    let as_object = |peaks: Option<Vec<usize>>| match peaks {
        Some(peaks) => {
            PyArray1::from_iter(py, peaks.iter().map(|&peak| peak as i64)).into_any().unbind()
        }
        None => py.None(),
    };
    Ok(PyArray1::from_iter(py, by_window.into_iter().map(as_object)))
}

#[pyfunction]
pub fn pulses<'py>(
    py: Python<'py>,
    batch: &Batch,
    fs: f64,
    invert: Option<bool>,
) -> PyResult<Structured<'py>> {
    let wave = Wave::Ppg { invert };
    let found =
        batch.run(py, |windows, options| cardiac::beats(windows, fs, wave, false, options))?;
    structured(
        py,
        &found,
        &[
            ("window", Field::Integer(&|&(window, _)| window)),
            ("peak", Field::Real(&or_nan(|beat: &Beat| beat.peak as f64 / fs))),
            ("foot", Field::Real(&or_nan(|beat: &Beat| beat.transit_mark(fs) / fs))),
            ("amplitude", Field::Real(&or_nan(|beat: &Beat| beat.pulse.amplitude))),
        ],
    )
}

/// The R peaks of an ECG, or the feet of a PPG's pulses.
#[pyclass(frozen, module = "painfeat._core")]
pub struct TransitMarks(Vec<cardiac::TransitMark>);

#[pymethods]
impl TransitMarks {
    #[staticmethod]
    fn of_ecg(py: Python, signal: &Batch, fs: f64, mains: f64) -> PyResult<Self> {
        Self::of(py, signal, fs, Wave::Ecg { mains })
    }

    #[staticmethod]
    fn of_ppg(py: Python, signal: &Batch, fs: f64, invert: Option<bool>) -> PyResult<Self> {
        Self::of(py, signal, fs, Wave::Ppg { invert })
    }

    /// Gives each R peak's time to its pulse among the `feet`. That and the `limits` are in ms.
    fn paired_with<'py>(
        &self,
        py: Python<'py>,
        feet: &Self,
        limits: [f64; 2],
    ) -> PyResult<Structured<'py>> {
        let times = cardiac::pair_marks(&self.0, &feet.0, limits).map_err(to_python)?;
        let rows: Vec<_> = self.0.iter().zip(times).collect();
        structured(
            py,
            &rows,
            &[
                ("beat", Field::Real(&|(peak, _)| peak.time)),
                ("transit_time", Field::Real(&|&(_, time)| time)),
            ],
        )
    }
}

impl TransitMarks {
    fn of(py: Python, signal: &Batch, fs: f64, wave: Wave) -> PyResult<Self> {
        signal
            .run(py, |signal, options| cardiac::transit_marks(signal, fs, wave, options))
            .map(Self)
    }
}

/// Pairs beats and feet, both in seconds. The times between them, and their `limits`, are in ms.
#[pyfunction]
pub fn transit_times<'py>(
    beats: PyReadonlyArray1<'py, f64>,
    feet: PyReadonlyArray1<f64>,
    limits: [f64; 2],
) -> PyResult<Floats<'py>> {
    let times = cardiac::transit_times_in_ms(beats.as_slice()?, feet.as_slice()?, limits);
    Ok(PyArray1::from_vec(beats.py(), times.map_err(to_python)?))
}

/// Refuses intervals that cannot be a heart's in seconds.
#[pyfunction]
pub fn check_intervals(
    end_times: PyReadonlyArray1<f64>,
    intervals: PyReadonlyArray1<f64>,
) -> PyResult<()> {
    cardiac::check_intervals(end_times.as_slice()?, intervals.as_slice()?).map_err(to_python)
}

/// Gives the rows of the intervals within each span, or one row of all, their qualities, and
/// whether each correction has met its beat or stretch.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "no object holds a device's intervals")]
pub fn hrv_from_intervals<'py>(
    end_times: PyReadonlyArray1<'py, f64>,
    intervals: PyReadonlyArray1<f64>,
    corrections: Vec<GivenCorrection>,
    spans: Option<Vec<[f64; 2]>>,
    features: Vec<String>,
    strict: bool,
    n_jobs: isize,
    stop: Option<Py<PyAny>>,
) -> PyResult<(Bound<'py, PyArray2<f64>>, Words<'py>, Vec<bool>)> {
    let py = end_times.py();
    let end_times = end_times.as_slice()?;
    let intervals = intervals.as_slice()?;
    let cost = spans.as_ref().map_or(0, Vec::len).saturating_mul(COST_OF_A_SPAN);
    let threads = thread_count(n_jobs, cost).map_err(to_python)?;
    let corrections = corrections_of(&corrections, 0.0)?;
    let reported = HRV.columns(&features).and_then(|columns| {
        ReportedIntervals::new(end_times, intervals, &corrections, strict, columns)
    });
    let reported = reported.map_err(to_python)?;
    let rows =
        run_until(py, threads, stop.as_ref(), |options| reported.rows(spans.as_deref(), options));
    let rows = rows?.map_err(to_python)?;
    warn_of_short_windows(py, rows.short_windows)?;
    let values = PyArray1::from_vec(py, rows.values);
    Ok((
        values.reshape([rows.qualities.len(), features.len()])?,
        words(py, &rows.qualities),
        reported.matched(),
    ))
}
