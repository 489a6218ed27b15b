//! Time columns, events and beat intervals, for the readers that are written in Python.

use numpy::{AllowTypeChange, IntoPyArray, PyArray1, PyArrayLike1, PyArrayMethods};
use painfeat_table::{Arrivals, Clock, Context, Gap, Grid, StartTime, TimeUnit};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::reading::{interface, to_python};

/// Any row of numbers.
pub(crate) type Numbers<'py> = PyArrayLike1<'py, f64, AllowTypeChange>;
type Array<'py> = Bound<'py, PyArray1<f64>>;

/// The numbers side by side in memory. They are copied only if they do not lie so.
pub(crate) fn contiguous<'a>(numbers: &'a Numbers) -> std::borrow::Cow<'a, [f64]> {
    numbers.as_slice().map_or_else(|_| numbers.as_array().to_vec().into(), Into::into)
}

pub(crate) fn unit_named(name: Option<&str>) -> PyResult<Option<TimeUnit>> {
    let unknown = |name| PyValueError::new_err(format!("{name} is no unit of time"));
    name.map(|name| TimeUnit::from_name(name).ok_or_else(|| unknown(name))).transpose()
}

/// The start as a `datetime`, which has a time zone if the file gives one.
pub(crate) fn to_datetime(py: Python, start: Option<StartTime>) -> PyResult<Option<Py<PyAny>>> {
    let convert = |start: StartTime| match start.zone {
        Some(zone) => start.local.and_local_timezone(zone).single().into_py_any(py),
        None => start.local.into_py_any(py),
    };
    start.map(convert).transpose()
}

/// Where a recording's rows lie in time.
#[pyclass(frozen, module = "painfeat._core")]
#[derive(Clone)]
pub struct SampleGrid(pub(crate) Grid);

#[pymethods]
impl SampleGrid {
    /// The grid that lacks so many samples before these rows, in each of so many columns.
    #[new]
    #[pyo3(signature = (fs, after=None, missing=None, columns=1))]
    fn new(
        py: Python,
        fs: f64,
        after: Option<Numbers>,
        missing: Option<Numbers>,
        columns: usize,
    ) -> PyResult<Self> {
        let (Some(after), Some(missing)) = (after, missing) else {
            return Ok(Self(Grid::even(fs)));
        };
        let gaps = after.as_array().into_iter().zip(missing.as_array());
        let gaps: Vec<_> =
            gaps.map(|(&row, &missing)| Gap { row: row as usize, missing }).collect();
        let context = Context::of_samples(interface(py)?, columns);
        Grid::with_gaps(fs, &gaps, &context).map(Self).map_err(to_python)
    }

    #[getter]
    fn fs(&self) -> f64 {
        self.0.fs
    }

    /// The rows that follow a gap.
    #[getter]
    fn after(&self) -> Vec<usize> {
        self.0.after.clone()
    }

    /// Gives a row's sample number.
    fn place(&self, row: usize) -> usize {
        self.0.place(row)
    }

    /// Puts the rows' values on the grid, with NaN in the gaps. An array that owns them grows in
    /// place, so that a long signal is not held twice.
    fn spread<'py>(&self, values: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        if self.0.after.is_empty() {
            return Ok(values);
        }
        let py = values.py();
        let values =
            py.import("numpy")?.call_method1("require", (values, "float64", ["O", "W", "C"]))?;
        let samples = values.len()? + self.0.missing();
        values.call_method("resize", (samples,), Some(&[("refcheck", false)].into_py_dict(py)?))?;
        let mut samples = values.cast::<PyArray1<f64>>()?.try_readwrite()?;
        self.0.spread_within(samples.as_slice_mut()?).map_err(to_python)?;
        Ok(values)
    }

    /// Says what is missing, and what became of a stated rate.
    fn notes(&self) -> Vec<String> {
        self.0.notes()
    }
}

/// What a time column tells.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct Timing {
    pub(crate) grid: SampleGrid,
    /// When the first row was recorded, if the times have a date.
    pub(crate) start_time: Option<Py<PyAny>>,
    pub(crate) notes: Vec<String>,
}

impl Timing {
    pub(crate) fn of(py: Python, timing: painfeat_table::Timing) -> PyResult<Self> {
        let start_time = to_datetime(py, StartTime::of(timing.start))?;
        Ok(Self { notes: timing.notes(), grid: SampleGrid(timing.grid), start_time })
    }
}

/// Finds the rate, the gaps and the start of so many columns. `unit` and `fs` are what is stated.
#[pyfunction]
pub fn timing_of(
    py: Python,
    times: Numbers,
    unit: Option<&str>,
    fs: Option<f64>,
    columns: usize,
) -> PyResult<Timing> {
    let (times, unit, interface) = (contiguous(&times), unit_named(unit)?, interface(py)?);
    let timing = py.detach(|| {
        let mut clock = Clock::default();
        clock.add(&times);
        clock.timing(unit, fs, &Context::of_samples(interface, columns))
    });
    Timing::of(py, timing.map_err(to_python)?)
}

/// Gives the rate of a whole clock in seconds, which may jitter but must have no gap.
#[pyfunction]
pub fn even_rate(py: Python, times: Numbers) -> PyResult<f64> {
    painfeat_table::even_rate(&contiguous(&times), interface(py)?).map_err(to_python)
}

/// Gives the grid of samples that were stamped as they arrived, and its first sample's time.
#[pyfunction]
pub fn grid_of_arrivals(
    py: Python,
    times: Numbers,
    stated: f64,
    columns: usize,
) -> PyResult<(SampleGrid, f64)> {
    let (times, interface) = (contiguous(&times), interface(py)?);
    let fit = py.detach(|| Arrivals::fit(&times, stated, &Context::of_samples(interface, columns)));
    fit.map(|fit| (SampleGrid(fit.grid), fit.start)).map_err(to_python)
}

/// Gives the seconds at which a channel leaves its resting level, and those events' labels.
#[pyfunction]
pub fn events_of_channel(
    py: Python,
    name: &str,
    values: Numbers,
    fs: f64,
) -> (Vec<f64>, Vec<String>) {
    let values = contiguous(&values);
    let events = py.detach(|| painfeat_table::events_of_channel(name, &values, fs));
    (events.onsets, events.labels)
}

/// Tells codes from a measurement, by how often the value changes.
#[pyfunction]
pub fn changes_rarely(changes: usize, samples: usize) -> bool {
    painfeat_table::changes_rarely(changes, samples)
}

/// Gives the valid intervals' ends and lengths in seconds, and notes. `times` only show gaps.
#[pyfunction]
#[pyo3(signature = (lengths, unit, times=None, blockers=None, times_are_seconds=true))]
pub fn beat_intervals<'py>(
    py: Python<'py>,
    lengths: Numbers,
    unit: &str,
    times: Option<Numbers>,
    blockers: Option<Numbers>,
    times_are_seconds: bool,
) -> PyResult<(Array<'py>, Array<'py>, Vec<String>)> {
    let (times, blockers) = (times.as_ref().map(contiguous), blockers.as_ref().map(contiguous));
    let intervals = painfeat_table::beat_intervals(
        &contiguous(&lengths),
        blockers.as_deref(),
        unit,
        times.as_deref(),
        times_are_seconds,
        interface(py)?,
    )
    .map_err(to_python)?;
    Ok((intervals.ends.into_pyarray(py), intervals.lengths.into_pyarray(py), intervals.notes))
}
