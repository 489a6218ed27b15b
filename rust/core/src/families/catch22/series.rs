//! The z-scored window that every feature reads.
//!
//! The z-scores have pycatch22's bits, as a last bit can move a sample across a threshold: sums
//! run in order, and the division is a true one. Scaling by a power of two changes no bit.

use std::cell::{Cell, OnceCell};

use super::Edition;
use crate::Result;
use crate::engine::reduce::extent;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The memory that a [`Series`] borrows.
#[derive(Default)]
pub(super) struct Buffers {
    z: Scratch,
    steps: Scratch,
}

/// What z-scoring takes away, in the window's scaled unit.
pub(super) struct Level<'a> {
    window: &'a Window<'a>,
    mean: f64,
    std: OnceCell<f64>,
}

impl<'a> Level<'a> {
    pub(super) fn of(window: &'a Window) -> Self {
        let &Window { samples, min, max, scale, .. } = window;
        if min == max {
            return Self { window, mean: min * scale, std: 0.0.into() };
        }
        let mean = samples.iter().map(|x| x * scale).sum::<f64>() / samples.len() as f64;
        Self { window, mean, std: OnceCell::new() }
    }

    pub(super) fn mean(&self) -> f64 {
        self.mean / self.window.scale
    }

    /// It divides by the count less one.
    pub(super) fn std(&self) -> f64 {
        self.scaled_std() / self.window.scale
    }

    fn scaled_std(&self) -> f64 {
        let &Window { samples, scale, .. } = self.window;
        *self.std.get_or_init(|| {
            let squares = samples.iter().map(|x| (x * scale - self.mean).powi(2)).sum::<f64>();
            (squares / (samples.len() - 1) as f64).sqrt()
        })
    }
}

pub(super) struct Series<'a> {
    /// Their mean is zero only up to rounding, which a large offset makes big enough to matter.
    pub(super) z: Window<'a>,
    pub(super) edition: Edition,
    pub(super) watch: &'a Watch<'a>,
    /// The size of the mean, in standard deviations.
    offset: f64,
    /// The memory for the steps, until a feature asks for them.
    unused: Cell<Option<&'a mut Scratch>>,
    steps: Cell<&'a [f64]>,
}

impl<'a> Series<'a> {
    /// Gives no series for a constant window.
    pub(super) fn new(
        level: &Level,
        edition: Edition,
        buffers: &'a mut Buffers,
        watch: &'a Watch,
    ) -> Result<Option<Self>> {
        let &Window { samples, min, max, scale, .. } = level.window;
        if min == max {
            return Ok(None);
        }
        let mean = level.mean;
        let std = level.scaled_std();
        let z = buffers.z.take(samples.len(), watch)?;
        vectorized!(_ => for (z, x) in z.iter_mut().zip(samples) {
            *z = (x * scale - mean) / std;
        });
        Ok(Window::screen(z, watch)?.map(|z| Self {
            z,
            edition,
            watch,
            offset: (mean / std).abs(),
            unused: Cell::new(Some(&mut buffers.steps)),
            steps: Cell::default(),
        }))
    }

    pub(super) fn len(&self) -> usize {
        self.z.samples.len()
    }

    /// The differences of successive z-scores.
    pub(super) fn steps(&self) -> Result<&'a [f64]> {
        if let Some(memory) = self.unused.take() {
            let z = self.z.samples;
            let steps = memory.take(self.len() - 1, self.watch)?;
            vectorized!(_ => for ((step, before), after) in steps.iter_mut().zip(z).zip(&z[1..]) {
                *step = after - before;
            });
            self.steps.set(steps);
        }
        Ok(self.steps.get())
    }

    /// Whether the steps differ by no more than rounding, as on a ramp. Their pattern then says
    /// nothing about the signal.
    pub(super) fn steps_are_constant(&self) -> Result<bool> {
        let steps = self.steps()?;
        let rounding = 8.0 * f64::EPSILON * (self.offset + self.z.max.max(-self.z.min));
        // In a window that varies only in its last bits, those bits are the signal.
        if steps[0].abs() <= rounding {
            return Ok(false);
        }
        // The cheap first test fails for almost every series, so the second seldom runs.
        Ok((steps[1] - steps[0]).abs() <= rounding && {
            let steps = extent(steps);
            steps.max - steps.min <= rounding
        })
    }
}
