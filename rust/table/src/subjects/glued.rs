//! Finds the two parts of names such as `annaheat annacold benheat bencold`.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::pattern::SUBJECT;
use super::words::{is_alphabetic, words_of};

/// The ways to cut the names in two.
#[derive(Default)]
struct Cuts<'a> {
    endings_by_start: HashMap<&'a str, HashSet<&'a str>>,
    starts_by_ending: HashMap<&'a str, HashSet<&'a str>>,
}

impl<'a> Cuts<'a> {
    fn add(&mut self, name: &'a str) {
        // Two Chinese or Japanese signs make a word.
        let shortest_ending = if name.ends_with(is_wide) { 2 } else { 3 };
        let last_cut = name.chars().count().saturating_sub(shortest_ending);
        for (cut, _) in name.char_indices().take(last_cut + 1).skip(2) {
            let (start, ending) = name.split_at(cut);
            self.endings_by_start.entry(start).or_default().insert(ending);
            self.starts_by_ending.entry(ending).or_default().insert(start);
        }
    }

    /// First names share starts and endings too. But two starts seldom have the same two endings,
    /// unless those are nearly one, as in `mario maria dario daria`.
    fn shares_two_endings(&self, start: &str) -> bool {
        let differ = |one: &str, other: &str| one.chars().take(2).ne(other.chars().take(2));
        let endings = &self.endings_by_start[start];
        // Walking through the starts of this one, for each of them, would take quadratic time.
        let commonest = endings.iter().max_by_key(|&ending| self.starts_by_ending[ending].len());
        let Some(&commonest) = commonest else { return false };
        let mut first_shared = HashMap::new();
        endings.iter().filter(|&&ending| ending != commonest).any(|&ending| {
            self.starts_by_ending[ending].iter().filter(|&&other| other != start).any(|&other| {
                (differ(ending, commonest) && self.endings_by_start[other].contains(commonest))
                    || differ(ending, first_shared.entry(other).or_insert(ending))
            })
        })
    }
}

/// Tells the letters of Chinese, Japanese and Korean.
fn is_wide(letter: char) -> bool {
    matches!(letter, '\u{1100}'..='\u{115f}' | '\u{2e80}'..='\u{a4cf}' | '\u{ac00}'..='\u{d7a3}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3fffd}')
}

/// A pattern for each of the two parts, or none.
pub(super) fn glued_patterns_for<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut cuts = Cuts::default();
    for name in names.filter(|name| is_alphabetic(name) && words_of(name).len() == 1) {
        cuts.add(name);
    }
    let recurring =
        cuts.endings_by_start.iter().filter(|(start, _)| cuts.shares_two_endings(start));
    let recurring = recurring.collect_vec();
    let found: HashSet<&str> =
        recurring.iter().flat_map(|&(_, endings)| endings).copied().collect();
    // Of aheat and heat, which annaheat and carlaheat share, the shorter is the word.
    let is_word = |ending: &&str| {
        ending.char_indices().skip(1).all(|(cut, _)| !found.contains(&ending[cut..]))
    };
    let words: BTreeSet<&str> = found.iter().copied().filter(is_word).collect();
    let starts: BTreeSet<&str> = recurring
        .iter()
        .filter(|(_, endings)| endings.iter().any(|ending| words.contains(ending)))
        .map(|&(&start, _)| start)
        .collect();
    if words.len() < 2 || starts.len() < 2 {
        return Vec::new();
    }
    vec![
        format!("{SUBJECT}{{{}}}", words.iter().join(",")),
        format!("{{{}}}{SUBJECT}", starts.iter().join(",")),
    ]
}
