//! EDASymp: the power of EDA from 0.045 to 0.25 Hz, by Welch's method.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use super::front::{self, Front, PAD, RATE};
use super::{SAMPLES, SECONDS, lengths};
use crate::Result;
use crate::batch::{self, Kernel, Options, Windows};
use crate::dsp::fft::Fft;
use crate::eda::UnitDoubt;
use crate::feature::{Columns, family};
use crate::stream::Live;
use crate::watch::Watch;
use crate::window::Window;

const SEGMENT: usize = 128;
const BAND: RangeInclusive<usize> = 3..=16;

family! {
    /// The spectral index of sympathetic activity.
    pub const EDASYMP = ("edasymp", samples = SAMPLES, seconds = SECONDS);
    struct Row {
        edasymp: "µS²", "Power from 0.045 to 0.25 Hz; NaN under 64 s";
        edasymp_n: "1", "That power as a share of all power; NaN under 64 s or if the window is flat";
    }
}

/// Writes the chosen `columns` of [`EDASYMP`] for every window, one row after another.
pub fn edasymp(
    windows: &dyn Windows,
    fs: f64,
    median: bool,
    columns: &Columns,
    options: &Options,
    out: &mut [f64],
) -> Result<Option<UnitDoubt>> {
    let means = batch::extract(windows, &lengths(fs)?, columns, options, out, kernel(fs, median))?;
    Ok(means.and_then(UnitDoubt::from_means))
}

pub(crate) fn live(fs: f64) -> Live {
    Live::new(&EDASYMP, kernel(fs, true))
}

fn kernel(fs: f64, median: bool) -> impl Kernel<(front::Memory, Fft), 2> {
    let front = Front::new(fs, median);
    let blackman: [f64; SEGMENT] = from_fn(|k| {
        let angle = TAU * k as f64 / SEGMENT as f64;
        0.42 - 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos()
    });
    let density = (RATE * blackman.iter().map(|weight| weight * weight).sum::<f64>()).recip();
    move |window: &Window, (memory, fft): &mut (front::Memory, Fft), watch: &Watch| {
        let padded = front.run(window, memory, watch)?;
        let (mut band, mut all, mut count) = (0.0, 0.0, 0.0);
        for segment in padded[PAD..padded.len() - PAD].windows(SEGMENT).step_by(SEGMENT / 2) {
            let mean = segment.iter().sum::<f64>() / SEGMENT as f64;
            let tapered: [f64; SEGMENT] = from_fn(|k| (segment[k] - mean) * blackman[k]);
            let power = fft.power(&tapered, 0.0, SEGMENT, watch)?;
            // Each bin but the two ends also stands for its negative frequency.
            band += 2.0 * power[BAND].iter().sum::<f64>();
            all += 2.0 * power.iter().sum::<f64>() - power[0] - power[SEGMENT / 2];
            count += 1.0;
        }
        let (bin_width, unit) = (RATE / SEGMENT as f64, window.scale.recip());
        let edasymp = band / count * density * bin_width * unit * unit;
        Ok(Row { edasymp, edasymp_n: band / all }.into_array())
    }
}
