//! What the packets that are placed tell of a clock: its drift, its jitter and its floor.

use std::collections::VecDeque;

use super::packets::{Packet, drift_of, falls};
use super::{CATCH_UP_PACKETS, CATCH_UP_SECONDS, SHORTEST_GAP};
use crate::stats::{least, lower_median};

/// The clock's drift is fitted to so many spans of catching up.
const REMEMBERED_SPANS: usize = 4;
/// A computer's timer and a radio's turns can delay all later packets by up to so many seconds.
const LONGEST_TICK: f64 = 0.05;

/// The packets that were placed last, and what is learned from them.
#[derive(Default)]
pub(super) struct History {
    fs: f64,
    /// The gaps are taken out of their lateness.
    pub placed: VecDeque<Packet>,
    /// Punctual packets have a lateness of `floor + drift * row`.
    pub floor: f64,
    pub drift: f64,
    /// How far packets usually lie above the floor, and how far the floor has lately sunk.
    pub jitter: f64,
    wander: f64,
    /// A packet that is less late than this is punctual.
    pub shortest_gap: f64,
    fitted_row: f64,
    fitted_floor: f64,
}

impl History {
    pub fn new(fs: f64) -> Self {
        Self { fs, floor: f64::INFINITY, shortest_gap: SHORTEST_GAP, ..Self::default() }
    }

    pub fn last(&self) -> Packet {
        self.placed.back().copied().unwrap_or_default()
    }

    pub fn add(&mut self, packet: Packet) {
        self.floor = self.floor.min(packet.without(self.drift));
        self.placed.push_back(packet);
    }

    /// Whether so many packets over so many rows are enough for delays to even out.
    pub fn is_span(&self, packets: usize, rows: f64) -> bool {
        packets >= CATCH_UP_PACKETS && rows >= CATCH_UP_SECONDS * self.fs
    }

    pub fn knows_drift(&self) -> bool {
        self.is_span(self.placed.len(), self.last().row)
    }

    /// The clock is fitted again once a second.
    pub fn is_fit_due(&self) -> bool {
        self.last().row - self.fitted_row >= self.fs && self.knows_drift()
    }

    /// At the start, too few packets are placed to tell the drift and the jitter.
    pub fn learn_from_waiting(&mut self, waiting: &mut VecDeque<Packet>, packet_length: f64) {
        let mut falls: Vec<f64> = falls(&self.placed).chain(falls(waiting)).collect();
        // A gap looks like drift, and so does jitter among few packets. True drift is everywhere.
        let waiting = &*waiting.make_contiguous();
        let (early, late) = waiting.split_at(waiting.len() / 2);
        let stretches = [&*self.placed.make_contiguous(), waiting, early, late];
        let drifts = stretches.into_iter().filter_map(drift_of);
        let slightest = drifts.min_by(|a, b| a.abs().total_cmp(&b.abs()));
        self.drift = slightest.filter(|_| waiting.len() >= CATCH_UP_PACKETS).unwrap_or(0.0);
        self.fit_floor();
        if falls.len() > 2 {
            // The floor of only a few packets can be off by more.
            let margin = if self.placed.len() < CATCH_UP_PACKETS / 2 { 2.0 } else { 1.0 };
            self.jitter = self.jitter.max(margin * lower_median(&mut falls));
        }
        self.set_shortest_gap(packet_length);
    }

    pub fn learn_from_placed(&mut self, packet_length: f64) {
        let (row, spans) = (self.last().row, REMEMBERED_SPANS);
        while self.is_span(self.placed.len() / spans, (row - self.placed[0].row) / spans as f64) {
            self.placed.pop_front();
        }
        // A computer's clock wanders. As far as it falls back, it can run ahead without a gap.
        let sunk = if self.fitted_row > 0.0 { self.fitted_floor - self.floor } else { 0.0 };
        self.wander = sunk.max(0.99 * self.wander);
        self.drift = drift_of(self.placed.make_contiguous()).unwrap_or(0.0);
        self.fit_floor();
        self.set_shortest_gap(packet_length);
        (self.fitted_row, self.fitted_floor) = (row, self.floor);
    }

    /// Finds the floor and the jitter of the last span.
    fn fit_floor(&mut self) {
        let row = self.last().row;
        let mut recent: Vec<f64> = (self.placed.iter().rev().enumerate())
            .take_while(|(count, packet)| !self.is_span(*count, row - packet.row))
            .map(|(_, packet)| packet.without(self.drift))
            .collect();
        self.floor = least(recent.iter().copied());
        self.jitter = (lower_median(&mut recent) - self.floor).min(2.0 * LONGEST_TICK * self.fs);
    }

    fn set_shortest_gap(&mut self, length: f64) {
        // Packets are lost whole, so a gap is not much shorter than one.
        let longest_delay = (LONGEST_TICK * self.fs).max(4.0 * self.jitter);
        let in_packets = (length - 0.75 - self.jitter.min(length / 8.0)).min(longest_delay);
        // Once jitter nears a sample, the floor itself can step by one.
        let unsteadiness = self.jitter + (2.0 * self.jitter - 0.6).clamp(0.0, 1.0);
        self.shortest_gap = in_packets.max(unsteadiness).max(2.0 * self.wander).max(SHORTEST_GAP);
    }
}
