//! The autonomic features of Jang et al. (2015): nine measures of up to four signals, each in a
//! baseline, in a state, and as their difference.

mod live;
mod measures;

use std::sync::Arc;

pub(super) use live::LiveAutonomic;
use measures::{Channel, Measures, Memory};
pub use measures::{MEASURES, USUAL_MEASURES};
use serde::{Deserialize, Serialize};

use super::recording::SurveyMemory;
use super::{Acceleration, Flagging, Sensor};
use crate::engine::corrections::Correction;
use crate::engine::feature::{Feature, Kind, check_names};
use crate::engine::method::{self, Settings};
use crate::engine::options::{NanPolicy, Options};
use crate::engine::parallel;
use crate::engine::quality::Quality;
use crate::engine::short_windows::ShortWindowCheck;
use crate::engine::wording::rounded;
use crate::families::cardiac::{Heart, MAINS, TRANSIT_LIMITS, Wave, check_transit_limits};
use crate::{Error, Result};

/// Each measure has a column for each of these, in this order.
pub const SIDES: [Side; 3] = [
    Side { prefix: "b", meaning: "In the baseline" },
    Side { prefix: "e", meaning: "In the state" },
    Side { prefix: "d", meaning: "State minus baseline" },
];
/// No body changes its transit time by more than this, in ms.
const LARGEST_TRANSIT_CHANGE: f64 = 300.0;

/// A difference of two times can lack so much by rounding.
const ROUNDING_SECONDS: f64 = 1e-9;

/// A start and an end, in seconds on the signals' clock.
pub type Period = [f64; 2];

/// Where a measure is taken.
#[derive(Clone, Copy)]
pub struct Side {
    prefix: &'static str,
    /// What the definitions of its columns start with.
    pub meaning: &'static str,
}

impl Side {
    /// The name of a measure's column.
    pub fn column_of(self, measure: &Feature) -> String {
        format!("{}_{}", self.prefix, measure.name)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default)]
struct AutonomicSettings {
    features: Option<Vec<String>>,
    /// The set is defined on 30 s, so by default short windows give their spectra.
    strict: bool,
    invert: Option<bool>,
    mains: f64,
    /// In ms.
    transit_limits: [f64; 2],
}

impl Default for AutonomicSettings {
    fn default() -> Self {
        Self {
            features: None,
            strict: false,
            invert: None,
            mains: MAINS,
            transit_limits: TRANSIT_LIMITS,
        }
    }
}

/// The set with its settings and its columns.
pub struct Autonomic {
    settings: AutonomicSettings,
    /// Each column's place among the three sides of every measure.
    columns: Vec<usize>,
}

/// One signal of a recording.
pub struct RecordedSignal<'a> {
    /// ECG, EDA in µS, PPG or temperature in °C.
    pub kind: Kind,
    /// The samples.
    pub samples: &'a [f64],
    /// The time of the first, in seconds.
    pub start: f64,
    /// Their rate, unit and limits.
    pub sensor: Sensor,
    /// With times in seconds from the first sample.
    pub corrections: Vec<Correction>,
}

/// The signals of one recording, surveyed. It holds no samples, so give the same ones with it.
pub struct AutonomicSurvey {
    channels: Vec<Channel>,
    columns: Vec<usize>,
    /// In ms, if a column needs the transit times.
    transit_limits: Option<[f64; 2]>,
    acceleration: Option<Arc<Acceleration>>,
}

/// A row for each baseline and state.
#[derive(Debug, Default)]
pub struct AutonomicRows {
    /// For each row, every signal's quality in the state and then in the baseline.
    pub qualities: Vec<Quality>,
    /// The features, one row after another. The measures of a flagged signal are NaN.
    pub values: Vec<f64>,
    /// Why the EDA is unlikely to be in µS, if it is.
    pub wrong_unit: Option<&'static str>,
    /// Which measures have values although a window is too short for them, if any has.
    pub short_windows: Option<String>,
}

