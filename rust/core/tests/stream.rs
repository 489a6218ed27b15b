//! A warm stream allocates nothing, whatever its signals do. Its values are tested from Python.

mod signals;

use std::ops::Range;

use painfeat_core::engine::feature::Kind;
use painfeat_core::families::eda::LiveDetector;
use painfeat_core::families::{JOINED_SETS, SETS};
use painfeat_core::processing::SessionRows;
use painfeat_core::processing::facts::SetFacts;
use painfeat_core::{Options, Quality, Recipe, Sensor, Session};
use serde_json::{Value, json};
use signals::Course;

const COURSE: Course = Course { calm: 100.0, episode: 45.0 };
const ACCELERATION_FS: f64 = 32.0;
/// The seconds that are pushed at a time.
const PIECE: f64 = 0.5;

/// A session with its signals, which start again when they end.
struct Run {
    session: Session,
    signals: Vec<(f64, Vec<f64>)>,
    acceleration: Vec<f64>,
    /// The pieces for which the last signal sends nothing, and those for the acceleration.
    stops: [Range<usize>; 2],
    pieces: usize,
    out: SessionRows,
    rows: usize,
    /// How many of them had a value.
    measured: usize,
    /// The bits of all their signals' qualities.
    seen: Quality,
}

impl Run {
    fn new(recipe: &Value, sensors: &[(Kind, f64)]) -> Self {
        let recipe = Recipe::from_json(&recipe.to_string()).unwrap();
        let rates: Vec<_> = sensors.iter().map(|&(_, fs)| Sensor::at(fs)).collect();
        let session = Session::new(&recipe, &rates, None, None).unwrap();
        Self {
            out: session.empty_rows(),
            session,
            signals: sensors.iter().map(|&(kind, fs)| (fs, COURSE.signal(kind, fs))).collect(),
            acceleration: Vec::new(),
            stops: [0..0, 0..0],
            pieces: 0,
            rows: 0,
            measured: 0,
            seen: Quality::OK,
        }
    }

    /// With an acceleration, and with sensors that stop for a while.
    fn on_a_wrist(mut self) -> Self {
        self.session.expect_acceleration(&Sensor::at(ACCELERATION_FS)).unwrap();
        let acceleration = COURSE.signal(Kind::Acc, ACCELERATION_FS);
        Self { acceleration, stops: [460..540, 900..960], ..self }
    }

    fn push_piece(&mut self) {
        let piece = |fs: f64, samples: &[f64]| {
            let first = self.pieces * (PIECE * fs) as usize % samples.len();
            first..first + (PIECE * fs) as usize
        };
        let [has_stopped, have_axes_stopped] =
            self.stops.each_ref().map(|stop| stop.contains(&self.pieces));
        if !self.acceleration.is_empty() && !have_axes_stopped {
            let axis = &self.acceleration[piece(ACCELERATION_FS, &self.acceleration)];
            self.session.push_acceleration([axis; 3]).unwrap();
        }
        let mut pieces: [&[f64]; 4] = Default::default();
        let sending = self.signals.len() - usize::from(has_stopped);
        for (out, (fs, samples)) in pieces.iter_mut().zip(&self.signals[..sending]) {
            *out = &samples[piece(*fs, samples)];
        }
        let pieces = &pieces[..self.signals.len()];
        self.session.push(pieces, &Options::default(), &mut self.out).unwrap();
        self.pieces += 1;

        let SessionRows { rows, by_signal } = &self.out;
        let has_value = |&row: &usize| rows.row(row).iter().any(|value| value.is_finite());
        self.rows += rows.len();
        self.measured += (0..rows.len()).filter(has_value).count();
        self.seen |= by_signal.iter().copied().collect();
        self.out.clear();
    }

    /// Pushes until the first row with a value, and counts the allocations of the next `seconds`.
    fn allocations_once_warm(&mut self, seconds: f64) -> u64 {
        while self.measured == 0 && self.pieces as f64 * PIECE < COURSE.calm {
            self.push_piece();
        }
        assert!(self.measured > 0, "no calm window was measured, but {}", self.seen);
        let pieces = (seconds / PIECE) as usize;
        allocation_counter::measure(|| (0..pieces).for_each(|_| self.push_piece())).count_total
    }

    fn assert_no_allocation(&mut self, case: &Value) {
        assert_eq!(self.allocations_once_warm(COURSE.seconds()), 0, "{case}");
        assert!(self.measured > 1, "{case}: {} rows, and {}", self.measured, self.seen);
    }

    fn assert_has_seen(&self, qualities: Quality) {
        assert!(self.seen.contains(qualities), "{} was not seen", qualities - self.seen);
    }
}

fn kind_for(set: &str) -> Kind {
    SetFacts::of(set, false).unwrap().family().input.kind.unwrap_or(Kind::Eda)
}

/// Checks one set on a signal at `fs` Hz. The fields of `recipe` and `signal` go into its recipe.
fn check_set(set: &str, settings: &Value, fs: f64, mut recipe: Value, mut signal: Value) -> Run {
    signal["sets"] = json!({set: settings});
    recipe["signals"] = json!([signal]);
    let mut run = Run::new(&recipe, &[(kind_for(set), fs)]);
    run.assert_no_allocation(&json!([recipe, fs]));
    run
}

