//! Runs extractors on batches of windows. It knows no family of features.

pub mod batch;
pub mod corrections;
pub(crate) mod error;
pub mod extractor;
pub mod feature;
pub mod magnitude;
pub mod method;
pub mod options;
pub mod parallel;
pub mod quality;
pub mod reduce;
pub mod room;
pub mod scratch;
pub mod search;
pub(crate) mod short_search;
pub mod short_windows;
pub mod simd;
pub mod spans;
pub mod watch;
pub mod window;
pub mod wording;
