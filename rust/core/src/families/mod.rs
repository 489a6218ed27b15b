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

use self::eda::sympathetic;
use crate::engine::method::Set;
use crate::{Error, Result};

/// The table of sets: every family whose columns have names, with the type of its settings.
pub const SETS: &[Set] = &[
    Set::of::<eda::HcfSettings>(&eda::HCF),
    Set::of::<eda::ScrSettings>(&eda::SCR),
    Set::of::<catch22::Settings>(&catch22::CATCH22),
    Set::of::<catch22::Settings>(&catch22::CATCH24),
    Set::of::<sympathetic::Settings>(&sympathetic::SYMPATHETIC),
    Set::of::<sympathetic::Settings>(&sympathetic::DPHEDA),
    Set::of::<sympathetic::Settings>(&sympathetic::TVSYMP),
    Set::of::<sympathetic::Settings>(&sympathetic::MTVSYMP),
    Set::of::<sympathetic::EdaSympSettings>(&sympathetic::EDASYMP),
    Set::of::<cardiac::HrvSettings>(&cardiac::HRV),
    Set::of::<cardiac::PpgSettings>(&cardiac::PULSE),
    Set::of::<resp::Settings>(&resp::RESP),
    Set::of::<temperature::Settings>(&temperature::TEMPERATURE),
    Set::of::<motion::Settings>(&motion::MOTION),
    Set::of::<emg::Settings>(&emg::EMG),
    Set::of::<emg::Settings>(&emg::EMG_ENTROPIES),
];

/// The sets whose settings hold what was fitted, so that only a stored model has them.
const FITTED_SETS: &[Set] = &[Set::of::<bow::Settings>(&bow::BAG_OF_WORDS)];

/// The names that stand for several sets side by side.
pub const JOINED_SETS: &[(&str, &[&str])] = &[("combined", &["hcf", "sympathetic"])];

/// The set with this name.
pub fn set_named(name: &str) -> Result<&'static Set> {
    let found = SETS.iter().chain(FITTED_SETS).find(|set| set.family.name == name);
    found.ok_or_else(|| {
        let joined = JOINED_SETS.iter().map(|&(name, _)| name);
        let known: Vec<_> = SETS.iter().map(|set| set.family.name).chain(joined).collect();
        Error::parameter("a feature set", format!("one of {known:?}"), name)
    })
}

/// The sets that a name stands for: one, or several that are joined. A number after it, as in
/// `hcf#2`, lets a recipe have a set again with other settings.
pub fn sets_named(name: &str) -> Result<Vec<&'static Set>> {
    let name = name.split_once('#').map_or(name, |(name, _)| name);
    match JOINED_SETS.iter().find(|&&(joined, _)| joined == name) {
        Some((_, parts)) => parts.iter().copied().map(set_named).collect(),
        None => Ok(vec![set_named(name)?]),
    }
}
