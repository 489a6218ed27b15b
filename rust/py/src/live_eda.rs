//! The live detectors of EDA. Each may be used from any thread, one call at a time.

use numpy::{PyArray1, PyReadonlyArray1};
use painfeat_core::families::eda::{self, LiveResponse, artefacts};
use pyo3::prelude::*;

use crate::batch::to_python;
use crate::eda::Thresholds;
use crate::structured::{Field, Structured, structured};
use crate::warnings::warn_of_unit;

/// Skin conductance responses.
#[pyclass(module = "painfeat._core")]
pub struct LiveDetector {
    detector: eda::LiveDetector,
    fs: f64,
    has_warned: bool,
}

#[pymethods]
impl LiveDetector {
    #[new]
    fn new(fs: f64, thresholds: &Thresholds, keep_artefacts: bool) -> PyResult<Self> {
        let eda::Thresholds { min_amplitude, onset_slope, .. } = thresholds.0;
        let min_slope = thresholds.0.least_slope();
        let detector =
            eda::LiveDetector::new(fs, min_amplitude, onset_slope, min_slope, keep_artefacts);
        Ok(Self { detector: detector.map_err(to_python)?, fs, has_warned: false })
    }

    /// Gives the responses that the next samples bring to light.
    fn push<'py>(&mut self, samples: PyReadonlyArray1<'py, f64>) -> PyResult<Structured<'py>> {
        let py = samples.py();
        let mut found = Vec::new();
        for piece in samples.as_slice()?.chunks(1 << 20) {
            py.check_signals()?;
            py.detach(|| self.detector.push(piece, |scr| found.push(scr)));
        }
        let wrong_unit = self.detector.wrong_unit().filter(|_| !self.has_warned);
        self.has_warned |= wrong_unit.is_some();
        warn_of_unit(py, wrong_unit)?;
        self.table(py, &found)
    }

    /// Gives what the last samples hold.
    fn flush<'py>(&mut self, py: Python<'py>) -> PyResult<Structured<'py>> {
        let mut found = Vec::new();
        self.detector.flush(|scr| found.push(scr));
        self.table(py, &found)
    }
}

impl LiveDetector {
    fn table<'py>(&self, py: Python<'py>, found: &[LiveResponse]) -> PyResult<Structured<'py>> {
        let seconds = |sample: u64| sample as f64 / self.fs;
        structured(
            py,
            found,
            &[
                ("onset", Field::Real(&|scr| seconds(scr.onset))),
                ("peak", Field::Real(&|scr| seconds(scr.peak))),
                ("reported", Field::Real(&|scr| seconds(scr.reported))),
                ("amplitude", Field::Real(&|scr| scr.amplitude)),
                ("cut_start", Field::Flag(&|scr| scr.cut_start)),
                ("cut_end", Field::Flag(&|scr| scr.cut_end)),
            ],
        )
    }
}

/// Artefacts of EDA.
#[pyclass(module = "painfeat._core")]
pub struct LiveMask(artefacts::LiveMask);

#[pymethods]
impl LiveMask {
    #[new]
    fn new(fs: f64) -> PyResult<Self> {
        artefacts::LiveMask::new(fs).map(Self).map_err(to_python)
    }

    /// Gives the marks that the next samples make final.
    fn push<'py>(
        &mut self,
        samples: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let (py, samples) = (samples.py(), samples.as_slice()?);
        Ok(PyArray1::from_vec(py, py.detach(|| self.0.push(samples)).map_err(to_python)?))
    }

    /// Gives the marks of the last samples.
    fn flush<'py>(&mut self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        PyArray1::from_vec(py, self.0.flush())
    }
}
