//! Finds each point's nearest word exactly, while measuring its distance to very few.
//!
//! A screen's best guess is measured, which bounds the answer. Only the words whose estimate could
//! be within that bound are measured too. The screens change the cost and never the result.

use fearless_simd::{Simd, f32x16, prelude::*};

use super::screen::{PANEL, POINTS, Scores, Screen};
use super::subspace::{COORDINATES, Subspace};
use super::{Vectors, squared_distance};
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::reduce::{dot, extent};
use crate::engine::scratch::try_extend;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::scale_for;
use crate::{Error, Result};

/// Making the coarse screen costs about as much as matching this many points without it.
const POINTS_FOR_COARSE: usize = 256;
/// Once the coarse screen has failed, it is left out for this many groups of points.
const GROUPS_WITHOUT_COARSE: usize = 16;

/// A point's nearest word; of equally near ones, the first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Match {
    /// The word's index.
    pub word: usize,
    /// Its squared distance from the point.
    pub squared_distance: f64,
}

/// Words made ready for searching.
pub struct Codebook {
    /// One after another, each of `dims` values.
    words: Vec<f64>,
    dims: usize,
    /// The screens see (vector − `centre`) × `scale`, which suits `f32`.
    centre: Vec<f64>,
    scale: f64,
    coarse: Option<(Subspace, Screen)>,
    full: Screen,
}

impl Codebook {
    /// Needs at least one word. The number of `points` to come tells how much preparation pays.
    pub fn new(words: Vectors, points: usize) -> Result<Self> {
        let (count, dims) = (words.count(), words.dims);
        if count == 0 {
            return Err(Error::parameter("the codebook", "at least one word", 0));
        }
        let mut centre = vec![0.0; dims];
        let mut moved = words.values.to_vec();
        let scale = vectorized!(_ => {
            for word in words.iter() {
                centre.iter_mut().zip(word).for_each(|(sum, value)| *sum += value);
            }
            centre.iter_mut().for_each(|sum| *sum /= count as f64);
            for word in moved.chunks_exact_mut(dims) {
                word.iter_mut().zip(&centre).for_each(|(value, centre)| *value -= centre);
            }
            let spread = extent(&moved);
            let scale = scale_for(spread.max.max(-spread.min).max(*super::SIZES.start()));
            moved.iter_mut().for_each(|value| *value *= scale);
            scale
        });

        let pays = dims > 2 * COORDINATES && count > 4 * COORDINATES && points > POINTS_FOR_COARSE;
        let coarse = pays.then(|| {
            let subspace = Subspace::spanning(&moved, dims);
            let mut projected = Vec::new();
            vectorized!(simd => for word in moved.chunks_exact(dims) {
                projected.extend(subspace.project(simd, word));
            });
            (subspace, Screen::new(&projected, COORDINATES))
        });
        let full = Screen::new(&moved, dims);
        Ok(Self { words: words.values.to_vec(), dims, centre, scale, coarse, full })
    }

    /// The number of words.
    pub fn count(&self) -> usize {
        self.words.len() / self.dims
    }

    fn word(&self, index: usize) -> &[f64] {
        &self.words[index * self.dims..][..self.dims]
    }

    /// Refuses points of another length than the words.
    pub fn check_dims(&self, dims: usize) -> Result<()> {
        if dims == self.dims {
            return Ok(());
        }
        let expected = format!("of {dims} values, as the descriptors are");
        Err(Error::parameter("the codebook's words", expected, self.dims))
    }

    /// Matches every point, on as many threads as `options` allows.
    pub fn nearest(&self, points: Vectors, options: &Options) -> Result<Vec<Match>> {
        const POINTS_PER_TURN: usize = 64 * POINTS;
        self.check_dims(points.dims)?;
        let mut matches = Vec::new();
        try_extend(&mut matches, std::iter::repeat_n(Match::default(), points.count()))?;
        let turns = points
            .values
            .chunks(POINTS_PER_TURN * points.dims)
            .zip(matches.chunks_mut(POINTS_PER_TURN));
        parallel::for_each(options, turns, |(points, matches), searcher: &mut Searcher, watch| {
            searcher.find(self, points, matches, watch)
        })?;
        Ok(matches)
    }
}

/// One thread's working memory for searching.
#[derive(Default)]
pub struct Searcher {
    moved: Vec<f64>,
    coordinates: Vec<[f32; POINTS]>,
    scores: Vec<[Scores; POINTS]>,
    groups_without_coarse: usize,
}

