//! The cvxEDA model as a linear system that the driver steers.
//!
//! The Bateman response is the difference of two first-order decays. With the tonic coefficients
//! as states that never change, the fit at a sample is one row times the state, plus the driver's
//! direct effect. At most four knots touch a sample, so they take turns in four lanes.

use crate::engine::error::check_rate;
use crate::{Error, Result};

/// The two decays, four knots, the offset and the slope.
pub(super) type Lanes = [f64; 8];

/// The lanes from here on belong to the tonic part.
pub(super) const TONIC: usize = 2;

/// Below this, against input of unit size, the split between the parts is lost in rounding.
pub(super) const LEAST_ALPHA: f64 = 1e-9;

/// The parameters of cvxEDA.
#[derive(Clone, Copy, Debug, PartialEq)]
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
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Problem {
    pub(super) model: Model,
    /// What each lane keeps of itself from one sample to the next.
    pub(super) decay: Lanes,
    /// The driver's effect on the fit at its own sample.
    pub(super) direct: f64,
    /// The samples between knots.
    pub(super) spacing: usize,
    /// What one unit of each decay adds to the fit.
    pub(super) readout: [f64; TONIC],
    /// Whether the driver is likely to be a few [pulses](super::pulses).
    pub(super) is_sparse: bool,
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
            is_sparse: false,
        })
    }

    /// The phasic part at the next sample, whose driver then joins the two `decays`.
    #[inline(always)]
    pub(super) fn respond(&self, decays: &mut [f64; TONIC], driver: f64) -> f64 {
        let [slow, fast] = *decays;
        *decays = [self.decay[0] * slow + driver, self.decay[1] * fast + driver];
        self.readout[0] * slow + self.readout[1] * fast + self.direct * driver
    }
}
