//! Where windows lie.

use numpy::{PyArray1, PyReadonlyArray1};
use painfeat_core::processing::grid::{Placement, Timeline};
use painfeat_table::SpanGrid;
use pyo3::prelude::*;

use crate::batch::to_python;

/// The windows of some signals on one clock.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Grid(SpanGrid);

/// Some rows of a grid.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct Cuts {
    /// Each row's place among those that were asked for.
    index: Py<PyArray1<i64>>,
    start_s: Py<PyArray1<f64>>,
    end_s: Py<PyArray1<f64>>,
    /// For each signal, each row's first sample, or −1 if the signal does not cover the row.
    firsts: Vec<Py<PyArray1<i64>>>,
    /// The samples in each signal's windows.
    lengths: Vec<usize>,
    /// The index to go on from, if there can be more rows.
    next: Option<usize>,
}

#[pymethods]
impl Grid {
    /// Each signal is its start, its rate and its number of samples. Without the seconds of a
    /// `window`, each span is one.
    #[new]
    fn new(signals: Vec<(f64, f64, usize)>, window: Option<f64>) -> Self {
        let timelines =
            signals.into_iter().map(|(start, fs, samples)| Timeline { start, fs, samples });
        Self(SpanGrid { signals: timelines.collect(), window })
    }

    /// The span of all the signals.
    #[getter]
    fn whole(&self) -> (f64, f64) {
        self.0.whole().into()
    }

    /// Tells of spans that reach outside the signals, are too short or overlap.
    fn notes_on(&self, spans: Vec<[f64; 2]>, are_meant_to_overlap: bool) -> Vec<String> {
        self.0.notes_on(&spans, are_meant_to_overlap)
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
        let (cuts, lengths) = self.0.cut(&placement, span, first, most).map_err(to_python)?;
        let numbered = |firsts: &Vec<Option<usize>>| {
            let numbers = firsts.iter().map(|first| first.map_or(-1, |first| first as i64));
            PyArray1::from_iter(py, numbers).unbind()
        };
        Ok(Cuts {
            index: PyArray1::from_iter(py, cuts.index.iter().map(|&index| index as i64)).unbind(),
            firsts: cuts.firsts.iter().map(numbered).collect(),
            start_s: PyArray1::from_vec(py, cuts.start_s).unbind(),
            end_s: PyArray1::from_vec(py, cuts.end_s).unbind(),
            lengths,
            next: cuts.next,
        })
    }
}
