//! Stretches of partial contact: the level drops, looks sound for a while, and comes back.

use super::rules::{Rules, tolerance};
use super::{Span, mean};

/// A class of drops.
struct Depth {
    /// Its least share of the level, and its least tolerances.
    share: f64,
    tolerances: f64,
    /// The most seconds of its mark. Across longer motion, the two levels tell little.
    fall_seconds: f64,
    /// The most seconds up to its return, and the most that a gradual return takes.
    longest_seconds: f64,
    regain_seconds: f64,
}

const DEEP: Depth = Depth {
    share: 0.2,
    tolerances: 2.0,
    fall_seconds: 6.0,
    longest_seconds: 300.0,
    regain_seconds: 5.0,
};
const SHALLOW: Depth = Depth {
    share: 0.05,
    tolerances: 3.0,
    fall_seconds: 3.0,
    longest_seconds: 120.0,
    regain_seconds: 1.0,
};
/// A drop starts from the lowest level of this many seconds, so that a spike's end is none.
const BEFORE_SECONDS: f64 = 3.0;
/// The contact is back once no more than this share of the drop is lacking.
const LACKING_SHARE: f64 = 0.4;
/// A step that overshoots by more than this share is another matter.
const OVERSHOOT_SHARE: f64 = 0.6;
/// Steps of less than this share of the drop are no part of its return.
const LEAST_STEP_SHARE: f64 = 0.25;
/// For this long a return is expected whatever the level does, and a stream marks on suspicion.
const EXPECTED_SECONDS: f64 = 60.0;
/// A gradual return regains this share of the drop.
const REGAINED_SHARE: f64 = 0.75;
/// What is regained must stay for this many seconds, which a response does not.
const KEPT_SECONDS: f64 = 10.0;

/// A fall of the level across an artefact.
#[derive(Clone, Copy)]
struct Fall {
    from: f64,
    size: f64,
}

impl Fall {
    fn between(from: f64, to: f64) -> Self {
        Self { from, size: from - to }
    }

    fn reaches(self, depth: &Depth) -> bool {
        let least = (depth.share * self.from).max(depth.tolerances * tolerance(self.from));
        self.from > 0.0 && self.size >= least
    }

    /// Whether a step up from this `level`, so many `seconds` later, can be its return.
    fn can_return(self, depth: &Depth, seconds: f64, level: f64) -> bool {
        let has_healed = seconds > EXPECTED_SECONDS && self.is_regained_at(level);
        seconds <= depth.longest_seconds && !has_healed
    }

    fn is_regained_at(self, level: f64) -> bool {
        level > self.from - LACKING_SHARE * self.size
    }
}

/// Extends each drop up to its return, if it has one. A step that lasts is left as it is.
pub(super) fn cover_partial_contact(rules: &Rules, samples: &[f64], spans: &mut Vec<Span>) {
    let (mut index, mut kept) = (0, 0);
    while index < spans.len() {
        // The marks from `index` on, and the end of the one before, are still as they were found.
        let marked = Marked { rules, samples, spans };
        let (last, end) = marked.return_of(index).unwrap_or((index, spans[index].end));
        spans[kept] = spans[index].start..end;
        (index, kept) = (last + 1, kept + 1);
    }
    spans.truncate(kept);
}

/// Extends a deep drop to the end of a signal that goes on, while its return is still expected.
pub(super) fn cover_awaited_contact(rules: &Rules, samples: &[f64], spans: &mut Vec<Span>) {
    let marked = Marked { rules, samples, spans };
    if let Some(index) = (0..spans.len()).find(|&index| marked.awaits_return(index)) {
        spans[index].end = samples.len();
        spans.truncate(index + 1);
    }
}

/// A signal with its marks.
struct Marked<'a> {
    rules: &'a Rules,
    samples: &'a [f64],
    spans: &'a [Span],
}

