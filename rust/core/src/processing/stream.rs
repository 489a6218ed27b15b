//! The rows of a signal that arrives piece by piece.

use std::collections::VecDeque;

use super::checks::STILL_SECONDS;
use super::grid::{length_of, nearest_sample, step_of};
use super::stages::{Memory, Record, Task};
use super::{Acceleration, Flagging, Processor, Rows, Sensor, arm_rhythm};
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::room::Room;
use crate::engine::watch::{STRETCH, Watch};
use crate::families::cardiac::LivePolarity;
use crate::families::eda::artefacts::LiveRecord;
use crate::plan::Layout;
use crate::{Error, Result};

/// By then, in seconds, no later sample can mark one of EDA as an artefact.
const SETTLING_SECONDS: f64 = 4.0;
/// There is room from the start for signals that are so many seconds apart.
pub(super) const BACKLOG_SECONDS: f64 = 30.0;
/// The most samples that a stream with flags holds.
const MOST_HELD: usize = 1 << 27;

/// Cuts a live signal into sliding windows, and gives each one's row when it falls due.
///
/// A window is judged amid the samples that had come by then, so no row depends on how they arrive.
/// Memory does not grow with time. Once it has measured a usable window, a push allocates nothing
/// but the room for its rows, unless the acceleration lags by over half a minute.
pub struct Stream {
    processor: Processor,
    layout: Layout,
    delay: f64,
    /// In samples: a window, the step to the next, and the surroundings that it is judged in.
    length: usize,
    step: f64,
    before: usize,
    after: usize,
    /// The last samples that were pushed, with room for more than are needed.
    recent: Vec<f64>,
    samples_seen: u64,
    windows_done: u64,
    marks: Option<LiveRecord>,
    polarity: Option<LivePolarity>,
    /// That of a PPG's arm, and the PPG's samples that it has not yet reached.
    acceleration: Option<Acceleration>,
    ahead: VecDeque<f64>,
    without_acceleration: u64,
    memory: Memory,
    row: Vec<f64>,
    has_checked_unit: bool,
    has_warned_of_length: bool,
}

/// The room for so many samples. Those that are needed are moved to its start whenever it is full,
/// so less slack takes more time.
fn with_slack(needed: usize) -> usize {
    needed.saturating_add(needed.min(1 << 15).max(needed / 8))
}

impl Processor {
    /// A stream whose windows fall due `delay` seconds after their end. By default that is 4 for
    /// EDA, whose artefacts are known by then, and 0 for other signals.
    pub fn into_stream(self, delay: Option<f64>) -> Result<Stream> {
        let fs = self.fs;
        let window = self.sliding_window()?;
        let hop = self.hop.unwrap_or(window);
        let (step, length) = (step_of(hop, fs)?, length_of(window, fs)?);
        let delay = delay.unwrap_or(if self.rules.is_some() { SETTLING_SECONDS } else { 0.0 });
        if !(delay >= 0.0 && delay.is_finite()) {
            return Err(Error::parameter("delay", "at least 0 and finite", delay));
        }
        let is_checked = self.flagging != Flagging::Off;
        let past = match self.invert {
            None => LivePolarity::SECONDS,
            Some(_) if is_checked && self.checks.is_conductance => STILL_SECONDS,
            Some(_) if self.checks_motion() => arm_rhythm::SPAN,
            Some(_) => 0.0,
        };
        let (before, after) = ((past * fs).ceil() as usize, (delay * fs) as usize);
        let held = before.saturating_add(length).saturating_add(after);
        if is_checked && held > MOST_HELD {
            return Err(Error::Unfit(
                "window and delay may hold 134,217,728 samples together".into(),
            ));
        }
        let mut recent = Vec::new();
        let len = with_slack(held);
        recent.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { len })?;
        let layout = self.layout(length)?;
        // A stream can end after its first window, which is then all of the record.
        for part in self.plan.parts.iter().filter(|part| part.extractor().is_none()) {
            let name = part.family.name;
            let fewest = *part.family.lengths_at(fs)?.start();
            if length < fewest {
                let expected = format!("at least {:?} s for {name}", fewest as f64 / fs);
                return Err(Error::parameter("window", expected, window));
            }
        }
        // What comes between two windows is marked before the old marks go.
        let room = Room::new(held.saturating_add(step as usize), fs);
        Ok(Stream {
            delay,
            length,
            step,
            before,
            after,
            recent,
            samples_seen: 0,
            windows_done: 0,
            marks: self.rules.map(|_| LiveRecord::new(room)).transpose()?,
            polarity: self.invert.is_none().then(|| LivePolarity::new(room)).transpose()?,
            acceleration: None,
            ahead: VecDeque::new(),
            without_acceleration: 0,
            memory: self.live_memory(length),
            row: vec![f64::NAN; layout.width],
            has_checked_unit: false,
            has_warned_of_length: false,
            layout,
            processor: self,
        })
    }
}

