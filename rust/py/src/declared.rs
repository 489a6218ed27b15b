//! What the core declares, so that Python states none of it again.

use painfeat_core::engine::feature;
use painfeat_core::families::eda::sympathetic::Settings;
use painfeat_core::families::eda::{Model, Thresholds, artefacts};
use painfeat_core::families::{FAMILIES, fnirs};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::to_python;

/// A family's columns, and what it needs.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Family(&'static feature::Family);

#[pymethods]
impl Family {
    #[getter]
    fn name(&self) -> &str {
        self.0.name
    }

    #[getter]
    fn kind(&self) -> Option<&str> {
        self.0.input.kind
    }

    #[getter]
    fn unit(&self) -> Option<&str> {
        self.0.input.unit
    }

    #[getter]
    fn least_rate(&self) -> f64 {
        self.0.input.least_rate
    }

    #[getter]
    fn axes(&self) -> usize {
        self.0.input.axes
    }

    #[getter]
    fn min_samples(&self) -> usize {
        *self.0.samples.start()
    }

    #[getter]
    fn min_seconds(&self) -> f64 {
        *self.0.seconds.start()
    }

    #[getter]
    fn cost(&self) -> usize {
        self.0.cost.per_sample
    }

    /// Each column's name, unit and definition.
    #[getter]
    fn features(&self) -> Vec<(&str, &str, &str)> {
        self.0.features.iter().map(|own| (own.name, own.unit, own.definition)).collect()
    }

    /// The fewest samples that a window may have at a rate.
    fn fewest_at(&self, fs: f64) -> PyResult<usize> {
        Ok(*self.0.lengths_at(fs).map_err(to_python)?.start())
    }
}

#[pyfunction]
pub fn families() -> Vec<Family> {
    FAMILIES.iter().map(|family| Family(family)).collect()
}

/// The defaults and the limits that the core's own code uses too, by name.
#[pyfunction]
pub fn constants(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let (model, indices, dict) = (Model::DEFAULT, Settings::DEFAULT, PyDict::new(py));
    macro_rules! put {
        ($($name:ident = $value:expr),+ $(,)?) => { $(dict.set_item(stringify!($name), $value)?;)+ };
    }
    put! {
        min_amplitude = Thresholds::MIN_AMPLITUDE,
        onset_slope = Thresholds::ONSET_SLOPE,
        min_slope = Thresholds::MIN_SLOPE,
        onset_level = Thresholds::ONSET_LEVEL,
        offset_level = Thresholds::OFFSET_LEVEL,
        tau0 = model.tau0,
        tau1 = model.tau1,
        knot_spacing = model.knot_spacing,
        alpha = model.alpha,
        gamma = model.gamma,
        max_iter = model.max_iter,
        median = indices.median,
        normalize = indices.normalize,
        stages = indices.stages,
        taps = indices.taps,
        least_artefact_rate = artefacts::LEAST_RATE,
        least_hum_rate = *artefacts::HUM_RATES.start(),
        missing = painfeat_table::MISSING,
        motion_samples = fnirs::MOTION_SAMPLES,
        low_pass_samples = fnirs::LOW_PASS_SAMPLES,
        zscore_samples = fnirs::ZSCORE_SAMPLES,
    }
    Ok(dict)
}
