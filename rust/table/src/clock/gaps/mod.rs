//! Finds the gaps among rows whose times are rounded, late, or shared by a packet.
//!
//! A row's lateness is its time less its place, both in samples. A row can be late for a while, but
//! only a gap makes all later ones late. So rows wait until they have caught up, or have stayed
//! late for some seconds. Nothing depends on how the rows are divided among calls.

mod history;
mod packets;

use std::collections::VecDeque;

use history::History;
use packets::{Packet, PacketLengths, falls};

use crate::stats::least_from_each;

/// Late packets have caught up after so many seconds, or so many packets if that is longer.
const CATCH_UP_SECONDS: f64 = 5.0;
const CATCH_UP_PACKETS: usize = 16;
/// Rows that are still catching up wait longer, up to so many seconds.
const LONGEST_WAIT: f64 = 60.0;
/// A delay of half a sample is common, so a gap must be a little more.
const SHORTEST_GAP: f64 = 0.6;
/// The rate is checked over so many seconds, in which a computer's clock may wander by so many.
const RATE_PERIOD: f64 = 300.0;
pub(super) const MOST_WANDER: f64 = 0.5;

/// Samples that are missing before a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// The first row after the gap, counted from 0.
    pub row: usize,
    /// A whole number of samples.
    pub missing: f64,
}

/// Where the check of the rate began, and what has been counted since.
#[derive(Default)]
struct RateCheck {
    start: Packet,
    packets: f64,
    longest_packet: f64,
    gaps: f64,
    missing: f64,
}

/// Follows a time column at a stated rate.
#[derive(Default)]
pub struct GapFinder {
    fs: f64,
    rows: usize,
    /// The last row that had a time, and that time and the step to it, in samples.
    timed_row: Option<usize>,
    time: f64,
    step: f64,
    /// Whether rows without a time belong to the packet of the next row that has one.
    times_end_packets: bool,
    lengths: PacketLengths,

    history: History,
    waiting: VecDeque<Packet>,
    /// The waiting packet that last caught up markedly.
    progress: Packet,
    missing: f64,
    gaps: Vec<Gap>,
    check: Option<RateCheck>,
}

impl GapFinder {
    /// Starts on a column whose rows should come at `fs` Hz.
    #[must_use]
    pub fn new(fs: f64) -> Self {
        Self { fs, history: History::new(fs), ..Self::default() }
    }

    /// Takes the next row's time in seconds. It is NaN where only one row of a packet has one.
    pub fn push(&mut self, seconds: f64) {
        let time = seconds * self.fs;
        if time.is_finite() {
            if let Some(packet) = self.open_packet() {
                let step = time - self.time;
                if step > 0.5 {
                    let shares_time = self.step <= 0.5 || self.timed_row != Some(self.rows - 1);
                    self.lengths.note(packet.row as usize + 1, step, shares_time, self.fs);
                    self.take(packet);
                }
                self.step = step;
            } else {
                self.times_end_packets = self.rows > 0;
            }
            (self.timed_row, self.time) = (Some(self.rows), time);
        }
        self.rows += 1;
    }

    /// Places the rows that still wait. No row may follow.
    pub fn finish(&mut self) {
        if let Some(packet) = self.open_packet() {
            self.take(packet);
        }
        while !self.waiting.is_empty() {
            self.settle();
        }
        self.timed_row = None;
    }

    /// The number of rows before which no more gaps will be found.
    #[must_use]
    pub fn placed_rows(&self) -> usize {
        match self.open_packet() {
            None => self.rows,
            // A packet's further rows can only make it less late.
            Some(packet) if self.is_punctual(packet) => packet.row as usize + 1,
            Some(_) => self.history.last().row as usize + 1,
        }
    }

    /// Gives the gaps that were found since the last call.
    pub fn take_gaps(&mut self) -> Vec<Gap> {
        std::mem::take(&mut self.gaps)
    }

    /// Gives the rate that the times tell, if they drift from the stated one by more than this
    /// share, or keep to it only by many gaps. It is to be asked after each row.
    pub fn other_rate(&mut self, tolerance: f64) -> Option<f64> {
        let open = self.open_packet()?;
        let row = if self.is_punctual(open) { open.row } else { self.history.last().row };
        let lateness =
            (self.history.floor + self.history.drift * row).min(open.lateness - self.missing);
        let fresh = RateCheck { start: Packet { row, lateness }, ..RateCheck::default() };
        let Some(check) = &self.check else {
            self.check = (self.time >= self.fs).then_some(fresh);
            return None;
        };
        let (rows, drifted) = (row - check.start.row, lateness - check.start.lateness);
        let unsteadiness = MOST_WANDER * self.fs + check.longest_packet + 2.0 * self.history.jitter;
        let is_off = drifted.abs() > tolerance * (rows + check.missing) + unsteadiness;
        if is_off || check.gaps > 4.0 + check.packets / 3.0 {
            return Some(self.fs * rows / (rows + drifted + check.missing).max(1e-9));
        }
        if rows > RATE_PERIOD * self.fs {
            self.check = Some(fresh);
        }
        None
    }

