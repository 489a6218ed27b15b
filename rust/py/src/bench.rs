//! `painfeat bench`. What is timed are Python's calls.

use numpy::{PyArray1, PyArrayDyn, PyArrayMethods};
use painfeat_bench::signals::{self, Windows};
use painfeat_bench::{ModelRun, Setup};
use painfeat_core::engine::feature::Kind;
use pyo3::prelude::*;

use crate::batch::to_python;

type Array<'py> = Bound<'py, PyArrayDyn<f64>>;

fn kind_of(name: Option<&str>) -> PyResult<Option<Kind>> {
    name.map(str::parse).transpose().map_err(to_python)
}

fn as_array(py: Python<'_>, windows: Windows) -> PyResult<Array<'_>> {
    PyArray1::from_vec(py, windows.samples).reshape(windows.shape)
}

/// The windows and the threads that each set is timed with.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Bench(Setup);

#[pymethods]
impl Bench {
    #[new]
    fn new(fs: f64, window: f64, threads: usize) -> PyResult<Self> {
        Setup::new(fs, window, threads).map(Self).map_err(to_python)
    }

    /// Gives the synthetic windows for a set that takes this kind of signal.
    fn batch<'py>(&self, py: Python<'py>, kind: Option<&str>) -> PyResult<Array<'py>> {
        as_array(py, self.0.batch(kind_of(kind)?).map_err(to_python)?)
    }

    /// Times a call with the index of one of so many `windows`, and a call with the number of those
    /// to take at once. It gives the figures as JSON.
    fn time(&self, windows: usize, one: Bound<PyAny>, many: Bound<PyAny>) -> PyResult<String> {
        let call = |function: &Bound<PyAny>, number: usize| function.call1((number,)).map(drop);
        Ok(self.0.time(windows, |index| call(&one, index), |count| call(&many, count))?.json())
    }

    /// Gives what is printed. `outcomes` is JSON: each set's figures, or why it was skipped.
    fn report(&self, outcomes: &str, as_json: bool) -> PyResult<String> {
        let report = self.0.report(outcomes).map_err(to_python)?;
        Ok(if as_json { report.json() } else { report.text("Python process") })
    }
}

/// Gives words for segments of this length.
#[pyfunction]
pub fn synthetic_codebook(py: Python<'_>, words: usize, length: usize) -> PyResult<Array<'_>> {
    as_array(py, signals::codebook(words, length).map_err(to_python)?)
}

/// Gives one signal, cut into windows of these `seconds`, for a stream to get again and again.
#[pyfunction]
pub fn synthetic_loop<'py>(
    py: Python<'py>,
    kind: Option<&str>,
    is_vector: bool,
    fs: f64,
    seconds: f64,
) -> PyResult<Array<'py>> {
    as_array(py, signals::looped(kind_of(kind)?, is_vector, fs, seconds).map_err(to_python)?)
}

/// Gives what is printed of a model. `run` is JSON.
#[pyfunction]
pub fn model_report(run: &str, as_json: bool) -> PyResult<String> {
    let report = ModelRun::report(run).map_err(to_python)?;
    Ok(if as_json { report.json() } else { report.text() })
}

/// The most memory that this process has held, if Linux tells.
#[pyfunction]
pub fn peak_megabytes() -> Option<f64> {
    painfeat_bench::peak_megabytes()
}
