//! Several live signals on one grid, and their calibration: the input of a stored model.

use super::autonomic::LiveAutonomic;
use super::pace::{Now, Pace, Placement};
use super::{ModelInput, Processor, Recipe, Rest, Rows, Sensor, Stream};
use crate::engine::options::Options;
use crate::engine::quality::Quality;
use crate::engine::room::reserve;
use crate::engine::scratch::try_extend;
use crate::{Error, Result};

/// The windows by which one signal may run ahead of another.
const MOST_WAITING: usize = 100_000;
/// By default, the seconds that a signal may be silent before it counts as stopped.
pub const WAIT: f64 = 10.0;
/// What stands in for a stopped sensor's samples, a piece at a time.
static LOST: [f64; 1024] = [f64::NAN; 1024];

/// One subject's signals. All must start at the same moment, and each can come at its own pace.
///
/// A signal has stopped if it sends nothing while others go on for [`WAIT`] seconds, and for 16
/// pushes. Its windows are then `MISSING`, and when it sends again, its newest sample is taken to be of the present.
pub struct Session {
    signals: Vec<QueuedSignal>,
    /// The signal whose times a row has.
    fastest: usize,
    /// The acceleration that a PPG waits for.
    axes: Option<QueuedAxes>,
    /// If the recipe has that set, it gives the features, and the streams only keep the time.
    autonomic: Option<LiveAutonomic>,
    wait: f64,
    /// Without a model or a calibration, the rows stay as a table has them.
    input: Option<ModelInput>,
    rest: Option<Rest>,
    width: usize,
    row: Vec<f64>,
    qualities: Vec<Quality>,
    is_usable: Vec<bool>,
    rows_given: u64,
    has_warned_of_length: bool,
}

struct QueuedSignal {
    title: String,
    stream: Stream,
    pace: Pace,
    /// Its rows, of which those before `taken` have been given.
    rows: Rows,
    taken: usize,
}

struct QueuedAxes {
    pace: Pace,
    /// The samples since the last push.
    samples: [Vec<f64>; 3],
}

impl QueuedSignal {
    fn waiting(&self) -> usize {
        self.rows.len() - self.taken
    }
}

/// The rows of a [`Session`].
#[derive(Clone, Debug, Default)]
pub struct SessionRows {
    /// The signals' features side by side, calibrated, and NaN for a signal that a model may not use.
    /// A model may predict from a row that is not all NaN. A row's quality has the bits of every
    /// signal, or is `NO_FEATURES` or `CALIBRATING`.
    pub rows: Rows,
    /// Each signal's own quality, one row after another. For `autonomic`, a row's are followed by
    /// those in its baseline.
    pub by_signal: Vec<Quality>,
}

