//! The heart: R peaks, pulses, transit times and heart-rate variability.

mod alignment;
mod bands;
mod beat;
mod corrected;
mod ectopy;
mod halved;
mod heart;
mod intervals;
mod likeness;
mod morphology;
mod pace;
mod parabola;
mod polarity;
mod pulse;
mod qrs;
mod record;
mod reported;
mod series;
mod spectrum;
mod transit;

use std::sync::Arc;

pub(crate) use bands::Bands;
pub use beat::{Beat, Pulse};
pub(crate) use corrected::add_corrections;
pub(crate) use heart::{Heart, Memory};
pub use intervals::HRV;
pub use pulse::PULSE;
pub use record::RecordBeat;
pub(crate) use record::{LivePolarity, Voter, beats_of_record};
pub use reported::{IntervalRows, ReportedIntervals, check_intervals};
use serde::{Deserialize, Serialize};
pub(crate) use transit::{Pairer, check_transit_limits};
pub use transit::{TRANSIT_LIMITS, transit_times_in_ms};

use crate::Result;
use crate::engine::batch::{self, Event, WindowSource};
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{Columns, Family, Input, Kind};
use crate::engine::method::{Method, Sampling};
use crate::engine::options::Options;
use crate::engine::scratch::try_extend;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The usual frequency of the power line's hum, in Hz.
pub const MAINS: f64 = 50.0;

/// What R peaks are found in.
pub const ECG: Input = Input { kind: Some(Kind::Ecg), least_rate: 50.0, ..Input::ANY };
/// What pulses are found in.
pub const PPG: Input = Input { kind: Some(Kind::Ppg), least_rate: 8.0, ..Input::ANY };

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
/// trusted: whether it is like its neighbours, in a stretch that is no noise. It also says whether
/// it is ectopic.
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
            heart.judge_each(window, memory, watch)?;
        }
        try_extend(beats, memory.beats.iter().copied())
    };
    batch::events(windows, &HRV.lengths_at(fs)?, options, find).map(|(beats, _)| beats)
}

/// The samples of each window's R peaks, or `None` for a window whose missing data propagates.
pub fn r_peaks(
    windows: &dyn WindowSource,
    fs: f64,
    mains: f64,
    options: &Options,
) -> Result<Vec<Option<Vec<usize>>>> {
    let mut by_window = Vec::new();
    try_extend(&mut by_window, (0..windows.count()).map(|_| Some(Vec::new())))?;
    for (window, beat) in beats(windows, fs, Wave::Ecg { mains }, false, options)? {
        match (beat, &mut by_window[window]) {
            (Some(beat), Some(peaks)) => try_extend(peaks, [beat.peak])?,
            (_, peaks) => *peaks = None,
        }
    }
    Ok(by_window)
}

/// What a transit time runs between: an R peak, or a pulse's foot.
#[derive(Clone, Copy, Debug)]
pub struct TransitMark {
    /// In seconds from the first sample.
    pub time: f64,
    /// Whether its beat is a heart's.
    pub is_trusted: bool,
}

/// Finds and judges the beats of one signal, for [`pair_marks`].
pub fn transit_marks(
    signal: &dyn WindowSource,
    fs: f64,
    wave: Wave,
    options: &Options,
) -> Result<Vec<TransitMark>> {
    let found = beats(signal, fs, wave, true, options)?.into_iter().filter_map(|(_, beat)| beat);
    let mark =
        |beat: Beat| TransitMark { time: beat.transit_mark(fs) / fs, is_trusted: beat.is_trusted };
    Ok(found.map(mark).collect())
}

/// The time in ms from each R peak to its pulse's foot. It is NaN unless both are trusted.
pub fn pair_marks(
    r_peaks: &[TransitMark],
    feet: &[TransitMark],
    limits: [f64; 2],
) -> Result<Vec<f64>> {
    let trusted = |marks: &[TransitMark]| -> Vec<f64> {
        marks.iter().filter(|mark| mark.is_trusted).map(|mark| mark.time).collect()
    };
    let mut times = vec![f64::NAN; r_peaks.len()];
    let of_trusted = times.iter_mut().zip(r_peaks).filter(|(_, peak)| peak.is_trusted);
    let paired = transit_times_in_ms(&trusted(r_peaks), &trusted(feet), limits)?;
    of_trusted.zip(paired).for_each(|((out, _), time)| *out = time);
    Ok(times)
}

/// An extractor of these `columns` of [`HRV`] or [`PULSE`], at `fs` Hz. An unusable window gives NaN.
///
/// If it is `strict`, so does a spectral column that the window is [too short](Family::least_seconds) for.
pub fn heart(fs: f64, wave: Wave, strict: bool, columns: Columns) -> Result<impl Extractor> {
    let family = if matches!(wave, Wave::Ecg { .. }) { &HRV } else { &PULSE };
    let heart = Arc::new(Heart::new(fs, wave)?);
    let columns = columns.within(family)?;
    let bands = Bands::among(columns.names(), strict);
    let reserve = {
        let (heart, bands) = (Arc::clone(&heart), bands.clone());
        move |memory: &mut Memory, room| heart.reserve(memory, room, Some(&bands))
    };
    Selection::new(family, Some(fs), columns, move |window, memory: &mut Memory, watch| {
        heart.find(window, memory, watch)?;
        heart.row(window, 0..window.samples.len(), &bands, memory, watch)
    })
    .map(|selection| selection.reserving(reserve))
}

/// How [`HRV`] is taken from an ECG.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct HrvSettings {
    /// Whether a spectral column is NaN in a window that is too short for it.
    pub strict: bool,
    /// The frequency of the power line's hum, in Hz.
    pub mains: f64,
}

impl Default for HrvSettings {
    fn default() -> Self {
        Self { strict: true, mains: MAINS }
    }
}

impl Method for HrvSettings {
    fn family(&self) -> &'static Family {
        &HRV
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        Ok(Box::new(heart(sampling.fs, Wave::Ecg { mains: self.mains }, self.strict, columns)?))
    }
}

/// How [`PULSE`] is taken from a PPG.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct PpgSettings {
    /// Whether a spectral column is NaN in a window that is too short for it.
    pub strict: bool,
    /// Whether the pulses point downwards, or `None` to find that out.
    pub invert: Option<bool>,
}

impl Default for PpgSettings {
    fn default() -> Self {
        Self { strict: true, invert: None }
    }
}

impl Method for PpgSettings {
    fn family(&self) -> &'static Family {
        &PULSE
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        Ok(Box::new(heart(sampling.fs, Wave::Ppg { invert: self.invert }, self.strict, columns)?))
    }
}
