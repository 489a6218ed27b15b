//! How a family turns the settings that a recipe states into something that measures.

use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::engine::corrections::WindowCorrections;
use crate::engine::extractor::Extractor;
use crate::engine::feature::{Columns, Family};
use crate::engine::quality::Quality;
use crate::engine::room::Room;
use crate::engine::watch::Watch;
use crate::{Error, Result};

/// Settings by their names, as JSON has them. One that is left out has its default.
pub type Settings = Map<String, Value>;

/// Reads settings, or sets with theirs, from a JSON object.
pub fn settings_from_json(text: &str) -> Result<Settings> {
    Ok(serde_json::from_str(text)?)
}

/// The signal that an extractor is made for.
#[derive(Clone, Copy, Debug)]
pub struct Sampling<'a> {
    /// The rate in Hz.
    pub fs: f64,
    /// The samples' unit, or nothing if it is unknown.
    pub unit: &'a str,
}

/// How a family is measured. The type of its settings implements this, and builds its extractors.
/// Sets with the same method and settings are measured together.
pub trait Method {
    /// The family that has every column that the method can give.
    fn family(&self) -> &'static Family;

    /// The columns of `set` that are given if a user names these, or none.
    fn choose(&self, set: &'static Family, names: Option<&[String]>) -> Result<Columns> {
        set.chosen(names)
    }

    /// Whether it gives a series in place of the columns, so that its width depends on the window.
    fn gives_series(&self) -> bool {
        false
    }

    /// An extractor of some columns.
    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>>;

    /// The same for a family that is [of the record](Family::is_of_record).
    fn record_extractor(&self, _: Sampling, columns: Columns) -> Result<Box<dyn RecordExtractor>> {
        Err(Error::parameter("features", "a set of the whole record", columns.family().name))
    }
}

/// Studies a record, or a window's surroundings, so that the window's ends do not cut what it finds.
pub trait RecordExtractor: Send + Sync {
    /// Studies a whole record. The `artefacts` ascend, and cover every sample that is not finite.
    fn study(
        &self,
        samples: &[f64],
        artefacts: &[Range<usize>],
        corrections: WindowCorrections,
        watch: &Watch,
    ) -> Result<Box<dyn RecordStudy>>;

    /// A worker for one thread or, with the `room` for a window and its surroundings, for a stream.
    fn worker(&self, room: Option<Room>) -> RecordWorker;
}

/// A window amid the samples around it.
pub struct Surroundings<'a> {
    /// All the samples.
    pub samples: &'a [f64],
    /// Their artefacts, as for [`RecordExtractor::study`].
    pub artefacts: &'a [Range<usize>],
    /// Their corrections.
    pub corrections: WindowCorrections<'a>,
    /// The window's place among them.
    pub window: Range<usize>,
}

/// Studies one window's surroundings at a time, fills its row and gives its quality.
pub type RecordWorker = Box<dyn FnMut(&Surroundings, &mut [f64], &Watch) -> Result<Quality> + Send>;

/// What a [`RecordExtractor`] found.
pub trait RecordStudy: Send + Sync {
    /// Fills the row of a `window` of the same `samples` and `corrections`, and gives its quality.
    fn measure(
        &self,
        samples: &[f64],
        corrections: WindowCorrections,
        window: Range<usize>,
        stimulus: Option<Stimulus>,
        row: &mut [f64],
    ) -> Quality;
}

/// The event that a window is cut at, in seconds from the record's first sample.
#[derive(Clone, Copy, Debug)]
pub struct Stimulus {
    /// When it came.
    pub time: f64,
    /// When the next one came, or infinity.
    pub next: f64,
}

impl Stimulus {
    /// Stimuli that are no further apart differ only by rounding.
    const SAME_SECONDS: f64 = 1e-6;

    /// Pairs each time with the next. Those at one instant are one stimulus.
    pub fn each_of(times: &[f64]) -> Vec<Self> {
        let mut sorted = times.to_vec();
        sorted.sort_by(f64::total_cmp);
        let with_next = |&time: &f64| {
            let later = sorted.partition_point(|&other| other <= time + Self::SAME_SECONDS);
            Self { time, next: sorted.get(later).copied().unwrap_or(f64::INFINITY) }
        };
        times.iter().map(with_next).collect()
    }
}

/// A method, and the value of each setting that it has.
pub type Configured = (Box<dyn Method>, Settings);

/// A family with its method: a row of the table of sets.
pub struct Set {
    /// Its name, its usual columns and its facts.
    pub family: &'static Family,
    read: fn(&Settings) -> Result<Configured>,
}

impl Set {
    /// The set whose settings are an `M`.
    pub const fn of<M: Method + Serialize + DeserializeOwned + 'static>(
        family: &'static Family,
    ) -> Self {
        Self {
            family,
            read: |stated| {
                let (method, complete) = read::<M>(stated)?;
                Ok((Box::new(method), complete))
            },
        }
    }

    /// Its method with those of the `stated` settings that it has.
    pub fn method(&self, stated: &Settings) -> Result<Configured> {
        (self.read)(stated)
    }
}

/// Reads those of the `stated` settings that a `T` has, and gives the value of each that it has.
pub(crate) fn read<T: Serialize + DeserializeOwned>(stated: &Settings) -> Result<(T, Settings)> {
    let settings = T::deserialize(stated)?;
    let complete = serde_json::from_value(serde_json::to_value(&settings)?)?;
    Ok((settings, complete))
}

/// Refuses a `stated` setting that is not `known`, as a misspelt one would silently do nothing.
pub(crate) fn refuse_unknown(set: &str, stated: &Settings, known: &Settings) -> Result<()> {
    let Some(unknown) = stated.keys().find(|&key| key != "features" && !known.contains_key(key))
    else {
        return Ok(());
    };
    let others = known.keys().map(String::as_str).filter(|&key| key != "features");
    let known: Vec<_> = ["features"].into_iter().chain(others).collect();
    Err(Error::Unfit(format!("{set} has no setting '{unknown}', only {}", known.join(", "))))
}
