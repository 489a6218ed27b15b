//! Picks the claims whose evidence, less the cost of their intervals' oddness, is greatest.
//!
//! The costs are mild, so a clear beat is kept however early it comes. They decide the unclear
//! ones: noise and T waves fall between two beats, and a weak beat falls where one is due.

use std::f64::consts::LN_2;

use super::evidence::Claim;
use crate::Result;
use crate::engine::room::Room;
use crate::engine::scratch::try_extend;
use crate::engine::watch::Watch;

/// The usual intervals come from the beats, and the beats from them, so many times.
const ROUNDS: usize = 3;
/// The usual interval is that of so many in a row, if they differ by less than this factor.
const RUN: usize = 4;
const REGULAR: f64 = 1.15;
/// Otherwise it is the median, by time, of so many on each side.
const NEIGHBOURS: usize = 8;
/// A longer one, in seconds, is a pause and tells nothing of the rhythm.
const LONGEST: f64 = 2.5;

/// No interval is shorter than this share of the usual one, within these seconds.
const REFRACTORY: f64 = 0.55;
const REFRACTORY_LIMITS: [f64; 2] = [0.14, 0.25];
/// Below and above these shares of the usual interval, its logarithm costs this much.
const EARLY: f64 = 0.85;
const EARLY_COST: f64 = 0.7;
const LATE: f64 = 1.1;
const LATE_COST: f64 = 0.5;
/// From twice that on, no gap costs more.
const PAUSE_COST: f64 = LATE_COST * LN_2;

/// The best sequence that ends with a claim.
#[derive(Clone, Copy)]
struct Path {
    score: f64,
    previous: Option<usize>,
    /// The claim, up to this one, whose sequence is best.
    leader: usize,
    usual: f64,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    beats: Vec<Claim>,
    intervals: Vec<f64>,
    paths: Vec<Path>,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        room.for_events(&mut self.beats);
        room.for_events(&mut self.intervals);
        room.for_events(&mut self.paths);
    }
}

/// The beats of a record of `duration` seconds.
pub(super) fn likeliest<'a>(
    claims: &[Claim],
    duration: f64,
    memory: &'a mut Memory,
    watch: &Watch,
) -> Result<&'a [Claim]> {
    let Memory { beats, intervals, paths } = memory;
    beats.clear();
    claims.iter().filter(|c| c.is_sure).try_for_each(|&claim| try_extend(beats, [claim]))?;
    for _ in 0..ROUNDS {
        intervals.clear();
        try_extend(intervals, beats.windows(2).map(|pair| pair[1].time - pair[0].time))?;
        let first_time = beats.first().map(|beat| beat.time);
        paths.clear();
        let mut before = 0;
        let mut usual = usual_interval(intervals, 0);
        for (index, claim) in claims.iter().enumerate() {
            let passed = beats[before..].iter().take_while(|beat| beat.time < claim.time).count();
            if passed > 0 {
                before += passed;
                usual = usual_interval(intervals, before);
            }
            let path = best_path(&claims[..=index], paths, usual);
            try_extend(paths, [path])?;
            watch.tick(32)?;
        }

        let total =
            |i: usize| paths[i].score - late_cost(duration - claims[i].time, paths[i].usual);
        // A sequence that ends before the last pause cannot beat the leader.
        let last =
            (0..paths.len()).rev().take_while(|&i| duration - claims[i].time < 3.0 * LONGEST);
        let ends = last.chain(paths.last().map(|path| path.leader));
        let mut next = ends.max_by(|&a, &b| total(a).total_cmp(&total(b)));
        beats.clear();
        while let Some(index) = next {
            try_extend(beats, [claims[index]])?;
            next = paths[index].previous;
        }
        beats.reverse();
        // The same beats would give the same rhythm again.
        let new_intervals = beats.windows(2).map(|pair| pair[1].time - pair[0].time);
        if beats.first().map(|beat| beat.time) == first_time
            && new_intervals.eq(intervals.iter().copied())
        {
            break;
        }
    }
    Ok(beats)
}

/// The best sequence that ends with the last of the `claims`, given the `paths` of the others.
fn best_path(claims: &[Claim], paths: &[Path], usual: f64) -> Path {
    let index = paths.len();
    let [shortest, longest] = REFRACTORY_LIMITS;
    let claim = claims[index];
    let refractory = (REFRACTORY * usual).max(shortest).min(longest);
    let mut score = -late_cost(claim.time, usual);
    let mut previous = None;
    for (earlier, path) in paths.iter().enumerate().rev() {
        if paths[path.leader].score <= score {
            break;
        }
        let interval = claim.time - claims[earlier].time;
        if interval < refractory {
            continue;
        }
        let is_pause = interval >= 2.0 * LATE * usual;
        let from = if is_pause { path.leader } else { earlier };
        let cost = if interval < EARLY * usual {
            EARLY_COST * (EARLY * usual / interval).ln()
        } else {
            late_cost(interval, usual)
        };
        if paths[from].score - cost > score {
            (score, previous) = (paths[from].score - cost, Some(from));
        }
        if is_pause {
            break;
        }
    }
    score += claim.evidence;
    let leader = paths.last().map(|last| last.leader).filter(|&i| paths[i].score >= score);
    Path { score, previous, leader: leader.unwrap_or(index), usual }
}

fn late_cost(interval: f64, usual: f64) -> f64 {
    let lateness = interval / (LATE * usual);
    if lateness > 1.0 { (LATE_COST * lateness.ln()).min(PAUSE_COST) } else { 0.0 }
}

/// The usual interval at a time that has so many beats `before` it. Where none is known it is
/// NaN, and no interval costs anything.
fn usual_interval(intervals: &[f64], before: usize) -> f64 {
    // A run tells of a sudden change of rate at once, which a median would not.
    let near = &intervals[before.saturating_sub(RUN).min(intervals.len())..];
    let mean_if_regular = |run: &[f64]| {
        let (min, max) = run.iter().fold((run[0], run[0]), |(a, b), &x| (a.min(x), b.max(x)));
        (max < REGULAR * min && max <= LONGEST).then(|| run.iter().sum::<f64>() / RUN as f64)
    };
    let runs = near.windows(RUN).take(before.min(RUN) + 1).filter_map(mean_if_regular);
    runs.reduce(f64::min).unwrap_or_else(|| {
        const COUNT: usize = 2 * NEIGHBOURS + 1;
        let first =
            before.saturating_sub(NEIGHBOURS + 1).min(intervals.len().saturating_sub(COUNT));
        let mut near = [0.0; COUNT];
        for (out, &interval) in near.iter_mut().zip(&intervals[first..]) {
            *out = if interval <= LONGEST { interval } else { 0.0 };
        }
        // By time, so that a burst of short false intervals weighs little.
        near.sort_unstable_by_key(|interval| interval.to_bits());
        let half = near.iter().sum::<f64>() / 2.0;
        let mut sum = 0.0;
        let is_past_half = |interval: &f64| {
            sum += interval;
            sum > half
        };
        near.into_iter().find(is_past_half).unwrap_or(f64::NAN)
    })
}
