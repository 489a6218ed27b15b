//! The same marks, for a signal that arrives piece by piece.

use std::ops::Range;

use super::contact::{LiveStart, StartVerdict};
use super::hum::Hum;
use super::partial::LivePartialContact;
use super::rules::{Judge, RUN, Rules, tolerance};
use super::{largest_difference, summary};
use crate::engine::simd::vectorized;
use crate::{Error, Result};

/// Fewer blocks than these are judged sooner one by one.
const FEWEST_AT_ONCE: usize = 6;

/// Marks artefacts as [`eda_artefacts`](super::eda_artefacts) does, as far as it can know
/// by then, and allocates nothing.
pub struct LiveMarker {
    rules: Rules,
    judge: Judge,
    start: LiveStart,
    /// None if the caller looks for partial contact itself.
    partial: Option<LivePartialContact>,
    hum: Hum,
    /// The last whole block as it came and without its hum, or nothing if it had none.
    humming: Vec<f64>,
    cleaned: Vec<f64>,
    /// The samples of the block that is not whole yet, and the one before them.
    block: Vec<f64>,
    before: Option<f64>,
    /// The first sample since the signal began or came back, and the next one to come.
    first: u64,
    next: u64,
}

/// What a whole block showed.
struct Finding {
    /// The samples to mark for a fault in it.
    fault: Option<Range<u64>>,
    start: StartVerdict,
    /// Whether it still lacks the level from before a deep drop.
    is_partial: bool,
}

impl LiveMarker {
    /// A marker at `fs` Hz.
    pub fn new(fs: f64) -> Result<Self> {
        if fs > 1e5 {
            return Err(Error::parameter("fs", "at most 100 kHz", fs));
        }
        let rules = Rules::new(fs)?;
        let [block, humming, cleaned] = [(); 3].map(|()| Vec::with_capacity(rules.block));
        let judge = Judge::default();
        let start = LiveStart::default();
        let hum = rules.hum_fits();
        Ok(Self {
            rules,
            judge,
            start,
            partial: Some(LivePartialContact::default()),
            hum,
            humming,
            cleaned,
            block,
            before: None,
            first: 0,
            next: 0,
        })
    }

    /// The same for a caller that holds the recent samples, and so can judge a drop in hindsight.
    pub(super) fn without_partial_contact(self) -> Self {
        Self { partial: None, ..self }
    }

    /// Takes a finite sample for a detector of responses, and gives the samples to mark if there
    /// are new ones. Nothing is marked on suspicion, so a start at 0 is marked late, and then whole.
    #[inline]
    pub fn push(&mut self, sample: f64) -> Option<Range<u64>> {
        let Finding { fault, start, .. } = self.push_within_block(&[sample])?;
        if start == StartVerdict::Contact { Some(self.first..self.next) } else { fault }
    }

    /// Takes any samples, and calls `mark` with each run to mark. A lost sample is one, and the
    /// signal starts afresh after it.
    pub fn push_all(&mut self, mut samples: &[f64], mut mark: impl FnMut(Range<u64>)) {
        while !samples.is_empty() {
            let passed = self.pass_sound(samples);
            samples = &samples[passed..];
            if passed == RUN * self.rules.block {
                continue;
            }
            let next = &samples[..samples.len().min(self.rules.block - self.block.len())];
            // Without a branch for each sample, this check takes whole vectors.
            let is_whole = next.iter().fold(true, |all, x| all & x.is_finite());
            let finite = if is_whole {
                next.len()
            } else {
                next.iter().take_while(|x| x.is_finite()).count()
            };
            let finding = self.push_within_block(&next[..finite]);
            finding.and_then(|finding| self.suspect(finding)).into_iter().for_each(&mut mark);
            if !is_whole {
                let lost = self.next;
                self.restart(lost + 1).into_iter().for_each(&mut mark);
                mark(lost..lost + 1);
            }
            samples = &samples[finite + usize::from(!is_whole)..];
        }
    }

    /// Takes the first short blocks at once, as far as they are plainly sound, and counts their samples.
    #[inline]
    fn pass_sound(&mut self, samples: &[f64]) -> usize {
        let rules = &self.rules;
        let block = self.rules.block;
        let is_worthwhile = !rules.has_long_blocks() && samples.len() >= FEWEST_AT_ONCE * block;
        let is_waiting = self.partial.as_ref().is_some_and(LivePartialContact::is_waiting);
        let is_settled = self.start.is_over() && !is_waiting;
        if !(is_worthwhile && self.block.is_empty() && is_settled) {
            return 0;
        }
        let run = &samples[..samples.len().min(RUN * block)];
        let passed = block
            * vectorized!(_ => {
                if !run.iter().fold(true, |all, sample| all & sample.is_finite()) {
                    return 0;
                }
                let mut levels = [0.0; RUN];
                // With a fixed length, the blocks need no loop.
                let mut summarise = |block: usize| {
                    for (level, samples) in levels.iter_mut().zip(run.chunks_exact(block)) {
                        (*level, _) = summary(rules, 0.0, samples);
                    }
                    run.len() / block
                };
                let count = if block == 1 { summarise(1) } else { summarise(2) };
                self.judge.pass_sound(rules, &levels, &[0.0; RUN], count)
            });
        self.next += passed as u64;
        self.before = run[..passed].last().copied().or(self.before);
        passed
    }

