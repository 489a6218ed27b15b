//! Finds out whether the recordings' names can only be one person each.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::glued::glued_patterns_for;
use super::spelling::loose_name;
use super::words::{
    has_date, has_two_digits, initials_in, is_alphabetic, is_person, is_s_code, stem_of,
    undated_words,
};
use super::{Path, Study};
use crate::digits::is_digit;
use crate::kind_of;

/// A word that two paths could have in common.
struct Shareable {
    loose: String,
    spelling: String,
}

/// Where the commonest item first stands, and how often it occurs.
pub(super) fn commonest(items: &[String]) -> Option<(usize, usize)> {
    let counts = items.iter().counts();
    items.iter().map(|item| counts[item]).enumerate().rev().max_by_key(|&(_, count)| count)
}

impl Study<'_> {
    /// Says why the names might not be one person each, if they might not.
    pub fn ambiguity(&self) -> Option<String> {
        let (first, count) = commonest(&self.names().map(loose_name).collect_vec())?;
        if count > 1 {
            return Some(format!("{count} recordings are called {}", self.paths[first].name));
        }
        let loose_codes = |path: &Path| {
            path.marked_codes().into_iter().map(loose_name).unique().collect::<Vec<_>>()
        };
        let codes = self.paths.iter().flat_map(loose_codes).collect_vec();
        let has_code = |name| undated_words(name).any(|word| is_person(word) || is_s_code(word));
        let has_codes = codes.iter().all_unique() && self.names().all(has_code);
        // P1 and ID1 can count phases or recordings, but sub-01 says what it is.
        let is_sure = |code: &String| ["sub", "pa", "vp"].iter().any(|mark| code.starts_with(mark));
        if has_codes && codes.iter().all(is_sure) {
            return None;
        }
        let words = self.shareable_words();
        let counts = words.iter().flatten().map(|word| word.loose.as_str()).counts();
        let is_in_all = |word: &str| counts.get(word) == Some(&self.paths.len());
        let people_in_all = self.people_in_all();
        let mut first_paths = HashMap::new();
        for (place, its_words) in words.iter().enumerate() {
            for Shareable { loose, spelling } in its_words {
                let first = *first_paths.entry(loose).or_insert(place);
                if first != place && (!is_in_all(loose) || people_in_all.contains(loose)) {
                    let [first, second] = [first, place].map(|at| self.paths[at].shown());
                    return Some(format!("{first} and {second} share the name {spelling}"));
                }
            }
        }
        if let Some(pattern) = glued_patterns_for(self.names()).first() {
            return Some(format!("the names recur in two parts, as in {pattern}"));
        }
        if has_codes { None } else { self.doubt_of_dates_and_folders(is_in_all) }
    }

    fn doubt_of_dates_and_folders(&self, is_in_all: impl Fn(&str) -> bool) -> Option<String> {
        // Files gathered from unlike places have no level of folders that could be the people.
        let are_in_folders = self.paths.iter().map(|path| path.folders.len()).all_equal()
            || self.paths.iter().all(|path| !path.marked_codes().is_empty());
        self.paths.iter().find_map(|path| {
            let name_words = undated_words(path.name).map(loose_name).collect_vec();
            if has_date(path.name) && name_words.iter().all(|word| is_in_all(word)) {
                return Some(format!("only a date sets the name of {} apart", path.shown()));
            }
            let tells_more = |word: String| !name_words.contains(&word) && !is_in_all(&word);
            (are_in_folders && path.folder_words().map(loose_name).any(tells_more))
                .then(|| format!("in {}, a folder or the name could be the subject", path.shown()))
        })
    }

    /// Each path's words, the name's first, with `anna` of `anna2`.
    fn shareable_words(&self) -> Vec<Vec<Shareable>> {
        let words_by_path = self.paths.iter().map(Path::words).collect_vec();
        // A1 A2 B1 B2 may be two people's runs. S01 S02 f01 f02 are codes.
        let short_words = words_by_path.iter().flatten().filter(|word| word.chars().count() == 2);
        let letters = short_words.filter_map(|word| stem_of(word)).filter(|stem| !stem.is_empty());
        let shortest_stem = if letters.unique().count() > 1 { 1 } else { 2 };
        let shareable = |(path, words): (&Path, &Vec<&str>)| {
            let stems = words.iter().filter_map(|word| stem_of(word));
            let stems = stems.filter(|stem| stem.chars().count() >= shortest_stem);
            let mut found: Vec<Shareable> = Vec::new();
            for word in words.iter().copied().chain(stems).chain(path.parts().flat_map(initials_in))
            {
                let loose = loose_name(word);
                match found.iter_mut().find(|earlier| earlier.loose == loose) {
                    Some(earlier) => earlier.spelling = word.into(),
                    None => found.push(Shareable { loose, spelling: word.into() }),
                }
            }
            found
        };
        self.paths.iter().zip(&words_by_path).map(shareable).collect()
    }

    /// What may be the only person, as in `P01_a P01_b` or `heat_anna cold_anna`.
    fn people_in_all(&self) -> HashSet<String> {
        let mut codes = self.codes().into_iter().map(|code| code.map(loose_name));
        if let Ok(Some(code)) = codes.all_equal_value() {
            return HashSet::from([code]);
        }
        let words = self.names().take(1).flat_map(undated_words).collect_vec();
        let is_numbered = |word: &&str| word.chars().all(is_digit) || has_two_digits(word);
        if words.len() < 2 || words.iter().any(is_numbered) || is_person(words[0]) {
            return HashSet::new();
        }
        // The eda of anna_eda says what was recorded.
        let others = words[1..].iter().copied().filter(|word| kind_of(word, "").is_none());
        others.chain([words[0]]).filter(|word| is_alphabetic(word)).map(loose_name).collect()
    }
}
