//! A recipe made ready for one signal at one rate.

use serde_json::Value;

use super::checks::Checks;
use super::{Flagging, Recipe, Sensor, SignalRecipe};
use crate::dsp::resample::Resampler;
use crate::engine::error::check_rate;
use crate::engine::extractor::Extractor;
use crate::engine::feature::Kind;
use crate::engine::method::{Sampling, Settings};
use crate::engine::quality::Quality;
use crate::engine::simd;
use crate::engine::wording::rounded;
use crate::families::cardiac::{self, ECG, HRV, Heart, PPG, Wave};
use crate::families::eda::artefacts::Rules;
use crate::plan::{Layout, Limit, Plan, Target};
use crate::{Error, Result};

/// Turns one signal's samples into rows: a whole recording with [`run`](Self::run), or a live
/// signal with [`into_stream`](Self::into_stream). It holds no samples, so it serves many recordings.
pub struct Processor {
    pub(super) fs: f64,
    pub(super) kind: Option<Kind>,
    pub(super) window: Option<f64>,
    pub(super) hop: Option<f64>,
    pub(super) flagging: Flagging,
    pub(super) checks: Checks,
    /// For EDA whose artefacts can be found.
    pub(super) rules: Option<Rules>,
    pub(super) mains: f64,
    /// Whether to turn the signal over for its pulses, or `None` if the signal has to tell.
    pub(super) invert: Option<bool>,
    /// Whether the sets that take pulses get them upright, and not as they were recorded.
    pub(super) turns_pulses: bool,
    /// For an ECG or an upright PPG: gives NaN unless its beats are a heart's.
    pub(super) beat_check: Option<Box<dyn Extractor>>,
    /// For an upright PPG whose rate is taken: finds the beats to hold against an acceleration.
    pub(super) pulse_finder: Option<Heart>,
    pub(super) resampler: Option<Resampler>,
    pub(super) plan: Plan,
    /// The part of the plan that judges the beats as it measures them.
    pub(super) beats_part: Option<usize>,
    pub(super) scores_events: bool,
}

impl Processor {
    /// For the recipe's signal of this number, as a `sensor` gives it.
    pub fn new(recipe: &Recipe, signal: usize, sensor: &Sensor) -> Result<Self> {
        simd::level_name()?;
        check_rate(sensor.fs)?;
        let Some(signal) = recipe.signals.get(signal) else {
            let expected = format!("below the recipe's {} signal(s)", recipe.signals.len());
            return Err(Error::parameter("the signal's number", expected, signal));
        };
        let fs = sensor.fs;
        let is_checked = recipe.flagging != Flagging::Off;
        let kind = if is_checked { signal.common_kind()? } else { signal.kind };
        let unit = unit_of(signal, sensor)?;
        let checks = Checks::new(kind, unit, sensor);
        let mains = signal.stated("mains")?.unwrap_or(recipe.mains);
        let beat_check = if is_checked { beat_check(kind, fs, mains)? } else { None };

        // Without flags a window stands alone, and each set finds its polarity there.
        let sets_get_it_upright = is_checked && kind == Some(Kind::Ppg);
        let invert = match signal.stated("invert")?.unwrap_or(recipe.invert) {
            stated @ Some(_) if sets_get_it_upright => stated,
            None if sets_get_it_upright && fs >= PPG.least_rate => None,
            _ => Some(false),
        };
        let setting = |name: &str, value: Value| (name.to_string(), value);
        let defaults =
            [setting("mains", recipe.mains.into()), setting("invert", recipe.invert.into())];
        let turns_pulses = sets_get_it_upright && !recipe.isolates_windows;
        let overrides = turns_pulses.then(|| setting("invert", false.into()));

        let resampler = signal.rate_for(fs)?.map(|to| Resampler::new(fs, to)).transpose()?;
        let target = Target {
            sampling: Sampling { fs: resampler.as_ref().map_or(fs, Resampler::rate), unit },
            kind,
            record_rate: (is_checked && !recipe.isolates_windows).then_some(fs),
            is_at_events: recipe.events.is_some(),
            explains_nan: is_checked,
            defaults: Settings::from_iter(defaults),
            overrides: Settings::from_iter(overrides),
        };
        let plan = Plan::new(&signal.sets, &target)?;
        let beats_part = plan.parts.iter().position(|part| part.can_give(Quality::NO_BEATS));
        let takes_pulse = sets_get_it_upright
            && beat_check.is_some()
            && (beats_part.is_some() || plan.parts.is_empty());
        let pulse_finder = takes_pulse.then(|| Heart::new(fs, Wave::Ppg { invert: Some(false) }));
        let has_event_scores = signal.families()?.iter().any(|family| family.at_events.is_some());
        Ok(Self {
            fs,
            kind,
            window: recipe.window,
            hop: recipe.hop,
            flagging: recipe.flagging,
            rules: Rules::new(fs).ok().filter(|_| is_checked && checks.is_conductance),
            checks,
            mains,
            invert,
            turns_pulses,
            beat_check,
            pulse_finder: pulse_finder.transpose()?,
            resampler,
            beats_part,
            plan,
            scores_events: target.is_at_events && has_event_scores,
        })
    }

