//! Reads a label's start or end from its cell.

use regex::{Captures, regex};

use super::{Stamp, When};
use crate::digits::value_of_digits;
use crate::read::timestamps::parse_date;
use crate::{Start, StartTime, TimeUnit, number_of, unix_unit};

/// What a column's title says of its cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// They count from the recording's start.
    Elapsed,
    /// They are times of day, or dates.
    Clock,
    /// They name events.
    Event,
    /// The cells and the recording tell.
    Either,
}

/// Reads one cell as seconds, a clock time, a date or an event, if it is any of those.
pub fn parse_label_time(cell: &str, meaning: Meaning, unit: TimeUnit) -> Option<When> {
    let number = number_of(cell);
    if meaning == Meaning::Event {
        return event(cell.strip_suffix(".0").filter(|_| number.is_some()).unwrap_or(cell));
    }
    if let Some(number) = number {
        return seconds_or_unix_time(number * unit.seconds());
    }
    if unit.name() == "h" && regex!(r"^\d+:\d\d$").is_match(cell) {
        return parse_label_time(&format!("{cell}:00"), meaning, unit);
    }
    let colons = regex!(r"(?i)^(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?(?: ?([ap])m)?$");
    if let Some(parts) = colons.captures(cell) {
        return with_colons(&parts, meaning).map(When::Stamp);
    }
    if regex!(r"^\d{4}[-/]\d\d[-/]\d\d").is_match(cell) {
        return strict_date(cell).map(|moment| When::Stamp(Stamp::Dated(moment)));
    }
    // Days and months in such a date could stand in either order.
    let is_other_date = regex!(r"^\d+[./-]\d+[./-]\d+").is_match(cell);
    if meaning == Meaning::Either && !is_other_date { event(cell) } else { None }
}

fn seconds_or_unix_time(seconds: f64) -> Option<When> {
    // Rounding takes off what the conversion of the unit has added.
    let seconds: f64 = format!("{seconds:.9}").parse().ok()?;
    let Some(unit) = unix_unit(seconds) else { return Some(When::Seconds(seconds)) };
    let unix_time = seconds * unit.seconds();
    let moment = StartTime::of(Start::Unix(unix_time.trunc()))?.plus(unix_time.fract())?;
    Some(When::Stamp(Stamp::Dated(moment)))
}

/// Reads a date as in a table of samples, but holds it to ISO's forms, with and without colons.
///
/// A logger may write the second 60, but in a label that is a typing error.
fn strict_date(cell: &str) -> Option<StartTime> {
    let iso = regex!(
        r"(?sx) ^(?<date> \d{4} [-/] \d\d [-/] \d\d)
        (?: . (?<hours> [0-2]\d)
            (?: :? (?<minutes> [0-5]\d)
                (?: :? (?<seconds> [0-5]\d) (?: [.,] (?<fraction> \d{1,6}) \d* )? )? )?
            (?: \x20? (?<zone> Z | [-+] \d\d (?: :? \d\d )? ) )?
        )?$"
    );
    let lacks_one_colon = regex!(r"(?s)^.{11}(?:\d{4}:|\d\d:\d{4})").is_match(cell);
    let parts = iso.captures(cell).filter(|_| !lacks_one_colon && !cell.starts_with("0000"))?;
    let [hours, minutes, seconds, fraction] = ["hours", "minutes", "seconds", "fraction"]
        .map(|name| parts.name(name).map_or("0", |part| part.as_str()));
    let zone = parts.name("zone").map_or("", |zone| zone.as_str());
    parse_date(&format!("{} {hours}:{minutes}:{seconds}.{fraction}{zone}", &parts["date"]))
}

/// Reads `10:05`, which can be minutes and seconds or a time of day, or `10:05:30`.
fn with_colons(parts: &Captures, meaning: Meaning) -> Option<Stamp> {
    let part = |place| parts.get(place).map(|part| part.as_str());
    let [first, second, third] = [1, 2, 3].map(|place| part(place).map_or(0.0, value_of_digits));
    if second > 59.0 || third > 59.0 {
        return None;
    }
    let (has_three_parts, decimals, half_of_day) = (part(3).is_some(), part(4), part(5));
    let fraction = number_of(&format!("0{}", decimals.unwrap_or_default()))?;
    let hours = match half_of_day {
        None => first,
        Some("p" | "P") => first % 12.0 + 12.0,
        Some(_) => first % 12.0,
    };
    let with_hours = 3600.0 * hours + 60.0 * second + third + fraction;
    let elapsed = if has_three_parts { with_hours } else { 60.0 * first + second + fraction };
    let may_be_elapsed = meaning != Meaning::Clock && half_of_day.is_none();
    let may_be_clock =
        meaning != Meaning::Elapsed && hours < 24.0 && (has_three_parts || decimals.is_none());
    Some(Stamp::Undated {
        elapsed: may_be_elapsed.then_some(elapsed),
        of_day: may_be_clock.then_some(with_hours),
    })
}

/// Reads `heat`, `heat #2` or `heat #2 + 1.5 s`.
fn event(cell: &str) -> Option<When> {
    let form = regex!(r"(?s)^(.*?)(?: ?#(\d+))?(?: ?([-+]) ?(\d+(?:[.,]\d+)?) ?s)?$");
    let parts = form.captures(cell)?;
    let number = parts.get(2).map(|number| value_of_digits(number.as_str()) as usize);
    let offset = match parts.get(3) {
        Some(sign) => number_of(&format!("{}{}", sign.as_str(), &parts[4]))?,
        None => 0.0,
    };
    Some(When::Event { label: parts[1].into(), number, offset })
}
