//! How strongly each candidate's own shape says that it is a beat.

use super::candidate::Candidate;
use super::sharpness::Block;
use crate::Result;
use crate::engine::reduce::median;
use crate::engine::room::Room;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::watch::Watch;

// Sizes are shares of the level: what the beats nearby have.

/// The level is the median of the largest candidates of so many blocks on each side.
const NEIGHBOURS: usize = 3;
/// It is at least this share of the whole record's, or a pause would be filled with its P waves.
const LEAST_LEVEL: f64 = 0.25;

/// No beat is smaller.
const LEAST: f64 = 0.17;
/// A beat exceeds the noise by this factor. In a fast heart the median is no noise, hence the limit.
const OVER_NOISE: f64 = 2.25;
const MOST_NOISE: f64 = 0.6;
/// A T wave can have this share of its complex's sharpness, less and less for these seconds.
const T_SHARE: f64 = 0.45;
const T_SECONDS: f64 = 0.9;
/// Within these seconds of an end, a candidate can be the T or P wave of a beat that is not seen.
const UNSEEN: f64 = 0.3;
/// A candidate has a T wave of its own if a blunter one follows this soon, at least this steep.
const FOLLOWING_T_SECONDS: f64 = 0.45;
const FOLLOWING_T_SHARE: f64 = 0.2;
/// Above this, size is no further evidence: in noise the rhythm must decide.
const FULL: f64 = 0.85;
/// From this size on, a candidate is taken for the first guess at the rhythm.
const SURE: f64 = 0.65;
/// So is a narrow one that exceeds the noise by this factor.
const CLEAR: f64 = 4.0;
/// Beside ventricular beats, an ordinary one is this many times as sharp for its steepness. As they
/// pass for noise, it need exceed that by less, and by less again for the first guess at the rhythm.
const NARROW: f64 = 1.5;
const NARROW_OVER_NOISE: f64 = 1.9;
const NARROW_CLEAR: f64 = 1.5;
/// No rhythm makes up for less evidence.
const HOPELESS: f64 = -0.7;

/// A candidate's claim to be a beat.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    /// In seconds.
    pub time: f64,
    /// The logarithm of its size over the size that it needs.
    pub evidence: f64,
    /// Its sharpness over the noise.
    pub contrast: f64,
    pub is_sure: bool,
    /// Its candidate's.
    pub sharpness: f64,
    pub width: f64,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    values: Scratch,
    levels: [Vec<f64>; 2],
    claims: Vec<Claim>,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        self.values.reserve(room.events());
        self.levels.iter_mut().for_each(|levels| room.for_events(levels));
        room.for_events(&mut self.claims);
    }
}

/// The claims of the candidates in a record of `duration` seconds, but for the hopeless ones.
pub(super) fn weigh<'a>(
    candidates: &[Candidate],
    blocks: &[Block],
    duration: f64,
    memory: &'a mut Memory,
    watch: &Watch,
) -> Result<&'a [Claim]> {
    let Memory { values, levels, claims } = memory;
    for (measure, levels) in levels.iter_mut().enumerate() {
        let maxima = blocks.iter().map(|block| block.beat[measure]);
        find_levels(maxima, values.take(blocks.len(), watch)?, levels)?;
    }
    claims.clear();
    for (index, candidate) in candidates.iter().enumerate() {
        // The least of three blocks' levels, as the size can change anywhere within one.
        let near = candidate.block.saturating_sub(1)..blocks.len().min(candidate.block + 2);
        let [level, steep_level] = levels
            .each_ref()
            .map(|levels| levels[near.clone()].iter().fold(f64::INFINITY, |a, &b| a.min(b)));
        let contrast = candidate.sharpness / blocks[candidate.block].noise;
        let mut size = candidate.sharpness / level;
        let steep_size = candidate.steepness / steep_level;
        let is_narrow = size > (NARROW * steep_size).max(LEAST);
        let over_noise = if is_narrow { NARROW_OVER_NOISE } else { OVER_NOISE };
        let noise = (over_noise * blocks[candidate.block].noise / level).min(MOST_NOISE);
        let mut needed = noise.max(LEAST);
        // Between large ventricular beats the ordinary ones are small, but narrower, as no P wave is.
        let is_sure = size > SURE
            || size > steep_size.max(LEAST) && contrast > CLEAR
            || is_narrow && contrast > NARROW_CLEAR;

        if size > noise
            && candidates.get(index + 1).is_some_and(|next| is_t_wave_of(candidate, next))
        {
            // A ventricular beat can be as blunt as a T wave, but is steep, and has one of its own.
            size = size.max(steep_size);
        } else {
            for earlier in candidates[..index].iter().rev() {
                let left = 1.0 - (candidate.time - earlier.time) / T_SECONDS;
                if left <= 0.0 {
                    break;
                }
                needed = needed.max(T_SHARE * left * (earlier.sharpness / level).min(1.0));
            }
        }
        if candidate.time < UNSEEN || duration - candidate.time < UNSEEN {
            needed = needed.max(T_SHARE);
        }
        // The last term only settles a tie, for the larger.
        let evidence = (size.min(FULL) / needed).ln() + 1e-3 * size.min(10.0);
        if evidence > HOPELESS {
            let time = candidate.time;
            let sharpness = candidate.sharpness;
            let width = candidate.width();
            try_extend(claims, [Claim { time, evidence, contrast, is_sure, sharpness, width }])?;
        }
    }
    watch.tick(candidates.len())?;
    Ok(claims)
}

fn is_t_wave_of(candidate: &Candidate, next: &Candidate) -> bool {
    next.time - candidate.time < FOLLOWING_T_SECONDS
        && next.sharpness < candidate.sharpness
        && next.steepness > FOLLOWING_T_SHARE * candidate.steepness
}

/// Gives each block the running median of the `maxima`.
fn find_levels(
    maxima: impl ExactSizeIterator<Item = f64> + Clone,
    values: &mut [f64],
    levels: &mut Vec<f64>,
) -> Result<()> {
    let filled = values.iter_mut().zip(maxima.clone().filter(|&most| most > 0.0));
    let count = filled.map(|(out, most)| *out = most).count();
    let least = LEAST_LEVEL * median(&mut values[..count]);
    values.iter_mut().zip(maxima).for_each(|(out, most)| *out = most);
    let level = |block: usize| {
        let near =
            &values[block.saturating_sub(NEIGHBOURS)..values.len().min(block + NEIGHBOURS + 1)];
        // The lower median, by counting: there are too few to sort.
        let is_past_half = |v: &&f64| 2 * near.iter().filter(|&u| u <= v).count() >= near.len();
        near.iter().filter(is_past_half).fold(f64::INFINITY, |a, &b| a.min(b)).max(least)
    };
    levels.clear();
    try_extend(levels, (0..values.len()).map(level))
}
