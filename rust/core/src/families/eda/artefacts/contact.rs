//! The time before the electrodes are on, and the rise with which they make contact.

use super::{Rules, Span, mean, overlaps, touches};

/// There is no contact while the level is smaller than this, in µS.
const DEAD_LEVEL: f64 = 0.01;
/// The rise at contact lasts while it is steeper than this in µS/s, and at most that many seconds.
const RISE_SLOPE: f64 = 0.01;
const RISE_SECONDS: f64 = 15.0;
/// A smooth rise can be a contact if it follows exact zeros, or this many seconds of no level.
const STILL_SECONDS: f64 = 10.0;
/// This share of up to that many seconds after it must keep its level.
const KEPT_SHARE: f64 = 0.75;
const JUDGED_SECONDS: f64 = 20.0;
/// The signal must go on for this many seconds from the rise's start.
const FEWEST_SECONDS: f64 = 10.0;
/// These after its top do, if it starts with the signal or reaches more µS than most responses.
const FEWEST_PLAIN_SECONDS: f64 = 4.0;
const SURE_LEVEL: f64 = 4.0;
/// A level drifts down by at most this share of itself a second. A response recovers faster.
const FASTEST_DRIFT: f64 = 0.01;
/// A device that starts from 0 overshoots, and keeps only this share.
const KEPT_AFTER_OVERSHOOT: f64 = 0.6;
/// A rise that is back at this share within that many seconds, with no fault, was a response.
const RECOVERED_SHARE: f64 = 0.25;
const RECOVERY_SECONDS: f64 = 60.0;
/// A stream judges after this many seconds, which tell only for a rise of that many µS.
const LIVE_KEPT_SECONDS: f64 = 1.0;
const LEAST_LIVE_LEVEL: f64 = 0.5;

/// Follows the first blocks of a signal, up to the top of its first rise from nothing.
#[derive(Clone, Copy, Default)]
struct Start {
    dead: usize,
    rising: usize,
    level: f64,
    is_over: bool,
}

impl Start {
    /// Takes a block's level, and tells whether it belongs to the start.
    fn takes(&mut self, rules: &Rules, level: f64) -> bool {
        if self.is_over {
            return false;
        }
        if self.rising == 0 && level.abs() < DEAD_LEVEL {
            self.dead += 1;
        } else {
            self.rising += 1;
            let is_steep = (level - self.level) * rules.rate > RISE_SLOPE;
            let is_late = self.rising as f64 >= RISE_SECONDS * rules.rate;
            self.is_over = self.dead == 0 || !is_steep || is_late;
        }
        self.level = level;
        self.dead > 0
    }

    /// A device that only starts from 0 leaves it at once.
    fn has_rested(&self) -> bool {
        self.dead > 1
    }

    /// Whether the `level` some `blocks` after the top is still that of the top.
    fn is_kept(&self, rules: &Rules, blocks: usize, level: f64) -> bool {
        let drifted = 1.0 - FASTEST_DRIFT * blocks as f64 / rules.rate;
        level >= self.level * if self.has_rested() { drifted } else { KEPT_AFTER_OVERSHOOT }
    }
}

/// Marks the start of a whole signal if it has no contact. EDA whose baseline has been subtracted
/// starts at 0 too, but it leaves 0 as a response does, and comes back.
pub(super) fn cover_start(rules: &Rules, samples: &[f64], spans: &mut Vec<Span>) {
    let levels = samples.chunks_exact(rules.block).map(mean);
    let mut start = Start::default();
    let count = levels.clone().take_while(|&level| start.takes(rules, level)).count();
    if start.dead == 0 || start.level < 2.0 * DEAD_LEVEL {
        return;
    }
    let [dead, end] = [start.dead, count].map(|blocks| blocks * rules.block);
    let later = levels.skip(count);
    let was_still = || {
        let earlier = &samples[..dead];
        let zeros = earlier.iter().filter(|&&sample| sample == 0.0).count();
        (2 * zeros > dead || start.dead as f64 >= STILL_SECONDS * rules.rate)
            && earlier.iter().all(|&sample| sample >= 0.0)
    };
    let stays = || {
        let is_plain = !start.has_rested() || start.level >= SURE_LEVEL;
        let judged = later.len().min(rules.blocks_in(JUDGED_SECONDS));
        let numbered = (1..=judged).zip(later.clone());
        let kept = numbered.filter(|&(blocks, level)| start.is_kept(rules, blocks, level));
        let is_seen = start.rising + judged >= rules.blocks_in(FEWEST_SECONDS)
            || is_plain && judged >= rules.blocks_in(FEWEST_PLAIN_SECONDS);
        is_seen && kept.count() as f64 >= KEPT_SHARE * judged as f64
    };
    let comes_back = || {
        let next_fault = overlaps(spans, end..samples.len()).next();
        let sound = (next_fault.map_or(samples.len(), |fault| fault.start) - end) / rules.block;
        let mut soon = later.clone().take(sound.min(rules.blocks_in(RECOVERY_SECONDS)));
        soon.any(|level| level < DEAD_LEVEL.max(RECOVERED_SHARE * start.level))
            || later.clone().any(|level| level <= -DEAD_LEVEL)
    };
    // A contact that comes within a block is a fault there.
    if touches(spans, dead..end.min(dead + 2 * rules.block))
        || was_still() && stays() && !comes_back()
    {
        let joined = spans.partition_point(|span| span.start <= end);
        let end = spans[..joined].last().map_or(end, |span| span.end.max(end));
        spans.splice(..joined, std::iter::once(0..end));
    }
}

