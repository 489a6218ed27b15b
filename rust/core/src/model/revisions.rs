//! Which columns' values have changed, so that a model that learned the earlier ones can say so.

use std::collections::BTreeSet;

use serde_json::Value;
use wildmatch::WildMatch;

use crate::engine::method::Settings;
use crate::processing::Recipe;
use crate::processing::autonomic::MEASURES;

/// Some columns of one set, which the same samples now give other values.
struct Change {
    /// A count of such changes. A version cannot tell, as the code between releases has the last's.
    revision: u32,
    /// The first release that has it.
    version: &'static str,
    /// The set's name.
    set: &'static str,
    /// The columns' names, in which `*` is any text.
    columns: &'static [&'static str],
    /// Whether it holds with some settings.
    holds_with: fn(&Settings) -> bool,
}

fn always(_: &Settings) -> bool {
    true
}

fn by_slope(settings: &Settings) -> bool {
    settings.get("scr_method").is_some_and(|method| method == "slope")
}

fn band_passed(settings: &Settings) -> bool {
    settings.get("band_pass") == Some(&Value::Bool(true))
}

/// Only at events has `scr` a latency.
fn sliding(settings: &Settings) -> bool {
    settings.get("latency").is_none_or(Value::is_null)
}

/// All of them, in the order of their revisions.
#[rustfmt::skip]
const CHANGES: &[Change] = &[
    Change::new(1, "0.3.0", "scr", &["amplitude", "latency", "rise_time", "half_recovery", "scr_*"], always),
    Change::new(1, "0.3.0", "autonomic", &["*_scr", "*_scr_count"], always),
    Change::new(1, "0.3.0", "hcf", &["scr_*"], by_slope),
    Change::new(1, "0.3.0", "combined", &["scr_*"], by_slope),
    Change::new(1, "0.3.0", "resp", &["resp_*"], always),
    Change::new(1, "0.3.0", "hrv", &["*"], always),
    Change::new(1, "0.3.0", "ppg", &["*"], always),
    Change::new(1, "0.3.0", "autonomic", &["*_hr", "*_lf", "*_hf", "*_bvp", "*_ptt"], always),
    Change::new(1, "0.3.0", "emg", &["*"], band_passed),
    Change::new(1, "0.3.0", "emg_entropies", &["*"], band_passed),
    Change::new(2, "0.3.0", "scr", &["scr_*", "driver_*"], sliding),
];

/// That of the values computed now. A table or a model that states none has revision 0.
pub const REVISION: u32 = CHANGES[CHANGES.len() - 1].revision;

/// Where one of a model's columns comes from.
struct Origin<'a> {
    column: &'a str,
    set: &'a str,
    settings: &'a Settings,
    feature: &'a str,
}

impl Change {
    const fn new(
        revision: u32,
        version: &'static str,
        set: &'static str,
        columns: &'static [&'static str],
        holds_with: fn(&Settings) -> bool,
    ) -> Self {
        Self { revision, version, set, columns, holds_with }
    }

    fn affects(&self, origin: &Origin) -> bool {
        origin.set == self.set
            && (self.holds_with)(origin.settings)
            && self.columns.iter().any(|pattern| WildMatch::new(pattern).matches(origin.feature))
    }
}

/// The revision to store in a model whose training table has this one.
pub fn revision_when_trained_on(recipe: &Recipe, table: u32) -> u32 {
    let revisions = changes_to(recipe, CHANGES).into_iter().map(|(_, change)| change.revision);
    revisions.filter(|&revision| revision <= table).max().unwrap_or(0)
}

/// Names the columns that no longer have the values that a stored model learned, if there are any.
pub fn retraining_warning(recipe: &Recipe) -> Option<String> {
    warning_among(recipe, CHANGES)
}

fn warning_among(recipe: &Recipe, changes: &[Change]) -> Option<String> {
    let mut later = changes_to(recipe, changes);
    later.retain(|(_, change)| change.revision > recipe.revision);
    let mut columns: Vec<_> = later.iter().map(|&(column, _)| column).collect();
    columns.dedup();
    let is_named = |change: &&Change| later.iter().any(|(_, one)| one.revision == change.revision);
    let mut versions: Vec<_> =
        changes.iter().filter(is_named).map(|change| change.version).collect();
    versions.dedup();
    let (versions, columns) = (versions.join(" and "), columns.join(", "));
    (!later.is_empty()).then(|| {
        format!(
            "this model should be trained again, on a table that is extracted anew: painfeat \
            {versions} changed the values of {columns}"
        )
    })
}

/// Each change that one of a stored model's columns has ever had, after that column's name.
fn changes_to<'a>(recipe: &'a Recipe, changes: &'a [Change]) -> Vec<(&'a str, &'a Change)> {
    let mut found = Vec::new();
    for origin in origins_of(recipe) {
        let affecting = changes.iter().filter(|change| change.affects(&origin));
        found.extend(affecting.map(|change| (origin.column, change)));
    }
    found
}

/// In the order of the columns. A series names none, so its set's title stands for them.
fn origins_of(recipe: &Recipe) -> Vec<Origin<'_>> {
    if let Some(autonomic) = &recipe.autonomic {
        let (set, settings) = (MEASURES.name, &autonomic.settings);
        let columns = recipe.columns.iter();
        return columns.map(|column| Origin { column, set, settings, feature: column }).collect();
    }
    let columns: BTreeSet<_> = recipe.columns.iter().map(String::as_str).collect();
    let mut origins = Vec::new();
    for signal in &recipe.signals {
        for (title, settings) in &signal.sets {
            let Some(settings) = settings.as_object() else { continue };
            let set = title.split('#').next().unwrap_or(title);
            let Some(features) = settings.get("features").and_then(Value::as_array) else {
                origins.push(Origin { column: title, set, settings, feature: title });
                continue;
            };
            for feature in features.iter().filter_map(Value::as_str) {
                // A table puts the signal's or the set's name first only where it has to.
                let name = &signal.name;
                let prefixes = [format!("{name}__{title}"), name.clone(), title.clone()];
                let in_table = |prefix| columns.get(format!("{prefix}__{feature}").as_str());
                let column = prefixes.iter().find_map(in_table).copied().unwrap_or(feature);
                origins.push(Origin { column, set, settings, feature });
            }
        }
    }
    origins
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::processing::facts::SetFacts;

    #[test]
    fn a_later_change_names_only_its_columns() {
        let recipe = r#"{"revision": 2, "columns": ["scr_count", "scl"],
            "signals": [{"sets": {"scr": {"features": ["scr_count", "scl"]}}}]}"#;
        let recipe = Recipe::from_json(recipe).unwrap();
        let changes = [
            Change::new(2, "0.3.0", "scr", &["scr_*"], always),
            Change::new(3, "9.0", "scr", &["scl"], always),
        ];
        assert_eq!(warning_among(&recipe, &changes[..1]), None);
        let warning = warning_among(&recipe, &changes).unwrap();
        assert!(warning.ends_with("painfeat 9.0 changed the values of scl"), "{warning}");
    }

    #[test]
    fn each_change_names_real_columns() {
        assert!(CHANGES.is_sorted_by_key(|change| change.revision));
        for change in CHANGES {
            let columns = SetFacts::of(change.set, true).unwrap().columns();
            // That one of `autonomic` is given only if it is asked for.
            let names = || columns.iter().map(|column| column.name.as_str()).chain(["b_scr_count"]);
            for pattern in change.columns {
                assert!(names().any(|name| WildMatch::new(pattern).matches(name)), "{pattern}");
            }
        }
    }
}
