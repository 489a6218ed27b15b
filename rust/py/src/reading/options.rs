//! The options for reading, from Python's `ReadOptions`.

use painfeat_table::{self as table, Channel, EmptyRows, ReadOptions, Role};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::names::Offered;
use super::{interface, to_python};
use crate::clock::unit_named;

pub struct Options(pub ReadOptions);

impl FromPyObject<'_, '_> for Options {
    type Error = PyErr;

    fn extract(options: Borrowed<PyAny>) -> PyResult<Self> {
        let text = |name: &str| options.getattr(name)?.extract::<Option<String>>();
        let columns: Option<Vec<(String, String)>> = options.getattr("columns")?.extract()?;
        let columns =
            columns.into_iter().flatten().map(|(title, role)| Ok((title, role_named(&role)?)));
        Ok(Self(ReadOptions {
            signals: options.getattr("signals")?.extract()?,
            fs: options.getattr("fs")?.extract()?,
            time: text("time")?,
            time_unit: unit_named(text("time_unit")?.as_deref())?,
            decimal: options.getattr("decimal")?.extract()?,
            empty_rows: text("empty_rows")?
                .map(|word| if word == "gap" { EmptyRows::Gap } else { EmptyRows::Skip }),
            events_from: text("events_from")?.filter(|names| !names.is_empty()),
            columns: columns.collect::<PyResult<_>>()?,
            interface: interface(options.py())?,
        }))
    }
}

fn role_named(name: &str) -> PyResult<Role> {
    let role = Role::all().find(|role| role.name() == name);
    role.ok_or_else(|| PyValueError::new_err(format!("{name} is no role of a column")))
}

/// Gives the option that settles a column, ready to paste.
#[pyfunction]
pub fn column_option(py: Python, title: &str, role: &str) -> PyResult<String> {
    Ok(interface(py)?.column_option(title, role_named(role)?))
}

/// Gives a setting with a text as its value, ready to paste.
#[pyfunction]
pub fn with_value(py: Python, keyword: &str, value: &str) -> PyResult<String> {
    Ok(interface(py)?.with_value(keyword, value))
}

/// Gives a title without its letter case and its spaces, which users need not type exactly.
#[pyfunction]
pub fn comparable_title(title: &str) -> String {
    table::comparable_title(title)
}

/// Gives the role that the user states for a column, which they name with or without its unit.
#[pyfunction]
#[pyo3(signature = (options, name, unit=""))]
pub fn role_of(options: Options, name: &str, unit: &str) -> Option<String> {
    options.0.role_of(&Channel::new(name, unit)).map(Role::name)
}

/// Pairs the name of each channel that is not ignored with its name after its stated kind.
#[pyfunction]
pub fn new_names(options: Options, units: Offered) -> PyResult<Vec<(String, String)>> {
    let (places, renamed) = options.0.renamed(&units.0).map_err(to_python)?;
    Ok(units
        .names_at(places)
        .into_iter()
        .zip(renamed.into_iter().map(|channel| channel.name))
        .collect())
}

/// Gives the channels to read, of those that a file offers.
#[pyfunction]
pub fn wanted_channels(options: Options, units: Offered) -> PyResult<Vec<String>> {
    Ok(units.names_at(options.0.wanted(&units.0).map_err(to_python)?))
}

/// Gives the place of the time column that the user names, or else of one with a clock's name.
#[pyfunction]
pub fn time_column(options: Options, names: Vec<String>) -> PyResult<Option<usize>> {
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    options.0.time_column(&names).map_err(to_python)
}

/// Gives the user's rate, and refuses a file that needs one if there is none.
#[pyfunction]
pub fn stated_rate(options: Options) -> PyResult<f64> {
    options.0.rate().map_err(to_python)
}