    /// The samples that are, or may well be, no level of the skin.
    fn suspect(&self, finding: Finding) -> Option<Range<u64>> {
        let block = self.rules.block as u64;
        if finding.start != StartVerdict::Sound {
            let open = self.next.saturating_sub((self.rules.reach() + 1) * block);
            return Some(open.max(self.first)..self.next);
        }
        finding.fault.or(finding.is_partial.then(|| self.next - block..self.next))
    }

    #[inline]
    fn push_within_block(&mut self, samples: &[f64]) -> Option<Finding> {
        self.next += samples.len() as u64;
        self.block.extend_from_slice(samples);
        if self.block.len() < self.rules.block {
            return None;
        }
        Some(self.end_block())
    }

    #[inline(always)]
    fn end_block(&mut self) -> Finding {
        let before = self.before.unwrap_or(self.block[0]);
        let (mut level, mut jump) = summary(&self.rules, before, &self.block);
        self.humming.clear();
        if jump > self.rules.hum {
            (level, jump) = self.take_hum_out().unwrap_or((level, jump));
        }
        let Self { rules, block, .. } = self;
        self.before = block.last().copied();
        let fault = self.judge.next(rules, level, jump);
        let start = self.start.judge(rules, block, fault.is_some());
        block.clear();
        let before_fault = fault.and_then(|_| self.judge.level_before_recent_fault());
        let is_partial =
            self.partial.as_mut().is_some_and(|partial| partial.marks(rules, level, before_fault));
        let fault = fault.map(|first| self.first + first * rules.block as u64..self.next);
        Finding { fault, start, is_partial }
    }

    /// Gives the whole block's new summary, if it had hum.
    #[cold]
    fn take_hum_out(&mut self) -> Option<(f64, f64)> {
        self.cleaned.clone_from(&self.block);
        self.hum.subtract(&self.block, &mut self.cleaned).then(|| {
            self.humming.clone_from(&self.block);
            self.block.copy_from_slice(&self.cleaned);
            summary(&self.rules, self.before.unwrap_or(self.block[0]), &self.block)
        })
    }

    /// The block that the last sample ended, without its hum, if it had any.
    pub(in crate::families::eda) fn cleaned(&self) -> Option<&[f64]> {
        (self.block.is_empty() && !self.humming.is_empty()).then_some(&self.cleaned)
    }

    /// Ends the signal, and gives its last samples if they are to be marked. It starts afresh
    /// with the sample whose number is `next`.
    pub fn restart(&mut self, next: u64) -> Option<Range<u64>> {
        if !self.humming.is_empty() {
            self.humming.drain(..self.block.len());
            self.humming.extend_from_slice(&self.block);
            self.hum.subtract(&self.humming, &mut self.block);
            self.humming.clear();
        }
        let rest = self.block.first().and_then(|&first| {
            let jump = largest_difference(self.before.unwrap_or(first), &self.block);
            let start = self.next - self.block.len() as u64;
            let is_partial = self.partial.as_ref().is_some_and(LivePartialContact::is_partial);
            (self.judge.marks_rest(&self.rules, jump) || is_partial).then_some(start..self.next)
        });
        self.block.clear();
        self.start = LiveStart::default();
        if let Some(partial) = &mut self.partial {
            *partial = LivePartialContact::default();
        }
        (self.judge, self.before, self.first, self.next) = (Judge::default(), None, next, next);
        rest
    }

    pub(in crate::families::eda) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Whether a rise `from` one level `to` another only regains what the latest fault lost.
    pub(in crate::families::eda) fn is_comeback(&self, from: f64, to: f64) -> bool {
        let before = self.judge.level_before();
        let tolerance = tolerance(from);
        from < before - tolerance && to <= before + tolerance
    }

    /// The number of the next sample.
    pub fn samples_seen(&self) -> u64 {
        self.next
    }

    /// The samples before this one can no longer be marked.
    pub fn settled(&self) -> u64 {
        let open = self.block.len() as u64 + self.rules.reach() * self.rules.block as u64;
        self.next.saturating_sub(open).max(self.first)
    }
}
