//! Runs a call into the core without the GIL, and turns its errors into Python's.

use std::sync::{Arc, OnceLock};

use numpy::{PyArray1, PyReadwriteArray1, PyUntypedArray};
use painfeat_core::Error;
use painfeat_core::engine::batch::{self, WindowSource};
use painfeat_core::engine::feature::Kind;
use painfeat_core::engine::magnitude::{self, Magnitudes};
use painfeat_core::engine::options::{NanPolicy, Options};
use painfeat_core::engine::parallel;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::arrays::Arrays;

pub type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// Windows, and how to run an extractor on them.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Batch {
    arrays: Arrays,
    pub handling: Arc<Handling>,
    threads: usize,
    stop: Option<Py<PyAny>>,
}

/// What holds for any arrays of one layout.
pub struct Handling {
    shape: Vec<usize>,
    n_jobs: isize,
    nan_policy: NanPolicy,
    cost: usize,
    is_vector: bool,
}

#[pymethods]
impl Batch {
    /// `shape` is how the user arranged the windows. `cost` is roughly how many times dearer a
    /// sample is than in the cheapest extractor, which tells how soon threads pay. `stop` is
    /// a `threading.Event` that ends a call as Ctrl-C does, for threads that receive no signals.
    /// With `is_vector`, every three rows are one window's axes.
    #[new]
    fn new(
        arrays: Vec<Bound<PyUntypedArray>>,
        shape: Vec<usize>,
        n_jobs: isize,
        propagate: bool,
        cost: usize,
        stop: Option<Py<PyAny>>,
        is_vector: bool,
    ) -> PyResult<Self> {
        let nan_policy = nan_policy(propagate);
        Self::of(&arrays, Arc::new(Handling { shape, n_jobs, nan_policy, cost, is_vector }), stop)
    }

    /// Checks that the windows are finite or may propagate, and computes nothing.
    fn screen(&self, py: Python) -> PyResult<()> {
        self.run(py, |windows, options| batch::validate(windows, &(1..=usize::MAX), options))
    }

    /// Writes the magnitudes of windows that are vectors.
    fn magnitudes(&self, py: Python, mut out: PyReadwriteArray1<f64>) -> PyResult<()> {
        let out = out.as_slice_mut()?;
        self.run(py, |windows, _| magnitude::write(windows, out))
    }
}

impl Batch {
    pub fn of(
        arrays: &[Bound<PyUntypedArray>],
        handling: Arc<Handling>,
        stop: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let arrays = Arrays::new(arrays)?;
        let work = arrays.total_len().saturating_mul(handling.cost);
        // This reads the environment, which is safe from Python's threads only under the GIL.
        let threads = parallel::thread_count(handling.n_jobs, work).map_err(to_python)?;
        Ok(Self { arrays, handling, threads, stop })
    }

    /// Whether its windows are those of this very array.
    pub fn reads_only(&self, array: &Bound<PyUntypedArray>) -> bool {
        self.arrays.are_only(array)
    }

    pub fn run<T: Send>(
        &self,
        py: Python,
        call: impl FnOnce(&dyn WindowSource, &Options) -> painfeat_core::Result<T> + Send,
    ) -> PyResult<T> {
        let call = |options: &Options| {
            let options = Options { nan_policy: self.handling.nan_policy, ..*options };
            if self.handling.is_vector {
                call(&Magnitudes(&self.arrays), &options)
            } else {
                call(&self.arrays, &options)
            }
        };
        run_until(py, self.threads, self.stop.as_ref(), call)?.map_err(|error| self.explain(error))
    }

    fn explain(&self, error: Error) -> PyErr {
        let Error::NotFinite { window, .. } = error else {
            return to_python(error);
        };
        let mut place = String::new();
        if self.handling.shape.len() > 1 {
            let mut index = self.handling.shape.clone();
            let mut rest = window;
            for axis in index.iter_mut().rev() {
                (*axis, rest) = (rest % *axis, rest / *axis);
            }
            place = format!(" (it is the window at {index:?})");
        }
        PyValueError::new_err(format!(
            "{error}{place}; nan_policy=\"propagate\" gives NaN for such windows"
        ))
    }
}

pub fn nan_policy(propagate: bool) -> NanPolicy {
    if propagate { NanPolicy::Propagate } else { NanPolicy::Raise }
}

/// The outer error is one that a signal's handler raised, such as `KeyboardInterrupt`.
pub fn run_detached<T: Send>(
    py: Python,
    threads: usize,
    call: impl FnOnce(&Options) -> T + Send,
) -> PyResult<T> {
    run_until(py, threads, None, call)
}

/// The same, and it also ends once the event `stop` is set.
pub fn run_until<T: Send>(
    py: Python,
    threads: usize,
    stop: Option<&Py<PyAny>>,
    call: impl FnOnce(&Options) -> T + Send,
) -> PyResult<T> {
    let raised = OnceLock::new();
    let interrupt = || {
        let outcome = Python::attach(|py| match stop {
            Some(event) if event.call_method0(py, "is_set")?.is_truthy(py)? => {
                Err(to_python(Error::Interrupted))
            }
            _ => py.check_signals(),
        });
        outcome.map_err(|error| raised.set(error)).is_err()
    };
    let options = Options { threads, interrupt: Some(&interrupt), ..Options::default() };
    let outcome = py.detach(|| call(&options));
    raised.into_inner().map_or(Ok(outcome), Err)
}

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// The kind of signal that has this name, if there is a name.
pub fn kind_named(name: Option<&str>) -> PyResult<Option<Kind>> {
    name.map(str::parse).transpose().map_err(to_python)
}
