//! The units that painfeat knows, however they are spelled, and their conversion.

use painfeat_core::engine::feature::Kind;

use super::folded;

/// The unit of EDA.
pub const MICROSIEMENS: &str = "µS";
/// The unit of temperature.
pub const CELSIUS: &str = "°C";

/// Brings a sample to the standard unit of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Conversion {
    /// It has that unit already, or one that is not understood.
    #[default]
    Unchanged,
    /// The sample times this factor.
    Factor(f64),
    /// µS are this factor over the sample.
    Resistance(f64),
    /// From °F.
    Fahrenheit,
    /// From K.
    Kelvin,
}

impl Conversion {
    /// The sample in the standard unit.
    pub fn apply(self, sample: f64) -> f64 {
        match self {
            Self::Unchanged => sample,
            Self::Factor(factor) => sample * factor,
            Self::Resistance(factor) => factor / sample,
            Self::Fahrenheit => (sample - 32.0) / 1.8,
            Self::Kelvin => sample - 273.15,
        }
    }
}

/// The way from a unit to µS for EDA and to °C for a temperature, and the unit that results.
pub(crate) fn conversion(unit: &str, kind: Option<Kind>) -> (Conversion, String) {
    let known = match kind {
        Some(Kind::Eda) => to_microsiemens(unit).map(|way| (way, MICROSIEMENS.into())),
        Some(Kind::Temp) => to_celsius(unit).map(|way| (way, CELSIUS.into())),
        _ => None,
    };
    known.unwrap_or_else(|| (Conversion::Unchanged, standard_spelling(unit)))
}

/// Spells a unit as painfeat does, such as `µS` for `uS`.
pub fn standard_spelling(unit: &str) -> String {
    // Without a name to go by, "us" is microseconds.
    let is_time = unit.chars().skip(1).eq(['s']);
    let spelling = match folded(unit).as_str() {
        _ if to_microsiemens(unit) == Some(Conversion::Unchanged) && !is_time => MICROSIEMENS,
        _ if to_celsius(unit) == Some(Conversion::Unchanged) => CELSIUS,
        "nu" | "no_units" | "n/a" | "-" => "",
        "uv" => "µV",
        "volts" => "V",
        _ => unit,
    };
    spelling.into()
}

/// Whether it is a unit of conductance or resistance.
pub(crate) fn is_eda_unit(unit: &str) -> bool {
    to_microsiemens(unit).is_some()
}

/// Whether it is degrees of any scale.
pub(crate) fn is_temperature_unit(unit: &str) -> bool {
    to_celsius(unit).is_some()
}

fn to_microsiemens(unit: &str) -> Option<Conversion> {
    let unit = folded(unit);
    let prefix_of = |words: &[&str]| {
        let prefix = words.iter().find_map(|word| unit.strip_suffix(word))?;
        Some(prefix.strip_suffix(['-', '_', ' ']).unwrap_or(prefix))
    };
    if let Some(prefix) = prefix_of(&["ω", "ohm", "ohms"]) {
        return match prefix {
            "" => Some(Conversion::Resistance(1e6)),
            "k" | "kil" | "kilo" => Some(Conversion::Resistance(1e3)),
            "m" | "meg" | "mega" => Some(Conversion::Resistance(1.0)),
            _ => None,
        };
    }
    match prefix_of(&["siemens", "siemen", "mhos", "mho", "s"])? {
        "" => Some(Conversion::Factor(1e6)),
        "m" | "milli" => Some(Conversion::Factor(1e3)),
        "u" | "\u{3bc}" | "micro" | "mikro" => Some(Conversion::Unchanged),
        "n" | "nano" => Some(Conversion::Factor(1e-3)),
        _ => None,
    }
}

fn to_celsius(unit: &str) -> Option<Conversion> {
    let unit = folded(unit);
    // Many keyboards give the ordinal sign for the degree.
    let degrees = ["°", "º", "degrees", "degree", "deg"];
    let scale = degrees.iter().find_map(|word| unit.strip_prefix(word)).unwrap_or(&unit);
    match scale.strip_prefix(['-', '_', ' ']).unwrap_or(scale) {
        "c" | "celsius" | "℃" => Some(Conversion::Unchanged),
        "f" | "fahrenheit" | "℉" => Some(Conversion::Fahrenheit),
        "k" | "kelvin" => Some(Conversion::Kelvin),
        _ => None,
    }
}
