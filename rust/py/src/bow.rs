//! Bag-of-words, codebooks and histogram distances. Matrices arrive in C order.

use std::num::NonZeroUsize;

use numpy::{PyArray1, PyReadonlyArray2, PyReadwriteArray1, PyUntypedArrayMethods};
use painfeat_core::codebook::{self, Codebook, Training, Vectors};
use painfeat_core::engine::parallel::thread_count;
use painfeat_core::families::bow::{self, Metric, Pooling};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::{Batch, run_detached, to_python};

pub type Matrix<'py> = PyReadonlyArray2<'py, f64>;
type Array<'py, T = f64> = Bound<'py, PyArray1<T>>;

pub fn vectors<'a>(name: &'static str, matrix: &'a Matrix) -> PyResult<Vectors<'a>> {
    // `as_slice` would also take a matrix in Fortran order, and scramble its rows.
    if !matrix.is_c_contiguous() {
        return Err(PyValueError::new_err(format!("{name} must be in C order")));
    }
    Vectors::new(name, matrix.as_slice()?, matrix.shape()[1]).map_err(to_python)
}

/// The threads for comparing `values` values with each of `others`.
fn threads(n_jobs: isize, values: usize, others: usize) -> PyResult<usize> {
    /// About this many comparisons cost as much as one sample costs an extractor.
    const PER_SAMPLE: usize = 64;
    thread_count(n_jobs, values.saturating_mul(others) / PER_SAMPLE).map_err(to_python)
}

/// Sliding segments of a series.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Segments(bow::Segments);

#[pymethods]
impl Segments {
    #[new]
    fn new(length: usize, step: usize) -> PyResult<Self> {
        bow::Segments::new(length, step).map(Self).map_err(to_python)
    }

    /// The number of segments in `samples` samples, and of values in a descriptor.
    fn shape(&self, samples: usize) -> (usize, usize) {
        (self.0.count(samples), self.0.dims())
    }

    /// Writes every descriptor, one after another.
    fn describe(&self, py: Python, batch: &Batch, mut out: PyReadwriteArray1<f64>) -> PyResult<()> {
        let out = out.as_slice_mut()?;
        batch.run(py, |series, options| bow::descriptors(series, self.0, options, out))
    }

    /// Gives up to `most` descriptors, one after another.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        batch: &Batch,
        most: usize,
        seed: u64,
    ) -> PyResult<Array<'py>> {
        let drawn = batch.run(py, |series, options| {
            bow::sample_descriptors(series, self.0, most, seed, options)
        })?;
        Ok(PyArray1::from_vec(py, drawn))
    }

    /// Writes one histogram for every `series_per_row` series.
    fn histograms(
        &self,
        py: Python,
        batch: &Batch,
        codebook: Matrix,
        series_per_row: NonZeroUsize,
        normalise: bool,
        mut out: PyReadwriteArray1<f64>,
    ) -> PyResult<()> {
        let words = vectors("codebook", &codebook)?;
        let out = out.as_slice_mut()?;
        let pooling = Pooling { series_per_row, normalise };
        batch.run(py, |series, options| {
            bow::histograms(series, self.0, words, pooling, options, out)
        })
    }
}

/// Gives the words, one after another, their inertia and the number of iterations.
#[pyfunction]
pub fn fit_codebook<'py>(
    py: Python<'py>,
    points: Matrix,
    n_words: usize,
    max_iter: usize,
    seed: u64,
    init: Option<Matrix>,
    n_jobs: isize,
) -> PyResult<(Array<'py>, f64, usize)> {
    let init = init.as_ref().map(|init| vectors("init", init)).transpose()?;
    let threads = threads(n_jobs, points.len(), n_words)?;
    let points = vectors("descriptors", &points)?;
    let training = Training { n_words, max_iter, seed, init };
    let fit = run_detached(py, threads, |options| codebook::fit(points, &training, options))?
        .map_err(to_python)?;
    Ok((PyArray1::from_vec(py, fit.words), fit.inertia, fit.iterations))
}

/// Gives the index of each point's nearest word.
#[pyfunction]
pub fn nearest_words<'py>(
    py: Python<'py>,
    points: Matrix,
    codebook: Matrix,
    n_jobs: isize,
) -> PyResult<Array<'py, i64>> {
    let threads = threads(n_jobs, points.len(), codebook.shape()[0])?;
    let (points, words) = (vectors("descriptors", &points)?, vectors("codebook", &codebook)?);
    let matches = run_detached(py, threads, |options| {
        Codebook::new(words, points.count())?.nearest(points, options)
    })?
    .map_err(to_python)?;
    Ok(PyArray1::from_iter(py, matches.iter().map(|found| found.word as i64)))
}

/// Writes the distance of each row of `rows` from each row of `columns`.
#[pyfunction]
pub fn histogram_distances(
    py: Python,
    rows: Matrix,
    columns: Matrix,
    metric: &str,
    n_jobs: isize,
    mut out: PyReadwriteArray1<f64>,
) -> PyResult<()> {
    let metric = match metric {
        "euclidean" => Metric::Euclidean,
        "chi_squared" => Metric::ChiSquared,
        "jensen_shannon" => Metric::JensenShannon,
        "intersection" => Metric::Intersection,
        _ => return Err(PyValueError::new_err(format!("unknown metric {metric:?}"))),
    };
    let threads = threads(n_jobs, rows.len(), 8 * columns.shape()[0])?;
    let out = out.as_slice_mut()?;
    let (rows, columns) = (vectors("histograms", &rows)?, vectors("histograms", &columns)?);
    run_detached(py, threads, |options| bow::distances(rows, columns, metric, options, out))?
        .map_err(to_python)
}
