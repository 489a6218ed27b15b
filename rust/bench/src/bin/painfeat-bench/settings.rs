//! Turns `--features` and `--set` into each set's settings.

use std::str::FromStr;

use indexmap::IndexMap;
use painfeat_bench::{default_sets, known_sets};
use painfeat_core::engine::method::Settings;
use painfeat_core::families::sets_named;
use serde_json::Value;

use crate::Result;

/// One `--set SET.NAME=VALUE`.
pub struct Assignment {
    set: String,
    setting: String,
    text: String,
}

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(typed: &str) -> std::result::Result<Self, Self::Err> {
        let expected = "expected SET.NAME=VALUE";
        let (target, text) = typed.split_once('=').ok_or(expected)?;
        let (set, setting) = target.split_once('.').ok_or(expected)?;
        let [set, setting, text] = [set, setting, text].map(|part| part.trim().to_owned());
        Ok(Self { set, setting, text })
    }
}

impl Assignment {
    /// Reads the text in the type of the setting's default. What does not fit is left for the set
    /// to refuse.
    fn value(&self) -> Value {
        let text = self.text.as_str();
        match self.default() {
            _ if self.setting == "features" => as_names(text).collect(),
            Some(Value::String(_)) => text.into(),
            Some(Value::Array(_)) => text.split(',').map(|part| scalar(part.trim())).collect(),
            Some(Value::Bool(_)) if matches!(text, "0" | "1") => (text == "1").into(),
            _ => scalar(text),
        }
    }

    fn default(&self) -> Option<Value> {
        sets_named(&self.set).ok()?.iter().find_map(|set| {
            let (_, mut defaults) = set.method(&Settings::new()).ok()?;
            defaults.remove(&self.setting)
        })
    }
}

fn scalar(text: &str) -> Value {
    if let Ok(whole) = text.parse::<i64>() {
        return whole.into();
    }
    if let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite()) {
        return number.into();
    }
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => true.into(),
        "false" | "no" | "off" => false.into(),
        "none" => Value::Null,
        _ => text.into(),
    }
}

/// Splits at commas.
pub fn as_names(text: &str) -> impl Iterator<Item = String> {
    text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from)
}

/// Gives each of the named sets, or of the default ones, the settings that were typed for it.
pub fn by_set(names: &[String], assignments: &[Assignment]) -> Result<IndexMap<String, Settings>> {
    let mut names: Vec<_> = names.iter().map(String::as_str).collect();
    if names.is_empty() {
        names = default_sets();
    }
    let known = known_sets();
    if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
        let known = known.join(", ");
        return Err(format!("--features must be among {known}, got '{unknown}'").into());
    }
    let mut sets: IndexMap<_, _> =
        names.iter().map(|&name| (name.to_owned(), Settings::new())).collect();
    for assignment in assignments {
        let Assignment { set, setting, .. } = assignment;
        let Some(settings) = sets.get_mut(set) else {
            let names = names.join(", ");
            return Err(format!("--set names '{set}', but --features has only {names}").into());
        };
        let value = assignment.value();
        if *settings.entry(setting).or_insert(value.clone()) != value {
            let message =
                format!("--set gives {set}.{setting} two values; put commas between a list's");
            return Err(message.into());
        }
    }
    Ok(sets)
}