impl Searcher {
    /// Matches finite `points`, of the words' length, one after another.
    pub(crate) fn find(
        &mut self,
        codebook: &Codebook,
        points: &[f64],
        matches: &mut [Match],
        watch: &Watch,
    ) -> Result<()> {
        let dims = codebook.dims;
        self.moved.resize(dims, 0.0);
        self.coordinates.resize(dims, [0.0; POINTS]);
        self.scores.resize(codebook.count().div_ceil(PANEL), [[0.0; PANEL]; POINTS]);
        for (points, matches) in points.chunks(POINTS * dims).zip(matches.chunks_mut(POINTS)) {
            let coarse = codebook.coarse.as_ref().filter(|_| self.groups_without_coarse == 0);
            self.groups_without_coarse = self.groups_without_coarse.saturating_sub(1);
            // Measuring a word costs about as much as the full screen spends on eight.
            let budget = matches.len() * codebook.count() / 8;
            let is_done = coarse.is_some_and(|(subspace, screen)| {
                let is_done = self.group(codebook, Some(subspace), screen, budget, points, matches);
                self.groups_without_coarse = if is_done { 0 } else { GROUPS_WITHOUT_COARSE };
                is_done
            });
            if !is_done {
                self.group(codebook, None, &codebook.full, usize::MAX, points, matches);
            }
            watch.tick(points.len() * self.scores.len())?;
        }
        Ok(())
    }

    /// Matches up to [`POINTS`] points, or gives up after measuring `budget` words.
    fn group(
        &mut self,
        codebook: &Codebook,
        subspace: Option<&Subspace>,
        screen: &Screen,
        mut budget: usize,
        points: &[f64],
        matches: &mut [Match],
    ) -> bool {
        let points = points.chunks_exact(codebook.dims);
        vectorized!(simd => {
            let mut squared_lengths = [0.0; POINTS];
            for (lane, point) in points.clone().enumerate() {
                squared_lengths[lane] = self.load(simd, codebook, subspace, point, lane);
            }
            screen.score(simd, &self.coordinates[..screen.dims()], &mut self.scores);

            for (lane, (point, best)) in points.clone().zip(matches.iter_mut()).enumerate() {
                let guess = self.lowest(simd, lane).min(codebook.count() - 1);
                *best = Match { word: guess, squared_distance: squared_distance(simd, point, codebook.word(guess)) };
                let scaled = best.squared_distance * codebook.scale * codebook.scale;
                // Far from the words, `f32` overflows, and no word can be ruled out.
                let is_in_range = squared_lengths[lane] < 1e30;
                let bound = if is_in_range { screen.bound(scaled, squared_lengths[lane]) } else { f32::NAN };
                for (panel, scores) in self.scores.iter().enumerate() {
                    let mut left = (!f32x16::load_array_ref(simd, &scores[lane]).simd_gt(bound)).to_bitmask();
                    while left != 0 {
                        let word = panel * PANEL + left.trailing_zeros() as usize;
                        left &= left - 1;
                        if word == guess || word >= codebook.count() {
                            continue;
                        }
                        let Some(rest) = budget.checked_sub(1) else { return false };
                        budget = rest;
                        let squared_distance = squared_distance(simd, point, codebook.word(word));
                        if (squared_distance, word) < (best.squared_distance, best.word) {
                            *best = Match { word, squared_distance };
                        }
                    }
                }
            }
            true
        })
    }

    /// Puts a point in a lane of the coordinates, and gives its squared length there.
    #[inline(always)]
    fn load<S: Simd>(
        &mut self,
        simd: S,
        codebook: &Codebook,
        subspace: Option<&Subspace>,
        point: &[f64],
        lane: usize,
    ) -> f64 {
        for ((moved, value), centre) in self.moved.iter_mut().zip(point).zip(&codebook.centre) {
            *moved = (value - centre) * codebook.scale;
        }
        let projected;
        let point = match subspace {
            Some(subspace) => {
                projected = subspace.project(simd, &self.moved);
                &projected[..]
            }
            None => &self.moved[..],
        };
        for (coordinates, &value) in self.coordinates.iter_mut().zip(point) {
            coordinates[lane] = value as f32;
        }
        dot(simd, point, point)
    }

    /// The word with a lane's lowest score.
    #[inline(always)]
    fn lowest<S: Simd>(&self, simd: S, lane: usize) -> usize {
        let mut lowest = f32x16::splat(simd, f32::INFINITY);
        let mut panels = f32x16::splat(simd, 0.0);
        let mut panel = panels;
        for scores in &self.scores {
            let scores = f32x16::load_array_ref(simd, &scores[lane]);
            panels = scores.simd_lt(lowest).select(panel, panels);
            (lowest, panel) = (lowest.min(scores), panel + 1.0);
        }
        let at = lowest.simd_eq(lowest.reduce_min()).to_bitmask().trailing_zeros() as usize % PANEL;
        panels[at] as usize * PANEL + at
    }
}
