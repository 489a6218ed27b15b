//! GOLD (Serra et al. 2015): the Gaussian of the SIFT descriptors in each cell of some grids.

use std::f64::consts::SQRT_2;

use fearless_simd::{Simd, prelude::*};
use nalgebra::{DMatrix, SymmetricEigen};

use super::image::{Image, Shape, check_shape};
use super::{Texture, sift, texture};
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::{Error, Result};

/// The values of a SIFT descriptor, and so the side of a covariance.
const DIMS: usize = sift::VALUES;
/// A cell's mean, and a triangle of its matrix.
const VECTOR_VALUES: usize = DIMS + DIMS * (DIMS + 1) / 2;
/// It is added to each variance, so that each has a logarithm.
const RIDGE: f64 = 1e-4;
/// The points that are multiplied at once, few enough to stay in the fastest cache.
const BLOCK_POINTS: usize = 32;

type Row = [f64; DIMS];

/// What to make of each cell's Gaussian.
#[derive(Clone)]
pub enum Summary {
    /// GOLD's vector: the mean and the log covariance, as signed roots with a length of 1.
    Vector,
    /// The texture of the log covariance, taken as an image.
    Texture(Texture),
}

impl Summary {
    fn values(&self) -> usize {
        match self {
            Self::Vector => VECTOR_VALUES,
            Self::Texture(texture) => texture.values(),
        }
    }
}

/// A SIFT point in a cell. Its weight falls from 1 at the cell's centre to 0 at the next cell's.
struct Point {
    index: usize,
    weight: f64,
}

/// The cells of images of one shape, and the summaries that are wanted of each.
pub(super) struct Gold<'a> {
    cells: Vec<Vec<Point>>,
    n_points: usize,
    summaries: &'a [Summary],
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    descriptors: Scratch,
    matrices: Scratch,
    sift: sift::Memory,
    texture: texture::Memory,
}

impl<'a> Gold<'a> {
    pub(super) fn new(shape: Shape, grids: &[usize], summaries: &'a [Summary]) -> Result<Self> {
        check_shape(shape, sift::LEAST_SIDE)?;
        if grids.is_empty() || grids.contains(&0) {
            return Err(Error::Unfit("grids must name at least one grid".into()));
        }
        for summary in summaries {
            if let Summary::Texture(texture) = summary {
                check_shape((DIMS, DIMS), texture.least_side())?;
            }
        }
        let (height, width) = shape;
        let places: Vec<_> = sift::points(shape)
            .map(|(y, x)| (y as f64 / height as f64, x as f64 / width as f64))
            .collect();
        let mut cells = Vec::new();
        for &side in grids {
            let tent = |place: f64, cell: usize| {
                (1.0 - (side as f64 * place - 0.5 - cell as f64).abs()).max(0.0)
            };
            for (row, column) in
                (0..side).flat_map(|row| (0..side).map(move |column| (row, column)))
            {
                let weights = places.iter().map(|&(y, x)| tent(y, row) * tent(x, column));
                let points = weights.enumerate().map(|(index, weight)| Point { index, weight });
                let cell: Vec<_> = points.filter(|point| point.weight > 0.0).collect();
                if cell.len() < 2 {
                    return Err(Error::Unfit(format!(
                        "frames of {height} × {width} are too small for a grid of {side}"
                    )));
                }
                cells.push(cell);
            }
        }
        Ok(Self { cells, n_points: places.len(), summaries })
    }

    /// How many values each summary gives of an image.
    pub(super) fn lengths(&self) -> impl Iterator<Item = usize> {
        self.summaries.iter().map(|summary| self.cells.len() * summary.values())
    }

