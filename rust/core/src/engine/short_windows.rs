//! Warns of values from windows that are too short to measure them, which a set gives on request.

use crate::engine::feature::{Family, SHORT_SHARE};

/// The columns of a table that are no measurement in a short window.
#[derive(Clone, Debug, Default)]
pub struct ShortWindowCheck {
    columns: Vec<Column>,
}

#[derive(Clone, Debug)]
struct Column {
    place: usize,
    name: &'static str,
    least_seconds: f64,
}

impl ShortWindowCheck {
    /// For rows that have these columns of one family.
    pub fn of<'a>(family: &Family, names: impl Iterator<Item = &'a str>) -> Self {
        let mut check = Self::default();
        names.enumerate().for_each(|(place, name)| check.add(place, family, name));
        check
    }

    /// Notes that a family's column lies at this `place` in a row.
    pub fn add(&mut self, place: usize, family: &Family, column: &str) {
        let needs = family.least_seconds.iter().filter(|&&(name, _)| name == column);
        self.columns.extend(needs.map(|&(name, least_seconds)| Column {
            place,
            name,
            least_seconds,
        }));
    }

    /// Names the columns that have a value from too short a window, if any has. The `values` are
    /// rows of this `width`, and `seconds` tells how long the window of a row and a column lasts.
    pub fn warning(
        &self,
        values: &[f64],
        width: usize,
        seconds: impl Fn(usize, usize) -> f64,
    ) -> Option<String> {
        let mut needs = Vec::new();
        for &Column { place, name, least_seconds } in &self.columns {
            let is_too_short = |(number, row): (usize, &[f64])| {
                !row[place].is_nan() && seconds(number, place) < SHORT_SHARE * least_seconds
            };
            if values.chunks_exact(width).enumerate().any(is_too_short) {
                let need = format!("{name} needs {least_seconds} s");
                if !needs.contains(&need) {
                    needs.push(need);
                }
            }
        }
        (!needs.is_empty()).then(|| {
            format!(
                "{} to be a measurement; from shorter windows it serves only to compare equally \
                long ones",
                needs.join(", ")
            )
        })
    }
}
