//! Places an extreme between two samples.

/// The vertex of the parabola through three values in a row, in steps from the middle one.
pub(super) fn vertex(before: f64, middle: f64, after: f64) -> f64 {
    0.5 * (after - before) / ((middle - before) + (middle - after))
}
