//! A model's signals from lines of text.

use numpy::{IntoPyArray, PyArrayMethods};
use painfeat_table::{self as table, ModelSignal};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::options::Options;
use super::to_python;
use crate::batch::kind_named;

type RecipeAndRate<'py> = (Bound<'py, PyAny>, Option<f64>);

/// A needed signal, from Python's `SignalRecipe`.
fn signal_of(recipe: &Bound<PyAny>) -> PyResult<ModelSignal> {
    Ok(ModelSignal {
        name: recipe.getattr("title")?.extract()?,
        kind: kind_named(recipe.getattr("kind")?.extract::<Option<String>>()?.as_deref())?,
        units: recipe.getattr("units")?.extract()?,
        axes: if recipe.getattr("is_vector")?.is_truthy()? { 3 } else { 1 },
        is_optional: false,
        fs: None,
    })
}

/// Refuses a signal of another kind or unit than a recipe's.
#[pyfunction]
pub fn require_like(
    recipe: &Bound<PyAny>,
    name: &str,
    kind: Option<String>,
    unit: &str,
) -> PyResult<()> {
    signal_of(recipe)?.require_like(name, kind_named(kind.as_deref())?, unit).map_err(to_python)
}

/// Gathers samples from lines that are bare, have titles, or start with a signal's name.
#[pyclass(module = "painfeat._core")]
pub struct LineReader(table::LineReader);

#[pymethods]
impl LineReader {
    /// Each recipe comes with its rate. The `optional` signals come after the `needed` ones.
    #[new]
    fn new(
        needed: Vec<RecipeAndRate>,
        optional: Vec<RecipeAndRate>,
        options: Options,
    ) -> PyResult<Self> {
        let mut signals = Vec::new();
        for (place, (recipe, fs)) in needed.iter().chain(&optional).enumerate() {
            signals.push(ModelSignal {
                fs: *fs,
                is_optional: place >= needed.len(),
                ..signal_of(recipe)?
            });
        }
        Ok(Self(table::LineReader::new(signals, options.0)))
    }

    /// Takes one line, or several with line feeds between them.
    fn add(&mut self, lines: &str) -> PyResult<()> {
        lines.split('\n').try_for_each(|line| self.0.add(line)).map_err(to_python)
    }

    /// Gives up waiting for the lines that would tell the layout, or a delay from a gap.
    fn finish(&mut self) -> PyResult<()> {
        self.0.finish().map_err(to_python)
    }

    /// Gives the next samples by their signal's name, and a vector's as three rows.
    fn take<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let by_name = PyDict::new(py);
        for (samples, signal) in self.0.take().into_iter().flatten().zip(self.0.signals()) {
            let (count, array) = (samples.len() / signal.axes, samples.into_pyarray(py));
            match (count, signal.axes) {
                (0, _) => {}
                (_, 1) => by_name.set_item(&signal.name, array)?,
                (_, axes) => {
                    by_name.set_item(&signal.name, array.reshape([count, axes])?.getattr("T")?)?
                }
            }
        }
        Ok(by_name)
    }

    /// Refuses an input that never had one of the needed signals.
    fn require_all(&self) -> PyResult<()> {
        self.0.require_all().map_err(to_python)
    }

    /// Gives what there is to say on the table's columns, and on garbled lines.
    fn notes(&self) -> Vec<String> {
        self.0.notes()
    }
}
