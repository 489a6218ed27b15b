//! Texture descriptors of grey images. An image is read from as many windows as it has rows.

mod bank;
mod blur;
mod codes;
mod contrast;
mod gold;
mod image;
mod lcp;
mod lpq;
mod morpho;
mod patches;
mod ring;
mod sift;
mod texture;
mod words;

pub use bank::Bank;
pub use codes::Coder;
pub use gold::Summary;
pub use image::{Regions, Shape};
pub use sift::points as sift_points;
pub use texture::Texture;
pub use words::{CodebookPlan, CodebookSet, codebook_plans};

use std::ops::RangeInclusive;

use crate::Result;
use crate::codebook::Vectors;
use crate::engine::batch::{self, WindowSource};
use crate::engine::error::check_output;
use crate::engine::options::{NanPolicy, Options};
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use gold::Gold;
use image::{Area, Image, Images, check_shape};
use patches::Patches;
use words::Words;

/// What is within this of zero counts as zero, or rounding would decide the codes of flat areas.
const EPS: f64 = 1e-9;
/// Beyond these grey values, rounding would exceed [`EPS`].
const GREYS: RangeInclusive<f64> = -1e6..=1e6;

/// What to compute of each image, made ready for images of one shape.
pub struct Descriptor<'a> {
    shape: Shape,
    kind: Kind<'a>,
}

