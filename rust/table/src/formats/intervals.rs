//! The intervals between beats, as a chest strap or a watch exports them.

use regex::regex;

use crate::{Interface, ReadOptions, Recording, Result, beat_intervals, number_of};

/// The words by which a file's name says that its one column of numbers is intervals.
const NAMES: [&str; 9] = ["rr", "rri", "ibi", "ppi", "nn", "nni", "hrv", "interval", "intervals"];

/// Tells a file that is so named and has one number a line, unless the user says what it holds.
pub(super) fn is_list(stem: &str, start: &str, options: &ReadOptions) -> bool {
    let is_stated = options.fs.is_some() || options.signals.iter().flatten().next().is_some();
    let mut words = stem.split(|letter: char| !letter.is_ascii_alphabetic());
    !is_stated
        && words.any(|word| NAMES.iter().any(|name| name.eq_ignore_ascii_case(word)))
        && regex!(r"^\s*([0-9.]+ *\n){2}").is_match(start)
}

/// Reads Polar's .hrm format, in which the recording interval 238 stands for each beat.
pub fn read_hrm(text: &str, interface: Interface) -> Result<Recording> {
    let has_beats = regex!(r"(?m)^Interval=238\b").is_match(text);
    let Some(title) = regex!(r"(?m)^\[HRData\]\s*").find(text).filter(|_| has_beats) else {
        refuse!("it holds no beat intervals, which need Interval=238 and [HRData]");
    };
    let section = text[title.end()..].split('[').next().unwrap_or_default();
    let lengths: Vec<_> = section.lines().filter_map(leading_number).collect();
    let mut intervals = beat_intervals(&lengths, None, "ms", None, true, interface)?;
    let notes = std::mem::take(&mut intervals.notes);
    Ok(Recording { intervals: Some(intervals), notes, ..Recording::default() })
}

fn leading_number(line: &str) -> Option<f64> {
    number_of(line.trim_start_matches(' ').split(|sign: char| !sign.is_ascii_digit()).next()?)
}
