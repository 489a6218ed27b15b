//! Reads a time column of dates, or of times of day.

use chrono::{
    DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike,
};

use crate::cells::is_missing;
use crate::{DAY, Start};

/// The date of a start time whose file gives only the time of day, as in Python's `strptime`.
pub(crate) const NO_DATE: NaiveDate = NaiveDate::from_ymd_opt(1900, 1, 1).unwrap();
/// Excel counts days from this one.
const EXCELS_DAY_0: NaiveDate = NaiveDate::from_ymd_opt(1899, 12, 30).unwrap();
const UTC: FixedOffset = FixedOffset::east_opt(0).unwrap();
/// At midnight a time of day falls back by a whole day, less at most these seconds.
const LONGEST_STEP_OVER_MIDNIGHT: f64 = 400.0;

/// A moment as a file's clock tells it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StartTime {
    /// What the clock shows.
    pub local: NaiveDateTime,
    /// Its time zone, if the file gives one.
    pub zone: Option<FixedOffset>,
}

impl StartTime {
    /// The moment that a column of numbers starts at, if they tell one.
    pub fn of(start: Start) -> Option<Self> {
        match start {
            Start::Unix(seconds) => {
                Self { local: DateTime::UNIX_EPOCH.naive_utc(), zone: Some(UTC) }.plus(seconds)
            }
            Start::Excel(seconds) => Self::midnight(EXCELS_DAY_0).plus(seconds),
            Start::Offset(_) => None,
        }
    }

    /// A moment like `2017-1-17 9:33:55.606`, which has no zone.
    pub(crate) fn of_local_clock(text: &str) -> Option<Self> {
        let local = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f").ok()?;
        // Python's dates have no year 0 and no leap second.
        let is_valid =
            starts_with_year(text) && local.year() > 0 && local.nanosecond() < 1_000_000_000;
        is_valid.then_some(Self { local, zone: None })
    }

    fn midnight(date: NaiveDate) -> Self {
        Self { local: date.and_time(NaiveTime::MIN), zone: None }
    }

    /// So many seconds later, to the microsecond.
    pub(crate) fn plus(self, seconds: f64) -> Option<Self> {
        let later = TimeDelta::microseconds((seconds * 1e6).round() as i64);
        Some(Self { local: self.local.checked_add_signed(later)?, ..self })
    }

    /// One without a zone is taken to be in UTC.
    pub(crate) fn seconds_since(self, earlier: Self) -> f64 {
        let shift = |moment: Self| moment.zone.unwrap_or(UTC).local_minus_utc();
        let elapsed =
            self.local - earlier.local - TimeDelta::seconds((shift(self) - shift(earlier)).into());
        elapsed
            .num_nanoseconds()
            .map_or(elapsed.as_seconds_f64(), |nanoseconds| nanoseconds as f64 / 1e9)
    }
}

/// Whether a cell starts like a time, also in the forms that are refused as ambiguous.
pub(crate) fn looks_like_a_time(cell: &str) -> bool {
    cell.contains(':')
        && regex::regex!("^([0-9]+[-/.][0-9]{1,2}[-/.][0-9]+[ T]+|[0-9]+ days )?[0-9]+:[0-9]{2}")
            .is_match(cell)
}

/// Converts one column's cells, in their order, to seconds from its first.
#[derive(Default)]
pub(crate) struct Timestamps {
    /// The first cell's time, and whether it has a date.
    origin: Option<(StartTime, bool)>,
    /// For times of day: the last cell's seconds, and the midnights that have passed.
    last: f64,
    midnights: f64,
}

impl Timestamps {
    /// The next cell's time, which is NaN if it is missing. It is `None` if the cell is no time.
    pub fn seconds(&mut self, cell: &str) -> Option<f64> {
        if is_missing(cell) {
            return Some(f64::NAN);
        }
        let has_date = self.origin.map_or_else(|| starts_with_year(cell), |(_, has_date)| has_date);
        let moment = if has_date { parse_date(cell)? } else { parse_time_of_day(cell)? };
        let seconds = moment.seconds_since(self.origin.get_or_insert((moment, has_date)).0);
        if !has_date && seconds - self.last < LONGEST_STEP_OVER_MIDNIGHT - DAY {
            self.midnights += 1.0;
        }
        self.last = seconds;
        Some(seconds + DAY * self.midnights)
    }

