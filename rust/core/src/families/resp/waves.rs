//! Tells whether the waves that a rhythm leaves out may be the breaths themselves.

use super::rhythm::{RIPPLE, Rhythm, SLOWEST_HEART, period_of};
use super::swings::{Swing, Trace, size_quartiles};
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;

/// A wave's swings have at least this share of the usual depth.
const LEAST_WAVE: f64 = 0.05;
/// A rhythm leaves waves out if they have this many more a minute.
const MORE_A_MINUTE: f64 = 1.5;
/// A rhythm with a period of these seconds or more may be a sway of the body or the sensor.
const SWAY: f64 = 5.5;
/// Waves with periods under these seconds are the heart's if they are under this share of the usual
/// depth. The slower they are, the less likely a heart is.
const LARGEST_RIPPLE: [(f64, f64); 3] = [(0.83, 0.52), (SLOWEST_HEART, 0.33), (RIPPLE, 0.25)];
/// With fewer waves than this to a breath, the extra ones may be notches, unless all come evenly.
const FEW_WAVES: f64 = 1.5;
/// A breath has two waves if it holds two, give or take this many.
const ABOUT_TWO: f64 = 0.1;
/// Second waves that come evenly are under this share of the first, and their sizes differ from
/// breath to breath by under that share. A sway shifts against the breaths, and so changes them.
const EVEN_SECOND_WAVE: f64 = 0.45;
const SAME_SIZE: f64 = 0.05;
/// Other second waves make periods short and long in turn: neighbours differ this many times as
/// much as those a breath apart.
const IN_TURN: f64 = 1.5;

/// The waves of a trace, down to those that are too small for its swings, which have this depth
/// and period.
pub(super) struct Waves<'a> {
    pub trace: Trace<'a>,
    pub usual_depth: f64,
    pub swing_period: f64,
}

impl Waves<'_> {
    /// Whether they keep a pace that could as well be the breathing as the one `found`.
    pub(super) fn rival(
        &self,
        found: &Rhythm,
        swings: &mut Vec<Swing>,
        ranked: &mut Scratch,
        watch: &Watch,
    ) -> Result<bool> {
        let may_be_sway = found.period >= SWAY;
        let leaves_out = |period: f64| 60.0 / period > 60.0 / found.period + MORE_A_MINUTE;
        if !may_be_sway && found.is_even() && !leaves_out(self.swing_period) {
            return Ok(false);
        }
        self.trace.find_swings_over(LEAST_WAVE * self.usual_depth, swings, watch)?;
        let waves = Rhythm::of(swings, self.trace.seconds());
        if !waves.keeps_pace() || !leaves_out(waves.period) || self.are_ripple(&waves) {
            return Ok(false);
        }
        if waves.period < SLOWEST_HEART {
            return Ok(may_be_sway);
        }
        let waves_per_breath = found.period / waves.period;
        if waves_per_breath < FEW_WAVES {
            return Ok(waves.is_even());
        }
        if (waves_per_breath - 2.0).abs() > ABOUT_TWO {
            return Ok(true);
        }
        let [small, large] = size_quartiles(swings, ranked, watch)?;
        let are_alike = small < EVEN_SECOND_WAVE * large
            && mean_difference(swings.iter().map(|swing| swing.size), 4) < SAME_SIZE * waves.depth;
        let periods = || swings.windows(3).map(period_of);
        let take_turns = !waves.is_even()
            && mean_difference(periods(), 2) > IN_TURN * mean_difference(periods(), 4);
        Ok(!are_alike && !take_turns)
    }

    fn are_ripple(&self, waves: &Rhythm) -> bool {
        let largest = LARGEST_RIPPLE.iter().find(|(period, _)| waves.period < *period);
        largest.is_some_and(|(_, share)| waves.depth < share * self.usual_depth)
    }
}

/// Between values that are `apart`. A wave has two swings.
fn mean_difference(values: impl ExactSizeIterator<Item = f64> + Clone, apart: usize) -> f64 {
    let differences = values.clone().skip(apart).zip(values).map(|(a, b)| (a - b).abs());
    let count = differences.len() as f64;
    differences.sum::<f64>() / count
}
