//! Breathing, from a belt, a thermistor, a capnogram or any signal that swings in and out.

mod rhythm;
mod swings;
mod waves;

use serde::{Deserialize, Serialize};

use self::rhythm::{RIPPLE, Rhythm, SLOWEST_HEART, mean_and_sd};
use self::swings::{FULL, Swing, Trace, mark_jolts, size_quartiles};
use self::waves::Waves;
use crate::Result;
use crate::dsp::cascade::Cascade;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{Columns, Cost, Family, Input, Kind, family};
use crate::engine::method::{Method, Sampling};
use crate::engine::quality::Quality;
use crate::engine::room::Room;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The signal is averaged down to about this rate, and low-passed at this frequency or at this
/// share of the rate.
const RATE: f64 = 10.0;
const CUTOFF: f64 = 2.0;
const MOST_CUTOFF: f64 = 0.3;
/// Breathing is smooth: the low-pass leaves this share of the squared steps. A random walk keeps half.
const SMOOTH: f64 = 0.65;

/// Small swings may be second waves if the periods are uneven, or if they are under this share of
/// the large ones.
const SECOND_WAVE: f64 = 0.5;
/// They are if at most this share of the swings is left without them, and the rest leave no gap.
/// Shallow breaths would leave one.
const MOST_LEFT: f64 = 0.7;

/// A low-pass at this frequency takes out the heart's ripple. Where periods are under these seconds,
/// it may take out some breaths too, which leaves them uneven.
const RIPPLE_CUTOFF: f64 = 0.7;
const SHORTEST_KEPT: f64 = 2.0;
/// Breathing under the ripple has this share of the variance,
const LEAST_SHARE: f64 = 0.3;
/// and replaces a rhythm that passed as breathing if its period is this many times as long.
const SLOWER: f64 = 1.05;
/// But it is drift if it is this many times as long as a regular period that is no heart's.
const DRIFT: f64 = 2.5;

family! {
    /// The rate and the depth of breathing. The unit u is the input's.
    pub const RESP = {
        name: "resp", input: Input { kind: Some(Kind::Resp), least_rate: 2.0, ..Input::ANY },
        samples: 10..=usize::MAX, seconds: 5.0..=f64::INFINITY, cost: Cost::per_sample(1),
        depends_on_rate: false, nan_reasons: &[("resp_rate", Quality::NO_BREATHS)],
        despite_clipping: &["resp_rate", "resp_rate_sd"],
    };
    struct Row {
        resp_rate: "1/min", "60 divided by the mean period: the time from the middle of a swing to that of the next in its direction";
        resp_rate_sd: "1/min", "Standard deviation of 60 divided by each period, dividing by the count less one; NaN with only one";
        resp_depth: "u", "Mean size of the swings, in and out";
        resp_depth_sd: "u", "Their standard deviation, dividing by the count less one";
    }
}

/// It has none.
#[derive(Serialize, Deserialize)]
pub struct Settings {}

impl Method for Settings {
    fn family(&self) -> &'static Family {
        &RESP
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        Ok(Box::new(resp(sampling.fs, columns)?))
    }
}

#[derive(Default)]
struct Memory {
    means: Scratch,
    filtered: Scratch,
    without_ripple: Scratch,
    search: Search,
}

impl Memory {
    fn reserve(&mut self, room: Room) {
        room.for_samples(&mut self.without_ripple);
        room.for_events(&mut self.search.swings);
        self.search.ranked.reserve(room.events());
    }
}

#[derive(Default)]
struct Search {
    swings: Vec<Swing>,
    ranked: Scratch,
}

