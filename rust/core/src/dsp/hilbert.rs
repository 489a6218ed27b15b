//! The Hilbert transform, by the DFT at a signal's exact length.

use std::sync::Arc;

use realfft::num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;

type Plans = (Arc<dyn RealToComplex<f64>>, Arc<dyn ComplexToReal<f64>>);

/// The plans of the last length, and working memory.
#[derive(Default)]
pub struct Hilbert {
    plans: Option<Plans>,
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
}
