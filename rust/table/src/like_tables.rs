//! Takes a folder's small tables from bytes to rows, as long as they are like one that is understood.
//!
//! Each is read as any table is, with its layout and its clock. What is saved is the caller's work
//! for each file: the choice of a signal, its sets and a processor.

use std::path::Path;
use std::time::{Duration, Instant};

use painfeat_core::{Options, Processor, Rows};

use crate::{Channel, Conversion, ReadOptions, Recording, Signal, StartTime, read_plain_file};

/// The caller holds the rows of many files, so one with more features is left to it.
const MOST_VALUES: f64 = 1e5;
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
    /// The sliding windows' length in seconds.
    pub window: f64,
    /// The seconds from one start to the next, unless that is the same.
    pub hop: Option<f64>,
}

/// The rows of one table, and what else it tells.
pub struct MeasuredTable {
    /// There is at least one.
    pub rows: Rows,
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
    /// Measures the first of some tables. It stops before one that is unlike the precedent or has
    /// any fault, so that the caller can deal with that one in full.
    pub fn measure(&self, paths: &[impl AsRef<Path>], options: &Options) -> Vec<MeasuredTable> {
        let started = Instant::now();
        // If not, the caller has converted it as the kind that its sets take.
        let has_final_unit = |read: &Sampling| read.unit.is_empty() || read.unit == self.unit;
        let sampling = self.read(self.path).map(|(sampling, _)| sampling);
        let Some(sampling) = sampling.filter(has_final_unit) else {
            return Vec::new();
        };
        let in_time = paths.iter().take_while(|_| started.elapsed() < LONGEST_RUN);
        in_time.map_while(|path| self.measure_one(path.as_ref(), &sampling, options)).collect()
    }

    fn measure_one(
        &self,
        path: &Path,
        like: &Sampling,
        options: &Options,
    ) -> Option<MeasuredTable> {
        let (_, recording) = self.read(path).filter(|(sampling, _)| sampling == like)?;
        let Recording { mut signals, notes, start_time, .. } = recording;
        let Signal { mut values, fs, .. } = signals.pop()?;
        let windows = values.len() as f64 / fs / self.hop.unwrap_or(self.window);
        if windows * self.processor.width((self.window * fs) as usize) as f64 > MOST_VALUES {
            return None;
        }
        if like.conversion != Conversion::Unchanged {
            values.iter_mut().for_each(|sample| *sample = like.conversion.apply(*sample));
        }
        let rows = self.processor.slide(&values, self.window, self.hop, options).ok()?;
        (!rows.is_empty()).then_some(MeasuredTable {
            rows,
            samples: values.len(),
            notes,
            start_time,
        })
    }

    /// Gives a plain table's recording, if that has one signal and names no subject.
    fn read(&self, path: &Path) -> Option<(Sampling, Recording)> {
        let [recording] = <[_; 1]>::try_from(read_plain_file(path, self.options)?).ok()?;
        let [Signal { channel, values, fs, .. }] = &recording.signals[..] else { return None };
        let (conversion, unit) = channel.conversion(values.iter().copied());
        let sampling = Sampling { stated: channel.clone(), conversion, unit, fs: *fs };
        (recording.subject.is_empty() && recording.intervals.is_none())
            .then_some((sampling, recording))
    }
}
