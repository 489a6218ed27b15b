//! The autonomic features. `stop` is everywhere as for `Batch`.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use painfeat_core::engine::feature::Kind;
use painfeat_core::engine::method::settings_from_json;
use painfeat_core::engine::parallel::thread_count;
use painfeat_core::processing::autonomic::{self, Period, RecordedSignal};
use pyo3::prelude::*;

use crate::acceleration::Acceleration;
use crate::batch::{Floats, nan_policy, run_until, to_python};
use crate::processor::{GivenCorrection, GivenSensor, corrections_of};
use crate::warnings::{warn_of_short_windows, warn_of_unit};
use crate::words::{Words, words};

/// The set with its settings.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Autonomic(autonomic::Autonomic);

#[pymethods]
impl Autonomic {
    /// `settings` is JSON.
    #[new]
    fn new(settings: &str) -> PyResult<Self> {
        let made =
            settings_from_json(settings).and_then(|stated| autonomic::Autonomic::new(&stated));
        made.map(Self).map_err(to_python)
    }

    /// Refuses a baseline that is too short to measure.
    #[staticmethod]
    fn check_baseline(baseline: Period) -> PyResult<()> {
        autonomic::check_baseline(baseline).map_err(to_python)
    }

    fn columns(&self) -> Vec<String> {
        self.0.columns()
    }

    /// Each signal is its kind, its samples, its start, its sensor and its corrections.
    fn survey(
        &self,
        py: Python,
        signals: Vec<(String, Floats, f64, GivenSensor, Vec<GivenCorrection>)>,
        acceleration: Option<&Acceleration>,
        flagging: &str,
        stop: Option<Py<PyAny>>,
    ) -> PyResult<AutonomicSurvey> {
        let arrays: Vec<_> = signals.iter().map(|(_, samples, ..)| samples.clone()).collect();
        let views =
            arrays.iter().map(|samples| samples.try_readonly()).collect::<Result<Vec<_>, _>>()?;
        let mut given = Vec::new();
        for ((kind, _, start, sensor, corrections), view) in signals.into_iter().zip(&views) {
            let kind: Kind = kind.parse().map_err(to_python)?;
            given.push(RecordedSignal {
                kind,
                samples: view.as_slice()?,
                start,
                sensor: sensor.into(),
                corrections: corrections_of(&corrections, start)?,
            });
        }
        let flagging = flagging.parse().map_err(to_python)?;
        let survey =
            run_until(py, 1, stop.as_ref(), |options| self.0.survey(&given, flagging, options));
        let mut survey = survey?.map_err(to_python)?;
        if let Some(Acceleration(acceleration)) = acceleration {
            survey.set_acceleration(acceleration);
        }
        let samples = arrays.iter().map(|samples| samples.clone().unbind()).collect();
        Ok(AutonomicSurvey { survey, samples, width: self.0.columns().len() })
    }
}

/// The signals of one recording, surveyed.
#[pyclass(frozen, module = "painfeat._core")]
pub struct AutonomicSurvey {
    survey: autonomic::AutonomicSurvey,
    samples: Vec<Py<PyArray1<f64>>>,
    width: usize,
}

#[pymethods]
impl AutonomicSurvey {
    /// Whether it has a PPG whose pulses point downwards.
    #[getter]
    fn is_inverted(&self) -> bool {
        self.survey.is_inverted()
    }

    /// For each signal, as that of a `Survey`.
    #[getter]
    fn matched(&self) -> Vec<Vec<bool>> {
        self.survey.matched()
    }

    /// Refuses a window that a signal does not cover, or one with a gap that may not `propagate`.
    fn check_window(&self, py: Python, window: Period, propagate: bool) -> PyResult<()> {
        let views = self.views(py)?;
        self.survey.check_window(&slices(&views)?, window, nan_policy(propagate)).map_err(to_python)
    }

    /// For pairs of a baseline and a state: their rows, and for one row after another each signal's
    /// quality in the state and then in the baseline.
    fn rows<'py>(
        &self,
        py: Python<'py>,
        pairs: Vec<[Period; 2]>,
        n_jobs: isize,
        stop: Option<Py<PyAny>>,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, Words<'py>)> {
        let views = self.views(py)?;
        let samples = slices(&views)?;
        let threads = thread_count(n_jobs, usize::MAX).map_err(to_python)?;
        let rows = run_until(py, threads, stop.as_ref(), |options| {
            self.survey.rows(&samples, &pairs, options)
        });
        let rows = rows?.map_err(to_python)?;
        warn_of_unit(py, rows.wrong_unit)?;
        warn_of_short_windows(py, rows.short_windows)?;
        let values = PyArray1::from_vec(py, rows.values).reshape([pairs.len(), self.width])?;
        Ok((values, words(py, &rows.qualities)))
    }
}

impl AutonomicSurvey {
    fn views<'py>(&self, py: Python<'py>) -> PyResult<Vec<PyReadonlyArray1<'py, f64>>> {
        self.samples.iter().map(|samples| Ok(samples.bind(py).try_readonly()?)).collect()
    }
}

fn slices<'a>(views: &'a [PyReadonlyArray1<f64>]) -> PyResult<Vec<&'a [f64]>> {
    views.iter().map(|view| Ok(view.as_slice()?)).collect()
}
