//! Lets a column that numbers the samples rise on where it wraps round, or starts again.

use super::Gap;
use crate::stats::steps;

/// A counter with fewer values starts again, and does not wrap.
const SHORTEST_PERIOD: f64 = 8.0;

/// A counter with no more values than these repeats one only after a whole turn.
const SHORT_PERIOD: f64 = 16.0;

/// Follows such a column.
pub struct Counter {
    /// Where the format states none, the period is the range of the counts that it has seen.
    stated_period: Option<f64>,
    last: f64,
    lowest: f64,
    highest: f64,
    /// What is added to the counts so that they keep rising.
    offset: f64,
    /// How often it has gone from its highest count straight to its lowest.
    clean_wraps: usize,
}

impl Default for Counter {
    fn default() -> Self {
        Self {
            stated_period: None,
            last: f64::NAN,
            lowest: f64::INFINITY,
            highest: f64::NEG_INFINITY,
            offset: 0.0,
            clean_wraps: 0,
        }
    }
}

impl Counter {
    /// The gaps among counts that run modulo a period. Counts that never change show none.
    pub fn gaps_modulo(period: f64, mut counts: Vec<f64>) -> Vec<Gap> {
        if steps(&counts).all(|step| step == 0.0) {
            return Vec::new();
        }
        Self { stated_period: Some(period), ..Self::default() }.unwrap(&mut counts);
        let jumps = steps(&counts).zip(1..).filter(|&(step, _)| step > 1.0);
        jumps.map(|(step, row)| Gap { row, missing: step - 1.0 }).collect()
    }

    /// Takes the next counts, and makes them rise.
    pub fn unwrap(&mut self, counts: &mut [f64]) {
        for &count in &*counts {
            self.lowest = self.lowest.min(count);
            self.highest = self.highest.max(count);
        }
        let is_short = self.stated_period.is_some_and(|period| period <= SHORT_PERIOD);
        for count in counts.iter_mut().filter(|count| count.is_finite()) {
            if *count < self.last || (is_short && *count == self.last) {
                self.offset += self.last + 1.0 + self.lost_before(*count) - *count;
                self.clean_wraps += usize::from(self.last == self.highest && *count == self.lowest);
            }
            self.last = *count;
            *count += self.offset;
        }
    }

    /// The samples that were lost where the counter fell to this count.
    fn lost_before(&self, count: f64) -> f64 {
        if let Some(period) = self.stated_period {
            return (count - self.last - 1.0).rem_euclid(period);
        }
        let period = self.highest + 1.0 - self.lowest.min(1.0);
        let lost = count + period - self.last - 1.0;
        // Files that were joined each count from the start, and end anywhere.
        let is_period_known = self.clean_wraps >= 2 || period.log10().fract() == 0.0;
        let can_be_lost = is_period_known && lost <= (period / 4.0).min(64.0);
        let starts_again = count <= self.lowest.max(1.0) && !can_be_lost;
        let has_whole_bits = (period as u64).is_power_of_two();
        if period < SHORTEST_PERIOD || (starts_again && !has_whole_bits) { 0.0 } else { lost }
    }
}
