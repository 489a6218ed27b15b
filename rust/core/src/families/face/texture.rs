//! The descriptors that sum up a whole image in a few hundred values.

use super::image::Image;
use super::{Coder, codes, lcp, morpho};
use crate::Result;
use crate::engine::watch::Watch;

/// A way to describe an image's texture.
#[derive(Clone)]
pub enum Texture {
    /// Histograms of the pixels' codes.
    Codes(Coder),
    /// Local configuration patterns.
    Lcp,
    /// Shape measures of the image at 19 thresholds and 3 scales.
    Morpho,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    codes: codes::Memory,
    lcp: lcp::Memory,
    morpho: morpho::Memory,
}

impl Texture {
    /// How many values an image gives.
    pub(super) fn values(&self) -> usize {
        match self {
            Self::Codes(coder) => coder.bins().sum(),
            Self::Lcp => lcp::VALUES,
            Self::Morpho => morpho::VALUES,
        }
    }

    pub(super) fn least_side(&self) -> usize {
        match self {
            Self::Codes(coder) => coder.least_side(),
            Self::Lcp => 5,
            Self::Morpho => 8,
        }
    }

    pub(super) fn describe(
        &self,
        image: Image,
        out: &mut [f64],
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        match self {
            Self::Codes(coder) => {
                let whole = vec![(0..image.height, 0..image.width)];
                coder.histograms(image, &[whole], out, &mut memory.codes, watch)
            }
            Self::Lcp => lcp::describe(image, out, &mut memory.lcp, watch),
            Self::Morpho => morpho::describe(image, out, &mut memory.morpho, watch),
        }
    }
}
