//! Matches subjects' names that are loosely written: a spreadsheet drops the zeros of 007, and
//! people vary in their letter case.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::words::is_letter;
use crate::Result;
use crate::digits::is_digit;
use crate::message::quoted;
use crate::names::folded;

/// What `P01`, `P-01` and `p1` have in common.
pub fn loose_name(name: &str) -> String {
    let name = folded(name);
    let mut loose = String::with_capacity(name.len());
    let mut signs = name.chars().peekable();
    while let Some(sign) = signs.next() {
        let is_padding = match sign {
            '-' | '_' | ' ' => loose.ends_with(is_letter),
            '0' => !loose.ends_with(is_digit),
            _ => false,
        };
        if !(is_padding && signs.peek().is_some_and(|&next| is_digit(next))) {
            loose.push(sign);
        }
    }
    loose
}

fn by_loose_name(names: &[String]) -> HashMap<String, Vec<&str>> {
    names.iter().map(String::as_str).into_group_map_by(|name| loose_name(name))
}

/// Keeps `P01` and `p1` from passing for two people.
pub fn refuse_two_spellings(subjects: &[String]) -> Result<()> {
    let spellings = by_loose_name(subjects);
    for subject in subjects {
        if let [first, second, ..] = spellings[&loose_name(subject)][..] {
            refuse!(
                "the labels make {} and {} two subjects: write one person's name in one way, or \
                 give two people names that differ more",
                quoted(first),
                quoted(second)
            );
        }
    }
    Ok(())
}

/// Pairs each subject with the same name in the labels, or with the only one that is like it.
pub fn match_names<'a>(subjects: &'a [String], in_labels: &'a [String]) -> Vec<[&'a str; 2]> {
    let (our_spellings, their_spellings) = (by_loose_name(subjects), by_loose_name(in_labels));
    let pair = |subject: &'a String| {
        let loose = loose_name(subject);
        match (&our_spellings[&loose][..], &their_spellings.get(&loose)?[..]) {
            ([_], &[name]) => Some([subject.as_str(), name]),
            (_, names) => names.contains(&subject.as_str()).then_some([subject.as_str(); 2]),
        }
    };
    subjects.iter().filter_map(pair).collect()
}

/// Each subject's words, loosely spelled, without those that all of several subjects have.
pub fn telling_words(subjects: &[String]) -> Vec<(&str, Vec<String>)> {
    let loose_words = |name: &str| {
        let words = name.split(|sign| !is_letter(sign) && !is_digit(sign));
        words.filter(|word| !word.is_empty()).map(loose_name).unique().collect_vec()
    };
    let mut by_subject =
        subjects.iter().unique().map(|name| (name.as_str(), loose_words(name))).collect_vec();
    let count = by_subject.len();
    let holders = by_subject.iter().flat_map(|(_, words)| words.clone()).counts();
    for (_, words) in &mut by_subject {
        words.retain(|word| count == 1 || holders[word] < count);
    }
    by_subject
}

/// Pairs `P01` with `1`, or `anna_eda` with `anna`, if nobody else could be meant.
pub fn match_by_part<'a>(subjects: &'a [String], in_labels: &'a [String]) -> Vec<[&'a str; 2]> {
    let spellings = by_loose_name(in_labels);
    let mut pairs = Vec::new();
    for (subject, words) in telling_words(subjects) {
        if let [word] = &words[..] {
            let parts = HashSet::from([word, word.trim_start_matches(|sign| !is_digit(sign))]);
            let names = parts.into_iter().filter_map(|part| spellings.get(part)).flatten();
            pairs.extend(names.map(|&name| [subject, name]));
        }
    }
    let counts = pairs.iter().flatten().copied().counts();
    pairs.retain(|pair| pair.iter().all(|name| counts[name] == 1));
    pairs
}
