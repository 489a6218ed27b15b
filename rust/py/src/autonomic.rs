//! The autonomic features. `stop` is everywhere as for `Batch`.

use numpy::{PyArray1, PyArrayMethods};
use painfeat_core::engine::feature::Kind;
use painfeat_core::engine::method::settings_from_json;
use painfeat_core::engine::parallel::thread_count;
use painfeat_core::processing::autonomic::{self, Period, RecordedSignal};
use pyo3::prelude::*;

use crate::acceleration::Acceleration;
use crate::batch::{Floats, run_until, to_python};
use crate::processor::GivenSensor;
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

    fn columns(&self) -> Vec<String> {
        self.0.columns()
    }

    /// Each signal is its kind, its samples, its start and its sensor.
    fn survey(
        &self,
        py: Python,
        signals: Vec<(String, Floats, f64, GivenSensor)>,
        acceleration: Option<&Acceleration>,
        flagging: &str,
        stop: Option<Py<PyAny>>,
    ) -> PyResult<AutonomicSurvey> {
        let arrays: Vec<_> = signals.iter().map(|(_, samples, ..)| samples.clone()).collect();
        let views =
            arrays.iter().map(|samples| samples.try_readonly()).collect::<Result<Vec<_>, _>>()?;
        let mut given = Vec::new();
        for ((kind, _, start, sensor), view) in signals.into_iter().zip(&views) {
            let kind: Kind = kind.parse().map_err(to_python)?;
            given.push(RecordedSignal {
                kind,
                samples: view.as_slice()?,
                start,
                sensor: sensor.into(),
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
        Ok(AutonomicSurvey { survey, samples })
    }
}

/// The signals of one recording, surveyed.
#[pyclass(frozen, module = "painfeat._core")]
pub struct AutonomicSurvey {
    survey: autonomic::AutonomicSurvey,
    samples: Vec<Py<PyArray1<f64>>>,
}

#[pymethods]
impl AutonomicSurvey {
    /// Whether it has a PPG whose pulses point downwards.
    #[getter]
    fn is_inverted(&self) -> bool {
        self.survey.is_inverted()
    }

    /// For pairs of a baseline and a state: their rows one after another, each signal's quality in
    /// the state and then in the baseline, and why the EDA is unlikely to be in µS.
    fn rows<'py>(
        &self,
        py: Python<'py>,
        pairs: Vec<[Period; 2]>,
        n_jobs: isize,
        stop: Option<Py<PyAny>>,
    ) -> PyResult<(Floats<'py>, Words<'py>, Option<&'static str>)> {
        let views = self.samples.iter().map(|samples| samples.bind(py).try_readonly());
        let views = views.collect::<Result<Vec<_>, _>>()?;
        let samples = views.iter().map(|view| view.as_slice()).collect::<Result<Vec<_>, _>>()?;
        let threads = thread_count(n_jobs, usize::MAX).map_err(to_python)?;
        let rows = run_until(py, threads, stop.as_ref(), |options| {
            self.survey.rows(&samples, &pairs, options)
        });
        let rows = rows?.map_err(to_python)?;
        Ok((PyArray1::from_vec(py, rows.values), words(py, &rows.qualities), rows.wrong_unit))
    }
}
