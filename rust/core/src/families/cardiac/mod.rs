//! The heart: R peaks, pulses, transit times and heart-rate variability.

mod halved;
mod heart;
mod intervals;
mod likeness;
mod pace;
mod polarity;
mod pulse;
mod qrs;
mod spectrum;
mod transit;

use std::ops::Range;

pub use heart::Beat;
use heart::{Heart, Memory};
pub use intervals::{HRV, Interval};
pub use pulse::{PULSE, Pulse};
pub use transit::transit_times;

use crate::engine::batch::{self, Event, WindowSource};
use crate::engine::error::check_output;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{Columns, Input};
use crate::engine::options::Options;
use crate::engine::scratch::try_extend;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};
use crate::{Error, Result};

/// What R peaks are found in.
pub const ECG: Input = Input { kind: Some("ecg"), least_rate: 50.0, ..Input::ANY };
/// What pulses are found in.
pub const PPG: Input = Input { kind: Some("ppg"), least_rate: 8.0, ..Input::ANY };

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
        /// Whether its pulses point downwards, or `None` to find that out in each window.
        invert: Option<bool>,
    },
}

/// Finds the beats of all windows, in window and time order. With `judge`, each says whether it is
/// trusted: whether it is like its neighbours, in a stretch that is no noise.
pub fn beats(
    windows: &dyn WindowSource,
    fs: f64,
    wave: Wave,
    judge: bool,
    options: &Options,
) -> Result<Vec<Event<Beat>>> {
    let heart = Heart::new(fs, wave)?;
    let find = |window: &Window, beats: &mut _, memory: &mut Memory, watch: &Watch| {
        heart.find(window, memory, watch)?;
        if judge {
            heart.trust(window, &(0..window.samples.len()), memory, watch)?;
        }
        try_extend(beats, memory.beats.iter().copied())
    };
    batch::events(windows, &HRV.lengths_at(fs)?, options, find).map(|(beats, _)| beats)
}

/// Whether the pulses of one recording point downwards. The windows are its stretches between gaps.
pub fn is_inverted(windows: &dyn WindowSource, fs: f64, options: &Options) -> Result<bool> {
    let msptd = pulse::Msptd::new(fs, None)?;
    let vote = |window: &Window, votes: &mut _, memory: &mut _, watch: &Watch| {
        try_extend(votes, [msptd.vote(window, memory, watch)?])
    };
    let (votes, _) = batch::events(windows, &HRV.lengths_at(fs)?, options, vote)?;
    let votes = votes.into_iter().filter_map(|(_, vote)| vote);
    Ok(votes.fold(polarity::Vote::default(), polarity::Vote::and).is_for_inverted())
}

/// An extractor of these `columns` of [`HRV`] or [`PULSE`], at `fs` Hz. An unusable window gives NaN.
///
/// Beats are sought in the whole window, but judged and measured only among the samples `within`.
pub fn heart(
    fs: f64,
    wave: Wave,
    within: Range<usize>,
    columns: Columns,
) -> Result<impl Extractor> {
    let family = if matches!(wave, Wave::Ecg { .. }) { &HRV } else { &PULSE };
    let (heart, columns) = (Heart::new(fs, wave)?, columns.within(family)?);
    let with_spectrum = columns.want(&["lf", "hf"]);
    Selection::new(family, Some(fs), columns, move |window, memory: &mut Memory, watch| {
        heart.find(window, memory, watch)?;
        let end = within.end.min(window.samples.len());
        heart.row(window, within.start.min(end)..end, with_spectrum, memory, watch)
    })
}

/// The row of [`HRV`] for intervals that a device reported. `span` is the window that they
/// come from, if it is known. All are in seconds.
pub fn hrv_from_intervals(
    end_times: &[f64],
    lengths: &[f64],
    span: Option<[f64; 2]>,
) -> Result<[f64; HRV.features.len()]> {
    check_output(lengths, end_times.len())?;
    if let Some(i) = (1..end_times.len()).find(|&i| end_times[i] <= end_times[i - 1]) {
        return Err(Error::parameter("end_times", "ascending", &end_times[i - 1..=i]));
    }
    let intervals = end_times
        .iter()
        .zip(lengths)
        .map(|(&end, length)| Interval { end, length: 1000.0 * length });
    let row =
        intervals::variability(intervals, span, true, &mut Default::default(), &Watch::default())?;
    Ok(row.into_array().map(finite_or_nan))
}