/// Every set as it is by default, and the settings that choose other code.
fn sets() -> Vec<(&'static str, Value)> {
    let names = SETS.iter().map(|set| set.family.name).chain(JOINED_SETS.iter().map(|set| set.0));
    let codebook: Vec<_> = (0..20).map(|word| vec![f64::from(word) / 20.0; 10]).collect();
    let words = json!({"segment_length": 16, "step": 8, "normalise": true, "codebook": codebook});
    let others = [
        ("bag_of_words", words),
        ("hcf", json!({"scr_method": "slope"})),
        ("catch22", json!({"edition": "0.4"})),
        ("sympathetic", json!({"per_sample": true})),
        ("hrv", json!({"strict": false})),
        ("ppg", json!({"strict": false})),
    ];
    names.map(|name| (name, json!({}))).chain(others).collect()
}

/// A window that the set has values for. The entropies' cost grows with its square.
fn window_for(set: &str) -> f64 {
    match set {
        "emg_entropies" => 3.0,
        "edasymp" => 65.0,
        _ => 32.0,
    }
}

#[test]
fn no_set_allocates() {
    let mut seen = Quality::OK;
    for (set, settings) in sets() {
        let recipe = json!({"window": window_for(set), "hop": 9.3});
        seen |= check_set(set, &settings, 256.0, recipe, json!({})).seen;
    }
    let faults = Quality::GAP | Quality::FLAT | Quality::CLIPPED | Quality::NO_BEATS;
    let of_eda = Quality::REPAIRED | Quality::ARTEFACT | Quality::HUM;
    assert!(seen.contains(faults | of_eda), "{seen}");
}

#[test]
fn no_set_allocates_on_flagged_windows() {
    for flagging in ["keep", "off"] {
        for (set, settings) in sets() {
            let recipe = json!({"window": window_for(set), "hop": 14.1, "flagging": flagging});
            check_set(set, &settings, 128.0, recipe, json!({}));
        }
    }
}

#[test]
fn no_set_allocates_on_resampled_windows_that_stand_alone() {
    for (set, settings) in sets() {
        let recipe = json!({"window": window_for(set), "hop": 14.1, "isolates_windows": true});
        check_set(set, &settings, 128.0, recipe, json!({"resample": 100}));
    }
}

#[test]
fn short_and_long_windows_allocate_nothing() {
    for set in ["hcf", "scr", "sympathetic", "catch22", "hrv", "ppg", "emg"] {
        check_set(set, &json!({}), 512.0, json!({"window": 5.5}), json!({}));
        let recipe = json!({"window": 70, "hop": 21, "flagging": "keep"});
        check_set(set, &json!({}), 128.0, recipe, json!({}));
    }
}

fn wristband(hop: f64) -> Run {
    let recipe = json!({"window": 10, "hop": hop, "calibration": 30, "fallback": true, "signals": [
        {"sets": {"hcf": {}, "scr": {}}}, {"sets": {"ppg": {}}}, {"sets": {"temperature": {}}},
    ]});
    Run::new(&recipe, &[(Kind::Eda, 4.0), (Kind::Ppg, 32.0), (Kind::Temp, 4.0)]).on_a_wrist()
}

#[test]
fn allocations_are_counted() {
    assert!(allocation_counter::measure(|| drop(wristband(1.0))).count_total > 0);
}

#[test]
fn fused_signals_allocate_nothing_when_sensors_stop() {
    let mut run = wristband(1.0);
    run.assert_no_allocation(&json!("a wristband"));
    run.assert_has_seen(Quality::MISSING | Quality::MOTION | Quality::REPAIRED);
}

fn autonomic(sensors: &[(Kind, f64)], hop: f64) -> Run {
    let signals: Vec<_> = sensors.iter().map(|(kind, _)| json!({"kind": kind})).collect();
    let autonomic = json!({"settings": {}, "baseline": [0, 35]});
    let recipe = json!({"window": 30, "hop": hop, "signals": signals, "autonomic": autonomic});
    Run::new(&recipe, sensors).on_a_wrist()
}

#[test]
fn autonomic_allocates_nothing() {
    let all = [(Kind::Ecg, 128.0), (Kind::Ppg, 64.0), (Kind::Eda, 128.0), (Kind::Temp, 4.0)];
    for sensors in [&all[..], &all[1..]] {
        let mut run = autonomic(sensors, 7.0);
        run.assert_no_allocation(&json!(sensors));
        run.assert_has_seen(Quality::MISSING | Quality::MOTION | Quality::NO_BEATS | Quality::HUM);
    }
}

#[test]
fn memory_stays_flat_over_a_day() {
    const DAY: f64 = 86_400.0;
    let sensors = [(Kind::Ppg, 16.0), (Kind::Eda, 4.0), (Kind::Temp, 4.0)];
    for (mut run, hop) in [(wristband(10.0), 10.0), (autonomic(&sensors, 20.0), 20.0)] {
        assert_eq!(run.allocations_once_warm(DAY), 0);
        assert!(run.rows as f64 >= DAY / hop, "{}", run.rows);
    }
}

#[test]
fn the_live_detector_never_allocates() {
    let mut detector = LiveDetector::new(100.0, 0.05, 0.01, 0.05, false).unwrap();
    let samples = COURSE.signal(Kind::Eda, 100.0);
    let mut found = 0;
    let counted = allocation_counter::measure(|| detector.push(&samples, |_| found += 1));
    assert_eq!(counted.count_total, 0);
    assert!(found >= 30, "{found}");
}
