//! The autonomic features of signals that arrive piece by piece, against a baseline in their past.

use std::sync::Arc;

use super::measures::{CONTEXT_SECONDS, Measures, Memory};
use super::{Autonomic, MEASURES, Period, RecordedSignal, row_of};
use crate::engine::error::rounded;
use crate::engine::feature::Kind;
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::quality::Quality;
use crate::engine::scratch::try_extend;
use crate::families::cardiac::LivePolarity;
use crate::processing::checks::STILL_SECONDS;
use crate::processing::grid::{length_of, nearest_sample};
use crate::processing::{Acceleration, Flagging, Sensor};
use crate::{Error, Result};

/// Holds the signals' last minutes, and measures a window amid them as a recording's is measured.
pub(crate) struct LiveAutonomic {
    set: Autonomic,
    signals: Vec<HeldSignal>,
    acceleration: Arc<Acceleration>,
    /// The seconds after a window that have come when it is measured.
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
    pub(crate) fn new(
        set: Autonomic,
        signals: impl Iterator<Item = (Kind, Sensor)>,
        baseline: Period,
        delay: f64,
    ) -> Result<Self> {
        let least = *MEASURES.seconds.start();
        if baseline[1] - baseline[0] < least {
            let [start, end] = baseline.map(rounded);
            return Err(Error::Unfit(format!(
                "the baseline, {start} to {end} s, is too short: autonomic needs {least} s"
            )));
        }
        let held = |(kind, sensor)| HeldSignal { kind, sensor, samples: Vec::new(), forgotten: 0 };
        Ok(Self {
            set,
            signals: signals.map(held).collect(),
            acceleration: Arc::default(),
            delay,
            baseline,
            in_baseline: None,
        })
    }

    /// Takes the next samples of the signal with this number.
    pub(crate) fn push(&mut self, signal: usize, samples: &[f64]) -> Result<()> {
        try_extend(&mut self.signals[signal].samples, samples.iter().copied())
    }

    /// What a PPG's pulse is held against.
    pub(crate) fn acceleration(&mut self) -> &mut Acceleration {
        Arc::make_mut(&mut self.acceleration)
    }

    /// The row of the next window, and each signal's quality there and then in the baseline. A
    /// window that ends before the baseline does has none.
    pub(crate) fn row(
        &mut self,
        window: Period,
        options: &Options,
    ) -> Result<Option<(Vec<f64>, Vec<Quality>)>> {
        if self.in_baseline.is_none() && window[1] >= self.baseline[1] {
            self.in_baseline = Some(self.measure(self.baseline, options)?);
        }
        let mut row = None;
        let mut needed_from = window[0].min(self.baseline[0]);
        if let Some(baseline) = &self.in_baseline {
            let state = self.measure(window, options)?;
            let values = row_of(&self.set.columns, baseline, &state).collect();
            row = Some((values, [&state.qualities[..], &baseline.qualities].concat()));
            needed_from = window[0];
        }
        self.signals.iter_mut().for_each(|signal| signal.forget_before(needed_from));
        self.acceleration().forget_before(needed_from - CONTEXT_SECONDS);
        Ok(row)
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
