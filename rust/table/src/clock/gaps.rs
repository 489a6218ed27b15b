//! Finds the gaps among rows whose times are rounded, late, or shared by a packet.
//!
//! A row's lateness is its time less its place, both in samples. A row can be late for a while, but
//! only a gap makes all later ones late. So rows wait until they have caught up, or have stayed
//! late for some seconds. Nothing depends on how the rows are divided among calls.

use std::collections::VecDeque;

use crate::stats::lower_median;

/// Late packets have caught up after so many seconds, or so many packets if that is longer.
const CATCH_UP_SECONDS: f64 = 5.0;
const CATCH_UP_PACKETS: usize = 16;
/// Rows that are still catching up wait longer, up to so many seconds.
const LONGEST_WAIT: f64 = 60.0;
/// The clock's drift is fitted to so many spans of catching up.
const REMEMBERED_SPANS: usize = 4;
/// A steeper rise in lateness is no drift.
const STEEPEST_DRIFT: f64 = 0.25;
/// A steeper fall is not followed, as a gap that was too long would then bring on the next.
const STEEPEST_FALL: f64 = 0.006;
/// A delay of half a sample is common, so a gap must be a little more.
const SHORTEST_GAP: f64 = 0.6;
/// A computer's timer and a radio's turns can delay all later packets by up to so many seconds.
const LONGEST_TICK: f64 = 0.05;
/// The usual length of a packet is the median of so many.
const COMPARED_LENGTHS: usize = 9;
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

/// A packet's last row. Only its time is true, as the others waited for it.
#[derive(Clone, Copy, Default)]
struct Packet {
    row: f64,
    lateness: f64,
}

impl Packet {
    fn without(self, drift: f64) -> f64 {
        self.lateness - drift * self.row
    }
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
    /// The lengths of the last packets, and the row after them.
    lengths: VecDeque<f64>,
    border: usize,

    /// The packets that are placed, with the gaps taken out of their lateness, and those that wait.
    placed: VecDeque<Packet>,
    waiting: VecDeque<Packet>,
    /// The waiting packet that last caught up markedly.
    progress: Packet,
    missing: f64,
    gaps: Vec<Gap>,

    /// Punctual packets have a lateness of `floor + drift * row`.
    floor: f64,
    drift: f64,
    /// How far packets usually lie above the floor, and how far the floor has lately sunk.
    jitter: f64,
    wander: f64,
    shortest_gap: f64,
    fitted_row: f64,
    fitted_floor: f64,
    check: Option<RateCheck>,
}

impl GapFinder {
    /// Starts on a column whose rows should come at `fs` Hz.
    #[must_use]
    pub fn new(fs: f64) -> Self {
        Self { fs, floor: f64::INFINITY, shortest_gap: SHORTEST_GAP, ..Self::default() }
    }

