//! The words of a recording's name, and which of them are dates or people's codes.

use std::ops::Range;

use itertools::Itertools;
use regex::regex;
use unicode_normalization::char::is_combining_mark;

use crate::digits::is_digit;

/// What a word has besides its digits. That includes numerals such as `Ⅳ`.
pub(super) fn is_letter(sign: char) -> bool {
    sign.is_ascii_alphabetic()
        || (!sign.is_ascii()
            && sign.is_alphanumeric()
            && !is_digit(sign)
            && !is_combining_mark(sign))
}

/// Whether it has letters, and neither a numeral nor anything else.
pub(super) fn is_alphabetic(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|sign| is_letter(sign) && !sign.is_numeric())
}

pub(super) fn has_two_digits(word: &str) -> bool {
    word.chars().tuple_windows().any(|(first, second)| is_digit(first) && is_digit(second))
}

/// `anna` of `anna12`, if digits stand at the end and nowhere else.
pub(super) fn stem_of(word: &str) -> Option<&str> {
    let stem = word.trim_end_matches(is_digit);
    (stem.len() < word.len() && !stem.contains(is_digit)).then_some(stem)
}

/// The text and the numbers of a name in turn. It starts and ends with text, which may be empty.
pub(super) fn text_and_numbers(mut name: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(start) = name.find(is_digit) {
        let rest = name[start..].trim_start_matches(is_digit);
        pieces.extend([&name[..start], &name[start..name.len() - rest.len()]]);
        name = rest;
    }
    pieces.push(name);
    pieces
}

/// The date, with any time of day, that a text starts with.
pub(super) fn leading_date(text: &str) -> Option<&str> {
    if text.len() < "20240311".len() || !text.starts_with(['0', '1', '2', '3']) {
        return None;
    }
    let date = regex!(
        r"(?x) ^(
            (?: (?:19|20)\d\d [-_.]? [01]\d [-_.]? [0-3]\d
              | [0-3]\d [-_.] [0-3]\d [-_.] (?:19|20)\d\d )
            (?: [-T_\x20] \d\d [-.:] \d\d (?:[-.:]\d\d)? | T\d{4,6} )?
        ) (?:\D|$)"
    );
    Some(date.captures(text)?.get(1)?.as_str())
}

pub(super) fn is_date(word: &str) -> bool {
    leading_date(word) == Some(word)
}

pub(super) fn has_date(name: &str) -> bool {
    name.char_indices().any(|(start, _)| leading_date(&name[start..]).is_some())
}

fn leading_person(text: &str) -> Option<&str> {
    let person = regex!(r"(?i)^(?:sub(?:j|ject)?|participant|patient|vp|pp?|id)[-_ ]?\d+");
    Some(person.find(text)?.as_str())
}

/// Tells a code that can only be a person's.
pub(super) fn is_person(word: &str) -> bool {
    leading_person(word) == Some(word)
}

/// Tells `S01`. With one digit it is as often a session.
pub(super) fn is_s_code(word: &str) -> bool {
    matches!(stem_of(word), Some("s" | "S")) && has_two_digits(word)
}

/// `AB` of `ABHeat`: the last of several capitals can start a word too.
pub(super) fn initials_in(name: &str) -> impl Iterator<Item = &str> {
    regex!("[A-Z]{3,}[a-z]").find_iter(name).map(|found| &name[found.start()..found.end() - 2])
}

/// Letters end between a small one and a capital, as in `preAB` and `ABpre`, and take along the
/// digits that follow them.
fn leading_letters_and_digits(text: &str) -> &str {
    let (mut capitals, mut follows_small) = (0, false);
    let rest = text.trim_start_matches(|sign: char| {
        let (is_small, is_capital) = (sign.is_ascii_lowercase(), sign.is_ascii_uppercase());
        let starts_word = (follows_small && is_capital) || (capitals >= 2 && is_small);
        capitals = if is_capital { capitals + 1 } else { 0 };
        follows_small = is_small;
        is_letter(sign) && !starts_word
    });
    &text[..text.len() - rest.trim_start_matches(is_digit).len()]
}

/// Where the words of a name stand.
pub(super) fn word_places(name: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    let mut end = 0;
    while let Some(gap) = name[end..].find(|sign| is_letter(sign) || is_digit(sign)) {
        let start = end + gap;
        let rest = &name[start..];
        let word = leading_date(rest).or_else(|| leading_person(rest));
        end = start + word.unwrap_or_else(|| leading_letters_and_digits(rest)).len();
        places.push(start..end);
    }
    places
}

/// `P01`, `T1`, `Heat` and `2024-03-11` of `P01T1Heat_2024-03-11`.
pub(super) fn words_of(name: &str) -> Vec<&str> {
    word_places(name).into_iter().map(|place| &name[place]).collect()
}

/// The words that could stand for a person.
pub(super) fn undated_words(name: &str) -> impl Iterator<Item = &str> {
    words_of(name).into_iter().filter(|word| !is_date(word))
}
