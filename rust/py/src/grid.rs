//! Where windows lie.

use numpy::{PyArray1, PyReadonlyArray1};
use painfeat_core::processing::grid::{self, Placement, Timeline};
use pyo3::prelude::*;

use crate::batch::to_python;

/// Windows of one length in seconds, for some signals on one clock.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Grid(grid::Grid);

/// Some rows of a grid.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct Cuts {
    /// Each row's place among those that were asked for.
    index: Py<PyArray1<i64>>,
    start_s: Py<PyArray1<f64>>,
    end_s: Py<PyArray1<f64>>,
    /// For each signal, each row's first sample, or −1 if the signal does not cover the row.
    firsts: Vec<Py<PyArray1<i64>>>,
    /// The index to go on from, if there can be more rows.
    next: Option<usize>,
}

#[pymethods]
impl Grid {
    /// Each signal is its start, its rate and its number of samples.
    #[new]
    fn new(signals: Vec<(f64, f64, usize)>, window: f64) -> PyResult<Self> {
        let timelines =
            signals.into_iter().map(|(start, fs, samples)| Timeline { start, fs, samples });
        grid::Grid::new(timelines.collect(), window).map(Self).map_err(to_python)
    }

    /// The samples in each signal's windows.
    #[getter]
    fn lengths(&self) -> Vec<usize> {
        self.0.lengths().to_vec()
    }

    /// Gives at `most` so many rows within a `span`, from the index `first` on. They start at the
    /// `times`, or else slide by the `hop`.
    fn cut(
        &self,
        py: Python,
        hop: Option<f64>,
        times: Option<PyReadonlyArray1<f64>>,
        span: [f64; 2],
        first: usize,
        most: usize,
    ) -> PyResult<Cuts> {
        let times = times.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let placement = times.map_or(Placement::Sliding { hop }, Placement::At);
        let cuts = self.0.cut(&placement, span, first, most).map_err(to_python)?;
        let numbered = |firsts: &Vec<Option<usize>>| {
            let numbers = firsts.iter().map(|first| first.map_or(-1, |first| first as i64));
            PyArray1::from_iter(py, numbers).unbind()
        };
        Ok(Cuts {
            index: PyArray1::from_iter(py, cuts.index.iter().map(|&index| index as i64)).unbind(),
            firsts: cuts.firsts.iter().map(numbered).collect(),
            start_s: PyArray1::from_vec(py, cuts.start_s).unbind(),
            end_s: PyArray1::from_vec(py, cuts.end_s).unbind(),
            next: cuts.next,
        })
    }
}
