//! One subject's live samples, as they come from sensors, to the rows that a model's graph takes.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::columns::names_in_table;
use crate::engine::error::check_rate;
use crate::engine::feature::Kind;
use crate::engine::magnitude::write_magnitudes;
use crate::engine::options::Options;
use crate::engine::quality::{Quality, write_joined};
use crate::engine::scratch::try_extend;
use crate::engine::watch::Watch;
use crate::engine::wording::grouped;
use crate::processing::{
    Recipe, Rest, Sensor, Session, SessionRows, SignalRecipe, WAIT, autonomic,
};
use crate::{Error, Result};

/// Each has a name in memory, so a recipe must not ask for any number.
const MOST_COLUMNS: usize = 1_000_000;
/// Each holds its last minutes.
const MOST_SIGNALS: usize = 1_000;

/// What a stream can do otherwise than its recipe says.
#[derive(Clone, Copy, Debug, Default)]
pub struct LiveSettings {
    /// The seconds from one window's start to the next.
    pub hop: Option<f64>,
    /// As for [`Processor::into_stream`](crate::Processor::into_stream).
    pub delay: Option<f64>,
    /// For a recipe that [needs one](Recipe::needs_rest).
    pub rest: Option<Rest>,
    /// As for [`Session::with_wait`].
    pub wait: Option<f64>,
}

