//! Tables of samples, of labels and of features.

use std::collections::HashSet;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use painfeat_table::{self as table, Content, Preview, RecordCells, Runs, Table, Text};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyIterator;

use super::options::Options;
use super::{from_python, to_python};
use crate::clock::to_datetime;

type Array = Py<PyArray1<f64>>;

/// Takes the items of a Python iterator without holding the GIL between them.
fn detached<T>(
    iterator: Bound<PyIterator>,
    convert: fn(Bound<PyAny>) -> PyResult<T>,
) -> impl Iterator<Item = table::Result<T>> + use<T> {
    let next_of = move |mut iterator: Bound<PyIterator>| {
        Some(iterator.next()?.and_then(convert).map_err(from_python))
    };
    // Most files have one piece, and then need not wait for the GIL only to learn that.
    let first = next_of(iterator.clone());
    let iterator = first.is_some().then(|| iterator.unbind());
    let later = move || {
        iterator
            .as_ref()
            .and_then(|iterator| Python::attach(|py| next_of(iterator.bind(py).clone())))
    };
    first.into_iter().chain(std::iter::from_fn(later))
}

/// Takes over a Python `Text`.
pub(super) fn text_of(
    text: &Bound<PyAny>,
) -> PyResult<Text<impl Iterator<Item = table::Result<String>> + use<>>> {
    let rest = detached(text.getattr("rest")?.try_iter()?, |piece| piece.extract());
    Ok(Text { start: text.getattr("start")?.extract()?, rest })
}

/// One channel's samples, in the unit that its file states.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct TableSignal {
    name: String,
    unit: String,
    values: Array,
    fs: f64,
    start: f64,
    limits: Option<(f64, f64)>,
}

/// What a table or a device's text holds of one subject.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct TableRecording {
    subject: String,
    signals: Vec<Py<TableSignal>>,
    onsets: Vec<f64>,
    labels: Vec<String>,
    interval_ends: Array,
    interval_lengths: Array,
    notes: Vec<String>,
    start_time: Option<Py<PyAny>>,
}

pub(super) fn to_recording(py: Python, recording: table::Recording) -> PyResult<TableRecording> {
    let array = |values: Vec<f64>| values.into_pyarray(py).unbind();
    let signals = recording.signals.into_iter().map(|signal| {
        let table::Signal { channel: table::Channel { name, unit }, values, fs, start, limits } =
            signal;
        Py::new(py, TableSignal { name, unit, values: array(values), fs, start, limits })
    });
    let events = recording.events.into_iter();
    let (onsets, labels) =
        events.flat_map(|events| events.onsets.into_iter().zip(events.labels)).unzip();
    let intervals = recording.intervals.unwrap_or_default();
    Ok(TableRecording {
        subject: recording.subject,
        signals: signals.collect::<PyResult<_>>()?,
        onsets,
        labels,
        interval_ends: array(intervals.ends),
        interval_lengths: array(intervals.lengths),
        notes: recording.notes,
        start_time: to_datetime(py, recording.start_time)?,
    })
}

pub(super) fn to_recordings(
    py: Python,
    read: table::Result<Vec<table::Recording>>,
) -> PyResult<Vec<TableRecording>> {
    read.map_err(to_python)?.into_iter().map(|recording| to_recording(py, recording)).collect()
}

/// Reads a table of text. `titles` name the columns of one that has no header.
#[pyfunction]
pub fn read_text_table(
    text: &Bound<PyAny>,
    options: Options,
    titles: Option<Vec<String>>,
) -> PyResult<Vec<TableRecording>> {
    let (py, text) = (text.py(), text_of(text)?);
    to_recordings(py, py.detach(|| table::read_text(text, titles.as_deref(), &options.0)))
}

/// Reads a table whose columns have types. `batches_of` takes the places of the numeric and the
/// textual columns, and gives batches: their number of rows, their arrays and their cells.
#[pyfunction]
pub fn read_typed_table(
    titles: Vec<String>,
    sample: Vec<Vec<String>>,
    textual: Vec<bool>,
    batches_of: &Bound<PyAny>,
    options: Options,
) -> PyResult<Vec<TableRecording>> {
    let preview = Preview { head: vec![titles], sample, textual };
    let table = Table::of_preview(&preview, &options.0).map_err(to_python)?;
    let batches = batches_of.call1((&table.request().numeric, &table.request().textual))?;
    let chunks = detached(batches.try_iter()?, chunk_of);
    to_recordings(batches.py(), batches.py().detach(|| table.recordings(chunks)))
}

fn chunk_of(batch: Bound<PyAny>) -> PyResult<table::Columns> {
    let (rows, arrays, cells): (usize, Vec<PyReadonlyArray1<f64>>, Vec<Vec<PyBackedStr>>) =
        batch.extract()?;
    let mut texts = vec![Runs::default(); cells.len()];
    for (runs, cells) in texts.iter_mut().zip(&cells) {
        cells
            .iter()
            .enumerate()
            .try_for_each(|(row, cell)| runs.push(row, &**cell))
            .map_err(to_python)?;
    }
    let numbers = arrays.iter().map(|array| array.as_array().to_vec()).collect();
    Ok(table::Columns { rows, numbers, texts, ..Default::default() })
}

/// Reads the lines below a header of labels or features. Gives the titled columns, and each row's
/// line. A column that is neither `numeric` nor `textual` is what its cells are, though one that is
/// `known` is likely to be numbers.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they describe the header")]
pub fn read_records(
    py: Python,
    body: &str,
    first_line: usize,
    separator: char,
    titles: Vec<String>,
    numeric: HashSet<String>,
    textual: HashSet<String>,
    known: HashSet<String>,
    options: Options,
) -> PyResult<(Vec<Py<PyAny>>, Vec<usize>)> {
    let with_content = |title| match title {
        _ if numeric.contains(&title) => (title, Content::Numbers),
        _ if textual.contains(&title) => (title, Content::Text),
        _ if known.contains(&title) => (title, Content::LikelyNumbers),
        _ => (title, Content::Either),
    };
    let titles: Vec<_> = titles.into_iter().map(with_content).collect();
    let records = py
        .detach(|| table::read_records(body, first_line, separator, &titles, &options.0))
        .map_err(to_python)?;
    let columns = records.columns.into_iter().map(|cells| match cells {
        RecordCells::Floats(values) => values.into_pyarray(py).into_py_any(py),
        RecordCells::Integers(values) => values.into_py_any(py),
        RecordCells::Texts(texts) => texts.into_py_any(py),
    });
    Ok((columns.collect::<PyResult<_>>()?, records.lines))
}

/// Tells a sheet of samples, as text with tabs, from one of notes.
#[pyfunction]
pub fn has_rows_of_numbers(start: &str) -> bool {
    table::has_rows_of_numbers(start)
}
