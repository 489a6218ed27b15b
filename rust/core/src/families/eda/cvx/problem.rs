//! The cvxEDA model as a linear system that the driver steers.
//!
//! The Bateman response is the difference of two first-order decays. With the tonic coefficients
//! as states that never change, the fit at a sample is one row times the state, plus the driver's
//! direct effect. At most four knots touch a sample, so they take turns in four lanes.

use crate::engine::error::check_rate;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::{Error, Result};

/// The two decays, four knots, the offset and the slope.
pub(super) type Lanes = [f64; 8];

/// The lanes from here on belong to the tonic part.
pub(super) const TONIC: usize = 2;
const OFFSET: usize = 6;
const SLOPE: usize = 7;

/// Below this, against input of unit size, the split between the parts is lost in rounding.
pub(super) const LEAST_ALPHA: f64 = 1e-9;

/// The parameters of cvxEDA.
#[derive(Clone, Copy, Debug)]
pub struct Model {
    /// A response's slow time constant, in seconds.
    pub tau0: f64,
    /// Its fast time constant.
    pub tau1: f64,
    /// The seconds between the tonic spline's knots.
    pub knot_spacing: f64,
    /// The penalty on the driver.
    pub alpha: f64,
    /// The penalty on the spline's coefficients.
    pub gamma: f64,
    /// The most iterations before the solver gives up.
    pub max_iter: usize,
}

impl Model {
    /// The authors' parameters.
    pub const DEFAULT: Self =
        Self { tau0: 2.0, tau1: 0.7, knot_spacing: 10.0, alpha: 8e-4, gamma: 1e-2, max_iter: 200 };
}

/// A model at one sampling rate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Problem {
    pub(super) model: Model,
    /// What each lane keeps of itself from one sample to the next.
    pub(super) decay: Lanes,
    /// The driver's effect on the fit at its own sample.
    pub(super) direct: f64,
    /// The samples between knots.
    pub(super) spacing: usize,
    readout: [f64; 2],
}

/// A tonic coefficient.
#[derive(Clone, Copy)]
pub(super) struct Coefficient {
    /// Its place among all: the offset, the slope, then the knots.
    pub(super) index: usize,
    pub(super) lane: usize,
    pub(super) penalty: f64,
}

impl Problem {
    pub(super) fn new(model: Model, fs: f64) -> Result<Self> {
        check_rate(fs)?;
        let Model { tau0, tau1, knot_spacing, alpha, gamma, .. } = model;
        for (name, value, least) in [
            ("tau0", tau0, 1e-3),
            ("tau1", tau1, 1e-3),
            ("alpha", alpha, LEAST_ALPHA),
            ("gamma", gamma, LEAST_ALPHA),
        ] {
            if !(least..=1e6).contains(&value) {
                return Err(Error::parameter(name, format!("from {least:e} to 1e6"), value));
            }
        }
        let (slow, fast) = (tau0.max(tau1), tau0.min(tau1));
        if slow < 1.001 * fast {
            return Err(Error::parameter("tau1", format!("different from tau0, {tau0}"), tau1));
        }
        let spacing = (knot_spacing * fs).round_ties_even();
        if !(1.0..=1e9).contains(&spacing) {
            let expected = format!("from one sample to 1e9 samples long at {fs:?} Hz");
            return Err(Error::parameter("knot_spacing", expected, knot_spacing));
        }

        // Each decay by the bilinear transform, as the authors discretise their product.
        let [(slow_decay, slow_gain), (fast_decay, fast_gain)] = [slow, fast].map(|tau| {
            let step = (fs * tau).recip();
            ((2.0 - step) / (2.0 + step), (fs * (2.0 + step)).recip())
        });
        Ok(Self {
            model,
            decay: [slow_decay, fast_decay, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
            direct: slow_gain - fast_gain,
            spacing: spacing as usize,
            readout: [slow_gain * (1.0 + slow_decay), -fast_gain * (1.0 + fast_decay)],
        })
    }

    /// The number of tonic coefficients for `n` samples.
    pub(super) fn coefficients(&self, n: usize) -> usize {
        2 + (n + self.spacing / 2).div_ceil(self.spacing)
    }

    /// The coefficients that start to act in a segment, which runs from one knot to the next.
    #[inline(always)]
    pub(super) fn entering(
        &self,
        segment: usize,
        n: usize,
    ) -> impl DoubleEndedIterator<Item = Coefficient> + use<> {
        let first = if segment == 0 { 0 } else { segment + 4 };
        let gamma = self.model.gamma;
        (first..self.coefficients(n).min(segment + 5)).map(move |index| match index {
            0 => Coefficient { index, lane: OFFSET, penalty: 0.0 },
            1 => Coefficient { index, lane: SLOPE, penalty: 0.0 },
            _ => Coefficient { index, lane: lane_of(index - 2), penalty: gamma },
        })
    }

    /// Each sample's row: what one unit of each lane adds to the fit there.
    pub(super) fn rows<'a>(
        &self,
        n: usize,
        scratch: &'a mut Scratch<Lanes>,
        watch: &Watch,
    ) -> Result<&'a [Lanes]> {
        let (rows, knots) = (scratch.take(n, watch)?, self.coefficients(n) - 2);
        let spacing = self.spacing as f64;
        let cubic = |v: f64| if v > 0.0 { v * v * v - v } else { 0.0 };
        let peak = (4.0 * spacing.powi(3) + 2.0 * spacing).recip();
        for (i, row) in rows.iter_mut().enumerate() {
            *row = [0.0; 8];
            row[..TONIC].copy_from_slice(&self.readout);
            (row[OFFSET], row[SLOPE]) = (1.0, (i + 1) as f64 / n as f64);
            let segment = i / self.spacing;
            for knot in segment.saturating_sub(1)..knots.min(segment + 3) {
                let away = i.abs_diff(knot * self.spacing) as f64;
                row[lane_of(knot)] =
                    (cubic(2.0 * spacing - away) - 4.0 * cubic(spacing - away)) * peak;
            }
            watch.tick(1)?;
        }
        Ok(rows)
    }
}

fn lane_of(knot: usize) -> usize {
    TONIC + knot % 4
}
