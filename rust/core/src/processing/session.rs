//! Several live signals on one grid, and their calibration: the input of a stored model.

use super::{Calibration, Calibrator, Processor, Recipe, Rest, Rows, Sensor, Stream};
use crate::engine::options::Options;
use crate::engine::quality::Quality;
use crate::engine::scratch::try_extend;
use crate::{Error, Result};

/// The windows by which one signal may run ahead of another.
const MOST_WAITING: usize = 100_000;

/// One subject's signals. All must start at the same moment, and each can come at its own pace.
pub struct Session {
    signals: Vec<QueuedSignal>,
    /// The signal whose times a row has.
    fastest: usize,
    calibrator: Option<Calibrator>,
    rest: Option<Rest>,
    width: usize,
    row: Vec<f64>,
    rows_given: u64,
    has_warned_of_length: bool,
}

struct QueuedSignal {
    title: String,
    stream: Stream,
    /// Its rows, of which those before `taken` have been given.
    rows: Rows,
    taken: usize,
}

impl QueuedSignal {
    fn waiting(&self) -> usize {
        self.rows.len() - self.taken
    }
}

/// The rows of a [`Session`].
#[derive(Clone, Debug, Default)]
pub struct SessionRows {
    /// The signals' features side by side, calibrated. A row's quality has the bits of every signal,
    /// or is `NO_FEATURES` or `CALIBRATING`. A model may predict from one that
    /// [is predictable](Quality::is_predictable).
    pub rows: Rows,
    /// Each signal's own quality, one row after another.
    pub by_signal: Vec<Quality>,
}

impl SessionRows {
    /// Removes all rows, and keeps their memory for the next.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.by_signal.clear();
    }
}

impl Session {
    /// With a sensor for each of the recipe's signals. `delay` is as for
    /// [`Processor::into_stream`], and a calibration on a rest needs the times of that.
    pub fn new(
        recipe: &Recipe,
        sensors: &[Sensor],
        delay: Option<f64>,
        rest: Option<Rest>,
    ) -> Result<Self> {
        if sensors.is_empty() || sensors.len() != recipe.signals.len() {
            let expected =
                format!("one for each of the recipe's {} signal(s)", recipe.signals.len());
            return Err(Error::parameter("the sensors", expected, sensors.len()));
        }
        if matches!(recipe.calibration, Some(Calibration::Rest(..))) != rest.is_some() {
            let expected = "given if the recipe calibrates on a rest, and only then";
            return Err(Error::parameter("rest", expected, rest));
        }
        let mut signals = Vec::new();
        for (number, (signal, sensor)) in recipe.signals.iter().zip(sensors).enumerate() {
            let stream = Processor::new(recipe, number, sensor)?.into_stream(delay)?;
            signals.push(QueuedSignal {
                title: signal.title(),
                stream,
                rows: Rows::default(),
                taken: 0,
            });
        }
        let width = signals.iter().map(|signal| signal.stream.columns().concat().len()).sum();
        let calibrator = recipe.calibration.as_ref().map(|on| Calibrator::new(on, width));
        let fastest = (0..sensors.len()).min_by(|&a, &b| sensors[b].fs.total_cmp(&sensors[a].fs));
        Ok(Self {
            signals,
            fastest: fastest.unwrap_or_default(),
            calibrator: calibrator.transpose()?,
            rest,
            width,
            row: Vec::with_capacity(width),
            rows_given: 0,
            has_warned_of_length: false,
        })
    }

