//! The clock and the marks of a text table, for as long as its reader is written in Python.

use numpy::{IntoPyArray, PyArray1};
use painfeat_table::{Context, Placed, Runs, TimeUnit};
use pyo3::prelude::*;

use crate::clock::{Numbers, SampleGrid, Timing, contiguous, line_name, unit_named};
use crate::table::{interface, to_python};

/// A time column of so many signals. `line_of` gives a row's line.
#[pyclass(module = "painfeat._core")]
pub struct Clock {
    clock: painfeat_table::Clock,
    columns: usize,
    line_of: Py<PyAny>,
    first_row: usize,
}

impl Clock {
    fn in_context<T>(
        &self,
        py: Python,
        find: impl FnOnce(&Context) -> painfeat_table::Result<T>,
    ) -> PyResult<T> {
        let name_row = &|row| line_name(&self.line_of, self.first_row + row);
        find(&Context { interface: interface(py)?, columns: self.columns, name_row })
            .map_err(to_python)
    }
}

#[pymethods]
impl Clock {
    #[new]
    fn new(columns: usize, line_of: Py<PyAny>) -> Self {
        Self { clock: painfeat_table::Clock::default(), columns, line_of, first_row: 0 }
    }

    fn add(&mut self, times: Numbers) {
        self.clock.add(&contiguous(&times));
    }

    #[getter]
    fn first(&self) -> f64 {
        self.clock.first()
    }

    fn part(&self, py: Python, first: usize, end: usize) -> Self {
        let (clock, line_of) = (self.clock.part(first..end), self.line_of.clone_ref(py));
        Self { clock, columns: self.columns, line_of, first_row: self.first_row + first }
    }

    fn join_runs(&mut self) -> usize {
        self.clock.join_runs()
    }

    fn is_counter(&self, is_index: bool) -> bool {
        self.clock.is_counter(is_index)
    }

    fn grid_of_counter(&self, py: Python, fs: f64) -> PyResult<SampleGrid> {
        self.in_context(py, |context| self.clock.grid_of_counter(fs, context)).map(SampleGrid)
    }

    fn timing(&self, py: Python, unit: Option<&str>, fs: Option<f64>) -> PyResult<Timing> {
        let unit = unit_named(unit)?;
        Timing::of(py, self.in_context(py, |context| self.clock.timing(unit, fs, context))?)
    }
}

#[pyfunction]
#[pyo3(signature = (grid, start_time=None))]
pub fn timing_on(grid: &SampleGrid, start_time: Option<Py<PyAny>>) -> Timing {
    Timing { grid: grid.clone(), start_time, notes: grid.0.notes() }
}

#[pyfunction]
pub fn runs_like_a_clock(times: Numbers, fs: Option<f64>) -> bool {
    painfeat_table::runs_like_a_clock(&contiguous(&times), fs)
}

#[pyfunction]
pub fn as_channel(
    py: Python,
    runs: (Vec<u64>, Vec<String>),
    rows: usize,
) -> Option<Bound<PyArray1<f64>>> {
    let runs = Runs { starts: runs.0, cells: runs.1 };
    painfeat_table::as_channel(&runs, rows).map(|values| values.into_pyarray(py))
}

#[pyfunction]
pub fn events_of_marks(
    name: &str,
    runs: (Vec<u64>, Vec<String>),
    rows: usize,
    grid: &SampleGrid,
) -> PyResult<(Vec<f64>, Vec<String>)> {
    let runs = Runs { starts: runs.0, cells: runs.1 };
    let events = painfeat_table::events_of_marks(name, &runs, rows, &grid.0).map_err(to_python)?;
    Ok((events.onsets, events.labels))
}

/// The time column of rows that come one by one.
#[pyclass(module = "painfeat._core")]
pub struct LiveClock(painfeat_table::LiveClock);

#[pymethods]
impl LiveClock {
    #[new]
    fn new(py: Python, fs: f64, unit: Option<&str>, is_counter: bool) -> PyResult<Self> {
        Ok(Self(painfeat_table::LiveClock::new(fs, unit_named(unit)?, is_counter, interface(py)?)))
    }

    fn set_seconds(&mut self) {
        self.0.set_unit(TimeUnit::S);
    }

    fn push(&mut self, time: f64) -> PyResult<()> {
        self.0.push(time).map_err(to_python)
    }

    fn finish(&mut self) -> PyResult<()> {
        self.0.finish().map_err(to_python)
    }

    /// Gives 0 for a row, or a gap's samples.
    fn next_placed(&mut self) -> Option<usize> {
        self.0.next_placed().map(|placed| match placed {
            Placed::Row => 0,
            Placed::Gap(samples) => samples,
        })
    }
}
