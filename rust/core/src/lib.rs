//! The core of painfeat: from samples to flagged rows of features, on a device without Python.
//!
//! A [`Recipe`] says what to measure, and a [`Processor`] does it. It marks and repairs artefacts,
//! cuts windows, judges their quality and measures the usable ones.
//!
//! ```
//! use painfeat_core::{Options, Processor, Recipe, Rows, Sensor};
//!
//! let recipe = Recipe::from_json(
//!     r#"{"window": 10, "signals": [{"sets": {"hcf": {"features": ["mean", "range"]}}}]}"#,
//! )?;
//! let processor = Processor::new(&recipe, 0, &Sensor::at(4.0))?;
//!
//! // 40 s of EDA in µS at 4 Hz, with a spike at 15 s and a lost sample at 25 s.
//! let mut eda = vec![5.0; 160];
//! eda.iter_mut().zip(0..).for_each(|(sample, i)| *sample += 0.001 * f64::from(i));
//! (eda[60], eda[100]) = (9.0, f64::NAN);
//!
//! let rows = processor.run(&eda, &Options::default())?;
//! let words: Vec<_> = rows.quality.iter().map(ToString::to_string).collect();
//! assert_eq!(words, ["ok", "repaired", "gap", "ok"]);
//! assert_eq!(rows.start_s, [0.0, 10.0, 20.0, 30.0]);
//! assert!((rows.row(1)[1] - 0.039).abs() < 1e-9); // The range, without the spike.
//! assert!(rows.row(2)[0].is_nan());
//!
//! // The same stages, for samples that arrive one by one.
//! let (mut stream, mut live) = (processor.into_stream(None)?, Rows::default());
//! for &sample in &eda {
//!     stream.push(&[sample], &Options::default(), &mut live)?;
//! }
//! stream.flush(&Options::default(), &mut live)?;
//! assert_eq!(live.quality, rows.quality);
//! # Ok::<(), painfeat_core::Error>(())
//! ```
//!
//! A [`Session`] runs several signals on one grid and calibrates their rows. [`model`] reads a stored
//! model's recipe, and gives the live input of its graph. For bare features of windows that are cut
//! already, see [`engine::batch::extract`].
//!
//! The layers are `engine` < `dsp` < `codebook` < `families` < `plan` < `processing` < `model`. Each
//! uses only those before it.

pub mod codebook;
pub mod dsp;
pub mod engine;
pub mod families;
pub mod model;
pub mod plan;
pub mod processing;

pub use engine::error::{Error, Result};
pub use engine::options::Options;
pub use engine::quality::Quality;
pub use processing::{Processor, Recipe, Rows, Sensor, Session, Stream};
