//! EDASymp: the power of EDA from 0.045 to 0.25 Hz, by Welch's method.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::front::{self, Front, RATE};
use super::{COST, SAMPLES, SECONDS, Settings};
use crate::Result;
use crate::dsp::fft::Fft;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{Columns, Family, family};
use crate::engine::method::{Method, Sampling};
use crate::families::eda::EDA;

const SEGMENT: usize = 128;
const BAND: RangeInclusive<usize> = 3..=16;

family! {
    /// The spectral index of sympathetic activity.
    pub const EDASYMP = {
        name: "edasymp", input: EDA, samples: SAMPLES, seconds: SECONDS, cost: COST,
        depends_on_rate: false, is_variant: true, citations: &["Posada-Quintero et al. 2016a"],
    };
    struct Row {
        edasymp: "µS²", "Power from 0.045 to 0.25 Hz; NaN under 64 s";
        edasymp_n: "1", "That power as a share of all power; NaN under 64 s or if the window is flat";
    }
}

/// How to prepare the signal.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct EdaSympSettings {
    /// Whether the front end takes a running median over a second.
    pub median: bool,
}

impl Default for EdaSympSettings {
    fn default() -> Self {
        Self { median: Settings::DEFAULT.median }
    }
}

impl Method for EdaSympSettings {
    fn family(&self) -> &'static Family {
        &EDASYMP
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        Ok(Box::new(edasymp(sampling.fs, self.median, columns)?))
    }
}

/// An extractor of these `columns` of [`EDASYMP`], for EDA at `fs` Hz.
pub fn edasymp(fs: f64, median: bool, columns: Columns) -> Result<impl Extractor> {
    let front = Front::new(fs, median);
    let blackman: [f64; SEGMENT] = from_fn(|k| {
        let angle = TAU * k as f64 / SEGMENT as f64;
        0.42 - 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos()
    });
    let density = (RATE * blackman.iter().map(|weight| weight * weight).sum::<f64>()).recip();
    let columns = columns.within(&EDASYMP)?;
    Selection::new(&EDASYMP, Some(fs), columns, move |window, memory, watch| {
        let (memory, fft): &mut (front::Memory, Fft) = memory;
        let slow = front.run(window, memory, watch)?;
        let (mut band, mut all, mut count) = (0.0, 0.0, 0.0);
        for segment in slow.padded[slow.body()].windows(SEGMENT).step_by(SEGMENT / 2) {
            let mean = segment.iter().sum::<f64>() / SEGMENT as f64;
            let tapered: [f64; SEGMENT] = from_fn(|k| (segment[k] - mean) * blackman[k]);
            let power = fft.power(&tapered, 0.0, SEGMENT, watch)?;
            // Each bin but the two ends also stands for its negative frequency.
            band += 2.0 * power[BAND].iter().sum::<f64>();
            all += 2.0 * power.iter().sum::<f64>() - power[0] - power[SEGMENT / 2];
            count += 1.0;
        }
        let bin_width = RATE / SEGMENT as f64;
        let unit = window.scale.recip();
        let edasymp = band / count * density * bin_width * unit * unit;
        Ok(Row { edasymp, edasymp_n: band / all }.into_array())
    })
}
