//! `painfeat bench`. What is timed are Python's calls.

use numpy::{PyArray1, PyArrayDyn, PyArrayMethods};
use painfeat_bench::signals::{self, Windows};
use painfeat_bench::{ChosenSet, ModelRun, Setup, SyntheticWords};
use painfeat_core::engine::method::settings_from_json;
use pyo3::prelude::*;

use crate::batch::{kind_named, to_python};

type Array<'py> = Bound<'py, PyArrayDyn<f64>>;

fn as_array(py: Python<'_>, windows: Windows) -> PyResult<Array<'_>> {
    PyArray1::from_vec(py, windows.samples).reshape(windows.shape)
}

/// The windows and the threads that each set is timed with.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Bench(Setup);

#[pymethods]
impl Bench {
    #[classattr]
    const DEFAULT_FS: f64 = painfeat_bench::DEFAULT_FS;
    #[classattr]
    const DEFAULT_WINDOW_S: f64 = painfeat_bench::DEFAULT_WINDOW_S;

    #[new]
    fn new(fs: Option<f64>, window: Option<f64>, threads: Option<isize>) -> PyResult<Self> {
        Setup::new(fs, window, threads).map(Self).map_err(to_python)
    }

    /// Gives the names of all the sets that can be timed.
    #[staticmethod]
    fn known_sets() -> Vec<&'static str> {
        painfeat_bench::known_sets()
    }

    /// Gives those that are timed unless others are named.
    #[staticmethod]
    fn default_sets() -> Vec<&'static str> {
        painfeat_bench::default_sets()
    }

    #[getter]
    fn fs(&self) -> f64 {
        self.0.fs()
    }

    #[getter]
    fn threads(&self) -> usize {
        self.0.threads()
    }

    /// Tells why a set cannot take the windows, if it cannot. Wrong `settings`, in JSON, raise.
    fn reason_to_skip(&self, name: &str, settings: &str) -> PyResult<Option<String>> {
        let set = settings_from_json(settings).and_then(|stated| ChosenSet::new(name, &stated));
        Ok(self.0.reason_to_skip(&set.map_err(to_python)?))
    }

    /// Gives the synthetic windows for a set that takes this kind of signal.
    fn batch<'py>(&self, py: Python<'py>, kind: Option<&str>) -> PyResult<Array<'py>> {
        as_array(py, self.0.batch(kind_named(kind)?).map_err(to_python)?)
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

/// Gives the codebook, the segments' length and their step for the `settings` in JSON.
#[pyfunction]
pub fn synthetic_words<'py>(
    py: Python<'py>,
    settings: &str,
) -> PyResult<(Array<'py>, usize, usize)> {
    let words = settings_from_json(settings).and_then(|stated| SyntheticWords::new(&stated));
    let SyntheticWords { codebook, segment_length, step } = words.map_err(to_python)?;
    Ok((as_array(py, codebook)?, segment_length, step))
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
    as_array(py, signals::looped(kind_named(kind)?, is_vector, fs, seconds).map_err(to_python)?)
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
