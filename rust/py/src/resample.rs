//! Changes the sampling rate.

use numpy::PyReadwriteArray1;
use painfeat_core::dsp::resample;
use pyo3::prelude::*;

use crate::batch::{Batch, to_python};

/// The filter from one rate to another.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Resampler(resample::Resampler);

#[pymethods]
impl Resampler {
    #[new]
    fn new(fs: f64, to: f64) -> PyResult<Self> {
        resample::Resampler::new(fs, to).map(Self).map_err(to_python)
    }

    /// The rate that the new samples really have.
    #[getter]
    fn rate(&self) -> f64 {
        self.0.rate()
    }

    /// The cost of each old sample, for `Batch`.
    #[getter]
    fn cost(&self) -> usize {
        self.0.cost()
    }

    /// How many new samples so many old ones give. It refuses too few.
    fn length(&self, samples: usize) -> PyResult<usize> {
        self.0.check_length(samples).map_err(to_python)?;
        Ok(self.0.len_for(samples))
    }

    /// Writes one window after another.
    fn run(&self, py: Python, batch: &Batch, mut out: PyReadwriteArray1<f64>) -> PyResult<()> {
        let out = out.as_slice_mut()?;
        batch.run(py, |windows, options| self.0.run_all(windows, options, out))
    }
}
