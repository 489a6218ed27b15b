//! k-means: a k-means++ start, then Lloyd's iterations.
//!
//! Only the matching runs on threads, and it is exact, so the words do not depend on their number.

use fastrand::Rng;

use super::{Codebook, Match, Vectors, squared_distance};
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::{Error, Result};

/// Points closer than this share of the largest value differ only by rounding, and count as one.
const SAME: f64 = 1e-9;
/// After this many rejections in a row, the weights are too stale to draw from.
const MOST_REJECTIONS: usize = 64;

/// How to fit a codebook.
#[derive(Clone, Copy, Debug)]
pub struct Training<'a> {
    /// The number of words.
    pub n_words: usize,
    /// The most iterations.
    pub max_iter: usize,
    /// Decides every random choice.
    pub seed: u64,
    /// The words to start from, instead of k-means++.
    pub init: Option<Vectors<'a>>,
}

/// A fitted codebook.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The words, one after another.
    pub words: Vec<f64>,
    /// The sum of the points' squared distances from their nearest words.
    pub inertia: f64,
    /// The number of times that the words were moved.
    pub iterations: usize,
}

/// Fits words to the points, which must hold as many distinct ones as there are words.
pub fn fit(points: Vectors, training: &Training, options: &Options) -> Result<Fit> {
    // This also counts the distinct points, so it runs even if a start is given.
    let mut words =
        parallel::on_this_thread(options, |watch| start(points, training, options, watch))?;
    if let Some(init) = training.init {
        let (found, expected) = ((init.count(), init.dims), (training.n_words, points.dims));
        if found != expected {
            return Err(Error::parameter("init", format!("of shape {expected:?}"), found));
        }
        words.copy_from_slice(init.values);
    }
    let mut matches = nearest(&words, points, options)?;
    let mut iterations = 0;
    while iterations < training.max_iter {
        move_to_means(&mut words, points, &mut matches);
        iterations += 1;
        let before = std::mem::replace(&mut matches, nearest(&words, points, options)?);
        if before.iter().zip(&matches).all(|(a, b)| a.word == b.word) {
            break;
        }
        // A short search ends before it checks for Ctrl-C, so check once in each iteration.
        if options.interrupt.is_some_and(|interrupt| interrupt()) {
            return Err(Error::Interrupted);
        }
    }
    Ok(Fit { words, inertia: matches.iter().map(|found| found.squared_distance).sum(), iterations })
}

fn nearest(words: &[f64], points: Vectors, options: &Options) -> Result<Vec<Match>> {
    Codebook::new(Vectors { values: words, ..points }, points.count())?.nearest(points, options)
}

/// k-means++: each word is a point, drawn with a weight of its squared distance from those before.
///
/// Weights only fall as words are added. So a point is drawn by its old weight, and kept with the
/// probability new / old: the same distribution, without a pass over the points for each word.
fn start(
    points: Vectors,
    training: &Training,
    options: &Options,
    watch: &Watch,
) -> Result<Vec<f64>> {
    let too_few = |found| Error::TooFewDistinct { found, words: training.n_words };
    if training.n_words == 0 {
        return Err(Error::parameter("n_words", "at least 1", 0));
    }
    if points.count() == 0 {
        return Err(too_few(0));
    }
    let weight_of =
        |squared: f64| if squared > (SAME * points.size).powi(2) { squared } else { 0.0 };
    let mut rng = Rng::with_seed(training.seed);
    let mut words = points.get(rng.u64(..points.count() as u64) as usize).to_vec();
    while words.len() / points.dims < training.n_words {
        let matches = nearest(&words, points, options)?;
        let mut total = 0.0;
        let running_total = |found: &Match| {
            total += weight_of(found.squared_distance);
            total
        };
        let totals: Vec<f64> = matches.iter().map(running_total).collect();
        if total == 0.0 {
            return Err(too_few(words.len() / points.dims));
        }
        let weighed = words.len();
        let mut rejections = 0;
        while words.len() / points.dims < training.n_words && rejections < MOST_REJECTIONS {
            let target = rng.f64() * total;
            let index = totals.partition_point(|&so_far| so_far <= target).min(totals.len() - 1);
            let point = points.get(index);
            let old = matches[index].squared_distance;
            let new = vectorized!(simd => {
                let mut new = old;
                for word in words[weighed..].chunks_exact(points.dims) {
                    new = new.min(squared_distance(simd, point, word));
                }
                new
            });
            rejections += 1;
            if rng.f64() * old < weight_of(new) {
                words.extend(point);
                rejections = 0;
            }
            watch.tick(words.len())?;
        }
    }
    Ok(words)
}

/// Moves each word to the mean of its points. One without any first takes the farthest point.
fn move_to_means(words: &mut [f64], points: Vectors, matches: &mut [Match]) {
    let mut counts = vec![0usize; words.len() / points.dims];
    matches.iter().for_each(|found| counts[found.word] += 1);
    if counts.contains(&0) {
        let mut order: Vec<usize> = (0..matches.len()).collect();
        order.sort_by(|&a, &b| matches[b].squared_distance.total_cmp(&matches[a].squared_distance));
        let mut farthest = order.into_iter();
        for word in 0..counts.len() {
            // Taking a word's only point would just move the emptiness to that word.
            if counts[word] == 0
                && let Some(index) = farthest.find(|&index| counts[matches[index].word] > 1)
            {
                counts[matches[index].word] -= 1;
                (matches[index].word, counts[word]) = (word, 1);
            }
        }
    }
    words.fill(0.0);
    vectorized!(_ => for (point, found) in points.iter().zip(&*matches) {
        words[found.word * points.dims..].iter_mut().zip(point).for_each(|(sum, value)| *sum += value);
    });
    for (word, count) in words.chunks_exact_mut(points.dims).zip(counts) {
        word.iter_mut().for_each(|sum| *sum /= count as f64);
    }
}