enum Kind<'a> {
    ContrastTable,
    Texture(&'a Texture, Vec<Area>),
    DenseSift,
    Gold(Gold<'a>),
    Patches(Patches<'a>),
    Words(Words<'a>),
}

#[derive(Default)]
struct Memory {
    crop: Scratch,
    codes: codes::Memory,
    contrast: contrast::Memory,
    gold: gold::Memory,
    sift: sift::Memory,
    texture: texture::Memory,
    words: words::Memory,
}

impl<'a> Descriptor<'a> {
    /// The 256 grey levels after contrast enhancement by layered differences.
    pub fn contrast_table(shape: Shape) -> Result<Self> {
        check_shape(shape, contrast::LEAST_SIDE)?;
        Ok(Self { shape, kind: Kind::ContrastTable })
    }

    /// The texture of each region, as if that were an image of its own.
    pub fn texture(shape: Shape, texture: &'a Texture, regions: Regions) -> Result<Self> {
        let areas = regions.areas(shape);
        for (rows, columns) in &areas {
            check_shape((rows.len(), columns.len()), texture.least_side())?;
        }
        Ok(Self { shape, kind: Kind::Texture(texture, areas) })
    }

    /// 128 values at each of [`sift_points`].
    pub fn dense_sift(shape: Shape) -> Result<Self> {
        check_shape(shape, sift::LEAST_SIDE)?;
        Ok(Self { shape, kind: Kind::DenseSift })
    }

    /// One output for each summary of the Gaussians of dense SIFT. Each of `grids` gives that many
    /// cells down and across.
    pub fn gold(shape: Shape, grids: &[usize], summaries: &'a [Summary]) -> Result<Self> {
        Ok(Self { shape, kind: Kind::Gold(Gold::new(shape, grids, summaries)?) })
    }

    /// The histogram of each patch that a set of codebooks uses.
    pub fn patches(shape: Shape, texture: &'a Texture, set: CodebookSet) -> Result<Self> {
        let patches = Patches::new(shape, texture, set.has_round_patches())?;
        Ok(Self { shape, kind: Kind::Patches(patches) })
    }

    /// One output for each of [`codebook_plans`]: the share of its patches that is nearest to each
    /// of its words.
    pub fn words(
        shape: Shape,
        texture: &'a Texture,
        set: CodebookSet,
        regions: Regions,
        codebooks: &[Vectors<'a>],
    ) -> Result<Self> {
        Ok(Self { shape, kind: Kind::Words(Words::new(shape, texture, set, regions, codebooks)?) })
    }

    /// The shape of each output of one image. The whole image alone has no axis of regions.
    pub fn outputs(&self) -> Vec<Vec<usize>> {
        match &self.kind {
            Kind::ContrastTable => vec![vec![contrast::LEVELS]],
            Kind::Texture(texture, areas) if areas.len() == 1 => vec![vec![texture.values()]],
            Kind::Texture(texture, areas) => vec![vec![areas.len(), texture.values()]],
            Kind::DenseSift => vec![vec![sift_points(self.shape).count(), sift::VALUES]],
            Kind::Gold(gold) => gold.lengths().map(|length| vec![length]).collect(),
            Kind::Patches(patches) => vec![vec![patches.count(), patches.bins()]],
            Kind::Words(words) => words.lengths().map(|length| vec![length]).collect(),
        }
    }

    /// Fills each of the [outputs](Self::outputs), one image after another.
    pub fn describe(
        &self,
        rows: &dyn WindowSource,
        options: &Options,
        outputs: Vec<&mut [f64]>,
    ) -> Result<()> {
        let images = Images::new(rows, self.shape)?;
        let lengths: Vec<usize> = self.outputs().iter().map(|axes| axes.iter().product()).collect();
        check_output(&outputs, lengths.len())?;
        let mut by_image = Vec::new();
        for (out, length) in outputs.into_iter().zip(lengths) {
            check_output(out, images.count() * length)?;
            by_image.push(out.chunks_exact_mut(length));
        }
        let slots = (0..images.count())
            .map(|_| by_image.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>());
        let greys = if let Kind::ContrastTable = self.kind { contrast::GREYS } else { GREYS };
        images.for_each(greys, options, slots, |image, outputs, memory, watch| match image {
            Some(image) => self.describe_one(image, outputs, memory, watch),
            None => outputs.into_iter().try_for_each(batch::propagate),
        })
    }

    fn describe_one(
        &self,
        image: Image,
        mut outputs: Vec<&mut [f64]>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        match &self.kind {
            Kind::ContrastTable => contrast::table(image, outputs[0], &mut memory.contrast, watch),
            Kind::Texture(texture, areas) => {
                for (area, out) in areas.iter().zip(outputs[0].chunks_exact_mut(texture.values())) {
                    let region = image.crop(area, &mut memory.crop, watch)?;
                    texture.describe(region, out, &mut memory.texture, watch)?;
                }
                Ok(())
            }
            Kind::DenseSift => sift::describe(image, outputs[0], &mut memory.sift, watch),
            Kind::Gold(gold) => gold.describe(image, outputs, &mut memory.gold, watch),
            Kind::Patches(patches) => patches.describe(image, outputs[0], &mut memory.codes, watch),
            Kind::Words(words) => words.describe(image, outputs, &mut memory.words, watch),
        }
    }
}

/// Writes each image with its contrast enhanced. Missing data is an error, as a byte has no NaN.
pub fn enhance(
    rows: &dyn WindowSource,
    shape: Shape,
    options: &Options,
    out: &mut [u8],
) -> Result<()> {
    check_shape(shape, contrast::LEAST_SIDE)?;
    let images = Images::new(rows, shape)?;
    check_output(out, rows.total_len())?;
    let options = Options { nan_policy: NanPolicy::Raise, ..*options };
    let slots = out.chunks_exact_mut(shape.0 * shape.1);
    images.for_each(contrast::GREYS, &options, slots, |image, out, memory, watch| {
        image.map_or(Ok(()), |image| contrast::enhance(image, out, memory, watch))
    })
}

/// Checks the images' values as a descriptor would, and computes nothing.
pub fn validate(rows: &dyn WindowSource, shape: Shape, options: &Options) -> Result<()> {
    check_shape(shape, 1)?;
    let images = Images::new(rows, shape)?;
    images.for_each(GREYS, options, 0..images.count(), |_, _, (): &mut (), _| Ok(()))
}
