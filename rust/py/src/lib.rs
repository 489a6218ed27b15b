//! The `painfeat._core` extension: conversion, errors, the GIL and signals. No numerics.

mod acceleration;
mod arrays;
mod autonomic;
mod batch;
mod bow;
mod cardiac;
mod declared;
mod eda;
mod face;
mod fnirs;
mod grid;
mod live_eda;
mod live_rows;
mod plan;
mod processor;
mod resample;
mod responses;
mod table;
mod words;

use pyo3::prelude::*;

// Reading NumPy's arrays and the environment is safe only under the GIL.
#[pymodule(gil_used = true)]
mod _core {
    use painfeat_core::engine::{parallel, simd};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::acceleration::Acceleration;
    #[pymodule_export]
    use crate::autonomic::{Autonomic, AutonomicSurvey};
    #[pymodule_export]
    use crate::batch::Batch;
    #[pymodule_export]
    use crate::bow::{Segments, fit_codebook, histogram_distances, nearest_words};
    #[pymodule_export]
    use crate::cardiac::{beats, hrv_from_intervals, transit_times};
    #[pymodule_export]
    use crate::declared::{Family, constants, families, gravity_in};
    #[pymodule_export]
    use crate::eda::{Detector, cvxeda, decompose, scr_peaks};
    #[pymodule_export]
    use crate::face::{CodebookPlan, Images, Texture, codebook_plans, image_regions, sift_points};
    #[pymodule_export]
    use crate::fnirs::{correct_motion, low_pass, zscore};
    #[pymodule_export]
    use crate::grid::{Cuts, Grid};
    #[pymodule_export]
    use crate::live_eda::{LiveDetector, LiveMarker};
    #[pymodule_export]
    use crate::live_rows::{Session, Stream, are_within, calibrate};
    #[pymodule_export]
    use crate::plan::Plan;
    #[pymodule_export]
    use crate::processor::{Processor, Rows, Survey, model_rate};
    #[pymodule_export]
    use crate::resample::Resampler;
    #[pymodule_export]
    use crate::responses::{eda_artefacts, event_responses};
    #[pymodule_export]
    use crate::table::{Columns, Counter, GapFinder, Numbers, clock_knots, csv_rows, split_table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The threads that `n_jobs` stands for.
    #[pyfunction]
    fn thread_count(n_jobs: isize) -> PyResult<usize> {
        parallel::thread_count(n_jobs, usize::MAX).map_err(crate::batch::to_python)
    }

    /// Give the name of the instruction set in use, such as ``"avx2"``.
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
