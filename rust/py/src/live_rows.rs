//! Streams of rows, and the calibration. Each may be used from any thread, one call at a time.

use std::sync::{Mutex, PoisonError};

use numpy::ndarray::Array2;
use numpy::{
    PyArray1, PyArray2, PyArrayDyn, PyReadonlyArray2, PyReadonlyArrayDyn, PyReadwriteArray2,
    PyUntypedArray, PyUntypedArrayMethods,
};
use painfeat_core::engine::magnitude::write_magnitudes;
use painfeat_core::engine::options::Options;
use painfeat_core::engine::scratch::Scratch;
use painfeat_core::engine::watch::{STRETCH, Watch};
use painfeat_core::processing::{self, Calibration, ModelInput, Rest};
use pyo3::prelude::*;

use crate::acceleration::{Axes, slices};
use crate::batch::{Floats, run_detached, to_python};
use crate::processor::{GivenSensor, processor_of};
use crate::warnings::{warn_of_short_windows, warn_of_unit};
use crate::words::{Words, words};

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
    magnitudes: Scratch,
}

/// Some windows' starts and features, and their qualities if those are wanted.
type DueRows<'py> = (Floats<'py>, Bound<'py, PyArray2<f64>>, Option<Words<'py>>);

#[pymethods]
impl Stream {
    #[new]
    fn new(recipe: &str, sensor: GivenSensor) -> PyResult<Self> {
        let stream = processor_of(recipe, sensor)?.into_stream(None).map_err(to_python)?;
        Ok(Self {
            columns: stream.columns(),
            stream: stream.into(),
            magnitudes: Scratch::default(),
        })
    }

    /// From now on, a PPG's rows wait for the acceleration. The next `push` gives those that waited
    /// for these samples.
    fn push_acceleration(&mut self, axes: Axes, sensor: GivenSensor) -> PyResult<()> {
        let stream = inner(&mut self.stream);
        stream.expect_acceleration(&sensor.into()).map_err(to_python)?;
        stream.push_acceleration(slices(&axes)?).map_err(to_python)
    }

    /// Takes samples that are [ready](is_ready_to_push), and gives the rows that fall due, if any do.
    fn push<'py>(
        &mut self,
        samples: PyReadonlyArrayDyn<'py, f64>,
        with_quality: bool,
    ) -> PyResult<Option<DueRows<'py>>> {
        let (py, is_vector) = (samples.py(), samples.ndim() == 2);
        let samples = samples.as_slice()?;
        let (stream, magnitudes) = (inner(&mut self.stream), &mut self.magnitudes);
        let mut rows = processing::Rows::default();
        let push = |options: &Options| {
            if is_vector {
                push_axes(stream, samples, magnitudes, options, &mut rows)
            } else {
                stream.push(samples, options, &mut rows)
            }
        };
        run_detached(py, 1, push)?.map_err(to_python)?;
        due_rows(py, rows, with_quality)
    }

    /// Gives the rows that still wait, if any do.
    fn flush<'py>(&mut self, py: Python<'py>) -> PyResult<Option<DueRows<'py>>> {
        let stream = inner(&mut self.stream);
        let mut rows = processing::Rows::default();
        run_detached(py, 1, |options| stream.flush(options, &mut rows))?.map_err(to_python)?;
        due_rows(py, rows, true)
    }

    fn samples_seen(&mut self) -> u64 {
        inner(&mut self.stream).samples_seen()
    }
}

/// Pushes the magnitudes of three `axes` that lie one after another.
fn push_axes(
    stream: &mut processing::Stream,
    axes: &[f64],
    kept: &mut Scratch,
    options: &Options,
    rows: &mut processing::Rows,
) -> painfeat_core::Result<()> {
    let (len, watch) = (axes.len() / 3, Watch::default());
    // The room for a long push must not stay with the stream.
    let mut passing = Scratch::default();
    let buffer = if len <= 16 * STRETCH { kept } else { &mut passing };
    let magnitudes = buffer.take(len, &watch)?;
    write_magnitudes([0, 1, 2].map(|axis| &axes[axis * len..][..len]), magnitudes, &watch)?;
    stream.push(magnitudes, options, rows)
}

/// It issues their warnings.
fn due_rows(py: Python, rows: processing::Rows, with_quality: bool) -> PyResult<Option<DueRows>> {
    if rows.is_empty() {
        return Ok(None);
    }
    let shape = (rows.len(), rows.values.len() / rows.len());
    warn_of_unit(py, rows.wrong_unit)?;
    warn_of_short_windows(py, rows.short_windows)?;
    let values = Array2::from_shape_vec(shape, rows.values).expect("the rows are equally wide");
    Ok(Some((
        PyArray1::from_slice(py, &rows.start_s),
        PyArray2::from_owned_array(py, values),
        with_quality.then(|| words(py, &rows.quality)),
    )))
}

/// Whether a stream can read the `samples` as they are: a row, or three if it takes a vector.
#[pyfunction]
pub fn is_ready_to_push(samples: &Bound<PyAny>, is_vector: bool) -> bool {
    let is_plain = samples.is_exact_instance_of::<PyUntypedArray>();
    is_plain
        && samples.cast::<PyArrayDyn<f64>>().is_ok_and(|array| {
            let has_shape =
                if is_vector { matches!(array.shape(), [3, _]) } else { array.ndim() == 1 };
            has_shape && array.is_c_contiguous() && array.is_aligned()
        })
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
