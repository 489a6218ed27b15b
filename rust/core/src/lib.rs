//! The numerics of painfeat, usable on a device without Python.
//!
//! ```
//! use painfeat_core::engine::batch::{self, Slices};
//! use painfeat_core::engine::options::Options;
//! use painfeat_core::families::eda::{self, Detector, HCF};
//!
//! // Ten seconds of EDA in µS at 4 Hz, with one step of 0.5 µS.
//! let window: Vec<f64> = (0..40).map(|i| if i < 20 { 5.0 } else { 5.5 }).collect();
//! let extractor = eda::hcf(4.0, Detector::SLOPE, HCF.columns(&["range", "scr_count"])?)?;
//! let mut row = [0.0; 2];
//! batch::extract(&Slices(&[window]), &extractor, &Options::default(), &mut row)?;
//! assert_eq!(row, [0.5, 1.0]);
//! # Ok::<(), painfeat_core::Error>(())
//! ```
//!
//! The layers are `engine` < `dsp` < `codebook` < `families`. Each uses only those before it.

pub mod codebook;
pub mod dsp;
pub mod engine;
pub mod families;

pub use engine::error::{Error, Result};