/// What a live signal's start looks like so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum StartVerdict {
    #[default]
    Sound,
    /// Exact zeros, or the rise from them: no level of skin, but it may be a response.
    AtZero,
    /// The electrodes made contact.
    Contact,
}

/// The same for a live signal, which cannot wait long to see whether a rise stays.
#[derive(Default)]
pub(super) struct LiveStart {
    start: Start,
    /// Whether a sample before the rise was not exactly 0, and whether one was negative.
    has_moved: bool,
    was_negative: bool,
    verdict: StartVerdict,
    /// The blocks after the top of the rise.
    after_top: usize,
    is_over: bool,
}

impl LiveStart {
    /// Whether no later block can belong to the start.
    pub(super) fn is_over(&self) -> bool {
        self.is_over
    }

    /// Takes a block and whether it is a fault, and judges all up to its end.
    #[inline(always)]
    pub(super) fn judge(&mut self, rules: &Rules, block: &[f64], is_fault: bool) -> StartVerdict {
        if self.is_over { StartVerdict::Sound } else { self.follow(rules, block, is_fault) }
    }

    #[cold]
    fn follow(&mut self, rules: &Rules, block: &[f64], is_fault: bool) -> StartVerdict {
        if !self.start.takes(rules, mean(block)) {
            return self.follow_top(rules, mean(block));
        }
        let Start { dead, rising, level, .. } = self.start;
        if rising == 0 {
            self.has_moved |= block.iter().any(|&sample| sample != 0.0);
            self.was_negative |= block.iter().any(|&sample| sample < 0.0);
        }
        let has_just_risen = (1..=3).contains(&rising) && level >= 2.0 * DEAD_LEVEL;
        let is_sudden = has_just_risen && (is_fault || !self.has_moved && !self.start.has_rested());
        if is_sudden || self.was_still(rules) && level >= SURE_LEVEL {
            self.verdict = StartVerdict::Contact;
        }
        // Skin does not stay at exactly 0 for as long as a mark can wait.
        let is_at_zero = !self.has_moved && (has_just_risen || dead as u64 >= rules.reach());
        if is_at_zero && self.verdict == StartVerdict::Sound {
            self.verdict = StartVerdict::AtZero;
        }
        self.verdict
    }

    /// Waits a moment after the top, by when a response has begun to fall and is not reported yet.
    fn follow_top(&mut self, rules: &Rules, level: f64) -> StartVerdict {
        self.after_top += 1;
        let is_open = self.verdict != StartVerdict::Contact
            && self.was_still(rules)
            && self.start.level >= LEAST_LIVE_LEVEL;
        self.is_over = !is_open || self.after_top >= rules.blocks_in(LIVE_KEPT_SECONDS);
        let stays = is_open && self.is_over && self.start.is_kept(rules, self.after_top, level);
        if stays { StartVerdict::Contact } else { StartVerdict::Sound }
    }

    fn was_still(&self, rules: &Rules) -> bool {
        let is_long = self.start.dead as f64 >= STILL_SECONDS * rules.rate;
        self.start.dead > 0 && !self.was_negative && (is_long || !self.has_moved)
    }
}
