//! Finds the seconds that the labels' clock times stand for in a recording.

use chrono::{Datelike, FixedOffset, NaiveDateTime, Timelike};
use itertools::Itertools;

use super::Stamp;
use crate::message::significant;
use crate::read::timestamps::NO_DATE;
use crate::{DAY, Interface, Result, StartTime};

const ELAPSED: &str = "as times elapsed";
const CLOCK: &str = "as clock times";
const HOUR: f64 = 3600.0;

/// A time zone, which may have summer time.
pub trait Zone {
    /// Its offset when its clocks show this.
    fn offset_at(&self, local: NaiveDateTime) -> Result<FixedOffset>;
    /// What its clocks show when those of UTC show this.
    fn local_at(&self, utc: NaiveDateTime) -> Result<NaiveDateTime>;
}

impl Zone for FixedOffset {
    fn offset_at(&self, _: NaiveDateTime) -> Result<FixedOffset> {
        Ok(*self)
    }

    fn local_at(&self, utc: NaiveDateTime) -> Result<NaiveDateTime> {
        Ok(utc + *self)
    }
}

/// When a recording was made, and what happened in it.
pub struct Timeline<'a> {
    /// Its first sample's time, if it tells that.
    pub start: Option<StartTime>,
    /// The zone of that time.
    pub zone: Option<&'a dyn Zone>,
    /// The zone that the user gives for the labels, and for a recording that has none.
    pub stated_zone: Option<&'a dyn Zone>,
    /// Its seconds.
    pub length: f64,
    /// Each event's time and label.
    pub events: &'a [(f64, String)],
    /// Where the user types settings.
    pub interface: Interface,
}

/// One way to read all the stamps.
pub(super) struct Reading {
    way: String,
    pub seconds: Vec<f64>,
}

impl Timeline<'_> {
    /// Finds the one reading of all these times that lies in the recording.
    pub(super) fn seconds_of(&self, stamps: &[Stamp]) -> Result<Vec<f64>> {
        if stamps.is_empty() {
            return Ok(Vec::new());
        }
        let readings = self.readings(stamps)?;
        let inside = |reading: &&Reading| {
            reading.seconds.iter().filter(|time| (-1.0..=self.length + 1.0).contains(*time)).count()
        };
        let best = readings.iter().max_set_by_key(inside);
        let Some(first) = best.first() else {
            if self.start.is_some() {
                refuse!("the labels mix clock times with times elapsed: write all in one way");
            }
            refuse!(
                "the labels have clock times, but it does not say when it started: write them as \
                 seconds from its first sample"
            );
        };
        if readings[0].way == ELAPSED && readings[1..].iter().all(|other| inside(&other) == 0) {
            self.refuse_minutes_as_hours(&readings[0].seconds)?;
        }
        let milliseconds = |reading: &&Reading| {
            reading.seconds.iter().map(|time| (time * 1e3).round_ties_even()).collect_vec()
        };
        // A zone that merely happens to fit is not taken.
        let is_settled = [ELAPSED, CLOCK].contains(&first.way.as_str())
            && best.iter().map(milliseconds).all_equal();
        let is_outside = first.seconds.iter().all(|&time| time > self.length)
            || first.seconds.iter().all(|&time| time < 0.0);
        if (readings.len() == 1 && first.way == ELAPSED) || (is_settled && !is_outside) {
            return Ok(first.seconds.clone());
        }
        let timezone = self.interface.setting("timezone");
        if let (0, Some(start)) = (inside(first), self.start) {
            refuse!(
                "none of the labels' times lies in it: it started at {}, and lasts {} s. Check \
                 them, and {timezone}",
                shown(start),
                significant(self.length, 6)
            );
        }
        let advice = match first.way.as_str() {
            ELAPSED => "name the columns start_s and end_s, or start_clock and end_clock".into(),
            _ => format!("give {timezone}"),
        };
        let ways = best.iter().take(3).map(|reading| &reading.way).join(" and ");
        refuse!("the labels' times fit it {ways}: {advice}")
    }

    /// Catches a typed 1:30 that became 01:30:00, with which a span from 0 would cover all.
    fn refuse_minutes_as_hours(&self, seconds: &[f64]) -> Result<()> {
        let last = seconds.iter().copied().fold(0.0, f64::max);
        let are_whole_minutes = seconds.iter().all(|time| time % 60.0 == 0.0);
        let longest = 1.1 * self.length;
        if are_whole_minutes && last >= HOUR && last / 60.0 < longest && longest < last / 4.0 {
            refuse!(
                "it lasts {} s, but the labels run to {} h. A spreadsheet takes 1:30 for hours \
                 and minutes: write 0:01:30, or seconds",
                significant(self.length, 6),
                significant(last / HOUR, 6)
            );
        }
        Ok(())
    }

    /// The ways in which the stamps can be read: as elapsed, on the clock, and in other zones.
    pub(super) fn readings(&self, stamps: &[Stamp]) -> Result<Vec<Reading>> {
        let elapsed = stamps.iter().map(|stamp| stamp.elapsed()).collect::<Option<_>>();
        let mut readings =
            Vec::from_iter(elapsed.map(|seconds| Reading { way: ELAPSED.into(), seconds }));
        let may_be_clock_times = stamps.iter().all(|stamp| stamp.may_be_clock_time());
        let Some(start) = self.start.filter(|_| may_be_clock_times) else { return Ok(readings) };
        let zone = self.stated_zone.or(self.zone);
        if zone.is_none() && stamps.iter().any(|stamp| stamp.has_zone()) {
            let timezone = self.interface.setting("timezone");
            refuse!("the labels' times have a zone, but its clock has none: give {timezone}");
        }
        readings.push(Reading { way: CLOCK.into(), seconds: since(start, stamps, zone)? });
        if let (Some(its_offset), None) = (start.zone, self.stated_zone)
            && !stamps.iter().all(|stamp| stamp.has_zone())
        {
            // The recording's clock is absolute, and the labels' could have stood anywhere.
            let offsets = (-24..=28).filter_map(|halves| FixedOffset::east_opt(1800 * halves));
            for offset in offsets.filter(|&offset| offset != its_offset) {
                let way = format!("in UTC{offset}").replace("+00:00", "");
                readings.push(Reading { way, seconds: since(start, stamps, Some(&offset))? });
            }
        }
        Ok(readings)
    }
}

