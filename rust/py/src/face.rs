//! The image descriptors.

use std::ops::Range;

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray3, PyUntypedArrayMethods};
use painfeat_core::Error;
use painfeat_core::engine::batch::WindowSource;
use painfeat_core::engine::options::Options;
use painfeat_core::families::face::{
    self, Bank, CodebookSet, Coder, Descriptor, Regions, Shape, Summary,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PySlice};

use crate::batch::{Batch, to_python};
use crate::bow::{Matrix, vectors};

type Array<'py> = Bound<'py, PyAny>;

/// Gives the choice that `name` stands for. It may be any object that a user gave.
fn one_of<T: Copy>(parameter: &str, name: &Bound<PyAny>, choices: [(&str, T); 2]) -> PyResult<T> {
    let text = name.extract::<String>().unwrap_or_default();
    if let Some(&(_, choice)) = choices.iter().find(|(known, _)| *known == text) {
        return Ok(choice);
    }
    let names = PyList::new(name.py(), choices.map(|(known, _)| known))?;
    Err(PyValueError::new_err(format!("{parameter} must be one of {names}, got {name:?}")))
}

fn regions_named(name: &Bound<PyAny>) -> PyResult<Regions> {
    one_of("regions", name, [("whole", Regions::Whole), ("five", Regions::Five)])
}

fn codebooks_named(name: &Bound<PyAny>) -> PyResult<CodebookSet> {
    one_of("codebooks", name, [("cheap", CodebookSet::Cheap), ("full", CodebookSet::Full)])
}

/// A way to describe an image's texture.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Texture(face::Texture);

#[pymethods]
impl Texture {
    /// Only BSIF uses the `filters`, which are in C order, and only LTP the `threshold`.
    #[new]
    #[pyo3(signature = (name, filters=None, threshold=0.0))]
    fn new(name: &str, filters: Option<PyReadonlyArray3<f64>>, threshold: f64) -> PyResult<Self> {
        use face::Texture::{Codes, Lcp, Morpho};
        Ok(Self(match (name, filters) {
            ("lbp", _) => Codes(Coder::Lbp),
            ("ltp", _) => Codes(Coder::Ltp(threshold)),
            ("lpq", _) => Codes(Coder::lpq()),
            ("riclbp", _) => Codes(Coder::Riclbp),
            ("lcp", _) => Lcp,
            ("morpho", _) => Morpho,
            ("bsif", Some(filters)) => {
                let bank = Bank::new(filters.as_slice()?, filters.shape()[2], true);
                Codes(Coder::Banks(vec![bank.map_err(to_python)?]))
            }
            _ => return Err(PyValueError::new_err(format!("there is no texture {name:?}"))),
        }))
    }
}

/// Grey frames, and how to run a descriptor on them. Each result has the frames' leading axes.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Images {
    rows: Py<Batch>,
    leading_axes: Vec<usize>,
    shape: Shape,
}

#[pymethods]
impl Images {
    /// The batch's windows are the frames' rows.
    #[new]
    fn new(rows: Py<Batch>, leading_axes: Vec<usize>, shape: Shape) -> Self {
        Self { rows, leading_axes, shape }
    }

    /// Checks the frames' values, and computes nothing.
    fn validate(&self, py: Python) -> PyResult<()> {
        self.run(py, |rows, options| face::validate(rows, self.shape, options))
    }

    fn enhanced<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let array = self.empty(py, &[self.shape.0, self.shape.1], "uint8")?;
        let mut flat = flat::<u8>(&array)?.readwrite();
        let out = flat.as_slice_mut()?;
        self.run(py, |rows, options| face::enhance(rows, self.shape, options, out))?;
        Ok(array)
    }

    fn contrast_table<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Ok(self.describe(py, Descriptor::contrast_table(self.shape))?.remove(0))
    }

    fn texture<'py>(
        &self,
        py: Python<'py>,
        texture: &Texture,
        regions: &Bound<PyAny>,
    ) -> PyResult<Array<'py>> {
        let descriptor = Descriptor::texture(self.shape, &texture.0, regions_named(regions)?);
        Ok(self.describe(py, descriptor)?.remove(0))
    }

    fn dense_sift<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Ok(self.describe(py, Descriptor::dense_sift(self.shape))?.remove(0))
    }

    /// Gives an array for each summary: GOLD's vector for `None`, or else a texture of the cells.
    fn gold<'py>(
        &self,
        py: Python<'py>,
        grids: Vec<usize>,
        summaries: Vec<Option<PyRef<Texture>>>,
    ) -> PyResult<Vec<Array<'py>>> {
        let summary = |texture: Option<PyRef<Texture>>| {
            texture.map_or(Summary::Vector, |texture| Summary::Texture(texture.0.clone()))
        };
        let summaries: Vec<_> = summaries.into_iter().map(summary).collect();
        self.describe(py, Descriptor::gold(self.shape, &grids, &summaries))
    }

    fn patch_histograms<'py>(
        &self,
        py: Python<'py>,
        texture: &Texture,
        codebooks: &Bound<PyAny>,
    ) -> PyResult<Array<'py>> {
        let descriptor = Descriptor::patches(self.shape, &texture.0, codebooks_named(codebooks)?);
        Ok(self.describe(py, descriptor)?.remove(0))
    }

    /// Gives an array for each codebook's `words`.
    fn word_histograms<'py>(
        &self,
        py: Python<'py>,
        texture: &Texture,
        words: Vec<Matrix>,
        codebooks: &Bound<PyAny>,
        regions: &Bound<PyAny>,
    ) -> PyResult<Vec<Array<'py>>> {
        let (set, regions) = (codebooks_named(codebooks)?, regions_named(regions)?);
        let words = words.iter().map(|words| vectors("codebook", words));
        let words = words.collect::<PyResult<Vec<_>>>()?;
        self.describe(py, Descriptor::words(self.shape, &texture.0, set, regions, &words))
    }
}

