//! The way from samples to rows that can be trusted.
//!
//! ```text
//! samples → mark → cut → repair → judge → resample → measure → rows → calibrate
//! ```
//!
//! A whole recording and a stream go through the same stages. They differ only in how much of the
//! signal the first one sees: all of it, or what has come when a window falls due.

mod acceleration;
mod arm_rhythm;
pub mod autonomic;
mod calibration;
mod checks;
mod clipping;
mod correcting;
pub mod facts;
pub mod grid;
mod model_input;
mod pace;
mod processor;
mod recipe;
mod recording;
mod rows;
mod session;
mod stages;
mod stream;

pub use acceleration::Acceleration;
use calibration::Calibrator;
pub use calibration::{Calibration, Rest};
pub use model_input::ModelInput;
pub use processor::Processor;
pub use recipe::{
    AutonomicRecipe, Baseline, Flagging, RATE_TOLERANCE, Recipe, Sensor, SignalRecipe,
};
pub use recording::{Survey, Windows};
pub use rows::Rows;
pub use session::{Session, SessionRows, WAIT};
pub use stream::Stream;
