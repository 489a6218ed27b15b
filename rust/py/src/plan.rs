//! One class for every configured extractor, with a constructor for each family.

use numpy::PyReadwriteArray1;
use painfeat_core::engine::batch;
use painfeat_core::engine::extractor::Extractor;
use painfeat_core::engine::feature::Columns;
use painfeat_core::families::{self, catch22, eda::sympathetic};
use pyo3::prelude::*;

use crate::batch::{Batch, to_python};
use crate::cardiac::wave;
use crate::eda::Detector;

/// A family's name, and the names of the columns to give or `None` for all.
#[derive(FromPyObject)]
pub struct Choice<'py>(Bound<'py, pyo3::types::PyString>, Option<Vec<String>>);

impl Choice<'_> {
    pub fn columns(self) -> PyResult<Columns> {
        let family = families::named(self.0.to_str()?).map_err(to_python)?;
        self.1
            .map_or_else(|| Ok(family.all_columns()), |names| family.columns(&names))
            .map_err(to_python)
    }
}

/// A family with its settings, ready for one rate.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Plan {
    pub extractor: Box<dyn Extractor>,
    fs: Option<f64>,
}

impl Plan {
    fn of(
        fs: Option<f64>,
        made: painfeat_core::Result<impl Extractor + 'static>,
    ) -> PyResult<Self> {
        Ok(Self { extractor: Box::new(made.map_err(to_python)?), fs })
    }
}

#[pymethods]
impl Plan {
    #[staticmethod]
    fn hcf(choice: Choice, fs: f64, detector: &Detector) -> PyResult<Self> {
        Self::of(Some(fs), families::eda::hcf(fs, detector.0, choice.columns()?))
    }

    #[staticmethod]
    fn scr(choice: Choice, fs: f64, detector: &Detector) -> PyResult<Self> {
        Self::of(Some(fs), families::eda::scr(fs, detector.0, choice.columns()?))
    }

    #[staticmethod]
    fn catch22(choice: Choice, old_edition: bool, fill_undefined: bool) -> PyResult<Self> {
        let edition = if old_edition { catch22::Edition::V0_4 } else { catch22::Edition::V1_0 };
        let settings = catch22::Settings { edition, fill_undefined };
        Self::of(None, catch22::catch22(settings, choice.columns()?))
    }

    #[staticmethod]
    fn sympathetic(
        choice: Choice,
        fs: f64,
        per_sample: bool,
        median: bool,
        normalize: bool,
        stages: usize,
        taps: usize,
    ) -> PyResult<Self> {
        let (settings, columns) =
            (sympathetic::Settings { median, normalize, stages, taps }, choice.columns()?);
        if per_sample {
            return Self::of(Some(fs), sympathetic::series(fs, settings, columns.family()));
        }
        Self::of(Some(fs), sympathetic::sympathetic(fs, settings, columns))
    }

    #[staticmethod]
    fn edasymp(choice: Choice, fs: f64, median: bool) -> PyResult<Self> {
        Self::of(Some(fs), sympathetic::edasymp(fs, median, choice.columns()?))
    }

    #[staticmethod]
    fn heart(
        choice: Choice,
        fs: f64,
        mains: Option<f64>,
        invert: Option<bool>,
        within: Option<(usize, usize)>,
    ) -> PyResult<Self> {
        let within = within.map_or(0..usize::MAX, |(first, end)| first..end);
        Self::of(
            Some(fs),
            families::cardiac::heart(fs, wave(mains, invert), within, choice.columns()?),
        )
    }

    #[staticmethod]
    fn resp(choice: Choice, fs: f64) -> PyResult<Self> {
        Self::of(Some(fs), families::resp::resp(fs, choice.columns()?))
    }

    #[staticmethod]
    fn temperature(choice: Choice, fs: f64) -> PyResult<Self> {
        Self::of(Some(fs), families::temperature::temperature(fs, choice.columns()?))
    }

    #[staticmethod]
    fn motion(choice: Choice, fs: f64, gravity: f64) -> PyResult<Self> {
        Self::of(Some(fs), families::motion::motion(fs, gravity, choice.columns()?))
    }

    #[staticmethod]
    fn emg(choice: Choice, fs: f64, band_pass: bool) -> PyResult<Self> {
        Self::of(Some(fs), families::emg::emg(fs, band_pass, choice.columns()?))
    }

    /// The fewest samples that a window may have.
    #[getter]
    fn fewest(&self) -> usize {
        *self.extractor.lengths().start()
    }

    /// The cost of each sample in a window of this many, for `Batch`.
    fn cost(&self, samples: usize) -> usize {
        self.extractor.family().cost.of_each(samples, self.fs)
    }

    /// The number of columns for a window of this many samples.
    fn width(&self, samples: usize) -> usize {
        self.extractor.width(samples)
    }

    /// Their names.
    fn columns(&self, samples: usize) -> Vec<String> {
        self.extractor.names(samples)
    }

    /// Checks the windows as `run` would, and computes nothing.
    fn validate(&self, py: Python, batch: &Batch) -> PyResult<()> {
        let lengths = self.extractor.lengths();
        batch.run(py, |windows, options| batch::validate(windows, &lengths, options))
    }

    /// Writes one row after another. Gives why the input's unit is likely to be wrong, if it is.
    fn run(
        &self,
        py: Python,
        batch: &Batch,
        mut out: PyReadwriteArray1<f64>,
    ) -> PyResult<Option<&'static str>> {
        let out = out.as_slice_mut()?;
        batch.run(py, |windows, options| batch::extract(windows, &*self.extractor, options, out))
    }
}