/// Marks the columns that tell of the state, and not only of the baseline. If there is none, all
/// have to do.
pub fn are_of_state(columns: &[String]) -> Vec<bool> {
    let is_of_state = |name: &String| name.split('_').next() != Some(SIDES[0].prefix);
    let has_none = !columns.iter().any(is_of_state);
    columns.iter().map(|name| has_none || is_of_state(name)).collect()
}

/// Names the qualities of a row: each signal's in the state, and then in the baseline.
pub fn quality_names(kinds: &[String]) -> Vec<String> {
    kinds.iter().cloned().chain(kinds.iter().map(|kind| format!("baseline_{kind}"))).collect()
}

fn all_columns() -> Vec<String> {
    MEASURES.features.iter().flat_map(|measure| SIDES.map(|side| side.column_of(measure))).collect()
}

/// The measure of one of all the columns.
fn measure_of(&column: &usize) -> &'static str {
    MEASURES.features[column / SIDES.len()].name
}

/// The values of some `columns`.
fn row_of(columns: &[usize], baseline: &Measures, state: &Measures) -> impl Iterator<Item = f64> {
    let (mut before, mut during) = (baseline.values, state.values);
    // The longer time had to prove its pairing, so the shorter is to an earlier beat's pulse.
    if before.ptt < during.ptt - LARGEST_TRANSIT_CHANGE {
        before.ptt = f64::NAN;
    } else if during.ptt < before.ptt - LARGEST_TRANSIT_CHANGE {
        during.ptt = f64::NAN;
    }
    let (before, during) = (before.into_array(), during.into_array());
    columns.iter().map(move |&column| {
        let measure = column / SIDES.len();
        let sides = [before[measure], during[measure], during[measure] - before[measure]];
        sides[column % SIDES.len()]
    })
}

/// Refuses a baseline that is too short to measure.
pub fn check_baseline(baseline: Period) -> Result<()> {
    let least = *MEASURES.seconds.start();
    if baseline[1] - baseline[0] < least - ROUNDING_SECONDS {
        let [start, end] = baseline.map(rounded);
        return Err(Error::Unfit(format!(
            "the baseline, {start} to {end} s, is too short: autonomic needs {least} s"
        )));
    }
    Ok(())
}

impl Autonomic {
    /// Checks the settings. `features` picks columns.
    pub fn new(stated: &Settings) -> Result<Self> {
        let (settings, known) = method::read::<AutonomicSettings>(stated)?;
        method::refuse_unknown(MEASURES.name, stated, &known)?;
        check_transit_limits(settings.transit_limits)?;
        // Only the search for R peaks knows which frequencies of hum it can take.
        Heart::new(crate::families::cardiac::ECG.least_rate, Wave::Ecg { mains: settings.mains })?;
        let all = all_columns();
        let columns = match &settings.features {
            Some(names) => check_names(
                MEASURES.name,
                &all.iter().map(String::as_str).collect::<Vec<_>>(),
                names,
            )?,
            None => (0..SIDES.len() * USUAL_MEASURES).collect(),
        };
        Ok(Self { settings, columns })
    }

    /// The names of the columns.
    pub fn columns(&self) -> Vec<String> {
        let all = all_columns();
        self.columns.iter().map(|&column| all[column].clone()).collect()
    }

    /// Surveys at most one signal of each kind. The heart's measures come from the ECG if there is
    /// one, and otherwise from the PPG.
    pub fn survey(
        &self,
        signals: &[RecordedSignal],
        flagging: Flagging,
        options: &Options,
    ) -> Result<AutonomicSurvey> {
        let sensors: Vec<_> = signals.iter().map(|signal| (signal.kind, &signal.sensor)).collect();
        let mut survey = self.empty_survey(&sensors, flagging)?;
        parallel::on_this_thread(options, |watch| {
            survey.channels.iter_mut().zip(signals).try_for_each(|(channel, signal)| {
                channel.survey(
                    signal.samples,
                    signal.start,
                    &mut SurveyMemory::default(),
                    watch,
                )?;
                channel.correct(signal.samples, &signal.corrections, options)
            })
        })?;
        Ok(survey)
    }

