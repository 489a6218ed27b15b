//! Texture descriptors of grey images. An image is a window that holds its rows one after another.

mod bank;
mod blur;
mod codes;
mod contrast;
mod lcp;
mod morpho;
mod ring;
mod sift;

pub use bank::Bank;
pub use codes::{Area, Coder};
pub use sift::points as sift_points;

use crate::engine::batch::{self, WindowSource};
use crate::engine::options::Options;
use crate::engine::watch::Watch;
use crate::{Error, Result};

/// What is within this of zero counts as zero, or rounding would decide the codes of flat areas.
const EPS: f64 = 1e-9;

/// A larger image would keep Ctrl-C waiting.
const MOST_PIXELS: usize = 1 << 21;

/// An image's height and width.
pub type Shape = (usize, usize);

#[derive(Clone, Copy)]
struct Image<'a> {
    pixels: &'a [f64],
    height: usize,
    width: usize,
}

impl<'a> Image<'a> {
    /// `len` pixels of row `y`, from column `x`.
    #[inline(always)]
    fn run(&self, y: usize, x: usize, len: usize) -> &'a [f64] {
        &self.pixels[y * self.width + x..][..len]
    }
}

/// What to compute of each image.
pub enum Descriptor {
    /// The 256 grey levels after contrast enhancement by layered differences.
    ContrastTable,
    /// A histogram of codes in each area.
    Histograms(Coder, Vec<Area>),
    /// For each ring and uniform pattern, the sums from which LCP's weights are solved.
    LcpSums,
    /// Shape measures of the image at 19 thresholds and 3 scales.
    Morpho,
    /// 128 values at each of [`sift_points`].
    DenseSift,
}

impl Descriptor {
    /// How many values an image of this shape gives.
    pub fn values(&self, shape: Shape) -> usize {
        match self {
            Self::ContrastTable => contrast::LEVELS,
            Self::Histograms(coder, areas) => coder.bins().sum::<usize>() * areas.len(),
            Self::LcpSums => lcp::VALUES,
            Self::Morpho => morpho::VALUES,
            Self::DenseSift => sift::VALUES * sift_points(shape).count(),
        }
    }

    /// Refuses a shape that it cannot describe.
    pub fn check(&self, (height, width): Shape) -> Result<()> {
        let least = match self {
            Self::ContrastTable => 5,
            Self::Histograms(coder, _) => coder.least_side(),
            Self::LcpSums => 5,
            Self::Morpho => 8,
            Self::DenseSift => sift::LEAST_SIDE,
        };
        if height.min(width) < least || height.saturating_mul(width) > MOST_PIXELS {
            let expected = format!("at least {least} pixels each way and {MOST_PIXELS} in all");
            return Err(Error::parameter(
                "a grey frame's height and width",
                expected,
                (height, width),
            ));
        }
        Ok(())
    }
}

#[derive(Default)]
struct Memory {
    codes: codes::Memory,
    contrast: contrast::Memory,
    morpho: morpho::Memory,
    sift: sift::Memory,
}

/// Writes the [`Descriptor::values`] of each image, one image after another.
pub fn describe(
    images: &dyn WindowSource,
    shape: Shape,
    descriptor: &Descriptor,
    options: &Options,
    out: &mut [f64],
) -> Result<()> {
    descriptor.check(shape)?;
    let (height, width) = shape;
    let values = descriptor.values(shape);
    let lengths = height * width..=height * width;
    batch::map_series(
        images,
        &lengths,
        |_| values,
        options,
        out,
        |window, out, memory: &mut Memory, watch: &Watch| {
            let (least, most) = match descriptor {
                Descriptor::ContrastTable => (0.0, 255.0),
                _ => (-1e6, 1e6), // Beyond that, rounding would exceed EPS.
            };
            if window.min < least || window.max > most {
                let found = [window.min, window.max];
                return Err(Error::parameter(
                    "grey values",
                    format!("from {least} to {most}"),
                    found,
                ));
            }
            let image = Image { pixels: window.samples, height, width };
            match descriptor {
                Descriptor::ContrastTable => {
                    contrast::table(image, out, &mut memory.contrast, watch)
                }
                Descriptor::Histograms(coder, areas) => {
                    coder.histograms(image, areas, out, &mut memory.codes, watch)
                }
                Descriptor::LcpSums => lcp::sums(image, out, &mut memory.codes.ring, watch),
                Descriptor::Morpho => morpho::describe(image, out, &mut memory.morpho, watch),
                Descriptor::DenseSift => sift::describe(image, out, &mut memory.sift, watch),
            }
        },
    )
    .map(drop)
}
