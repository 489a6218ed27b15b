//! The image descriptors.

use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use painfeat_core::families::face::{self, Bank, Coder, Descriptor, Shape};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::{Batch, to_python};

/// A descriptor, ready for images of one shape.
#[pyclass(frozen, module = "painfeat._core")]
pub struct ImageDescriptor(Descriptor, Shape);

#[pymethods]
impl ImageDescriptor {
    /// Histograms are counted in `areas`: a first row and column, and one past the last of each.
    /// `banks` holds each bank's weights and side, for LPQ and BSIF.
    #[new]
    fn new(
        name: &str,
        shape: Shape,
        areas: Vec<[usize; 4]>,
        threshold: f64,
        banks: Vec<(PyReadonlyArray1<f64>, usize)>,
    ) -> PyResult<Self> {
        let areas = areas
            .into_iter()
            .map(|[top, left, bottom, right]| (top..bottom, left..right))
            .collect();
        let bank = |(weights, side): &(PyReadonlyArray1<f64>, usize)| {
            Bank::new(weights.as_slice()?, *side, name == "bsif").map_err(to_python)
        };
        let descriptor = match name {
            "contrast" => Descriptor::ContrastTable,
            "lcp" => Descriptor::LcpSums,
            "morpho" => Descriptor::Morpho,
            "sift" => Descriptor::DenseSift,
            "lbp" => Descriptor::Histograms(Coder::Lbp, areas),
            "ltp" => Descriptor::Histograms(Coder::Ltp(threshold), areas),
            "riclbp" => Descriptor::Histograms(Coder::Riclbp, areas),
            "lpq" | "bsif" => Descriptor::Histograms(
                Coder::Banks(banks.iter().map(bank).collect::<PyResult<_>>()?),
                areas,
            ),
            _ => return Err(PyValueError::new_err(format!("there is no descriptor {name:?}"))),
        };
        descriptor.check(shape).map_err(to_python)?;
        Ok(Self(descriptor, shape))
    }

    /// How many values an image gives.
    #[getter]
    fn values(&self) -> usize {
        self.0.values(self.1)
    }

    /// Writes each image's values, one image after another.
    fn describe(&self, py: Python, batch: &Batch, mut out: PyReadwriteArray1<f64>) -> PyResult<()> {
        let out = out.as_slice_mut()?;
        batch.run(py, |images, options| face::describe(images, self.1, &self.0, options, out))
    }

    /// The row and the column of each dense SIFT point.
    fn sift_points(&self) -> Vec<(usize, usize)> {
        face::sift_points(self.1).collect()
    }
}
