//! How a family declares its columns and what it needs: once, beside its maths.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::engine::error::check_rate;
use crate::engine::quality::Quality;
use crate::{Error, Result};

/// The durations of a family that sets no limit in seconds.
pub const ANY_TIME: RangeInclusive<f64> = 0.0..=f64::INFINITY;

/// A window is too short if it lasts less than this share of what a column needs. Rounding to
/// samples can leave it a little short of its nominal length.
pub const SHORT_SHARE: f64 = 0.999;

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

/// The span of the finite windows' means, which can betray a wrong unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Means {
    /// The lowest mean.
    pub lowest: f64,
    /// The smallest absolute mean.
    pub smallest_size: f64,
    /// The largest absolute mean.
    pub largest_size: f64,
}

impl Means {
    pub(crate) fn of(mean: f64) -> Self {
        Self { lowest: mean, smallest_size: mean.abs(), largest_size: mean.abs() }
    }

    pub(crate) fn merge(self, other: Option<Self>) -> Self {
        other.map_or(self, |other| Self {
            lowest: self.lowest.min(other.lowest),
            smallest_size: self.smallest_size.min(other.smallest_size),
            largest_size: self.largest_size.max(other.largest_size),
        })
    }
}

/// What a signal measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Electrodermal activity.
    Eda,
    /// An electrocardiogram.
    Ecg,
    /// A photoplethysmogram.
    Ppg,
    /// Surface electromyography.
    Emg,
    /// Skin temperature.
    Temp,
    /// Breathing.
    Resp,
    /// Acceleration.
    Acc,
}

impl Kind {
    /// Its name in a recipe, such as "eda".
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(serde_json::from_value(name.into())?)
    }
}

/// The signal that a family takes.
#[derive(Debug)]
pub struct Input {
    /// Its kind; `None` for any signal.
    pub kind: Option<Kind>,
    /// The unit that its samples must have; `None` for any.
    pub unit: Option<&'static str>,
    /// The lowest rate at which it can be measured, in Hz.
    pub least_rate: f64,
    /// 1, or 3 for a vector, whose magnitude is what the family takes.
    pub axes: usize,
    /// Says why windows with such means are unlikely to be in that unit.
    pub wrong_unit: fn(Means) -> Option<&'static str>,
}

impl Input {
    /// Any signal, in any unit and at any rate.
    pub const ANY: Self =
        Self { kind: None, unit: None, least_rate: 0.0, axes: 1, wrong_unit: |_| None };

    /// Refuses a rate that is too low, or no rate at all.
    pub fn check_rate(&self, fs: f64) -> Result<()> {
        check_rate(fs)?;
        if fs < self.least_rate {
            let kind = self.kind.map(Kind::name).unwrap_or_default().to_uppercase();
            let expected = format!("at least {} Hz for {kind}", self.least_rate);
            return Err(Error::parameter("fs", expected, fs));
        }
        Ok(())
    }
}

/// Roughly what a window costs, which tells how soon threads pay. The unit is what one sample
/// costs in the cheapest families, up to 4 ns.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// For each sample.
    pub per_sample: usize,
    /// For each second that the window lasts.
    pub per_second: f64,
    /// Once.
    pub per_window: usize,
}

impl Cost {
    /// A cost that depends on the number of samples alone.
    pub const fn per_sample(per_sample: usize) -> Self {
        Self { per_sample, per_second: 0.0, per_window: 0 }
    }

    /// The whole cost, shared among a window's samples. Without a rate, its seconds are free.
    pub fn of_each(&self, samples: usize, fs: Option<f64>) -> usize {
        let by_time = fs.map_or(0.0, |fs| (self.per_second / fs).min(1e6));
        self.per_sample + by_time as usize + self.per_window / samples.max(1)
    }
}

