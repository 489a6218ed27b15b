//! A stored model's file, its signals and its live rows.

use std::sync::Mutex;

use numpy::{PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use painfeat_core::engine::quality::write_joined;
use painfeat_core::model::{self, LiveSettings, Samples};
use painfeat_core::processing::{Recipe, Rest, SessionRows, SignalRecipe, autonomic};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::{run_detached, to_python};
use crate::live_rows::inner;
use crate::processor::Rows;
use crate::warnings::{warn_of_short_windows, warn_of_unit};

/// Checks a model's file. It gives the recipe's JSON, and any warning that it needs retraining.
#[pyfunction]
pub fn open_model(file: &[u8]) -> PyResult<(String, Option<String>)> {
    let recipe = model::read_recipe(file).map_err(to_python)?;
    Ok((model::recipe_text(file).map_err(to_python)?.into(), model::retraining_warning(&recipe)))
}

/// Gives a model's file with its checksum.
#[pyfunction]
pub fn sealed(file: &[u8]) -> PyResult<Vec<u8>> {
    let mut file = file.to_vec();
    model::seal(&mut file).map_err(to_python)?;
    Ok(file)
}

/// The revision to store in a `recipe` whose training table has this one.
#[pyfunction]
pub fn revision_when_trained_on(recipe: &str, table: u32) -> PyResult<u32> {
    Ok(model::revision_when_trained_on(&Recipe::from_json(recipe).map_err(to_python)?, table))
}

/// Whether a model of these signals also takes the acceleration that checks its pulse.
#[pyfunction]
pub fn takes_extra_axes(signals: Vec<PyRef<ModelSignal>>) -> bool {
    model::takes_extra_axes(signals.iter().map(|signal| &signal.0))
}

/// Names each set's columns in one table. A taken or `reserved` name becomes `set__name`.
#[pyfunction]
pub fn side_by_side(sets: Vec<(String, Vec<String>)>, reserved: Vec<String>) -> Vec<Vec<String>> {
    model::side_by_side(&sets, &reserved)
}

/// Gives several named signals' qualities as one, such as `EDA_repaired+BVP_no_beats`.
#[pyfunction]
pub fn joined_quality(names: Vec<String>, qualities: Vec<String>) -> String {
    let flagged = names.iter().zip(&qualities).filter(|(_, words)| *words != "ok");
    let reasons = flagged.flat_map(|(name, words)| words.split('+').map(|word| (&name[..], word)));
    let mut text = String::new();
    write_joined(&mut text, reasons);
    text
}

/// Marks the columns of `autonomic` that tell of the state. If there is none, all have to do.
#[pyfunction]
pub fn are_of_state(columns: Vec<String>) -> Vec<bool> {
    autonomic::are_of_state(&columns)
}

/// Names the qualities of a row of `autonomic`: each signal's in the state, then in the baseline.
#[pyfunction]
pub fn quality_names(kinds: Vec<String>) -> Vec<String> {
    autonomic::quality_names(&kinds)
}

/// One of a model's signals.
#[pyclass(frozen, module = "painfeat._core")]
pub struct ModelSignal(SignalRecipe);

#[pymethods]
impl ModelSignal {
    /// The first signal of a `recipe`.
    #[new]
    fn new(recipe: &str) -> PyResult<Self> {
        let signals = Recipe::from_json(recipe).map_err(to_python)?.signals;
        Ok(Self(signals.into_iter().next().unwrap_or_default()))
    }

    /// Whether it is the magnitude of three axes.
    #[getter]
    fn is_vector(&self) -> bool {
        self.0.is_vector()
    }

    /// The rate that it is brought to from `fs`, if any.
    fn rate_for(&self, fs: f64) -> PyResult<Option<f64>> {
        self.0.rate_for(fs).map_err(to_python)
    }

    /// Refuses finite magnitudes whose size shows that they are not in the unit of the training.
    fn require_gravity(&self, magnitudes: PyReadonlyArray1<f64>) -> PyResult<()> {
        self.0.require_gravity(&mut magnitudes.as_array().to_vec()).map_err(to_python)
    }
}

/// The calibrated rows of a model's signals. It may be used from any thread, one call at a time.
#[pyclass(module = "painfeat._core")]
pub struct ModelStream {
    stream: Mutex<model::ModelStream>,
    /// The seconds from a window's end to its row.
    #[pyo3(get)]
    delay: f64,
}

/// The rows, and each one's quality with the names of its signals.
type DueRows = Option<(Rows, Vec<String>)>;

#[pymethods]
impl ModelStream {
    #[new]
    fn new(
        file: &[u8],
        rates: Vec<f64>,
        hop: Option<f64>,
        delay: Option<f64>,
        rest: Option<[f64; 2]>,
        wait: f64,
    ) -> PyResult<Self> {
        let settings = LiveSettings { hop, delay, rest: rest.map(Rest), wait: Some(wait) };
        let stream = model::read_recipe(file)
            .and_then(|recipe| model::ModelStream::new(&recipe, &rates, settings))
            .map_err(to_python)?;
        Ok(Self { delay: stream.session().delay(), stream: stream.into() })
    }

    /// From now on, a PPG's rows wait for the acceleration.
    fn expect_acceleration(&mut self, fs: f64) -> PyResult<()> {
        inner(&mut self.stream).expect_acceleration(fs).map_err(to_python)
    }

    /// How many rows could not be checked for motion.
    fn without_acceleration(&mut self) -> u64 {
        inner(&mut self.stream).session().without_acceleration()
    }

    /// Takes some inputs' next samples, each after its number. Gives the rows that fall due, or
    /// `None` if none does.
    fn push(
        &mut self,
        py: Python,
        pushed: Vec<(usize, PyReadonlyArrayDyn<f64>)>,
    ) -> PyResult<DueRows> {
        let pushed = pushed.iter().map(|(input, array)| Ok((*input, samples_in(array)?)));
        let pushed = pushed.collect::<PyResult<Vec<_>>>()?;
        let (stream, mut out) = (inner(&mut self.stream), SessionRows::default());
        run_detached(py, 1, |options| stream.push(&pushed, options, &mut out))?
            .map_err(to_python)?;
        due_rows(py, stream, out)
    }

    /// Gives the rows that still wait, or `None` if none does.
    fn flush(&mut self, py: Python) -> PyResult<DueRows> {
        let (stream, mut out) = (inner(&mut self.stream), SessionRows::default());
        run_detached(py, 1, |options| stream.flush(options, &mut out))?.map_err(to_python)?;
        due_rows(py, stream, out)
    }
}

/// From a row of samples, or three rows in C order.
fn samples_in<'a>(array: &'a PyReadonlyArrayDyn<f64>) -> PyResult<Samples<'a>> {
    let values = array.as_slice()?;
    match *array.shape() {
        [] | [_] => Ok(Samples::Values(values)),
        [3, count] if array.is_c_contiguous() => {
            Ok(Samples::Axes([0, 1, 2].map(|axis| &values[axis * count..][..count])))
        }
        _ => Err(PyValueError::new_err("expected a row of samples, or three")),
    }
}

fn due_rows(py: Python, stream: &model::ModelStream, out: SessionRows) -> PyResult<DueRows> {
    if out.rows.is_empty() {
        // One signal can be ahead of the others, with a warning about its rows.
        warn_of_unit(py, out.rows.wrong_unit)?;
        warn_of_short_windows(py, out.rows.short_windows)?;
        return Ok(None);
    }
    let mut qualities = vec![String::new(); out.rows.len()];
    for (row, text) in qualities.iter_mut().enumerate() {
        stream.write_quality(&out, row, text);
    }
    Ok(Some((Rows::new(py, out.rows, stream.columns().len())?, qualities)))
}
