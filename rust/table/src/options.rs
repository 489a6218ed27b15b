//! What a user can tell a reader about a file.

use itertools::Itertools;
use painfeat_core::engine::feature::Kind;
use regex::regex;
use unicode_normalization::UnicodeNormalization;

use crate::message::quoted;
use crate::names::choice::{rejoined, resolve, resolve_all, split_names};
use crate::names::kinds::WORDS_BY_KIND;
use crate::names::time_columns::named_clock;
use crate::names::units::standard_spelling;
use crate::names::{Channel, folded};
use crate::{Interface, Result, TimeUnit};

/// What a user can say that a column is. The last four are for tables of labels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names are the words that users type")]
pub enum Role {
    Subject,
    Time,
    Events,
    Intervals,
    Ignore,
    Signal(Kind),
    Start,
    End,
    Duration,
    File,
}

impl Role {
    /// Each role.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Subject, Self::Time, Self::Events, Self::Intervals, Self::Ignore]
            .into_iter()
            .chain(WORDS_BY_KIND.map(|(kind, _)| Self::Signal(kind)))
            .chain([Self::Start, Self::End, Self::Duration, Self::File])
    }

    /// The word for it, in lower case.
    pub fn name(self) -> String {
        match self {
            Self::Signal(kind) => kind.name(),
            _ => format!("{self:?}").to_lowercase(),
        }
    }
}

/// What an empty row is in a table without a time column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EmptyRows {
    /// Nothing.
    Skip,
    /// A missing sample.
    Gap,
}

/// The user's settings for reading.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The signals to read, by name or kind. Without any, all are read.
    pub signals: Option<Vec<String>>,
    /// The sampling rate in Hz.
    pub fs: Option<f64>,
    /// The name of the time column, or an empty one to go by the rate alone.
    pub time: Option<String>,
    /// The unit of that column.
    pub time_unit: Option<TimeUnit>,
    /// The decimal mark.
    pub decimal: Option<char>,
    /// What an empty row is.
    pub empty_rows: Option<EmptyRows>,
    /// The channels that mark the events, with commas between them.
    pub events_from: Option<String>,
    /// The titles of some columns, each with its role.
    pub columns: Vec<(String, Role)>,
    /// How messages name these settings.
    pub interface: Interface,
}

/// A title without its letter case and its spaces, which users need not type exactly.
pub fn comparable_title(title: &str) -> String {
    folded(&title.nfkc().collect::<String>()).split_whitespace().collect()
}

/// Whether a signal's name stands for the intervals between beats.
pub fn names_intervals(signal: &str) -> bool {
    signal.eq_ignore_ascii_case("IBI") || signal.eq_ignore_ascii_case("RR")
}

impl ReadOptions {
    /// Whether the one signal that is asked for is the intervals between beats.
    pub fn asks_for_intervals(&self) -> bool {
        matches!(self.signals.as_deref(), Some([signal]) if names_intervals(signal))
    }

    /// The user's rate, for a file that states none.
    pub fn rate(&self) -> Result<f64> {
        let Some(fs) = self.fs else {
            let [fs, time] = ["fs", "time"].map(|keyword| self.interface.setting(keyword));
            refuse!(
                "it has no sampling rate and no known time column: give {fs}, or set {time} to its \
                 name"
            );
        };
        Ok(fs)
    }

    /// The role that the user states for a column, which they name with or without its unit.
    pub fn role_of(&self, channel: &Channel) -> Option<Role> {
        let is_meant = |title: &str| {
            let parts = regex!(r"^(.+)[(\[](.+)[)\]]$").captures(title);
            let parts = parts
                .filter(|parts| standard_spelling(&parts[2]) == standard_spelling(&channel.unit));
            let name = parts.as_ref().map_or(title, |parts| &parts[1]);
            comparable_title(name) == comparable_title(&channel.name)
        };
        self.columns.iter().find(|(title, _)| is_meant(title)).map(|&(_, role)| role)
    }

    /// The place of the time column that the user names, or else of the first with a clock's name.
    pub fn time_column(&self, names: &[&str]) -> Result<Option<usize>> {
        match self.time.as_deref() {
            None => Ok(named_clock(names)),
            Some("") => Ok(None),
            Some(wanted) => {
                let offered = names.iter().map(|name| Channel::new(*name, "")).collect_vec();
                resolve(wanted, &offered).map(Some)
            }
        }
    }

    /// The channels that are not ignored, each with its place. One whose kind the user states is
    /// named after that kind.
    pub fn renamed(&self, offered: &[Channel]) -> Result<(Vec<usize>, Vec<Channel>)> {
        let roles = offered.iter().map(|channel| self.role_of(channel)).collect_vec();
        let mut channels = offered.to_vec();
        for (kind, _) in WORDS_BY_KIND {
            let alike = roles.iter().positions(|&role| role == Some(Role::Signal(kind)));
            let alike = alike.collect_vec();
            for (number, &place) in (1..).zip(&alike) {
                let word = kind.name().to_uppercase();
                let name = if alike.len() > 1 { format!("{word}_{number}") } else { word };
                if offered
                    .iter()
                    .zip(&roles)
                    .any(|(other, role)| role.is_none() && other.name == name)
                {
                    let option = self.interface.column_option(&name, Role::Ignore);
                    refuse!("it has a {} already: add {option}", quoted(&name));
                }
                channels[place].name = name;
            }
        }
        let kept = channels.into_iter().enumerate();
        Ok(kept.filter(|&(place, _)| roles[place] != Some(Role::Ignore)).unzip())
    }

    /// The user's names for the channels that mark the events.
    pub fn triggers(&self, offered: &[Channel]) -> Vec<String> {
        let names = self.events_from.as_deref().map(split_names);
        rejoined(names.unwrap_or_default(), offered)
    }

    /// The places of the channels to read: the signals, the events', and any with a stated role.
    pub fn wanted(&self, offered: &[Channel]) -> Result<Vec<usize>> {
        let (places, renamed) = self.renamed(offered)?;
        let mut wanted = match &self.signals {
            Some(signals) => resolve_all(signals, &renamed, self.interface)?,
            None => (0..renamed.len()).collect(),
        };
        for trigger in self.triggers(&renamed) {
            wanted.push(resolve(&trigger, &renamed)?);
        }
        wanted.extend(places.iter().positions(|&place| self.role_of(&offered[place]).is_some()));
        Ok(wanted.into_iter().unique().map(|among_renamed| places[among_renamed]).collect())
    }
}
