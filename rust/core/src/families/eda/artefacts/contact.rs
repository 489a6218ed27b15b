//! The time before the electrodes are on, and the rise with which they make contact.

use super::{Rules, Span, touches};

/// There is no contact while the level is smaller than this, in µS.
const DEAD_LEVEL: f64 = 0.01;
/// The rise at contact lasts while it is steeper than this in µS/s, and at most that many seconds.
const RISE_SLOPE: f64 = 0.01;
const RISE_SECONDS: f64 = 15.0;
/// A smooth rise can be a contact if it follows exact zeros, or this many seconds of no level.
const STILL_SECONDS: f64 = 10.0;
/// Most of the next seconds, at least the first and at most the second, must keep a share of it.
const KEPT_SECONDS: [f64; 2] = [4.0, 20.0];
const KEPT_SHARE: f64 = 0.75;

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
    let stays = || {
        let [fewest, most] = KEPT_SECONDS.map(|seconds| (seconds * rules.rate) as usize);
        let earlier = &samples[..dead];
        let later = levels.clone().skip(count);
        let judged = later.len().min(most);
        let kept = later.clone().take(most).filter(|&level| level >= KEPT_SHARE * start.level);
        let zeros = earlier.iter().filter(|&&sample| sample == 0.0).count();
        (2 * zeros > dead || start.dead as f64 >= STILL_SECONDS * rules.rate)
            && earlier.iter().all(|&sample| sample >= 0.0)
            && judged >= fewest
            && 2 * kept.count() > judged
            && later.clone().all(|level| level > -DEAD_LEVEL)
    };
    // A contact that comes within a block is a fault there.
    if touches(spans, dead..end.min(dead + 2 * rules.block)) || stays() {
        let joined = spans.partition_point(|span| span.start <= end);
        let end = spans[..joined].last().map_or(end, |span| span.end.max(end));
        spans.splice(..joined, std::iter::once(0..end));
    }
}

fn mean(block: &[f64]) -> f64 {
    block.iter().sum::<f64>() / block.len() as f64
}

/// The same for a live signal, which cannot wait to see whether a rise stays.
#[derive(Default)]
pub(super) struct LiveStart {
    start: Start,
    /// Whether a sample before the rise was not exactly 0.
    has_moved: bool,
    is_marked: bool,
}

impl LiveStart {
    /// Whether no later block can belong to the start.
    pub(super) fn is_over(&self) -> bool {
        self.start.is_over
    }

    /// Takes a block and whether it is a fault, and tells whether to mark all up to its end.
    #[inline(always)]
    pub(super) fn marks(&mut self, rules: &Rules, block: &[f64], is_fault: bool) -> bool {
        !self.start.is_over && self.follow(rules, block, is_fault)
    }

    #[cold]
    fn follow(&mut self, rules: &Rules, block: &[f64], is_fault: bool) -> bool {
        if !self.start.takes(rules, mean(block)) {
            return false;
        }
        let Start { dead, rising, level, .. } = self.start;
        self.has_moved |= rising == 0 && block.iter().any(|&sample| sample != 0.0);
        // Skin does not stay at exactly 0 for as long as a mark can wait.
        self.is_marked |= !self.has_moved && dead as u64 >= rules.reach();
        let is_sudden = (is_fault || !self.has_moved) && (1..=3).contains(&rising);
        self.is_marked |= is_sudden && level >= 2.0 * DEAD_LEVEL;
        self.is_marked
    }
}
