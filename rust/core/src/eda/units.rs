//! Notices EDA that cannot be in µS.

use std::fmt;

use crate::batch::Means;

/// Why a batch is unlikely to be in µS. Its `Display` names the likely cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitDoubt {
    /// Every window's mean is above 200.
    TooLarge,
    /// Every window's mean is non-zero and below 0.001 in size.
    TooSmall,
}

impl UnitDoubt {
    pub(crate) fn from_means(means: Means) -> Option<Self> {
        if means.lowest > 200.0 {
            Some(Self::TooLarge)
        } else if means.smallest_size > 0.0 && means.largest_size < 0.001 {
            Some(Self::TooSmall)
        } else {
            None
        }
    }
}

impl fmt::Display for UnitDoubt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let cause = match self {
            Self::TooLarge => "above 200: this looks like raw ADC counts, nS or a resistance",
            Self::TooSmall => {
                "below 0.001 in size: this looks like siemens (multiply by 1e6) or centred data"
            }
        };
        write!(formatter, "EDA must be in µS, but every window's mean is {cause}")
    }
}
