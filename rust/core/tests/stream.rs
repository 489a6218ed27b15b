//! A warm stream allocates nothing. Its values are tested from Python.

use painfeat_core::Result;
use painfeat_core::engine::extractor::Extractor;
use painfeat_core::engine::options::Options;
use painfeat_core::engine::stream::Stream;
use painfeat_core::families::cardiac::Wave;
use painfeat_core::families::eda::sympathetic::{self, EDASYMP, SYMPATHETIC, Settings};
use painfeat_core::families::eda::{self, Detector, LiveDetector};
use painfeat_core::families::{cardiac, catch22, emg, motion, resp, temperature};

const FS: f64 = 100.0;

/// Ten minutes with noise, a response every 7 s, a spike after each `period` samples and one gap.
fn signal(seed: u64, (period, width): (u32, u32)) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let sample = |i: u32| {
        let after = f64::from(i % 700) / FS;
        let response = (-after / 2.0).exp() - (-after / 0.7).exp();
        let gap = if i == 30_000 { f64::NAN } else { 0.0 };
        5.0 + response + f64::from(i % period < width) + 0.01 * rng.f64() + gap
    };
    (0..60_000).map(sample).collect()
}

#[test]
fn a_warm_stream_allocates_nothing() -> Result<()> {
    let extractors: [&dyn Extractor; _] = [
        &eda::hcf(FS, Detector::THRESHOLD, eda::HCF.all_columns())?,
        &eda::hcf(FS, Detector::SLOPE, eda::HCF.all_columns())?,
        &eda::scr(FS, Detector::SLOPE, eda::SCR.all_columns())?,
        &sympathetic::sympathetic(FS, Settings::DEFAULT, SYMPATHETIC.all_columns())?,
        &sympathetic::series(FS, Settings::DEFAULT, &SYMPATHETIC)?,
        &sympathetic::edasymp(FS, true, EDASYMP.all_columns())?,
        &catch22::catch22(Default::default(), catch22::CATCH24.all_columns())?,
        &cardiac::heart(FS, Wave::Ecg { mains: 50.0 }, 0..usize::MAX, cardiac::HRV.all_columns())?,
        &cardiac::heart(
            FS,
            Wave::Ppg { invert: None },
            0..usize::MAX,
            cardiac::PULSE.all_columns(),
        )?,
        &resp::resp(FS, resp::RESP.all_columns())?,
        &temperature::temperature(FS, temperature::TEMPERATURE.all_columns())?,
        &motion::motion(FS, 1.0, motion::MOTION.all_columns())?,
        &emg::emg(FS, true, emg::EMG_ENTROPIES.all_columns())?,
    ];
    for extractor in extractors {
        let (set, mut stream) =
            (extractor.family().name, Stream::new(FS, 70.0, 13.3, &[extractor])?);
        let mut defined = 0;
        let mut feed = |samples: &[f64]| {
            for piece in samples.chunks(37) {
                let count = |_, row: &[f64]| defined += usize::from(row[0].is_finite());
                stream.push(piece, &Options::default(), count).unwrap();
            }
        };
        // The spikes stand in for beats, and the responses for breaths. They are artefacts to each other.
        let period = match set {
            "scr" | "resp" => (3_500, 1),
            "ppg" => (80, 20),
            _ => (80, 1),
        };
        // Only some windows cut a response at both ends, and so need the longest list of them.
        let (first, second) = ([signal(0, period), signal(1, period)].concat(), signal(2, period));
        let warming = allocation_counter::measure(|| feed(&first)).count_total;
        assert!(warming > 0 || ["temperature", "motion"].contains(&set), "{set:?}");
        assert_eq!(allocation_counter::measure(|| feed(&second)).count_total, 0, "{set:?}");
        assert!(defined > 70, "{set:?}");
    }
    Ok(())
}

#[test]
fn the_live_detector_never_allocates() {
    let (mut detector, samples, mut found) =
        (LiveDetector::new(FS, 0.05, 0.01, 0.05, false).unwrap(), signal(0, (3_500, 1)), 0);
    let counted = allocation_counter::measure(|| detector.push(&samples, |_| found += 1));
    assert_eq!(counted.count_total, 0);
    assert!(found >= 85, "{found}");
}