/// The seconds from a recording's start to each of the stamps, whose clock stood in this zone.
fn since(start: StartTime, stamps: &[Stamp], zone: Option<&dyn Zone>) -> Result<Vec<f64>> {
    let on_the_clock = |moment: StartTime| match (moment.zone, zone) {
        (Some(offset), Some(zone)) => zone.local_at(moment.local - offset),
        _ => Ok(moment.local),
    };
    // A plain difference of what the clock shows would miss a change to summer time.
    let with_offset = |moment: StartTime| match (moment.zone, zone) {
        (None, Some(zone)) => {
            zone.offset_at(moment.local).map(|offset| StartTime { zone: Some(offset), ..moment })
        }
        _ => Ok(moment),
    };
    let (clock_at_start, start) = (on_the_clock(start)?, with_offset(start)?);
    // A time of day is the next one, unless it lies shortly before the start.
    let until =
        |of_day: f64| (of_day - seconds_of_day(clock_at_start) + HOUR).rem_euclid(DAY) - HOUR;
    let seconds = |&stamp: &Stamp| match stamp {
        Stamp::Dated(moment) if clock_at_start.year() != NO_DATE.year() => {
            Ok(with_offset(moment)?.seconds_since(start))
        }
        Stamp::Dated(moment) => Ok(until(seconds_of_day(on_the_clock(moment)?))),
        Stamp::Undated { of_day, .. } => Ok(until(of_day.unwrap_or(0.0))),
    };
    stamps.iter().map(seconds).collect()
}

fn seconds_of_day(moment: NaiveDateTime) -> f64 {
    f64::from(moment.num_seconds_from_midnight()) + f64::from(moment.nanosecond()) / 1e9
}

/// A moment as Python prints it.
fn shown(moment: StartTime) -> String {
    let form = if moment.local.nanosecond() == 0 { "%F %T" } else { "%F %T%.6f" };
    let zone = moment.zone.map(|zone| zone.to_string()).unwrap_or_default();
    format!("{}{zone}", moment.local.format(form))
}
