//! Applies a person's corrections to the responses that were found.

use super::Response;
use crate::engine::corrections::{Action, Correction, Corrections, Removal};
use crate::engine::window::Window;

/// A response that is to be removed may rise so many seconds from the time that is stated for it.
/// Another detector may find its peak as much later.
const REACH: f64 = 1.0;
/// A stretch means each response whose rise it shares so many seconds with. Less can be rounding.
const LEAST_OVERLAP: f64 = 0.1;

/// Gives the `corrections` those of the `stated` ones that remove responses. The `found` ones are
/// those of the whole recording.
pub(crate) fn add_corrections(
    corrections: &mut Corrections,
    stated: &[Correction],
    found: &[Response],
    fs: f64,
) {
    let rise = |index: usize| [found[index].onset, found[index].peak].map(|at| at as f64 / fs);
    for (number, &Correction { action, start, end }) in stated.iter().enumerate() {
        if action != Action::RemoveResponse {
            continue;
        }
        // It is negative for a rise that lies apart.
        let overlap = |index: usize| rise(index)[1].min(end) - rise(index)[0].max(start);
        let near = (0..found.len()).filter(|&index| overlap(index) >= -REACH);
        let mut meant: Vec<_> =
            near.clone().filter(|&index| overlap(index) >= LEAST_OVERLAP).collect();
        if meant.is_empty() {
            // Where one rise ends as the next begins, that moment is the earlier one's peak.
            let distance = |&index: &usize| -overlap(index) + 1e-3 * (rise(index)[1] - end).abs();
            meant.extend(near.min_by(|a, b| distance(a).total_cmp(&distance(b))));
        }
        // Another detector, or other thresholds, can find a response that the usual one does not.
        let peaks = if meant.is_empty() {
            [start - REACH, end + REACH]
        } else {
            [start + LEAST_OVERLAP, end]
        };
        corrections.removed_responses.push(Removal { number, peaks });
        for index in meant {
            let [onset, peak] = rise(index);
            let next = found.get(index + 1).map_or(f64::INFINITY, |next| next.peak as f64 / fs);
            let peaks = [onset.midpoint(peak), peak.midpoint(next).min(peak + REACH)];
            corrections.removed_responses.push(Removal { number, peaks });
            corrections.note_match(number);
        }
    }
}

/// Takes the removed responses out of those of a `window`, and shows each to `seen`.
#[inline]
pub(in crate::families::eda) fn drop_removed(
    responses: &mut Vec<Response>,
    window: &Window,
    fs: f64,
    mut seen: impl FnMut(Response),
) {
    if window.corrections.are_absent() {
        return;
    }
    for removal in window.corrections.removed_responses() {
        for response in responses.drain(removal.among(responses, |scr| scr.peak as f64 / fs)) {
            window.corrections.note_match(removal.number);
            seen(response);
        }
    }
}
