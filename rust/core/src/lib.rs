//! The numerics of painfeat, usable on a device without Python.
//!
//! ```
//! use painfeat_core::batch::{Options, Slices};
//! use painfeat_core::eda::{self, Detector};
//!
//! // Ten seconds of EDA in µS at 4 Hz, with one step of 0.5 µS.
//! let window: Vec<f64> = (0..40).map(|i| if i < 20 { 5.0 } else { 5.5 }).collect();
//! let columns = eda::HCF.columns(&["range", "scr_count"])?;
//! let mut row = [0.0; 2];
//! eda::hcf(&Slices(&[window]), 4.0, Detector::SLOPE, &columns, &Options::default(), &mut row)?;
//! assert_eq!(row, [0.5, 1.0]);
//! # Ok::<(), painfeat_core::Error>(())
//! ```

pub mod batch;
pub mod bow;
pub mod cardiac;
pub mod catch22;
pub mod codebook;
pub mod dsp;
pub mod eda;
pub mod emg;
mod error;
pub mod face;
pub mod feature;
pub mod fnirs;
pub mod parallel;
pub mod scratch;
pub mod simd;
pub mod stream;
pub mod watch;
pub mod window;

pub use error::{Error, Result};

/// Every family of features, for look-up by name.
pub const FAMILIES: &[&feature::Family] = &[
    &eda::HCF,
    &catch22::CATCH22,
    &catch22::CATCH24,
    &eda::sympathetic::SYMPATHETIC,
    &eda::sympathetic::EDASYMP,
    &cardiac::HRV,
    &emg::EMG,
    &emg::EMG_ENTROPIES,
];

/// The family with this name.
pub fn family(name: &str) -> Result<&'static feature::Family> {
    let found = FAMILIES.iter().find(|family| family.name == name);
    found.copied().ok_or_else(|| Error::parameter("the feature set", "a known one", name))
}
