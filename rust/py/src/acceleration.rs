//! The acceleration that a pulse is held against.

use std::sync::Arc;

use numpy::PyReadonlyArray1;
use painfeat_core::processing;
use pyo3::prelude::*;

use crate::batch::to_python;
use crate::processor::GivenSensor;

/// The next samples of three axes.
pub type Axes<'py> = [PyReadonlyArray1<'py, f64>; 3];

pub fn slices<'a>([x, y, z]: &'a Axes) -> PyResult<[&'a [f64]; 3]> {
    Ok([x.as_slice()?, y.as_slice()?, z.as_slice()?])
}

/// That of a whole recording.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Acceleration(pub Arc<processing::Acceleration>);

#[pymethods]
impl Acceleration {
    /// Each axis is its samples, its start and its sensor.
    #[new]
    fn new(axes: Vec<(PyReadonlyArray1<f64>, f64, GivenSensor)>) -> PyResult<Self> {
        let mut acceleration = processing::Acceleration::default();
        for (samples, start, sensor) in axes {
            acceleration.add_axis(samples.as_slice()?, start, &sensor.into()).map_err(to_python)?;
        }
        Ok(Self(Arc::new(acceleration)))
    }

    /// The number of these windows in which it has too few live samples to check a pulse against.
    fn count_uncovered(&self, start_s: Vec<f64>, end_s: Vec<f64>) -> usize {
        start_s.into_iter().zip(end_s).filter(|&(start, end)| !self.0.covers([start, end])).count()
    }
}