    /// The rate in Hz at which windows are measured, after any resampling.
    pub fn rate(&self) -> f64 {
        self.resampler.as_ref().map_or(self.fs, Resampler::rate)
    }

    /// Whether it is for a PPG that has to tell which way up it is.
    pub fn finds_polarity(&self) -> bool {
        self.invert.is_none()
    }

    /// Whether it holds a PPG's pulse against an acceleration, if it is given one. That is so if a
    /// set takes the pulse's rate, or if there is no set and only the quality is asked for.
    pub fn checks_motion(&self) -> bool {
        self.pulse_finder.is_some()
    }

    /// Whether a window's row depends on the samples around it.
    pub fn needs_surroundings(&self) -> bool {
        self.finds_polarity() || self.flagging != Flagging::Off && self.checks.is_conductance
    }

    /// How many samples a window of this `length` has at that rate.
    pub fn measured_length(&self, length: usize) -> usize {
        self.resampler.as_ref().map_or(length, |resampler| resampler.len_for(length))
    }

    /// Each set's names for its columns. Only those of a series depend on the window's `length`.
    pub fn columns(&self, length: usize) -> Vec<Vec<String>> {
        self.plan.columns(self.measured_length(length))
    }

    /// The number of a row's features, for windows of this `length`.
    pub fn width(&self, length: usize) -> usize {
        self.plan.layout(self.measured_length(length)).width
    }

    /// Roughly what a window of this `length` costs, for
    /// [`thread_count`](crate::engine::parallel::thread_count).
    pub fn cost(&self, length: usize) -> usize {
        let measured = self.measured_length(length);
        let beat_check = self.beat_check.as_ref().filter(|_| self.beats_part.is_none());
        let resampling = self.resampler.as_ref().map_or(0, Resampler::cost);
        let studied =
            self.plan.parts.iter().filter(|part| part.extractor().is_none() && !self.scores_events);
        let studying: usize =
            studied.map(|part| part.family.cost.of_each(length, Some(self.fs))).sum();
        let before = 1 + resampling + studying + beat_check.map_or(0, |check| check.cost(length));
        length
            .saturating_mul(before)
            .saturating_add(measured.saturating_mul(self.plan.cost(measured)))
    }

    /// Names the columns of some rows that have values although this `length` is too short for them.
    pub(super) fn short_window_warning(
        &self,
        layout: &Layout,
        rows: &[f64],
        length: usize,
    ) -> Option<String> {
        let seconds = |_, _| self.measured_length(length) as f64 / self.rate();
        layout.short_windows.warning(rows, layout.width, seconds)
    }

    /// Where the values of windows of this `length` lie, if every set can take them.
    pub(super) fn layout(&self, length: usize) -> Result<Layout> {
        if let Some(resampler) = &self.resampler {
            resampler.check_length(length)?;
        }
        let samples = self.measured_length(length);
        let Some(Limit { set, family, samples: bound }) = self.plan.broken_limit(samples) else {
            return Ok(self.plan.layout(samples));
        };
        let (verb, limit) = if samples < bound { ("needs", "least") } else { ("takes", "most") };
        let fs = rounded(self.rate());
        let seconds = bound as f64 / self.rate();
        Err(Error::Unfit(format!(
            "a window has {samples} samples at {fs} Hz, but {set} {verb} {bound}: window must be at \
            {limit} {seconds:?} s for {family}"
        )))
    }
}

/// The sensor's unit if the sets can take it, or theirs if it states none.
fn unit_of<'a>(signal: &SignalRecipe, sensor: &'a Sensor) -> Result<&'a str> {
    let stated = sensor.unit.as_str();
    match signal.families()?.iter().find_map(|family| family.input.unit) {
        Some(needed) if stated.is_empty() => Ok(needed),
        Some(needed) if stated != needed => Err(Error::Unfit(format!(
            "the samples must be in {needed}, but the signal is in {stated}"
        ))),
        _ => Ok(stated),
    }
}

/// The search for beats in a signal that has some, if its rate can show them.
fn beat_check(kind: Option<Kind>, fs: f64, mains: f64) -> Result<Option<Box<dyn Extractor>>> {
    let wave = match kind {
        Some(Kind::Ecg) if fs >= ECG.least_rate => Wave::Ecg { mains },
        Some(Kind::Ppg) if fs >= PPG.least_rate => Wave::Ppg { invert: Some(false) },
        _ => return Ok(None),
    };
    Ok(Some(Box::new(cardiac::heart(fs, wave, true, HRV.columns(&["rr_rejected"])?)?)))
}