    /// Each signal's stream.
    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.signals.iter().map(|signal| &signal.stream)
    }

    /// The number of a row's features.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The seconds from a window's end to its row.
    pub fn delay(&self) -> f64 {
        self.streams().map(Stream::delay).fold(0.0, f64::max)
    }

    /// How many rows could not be checked for motion. See [`Stream::without_acceleration`].
    pub fn without_acceleration(&self) -> u64 {
        // A PPG can be ahead of the other signals.
        self.streams().map(Stream::without_acceleration).max().unwrap_or(0).min(self.rows_given)
    }

    /// From now on, the rows wait for the acceleration that a PPG's pulse is held against. See
    /// [`Stream::expect_acceleration`].
    pub fn expect_acceleration(&mut self, sensor: &Sensor) -> Result<()> {
        self.signals.iter_mut().try_for_each(|signal| signal.stream.expect_acceleration(sensor))
    }

    /// Takes each axis's next samples. The next [`push`](Self::push) adds the rows that waited.
    pub fn push_acceleration(&mut self, axes: [&[f64]; 3]) -> Result<()> {
        self.signals.iter_mut().try_for_each(|signal| signal.stream.push_acceleration(axes))
    }

    /// Takes each signal's next samples, which can be none, and adds the rows that all have reached.
    pub fn push(
        &mut self,
        samples: &[&[f64]],
        options: &Options,
        out: &mut SessionRows,
    ) -> Result<()> {
        if samples.len() != self.signals.len() {
            let expected = format!("given for each of {} signal(s)", self.signals.len());
            return Err(Error::parameter("the samples", expected, samples.len()));
        }
        let mut pushed =
            self.signals.iter().zip(samples).filter(|(_, samples)| !samples.is_empty());
        if pushed.any(|(signal, _)| signal.waiting() > MOST_WAITING)
            && let Some(slow) = self.signals.iter().min_by_key(|signal| signal.waiting())
        {
            let slow = &slow.title;
            let message =
                format!("{slow} is 100,000 windows behind: push NaN for what it has lost");
            return Err(Error::Unfit(message));
        }
        for (signal, samples) in self.signals.iter_mut().zip(samples) {
            signal.stream.push(samples, options, &mut signal.rows)?;
        }
        self.add_rows(out)
    }

    /// Adds the rows that still wait for their delay, as the signals end here.
    pub fn flush(&mut self, options: &Options, out: &mut SessionRows) -> Result<()> {
        for signal in &mut self.signals {
            signal.stream.flush(options, &mut signal.rows)?;
        }
        self.add_rows(out)
    }

    fn add_rows(&mut self, out: &mut SessionRows) -> Result<()> {
        while self.signals.iter().all(|signal| signal.waiting() > 0) {
            let QueuedSignal { rows: clock, taken, .. } = &self.signals[self.fastest];
            let times = [clock.start_s[*taken], clock.end_s[*taken]];
            let mut quality = Quality::OK;
            self.row.clear();
            for QueuedSignal { rows, taken, .. } in &mut self.signals {
                self.row.extend_from_slice(rows.row(*taken));
                try_extend(&mut out.by_signal, [rows.quality[*taken]])?;
                quality |= rows.quality[*taken];
                *taken += 1;
            }
            let quality = self.calibrate(times, quality);
            out.rows.push(times, quality, &self.row)?;
            self.rows_given += 1;
        }
        for signal in &mut self.signals {
            out.rows.wrong_unit = signal.rows.wrong_unit.take().or(out.rows.wrong_unit);
            if !self.has_warned_of_length && signal.rows.short_windows.is_some() {
                self.has_warned_of_length = true;
                out.rows.short_windows = signal.rows.short_windows.take();
            }
            // Moving the rest each time would be quadratic for a signal that is far ahead.
            if signal.taken >= signal.waiting() {
                signal.rows.remove(0..std::mem::take(&mut signal.taken));
            }
        }
        Ok(())
    }

    /// Calibrates the joined row if it is usable, and gives its quality.
    fn calibrate(&mut self, times: [f64; 2], quality: Quality) -> Quality {
        if !quality.is_predictable() {
            self.row.fill(f64::NAN);
            return quality;
        }
        if self.row.iter().all(|value| value.is_nan()) {
            return Quality::NO_FEATURES;
        }
        let is_rest = self.rest.is_some_and(|rest| rest.holds(times));
        let Some(calibrator) = &mut self.calibrator else { return quality };
        if calibrator.calibrate(&mut self.row, times, is_rest) {
            quality
        } else {
            Quality::CALIBRATING
        }
    }
}
