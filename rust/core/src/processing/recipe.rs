//! What to measure and how, as plain data.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Calibration;
use crate::engine::feature::{Family, Kind};
use crate::engine::method::Settings;
use crate::engine::reduce::median;
use crate::engine::wording::{rounded, significant};
use crate::families::cardiac::MAINS;
use crate::families::motion::gravity_in;
use crate::families::{set_named, sets_named};
use crate::{Error, Result};

/// Rates that differ by no more than this share are the same, as far as timestamps can tell.
pub const RATE_TOLERANCE: f64 = 0.005;
/// No body keeps up an acceleration of so many g for most of a second.
const MOST_GRAVITIES: f64 = 5.0;

/// All that leads from samples to rows. A stored model's JSON is one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// The signals, in the order of their columns.
    pub signals: Vec<SignalRecipe>,
    /// The windows' length in seconds. Without one, the caller cuts them.
    pub window: Option<f64>,
    /// The seconds from one start to the next; by default `window`.
    pub hop: Option<f64>,
    /// If windows are cut at events: their labels, or none for all.
    pub events: Option<Vec<String>>,
    /// The channel of a file that has those events.
    pub events_from: Option<String>,
    /// The seconds from an event to its window's start.
    pub offset: f64,
    /// The frequency of an ECG's hum in Hz, unless a set states its own.
    pub mains: f64,
    /// Whether a PPG's pulses point downwards, unless a set states it. By default the signal tells.
    pub invert: Option<bool>,
    /// What the quality checks do to a window.
    pub flagging: Flagging,
    /// Whether the sets see each window by itself, as a transformer does. None then studies the
    /// whole record, and each finds a pulse's polarity in the window. The flags stay as they are.
    pub isolates_windows: bool,
    /// What a [`Session`](super::Session) holds each subject's features against.
    pub calibration: Option<Calibration>,
    /// Whether its model predicts from the other signals where one is flagged or missing.
    pub fallback: bool,
    /// For a model of `autonomic`, which takes all the signals at once. They then have no sets.
    pub autonomic: Option<AutonomicRecipe>,

    // Only a stored model has the rest.
    /// The layout of its file.
    pub format: u32,
    /// The version that wrote it.
    pub painfeat: String,
    /// The last change to any of its columns that its training values already had.
    pub revision: u32,
    /// The training table's names for the columns.
    pub columns: Vec<String>,
    /// What it predicts.
    pub target: String,
    /// What its prediction is an index of, unless it is a regression.
    pub classes: Option<Vec<Value>>,
    /// The kind of estimator.
    pub model: String,
    /// Its scores on subjects that were left out.
    pub scores: Settings,
}

/// The set `autonomic`, with what its windows are held against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AutonomicRecipe {
    /// The setting `features` picks columns.
    #[serde(default)]
    pub settings: Settings,
    /// Where that lies in a recording.
    pub baseline: Baseline,
    /// Which of a file's rests a window is held against. A stream has only one.
    #[serde(default)]
    pub baseline_from: String,
}

/// Where the baseline of `autonomic` lies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Baseline {
    /// From a start to an end, in seconds.
    Times([f64; 2]),
    /// In the rest that has this column and value among the labels.
    Rest(String, String),
}

/// What to take from one signal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SignalRecipe {
    /// What it is called.
    pub name: String,
    /// Whose quality rules apply; by default those of the kind that the sets are for.
    pub kind: Option<Kind>,
    /// The units that it had in training.
    pub units: Vec<String>,
    /// The sets by name, each with its settings. The setting `features` picks columns.
    pub sets: Settings,
    /// The rate in Hz to bring each window to, after it is judged.
    pub resample: Option<f64>,
    /// The rates that a model was trained at. A signal at another is brought to one of them.
    pub rates: Vec<f64>,
    /// The lowest rate that its training signals were recorded at. A lower one is refused.
    pub lowest_rate: Option<f64>,
}

/// What the quality checks do to a window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flagging {
    /// It is repaired if it can be, and its row is NaN if it is flagged.
    #[default]
    Blank,
    /// It gets its flags, but is measured on its raw samples all the same.
    Keep,
    /// It is measured as it is. Only a gap is flagged.
    Off,
}

impl FromStr for Flagging {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(serde_json::from_value(name.into())?)
    }
}

/// What one file or device gives of a signal. A recipe serves many.
#[derive(Clone, Debug, PartialEq)]
pub struct Sensor {
    /// The rate in Hz.
    pub fs: f64,
    /// The samples' unit, spelled "µS" for EDA and "°C" for a temperature. If it is empty, they are
    /// taken to be in the unit that the sets need.
    pub unit: String,
    /// The lowest and the highest value that the converter can give, if they are known.
    pub limits: Option<[f64; 2]>,
}

impl Sensor {
    /// One of which only the rate is known.
    pub fn at(fs: f64) -> Self {
        Self { fs, unit: String::new(), limits: None }
    }
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            signals: Vec::new(),
            window: None,
            hop: None,
            events: None,
            events_from: None,
            offset: 0.0,
            mains: MAINS,
            invert: None,
            flagging: Flagging::default(),
            isolates_windows: false,
            calibration: None,
            fallback: false,
            autonomic: None,
            format: 0,
            painfeat: String::new(),
            revision: 0,
            columns: Vec::new(),
            target: String::new(),
            classes: None,
            model: String::new(),
            scores: Settings::new(),
        }
    }
}

