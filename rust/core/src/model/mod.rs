//! A stored model, up to the input of its graph: its file, its columns, and its live rows.
//!
//! Python, C and JavaScript all come here, so they give a graph the same rows.

mod columns;
mod file;
mod live;
mod onnx;
mod revisions;

pub use columns::side_by_side;
pub use file::{
    CHECKSUM_KEY, FORMAT, RECIPE_KEY, UNSEALED, read_json_recipe, read_recipe, recipe_text, seal,
};
pub use live::{LiveSettings, ModelStream, Samples, inputs_of, takes_extra_axes};
pub use revisions::{REVISION, retraining_warning, revision_when_trained_on};
