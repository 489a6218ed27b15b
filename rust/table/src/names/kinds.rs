//! What a channel measures, by its name and unit.

use painfeat_core::engine::feature::Kind;
use painfeat_core::families::motion::gravity_in;
use regex::regex;

use super::Channel;
use super::units::{
    Conversion, MICROSIEMENS, conversion, is_eda_unit, is_temperature_unit, standard_spelling,
};
use crate::median;

/// The words in a channel's name that tell what it measures.
pub const WORDS_BY_KIND: [(Kind, &[&str]); 7] = [
    (Kind::Eda, &["eda", "gsr", "conductance", "electrodermal"]),
    (Kind::Ecg, &["ecg", "ekg"]),
    (Kind::Ppg, &["ppg", "bvp", "pleth", "cardiac"]),
    (Kind::Emg, &["emg"]),
    (Kind::Temp, &["temp", "tmp", "skt", "temperature"]),
    (Kind::Resp, &["resp", "rsp", "respiration", "respiratory"]),
    (Kind::Acc, &["acc", "accel", "acceleration", "accelerometer"]),
];
/// A channel that is computed from a signal, or describes its sensor, is not that signal. Nor is
/// another sensor of a device that is named after one.
#[rustfmt::skip]
const DERIVED_WORDS: &[&str] = &[
    "differentiated", "derivative", "phasic", "tonic", "driver", "peaks",
    "range", "uncal", "ibi", "rate", "quality", "output",
    "gyro", "mag", "battery", "pressure", "timestamp", "marker",
];
const ECG_LEADS: &[&str] =
    &["i", "ii", "iii", "mlii", "avr", "avl", "avf", "v", "v1", "v2", "v3", "v4", "v5", "v6"];

/// The kind that a word in lower case stands for.
pub(crate) fn kind_of_word(word: &str) -> Option<Kind> {
    WORDS_BY_KIND.iter().find(|(_, words)| words.contains(&word)).map(|&(kind, _)| kind)
}

/// The kind that a name shows without its unit.
pub(crate) fn kind_of_name(name: &str) -> Option<Kind> {
    kind_of(name, "")
}

/// What a channel measures, if its name or unit shows it.
pub fn kind_of(name: &str, unit: &str) -> Option<Kind> {
    let words = words_of(name);
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    if DERIVED_WORDS.iter().any(|word| has(word)) {
        return None;
    }
    // The last word counts, as a device's name comes first.
    let kind_in_name = |word: &String| match word.strip_suffix(['x', 'y', 'z']) {
        Some("a" | "acc" | "accel") => Some(Kind::Acc),
        _ => kind_of_word(word),
    };
    if let Some(kind) = words.iter().rev().find_map(kind_in_name) {
        return Some(kind);
    }
    if is_ecg_lead(&name.to_lowercase(), unit) {
        return Some(Kind::Ecg);
    }
    if words == ["t"] && unit.len() > 1 && is_temperature_unit(unit) {
        return Some(Kind::Temp);
    }
    // A magnetometer's mG is no unit of acceleration.
    let is_acceleration = matches!(unit, "g" | "G") || (unit != "mG" && gravity_in(unit) > 1.0);
    if is_acceleration && regex!("(?i)^(axis[-_ ]?)?[xyz]([-_ ]?axis)?[-_ ]*$").is_match(name) {
        return Some(Kind::Acc);
    }
    // These mean EDA only as a whole name, or beside a unit of EDA. EA is EmotiBit's.
    let is_named = words == ["sc"] || words == ["ea"] || (has("skin") && has("resistance"));
    let is_likely = is_eda_unit(unit) && ["sc", "ea", "skin", "scl"].into_iter().any(has);
    (is_named || is_likely || standard_spelling(unit) == MICROSIEMENS).then_some(Kind::Eda)
}

