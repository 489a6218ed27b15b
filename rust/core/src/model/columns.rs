//! What the columns of several sets and signals are called in one row.

use std::collections::BTreeSet;

use crate::Result;
use crate::processing::autonomic::Autonomic;
use crate::processing::{Recipe, Session};

/// Names each set's columns in one table. A taken or `reserved` name becomes `set__name`.
pub fn side_by_side(sets: &[(String, Vec<String>)], reserved: &[String]) -> Vec<Vec<String>> {
    let mut taken: BTreeSet<String> = reserved.iter().cloned().collect();
    let mut named = Vec::new();
    for (set, columns) in sets {
        let distinct = |column: &String| match taken.contains(column) {
            true => format!("{set}__{column}"),
            false => column.clone(),
        };
        let columns: Vec<_> = columns.iter().map(distinct).collect();
        taken.extend(columns.iter().cloned());
        named.push(columns);
    }
    named
}

/// The names that a table would give the columns of a session's rows.
pub(super) fn names_in_table(recipe: &Recipe, session: &Session) -> Result<Vec<String>> {
    if let Some(autonomic) = &recipe.autonomic {
        return Ok(Autonomic::new(&autonomic.settings)?.columns());
    }
    let mut names = Vec::new();
    for (signal, stream) in recipe.signals.iter().zip(session.streams()) {
        let sets: Vec<_> = signal.sets.keys().cloned().zip(stream.columns()).collect();
        let prefix = if recipe.signals.len() > 1 { signal.title() + "__" } else { String::new() };
        let columns = side_by_side(&sets, &[]).concat();
        names.extend(columns.iter().map(|column| format!("{prefix}{column}")));
    }
    Ok(names)
}
