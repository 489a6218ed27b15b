//! Finds the cells of the usual rows, which all have as many and no quotes, a block at a time.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*, u8x64};
use painfeat_core::engine::simd::level;

use crate::Result;

/// The cells of about so many bytes are found at once, and stay in the first-level cache.
const BLOCK: usize = 1 << 13;

/// Some rows that follow each other.
pub(crate) struct Block<'a> {
    pub rows: usize,
    width: usize,
    /// Where each cell starts in the text, and where one after them would.
    starts: &'a [usize],
}

impl Block<'_> {
    /// Where the cell at a `place` in one of its rows lies in the text.
    #[inline(always)]
    pub(crate) fn cell(&self, row: usize, place: usize) -> Range<usize> {
        let number = row * self.width + place;
        self.starts[number]..self.starts[number + 1] - 1
    }
}

/// Gives the rows of a `text` to `take`. It stops and gives `false` at a block in which a row could
/// be empty, or has other than `width` cells.
pub(crate) fn read(
    text: &[u8],
    separator: u8,
    width: usize,
    mut take: impl FnMut(&Block) -> Result<()>,
) -> Result<bool> {
    let (mut starts, mut done) = (Vec::new(), 0);
    while done < text.len() {
        let from = (done + BLOCK).min(text.len());
        let end = memchr::memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at + 1);
        let (cells, rows) = find_cells(&text[done..end], done, separator, &mut starts);
        let is_even = |row: usize| {
            let (first, last) = (text.get(starts[row * width]), starts[(row + 1) * width] - 1);
            first.is_some_and(|&byte| byte > b'"' && byte != separator)
                && text.get(last).is_none_or(|&byte| byte == b'\n')
        };
        if cells != rows * width || !(0..rows).all(is_even) {
            return Ok(false);
        }
        take(&Block { rows, width, starts: &starts })?;
        done = end;
    }
    Ok(true)
}

/// Writes where each cell of some `lines` starts, and where one after them would. They start at
/// `offset` in their text. It gives the number of cells, and that of lines.
fn find_cells(
    lines: &[u8],
    offset: usize,
    separator: u8,
    starts: &mut Vec<usize>,
) -> (usize, usize) {
    let (whole, rest) = lines.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    if !lines.ends_with(b"\n") {
        last[rest.len()] = b'\n';
    }
    let (mut cells, mut line_ends) = (0, 0);
    dispatch!(level(), simd => {
        for (bytes, first) in whole.iter().chain([&last]).zip((offset + 1..).step_by(64)) {
            let bytes = u8x64::from_slice(simd, bytes);
            let at_line_ends = bytes.simd_eq(b'\n').to_bitmask();
            let mut ends = at_line_ends | bytes.simd_eq(separator).to_bitmask();
            line_ends += at_line_ends.count_ones() as usize;
            if starts.len() <= cells + 64 {
                starts.resize(2 * (cells + 64), 0);
            }
            let count = ends.count_ones() as usize;
            // Writing eight at a time, whether or not there are so many, spares most branches.
            for eight in starts[cells + 1..].as_chunks_mut::<8>().0.iter_mut().take(count.div_ceil(8)) {
                for start in eight {
                    *start = first + ends.trailing_zeros() as usize;
                    ends &= ends.wrapping_sub(1);
                }
            }
            cells += count;
        }
    });
    starts[0] = offset;
    (cells, line_ends)
}
