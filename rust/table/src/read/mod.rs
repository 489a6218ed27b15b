//! From a table's columns to recordings: signals on an even grid, events, or beat intervals.

mod intervals;
pub(crate) mod roles;
mod signals;
mod subjects;
pub(crate) mod timestamps;
mod unnamed_clock;

use painfeat_core::processing::RATE_TOLERANCE;
pub use timestamps::StartTime;

use crate::columns::{Columns, Request};
use crate::message::quoted;
use crate::names::Channel;
use crate::text::header::in_hertz;
use crate::text::layout::{Preview, find_layout, middle_rows};
use crate::text::rows::Text;
use crate::{Events, Intervals, ReadOptions, Result, TimeUnit};
use roles::Roles;
use timestamps::Timestamps;

/// One channel's samples.
pub struct Signal {
    /// Its name, and the unit that its file states.
    pub channel: Channel,
    /// The samples, with NaN in the gaps.
    pub values: Vec<f64>,
    /// Their rate in Hz.
    pub fs: f64,
    /// The seconds from the recording's start to the first of them.
    pub start: f64,
    /// The lowest and the highest value that its device can give, if the file tells.
    pub limits: Option<(f64, f64)>,
}

impl Signal {
    /// One that starts with its recording, and has no known limits.
    pub(crate) fn new(channel: Channel, mut values: Vec<f64>, fs: f64) -> Self {
        values.shrink_to_fit();
        Self { channel, values, fs, start: 0.0, limits: None }
    }
}

/// What a file holds of one subject.
#[derive(Default)]
pub struct Recording {
    /// Empty if the table has no column of subjects.
    pub subject: String,
    /// Its signals.
    pub signals: Vec<Signal>,
    /// The events of each column of marks.
    pub events: Vec<Events>,
    /// The intervals between beats, in a table that holds those in place of samples.
    pub intervals: Option<Intervals>,
    /// What was wrong with the table, and what was done about it.
    pub notes: Vec<String>,
    /// When the first sample was taken, if the time column tells.
    pub start_time: Option<StartTime>,
}

/// Reads a table of text. `titles` name the columns of one that has no header.
pub fn read_text(
    text: Text<impl Iterator<Item = Result<String>>>,
    titles: Option<&[String]>,
    options: &ReadOptions,
) -> Result<Vec<Recording>> {
    let sample = middle_rows(&text.start);
    let (mut layout, preview) = find_layout(&text.start, &sample, titles.map(<[_]>::len), options)?;
    let channels = match titles {
        Some(titles) => titles.iter().map(|title| Channel::new(title, "")).collect(),
        None => preview.channels()?,
    };
    let table = Table::new(&preview, channels, options)?;
    // AcqKnowledge gives each channel's number of samples in a row without a time.
    let first_row = text.start.lines().nth(layout.header_lines).unwrap_or_default();
    let is_acqknowledges =
        table.roles.channels.last().is_some_and(|last| last.name.starts_with("CH"));
    if is_acqknowledges && first_row.starts_with(layout.delimited("").1) {
        layout.header_lines += 1;
    }
    table.recordings(text.chunks(layout, 1, &table.request, &table.options))
}

/// A table whose columns have their roles. Its rows can come from text or from any other format.
pub struct Table {
    pub(crate) roles: Roles,
    request: Request,
    pub(crate) options: ReadOptions,
    /// The rates that its header states.
    header_rates: Vec<f64>,
}

impl Table {
    /// Gives each column its role, by its title and its first cells.
    pub fn of_preview(preview: &Preview, options: &ReadOptions) -> Result<Self> {
        Self::new(preview, preview.channels()?, options)
    }

    pub(crate) fn new(
        preview: &Preview,
        channels: Vec<Channel>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let roles = Roles::new(preview, channels, options)?;
        let header_rates = preview.stated_rates();
        let mut options = options.clone();
        // Beside a named clock, a header can give the device's rate and not the export's.
        if !header_rates.is_empty() && roles.clock.is_none_or(|clock| !clock.is_named) {
            let agrees =
                |fs: f64| header_rates.iter().any(|rate| (rate - fs).abs() <= RATE_TOLERANCE * fs);
            match (options.fs, &header_rates[..]) {
                (Some(fs), _) if !agrees(fs) => {
                    refuse!(
                        "fs is {}, but its header says {}",
                        in_hertz(&[fs]),
                        in_hertz(&header_rates)
                    )
                }
                (None, &[rate]) => options.fs = Some(rate),
                _ => {}
            }
        }
        Ok(Self { request: roles.request(), roles, options, header_rates })
    }

    /// The columns that its recordings need.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Reads no more than these signals, the clock and the runs. `optional` ones may hold words.
    pub(crate) fn narrow(&mut self, signals: Vec<usize>, optional: Vec<usize>) {
        let Roles { channels, clock, runs, notes, .. } = std::mem::take(&mut self.roles);
        self.roles =
            Roles { channels, clock, runs, notes, signals, unasked: optional, ..Roles::default() };
        self.request = self.roles.request();
    }

    /// Each subject's recording, from the chunks of its [`request`](Self::request).
    pub fn recordings(
        &self,
        chunks: impl Iterator<Item = Result<Columns>>,
    ) -> Result<Vec<Recording>> {
        let mut recordings = match self.roles.intervals {
            Some(place) => self.read_intervals(place, chunks)?,
            None => self.read_signals(chunks)?,
        };
        for recording in &mut recordings {
            recording.notes.splice(..0, self.roles.notes.iter().cloned());
        }
        Ok(recordings)
    }

    /// The name of the column at a place.
    pub(crate) fn name(&self, place: usize) -> &str {
        &self.roles.channels[place].name
    }

    /// The unit of its time column, if that is known.
    pub(crate) fn time_unit(&self) -> Result<Option<TimeUnit>> {
        match self.roles.clock {
            None => Ok(None),
            Some(clock) if clock.is_text => Ok(Some(TimeUnit::S)),
            Some(_) if self.options.time_unit.is_some() => Ok(self.options.time_unit),
            Some(clock) => self.roles.channels[clock.place].time_unit(self.options.interface),
        }
    }

    /// No rows of the columns that remain of a chunk when its times are taken.
    fn without_clock(&self) -> Columns {
        let mut columns = Columns::empty(&self.request);
        match self.roles.clock {
            Some(clock) if clock.is_text => drop(columns.texts.pop()),
            Some(_) => drop(columns.numbers.pop()),
            None => {}
        }
        columns
    }

    /// Takes the time column out of a chunk, as numbers. Without one, there are none.
    pub(crate) fn take_times(
        &self,
        chunk: &mut Columns,
        stamps: &mut Timestamps,
    ) -> Result<Vec<f64>> {
        let Some(clock) = self.roles.clock else { return Ok(Vec::new()) };
        if !clock.is_text {
            return Ok(chunk.numbers.pop().unwrap_or_default());
        }
        let mut times = Vec::with_capacity(chunk.rows);
        for (rows, cell) in chunk.texts.pop().unwrap_or_default().spans(chunk.rows) {
            let Some(seconds) = stamps.seconds(cell) else {
                let [fs, time] =
                    ["fs", "time"].map(|keyword| self.options.interface.setting(keyword));
                refuse!(
                    "line {}, column {}: {} is not a number, an ISO date or hh:mm:ss. To go by {fs} \
                     alone, set {time} to an empty name",
                    chunk.lines.of(rows.start),
                    quoted(self.name(clock.place)),
                    quoted(cell)
                );
            };
            times.resize(rows.end, seconds);
        }
        Ok(times)
    }
}
