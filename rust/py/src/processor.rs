//! The processor, for whole recordings. `stop` is everywhere as for `Batch`.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadwriteArray1};
use painfeat_core::engine::corrections::Correction;
use painfeat_core::engine::method::Stimulus;
use painfeat_core::engine::parallel::thread_count;
use painfeat_core::families::cardiac::RecordBeat;
use painfeat_core::processing::{self, Recipe, Sensor, Windows};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::acceleration::Acceleration;
use crate::batch::{Floats, run_until, to_python};
use crate::warnings::{warn_of_short_windows, warn_of_unit};
use crate::words::words;

/// A signal's rate, unit and limits.
#[derive(FromPyObject)]
pub struct GivenSensor(f64, String, Option<[f64; 2]>);

impl From<GivenSensor> for Sensor {
    fn from(GivenSensor(fs, unit, limits): GivenSensor) -> Self {
        Self { fs, unit, limits }
    }
}

/// A correction's action, start and end.
pub type GivenCorrection = (String, f64, f64);

/// Takes corrections on a clock by which the signal begins at `start`.
pub fn corrections_of(given: &[GivenCorrection], start: f64) -> PyResult<Vec<Correction>> {
    let from_start = given.iter().map(|(action, from, to)| {
        let action = action.parse().map_err(to_python)?;
        Ok(Correction { action, start: from - start, end: to - start })
    });
    from_start.collect()
}

/// The processor of the first signal of a `recipe` in JSON.
pub fn processor_of(recipe: &str, sensor: GivenSensor) -> PyResult<processing::Processor> {
    let recipe = Recipe::from_json(recipe).map_err(to_python)?;
    processing::Processor::new(&recipe, 0, &sensor.into()).map_err(to_python)
}

/// Windows with their quality and their features.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct Rows {
    start_s: Py<PyArray1<f64>>,
    end_s: Py<PyArray1<f64>>,
    quality: Py<PyArray1<Py<PyAny>>>,
    values: Py<PyArray2<f64>>,
}

impl Rows {
    /// It issues their warnings.
    pub fn new(py: Python, rows: processing::Rows, width: usize) -> PyResult<Self> {
        warn_of_unit(py, rows.wrong_unit)?;
        warn_of_short_windows(py, rows.short_windows)?;
        Ok(Self {
            values: PyArray1::from_vec(py, rows.values)
                .reshape([rows.quality.len(), width])?
                .unbind(),
            quality: words(py, &rows.quality).unbind(),
            start_s: PyArray1::from_vec(py, rows.start_s).unbind(),
            end_s: PyArray1::from_vec(py, rows.end_s).unbind(),
        })
    }
}

/// Turns one signal's samples into rows.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Processor(pub processing::Processor);

#[pymethods]
impl Processor {
    #[new]
    fn new(recipe: &str, sensor: GivenSensor) -> PyResult<Self> {
        processor_of(recipe, sensor).map(Self)
    }

    /// Whether it is for a PPG that has to tell which way up it is.
    #[getter]
    fn finds_polarity(&self) -> bool {
        self.0.finds_polarity()
    }

    /// Whether it holds a PPG's pulse against an acceleration, if it is given one.
    #[getter]
    fn checks_motion(&self) -> bool {
        self.0.checks_motion()
    }

    /// Whether a window's row depends on the samples around it.
    #[getter]
    fn needs_surroundings(&self) -> bool {
        self.0.needs_surroundings()
    }

    /// How many samples a window of this `length` has after any resampling.
    fn measured_length(&self, length: usize) -> usize {
        self.0.measured_length(length)
    }

    /// Each set's names for its columns.
    fn columns(&self, length: usize) -> Vec<Vec<String>> {
        self.0.columns(length)
    }
}

/// A recording, with what only the whole of it tells.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Survey {
    processor: Py<Processor>,
    samples: Py<PyArray1<f64>>,
    survey: processing::Survey,
    start: f64,
}

/// The first sample of each window. A negative one stands for a row that the signal does not cover.
fn firsts_of(firsts: &PyReadonlyArray1<i64>) -> Vec<Option<usize>> {
    firsts.as_array().iter().map(|&first| usize::try_from(first).ok()).collect()
}

#[pymethods]
impl Survey {
    /// `start` is the time of the first sample, on the clock of the `acceleration` and the
    /// `corrections`.
    #[new]
    fn new(
        processor: Py<Processor>,
        samples: Floats,
        start: f64,
        acceleration: Option<&Acceleration>,
        corrections: Vec<GivenCorrection>,
        stop: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let view = samples.try_readonly()?;
        let core = &processor.get().0;
        let values = view.as_slice()?;
        let corrections = corrections_of(&corrections, start)?;
        let survey = run_until(samples.py(), 1, stop.as_ref(), |options| {
            let mut survey = core.survey(values, options)?;
            core.correct(values, &mut survey, &corrections, options).map(|()| survey)
        });
        let mut survey = survey?.map_err(to_python)?;
        if let Some(Acceleration(acceleration)) = acceleration {
            survey.set_acceleration(acceleration.clone(), start);
        }
        Ok(Self { survey, processor, samples: samples.unbind(), start })
    }