    /// Writes each summary to its output, cell after cell.
    pub(super) fn describe(
        &self,
        image: Image,
        mut outputs: Vec<&mut [f64]>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let descriptors = memory.descriptors.take(self.n_points * DIMS, watch)?;
        sift::describe(image, descriptors, &mut memory.sift, watch)?;
        let [matrix, spare] =
            split(memory.matrices.take(2 * DIMS * DIMS, watch)?).map(|part| part.as_chunks_mut().0);
        for (number, cell) in self.cells.iter().enumerate() {
            let block = &mut spare[..BLOCK_POINTS];
            let mean = moments(descriptors.as_chunks().0, cell, matrix, block, watch)?;
            take_logarithm(matrix, spare);
            watch.tick(DIMS * DIMS * DIMS)?;
            for (summary, out) in self.summaries.iter().zip(&mut outputs) {
                let out = &mut out[number * summary.values()..][..summary.values()];
                match summary {
                    Summary::Vector => write_vector(&mean, matrix, out),
                    Summary::Texture(texture) => {
                        let image =
                            Image { pixels: matrix.as_flattened(), height: DIMS, width: DIMS };
                        texture.describe(image, out, &mut memory.texture, watch)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Gives the mean of a cell's weighted descriptors, and writes their covariance.
fn moments(
    descriptors: &[Row],
    cell: &[Point],
    covariance: &mut [Row],
    block: &mut [Row],
    watch: &Watch,
) -> Result<Row> {
    let mut total = [0.0; DIMS];
    covariance.fill([0.0; DIMS]);
    for points in cell.chunks(block.len()) {
        let block = &mut block[..points.len()];
        vectorized!(simd => {
            for (weighted, point) in block.iter_mut().zip(points) {
                for ((weighted, total), value) in weighted.iter_mut().zip(&mut total).zip(&descriptors[point.index]) {
                    *weighted = point.weight * value;
                    *total += *weighted;
                }
            }
            add_upper_products(simd, block, block, covariance);
        });
        watch.tick(16 * DIMS * points.len())?;
    }
    // The weights spread each value about as widely as its mean, so little cancels here.
    let count = cell.len() as f64;
    let mean = total.map(|total| total / count);
    for (i, row) in covariance.iter_mut().enumerate() {
        for (sum, other_mean) in row.iter_mut().zip(mean) {
            *sum = (*sum - mean[i] * other_mean * count) / (count - 1.0);
        }
    }
    mirror(covariance);
    Ok(mean)
}

/// Replaces a covariance by its matrix logarithm.
fn take_logarithm(matrix: &mut [Row], scaled: &mut [Row]) {
    let covariance = DMatrix::from_column_slice(DIMS, DIMS, matrix.as_flattened());
    let SymmetricEigen { eigenvalues, eigenvectors } = covariance.symmetric_eigen();
    // Its columns lie one after another in memory, so each becomes a row here.
    let directions: &[Row] = eigenvectors.as_slice().as_chunks().0;
    for ((scaled, direction), variance) in scaled.iter_mut().zip(directions).zip(&eigenvalues) {
        let logarithm = (variance.max(0.0) + RIDGE).ln();
        *scaled = direction.map(|value| value * logarithm);
    }
    matrix.fill([0.0; DIMS]);
    vectorized!(simd => add_upper_products(simd, scaled, directions, matrix));
    mirror(matrix);
}

/// Adds leftᵀ·right to `sums`, on and above the diagonal. What lies below it is spoilt.
#[inline(always)]
fn add_upper_products<S: Simd>(simd: S, left: &[Row], right: &[Row], sums: &mut [Row]) {
    // A tile of four rows by two vectors stays in the registers of any instruction set.
    const ROWS: usize = 4;
    let lanes = S::f64s::LEN;
    let columns = 2 * lanes;
    for (top, rows) in (0..DIMS).step_by(ROWS).zip(sums.as_chunks_mut::<ROWS>().0) {
        for first in (top / columns * columns..DIMS).step_by(columns) {
            let halves = [first..first + lanes, first + lanes..first + columns];
            let mut tile = [[S::f64s::splat(simd, 0.0); 2]; ROWS];
            for (left, right) in left.iter().zip(right) {
                let a = S::f64s::from_slice(simd, &right[halves[0].clone()]);
                let b = S::f64s::from_slice(simd, &right[halves[1].clone()]);
                for (sums, &factor) in tile.iter_mut().zip(&left[top..top + ROWS]) {
                    *sums = [a.mul_add(factor, sums[0]), b.mul_add(factor, sums[1])];
                }
            }
            for (row, added) in rows.iter_mut().zip(tile) {
                for (half, added) in halves.iter().zip(added) {
                    let sums = &mut row[half.clone()];
                    (S::f64s::from_slice(simd, sums) + added).store_slice(sums);
                }
            }
        }
    }
}

/// Copies what lies above the diagonal to its place below.
fn mirror(matrix: &mut [Row]) {
    for i in 1..DIMS {
        let (above, rest) = matrix.split_at_mut(i);
        rest[0].iter_mut().zip(above).for_each(|(value, row)| *value = row[i]);
    }
}

/// Writes the mean, what lies above the diagonal, and the diagonal, as signed roots of their shares.
fn write_vector(mean: &Row, matrix: &[Row], out: &mut [f64]) {
    let above = (0..DIMS).flat_map(|i| matrix[i][i + 1..].iter().map(|value| SQRT_2 * value));
    let diagonal = (0..DIMS).map(|i| matrix[i][i]);
    for (out, value) in out.iter_mut().zip(mean.iter().copied().chain(above).chain(diagonal)) {
        *out = value;
    }
    let total: f64 = out.iter().map(|value| value.abs()).sum();
    out.iter_mut().for_each(|value| *value = (value.abs() / total).sqrt().copysign(*value));
}
