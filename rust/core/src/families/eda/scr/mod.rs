//! Skin conductance responses.

mod climb;
mod corrected;
mod criteria;
mod live;
mod rises;
mod slope;
mod smooth;
mod start;
mod threshold;
mod trace;

pub(crate) use corrected::add_corrections;
pub(super) use corrected::drop_removed;
pub use live::{LiveDetector, LiveResponse};
use serde::{Deserialize, Serialize};

use super::artefacts::{RECOVERY_SHARE, RecordRepairer, RepairedRecord, Rules, overlaps, touches};
use super::{EDA, SAMPLES, split};
use crate::dsp::complementary::ComplementaryPair;
use crate::engine::batch::{self, WindowSource};
use crate::engine::options::Options;
use crate::engine::room::Room;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};
use crate::{Error, Result};

/// One response. Its positions are sample indices in its window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Response {
    /// Where it starts.
    pub onset: usize,
    /// Where its rise is under way. A gradual one can be said to start anywhere up to there.
    pub takeoff: usize,
    /// Where it is highest, or where the next response overtakes it.
    pub peak: usize,
    /// Where it has fallen half way.
    pub half_recovery: usize,
    /// Where it ends.
    pub offset: usize,
    /// Its rise over the course that the signal would have taken without it, in µS.
    pub amplitude: f64,
    /// Its rise from trough to peak, which is less on the recovery of another.
    pub visible: f64,
    /// Whether the onset is the window's first sample, or an artefact lies in the rise's first half.
    pub cut_start: bool,
    /// Whether the offset is the window's last sample for want of another, or an artefact lies
    /// between the middle of the rise and the offset.
    pub cut_end: bool,
    /// Whether the next response began before this one had peaked.
    pub is_overtaken: bool,
}

/// A way to find responses, with its thresholds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detector {
    /// The published detector, on the phasic part. A classifier input, not a measurement.
    Threshold {
        /// The smallest amplitude that is kept, in µS.
        min_amplitude: f64,
        /// A response starts when the phasic part rises above this, in µS.
        onset_level: f64,
        /// It ends when the phasic part falls below this, in µS.
        offset_level: f64,
    },
    /// Takes each hump of the smoothed signal's slope for a response, even where they overlap.
    Slope {
        /// The smallest amplitude that is kept, in µS.
        min_amplitude: f64,
        /// A rise lasts while the slope is above this, in µS/s.
        onset_slope: f64,
        /// A rise whose slope does not gain this much is drift, in µS/s.
        min_slope: f64,
    },
}

/// The thresholds of both detectors, as a user states them. [`Detector`] documents each.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "each is the detector's field of that name")]
pub struct Thresholds {
    pub min_amplitude: f64,
    pub onset_slope: f64,
    /// By default it sinks with `min_amplitude`, which it would otherwise overrule.
    pub min_slope: Option<f64>,
    pub onset_level: f64,
    pub offset_level: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self::USUAL
    }
}

impl Thresholds {
    /// The defaults.
    pub const USUAL: Self = Self {
        min_amplitude: 0.05,
        onset_slope: 0.01,
        min_slope: None,
        onset_level: 0.01,
        offset_level: 0.0,
    };
    const USUAL_MIN_SLOPE: f64 = 0.035;

    /// `min_slope`, or its default.
    pub const fn least_slope(&self) -> f64 {
        if let Some(stated) = self.min_slope {
            return stated;
        }
        let share = (self.min_amplitude / Self::USUAL.min_amplitude).min(1.0);
        (Self::USUAL_MIN_SLOPE * share).max(Self::USUAL.onset_slope)
    }

    /// [`Detector::Threshold`] with these thresholds.
    pub const fn threshold_detector(&self) -> Detector {
        let &Self { min_amplitude, onset_level, offset_level, .. } = self;
        Detector::Threshold { min_amplitude, onset_level, offset_level }
    }

    /// [`Detector::Slope`] with these thresholds.
    pub const fn slope_detector(&self) -> Detector {
        let &Self { min_amplitude, onset_slope, .. } = self;
        Detector::Slope { min_amplitude, onset_slope, min_slope: self.least_slope() }
    }
}

impl Detector {
    /// [`Detector::Threshold`] as published.
    pub const THRESHOLD: Self = Thresholds::USUAL.threshold_detector();
    /// [`Detector::Slope`] with its usual thresholds.
    pub const SLOPE: Self = Thresholds::USUAL.slope_detector();
}

/// A detector made ready for one rate.
pub(super) enum Finder {
    /// With the filter that gives the phasic part.
    Threshold(threshold::Levels, ComplementaryPair),
    Slope(Box<slope::SlopeFinder>),
}

impl Finder {
    pub(super) fn new(detector: Detector, fs: f64) -> Result<Self> {
        match detector {
            Detector::Threshold { min_amplitude, onset_level, offset_level } => {
                let levels = threshold::Levels {
                    min_amplitude: at_least_zero("min_amplitude", min_amplitude)?,
                    onset: at_least_zero("onset_level", onset_level)?,
                    offset: offset_level,
                };
                if !(offset_level.is_finite() && offset_level <= onset_level) {
                    let expected = "finite and at most onset_level";
                    return Err(Error::parameter("offset_level", expected, offset_level));
                }
                Ok(Self::Threshold(levels, split::filter(fs)?))
            }
            Detector::Slope { min_amplitude, onset_slope, min_slope } => {
                let criteria = criteria::Criteria::new(fs, min_amplitude, onset_slope, min_slope)?;
                Ok(Self::Slope(Box::new(slope::SlopeFinder::new(fs, criteria)?)))
            }
        }
    }
}

