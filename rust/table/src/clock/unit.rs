//! The unit of a time column. The rules are the same for a file and for rows that come one by one.

use painfeat_core::processing::RATE_TOLERANCE;

use crate::message::significant;
use crate::{Interface, Result};

/// The seconds in a day.
pub const DAY: f64 = 86_400.0;
/// A few rows tell a rate only to within this share.
pub(super) const ROUGH_TOLERANCE: f64 = 0.08;
/// Times without a unit are seconds if their step is shorter. A longer one may be milliseconds.
pub const LONGEST_BARE_STEP: f64 = 0.4;
const SHORTEST_BARE_STEP: f64 = 2e-5;
/// The units in which computers count.
const SECOND_OR_LESS: [TimeUnit; 4] = [TimeUnit::S, TimeUnit::Ms, TimeUnit::Us, TimeUnit::Ns];

/// A unit that a title or a user can state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimeUnit {
    /// Seconds.
    S,
    /// Milliseconds.
    Ms,
    /// Microseconds.
    Us,
    /// Nanoseconds.
    Ns,
    /// Minutes.
    Min,
    /// Hours.
    H,
}

impl TimeUnit {
    /// Every unit, the most common first.
    pub const ALL: [Self; 6] = [Self::S, Self::Ms, Self::Us, Self::Ns, Self::Min, Self::H];

    /// Its length.
    pub fn seconds(self) -> f64 {
        match self {
            Self::S => 1.0,
            Self::Ms => 1e-3,
            Self::Us => 1e-6,
            Self::Ns => 1e-9,
            Self::Min => 60.0,
            Self::H => 3600.0,
        }
    }

    /// What `time_unit` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::S => "s",
            Self::Ms => "ms",
            Self::Us => "us",
            Self::Ns => "ns",
            Self::Min => "min",
            Self::H => "h",
        }
    }

    /// The unit of that name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|unit| unit.name() == name)
    }

    /// The second, or its thousandth part and so on, in which a step is nearest to a period.
    pub(crate) fn nearest(step: f64, period: f64) -> Self {
        let distance = |unit: &Self| (step * unit.seconds() / period).ln().abs();
        let nearest = SECOND_OR_LESS.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.expect("there are units")
    }
}

/// Tells a time from 1985 to 2128.
pub(super) fn is_unix_time(seconds: f64) -> bool {
    5e8 < seconds && seconds < 5e9
}

/// The unit in which a number is Unix time, if there is one.
pub fn unix_unit(time: f64) -> Option<TimeUnit> {
    SECOND_OR_LESS.into_iter().find(|unit| is_unix_time(time * unit.seconds()))
}

/// Tells a date from 1982 to 2064, as Excel counts days.
pub(super) fn is_excel_date(days: f64) -> bool {
    30_000.0 < days && days < 60_000.0
}

/// The seconds in the unit in which a column that starts at `first` holds dates.
fn unit_of_dates(first: f64, step: f64) -> Option<f64> {
    let unix = unix_unit(first).map(TimeUnit::seconds).filter(|seconds| step * seconds <= 1.0);
    unix.or((is_excel_date(first) && step < SHORTEST_BARE_STEP).then_some(DAY))
}

/// The seconds in the unit of a column whose rate is not known: its numbers must leave no doubt.
pub(super) fn evident_unit(first: f64, step: f64, interface: Interface) -> Result<f64> {
    match unit_of_dates(first, step) {
        Some(seconds) => Ok(seconds),
        None if SHORTEST_BARE_STEP < step && step < LONGEST_BARE_STEP => Ok(1.0),
        None => refuse!(
            "its time column has steps of {} and no unit: give {} or {}, or name the column like \
             'time (ms)'",
            significant(step, 6),
            interface.setting("time_unit"),
            interface.setting("fs")
        ),
    }
}

/// The units that a column can have at a stated rate.
pub(super) struct Candidates {
    pub fs: f64,
    pub stated: Option<TimeUnit>,
    /// The column's first time.
    pub first: f64,
}

impl Candidates {
    /// The seconds in the unit in which one of these steps agrees with the rate.
    pub fn fitting(&self, steps: &[f64], tolerance: f64) -> Option<f64> {
        let fits =
            |unit: &f64| steps.iter().any(|step| (step * unit * self.fs - 1.0).abs() <= tolerance);
        if let Some(unit) = self.stated {
            return Some(unit.seconds()).filter(fits);
        }
        // A column without a unit may also count days, or samples unless it is Unix time.
        let sample = unix_unit(self.first).is_none().then_some(1.0 / self.fs);
        TimeUnit::ALL.map(TimeUnit::seconds).into_iter().chain(sample).chain([DAY]).find(fits)
    }

    /// The same for a whole column, which is refused if no unit fits.
    pub fn require_fitting(&self, steps: &[f64]) -> Result<f64> {
        let Some(seconds) = self.fitting(steps, RATE_TOLERANCE) else {
            refuse!(
                "fs is {} Hz, but its time column has steps of {} {}: correct the rate, or leave \
                 it out to go by the times",
                significant(self.fs, 6),
                significant(steps[0], 6),
                self.stated.map_or("with no unit", TimeUnit::name)
            );
        };
        Ok(seconds)
    }

    /// The same for a column's first rows. If no unit fits them, later rows may yet bear out the
    /// nearest one.
    pub fn likeliest(&self, steps: &[f64]) -> f64 {
        let step = steps.iter().copied().find(|&step| step > 0.0).unwrap_or(1.0);
        self.fitting(steps, RATE_TOLERANCE)
            .or_else(|| self.fitting(steps, ROUGH_TOLERANCE))
            .or_else(|| unit_of_dates(self.first, step))
            .unwrap_or_else(|| TimeUnit::nearest(step, 1.0 / self.fs).seconds())
    }
}
