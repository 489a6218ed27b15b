//! When labels start and end, and where that is in a recording.

use chrono::{FixedOffset, NaiveDateTime, TimeDelta};
use painfeat_table::{
    self as table, Error, Meaning, Stamp, StartTime, StatedSpan, TimeUnit, Timeline, When, Zone,
};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDateTime, PyFloat};

use super::{interface, to_python};
use crate::clock::{to_datetime, unit_named};

/// One of Python's time zones, which know their names and their summer times.
#[derive(FromPyObject)]
struct PythonZone<'py>(Bound<'py, PyAny>);

impl<'py> PythonZone<'py> {
    fn labelling(&self, moment: NaiveDateTime) -> PyResult<Bound<'py, PyAny>> {
        with_zone(&moment.into_bound_py_any(self.0.py())?, Some(&self.0))
    }
}

impl Zone for PythonZone<'_> {
    fn offset_at(&self, local: NaiveDateTime) -> table::Result<FixedOffset> {
        let offset = self.labelling(local).and_then(|moment| offset_of(&moment));
        let offset = offset.map_err(|error| Error::Source(error.into()))?;
        offset.ok_or_else(|| Error::Malformed("the time zone has no offset".into()))
    }

    fn local_at(&self, utc: NaiveDateTime) -> table::Result<NaiveDateTime> {
        let local = self.labelling(utc).and_then(|utc| self.0.call_method1("fromutc", (utc,)));
        let local = local.and_then(|local| with_zone(&local, None)?.extract());
        local.map_err(|error| Error::Source(error.into()))
    }
}

fn with_zone<'py>(
    moment: &Bound<'py, PyAny>,
    zone: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    moment.call_method("replace", (), Some(&[("tzinfo", zone)].into_py_dict(moment.py())?))
}

fn offset_of(moment: &Bound<PyAny>) -> PyResult<Option<FixedOffset>> {
    let offset: Option<TimeDelta> = moment.call_method0("utcoffset")?.extract()?;
    Ok(offset.and_then(|offset| FixedOffset::east_opt(offset.num_seconds() as i32)))
}

fn moment_of(moment: &Bound<PyAny>) -> PyResult<StartTime> {
    Ok(StartTime { local: with_zone(moment, None)?.extract()?, zone: offset_of(moment)? })
}

/// Takes any `When` of `label_times.py`.
fn when_of(when: &Bound<PyAny>) -> PyResult<When> {
    if let Ok(seconds) = when.cast::<PyFloat>() {
        return Ok(When::Seconds(seconds.value()));
    }
    if when.is_instance_of::<PyDateTime>() {
        return Ok(When::Stamp(Stamp::Dated(moment_of(when)?)));
    }
    let field = |name| when.getattr(name);
    Ok(match when.get_type().name()?.to_str()? {
        "Stamp" => When::Stamp(Stamp::Undated {
            elapsed: field("elapsed")?.extract()?,
            of_day: field("of_day")?.extract()?,
        }),
        "Event" => When::Event {
            label: field("label")?.extract()?,
            number: field("number")?.extract()?,
            offset: field("offset")?.extract()?,
        },
        _ => When::Lasting(field("seconds")?.extract()?),
    })
}

/// Takes the `StatedSpan`s of `label_times.py`.
pub fn stated_spans(rows: &[Bound<PyAny>]) -> PyResult<Vec<StatedSpan>> {
    let stated = |row: &Bound<PyAny>| {
        let [start, end] = ["start", "end"].map(|name| when_of(&row.getattr(name)?));
        Ok(StatedSpan { start: start?, end: end? })
    };
    rows.iter().map(stated).collect()
}

/// Reads one cell as seconds, a clock time, a date or an event.
#[pyfunction]
pub fn parse_label_time(
    py: Python,
    cell: &str,
    meaning: &str,
    unit: Option<&str>,
) -> PyResult<Py<PyAny>> {
    let meaning = match meaning {
        "elapsed" => Meaning::Elapsed,
        "clock" => Meaning::Clock,
        "event" => Meaning::Event,
        _ => Meaning::Either,
    };
    let when = table::parse_label_time(cell, meaning, unit_named(unit)?.unwrap_or(TimeUnit::S));
    let types = || py.import("painfeat._readers.label_times");
    match when.ok_or_else(|| PyValueError::new_err("it is no time"))? {
        When::Seconds(seconds) => seconds.into_py_any(py),
        When::Lasting(seconds) => types()?.call_method1("Lasting", (seconds,))?.into_py_any(py),
        When::Stamp(Stamp::Dated(moment)) => to_datetime(py, Some(moment))?.into_py_any(py),
        When::Stamp(Stamp::Undated { elapsed, of_day }) => {
            types()?.call_method1("Stamp", (elapsed, of_day))?.into_py_any(py)
        }
        When::Event { label, number, offset } => {
            types()?.call_method1("Event", (label, number, offset))?.into_py_any(py)
        }
    }
}

/// The `Timeline` of `label_times.py`.
#[derive(FromPyObject)]
pub struct PythonTimeline<'py> {
    start: Option<Bound<'py, PyAny>>,
    stated_zone: Option<PythonZone<'py>>,
    length: f64,
    events: Vec<(f64, String)>,
}

impl PythonTimeline<'_> {
    fn ask<T>(&self, py: Python, query: impl Fn(Timeline) -> table::Result<T>) -> PyResult<T> {
        let zone: Option<PythonZone> = match &self.start {
            Some(start) => start.getattr("tzinfo")?.extract()?,
            None => None,
        };
        let timeline = Timeline {
            start: self.start.as_ref().map(moment_of).transpose()?,
            zone: zone.as_ref().map(|zone| zone as &dyn Zone),
            stated_zone: self.stated_zone.as_ref().map(|zone| zone as &dyn Zone),
            length: self.length,
            events: &self.events,
            interface: interface(py)?,
        };
        query(timeline).map_err(to_python)
    }
}

/// Gives the place of each span's row, and its start and end in seconds.
#[pyfunction]
pub fn place_spans(
    py: Python,
    rows: Vec<Bound<PyAny>>,
    timeline: PythonTimeline,
) -> PyResult<Vec<(usize, f64, f64)>> {
    let rows = stated_spans(&rows)?;
    let spans = timeline.ask(py, |timeline| timeline.spans(&rows))?;
    Ok(spans.into_iter().map(|span| (span.row, span.start, span.end)).collect())
}

/// Gives the places of the rows, except those whose dates lie wholly outside the recording.
#[pyfunction]
pub fn rows_touching(
    py: Python,
    rows: Vec<Bound<PyAny>>,
    timeline: PythonTimeline,
) -> PyResult<Vec<usize>> {
    let rows = stated_spans(&rows)?;
    timeline.ask(py, |timeline| timeline.rows_touching(&rows))
}
