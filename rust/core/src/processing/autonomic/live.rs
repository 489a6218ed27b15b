//! The autonomic features of signals that arrive piece by piece, against a baseline in their past.

use std::ops::Range;

use super::measures::{CONTEXT_SECONDS, Measures, Memory};
use super::{Autonomic, AutonomicSurvey, Period, check_baseline, row_of};
use crate::engine::feature::Kind;
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::quality::Quality;
use crate::engine::room::{Room, reserve};
use crate::engine::scratch::try_extend;
use crate::families::cardiac::LivePolarity;
use crate::processing::calibration::SLACK;
use crate::processing::checks::STILL_SECONDS;
use crate::processing::grid::{length_of, nearest_sample};
use crate::processing::recording::SurveyMemory;
use crate::processing::stream::BACKLOG_SECONDS;
use crate::processing::{
    Acceleration, AutonomicRecipe, Baseline, Flagging, Recipe, Rest, Sensor, SignalRecipe,
};
use crate::{Error, Result};

/// In seconds. By then, all has come that a recording's window is measured amid.
const USUAL_DELAY: f64 = CONTEXT_SECONDS + 1.0;

/// Holds the signals' last minutes, and measures a window amid them as a recording's is measured.
pub(crate) struct LiveAutonomic {
    /// That of the samples around the last window.
    survey: AutonomicSurvey,
    signals: Vec<HeldSignal>,
    acceleration: Acceleration,
    delay: f64,
    /// The most seconds from a window's start, or the baseline's, to the present.
    reach: f64,
    baseline: Period,
    in_baseline: Option<Measures>,
    in_state: Measures,
    memory: Memory,
}

struct HeldSignal {
    fs: f64,
    /// The seconds before a window that bear on it.
    past: f64,
    samples: Vec<f64>,
    forgotten: u64,
    /// The samples that were surveyed last.
    surveyed: Range<usize>,
    memory: SurveyMemory,
}

impl HeldSignal {
    fn new(kind: Kind, fs: f64) -> Self {
        let past = match kind {
            Kind::Ppg => LivePolarity::SECONDS,
            Kind::Eda => STILL_SECONDS,
            _ => CONTEXT_SECONDS,
        };
        let memory = SurveyMemory::default();
        Self { fs, past, samples: Vec::new(), forgotten: 0, surveyed: 0..0, memory }
    }

    /// The number of the first sample that bears on a window with this `start`.
    fn first_for(&self, start: f64) -> u64 {
        ((start - self.past) * self.fs) as u64
    }

    /// A window with its past, and with what is sure to have come `delay` seconds after it.
    fn around(&self, [start, end]: Period, delay: f64) -> Result<Range<usize>> {
        let fs = self.fs;
        let window_end = nearest_sample(start * fs) as u64 + length_of(end - start, fs)? as u64;
        // The row has the fastest signal's times, which can be a sample off this one's.
        let after = ((delay * fs) as u64).saturating_sub(1);
        let [first, end] = [self.first_for(start), window_end + after]
            .map(|number| (number.saturating_sub(self.forgotten) as usize).min(self.samples.len()));
        Ok(first..end)
    }

    fn forget_before(&mut self, start: f64) {
        let count = self.first_for(start).saturating_sub(self.forgotten) as usize;
        let count = count.min(self.samples.len());
        // Moving the rest each time would be quadratic for a signal that is far ahead.
        if 8 * count >= self.samples.len() {
            self.samples.drain(..count);
            self.forgotten += count as u64;
        }
    }
}

impl LiveAutonomic {
    /// For a recipe of `autonomic`, and `None` for any other. A `rest` is its baseline.
    pub(crate) fn of(
        recipe: &Recipe,
        sensors: &[Sensor],
        delay: Option<f64>,
        rest: Option<Rest>,
    ) -> Result<Option<Self>> {
        let Some(AutonomicRecipe { settings, baseline, .. }) = &recipe.autonomic else {
            return Ok(None);
        };
        let baseline = match (rest, baseline) {
            (Some(Rest(times)), _) | (None, &Baseline::Times(times)) => times,
            _ => return Err(Error::parameter("rest", "the times of the baseline", rest)),
        };
        check_baseline(baseline)?;
        let with_kind = |(signal, sensor): (&SignalRecipe, _)| {
            let unknown = || Error::parameter("a signal of autonomic", "of a kind", &signal.name);
            Ok((signal.kind.ok_or_else(unknown)?, sensor))
        };
        let kinds =
            recipe.signals.iter().zip(sensors).map(with_kind).collect::<Result<Vec<_>>>()?;
        // `HeldSignal::around` needs a sample to spare.
        let longest_step = sensors.iter().map(|sensor| sensor.fs.recip()).fold(0.0, f64::max);
        let delay = delay.unwrap_or(USUAL_DELAY);
        let delay = if delay >= 0.0 { delay.max(1.5 * longest_step) } else { delay };
        let window = recipe.window.unwrap_or_default();
        let longest = window.max(baseline[1] - baseline[0]);
        let mut live = Self {
            survey: Autonomic::new(settings)?.empty_survey(&kinds, Flagging::Blank)?,
            signals: kinds.iter().map(|&(kind, sensor)| HeldSignal::new(kind, sensor.fs)).collect(),
            acceleration: Acceleration::default(),
            delay,
            reach: longest + recipe.hop.unwrap_or(window) + delay + BACKLOG_SECONDS,
            baseline,
            in_baseline: None,
            in_state: Measures::default(),
            memory: Memory::default(),
        };
        live.reserve(longest)?;
        Ok(Some(live))
    }

