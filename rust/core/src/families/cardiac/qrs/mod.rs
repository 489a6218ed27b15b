//! R peaks: the sharp places of an ECG that together make the likeliest rhythm.

mod candidate;
mod evidence;
mod noise;
mod pacing;
mod rhythm;
mod sharpness;
mod steady;
mod t_waves;

use std::hint::select_unpredictable;

use evidence::Claim;
use fearless_simd::{Simd, f64x8, prelude::*};
use sharpness::Filters;

use super::ECG;
use super::beat::Beat;
use super::parabola::vertex;
use crate::engine::room::{Room, reserve};
use crate::engine::scratch::try_extend;
use crate::engine::search::{first_largest, first_smallest};
use crate::engine::simd::vectorized;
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

/// A claim with this much evidence, these seconds from any beat, may be a weak one.
const NEARLY: f64 = -0.3;
const WELL_APART: f64 = 0.4;
/// A mark that matching would move by no more steps than this stays on its wave's top.
const LEAST_MOVE: f64 = 1.0;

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
    marks: Vec<Mark>,
    template: Vec<f64>,
    slopes: Vec<f64>,
}

impl Memory {
    fn reserve(&mut self, room: Room) {
        self.sharpness.reserve(room);
        self.evidence.reserve(room);
        self.rhythm.reserve(room);
        room.for_events(&mut self.are_t_waves);
        room.for_events(&mut self.complexes);
        room.for_events(&mut self.marks);
        // These hold less than a second around one complex.
        reserve(&mut self.template, room.fs as usize);
        reserve(&mut self.slopes, room.fs as usize);
    }
}

/// A beat whose R peak is yet to be chosen.
#[derive(Clone, Copy)]
struct Complex {
    /// Its tallest upward and downward wave.
    waves: [Deflection; 2],
    claim: Claim,
}

/// The wave that a complex would be marked on.
#[derive(Clone, Copy)]
struct Mark {
    wave: Deflection,
    /// Where the neighbours' marks lie, in steps from their sharpest places, and whether it does too.
    usual_offset: f64,
    is_steady: bool,
}

/// An upward or downward wave of a complex.
#[derive(Clone, Copy)]
struct Deflection {
    /// In steps from the first sample.
    place: f64,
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

    pub(super) fn reserve(&self, memory: &mut Memory, room: Room) {
        memory.reserve(room);
        // The filters last under a second, which at an absurd rate is more than any room.
        if room.seconds() >= 1.0 {
            self.filters.design(&mut memory.sharpness).ok();
        }
    }

    /// Adds the window's R peaks to `beats`.
    pub(super) fn find(
        &self,
        window: &Window,
        beats: &mut Vec<Beat>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let Memory { sharpness, evidence, rhythm, are_t_waves, complexes, marks, template, slopes } =
            memory;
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
            try_extend(complexes, [Complex { waves, claim: *claim }])?;
        }

