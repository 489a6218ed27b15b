//! Heart-rate variability from the beat intervals that a device reported.

use super::beat::Interval;
use super::corrected::{add_corrections, correct_intervals};
use super::intervals::{self, Measures, Memory};
use super::series::Source;
use super::{Bands, HRV};
use crate::engine::corrections::{Correction, Corrections, WindowCorrections, sample_at};
use crate::engine::error::check_output;
use crate::engine::feature::Columns;
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::quality::Quality;
use crate::engine::reduce::median;
use crate::engine::scratch::try_extend;
use crate::engine::short_windows::ShortWindowCheck;
use crate::engine::watch::Watch;
use crate::engine::window::finite_or_nan;
use crate::{Error, Result};

/// With more than this share of its intervals missing, a window has no beats.
const MOST_LACKING: f64 = 0.5;

/// No usual interval lasts so many seconds, and no two follow each other by so many of their lengths.
const TOO_LARGE: f64 = 20.0;

/// Without samples, a stretch that is rejected or accepted is cut by the millisecond.
const TICKS_PER_SECOND: f64 = 1000.0;

/// Refuses intervals that cannot be a heart's in seconds.
pub fn check_intervals(end_times: &[f64], lengths: &[f64]) -> Result<()> {
    check_output(lengths, end_times.len())?;
    let is_lost = |(end, length): (&f64, &f64)| !(end.is_finite() && length.is_finite());
    if let Some(index) = end_times.iter().zip(lengths).position(is_lost) {
        let message = format!("interval {index} is NaN or infinite: leave it out as a gap");
        return Err(Error::Unfit(message));
    }
    // For each interval but the first: the time since the last one ended, as a multiple of it.
    let steps = || end_times.windows(2).map(|pair| pair[1] - pair[0]).zip(lengths.iter().skip(1));
    let mut factors: Vec<_> = steps().map(|(step, length)| step / length.max(1e-9)).collect();
    let usual = median(&mut factors);
    // Gaps vary, but times in another unit than the intervals are all off by one factor.
    let are_off_alike = factors.len() > 2
        && usual > TOO_LARGE
        && factors.iter().all(|factor| usual < 1.05 * factor);
    if are_off_alike || median(&mut lengths.to_vec()) > TOO_LARGE {
        let message = "end_times and intervals must be in seconds, but look like ms or samples";
        return Err(Error::Unfit(message.into()));
    }
    match steps().position(|(step, length)| step < 0.5 * length) {
        Some(earlier) => Err(Error::Unfit(format!(
            "interval {} is longer than the time since the last one ended: end_times must ascend, \
            and both must be in seconds",
            earlier + 1
        ))),
        None => Ok(()),
    }
}

/// A row for each span of a device's intervals.
pub struct IntervalRows {
    /// The features, one row after another.
    pub values: Vec<f64>,
    /// Each row's.
    pub qualities: Vec<Quality>,
    /// Which columns have values although a span is too short for them, if any has.
    pub short_windows: Option<String>,
}

/// A device's intervals, and the columns of [`HRV`] to take from them. All times are in seconds.
pub struct ReportedIntervals {
    /// Each one's end and length.
    intervals: Vec<[f64; 2]>,
    corrections: Corrections,
    columns: Columns,
    bands: Bands,
}

impl ReportedIntervals {
    /// If it is `strict`, a spectral column is NaN in a window that is too short for it.
    pub fn new(
        end_times: &[f64],
        lengths: &[f64],
        stated: &[Correction],
        strict: bool,
        columns: Columns,
    ) -> Result<Self> {
        check_output(lengths, end_times.len())?;
        if let Some(pair) = end_times.windows(2).find(|pair| pair[1] <= pair[0]) {
            return Err(Error::parameter("end_times", "ascending", pair));
        }
        let columns = columns.within(&HRV)?;
        let bands = Bands::among(columns.names(), strict);
        let mut intervals = Vec::new();
        try_extend(&mut intervals, end_times.iter().zip(lengths).map(|(&end, &len)| [end, len]))?;
        let ticks = end_times.last().map_or(0, |&end| sample_at(end, TICKS_PER_SECOND) + 1);
        let mut corrections = Corrections::of_stretches(stated, TICKS_PER_SECOND, ticks);
        add_corrections(&mut corrections, stated, end_times);
        correct_intervals(&mut intervals, WindowCorrections::new(Some(&corrections)));
        Ok(Self { intervals, corrections, columns, bands })
    }

