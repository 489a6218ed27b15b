//! Power spectra and lagged products by the real FFT.

use std::sync::Arc;

use realfft::num_complex::Complex;
use realfft::{RealFftPlanner, RealToComplex};

use crate::Result;
use crate::engine::reduce::subtract;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// Plans, and working memory.
#[derive(Default)]
pub struct Fft {
    plans: Plans,
    input: Scratch,
    output: Scratch<Complex<f64>>,
    scratch: Scratch<Complex<f64>>,
}

impl Fft {
    /// The power at frequencies 0 to `size / 2` of `values` less `centre`, padded with zeros to
    /// `size`.
    pub fn power(
        &mut self,
        values: &[f64],
        centre: f64,
        size: usize,
        watch: &Watch,
    ) -> Result<&mut [f64]> {
        let (signal, padding) = self.input.take(size, watch)?.split_at_mut(values.len());
        subtract(values, centre, signal);
        padding.fill(0.0);
        let (input, spectrum) = self.transform(size, watch)?;
        let power = &mut input[..spectrum.len()];
        vectorized!(_ => for (power, value) in power.iter_mut().zip(spectrum) {
            *power = value.norm_sqr();
        });
        Ok(power)
    }

    /// Sets `out[i]` to the sum of `values[t] * values[t + first_lag + i]`.
    pub fn lagged_products(
        &mut self,
        values: &[f64],
        first_lag: usize,
        out: &mut [f64],
        watch: &Watch,
    ) -> Result<()> {
        // Enough zeros that no wanted lag wraps round.
        let size = fast_size(values.len() + first_lag + out.len());
        self.power(values, 0.0, size, watch)?;
        // The power is real and even, so the forward transform inverts it: one plan serves both.
        let (lower, upper) = self.input.take(size, watch)?.split_at_mut(size / 2 + 1);
        vectorized!(_ => for (mirrored, power) in upper.iter_mut().rev().zip(&lower[1..]) {
            *mirrored = *power;
        });
        let (_, products) = self.transform(size, watch)?;
        let scale = (size as f64).recip();
        vectorized!(_ => for (out, product) in out.iter_mut().zip(&products[first_lag..]) {
            *out = product.re * scale;
        });
        Ok(())
    }

    /// Transforms what the input buffer holds. Gives that buffer, now spent, and the spectrum.
    fn transform(&mut self, size: usize, watch: &Watch) -> Result<(&mut [f64], &[Complex<f64>])> {
        let (input, output) =
            (self.input.take(size, watch)?, self.output.take(size / 2 + 1, watch)?);
        let plan = self.plans.get(size);
        watch.tick(size)?;
        let scratch = self.scratch.take(plan.get_scratch_len(), watch)?;
        plan.process_with_scratch(input, output, scratch).expect("the buffers fit the plan");
        watch.tick(size)?;
        Ok((input, output))
    }
}

/// The plans of the sizes used lately, oldest first.
#[derive(Default)]
struct Plans(Vec<Arc<dyn RealToComplex<f64>>>);

impl Plans {
    fn get(&mut self, size: usize) -> &dyn RealToComplex<f64> {
        let index = self.0.iter().position(|plan| plan.len() == size).unwrap_or_else(|| {
            // Limit the cache: it holds the few plans that one long window needs, or those of many
            // short ones.
            let room = (5 * size).max(1 << 20);
            while self.0.iter().map(|plan| plan.len()).sum::<usize>() + size > room {
                self.0.remove(0);
            }
            // A planner builds on its earlier plans, which would make the rounding depend on them.
            self.0.push(RealFftPlanner::new().plan_fft_forward(size));
            self.0.len() - 1
        });
        &*self.0[index]
    }
}

/// A size of at least `least` whose only factors are 2 and 3. There are three for each doubling,
/// so windows of many lengths share few plans.
fn fast_size(least: usize) -> usize {
    let sixteenth = least.next_power_of_two().max(32) / 16;
    let fitting = [9, 12].into_iter().find(|sixteenths| sixteenths * sixteenth >= least);
    fitting.unwrap_or(16) * sixteenth
}
