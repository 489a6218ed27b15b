//! The autonomic features of signals that arrive piece by piece, against a baseline in their past.

use std::sync::Arc;

use super::measures::{CONTEXT_SECONDS, Measures, Memory};
use super::{Autonomic, MEASURES, Period, RecordedSignal, row_of};
use crate::engine::feature::Kind;
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::quality::Quality;
use crate::engine::scratch::try_extend;
use crate::engine::wording::rounded;
use crate::families::cardiac::LivePolarity;
use crate::processing::calibration::SLACK;
use crate::processing::checks::STILL_SECONDS;
use crate::processing::grid::{length_of, nearest_sample};
use crate::processing::{
    Acceleration, AutonomicRecipe, Baseline, Flagging, Recipe, Rest, Sensor, SignalRecipe,
};
use crate::{Error, Result};

/// In seconds. By then, all has come that a recording's window is measured amid.
const USUAL_DELAY: f64 = CONTEXT_SECONDS + 1.0;

/// Holds the signals' last minutes, and measures a window amid them as a recording's is measured.
pub(crate) struct LiveAutonomic {
    set: Autonomic,
    signals: Vec<HeldSignal>,
    acceleration: Arc<Acceleration>,
    delay: f64,
    baseline: Period,
    in_baseline: Option<Measures>,
}

struct HeldSignal {
    kind: Kind,
    sensor: Sensor,
    samples: Vec<f64>,
    forgotten: u64,
}

impl HeldSignal {
    /// The number of the first sample that bears on a window with this `start`.
    fn first_for(&self, start: f64) -> u64 {
        let past = match self.kind {
            Kind::Ppg => LivePolarity::SECONDS,
            Kind::Eda => STILL_SECONDS,
            _ => CONTEXT_SECONDS,
        };
        ((start - past) * self.sensor.fs) as u64
    }

    /// A window with its past, and with what is sure to have come `delay` seconds after it.
    fn around(&self, [start, end]: Period, delay: f64) -> Result<RecordedSignal<'_>> {
        let fs = self.sensor.fs;
        let window_end = nearest_sample(start * fs) as u64 + length_of(end - start, fs)? as u64;
        // The row has the fastest signal's times, which can be a sample off this one's.
        let after = ((delay * fs) as u64).saturating_sub(1);
        let [first, end] = [self.first_for(start), window_end + after]
            .map(|number| (number.saturating_sub(self.forgotten) as usize).min(self.samples.len()));
        Ok(RecordedSignal {
            kind: self.kind,
            samples: &self.samples[first..end],
            start: (self.forgotten + first as u64) as f64 / fs,
            sensor: self.sensor.clone(),
        })
    }

    fn forget_before(&mut self, start: f64) {
        let count = self.first_for(start).saturating_sub(self.forgotten) as usize;
        let count = count.min(self.samples.len());
        // Moving the rest each time would be quadratic for a signal that is far ahead.
        if 2 * count >= self.samples.len() {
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
        let least = *MEASURES.seconds.start();
        if baseline[1] - baseline[0] < least {
            let [start, end] = baseline.map(rounded);
            return Err(Error::Unfit(format!(
                "the baseline, {start} to {end} s, is too short: autonomic needs {least} s"
            )));
        }
        let held = |(signal, sensor): (&SignalRecipe, &Sensor)| {
            let unknown = || Error::parameter("a signal of autonomic", "of a kind", &signal.name);
            let kind = signal.kind.ok_or_else(unknown)?;
            Ok(HeldSignal { kind, sensor: sensor.clone(), samples: Vec::new(), forgotten: 0 })
        };
        // `HeldSignal::around` needs a sample to spare.
        let longest_step = sensors.iter().map(|sensor| sensor.fs.recip()).fold(0.0, f64::max);
        let delay = delay.unwrap_or(USUAL_DELAY);
        Ok(Some(Self {
            set: Autonomic::new(settings)?,
            signals: recipe.signals.iter().zip(sensors).map(held).collect::<Result<_>>()?,
            acceleration: Arc::default(),
            delay: if delay >= 0.0 { delay.max(1.5 * longest_step) } else { delay },
            baseline,
            in_baseline: None,
        }))
    }

    /// The seconds that each signal must have gone on after a window, before it is measured.
    pub(crate) fn delay(&self) -> f64 {
        self.delay
    }

    /// The number of a row's features.
    pub(crate) fn width(&self) -> usize {
        self.set.columns.len()
    }

    /// Takes the next samples of the signal with this number.
    pub(crate) fn push(&mut self, signal: usize, samples: &[f64]) -> Result<()> {
        try_extend(&mut self.signals[signal].samples, samples.iter().copied())
    }

    /// What a PPG's pulse is held against.
    pub(crate) fn acceleration(&mut self) -> &mut Acceleration {
        Arc::make_mut(&mut self.acceleration)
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
            self.in_baseline = Some(self.measure(self.baseline, options)?);
        }
        row.clear();
        let needed_from = if let Some(baseline) = &self.in_baseline {
            let state = self.measure(window, options)?;
            row.extend(row_of(&self.set.columns, baseline, &state));
            for (quality, measured) in qualities.iter_mut().zip(state.qualities) {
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
        self.acceleration().forget_before(needed_from - CONTEXT_SECONDS);
        Ok(self.in_baseline.is_some())
    }

    fn measure(&self, span: Period, options: &Options) -> Result<Measures> {
        let signals = self.signals.iter().map(|signal| signal.around(span, self.delay));
        let signals = signals.collect::<Result<Vec<_>>>()?;
        let mut survey = self.set.survey(&signals, Flagging::Blank, options)?;
        if !self.acceleration.axes.is_empty() {
            survey.set_acceleration(&self.acceleration);
        }
        let samples: Vec<_> = signals.iter().map(|signal| signal.samples).collect();
        parallel::on_this_thread(options, |watch| {
            survey.measure(&samples, span, &mut Memory::default(), watch)
        })
    }
}
