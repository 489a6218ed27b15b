//! A warm stream allocates nothing. Its values are tested from Python.

use painfeat_core::families::eda::LiveDetector;
use painfeat_core::processing::{Flagging, SessionRows};
use painfeat_core::{Options, Recipe, Result, Sensor, Session};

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

const SETS: [(&str, &str); 14] = [
    ("hcf", "{}"),
    ("hcf", r#"{"scr_method": "slope"}"#),
    ("scr", "{}"),
    ("sympathetic", "{}"),
    ("sympathetic", r#"{"per_sample": true}"#),
    ("combined", r#"{"features": ["tvsymp_max", "mean"]}"#),
    ("edasymp", "{}"),
    ("catch24", "{}"),
    ("hrv", "{}"),
    ("ppg", "{}"),
    ("resp", "{}"),
    ("temperature", "{}"),
    ("motion", "{}"),
    ("emg_entropies", "{}"),
];

/// Counts the allocations of a session once it is warm, and the rows whose first value is defined.
fn allocations_and_rows(set: &str, settings: &str, flagging: Flagging) -> Result<(u64, usize)> {
    let recipe = Recipe::from_json(&format!(
        r#"{{"window": 70, "hop": 13.3, "signals": [{{"sets": {{"{set}": {settings}}}}}]}}"#
    ))?;
    let mut session = Session::new(&Recipe { flagging, ..recipe }, &[Sensor::at(FS)], None, None)?;
    let mut out = SessionRows::default();
    let mut defined = 0;
    let mut feed = |samples: &[f64]| {
        for piece in samples.chunks(37) {
            session.push(&[piece], &Options::default(), &mut out).unwrap();
            defined += usize::from(out.rows.values.first().is_some_and(|value| value.is_finite()));
            out.clear();
        }
    };
    // The spikes stand in for beats, and the responses for breaths. They are artefacts to each other.
    let period = match set {
        "hrv" => (80, 1),
        "ppg" => (80, 20),
        _ => (3_500, 1),
    };
    // Skin is warmer than it conducts.
    let level = if set == "temperature" { 28.0 } else { 0.0 };
    let signal = |seed| signal(seed, period).iter().map(|x| x + level).collect::<Vec<_>>();
    // Only some windows cut a response at both ends, and so need the longest list of them.
    let (first, second) = ([signal(0), signal(1)].concat(), signal(2));
    assert!(allocation_counter::measure(|| feed(&first)).count_total > 0, "{set}");
    Ok((allocation_counter::measure(|| feed(&second)).count_total, defined))
}

#[test]
fn a_warm_stream_allocates_nothing() -> Result<()> {
    for (set, settings) in SETS {
        // With flags, scr studies all that the stream holds anew for each window.
        let flaggings =
            [Flagging::Off].into_iter().chain((set != "scr").then_some(Flagging::Blank));
        for flagging in flaggings {
            let (allocations, defined) = allocations_and_rows(set, settings, flagging)?;
            assert_eq!(allocations, 0, "{set} {flagging:?}");
            assert!(defined > 70, "{set} {flagging:?}: {defined}");
        }
    }
    Ok(())
}

#[test]
fn memory_stays_flat_over_a_week() -> Result<()> {
    let recipe = r#"{"window": 10, "calibration": 120, "signals": [{"sets": {"hcf": {}}},
        {"sets": {"ppg": {}}}]}"#;
    let sensors = [Sensor::at(4.0), Sensor::at(10.0)];
    let mut session = Session::new(&Recipe::from_json(recipe)?, &sensors, None, None)?;
    // Ten minutes of each, with artefacts and a gap.
    let eda: Vec<_> = signal(0, (3_500, 25)).into_iter().step_by(25).collect();
    let pulse: Vec<_> = signal(0, (80, 20)).into_iter().step_by(10).collect();
    let mut out = SessionRows::default();
    let mut rows = 0;
    let mut feed = |hours: usize| {
        for _ in 0..6 * hours {
            session.push(&[&eda, &pulse], &Options::default(), &mut out).unwrap();
            rows += out.rows.len();
            out.clear();
        }
    };
    feed(1);
    assert_eq!(allocation_counter::measure(|| feed(7 * 24 - 1)).count_total, 0);
    assert_eq!(rows, 7 * 24 * 360 - 1);
    Ok(())
}

#[test]
fn the_live_detector_never_allocates() {
    let mut detector = LiveDetector::new(FS, 0.05, 0.01, 0.05, false).unwrap();
    let samples = signal(0, (3_500, 1));
    let mut found = 0;
    let counted = allocation_counter::measure(|| detector.push(&samples, |_| found += 1));
    assert_eq!(counted.count_total, 0);
    assert!(found >= 85, "{found}");
}
