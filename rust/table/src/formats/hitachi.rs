//! A Hitachi ETG's table, also as a spreadsheet saves it.

use super::beginning;

const FIRST_KEYS: [&str; 5] =
    ["Header", "File Version", "Patient Information", "Analyze Information", "AnalyzeMode"];

/// Tells such a table by its first lines, even if one of them is damaged.
pub(super) fn is_table(start: &str) -> bool {
    let keys: Vec<_> = beginning(start, 2048).lines().filter_map(first_cell).collect();
    let is_there = |wanted: &str| keys.iter().any(|key| key.eq_ignore_ascii_case(wanted));
    FIRST_KEYS.into_iter().filter(|key| is_there(key)).count() >= 3
}

fn first_cell(line: &str) -> Option<&str> {
    let cells = line.split([',', ';', '\t']);
    cells.map(|cell| cell.trim_matches(['"', ' '])).find(|cell| !cell.is_empty())
}
