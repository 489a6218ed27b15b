//! The natural order of a subject's files.

use std::collections::HashSet;

use itertools::Itertools;

use super::words::text_and_numbers;
use crate::digits::{is_digit, value_of_digit};
use crate::names::folded;

/// Goes by the `recorded` order, or else keeps the given one unless it has run10 before run2.
pub fn in_time_order<'a>(files: &'a [String], recorded: &'a [String]) -> Vec<&'a String> {
    let given: HashSet<_> = files.iter().collect();
    if given.is_subset(&recorded.iter().collect()) {
        return recorded.iter().filter(|file| given.contains(file)).collect();
    }
    let names = files.iter().map(|file| folded(file)).collect_vec();
    let counted = (0..files.len()).sorted_by_cached_key(|&at| by_numbers(&names[at])).collect_vec();
    let is_alphabetical = counted
        .iter()
        .tuple_windows()
        .any(|(&earlier, &later)| later < earlier && gains_a_digit(&names[earlier], &names[later]));
    if is_alphabetical {
        counted.into_iter().map(|at| &files[at]).collect()
    } else {
        files.iter().collect()
    }
}

/// Numbers of any length compare by their count of digits, and then by those.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    Text(&'a str),
    Number { length: usize, digits: Vec<usize> },
}

fn by_numbers(name: &str) -> Vec<Piece<'_>> {
    let piece = |text| {
        if !str::starts_with(text, is_digit) {
            return Piece::Text(text);
        }
        let digits = text.chars().map(value_of_digit).skip_while(|&digit| digit == 0).collect_vec();
        Piece::Number { length: digits.len(), digits }
    };
    text_and_numbers(name).into_iter().map(piece).collect()
}

fn gains_a_digit(earlier: &str, later: &str) -> bool {
    let mut pairs = text_and_numbers(earlier).into_iter().zip(text_and_numbers(later));
    pairs.find(|(before, after)| before != after).is_some_and(|(before, after)| {
        before.starts_with(is_digit) && before.chars().count() < after.chars().count()
    })
}
