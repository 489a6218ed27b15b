//! The name and the unit in a column's title.

use itertools::Itertools;
use painfeat_core::engine::feature::Kind;
use regex::regex;

use super::kinds::kind_of_name;
use super::time_columns::is_time_unit;
use super::units::{is_eda_unit, is_temperature_unit};
use super::{Channel, folded};

/// A pair of round or square brackets with the spaces before it. Round ones may nest once.
fn brackets() -> &'static regex::Regex {
    regex!(r"\s*[(\[]((?:[^()\[\]]|\([^()]*\))*)[)\]]")
}

/// A cell's text without the brackets that enclose all of it.
pub(crate) fn without_brackets(cell: &str) -> &str {
    let enclosing = brackets().captures(cell).filter(|found| found[0].len() == cell.len());
    enclosing.and_then(|found| found.get(1)).map_or(cell, |inner| inner.as_str())
}

impl Channel {
    /// Finds the unit in a title. It leaves the name only if it stands in brackets at the end.
    pub fn of_title(title: &str) -> Self {
        let title: String = title.chars().map(plain_sign).collect();
        let bare = brackets().replace_all(&title, "");
        let kind = kind_of_name(&bare);
        let last_brackets_with = |test: &dyn Fn(&str) -> bool| {
            brackets().captures_iter(&title).filter(|found| test(&found[1])).last()
        };
        let is_known =
            |text: &str| is_unit(text) || (kind == Some(Kind::Temp) && is_temperature_unit(text));
        // Beside EDA or a temperature, an unknown unit must not pass for µS or °C.
        let is_unknown = |text: &str| {
            matches!(kind, Some(Kind::Eda | Kind::Temp))
                && !text.is_empty()
                && !is_description(text)
        };
        match last_brackets_with(&is_known).or_else(|| last_brackets_with(&is_unknown)) {
            Some(found) => {
                let place = found.get_match().range();
                let name = if place.end == title.len() { &title[..place.start] } else { &title };
                Self::new(name, found[1].trim())
            }
            None => Self::new(&title, unit_without_brackets(&bare, kind).unwrap_or_default()),
        }
    }
}

/// East Asian keyboards give wide brackets, and word processors spaces that do not break.
fn plain_sign(sign: char) -> char {
    match sign {
        '\u{ff08}' => '(',
        '\u{ff09}' => ')',
        '\u{ff3b}' => '[',
        '\u{ff3d}' => ']',
        '\u{3000}' | '\u{a0}' => ' ',
        _ => sign,
    }
}

/// Whether a text is a unit of any signal, or of time.
pub(crate) fn is_unit(text: &str) -> bool {
    let lower = folded(text);
    let is_degrees = is_temperature_unit(text) && !matches!(lower.as_str(), "f" | "k");
    let is_other = || {
        regex!(
            r"(?x)^(
                [(\[].*[)\]] | ([mμu]|micro|milli)?(v|volts?) | k?pa | mmhg | local_flux | hz | bpm
                | m?g | % | - | no_units | units? | a\.?u\.? | counts? | adc | lsb | bits?
                | 1/[0-9]+\ ?[sg] | [\w()^²]+/[\w()^²]+
                # What a wrong encoding leaves of kΩ, µS and °F.
                | [km]?[?\u{fffd}]+[scf]? | k[^\x00-\x7f]{1,3}
            )$"
        )
        .is_match(&lower)
    };
    is_time_unit(text) || is_degrees || is_eda_unit(text) || is_other()
}

/// Whether a text is plain words or a number, which say where a sensor was, as `left hand` does.
fn is_description(text: &str) -> bool {
    let text = text.to_lowercase();
    let may_be_unit = regex!(
        r"(?x)
        ^(x\ ?10+ | 0\ ?-\ ?[0-9]+)$  # A factor, or a converter's range.
        | ^(digital|analog|code)
        | ohm|volt|siemens|mho|mi[ck]ro|milli|count|unit|norm|scale|score|stand|cent|bit|gra[du]"
    );
    let words =
        regex!("^([a-z]{0,7} ?[0-9]+[a-z]?|[a-zà-ÿ]{4,}|arm|leg|toe|ear|non|cal|[lr]|[ ,_-])+$");
    words.is_match(&text) && !may_be_unit.is_match(&text)
}

