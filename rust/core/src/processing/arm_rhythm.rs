//! Whether a pulse may be the arm's rhythm: whether the acceleration keeps time with its beats.
//!
//! The acceleration's spectrum is taken in cycles a beat, not in Hz. So beats that follow the steps
//! give a sharp line however the cadence changes, and a heart that goes its own way gives none.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use realfft::num_complex::Complex64;

use super::acceleration::{Acceleration, HIGHEST_POINT_RATE, Point, are_enough};
use crate::Result;
use crate::engine::room::{Room, reserve};
use crate::engine::scratch::try_extend;
use crate::engine::watch::Watch;
use crate::families::cardiac::RecordBeat;

/// The beats are judged in spans of these seconds, which overlap by at least half.
pub(super) const SPAN: f64 = 10.0;
/// They may be the arm's if they keep time with it in over this share of the spans.
const MOST_IN_TIME: f64 = 0.2;
/// The least RMS of a rhythm, as a share of gravity. The heart itself shakes a wrist by less.
const LEAST_RHYTHM: f64 = 0.01;
/// A line has this many times the power that lies two cycles a span above it, and below it.
const PROMINENCE: f64 = 3.0;
/// For a line at half the beats' rate, at their rate and at twice their rate: its least share of
/// the acceleration's power. The PPG can show a harmonic, or the swing, of what the axes show.
const LEAST_SHARES: [f64; 3] = [0.15, 0.01, 0.15];
/// With this share, the power at the beats' rate need be no line: beats that follow the arm only
/// in part have a rate beside its own.
const PLAIN_SHARE: f64 = 0.1;

/// Points around the unit circle, as a sine for each sample would take most of the time.
static CIRCLE: LazyLock<[Complex64; 1024]> =
    LazyLock::new(|| std::array::from_fn(|step| Complex64::cis(TAU * step as f64 / 1024.0)));

fn phasor(cycles: f64) -> Complex64 {
    CIRCLE[(cycles * CIRCLE.len() as f64) as usize % CIRCLE.len()]
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    beats: Vec<f64>,
    points: Vec<Point>,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        room.for_events(&mut self.beats);
        reserve(&mut self.points, (SPAN * HIGHEST_POINT_RATE) as usize + 2);
    }
}

/// Mean squares in one span. They are summed over the axes, so no orientation matters.
#[derive(Default)]
struct Powers {
    gravity: f64,
    movement: f64,
    /// For each of [`LEAST_SHARES`]: below the line, at it, and above it.
    lines: [[f64; 3]; 3],
}

/// The samples whose beats speak for a window. One that is shorter than a span cannot tell a rhythm
/// from a twitch, so it gets those before it too, as far back as there is no gap.
pub(super) fn judged_with(window: &Range<usize>, samples: &[f64], fs: f64) -> Range<usize> {
    let lacking = ((SPAN * fs) as usize).saturating_sub(window.len());
    let earlier = samples[..window.start].iter().rev().take(lacking);
    window.start - earlier.take_while(|sample| sample.is_finite()).count()..window.end
}

/// Judges the times of a window's `beats`, which are on the acceleration's clock. Where that has no
/// samples, nothing speaks against them.
pub(super) fn may_be_the_arms(
    mut beats: impl Iterator<Item = f64>,
    acceleration: &Acceleration,
    memory: &mut Memory,
    watch: &Watch,
) -> Result<bool> {
    memory.beats.clear();
    beats.try_for_each(|beat| try_extend(&mut memory.beats, [beat]))?;
    let Memory { beats, points } = memory;
    beats.sort_unstable_by(f64::total_cmp);
    let [first, _, .., last] = beats[..] else { return Ok(false) };
    let length = SPAN.min(last - first);
    let room = last - first - length;
    let hops = (2.0 * room / SPAN).ceil() as usize;
    let (mut judged, mut in_time) = (0.0, 0.0);
    for hop in 0..=hops {
        let start = first + room * hop as f64 / hops.max(1) as f64;
        let span = [start, start + length];
        let mut powers = None;
        for axis in &acceleration.axes {
            points.clear();
            axis.points(span).try_for_each(|point| try_extend(points, [point]))?;
            if are_enough(points.iter().copied(), span) {
                powers.get_or_insert_with(Powers::default).add_axis(points, beats);
            }
            watch.tick(points.len())?;
        }
        if let Some(powers) = powers {
            judged += 1.0;
            in_time += f64::from(powers.keep_time());
        }
    }
    Ok(in_time > MOST_IN_TIME * judged)
}