impl Recipe {
    /// Reads one. A field that it does not know is refused, as it could be a misspelt one.
    pub fn from_json(text: &str) -> Result<Self> {
        Ok(serde_json::from_str(text)?)
    }

    /// Its classes as text. A regression has none.
    pub fn class_names(&self) -> Vec<String> {
        let name = |class: &Value| class.as_str().map_or_else(|| class.to_string(), String::from);
        self.classes.iter().flatten().map(name).collect()
    }

    /// Whether it calibrates on a labelled rest, or has one as its baseline.
    pub fn needs_rest(&self) -> bool {
        let baseline = self.autonomic.as_ref().map(|autonomic| &autonomic.baseline);
        matches!(self.calibration, Some(Calibration::Rest(..)))
            || matches!(baseline, Some(Baseline::Rest(..)))
    }
}

impl SignalRecipe {
    /// Its name for a person.
    pub fn title(&self) -> String {
        match self.known_kind() {
            _ if !self.name.is_empty() => self.name.clone(),
            Some(kind) => kind.name().to_uppercase(),
            None => "the signal".into(),
        }
    }

    /// Its kind, as it is stated or as its sets tell.
    pub fn known_kind(&self) -> Option<Kind> {
        self.kind.or_else(|| self.common_kind().ok()?)
    }

    /// The one unit that it had in training. It is empty if there were several, or none.
    pub fn unit(&self) -> &str {
        if let [unit] = &self.units[..] { unit } else { "" }
    }

    /// That unit, or else the one that its sets need, if any does.
    pub fn needed_unit(&self) -> &str {
        let of_sets = || self.families().ok()?.iter().find_map(|family| family.input.unit);
        if self.units.is_empty() { of_sets().unwrap_or("") } else { self.unit() }
    }

    /// The rate in Hz that it had in training, if it had any.
    pub fn usual_rate(&self) -> Option<f64> {
        self.rates.first().copied().or(self.lowest_rate)
    }

    /// Whether it is the magnitude of three axes.
    pub fn is_vector(&self) -> bool {
        let takes_axes = self.families().unwrap_or_default().iter().any(|set| set.input.axes == 3);
        takes_axes || self.kind == Some(Kind::Acc) && self.name.eq_ignore_ascii_case("ACC")
    }

    /// Refuses finite `magnitudes` whose size shows that they are not in its [unit](Self::unit).
    pub fn require_gravity(&self, magnitudes: &mut [f64]) -> Result<()> {
        let unit = self.unit();
        if unit.is_empty() || magnitudes.is_empty() {
            return Ok(());
        }
        let usual = median(magnitudes);
        if usual <= MOST_GRAVITIES * gravity_in(unit) {
            return Ok(());
        }
        let (name, usual) = (self.title(), significant(usual, 3));
        Err(Error::Unfit(format!(
            "{name} is about {usual}, which is no acceleration in {unit}: convert it. A line of text \
            can state a unit, such as 'ACC (g/64)' for counts"
        )))
    }

    /// The rate to bring windows of `fs` Hz to, if any.
    pub fn rate_for(&self, fs: f64) -> Result<Option<f64>> {
        let least = self.rates.iter().copied().chain(self.lowest_rate).reduce(f64::min);
        if let Some(least) = least.filter(|least| fs < least * (1.0 - RATE_TOLERANCE)) {
            let name = self.title();
            let least = rounded(least);
            let fs = rounded(fs);
            return Err(Error::Unfit(format!(
                "the model needs {name} at {least} Hz or more, but it has {fs} Hz: train on a table \
                that is resampled to {fs} Hz"
            )));
        }
        let is_known = self.rates.iter().any(|rate| (fs / rate - 1.0).abs() <= RATE_TOLERANCE);
        let next_below = self.rates.iter().copied().filter(|&rate| rate < fs).reduce(f64::max);
        let trained = next_below.or(self.rates.first().copied()).filter(|_| !is_known);
        Ok(self.resample.or(trained))
    }

    /// The families of its sets.
    pub(crate) fn families(&self) -> Result<Vec<&'static Family>> {
        let sets = self.sets.keys().map(|name| sets_named(name)).collect::<Result<Vec<_>>>()?;
        Ok(sets.concat().into_iter().map(|set| set.family).collect())
    }

    /// The one kind that is stated, or that all the sets are for.
    pub(super) fn common_kind(&self) -> Result<Option<Kind>> {
        let families = self.families()?;
        // A set with a stand-in takes two kinds, so the others decide.
        let deciding = families.iter().filter(|family| family.input.kind.is_some());
        let first = deciding.min_by_key(|family| family.stand_in.is_some());
        let kind = self.kind.or(first.and_then(|family| family.input.kind));
        for family in families {
            let stand_in = family.stand_in.map(set_named).transpose()?;
            let has_stand_in = stand_in.is_some_and(|set| set.family.input.kind == kind);
            if let Some((needed, kind)) = family.input.kind.zip(kind)
                && needed != kind
                && !has_stand_in
            {
                let set = family.name;
                let needed = needed.name();
                let kind = kind.name();
                return Err(Error::Unfit(format!(
                    "quality needs one kind of signal, but {set} is for {needed} and the signal is {kind}"
                )));
            }
        }
        Ok(kind)
    }

    /// What the last set that states a setting gives for it.
    pub(super) fn stated<T: for<'a> Deserialize<'a>>(&self, setting: &str) -> Result<Option<T>> {
        let value = self.sets.values().rev().find_map(|settings| settings.get(setting));
        Ok(value.map(T::deserialize).transpose()?)
    }
}
