//! Leaves the muscle's band of a window, without any mains hum.

use std::ops::RangeInclusive;

use super::hum;
use super::lines::{Line, MOST_LINES, Search};
use crate::dsp::cascade::Cascade;
use crate::dsp::fft::Fft;
use crate::engine::room::{Room, reserve};
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// Under this upper edge in Hz, the band-pass can hide a fundamental, and leave only its ringing.
const SHOWS_ALL_MAINS: f64 = 61.0;
/// A tall line hides lesser ones, so what a fit leaves is searched again, up to so many fits.
const MOST_FITS: usize = 5;

/// The filter at one rate.
pub(super) struct Filter {
    fs: f64,
    band: RangeInclusive<f64>,
    band_pass: Cascade,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    lines: Vec<Line>,
    rows: Scratch,
    hum: hum::Memory,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        reserve(&mut self.lines, MOST_LINES);
        self.rows.reserve(3 * room.samples);
        self.hum.reserve(room);
    }
}

impl Filter {
    pub(super) fn new(fs: f64) -> Result<Self> {
        if !(50.0..=1e7).contains(&fs) {
            return Err(Error::parameter("fs", "from 50 Hz to 10 MHz for the band-pass", fs));
        }
        let band = 20.0..=(0.45 * fs).min(250.0);
        let band_pass = Cascade::band_pass(4, *band.start(), *band.end(), fs)?;
        Ok(Self { fs, band, band_pass })
    }

    /// The window's band-passed deviations.
    pub(super) fn band_pass<'a>(
        &self,
        window: &Window,
        out: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<&'a mut [f64]> {
        self.band_pass.zero_phase(window, out, watch)
    }

    /// Whether a window can have hum, by the `power` of its band-passed samples. That spectrum is
    /// needed anyway, so a window without hum costs little more.
    pub(super) fn suspects_hum(&self, power: &[f64], n: usize, memory: &mut Memory) -> bool {
        memory.lines.clear();
        *self.band.end() < SHOWS_ALL_MAINS || self.search(power, n).add_lines(&mut memory.lines)
    }

    /// The deviations of the window that was suspected last, less their hum, if they have any.
    pub(super) fn without_hum<'a>(
        &self,
        window: &Window,
        memory: &'a mut Memory,
        fft: &mut Fft,
        watch: &Watch,
    ) -> Result<Option<Window<'a>>> {
        let Memory { lines, rows, hum } = memory;
        let n = window.samples.len();
        let [deviations, cleaned, differences] = split(rows.take(3 * n, watch)?);
        window.write_deviations(deviations, watch)?;
        // Differences show the lines outside the band too, and no wandering baseline.
        let mut add_lines = |samples: &[f64], lines: &mut Vec<Line>| -> Result<bool> {
            differences[0] = 0.0;
            let pairs = samples.iter().zip(&samples[1..]);
            vectorized!(_ => for (out, (earlier, later)) in differences[1..].iter_mut().zip(pairs) {
                *out = later - earlier;
            });
            Ok(self.search(fft.power(differences, 0.0, n, watch)?, n).add_lines(lines))
        };
        if lines.is_empty() && !add_lines(deviations, lines)? {
            return Ok(None);
        }
        for _ in 0..MOST_FITS {
            cleaned.copy_from_slice(deviations);
            hum::subtract(deviations, self.fs, lines, cleaned, hum, watch)?;
            if !add_lines(cleaned, lines)? {
                break;
            }
        }
        // They stay in the window's scale.
        Ok(Window::screen(cleaned, watch)?.map(|cleaned| Window { scale: 1.0, ..cleaned }))
    }

    fn search<'a>(&'a self, power: &'a [f64], n: usize) -> Search<'a> {
        Search { power, seconds: n as f64 / self.fs, fs: self.fs, band: &self.band }
    }
}