/// Takes the trust from those of a recording's `pulses` that may be the arm's. They are judged a
/// span at a time, with half a span to each side. Their time 0 is `start` on the acceleration's clock.
pub(super) fn distrust_the_arms(
    pulses: &mut [RecordBeat],
    start: f64,
    acceleration: &Acceleration,
    is_accepted: impl Fn(f64) -> bool,
    watch: &Watch,
) -> Result<()> {
    let mut memory = Memory::default();
    let mut first = 0;
    while let Some(&RecordBeat { peak, .. }) = pulses.get(first) {
        let [earlier, end, later] = [-0.5, 1.0, 1.5]
            .map(|spans| pulses.partition_point(|pulse| pulse.peak < peak + spans * SPAN));
        let beats = pulses[earlier..later].iter().map(|pulse| start + pulse.mark);
        if may_be_the_arms(beats, acceleration, &mut memory, watch)? {
            for index in first..end {
                if !is_accepted(pulses[index].peak) {
                    pulses[index].is_trusted = false;
                    pulses[index..].iter_mut().take(2).for_each(|pulse| pulse.interval = f64::NAN);
                }
            }
        }
        first = end;
    }
    Ok(())
}

impl Powers {
    /// Adds the `points` of an axis, under a Hann taper from the first to the last.
    fn add_axis(&mut self, points: &[Point], beats: &[f64]) {
        let [Point { time: first, .. }, .., Point { time: last, .. }] = *points else { return };
        let per_second = (last - first).recip();
        let turn_of_span = |point: &Point| phasor((point.time - first) * per_second);
        let taper = |point: &Point| 1.0 - turn_of_span(point).re;
        let weight: f64 = points.iter().map(taper).sum();
        let mean = points.iter().map(|point| taper(point) * point.value).sum::<f64>() / weight;
        self.gravity += mean * mean;

        let mut sums = [[Complex64::ZERO; 3]; 3];
        let mut next = beats.partition_point(|&beat| beat <= first).clamp(1, beats.len() - 1);
        for point in points {
            while next + 1 < beats.len() && beats[next] <= point.time {
                next += 1;
            }
            let before = beats[next - 1];
            let count = next as f64 + (point.time - before) / (beats[next] - before);
            let of_span = turn_of_span(point);
            let tapered = (1.0 - of_span.re) * (point.value - mean) / weight;
            self.movement += tapered * (point.value - mean);
            let aside = of_span * of_span;
            let mut turn = phasor(count / 2.0);
            for [below, at, above] in &mut sums {
                let term = turn * tapered;
                *below += term * aside.conj();
                *at += term;
                *above += term * aside;
                turn *= turn;
            }
        }
        for (power, sum) in self.lines.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *power += 2.0 * sum.norm_sqr();
        }
    }

    fn keep_time(&self) -> bool {
        // With gravity as the yardstick, g, m/s² and counts give one verdict.
        let least = LEAST_RHYTHM.powi(2) * self.gravity.max(1.0);
        let has_share = |power: f64, share: f64| power > least && power > share * self.movement;
        let is_line = |(&[below, at, above], share): (&[f64; 3], f64)| {
            has_share(at, share) && at > PROMINENCE * below.max(above)
        };
        let [_, [_, at_their_rate, _], _] = self.lines;
        has_share(at_their_rate, PLAIN_SHARE) || self.lines.iter().zip(LEAST_SHARES).any(is_line)
    }
}
