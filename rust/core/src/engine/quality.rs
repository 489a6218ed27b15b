//! What is known about a window: a set of bits, and the words for them.

use std::fmt::{self, Display, Write};

bitflags::bitflags! {
    /// What was done to a window, or why it lacks features. Without a bit it is `ok`.
    ///
    /// It prints as the lower-case names of its bits, joined by `+`. docs/quality.md has the rules.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Quality: u32 {
        /// A sample is NaN or infinite.
        const GAP = 1 << 0;
        /// The sensor is not measuring.
        const FLAT = 1 << 1;
        /// The signal ran into the end of the sensor's range.
        const CLIPPED = 1 << 2;
        /// A sample is one that the body cannot give.
        const OUT_OF_RANGE = 1 << 3;
        /// Two neighbouring samples are too far apart.
        const JUMP = 1 << 4;
        /// EDA has artefacts that were not repaired.
        const ARTEFACT = 1 << 5;
        /// EDA has mains hum.
        const HUM = 1 << 6;
        /// The beats of an ECG or a PPG are not a heart's.
        const NO_BEATS = 1 << 7;
        /// The artefacts of EDA were bridged, and the window has its features.
        const REPAIRED = 1 << 8;
        /// An artefact cuts or hides a skin conductance response.
        const RESPONSE_HIDDEN = 1 << 9;
        /// The heart has a rate, but too few normal beats in a row for a variability.
        const IRREGULAR = 1 << 10;
        /// It cannot be told which pulse is which beat's.
        const UNPAIRED = 1 << 11;
        /// There is noise, or there are too few breaths.
        const NO_BREATHS = 1 << 12;
        /// The signal does not cover the row.
        const MISSING = 1 << 13;
        /// Every one of a model's columns is undefined.
        const NO_FEATURES = 1 << 14;
        /// The window comes before its subject's calibration is over.
        const CALIBRATING = 1 << 15;
        /// The pulse may be the rhythm of the arm.
        const MOTION = 1 << 16;
        /// Breaths are clipped, so they have their rate but no depth.
        const DEPTH_CLIPPED = 1 << 17;
        /// A correction rejects some of its samples.
        const REJECTED = 1 << 18;
    }
}

impl Quality {
    /// A window that passed every check as it was.
    pub const OK: Self = Self::empty();

    /// Whether the window passed every check, as it was or after repair.
    pub fn is_usable(self) -> bool {
        Self::REPAIRED.contains(self)
    }

    /// Whether a model may predict from the window.
    pub fn is_predictable(self) -> bool {
        Self::REPAIRED.union(Self::RESPONSE_HIDDEN).union(Self::DEPTH_CLIPPED).contains(self)
    }
}

impl Display for Quality {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_empty() {
            return formatter.write_str("ok");
        }
        for (place, (name, _)) in self.iter_names().enumerate() {
            if place > 0 {
                formatter.write_char('+')?;
            }
            name.chars()
                .try_for_each(|letter| formatter.write_char(letter.to_ascii_lowercase()))?;
        }
        Ok(())
    }
}

/// Sets `text` to the quality of several signals, such as `EDA_repaired+BVP_no_beats`. Each of the
/// `reasons` is one word, after its signal's name.
pub fn write_joined<'a>(text: &mut String, reasons: impl Iterator<Item = (&'a str, impl Display)>) {
    text.clear();
    for (name, reason) in reasons {
        let separator = if text.is_empty() { "" } else { "+" };
        write!(text, "{separator}{name}_{reason}").expect("a String takes any text");
    }
    if text.is_empty() {
        text.push_str("ok");
    }
}
