//! The codes of a digital port.

use crate::stats::{first_greatest, range};

/// Codes change in no more than this share of the samples, or this many times.
pub(super) const RARE: f64 = 0.1;
const FEW_CHANGES: usize = 16;
/// A code's bits can arrive a sample apart, or these seconds, but not further than the second limit.
const BIT_LAG: f64 = 0.002;
const LONGEST_BIT_LAG: f64 = 0.02;
/// No port has more than 32 lines.
const LARGEST_CODE: f64 = (1_u64 << 32) as f64;
/// The codes of a port whose lines are all high.
const ALL_HIGH: [f64; 2] = [255.0, 65535.0];

/// Samples that hold one code.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub start: usize,
    pub length: usize,
    pub code: f64,
}

/// A run that is a code of its own.
pub(super) struct Settled {
    /// Its place among all runs.
    pub place: usize,
    /// The sample at which its first bit came.
    pub onset: usize,
}

/// Tells codes from a measurement, by how often the value changes.
pub fn changes_rarely(changes: usize, samples: usize) -> bool {
    changes <= FEW_CHANGES || changes as f64 <= RARE * samples as f64
}

/// Gives each change to a code other than the resting one, unless the channel is analogue.
pub(super) fn onsets(values: &[f64], fs: f64) -> Option<Vec<(usize, String)>> {
    let mut runs: Vec<Run> = Vec::new();
    let mut start = 0;
    for held in values.chunk_by(|a, b| a == b) {
        runs.push(Run { start, length: held.len(), code: held[0] });
        start += held.len();
        if !changes_rarely(runs.len(), values.len()) || held[0].fract() != 0.0 {
            return None;
        }
    }
    let rest = if runs[0].code == 0.0 { high_rest(&runs) } else { longest_held(&runs) };
    if rest != 0.0 && is_quiet_converter(&runs) {
        return None;
    }
    let settled = settled(&runs, fs).into_iter().map(|run| (run.onset, runs[run.place].code));
    // A line that merely starts on its other level has not left its rest.
    let events = settled.filter(|&(onset, code)| code != rest && (onset > 0 || rest == 0.0));
    Some(events.map(|(onset, code)| (onset, format!("{code:.0}"))).collect())
}

/// A quiet converter flickers by a count or two, and its edges pass through many values.
fn is_quiet_converter(runs: &[Run]) -> bool {
    let flickers = runs.windows(2).filter(|pair| (pair[1].code - pair[0].code).abs() <= 2.0);
    range(runs.iter().map(|run| run.code)) > 20.0 && 2 * flickers.count() > runs.len() - 1
}

fn samples_in<'a>(runs: impl IntoIterator<Item = &'a Run>) -> usize {
    runs.into_iter().map(|run| run.length).sum()
}

fn longest_held(runs: &[Run]) -> f64 {
    let mut runs = runs.to_vec();
    runs.sort_unstable_by(|a, b| a.code.total_cmp(&b.code));
    let by_code = runs.chunk_by(|a, b| a.code == b.code);
    let totals = by_code.map(|same| (same[0].code, samples_in(same)));
    first_greatest(totals, |&(_, samples)| samples as f64).map_or(0.0, |(code, _)| code)
}

/// The code at which a port rests with all lines high, or else 0.
pub(super) fn high_rest(runs: &[Run]) -> f64 {
    let rests_at = |&high: &f64| {
        let is_mostly_high =
            2 * samples_in(runs.iter().filter(|run| run.code == high)) > samples_in(runs);
        // A port that starts at 0 rests there, unless its other codes come out of the high level.
        let is_code_within = |three: &[Run]| {
            three[0].code == high && three[2].code == high && three[1].code % high != 0.0
        };
        is_mostly_high && (runs[0].code != 0.0 || runs.windows(3).any(is_code_within))
    };
    ALL_HIGH.into_iter().find(rests_at).unwrap_or(0.0)
}

/// Passes over the runs in which a port is on its way from one held code to the next.
pub(super) fn settled(runs: &[Run], fs: f64) -> Vec<Settled> {
    let are_bits = runs.iter().all(|run| run.code.fract() == 0.0 && run.code.abs() <= LARGEST_CODE);
    let may_lag = are_bits && fs * LONGEST_BIT_LAG >= 1.0;
    // Nothing is known beyond the first run and the last, so they count as held.
    let is_held = |place: usize| {
        let is_long = runs[place].length as f64 > f64::max(1.0, BIT_LAG * fs);
        !may_lag || is_long || place == 0 || place == runs.len() - 1
    };
    let bits = |place: usize| runs[place].code as i64;
    let mut settled = Vec::new();
    let (mut last_held, mut last_settled_end) = (0, 0);
    for held in (0..runs.len()).filter(|&place| is_held(place)) {
        let (before, after) = (bits(last_held), bits(held));
        let is_on_the_way = |code: i64| {
            let changes_other_bits = (code ^ before) & !(before ^ after) != 0;
            !changes_other_bits && code != before && code != after
        };
        let brief = (last_held + 1..held).filter(|&place| !is_on_the_way(bits(place)));
        for place in brief.chain([held]) {
            settled.push(Settled { place, onset: runs[last_settled_end].start });
            last_settled_end = place + 1;
        }
        last_held = held;
    }
    settled
}
