//! The acceleration that was recorded beside a PPG: of a whole recording, or a stream's last seconds.

use super::Sensor;
use crate::Result;
use crate::engine::error::check_rate;
use crate::engine::room::{Room, reserve};
use crate::engine::scratch::try_extend;
use crate::families::motion::gravity_in;

/// A faster axis is averaged down to between this rate in Hz and twice as much.
const WORKING_RATE: f64 = 25.0;
pub(super) const HIGHEST_POINT_RATE: f64 = 2.0 * WORKING_RATE;
/// An axis covers some seconds if its samples reach over this share of them, at this rate in Hz.
const LEAST_COVER: f64 = 1.0 / 3.0;
const LEAST_RATE: f64 = 3.0;
/// A quick change of an axis shows that it was alive for at most these seconds.
const LONGEST_CALM: f64 = 2.0;

/// Any number of axes, each with its rate and its start. Without one, it covers no time.
#[derive(Clone, Debug, Default)]
pub struct Acceleration {
    pub(super) axes: Vec<Axis>,
}

#[derive(Clone, Debug)]
pub(super) struct Axis {
    samples: Vec<f64>,
    /// The time of the first sample that it ever had, and how many it has since forgotten.
    start: f64,
    forgotten: u64,
    fs: f64,
    /// The readings of 0 g, and of 1 g more, as far as the sensor tells.
    zero: f64,
    gravity: f64,
}

/// An axis's value at a time in seconds. It is in g if the unit is known.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub time: f64,
    pub value: f64,
}

impl Acceleration {
    /// Adds an axis whose first sample is at `start` seconds.
    pub fn add_axis(&mut self, samples: &[f64], start: f64, sensor: &Sensor) -> Result<()> {
        check_rate(sensor.fs)?;
        let range_of_counts = sensor.limits.filter(|_| sensor.unit == "counts");
        let mut axis = Axis {
            samples: Vec::new(),
            start,
            forgotten: 0,
            fs: sensor.fs,
            zero: range_of_counts.map_or(0.0, |[low, high]| low.midpoint(high)),
            gravity: gravity_in(&sensor.unit),
        };
        try_extend(&mut axis.samples, samples.iter().copied())?;
        self.axes.push(axis);
        Ok(())
    }

    /// Three axes whose samples are still to come, from 0 s on.
    pub(super) fn awaited(sensor: &Sensor) -> Result<Self> {
        let mut acceleration = Self::default();
        (0..3).try_for_each(|_| acceleration.add_axis(&[], 0.0, sensor))?;
        Ok(acceleration)
    }

    /// Makes room for a stream that holds these `seconds` of it.
    pub(super) fn reserve(&mut self, seconds: f64) {
        for axis in &mut self.axes {
            // Old samples stay until they are half of all.
            reserve(&mut axis.samples, 2 * Room::of_seconds(seconds, axis.fs).samples);
        }
    }

    /// Whether it has enough live samples from a start to an end to check a pulse against.
    pub fn covers(&self, period: [f64; 2]) -> bool {
        self.axes
            .iter()
            .any(|axis| axis.is_alive(period) && are_enough(axis.points(period), period))
    }

    /// Adds each axis's next samples.
    pub(super) fn extend(&mut self, axes: [&[f64]; 3]) -> Result<()> {
        let mut pairs = self.axes.iter_mut().zip(axes);
        pairs.try_for_each(|(axis, new)| try_extend(&mut axis.samples, new.iter().copied()))
    }

    /// The time that all axes have reached.
    pub(super) fn end(&self) -> f64 {
        let ends = self.axes.iter().map(|axis| axis.time_of(axis.samples.len()));
        ends.fold(f64::INFINITY, f64::min)
    }

    /// Lets go of the samples before a time.
    pub(super) fn forget_before(&mut self, time: f64) {
        for axis in &mut self.axes {
            let count = axis.first_from(time);
            // Moving the rest each time would be quadratic for an axis that is far ahead.
            if 2 * count >= axis.samples.len() {
                axis.samples.drain(..count);
                axis.forgotten += count as u64;
            }
        }
    }
}

impl Axis {
    fn time_of(&self, sample: usize) -> f64 {
        self.start + (self.forgotten + sample as u64) as f64 / self.fs
    }

    fn first_from(&self, time: f64) -> usize {
        let number = ((time - self.start) * self.fs).ceil() as u64;
        number.saturating_sub(self.forgotten).min(self.samples.len() as u64) as usize
    }

    /// Whether it changes quickly over enough of a period. Even at rest a sensor's last digit
    /// flickers, but a dead one never changes, and a slow one whose values are repeated does slowly.
    fn is_alive(&self, [start, end]: [f64; 2]) -> bool {
        let numbers = self.first_from(start)..self.first_from(end);
        let mut finite = numbers.filter(|&number| self.samples[number].is_finite());
        let Some(mut changed) = finite.next() else { return false };
        let (mut alive_until, mut seconds_alive) = (start, 0.0);
        for number in finite {
            if self.samples[number] == self.samples[changed] {
                continue;
            }
            if LEAST_RATE * (number - changed) as f64 <= self.fs {
                let time = self.time_of(number);
                seconds_alive += LONGEST_CALM.min(time - alive_until);
                alive_until = time;
            }
            if seconds_alive >= LEAST_COVER * (end - start) {
                return true;
            }
            changed = number;
        }
        false
    }

    /// Its points from a start to an end. Lost samples are passed over.
    pub(super) fn points(&self, [start, end]: [f64; 2]) -> impl Iterator<Item = Point> {
        let first = self.first_from(start);
        let samples = &self.samples[first..self.first_from(end).max(first)];
        let block = ((self.fs / WORKING_RATE) as usize).max(1);
        samples.chunks(block).enumerate().filter_map(move |(number, samples)| {
            let finite = samples.iter().filter(|sample| sample.is_finite());
            let (sum, count) =
                finite.fold((0.0, 0.0), |(sum, count), sample| (sum + sample, count + 1.0));
            (count > 0.0).then(|| Point {
                time: self.time_of(first + number * block),
                value: (sum / count - self.zero) / self.gravity,
            })
        })
    }
}

/// Whether the `points` of one axis, in their order, cover a period.
pub(super) fn are_enough(mut points: impl Iterator<Item = Point>, [start, end]: [f64; 2]) -> bool {
    let Some(first) = points.next() else { return false };
    points.zip(1u32..).any(|(point, steps)| {
        let seconds = point.time - first.time;
        seconds >= LEAST_COVER * (end - start) && f64::from(steps) >= LEAST_RATE * seconds
    })
}