impl Stream {
    /// What it runs.
    pub fn processor(&self) -> &Processor {
        &self.processor
    }

    /// Each set's names for its columns.
    pub fn columns(&self) -> Vec<Vec<String>> {
        self.processor.columns(self.length)
    }

    /// The number of a row's features.
    pub fn width(&self) -> usize {
        self.layout.width
    }

    /// The seconds from a window's end to its row.
    pub fn delay(&self) -> f64 {
        self.delay
    }

    /// How many rows fall due within [`BACKLOG_SECONDS`].
    pub(super) fn backlog(&self) -> usize {
        (Room::of_seconds(BACKLOG_SECONDS, self.processor.fs).samples as f64 / self.step) as usize
            + 2
    }

    /// How many samples have been taken in.
    pub fn samples_seen(&self) -> u64 {
        self.samples_seen + self.ahead.len() as u64
    }

    /// How many of its rows had a pulse, and no acceleration that [covers](Acceleration::covers) it.
    pub fn without_acceleration(&self) -> u64 {
        self.without_acceleration
    }

    /// From now on, a PPG's rows wait for three axes of acceleration, which start when it did.
    ///
    /// It does nothing if they are expected already, or unless the processor
    /// [checks motion](Processor::checks_motion).
    pub fn expect_acceleration(&mut self, sensor: &Sensor) -> Result<()> {
        if self.processor.checks_motion() && self.acceleration.is_none() {
            let fs = self.processor.fs;
            let until_due = (self.length as f64 + self.step) / fs + self.delay;
            let acceleration = self.acceleration.insert(Acceleration::awaited(sensor)?);
            acceleration.reserve(arm_rhythm::SPAN + until_due + BACKLOG_SECONDS);
            self.ahead.try_reserve(Room::of_seconds(BACKLOG_SECONDS, fs).samples).ok();
        }
        Ok(())
    }

    /// Takes each axis's next samples, if they are expected. The next [`push`](Self::push), which
    /// can be empty, adds the rows that waited for them.
    pub fn push_acceleration(&mut self, axes: [&[f64]; 3]) -> Result<()> {
        let next_start = self.next_first() as f64 / self.processor.fs;
        let Some(acceleration) = &mut self.acceleration else { return Ok(()) };
        // A short window is judged with the beats before it, whose first foot can be earlier still.
        acceleration.forget_before(next_start - arm_rhythm::SPAN);
        acceleration.extend(axes)
    }

    /// Takes the next samples, with NaN for each that was lost, and adds the rows that fall due.
    ///
    /// After an error the stream goes on from [`samples_seen`](Self::samples_seen), without the
    /// window that failed.
    pub fn push(&mut self, samples: &[f64], options: &Options, rows: &mut Rows) -> Result<()> {
        let Some(acceleration) = &self.acceleration else {
            return self.take(samples, options, rows);
        };
        if self.ahead.len() > MOST_HELD && !samples.is_empty() {
            let message =
                "the acceleration is 134,217,728 samples behind: push NaN for what it has lost";
            return Err(Error::Unfit(message.into()));
        }
        let len = self.ahead.len() + samples.len();
        self.ahead.try_reserve(samples.len()).map_err(|_| Error::OutOfMemory { len })?;
        self.ahead.extend(samples);
        let reached = nearest_sample(acceleration.end() * self.processor.fs) as u64;
        self.take_from_ahead(reached, options, rows)
    }

