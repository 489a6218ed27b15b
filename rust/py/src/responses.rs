//! EDA's artefacts, and the measurement of its responses.

use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use painfeat_core::engine::scratch::try_extend;
use painfeat_core::families::eda::artefacts::{self, Rules, spans_of};
use painfeat_core::families::eda::{self, Latency};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::{Batch, run_until, to_python};
use crate::eda::Detector;

type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// Writes each sample's mark. Gives why the input is unlikely to be in µS, if it is.
#[pyfunction]
pub fn eda_artefacts(
    py: Python,
    batch: &Batch,
    fs: f64,
    mut out: PyReadwriteArray1<bool>,
) -> PyResult<Option<&'static str>> {
    let out = out.as_slice_mut()?;
    batch.run(py, |windows, options| artefacts::eda_artefacts(windows, fs, options, out))
}

/// Tells for each window that starts at these samples whether it has mains hum.
#[pyfunction]
pub fn has_hum(
    samples: PyReadonlyArray1<f64>,
    firsts: Vec<usize>,
    length: usize,
    fs: f64,
) -> PyResult<Vec<bool>> {
    let (py, samples) = (samples.py(), samples.as_slice()?);
    let rules = Rules::new(fs).map_err(to_python)?;
    let windows = firsts.iter().map(|&first| first..first.saturating_add(length));
    Ok(py.detach(|| artefacts::has_hum(&rules, samples, windows)))
}

fn require_equal(lengths: &[usize]) -> PyResult<()> {
    let is_equal = lengths.iter().all(|&length| length == lengths[0]);
    is_equal.then_some(()).ok_or_else(|| PyValueError::new_err("the arrays must be equally long"))
}

/// Extends the marks of each drop over a gradual return to the earlier level.
#[pyfunction]
pub fn cover_recoveries(
    samples: PyReadonlyArray1<f64>,
    mut marked: PyReadwriteArray1<bool>,
    fs: f64,
) -> PyResult<()> {
    let (py, samples, marked) = (samples.py(), samples.as_slice()?, marked.as_slice_mut()?);
    require_equal(&[samples.len(), marked.len()])?;
    py.detach(|| {
        let mut spans = spans_of(marked)?;
        artefacts::cover_recoveries(&Rules::new(fs)?, samples, &mut spans);
        spans.into_iter().for_each(|span| marked[span].fill(true));
        Ok(())
    })
    .map_err(to_python)
}

/// Writes a record with its marked samples bridged, and its steps in level taken out.
#[pyfunction]
pub fn bridge(
    samples: PyReadonlyArray1<f64>,
    marked: PyReadonlyArray1<bool>,
    fs: f64,
    mut out: PyReadwriteArray1<f64>,
) -> PyResult<()> {
    let (py, samples, marked, out) =
        (samples.py(), samples.as_slice()?, marked.as_slice()?, out.as_slice_mut()?);
    require_equal(&[samples.len(), marked.len(), out.len()])?;
    py.detach(|| {
        artefacts::bridge(&Rules::new(fs)?, samples, &spans_of(marked)?, out, &Default::default())
    })
    .map_err(to_python)
}

/// Writes four numbers for each stimulus in each window.
#[pyfunction]
pub fn event_responses(
    py: Python,
    batch: &Batch,
    fs: f64,
    detector: &Detector,
    stimuli: PyReadonlyArray1<f64>,
    latency: (f64, f64),
    mut out: PyReadwriteArray1<f64>,
) -> PyResult<Option<&'static str>> {
    let (stimuli, out) = (stimuli.as_slice()?, out.as_slice_mut()?);
    batch.run(py, |windows, options| {
        let latency = Latency::new(latency.0, latency.1)?;
        eda::event_responses(windows, fs, detector.0, (stimuli, latency), options, out)
    })
}

/// The responses of a whole record.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Responses(eda::Responses);

#[pymethods]
impl Responses {
    /// `stop` is as for `Batch`.
    #[new]
    fn new(
        samples: PyReadonlyArray1<f64>,
        marked: PyReadonlyArray1<bool>,
        fs: f64,
        detector: &Detector,
        stop: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let (py, samples, marked) = (samples.py(), samples.as_slice()?, marked.as_slice()?);
        require_equal(&[samples.len(), marked.len()])?;
        let made = run_until(py, 1, stop.as_ref(), |options| {
            let mut own = Vec::new();
            try_extend(&mut own, samples.iter().copied())?;
            eda::Responses::new(own, spans_of(marked)?, fs, detector.0, options)
        });
        made?.map(Self).map_err(to_python)
    }

    /// Gives the rows of the windows that start at these samples, one after another.
    fn summaries<'py>(&self, py: Python<'py>, firsts: Vec<usize>, length: usize) -> Floats<'py> {
        let row = |&first: &usize| self.0.summary(first..first.saturating_add(length));
        PyArray1::from_vec(py, py.detach(|| firsts.iter().flat_map(row).collect()))
    }

    /// Tells for each of those windows whether an artefact cuts a rise that starts in it.
    fn are_cut(&self, firsts: Vec<usize>, length: usize) -> Vec<bool> {
        firsts.iter().map(|&first| self.0.is_cut(first..first.saturating_add(length))).collect()
    }

    /// Gives four numbers for each stimulus.
    fn scores<'py>(
        &self,
        py: Python<'py>,
        stimuli: Vec<f64>,
        latency: (f64, f64),
    ) -> PyResult<Floats<'py>> {
        let latency = Latency::new(latency.0, latency.1).map_err(to_python)?;
        Ok(PyArray1::from_iter(py, self.0.scores(&stimuli, latency).into_iter().flatten()))
    }
}
