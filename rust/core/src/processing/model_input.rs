//! From a window's features to a model's input: which signals it may use, and their calibration.

use std::ops::Range;

use super::{Calibration, Calibrator};
use crate::Result;
use crate::engine::quality::Quality;

/// Takes one subject's windows in order. Tables, files and streams all pass through it.
pub struct ModelInput {
    parts: Vec<Part>,
}

/// Signals that are only used together, and so are calibrated on the same windows.
struct Part {
    signals: Range<usize>,
    columns: Range<usize>,
    calibrator: Option<Calibrator>,
}

impl ModelInput {
    /// For signals with these numbers of columns. With a `fallback`, each can be used without the
    /// others.
    pub fn new(
        widths: &[usize],
        fallback: bool,
        calibration: Option<&Calibration>,
    ) -> Result<Self> {
        let (mut parts, mut signal, mut column) = (Vec::new(), 0, 0);
        for together in widths.chunks(if fallback { 1 } else { widths.len().max(1) }) {
            let width = together.iter().sum();
            parts.push(Part {
                signals: signal..signal + together.len(),
                columns: column..column + width,
                calibrator: calibration.map(|on| Calibrator::new(on, width)).transpose()?,
            });
            (signal, column) = (signal + together.len(), column + width);
        }
        Ok(Self { parts })
    }

    /// Calibrates a row in place, and makes NaN what a model may not use. `is_usable` tells that of
    /// each signal, and `may_teach` whether a calibration may learn from the window.
    ///
    /// If nothing remains of usable signals it gives the cause, `CALIBRATING` or `NO_FEATURES`.
    pub fn prepare(
        &mut self,
        row: &mut [f64],
        is_usable: &[bool],
        times: [f64; 2],
        may_teach: bool,
    ) -> Option<Quality> {
        let mut cause = None;
        for Part { signals, columns, calibrator } in &mut self.parts {
            let values = &mut row[columns.clone()];
            if is_usable[signals.clone()].contains(&false) {
                values.fill(f64::NAN);
                continue;
            }
            cause.get_or_insert(Quality::NO_FEATURES);
            if let Some(calibrator) = calibrator.as_mut().filter(|_| has_values(values))
                && !calibrator.calibrate(values, times, may_teach)
            {
                cause = Some(Quality::CALIBRATING);
            }
        }
        cause.filter(|_| !has_values(row))
    }
}

fn has_values(row: &[f64]) -> bool {
    row.iter().any(|value| !value.is_nan())
}