impl Images {
    fn describe<'py>(
        &self,
        py: Python<'py>,
        descriptor: painfeat_core::Result<Descriptor>,
    ) -> PyResult<Vec<Array<'py>>> {
        let descriptor = descriptor.map_err(to_python)?;
        let (mut arrays, mut flats) = (Vec::new(), Vec::new());
        for axes in descriptor.outputs() {
            let array = self.empty(py, &axes, "float64")?;
            flats.push(flat::<f64>(&array)?.readwrite());
            arrays.push(array);
        }
        let outputs = flats.iter_mut().map(|flat| flat.as_slice_mut()).collect::<Result<_, _>>()?;
        self.run(py, |rows, options| descriptor.describe(rows, options, outputs))?;
        Ok(arrays)
    }

    /// NumPy makes the room, as it reports a lack of memory and uses large pages.
    fn empty<'py>(&self, py: Python<'py>, axes: &[usize], dtype: &str) -> PyResult<Array<'py>> {
        py.import("numpy")?.call_method1("empty", ([&self.leading_axes, axes].concat(), dtype))
    }

    fn run(
        &self,
        py: Python,
        call: impl FnOnce(&dyn WindowSource, &Options) -> painfeat_core::Result<()> + Send,
    ) -> PyResult<()> {
        self.rows.get().run(py, |rows, options| {
            call(rows, options).map_err(|error| match error {
                Error::NotFinite { window, .. } => Error::Unfit(format!(
                    "frame {window} has NaN or infinity; nan_policy=\"propagate\" gives NaN for \
                     such frames"
                )),
                other => other,
            })
        })
    }
}

fn flat<'py, T: numpy::Element>(array: &Array<'py>) -> PyResult<Bound<'py, PyArray1<T>>> {
    Ok(array.call_method0("ravel")?.cast_into()?)
}

/// How a codebook of bag-of-features is made.
#[pyclass(frozen, get_all, module = "painfeat._core")]
pub struct CodebookPlan {
    name: String,
    /// Indices into what `Images.patch_histograms` gives.
    patches: Py<PyArray1<usize>>,
    kept_variance: f64,
}

#[pyfunction]
pub fn codebook_plans(
    py: Python,
    shape: Shape,
    codebooks: &Bound<PyAny>,
    regions: &Bound<PyAny>,
) -> PyResult<Vec<CodebookPlan>> {
    let plans = face::codebook_plans(shape, codebooks_named(codebooks)?, regions_named(regions)?);
    let convert = |plan: face::CodebookPlan| CodebookPlan {
        name: plan.name,
        patches: PyArray1::from_vec(py, plan.patches).unbind(),
        kept_variance: plan.kept_variance,
    };
    Ok(plans.map_err(to_python)?.into_iter().map(convert).collect())
}

/// Gives each region's name, with the slices of its rows and its columns.
#[pyfunction]
pub fn image_regions<'py>(
    py: Python<'py>,
    shape: Shape,
    regions: &Bound<PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let slice = |range: Range<usize>| PySlice::new(py, range.start as isize, range.end as isize, 1);
    let areas = regions_named(regions)?.areas(shape).into_iter();
    let slices = areas.map(|(rows, columns)| (slice(rows), slice(columns)));
    Regions::NAMES.into_iter().zip(slices).into_py_dict(py)
}

/// Gives the row and the column of each dense SIFT point.
#[pyfunction]
pub fn sift_points(shape: Shape) -> PyResult<Vec<(usize, usize)>> {
    Descriptor::dense_sift(shape).map_err(to_python)?;
    Ok(face::sift_points(shape).collect())
}
