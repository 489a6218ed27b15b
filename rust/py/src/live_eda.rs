//! The live detectors of EDA. Each may be used from any thread, one call at a time.

use numpy::{PyArray1, PyReadonlyArray1};
use painfeat_core::families::eda::{self, LiveResponse, Thresholds};
use pyo3::prelude::*;

use crate::batch::{Floats, to_python};

/// Skin conductance responses.
#[pyclass(module = "painfeat._core")]
pub struct LiveDetector(eda::LiveDetector);

#[pymethods]
impl LiveDetector {
    #[new]
    fn new(
        fs: f64,
        min_amplitude: f64,
        onset_slope: f64,
        min_slope: Option<f64>,
        keep_artefacts: bool,
    ) -> PyResult<Self> {
        let min_slope = Thresholds { min_amplitude, min_slope, ..Thresholds::USUAL }.least_slope();
        eda::LiveDetector::new(fs, min_amplitude, onset_slope, min_slope, keep_artefacts)
            .map(Self)
            .map_err(to_python)
    }

    /// Gives each response's three samples, amplitude and two flags. With `flush`, the signal ends here.
    fn push<'py>(
        &mut self,
        samples: PyReadonlyArray1<'py, f64>,
        flush: bool,
    ) -> PyResult<Floats<'py>> {
        let py = samples.py();
        let mut table = Vec::new();
        let mut store = |scr: LiveResponse| {
            table.extend([scr.onset as f64, scr.peak as f64, scr.reported as f64, scr.amplitude]);
            table.extend([scr.cut_start, scr.cut_end].map(f64::from));
        };
        for piece in samples.as_slice()?.chunks(1 << 20) {
            py.check_signals()?;
            py.detach(|| self.0.push(piece, &mut store));
        }
        if flush {
            self.0.flush(&mut store);
        }
        Ok(PyArray1::from_vec(py, table))
    }

    fn wrong_unit(&self) -> Option<&'static str> {
        self.0.wrong_unit()
    }
}

/// Artefacts of EDA.
#[pyclass(module = "painfeat._core")]
pub struct LiveMarker(eda::artefacts::LiveMarker);

#[pymethods]
impl LiveMarker {
    #[new]
    fn new(fs: f64) -> PyResult<Self> {
        eda::artefacts::LiveMarker::new(fs).map(Self).map_err(to_python)
    }

    /// Gives the first sample and the end of each new mark, and the first sample that can still
    /// get one. A lost sample is marked. With `flush`, the signal ends here.
    fn push(
        &mut self,
        samples: PyReadonlyArray1<f64>,
        flush: bool,
    ) -> PyResult<(Vec<(u64, u64)>, u64)> {
        let py = samples.py();
        let samples = samples.as_slice()?;
        let marker = &mut self.0;
        let mut marks: Vec<(u64, u64)> = Vec::new();
        let mut add = |mark: Option<std::ops::Range<u64>>| match (mark, marks.last_mut()) {
            (Some(mark), Some(last)) if mark.start == last.1 => last.1 = mark.end,
            (mark, _) => marks.extend(mark.map(|mark| (mark.start, mark.end))),
        };
        py.detach(|| {
            marker.push_all(samples, |mark| add(Some(mark)));
            add(flush.then(|| marker.restart(marker.samples_seen())).flatten());
        });
        Ok((marks, marker.settled()))
    }
}
