//! What sweat glands cannot do to skin conductance, checked on quarter-second means.
//!
//! A response starts as fast as it likes, but its rise dies away over half a second or more, and
//! it falls no faster than its own height allows. docs/artefacts.md outlines the rules.

mod judge;

use std::hint::select_unpredictable as select;

pub(super) use judge::{Judge, RUN};

use super::hum::{self, Hum};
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

/// The rules that tell artefacts of EDA from responses, at one rate. Times are in blocks.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// The samples in a block.
    pub(in crate::families::eda) block: usize,
    /// The blocks in a second.
    pub(in crate::families::eda) rate: f64,
    pub(super) jump: f64,
    /// A block can hold hum if neighbouring samples differ by more.
    pub(super) hum: f64,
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
            hum: hum::least_difference(fs),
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

    /// The whole blocks in some seconds.
    pub(super) fn blocks_in(&self, seconds: f64) -> usize {
        (seconds * self.rate) as usize
    }

    /// Prepares the fits of mains hum to a block.
    pub(super) fn hum_fits(&self) -> Hum {
        Hum::new(self.fs(), self.block, self.hum)
    }

    fn is_jump(&self, level: f64, difference: f64) -> bool {
        difference > self.jump * larger(level.abs() / HIGH_LEVEL, 1.0)
    }

    /// The samples that are near enough to a rise for their artefacts to explain it.
    pub(in crate::families::eda) fn around(&self, rise: &Span) -> Span {
        let near = (NEAR_SECONDS * self.fs()) as usize;
        rise.start.saturating_sub(near)..rise.end.saturating_add(near)
    }

    /// The rise in µS that a response at this level needs to be told from motion beside it.
    pub(in crate::families::eda) fn least_rise(
        &self,
        rise: Span,
        level: f64,
        spans: &[Span],
    ) -> f64 {
        let marked: usize = overlaps(spans, self.around(&rise)).map(|span| span.len()).sum();
        let is_moving = marked as f64 >= MOTION_SECONDS * self.fs();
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

/// How far a block is from what a response can do. Each margin is in µS, and positive if it is past it.
struct Margins {
    fall: f64,
    /// The larger of the bend's margin and that of a fall that gathers speed.
    excess: f64,
    stepped: f64,
    crest: f64,
    /// The rise of the half second before it.
    rise: f64,
    /// The largest of all margins that call for a closer look.
    worst: f64,
}

/// A block, and the course that led to it.
struct Block {
    /// Its change of the level, and the three before.
    steps: [f64; 4],
    jump: f64,
    tolerance: f64,
    /// A fall is checked if its step is below this. A response's tail slows down, however steep.
    falls_below: f64,
    height: f64,
    unseen: f64,
}

// Noise decides most of these comparisons, so none is a branch.
impl Rules {
    #[inline(always)]
    fn margins(&self, block: Block) -> Margins {
        let Block { steps: [step, last, second, third], jump, tolerance, height, .. } = block;
        let highest = height + block.unseen;
        let bend = smaller(last, self.rise_kept * last) - self.bend * highest - step;
        let fall = -step - self.fall * highest;
        let excess = larger(bend, select(step < block.falls_below, fall, 0.0));

        let (rise, before) =
            if self.half_second == 2 { (last + second, third) } else { (last, second) };
        let stillness = STILL_SHARE * rise - larger(step, 0.5 * before.abs());
        // On the falling flank of a larger response, a true one levels off as quickly.
        let stepped = smaller(stillness, rise - larger(STEP * tolerance, 0.5 * height));
        let turn = smaller(CREST_SHARES[0] * rise - before, -step - CREST_SHARES[1] * rise);
        let crest = smaller(turn, rise - tolerance);

        let late_return = step - DEEP_DROP * LATE_RETURN_SHARE * tolerance;
        let shapes = larger(larger(stepped, crest), late_return);
        let worst = larger(shapes, larger(excess - RIPPLE_SHARE * tolerance, jump - self.jump));
        Margins { fall, excess, stepped, crest, rise, worst }
    }

    /// The height after a sound block. Each waits for the last, so little here depends on `height`.
    #[inline(always)]
    fn height_after(&self, height: f64, step: f64, tolerance: f64) -> f64 {
        let settles = select(smaller(step, tolerance - step) >= 0.0, 1.0, 0.0);
        let least = height + (step - settles * self.settle_step * tolerance);
        larger((1.0 - settles * self.settle_share) * height + step, larger(least, LEAST_HEIGHT))
    }

    #[inline(always)]
    fn unseen_after(&self, unseen: f64) -> f64 {
        larger(self.unseen_kept * unseen, LEAST_HEIGHT)
    }
}
