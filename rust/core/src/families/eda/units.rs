//! Notices EDA that cannot be in µS.

use crate::engine::feature::Means;

const TOO_LARGE: &str = "EDA must be in µS, but every window's mean is above 200: this looks like \
    raw ADC counts, nS or a resistance";
pub(super) const TOO_SMALL: &str = "EDA must be in µS, but every window's mean is below 0.001 in \
    size: this looks like siemens (multiply by 1e6) or centred data";

/// Why windows with these means are unlikely to be in µS.
pub(super) fn wrong_unit(means: Means) -> Option<&'static str> {
    if means.lowest > 200.0 {
        Some(TOO_LARGE)
    } else if means.smallest_size > 0.0 && means.largest_size < 0.001 {
        Some(TOO_SMALL)
    } else {
        None
    }
}
