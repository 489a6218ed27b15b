//! The live extractors. Each may be used from any thread, one call at a time.

use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::{PyArray1, PyReadonlyArray1};
use painfeat_core::engine::scratch::try_extend;
use painfeat_core::engine::stream;
use painfeat_core::families::eda::{self, LiveResponse};
use pyo3::prelude::*;

use crate::batch::{run_detached, to_python};
use crate::plan::Plan;

type Floats<'py> = Bound<'py, PyArray1<f64>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Features of sliding windows.
#[pyclass(module = "painfeat._core")]
pub struct Stream(Mutex<stream::Stream>);

#[pymethods]
impl Stream {
    #[new]
    fn new(fs: f64, window: f64, hop: f64, plans: Vec<PyRef<Plan>>) -> PyResult<Self> {
        let extractors: Vec<_> = plans.iter().map(|plan| &*plan.extractor).collect();
        let stream = stream::Stream::new(fs, window, hop, &extractors).map_err(to_python)?;
        Ok(Self(stream.into()))
    }

    /// The samples in a window.
    fn length(&self) -> usize {
        lock(&self.0).length()
    }

    /// Gives the first sample of each completed window, and their rows one after another.
    fn push<'py>(
        &mut self,
        samples: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<(Floats<'py>, Floats<'py>)> {
        let (py, samples, mut firsts, mut rows) =
            (samples.py(), samples.as_slice()?, Vec::new(), Vec::new());
        let (own, mut stored) = (&self.0, Ok(()));
        let outcome = run_detached(py, 1, |options| {
            lock(own).push(samples, options, |first, row| {
                if stored.is_ok() {
                    stored = try_extend(&mut firsts, [first as f64])
                        .and(try_extend(&mut rows, row.iter().copied()));
                }
            })
        });
        outcome?.and(stored).map_err(to_python)?;
        Ok((PyArray1::from_vec(py, firsts), PyArray1::from_vec(py, rows)))
    }

    fn samples_seen(&self) -> u64 {
        lock(&self.0).samples_seen()
    }

    fn wrong_unit(&self) -> Option<&'static str> {
        lock(&self.0).wrong_unit()
    }
}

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
        min_slope: f64,
        keep_artefacts: bool,
    ) -> PyResult<Self> {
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
        let (py, mut table) = (samples.py(), Vec::new());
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
        let (py, samples, marker) = (samples.py(), samples.as_slice()?, &mut self.0);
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

/// One window's lowest and highest sample, the counts of each, and whether it has a larger step.
#[pyfunction]
pub fn outline(
    samples: PyReadonlyArray1<f64>,
    largest_step: f64,
) -> Option<(f64, f64, usize, usize, bool)> {
    let own = painfeat_core::dsp::outline::outline(samples.as_slice().ok()?, largest_step)?;
    Some((own.min, own.max, own.at_min, own.at_max, own.has_jump))
}
