//! Streams of rows, and the calibration. Each may be used from any thread, one call at a time.

use std::sync::{Mutex, PoisonError};

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use painfeat_core::processing::{self, Calibration, ModelInput, Rest};
use pyo3::prelude::*;

use crate::acceleration::{Axes, slices};
use crate::batch::{run_detached, to_python};
use crate::processor::{GivenSensor, Rows, processor_of};

/// A Python object must be `Sync`. PyO3's own borrow check keeps the calls apart.
pub fn inner<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// The rows of one signal's sliding windows.
#[pyclass(module = "painfeat._core")]
pub struct Stream {
    stream: Mutex<processing::Stream>,
    /// Each set's names for its columns.
    #[pyo3(get)]
    columns: Vec<Vec<String>>,
    width: usize,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(recipe: &str, sensor: GivenSensor) -> PyResult<Self> {
        let stream = processor_of(recipe, sensor)?.into_stream(None).map_err(to_python)?;
        let columns = stream.columns();
        Ok(Self { width: columns.concat().len(), columns, stream: stream.into() })
    }

    /// From now on, a PPG's rows wait for the acceleration. The next `push` gives those that waited
    /// for these samples.
    fn push_acceleration(&mut self, axes: Axes, sensor: GivenSensor) -> PyResult<()> {
        let stream = inner(&mut self.stream);
        stream.expect_acceleration(&sensor.into()).map_err(to_python)?;
        stream.push_acceleration(slices(&axes)?).map_err(to_python)
    }

    /// Gives the rows that fall due, or `None` if none does.
    fn push(&mut self, samples: PyReadonlyArray1<f64>) -> PyResult<Option<Rows>> {
        let py = samples.py();
        let samples = samples.as_slice()?;
        let stream = inner(&mut self.stream);
        let mut rows = processing::Rows::default();
        run_detached(py, 1, |options| stream.push(samples, options, &mut rows))?
            .map_err(to_python)?;
        (!rows.is_empty()).then(|| Rows::new(py, rows, self.width)).transpose()
    }

    /// Gives the rows that still wait, or `None` if none does.
    fn flush(&mut self, py: Python) -> PyResult<Option<Rows>> {
        let stream = inner(&mut self.stream);
        let mut rows = processing::Rows::default();
        run_detached(py, 1, |options| stream.flush(options, &mut rows))?.map_err(to_python)?;
        (!rows.is_empty()).then(|| Rows::new(py, rows, self.width)).transpose()
    }

    fn samples_seen(&mut self) -> u64 {
        inner(&mut self.stream).samples_seen()
    }
}

/// Seconds, or the column and the value that label a rest.
#[derive(FromPyObject)]
pub enum GivenCalibration {
    Seconds(f64),
    Rest(String, String),
}

/// Makes one subject's rows a model's input, in place. For each of which nothing remains though a
/// signal was usable, it gives the cause, and for the others `None`.
#[pyfunction]
pub fn prepare_rows(
    mut rows: PyReadwriteArray2<f64>,
    is_usable: PyReadonlyArray2<bool>,
    times: Vec<[f64; 2]>,
    may_teach: Vec<bool>,
    widths: Vec<usize>,
    fallback: bool,
    calibration: Option<GivenCalibration>,
) -> PyResult<Vec<Option<String>>> {
    let calibration = calibration.map(|given| match given {
        GivenCalibration::Seconds(seconds) => Calibration::Seconds(seconds),
        GivenCalibration::Rest(column, value) => Calibration::Rest(column, value),
    });
    let mut input = ModelInput::new(&widths, fallback, calibration.as_ref()).map_err(to_python)?;
    let width = rows.shape()[1].max(1);
    let windows = rows
        .as_slice_mut()?
        .chunks_mut(width)
        .zip(is_usable.as_slice()?.chunks(widths.len().max(1)));
    let causes = windows.zip(times).zip(may_teach).map(|(((row, is_usable), times), may_teach)| {
        input.prepare(row, is_usable, times, may_teach).map(|cause| cause.to_string())
    });
    Ok(causes.collect())
}

/// Tells the windows that lie wholly in a `rest`.
#[pyfunction]
pub fn are_within(rest: [f64; 2], start_s: Vec<f64>, end_s: Vec<f64>) -> Vec<bool> {
    start_s.into_iter().zip(end_s).map(|(start, end)| Rest(rest).holds([start, end])).collect()
}
