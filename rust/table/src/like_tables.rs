//! Takes a folder's small tables from bytes to rows, as long as they are like one that is understood.
//!
//! Each is read as any table is, with its layout and its clock. What is saved is the caller's work
//! for each file: the choice of signals, their sets and their processors.

use std::iter::zip;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::{Itertools, izip};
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

/// One of a precedent's signals that gave columns.
pub struct MeasuredSignal<'a> {
    /// Its name in the table. That of a table's only signal does not matter.
    pub name: &'a str,
    /// The unit that its samples were measured in.
    pub unit: &'a str,
    /// What measured them.
    pub processor: &'a Processor,
}

/// A table, and how it was measured.
pub struct Precedent<'a> {
    /// The table.
    pub path: &'a Path,
    /// How it was read.
    pub options: &'a ReadOptions,
    /// In the order of their columns.
    pub signals: &'a [MeasuredSignal<'a>],
    /// The features of all of them in a row.
    pub width: usize,
    /// The sliding windows' length in seconds. Without one, each span is a window.
    pub window: Option<f64>,
    /// The seconds from one start to the next, unless that is the same.
    pub hop: Option<f64>,
}

/// The rows of one table, and what else it tells.
pub struct MeasuredTable {
    /// Each span with each signal's rows, or with nothing if no window fits. Some span has rows.
    pub spans: Vec<(Span, Vec<Rows>)>,
    /// The length of its signals.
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
        let Some((like, _)) = self.read(self.path) else { return Vec::new() };
        let places = self.signals.iter().map(|signal| signal.place_among(&like));
        let Some(places) = places.collect::<Option<Vec<_>>>() else { return Vec::new() };
        let in_time = tables.iter().take_while(|_| started.elapsed() < LONGEST_RUN);
        let measured = in_time.map_while(|(path, labels)| {
            let (_, recording) = self.read(path).filter(|(samplings, _)| *samplings == like)?;
            self.measure_one(recording, &places, labels, options)
        });
        measured.collect()
    }

    /// Measures the signals at these `places` in a recording.
    fn measure_one(
        &self,
        recording: Recording,
        places: &[usize],
        labels: &[StatedSpan],
        options: &Options,
    ) -> Option<MeasuredTable> {
        let Recording { signals, mut notes, start_time, .. } = recording;
        let signals = places.iter().map(|&place| &signals[place]).collect_vec();
        let timelines = signals.iter().map(|&&Signal { ref values, fs, start, .. }| {
            grid::Timeline { start, fs, samples: values.len() }
        });
        let grid = SpanGrid { signals: timelines.collect(), window: self.window };
        let [start, end] = grid.whole();
        let spans = if labels.is_empty() {
            vec![Span { row: 0, start, end }]
        } else {
            let spans = placed(labels, end, start_time)?;
            let bounds = spans.iter().map(|span| [span.start, span.end]).collect_vec();
            notes.extend(grid.notes_on(&bounds, false));
            spans
        };
        let spans = self.with_rows(spans, &grid, &signals, options)?;
        let has_rows = spans.iter().any(|(_, rows)| !rows.is_empty());
        let samples = signals.first()?.values.len();
        has_rows.then_some(MeasuredTable { spans, samples, notes, start_time })
    }

    /// Measures each span's windows, unless they are too many or would give other columns.
    fn with_rows(
        &self,
        spans: Vec<Span>,
        grid: &SpanGrid,
        signals: &[&Signal],
        options: &Options,
    ) -> Option<Vec<(Span, Vec<Rows>)>> {
        let mut surveyed = Vec::new();
        for (MeasuredSignal { processor, .. }, Signal { values, .. }) in zip(self.signals, signals)
        {
            surveyed.push((processor, values, processor.survey(values, options).ok()?));
        }
        let sliding = Placement::Sliding { hop: self.hop };
        let mut rows_left = MOST_VALUES.checked_div(self.width)?;
        let measured = spans.into_iter().map(|span| {
            let (cuts, lengths) =
                grid.cut(&sliding, [span.start, span.end], 0, rows_left + 1).ok()?;
            let mut of_signals = Vec::new();
            if cuts.index.is_empty() {
                return Some((span, of_signals));
            }
            rows_left = rows_left.checked_sub(cuts.index.len())?;
            for ((processor, samples, survey), firsts, length) in
                izip!(&surveyed, &cuts.firsts, lengths)
            {
                let windows = Windows { firsts, length, stimuli: &[] };
                let rows = processor.rows(samples, survey, &windows, &mut [], options).ok()?;
                let (start_s, end_s) = (cuts.start_s.clone(), cuts.end_s.clone());
                of_signals.push(Rows { start_s, end_s, ..rows });
            }
            let width: usize = of_signals.iter().map(|rows| rows.row(0).len()).sum();
            (width == self.width).then_some((span, of_signals))
        });
        measured.collect()
    }

    /// Gives a plain table's recording in the standard units, if it names no subject.
    fn read(&self, path: &Path) -> Option<(Vec<Sampling>, Recording)> {
        let [mut recording] =
            <[_; 1]>::try_from(read_plain_file(path, self.options, MOST_BYTES, || false)?).ok()?;
        let mut samplings = Vec::new();
        for Signal { channel, values, fs, .. } in &mut recording.signals {
            let (conversion, unit) = channel.conversion(values.iter().copied());
            if conversion != Conversion::Unchanged {
                values.iter_mut().for_each(|sample| *sample = conversion.apply(*sample));
            }
            samplings.push(Sampling { stated: channel.clone(), conversion, unit, fs: *fs });
        }
        (recording.subject.is_empty() && recording.intervals.is_none())
            .then_some((samplings, recording))
    }
}

impl MeasuredSignal<'_> {
    /// Its place among a table's signals, if it was measured as it is read.
    fn place_among(&self, read: &[Sampling]) -> Option<usize> {
        let is_meant = |sampling: &Sampling| read.len() == 1 || sampling.stated.name == self.name;
        let place = read.iter().positions(is_meant).exactly_one().ok()?;
        // If not, the caller has converted it as the kind that its sets take.
        let has_final_unit = read[place].unit.is_empty() || read[place].unit == self.unit;
        has_final_unit.then_some(place)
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