    fn open_packet(&self) -> Option<Packet> {
        let timed_row = self.timed_row?;
        let row = if self.times_end_packets { timed_row } else { self.rows - 1 } as f64;
        Some(Packet { row, lateness: self.time - row })
    }

    fn is_punctual(&self, packet: Packet) -> bool {
        packet.without(self.history.drift) - self.missing
            <= self.history.floor + self.history.shortest_gap
    }

    fn take(&mut self, packet: Packet) {
        // A clock that is a little fast gains too, but not as quickly.
        let marked_gain = self.history.shortest_gap + 0.02 * (packet.row - self.progress.row);
        if self.waiting.is_empty() || packet.lateness < self.progress.lateness - marked_gain {
            self.progress = packet;
        }
        self.waiting.push_back(packet);
        if self.is_punctual(packet) {
            self.place(self.waiting.len());
        }
        while let Some(first) = self.waiting.front() {
            let rows = packet.row - first.row;
            let is_catching_up = packet.row - self.progress.row < CATCH_UP_SECONDS / 2.0 * self.fs;
            let has_waited = self.history.is_span(self.waiting.len(), rows) && !is_catching_up;
            if !has_waited && rows < LONGEST_WAIT * self.fs {
                break;
            }
            self.settle();
        }
    }

    /// Decides whether a gap made the first waiting packet late, and places what can be placed.
    fn settle(&mut self) {
        if !self.history.knows_drift() {
            self.history.learn_from_waiting(&mut self.waiting, self.lengths.usual());
        }
        // Each packet's lasting lateness is the least from it on.
        let lateness = |packet: &Packet| packet.without(self.history.drift) - self.missing;
        let lasting = least_from_each(self.waiting.iter().map(lateness));
        let (last, lost) = (self.history.last(), lasting[0] - self.history.floor);
        // A clock that is slow gets late without a jump.
        let least_jump = 0.25;
        let has_jump = lasting[0] - last.without(self.history.drift) > least_jump;
        let mut count = 1;
        if has_jump && lost > self.history.shortest_gap && !self.may_be_delay(lost, &lasting) {
            let missing = self.whole_samples(lost);
            self.gaps.push(Gap { row: last.row as usize + 1, missing });
            self.missing += missing;
            if let Some(check) = &mut self.check {
                check.gaps += 1.0;
                check.missing += missing;
            }
        } else {
            let early = &lasting[..lasting.len().div_ceil(4)];
            count += early.windows(2).take_while(|pair| pair[1] - pair[0] <= least_jump).count();
        }
        self.place(count);
        while let Some(place) = self.waiting.iter().position(|&packet| self.is_punctual(packet)) {
            self.place(place + 1);
        }
    }

    /// Just before a larger gap or the end, a late packet has no time to catch up.
    fn may_be_delay(&self, lost: f64, lasting: &[f64]) -> bool {
        let (first, newest) = (self.waiting[0], self.waiting[lasting.len() - 1]);
        let is_near_end = !self.history.is_span(4 * lasting.len(), 4.0 * (newest.row - first.row));
        let is_near_gap =
            lasting[lasting.len() / 4] - lasting[0] > lost + self.history.shortest_gap;
        if !is_near_end && !is_near_gap {
            return false;
        }
        let longest_delay =
            falls(&self.history.placed).chain(falls(&self.waiting)).fold(0.0, f64::max);
        // A packet that is cut short looks late if it has its first row's time.
        let cut_rows = self.lengths.usual() - (first.row - self.history.last().row);
        let cut_rows = if lasting.len() == 1 || is_near_gap { cut_rows.max(0.0) } else { 0.0 };
        lost < 1.5 * longest_delay + cut_rows + SHORTEST_GAP
    }

    /// Rounds to whole packets where jitter explains the difference.
    fn whole_samples(&self, lost: f64) -> f64 {
        let length = self.lengths.usual();
        let in_packets = (lost / length).round().max(1.0) * length;
        if (lost - in_packets).abs() <= 2.0 * self.history.jitter {
            in_packets
        } else {
            lost.round()
        }
    }

    fn place(&mut self, count: usize) {
        for Packet { row, lateness } in self.waiting.drain(..count) {
            let packet = Packet { row, lateness: lateness - self.missing };
            if let (Some(check), Some(last)) = (&mut self.check, self.history.placed.back()) {
                check.packets += 1.0;
                check.longest_packet = check.longest_packet.max(row - last.row);
            }
            self.history.add(packet);
        }
        if self.history.is_fit_due() {
            self.history.learn_from_placed(self.lengths.usual());
        }
    }
}

/// The gaps among all of a column's times in seconds.
pub(super) fn gaps_through_jitter(seconds: &[f64], fs: f64) -> Vec<Gap> {
    let mut finder = GapFinder::new(fs);
    seconds.iter().for_each(|&time| finder.push(time));
    finder.finish();
    finder.gaps
}
