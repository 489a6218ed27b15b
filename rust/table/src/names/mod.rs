//! What the names and units of columns and channels say.

pub(crate) mod choice;
pub(crate) mod kinds;
pub(crate) mod time_columns;
pub(crate) mod titles;
pub(crate) mod units;

/// A text without letter case, for comparing. The micro sign becomes a Greek mu.
pub(crate) fn folded(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { caseless::default_case_fold_str(text) }
}

/// A signal's or a column's name, and its unit or nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Channel {
    /// Such as `EDA`.
    pub name: String,
    /// Such as `µS`.
    pub unit: String,
}

impl Channel {
    /// One with this name and unit.
    pub fn new(name: impl Into<String>, unit: impl Into<String>) -> Self {
        Self { name: name.into(), unit: unit.into() }
    }
}
