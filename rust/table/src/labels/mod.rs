//! The ways in which a label can say when it starts and ends, and their place in a recording.

pub(crate) mod cells;
pub(crate) mod readings;
pub(crate) mod spans;
pub(crate) mod windows;

use crate::StartTime;

/// A label's start or end.
#[derive(Clone, Debug, PartialEq)]
pub enum When {
    /// So long after the recording's first sample.
    Seconds(f64),
    /// What a clock showed.
    Stamp(Stamp),
    /// Some time after a recording's event.
    Event {
        /// The event's label.
        label: String,
        /// Which of the events with that label, counted from 1. Without one, it is each.
        number: Option<usize>,
        /// The seconds after it.
        offset: f64,
    },
    /// An end, as the seconds after its start.
    Lasting(f64),
}

/// A time that only the recording can turn into seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stamp {
    /// A date with its time.
    Dated(StartTime),
    /// What a cell such as `10:05` can mean.
    Undated {
        /// The seconds since the recording's start.
        elapsed: Option<f64>,
        /// The seconds since midnight.
        of_day: Option<f64>,
    },
}

impl Stamp {
    fn elapsed(self) -> Option<f64> {
        match self {
            Self::Dated(_) => None,
            Self::Undated { elapsed, .. } => elapsed,
        }
    }

    fn may_be_clock_time(self) -> bool {
        !matches!(self, Self::Undated { of_day: None, .. })
    }

    /// Whether it is one instant, wherever the clock stood.
    fn has_zone(self) -> bool {
        matches!(self, Self::Dated(StartTime { zone: Some(_), .. }))
    }
}
