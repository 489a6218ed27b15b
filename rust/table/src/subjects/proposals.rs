//! Proposes patterns that take words of a name.

use itertools::Itertools;
use regex::regex;

use super::pattern::SUBJECT;
use super::words::{is_date, is_letter, stem_of, word_places};
use crate::digits::is_digit;

pub(super) const INITIALS_PATTERN: &str = "{subject}[A-Z][a-z]*";

/// Patterns that take one word of this name, the simplest form first.
pub(super) fn patterns_for(name: &str) -> Vec<String> {
    let words = word_places(name);
    let mut patterns = Vec::new();
    if let Some(stem) = stem_of(name).filter(|_| words.len() == 1) {
        let is_word = stem.chars().count() > 1 && stem.chars().all(is_letter);
        if is_word || (!stem.is_empty() && name.chars().count() == 2) {
            patterns.push(format!("{SUBJECT}[0-9]*"));
            patterns.push(format!("*{}{SUBJECT}", class_of(stem.chars().next_back())));
        }
    }
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for (word, following) in words.iter().tuple_windows() {
        let (ending, start) = match &name[word.end..following.start] {
            "" => (
                class_of(name[..word.end].chars().next_back()),
                class_of(name[word.end..].chars().next()),
            ),
            gap => (gap, gap),
        };
        before.push(format!("*{ending}"));
        after.push(format!("{start}*"));
    }
    for place in 0..words.len() {
        let (before, after) = (&before[..place], &after[place..]);
        let nearest = [before.last(), after.first()].map(|piece| piece.map_or("", String::as_str));
        let short = nearest.join(SUBJECT);
        let with_any_gap = regex!(r"([*}])[-_ .]").replace_all(&short, "${1}[-_ .]").into_owned();
        patterns.extend([short, before.concat() + SUBJECT + &after.concat(), with_any_gap]);
    }
    if regex!("^[A-Z]{3,}[a-z]").is_match(name) {
        patterns.push(INITIALS_PATTERN.into());
    }
    patterns
}

/// Patterns that take two words of this path, such as a group and a number within it.
pub(super) fn pair_patterns_for(path: &str) -> Vec<String> {
    let words = word_places(path);
    if words.iter().tuple_windows().any(|(word, following)| word.end == following.start) {
        return Vec::new();
    }
    let pattern = |(first, second)| {
        let (mut pattern, mut end) = (String::new(), 0);
        for (place, word) in words.iter().enumerate() {
            pattern += &path[end..word.start];
            end = word.end;
            match &path[word.clone()] {
                _ if place == first || place == second => pattern += SUBJECT,
                // A star could swallow a part of a date, whose separators mislead it.
                date if is_date(date) => pattern += &date.replace(is_digit, "?"),
                _ => pattern += "*",
            }
        }
        pattern + &path[end..]
    };
    (0..words.len()).tuple_combinations().map(pattern).collect()
}

/// `a0_a` of `P01_heat`. Names of one shape have the same patterns.
pub(super) fn shape_of(name: &str) -> String {
    let shape = |sign| match sign {
        _ if is_digit(sign) => '0',
        _ if is_letter(sign) => 'a',
        _ => sign,
    };
    name.chars().map(shape).dedup_by(|a, b| a == b && a.is_ascii_alphanumeric()).collect()
}

fn class_of(sign: Option<char>) -> &'static str {
    match sign {
        Some(sign) if is_digit(sign) => "[0-9]",
        Some(sign) if sign.is_uppercase() => "[A-Z]",
        _ => "[a-z]",
    }
}
