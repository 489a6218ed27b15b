//! Turns qualities into Python's words.

use std::sync::{Mutex, PoisonError};

use numpy::PyArray1;
use painfeat_core::Quality;
use pyo3::prelude::*;
use pyo3::types::PyString;

/// An array of `str`.
pub type Words<'py> = Bound<'py, PyArray1<Py<PyAny>>>;

/// Few qualities ever occur, and making a word takes longer than measuring a short window.
static KNOWN: Mutex<Vec<(Quality, Py<PyAny>)>> = Mutex::new(Vec::new());

pub fn words<'py>(py: Python<'py>, qualities: &[Quality]) -> Words<'py> {
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let word = |&quality: &Quality| {
        let place = known.iter().position(|&(other, _)| other == quality).unwrap_or_else(|| {
            known.push((quality, PyString::new(py, &quality.to_string()).into_any().unbind()));
            known.len() - 1
        });
        known[place].1.clone_ref(py)
    };
    let words = qualities.iter().map(word).collect();
    drop(known);
    PyArray1::from_vec(py, words)
}
