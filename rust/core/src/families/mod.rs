//! The methods, by the kind of signal that they are for. No family uses another.

pub mod bow;
pub mod cardiac;
pub mod catch22;
pub mod eda;
pub mod emg;
pub mod face;
pub mod fnirs;
pub mod motion;
pub mod resp;
pub mod temperature;

use crate::engine::feature::Family;
use crate::{Error, Result};

/// Every family whose columns have names.
pub const FAMILIES: &[&Family] = &[
    &eda::HCF,
    &eda::SCR,
    &catch22::CATCH22,
    &catch22::CATCH24,
    &eda::sympathetic::SYMPATHETIC,
    &eda::sympathetic::DPHEDA,
    &eda::sympathetic::TVSYMP,
    &eda::sympathetic::MTVSYMP,
    &eda::sympathetic::EDASYMP,
    &cardiac::HRV,
    &cardiac::PULSE,
    &resp::RESP,
    &temperature::TEMPERATURE,
    &motion::MOTION,
    &emg::EMG,
    &emg::EMG_ENTROPIES,
];

/// The family with this name.
pub fn named(name: &str) -> Result<&'static Family> {
    let found = FAMILIES.iter().find(|family| family.name == name);
    found.copied().ok_or_else(|| Error::parameter("the feature set", "a known one", name))
}
