//! The text formats of devices and programs.

use std::path::PathBuf;

use numpy::PyArray2;
use painfeat_table::formats::{self, Format, e4, hitachi, intervals, opensignals};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::options::Options;
use super::tables::{TableRecording, text_of, to_recording, to_recordings};
use super::{from_python, interface, to_python};
use crate::batch::run_until;
use crate::clock::Numbers;

/// Tells a text's format by its first lines, such as "e4", "hitachi" or "table".
#[pyfunction]
pub fn text_format(start: &str) -> String {
    Format::of(start).name()
}

/// Reads a file's text by its format. `stem` is the file's name without its ending.
#[pyfunction]
pub fn read_text_file(
    text: &Bound<PyAny>,
    stem: &Bound<PyString>,
    options: Options,
) -> PyResult<Vec<TableRecording>> {
    let (py, text, stem) = (text.py(), text_of(text)?, stem.to_string_lossy());
    to_recordings(py, py.detach(|| formats::read(text, &stem, &options.0)))
}

/// Reads a table of UTF-8 from its file. It gives `None` for any other, or one with a fault.
#[pyfunction]
pub fn read_plain_file(
    py: Python,
    path: PathBuf,
    options: Options,
    stop: Option<Py<PyAny>>,
) -> PyResult<Option<Vec<TableRecording>>> {
    let read = run_until(py, 1, stop.as_ref(), |running| {
        let is_stopped = || running.interrupt.is_some_and(|interrupt| interrupt());
        painfeat_table::read_plain_file(&path, &options.0, u64::MAX, is_stopped)
    })?;
    read.map(|recordings| to_recordings(py, Ok(recordings))).transpose()
}

/// Reads an E4's export. Each of its parts has a function that opens its text.
#[pyfunction]
pub fn read_e4_parts(openers: Bound<PyDict>, options: Options) -> PyResult<TableRecording> {
    let (py, parts) = (openers.py(), openers.keys().extract::<Vec<String>>()?);
    let openers = openers.into_any().unbind();
    let open = |part: &str| {
        Python::attach(|py| text_of(&openers.bind(py).get_item(part)?.call0()?))
            .map_err(from_python)
    };
    to_recording(py, py.detach(|| e4::read(&parts, open, &options.0)).map_err(to_python)?)
}

/// Tells which file of an E4's export a text is, as far as its rate shows.
#[pyfunction]
pub fn e4_part_by_rate(start: &str) -> &'static str {
    e4::part_by_rate(start)
}

/// Reads Polar's .hrm format.
#[pyfunction]
pub fn read_hrm(py: Python, text: &str) -> PyResult<TableRecording> {
    to_recording(py, intervals::read_hrm(text, interface(py)?).map_err(to_python)?)
}

/// Reads OpenSignals' HDF5 groups: each one's settings in JSON, its counter and its inputs.
#[pyfunction]
pub fn read_opensignals_groups(
    py: Python,
    groups: Vec<(String, Bound<PyAny>, Vec<Bound<PyAny>>)>,
    options: Options,
) -> PyResult<TableRecording> {
    // One column at a time, so that only one is held twice as floats.
    let floats =
        |column: Bound<PyAny>| PyResult::Ok(column.extract::<Numbers>()?.as_array().to_vec());
    let mut converted = Vec::new();
    for (settings, counts, inputs) in groups {
        let inputs = inputs.into_iter().map(floats).collect::<PyResult<_>>()?;
        converted.push(opensignals::Group { settings, counts: floats(counts)?, inputs });
    }
    let recording = py.detach(|| opensignals::read_groups(converted, &options.0));
    to_recording(py, recording.map_err(to_python)?)
}

/// A row of intensities for each measurement, with its channel and its wavelength.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct HitachiLight {
    fs: f64,
    intensities: Py<PyArray2<f64>>,
    channels: Vec<String>,
    wavelengths: Vec<f64>,
    stimuli: Vec<(f64, String)>,
}

/// Reads the tables of one head's probes. `marks` is "pairs" or "onsets", if the user tells.
#[pyfunction]
pub fn read_hitachi_tables(
    py: Python,
    texts: Vec<String>,
    marks: Option<&str>,
) -> PyResult<HitachiLight> {
    let marks = marks
        .map(|word| if word == "pairs" { hitachi::Marks::Pairs } else { hitachi::Marks::Onsets });
    let interface = interface(py)?;
    let hitachi::Light { fs, intensities, channels, wavelengths, stimuli } =
        py.detach(|| hitachi::read(&texts, marks, interface)).map_err(to_python)?;
    let intensities = PyArray2::from_vec2(py, &intensities)?.unbind();
    let stimuli = stimuli.onsets.into_iter().zip(stimuli.labels).collect();
    Ok(HitachiLight { fs, intensities, channels, wavelengths, stimuli })
}

/// Gives the rate of a header's time between samples, such as "0.5" and "ms".
#[pyfunction]
pub fn rate_of_interval(py: Python, step: &str, unit: &str) -> PyResult<f64> {
    formats::rate_of_interval(step, unit, interface(py)?).map_err(to_python)
}
