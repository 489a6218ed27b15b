//! Tables of samples, of labels and of features.

use std::collections::HashSet;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use painfeat_table::{
    self as table, Content, Error, Layout, LineNumbers, Preview, RecordCells, Request, Runs, Table,
    Text,
};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyIterator;

use super::options::Options;
use super::to_python;
use crate::clock::to_datetime;

type Array = Py<PyArray1<f64>>;

/// Takes the items of a Python iterator without holding the GIL between them.
fn detached<T>(
    iterator: Bound<PyIterator>,
    convert: fn(Bound<PyAny>) -> PyResult<T>,
) -> impl Iterator<Item = table::Result<T>> + use<T> {
    let next_of = move |mut iterator: Bound<PyIterator>| {
        Some(iterator.next()?.and_then(convert).map_err(|raised| Error::Source(Box::new(raised))))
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
fn text_of(
    text: &Bound<PyAny>,
) -> PyResult<Text<impl Iterator<Item = table::Result<String>> + use<>>> {
    let rest = detached(text.getattr("rest")?.try_iter()?, |piece| piece.extract());
    Ok(Text { start: text.getattr("start")?.extract()?, rest })
}

/// What a table holds of one subject. A signal is its name, its unit and its samples.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct TableRecording {
    subject: String,
    signals: Vec<(String, String, Array)>,
    fs: f64,
    onsets: Vec<f64>,
    labels: Vec<String>,
    interval_ends: Array,
    interval_lengths: Array,
    notes: Vec<String>,
    start_time: Option<Py<PyAny>>,
}

fn to_recordings(
    py: Python,
    read: table::Result<Vec<table::Recording>>,
) -> PyResult<Vec<TableRecording>> {
    let array = |values: Vec<f64>| values.into_pyarray(py).unbind();
    let convert = |recording: table::Recording| {
        let signals = recording.signals.into_iter();
        let events = recording
            .events
            .into_iter()
            .flat_map(|events| events.onsets.into_iter().zip(events.labels));
        let (onsets, labels) = events.unzip();
        let intervals = recording.intervals.unwrap_or_default();
        Ok(TableRecording {
            subject: recording.subject,
            signals: signals
                .map(|(channel, values)| (channel.name, channel.unit, array(values)))
                .collect(),
            fs: recording.fs,
            onsets,
            labels,
            interval_ends: array(intervals.ends),
            interval_lengths: array(intervals.lengths),
            notes: recording.notes,
            start_time: to_datetime(py, recording.start_time)?,
        })
    };
    read.map_err(to_python)?.into_iter().map(convert).collect()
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

/// The columns of a table whose format has told what they are.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Columns {
    #[pyo3(get)]
    rows: usize,
    #[pyo3(get)]
    numbers: Vec<Array>,
    /// Each row that has text in a textual column, with that text.
    #[pyo3(get)]
    remarks: Vec<(usize, String)>,
    #[pyo3(get)]
    notes: Vec<String>,
    lines: LineNumbers,
}

#[pymethods]
impl Columns {
    /// Gives a row's line in its file.
    fn line_of(&self, row: usize) -> usize {
        self.lines.of(row)
    }
}

/// Reads the columns at some places, below so many lines. `timed` tells that rows have their time.
#[pyfunction]
#[pyo3(signature = (text, header_lines, separator, names, numeric, options, *, textual=vec![], timed=false, first_line=1))]
#[expect(clippy::too_many_arguments, reason = "they are the fields of the layout and the request")]
pub fn read_columns(
    text: &Bound<PyAny>,
    header_lines: usize,
    separator: char,
    names: Vec<String>,
    numeric: Vec<usize>,
    options: Options,
    textual: Vec<usize>,
    timed: bool,
    first_line: usize,
) -> PyResult<Columns> {
    let (py, text) = (text.py(), text_of(text)?);
    let layout = Layout { separator, header_lines };
    let request = Request { names, numeric, textual, is_timed: timed, ..Request::default() };
    let table::Columns { rows, numbers, texts, lines, notes, .. } =
        py.detach(|| text.read(layout, first_line, &request, &options.0)).map_err(to_python)?;
    let cells = texts.iter().flat_map(|runs| runs.per_row(rows).enumerate());
    let remarks =
        cells.filter(|(_, cell)| !cell.is_empty()).map(|(row, cell)| (row, cell.into())).collect();
    let numbers = numbers.into_iter().map(|values| values.into_pyarray(py).unbind()).collect();
    Ok(Columns { rows, numbers, remarks, notes, lines })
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