/// The features that one extractor gives, in column order, and what they need.
#[derive(Debug)]
pub struct Family {
    /// The name that users select the family by.
    pub name: &'static str,
    /// The signal that it is for.
    pub input: Input,
    /// What a window costs.
    pub cost: Cost,
    /// How many samples a window may have.
    pub samples: RangeInclusive<usize>,
    /// How many seconds it may last, if the family takes a rate.
    pub seconds: RangeInclusive<f64>,
    /// The columns.
    pub features: &'static [Feature],
    /// Whether a signal gives other values at another rate, as when a column counts samples.
    pub depends_on_rate: bool,
    /// Whether it reads the record beyond a window, without its artefacts and its hum: at events
    /// all of it, and otherwise the seconds around the window that a stream has too.
    pub is_of_record: bool,
    /// The columns whose NaN needs explaining, each with the quality that does. The first counts.
    pub nan_reasons: &'static [(&'static str, Quality)],
    /// The columns that hold in a clipped window too, as they only time its waves.
    pub despite_clipping: &'static [&'static str],
    /// The columns that are no measurement in a short window, each with the seconds that it needs.
    pub least_seconds: &'static [(&'static str, f64)],
    /// What its name means where windows are cut at events, if that is something else.
    pub at_events: Option<&'static Family>,
    /// The set that gives the same columns from another kind of signal.
    pub stand_in: Option<&'static str>,
    /// Whether a device's list of beat intervals gives its columns too.
    pub takes_intervals: bool,
    /// Whether it must be told the rate.
    pub takes_rate: bool,
    /// Whether it mostly shares the code of another family, so that a benchmark need not time it.
    pub is_variant: bool,
    /// The setting that adds columns to the chosen ones, if it has one.
    pub adding_setting: Option<&'static str>,
    /// The works that a report cites for it.
    pub citations: &'static [&'static str],
}

/// A choice of a family's columns, in the order that they are written.
#[derive(Clone, Debug)]
pub struct Columns {
    family: &'static Family,
    indices: Vec<usize>,
}

impl Family {
    /// What holds for a family unless it declares otherwise.
    pub const USUAL: Self = Self {
        name: "",
        input: Input::ANY,
        cost: Cost::per_sample(1),
        samples: 10..=usize::MAX,
        seconds: ANY_TIME,
        features: &[],
        depends_on_rate: true,
        is_of_record: false,
        nan_reasons: &[],
        despite_clipping: &[],
        least_seconds: &[],
        at_events: None,
        stand_in: None,
        takes_intervals: false,
        takes_rate: true,
        is_variant: false,
        adding_setting: None,
        citations: &[],
    };

    /// Itself, or [what its name means](Self::at_events) for windows that are cut at events.
    pub fn for_windows(&'static self, are_at_events: bool) -> &'static Self {
        self.at_events.filter(|_| are_at_events).unwrap_or(self)
    }

    /// Whether a window of these `seconds` is too short for a column to be a measurement.
    pub fn is_too_short(&self, column: &str, seconds: f64) -> bool {
        self.least_seconds
            .iter()
            .any(|&(name, least)| name == column && seconds < SHORT_SHARE * least)
    }

    /// How many samples a window may have at a rate.
    pub fn lengths_at(&self, fs: f64) -> Result<RangeInclusive<usize>> {
        check_rate(fs)?;
        let (fewest, most) = ((self.seconds.start() * fs).ceil(), self.seconds.end() * fs);
        Ok((fewest as usize).max(*self.samples.start())..=(most as usize).min(*self.samples.end()))
    }

    /// Every column.
    pub fn all_columns(&'static self) -> Columns {
        Columns { family: self, indices: (0..self.features.len()).collect() }
    }

    /// The columns with these names, or else all.
    pub fn chosen(&'static self, names: Option<&[String]>) -> Result<Columns> {
        names.map_or_else(|| Ok(self.all_columns()), |names| self.columns(names))
    }

    /// The same for the `set` that this family starts with, or is. Any of the family's columns can
    /// be named, and those from `added_from` on are given in any case.
    pub fn chosen_with_optional(
        &'static self,
        set: &'static Family,
        names: Option<&[String]>,
        added_from: Option<usize>,
    ) -> Result<Columns> {
        let mut columns = match names {
            Some(names) => self.columns(names)?,
            None => set.all_columns().within(self)?,
        };
        for index in added_from.unwrap_or(usize::MAX)..self.features.len() {
            if !columns.indices.contains(&index) {
                columns.indices.push(index);
            }
        }
        Ok(columns)
    }

    /// The columns with these names: at least one, and none twice.
    pub fn columns(&'static self, names: &[impl AsRef<str>]) -> Result<Columns> {
        let known: Vec<_> = self.features.iter().map(|feature| feature.name).collect();
        Ok(Columns { family: self, indices: check_names(self.name, &known, names)? })
    }
}

/// The place of each of the `names` among the `known` columns of a set: at least one, and none twice.
pub(crate) fn check_names(
    set: &str,
    known: &[&str],
    names: &[impl AsRef<str>],
) -> Result<Vec<usize>> {
    let mut places = Vec::new();
    for name in names.iter().map(AsRef::as_ref) {
        let Some(place) = known.iter().position(|&column| column == name) else {
            let expected = format!("names from {set} ({})", known.join(", "));
            return Err(Error::parameter("features", expected, name));
        };
        if places.contains(&place) {
            return Err(Error::parameter("features", "free of repeats", [name, name]));
        }
        places.push(place);
    }
    if places.is_empty() {
        return Err(Error::parameter("features", "at least one name", places));
    }
    Ok(places)
}

impl Columns {
    /// The position of each chosen column in its family.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// The family that they are chosen from.
    pub fn family(&self) -> &'static Family {
        self.family
    }

