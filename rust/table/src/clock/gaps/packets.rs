//! Packets of rows: how late they are, and how long.

use std::collections::VecDeque;

use crate::stats::lower_median;

/// A steeper rise in lateness is no drift.
const STEEPEST_DRIFT: f64 = 0.25;
/// A steeper fall is not followed, as a gap that was too long would then bring on the next.
const STEEPEST_FALL: f64 = 0.006;
/// The usual length of a packet is the median of so many.
const COMPARED_LENGTHS: usize = 9;

/// A packet's last row. Only its time is true, as the others waited for it.
#[derive(Clone, Copy, Default)]
pub(super) struct Packet {
    pub row: f64,
    pub lateness: f64,
}

impl Packet {
    pub fn without(self, drift: f64) -> f64 {
        self.lateness - drift * self.row
    }
}

/// The lengths of the last packets.
#[derive(Default)]
pub(super) struct PacketLengths {
    lengths: VecDeque<f64>,
    /// The row after them.
    border: usize,
}

impl PacketLengths {
    /// Takes the step, in samples, that leads to the row `border`. The rows of a packet share a
    /// time, or their times were counted back from one.
    pub fn note(&mut self, border: usize, step: f64, shares_time: bool, fs: f64) {
        let oddness = (step - step.round()).abs();
        if shares_time || oddness > 0.01 {
            if self.lengths.len() == COMPARED_LENGTHS {
                self.lengths.pop_front();
            }
            // Times in whole milliseconds also slip by one now and then, as the clock drifts.
            let length = (border - self.border) as f64;
            let is_slip = !shares_time && oddness < 0.0011 * fs && length > 0.2 * fs;
            self.lengths.push_back(if is_slip { 1.0 } else { length });
            self.border = border;
        }
    }

    /// Gaps and stalls also part the rows, but not into equal lengths.
    pub fn usual(&self) -> f64 {
        if self.lengths.len() < 4 {
            return 1.0;
        }
        let usual = lower_median(&mut Vec::from(self.lengths.clone()));
        let alike = self.lengths.iter().filter(|&length| (length - usual).abs() <= usual / 3.0);
        if 2 * alike.count() > self.lengths.len() { usual } else { 1.0 }
    }
}

/// By how much packets are less late than the one before. No gap does that, so it is jitter.
pub(super) fn falls(packets: &VecDeque<Packet>) -> impl Iterator<Item = f64> {
    let pairs = packets.iter().zip(packets.iter().skip(1));
    pairs.map(|(earlier, later)| earlier.lateness - later.lateness).filter(|&fall| fall > 0.01)
}

/// The slope of the line that lies closest below the packets (Moon, Skelly and Towsley, 1999).
pub(super) fn drift_of(packets: &[Packet]) -> Option<f64> {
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
