//! Applies a person's corrections to the beats that were found.

use super::beat::{Beat, Pulse, SAME_BEAT};
use crate::Result;
use crate::engine::corrections::{Action, Correction, Corrections, Removal};
use crate::engine::scratch::try_extend;
use crate::engine::window::Window;

/// A beat that is to be removed may peak so many seconds from the time that is stated for it.
const REACH: f64 = 0.15;
/// A window's detector finds a beat within so many seconds of where the recording's does.
const JITTER: f64 = 0.05;

/// Gives the `corrections` those of the `stated` ones that are about beats. The `peaks` are the
/// times of the beats of the whole recording.
pub(crate) fn add_corrections(corrections: &mut Corrections, stated: &[Correction], peaks: &[f64]) {
    for (number, &Correction { action, start, end }) in stated.iter().enumerate() {
        if action == Action::AddBeat {
            corrections.added_beats.push((number, start.midpoint(end)));
        }
        if action != Action::RemoveBeat {
            continue;
        }
        let stretch = Removal { number, peaks: [start, end] };
        let mut meant = &peaks[stretch.among(peaks, |&peak| peak)];
        if meant.is_empty() {
            let near = Removal { number, peaks: [start - REACH, end + REACH] };
            let distance = |&index: &usize| (peaks[index] - start.midpoint(end)).abs();
            let near = near.among(peaks, |&peak| peak);
            let nearest = near.min_by(|a, b| distance(a).total_cmp(&distance(b)));
            meant = nearest.map_or(&[], |index| &peaks[index..=index]);
        }
        // A window can find a beat that the whole recording does not have.
        corrections.removed_beats.push(stretch);
        if let Some((first, last)) = meant.first().zip(meant.last()) {
            corrections.note_match(number);
            let peaks = [first - JITTER, last + JITTER];
            corrections.removed_beats.push(Removal { number, peaks });
        }
    }
}

/// Takes the removed beats out of those of a `window`, and puts the added ones in.
pub(super) fn correct(beats: &mut Vec<Beat>, window: &Window, fs: f64, is_ecg: bool) -> Result<()> {
    let corrections = window.corrections;
    for removal in corrections.removed_beats() {
        let removed = removal.among(beats, |beat| beat.peak as f64 / fs);
        if removed.is_empty() {
            continue;
        }
        corrections.note_match(removal.number);
        let (place, is_alone) = (removed.start, removed.len() == 1);
        beats.drain(removed);
        // What is no beat still spoils the shape of its neighbours, but they were seen and kept.
        let neighbours = beats[place.saturating_sub(1)..].iter_mut().take(1 + place.min(1));
        neighbours.for_each(|beat| beat.is_confirmed |= is_alone);
        if let Some(next) = beats.get_mut(place) {
            next.follows_weak_beat = true;
        }
    }
    for (number, time) in corrections.added_beats() {
        let peak = (time * fs).round_ties_even();
        if !(0.0..window.samples.len() as f64).contains(&peak) {
            continue;
        }
        corrections.note_match(number);
        let same = Removal { number, peaks: [time - SAME_BEAT, time + SAME_BEAT] };
        let same = same.among(beats, |beat| beat.peak as f64 / fs);
        let found = beats[same.clone()].iter().find(|beat| beat.peak == peak as usize);
        let neighbour = beats.get(same.start).or(beats.last());
        let beat = match found {
            Some(&found) => Beat { is_confirmed: true, ..found },
            None => added(time * fs, neighbour.copied().unwrap_or_default(), is_ecg),
        };
        try_extend(beats, [beat])?;
        beats[same.start..].rotate_right(1);
        beats.drain(same.start + 1..same.end + 1);
    }
    Ok(())
}

/// A beat that peaks at this `place` among the samples. A pulse rises as its `neighbour` does.
fn added(place: f64, neighbour: Beat, is_ecg: bool) -> Beat {
    let peak = place.round_ties_even() as usize;
    let rise = if is_ecg { 0.0 } else { neighbour.peak as f64 - neighbour.mark };
    Beat {
        peak,
        mark: place - rise,
        centre: peak.saturating_sub(neighbour.peak - neighbour.centre),
        contrast: neighbour.contrast,
        pulse: Pulse { amplitude: f64::NAN, rise_time: f64::NAN, width: f64::NAN },
        is_confirmed: true,
        is_added: true,
        ..Beat::default()
    }
}

/// Applies the corrections of beats to a device's intervals, each an end and a length in seconds.
pub(super) fn correct_intervals(intervals: &mut Vec<[f64; 2]>, corrections: &Corrections) {
    for removal in &corrections.removed_beats {
        for place in removal.among(intervals, |&[end, _]| end).rev() {
            let [end, length] = intervals.remove(place);
            let next = intervals.get_mut(place).filter(|next| next[0] - next[1] - end <= SAME_BEAT);
            if let Some([_, next_length]) = next {
                *next_length += length;
            }
        }
    }
    for &(number, time) in &corrections.added_beats {
        let place = intervals.partition_point(|&[end, _]| end < time + SAME_BEAT);
        // A beat in a gap has no interval to divide.
        let Some([end, length]) = intervals.get_mut(place) else { continue };
        let before = *length - (*end - time);
        if before >= SAME_BEAT {
            *length -= before;
            intervals.insert(place, [time, before]);
            corrections.note_match(number);
        }
    }
}
