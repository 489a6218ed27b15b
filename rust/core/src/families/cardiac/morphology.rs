//! The complexes of an ECG: which are not of the normal form, and which lie in heavy noise.

use super::beat::Beat;
use super::likeness::Stretches;
use super::qrs::least_contrast;
use crate::Result;
use crate::engine::reduce::{detrend, dot, median};
use crate::engine::room::Room;
use crate::engine::scratch::{Scratch, split, try_extend};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// A complex lies within these seconds of its mark.
const REACH: f64 = 0.1;
/// The normal form is found anew for every so many beats, up to twice that. Fewer than the second
/// number have none.
const BLOCK: usize = 32;
const FEWEST: usize = 5;
/// An odd complex is off the normal one by this share of its size, and this many times as far as usual.
const ODD_SHARE: f64 = 0.35;
const ODD_FACTOR: f64 = 3.5;
/// At a low rate a mark can be half a sample off, so that must hold at this many steps to each side too.
const SHIFT: f64 = 0.5;

/// A beat is faint if it stands out by less than this many times what any must, and none of so
/// many on each side is within this share of it.
const CLEAR_FACTOR: f64 = 2.0;
const NEIGHBOURS: usize = 8;
const TWIN_SHARE: f64 = 0.2;
/// So many beats in a row are noise if this many of them are faint, and that many also stray.
const BURST: usize = 8;
const FAINT_IN_BURST: usize = 4;
const STRAYING_IN_BURST: usize = 2;
/// A beat strays if its two intervals differ by this share, or its size by that factor from a
/// neighbour's. Even noise changes a true complex's size little.
const UNEVEN: f64 = 0.15;
const UNLIKE_SIZES: f64 = 1.7;

/// The complexes of some beats, each without its line.
#[derive(Default)]
pub(super) struct Complexes {
    samples: Scratch,
    len: usize,
    working: Scratch,
    signs: Vec<SignsOfNoise>,
}

/// What suggests that a beat is only a bump of noise.
struct SignsOfNoise {
    is_faint: bool,
    is_faint_and_strays: bool,
}

impl Complexes {
    pub(super) fn reserve(&mut self, room: Room) {
        let len = Stretches::len_at(room.fs, REACH);
        self.samples.reserve(room.events() * len);
        self.working.reserve(len + 3 * 2 * BLOCK);
        room.for_events(&mut self.signs);
    }

    /// Reads those of the `beats`, which the other methods are then to be given.
    pub(super) fn read(
        &mut self,
        window: &Window,
        fs: f64,
        beats: &[Beat],
        watch: &Watch,
    ) -> Result<()> {
        let stretches = Stretches::new(*window, fs, REACH);
        self.len = stretches.len();
        let samples = self.samples.take(beats.len() * self.len, watch)?;
        for (beat, complex) in beats.iter().zip(samples.chunks_exact_mut(self.len)) {
            stretches.read(beat.centre, complex, watch)?;
            detrend(complex);
        }
        Ok(())
    }

    /// Notes as ectopic each beat whose complex is not of the normal form.
    pub(super) fn find_odd(&mut self, beats: &mut [Beat], watch: &Watch) -> Result<()> {
        let (count, len) = (beats.len(), self.len);
        if count < FEWEST {
            return Ok(());
        }
        let samples = &*self.samples.take(count * len, watch)?;
        let blocks = (count / BLOCK).max(1);
        for block in 0..blocks {
            let [first, end] = [block, block + 1].map(|number| number * count / blocks);
            let working = self.working.take(len + 3 * (end - first), watch)?;
            let (form, lists) = working.split_at_mut(len);
            let complexes = samples[first * len..end * len].chunks_exact(len);
            find_odd_in_block(&mut beats[first..end], &complexes, form, lists);
            watch.tick((end - first) * len)?;
        }
        Ok(())
    }

