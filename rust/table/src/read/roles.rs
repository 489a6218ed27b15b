//! Decides what each column of a table is: the clock, a signal, marks, or the subject.

use itertools::Itertools;
use painfeat_core::engine::feature::Kind;
use regex::regex;

use super::timestamps::looks_like_a_time;
use super::unnamed_clock::unnamed_clock;
use crate::cells::is_text;
use crate::columns::Request;
use crate::message::quoted;
use crate::names::choice::resolve;
use crate::names::kinds::kind_of_name;
use crate::names::time_columns::named_clock;
use crate::names::titles::{
    may_title_people, titles_intervals, titles_marks, titles_runs, titles_subjects,
};
use crate::names::{Channel, folded};
use crate::text::header::{UNNAMED, VICON_COUNTERS, untitled};
use crate::text::layout::Preview;
use crate::{ReadOptions, Result, Role};

/// The column that tells when each row was recorded.
#[derive(Clone, Copy)]
pub(crate) struct TimeColumn {
    pub place: usize,
    /// Whether it holds dates or times of day.
    pub is_text: bool,
    /// Whether its name or the user says what it is. If not, it may only count the rows.
    pub is_named: bool,
}

/// A table's columns, and the places of those that are read.
#[derive(Default)]
pub(crate) struct Roles {
    pub channels: Vec<Channel>,
    pub signals: Vec<usize>,
    /// The signals that nobody asked for, which are left out if they hold words.
    pub unasked: Vec<usize>,
    pub marks: Vec<usize>,
    pub subject: Option<usize>,
    pub clock: Option<TimeColumn>,
    /// The column of beat intervals, if the table holds those in place of samples.
    pub intervals: Option<usize>,
    /// The columns of long runs that could name several people, though the user has not said so.
    pub maybe_subjects: Vec<usize>,
    /// The columns that number runs, and beside them any others that stand still, as a name does.
    pub runs: Vec<usize>,
    pub beside_runs: Vec<usize>,
    /// On the roles that the user states for no column.
    pub notes: Vec<String>,
}

impl Roles {
    pub fn new(preview: &Preview, channels: Vec<Channel>, options: &ReadOptions) -> Result<Self> {
        let table = Evidence::new(preview, channels, options);
        let mut roles = Self {
            marks: table.places_of(Role::Events, titles_marks),
            subject: table.places_of(Role::Subject, titles_subjects).first().copied(),
            intervals: table.intervals(),
            notes: table.unmatched_roles(),
            ..Self::default()
        };
        let is_taken = |place: usize| {
            table.stated[place].is_some() || table.is_asked[place] || roles.has_label_role(place)
        };
        let clock = table.clock(&is_taken)?;
        let is_clock = |place| clock.is_some_and(|clock| clock.place == place);
        let has_runs = clock.is_some_and(|clock| clock.is_named);
        let runs = table.places(|place| has_runs && titles_runs(&table.channels[place].name));
        let still = table.places(|place| {
            let is_settled = is_taken(place) || is_clock(place) || runs.contains(&place);
            let may_matter =
                table.has_cells(place) || may_title_people(&table.channels[place].name);
            roles.subject.is_none() && !is_settled && may_matter && table.stands_still(place)
        });
        roles.maybe_subjects =
            still.iter().copied().filter(|&place| table.may_name_people(place)).collect();
        (roles.clock, roles.runs) = (clock, runs);

        if let Some(intervals) = roles.intervals {
            roles.signals = vec![intervals];
            roles.signals.extend(table.places(|place| table.channels[place].name == "blocker"));
            roles.marks.clear();
        } else {
            table.choose_signals(&mut roles)?;
            if !roles.runs.is_empty() {
                roles.beside_runs = still;
                roles
                    .beside_runs
                    .retain(|&place| kind_of_name(&table.channels[place].name).is_none());
            }
        }
        Ok(Self { channels: table.channels, ..roles })
    }

    /// The columns that have a role. The clock is the last of its type.
    pub fn request(&self) -> Request {
        let mut numeric = self.signals.clone();
        let textual = [&self.marks, &self.maybe_subjects, &self.runs, &self.beside_runs];
        // A cell can hold several intervals, so those are read as text too.
        let textual = textual.into_iter().flatten().chain(&self.subject).chain(&self.intervals);
        let mut textual = textual.copied().unique().collect_vec();
        match self.clock {
            Some(clock) if clock.is_text => textual.push(clock.place),
            Some(clock) => numeric.push(clock.place),
            None => {}
        }
        Request {
            names: self.channels.iter().map(|channel| channel.name.clone()).collect(),
            numeric,
            textual,
            may_hold_words: self.intervals.map_or(self.unasked.clone(), |place| vec![place]),
            is_timed: self.clock.is_some() || self.intervals.is_some(),
        }
    }

