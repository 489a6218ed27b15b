//! The EDA functions. Each warns if the input is unlikely to be in µS.

use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use painfeat_core::families::eda::{self, Found, Latency, Response, artefacts};
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::structured::{Field, Structured, or_nan, structured};
use crate::warnings::warn_of_unit;

/// Those of both detectors of responses.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Thresholds(pub eda::Thresholds);

#[pymethods]
impl Thresholds {
    #[new]
    fn new(
        min_amplitude: f64,
        onset_slope: f64,
        min_slope: Option<f64>,
        onset_level: f64,
        offset_level: f64,
    ) -> Self {
        Self(eda::Thresholds { min_amplitude, onset_slope, min_slope, onset_level, offset_level })
    }
}

/// The problem that cvxEDA solves.
#[pyclass(frozen, module = "painfeat._core")]
pub struct CvxEda {
    model: eda::Model,
    treatment: eda::Treatment,
}

#[pymethods]
impl CvxEda {
    /// Without an `alpha`, it is the usual one, which the noise may raise.
    #[new]
    #[allow(clippy::too_many_arguments, reason = "Python gives them by name")]
    fn new(
        tau0: f64,
        tau1: f64,
        knot_spacing: f64,
        alpha: Option<f64>,
        gamma: f64,
        max_iter: usize,
        standardize: bool,
        published: bool,
    ) -> Self {
        let treatment = eda::Treatment { standardize, published, adapts_alpha: alpha.is_none() };
        let alpha = alpha.unwrap_or(eda::Model::DEFAULT.alpha);
        Self { model: eda::Model { tau0, tau1, knot_spacing, alpha, gamma, max_iter }, treatment }
    }

    /// Writes the tonic part, the phasic part and the driver of every window.
    fn solve(
        &self,
        py: Python,
        batch: &Batch,
        fs: f64,
        mut parts: [PyReadwriteArray1<f64>; 3],
    ) -> PyResult<()> {
        let [tonic, phasic, driver] = parts.each_mut().map(|part| part.as_slice_mut());
        let parts = [tonic?, phasic?, driver?];
        let wrong_unit = batch.run(py, |windows, options| {
            eda::cvxeda(windows, fs, self.model, self.treatment, options, parts)
        })?;
        warn_of_unit(py, wrong_unit)
    }
}

/// Writes the two parts of every window, one window after another.
#[pyfunction]
pub fn decompose(
    py: Python,
    batch: &Batch,
    fs: f64,
    mut tonic: PyReadwriteArray1<f64>,
    mut phasic: PyReadwriteArray1<f64>,
) -> PyResult<()> {
    let (tonic, phasic) = (tonic.as_slice_mut()?, phasic.as_slice_mut()?);
    let wrong_unit =
        batch.run(py, |windows, options| eda::decompose(windows, fs, options, tonic, phasic))?;
    warn_of_unit(py, wrong_unit)
}

/// Writes each sample's mark.
#[pyfunction]
pub fn eda_artefacts(
    py: Python,
    batch: &Batch,
    fs: f64,
    mut out: PyReadwriteArray1<bool>,
) -> PyResult<()> {
    let out = out.as_slice_mut()?;
    let wrong_unit =
        batch.run(py, |windows, options| artefacts::eda_artefacts(windows, fs, options, out))?;
    warn_of_unit(py, wrong_unit)
}

/// Gives the responses that the slope detector finds, or else the published one.
#[pyfunction]
pub fn scr_peaks<'py>(
    py: Python<'py>,
    batch: &Batch,
    fs: f64,
    thresholds: &Thresholds,
    by_slope: bool,
    keep_artefacts: bool,
) -> PyResult<Structured<'py>> {
    let detector =
        if by_slope { thresholds.0.slope_detector() } else { thresholds.0.threshold_detector() };
    let (found, wrong_unit) = batch.run(py, |windows, options| {
        eda::scr_peaks(windows, fs, detector, keep_artefacts, options)
    })?;
    warn_of_unit(py, wrong_unit)?;
    let seconds = |sample: fn(&Response) -> usize| or_nan(move |scr| sample(scr) as f64 / fs);
    structured::<Found>(
        py,
        &found,
        &[
            ("window", Field::Integer(&|&(window, _)| window)),
            ("onset", Field::Real(&seconds(|scr| scr.onset))),
            ("peak", Field::Real(&seconds(|scr| scr.peak))),
            ("half_recovery", Field::Real(&seconds(|scr| scr.half_recovery))),
            ("offset", Field::Real(&seconds(|scr| scr.offset))),
            ("amplitude", Field::Real(&or_nan(|scr: &Response| scr.amplitude))),
            ("cut_start", Field::Flag(&|(_, scr)| scr.is_some_and(|scr| scr.cut_start))),
            ("cut_end", Field::Flag(&|(_, scr)| scr.is_some_and(|scr| scr.cut_end))),
        ],
    )
}

/// Gives the score of each stimulus in each window. The windows begin at `start` on their clock.
#[pyfunction]
pub fn event_responses<'py>(
    batch: &Batch,
    fs: f64,
    thresholds: &Thresholds,
    stimuli: PyReadonlyArray1<'py, f64>,
    start: f64,
    latency: [f64; 2],
) -> PyResult<Structured<'py>> {
    let (py, stimuli) = (stimuli.py(), stimuli.as_slice()?);
    let (scored, wrong_unit) = batch.run(py, |windows, options| {
        let latency = Latency::new(latency[0], latency[1])?;
        let detector = thresholds.0.slope_detector();
        eda::event_responses(windows, fs, detector, stimuli, start, latency, options)
    })?;
    warn_of_unit(py, wrong_unit)?;
    structured(
        py,
        &scored,
        &[
            ("window", Field::Integer(&|row| row.window)),
            ("stimulus", Field::Real(&|row| row.stimulus)),
            ("amplitude", Field::Real(&|row| row.score[0])),
            ("latency", Field::Real(&|row| row.score[1])),
            ("rise_time", Field::Real(&|row| row.score[2])),
            ("half_recovery", Field::Real(&|row| row.score[3])),
        ],
    )
}
