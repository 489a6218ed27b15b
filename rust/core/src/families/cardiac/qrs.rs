//! R peaks by NeuroKit's gradient method, made blind to the lead's polarity.

use std::ops::Range;

use super::ECG;
use crate::dsp::cascade::Cascade;
use crate::dsp::fir::moving_average;
use crate::engine::reduce::{extent, first_at_least, first_at_most, first_largest, first_smallest};
use crate::engine::scratch::{Scratch, split, try_extend};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// A complex is where the steepness exceeds its surroundings' by this factor.
const STANDS_OUT: f64 = 1.5;
/// It lasts at least this share of the mean complex.
const LEAST_DURATION: f64 = 0.4;
/// Of two complexes within these seconds, the steeper is the beat.
const REFRACTORY: f64 = 0.25;
/// Within these seconds, one under half as steep is the beat's T wave, as Pan and Tompkins have it.
const T_WAVE: f64 = 0.36;
/// A beat is at least this share as steep as its typical neighbour. In a pause, P waves and noise
/// stand out from their surroundings too.
const LEAST_STEEPNESS: f64 = 0.25;
const NEIGHBOURS: usize = 7;
/// A beat is marked against the record's polarity if its wave on that side is this much taller.
const OTHER_SIDE: f64 = 2.0;

/// A record is searched in pieces that fit the cache, with margins in which the filters settle.
const PIECE_SECONDS: f64 = 120.0;
const MARGIN_SECONDS: f64 = 6.0;

/// The detector at one rate.
pub(super) struct Qrs {
    fs: f64,
    high_pass: Cascade,
    /// The samples in a period of the mains.
    hum: usize,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    filtered: Scratch,
    smoothed: Scratch,
    complexes: Vec<Complex>,
}

/// A steep stretch.
#[derive(Clone, Copy)]
struct Complex {
    duration: usize,
    steepness: f64,
    /// The sample and the height of its upward and of its downward wave.
    waves: [(usize, f64); 2],
}

impl Complex {
    /// The sample of the wave on one `side`, unless the other is `factor` times taller.
    fn mark(&self, side: usize, factor: f64) -> usize {
        let (own, other) = (self.waves[side], self.waves[1 - side]);
        if other.1 > factor * own.1 { other.0 } else { own.0 }
    }
}

impl Qrs {
    pub(super) fn new(fs: f64, mains: f64) -> Result<Self> {
        ECG.check_rate(fs)?;
        if !(mains >= 10.0 && mains.is_finite()) {
            return Err(Error::parameter("mains", "a frequency of at least 10 Hz", mains));
        }
        Ok(Self {
            fs,
            high_pass: Cascade::high_pass(5, 0.5, fs)?,
            hum: ((fs / mains) as usize).max(2),
        })
    }

    fn samples(&self, seconds: f64) -> usize {
        (seconds * self.fs).round_ties_even() as usize
    }

    /// Adds the window's R peaks to `peaks`.
    pub(super) fn find(
        &self,
        window: &Window,
        peaks: &mut Vec<usize>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        if window.is_straight() {
            return Ok(());
        }
        memory.complexes.clear();
        let (n, piece) = (window.samples.len(), self.samples(PIECE_SECONDS));
        for start in (0..n).step_by(piece) {
            self.search(window, start..n.min(start.saturating_add(piece)), memory, watch)?;
        }

        let complexes = &mut memory.complexes;
        let mean =
            complexes.iter().map(|c| c.duration as f64).sum::<f64>() / complexes.len() as f64;
        complexes.retain(|complex| complex.duration as f64 >= LEAST_DURATION * mean);
        complexes.dedup_by(|later, kept| {
            let reach = if later.steepness < 0.5 * kept.steepness { T_WAVE } else { REFRACTORY };
            let is_close = later.mark(0, 1.0) <= kept.mark(0, 1.0) + self.samples(reach);
            if is_close && later.steepness > kept.steepness {
                *kept = *later;
            }
            is_close
        });
        // One side for the whole record, or the mark would hop between the R and the S wave.
        let lean = |[(_, up), (_, down)]: [(usize, f64); 2]| (up - down) / (up.abs() + down.abs());
        let side = usize::from(complexes.iter().map(|c| lean(c.waves)).sum::<f64>() < 0.0);
        for (index, complex) in complexes.iter().enumerate() {
            if complex.steepness >= LEAST_STEEPNESS * typical_steepness(complexes, index) {
                try_extend(peaks, [complex.mark(side, OTHER_SIDE)])?;
            }
        }
        Ok(())
    }

    /// Adds the complexes that start in `piece`.
    fn search(
        &self,
        window: &Window,
        piece: Range<usize>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let margin = self.samples(MARGIN_SECONDS);
        let first = piece.start.saturating_sub(margin);
        let samples =
            &window.samples[first..window.samples.len().min(piece.end.saturating_add(margin))];
        let x = self.high_pass.zero_phase(
            &Window { samples, ..*window },
            &mut memory.filtered,
            watch,
        )?;
        let n = x.len();
        let [steepness, usual] = split(memory.smoothed.take(2 * n, watch)?);

        moving_average(x, self.hum, self.hum / 2, usual);
        moving_average(usual, self.hum, (self.hum - 1) / 2, x);
        vectorized!(_ => for (out, (before, after)) in usual[1..].iter_mut().zip(x.iter().zip(&x[2..])) {
            *out = 0.5 * (after - before).abs();
        });
        (usual[0], usual[n - 1]) = ((x[1] - x[0]).abs(), (x[n - 1] - x[n - 2]).abs());
        let (short, long) = (self.samples(0.1), self.samples(0.75));
        moving_average(usual, short, short / 2, steepness);
        moving_average(steepness, long, long / 2, usual);
        watch.tick(4 * n)?;

        // Where a lead is off, the running sums' rounding error would pass for complexes.
        let floor = 1e-10 * (window.max * window.scale - window.min * window.scale);
        let excess = usual;
        vectorized!(_ => for (excess, steepness) in excess.iter_mut().zip(&*steepness) {
            *excess = steepness - STANDS_OUT * *excess - floor;
        });
        let mut from = 0;
        while let Some(start) = first_at_least(excess, from, f64::MIN_POSITIVE) {
            let Some(end) = first_at_most(excess, start, 0.0) else { break };
            from = end.max(start + 1);
            if start > 0 && piece.contains(&(first + start)) {
                let wave = &x[start - 1..from];
                let (top, bottom) =
                    (start - 1 + first_largest(wave), start - 1 + first_smallest(wave));
                let complex = Complex {
                    duration: from - start,
                    steepness: extent(&steepness[start..from]).max,
                    waves: [(first + top, x[top]), (first + bottom, -x[bottom])],
                };
                try_extend(&mut memory.complexes, [complex])?;
            }
        }
        Ok(())
    }
}

/// A little above the neighbours' median, so that it holds with a false complex after each beat.
fn typical_steepness(complexes: &[Complex], index: usize) -> f64 {
    let around =
        &complexes[index.saturating_sub(NEIGHBOURS)..complexes.len().min(index + NEIGHBOURS + 1)];
    let mut values = [0.0; 2 * NEIGHBOURS + 1];
    values.iter_mut().zip(around).for_each(|(value, complex)| *value = complex.steepness);
    *values[..around.len()].select_nth_unstable_by(around.len() * 3 / 5, f64::total_cmp).1
}
