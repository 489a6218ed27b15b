//! What the core declares, so that Python states none of it again.

use painfeat_core::Quality;
use painfeat_core::engine::feature::{self, Kind};
use painfeat_core::families::eda::sympathetic::Settings;
use painfeat_core::families::eda::{Model, Thresholds};
use painfeat_core::families::{JOINED_SETS, SETS, cardiac, fnirs, motion};
use painfeat_core::processing::{RATE_TOLERANCE, autonomic};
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
    fn kind(&self) -> Option<String> {
        self.0.input.kind.map(Kind::name)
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
        let features = self.0.features.iter();
        features.map(|feature| (feature.name, feature.unit, feature.definition)).collect()
    }

    #[getter]
    fn depends_on_rate(&self) -> bool {
        self.0.depends_on_rate
    }

    #[getter]
    fn is_of_record(&self) -> bool {
        self.0.is_of_record
    }

    /// Whether a quality explains the NaN of some of its columns.
    #[getter]
    fn has_nan_reasons(&self) -> bool {
        !self.0.nan_reasons.is_empty()
    }

    #[getter]
    fn least_seconds(&self) -> Vec<(&str, f64)> {
        self.0.least_seconds.to_vec()
    }

    #[getter]
    fn at_events(&self) -> Option<Self> {
        self.0.at_events.map(Self)
    }

    #[getter]
    fn stand_in(&self) -> Option<&str> {
        self.0.stand_in
    }

    #[getter]
    fn takes_intervals(&self) -> bool {
        self.0.takes_intervals
    }

    /// The fewest samples that a window may have at a rate.
    fn fewest_at(&self, fs: f64) -> PyResult<usize> {
        Ok(*self.0.lengths_at(fs).map_err(to_python)?.start())
    }
}

#[pyfunction]
pub fn families() -> Vec<Family> {
    SETS.iter().map(|set| set.family).map(Family).collect()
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
        min_amplitude = Thresholds::USUAL.min_amplitude,
        onset_slope = Thresholds::USUAL.onset_slope,
        onset_level = Thresholds::USUAL.onset_level,
        offset_level = Thresholds::USUAL.offset_level,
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
        mains = cardiac::MAINS,
        transit_limits = cardiac::TRANSIT_LIMITS,
        rate_tolerance = RATE_TOLERANCE,
        short_share = feature::SHORT_SHARE,
        joined_sets = JOINED_SETS.iter().map(|&(name, parts)| (name, parts.to_vec())).collect::<Vec<_>>(),
        autonomic_measures = Family(&autonomic::MEASURES),
        chosen_by_name = autonomic::CHOSEN_BY_NAME,
        side_prefixes = autonomic::PREFIXES,
        usable = words_that(Quality::is_usable),
        predictable = words_that(Quality::is_predictable),
        missing = painfeat_table::MISSING,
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
