//! Reads sets and their settings, and gathers the columns that each method has to give.

use serde::Deserialize;
use serde_json::Value;

use super::{Cell, Kernel, Part, Plan, PlannedSet, Target};
use crate::engine::feature::{Family, check_names};
use crate::engine::method::{Method, Sampling, Set, Settings, refuse_unknown};
use crate::families::{set_named, sets_named};
use crate::{Error, Result};

/// A part whose columns are still being gathered.
struct Draft {
    family: &'static Family,
    method: Box<dyn Method>,
    settings: Settings,
    names: Vec<&'static str>,
}

pub(super) fn plan(sets: &Settings, target: &Target) -> Result<Plan> {
    let (mut drafts, mut planned) = (Vec::new(), Vec::new());
    for (name, stated) in sets {
        let stated = Option::<Settings>::deserialize(stated)?.unwrap_or_default();
        let cells = cells_of(name, &stated, target, &mut drafts)?;
        planned.push(PlannedSet { name: name.clone(), cells });
    }
    let parts = drafts.into_iter().map(|draft| draft.into_part(target));
    Ok(Plan { parts: parts.collect::<Result<_>>()?, sets: planned })
}

/// Adds what one name stands for to the `drafts`, and tells where its columns will lie.
fn cells_of(
    name: &str,
    stated: &Settings,
    target: &Target,
    drafts: &mut Vec<Draft>,
) -> Result<Vec<Cell>> {
    let members = sets_named(name)?;
    let chosen =
        Option::<Vec<String>>::deserialize(stated.get("features").unwrap_or(&Value::Null))?;
    let is_joined = members.len() > 1;
    if let Some(chosen) = chosen.as_ref().filter(|_| is_joined) {
        let features = members.iter().flat_map(|set| set.family.features);
        check_names(name, &features.map(|feature| feature.name).collect::<Vec<_>>(), chosen)?;
    }

    let (mut known, mut cells) = (Settings::new(), Vec::new());
    for set in members {
        known.extend(set.method(stated)?.1);
        let draft = Draft::of(set, stated, target)?;
        if draft.method.gives_series() {
            if chosen.is_some() {
                let message = "features picks summaries, so it does not go with per_sample";
                return Err(Error::Unfit(message.into()));
            }
            cells.push(("", Cell { part: drafts.len(), column: None }));
            drafts.push(draft);
            continue;
        }
        let mut names = chosen.clone();
        if let Some(names) = names.as_mut().filter(|_| is_joined) {
            names.retain(|name| set.family.features.iter().any(|feature| feature.name == name));
            if names.is_empty() {
                // It gives no column, but its settings are still checked.
                draft.method.extractor(target.sampling, set.family.all_columns())?;
                continue;
            }
        }
        let columns =
            draft.method.choose(set.family.for_windows(target.is_at_events), names.as_deref())?;
        let part = drafts.iter().position(|other| other.serves(&draft)).unwrap_or(drafts.len());
        if part == drafts.len() {
            drafts.push(draft);
        }
        for column in columns.names() {
            cells.push((column, Cell { part, column: Some(drafts[part].place_of(column)) }));
        }
    }
    refuse_unknown(name, stated, &known)?;
    if let Some(chosen) = chosen.filter(|_| is_joined) {
        cells.sort_by_key(|(column, _)| chosen.iter().position(|name| name == column));
    }
    Ok(cells.into_iter().map(|(_, cell)| cell).collect())
}

impl Draft {
    /// A draft without columns, by the set's method or its stand-in's.
    fn of(set: &'static Set, stated: &Settings, target: &Target) -> Result<Self> {
        let stand_in = set.family.stand_in.map(set_named).transpose()?;
        let set = stand_in.filter(|other| other.family.input.kind == target.kind).unwrap_or(set);
        let mut settings = target.defaults.clone();
        settings.extend(stated.clone());
        settings.extend(target.overrides.clone());
        let (method, settings) = set.method(&settings)?;
        Ok(Self {
            family: set.family.for_windows(target.is_at_events),
            method,
            settings,
            names: Vec::new(),
        })
    }

    /// Whether it can give the other's columns too.
    fn serves(&self, other: &Self) -> bool {
        !self.method.gives_series()
            && self.method.family().name == other.method.family().name
            && self.settings == other.settings
    }

    /// The place of a column, which is added if it is new.
    fn place_of(&mut self, column: &'static str) -> usize {
        self.names.iter().position(|&name| name == column).unwrap_or_else(|| {
            self.names.push(column);
            self.names.len() - 1
        })
    }

    fn into_part(mut self, target: &Target) -> Result<Part> {
        let family = self.family;
        let reasons = family.nan_reasons.iter().filter(|_| target.explains_nan);
        let nan_reasons =
            reasons.map(|&(column, reason)| (self.place_of(column), reason)).collect();
        let columns = if self.method.gives_series() {
            family.all_columns()
        } else {
            self.method.family().columns(&self.names)?
        };
        let kernel = match target.record_rate.filter(|_| family.is_of_record) {
            Some(fs) => {
                let sampling = Sampling { fs, ..target.sampling };
                Kernel::OfRecord(self.method.record_extractor(sampling, columns.clone())?)
            }
            None => Kernel::OfWindows(self.method.extractor(target.sampling, columns.clone())?),
        };
        Ok(Part { family, kernel, columns, nan_reasons })
    }
}