    /// Takes in the samples that were ahead of the acceleration, up to the one of this number.
    fn take_from_ahead(&mut self, end: u64, options: &Options, rows: &mut Rows) -> Result<()> {
        let mut ahead = std::mem::take(&mut self.ahead);
        let first = self.samples_seen;
        let count = end.saturating_sub(first).min(ahead.len() as u64) as usize;
        let outcome = self.take(&ahead.make_contiguous()[..count], options, rows);
        ahead.drain(..(self.samples_seen - first) as usize);
        self.ahead = ahead;
        outcome
    }

    fn take(&mut self, mut samples: &[f64], options: &Options, rows: &mut Rows) -> Result<()> {
        parallel::on_this_thread(options, |watch| {
            loop {
                let due = self.next_first().saturating_add((self.length + self.after) as u64);
                let lacking = due.saturating_sub(self.samples_seen);
                let taken;
                (taken, samples) = samples.split_at(lacking.min(samples.len() as u64) as usize);
                for stretch in taken.chunks(16 * STRETCH) {
                    watch.tick(stretch.len())?;
                    self.hold(stretch);
                }
                if (taken.len() as u64) < lacking {
                    return Ok(());
                }
                self.add_next_row(rows, watch)?;
            }
        })
    }

    /// Adds the rows of the whole windows that still wait, as the signal ends here.
    pub fn flush(&mut self, options: &Options, rows: &mut Rows) -> Result<()> {
        if !self.ahead.is_empty() {
            self.take_from_ahead(u64::MAX, options, rows)?;
        }
        if let Some(marks) = &mut self.marks {
            marks.end();
        }
        parallel::on_this_thread(options, |watch| {
            while self.next_first().saturating_add(self.length as u64) <= self.samples_seen {
                self.add_next_row(rows, watch)?;
            }
            Ok(())
        })
    }

    fn next_first(&self) -> u64 {
        nearest_sample(self.step * self.windows_done as f64) as u64
    }

    fn hold(&mut self, samples: &[f64]) {
        if let Some(marks) = &mut self.marks {
            marks.push(samples);
        }
        self.samples_seen += samples.len() as u64;
        let needed = self.before + self.length + self.after;
        let samples = &samples[samples.len().saturating_sub(needed)..];
        if self.recent.len() + samples.len() > with_slack(needed) {
            self.recent.drain(..self.recent.len() + samples.len() - needed);
        }
        self.recent.extend_from_slice(samples);
    }

    fn add_next_row(&mut self, rows: &mut Rows, watch: &Watch) -> Result<()> {
        let first = self.next_first();
        let number = self.windows_done as usize;
        self.windows_done += 1;
        let Self { processor, layout, marks, polarity, memory, row, .. } = self;
        let oldest = first.saturating_sub(self.before as u64);
        let samples = &self.recent[self.recent.len() - (self.samples_seen - oldest) as usize..];
        let start = (first - oldest) as usize;
        let artefacts = marks.as_mut().map_or(&[][..], |marks| marks.spans(samples));
        let is_inverted = match polarity {
            Some(polarity) => polarity.is_inverted(samples, oldest, watch)?,
            None => processor.invert == Some(true),
        };
        let record = Record {
            samples,
            artefacts,
            corrections: Default::default(),
            is_inverted,
            studies: &[],
            acceleration: self.acceleration.as_ref(),
            start: oldest as f64 / processor.fs,
        };

        memory.judging.checks.forget_record();
        let task = Task { place: start..start + self.length, stimulus: None, row, samples: None };
        let outcome = processor.process(&record, task, layout, memory, watch);
        let quality = outcome.map_err(|error| error.at(number))?;
        if let Some(means) = memory.take_means().filter(|_| !self.has_checked_unit) {
            self.has_checked_unit = true;
            rows.wrong_unit = processor.plan.wrong_unit(means);
        }
        if !self.has_warned_of_length
            && let Some(warning) = processor.short_window_warning(layout, row, self.length)
        {
            self.has_warned_of_length = true;
            rows.short_windows = Some(warning);
        }
        let times = [first, first + self.length as u64].map(|sample| sample as f64 / processor.fs);
        let is_covered = record.acceleration.is_some_and(|axes| axes.covers(times));
        self.without_acceleration += u64::from(processor.checks_motion() && !is_covered);
        rows.push(times, quality, row)?;
        watch.tick(self.length)
    }
}