    /// Makes room for a window or a baseline of these `seconds`.
    fn reserve(&mut self, seconds: f64) -> Result<()> {
        for (channel, signal) in self.survey.channels.iter_mut().zip(&mut self.signals) {
            // Old samples stay until they are an eighth of all.
            let held = Room::of_seconds(signal.past + self.reach, signal.fs);
            reserve(&mut signal.samples, held.samples + held.samples / 7);
            channel.reserve_to_survey(&mut signal.memory, signal.past + seconds + self.delay)?;
            self.memory.signals.push(channel.live_memory(seconds));
        }
        self.memory.transit.reserve(seconds);
        Ok(())
    }

    /// The seconds that each signal must have gone on after a window, before it is measured.
    pub(crate) fn delay(&self) -> f64 {
        self.delay
    }

    /// The number of a row's features.
    pub(crate) fn width(&self) -> usize {
        self.survey.columns.len()
    }

    /// Takes the next samples of the signal with this number.
    pub(crate) fn push(&mut self, signal: usize, samples: &[f64]) -> Result<()> {
        try_extend(&mut self.signals[signal].samples, samples.iter().copied())
    }

    /// From now on, a PPG's pulse is held against three axes, which start when it did.
    pub(crate) fn expect_acceleration(&mut self, sensor: &Sensor) -> Result<()> {
        self.acceleration = Acceleration::awaited(sensor)?;
        self.acceleration.reserve(CONTEXT_SECONDS + self.reach);
        Ok(())
    }

    /// Takes each axis's next samples.
    pub(crate) fn push_acceleration(&mut self, axes: [&[f64]; 3]) -> Result<()> {
        self.acceleration.extend(axes)
    }

    /// Gives the next window its `row`, and its `qualities`: each signal's there, and then in the
    /// baseline. It gives `false`, and NaN, for a window that ends before the baseline does.
    pub(crate) fn measure_row(
        &mut self,
        window: Period,
        row: &mut Vec<f64>,
        qualities: &mut Vec<Quality>,
        options: &Options,
    ) -> Result<bool> {
        if self.in_baseline.is_none() && window[1] >= self.baseline[1] - SLACK {
            self.measure(self.baseline, options)?;
            self.in_baseline = Some(self.in_state.clone());
        }
        if self.in_baseline.is_some() {
            self.measure(window, options)?;
        }
        row.clear();
        let needed_from = if let Some(baseline) = &self.in_baseline {
            row.extend(row_of(&self.survey.columns, baseline, &self.in_state));
            for (quality, &measured) in qualities.iter_mut().zip(&self.in_state.qualities) {
                // Only the session knows that a sensor has stopped.
                if *quality != Quality::MISSING {
                    *quality = measured;
                }
            }
            qualities.extend(&baseline.qualities);
            window[0]
        } else {
            row.resize(self.width(), f64::NAN);
            qualities.resize(2 * self.signals.len(), Quality::OK);
            window[0].min(self.baseline[0])
        };
        self.signals.iter_mut().for_each(|signal| signal.forget_before(needed_from));
        self.acceleration.forget_before(needed_from - CONTEXT_SECONDS);
        Ok(self.in_baseline.is_some())
    }

    /// Leaves the measures of a `span` in `in_state`.
    fn measure(&mut self, span: Period, options: &Options) -> Result<()> {
        let Self { survey, signals, acceleration, delay, in_state, memory, .. } = self;
        parallel::on_this_thread(options, |watch| {
            for (channel, signal) in survey.channels.iter_mut().zip(&mut *signals) {
                signal.surveyed = signal.around(span, *delay)?;
                let start = (signal.forgotten + signal.surveyed.start as u64) as f64 / signal.fs;
                let samples = &signal.samples[signal.surveyed.clone()];
                channel.survey(samples, start, &mut signal.memory, watch)?;
            }
            let samples = signals.iter().map(|signal| &signal.samples[signal.surveyed.clone()]);
            let acceleration = (!acceleration.axes.is_empty()).then_some(&*acceleration);
            survey.measure(samples, acceleration, span, in_state, memory, watch)
        })
    }
}
