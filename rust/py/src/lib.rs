//! The `painfeat._core` extension: conversion, errors, the GIL and signals. No numerics.

mod arrays;
mod batch;
mod bow;
mod cardiac;
mod catch22;
mod eda;
mod face;
mod fnirs;
mod stream;
mod sympathetic;
mod table;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use painfeat_core::{FAMILIES, parallel, simd};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::batch::Batch;
    #[pymodule_export]
    use crate::bow::{Segments, fit_codebook, histogram_distances, nearest_words};
    #[pymodule_export]
    use crate::cardiac::{
        emg, have_beats, hrv, hrv_from_intervals, pulses, r_peaks, transit_times,
    };
    #[pymodule_export]
    use crate::catch22::catch22;
    #[pymodule_export]
    use crate::eda::{Detector, cvxeda, decompose, hcf, scr_peaks};
    #[pymodule_export]
    use crate::face::ImageDescriptor;
    #[pymodule_export]
    use crate::fnirs::{correct_motion, low_pass, zscore};
    #[pymodule_export]
    use crate::stream::{LiveDetector, Stream};
    #[pymodule_export]
    use crate::sympathetic::{Sympathetic, edasymp};
    #[pymodule_export]
    use crate::table::{Numbers, split_table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// A column's name, unit and definition.
    type Column = (&'static str, &'static str, &'static str);

    /// Each family's name, fewest samples, shortest time and columns.
    #[pyfunction]
    fn families() -> Vec<(&'static str, usize, f64, Vec<Column>)> {
        let describe = |family: &&painfeat_core::feature::Family| {
            let columns = family.features.iter().map(|f| (f.name, f.unit, f.definition));
            (family.name, *family.samples.start(), *family.seconds.start(), columns.collect())
        };
        FAMILIES.iter().map(describe).collect()
    }

    /// The threads that `n_jobs` stands for.
    #[pyfunction]
    fn thread_count(n_jobs: isize) -> PyResult<usize> {
        parallel::thread_count(n_jobs, usize::MAX).map_err(crate::batch::to_python)
    }

    /// The instruction set in use.
    #[pyfunction]
    fn simd_level() -> PyResult<&'static str> {
        simd::level_name().map_err(crate::batch::to_python)
    }

    /// The values that `PAINFEAT_SIMD` may take on this CPU, best first.
    #[pyfunction]
    fn simd_levels() -> Vec<&'static str> {
        simd::level_names()
    }
}
