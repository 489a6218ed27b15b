//! Any set with its settings, for windows that are cut already.

use std::sync::{Mutex, PoisonError};

use numpy::PyReadwriteArray1;
use painfeat_core::engine::batch;
use painfeat_core::engine::extractor::{Extractor, Worker};
use painfeat_core::engine::method::settings_from_json;
use painfeat_core::engine::short_windows::ShortWindowCheck;
use painfeat_core::plan::{self, Target};
use pyo3::prelude::*;

use crate::batch::{Batch, to_python};
use crate::warnings::{warn_of_short_windows, warn_of_unit};

/// A set with its settings, ready for one rate.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Plan {
    extractor: Box<dyn Extractor>,
    short_windows: ShortWindowCheck,
    fs: f64,
    /// That of an earlier call. It is locked only under the GIL, so no forked child finds it held.
    spare_worker: Mutex<Option<Worker>>,
}

#[pymethods]
impl Plan {
    /// `sets` is JSON: each set's settings by its name. A set `at_events` can only name its columns.
    #[new]
    fn new(sets: &str, fs: f64, at_events: bool) -> PyResult<Self> {
        let record_rate = at_events.then_some(fs);
        let target = Target { is_at_events: at_events, record_rate, ..Target::windows_at(fs) };
        let plan = settings_from_json(sets).and_then(|sets| plan::Plan::new(&sets, &target));
        let plan = plan.map_err(to_python)?;
        // A set that has such columns gives no series, so the windows' length does not move them.
        let short_windows = plan.short_window_check(0);
        Ok(Self {
            extractor: plan.into_extractor(),
            short_windows,
            fs,
            spare_worker: Mutex::default(),
        })
    }

    /// The fewest samples that a window may have.
    #[getter]
    fn fewest(&self) -> usize {
        *self.extractor.lengths().start()
    }

    /// The cost of each sample in a window of this many, for `Batch`.
    fn cost(&self, samples: usize) -> usize {
        self.extractor.cost(samples)
    }

    /// The number of columns for a window of this many samples.
    fn width(&self, samples: usize) -> usize {
        self.extractor.width(samples)
    }

    /// Their names.
    fn columns(&self, samples: usize) -> Vec<String> {
        self.extractor.names(samples)
    }

    /// Checks the windows as `run` would, and computes nothing.
    fn validate(&self, py: Python, batch: &Batch) -> PyResult<()> {
        let lengths = self.extractor.lengths();
        batch.run(py, |windows, options| batch::validate(windows, &lengths, options))
    }

    /// Writes one row after another.
    fn run(&self, py: Python, batch: &Batch, mut out: PyReadwriteArray1<f64>) -> PyResult<()> {
        self.fill(py, batch, out.as_slice_mut()?)
    }
}

impl Plan {
    /// It warns of an unlikely unit, and of windows that are too short.
    pub fn fill(&self, py: Python, batch: &Batch, out: &mut [f64]) -> PyResult<()> {
        let spare = || self.spare_worker.lock().unwrap_or_else(PoisonError::into_inner);
        let mut worker = spare().take();
        let (wrong_unit, short_windows) = batch.run(py, |windows, options| {
            let wrong_unit =
                batch::extract_reusing(&mut worker, windows, &*self.extractor, options, out)?;
            let seconds = |row, _| windows.len_of(row) as f64 / self.fs;
            Ok((wrong_unit, self.short_windows.warning(out, self.extractor.width(0), seconds)))
        })?;
        *spare() = worker;
        warn_of_unit(py, wrong_unit)?;
        warn_of_short_windows(py, short_windows)
    }
}
