//! What sweat glands cannot do to skin conductance, checked on quarter-second means.
//!
//! A response starts as fast as it likes, but its rise dies away over half a second or more, and
//! it falls no faster than its own height allows. docs/artefacts.md states each rule.

use std::hint::select_unpredictable as select;

use super::{Span, overlaps};
use crate::{Error, Result};

/// The lowest rate at which artefacts can be told from responses, in Hz.
pub const LEAST_RATE: f64 = 2.0;
const BLOCKS_PER_SECOND: f64 = 4.0;
/// In a block of up to this many samples, no fault can hide from the mean.
pub(super) const SHORT_BLOCK: usize = 2;

/// The tolerance in µS at levels up to 1 µS. It grows with the level's root from there, as noise does.
const TOLERANCE: f64 = 0.05;
/// Above this level in µS, the tolerance grows in proportion to it.
const HIGH_LEVEL: f64 = 36.0;

/// The shortest time constant, in seconds, with which a rise can die away.
const RISE_SECONDS: f64 = 0.28;
/// How fast a response can bend down, in its height per s².
const BEND: f64 = 1.1;
/// The shortest time constant of its fall.
const FALL_SECONDS: f64 = 1.5;
/// What stays up becomes the new level, and fades from the height with this time constant.
const SETTLE_SECONDS: f64 = 2.0;
/// It fades by at most this many tolerances a second, since a large response can be sustained.
const SETTLE_SLOPE: f64 = 0.7;
/// A signal may begin on a response that is this share of its level, and fades with this time constant.
const UNSEEN_SHARE: f64 = 0.75;
const UNSEEN_SECONDS: f64 = 2.5;
/// It keeps a fading height from the subnormal numbers, which are slow.
const LEAST_HEIGHT: f64 = 1e-100;

/// A step rises by this many tolerances in half a second, between blocks that stand still.
const STEP: f64 = 1.5;
const STILL_SHARE: f64 = 0.06;

/// Excesses of this share of the tolerance add up, and fade with this time constant.
const RIPPLE_SHARE: f64 = 0.5;
const RIPPLE_SECONDS: f64 = 2.0;
const RIPPLE_LIMIT: f64 = 1.5;
/// A crest counts as a whole excess. It rises by a tolerance in half a second, after less than the
/// first share of that, and then falls by more than the second.
const CREST_SHARES: [f64; 2] = [0.3, 0.05];

/// Neighbouring samples jump if they differ by this many µS, and by this many µS/s.
const JUMP: f64 = 0.5;
const JUMP_SLOPE: f64 = 40.0;

/// After a fault, the contact is still lost below this level in µS and this share of the earlier one.
const LOST_LEVEL: f64 = 0.05;
const LOST_SHARE: f64 = 0.1;

/// A mark reaches back over the steep rise that led to it, by at most this many seconds.
const LEAD_SECONDS: f64 = 1.0;
/// For this long after a fault, a quick move back to the earlier level belongs to it.
const RETURN_SECONDS: f64 = 3.0;
/// After a drop of this many tolerances, so does for that long a block that regains a share of it.
const DEEP_DROP: f64 = 8.0;
const LATE_RETURN_SECONDS: f64 = 15.0;
const LATE_RETURN_SHARE: f64 = 1.0 / 3.0;
/// Marks that are at most this far apart are joined.
const JOIN_SECONDS: f64 = 2.0;

/// A rise is amid motion if this many seconds are marked within that many of it.
const MOTION_SECONDS: f64 = 1.0;
const NEAR_SECONDS: f64 = 2.0;
/// Motion ripples by this many tolerances where it breaks no rule.
const MOTION_RISE: f64 = 2.0;

/// How far a block may be from what a response can do, in µS.
#[inline(always)]
pub(super) fn tolerance(level: f64) -> f64 {
    let level = level.abs();
    let high = level * (TOLERANCE / HIGH_LEVEL.sqrt());
    larger(TOLERANCE * level.sqrt(), larger(high, TOLERANCE))
}

/// `f64::max` without its costly care for NaN.
#[inline(always)]
pub(super) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The rules at one rate. Times are in blocks.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// The samples in a block.
    pub(in crate::families::eda) block: usize,
    /// The blocks in a second.
    pub(in crate::families::eda) rate: f64,
    jump: f64,
    rise_kept: f64,
    bend: f64,
    fall: f64,
    settle_share: f64,
    settle_step: f64,
    unseen_kept: f64,
    ripple_kept: f64,
    /// Two blocks, or one at the lowest rates.
    half_second: u64,
    lead: u64,
    returning: u64,
    returning_late: u64,
    join: u64,
}

