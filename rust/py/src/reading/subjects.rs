//! Whose recording a path is, and which names are one person's.

use painfeat_table::{self as table, Study};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use super::{interface, to_python};

/// Python has lone surrogates for the bytes of a file's name that are no UTF-8. Rust's text cannot
/// hold those, so the last signs for private use, which lie this much higher, stand in for them.
const TO_STAND_IN: u32 = 0x10_F800 - 0xD800;
const CODE_POINTS: (&str, &str) = ("utf-32-le", "surrogatepass");

/// A text that may come from a file's name.
pub struct Name(String);

impl FromPyObject<'_, '_> for Name {
    type Error = PyErr;

    fn extract(text: Borrowed<PyAny>) -> PyResult<Self> {
        if let Ok(valid) = text.cast::<PyString>()?.to_str() {
            return Ok(Self(valid.into()));
        }
        let bytes: Vec<u8> = text.call_method1("encode", CODE_POINTS)?.extract()?;
        let codes = bytes.as_chunks().0.iter().map(|&code| u32::from_le_bytes(code));
        let sign = |code| char::from_u32(code).or_else(|| char::from_u32(code + TO_STAND_IN));
        Ok(Self(codes.filter_map(sign).collect()))
    }
}

impl<'py> IntoPyObject<'py> for Name {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let stands_in = |sign: char| u32::from(sign) >= 0xD800 + TO_STAND_IN;
        if !self.0.contains(stands_in) {
            return Ok(PyString::new(py, &self.0).into_any());
        }
        let code = |sign| u32::from(sign) - if stands_in(sign) { TO_STAND_IN } else { 0 };
        let bytes: Vec<u8> = self.0.chars().map(code).flat_map(u32::to_le_bytes).collect();
        PyBytes::new(py, &bytes).call_method1("decode", CODE_POINTS)
    }
}

/// The texts in any iterable.
pub struct Names(Vec<String>);

impl FromPyObject<'_, '_> for Names {
    type Error = PyErr;

    fn extract(names: Borrowed<PyAny>) -> PyResult<Self> {
        let texts = names.try_iter()?.map(|name| Ok(name?.extract::<Name>()?.0));
        texts.collect::<PyResult<_>>().map(Self)
    }
}

fn parts_of(paths: Vec<Names>) -> Vec<Vec<String>> {
    paths.into_iter().map(|parts| parts.0).collect()
}

fn pairs_of(pairs: Vec<[&str; 2]>) -> Vec<(Name, Name)> {
    pairs.into_iter().map(|[subject, name]| (Name(subject.into()), Name(name.into()))).collect()
}

/// Gives each path's subject, or None where the choice does not tell it.
#[pyfunction]
pub fn subjects_of(paths: Vec<Names>, choice: Name) -> PyResult<Vec<Option<Name>>> {
    let subjects = Study::new(&parts_of(paths)).subjects(&choice.0).map_err(to_python)?;
    Ok(subjects.into_iter().map(|subject| subject.map(Name)).collect())
}

/// Says why the names might not be one person each, if they might not.
#[pyfunction]
pub fn ambiguity_of(paths: Vec<Names>) -> Option<Name> {
    Study::new(&parts_of(paths)).ambiguity().map(Name)
}

/// Gives the error that follows up a doubt with the ways to group the paths.
#[pyfunction]
pub fn question_of_subjects(py: Python, doubt: Name, paths: Vec<Names>) -> PyResult<PyErr> {
    let question = Study::new(&parts_of(paths)).question(&doubt.0, interface(py)?);
    Ok(PyValueError::new_err(Name(question.map_err(to_python)?)))
}

/// Gives "12 subject(s) (P01, P02, P03, ...)".
#[pyfunction]
pub fn some_of(subjects: Names) -> Name {
    Name(table::some_of(&subjects.0))
}

/// Gives what P01, P-01 and p1 have in common.
#[pyfunction]
pub fn loose_name(name: Name) -> Name {
    Name(table::loose_name(&name.0))
}

/// Keeps P01 and p1 from passing for two people.
#[pyfunction]
pub fn refuse_two_spellings(subjects: Names) -> PyResult<()> {
    table::refuse_two_spellings(&subjects.0).map_err(to_python)
}

/// Pairs each subject with the same name in the labels, or with the only one that is like it.
#[pyfunction]
pub fn match_names(subjects: Names, in_labels: Names) -> Vec<(Name, Name)> {
    pairs_of(table::match_names(&subjects.0, &in_labels.0))
}

/// Pairs P01 with 1, or anna_eda with anna, if nobody else could be meant.
#[pyfunction]
pub fn match_by_part(subjects: Names, in_labels: Names) -> Vec<(Name, Name)> {
    pairs_of(table::match_by_part(&subjects.0, &in_labels.0))
}

/// Gives the subjects' words, loosely spelled, without those that all of several have.
#[pyfunction]
pub fn telling_words(subjects: Names) -> Vec<Name> {
    table::telling_words(&subjects.0).into_iter().flat_map(|(_, words)| words).map(Name).collect()
}

/// Goes by the recorded order, or else keeps the given one unless it has run10 before run2.
#[pyfunction]
pub fn in_time_order(files: Names, recorded: Names) -> Vec<Name> {
    table::in_time_order(&files.0, &recorded.0).into_iter().cloned().map(Name).collect()
}
