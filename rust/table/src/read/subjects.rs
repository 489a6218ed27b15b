//! Divides a table's rows among its subjects, and asks about columns that may name people.

use std::ops::Range;

use itertools::Itertools;

use super::Table;
use crate::columns::{Columns, Runs};
use crate::message::{listed, quoted};
use crate::names::titles::may_title_people;
use crate::{Result, Role};

const FEWEST_ROWS_OF_A_PERSON: usize = 10;

/// One subject's part of a table.
pub(super) struct Part {
    pub subject: String,
    /// Its place among the table's rows.
    pub rows: Range<usize>,
    pub columns: Columns,
}

impl Table {
    /// The column at a place, which was read as text.
    pub(super) fn runs_at<'c>(&self, place: usize, columns: &'c Columns) -> &'c Runs {
        let textual = self.request.textual.iter().position(|&requested| requested == place);
        &columns.texts[textual.expect("each column with such a role is requested as text")]
    }

    /// Each subject's rows. An empty cell means the subject above it.
    pub(super) fn parts(&self, mut columns: Columns) -> Result<Vec<Part>> {
        let runs = self
            .roles
            .subject
            .map(|place| self.runs_at(place, &columns).clone())
            .unwrap_or_default();
        let named = runs.starts.into_iter().zip(runs.cells).filter(|(_, name)| !name.is_empty());
        let mut subjects = named.dedup_by(|one, next| one.1 == next.1).collect_vec();
        if !subjects.iter().map(|(_, name)| name).all_unique() {
            refuse!("the rows of its subjects are mixed: sort it by subject, and then by time");
        }
        // At the foot, a name with a single row is that of a total or a mean.
        let mut summaries = Vec::new();
        let first_has_several_rows = subjects.get(1).is_some_and(|&(start, _)| start > 1);
        while let [_, .., (last, _)] = subjects[..]
            && last + 1 == columns.rows
            && first_has_several_rows
        {
            columns.split_off(last);
            summaries.extend(subjects.pop().map(|(_, name)| name));
        }
        if !summaries.is_empty() {
            let names = listed(summaries.iter().rev());
            columns.notes.push(format!("{names} at its foot have one row each, and are left out"));
        }
        // From the last to the first, so that no sample is held twice for long.
        let mut parts = Vec::new();
        for (first, subject) in subjects.split_off(subjects.len().min(1)).into_iter().rev() {
            parts.push(Part {
                subject,
                rows: first..columns.rows,
                columns: columns.split_off(first),
            });
        }
        let subject = subjects.pop().map(|(_, name)| name).unwrap_or_default();
        parts.push(Part { subject, rows: 0..columns.rows, columns });
        parts.reverse();
        Ok(parts)
    }

    /// Asks about each of these columns that may name several people. Time, if it is known, breaks
    /// off at the rows `breaks`, which are in order.
    pub(super) fn ask_about_people(
        &self,
        places: &[usize],
        columns: &Columns,
        breaks: Option<&[usize]>,
    ) -> Result<()> {
        for &place in places {
            let runs = self.runs_at(place, columns);
            let filled = runs.starts.iter().zip(&runs.cells).filter(|(_, cell)| !cell.is_empty());
            let (starts, cells): (Vec<usize>, Vec<_>) = filled.unzip();
            let values = cells.iter().unique().collect_vec();
            // Codes that come back, or change while time runs on, are conditions unless titled otherwise.
            let time_runs_on = breaks.is_some_and(|breaks| {
                starts.iter().skip(1).all(|row| breaks.binary_search(row).is_err())
            });
            let title = self.name(place);
            let may_be_people =
                (values.len() == cells.len() && !time_runs_on) || may_title_people(title);
            if may_be_people && (2..=columns.rows / FEWEST_ROWS_OF_A_PERSON).contains(&values.len())
            {
                let option = |role| self.options.interface.column_option(title, role);
                refuse!(
                    "its column {} has {}: if these are people, give {}, and if not, {}",
                    quoted(title),
                    listed(values),
                    option(Role::Subject),
                    option(Role::Ignore)
                );
            }
        }
        Ok(())
    }
}