    /// Their names.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.indices.iter().map(|&index| self.family.features[index].name)
    }

    /// The name of the one at this place among them.
    pub fn name(&self, place: usize) -> &'static str {
        self.family.features[self.indices[place]].name
    }

    /// Whether the name of any of them starts in one of these ways, so that it needs some work.
    pub(crate) fn want(&self, starts: &[&str]) -> bool {
        self.names().any(|name| starts.iter().any(|start| name.starts_with(start)))
    }

    /// The same columns, numbered as in `whole`. Their family must be `whole` or a run of its columns.
    pub(crate) fn within(mut self, whole: &'static Family) -> Result<Self> {
        let part = self.family.features;
        let is_part = |run: &[Feature]| run.iter().zip(part).all(|(a, b)| a.name == b.name);
        let Some(start) = whole.features.windows(part.len()).position(is_part) else {
            let expected = format!("names from {}", whole.name);
            return Err(Error::parameter("features", expected, self.family.name));
        };
        self.indices.iter_mut().for_each(|index| *index += start);
        Ok(Self { family: whole, ..self })
    }
}

/// The `N` columns of two families, one after the other.
pub(crate) const fn joined<const N: usize>(first: &Family, second: &Family) -> [Feature; N] {
    let mut all = [first.features[0]; N];
    let (left, right) = all.split_at_mut(first.features.len());
    left.copy_from_slice(first.features);
    right.copy_from_slice(second.features);
    all
}

/// Declares a [`Family`], and a struct with one field for each of its features.
macro_rules! family {
    (
        $(#[$doc:meta])*
        pub const $family:ident = { $($property:ident: $value:expr),+ $(,)? };
        $visibility:vis struct $row:ident { $($field:ident: $unit:literal, $definition:literal;)+ }
    ) => {
        $(#[$doc])*
        pub const $family: $crate::engine::feature::Family = $crate::engine::feature::Family {
            $($property: $value,)+
            features: &[$($crate::engine::feature::Feature {
                name: stringify!($field),
                unit: $unit,
                definition: $definition,
            }),+],
            ..$crate::engine::feature::Family::USUAL
        };

        #[derive(Clone, Copy)]
        $visibility struct $row<T = f64> {
            $($visibility $field: T),+
        }

        impl<T: Copy> $row<T> {
            #[allow(dead_code, reason = "only some families fill a row in part")]
            $visibility fn all(value: T) -> Self {
                Self { $($field: value),+ }
            }

            $visibility fn into_array(self) -> [T; $family.features.len()] {
                [$(self.$field),+]
            }
        }
    };
}

pub(crate) use family;
