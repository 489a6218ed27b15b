//! Applies a person's corrections to the beats that were found.

use super::beat::{Beat, Pulse, SAME_BEAT};
use crate::Result;
use crate::engine::corrections::{
    Action, Correction, Corrections, Removal, WindowCorrections, sample_at,
};
use crate::engine::scratch::try_extend;
use crate::engine::window::Window;

/// A beat that is to be removed may peak so many seconds from the time that is stated for it.
const REACH: f64 = 0.15;
/// A window's detector finds a beat within so many seconds of where the recording's does.
const JITTER: f64 = 0.05;

/// Gives the `corrections` those of the `stated` ones that are about beats. The `peaks` are the
/// times of the beats of the whole recording.
pub(crate) fn add_corrections(corrections: &mut Corrections, stated: &[Correction], peaks: &[f64]) {
    let mut removals = Vec::new();
    for (number, correction) in stated.iter().enumerate() {
        let &Correction { action, start, end } = correction;
        if action == Action::AddBeat {
            corrections.added_beats.push((number, start.midpoint(end)));
        }
        if action != Action::RemoveBeat {
            continue;
        }
        let stretch = Removal::between(number, start, end);
        let mut meant = &peaks[stretch.among(peaks, |&peak| peak)];
        if let Some(time) = correction.moment(REACH) {
            let near = Removal::between(number, time - REACH, time + REACH);
            let distance = |&index: &usize| (peaks[index] - time).abs();
            let nearest =
                near.among(peaks, |&peak| peak).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            meant = nearest.map_or(&[], |index| &peaks[index..=index]);
        }
        // A window can find a beat that the whole recording does not have.
        removals.push(stretch);
        if let Some((first, last)) = meant.first().zip(meant.last()) {
            corrections.note_match(number);
            removals.push(Removal::between(number, first - JITTER, last + JITTER));
        }
    }
    corrections.removed_beats = removals.into_iter().collect();
    corrections.added_beats.sort_by(|a, b| a.1.total_cmp(&b.1));
    corrections.added_beats.dedup_by(|later, kept| later.1 - kept.1 <= SAME_BEAT);
}

/// Takes the removed beats out of those of a `window`, and puts the added ones in.
pub(super) fn correct(beats: &mut Vec<Beat>, window: &Window, fs: f64, is_ecg: bool) -> Result<()> {
    let corrections = window.corrections;
    if corrections.are_absent() {
        return Ok(());
    }
    let seconds = (window.samples.len() as f64 - 0.5) / fs;
    let time_of = |beat: &Beat| beat.peak as f64 / fs;
    let mut is_kept = vec![true; beats.len()];
    for removal in corrections.removed_beats(seconds) {
        let removed = removal.among(beats, time_of);
        if removed.is_empty() {
            continue;
        }
        corrections.note_match(removal.number);
        // What is no beat still spoils the shape of its neighbours, but they were seen and kept.
        let around = beats.iter_mut().take(removed.end + 1).skip(removed.start.saturating_sub(1));
        around.for_each(|beat| beat.is_confirmed |= removed.len() == 1);
        if let Some(next) = beats.get_mut(removed.end) {
            next.follows_weak_beat = true;
        }
        is_kept[removed].fill(false);
    }
    let mut new_beats = Vec::new();
    for (number, time) in corrections.added_beats(seconds) {
        corrections.note_match(number);
        let same =
            Removal::between(number, time - SAME_BEAT, time + SAME_BEAT).among(beats, time_of);
        let found = same.clone().find(|&i| is_kept[i] && beats[i].peak == sample_at(time, fs));
        let neighbour =
            (same.start..beats.len()).chain((0..same.start).rev()).find(|&i| is_kept[i]);
        new_beats.push(match found {
            Some(found) => Beat { is_confirmed: true, ..beats[found] },
            None => added(time * fs, neighbour.map_or_else(Beat::default, |i| beats[i]), is_ecg),
        });
        is_kept[same].fill(false);
    }
    let mut is_kept = is_kept.into_iter();
    beats.retain(|_| is_kept.next() == Some(true));
    try_extend(beats, new_beats)?;
    beats.sort_by_key(|beat| beat.peak);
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
pub(super) fn correct_intervals(intervals: &mut Vec<[f64; 2]>, corrections: WindowCorrections) {
    let starts_at =
        |interval: &&mut [f64; 2], time: f64| interval[0] - interval[1] - time <= SAME_BEAT;
    for removal in corrections.removed_beats(f64::INFINITY) {
        for place in removal.among(intervals, |&[end, _]| end).rev() {
            let [end, length] = intervals.remove(place);
            if let Some([_, next]) = intervals.get_mut(place).filter(|next| starts_at(next, end)) {
                *next += length;
            }
        }
    }
    for (number, time) in corrections.added_beats(f64::INFINITY) {
        let place = intervals.partition_point(|&[end, _]| end < time - SAME_BEAT);
        let Some(&[end, length]) = intervals.get(place) else { continue };
        let (before, after) = (length - (end - time), end - time);
        // A beat in a gap has no interval to divide.
        if before < SAME_BEAT {
            continue;
        }
        corrections.note_match(number);
        intervals[place] = [time, before];
        if after > SAME_BEAT {
            intervals.insert(place + 1, [end, after]);
        } else if let Some([_, next]) =
            intervals.get_mut(place + 1).filter(|next| starts_at(next, end))
        {
            *next += after;
        }
    }
}
