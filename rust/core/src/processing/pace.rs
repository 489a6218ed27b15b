//! Keeps live signals on one clock when a sensor stops for a while.
//!
//! Samples carry no times, so the signal that is furthest ahead tells what time it is.

use std::collections::VecDeque;

use super::calibration::SLACK;

/// A caller may push each signal in turn, and in pieces of any length. So a sensor has only stopped
/// if it was also left out of so many pushes in a row, and of two turns of all the sensors.
const SILENT_PUSHES: usize = 16;

/// How far one sensor has come.
pub(super) struct Pace {
    fs: f64,
    /// The samples that it has had, with those that stand in for lost ones.
    pub samples: u64,
    /// What time it was when it last sent any, and how often others have sent since.
    heard_at: f64,
    silent_pushes: usize,
    /// The seconds by which the time went on in that push. They are 0 if another sensor goes first.
    lead: f64,
    /// While it is stopped: how many samples have stood in since.
    filled: Option<u64>,
    /// The stretches that were filled, in seconds, which some window has yet to pass.
    outages: VecDeque<[f64; 2]>,
}

/// What to do with a sensor's next samples.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    /// So many NaN come before them.
    pub lost: u64,
    /// So many of them come too late, as their windows have been given.
    pub late: usize,
}

/// What time it is after a push, by the sensors that have not stopped.
#[derive(Clone, Copy)]
pub(super) struct Now {
    seconds: f64,
    /// The same before the push.
    before: f64,
    /// Whether any sensor sent a sample.
    has_samples: bool,
    sensors: usize,
}

impl Now {
    /// From each sensor, and its number of new samples.
    pub fn of<'a>(sensors: impl Iterator<Item = (&'a Pace, usize)>) -> Self {
        let mut now = Self { seconds: 0.0, before: 0.0, has_samples: false, sensors: 0 };
        for (pace, count) in sensors {
            let sent = if pace.filled.is_none() { count as u64 } else { 0 };
            now.seconds = now.seconds.max(pace.seconds(pace.samples + sent));
            now.before = now.before.max(pace.seconds(pace.samples));
            now.has_samples |= count > 0;
            now.sensors += 1;
        }
        now
    }
}

impl Pace {
    pub fn new(fs: f64) -> Self {
        // One is over 16 pushes long, so few lie in a window.
        let outages = VecDeque::with_capacity(16);
        Self { fs, samples: 0, heard_at: 0.0, silent_pushes: 0, lead: 0.0, filled: None, outages }
    }

    fn seconds(&self, samples: u64) -> f64 {
        samples as f64 / self.fs
    }

    /// Places `count` new samples, which can be none. It may be silent for `wait` seconds.
    pub fn place(&mut self, count: usize, now: Now, wait: f64) -> Placement {
        // If it was pushed before the others, it will be again, and they have yet to reach the present.
        let present = now.seconds.max(now.before + self.lead.min(self.seconds(count as u64)));
        if count > 0 {
            (self.heard_at, self.silent_pushes) = (now.seconds, 0);
            self.lead = now.seconds - now.before;
        } else if now.has_samples {
            self.silent_pushes += 1;
        }
        let is_left_out = self.silent_pushes >= SILENT_PUSHES.max(2 * now.sensors);
        if is_left_out && now.seconds - self.heard_at > wait {
            self.filled.get_or_insert(0);
        }
        let Some(filled) = self.filled else { return Placement::default() };
        // Whether its samples were lost or only held back, the newest one is of the present.
        let due = ((present + SLACK) * self.fs) as u64;
        let reached = self.samples + count as u64;
        let lost = due.saturating_sub(reached);
        let late = reached.saturating_sub(due).min(filled).min(count as u64) as usize;
        self.filled = (count == 0).then_some(filled + lost);
        self.note_outage(lost);
        Placement { lost, late }
    }

    /// Takes it for stopped if it is over `wait` seconds behind, as no more will come.
    pub fn end(&mut self, now: Now, wait: f64) {
        if now.seconds - self.seconds(self.samples) > wait {
            self.filled.get_or_insert(0);
        }
    }

    fn note_outage(&mut self, lost: u64) {
        let [start, end] = [self.samples, self.samples + lost].map(|sample| self.seconds(sample));
        match self.outages.back_mut() {
            Some(last) if last[1] >= start => last[1] = end,
            _ if lost > 0 => self.outages.push_back([start, end]),
            _ => {}
        }
    }

    /// Whether the sensor was stopped within a window. Windows must be asked about in order.
    pub fn was_stopped_in(&mut self, [start, end]: [f64; 2]) -> bool {
        self.forget_before(start);
        self.outages.front().is_some_and(|outage| outage[0] < end)
    }

    /// Lets go of the outages that were over by a time.
    pub fn forget_before(&mut self, time: f64) {
        while self.outages.pop_front_if(|outage| outage[1] <= time).is_some() {}
    }
}
