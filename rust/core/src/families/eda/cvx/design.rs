//! The model laid over a signal: which coefficients act where, and each sample's row.
//!
//! A row holds what one unit of each lane adds to the fit. But for the slope, the rows repeat
//! after four knots, so only that period is stored.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{Simd, f64x8, prelude::*};

use super::problem::{Lanes, Problem, TONIC};
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;

const KNOT_LANES: usize = 4;
const OFFSET: usize = 6;
const SLOPE: usize = 7;

/// The rows of the last design.
#[derive(Default)]
pub(super) struct Memory {
    period: Scratch<Lanes>,
    made_for: Option<(Problem, usize)>,
}

impl Memory {
    pub(super) fn reserve(&mut self, len: usize) {
        self.period.reserve(len);
        self.made_for = None;
    }
}

/// A problem for a number of samples.
#[derive(Clone, Copy)]
pub(super) struct Design<'a> {
    pub(super) problem: &'a Problem,
    pub(super) len: usize,
    /// The number of [segments](Segment).
    pub(super) segments: usize,
    knots: usize,
    period: &'a [Lanes],
}

/// The samples from one knot to the next.
pub(super) struct Segment<'a> {
    pub(super) samples: Range<usize>,
    rows: &'a [Lanes],
    /// What the rows have gained since the first period.
    rise: Lanes,
}

/// A tonic coefficient.
#[derive(Clone, Copy)]
pub(super) struct Coefficient {
    /// Its place among all: the offset, the slope, then the knots.
    pub(super) index: usize,
    pub(super) lane: usize,
    pub(super) penalty: f64,
    /// A knot past the model's last stays 0, and only clears its lane.
    pub(super) is_free: bool,
}

impl<'a> Design<'a> {
    pub(super) fn new(
        problem: &'a Problem,
        len: usize,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<Self> {
        let spacing = problem.spacing;
        let period = memory.period.take(len.min(KNOT_LANES * spacing), watch)?;
        let key = Some((*problem, len));
        if memory.made_for.take() != key {
            Self::write_period(problem, len, period, watch)?;
        }
        memory.made_for = key;
        let [segments, knots] = [len, len + spacing / 2].map(|reach| reach.div_ceil(spacing));
        Ok(Self { problem, len, segments, knots, period })
    }

    fn write_period(
        problem: &Problem,
        len: usize,
        period: &mut [Lanes],
        watch: &Watch,
    ) -> Result<()> {
        let spacing = problem.spacing;
        let width = spacing as f64;
        let cubic = |v: f64| if v > 0.0 { v * v * v - v } else { 0.0 };
        let peak = (4.0 * width.powi(3) + 2.0 * width).recip();
        for (i, row) in period.iter_mut().enumerate() {
            row[..TONIC].copy_from_slice(&problem.readout);
            (row[OFFSET], row[SLOPE]) = (1.0, (i + 1) as f64 / len as f64);
            // Counted a period on, so that the first segment has a knot before it too.
            let place = i + KNOT_LANES * spacing;
            for knot in place / spacing - 1..place / spacing + 3 {
                let away = place.abs_diff(knot * spacing) as f64;
                row[lane_of(knot)] = (cubic(2.0 * width - away) - 4.0 * cubic(width - away)) * peak;
            }
            watch.tick(1)?;
        }
        Ok(())
    }

    /// The number of tonic coefficients.
    pub(super) fn coefficients(&self) -> usize {
        self.segments + 4
    }

    /// The number of those that are [free](Coefficient::is_free), which come first.
    #[inline(always)]
    pub(super) fn free_coefficients(&self) -> usize {
        2 + self.knots
    }

    /// The coefficients that start to act in a segment.
    #[inline(always)]
    pub(super) fn entering(
        &self,
        segment: usize,
    ) -> impl DoubleEndedIterator<Item = Coefficient> + use<'a> {
        let first = if segment == 0 { 0 } else { segment + 4 };
        let design = *self;
        (first..segment + 5).map(move |index| design.coefficient(index))
    }

    #[inline(always)]
    pub(super) fn coefficient(&self, index: usize) -> Coefficient {
        let (lane, penalty) = match index {
            0 => (OFFSET, 0.0),
            1 => (SLOPE, 0.0),
            _ => (lane_of(index - 2), self.problem.model.gamma),
        };
        Coefficient { index, lane, penalty, is_free: index < self.free_coefficients() }
    }

    /// Writes what one unit of each free coefficient adds to the fit, `stride` apart among zeros.
    pub(super) fn write_shapes(&self, shapes: &mut [f64], stride: usize) {
        let mut acting = [None; 8];
        for index in 0..self.segments {
            self.entering(index)
                .for_each(|new| acting[new.lane] = new.is_free.then_some(new.index));
            let Segment { samples, rows, rise } = self.segment(index);
            for (lane, coefficient) in acting.into_iter().enumerate() {
                let Some(coefficient) = coefficient else { continue };
                for (out, row) in
                    shapes[coefficient * stride..][samples.clone()].iter_mut().zip(rows)
                {
                    *out = row[lane] + rise[lane];
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn segment(&self, index: usize) -> Segment<'a> {
        let spacing = self.problem.spacing;
        let start = index * spacing;
        let within = index % KNOT_LANES * spacing;
        let samples = start..self.len.min(start + spacing);
        let mut rise = [0.0; 8];
        rise[SLOPE] = (start - within) as f64 / self.len as f64;
        Segment { rows: &self.period[within..][..samples.len()], samples, rise }
    }

    /// Calls `each` with every sample's index and the tonic part that the coefficients give there.
    #[inline(always)]
    pub(super) fn for_each_level(
        &self,
        tonic: &[f64],
        watch: &Watch,
        mut each: impl FnMut(usize, f64),
    ) -> Result<()> {
        let mut state = [0.0; 8];
        for index in 0..self.segments {
            self.entering(index)
                .for_each(|coefficient| state[coefficient.lane] = tonic[coefficient.index]);
            let Segment { samples, rows, rise } = self.segment(index);
            let risen = dot(&rise, &state);
            for (i, row) in samples.zip(rows) {
                each(i, risen + dot(row, &state));
            }
            watch.tick(4 * rows.len())?;
        }
        Ok(())
    }
}

impl Segment<'_> {
    /// The row of one of its samples.
    #[inline(always)]
    pub(super) fn row<S: Simd>(&self, simd: S, sample: usize) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.rows[sample - self.samples.start])
            + f64x8::load_array(simd, self.rise)
    }
}

/// The product over the tonic lanes.
#[inline(always)]
pub(super) fn dot(a: &Lanes, b: &Lanes) -> f64 {
    let [even, odd] = from_fn(|i| a[2 + i] * b[2 + i] + a[4 + i] * b[4 + i] + a[6 + i] * b[6 + i]);
    even + odd
}

fn lane_of(knot: usize) -> usize {
    TONIC + knot % KNOT_LANES
}
