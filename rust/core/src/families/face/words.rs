//! Bag-of-features: codebooks for each patch size and region, and the histograms of their words.

use super::image::{Area, Image, Regions, Shape};
use super::patches::{self, Patches};
use super::{Texture, codes};
use crate::codebook::{Codebook, Match, Searcher, Vectors};
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::{Error, Result};

/// Patches are matched in groups that stay in the cache.
const GROUP: usize = 48;

/// The codebooks that each patch size and region has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodebookSet {
    /// One, of square patches.
    Cheap,
    /// Two finer ones, which differ by their random samples; that one; and one of round patches.
    Full,
}

struct Variant {
    suffix: &'static str,
    kept_variance: f64,
    is_round: bool,
}

const PLAIN: Variant = Variant { suffix: "", kept_variance: 0.98, is_round: false };
const FINE: Variant = Variant { suffix: "_fine", kept_variance: 0.999, ..PLAIN };
const SECOND_FINE: Variant = Variant { suffix: "_fine2", ..FINE };
const ROUND: Variant = Variant { suffix: "_round", is_round: true, ..PLAIN };

impl CodebookSet {
    fn variants(self) -> &'static [Variant] {
        match self {
            Self::Cheap => &[PLAIN],
            Self::Full => &[FINE, SECOND_FINE, PLAIN, ROUND],
        }
    }

    pub(super) fn has_round_patches(self) -> bool {
        self.variants().iter().any(|variant| variant.is_round)
    }
}

/// How a codebook is made.
#[derive(Clone, Debug)]
pub struct CodebookPlan {
    /// Its region, size and variant, such as `top_left__patch8_round`.
    pub name: String,
    /// The patches that lie wholly inside its region, by their place among all.
    pub patches: Vec<usize>,
    /// The share of their variance that its PCA keeps.
    pub kept_variance: f64,
}

/// Plans a set's codebooks: each region of the small patches, then of the large ones.
pub fn codebook_plans(
    shape: Shape,
    set: CodebookSet,
    regions: Regions,
) -> Result<Vec<CodebookPlan>> {
    let mut sizes = Vec::new();
    for share in patches::SHARES {
        sizes.push((share, patches::squares(shape, share)?));
    }
    let n_squares: usize = sizes.iter().map(|(_, squares)| squares.len()).sum();
    let mut plans = Vec::new();
    let mut first_square = 0;
    for (share, squares) in sizes {
        for (region, area) in Regions::NAMES.iter().zip(regions.areas(shape)) {
            let inside = (0..squares.len()).filter(|&index| contains(&area, &squares[index]));
            for variant in set.variants() {
                let first = if variant.is_round { n_squares + first_square } else { first_square };
                plans.push(CodebookPlan {
                    name: format!("{region}__patch{:.0}{}", 100.0 * share, variant.suffix),
                    patches: inside.clone().map(|index| first + index).collect(),
                    kept_variance: variant.kept_variance,
                });
            }
        }
        first_square += squares.len();
    }
    Ok(plans)
}

fn contains(outer: &Area, inner: &Area) -> bool {
    let axes = [(&outer.0, &inner.0), (&outer.1, &inner.1)];
    axes.iter().all(|(outer, inner)| outer.start <= inner.start && inner.end <= outer.end)
}

/// Fitted codebooks, each with its plan.
pub(super) struct Words<'a> {
    patches: Patches<'a>,
    codebooks: Vec<(CodebookPlan, Codebook)>,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    codes: codes::Memory,
    histograms: Scratch,
    group: Vec<f64>,
    searcher: Searcher,
}

impl<'a> Words<'a> {
    pub(super) fn new(
        shape: Shape,
        texture: &'a Texture,
        set: CodebookSet,
        regions: Regions,
        words: &[Vectors],
    ) -> Result<Self> {
        let patches = Patches::new(shape, texture, set.has_round_patches())?;
        let plans = codebook_plans(shape, set, regions)?;
        if plans.len() != words.len() {
            return Err(Error::parameter("the codebooks", plans.len().to_string(), words.len()));
        }
        let mut codebooks = Vec::new();
        for (plan, &words) in plans.into_iter().zip(words) {
            let codebook = Codebook::new(words, plan.patches.len())?;
            codebook.check_dims(patches.bins())?;
            codebooks.push((plan, codebook));
        }
        Ok(Self { patches, codebooks })
    }

    /// Each codebook's number of words.
    pub(super) fn lengths(&self) -> impl Iterator<Item = usize> {
        self.codebooks.iter().map(|(_, codebook)| codebook.count())
    }

    /// Writes, for each codebook, the share of its patches that is nearest to each word.
    pub(super) fn describe(
        &self,
        image: Image,
        outputs: Vec<&mut [f64]>,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let bins = self.patches.bins();
        let histograms = memory.histograms.take(self.patches.count() * bins, watch)?;
        self.patches.describe(image, histograms, &mut memory.codes, watch)?;
        for ((plan, codebook), shares) in self.codebooks.iter().zip(outputs) {
            shares.fill(0.0);
            for group in plan.patches.chunks(GROUP) {
                memory.group.clear();
                for patch in group {
                    memory.group.extend(&histograms[patch * bins..][..bins]);
                }
                let matches = &mut [Match::default(); GROUP][..group.len()];
                memory.searcher.find(codebook, &memory.group, matches, watch)?;
                matches.iter().for_each(|found| shares[found.word] += 1.0);
            }
            shares.iter_mut().for_each(|count| *count /= plan.patches.len() as f64);
        }
        Ok(())
    }
}