    /// Fills `is_in_noise` for beats that are a `usual` number of seconds apart. Noise has bumps that
    /// pass for beats, but they stand out little, and differ in size or keep no rhythm.
    pub(super) fn find_noise(
        &mut self,
        beats: &[Beat],
        usual: f64,
        is_in_noise: &mut Vec<bool>,
        watch: &Watch,
    ) -> Result<()> {
        let (count, len) = (beats.len(), self.len);
        let samples = &*self.samples.take(count * len, watch)?;
        let complex = |index: usize| &samples[index * len..][..len];
        let has_twin = |index: usize| {
            let limit = TWIN_SHARE * size(complex(index));
            let mut near = index.saturating_sub(NEIGHBOURS)..count.min(index + NEIGHBOURS + 1);
            near.any(|other| other != index && distance(complex(index), complex(other)) <= limit)
        };
        let are_unlike = |first: usize| {
            let [a, b] = [first, first + 1].map(|index| size(complex(index)));
            a.max(b) > UNLIKE_SIZES * a.min(b)
        };
        let strays = |index: usize| match beats.get(index.wrapping_sub(1)..index + 2) {
            Some([before, beat, after]) => {
                let (earlier, later) = (beat.mark - before.mark, after.mark - beat.mark);
                (later - earlier).abs() >= UNEVEN * later
                    || are_unlike(index - 1)
                    || are_unlike(index)
            }
            _ => false,
        };
        let clear = CLEAR_FACTOR * least_contrast(usual);
        self.signs.clear();
        let signs = (0..count).map(|index| {
            let is_faint = beats[index].contrast < clear && !has_twin(index);
            SignsOfNoise { is_faint, is_faint_and_strays: is_faint && strays(index) }
        });
        try_extend(&mut self.signs, signs)?;

        is_in_noise.clear();
        try_extend(is_in_noise, beats.iter().map(|_| false))?;
        for (first, row) in self.signs.windows(BURST.min(count).max(1)).enumerate() {
            let faint = row.iter().filter(|beat| beat.is_faint).count();
            let straying = row.iter().filter(|beat| beat.is_faint_and_strays).count();
            if faint >= FAINT_IN_BURST && straying >= STRAYING_IN_BURST {
                // The clear beats before the first faint one and after the last are no part of it.
                let is_clear = |beat: &&SignsOfNoise| !beat.is_faint;
                let before = row.iter().take_while(is_clear).count();
                let after = row.iter().rev().take_while(is_clear).count();
                is_in_noise[first + before..first + row.len() - after].fill(true);
            }
        }
        watch.tick(count * len)
    }
}

/// The normal form is that of the beats after the longer intervals, as ectopic ones come early.
fn find_odd_in_block<'a>(
    beats: &mut [Beat],
    complexes: &(impl Iterator<Item = &'a [f64]> + Clone),
    form: &mut [f64],
    lists: &mut [f64],
) {
    let [intervals, distances, sorted] = split(lists);
    intervals[0] = 0.0;
    for (interval, pair) in intervals[1..].iter_mut().zip(beats.windows(2)) {
        *interval = pair[1].mark - pair[0].mark;
    }
    sorted.copy_from_slice(intervals);
    let middle = median(&mut sorted[1..]);
    let is_late = |index: &usize| intervals[*index] >= middle;

    // The second round leaves out the half of them that is least like the first round's mean.
    distances.fill(0.0);
    let mut usual = 0.0;
    for _ in 0..2 {
        form.fill(0.0);
        let mut count = 0.0;
        for (index, complex) in complexes.clone().enumerate() {
            if is_late(&index) && distances[index] <= usual {
                form.iter_mut().zip(complex).for_each(|(sum, value)| *sum += value);
                count += 1.0;
            }
        }
        form.iter_mut().for_each(|sum| *sum /= count);
        for (out, complex) in distances.iter_mut().zip(complexes.clone()) {
            *out = distance(complex, form);
        }
        let late = (0..beats.len()).filter(is_late).map(|index| distances[index]);
        let late_count = sorted.iter_mut().zip(late).map(|(out, value)| *out = value).count();
        usual = median(&mut sorted[..late_count]);
    }
    let limit = (ODD_SHARE * size(form)).max(ODD_FACTOR * usual);
    for ((beat, &distance), complex) in beats.iter_mut().zip(&*distances).zip(complexes.clone()) {
        let differs_when_shifted = |shift: f64| shifted_distance(complex, form, shift) > limit;
        beat.is_ectopic =
            distance > limit && differs_when_shifted(-SHIFT) && differs_when_shifted(SHIFT);
    }
}

/// The distance from a `form` that is moved by a fraction of a step.
fn shifted_distance(complex: &[f64], form: &[f64], shift: f64) -> f64 {
    let moved = form.windows(3).map(|three| three[1] + 0.5 * shift * (three[2] - three[0]));
    complex[1..].iter().zip(moved).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

fn size(complex: &[f64]) -> f64 {
    vectorized!(simd => dot(simd, complex, complex)).sqrt()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}
