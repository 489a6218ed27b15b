//! Tells whose recording a path is, and asks where paths could be grouped in several ways.

mod ambiguity;
mod glued;
pub(crate) mod order;
mod pattern;
mod proposals;
pub(crate) mod question;
pub(crate) mod spelling;
mod words;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use regex::regex;

use crate::Result;
use crate::names::folded;
use pattern::Pattern;
use spelling::loose_name;
use words::{
    has_two_digits, is_alphabetic, is_letter, is_person, is_s_code, leading_date, stem_of,
    undated_words, words_of,
};

/// The person usually comes first in a path, unless a later part has this many times the values.
const FIRST_WEIGHT: f64 = 2.5;

/// Where a recording lies.
struct Path<'a> {
    /// Its folders, and then its name.
    all_parts: &'a [String],
    /// The folders below the study's root.
    folders: &'a [String],
    name: &'a str,
    /// Whether it is one word, without a folder.
    is_bare: bool,
}

impl<'a> Path<'a> {
    fn parts(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        self.folders.iter().map(String::as_str).chain([self.name])
    }

    fn shown(&self) -> String {
        self.parts().join("/")
    }

    fn folder_words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.folders.iter().flat_map(|folder| undated_words(folder))
    }

    /// The words that could stand for a person, the name's first.
    fn words(&self) -> Vec<&'a str> {
        self.parts().rev().flat_map(undated_words).collect()
    }

    /// The codes whose letters say that they are a person's, the surest first.
    fn marked_codes(&self) -> Vec<&'a str> {
        let (mut codes, others): (Vec<_>, Vec<_>) =
            self.words().into_iter().partition(|word| is_person(word));
        codes.extend(others.into_iter().filter(|word| is_s_code(word)));
        codes
    }

    /// The name's first word, if that is like `f14`.
    fn numbered_start(&self) -> Option<&'a str> {
        let first = *words_of(self.name).first()?;
        let is_numbered = stem_of(first)?.chars().all(is_letter);
        (is_numbered && leading_date(first).is_none()).then_some(first)
    }

    /// `anna` of `anna_run2`.
    fn name_before_run(&self) -> Option<&'a str> {
        let run = regex!(r"(?i)[-_ ](?:run|ses|session|visit)[-_ ]?\d+$").find(self.name)?;
        let name = &self.name[..run.start()];
        (self.folders.is_empty() && !name.is_empty() && name.chars().all(is_letter)).then_some(name)
    }
}

/// The paths of the recordings that are read together.
pub struct Study<'a> {
    paths: Vec<Path<'a>>,
}

impl<'a> Study<'a> {
    /// Takes each recording's folders, and then its name.
    pub fn new(paths: &'a [Vec<String>]) -> Self {
        let split = |parts: &'a [String]| match parts.split_last() {
            Some((name, folders)) => (folders, name.as_str()),
            None => (parts, ""),
        };
        let root = paths.iter().map(|parts| split(parts).0).reduce(|root, folders| {
            &root[..root.iter().zip(folders).take_while(|(one, other)| one == other).count()]
        });
        // The folders that hold all say nothing, unless the last of them is a person's.
        let depth = match root.unwrap_or_default() {
            [above @ .., last] if is_person(last) || is_s_code(last) => above.len(),
            root => root.len(),
        };
        let path = |all_parts: &'a Vec<String>| {
            let (folders, name) = split(all_parts);
            let is_bare = folders.len() == depth && words_of(name).len() == 1;
            Path { all_parts, folders: &folders[depth..], name, is_bare }
        };
        Self { paths: paths.iter().map(path).collect() }
    }

    /// Each path's subject by `name`, `code`, `parent` or a pattern, where that tells it.
    pub fn subjects(&self, choice: &str) -> Result<Vec<Option<String>>> {
        if choice == "name" || self.paths.is_empty() {
            return Ok(self.names().map(|name| Some(name.into())).collect());
        }
        if choice != "code" {
            let pattern = Pattern::new(if choice == "parent" { "{subject}/*" } else { choice })?;
            let found = self.paths.iter().map(|path| pattern.subject_in(path.all_parts));
            return Ok(self.completed(found.collect()));
        }
        let codes = self.codes().into_iter().map(|code| code.map(String::from)).collect_vec();
        if codes.iter().any(Option::is_some) {
            Ok(self.completed(codes))
        } else if self.ambiguity().is_some() {
            Ok(codes)
        } else {
            Ok(self.with_bare_names(codes))
        }
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.paths.iter().map(|path| path.name)
    }

    /// Beside anna_1 and anna_2, ben needs no more than his name.
    fn completed(&self, found: Vec<Option<String>>) -> Vec<Option<String>> {
        if found.iter().any(Option::is_some) { self.with_bare_names(found) } else { found }
    }

    /// Takes a bare name where nothing was found, and spells each subject as it first stood.
    fn with_bare_names(&self, found: Vec<Option<String>>) -> Vec<Option<String>> {
        let mut spellings = HashMap::new();
        let subject = |(path, found): (&Path, Option<String>)| {
            let name = found.or_else(|| path.is_bare.then(|| path.name.into()))?;
            Some(spellings.entry(loose_name(&name)).or_insert(name).clone())
        };
        self.paths.iter().zip(found).map(subject).collect()
    }

    /// Each path's code, where that is unmistakable.
    fn codes(&self) -> Vec<Option<&'a str>> {
        let unmarked_code =
            if self.starts_with_codes() { Path::numbered_start } else { Path::name_before_run };
        let code = |path: &Path<'a>| path.marked_codes().first().copied().or(unmarked_code(path));
        self.paths.iter().map(code).collect()
    }

    /// f14 of f14_a is a code. T1 of T1_anna is not, nor T01 beside far more names, nor anna01
    /// beside ben01.
    fn starts_with_codes(&self) -> bool {
        let firsts: HashSet<_> = self.paths.iter().map(Path::numbered_start).collect();
        let stems = firsts
            .iter()
            .flatten()
            .map(|first| folded(first.trim_end_matches(|sign: char| sign.is_ascii_digit())));
        let later_words = self.names().flat_map(|name| words_of(name).into_iter().skip(1));
        let others = later_words.filter(|word| is_alphabetic(word) && word.chars().count() > 2);
        let are_outnumbered = firsts.len() > 1
            && firsts.len() as f64 <= others.unique().count() as f64 / FIRST_WEIGHT;
        firsts.iter().flatten().any(|first| has_two_digits(first))
            && !are_outnumbered
            && stems.filter(|stem| stem.chars().count() > 1).unique().count() <= 1
            && self.paths.iter().all(|path| path.folder_words().next().is_none())
    }
}
