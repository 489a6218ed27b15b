//! How a family declares its features: once, beside their maths.

use std::ops::RangeInclusive;

use crate::error::check_rate;
use crate::{Error, Result};

/// The durations of a family that sets no limit in seconds.
pub const ANY_TIME: RangeInclusive<f64> = 0.0..=f64::INFINITY;

/// One column of a feature table.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    /// The column's name.
    pub name: &'static str,
    /// Its unit; "1" for a pure number.
    pub unit: &'static str,
    /// Its definition in one line.
    pub definition: &'static str,
}

/// The features that one extractor gives, in column order.
#[derive(Debug)]
pub struct Family {
    /// The name that users select the family by.
    pub name: &'static str,
    /// How many samples a window may have.
    pub samples: RangeInclusive<usize>,
    /// How many seconds it may last, if the family takes a rate.
    pub seconds: RangeInclusive<f64>,
    /// The columns.
    pub features: &'static [Feature],
}

/// A choice of a family's columns, in the order that they are written.
#[derive(Clone, Debug)]
pub struct Columns(Vec<usize>);

impl Family {
    /// How many samples a window may have at a rate.
    pub fn lengths_at(&self, fs: f64) -> Result<RangeInclusive<usize>> {
        check_rate(fs)?;
        let (fewest, most) = ((self.seconds.start() * fs).ceil(), self.seconds.end() * fs);
        Ok((fewest as usize).max(*self.samples.start())..=(most as usize).min(*self.samples.end()))
    }

    /// Every column.
    pub fn all_columns(&self) -> Columns {
        Columns((0..self.features.len()).collect())
    }

    /// The columns with these names: at least one, and none twice.
    pub fn columns(&self, names: &[impl AsRef<str>]) -> Result<Columns> {
        let mut indices = Vec::new();
        for name in names.iter().map(AsRef::as_ref) {
            let Some(index) = self.features.iter().position(|feature| feature.name == name) else {
                let known: Vec<_> = self.features.iter().map(|feature| feature.name).collect();
                let expected = format!("names from {} ({})", self.name, known.join(", "));
                return Err(Error::parameter("features", expected, name));
            };
            if indices.contains(&index) {
                return Err(Error::parameter("features", "free of repeats", [name, name]));
            }
            indices.push(index);
        }
        if indices.is_empty() {
            return Err(Error::parameter("features", "at least one name", indices));
        }
        Ok(Columns(indices))
    }
}

impl Columns {
    /// The position of each chosen column in its family.
    pub fn indices(&self) -> &[usize] {
        &self.0
    }
}

/// Declares a [`Family`], and a struct with one field for each of its features.
macro_rules! family {
    (
        $(#[$doc:meta])*
        pub const $family:ident = ($name:literal, samples = $samples:expr, seconds = $seconds:expr);
        struct $row:ident { $($field:ident: $unit:literal, $definition:literal;)+ }
    ) => {
        $(#[$doc])*
        pub const $family: $crate::feature::Family = $crate::feature::Family {
            name: $name,
            samples: $samples,
            seconds: $seconds,
            features: &[$($crate::feature::Feature {
                name: stringify!($field),
                unit: $unit,
                definition: $definition,
            }),+],
        };

        struct $row<T = f64> {
            $($field: T),+
        }

        impl<T> $row<T> {
            fn into_array(self) -> [T; $family.features.len()] {
                [$(self.$field),+]
            }
        }
    };
}

pub(crate) use family;