    /// Takes the next row's time in seconds. It is NaN where only one row of a packet has one.
    pub fn push(&mut self, seconds: f64) {
        let time = seconds * self.fs;
        if time.is_finite() {
            if let Some(packet) = self.open_packet() {
                let step = time - self.time;
                if step > 0.5 {
                    self.note_length(packet.row as usize + 1, step);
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
            Some(_) => self.last_placed().row as usize + 1,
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
        let row = if self.is_punctual(open) { open.row } else { self.last_placed().row };
        let lateness = (self.floor + self.drift * row).min(open.lateness - self.missing);
        let fresh = RateCheck { start: Packet { row, lateness }, ..RateCheck::default() };
        let Some(check) = &self.check else {
            self.check = (self.time >= self.fs).then_some(fresh);
            return None;
        };
        let (rows, drifted) = (row - check.start.row, lateness - check.start.lateness);
        let unsteadiness = MOST_WANDER * self.fs + check.longest_packet + 2.0 * self.jitter;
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

    fn last_placed(&self) -> Packet {
        self.placed.back().copied().unwrap_or_default()
    }

    fn is_punctual(&self, packet: Packet) -> bool {
        packet.without(self.drift) - self.missing <= self.floor + self.shortest_gap
    }

    /// The rows of a packet share a time, or their times were counted back from one.
    fn note_length(&mut self, border: usize, step: f64) {
        let shares_time = self.step <= 0.5 || self.timed_row != Some(self.rows - 1);
        let oddness = (step - step.round()).abs();
        if shares_time || oddness > 0.01 {
            if self.lengths.len() == COMPARED_LENGTHS {
                self.lengths.pop_front();
            }
            // Times in whole milliseconds also slip by one now and then, as the clock drifts.
            let length = (border - self.border) as f64;
            let is_slip = !shares_time && oddness < 0.0011 * self.fs && length > 0.2 * self.fs;
            self.lengths.push_back(if is_slip { 1.0 } else { length });
            self.border = border;
        }
    }

    /// Gaps and stalls also part the rows, but not into equal lengths.
    fn packet_length(&self) -> f64 {
        if self.lengths.len() < 4 {
            return 1.0;
        }
        let usual = lower_median(&mut Vec::from(self.lengths.clone()));
        let alike = self.lengths.iter().filter(|&length| (length - usual).abs() <= usual / 3.0);
        if 2 * alike.count() > self.lengths.len() { usual } else { 1.0 }
    }

    /// Whether so many packets over so many rows are enough for delays to even out.
    fn is_span(&self, packets: usize, rows: f64) -> bool {
        packets >= CATCH_UP_PACKETS && rows >= CATCH_UP_SECONDS * self.fs
    }

    fn knows_drift(&self) -> bool {
        self.is_span(self.placed.len(), self.last_placed().row)
    }

    fn take(&mut self, packet: Packet) {
        // A clock that is a little fast gains too, but not as quickly.
        let marked_gain = self.shortest_gap + 0.02 * (packet.row - self.progress.row);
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
            let has_waited = self.is_span(self.waiting.len(), rows) && !is_catching_up;
            if !has_waited && rows < LONGEST_WAIT * self.fs {
                break;
            }
            self.settle();
        }
    }

    /// Decides whether a gap made the first waiting packet late, and places what can be placed.
    fn settle(&mut self) {
        if !self.knows_drift() {
            self.learn_from_waiting();
        }
        // Each packet's lasting lateness is the least from it on.
        let mut lasting: Vec<f64> =
            self.waiting.iter().map(|packet| packet.without(self.drift) - self.missing).collect();
        for place in (1..lasting.len()).rev() {
            lasting[place - 1] = lasting[place - 1].min(lasting[place]);
        }
        let (last, lost) = (self.last_placed(), lasting[0] - self.floor);
        // A clock that is slow gets late without a jump.
        let least_jump = 0.25;
        let has_jump = lasting[0] - last.without(self.drift) > least_jump;
        let mut count = 1;
        if has_jump && lost > self.shortest_gap && !self.may_be_delay(lost, &lasting) {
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
        let is_near_end = !self.is_span(4 * lasting.len(), 4.0 * (newest.row - first.row));
        let is_near_gap = lasting[lasting.len() / 4] - lasting[0] > lost + self.shortest_gap;
        if !is_near_end && !is_near_gap {
            return false;
        }
        let longest_delay = falls(&self.placed).chain(falls(&self.waiting)).fold(0.0, f64::max);
        // A packet that is cut short looks late if it has its first row's time.
        let cut_rows = self.packet_length() - (first.row - self.last_placed().row);
        let cut_rows = if lasting.len() == 1 || is_near_gap { cut_rows.max(0.0) } else { 0.0 };
        lost < 1.5 * longest_delay + cut_rows + SHORTEST_GAP
    }

    /// Rounds to whole packets where jitter explains the difference.
    fn whole_samples(&self, lost: f64) -> f64 {
        let length = self.packet_length();
        let in_packets = (lost / length).round().max(1.0) * length;
        if (lost - in_packets).abs() <= 2.0 * self.jitter { in_packets } else { lost.round() }
    }

    fn place(&mut self, count: usize) {
        for Packet { row, lateness } in self.waiting.drain(..count) {
            let packet = Packet { row, lateness: lateness - self.missing };
            if let (Some(check), Some(last)) = (&mut self.check, self.placed.back()) {
                check.packets += 1.0;
                check.longest_packet = check.longest_packet.max(row - last.row);
            }
            self.floor = self.floor.min(packet.without(self.drift));
            self.placed.push_back(packet);
        }
        let row = self.last_placed().row;
        if row - self.fitted_row >= self.fs && self.knows_drift() {
            self.learn_from_placed(row);
        }
    }

    /// At the start, too few packets are placed to tell the drift and the jitter.
    fn learn_from_waiting(&mut self) {
        // A gap looks like drift, and so does jitter among few packets. True drift is everywhere.
        let waiting = &*self.waiting.make_contiguous();
        let (early, late) = waiting.split_at(waiting.len() / 2);
        let stretches = [&*self.placed.make_contiguous(), waiting, early, late];
        let drifts = stretches.into_iter().filter_map(drift_of);
        let least = drifts.min_by(|a, b| a.abs().total_cmp(&b.abs()));
        self.drift = least.filter(|_| waiting.len() >= CATCH_UP_PACKETS).unwrap_or(0.0);
        self.fit_floor();
        let mut falls: Vec<f64> = falls(&self.placed).chain(falls(&self.waiting)).collect();
        if falls.len() > 2 {
            // The floor of only a few packets can be off by more.
            let doubt = if self.placed.len() < CATCH_UP_PACKETS / 2 { 2.0 } else { 1.0 };
            self.jitter = self.jitter.max(doubt * lower_median(&mut falls));
        }
        self.set_shortest_gap();
    }

    fn learn_from_placed(&mut self, row: f64) {
        let spans = REMEMBERED_SPANS;
        while self.is_span(self.placed.len() / spans, (row - self.placed[0].row) / spans as f64) {
            self.placed.pop_front();
        }
        // A computer's clock wanders. As far as it falls back, it can run ahead without a gap.
        let sunk = if self.fitted_row > 0.0 { self.fitted_floor - self.floor } else { 0.0 };
        self.wander = sunk.max(0.99 * self.wander);
        self.drift = drift_of(self.placed.make_contiguous()).unwrap_or(0.0);
        self.fit_floor();
        self.set_shortest_gap();
        (self.fitted_row, self.fitted_floor) = (row, self.floor);
    }

    /// Finds the floor and the jitter of the last span.
    fn fit_floor(&mut self) {
        let row = self.last_placed().row;
        let mut recent: Vec<f64> = (self.placed.iter().rev().enumerate())
            .take_while(|(count, packet)| !self.is_span(*count, row - packet.row))
            .map(|(_, packet)| packet.without(self.drift))
            .collect();
        self.floor = recent.iter().copied().fold(f64::INFINITY, f64::min);
        self.jitter = (lower_median(&mut recent) - self.floor).min(2.0 * LONGEST_TICK * self.fs);
    }

    fn set_shortest_gap(&mut self) {
        // Packets are lost whole, so a gap is not much shorter than one.
        let longest_delay = (LONGEST_TICK * self.fs).max(4.0 * self.jitter);
        let length = self.packet_length();
        let in_packets = (length - 0.75 - self.jitter.min(length / 8.0)).min(longest_delay);
        // Once jitter nears a sample, the floor itself can step by one.
        let unsteadiness = self.jitter + (2.0 * self.jitter - 0.6).clamp(0.0, 1.0);
        self.shortest_gap = in_packets.max(unsteadiness).max(2.0 * self.wander).max(SHORTEST_GAP);
    }
}

/// The gaps among all of a column's times in seconds.
pub(super) fn gaps_through_jitter(seconds: &[f64], fs: f64) -> Vec<Gap> {
    let mut finder = GapFinder::new(fs);
    seconds.iter().for_each(|&time| finder.push(time));
    finder.finish();
    finder.gaps
}

/// By how much packets are less late than the one before. No gap does that, so it is jitter.
fn falls(packets: &VecDeque<Packet>) -> impl Iterator<Item = f64> {
    let pairs = packets.iter().zip(packets.iter().skip(1));
    pairs.map(|(earlier, later)| earlier.lateness - later.lateness).filter(|&fall| fall > 0.01)
}

/// The slope of the line that lies closest below the packets (Moon, Skelly and Towsley, 1999).
fn drift_of(packets: &[Packet]) -> Option<f64> {
    let slope = |from: Packet, to: Packet| (to.lateness - from.lateness) / (to.row - from.row);
    let mut hull: Vec<Packet> = Vec::new();
    for &packet in packets {
        while matches!(hull[..], [.., a, b] if slope(a, b) >= slope(b, packet)) {
            hull.pop();
        }
        hull.push(packet);
    }
    let middle = f64::midpoint(packets.first()?.row, packets.last()?.row);
    let edge = hull.windows(2).find(|edge| edge[1].row >= middle)?;
    Some(slope(edge[0], edge[1]).clamp(-STEEPEST_FALL, STEEPEST_DRIFT))
}