impl Marked<'_> {
    fn clean_after(&self, index: usize) -> &[f64] {
        let end = self.spans.get(index + 1).map_or(self.samples.len(), |later| later.start);
        &self.samples[self.spans[index].end..end]
    }

    /// From the lowest of some `blocks` before a mark to the block after it. A rise is negative.
    fn fall_across(&self, index: usize, blocks: usize) -> Option<Fall> {
        let start = index.checked_sub(1).map_or(0, |earlier| self.spans[earlier].end);
        let earlier = self.samples[start..self.spans[index].start].rchunks(self.rules.block);
        let before = earlier.take(blocks).map(mean).reduce(f64::min)?;
        let after = self.clean_after(index).chunks(self.rules.block).next()?;
        Some(Fall::between(before, mean(after)))
    }

    /// The fall across this mark and its class, if partial contact can start with it.
    fn drop_at(&self, index: usize) -> Option<(Fall, Depth)> {
        let fall = self.fall_across(index, self.rules.blocks_in(BEFORE_SECONDS))?;
        let depth = [DEEP, SHALLOW].into_iter().find(|depth| fall.reaches(depth))?;
        let is_sudden = self.spans[index].len() as f64 <= depth.fall_seconds * self.rules.fs();
        (is_sudden && !self.is_dip(index, fall)).then_some((fall, depth))
    }

    /// Whether this mark is a recent and deep drop, whose level the last block still lacks.
    fn awaits_return(&self, index: usize) -> bool {
        let waited = (self.samples.len() - self.spans[index].start) as f64 / self.rules.fs();
        let latest = &self.samples[self.samples.len().saturating_sub(self.rules.block)..];
        let is_lacking = |fall: Fall| fall.reaches(&DEEP) && !fall.is_regained_at(mean(latest));
        waited <= EXPECTED_SECONDS && self.drop_at(index).is_some_and(|(fall, _)| is_lacking(fall))
    }

    /// If this mark is a drop that returns, the last mark of its stretch and the stretch's end.
    fn return_of(&self, index: usize) -> Option<(usize, usize)> {
        let (fall, depth) = self.drop_at(index)?;
        match self.sudden_return(index, fall, &depth) {
            Some(last) => Some((last, self.spans[last].end)),
            None => Some((index, self.gradual_return(index, fall, &depth)?)),
        }
    }

    /// Whether the level came back at once, so that a later step up is another matter.
    fn is_dip(&self, index: usize, fall: Fall) -> bool {
        let [regain, kept] =
            [DEEP.regain_seconds, KEPT_SECONDS].map(|time| self.rules.blocks_in(time));
        let blocks = self.clean_after(index).chunks_exact(self.rules.block).skip(regain);
        blocks.len() >= kept && blocks.take(kept).all(|block| fall.is_regained_at(mean(block)))
    }

    /// The later mark whose step makes up for the drop. Drift and responses meanwhile are no steps.
    fn sudden_return(&self, index: usize, fall: Fall, depth: &Depth) -> Option<usize> {
        let mut lacking = fall.size;
        for later in index + 1..self.spans.len() {
            let waited = (self.spans[later].start - self.spans[index].end) as f64 / self.rules.fs();
            let step = self.fall_across(later, 1)?;
            if !fall.can_return(depth, waited, step.from) {
                return None;
            }
            if step.size.abs() >= LEAST_STEP_SHARE * fall.size {
                lacking += step.size;
            }
            if lacking <= LACKING_SHARE * fall.size {
                return (-lacking <= OVERSHOOT_SHARE * fall.size).then_some(later);
            }
        }
        None
    }

    /// The end of a return that is too smooth to be marked, but stays.
    fn gradual_return(&self, index: usize, fall: Fall, depth: &Depth) -> Option<usize> {
        let Rules { block, rate, .. } = *self.rules;
        let [regain, kept] =
            [depth.regain_seconds, KEPT_SECONDS].map(|time| self.rules.blocks_in(time));
        let clean = self.clean_after(index);
        let level = |number: usize| mean(&clean[number * block..][..block]);
        let stays_up = |&foot: &usize| {
            let [least, most] = [REGAINED_SHARE, 1.0 + OVERSHOOT_SHARE]
                .map(|share| level(foot) + share * fall.size);
            (foot + regain..).take(kept).all(|later| (least..=most).contains(&level(later)))
        };
        let feet = 0..(clean.len() / block + 1).saturating_sub(regain + kept);
        let foot = feet
            .take_while(|&foot| fall.can_return(depth, foot as f64 / rate, level(foot)))
            .find(stays_up)?;
        // The rest of the drop is regained in half as long again.
        Some(self.spans[index].end + (foot + regain + regain / 2) * block)
    }
}

/// The same for marks that are given sample by sample. It cannot wait for the return, so it marks from a deep drop on.
#[derive(Default)]
pub(super) struct LivePartialContact {
    fall: Option<Fall>,
    /// The blocks since the drop, and the latest of those in which the level was regained.
    waited: usize,
    regained: usize,
}

impl LivePartialContact {
    pub(super) fn is_waiting(&self) -> bool {
        self.fall.is_some()
    }

    /// Whether the latest block lacked the level.
    pub(super) fn is_partial(&self) -> bool {
        self.is_waiting() && self.regained == 0
    }

    /// Takes a block's level, and the level before the fault if it belongs to one. Tells whether
    /// the contact is still partial.
    #[inline(always)]
    pub(super) fn marks(&mut self, rules: &Rules, level: f64, before_fault: Option<f64>) -> bool {
        (self.is_waiting() || before_fault.is_some()) && self.follow(rules, level, before_fault)
    }

    #[cold]
    fn follow(&mut self, rules: &Rules, level: f64, before_fault: Option<f64>) -> bool {
        let Some(fall) = self.fall else {
            let fall = before_fault.map(|before| Fall::between(before, level));
            *self = Self { fall: fall.filter(|fall| fall.reaches(&DEEP)), ..Self::default() };
            return self.is_waiting();
        };
        let is_regained = fall.is_regained_at(level);
        self.waited += 1;
        self.regained = if is_regained { self.regained + 1 } else { 0 };
        // A response can reach the earlier level too, but not by a step, nor for long.
        let is_back = is_regained
            && (before_fault.is_some() || self.regained >= rules.blocks_in(KEPT_SECONDS));
        if is_back || self.waited >= rules.blocks_in(EXPECTED_SECONDS) {
            self.fall = None;
        }
        !is_regained
    }
}