    /// Whether a column holds marks or the subject.
    fn has_label_role(&self, place: usize) -> bool {
        self.marks.contains(&place) || self.subject == Some(place)
    }
}

/// All that the roles are decided from.
struct Evidence<'a> {
    preview: &'a Preview,
    options: &'a ReadOptions,
    channels: Vec<Channel>,
    /// The user's role for each column.
    stated: Vec<Option<Role>>,
    /// Whether the user asks for it as a signal or a trigger.
    is_asked: Vec<bool>,
}

impl<'a> Evidence<'a> {
    fn new(preview: &'a Preview, mut channels: Vec<Channel>, options: &'a ReadOptions) -> Self {
        let mut stated = channels.iter().map(|channel| options.role_of(channel)).collect_vec();
        if channels.iter().take(2).map(|channel| &channel.name).eq(VICON_COUNTERS) {
            stated[..2].iter_mut().for_each(|role| *role = role.or(Some(Role::Ignore)));
        }
        let asked = options.signals.iter().flatten().cloned().chain(options.triggers(&channels));
        let asked = asked.map(|name| folded(&name)).collect_vec();
        let mut is_asked =
            channels.iter().map(|channel| asked.contains(&folded(&channel.name))).collect_vec();
        for (place, channel) in channels.iter_mut().enumerate() {
            let Some(Role::Signal(kind)) = stated[place] else { continue };
            is_asked[place] = true;
            // Only beside its kind is the V of Haut_V a unit.
            if channel.unit.is_empty() {
                channel.unit = Channel::of_title(&format!("{} {}", kind.name(), channel.name)).unit;
            }
        }
        Self { preview, options, channels, stated, is_asked }
    }

