//! The normal equations of a short signal, a column at a time.
//!
//! The unknowns are the driver and then the tonic coefficients. Two samples' responses overlap by
//! a sum of two decays, so a few series give all of the driver's columns.

use fearless_simd::{Simd, f64x8, prelude::*};

use super::design::Design;
use super::interior::Target;
use super::problem::{Problem, TONIC};
use crate::Result;
use crate::dsp::load;
use crate::engine::reduce::dot;
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// The series of [`Equations`] take so many columns, and two more for each coefficient.
const SERIES: usize = 3 + 4 * TONIC;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    /// For signals with weights, and for those without, whose left side only depends on the length.
    sides: [Scratch; 2],
    made_for: Option<(Problem, usize)>,
    weighted: Scratch,
}

impl Memory {
    pub(super) fn reserve(&mut self, rows: usize, coefficients: usize) {
        self.sides.iter_mut().for_each(|side| side.reserve((SERIES + 2 * coefficients) * rows));
        self.weighted.reserve(rows);
        self.made_for = None;
    }
}

/// Their left side. Columns are filled up with zeros.
pub(super) struct Equations<'a> {
    len: usize,
    /// The product of each sample's response with itself.
    squares: &'a mut [f64],
    /// Its product with each decay of the sample before. Its products with earlier samples' only
    /// differ from that by powers of the decay.
    overlaps: [&'a mut [f64]; TONIC],
    /// A column of zeros, and then those powers from the zeroth.
    falling: [&'a mut [f64]; TONIC],
    /// The same in reverse.
    rising: [&'a mut [f64]; TONIC],
    /// What each coefficient adds to the fit.
    shapes: &'a mut [f64],
    /// The coefficients' columns.
    tonic: &'a mut [f64],
}

impl<'a> Equations<'a> {
    /// Also writes their `right` side, which is as long as any column.
    pub(super) fn new(
        design: Design,
        &Target { signal, mean, sd, alpha, .. }: &Target,
        fitted: &[f64],
        right: &mut [f64],
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<Self> {
        let (n, rows, problem) = (design.len, right.len(), design.problem);
        let weighted = memory.weighted.take(rows, watch)?;
        let key = Some((*problem, n));
        let is_kept = fitted.is_empty() && memory.made_for.take() == key;
        let side = &mut memory.sides[usize::from(fitted.is_empty())];
        let side = side.take((SERIES + 2 * design.free_coefficients()) * rows, watch)?;
        if !is_kept {
            side.fill(0.0);
        }
        let (series, rest) = side.split_at_mut(SERIES * rows);
        let (series, powers) = series.split_at_mut(3 * rows);
        let ([squares, overlaps @ ..], [shapes, tonic]) = (split::<3>(series), split(rest));
        let [falling, rising] = split(powers).map(split);
        let mut equations = Self { len: n, squares, overlaps, falling, rising, shapes, tonic };
        if !is_kept {
            equations.write_driver(problem, fitted);
            design.write_shapes(equations.shapes, rows);
            for (index, column) in equations.tonic.chunks_exact_mut(rows).enumerate() {
                weighted.copy_from_slice(&equations.shapes[index * rows..][..rows]);
                project(design, weighted, fitted, equations.shapes, column);
                column[n + index] += design.coefficient(index).penalty;
            }
        }
        if fitted.is_empty() {
            memory.made_for = key;
        }

        let per_sd = sd.recip();
        weighted.iter_mut().zip(signal).for_each(|(out, value)| *out = (value - mean) * per_sd);
        weighted[n..].fill(0.0);
        right[n..].fill(0.0);
        project(design, weighted, fitted, equations.shapes, right);
        right[..n].iter_mut().for_each(|value| *value -= alpha);
        Ok(equations)
    }

    fn write_driver(&mut self, problem: &Problem, fitted: &[f64]) {
        let Problem { direct, readout, decay: [slow, fast, ..], .. } = *problem;
        let rows = self.squares.len();
        // Over the fitted samples after this one, the sums of the products of two decays.
        let (mut slows, mut mixed, mut fasts) = (0.0, 0.0, 0.0);
        let mut powers = [1.0; TONIC];
        for (lag, i) in (0..self.len).rev().enumerate() {
            let weight = fitted.get(i).copied().unwrap_or(1.0);
            let later =
                [readout[0] * slows + readout[1] * mixed, readout[0] * mixed + readout[1] * fasts];
            self.squares[i] =
                weight * direct * direct + readout[0] * later[0] + readout[1] * later[1];
            for (lane, decay) in [slow, fast].into_iter().enumerate() {
                self.overlaps[lane][i] = readout[lane] * (weight * direct + decay * later[lane]);
                self.falling[lane][rows + lag] = powers[lane];
                self.rising[lane][rows - 1 - lag] = powers[lane];
                powers[lane] *= decay;
            }
            slows = weight + slow * slow * slows;
            mixed = weight + slow * fast * mixed;
            fasts = weight + fast * fast * fasts;
        }
    }

    pub(super) fn diagonal(&self, unknown: usize) -> f64 {
        match unknown.checked_sub(self.len) {
            Some(index) => self.tonic[index * self.squares.len() + unknown],
            None => self.squares[unknown],
        }
    }

    /// Writes an unknown's column. A driver's lacks the diagonal and the coefficients' rows.
    #[inline(always)]
    pub(super) fn write_column<S: Simd>(&self, simd: S, unknown: usize, column: &mut [f64]) {
        let rows = column.len();
        if let Some(index) = unknown.checked_sub(self.len) {
            return column.copy_from_slice(&self.tonic[index * rows..][..rows]);
        }
        let (back, ahead) = (rows - unknown, rows - unknown - 1);
        for (part, row) in column.as_chunks_mut().0.iter_mut().zip((0..).step_by(8)) {
            let mut sum = f64x8::splat(simd, 0.0);
            for lane in 0..TONIC {
                let overlaps = &*self.overlaps[lane];
                sum = load(simd, self.rising[lane], back + row).mul_add(overlaps[unknown], sum);
                sum = load(simd, self.falling[lane], ahead + row)
                    .mul_add(load(simd, overlaps, row), sum);
            }
            sum.store_array(part);
        }
    }
}

/// Weights the `values`, and writes their products with each sample's response and each shape.
fn project(design: Design, values: &mut [f64], fitted: &[f64], shapes: &[f64], column: &mut [f64]) {
    values.iter_mut().zip(fitted).for_each(|(value, weight)| *value *= weight);
    let (driver, tonic) = column.split_at_mut(design.len);
    // Those with the responses are the response to the values, backwards in time.
    let mut decays = [0.0; TONIC];
    for (out, &value) in driver.iter_mut().zip(&*values).rev() {
        *out = design.problem.respond(&mut decays, value);
    }
    vectorized!(simd => for (out, shape) in tonic.iter_mut().zip(shapes.chunks(values.len())) {
        *out = dot(simd, values, shape);
    });
}
