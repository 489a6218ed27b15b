//! Asks who the subjects are, and offers the ways to group the paths.

use std::collections::{HashMap, HashSet};
use std::path::MAIN_SEPARATOR_STR;

use itertools::Itertools;

use super::ambiguity::commonest;
use super::glued::glued_patterns_for;
use super::pattern::{Pattern, SUBJECT};
use super::proposals::{INITIALS_PATTERN, pair_patterns_for, patterns_for, shape_of};
use super::spelling::loose_name;
use super::words::{initials_in, text_and_numbers, undated_words, words_of};
use super::{FIRST_WEIGHT, Path, Study};
use crate::digits::is_digit;
use crate::message::grouped;
use crate::{Interface, Result};

const MOST_OFFERED: usize = 7;

/// `12 subject(s) (P01, P02, P03, ...)`.
pub fn some_of(subjects: &[String]) -> String {
    let names = subjects.iter().unique().cloned().collect_vec();
    format!("{} subject(s) ({})", grouped(names.len()), first_few(&names))
}

fn first_few(names: &[String]) -> String {
    if names.len() <= 4 { names.join(", ") } else { names[..3].join(", ") + ", ..." }
}

impl Study<'_> {
    /// Shows the likeliest grouping and the others, each with the option that chooses it.
    pub fn question(&self, doubt: &str, interface: Interface) -> Result<String> {
        let mut text = doubt.to_owned();
        for (place, choice) in self.choices().iter().enumerate() {
            let subjects = self.subjects(choice)?.into_iter().flatten().collect_vec();
            let option = interface.with_value("subject_from", choice);
            let offer = format!("{option} for {}", some_of(&subjects));
            text += &match place {
                0 => format!(". The likeliest is {offer}{}", self.example(&subjects)),
                1 => format!(". Add that, or {offer}"),
                _ => format!(", or {offer}"),
            };
        }
        Ok(text)
    }

    /// Names the files of the subject who has most.
    fn example(&self, subjects: &[String]) -> String {
        let Some((first, _)) = commonest(subjects) else { return String::new() };
        let example = &subjects[first];
        let members = self.paths.iter().zip(subjects).filter(|&(_, subject)| subject == example);
        let files = members.map(|(path, _)| path.parts().join(MAIN_SEPARATOR_STR)).collect_vec();
        format!(", where {example} has the recording(s) {}", first_few(&files))
    }

    /// The choices that group the paths differently, the likeliest first.
    fn choices(&self) -> Vec<String> {
        let glued = glued_patterns_for(self.names());
        let mut scores: Vec<(String, f64)> = Vec::new();
        let mut partitions: HashSet<Vec<usize>> = HashSet::new();
        let mut misfits = Vec::new();
        for choice in glued.iter().cloned().chain(self.candidates()) {
            let Some(subjects) = self.subjects_of_all(&choice, &mut misfits) else { continue };
            let people: HashMap<&str, usize> =
                subjects.iter().map(String::as_str).unique().zip(0..).collect();
            let partition = subjects.iter().map(|subject| people[subject.as_str()]).collect_vec();
            // A group with its code, as patients_P01, is worth showing beside the group alone.
            let adds_code = choice.matches(SUBJECT).count() > 1
                && choice.contains("/{subject}")
                && scores.iter().any(|(earlier, _)| earlier == "code");
            // The 2 of S3_2 is no person beside S1 and S3.
            let is_tail =
                choice.starts_with('*') && self.names().any(|name| people.contains_key(name));
            let is_each_alone = people.len() == self.paths.len();
            if (is_tail && is_each_alone) || (partitions.contains(&partition) && !adds_code) {
                continue;
            }
            let mut by_path = self.paths.iter().zip(&subjects);
            if !glued.contains(&choice) && !by_path.all(|(path, name)| could_be_person(name, path))
            {
                continue;
            }
            let is_first = people.len() > 1 && partitions.iter().flatten().all(|&at| at == 0);
            let score = match choice.as_str() {
                "code" | INITIALS_PATTERN => f64::INFINITY,
                _ => likelihood(&people.into_keys().collect_vec(), is_first),
            };
            scores.push((choice, score));
            partitions.insert(partition);
        }
        scores.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        let mut offered = scores.into_iter().take(MOST_OFFERED).map(|(it, _)| it).collect_vec();
        offered.push("name".into());
        if !self.names().all_unique() {
            let depth = self.paths.iter().map(|path| path.folders.len() + 1).min().unwrap_or(0);
            offered.push(vec![SUBJECT; depth.max(2)].join("/"));
        }
        offered.into_iter().unique().collect()
    }

    /// Each path's subject, if the choice tells them all.
    ///
    /// Names of many shapes bring as many patterns. The `misfits`, which are the places of paths
    /// that earlier ones failed on, rule out most of them at once.
    fn subjects_of_all(&self, choice: &str, misfits: &mut Vec<usize>) -> Option<Vec<String>> {
        if !choice.contains(SUBJECT) {
            return self.subjects(choice).ok()?.into_iter().collect();
        }
        let pattern = Pattern::new(choice).ok()?;
        let mut found = vec![None; self.paths.len()];
        for place in misfits.clone().into_iter().chain(0..self.paths.len()) {
            let path = &self.paths[place];
            found[place] = pattern.subject_in(path.all_parts);
            if found[place].is_none() && !path.is_bare {
                misfits.retain(|&misfit| misfit != place);
                misfits.insert(0, place);
                return None;
            }
        }
        self.completed(found).into_iter().collect()
    }

    /// The choices that take a part of the paths, from the left to the right.
    fn candidates(&self) -> Vec<String> {
        let mut choices = Vec::new();
        if self.paths.iter().all(|path| !path.marked_codes().is_empty()) {
            choices.push("code".to_owned());
        }
        let most_folders = self.paths.iter().map(|path| path.folders.len()).max().unwrap_or(0);
        for level in (0..=most_folders).rev() {
            let names = self.paths.iter().filter_map(|path| path.parts().nth_back(level));
            let shapes = names.map(|name| (shape_of(name), name)).collect_vec();
            let examples: HashMap<_, _> =
                shapes.iter().map(|(shape, name)| (shape, *name)).collect();
            let patterns =
                shapes.iter().map(|(shape, _)| examples[shape]).unique().flat_map(patterns_for);
            let patterns = patterns.filter(|pattern| pattern != SUBJECT).chain([SUBJECT.into()]);
            choices.extend(patterns.map(|pattern| pattern + &"/*".repeat(level)));
        }
        choices.extend(self.paths.iter().take(1).flat_map(|path| pair_patterns_for(&path.shown())));
        let short_form = |choice: String| match choice.as_str() {
            SUBJECT => "name".into(),
            "{subject}/*" => "parent".into(),
            _ => choice,
        };
        choices.into_iter().unique().map(short_form).collect()
    }
}