    /// For each correction, whether it has met a beat or a stretch of the intervals.
    pub fn matched(&self) -> Vec<bool> {
        self.corrections.matched()
    }

    /// How long a span lasts, or how long the unknown window of all the intervals can have been.
    fn seconds(&self, span: Option<[f64; 2]>) -> f64 {
        if let Some([start, end]) = span {
            return end - start;
        }
        let Some(([first, _], [last, _])) = self.intervals.first().zip(self.intervals.last())
        else {
            return 0.0;
        };
        // It held the first interval too, and up to one more at each end.
        let mut lengths: Vec<_> = self.intervals.iter().map(|&[_, length]| length).collect();
        last - first + 3.0 * median(&mut lengths)
    }

    /// The rows of the intervals that lie within each span. Without `spans`, there is one row of all.
    pub fn rows(&self, spans: Option<&[[f64; 2]]>, options: &Options) -> Result<IntervalRows> {
        let spans = spans.map_or(vec![None], |spans| spans.iter().copied().map(Some).collect());
        let width = self.columns.indices().len();
        let mut values = vec![0.0; spans.len() * width];
        let mut qualities = vec![Quality::OK; spans.len()];
        let jobs = spans.iter().copied().zip(values.chunks_mut(width).zip(&mut qualities));
        parallel::for_each(options, jobs, |(span, (row, quality)), memory, watch| {
            *quality = self.measure(span, row, memory, watch)?;
            Ok(())
        })?;
        let check = ShortWindowCheck::of(&HRV, self.columns.names());
        let short_windows = check.warning(&values, width, |row, _| self.seconds(spans[row]));
        Ok(IntervalRows { values, qualities, short_windows })
    }

    fn measure(
        &self,
        span: Option<[f64; 2]>,
        row: &mut [f64],
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<Quality> {
        let seconds = self.seconds(span);
        let [start, end] = span.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let corrections = WindowCorrections::new(Some(&self.corrections));
        let ticks = sample_at(start, TICKS_PER_SECOND)..sample_at(end, TICKS_PER_SECOND);
        if corrections.reject_any(ticks.clone()) {
            row.fill(f64::NAN);
            return Ok(Quality::REJECTED);
        }
        let [first, last] =
            [start, end].map(|time| self.intervals.partition_point(|&[end, _]| end < time));
        let series = &mut memory.series;
        series.intervals.clear();
        for &[end, length] in self.intervals.get(first..last).unwrap_or_default() {
            if end - length >= start {
                try_extend(&mut series.intervals, [Interval::new(end, 1000.0 * length)])?;
            }
        }
        series.classify()?;
        let with_spectrum = self.bands.are_measured_in(seconds);
        let Measures { row: found, lacking } =
            intervals::measure(memory, Source::Device, span, with_spectrum, watch)?;
        watch.tick(last.saturating_sub(first))?;

        let has_beats =
            lacking <= MOST_LACKING || found.hr.is_finite() && corrections.accept_all(ticks);
        let quality = match (has_beats, found.rr_mean.is_finite()) {
            (false, _) => Quality::NO_BEATS,
            (true, false) => Quality::IRREGULAR,
            (true, true) => Quality::OK,
        };
        let mut values = found.into_array();
        self.bands.blank_short(&mut values, seconds);
        for (cell, &column) in row.iter_mut().zip(self.columns.indices()) {
            *cell = finite_or_nan(values[column]);
        }
        Ok(quality)
    }
}