fn is_ecg_lead(name: &str, unit: &str) -> bool {
    match name.strip_prefix("lead") {
        Some(rest) => rest
            .strip_prefix(|sign: char| !sign.is_ascii_alphabetic())
            .is_some_and(|lead| ECG_LEADS.contains(&lead)),
        None => unit == "mV" && ECG_LEADS.contains(&name),
    }
}

/// A name's runs of letters in lower case. A capital after a small letter starts a new one.
fn words_of(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for letter in name.chars() {
        if !letter.is_ascii_alphabetic()
            || (previous.is_ascii_lowercase() && letter.is_ascii_uppercase())
        {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_ascii_alphabetic()) {
            word.push(letter.to_ascii_lowercase());
        }
        previous = letter;
    }
    words.retain(|word| !word.is_empty());
    words
}

impl Channel {
    /// What it measures, if its name or unit shows it.
    pub fn kind(&self) -> Option<Kind> {
        kind_of(&self.name, &self.unit)
    }

    pub(crate) fn names_a_resistance(&self) -> bool {
        words_of(&self.name).iter().any(|word| word == "resistance")
    }

    /// The way to the standard unit of its kind, and the unit that its `samples` then have.
    pub fn conversion(&self, samples: impl Iterator<Item = f64> + Clone) -> (Conversion, String) {
        let unit = self.unit.trim();
        let kind = kind_of(&self.name, unit);
        if kind == Some(Kind::Eda) && standard_spelling(unit).is_empty() {
            if self.names_a_resistance() {
                return (Conversion::Unchanged, "an unstated unit of resistance".into());
            }
            if regex!("(?i)volt|spannung|tensi[oó]n").is_match(&self.name) {
                return (Conversion::Unchanged, "V".into());
            }
        }
        // Words in brackets may say where the sensor was, but only if the values need no other unit.
        if let Some(kind @ (Kind::Eda | Kind::Temp)) = kind
            && unit.is_empty()
            && let Some(words) = words_in_brackets(&self.name)
            && need_another_unit(samples.clone(), kind)
        {
            return (Conversion::Unchanged, words.into());
        }
        if kind == Some(Kind::Eda) && unit.is_empty() && are_like_kiloohms(samples) {
            return (Conversion::Unchanged, "an unstated unit, probably kΩ".into());
        }
        conversion(unit, kind)
    }
}

fn words_in_brackets(name: &str) -> Option<&str> {
    let has_word = |text: &&str| {
        text.split(|letter: char| !letter.is_alphabetic()).any(|word| word.chars().count() > 1)
    };
    let brackets = regex!(r"[(\[]([^()\[\]]*)[)\]]").captures_iter(name);
    brackets.filter_map(|found| Some(found.get(1)?.as_str())).find(has_word)
}

/// Whether most of the EDA that could pass for µS lies above 50. That is usual for the skin's
/// resistance in kΩ, and very rare for its conductance. Above 100, windows are flagged anyway.
fn are_like_kiloohms(samples: impl Iterator<Item = f64>) -> bool {
    let (mut high, mut usual) = (0usize, 0usize);
    for sample in samples {
        high += usize::from(50.0 < sample && sample <= 100.0);
        usual += usize::from(0.0 < sample && sample <= 50.0);
    }
    high > usual
}

/// Whether the samples have a size that skin cannot have in µS or °C, or are EDA in whole counts.
fn need_another_unit(samples: impl Iterator<Item = f64>, kind: Kind) -> bool {
    let sizes: Vec<f64> = samples.filter(|x| x.is_finite() && *x != 0.0).map(f64::abs).collect();
    let Some(&first) = sizes.first() else { return false };
    let are_counts =
        sizes.iter().any(|&size| size != first) && sizes.iter().all(|size| size.fract() == 0.0);
    match kind {
        Kind::Eda => are_counts || !(1e-3..=100.0).contains(&median(&sizes)),
        _ => !(1e-3..=60.0).contains(&median(&sizes)),
    }
}
