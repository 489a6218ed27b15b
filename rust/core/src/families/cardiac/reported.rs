//! Heart-rate variability from the beat intervals that a device reported.

use super::beat::Interval;
use super::intervals::{self, Measures, Memory};
use super::series::Source;
use super::{Bands, HRV};
use crate::engine::error::check_output;
use crate::engine::feature::Columns;
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::quality::Quality;
use crate::engine::reduce::median;
use crate::engine::scratch::try_extend;
use crate::engine::watch::Watch;
use crate::engine::window::finite_or_nan;
use crate::{Error, Result};

/// With more than this share of its intervals missing, a window has no beats.
const MOST_LACKING: f64 = 0.5;

/// A device's intervals, and the columns of [`HRV`] to take from them. All times are in seconds.
pub struct ReportedIntervals<'a> {
    end_times: &'a [f64],
    lengths: &'a [f64],
    columns: Columns,
    bands: Bands,
}

impl<'a> ReportedIntervals<'a> {
    /// If it is `strict`, a spectral column is NaN in a window that is too short for it.
    pub fn new(
        end_times: &'a [f64],
        lengths: &'a [f64],
        strict: bool,
        columns: Columns,
    ) -> Result<Self> {
        check_output(lengths, end_times.len())?;
        if let Some(pair) = end_times.windows(2).find(|pair| pair[1] <= pair[0]) {
            return Err(Error::parameter("end_times", "ascending", pair));
        }
        let columns = columns.within(&HRV)?;
        let bands = Bands::among(columns.names(), strict);
        Ok(Self { end_times, lengths, columns, bands })
    }

    /// How long the unknown window of all the intervals can have been.
    pub fn seconds(&self) -> f64 {
        let Some((first, last)) = self.end_times.first().zip(self.end_times.last()) else {
            return 0.0;
        };
        // It held the first interval too, and up to one more at each end.
        last - first + 3.0 * median(&mut self.lengths.to_vec())
    }

    /// The rows of the intervals that lie within each span, one after another, and their qualities.
    /// Without `spans`, there is one row of all.
    pub fn rows(
        &self,
        spans: Option<&[[f64; 2]]>,
        options: &Options,
    ) -> Result<(Vec<f64>, Vec<Quality>)> {
        let spans = spans.map_or(vec![None], |spans| spans.iter().copied().map(Some).collect());
        let width = self.columns.indices().len();
        let mut values = vec![0.0; spans.len() * width];
        let mut qualities = vec![Quality::OK; spans.len()];
        let jobs = spans.into_iter().zip(values.chunks_mut(width).zip(&mut qualities));
        parallel::for_each(options, jobs, |(span, (row, quality)), memory, watch| {
            *quality = self.measure(span, row, memory, watch)?;
            Ok(())
        })?;
        Ok((values, qualities))
    }

    fn measure(
        &self,
        span: Option<[f64; 2]>,
        row: &mut [f64],
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<Quality> {
        let seconds = span.map_or_else(|| self.seconds(), |[start, end]| end - start);
        let [start, end] = span.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let [first, last] = [start, end].map(|time| self.end_times.partition_point(|&t| t < time));
        let series = &mut memory.series;
        series.intervals.clear();
        for index in (first..last).filter(|&i| self.end_times[i] - self.lengths[i] >= start) {
            let interval = Interval::new(self.end_times[index], 1000.0 * self.lengths[index]);
            try_extend(&mut series.intervals, [interval])?;
        }
        series.classify()?;
        let with_spectrum = self.bands.are_measured_in(seconds);
        let Measures { row: found, lacking } =
            intervals::measure(memory, Source::Device, span, with_spectrum, watch)?;
        watch.tick(last.saturating_sub(first))?;

        let has_beats = lacking <= MOST_LACKING;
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
