//! Parses the numbers that devices mostly write, such as `-12.5`, several at a time.
//!
//! The last 16 bytes of a cell are two words. Their parsing has no branch, so the compiler gives each
//! cell a lane of a vector. With AVX-512 that takes a third of the time of a parser for all numbers.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*};
use painfeat_core::engine::simd::{WHOLE, level};

/// The cells that are parsed at once.
pub(crate) const BATCH: usize = 64;
/// The most bytes after the sign.
const LONGEST: usize = 16;
/// A one in each byte.
const EACH: u64 = u64::MAX / 0xff;
/// For each count, ones in the last so many bytes of two words.
const LAST_BYTES: [u128; LONGEST + 1] = {
    let (mut masks, mut count) = ([0; LONGEST + 1], 1);
    while count <= LONGEST {
        masks[count] = u128::MAX << (8 * (LONGEST - count));
        count += 1;
    }
    masks
};

/// Some cells. A digit's byte has its value, and the bytes before the first are 0.
pub(crate) struct Cells {
    earlier: [u64; BATCH],
    later: [u64; BATCH],
    /// 1 or −1, or NaN for a cell that is too long or does not end in a digit.
    signs: [f64; BATCH],
}

impl Default for Cells {
    fn default() -> Self {
        Self { earlier: [0; BATCH], later: [0; BATCH], signs: [f64::NAN; BATCH] }
    }
}

impl Cells {
    /// Whether the CPU has enough lanes for this to be faster than a parser for all numbers.
    pub(crate) fn are_worthwhile() -> bool {
        fn lanes<S: Simd>(_: S) -> usize {
            S::f64s::LEN
        }
        dispatch!(level(), simd => lanes(simd)) >= 4
    }

    /// Makes a `cell` of a text the one of this number.
    #[inline(always)]
    pub(crate) fn set(&mut self, number: usize, text: &[u8], cell: Range<usize>) {
        let is_negative = text[cell.clone()].starts_with(b"-");
        let length = cell.end - cell.start - usize::from(is_negative);
        self.signs[number] = f64::NAN;
        if let Some(&bytes @ [.., b'0'..=b'9']) = text[..cell.end].last_chunk::<LONGEST>()
            && let Some(in_cell) = LAST_BYTES.get(length).filter(|_| length > 0)
        {
            let digits = (u128::from_le_bytes(bytes) ^ u128::from_le_bytes([b'0'; 16])) & in_cell;
            (self.earlier[number], self.later[number]) = (digits as u64, (digits >> 64) as u64);
            self.signs[number] = [1.0, -1.0][usize::from(is_negative)];
        }
    }

    /// Gives NaN for a cell that is no short number, and for one with a point unless it `takes_points`.
    pub(crate) fn parse(&self, takes_points: bool, values: &mut [f64; BATCH]) {
        let point = if takes_points { b'.' ^ b'0' } else { 0 };
        dispatch!(level(), _simd => for (cell, value) in values.iter_mut().enumerate() {
            *value = self.signs[cell] * magnitude_of([self.earlier[cell], self.later[cell]], point);
        });
    }
}

/// It is rounded correctly, as only one step rounds. With a point that is the division, since 15
/// digits and a power of ten are both exact as floats. Without one it is the last sum.
#[inline(always)]
fn magnitude_of([earlier, later]: [u64; 2], point: u8) -> f64 {
    let marks = [marks_above_9(earlier), marks_above_9(later)];
    let both = marks[0] | marks[1] << 1;
    let unlike_point = |word: u64, marks: u64| {
        (word ^ (EACH * u64::from(point))) & (marks << 8).wrapping_sub(marks)
    };
    let faults = both & both.wrapping_sub(1)
        | unlike_point(earlier, marks[0])
        | unlike_point(later, marks[1]);

    // The digits before the point move on into its place.
    let up_to = |mark: u64| if mark == 0 { 0 } else { (mark << 8).wrapping_sub(1) };
    let moved = [if marks[1] == 0 { up_to(marks[0]) } else { u64::MAX }, up_to(marks[1])];
    let digits = [
        earlier & !moved[0] | earlier << 8 & moved[0],
        later & !moved[1] | (later << 8 | earlier >> 56) & moved[1],
    ];
    // A digit 1 in the point's place is the power of ten to divide by.
    let power = eight_digits(marks[0] | marks[1]) * if marks[0] == 0 { 1.0 } else { 1e8 };
    let whole = eight_digits(digits[0]) * 1e8 + eight_digits(digits[1]);
    let size = whole / if both == 0 { 1.0 } else { power };
    if faults == 0 { size } else { f64::NAN }
}

/// A one in each byte that is no digit's value.
#[inline(always)]
fn marks_above_9(word: u64) -> u64 {
    (((word & (EACH * 0x7f)) + EACH * (0x80 - 10)) | word) >> 7 & EACH
}

/// The number whose first digit is in the lowest byte.
#[inline(always)]
fn eight_digits(digits: u64) -> f64 {
    let pairs = (digits << 3).wrapping_add(digits << 1).wrapping_add(digits >> 8);
    let [a, b, c, d] = [0, 16, 32, 48].map(|shift| pairs >> shift & 0xff);
    let number = a * 1_000_000 + b * 10_000 + c * 100 + d;
    // Next to 2⁵², floats are whole numbers. Unlike a cast, this needs no AVX-512.
    f64::from_bits(number | WHOLE.to_bits()) - WHOLE
}
