//! What the detectors find: beats, and the intervals between them.

/// An R peak or a pulse.
#[derive(Clone, Copy, Debug)]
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

/// The time from one beat to the next.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// The second beat, in seconds.
    pub end: f64,
    /// The length in ms.
    pub length: f64,
}
