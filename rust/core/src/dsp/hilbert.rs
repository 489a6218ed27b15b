//! The Hilbert transform, by the DFT at a signal's exact length.

use std::f64::consts::PI;
use std::ops::Range;
use std::sync::Arc;

use realfft::num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::fir::{WIDEST_BLOCK, correlate, correlate_pairs};
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;

type Plans = (Arc<dyn RealToComplex<f64>>, Arc<dyn ComplexToReal<f64>>);

/// Up to this many outputs, plain sums beat the FFT.
const MOST_SUMMED: usize = 128;

/// The plans of the last length, and working memory.
#[derive(Default)]
pub struct Hilbert {
    plans: Option<Plans>,
    /// The length and the part that `kernel` was made for.
    kernel_for: (usize, Range<usize>),
    kernel: Scratch,
    spectrum: Scratch<Complex<f64>>,
    scratch: Scratch<Complex<f64>>,
}

impl Hilbert {
    /// Writes the imaginary part of the analytic signal, as `scipy.signal.hilbert` has it.
    pub fn run(&mut self, values: &[f64], out: &mut [f64], watch: &Watch) -> Result<()> {
        let n = values.len();
        self.plans.take_if(|(forward, _)| forward.len() != n);
        // A planner builds on its earlier plans, which would make the rounding depend on them.
        let (forward, inverse) = self.plans.get_or_insert_with(|| {
            let mut planner = RealFftPlanner::new();
            (planner.plan_fft_forward(n), planner.plan_fft_inverse(n))
        });
        watch.tick(n)?;
        let spectrum = self.spectrum.take(n / 2 + 1, watch)?;
        let scratch =
            self.scratch.take(forward.get_scratch_len().max(inverse.get_scratch_len()), watch)?;
        out.copy_from_slice(values);
        forward.process_with_scratch(out, spectrum, scratch).expect("the buffers fit the plan");
        watch.tick(n)?;
        for (bin, value) in spectrum.iter_mut().enumerate() {
            let gain = if bin == 0 || 2 * bin == n { 0.0 } else { (n as f64).recip() };
            *value = Complex::new(value.im * gain, -value.re * gain);
        }
        inverse.process_with_scratch(spectrum, out, scratch).expect("the end bins are real");
        watch.tick(n)
    }

    /// The same for a `part` of `out`. The rest of it may be overwritten.
    pub fn run_part(
        &mut self,
        values: &[f64],
        part: Range<usize>,
        out: &mut [f64],
        watch: &Watch,
    ) -> Result<()> {
        if part.len() > MOST_SUMMED {
            return self.run(values, out, watch);
        }
        let n = values.len();
        // The filter is several times as quick on whole blocks of outputs.
        let is_widened = part.len() > WIDEST_BLOCK / 2;
        let part = if is_widened {
            part.start..n.min(part.start + part.len().next_multiple_of(WIDEST_BLOCK))
        } else {
            part
        };
        // At an even length every other weight is zero, and its neighbour can take its place.
        let skips_zeros = n.is_multiple_of(2)
            && part.end.is_multiple_of(2)
            && part.len().is_multiple_of(WIDEST_BLOCK);
        let kernel = self.kernel.take(n + part.len() - 1, watch)?;
        if self.kernel_for != (n, part.clone()) {
            for (index, weight) in kernel.iter_mut().enumerate() {
                let index = if skips_zeros { index.next_multiple_of(2) } else { index };
                *weight = impulse_response((2 * n + part.end - 1 - index) % n, n);
            }
            self.kernel_for = (n, part.clone());
        }
        // With the signal as the taps, the outputs come last to first.
        let filter = if skips_zeros { correlate_pairs } else { correlate };
        filter(kernel, values, &mut out[part.clone()], watch)?;
        out[part].reverse();
        Ok(())
    }
}

/// The transform of a unit impulse among `n` samples, `lag` samples after it.
fn impulse_response(lag: usize, n: usize) -> f64 {
    // It is odd, and tangents near a right angle lose digits.
    let (lag, sign) = if 2 * lag > n { (n - lag, -1.0) } else { (lag, 1.0) };
    let angle = PI * lag as f64 / n as f64;
    let response = match (n % 2, lag % 2) {
        (0, 0) => 0.0,
        (0, _) => 2.0 / angle.tan(),
        (_, 0) => -(angle / 2.0).tan(),
        _ => (angle / 2.0).tan().recip(),
    };
    sign * response / n as f64
}
