//! The heart: R peaks, pulses, transit times and heart-rate variability.

mod intervals;
mod likeness;
mod pulse;
mod qrs;
mod spectrum;

use std::ops::{Range, RangeInclusive};

pub use intervals::{HRV, Interval, Values};
use likeness::likeness;
use pulse::Msptd;
pub use pulse::Pulse;
use qrs::Qrs;

use crate::engine::batch::{self, Event, WindowSource};
use crate::engine::error::check_output;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{Columns, Input};
use crate::engine::options::Options;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};
use crate::{Error, Result};

/// What R peaks are found in.
pub const ECG: Input = Input { kind: Some("ecg"), least_rate: 50.0, ..Input::ANY };
/// What pulses are found in.
pub const PPG: Input = Input { kind: Some("ppg"), least_rate: 8.0, ..Input::ANY };

/// An ECG whose beats are less alike than this is noise (Orphanidou's threshold).
pub const LEAST_ECG_LIKENESS: f64 = 0.66;
/// The same for pulses. Any smooth signal has bumps that are somewhat alike.
pub const LEAST_PPG_LIKENESS: f64 = 0.8;

/// A signal that beats.
#[derive(Clone, Copy, Debug)]
pub enum Wave {
    /// An electrocardiogram, with hum at this frequency.
    Ecg {
        /// In Hz.
        mains: f64,
    },
    /// A photoplethysmogram.
    Ppg {
        /// Whether its pulses point downwards.
        invert: bool,
    },
}

/// Finds the R peaks of all windows, as samples, in window and time order.
pub fn r_peaks(
    windows: &dyn WindowSource,
    fs: f64,
    mains: f64,
    options: &Options,
) -> Result<Vec<Event<usize>>> {
    let qrs = Qrs::new(fs, mains)?;
    let find = |window: &Window, peaks: &mut _, memory: &mut _, watch: &Watch| {
        qrs.find(window, peaks, memory, watch)
    };
    batch::events(windows, &HRV.lengths_at(fs)?, options, find).map(|(peaks, _)| peaks)
}

/// Finds the pulses of all windows, in window and time order.
pub fn pulses(
    windows: &dyn WindowSource,
    fs: f64,
    invert: bool,
    options: &Options,
) -> Result<Vec<Event<Pulse>>> {
    let msptd = Msptd::new(fs, invert)?;
    let find = |window: &Window, pulses: &mut _, memory: &mut _, watch: &Watch| {
        msptd.find(window, pulses, memory, watch)
    };
    batch::events(windows, &HRV.lengths_at(fs)?, options, find).map(|(pulses, _)| pulses)
}

#[derive(Default)]
struct Memory {
    qrs: qrs::Memory,
    pulse: pulse::Memory,
    pulses: Vec<Pulse>,
    peaks: Vec<usize>,
    likeness: likeness::Memory,
    intervals: intervals::Memory,
}

/// An extractor of these `columns` of [`HRV`], for an ECG at `fs` Hz with hum at `mains` Hz.
/// An unusable window gives NaN.
pub fn hrv(fs: f64, mains: f64, columns: Columns) -> Result<impl Extractor> {
    let (qrs, columns) = (Qrs::new(fs, mains)?, columns.within(&HRV)?);
    Selection::new(&HRV, Some(fs), columns, move |window, memory: &mut Memory, watch| {
        let peaks = &mut memory.peaks;
        peaks.clear();
        qrs.find(window, peaks, &mut memory.qrs, watch)?;
        if likeness(window, fs, true, peaks, &mut memory.likeness, watch)? >= LEAST_ECG_LIKENESS {
            let intervals = peaks.windows(2).map(|pair| Interval {
                end: pair[1] as f64 / fs,
                length: 1000.0 * (pair[1] - pair[0]) as f64 / fs,
            });
            intervals::variability(
                intervals,
                Some([0.0, window.samples.len() as f64 / fs]),
                &mut memory.intervals,
                watch,
            )
        } else {
            Ok([f64::NAN; HRV.features.len()])
        }
    })
}

/// The row of [`HRV`] for intervals that a device reported. `span` is the window that they
/// come from, if it is known. All are in seconds.
pub fn hrv_from_intervals(
    end_times: &[f64],
    lengths: &[f64],
    span: Option<[f64; 2]>,
) -> Result<Values> {
    check_output(lengths, end_times.len())?;
    if let Some(i) = (1..end_times.len()).find(|&i| end_times[i] <= end_times[i - 1]) {
        return Err(Error::parameter("end_times", "ascending", &end_times[i - 1..=i]));
    }
    let intervals = end_times
        .iter()
        .zip(lengths)
        .map(|(&end, length)| Interval { end, length: 1000.0 * length });
    Ok(intervals::variability(intervals, span, &mut Default::default(), &Watch::default())?
        .map(finite_or_nan))
}

/// Writes 1 for each window whose beats are alike enough to be a heart's, and else 0.
///
/// Beats are sought in the whole window, but judged only among the samples `within`.
pub fn have_beats(
    windows: &dyn WindowSource,
    fs: f64,
    wave: Wave,
    within: Range<usize>,
    options: &Options,
    out: &mut [f64],
) -> Result<()> {
    let (qrs, msptd, least) = match wave {
        Wave::Ecg { mains } => (Some(Qrs::new(fs, mains)?), None, LEAST_ECG_LIKENESS),
        Wave::Ppg { invert } => (None, Some(Msptd::new(fs, invert)?), LEAST_PPG_LIKENESS),
    };
    let judge = |window: &Window, out: &mut [f64], memory: &mut Memory, watch: &Watch| {
        let Memory { peaks, pulses, .. } = memory;
        peaks.clear();
        pulses.clear();
        qrs.iter().try_for_each(|qrs| qrs.find(window, peaks, &mut memory.qrs, watch))?;
        msptd.iter().try_for_each(|msptd| msptd.find(window, pulses, &mut memory.pulse, watch))?;
        peaks.extend(pulses.iter().map(|pulse| pulse.peak));

        let n = window.samples.len();
        let part = within.start.min(n)..within.end.clamp(within.start.min(n), n);
        peaks.retain(|peak| part.contains(peak));
        peaks.iter_mut().for_each(|peak| *peak -= part.start);
        let part = Window { samples: &window.samples[part], ..*window };
        out[0] = f64::from(
            likeness(&part, fs, qrs.is_some(), peaks, &mut memory.likeness, watch)? >= least,
        );
        Ok(())
    };
    batch::map_series(windows, &HRV.lengths_at(fs)?, |_| 1, options, out, judge).map(drop)
}

/// For each of the ascending `beats`, the time to the first of the ascending `feet` within
/// `limits`, unless that foot could be the next beat's. NaN if there is none. All are in seconds.
pub fn transit_times(beats: &[f64], feet: &[f64], limits: RangeInclusive<f64>) -> Vec<f64> {
    let delay = |(index, &beat): (usize, &f64)| {
        let next = beats.get(index + 1).map_or(f64::INFINITY, |next| next + limits.start());
        let foot = feet.get(feet.partition_point(|foot| foot - beat <= *limits.start()));
        foot.filter(|&&foot| foot - beat <= *limits.end() && foot < next)
            .map_or(f64::NAN, |foot| foot - beat)
    };
    beats.iter().enumerate().map(delay).collect()
}
