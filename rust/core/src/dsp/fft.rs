//! Power spectra by the real FFT.

use std::cell::Cell;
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
    /// Plans a transform of this `size` ahead, and makes room for it.
    pub fn reserve(&mut self, size: usize) {
        self.input.reserve(size);
        self.output.reserve(size / 2 + 1);
        self.scratch.reserve(self.plans.get(size).get_scratch_len());
    }

    /// The power at frequencies 0 to `size / 2` of `values` less `centre`, padded with zeros to
    /// `size`.
    pub fn power(
        &mut self,
        values: &[f64],
        centre: f64,
        size: usize,
        watch: &Watch,
    ) -> Result<&mut [f64]> {
        let input = self.input.take(size, watch)?;
        let (signal, padding) = input.split_at_mut(values.len());
        subtract(values, centre, signal);
        padding.fill(0.0);
        let plan = self.plans.get(size);
        let spectrum = self.output.take(size / 2 + 1, watch)?;
        watch.tick(size)?;
        let scratch = self.scratch.take(plan.get_scratch_len(), watch)?;
        plan.process_with_scratch(input, spectrum, scratch).expect("the buffers fit the plan");
        watch.tick(size)?;
        let power = &mut input[..spectrum.len()];
        vectorized!(_ => for (power, value) in power.iter_mut().zip(spectrum) {
            *power = value.norm_sqr();
        });
        Ok(power)
    }
}

/// A thread keeps a plan of up to this size, which takes about a megabyte, from call to call.
const LARGEST_KEPT: usize = 1 << 16;

/// Planning takes several times as long as a transform, and the next call often has the same size.
fn plan(size: usize) -> Arc<dyn RealToComplex<f64>> {
    thread_local!(static LAST: Cell<Option<Arc<dyn RealToComplex<f64>>>> = const { Cell::new(None) });
    // A thread that is ending keeps none, but a C program's exit handler runs then.
    let last = LAST.try_with(Cell::take).ok().flatten().filter(|plan| plan.len() == size);
    // A planner builds on its earlier plans, which would make the rounding depend on them.
    let plan = last.unwrap_or_else(|| RealFftPlanner::new().plan_fft_forward(size));
    LAST.try_with(|last| last.set((size <= LARGEST_KEPT).then(|| Arc::clone(&plan)))).ok();
    plan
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
            self.0.push(plan(size));
            self.0.len() - 1
        });
        &*self.0[index]
    }
}
