//! The usual rows of samples, which all have as many cells and no quotes, a column at a time.

use fearless_simd::{dispatch, prelude::*, u8x64};
use painfeat_core::engine::simd::level;

use crate::numbers::Numbers;

/// The cells of about so many bytes are found at once, and stay in the first-level cache.
const BLOCK: usize = 1 << 13;

/// Adds the rows of `text` to the `columns` at their `places`, and gives the number of those rows.
/// If any row could be empty, or has other than `width` cells, it gives `None`.
pub(crate) fn read(
    text: &[u8],
    first_line: usize,
    separator: u8,
    width: usize,
    places: &[usize],
    columns: &mut [Numbers],
) -> Option<usize> {
    let (mut starts, mut rows, mut done) = (Vec::new(), 0, 0);
    while done < text.len() {
        let from = (done + BLOCK).min(text.len() - 1);
        let end =
            from + memchr::memchr(b'\n', &text[from..]).map_or(text.len() - from, |at| at + 1);
        let (found, lines) = find_cells(&text[done..end], done, separator, &mut starts);
        if found != lines * width {
            return None;
        }
        let starts = &starts[..=found];
        let is_even = |row: usize| {
            matches!(text.get(starts[row * width]), Some(b'0'..=b'9' | b'-'))
                && text.get(starts[(row + 1) * width] - 1).is_none_or(|&byte| byte == b'\n')
        };
        if !(0..lines).all(is_even) {
            return None;
        }
        for (column, &place) in columns.iter_mut().zip(places) {
            let cell_in = |row| starts[row * width + place]..starts[row * width + place + 1] - 1;
            column.extend(text, first_line + rows, lines, cell_in);
        }
        (rows, done) = (rows + lines, end);
    }
    Some(rows)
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