    /// One whose channels have yet to survey their samples.
    fn empty_survey(
        &self,
        sensors: &[(Kind, &Sensor)],
        flagging: Flagging,
    ) -> Result<AutonomicSurvey> {
        let wanted: Vec<_> = self.columns.iter().map(measure_of).collect();
        let has_ecg = sensors.iter().any(|&(kind, _)| kind == Kind::Ecg);
        let heart = if has_ecg { Kind::Ecg } else { Kind::Ppg };
        let channel = |&(kind, sensor): &(Kind, &Sensor)| {
            Channel::new(kind, sensor, &self.settings, &wanted, kind == heart, flagging)
        };
        Ok(AutonomicSurvey {
            channels: sensors.iter().map(channel).collect::<Result<_>>()?,
            columns: self.columns.clone(),
            transit_limits: wanted.contains(&"ptt").then_some(self.settings.transit_limits),
            acceleration: None,
        })
    }
}

impl AutonomicSurvey {
    /// Gives its PPG the acceleration of the arm, which is on the signals' clock.
    pub fn set_acceleration(&mut self, acceleration: &Arc<Acceleration>) {
        self.acceleration = Some(Arc::clone(acceleration));
    }

    /// For each signal's corrections, as [`Survey::matched`](super::Survey::matched).
    pub fn matched(&self) -> Vec<Vec<bool>> {
        self.channels.iter().map(Channel::matched).collect()
    }

    /// Whether it has a PPG whose pulses point downwards.
    pub fn is_inverted(&self) -> bool {
        self.channels.iter().any(Channel::is_inverted)
    }

    /// Refuses a window that a signal does not cover, or one with a gap that may not propagate.
    pub fn check_window(
        &self,
        samples: &[&[f64]],
        window: Period,
        nan_policy: NanPolicy,
    ) -> Result<()> {
        let mut signals = self.channels.iter().zip(samples);
        signals.try_for_each(|(channel, samples)| channel.check_window(samples, window, nan_policy))
    }

    /// The rows of some pairs of a baseline and a state, from each signal's `samples`.
    pub fn rows(
        &self,
        samples: &[&[f64]],
        pairs: &[[Period; 2]],
        options: &Options,
    ) -> Result<AutonomicRows> {
        // A baseline that several states share is measured once.
        let mut spans = pairs.concat();
        let by_time = |a: &Period, b: &Period| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]));
        spans.sort_by(by_time);
        spans.dedup_by(|a, b| by_time(a, b).is_eq());
        let mut measured = vec![Measures::default(); spans.len()];
        let jobs = spans.iter().zip(&mut measured);
        parallel::for_each(options, jobs, |(&span, out), memory: &mut Memory, watch| {
            let acceleration = self.acceleration.as_deref();
            self.measure(samples.iter().copied(), acceleration, span, out, memory, watch)
        })?;

        let mut rows = AutonomicRows::default();
        for pair in pairs {
            let [baseline, state] = pair.map(|span| {
                &measured[spans.partition_point(|other| by_time(other, &span).is_lt())]
            });
            rows.qualities.extend(state.qualities.iter().chain(&baseline.qualities));
            rows.wrong_unit = rows.wrong_unit.or(state.wrong_unit).or(baseline.wrong_unit);
            rows.values.extend(row_of(&self.columns, baseline, state));
        }
        rows.short_windows = self.short_window_warning(&rows.values, pairs);
        Ok(rows)
    }

    fn short_window_warning(&self, values: &[f64], pairs: &[[Period; 2]]) -> Option<String> {
        let seconds = |row: usize, place: usize| {
            let [baseline, state] = pairs[row].map(|[start, end]| end - start);
            // A difference is no better than its shorter window.
            [baseline, state, baseline.min(state)][self.columns[place] % SIDES.len()]
        };
        let check = ShortWindowCheck::of(&MEASURES, self.columns.iter().map(measure_of));
        check.warning(values, self.columns.len(), seconds)
    }
}
