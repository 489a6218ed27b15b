//! Features and responses of live EDA, with no Python. It reads one value in µS from each line:
//!
//! ```sh
//! cargo run --release --example live_eda 4 < eda.txt
//! ```

use std::error::Error;
use std::io::stdin;

use painfeat_core::families::eda::{LiveDetector, LiveResponse};
use painfeat_core::{Options, Processor, Recipe, Rows, Sensor};

const RECIPE: &str =
    r#"{"window": 10, "hop": 5, "signals": [{"sets": {"hcf": {"features": ["mean"]}}}]}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let fs: f64 = std::env::args().nth(1).ok_or("give the rate in Hz")?.parse()?;
    let processor = Processor::new(&Recipe::from_json(RECIPE)?, 0, &Sensor::at(fs))?;
    let mut stream = processor.into_stream(None)?;
    let mut rows = Rows::default();
    let mut detector = LiveDetector::new(fs, 0.05, 0.01, 0.05, false)?;
    let print = |scr: LiveResponse| {
        println!("response of {:.2} µS at {:.2} s", scr.amplitude, scr.peak as f64 / fs);
    };

    for line in stdin().lines() {
        let sample = [line?.trim().parse()?];
        stream.push(&sample, &Options::default(), &mut rows)?;
        print_and_clear(&mut rows);
        detector.push(&sample, print);
    }
    stream.flush(&Options::default(), &mut rows)?;
    print_and_clear(&mut rows);
    detector.flush(print);
    Ok(())
}

fn print_and_clear(rows: &mut Rows) {
    for (index, (start, quality)) in rows.start_s.iter().zip(&rows.quality).enumerate() {
        println!("window at {start:.2} s: mean {:.3} µS, {quality}", rows.row(index)[0]);
    }
    rows.clear();
}