    /// The time so long after the first cell's, unless the column only counts from 0.
    pub fn start_time(&self, seconds: f64) -> Option<StartTime> {
        let (origin, _) =
            self.origin.filter(|&(origin, _)| origin != StartTime::midnight(NO_DATE))?;
        origin.plus(seconds)
    }
}

fn starts_with_year(cell: &str) -> bool {
    cell.split_once(['-', '/']).is_some_and(|(year, _)| year.len() == 4 && whole(year).is_some())
}

/// An ISO date with or without its time and its zone. Slashes may stand for its dashes.
pub(crate) fn parse_date(cell: &str) -> Option<StartTime> {
    let (date, time) = cell.split_once([' ', 'T']).unwrap_or((cell, "0:00"));
    let mut parts = date.split(['-', '/']).map(whole);
    let (Some(year), Some(month), Some(day), None) =
        (parts.next()?, parts.next()?, parts.next()?, parts.next())
    else {
        return None;
    };
    let date = NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)
        .filter(|date| date.year() < 10_000)?;
    let (time, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    let zone = match zone.len() {
        0 => None,
        _ if zone == "Z" => Some(UTC),
        3 => Some(format!("{zone}00").parse().ok()?),
        _ => Some(zone.parse().ok()?),
    };
    let time = time.trim();
    let is_to_the_minute = time.matches(':').count() == 1;
    let since_midnight =
        if is_to_the_minute { parse_duration(&format!("{time}:00")) } else { parse_duration(time) };
    let since_midnight = since_midnight.filter(|duration| duration.num_days() == 0)?;
    Some(StartTime { local: date.and_time(NaiveTime::MIN) + since_midnight, zone })
}

/// A time such as `13:05:00.25`, which may go past 24 hours or lie before 0.
fn parse_time_of_day(cell: &str) -> Option<StartTime> {
    let (sign, cell) = cell.strip_prefix('-').map_or((1, cell), |rest| (-1, rest));
    // Past 24 hours, Excel's times have a date in January 1900, and Python's have "1 day,".
    let duration = if let Some(rest) = cell.strip_prefix("1900-01-") {
        let (days, time) = rest.split_once([' ', 'T']).unwrap_or((rest, "0:00:00"));
        (TimeDelta::days(whole(days)?.into()) + parse_duration(time)?) * sign
    } else if let Some((days, time)) = cell.split_once(" day") {
        // Their sign is that of the days alone.
        let time = time.trim_start_matches(['s', ',', ' ', '+']);
        TimeDelta::days(whole(days)?.into()) * sign + parse_duration(time)?
    } else {
        parse_duration(cell)? * sign
    };
    let midnight = StartTime::midnight(NO_DATE);
    Some(StartTime { local: midnight.local.checked_add_signed(duration)?, ..midnight })
}

/// `h:mm:ss` with any fraction, or `mm:ss.f`. Without a fraction, two parts could be either.
pub(crate) fn parse_duration(text: &str) -> Option<TimeDelta> {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let mut parts = clock.rsplit(':').map(whole);
    let (seconds, minutes) = (parts.next()??, parts.next()??);
    let hours =
        if fraction.is_empty() { parts.next()?? } else { parts.next().unwrap_or(Some(0))? };
    if parts.next().is_some() || !fraction.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let digits = fraction.bytes().map(|digit| u32::from(digit - b'0')).chain(std::iter::repeat(0));
    let nanoseconds = digits.take(9).fold(0, |number, digit| 10 * number + digit);
    TimeDelta::new(
        3600 * i64::from(hours) + 60 * i64::from(minutes) + i64::from(seconds),
        nanoseconds,
    )
}

/// A number that has nothing but digits.
fn whole(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}