/// Tells whole words of the path, or a word's letters or digits, from a date or a scrap.
fn could_be_person(subject: &str, path: &Path) -> bool {
    let words = path.all_parts.iter().flat_map(|part| undated_words(part).chain(initials_in(part)));
    let pieces = words.flat_map(|word| text_and_numbers(word).into_iter().chain([word]));
    let pieces = pieces.map(loose_name).collect_vec();
    words_of(subject).into_iter().all(|word| pieces.contains(&loose_name(word)))
}

/// Scores a grouping. A study has more people than conditions, and a person is one word.
fn likelihood(subjects: &[&str], is_first: bool) -> f64 {
    let count = subjects.len() as f64;
    let is_letter = |name: &&str| matches!(name.as_bytes(), [sign] if sign.is_ascii_alphabetic());
    let ends_in_its_only_digit =
        |name: &&str| name.strip_suffix(is_digit).is_some_and(|stem| !stem.contains(is_digit));
    if subjects.iter().any(|subject| words_of(subject).len() > 1) {
        0.0
    } else if (!is_first && subjects.iter().all(is_letter))
        || subjects.iter().all(ends_in_its_only_digit)
    {
        // These may count runs.
        count - 0.5
    } else if is_first {
        count * FIRST_WEIGHT
    } else {
        count
    }
}
