//! What a caller needs to know of any set, whether it is one family, several, or `autonomic`.

use super::autonomic;
use crate::Result;
use crate::engine::feature::{Family, Feature, Kind};
use crate::families::{set_named, sets_named};

/// One column of a set.
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its unit; "1" for a pure number.
    pub unit: &'static str,
    /// Its definition in one line.
    pub definition: String,
}

/// A set's families, taken together.
pub struct SetFacts {
    /// The name that users select it by.
    pub name: String,
    /// Whether these are the facts for windows that are cut at events.
    pub is_at_events: bool,
    families: Vec<&'static Family>,
}

impl SetFacts {
    /// Those of the set with this name.
    pub fn of(name: &str, is_at_events: bool) -> Result<Self> {
        let families = if name == autonomic::MEASURES.name {
            vec![&autonomic::MEASURES]
        } else {
            sets_named(name)?.iter().map(|set| set.family.for_windows(is_at_events)).collect()
        };
        Ok(Self { name: name.into(), is_at_events, families })
    }

    /// Its first family. All of them take the same signal.
    pub fn family(&self) -> &'static Family {
        self.families[0]
    }

    /// Whether something holds for any of its families.
    pub fn any(&self, holds: impl Fn(&Family) -> bool) -> bool {
        self.families.iter().any(|family| holds(family))
    }

    /// Whether it holds several signals against a baseline, so that no signal's windows give it.
    pub fn needs_baseline(&self) -> bool {
        self.name == autonomic::MEASURES.name
    }

    /// Whether it mostly shares the code of other sets.
    pub fn is_variant(&self) -> bool {
        self.families.len() > 1 || self.family().is_variant
    }

    /// The kind of signal that its [stand-in](Family::stand_in) is for.
    pub fn stand_in_kind(&self) -> Option<Kind> {
        set_named(self.family().stand_in?).ok()?.family.input.kind
    }

    /// The fewest samples that a window may have at a rate.
    pub fn fewest_at(&self, fs: f64) -> Result<usize> {
        let mut families = self.families.iter();
        families
            .try_fold(0, |fewest: usize, family| Ok(fewest.max(*family.lengths_at(fs)?.start())))
    }

    /// Whether a window of these `seconds` is too short for a column to be a measurement.
    pub fn is_too_short(&self, column: &str, seconds: f64) -> bool {
        self.any(|family| family.is_too_short(column, seconds))
    }

    /// The works that a report cites for it, if there are any.
    pub fn citation(&self) -> Option<String> {
        let mut works = Vec::new();
        for &work in self.families.iter().flat_map(|family| family.citations) {
            if !works.contains(&work) {
                works.push(work);
            }
        }
        (!works.is_empty()).then(|| works.join("; "))
    }

    /// The columns that it gives unless others are named.
    pub fn columns(&self) -> Vec<Column> {
        let features = self.families.iter().flat_map(|family| family.features);
        if !self.needs_baseline() {
            let column = |feature: &Feature| Column {
                name: feature.name.into(),
                unit: feature.unit,
                definition: feature.definition.into(),
            };
            return features.map(column).collect();
        }
        let on_each_side = |measure: &Feature| {
            autonomic::SIDES.map(|side| Column {
                name: side.column_of(measure),
                unit: measure.unit,
                definition: format!("{}. {}", side.meaning, measure.definition),
            })
        };
        features.take(autonomic::USUAL_MEASURES).flat_map(on_each_side).collect()
    }
}
