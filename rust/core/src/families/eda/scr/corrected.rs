//! Applies a person's corrections to the responses that were found.

use super::Response;
use crate::engine::corrections::{Action, Correction, Corrections, Removal};
use crate::engine::window::Window;

/// A response that is to be removed may rise so many seconds from the time that is stated for it.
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
    let rises: Vec<_> = found.iter().map(|scr| rise_of(scr, fs)).collect();
    let mut removals = Vec::new();
    for (number, correction) in stated.iter().enumerate() {
        let &Correction { action, start, end } = correction;
        if action != Action::RemoveResponse {
            continue;
        }
        let shared = |&index: &usize| overlap(rises[index], [start, end]);
        let mut meant: Vec<_> = (0..rises.len()).filter(|i| shared(i) >= LEAST_OVERLAP).collect();
        // Another detector, or other thresholds, can find a response that the usual one does not.
        let mut others = Removal::between(number, start + LEAST_OVERLAP, end);
        if let Some(time) = correction.moment(REACH).filter(|_| meant.is_empty()) {
            let apart = |&index: &usize| -overlap(rises[index], [time; 2]);
            // Where one rise ends as the next begins, that moment is the earlier one's peak.
            let distance = |index: &usize| apart(index) + 1e-3 * (rises[*index][1] - time).abs();
            let near = (0..rises.len()).filter(|index| apart(index) <= REACH);
            meant.extend(near.min_by(|a, b| distance(a).total_cmp(&distance(b))));
            if meant.is_empty() {
                others = Removal::between(number, time - REACH, time + REACH);
            }
        }
        removals.push(others);
        for index in meant {
            // A response that peaks in the next rise's second half is that one.
            let last = rises.get(index + 1).map_or(f64::INFINITY, |next| next[0].midpoint(next[1]));
            removals.push(Removal {
                number,
                peaks: [rises[index][0], last],
                rise: Some(rises[index]),
            });
            corrections.note_match(number);
        }
    }
    corrections.removed_responses = removals.into_iter().collect();
}

fn rise_of(scr: &Response, fs: f64) -> [f64; 2] {
    [scr.onset, scr.peak].map(|sample| sample as f64 / fs)
}

/// The seconds that two stretches share. It is negative if they lie apart.
fn overlap(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[1].min(b[1]) - a[0].max(b[0])
}

/// Whether two rises share half of the shorter. Detectors differ, and a window's end can cut one.
fn are_one_rise(a: [f64; 2], b: [f64; 2]) -> bool {
    2.0 * overlap(a, b) >= (a[1] - a[0]).min(b[1] - b[0])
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
    for removal in window.corrections.removed_responses(window.samples.len() as f64 / fs) {
        let near = removal.among(responses, |scr| scr.peak as f64 / fs);
        let is_meant = |scr: &mut Response| {
            removal.rise.is_none_or(|rise| are_one_rise(rise, rise_of(scr, fs)))
        };
        for response in responses.extract_if(near, is_meant) {
            window.corrections.note_match(removal.number);
            seen(response);
        }
    }
}
