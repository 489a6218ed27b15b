//! Takes a folder's small tables from bytes to rows, as long as they are like one that is understood.
//!
//! Each is read as any table is, with its layout and its clock. What is saved is the caller's work
//! for each file: the choice of a signal, its sets and a processor.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use painfeat_core::processing::Windows;
use painfeat_core::processing::grid::{self, Placement};
use painfeat_core::{Options, Processor, Rows};

use crate::labels::spans::stamps_of;
use crate::{
    Channel, Conversion, Interface, ReadOptions, Recording, Signal, Span, SpanGrid, StartTime,
    StatedSpan, Timeline, read_plain_file,
};

/// The caller holds the rows of many files, so one with more features is left to it.
const MOST_VALUES: usize = 100_000;
/// Beside the reading of a larger file, the caller's work on it is nothing.
const MOST_BYTES: u64 = 1 << 20;
/// After so long, the caller gets a turn in which it can be stopped.
const LONGEST_RUN: Duration = Duration::from_millis(50);

/// A table of one signal, and how that was measured.
pub struct Precedent<'a> {
    /// The table.
    pub path: &'a Path,
    /// How it was read.
    pub options: &'a ReadOptions,
    /// The unit that its samples were measured in.
    pub unit: &'a str,
    /// What measured them.
    pub processor: &'a Processor,
    /// The features in a row.
    pub width: usize,
    /// The sliding windows' length in seconds. Without one, each span is a window.
    pub window: Option<f64>,
    /// The seconds from one start to the next, unless that is the same.
    pub hop: Option<f64>,
}

/// The rows of one table, and what else it tells.
pub struct MeasuredTable {
    /// Each span with its rows. There is at least one row in all.
    pub spans: Vec<(Span, Rows)>,
    /// The length of its signal.
    pub samples: usize,
    /// What was wrong with it, and what was done about that.
    pub notes: Vec<String>,
    /// When its first sample was taken, if its clock tells.
    pub start_time: Option<StartTime>,
}

/// All that the choice of a signal's sets and processor depends on.
#[derive(PartialEq)]
struct Sampling {
    stated: Channel,
    conversion: Conversion,
    unit: String,
    fs: f64,
}

impl Precedent<'_> {
    /// Measures the first of some tables, each in its labelled spans or else whole. It stops before
    /// one that is unlike the precedent or has any fault, so that the caller can deal with that one
    /// in full.
    pub fn measure(
        &self,
        tables: &[(PathBuf, Vec<StatedSpan>)],
        options: &Options,
    ) -> Vec<MeasuredTable> {
        let started = Instant::now();
        // If not, the caller has converted it as the kind that its sets take.
        let has_final_unit = |read: &Sampling| read.unit.is_empty() || read.unit == self.unit;
        let sampling = self.read(self.path).map(|(sampling, _)| sampling);
        let Some(sampling) = sampling.filter(has_final_unit) else {
            return Vec::new();
        };
        let in_time = tables.iter().take_while(|_| started.elapsed() < LONGEST_RUN);
        in_time
            .map_while(|(path, labels)| self.measure_one(path, labels, &sampling, options))
            .collect()
    }

    fn measure_one(
        &self,
        path: &Path,
        labels: &[StatedSpan],
        like: &Sampling,
        options: &Options,
    ) -> Option<MeasuredTable> {
        let (_, recording) = self.read(path).filter(|(sampling, _)| sampling == like)?;
        let Recording { mut signals, mut notes, start_time, .. } = recording;
        let Signal { mut values, fs, start, .. } = signals.pop()?;
        if like.conversion != Conversion::Unchanged {
            values.iter_mut().for_each(|sample| *sample = like.conversion.apply(*sample));
        }
        let signal = grid::Timeline { start, fs, samples: values.len() };
        let grid = SpanGrid { signals: vec![signal], window: self.window };
        let spans = if labels.is_empty() {
            let [start, end] = grid.whole();
            vec![Span { row: 0, start, end }]
        } else {
            let spans = placed(labels, signal.end(), start_time)?;
            let bounds: Vec<_> = spans.iter().map(|span| [span.start, span.end]).collect();
            notes.extend(grid.notes_on(&bounds, false));
            spans
        };
        let spans = self.with_rows(spans, &grid, &values, options)?;
        let has_rows = spans.iter().any(|(_, rows)| !rows.is_empty());
        has_rows.then_some(MeasuredTable { spans, samples: values.len(), notes, start_time })
    }

    /// Measures each span's windows, unless they are too many or would give other columns.
    fn with_rows(
        &self,
        spans: Vec<Span>,
        grid: &SpanGrid,
        samples: &[f64],
        options: &Options,
    ) -> Option<Vec<(Span, Rows)>> {
        let survey = self.processor.survey(samples, options).ok()?;
        let sliding = Placement::Sliding { hop: self.hop };
        let mut rows_left = MOST_VALUES.checked_div(self.width)?;
        let measured = spans.into_iter().map(|span| {
            let (cuts, lengths) =
                grid.cut(&sliding, [span.start, span.end], 0, rows_left + 1).ok()?;
            if cuts.index.is_empty() {
                return Some((span, Rows::default()));
            }
            rows_left = rows_left.checked_sub(cuts.index.len())?;
            let windows = Windows { firsts: &cuts.firsts[0], length: lengths[0], stimuli: &[] };
            let rows = self.processor.rows(samples, &survey, &windows, &mut [], options).ok()?;
            let fits_columns = rows.row(0).len() == self.width;
            fits_columns
                .then_some((span, Rows { start_s: cuts.start_s, end_s: cuts.end_s, ..rows }))
        });
        measured.collect()
    }

    /// Gives a plain table's recording, if that has one signal and names no subject.
    fn read(&self, path: &Path) -> Option<(Sampling, Recording)> {
        let [recording] =
            <[_; 1]>::try_from(read_plain_file(path, self.options, MOST_BYTES, || false)?).ok()?;
        let [Signal { channel, values, fs, .. }] = &recording.signals[..] else { return None };
        let (conversion, unit) = channel.conversion(values.iter().copied());
        let sampling = Sampling { stated: channel.clone(), conversion, unit, fs: *fs };
        (recording.subject.is_empty() && recording.intervals.is_none())
            .then_some((sampling, recording))
    }
}

/// The labels' spans in a recording of this `length`, if they need neither its events nor a time
/// zone, whose rules only the caller knows.
fn placed(labels: &[StatedSpan], length: f64, start: Option<StartTime>) -> Option<Vec<Span>> {
    if start.is_some() && stamps_of(labels).next().is_some() {
        return None;
    }
    let interface = Interface::default();
    let timeline =
        Timeline { start, zone: None, stated_zone: None, length, events: &[], interface };
    timeline.spans(labels).ok()
}
