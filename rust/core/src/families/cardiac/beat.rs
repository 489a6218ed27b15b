//! What the detectors find: beats, and the intervals between them.

use std::ops::RangeInclusive;

/// From 30 to 300 beats a minute, with room for their variability.
pub(super) const PLAUSIBLE_MS: RangeInclusive<f64> = 160.0..=2500.0;
/// A heart can pause for this long. A longer interval is a gap in the signal.
pub(super) const LONGEST_PAUSE_MS: f64 = 10_000.0;
/// Two intervals share a beat if one starts within these seconds of the other's end.
pub(super) const SAME_BEAT: f64 = 0.1;

/// An R peak or a pulse.
#[derive(Clone, Copy, Debug, Default)]
pub struct Beat {
    /// The sample of its peak.
    pub peak: usize,
    /// What intervals run between, in samples: an R peak, or a pulse's foot.
    pub mark: f64,
    /// The sample that its shape is compared around.
    pub(super) centre: usize,
    /// How far an R peak's sharpness stands out from its surroundings', or a pulse's steepest slope.
    pub(super) contrast: f64,
    /// A pulse's measures.
    pub pulse: Pulse,
    /// Whether it is a heart's, once it has been judged.
    pub is_trusted: bool,
    /// Whether it is premature or, in an ECG, of another form, once it has been judged.
    pub is_ectopic: bool,
    /// Whether something that was nearly taken for a beat lies well between it and the last.
    pub(super) follows_weak_beat: bool,
    /// Whether a correction shows it to be a beat, whatever its shape.
    pub(super) is_confirmed: bool,
    /// Whether only a correction has it.
    pub(super) is_added: bool,
}

/// The measures of one pulse.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pulse {
    /// From the trough before it to its peak, in the input's unit.
    pub amplitude: f64,
    /// From its foot, where its steepest tangent meets the level of that trough, in seconds.
    pub rise_time: f64,
    /// At half its height, in seconds; NaN if it does not fall that far.
    pub width: f64,
}

/// What the beats at both ends of an interval are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// Both are normal, and follow each other.
    Normal,
    /// The second is ectopic.
    Ectopic,
    /// Only the first is.
    AfterEctopic,
    /// A beat between them failed to come, or was not seen.
    Pause,
}

/// The time from one beat to the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    /// The second beat, in seconds.
    pub end: f64,
    /// Its length in ms, and the usual one around it once that is known.
    pub length: f64,
    pub usual: f64,
    /// The usual change from one interval to the next around it, likewise.
    pub usual_change: f64,
    pub origin: Origin,
    /// Whether the rate leaps to another with it, which is no variability.
    pub is_leap: bool,
    /// Whether both beats are a heart's.
    pub is_trusted: bool,
    /// Whether a beat within it could have gone unseen.
    pub can_hide_beats: bool,
}

impl Interval {
    /// One that nothing is known of but its timing.
    pub fn new(end: f64, length: f64) -> Self {
        Self {
            end,
            length,
            usual: f64::NAN,
            usual_change: f64::NAN,
            origin: Origin::Normal,
            is_leap: false,
            is_trusted: true,
            can_hide_beats: true,
        }
    }

    /// The first beat, in seconds.
    pub fn start(&self) -> f64 {
        self.end - self.length / 1000.0
    }

    /// Whether it starts with the beat that ends an earlier one.
    pub fn follows(&self, earlier: &Self) -> bool {
        self.start() - earlier.end <= SAME_BEAT
    }

    /// Whether it counts for the variability.
    pub fn is_normal(&self) -> bool {
        self.origin == Origin::Normal && self.is_trusted && PLAUSIBLE_MS.contains(&self.length)
    }

    /// Whether it counts for the rate.
    pub fn is_counted(&self) -> bool {
        let is_long_enough = self.length >= *PLAUSIBLE_MS.start() || self.origin == Origin::Ectopic;
        self.is_trusted && is_long_enough && self.length <= LONGEST_PAUSE_MS
    }
}