/// One input's next samples.
#[derive(Clone, Copy, Debug)]
pub enum Samples<'a> {
    /// Of a plain signal. Any input can be given none.
    Values(&'a [f64]),
    /// Of an acceleration: x, y and z, equally long.
    Axes([&'a [f64]; 3]),
}

/// Whether a model of these signals also takes the acceleration that checks its pulse.
pub fn takes_extra_axes<'a>(signals: impl IntoIterator<Item = &'a SignalRecipe>) -> bool {
    let kinds: Vec<_> = signals.into_iter().filter_map(SignalRecipe::known_kind).collect();
    kinds.contains(&Kind::Ppg) && !kinds.contains(&Kind::Acc)
}

/// What a stream takes: the recipe's signals, and then any acceleration that it can do without.
pub fn inputs_of(recipe: &Recipe) -> Vec<SignalRecipe> {
    let axes = SignalRecipe { name: "ACC".into(), kind: Some(Kind::Acc), ..Default::default() };
    recipe
        .signals
        .iter()
        .cloned()
        .chain(takes_extra_axes(&recipe.signals).then_some(axes))
        .collect()
}

/// A [`Session`] with all else that a model needs live: acceleration as three axes, the names of
/// the columns, and the words for a row's quality.
pub struct ModelStream {
    session: Session,
    inputs: Vec<Input>,
    /// The number of the recipe's signals. They are the first inputs.
    needed: usize,
    /// The input that a pulse is held against.
    arm: Option<usize>,
    has_arm_rate: bool,
    columns: Vec<String>,
    /// Marks the columns that tell of the window, and not only of its baseline.
    is_of_window: Vec<bool>,
    /// What the qualities of a row are of.
    judged: Vec<String>,
}

struct Input {
    signal: SignalRecipe,
    is_vector: bool,
    /// Those of the last push.
    magnitudes: Vec<f64>,
    /// Those of the first second, which show whether the unit is right, and how many it lacks.
    first_magnitudes: Vec<f64>,
    lacking: usize,
    wrong_unit: Option<Error>,
}

impl ModelStream {
    /// With the rate in Hz of each of the recipe's signals.
    pub fn new(recipe: &Recipe, rates: &[f64], settings: LiveSettings) -> Result<Self> {
        require_live(recipe)?;
        if rates.len() != recipe.signals.len() {
            let expected = format!("one for each of {} signal(s)", recipe.signals.len());
            return Err(Error::parameter("the rates", expected, rates.len()));
        }
        let pairs = recipe.signals.iter().zip(rates);
        let sensors: Vec<_> = pairs.map(|(signal, &fs)| sensor_of(signal, fs)).collect();
        let with_hop = Recipe { hop: settings.hop.or(recipe.hop), ..recipe.clone() };
        let session = Session::new(&with_hop, &sensors, settings.delay, settings.rest)?
            .with_wait(settings.wait.unwrap_or(WAIT))?;
        let columns = columns_of(recipe, &session)?;

        let mut inputs: Vec<_> = inputs_of(recipe).into_iter().map(Input::new).collect();
        for (input, fs) in inputs.iter_mut().zip(rates) {
            input.lacking = fs.ceil() as usize;
        }
        let (is_of_window, judged) = if recipe.autonomic.is_some() {
            let kinds = recipe.signals.iter().filter_map(|signal| signal.kind.map(Kind::name));
            (autonomic::are_of_state(&columns), autonomic::quality_names(&Vec::from_iter(kinds)))
        } else {
            (vec![true; columns.len()], recipe.signals.iter().map(SignalRecipe::title).collect())
        };
        let arm = inputs.iter().position(|input| input.is_vector);
        let needed = rates.len();
        let mut stream = Self {
            session,
            inputs,
            needed,
            arm,
            has_arm_rate: false,
            columns,
            is_of_window,
            judged,
        };
        if let Some(&fs) = arm.and_then(|arm| rates.get(arm)) {
            stream.expect_acceleration(fs)?;
        }
        Ok(stream)
    }

    /// From now on, a PPG's rows wait for the acceleration, which comes at `fs` Hz.
    pub fn expect_acceleration(&mut self, fs: f64) -> Result<()> {
        let Some(arm) = self.arm else { return Ok(()) };
        check_rate(fs)?;
        self.session.expect_acceleration(&sensor_of(&self.inputs[arm].signal, fs))?;
        self.has_arm_rate = true;
        Ok(())
    }

    /// What it runs.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The names of a row's features.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Whether the input of this number has three axes.
    pub fn is_vector(&self, input: usize) -> bool {
        self.inputs.get(input).is_some_and(|input| input.is_vector)
    }

    /// Takes the next samples of some inputs, each after its number in [`inputs_of`], and adds the
    /// rows that fall due. If the samples do not fit their inputs, it takes none of them.
    pub fn push(
        &mut self,
        pushed: &[(usize, Samples)],
        options: &Options,
        out: &mut SessionRows,
    ) -> Result<()> {
        pushed.iter().try_for_each(|&(input, samples)| self.require_fit(input, samples))?;
        for &(input, samples) in pushed {
            if let Samples::Axes(axes) = samples
                && input < self.needed
            {
                self.inputs[input].take_magnitudes(axes)?;
            }
        }
        let samples_of = |wanted| pushed.iter().find(|&&(input, _)| input == wanted);
        if let Some(&(_, Samples::Axes(axes))) = self.arm.and_then(samples_of) {
            self.session.push_acceleration(axes)?;
        }
        let values_of = |input| match samples_of(input) {
            Some((_, Samples::Values(values))) => values,
            Some((_, Samples::Axes(_))) => &self.inputs[input].magnitudes[..],
            None => &[],
        };
        self.session.push_each(values_of, options, out)
    }

    /// Adds the rows that still wait for their delay, as the signals end here.
    pub fn flush(&mut self, options: &Options, out: &mut SessionRows) -> Result<()> {
        self.session.flush(options, out)
    }

    /// Whether the graph's output for a row's features would tell anything of its window.
    pub fn can_predict(&self, features: &[f64]) -> bool {
        features.iter().zip(&self.is_of_window).any(|(value, &counts)| counts && !value.is_nan())
    }

    /// Sets `text` to the quality of one of some `rows`. With several signals, it names each one's.
    pub fn write_quality(&self, rows: &SessionRows, row: usize, text: &mut String) {
        let quality = rows.rows.quality[row];
        if self.judged.len() == 1 || quality.intersects(Quality::NO_FEATURES | Quality::CALIBRATING)
        {
            text.clear();
            write!(text, "{quality}").expect("a String takes any text");
        } else {
            let signals = self.judged.iter().zip(rows.by_signal_in(row));
            let reasons = signals.flat_map(|(name, all)| all.iter().map(|one| (&name[..], one)));
            write_joined(text, reasons);
        }
    }

    /// No quality's text has more bytes.
    pub fn longest_quality(&self) -> usize {
        let (words, count) = (Quality::all().to_string().len(), Quality::all().iter().count());
        self.judged.iter().map(|name| words + count * (name.len() + 2)).sum()
    }

    fn require_fit(&self, number: usize, samples: Samples) -> Result<()> {
        let Some(input) = self.inputs.get(number) else {
            let expected = format!("below {}", self.inputs.len());
            return Err(Error::parameter("the signal's number", expected, number));
        };
        let fault = match samples {
            Samples::Values(values) if input.is_vector && !values.is_empty() => "has three axes",
            Samples::Axes(_) if !input.is_vector => "has no axes",
            Samples::Axes([x, y, z]) if x.len() != y.len() || x.len() != z.len() => {
                "needs as many samples of each axis"
            }
            Samples::Axes(_) if number >= self.needed && !self.has_arm_rate => "has no rate",
            _ => return Ok(()),
        };
        Err(Error::Unfit(format!("{} {fault}", input.signal.title())))
    }
}

impl Input {
    fn new(signal: SignalRecipe) -> Self {
        Self {
            is_vector: signal.is_vector(),
            signal,
            magnitudes: Vec::new(),
            first_magnitudes: Vec::new(),
            lacking: 0,
            wrong_unit: None,
        }
    }

    /// Once the unit has shown to be wrong, all samples are refused.
    fn take_magnitudes(&mut self, axes: [&[f64]; 3]) -> Result<()> {
        self.magnitudes.clear();
        let len = axes.iter().map(|axis| axis.len()).fold(usize::MAX, usize::min);
        try_extend(&mut self.magnitudes, std::iter::repeat_n(0.0, len))?;
        write_magnitudes(axes, &mut self.magnitudes, &Watch::default())?;
        if self.lacking > 0 {
            let finite = self.magnitudes.iter().filter(|magnitude| magnitude.is_finite());
            for &magnitude in finite.take(self.lacking) {
                self.first_magnitudes.push(magnitude);
                self.lacking -= 1;
            }
            if self.lacking == 0 {
                self.wrong_unit = self.signal.require_gravity(&mut self.first_magnitudes).err();
            }
        }
        self.wrong_unit.clone().map_or(Ok(()), Err)
    }
}

fn sensor_of(signal: &SignalRecipe, fs: f64) -> Sensor {
    Sensor { unit: signal.unit().into(), ..Sensor::at(fs) }
}

/// Refuses a recipe that no stream can run.
pub(super) fn require_live(recipe: &Recipe) -> Result<()> {
    if !(1..=MOST_SIGNALS).contains(&recipe.signals.len()) {
        let expected = format!("1 to {}", grouped(MOST_SIGNALS));
        return Err(Error::parameter("a recipe's signals", expected, recipe.signals.len()));
    }
    let refuse = |why: &str| Err(Error::Unfit(why.into()));
    if !recipe.window.is_some_and(|seconds| seconds > 0.0) {
        return refuse("it needs a window of more than 0 seconds");
    }
    let mut titles = BTreeSet::new();
    for signal in &recipe.signals {
        if let Some(title) = titles.replace(signal.title()) {
            return refuse(&format!("two signals are called {title}: give each its name"));
        }
        if signal.lowest_rate == Some(0.0) {
            return refuse("this model takes beat intervals, and a stream takes samples");
        }
        if recipe.events.is_some() && signal.families()?.iter().any(|set| set.at_events.is_some()) {
            return refuse(
                "this model scores the response to each event, and a stream has no events",
            );
        }
    }
    Ok(())
}

fn columns_of(recipe: &Recipe, session: &Session) -> Result<Vec<String>> {
    let width = session.width();
    if width > MOST_COLUMNS {
        let expected = format!("at most {}", grouped(MOST_COLUMNS));
        return Err(Error::parameter("a row's features", expected, width));
    }
    match recipe.columns.len() {
        0 => names_in_table(recipe, session),
        named if named == width => Ok(recipe.columns.clone()),
        named => Err(Error::Unfit(format!(
            "the recipe names {named} column(s), but its sets give {width} at these rates"
        ))),
    }
}