fn at_least_zero(name: &'static str, value: f64) -> Result<f64> {
    if value >= 0.0 && value.is_finite() {
        Ok(value)
    } else {
        Err(Error::parameter(name, "finite and at least 0", value))
    }
}

/// What [`scr_peaks`] lists: a window's index, and one of its responses.
pub type Found = batch::Event<Response>;

/// Working memory, and the responses of the last window.
#[derive(Default)]
pub(super) struct Memory {
    filtered: Scratch,
    pub(super) responses: Vec<Response>,
    /// The onsets of the rises that could not be told from an artefact.
    pub(super) rejected_onsets: Vec<usize>,
    /// Those of the responses that a correction removes, in any order.
    pub(super) removed_onsets: Vec<usize>,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        room.for_samples(&mut self.filtered);
        room.for_events(&mut self.responses);
        room.for_events(&mut self.rejected_onsets);
    }
}

impl Finder {
    /// As [`find`](Self::find) in a signal of `fs` Hz, without those that a correction removes.
    pub(super) fn find_corrected(
        &self,
        repaired: &RepairedRecord,
        fs: f64,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        self.find(repaired, memory, watch)?;
        let Memory { responses, removed_onsets, .. } = memory;
        removed_onsets.clear();
        drop_removed(responses, &repaired.bridged, fs, |scr| removed_onsets.push(scr.onset));
        Ok(())
    }

    /// Finds the responses of the bridged signal. It leaves out those that only a bridge makes
    /// large enough or that motion can explain, and flags those that an artefact cuts.
    pub(super) fn find(
        &self,
        repaired: &RepairedRecord,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let Memory { filtered, responses, rejected_onsets, .. } = memory;
        let RepairedRecord { raw, bridged, spans, rules } = repaired;
        responses.clear();
        rejected_onsets.clear();
        let least = match self {
            Self::Slope(slope) => {
                slope.find(bridged, raw, spans, filtered, responses, watch)?;
                slope.criteria.min_amplitude
            }
            Self::Threshold(levels, split) => {
                let phasic = filtered.take(bridged.samples.len(), watch)?;
                split.split(bridged, None, phasic, watch)?;
                levels.find(bridged, phasic, responses, watch)?;
                levels.min_amplitude
            }
        };
        let Some(rules) = rules else { return Ok(()) };
        let x = bridged.samples;
        let last = bridged.samples.len() - 1;
        let may_be_artefact = |scr: &mut Response| {
            let rise = scr.onset..scr.peak + 1;
            let around = rules.around(&rise);
            if !touches(spans, around.start..around.end.max(scr.offset + 1)) {
                return false;
            }
            let middle = scr.onset.midpoint(scr.peak);
            scr.cut_start |= touches(spans, scr.onset.saturating_sub(1)..middle + 1);
            scr.cut_end |= touches(spans, middle + 1..scr.offset + 1);
            let unseen = overlaps(spans, rise.clone())
                .map(|span| x[span.end.min(last)] - x[span.start.saturating_sub(1)]);
            // Bridging moves the level, so it is read from the first sample that is not marked.
            let first = spans.partition_point(|span| span.start <= scr.onset);
            let clean = spans[..first].last().map_or(scr.onset, |span| span.end.max(scr.onset));
            let level = raw.get(clean).copied().unwrap_or(x[last]);
            // A rise that one artefact hides still shows in its recovery.
            let mut hiding = overlaps(spans, scr.onset..scr.half_recovery + 1);
            let recovers = x[scr.peak] - x[scr.half_recovery] >= RECOVERY_SHARE * scr.amplitude
                && hiding
                    .next()
                    .is_some_and(|span| (span.end as f64) + rules.fs() <= scr.half_recovery as f64)
                && hiding.next().is_none();
            let unseen = if recovers { 0.0 } else { unseen.sum::<f64>().max(0.0) };
            // Beside an artefact the earlier course is uncertain, so only the visible rise counts.
            touches(spans, around)
                && scr.visible - unseen < least.max(rules.least_rise(rise, level, spans))
        };
        responses
            .extract_if(.., may_be_artefact)
            .try_for_each(|scr| try_extend(rejected_onsets, [scr.onset]))
    }
}

/// Finds the responses of all windows, in window and time order. Artefacts are found and bridged
/// first, unless they are to be kept or the rate is too low to tell them.
pub fn scr_peaks(
    windows: &dyn WindowSource,
    fs: f64,
    detector: Detector,
    keep_artefacts: bool,
    options: &Options,
) -> Result<(Vec<Found>, Option<&'static str>)> {
    let finder = Finder::new(detector, fs)?;
    let rules = Rules::new(fs).ok().filter(|_| !keep_artefacts);
    let find = |window: &Window,
                found: &mut Vec<Response>,
                (repairer, memory): &mut (RecordRepairer, Memory),
                watch: &Watch| {
        finder.find(&repairer.repair(rules.as_ref(), window, watch)?, memory, watch)?;
        let stated = |&scr: &Response| Response { amplitude: finite_or_nan(scr.amplitude), ..scr };
        try_extend(found, memory.responses.iter().map(stated))
    };
    let (all, means) = batch::events(windows, &SAMPLES, options, find)?;
    Ok((all, means.and_then(EDA.wrong_unit)))
}
