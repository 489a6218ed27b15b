//! The patches of bag-of-features: where they lie, and the histograms of their codes.

use super::Texture;
use super::codes::{self, Coder, Patch};
use super::image::{Area, Image, Shape, check_shape};
use crate::engine::watch::Watch;
use crate::{Error, Result};

/// The two sizes of patch, as shares of the image's sides.
pub(super) const SHARES: [f64; 2] = [0.08, 0.12];
const LEAST_SIDE: usize = 64;

/// The patches of one size, row by row. Each overlaps its neighbours by half.
pub(super) fn squares((height, width): Shape, share: f64) -> Result<Vec<Area>> {
    if height.min(width) < LEAST_SIDE {
        return Err(Error::Unfit(format!(
            "bag-of-features needs {LEAST_SIDE} pixels each way, got {height} × {width}"
        )));
    }
    check_shape((height, width), LEAST_SIDE)?;
    let [tall, wide] = [height, width].map(|side| (share * side as f64).round_ties_even() as usize);
    let step = tall.min(wide) / 2;
    let row = |y: usize| (0..=width - wide).step_by(step).map(move |x| (y..y + tall, x..x + wide));
    Ok((0..=height - tall).step_by(step).flat_map(row).collect())
}

/// The pixels whose centres lie in an area's inscribed ellipse, as one strip for each row.
fn ellipse((rows, columns): &Area) -> Patch {
    // From −1 at one edge to 1 at the other.
    let centre = |pixel: usize, side: usize| ((2 * pixel + 1) as f64 - side as f64) / side as f64;
    let strip = |y: usize| {
        let down = centre(y - rows.start, rows.len());
        let is_outside = |&x: &usize| down.powi(2) + centre(x, columns.len()).powi(2) > 1.0;
        let inset = (0..columns.len() / 2).take_while(is_outside).count();
        (y..y + 1, columns.start + inset..columns.end - inset)
    };
    rows.clone().map(strip).collect()
}

/// The squares of each size and then, if they are wanted, the ellipses in them.
pub(super) struct Patches<'a> {
    coder: &'a Coder,
    patches: Vec<Patch>,
}

impl<'a> Patches<'a> {
    pub(super) fn new(shape: Shape, texture: &'a Texture, with_round: bool) -> Result<Self> {
        let Texture::Codes(coder) = texture else {
            return Err(Error::Unfit("only a histogram of codes describes a patch".into()));
        };
        let mut areas = Vec::new();
        for share in SHARES {
            areas.extend(squares(shape, share)?);
        }
        check_shape(shape, coder.least_side())?;
        let mut patches: Vec<Patch> = areas.iter().map(|area| vec![area.clone()]).collect();
        if with_round {
            patches.extend(areas.iter().map(ellipse));
        }
        Ok(Self { coder, patches })
    }

    pub(super) fn count(&self) -> usize {
        self.patches.len()
    }

    /// The length of a patch's histogram.
    pub(super) fn bins(&self) -> usize {
        self.coder.bins().sum()
    }

    pub(super) fn describe(
        &self,
        image: Image,
        out: &mut [f64],
        memory: &mut codes::Memory,
        watch: &Watch,
    ) -> Result<()> {
        self.coder.histograms(image, &self.patches, out, memory, watch)
    }
}
