//! Reads a small table of UTF-8 straight from its file, with no piece passing through the caller.

use std::fs::File;
use std::io::Read;
use std::iter::empty;
use std::path::Path;

use crate::formats::{self, Format};
use crate::{ReadOptions, Recording, Text};

/// The first piece of a [`Text`] settles its layout. A file under this size is all of that piece.
const MOST_BYTES: u64 = 1 << 20;

/// Each subject's recording. It gives `None` for any other file, and for one that has a fault. The
/// caller then reads it as a [`Text`], whatever its encoding and its format, or learns the fault.
pub fn read_plain_file(path: &Path, options: &ReadOptions) -> Option<Vec<Recording>> {
    let start = plain_text(path).filter(|text| Format::of(text) == Format::Table)?;
    let stem = path.file_stem()?.to_string_lossy();
    formats::read_table(Text { start, rest: empty() }, &stem, options).ok()
}

/// The text, with a line feed alone at the end of each line.
fn plain_text(path: &Path) -> Option<String> {
    // Opening a pipe would take its text from the caller.
    let facts = path.metadata().ok().filter(|facts| facts.is_file() && facts.len() < MOST_BYTES)?;
    let mut text = String::with_capacity(facts.len() as usize + 1);
    File::open(path).ok()?.read_to_string(&mut text).ok()?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    let is_plain = |text: &str| memchr::memchr2(b'\r', 0, text.as_bytes()).is_none();
    if !is_plain(&text) {
        text = Some(text.replace("\r\n", "\n")).filter(|text| is_plain(text))?;
    }
    Some(text)
}
