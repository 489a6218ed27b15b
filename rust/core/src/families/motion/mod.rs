//! Motion, from the magnitude of an acceleration. That is the same however the sensor is turned.

use fearless_simd::{Simd, f64x8, prelude::*};
use serde::{Deserialize, Serialize};

use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{Columns, Cost, Family, Input, Kind, family};
use crate::engine::method::{Method, Sampling};
use crate::engine::reduce::{Moments, Sums, moments_about};
use crate::engine::simd::vectorized;
use crate::engine::window::Window;
use crate::{Error, Result};

/// A second is in motion if its standard deviation exceeds this share of gravity. A still
/// wristband that counts in 1/64 g stays under half of it.
const MOVING: f64 = 0.025;

family! {
    /// How much the sensor moves. The unit u is the input's.
    pub const MOTION = {
        name: "motion", depends_on_rate: false,
        input: Input { kind: Some(Kind::Acc), least_rate: 4.0, axes: 3, ..Input::ANY },
        samples: 10..=usize::MAX, seconds: 1.0..=f64::INFINITY, cost: Cost::per_sample(1),
    };
    struct Row {
        motion_mean: "u", "Mean magnitude of the three axes, with gravity";
        motion_sd: "u", "Its standard deviation, dividing by the count";
        motion_share: "1", "Share of the seconds in which that exceeds 2.5 % of gravity, which is taken to be motion_mean or 1 g, whichever is more";
    }
}

/// What to measure against.
#[derive(Serialize, Deserialize)]
pub struct Settings {
    /// 1 g in the samples' unit. By default that unit tells.
    pub gravity: Option<f64>,
}

impl Method for Settings {
    fn family(&self) -> &'static Family {
        &MOTION
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        let gravity = self.gravity.unwrap_or_else(|| gravity_in(sampling.unit));
        Ok(Box::new(motion(sampling.fs, gravity, columns)?))
    }
}

/// 1 g in a unit of acceleration, however that is spelled. Counts of which 64 are 1 g are `g/64`.
pub fn stated_gravity(unit: &str) -> Option<f64> {
    let plain = unit.to_lowercase().replace('²', "2").replace('⁻', "-");
    match plain.replace([' ', '^', '*', '·', '.', '(', ')'], "").as_str() {
        "g" => Some(1.0),
        "mg" => Some(1000.0),
        "m/s2" | "ms-2" | "m/s/s" | "m/sec2" => Some(9.80665),
        other if !unit.contains('.') => {
            let counts = other
                .strip_prefix("g/")
                .or(other.strip_prefix("1/").and_then(|rest| rest.strip_suffix('g')));
            counts?.parse::<u32>().ok().filter(|&counts| counts > 0).map(f64::from)
        }
        _ => None,
    }
}

/// The same, with any other unit taken for g.
pub fn gravity_in(unit: &str) -> f64 {
    stated_gravity(unit).unwrap_or(1.0)
}

/// An extractor of these `columns` of [`MOTION`], for [magnitudes](crate::engine::magnitude) at
/// `fs` Hz. `gravity` is 1 g in their unit, and counts where a window's mean is less.
pub fn motion(fs: f64, gravity: f64, columns: Columns) -> Result<impl Extractor> {
    MOTION.input.check_rate(fs)?;
    if !(gravity > 0.0 && gravity.is_finite()) {
        return Err(Error::parameter("gravity", "positive and finite", gravity));
    }
    let columns = columns.within(&MOTION)?;
    let wants_share = columns.want(&["motion_share"]);
    Selection::new(&MOTION, Some(fs), columns, move |window, (): &mut (), watch| {
        let Moments { mean, std } = moments_about(window.samples, window.rough_mean, window.scale);
        let motion_mean = window.rough_mean + mean * window.unit();
        let row = Row { motion_mean, motion_sd: std * window.unit(), motion_share: f64::NAN };
        if !wants_share {
            return Ok(row.into_array());
        }

        // With gravity as the yardstick, g, m/s² and a wristband's counts all give one share.
        let limit = MOVING * motion_mean.max(gravity);
        let seconds = ((window.samples.len() as f64 / fs) as usize).max(1);
        let moving = vectorized!(simd => count_moving(simd, window, seconds, limit));
        watch.tick(window.samples.len())?;
        Ok(Row { motion_share: moving as f64 / seconds as f64, ..row }.into_array())
    })
}

/// In how many of a window's `seconds` the standard deviation exceeds the `limit`.
#[inline(always)]
fn count_moving<S: Simd>(simd: S, window: &Window, seconds: usize, limit: f64) -> usize {
    let (scale, shift) = (window.scale, -window.rough_mean * window.scale);
    let (each, left_over) = (window.samples.len() / seconds, window.samples.len() % seconds);
    let (mut moving, mut later, mut spare) = (0, window.samples, 0);
    for _ in 0..seconds {
        // The samples that do not divide among the seconds are spread evenly.
        spare += left_over;
        let is_longer = spare >= seconds;
        spare -= usize::from(is_longer) * seconds;
        let second;
        (second, later) = later.split_at(each + usize::from(is_longer));

        let (blocks, rest) = second.as_chunks();
        let mut lanes = Sums::<f64x8<S>>::zero(simd);
        for block in blocks {
            lanes.add_lanes(f64x8::load_array_ref(simd, block).mul_add(scale, shift));
        }
        let mut sums = lanes.total();
        rest.iter().for_each(|value| sums.add(value * scale + shift));
        // Both sides are variances times the count squared, which needs no division and no root.
        let count = second.len() as i64 as f64;
        let spread = count * sums.squares - sums.values * sums.values;
        moving += usize::from(spread > (count * (limit * scale)).powi(2));
    }
    moving
}
