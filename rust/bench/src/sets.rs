//! The sets that can be timed, and the settings that they are timed with.

use painfeat_core::engine::extractor::Extractor;
use painfeat_core::engine::feature::Kind;
use painfeat_core::engine::method::Settings;
use painfeat_core::engine::wording::significant;
use painfeat_core::families::bow::{BAG_OF_WORDS, Segments};
use painfeat_core::families::{JOINED_SETS, SETS};
use painfeat_core::plan::{Plan, Target};
use painfeat_core::processing::facts::SetFacts;
use painfeat_core::{Error, Result};
use serde_json::{Value, json};

use crate::Setup;
use crate::signals::{self, Windows};

/// Every set takes this rate in Hz, so an error there is one of the settings.
const ANY_RATE: f64 = 256.0;

/// The names of all the sets that can be timed.
pub fn known_sets() -> Vec<&'static str> {
    let joined = JOINED_SETS.iter().map(|&(name, _)| name);
    SETS.iter().map(|set| set.family.name).chain(joined).chain([BAG_OF_WORDS.name]).collect()
}

/// Those that are timed unless others are named: one for each family.
pub fn default_sets() -> Vec<&'static str> {
    let families = SETS.iter().map(|set| set.family).filter(|family| !family.is_variant);
    families.map(|family| family.name).chain([BAG_OF_WORDS.name]).collect()
}

/// Bag-of-words with a synthetic codebook, as none has been fitted.
pub struct SyntheticWords {
    /// The samples in a segment.
    pub segment_length: usize,
    /// The samples from one segment to the next.
    pub step: usize,
    /// The words, one after another.
    pub codebook: Windows,
}

impl SyntheticWords {
    /// With the `stated` ones of `segment_length`, `step` and `n_words`.
    pub fn new(stated: &Settings) -> Result<Self> {
        let (mut segment_length, mut step, mut words) = (128, 4, 500);
        for (name, value) in stated {
            let setting = match name.as_str() {
                "segment_length" => &mut segment_length,
                "step" => &mut step,
                "n_words" => &mut words,
                _ => {
                    return Err(Error::Unfit(format!(
                        "bench sets segment_length, step and n_words of bag_of_words, not '{name}'"
                    )));
                }
            };
            let Some(count) = value.as_u64().filter(|&count| count > 0) else {
                let message = format!("{name} must be a whole number of at least 1, got {value}");
                return Err(Error::Unfit(message));
            };
            *setting = count as usize;
        }
        Segments::new(segment_length, step)?;
        Ok(Self { segment_length, step, codebook: signals::codebook(words, segment_length)? })
    }

    /// The settings that a stored model would have for it.
    fn as_settings(&self) -> Value {
        let Self { segment_length, step, codebook } = self;
        let words: Vec<_> = codebook.samples.chunks(codebook.shape[1]).collect();
        json!({"segment_length": segment_length, "step": step, "normalise": true, "codebook": words})
    }
}

/// A set whose settings have been checked.
pub struct ChosenSet {
    /// The signal that it is for, unless it takes any.
    pub kind: Option<Kind>,
    /// Its settings by its name, as a [`Plan`] takes them.
    sets: Settings,
}

impl ChosenSet {
    /// One of the [`known_sets`]. A wrong setting is an error, but a wrong rate only skips it later.
    pub fn new(name: &str, stated: &Settings) -> Result<Self> {
        let settings = if name == BAG_OF_WORDS.name {
            SyntheticWords::new(stated)?.as_settings()
        } else {
            Value::Object(stated.clone())
        };
        let kind = SetFacts::of(name, false)?.family().input.kind;
        let set = Self { kind, sets: Settings::from_iter([(name.into(), settings)]) };
        set.extractor(ANY_RATE).map_err(|error| match error {
            Error::Recipe(cause) => Error::Unfit(format!("{name}: {cause}")),
            other => other,
        })?;
        Ok(set)
    }

    pub(crate) fn extractor(&self, fs: f64) -> Result<Box<dyn Extractor>> {
        Ok(Plan::new(&self.sets, &Target::windows_at(fs))?.into_extractor())
    }
}

impl Setup {
    /// Why a set cannot take these windows, if it cannot.
    pub fn reason_to_skip(&self, set: &ChosenSet) -> Option<String> {
        let (fewest, most) = match set.extractor(self.fs) {
            Ok(extractor) => extractor.lengths().into_inner(),
            Err(error) => return Some(error.to_string()),
        };
        let (limit, samples) = match self.samples {
            found if found < fewest => ("least", fewest),
            found if found > most => ("most", most),
            _ => return None,
        };
        let seconds = significant(samples as f64 / self.fs, 3);
        Some(format!("a window must have at {limit} {samples} samples, which are {seconds} s"))
    }
}