        let sign = self.choose_waves(complexes, marks)?;
        let mut others = claims.iter().filter(|claim| claim.evidence > NEARLY).peekable();
        let mut last_time = f64::INFINITY;
        for (index, (complex, mark)) in complexes.iter().zip(&*marks).enumerate() {
            let Claim { time, contrast, .. } = complex.claim;
            let mut wave = mark.wave;
            if !mark.is_steady {
                let matched = self.match_neighbours(
                    window,
                    time,
                    (marks, index),
                    [template, slopes],
                    sharpness,
                    watch,
                )?;
                if let Some(place) = matched.filter(|place| (place - wave.place).abs() > LEAST_MOVE)
                {
                    wave = Deflection { place, sign, ..wave };
                }
            }
            let mut follows_weak_beat = false;
            while let Some(other) = others.next_if(|other| other.time < time - WELL_APART) {
                follows_weak_beat |= other.time > last_time + WELL_APART;
            }
            last_time = time;

            let peak = self.top(window, wave, sharpness, watch)?;
            if beats.last().is_none_or(|last| last.peak < peak) {
                let mark = peak as f64;
                let beat = Beat {
                    peak,
                    mark,
                    centre: peak,
                    contrast,
                    follows_weak_beat,
                    ..Beat::default()
                };
                try_extend(beats, [beat])?;
            }
        }
        Ok(())
    }

    /// Fills `marks`, and gives the sign of the side on which the record's waves are taller.
    fn choose_waves(&self, complexes: &[Complex], marks: &mut Vec<Mark>) -> Result<f64> {
        // One side for the whole record, or the mark would hop between the R and the S wave.
        let lean = |complex: &Complex| {
            let [up, down] = complex.waves;
            (up.height - down.height) / (up.height + down.height).max(f64::MIN_POSITIVE)
        };
        let side = usize::from(complexes.iter().map(lean).sum::<f64>() < 0.0);
        let offset = |complex: &Complex| {
            complex.waves[side].place - self.filters.steps(complex.claim.time) as f64
        };
        marks.clear();
        try_extend(
            marks,
            complexes.iter().enumerate().map(|(index, complex)| {
                let (usual_side, other_side) = (complex.waves[side], complex.waves[1 - side]);
                let is_other = other_side.height > OTHER_SIDE * usual_side.height;
                let near = &complexes[steady::neighbours(index, complexes.len())];
                let usual_offset = steady::usual_offset(near.iter().map(offset));
                Mark {
                    wave: if is_other { other_side } else { usual_side },
                    usual_offset,
                    is_steady: !is_other && steady::is_near(offset(complex), usual_offset),
                }
            }),
        )?;
        Ok([1.0, -1.0][side])
    }

    /// The place on the complex at `time` at which the nearest steady ones are marked, if it is like them.
    fn match_neighbours(
        &self,
        window: &Window,
        time: f64,
        (marks, index): (&[Mark], usize),
        [template, slopes]: [&mut Vec<f64>; 2],
        memory: &mut sharpness::Memory,
        watch: &Watch,
    ) -> Result<Option<f64>> {
        let filters = &self.filters;
        let [centre, reach, shift] =
            [time, steady::COMPARED, steady::SHIFTED].map(|s| filters.steps(s) as isize);
        let mut add_slopes = |middle: isize, reach: isize, sums: &mut Vec<f64>| {
            let first = (middle - reach) * filters.step as isize;
            let y = filters.smooth(
                window,
                (first, filters.step, 2 * reach as usize + 1),
                memory,
                watch,
            )?;
            sums.resize(y.len() - 1, 0.0);
            sums.iter_mut().zip(y.windows(2)).for_each(|(sum, pair)| *sum += pair[1] - pair[0]);
            Ok::<_, Error>(())
        };
        let near = steady::neighbours(index, marks.len());
        let before = marks[near.start..index].iter().rfind(|mark| mark.is_steady);
        let after = marks[index..near.end].iter().find(|mark| mark.is_steady);
        let offset = marks[index].usual_offset.round_ties_even();
        let (mut count, mut fractions) = (0.0, 0.0);
        template.clear();
        for Mark { wave, .. } in before.into_iter().chain(after) {
            let nearest = wave.place.round_ties_even();
            add_slopes((nearest - offset) as isize, reach, template)?;
            (count, fractions) = (count + 1.0, fractions + wave.place - nearest);
        }
        if count == 0.0 {
            return Ok(None);
        }
        slopes.clear();
        add_slopes(centre, reach + shift, slopes)?;
        let first = (centre - shift) as f64 + offset + fractions / count;
        Ok(steady::best_shift(slopes, template).map(|best| first + best))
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
            let (i, height) = vectorized!(simd => tallest_top(simd, y, flank, sign));
            let top = (height > 0.0).then_some(i);
            let place =
                top.map_or((reach + flank) as f64, |i| i as f64 + vertex(y[i - 1], y[i], y[i + 1]));
            Deflection { place: first as f64 + place, height, sign }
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
        let sample = (wave.place * self.filters.step as f64).round_ties_even().max(0.0);
        let first = sample as isize - reach as isize;
        let y = self.filters.smooth(window, (first, 1, 2 * reach + 1), memory, watch)?;
        let top = if wave.sign > 0.0 { first_largest(y) } else { first_smallest(y) };
        Ok(((first + top as isize).max(0) as usize).min(window.samples.len() - 1))
    }
}

/// The first of the tops on one side that stand highest above the values `flank` places before and
/// after them, and that height, or 0 if none does. Even at the least rate, eight places are searched.
#[inline(always)]
fn tallest_top<S: Simd>(simd: S, y: &[f64], flank: usize, sign: f64) -> (usize, f64) {
    let (end, none) = (y.len() - flank, f64x8::splat(simd, 0.0));
    let mut tallest = (0, 0.0);
    for first in (flank..end).step_by(8) {
        let first = first.min(end - 8);
        let here = f64x8::from_slice(simd, &y[first..first + 8]);
        let mut above = [none; 4];
        for (above, other) in
            above.iter_mut().zip([first - 1, first + 1, first - flank, first + flank])
        {
            *above = (here - f64x8::from_slice(simd, &y[other..other + 8])) * sign;
        }
        let [previous, next, earlier, later] = above;
        let is_top = previous.simd_gt(0.0) & next.simd_ge(0.0);
        let heights = is_top.select(earlier.min(later), none);
        let height = heights.reduce_max();
        let place = first + heights.simd_eq(height).to_bitmask().trailing_zeros() as usize;
        tallest = select_unpredictable(height > tallest.1, (place, height), tallest);
    }
    tallest
}