impl SessionRows {
    /// Removes all rows, and keeps their memory for the next.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.by_signal.clear();
    }

    /// Each signal's quality in one row.
    pub fn by_signal_in(&self, row: usize) -> &[Quality] {
        let count = self.by_signal.len() / self.rows.len();
        &self.by_signal[row * count..][..count]
    }

    /// Removes so many rows from the start.
    pub fn remove_first(&mut self, count: usize) {
        let per_row = self.by_signal.len().checked_div(self.rows.len()).unwrap_or(0);
        self.by_signal.drain(..count * per_row);
        self.rows.remove(0..count);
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
        if recipe.needs_rest() != rest.is_some() {
            let message = "a rest must be given if the recipe calibrates on one or has one as its \
                baseline, and only then";
            return Err(Error::Unfit(message.into()));
        }
        if let Some(Rest(times @ [start, end])) = rest
            && !(start < end && start.is_finite() && end.is_finite())
        {
            return Err(Error::parameter("rest", "a start and a later end in seconds", times));
        }
        let autonomic = LiveAutonomic::of(recipe, sensors, delay, rest)?;
        let delay = autonomic.as_ref().map(LiveAutonomic::delay).or(delay);
        let mut signals = Vec::new();
        for (number, (signal, sensor)) in recipe.signals.iter().zip(sensors).enumerate() {
            let stream = Processor::new(recipe, number, sensor)?.into_stream(delay)?;
            let mut rows = Rows::default();
            // Rows that were given stay until they are half of all.
            rows.reserve(2 * stream.backlog(), stream.columns().concat().len());
            signals.push(QueuedSignal {
                title: signal.title(),
                stream,
                pace: Pace::new(sensor.fs),
                rows,
                taken: 0,
            });
        }
        let widths = match &autonomic {
            Some(autonomic) => vec![autonomic.width()],
            None => signals.iter().map(|signal| signal.stream.width()).collect(),
        };
        let width = widths.iter().sum();
        let is_for_model = !recipe.columns.is_empty() || recipe.calibration.is_some();
        let input = ModelInput::new(&widths, recipe.fallback, recipe.calibration.as_ref())?;
        let fastest = (0..sensors.len()).min_by(|&a, &b| sensors[b].fs.total_cmp(&sensors[a].fs));
        Ok(Self {
            signals,
            fastest: fastest.unwrap_or_default(),
            axes: None,
            autonomic,
            wait: WAIT,
            input: is_for_model.then_some(input),
            rest,
            width,
            row: Vec::with_capacity(width),
            qualities: Vec::with_capacity(sensors.len()),
            is_usable: Vec::with_capacity(widths.len()),
            rows_given: 0,
            has_warned_of_length: false,
        })
    }

    /// With other seconds than [`WAIT`]. With infinity, no signal ever counts as stopped.
    pub fn with_wait(self, wait: f64) -> Result<Self> {
        if wait > 0.0 {
            Ok(Self { wait, ..self })
        } else {
            Err(Error::parameter("wait", "above 0", wait))
        }
    }

    /// Each signal's stream.
    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.signals.iter().map(|signal| &signal.stream)
    }

    /// The number of a row's features.
    pub fn width(&self) -> usize {
        self.width
    }

    /// No rows, but room for as many as come at once when a sensor counts as stopped.
    pub fn empty_rows(&self) -> SessionRows {
        let count = self.signals[self.fastest].stream.backlog();
        let mut out = SessionRows::default();
        out.rows.reserve(count, self.width);
        // For `autonomic`, each signal has two.
        reserve(&mut out.by_signal, 2 * self.signals.len() * count);
        out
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
        if self.axes.is_none() && self.streams().any(|stream| stream.processor().checks_motion()) {
            self.signals
                .iter_mut()
                .try_for_each(|signal| signal.stream.expect_acceleration(sensor))?;
            if let Some(autonomic) = &mut self.autonomic {
                autonomic.expect_acceleration(sensor)?;
            }
            self.axes =
                Some(QueuedAxes { pace: Pace::new(sensor.fs), samples: Default::default() });
        }
        Ok(())
    }

    /// Takes each axis's next samples. The next [`push`](Self::push) adds the rows that waited.
    pub fn push_acceleration(&mut self, axes: [&[f64]; 3]) -> Result<()> {
        let queues = self.axes.iter_mut().flat_map(|queued| &mut queued.samples);
        queues.zip(axes).try_for_each(|(queue, samples)| try_extend(queue, samples.iter().copied()))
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
        self.push_each(|signal| samples[signal], options, out)
    }

    /// The same with the samples of each signal by its number, which needs no list.
    pub fn push_each<'a>(
        &mut self,
        samples_of: impl Fn(usize) -> &'a [f64],
        options: &Options,
        out: &mut SessionRows,
    ) -> Result<()> {
        let samples = (0..self.signals.len()).map(&samples_of);
        let mut pushed =
            self.signals.iter().zip(samples.clone()).filter(|(_, samples)| !samples.is_empty());
        if pushed.any(|(signal, _)| signal.waiting() > MOST_WAITING)
            && let Some(slow) = self.signals.iter().min_by_key(|signal| signal.waiting())
        {
            let slow = &slow.title;
            let message =
                format!("{slow} is 100,000 windows behind: push NaN for what it has lost");
            return Err(Error::Unfit(message));
        }
        let signals =
            self.signals.iter().zip(samples.clone()).map(|(signal, new)| (&signal.pace, new.len()));
        let axes = self.axes.iter().map(|axes| (&axes.pace, axes.samples[0].len()));
        let now = Now::of(signals.chain(axes));
        self.pass_on_axes(now)?;
        for (number, (QueuedSignal { stream, pace, rows, .. }, samples)) in
            self.signals.iter_mut().zip(samples).enumerate()
        {
            let Placement { lost, late } = pace.place(samples.len(), now, self.wait);
            let mut pieces = pieces_of_nan(lost).chain([&samples[late..]]);
            let outcome = pieces.try_for_each(|piece| {
                let seen = stream.samples_seen();
                let outcome = stream.push(piece, options, rows);
                if let Some(autonomic) = &mut self.autonomic {
                    autonomic.push(number, &piece[..(stream.samples_seen() - seen) as usize])?;
                }
                outcome
            });
            pace.samples = stream.samples_seen();
            outcome?;
        }
        self.add_rows(options, out)
    }

    /// Hands the streams the acceleration that has come, or NaN in its place if it has stopped.
    fn pass_on_axes(&mut self, now: Now) -> Result<()> {
        let Some(QueuedAxes { pace, samples }) = &mut self.axes else { return Ok(()) };
        let Placement { lost, late } = pace.place(samples[0].len(), now, self.wait);
        let timely = samples.each_ref().map(|axis| axis.get(late..).unwrap_or_default());
        for axes in pieces_of_nan(lost).map(|piece| [piece; 3]).chain([timely]) {
            self.signals.iter_mut().try_for_each(|signal| signal.stream.push_acceleration(axes))?;
            if let Some(autonomic) = &mut self.autonomic {
                autonomic.push_acceleration(axes)?;
            }
            pace.samples += axes[0].len() as u64;
        }
        samples.iter_mut().for_each(Vec::clear);
        Ok(())
    }

    /// Adds the rows that still wait for their delay, as the signals end here.
    pub fn flush(&mut self, options: &Options, out: &mut SessionRows) -> Result<()> {
        let now = Now::of(self.signals.iter().map(|signal| (&signal.pace, 0)));
        self.signals.iter_mut().for_each(|signal| signal.pace.end(now, self.wait));
        self.push_each(|_| &[], options, out)?;
        for signal in &mut self.signals {
            signal.stream.flush(options, &mut signal.rows)?;
        }
        self.add_rows(options, out)
    }

    fn add_rows(&mut self, options: &Options, out: &mut SessionRows) -> Result<()> {
        while self.signals.iter().all(|signal| signal.waiting() > 0) {
            let QueuedSignal { rows: clock, taken, .. } = &self.signals[self.fastest];
            let times = [clock.start_s[*taken], clock.end_s[*taken]];
            self.row.clear();
            self.qualities.clear();
            for QueuedSignal { rows, taken, pace, .. } in &mut self.signals {
                let is_missing = pace.was_stopped_in([rows.start_s[*taken], rows.end_s[*taken]]);
                let of_signal = if is_missing { Quality::MISSING } else { rows.quality[*taken] };
                self.row.extend_from_slice(rows.row(*taken));
                self.qualities.push(of_signal);
                *taken += 1;
            }
            if let Some(axes) = &mut self.axes {
                axes.pace.forget_before(times[0]);
            }
            let cause = self.prepare_row(times, options)?;
            try_extend(&mut out.by_signal, self.qualities.iter().copied())?;
            let quality = cause.unwrap_or_else(|| self.qualities.iter().copied().collect());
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

    /// Makes the row a model's input. If nothing remains of usable signals, it gives the cause.
    fn prepare_row(&mut self, times: [f64; 2], options: &Options) -> Result<Option<Quality>> {
        self.is_usable.clear();
        if let Some(autonomic) = &mut self.autonomic {
            if !autonomic.measure_row(times, &mut self.row, &mut self.qualities, options)? {
                return Ok(Some(Quality::CALIBRATING));
            }
            // A flagged signal's measures are NaN already, as they were in training.
            self.is_usable.push(true);
        } else {
            self.is_usable.extend(self.qualities.iter().map(|quality| quality.is_predictable()));
        }
        let may_teach = self.rest.is_none_or(|rest| rest.holds(times));
        let Some(input) = &mut self.input else { return Ok(None) };
        Ok(input.prepare(&mut self.row, &self.is_usable, times, may_teach))
    }
}

/// So many NaN.
fn pieces_of_nan<'a>(count: u64) -> impl Iterator<Item = &'a [f64]> {
    (0..count).step_by(LOST.len()).map(move |done| &LOST[..LOST.len().min((count - done) as usize)])
}
