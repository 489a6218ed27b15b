//! The `painfeat._core` extension: conversion, errors, the GIL and signals. No numerics.

mod acceleration;
mod arrays;
mod autonomic;
mod batch;
mod bench;
mod bow;
mod cache;
mod calls;
mod cardiac;
mod clock;
mod declared;
mod eda;
mod face;
mod fnirs;
mod grid;
mod live_eda;
mod live_rows;
mod model;
mod plan;
mod processor;
mod reading;
mod resample;
mod structured;
mod table;
mod warnings;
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
    use crate::bench::{Bench, model_report, peak_megabytes, synthetic_loop, synthetic_words};
    #[pymodule_export]
    use crate::bow::{Segments, fit_codebook, histogram_distances, nearest_words};
    #[pymodule_export]
    use crate::cache::Cache;
    #[pymodule_export]
    use crate::calls::{feature_table, repeat_call};
    #[pymodule_export]
    use crate::cardiac::{
        TransitMarks, check_intervals, hrv_from_intervals, pulses, r_peaks, transit_times,
    };
    #[pymodule_export]
    use crate::clock::{
        SampleGrid, Timing, beat_intervals, changes_rarely, even_rate, events_of_channel,
        grid_of_arrivals, timing_of,
    };
    #[pymodule_export]
    use crate::declared::{SetFacts, constants, gravity_in};
    #[pymodule_export]
    use crate::eda::{CvxEda, Thresholds, decompose, eda_artefacts, event_responses, scr_peaks};
    #[pymodule_export]
    use crate::face::{CodebookPlan, Images, Texture, codebook_plans, image_regions, sift_points};
    #[pymodule_export]
    use crate::fnirs::{correct_motion, low_pass, zscore};
    #[pymodule_export]
    use crate::grid::{Cuts, Grid};
    #[pymodule_export]
    use crate::live_eda::{LiveDetector, LiveMask};
    #[pymodule_export]
    use crate::live_rows::{Stream, are_within, is_ready_to_push, prepare_rows};
    #[pymodule_export]
    use crate::model::{
        ModelSignal, ModelStream, are_of_state, joined_quality, open_model, quality_names,
        revision_when_trained_on, sealed, side_by_side, takes_extra_axes,
    };
    #[pymodule_export]
    use crate::plan::Plan;
    #[pymodule_export]
    use crate::processor::{Processor, Rows, Survey};
    #[pymodule_export]
    use crate::reading::formats::{
        HitachiLight, e4_part_by_rate, rate_of_interval, read_e4_parts, read_hitachi_tables,
        read_hrm, read_opensignals_groups, read_plain_file, read_text_file, text_format,
    };
    #[pymodule_export]
    use crate::reading::label_times::{parse_label_time, place_spans, rows_touching};
    #[pymodule_export]
    use crate::reading::like_tables::measure_like_tables;
    #[pymodule_export]
    use crate::reading::lines::{LineReader, require_like};
    #[pymodule_export]
    use crate::reading::names::{
        cells_of, distinct, is_meant_by, is_time_unit, kind_of, listed, may_title_people,
        name_and_unit, names_intervals, rejoined, resolve, resolve_all, split_names,
        standard_spelling, time_unit, titles_marks, titles_subjects, to_standard_unit,
    };
    #[pymodule_export]
    use crate::reading::options::{
        column_option, comparable_title, new_names, role_of, stated_rate, time_column,
        wanted_channels, with_value,
    };
    #[pymodule_export]
    use crate::reading::subjects::{
        ambiguity_of, in_time_order, loose_name, match_by_part, match_names, question_of_subjects,
        refuse_two_spellings, some_of, subjects_of, telling_words,
    };
    #[pymodule_export]
    use crate::reading::tables::{
        TableRecording, TableSignal, has_rows_of_numbers, read_records, read_text_table,
        read_typed_table,
    };
    #[pymodule_export]
    use crate::resample::Resampler;
    #[pymodule_export]
    use crate::table::csv_rows;

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        crate::reading::add_constants(module)?;
        // The module is private, and its stub would have to repeat this list of all its names.
        module.delattr("__all__")
    }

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
