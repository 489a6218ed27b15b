//! The names and units by which a column of time is known.

use itertools::Itertools;
use regex::regex;

use super::{Channel, folded};
use crate::message::quoted;
use crate::{Interface, Result, TimeUnit};

/// A time column has one of these words in its name.
#[rustfmt::skip]
const TIME_WORDS: &[&str] = &[
    "t", "time", "times", "timestamp", "timestamps", "datetime", "elapsed", "ts",
    "zeit", "zeitstempel", "temps", "tiempo", "tempo", "tijd",
];
/// Its other words are among these or are units of time, which rules out "reaction time".
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "unix", "epoch", "utc", "local", "system", "device", "date", "stamp", "sample", "sync",
    "abs", "absolute", "rel", "relative", "in", "hh", "mm", "ss", "fff", "iso", "recording",
    "phone", "formatted",
];
/// It can also be named by its unit alone.
const UNITS_AS_TITLES: &[&str] =
    &["sec", "secs", "seconds", "ms", "msec", "milliseconds", "millis", "micros"];

/// The unit of time that a word stands for, however it is spelled.
pub fn time_unit_of(word: &str) -> Option<TimeUnit> {
    Some(match folded(word).trim_end_matches('.') {
        "s" | "sec" | "secs" | "second" | "seconds" | "sek" | "sekunden" | "secondes"
        | "segundos" | "secondi" | "seconden" => TimeUnit::S,
        "ms" | "msec" | "msecs" | "millis" | "millisec" | "millisecond" | "milliseconds"
        | "millisekunden" | "millisecondes" | "milisegundos" | "millisecondi" | "milliseconden" => {
            TimeUnit::Ms
        }
        "us" | "\u{3bc}s" | "usec" | "micros" | "microsecond" | "microseconds"
        | "mikrosekunden" => TimeUnit::Us,
        "ns" | "nsec" | "nanos" | "nanosecond" | "nanoseconds" => TimeUnit::Ns,
        "min" | "mins" | "minute" | "minutes" | "minuten" | "minutos" | "minuti" => TimeUnit::Min,
        "h" | "hr" | "hrs" | "hour" | "hours" | "stunden" | "heures" | "horas" => TimeUnit::H,
        _ => return None,
    })
}

pub(crate) fn is_time_unit(word: &str) -> bool {
    time_unit_of(word).is_some()
}

/// The unit of time that is a word of this name, as in `time_ms`.
pub(crate) fn time_unit_in(name: &str) -> Option<TimeUnit> {
    words_of(name).iter().find_map(|word| time_unit_of(word))
}

impl Channel {
    /// The unit that a time column states, if it states one.
    pub fn time_unit(&self, interface: Interface) -> Result<Option<TimeUnit>> {
        if self.unit.is_empty() {
            return Ok(time_unit_in(&self.name));
        }
        let Some(unit) = time_unit_of(&self.unit) else {
            let (unit, setting) = (quoted(&self.unit), interface.setting("time_unit"));
            refuse!("its time column has the unknown unit {unit}: give {setting}");
        };
        Ok(Some(unit))
    }
}

/// A name's runs of letters and digits in any script, without letter case. A capital that starts
/// a word parts it too, as in `unixTime` but not in `timeUTC`.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced: String = name.chars().take(1).collect();
    for (before, letter, after) in name.chars().chain([' ']).tuple_windows() {
        if before.is_ascii_lowercase() && letter.is_ascii_uppercase() && after.is_ascii_lowercase()
        {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(folded).collect()
}

/// Whether a name can only be that of a time column.
pub(crate) fn is_named_like_a_clock(name: &str) -> bool {
    let (time_words, others): (Vec<_>, Vec<_>) =
        words_of(name).into_iter().partition(|word| TIME_WORDS.contains(&word.as_str()));
    let qualifies = |word: &String| QUALIFIERS.contains(&word.as_str()) || is_time_unit(word);
    let name = folded(name);
    let is_shimmers = || regex!("_timestamp(sync)?(_(formatted)?unix)?_cal$").is_match(&name);
    (!time_words.is_empty() && others.iter().all(qualifies))
        || UNITS_AS_TITLES.contains(&name.as_str())
        || is_shimmers()
}

/// The place of the first such name.
pub(crate) fn named_clock(names: &[&str]) -> Option<usize> {
    // Only as the first of several columns does "min" mean minutes, and not a minimum.
    let starts_with_minutes = matches!(names, ["min", _, ..]);
    names.iter().position(|name| is_named_like_a_clock(name)).or(starts_with_minutes.then_some(0))
}

/// Whether a name ends like `pc_time` or `lsl_stamp`. It is a clock's unless its values say
/// otherwise.
pub(crate) fn ends_like_a_clock(name: &str) -> bool {
    regex!(
        "(?x) ( (^|[^A-Za-z]) (time|stamp|clock) | Time|TIME|Stamp|Clock ) (stamp)?
        ( [^A-Za-z0-9]+ [mun]?s )? $"
    )
    .is_match(name)
}

/// Whether a name starts like that of a computer's clock, which stands still within a packet.
pub(crate) fn starts_like_a_computers_clock(name: &str) -> bool {
    regex!("(?i)^(pc|lsl|host|computer|sensor|packet|arriv|receiv)").is_match(name)
}