    /// Whether the signal is a PPG whose pulses point downwards.
    #[getter]
    fn is_inverted(&self) -> bool {
        self.survey.is_inverted()
    }

    /// For each correction, whether it has met a part of the signal, a beat or a response so far.
    #[getter]
    fn matched(&self) -> Vec<bool> {
        self.survey.matched()
    }

    /// The samples at the onset and at the peak of each response of EDA, and its amplitude.
    fn responses(&self, py: Python) -> PyResult<Vec<(usize, usize, f64)>> {
        let view = self.samples.bind(py).try_readonly()?;
        let (processor, samples) = (&self.processor.get().0, view.as_slice()?);
        let found =
            run_until(py, 1, None, |options| processor.responses(samples, &self.survey, options));
        Ok(found?
            .map_err(to_python)?
            .iter()
            .map(|scr| (scr.onset, scr.peak, scr.amplitude))
            .collect())
    }

    /// The first sample and the end of each artefact.
    #[getter]
    fn artefacts(&self) -> Vec<(usize, usize)> {
        self.survey.artefacts().iter().map(|span| (span.start, span.end)).collect()
    }

    /// Gives the windows' rows, and writes the first ones' samples to `measured`. `events` has the
    /// times of all stimuli, in seconds from the first sample, and each row's place among them.
    fn rows(
        &self,
        firsts: PyReadonlyArray1<i64>,
        length: usize,
        events: Option<(Vec<f64>, Vec<usize>)>,
        mut measured: Option<PyReadwriteArray1<f64>>,
        n_jobs: isize,
        stop: Option<Py<PyAny>>,
    ) -> PyResult<Rows> {
        let py = firsts.py();
        let firsts = firsts_of(&firsts);
        let processor = &self.processor.get().0;
        let (times, places) = events.unwrap_or_default();
        let all = Stimulus::each_of(&times);
        let stimuli: Option<Vec<_>> = places.iter().map(|&place| all.get(place).copied()).collect();
        let stimuli = &stimuli.ok_or_else(|| PyIndexError::new_err("there is no such event"))?;
        let windows = Windows { firsts: &firsts, length, stimuli };

        let view = self.samples.bind(py).try_readonly()?;
        let samples = view.as_slice()?;
        let measured = measured.as_mut().map_or(Ok(&mut [][..]), |out| out.as_slice_mut())?;
        let cost = processor.cost(length).saturating_mul(firsts.len());
        let threads = thread_count(n_jobs, cost).map_err(to_python)?;
        let rows = run_until(py, threads, stop.as_ref(), |options| {
            processor.rows(samples, &self.survey, &windows, measured, options)
        });
        let rows = rows?.map_err(to_python)?;
        let width = match rows.len() {
            0 => processor.columns(length).concat().len(),
            count => rows.values.len() / count,
        };
        Rows::new(py, rows, width)
    }

    /// Writes the windows' samples, with the artefacts bridged where that can be trusted.
    fn repaired(
        &self,
        firsts: PyReadonlyArray1<i64>,
        length: usize,
        mut out: PyReadwriteArray1<f64>,
    ) -> PyResult<()> {
        let py = firsts.py();
        let firsts = firsts_of(&firsts);
        let out = out.as_slice_mut()?;
        let view = self.samples.bind(py).try_readonly()?;
        let processor = &self.processor.get().0;
        let samples = view.as_slice()?;
        let windows = Windows { firsts: &firsts, length, stimuli: &[] };
        let outcome = run_until(py, 1, None, |options| {
            processor.repaired(samples, &self.survey, &windows, out, options)
        });
        outcome?.map_err(to_python)
    }

    /// Finds and judges the beats, and gives their columns by name.
    fn beats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let view = self.samples.bind(py).try_readonly()?;
        let processor = &self.processor.get().0;
        let samples = view.as_slice()?;
        let threads = thread_count(-1, processor.cost(samples.len())).map_err(to_python)?;
        let beats =
            run_until(py, threads, None, |options| processor.beats(samples, &self.survey, options));
        let beats = beats?.map_err(to_python)?;
        let reals =
            |read: &dyn Fn(&RecordBeat) -> f64| PyArray1::from_iter(py, beats.iter().map(read));
        let flags = |read: fn(&RecordBeat) -> bool| PyArray1::from_iter(py, beats.iter().map(read));
        let columns = PyDict::new(py);
        columns.set_item("peaks", reals(&|beat| self.start + beat.peak))?;
        columns.set_item("marks", reals(&|beat| self.start + beat.mark))?;
        columns.set_item("amplitudes", reals(&|beat| beat.amplitude))?;
        columns.set_item("intervals", reals(&|beat| beat.interval))?;
        columns.set_item("is_trusted", flags(|beat| beat.is_trusted))?;
        columns.set_item("is_ectopic", flags(|beat| beat.is_ectopic))?;
        Ok(columns)
    }
}
