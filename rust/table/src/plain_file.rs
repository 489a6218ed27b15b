//! Reads a table of UTF-8 straight from its file, with no piece passing through the caller.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::formats::{self, Format};
use crate::{Error, ReadOptions, Recording, Text};

/// The first piece of a [`Text`] settles its layout.
const FIRST_PIECE: u64 = 1 << 20;
/// The others are so small that each takes the memory of one before, as new pages are slow.
const LATER_PIECE: u64 = 1 << 17;
/// Asking whether to stop can mean waiting for a lock.
const PIECES_BETWEEN_ASKING: usize = 32;

/// Each subject's recording in a file of under `most_bytes`. It gives `None` for any other file,
/// for one that has a fault, and if it `is_stopped`. The caller then reads it as a [`Text`],
/// whatever its encoding and its format, or learns the fault.
pub fn read_plain_file(
    path: &Path,
    options: &ReadOptions,
    most_bytes: u64,
    is_stopped: impl Fn() -> bool,
) -> Option<Vec<Recording>> {
    // Opening a pipe would take its text from the caller.
    let facts = path.metadata().ok().filter(|facts| facts.is_file() && facts.len() < most_bytes)?;
    let mut pieces = Pieces { file: BufReader::new(File::open(path).ok()?), left: facts.len() };
    let mut start = pieces.next_of(FIRST_PIECE)?;
    if start.starts_with('\u{feff}') {
        start.remove(0);
    }
    if Format::of(&start) != Format::Table {
        return None;
    }
    let rest = (1..).map_while(|number: usize| {
        let ends_here = pieces.left == 0;
        let goes_on = !number.is_multiple_of(PIECES_BETWEEN_ASKING) || !is_stopped();
        let unread = || Error::Source("it is no plain text".into());
        (!ends_here).then(|| pieces.next_of(LATER_PIECE).filter(|_| goes_on).ok_or_else(unread))
    });
    formats::read_table(Text { start, rest }, &path.file_stem()?.to_string_lossy(), options).ok()
}

struct Pieces {
    file: BufReader<File>,
    /// The bytes that are still to come.
    left: u64,
}

impl Pieces {
    /// The next lines of about this `size`, with a line feed alone at the end of each.
    fn next_of(&mut self, size: u64) -> Option<String> {
        let size = size.min(self.left);
        // There is room to finish a usual line.
        let mut bytes = Vec::with_capacity(size as usize + 1024);
        self.file.by_ref().take(size).read_to_end(&mut bytes).ok()?;
        if size < self.left {
            let most = LATER_PIECE.min(self.left - size);
            self.file.by_ref().take(most).read_until(b'\n', &mut bytes).ok()?;
        }
        self.left -= bytes.len() as u64;
        if self.left > 0 && !bytes.ends_with(b"\n") {
            return None;
        }
        let text = String::from_utf8(bytes).ok()?;
        let is_plain = |text: &str| memchr::memchr2(b'\r', 0, text.as_bytes()).is_none();
        if is_plain(&text) {
            return Some(text);
        }
        Some(text.replace("\r\n", "\n")).filter(|text| is_plain(text))
    }
}
