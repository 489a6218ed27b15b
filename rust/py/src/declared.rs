//! What the core declares, so that Python states none of it again.

use painfeat_core::Quality;
use painfeat_core::engine::feature::Kind;
use painfeat_core::families::eda::sympathetic::Settings;
use painfeat_core::families::eda::{Model, Thresholds};
use painfeat_core::families::{SETS, cardiac, fnirs, motion};
use painfeat_core::model;
use painfeat_core::processing::{RATE_TOLERANCE, facts};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::to_python;

/// What the core declares of a set. `_core.pyi` says what each fact means.
#[pyclass(frozen, subclass, module = "painfeat._core")]
pub struct SetFacts(facts::SetFacts);

#[pymethods]
impl SetFacts {
    #[new]
    fn new(name: &str, is_at_events: bool) -> PyResult<Self> {
        facts::SetFacts::of(name, is_at_events).map(Self).map_err(to_python)
    }

    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    #[getter]
    fn is_at_events(&self) -> bool {
        self.0.is_at_events
    }

    #[getter]
    fn columns(&self) -> Vec<(String, &str, String)> {
        self.0
            .columns()
            .into_iter()
            .map(|column| (column.name, column.unit, column.definition))
            .collect()
    }

    #[getter]
    fn kind(&self) -> Option<String> {
        self.0.family().input.kind.map(Kind::name)
    }

    #[getter]
    fn unit(&self) -> Option<&str> {
        self.0.family().input.unit
    }

    #[getter]
    fn least_rate(&self) -> f64 {
        self.0.family().input.least_rate
    }

    #[getter]
    fn is_vector(&self) -> bool {
        self.0.family().input.axes > 1
    }

    #[getter]
    fn min_samples(&self) -> usize {
        *self.0.family().samples.start()
    }

    #[getter]
    fn min_seconds(&self) -> f64 {
        *self.0.family().seconds.start()
    }

    #[getter]
    fn cost(&self) -> usize {
        self.0.family().cost.per_sample
    }

    #[getter]
    fn takes_rate(&self) -> bool {
        self.0.family().takes_rate
    }

    #[getter]
    fn depends_on_rate(&self) -> bool {
        self.0.any(|family| family.depends_on_rate)
    }

    #[getter]
    fn is_of_record(&self) -> bool {
        self.0.any(|family| family.is_of_record)
    }

    #[getter]
    fn has_nan_reasons(&self) -> bool {
        self.0.any(|family| !family.nan_reasons.is_empty())
    }

    #[getter]
    fn stand_in(&self) -> Option<&str> {
        self.0.family().stand_in
    }

    #[getter]
    fn stand_in_kind(&self) -> Option<String> {
        self.0.stand_in_kind().map(Kind::name)
    }

    #[getter]
    fn takes_intervals(&self) -> bool {
        self.0.family().takes_intervals
    }

    #[getter]
    fn needs_baseline(&self) -> bool {
        self.0.needs_baseline()
    }

    #[getter]
    fn is_variant(&self) -> bool {
        self.0.is_variant()
    }

    #[getter]
    fn adding_setting(&self) -> Option<&str> {
        self.0.family().adding_setting
    }

    #[getter]
    fn citation(&self) -> Option<String> {
        self.0.citation()
    }

    fn fewest_at(&self, fs: f64) -> PyResult<usize> {
        self.0.fewest_at(fs).map_err(to_python)
    }

    fn is_too_short(&self, column: &str, seconds: f64) -> bool {
        self.0.is_too_short(column, seconds)
    }
}

/// 1 g in a unit.
#[pyfunction]
pub fn gravity_in(unit: &str) -> f64 {
    motion::gravity_in(unit)
}

/// The defaults and the limits that the core's own code uses too, by name.
#[pyfunction]
pub fn constants(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let model = Model::DEFAULT;
    let indices = Settings::DEFAULT;
    let dict = PyDict::new(py);
    macro_rules! put {
        ($($name:ident = $value:expr),+ $(,)?) => { $(dict.set_item(stringify!($name), $value)?;)+ };
    }
    put! {
        wait = painfeat_core::processing::WAIT,
        revision = model::REVISION,
        recipe_key = model::RECIPE_KEY,
        checksum_key = model::CHECKSUM_KEY,
        unsealed = model::UNSEALED,
        min_amplitude = Thresholds::USUAL.min_amplitude,
        onset_slope = Thresholds::USUAL.onset_slope,
        onset_level = Thresholds::USUAL.onset_level,
        offset_level = Thresholds::USUAL.offset_level,
        tau0 = model.tau0,
        tau1 = model.tau1,
        knot_spacing = model.knot_spacing,
        gamma = model.gamma,
        max_iter = model.max_iter,
        median = indices.median,
        normalize = indices.normalize,
        stages = indices.stages,
        taps = indices.taps,
        mains = cardiac::MAINS,
        transit_limits = cardiac::TRANSIT_LIMITS,
        rate_tolerance = RATE_TOLERANCE,
        families = SETS.iter().map(|set| set.family.name).collect::<Vec<_>>(),
        usable = words_that(Quality::is_usable),
        predictable = words_that(Quality::is_predictable),
        flags = words_that(|quality| !quality.is_predictable()),
        motion_samples = fnirs::MOTION_SAMPLES,
        low_pass_samples = fnirs::LOW_PASS_SAMPLES,
        zscore_samples = fnirs::ZSCORE_SAMPLES,
    }
    Ok(dict)
}

/// The single words that pass a test.
fn words_that(passes: fn(Quality) -> bool) -> Vec<String> {
    let each = [Quality::OK].into_iter().chain(Quality::all());
    each.filter(|&quality| passes(quality)).map(|quality| quality.to_string()).collect()
}
