//! A zero-phase Butterworth low-pass of any even order, with the edges of
//! `scipy.signal.sosfiltfilt`.

use super::block_filter::BlockFilter;
use super::butterworth::{Butterworth, State};
use crate::scratch::Scratch;
use crate::watch::Watch;
use crate::window::Window;
use crate::{Error, Result};

/// Second-order sections, one after another.
pub struct LowPass(Vec<(BlockFilter<false>, BlockFilter<true>)>);

impl LowPass {
    /// The filter of order 2 × `sections`. Both rates are in Hz.
    pub fn new(sections: usize, cutoff: f64, fs: f64) -> Result<Self> {
        let section = |index: usize| {
            let filter = Butterworth::section(cutoff, fs, index, sections)?;
            Ok((BlockFilter::new(filter), BlockFilter::new(filter)))
        };
        (0..sections).map(section).collect::<Result<_>>().map(Self)
    }

    /// The fewest samples that the reflection at each end works on.
    pub fn min_samples(&self) -> usize {
        3 * (2 * self.0.len() + 1) + 1
    }

    /// The window's filtered [deviations](Window::deviation).
    pub fn zero_phase<'a>(
        &self,
        window: &Window,
        scratch: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let pad = self.min_samples() - 1;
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
    ) -> Result<&'a [f64]> {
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
        for (forward, _) in &self.0 {
            forward.run(&mut State::steady(padded[0]), padded, watch)?;
        }
        for (_, backward) in &self.0 {
            backward.run(&mut State::steady(padded[padded.len() - 1]), padded, watch)?;
        }
        Ok(&padded[pad..pad + n])
    }
}
