//! Zero-phase Butterworth filters of any order, with the edges of `scipy.signal.sosfiltfilt`.

use std::f64::consts::PI;

use realfft::num_complex::Complex;

use super::block_filter::BlockFilter;
use super::butterworth::{Butterworth, State};
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// Second-order sections, one after another.
pub struct Cascade {
    sections: Vec<(BlockFilter<false>, BlockFilter<true>)>,
    order: usize,
}

impl Cascade {
    /// The low-pass of order 2 × `sections`. All rates are in Hz.
    pub fn low_pass(sections: usize, cutoff: f64, fs: f64) -> Result<Self> {
        let section = |index| Butterworth::section(cutoff, fs, index, sections);
        Self::of(2 * sections, (0..sections).map(section))
    }

    /// The high-pass of any order.
    pub fn high_pass(order: usize, cutoff: f64, fs: f64) -> Result<Self> {
        let pairs = prototype(order).map(|pole| {
            Butterworth::damped(cutoff, fs, -2.0 * pole.re).map(Butterworth::high_pass)
        });
        let odd = (order % 2 == 1).then(|| Butterworth::first_order_high_pass(cutoff, fs));
        Self::of(order, pairs.chain(odd))
    }

    /// The band-pass from a prototype of even `order`, which has twice that order.
    pub fn band_pass(order: usize, low: f64, high: f64, fs: f64) -> Result<Self> {
        Butterworth::new(high, fs)?;
        let [low, high] = [low, high].map(|edge| (PI * edge / fs).tan());
        let sections = prototype(order).flat_map(|pole| {
            let middle = pole * (high - low) / 2.0;
            let spread = (middle * middle - low * high).sqrt();
            [middle + spread, middle - spread].map(|pole| {
                let radius = pole.norm();
                let mix = [0.0, (high - low) / radius, 0.0];
                Ok(Butterworth::with_mix(radius, -2.0 * pole.re / radius, mix))
            })
        });
        Self::of(2 * order, sections)
    }

    fn of(order: usize, sections: impl Iterator<Item = Result<Butterworth>>) -> Result<Self> {
        let both_ways = |filter| (BlockFilter::new(filter), BlockFilter::new(filter));
        Ok(Self { sections: sections.map(|s| s.map(both_ways)).collect::<Result<_>>()?, order })
    }

    /// The fewest samples that the whole reflection at each end works on, for a filter of an order.
    pub const fn samples_to_reflect(order: usize) -> usize {
        3 * (order + 1) + 1
    }

    /// The window's filtered [deviations](Window::deviation). A short one is reflected whole.
    pub fn zero_phase<'a>(
        &self,
        window: &Window,
        scratch: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<&'a mut [f64]> {
        let pad = Self::samples_to_reflect(self.order).min(window.samples.len()) - 1;
        self.zero_phase_about(window, pad, |body| (body[0], body[body.len() - 1]), scratch, watch)
    }

    /// The same with other edges: `pad` samples at each end, reflected about the two values that
    /// `pivots` finds in the deviations.
    pub fn zero_phase_about<'a>(
        &self,
        window: &Window,
        pad: usize,
        pivots: impl Fn(&[f64]) -> (f64, f64),
        scratch: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<&'a mut [f64]> {
        let n = window.samples.len();
        if n <= pad {
            return Err(Error::parameter(
                "a filter's input",
                format!("more than {pad} samples"),
                n,
            ));
        }
        let padded = scratch.take(n + 2 * pad, watch)?;
        let (head, rest) = padded.split_at_mut(pad);
        let (body, tail) = rest.split_at_mut(n);
        window.write_deviations(body, watch)?;
        let (first, last) = pivots(body);
        for (out, value) in head.iter_mut().rev().zip(&body[1..]) {
            *out = 2.0 * first - value;
        }
        for (out, value) in tail.iter_mut().zip(body[..n - 1].iter().rev()) {
            *out = 2.0 * last - value;
        }
        for (forward, _) in &self.sections {
            forward.run(&mut State::steady(padded[0]), padded, watch)?;
        }
        for (_, backward) in &self.sections {
            backward.run(&mut State::steady(padded[padded.len() - 1]), padded, watch)?;
        }
        Ok(&mut padded[pad..pad + n])
    }
}

/// One pole of each conjugate pair of the analogue low-pass at 1 rad/s.
fn prototype(order: usize) -> impl Iterator<Item = Complex<f64>> {
    (0..order / 2)
        .map(move |index| Complex::cis(PI * (0.5 + (2 * index + 1) as f64 / (2 * order) as f64)))
}
