//! Applies the rules to one block after another, and remembers the faults.

#[allow(clippy::wildcard_imports, reason = "the rules' constants are one table")]
use super::*;

/// The most blocks that are judged at once.
pub const RUN: usize = 32;

/// Judges one block after another.
#[derive(Clone, Debug, Default)]
pub struct Judge {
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
    #[inline(always)]
    pub fn next(&mut self, rules: &Rules, level: f64, jump: f64) -> Option<u64> {
        let (index, course) = (self.count, self.course);
        self.count += 1;
        if index < 2 {
            return self.begin(rules, index, level, jump);
        }
        let Course { steps: [last, second, third], height, .. } = course;
        let step = level - course.level;
        let tolerance = tolerance(course.level);
        self.unseen = rules.unseen_after(self.unseen);
        let (steps, falls_below, unseen) =
            ([step, last, second, third], course.falls_below, self.unseen);
        let Margins { fall, excess, stepped, crest, rise, worst } =
            rules.margins(Block { steps, jump, tolerance, falls_below, height, unseen });
        let mut first = None;
        let past = &mut self.past;
        if worst > 0.0 || index < past.returns_until {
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

            let lead = if is_broken {
                let level_before = if is_step { course.level - rise } else { course.calm_level };
                if index >= past.returns_until && !is_back {
                    (past.level_before, past.height_before) = (level_before, course.calm_height);
                }
                past.break_at(rules, index);
                let steep = (course.rising as u64).max(if is_step { rules.half_second } else { 0 });
                // In a long block, a fault can have begun without moving the mean.
                let early = u64::from(rules.has_long_blocks());
                Some((steep + early).min(rules.lead).min(index))
            } else {
                (is_returning || rules.is_jump(course.level, jump)).then_some(0)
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
        self.course.advance(
            level,
            step,
            rules.height_after(height, step, tolerance),
            step <= tolerance,
        );
        first
    }

    /// Takes up to [`RUN`] blocks as [`next`](Self::next) would, but stops before the first that
    /// needs a closer look, and gives their count. All but the heights are found in vectors.
    #[inline(always)]
    pub fn pass_sound(
        &mut self,
        rules: &Rules,
        levels: &[f64; RUN],
        jumps: &[f64; RUN],
        most: usize,
    ) -> usize {
        if self.count <= self.past.returns_until.max(1) {
            return 0;
        }
        let mut previous = [self.course.level; RUN];
        let mut steps = [0.0; RUN + 3];
        previous[1..].copy_from_slice(&levels[..RUN - 1]);
        let [last, second, third] = self.course.steps;
        let mut tolerances = [0.0; RUN];
        steps[..3].copy_from_slice(&[third, second, last]);
        for i in 0..RUN {
            (steps[i + 3], tolerances[i]) = (levels[i] - previous[i], tolerance(previous[i]));
        }
        let (mut heights, mut unseens) = ([self.course.height; RUN + 1], [self.unseen; RUN + 1]);
        let (mut height, mut unseen) = (self.course.height, self.unseen);
        for i in 0..most.min(RUN) {
            (height, unseen) = (
                rules.height_after(height, steps[i + 3], tolerances[i]),
                rules.unseen_after(unseen),
            );
            (heights[i + 1], unseens[i + 1]) = (height, unseen);
        }
        let steps_at = |i: usize| [steps[i + 3], steps[i + 2], steps[i + 1], steps[i]];
        // A bit for each block that needs a closer look, and one at the end to stop the count.
        let mut suspect_blocks = 1u64 << most;
        for i in 0..RUN {
            let (jump, tolerance, falls_below) = (jumps[i], tolerances[i], steps[i + 2]);
            let (steps, height, unseen) = (steps_at(i), heights[i], unseens[i + 1]);
            let block = Block { steps, jump, tolerance, falls_below, height, unseen };
            suspect_blocks |= u64::from(rules.margins(block).worst > 0.0) << i;
        }

        let count = suspect_blocks.trailing_zeros() as usize;
        let is_calm = |i: usize| steps[i + 3] <= tolerances[i];
        // The course depends on the last calm block and those after it, and on three steps.
        let first = (0..count).rfind(|&i| is_calm(i)).unwrap_or(0).min(count.saturating_sub(3));
        for i in first..count {
            self.course.advance(levels[i], steps[i + 3], heights[i + 1], is_calm(i));
        }
        (self.count, self.unseen) = (self.count + count as u64, unseens[count]);
        count
    }

    /// The level before the latest fault.
    pub fn level_before(&self) -> f64 {
        self.past.level_before
    }

    /// The same if that fault has just happened, or the level may still be returning from it.
    pub fn level_before_recent_fault(&self) -> Option<f64> {
        (self.count <= self.past.returns_until).then_some(self.past.level_before)
    }

    /// Whether the samples after the last whole block are marked: with it, or for a jump.
    pub fn marks_rest(&self, rules: &Rules, jump: f64) -> bool {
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
