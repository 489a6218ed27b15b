//! Takes any bytes as a model's file and as a recipe, and runs a stream of whatever opens.

#![no_main]

use painfeat_core::model::{self, LiveSettings, ModelStream, Samples};
use painfeat_core::processing::{Rest, SessionRows};
use painfeat_core::{Options, Recipe, Result};

/// Of each signal. It is enough for a few windows at a wristband's rates.
const SAMPLES: usize = 1500;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Whoever changes a file on purpose can mend its checksum.
    let mut file = bytes.to_vec();
    let _ = model::seal(&mut file);
    let recipe =
        model::read_recipe(&file).or_else(|_| model::read_json_recipe(&String::from_utf8_lossy(bytes)));
    let _ = recipe.and_then(run);
});

fn run(recipe: Recipe) -> Result<()> {
    model::retraining_warning(&recipe);
    let rates: Vec<_> =
        recipe.signals.iter().map(|signal| signal.usual_rate().unwrap_or(32.0)).collect();
    let rest = recipe.needs_rest().then_some(Rest([0.0, 30.0]));
    let mut stream =
        ModelStream::new(&recipe, &rates, LiveSettings { rest, ..Default::default() })?;
    let (options, mut rows) = (Options::default(), SessionRows::default());
    for (signal, fs) in rates.iter().enumerate() {
        let wave: Vec<_> =
            (0..SAMPLES).map(|at| 1.5 + 0.1 * (7.0 * at as f64 / fs).sin()).collect();
        let is_vector = stream.is_vector(signal);
        let samples = if is_vector { Samples::Axes([&wave; 3]) } else { Samples::Values(&wave) };
        stream.push(&[(signal, samples)], &options, &mut rows)?;
    }
    stream.flush(&options, &mut rows)?;
    (0..rows.rows.len()).for_each(|row| stream.write_quality(&rows, row, &mut String::new()));
    Ok(())
}
