//! The live extractors. Each may be used from any thread, one call at a time.

use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::{PyArray1, PyReadonlyArray1};
use painfeat_core::catch22::{Edition, Settings};
use painfeat_core::eda::{self, LiveResponse};
use painfeat_core::scratch::try_extend;
use painfeat_core::stream::{self, Set};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::{run_detached, to_python};
use crate::eda::{Detector, message};

type Floats<'py> = Bound<'py, PyArray1<f64>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Features of sliding windows.
#[pyclass(module = "painfeat._core")]
pub struct Stream(Mutex<stream::Stream>);

#[pymethods]
impl Stream {
    /// `times` is the rate, the window and the hop.
    #[new]
    fn new(
        times: [f64; 3],
        sets: Vec<String>,
        detector: &Detector,
        old_edition: bool,
        mains: f64,
    ) -> PyResult<Self> {
        let edition = if old_edition { Edition::V0_4 } else { Edition::V1_0 };
        let settings = Settings { edition, fill_undefined: false };
        let set = |name: &String| match name.as_str() {
            "hcf" => Ok(Set::Hcf(detector.0)),
            "sympathetic" => Ok(Set::Sympathetic),
            "edasymp" => Ok(Set::EdaSymp),
            "catch22" => Ok(Set::Catch22(settings)),
            "catch24" => Ok(Set::Catch24(settings)),
            "hrv" => Ok(Set::Hrv { mains }),
            "emg" => Ok(Set::Emg { entropies: false }),
            "emg_entropies" => Ok(Set::Emg { entropies: true }),
            _ => Err(PyValueError::new_err(format!("a stream cannot give {name:?}"))),
        };
        let ([fs, window, hop], sets) =
            (times, sets.iter().map(set).collect::<PyResult<Vec<_>>>()?);
        stream::Stream::new(fs, window, hop, &sets).map(|own| Self(own.into())).map_err(to_python)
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

    fn unit_doubt(&self) -> Option<String> {
        message(lock(&self.0).unit_doubt())
    }
}

/// Skin conductance responses.
#[pyclass(module = "painfeat._core")]
pub struct LiveDetector(eda::LiveDetector);

#[pymethods]
impl LiveDetector {
    #[new]
    fn new(fs: f64, min_amplitude: f64, onset_slope: f64, min_slope: f64) -> PyResult<Self> {
        eda::LiveDetector::new(fs, min_amplitude, onset_slope, min_slope)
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

    fn unit_doubt(&self) -> Option<String> {
        message(self.0.unit_doubt())
    }
}
