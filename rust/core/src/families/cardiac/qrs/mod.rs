//! R peaks: the sharp places of an ECG that together make the likeliest rhythm.

mod candidate;
mod evidence;
mod pacing;
mod rhythm;
mod sharpness;
mod t_waves;

use sharpness::Filters;

use super::ECG;
use super::beat::Beat;
use crate::engine::scratch::try_extend;
use crate::engine::search::{first_largest, first_smallest};
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// A beat's waves lie within these seconds of its sharpest place.
const WAVE_REACH: f64 = 0.09;
/// A wave is as tall as it stands above the signal these seconds before it and after it.
const WAVE_FLANK: f64 = 0.04;
/// A beat is marked against the record's polarity if its wave on that side is this much taller.
const OTHER_SIDE: f64 = 2.0;
/// A top is sought among no more samples than this on each side, whatever the rate.
const MOST_REFINED: usize = 4;

/// The detector at one rate.
pub(super) struct Qrs {
    filters: Filters,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    sharpness: sharpness::Memory,
    evidence: evidence::Memory,
    rhythm: rhythm::Memory,
    are_t_waves: Vec<bool>,
    complexes: Vec<Complex>,
}

/// A beat whose R peak is yet to be chosen.
#[derive(Clone, Copy)]
struct Complex {
    /// Its tallest upward and downward wave.
    waves: [Deflection; 2],
    contrast: f64,
}

/// An upward or downward wave of a complex.
#[derive(Clone, Copy)]
struct Deflection {
    sample: usize,
    height: f64,
    /// 1 if it points upwards, and else -1.
    sign: f64,
}

/// How far an ECG's complexes stand out, if they come every `interval` seconds. The bumps of a
/// smooth signal stay under it. In a fast heart there is little else between them.
pub(super) fn least_contrast(interval: f64) -> f64 {
    (0.55 + 3.0 * interval).clamp(1.25, 2.0)
}

impl Qrs {
    pub(super) fn new(fs: f64, mains: f64) -> Result<Self> {
        ECG.check_rate(fs)?;
        if !(mains >= 10.0 && mains.is_finite()) {
            return Err(Error::parameter("mains", "a frequency of at least 10 Hz", mains));
        }
        Ok(Self { filters: Filters::new(fs, mains) })
    }

    /// Adds the window's R peaks to `beats`.
    pub(super) fn find(
        &self,
        window: &Window,
        beats: &mut Vec<Beat>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let Memory { sharpness, evidence, rhythm, are_t_waves, complexes } = memory;
        let duration = self.filters.duration(window);
        self.filters.search(window, sharpness, watch)?;
        let claims =
            evidence::weigh(&sharpness.candidates, &sharpness.blocks, duration, evidence, watch)?;
        let likeliest = rhythm::likeliest(claims, duration, rhythm, watch)?;
        t_waves::find_t_waves(likeliest, are_t_waves)?;
        complexes.clear();
        for (claim, _) in likeliest.iter().zip(&*are_t_waves).filter(|(_, is_t_wave)| !**is_t_wave)
        {
            let waves = self.waves(window, claim.time, sharpness, watch)?;
            try_extend(complexes, [Complex { waves, contrast: claim.contrast }])?;
        }

        // One side for the whole record, or the mark would hop between the R and the S wave.
        let lean = |complex: &Complex| {
            let [up, down] = complex.waves;
            (up.height - down.height) / (up.height + down.height).max(f64::MIN_POSITIVE)
        };
        let side = usize::from(complexes.iter().map(lean).sum::<f64>() < 0.0);
        for &Complex { waves, contrast } in &*complexes {
            let (usual_side, other_side) = (waves[side], waves[1 - side]);
            let wave = if other_side.height > OTHER_SIDE * usual_side.height {
                other_side
            } else {
                usual_side
            };
            let peak = self.top(window, wave, sharpness, watch)?;
            if beats.last().is_none_or(|last| last.peak < peak) {
                let mark = peak as f64;
                let pulse = Default::default();
                try_extend(
                    beats,
                    [Beat { peak, mark, centre: peak, contrast, pulse, is_trusted: false }],
                )?;
            }
        }
        Ok(())
    }

    /// The tallest upward and downward wave of the beat at `time`.
    fn waves(
        &self,
        window: &Window,
        time: f64,
        memory: &mut sharpness::Memory,
        watch: &Watch,
    ) -> Result<[Deflection; 2]> {
        let filters = &self.filters;
        let [centre, reach, flank] = [time, WAVE_REACH, WAVE_FLANK].map(|s| filters.steps(s));
        let first = centre as isize - (reach + flank) as isize;
        let y = filters.smooth(
            window,
            (first * filters.step as isize, filters.step, 2 * (reach + flank) + 1),
            memory,
            watch,
        )?;
        Ok([1.0, -1.0].map(|sign| {
            let (mut top, mut height) = (None, 0.0);
            for i in flank..=flank + 2 * reach {
                let above = |other: usize| sign * (y[i] - y[other]);
                let prominence = above(i - flank).min(above(i + flank));
                if prominence > height && above(i - 1) > 0.0 && above(i + 1) >= 0.0 {
                    (top, height) = (Some(i), prominence);
                }
            }
            // The vertex of the parabola through the top places it between two steps.
            let place = top.map_or((reach + flank) as f64, |i| {
                i as f64 + 0.5 * (y[i + 1] - y[i - 1]) / ((y[i] - y[i - 1]) + (y[i] - y[i + 1]))
            });
            let sample = ((first as f64 + place) * filters.step as f64).round_ties_even() as usize;
            Deflection { sample, height, sign }
        }))
    }

    /// The very sample of a wave's top, which then does not depend on where the steps fall.
    fn top(
        &self,
        window: &Window,
        wave: Deflection,
        memory: &mut sharpness::Memory,
        watch: &Watch,
    ) -> Result<usize> {
        let reach = self.filters.step.div_ceil(8).min(MOST_REFINED);
        let first = wave.sample as isize - reach as isize;
        let y = self.filters.smooth(window, (first, 1, 2 * reach + 1), memory, watch)?;
        let top = if wave.sign > 0.0 { first_largest(y) } else { first_smallest(y) };
        Ok(((first + top as isize).max(0) as usize).min(window.samples.len() - 1))
    }
}