/// An extractor of these `columns` of [`RESP`], at `fs` Hz. Noise, and a window without three whole
/// swings, give NaN.
pub fn resp(fs: f64, columns: Columns) -> Result<impl Extractor> {
    RESP.input.check_rate(fs)?;
    let step = (fs / RATE).floor().max(1.0);
    let (step, rate) = (step as usize, fs / step);
    let filter = Cascade::low_pass(1, CUTOFF.min(MOST_CUTOFF * rate), rate)?;
    let ripple_filter = Cascade::low_pass(2, RIPPLE_CUTOFF.min(MOST_CUTOFF * rate), rate)?;
    Selection::new(
        &RESP,
        Some(fs),
        columns.within(&RESP)?,
        move |window, memory: &mut Memory, watch| {
            let Memory { means, filtered, without_ripple, search } = memory;
            let means = means.take(window.samples.len() / step, watch)?;
            for (mean, block) in means.iter_mut().zip(window.samples.chunks_exact(step)) {
                *mean = window.mean_deviation(block);
                watch.tick(step)?;
            }
            let averaged = Window { samples: means, scale: 1.0, ..*window };
            let floor = 1e-6 * (window.max * window.scale - window.min * window.scale);

            let y = filter.zero_phase(&averaged, filtered, watch)?;
            let is_smooth = squared_steps(y) >= SMOOTH * squared_steps(means);
            let (first, waves) = search.rhythm(Trace { y, rate, floor }, is_smooth, watch)?;
            let mut breathing = first.is_breathing(y, is_smooth).then_some(first);

            let is_plain = breathing.is_some() && first.is_even() && first.period >= RIPPLE
                || is_smooth && first.is_regular() && first.is_slow_and_direct();
            if !is_plain {
                let y = ripple_filter.zero_phase(&averaged, without_ripple, watch)?;
                let (slow, _) = search.rhythm(Trace { y, rate, floor }, true, watch)?;
                if lies_under_ripple(&slow, &first, breathing.is_some())
                    && variance(y) > LEAST_SHARE * variance(means)
                {
                    breathing = Some(slow);
                }
            }
            let Search { swings, ranked } = search;
            let row = match breathing {
                Some(found) if !waves.rival(&found, swings, ranked, watch)? => {
                    row(&found, window.scale)
                }
                _ => Row::all(f64::NAN),
            };
            Ok(row.into_array())
        },
    )
    .map(|selection| selection.reserving(Memory::reserve))
}

impl Search {
    /// The rhythm of the swings, and the waves that it is made of. If the trace `is_smooth`, a
    /// breath with two waves counts once.
    fn rhythm<'a>(
        &mut self,
        trace: Trace<'a>,
        is_smooth: bool,
        watch: &Watch,
    ) -> Result<(Rhythm, Waves<'a>)> {
        let Self { swings, ranked } = self;
        let usual_depth = trace.find_swings(swings, ranked, watch)?;
        mark_jolts(swings, usual_depth);
        let (of_all, count) = (Rhythm::of(swings, trace.seconds()), swings.len());
        let waves = Waves { trace, usual_depth, swing_period: of_all.period };
        if !is_smooth || count == 0 {
            return Ok((of_all, waves));
        }
        let [small, large] = size_quartiles(swings, ranked, watch)?;
        if small >= large * if of_all.is_even() { SECOND_WAVE } else { FULL } {
            return Ok((of_all, waves));
        }
        trace.find_swings_over(FULL * large, swings, watch)?;
        if swings.len() as f64 > MOST_LEFT * count as f64 {
            return Ok((of_all, waves));
        }
        mark_jolts(swings, usual_depth);
        let of_full = Rhythm::of(swings, trace.seconds());
        let are_breaths = of_full.is_steady() && of_full.has_no_gap();
        Ok((if are_breaths { of_full } else { of_all }, waves))
    }
}

/// Whether the `slow` rhythm is breathing that ripple or noise had hidden from the `first` look.
fn lies_under_ripple(slow: &Rhythm, first: &Rhythm, first_passed: bool) -> bool {
    let is_far_slower = slow.period > DRIFT * first.period;
    let is_drift = is_far_slower && first.is_regular() && first.period >= SLOWEST_HEART;
    let is_same = first_passed && slow.period < SLOWER * first.period;
    // Ripple or a spike added swings to what is already known to be breathing.
    let is_tidier = first_passed && !first.is_regular() && slow.is_regular() && !is_far_slower;
    let is_whole = slow.period >= if slow.is_even() { RIPPLE } else { SHORTEST_KEPT };
    slow.is_worn() && is_whole && (is_tidier || slow.is_steady() && !is_drift && !is_same)
}

fn row(breathing: &Rhythm, scale: f64) -> Row {
    Row {
        resp_rate: 60.0 / breathing.period,
        resp_rate_sd: breathing.rate_sd,
        resp_depth: breathing.depth / scale,
        resp_depth_sd: breathing.depth_sd / scale,
    }
}

fn variance(values: &[f64]) -> f64 {
    mean_and_sd(values.iter().copied())[1].powi(2)
}

fn squared_steps(values: &[f64]) -> f64 {
    values.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum()
}