impl Rules {
    /// The rules for EDA at `fs` Hz.
    pub fn new(fs: f64) -> Result<Self> {
        if !(fs >= LEAST_RATE && fs.is_finite()) {
            let expected = format!("at least {LEAST_RATE} Hz to find artefacts");
            return Err(Error::parameter("fs", expected, fs));
        }
        // Rounding up would leave fewer than two blocks in half a second, and a step can lie in two.
        let block = (fs / BLOCKS_PER_SECOND + 0.1).floor().max(1.0);
        let rate = fs / block;
        let kept = |seconds: f64| (-(seconds * rate).recip()).exp();
        Ok(Self {
            block: block as usize,
            rate,
            jump: JUMP.max(JUMP_SLOPE / fs),
            rise_kept: kept(RISE_SECONDS),
            bend: BEND / (rate * rate),
            fall: (FALL_SECONDS * rate).recip(),
            settle_share: 1.0 - kept(SETTLE_SECONDS),
            settle_step: SETTLE_SLOPE / rate,
            unseen_kept: kept(UNSEEN_SECONDS),
            ripple_kept: kept(RIPPLE_SECONDS),
            half_second: if rate > 3.5 { 2 } else { 1 },
            lead: (LEAD_SECONDS * rate) as u64,
            returning: (RETURN_SECONDS * rate) as u64,
            returning_late: (LATE_RETURN_SECONDS * rate) as u64,
            join: (JOIN_SECONDS * rate) as u64,
        })
    }

    pub(in crate::families::eda) fn fs(&self) -> f64 {
        self.rate * self.block as f64
    }

    fn is_jump(&self, level: f64, difference: f64) -> bool {
        difference > self.jump * larger(level.abs() / HIGH_LEVEL, 1.0)
    }

    /// The rise in µS that a response at this level needs to be told from motion beside it.
    pub(in crate::families::eda) fn least_rise(
        &self,
        rise: Span,
        level: f64,
        spans: &[Span],
    ) -> f64 {
        let fs = self.fs();
        let near = (NEAR_SECONDS * fs) as usize;
        let nearby =
            overlaps(spans, rise.start.saturating_sub(near)..rise.end.saturating_add(near));
        let is_moving = nearby.map(|span| span.len()).sum::<usize>() as f64 >= MOTION_SECONDS * fs;
        if is_moving { MOTION_RISE * tolerance(level) } else { 0.0 }
    }

    /// How many blocks before the latest a mark can still reach.
    pub(super) fn reach(&self) -> u64 {
        self.lead + self.join + 1
    }

    /// Whether a block is so long that a fault can hide in it, unseen by its mean.
    #[inline(always)]
    pub(super) fn has_long_blocks(&self) -> bool {
        self.block > SHORT_BLOCK
    }
}

/// Judges one block after another.
#[derive(Clone, Debug, Default)]
pub(super) struct Judge {
    count: u64,
    course: Course,
    /// The height that a response from before the first sample can still have.
    unseen: f64,
    past: Faults,
}

/// How the signal has run. Every block changes it.
#[derive(Clone, Copy, Debug, Default)]
struct Course {
    level: f64,
    /// The last three changes of the level, the latest first.
    steps: [f64; 3],
    /// A fall is checked if its step is below this. A response's tail slows down, however steep.
    falls_below: f64,
    /// How far responses have lifted the level.
    height: f64,
    /// The blocks of steep rise that led here, and the level and the height before them.
    rising: f64,
    calm_level: f64,
    calm_height: f64,
}

/// What is remembered of the faults so far.
#[derive(Clone, Debug, Default)]
struct Faults {
    /// The sum of the small excesses, and the block that it stands at.
    ripple: (f64, u64),
    /// A return to the earlier level is marked in the blocks before these.
    returns_until: u64,
    late_until: u64,
    /// The level and the height before the latest fault.
    level_before: f64,
    height_before: f64,
    /// The last block that was marked.
    marked: Option<u64>,
}

impl Course {
    /// Goes on to the next block. `height` is the new one.
    #[inline(always)]
    fn advance(&mut self, level: f64, step: f64, height: f64, is_calm: bool) {
        *self = Self {
            level,
            steps: [step, self.steps[0], self.steps[1]],
            falls_below: step,
            height,
            rising: select(is_calm, 0.0, self.rising + 1.0),
            calm_level: select(is_calm, level, self.calm_level),
            calm_height: select(is_calm, height, self.calm_height),
        };
    }
}