/// The unit in a title such as `GSR_kOhm`.
fn unit_without_brackets(title: &str, kind: Option<Kind>) -> Option<String> {
    let joined = regex!("((?:k|[Kk]ilo|M|[Mm]ega)Ohms?)$|[Tt]emp([FK])$").captures(title);
    if let Some(unit) = joined.and_then(|found| found.get(1).or(found.get(2))) {
        return Some(unit.as_str().into());
    }
    // R turns "EDA (kOhm)" into "EDA..kOhm.".
    let words = regex!("[-_ /.,:{}<>]+").split(title.trim_end_matches('.')).skip(1).collect_vec();
    let last = *words.last()?;
    // In the middle of a title, a single letter can be anything.
    let is_long = |word: &&str| word.chars().count() > 1;
    let suits_kind = match kind {
        Some(Kind::Eda) => is_eda_unit,
        Some(Kind::Temp) => is_temperature_unit,
        _ => {
            let is_statistic = matches!(folded(last).as_str(), "min" | "hr");
            return (is_long(&last) && is_unit(last) && !is_statistic).then(|| last.into());
        }
    };
    let mut long_words = words.iter().copied().filter(is_long);
    let pairs = words.windows(2).map(|pair| pair.join("-"));
    let mut candidates = pairs.chain(long_words.clone().map(String::from));
    if let Some(unit) = candidates.find(|candidate| suits_kind(candidate)) {
        return Some(unit);
    }
    if matches!(last, "S" | "V") || (kind == Some(Kind::Temp) && is_temperature_unit(last)) {
        return Some(last.into());
    }
    long_words.find(|word| is_unit(word) && !is_time_unit(word)).map(String::from)
}

/// Whether a title is a usual one for marks of events.
pub fn titles_marks(title: &str) -> bool {
    regex!("^((event|marker|trigger)s?|.*_event_marker_cal)$").is_match(&folded(title))
}

/// The words for a subject, and for a code that may follow such a word.
const SUBJECT_WORDS: &[&str] = &["subject", "subj", "participant", "patient", "proband", "vp"];
const CODE_WORDS: &[&str] = &["id", "nr", "no", "name", "code"];

/// Whether a title can only be that of a column of subjects.
pub fn titles_subjects(title: &str) -> bool {
    endings_after(&folded(title), SUBJECT_WORDS)
        .any(|ending| ending.is_empty() || CODE_WORDS.contains(&ending))
}

/// Whether a title may be that of a column of subjects, as `ID` and `person_number` may.
pub fn may_title_people(title: &str) -> bool {
    let title = folded(title);
    let short_words = ["p", "s", "u", "part", "sub", "pp", "person", "user"];
    let is_code = |ending: &str| {
        let ending = ending.strip_suffix('.').unwrap_or(ending);
        CODE_WORDS.contains(&ending)
            || ["num", "number", "nummer", "idx", "index", "#"].contains(&ending)
    };
    ["id", "name", "vpn", "sub", "person", "user"].contains(&title.as_str())
        || endings_after(&title, SUBJECT_WORDS)
            .chain(endings_after(&title, &short_words))
            .any(is_code)
}

/// What follows each of the words that a title starts with, without the sign between the two.
fn endings_after<'a>(title: &'a str, words: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let rests = words.iter().filter_map(|word| title.strip_prefix(word));
    rests.map(|rest| rest.strip_prefix(['-', '_', ' ', '.']).unwrap_or(rest))
}

/// Whether a title is a usual one for the intervals between beats.
pub(crate) fn titles_intervals(title: &str) -> bool {
    regex!(
        "(?x)^( (r-?r|p-?p|nn|ibi?|interbeat) [-_\\ ]? (intervals?|i|data)? | (beat[-_\\ ]?)? intervals? )
        ([-_\\ ]m?s)?$"
    )
    .is_match(&folded(title))
}

/// Whether a title is a usual one for a column that numbers the samples.
pub(crate) fn titles_a_counter(title: &str) -> bool {
    let title = folded(title);
    ["counter", "index", "nseq"].contains(&title.as_str())
        || endings_after(&title, &["sample", "samples"])
            .any(|ending| ["", "no", "nr", "number", "index"].contains(&ending))
}

/// Whether a title is that of a column which numbers runs, beside which time may start again.
pub(crate) fn titles_runs(title: &str) -> bool {
    endings_after(&folded(title), &["run", "trial", "block"])
        .any(|ending| ["", "id", "nr", "no", "number"].contains(&ending))
}
