//! Sorts a short window in registers, by a bitonic network. It has no branch to mispredict.
//!
//! The values are a table with a vector in each row, and end in order column by column.

use fearless_simd::{Simd, prelude::*};

use crate::engine::simd::{has_masks, unrolled};

/// Whether so many `samples` can be sorted in `ROWS` vectors.
#[inline(always)]
pub(super) fn fits<S: Simd, const ROWS: usize>(samples: &[f64]) -> bool {
    (S::f64s::LEN..=ROWS * S::f64s::LEN).contains(&samples.len())
}

/// The samples at each of the `ranks` and after it, if they were sorted. `ROWS` is 8 or 16,
/// and a vector has 4 or 8 lanes.
#[inline(always)]
pub(super) fn neighbours<S: Simd, const ROWS: usize, const N: usize>(
    simd: S,
    samples: &[f64],
    ranks: [usize; N],
) -> [[f64; 2]; N] {
    let lanes = S::f64s::LEN;
    let infinity = S::f64s::splat(simd, f64::INFINITY);
    let mut rows = [infinity; ROWS];
    // A vector that would pass the end is moved back, and loses the samples that it then repeats.
    let last = samples.len() - lanes;
    let numbers = S::f64s::from_fn(simd, |lane| lane as f64) + f64::from(last as u32);
    let end = S::f64s::from_slice(simd, &samples[last..]);
    unrolled!(row in ROWS => {
        rows[row] = match samples.get(row * lanes..(row + 1) * lanes) {
            Some(whole) => S::f64s::from_slice(simd, whole),
            None => numbers.simd_ge((row * lanes) as f64).select(end, infinity),
        }
    });

    // A merge compares the values that mirror each other in two runs, and then ever nearer ones.
    order_rows::<S, ROWS, 1>(&mut rows);
    order_rows::<S, ROWS, 3>(&mut rows);
    order_rows::<S, ROWS, 1>(&mut rows);
    order_rows::<S, ROWS, 7>(&mut rows);
    order_rows::<S, ROWS, 2>(&mut rows);
    order_rows::<S, ROWS, 1>(&mut rows);
    if ROWS == 16 {
        order_rows::<S, ROWS, 15>(&mut rows);
        order_rows::<S, ROWS, 4>(&mut rows);
        order_rows::<S, ROWS, 2>(&mut rows);
        order_rows::<S, ROWS, 1>(&mut rows);
    }
    mirror_columns::<S, ROWS, 1>(simd, &mut rows);
    finish_columns::<S, ROWS>(&mut rows);
    mirror_columns::<S, ROWS, 3>(simd, &mut rows);
    order_columns::<S, ROWS, 1>(simd, &mut rows);
    finish_columns::<S, ROWS>(&mut rows);
    if lanes == 8 {
        mirror_columns::<S, ROWS, 7>(simd, &mut rows);
        order_columns::<S, ROWS, 2>(simd, &mut rows);
        order_columns::<S, ROWS, 1>(simd, &mut rows);
        finish_columns::<S, ROWS>(&mut rows);
    }

    let mut table = [[0.0; 8]; ROWS];
    unrolled!(row in ROWS => rows[row].store_slice(&mut table[row][..lanes]));
    let at = |rank: usize| table[rank % ROWS][rank / ROWS];
    ranks.map(|rank| [at(rank), at((rank + 1).min(samples.len() - 1))])
}

/// Orders each two rows whose numbers differ in the bits of `FLIP`.
#[inline(always)]
fn order_rows<S: Simd, const ROWS: usize, const FLIP: usize>(rows: &mut [S::f64s; ROWS]) {
    unrolled!(row in ROWS => {
        let other = (row ^ FLIP) % ROWS;
        if row < other {
            (rows[row], rows[other]) = min_and_max::<S>(rows[row], rows[other]);
        }
    });
}

#[inline(always)]
fn min_and_max<S: Simd>(a: S::f64s, b: S::f64s) -> (S::f64s, S::f64s) {
    let min = a.min(b);
    if has_masks::<S>() {
        // With AVX-512 this is one instruction too, and it runs beside the comparisons.
        (min, S::f64s::from_bits(a.to_bits() ^ b.to_bits() ^ min.to_bits()))
    } else {
        (min, a.max(b))
    }
}

/// The steps of a merge that lie within the columns.
#[inline(always)]
fn finish_columns<S: Simd, const ROWS: usize>(rows: &mut [S::f64s; ROWS]) {
    order_rows::<S, ROWS, 8>(rows);
    order_rows::<S, ROWS, 4>(rows);
    order_rows::<S, ROWS, 2>(rows);
    order_rows::<S, ROWS, 1>(rows);
}

/// Orders each two columns whose numbers differ in the bits of `FLIP`.
#[inline(always)]
fn order_columns<S: Simd, const ROWS: usize, const FLIP: usize>(
    simd: S,
    rows: &mut [S::f64s; ROWS],
) {
    unrolled!(row in ROWS => {
        rows[row] = ordered::<S, FLIP>(simd, rows[row], flipped::<S, FLIP>(simd, rows[row])).0
    });
}

/// The same, with one of the two read upwards.
#[inline(always)]
fn mirror_columns<S: Simd, const ROWS: usize, const FLIP: usize>(
    simd: S,
    rows: &mut [S::f64s; ROWS],
) {
    unrolled!(row in ROWS / 2 => {
        let other = ROWS - 1 - row;
        let (upper, lower) =
            ordered::<S, FLIP>(simd, rows[row], flipped::<S, FLIP>(simd, rows[other]));
        (rows[row], rows[other]) = (upper, flipped::<S, FLIP>(simd, lower));
    });
}

/// The smaller value in the earlier lane of each pair and the larger in the later, and the others.
#[inline(always)]
fn ordered<S: Simd, const FLIP: usize>(simd: S, a: S::f64s, b: S::f64s) -> (S::f64s, S::f64s) {
    let is_earlier = S::f64s::from_fn(simd, |lane| f64::from(lane < lane ^ FLIP)).simd_gt(0.0);
    let (min, max) = min_and_max::<S>(a, b);
    (is_earlier.select(min, max), is_earlier.select(max, min))
}

#[inline(always)]
fn flipped<S: Simd, const FLIP: usize>(simd: S, vector: S::f64s) -> S::f64s {
    S::f64s::from_fn(simd, |lane| vector[(lane ^ FLIP) % S::f64s::LEN])
}
