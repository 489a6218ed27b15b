//! Features and responses of live EDA, with no Python. It reads one value in µS from each line:
//!
//! ```sh
//! cargo run --release --example live_eda 4 < eda.txt
//! ```

use std::error::Error;
use std::io::stdin;

use painfeat_core::engine::options::Options;
use painfeat_core::engine::stream::Stream;
use painfeat_core::families::eda::{self, Detector, HCF, LiveDetector, LiveResponse};

fn main() -> Result<(), Box<dyn Error>> {
    let fs: f64 = std::env::args().nth(1).ok_or("give the rate in Hz")?.parse()?;
    let mean = eda::hcf(fs, Detector::THRESHOLD, HCF.columns(&["mean"])?)?;
    let mut stream = Stream::new(fs, 10.0, 5.0, &[&mean])?;
    let mut detector = LiveDetector::new(fs, 0.05, 0.01, 0.05, false)?;
    let print = |scr: LiveResponse| {
        println!("response of {:.2} µS at {:.2} s", scr.amplitude, scr.peak as f64 / fs);
    };

    for line in stdin().lines() {
        let sample = [line?.trim().parse()?];
        stream.push(&sample, &Options::default(), |first, row| {
            println!("window at {:.2} s: mean {:.3} µS", first as f64 / fs, row[0]);
        })?;
        detector.push(&sample, print);
    }
    detector.flush(print);
    Ok(())
}
