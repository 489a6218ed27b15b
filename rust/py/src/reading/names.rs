//! What names, titles, units and cells say.

use numpy::PyReadwriteArray1;
use painfeat_core::engine::feature::Kind;
use painfeat_table::{self as table, Channel, Conversion};
use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString};

use super::{interface, to_python};

/// The channels in a mapping from their names to their units.
pub struct Offered(pub Vec<Channel>);

impl FromPyObject<'_, '_> for Offered {
    type Error = PyErr;

    fn extract(units: Borrowed<PyAny>) -> PyResult<Self> {
        let pairs: Vec<(String, String)> = units.cast::<PyMapping>()?.items()?.extract()?;
        Ok(Self(pairs.into_iter().map(|(name, unit)| Channel { name, unit }).collect()))
    }
}

impl Offered {
    pub fn names_at(&self, places: Vec<usize>) -> Vec<String> {
        places.into_iter().map(|place| self.0[place].name.clone()).collect()
    }
}

/// Tells what a channel measures, such as "eda", if its name or unit shows it.
#[pyfunction]
pub fn kind_of(name: &str, unit: &str) -> Option<String> {
    table::kind_of(name, unit).map(Kind::name)
}

/// Spells a unit as painfeat does, such as µS for uS.
#[pyfunction]
pub fn standard_spelling(unit: &str) -> String {
    table::standard_spelling(unit)
}

/// Converts a channel in place by the kind that its name and unit show, and gives its new unit.
#[pyfunction]
pub fn to_standard_unit(name: &str, mut values: PyReadwriteArray1<f64>, unit: &str) -> String {
    let mut values = values.as_array_mut();
    let (conversion, unit) = Channel::new(name, unit).conversion(values.iter().copied());
    if conversion != Conversion::Unchanged {
        values.mapv_inplace(|sample| conversion.apply(sample));
    }
    unit
}

/// Finds a signal by its name, in any letter case, or else by its kind: GSR for "EDA".
#[pyfunction]
pub fn resolve(wanted: &str, mut units: Offered) -> PyResult<String> {
    let place = table::resolve(wanted, &units.0).map_err(to_python)?;
    Ok(units.0.swap_remove(place).name)
}

/// Finds each signal once. "ACC" stands for the three axes of an acceleration.
#[pyfunction]
pub fn resolve_all(py: Python, wanted: Vec<String>, units: Offered) -> PyResult<Vec<String>> {
    Ok(units.names_at(table::resolve_all(&wanted, &units.0, interface(py)?).map_err(to_python)?))
}

/// Tells whether a user's word is a signal's name or its kind.
#[pyfunction]
pub fn is_meant_by(wanted: &str, name: &str) -> bool {
    table::is_meant_by(wanted, name)
}

/// Tells a signal's name that stands for the intervals between beats.
#[pyfunction]
pub fn names_intervals(signal: &str) -> bool {
    table::names_intervals(signal)
}

/// Gives the names that have commas between them.
#[pyfunction]
pub fn split_names(text: &str) -> Vec<String> {
    table::split_names(text)
}

/// Undoes `split_names` where a comma belongs to the name of a signal that is on offer.
#[pyfunction]
pub fn rejoined(pieces: Vec<String>, offered: Vec<String>) -> Vec<String> {
    let offered: Vec<_> = offered.into_iter().map(|name| Channel::new(name, "")).collect();
    table::rejoined(pieces, &offered)
}

/// Adds a count to names that repeat.
#[pyfunction]
pub fn distinct(names: Vec<String>) -> Vec<String> {
    table::distinct(&names)
}

/// Gives a list of names for a message, cut short if there are many.
#[pyfunction]
pub fn listed(names: &Bound<PyAny>) -> PyResult<String> {
    // NumPy's strings would show their type.
    let written = |name: Bound<PyAny>| match name.cast::<PyString>() {
        Ok(text) => PyString::new(name.py(), &text.to_string_lossy()).repr()?.extract(),
        Err(_) => name.str()?.extract(),
    };
    let texts = names.try_iter()?.map(|name| written(name?)).collect::<PyResult<Vec<String>>>()?;
    Ok(table::shortened(texts.into_iter()))
}

/// Finds the unit in a title. It leaves the name only if it stands in brackets at the end.
#[pyfunction]
pub fn name_and_unit(title: &str) -> (String, String) {
    let channel = Channel::of_title(title);
    (channel.name, channel.unit)
}

/// Gives the unit that a time column states, if it states one, and refuses an unknown one.
#[pyfunction]
pub fn time_unit(py: Python, name: &str, unit: &str) -> PyResult<Option<&'static str>> {
    let unit = Channel::new(name, unit).time_unit(interface(py)?).map_err(to_python)?;
    Ok(unit.map(|unit| unit.name()))
}

/// Tells seconds, minutes and the like, however they are spelled.
#[pyfunction]
pub fn is_time_unit(unit: &str) -> bool {
    table::time_unit_of(unit).is_some()
}

/// Tells a usual title for marks of events.
#[pyfunction]
pub fn titles_marks(title: &str) -> bool {
    table::titles_marks(title)
}

/// Tells a title that can only be that of a column of subjects.
#[pyfunction]
pub fn titles_subjects(title: &str) -> bool {
    table::titles_subjects(title)
}

/// Tells a title that may be that of a column of subjects.
#[pyfunction]
pub fn may_title_people(title: &str) -> bool {
    table::may_title_people(title)
}

/// Splits one line, and strips its cells.
#[pyfunction]
pub fn cells_of(line: &str, separator: char) -> Vec<String> {
    table::cells_of(line, separator)
}