    fn places(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.channels.len()).filter(|&place| test(place)).collect()
    }

    fn first_stated(&self, role: Role) -> Option<usize> {
        self.stated.iter().position(|&stated| stated == Some(role))
    }

    /// A column's name, unless the user has settled it, as the usual names then do not count.
    fn open_name(&self, place: usize) -> &str {
        if self.stated[place].is_none() { &self.channels[place].name } else { "" }
    }

    /// The columns that the user gives a role, and then those with a usual title for it.
    fn places_of(&self, role: Role, is_usual_title: fn(&str) -> bool) -> Vec<usize> {
        let stated = self.places(|place| self.stated[place] == Some(role));
        [stated, self.places(|place| is_usual_title(self.open_name(place)))].concat()
    }

    /// The other roles can be meant for the labels, or are checked for every format.
    fn unmatched_roles(&self) -> Vec<String> {
        let is_unmatched = |role| {
            matches!(role, Role::Time | Role::Events | Role::Intervals)
                && self.first_stated(role).is_none()
        };
        let unmatched = self.options.columns.iter().filter(|&&(_, role)| is_unmatched(role));
        unmatched.map(|(title, _)| format!("it has no column {}", quoted(title))).collect()
    }

    fn clock(&self, is_taken: &dyn Fn(usize) -> bool) -> Result<Option<TimeColumn>> {
        let named = if self.options.time.is_some() {
            let names = self.channels.iter().map(|channel| channel.name.as_str());
            self.options.time_column(&names.collect_vec())?
        } else {
            // "T (°C)" is no time.
            let name_of = |place: usize| match self.channels[place].kind() {
                Some(Kind::Temp) => "",
                _ => self.open_name(place),
            };
            let names = (0..self.channels.len()).map(name_of).collect_vec();
            self.first_stated(Role::Time).or_else(|| named_clock(&names))
        };
        let place = match (named, &self.options.time) {
            (None, None) => unnamed_clock(self.preview, &self.channels, is_taken, self.options.fs),
            _ => named,
        };
        Ok(place.map(|place| {
            // Most of a packet's rows can lack a time.
            let has_times = self.preview.cells(place).into_iter().any(looks_like_a_time);
            TimeColumn {
                place,
                is_text: has_times || self.preview.is_textual(place),
                is_named: named.is_some(),
            }
        }))
    }

    /// The column that the user calls intervals, or else that of a table with no sampled signal.
    fn intervals(&self) -> Option<usize> {
        let is_asked = self.options.asks_for_intervals();
        if self.options.signals.as_ref().is_some_and(|signals| !signals.is_empty()) && !is_asked {
            return None;
        }
        if let Some(place) = self.first_stated(Role::Intervals) {
            return Some(place);
        }
        let is_sampled = |place: usize| match self.stated[place] {
            Some(role) => matches!(role, Role::Signal(_)),
            None => self.channels[place].kind().is_some(),
        };
        let width = self.channels.len();
        if self.options.fs.is_some() || (0..width).any(is_sampled) {
            return None;
        }
        (0..width).find(|&place| {
            let name = self.open_name(place);
            // Beside other columns, a bare "interval" need not be one between beats.
            let is_vague = folded(name).starts_with("interval") && width > 1 && !is_asked;
            (width == 1 && is_asked) || (titles_intervals(name) && !is_vague)
        })
    }

    /// Chooses among the columns that have no other role. Those named as triggers may become marks.
    fn choose_signals(&self, roles: &mut Roles) -> Result<()> {
        let candidates = self.places(|place| {
            let has_other_role = roles.has_label_role(place)
                || roles.maybe_subjects.contains(&place)
                || self.stated[place].is_some();
            roles.clock.is_none_or(|clock| clock.place != place)
                && (self.is_asked[place] || !has_other_role)
        });
        let offered = candidates.iter().map(|&place| self.channels[place].clone()).collect_vec();
        let mut options = self.options.clone();
        if matches!(&self.channels[..], [only] if only.name == UNNAMED) {
            options.signals = None; // Any name selects a file's only signal.
        }
        roles.signals =
            options.wanted(&offered)?.into_iter().map(|chosen| candidates[chosen]).collect();
        if options.signals.is_none() {
            // One with a signal's name and words in the sampled rows must be left out with a note.
            let is_named = |place: usize| kind_of_name(&self.channels[place].name).is_some();
            roles.signals.retain(|&place| {
                self.is_asked[place] || self.holds_samples(place) || is_named(place)
            });
            roles.unasked = roles.signals.clone();
            roles.unasked.retain(|&place| {
                let may_be_words =
                    self.channels[place].kind().is_none() || !self.holds_samples(place);
                !self.is_asked[place] && may_be_words
            });
        }
        let triggers = options.triggers(&offered);
        if !triggers.is_empty() {
            let triggers: Vec<_> =
                triggers.iter().map(|name| resolve(name, &offered)).try_collect()?;
            roles.marks =
                triggers.into_iter().map(|chosen| candidates[chosen]).sorted().dedup().collect();
            // A column that is mostly still or empty may have words further down.
            roles.marks.retain(|&place| {
                self.stands_still(place) || self.preview.cells(place).into_iter().any(is_text)
            });
            roles.signals.retain(|place| !roles.marks.contains(place));
        }
        Ok(())
    }

    /// Whether a column has a title and numbers. A signal whose cells are like `1,234.5` or `5 µS`
    /// counts too, as it must not just vanish.
    fn holds_samples(&self, place: usize) -> bool {
        let name = &self.channels[place].name;
        let starts_as_number = |cell: &str| {
            cell.strip_prefix(['-', '+'])
                .unwrap_or(cell)
                .starts_with(|sign: char| sign.is_ascii_digit())
        };
        (self.has_cells(place) && !self.preview.is_textual(place) && *name != untitled(place))
            || (kind_of_name(name).is_some()
                && self.preview.cells(place).into_iter().all(starts_as_number))
    }

    /// Rows may end before a column of notes.
    fn has_cells(&self, place: usize) -> bool {
        self.preview.sample.iter().any(|row| place < row.len())
    }

    fn stands_still(&self, place: usize) -> bool {
        let cells = self.preview.cells(place);
        2 * cells.iter().unique().count() <= cells.len()
    }

    /// Whether a column is titled like `ID` or holds codes like `P01`.
    fn may_name_people(&self, place: usize) -> bool {
        let is_code = |cell: &str| {
            let number = cell.trim_start_matches(char::is_alphabetic);
            let letters = cell[..cell.len() - number.len()].chars().count();
            (1..=4).contains(&letters) && regex!("^[-_]?[0-9]{2,4}$").is_match(number)
        };
        self.preview.cells(place).into_iter().all(is_code)
            || may_title_people(&self.channels[place].name)
    }
}
