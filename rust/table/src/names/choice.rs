//! Which of a file's channels a user means by a name.

use std::collections::HashMap;

use itertools::Itertools;
use painfeat_core::engine::feature::Kind;

use super::kinds::kind_of_word;
use super::{Channel, folded};
use crate::message::{listed, quoted};
use crate::{Error, Interface, Result};

/// In place of a name: all axes of acceleration, however many there are.
pub const EVERY_AXIS: &str = "*axes";

/// The place of a channel by its name in any letter case, or else by its kind: GSR for `EDA`.
pub fn resolve(wanted: &str, offered: &[Channel]) -> Result<usize> {
    match matches(wanted, offered)[..] {
        [place] => Ok(place),
        [] => Err(Error::NotFound(no_signal(wanted, offered))),
        ref places => {
            let (wanted, names) =
                (quoted(wanted), listed(places.iter().map(|&p| &offered[p].name)));
            Err(Error::NotFound(format!("{wanted} could be any of {names}: name one of them")))
        }
    }
}

/// The place of each channel, once. `ACC` stands for the three axes of an acceleration.
pub fn resolve_all(
    wanted: &[String],
    offered: &[Channel],
    interface: Interface,
) -> Result<Vec<usize>> {
    let mut places = Vec::new();
    for name in rejoined(wanted.to_vec(), offered) {
        let takes_every_axis = name == EVERY_AXIS;
        let is_vector = kind_of_word(&folded(name.trim())) == Some(Kind::Acc);
        let axes = matches(if takes_every_axis { "acceleration" } else { &name }, offered);
        match axes.len() {
            0 if is_vector => {
                let (cause, signal) = (no_signal(&name, offered), interface.setting("signal"));
                let message = format!("{cause}: name the three axes with {signal} x,y,z");
                return Err(Error::NotFound(message));
            }
            3 if is_vector => places.extend(axes),
            1.. if takes_every_axis => places.extend(axes),
            _ => places.push(resolve(&name, offered)?),
        }
    }
    Ok(places.into_iter().unique().collect())
}

fn no_signal(wanted: &str, offered: &[Channel]) -> String {
    let names = listed(offered.iter().map(|channel| &channel.name));
    format!("there is no signal {}, only {names}", quoted(wanted))
}

/// Whether a user's word is a signal's name or its kind.
pub fn is_meant_by(wanted: &str, name: &str) -> bool {
    !matches(wanted, &[Channel::new(name, "")]).is_empty()
}

fn matches(wanted: &str, offered: &[Channel]) -> Vec<usize> {
    if let Some(place) = offered.iter().position(|channel| channel.name == wanted) {
        return vec![place];
    }
    let wanted = folded(wanted.trim());
    let is_named = |Channel { name, unit }: &Channel| {
        let titles = [name.clone(), format!("{name} ({unit})"), format!("{name} [{unit}]")];
        titles.iter().any(|title| folded(title) == wanted)
    };
    let named = offered.iter().positions(is_named).collect_vec();
    let Some(kind) = kind_of_word(&wanted).filter(|_| named.is_empty()) else { return named };
    // Shimmer gives EDA both as a conductance and as a resistance.
    let (resistances, others): (Vec<_>, Vec<_>) = offered
        .iter()
        .positions(|channel| channel.kind() == Some(kind))
        .partition(|&place| offered[place].names_a_resistance());
    if others.is_empty() { resistances } else { others }
}

/// The names that have commas between them.
pub fn split_names(text: &str) -> Vec<String> {
    let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
    let names = names.map(String::from).collect_vec();
    if names.is_empty() { vec![text.into()] } else { names }
}

/// Undoes [`split_names`] where a comma belongs to the name of a channel that is on offer.
pub fn rejoined(mut names: Vec<String>, offered: &[Channel]) -> Vec<String> {
    for whole in offered.iter().map(|channel| &channel.name).filter(|name| name.contains(',')) {
        let parts = split_names(&folded(whole));
        for first in 0..names.len() {
            let range = first..first + parts.len();
            let run = names.get(range.clone()).unwrap_or_default();
            if run.iter().map(|name| folded(name)).collect_vec() == parts {
                names.splice(range, [whole.clone()]);
            }
        }
    }
    names
}

/// Adds a count to names that repeat, so that neither signal hides or passes for the other.
pub fn distinct(names: &[String]) -> Vec<String> {
    let totals = names.iter().counts();
    let mut seen = HashMap::new();
    let numbered = |name| {
        let number = seen.entry(name).and_modify(|number| *number += 1).or_insert(1);
        if totals[name] > 1 { format!("{name}.{number}") } else { String::clone(name) }
    };
    names.iter().map(numbered).collect()
}