impl Judge {
    /// Takes a block's mean, and the largest difference of neighbouring samples in it. If the
    /// block is an artefact, gives the first block of the stretch that is to be marked with it.
    ///
    /// Noise decides most comparisons, so a sound block passes one branch only.
    #[inline(always)]
    pub(super) fn next(&mut self, rules: &Rules, level: f64, jump: f64) -> Option<u64> {
        let (index, course) = (self.count, self.course);
        self.count += 1;
        if index < 2 {
            return self.begin(rules, index, level, jump);
        }
        let Course { steps: [last, second, third], height, .. } = course;
        let (step, tolerance) = (level - course.level, tolerance(course.level));
        self.unseen = larger(rules.unseen_kept * self.unseen, LEAST_HEIGHT);
        let highest = height + self.unseen;
        let bend = smaller(last, rules.rise_kept * last) - rules.bend * highest - step;
        let fall = -step - rules.fall * highest;
        let excess = larger(bend, select(step < course.falls_below, fall, 0.0));

        let (rise, before) =
            if rules.half_second == 2 { (last + second, third) } else { (last, second) };
        let stillness = STILL_SHARE * rise - larger(step, 0.5 * before.abs());
        // On the falling flank of a larger response, a true one levels off as quickly.
        let stepped = smaller(stillness, rise - larger(STEP * tolerance, 0.5 * height));

        let turn = smaller(CREST_SHARES[0] * rise - before, -step - CREST_SHARES[1] * rise);
        let crest = smaller(turn, rise - tolerance);

        let doubt = larger(
            larger(excess - RIPPLE_SHARE * tolerance, stepped),
            larger(crest, jump - rules.jump),
        );
        let (mut first, past) = (None, &mut self.past);
        if doubt > 0.0 || index < past.late_until {
            let is_step = stepped > 0.0;
            let is_off = past.marked == Some(index - 1)
                && level.abs() < smaller(LOST_LEVEL, LOST_SHARE * past.level_before);
            let away = course.level - past.level_before;
            let is_back = index < past.late_until
                && -away > DEEP_DROP * tolerance
                && step > -away * LATE_RETURN_SHARE;
            let excess = larger(excess / tolerance, f64::from(crest > 0.0));
            let is_broken = past.is_excessive(rules, index, excess) || is_step || is_off || is_back;
            let back = if away > 0.0 { fall } else { step };
            let is_returning = index < past.returns_until && smaller(away.abs(), back) > tolerance;

            // In a long block, a fault can have begun without moving the mean.
            let early = u64::from(rules.has_long_blocks());
            let lead = if is_broken {
                let level_before = if is_step { course.level - rise } else { course.calm_level };
                if index >= past.returns_until && !is_back {
                    (past.level_before, past.height_before) = (level_before, course.calm_height);
                }
                past.break_at(rules, index);
                let steep = (course.rising as u64).max(if is_step { rules.half_second } else { 0 });
                Some((steep + early).min(rules.lead).min(index))
            } else {
                rules.is_jump(course.level, jump).then_some(early).or(is_returning.then_some(0))
            };
            first = lead.map(|lead| past.mark(rules, index - lead, index));
            if is_broken || is_returning {
                // What the level has gained can be a response that the fault hides.
                let height = past.height_before + larger(level - past.level_before, 0.0);
                self.course.advance(level, step, height, true);
                self.course.falls_below = f64::INFINITY;
                return first;
            }
        }
        let fading = smaller(rules.settle_share * height, rules.settle_step * tolerance);
        let fading = select(smaller(step, tolerance - step) >= 0.0, fading, 0.0);
        self.course.advance(
            level,
            step,
            larger(height + step - fading, LEAST_HEIGHT),
            step <= tolerance,
        );
        first
    }

    /// Whether the samples after the last whole block are marked: with it, or for a jump.
    pub(super) fn marks_rest(&self, rules: &Rules, jump: f64) -> bool {
        self.past.marked.is_some_and(|marked| marked + 1 == self.count)
            || (rules.has_long_blocks() && rules.is_jump(self.course.level, jump))
    }

    /// The first two blocks have no past, so only a jump or a fall of much of the level counts.
    #[inline(always)]
    fn begin(&mut self, rules: &Rules, index: u64, level: f64, jump: f64) -> Option<u64> {
        let previous = if index == 0 { level } else { self.course.level };
        let step = level - previous;
        let steepest_fall = UNSEEN_SHARE * rules.fall * previous.abs() + tolerance(previous);
        let is_broken = rules.is_jump(level, jump) || -step > steepest_fall;
        self.unseen = UNSEEN_SHARE * level.abs();
        self.course.advance(level, step, 0.0, is_broken || step <= tolerance(level));
        self.course.steps = [step; 3];
        is_broken.then(|| {
            self.course.falls_below = f64::INFINITY;
            self.past = Faults { level_before: level, ..Faults::default() };
            self.past.break_at(rules, index);
            self.past.mark(rules, 0, index)
        })
    }
}

impl Faults {
    /// Whether an excess, in tolerances, is too large alone or with the small ones before it.
    #[inline(always)]
    fn is_excessive(&mut self, rules: &Rules, index: u64, excess: f64) -> bool {
        excess > RIPPLE_SHARE && {
            let (sum, since) = self.ripple;
            let faded = sum * rules.ripple_kept.powi((index - since).min(1000) as i32);
            self.ripple = (faded + smaller(excess, 1.0), index);
            excess > 1.0 || self.ripple.0 > RIPPLE_LIMIT
        }
    }

    #[inline(always)]
    fn break_at(&mut self, rules: &Rules, index: u64) {
        self.late_until = index + rules.returning_late + 1;
        self.returns_until = index + rules.returning + 1;
    }

    /// Marks the blocks from `first` to `last`, and gives the first of those that are new.
    #[inline(always)]
    fn mark(&mut self, rules: &Rules, first: u64, last: u64) -> u64 {
        match self.marked.replace(last) {
            Some(marked) if first <= marked + 1 + rules.join => marked + 1,
            // A lone first block cannot be told from the fault that follows it.
            _ if first == 1 => 0,
            _ => first,
        }
    }
}
