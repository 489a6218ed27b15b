//! Calls the functions as C does. tests/c holds their rows against Python's.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::ptr::{self, null, null_mut};

use painfeat_core::model;

use crate::recipe::*;
use crate::status::*;
use crate::stream::*;

const WRIST: &[u8] = include_bytes!("../../../tests/stored/wrist-1.onnx");
const EDA: &str = r#"{"window": 10, "signals": [{"rates": [4], "sets": {"hcf": {}}}]}"#;
const FUSED: &str = r#"{"window": 10, "hop": 2, "calibration": 20, "fallback": true, "signals": [
    {"rates": [4], "sets": {"hcf": {}, "scr": {}}},
    {"rates": [64], "sets": {"ppg": {}}},
    {"rates": [32], "units": ["g"], "sets": {"motion": {}}}]}"#;

// SAFETY, for all of this file: each pointer is null, or leads to as much as its function needs.
macro_rules! call {
    ($call:expr) => {
        // SAFETY: See above.
        unsafe { $call }
    };
}

fn text_at(pointer: *const c_char) -> String {
    call!(CStr::from_ptr(pointer)).to_str().unwrap().into()
}

fn last_error() -> String {
    text_at(painfeat_last_error())
}

fn from_model(file: &[u8]) -> Result<*mut PainfeatRecipe, PainfeatStatus> {
    let mut recipe = ptr::dangling_mut();
    let status = call!(painfeat_recipe_from_model(file.as_ptr(), file.len(), &mut recipe));
    assert_eq!(recipe.is_null(), status != PAINFEAT_OK);
    if recipe.is_null() { Err(status) } else { Ok(recipe) }
}

/// The recipe is freed at once, as a stream does not need it.
fn stream_of(json: &str, settings: PainfeatSettings) -> Result<Stream, PainfeatStatus> {
    let (mut recipe, mut stream) = (null_mut(), null_mut());
    let mut status =
        call!(painfeat_recipe_from_json(json.as_ptr().cast(), json.len(), &mut recipe));
    if status == PAINFEAT_OK {
        status = call!(painfeat_stream_new(recipe, &settings, &mut stream));
    }
    call!(painfeat_recipe_free(recipe));
    if status == PAINFEAT_OK { Ok(Stream(stream)) } else { Err(status) }
}

struct Stream(*mut PainfeatStream);

impl Stream {
    fn of(json: &str) -> Self {
        stream_of(json, PainfeatSettings::default()).unwrap_or_else(|_| panic!("{}", last_error()))
    }

    fn push(&self, signal: usize, values: &[f64]) -> PainfeatStatus {
        call!(painfeat_push(self.0, signal, values.as_ptr(), values.len()))
    }

    fn next_row(&self) -> Option<PainfeatRow> {
        let mut row = MaybeUninit::uninit();
        let status = call!(painfeat_next_row(self.0, row.as_mut_ptr()));
        (status == PAINFEAT_ROW).then(|| call!(row.assume_init()))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        call!(painfeat_stream_free(self.0));
    }
}

#[test]
fn the_header_is_current() {
    let root = env!("CARGO_MANIFEST_DIR");
    let config = cbindgen::Config::from_file(format!("{root}/cbindgen.toml")).unwrap();
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(format!("{root}/src/lib.rs"));
    let has_changed =
        builder.generate().unwrap().write_to_file(format!("{root}/include/painfeat.h"));
    assert!(!has_changed, "include/painfeat.h was out of date. It is now written again: commit it");
}

#[test]
fn a_stored_model_tells_what_it_takes() {
    let (recipe, mut info) = (from_model(WRIST).unwrap(), MaybeUninit::uninit());
    assert_eq!(call!(painfeat_recipe_info(recipe, info.as_mut_ptr())), PAINFEAT_OK);
    let info = call!(info.assume_init());
    let signals =
        call!(std::slice::from_raw_parts(info.signals, info.signal_count)).iter().map(|signal| {
            let (name, unit) = (text_at(signal.name), text_at(signal.unit));
            format!("{name} ({unit}) {} Hz x{} {}", signal.rate_hz, signal.axes, signal.is_optional)
        });
    let expected = ["EDA (µS) 8 Hz x1 false", "BVP () 64 Hz x1 false", "ACC () 0 Hz x3 true"];
    assert_eq!(signals.collect::<Vec<_>>(), expected);
    assert_eq!((info.window_s, info.hop_s, info.class_count), (10.0, 10.0, 2));
    assert_eq!(text_at(call!(*info.classes.add(1))), "1");
    assert!(text_at(info.warning).ends_with("changed the values of BVP__hr, BVP__pulse_width"));
    call!(painfeat_recipe_free(recipe));
}

#[test]
fn any_damage_to_a_model_is_an_error() {
    for place in 0..WRIST.len() {
        assert_eq!(from_model(&WRIST[..place]), Err(PAINFEAT_BAD_RECIPE));
        let mut changed = WRIST.to_vec();
        changed[place] ^= 1 << (place % 8);
        assert_eq!(from_model(&changed), Err(PAINFEAT_BAD_RECIPE), "at {place}");
    }
}

/// Whoever changes a file on purpose can mend its checksum. scripts/fuzz searches much further.
#[test]
fn a_changed_recipe_with_a_right_checksum_is_no_fault() {
    let text = model::recipe_text(WRIST).unwrap();
    let start = WRIST.element_offset(&text.as_bytes()[0]).unwrap();
    let digits: Vec<_> = text.match_indices(char::is_numeric).map(|(at, _)| start + at).collect();
    let (mut random, mut streams) = (fastrand::Rng::with_seed(0), 0);
    for _ in 0..1000 {
        let mut file = WRIST.to_vec();
        for _ in 0..2 {
            file[*random.choice(&digits).unwrap()] = *random.choice(b"01599-e").unwrap();
        }
        model::seal(&mut file).unwrap();
        let Ok(recipe) = from_model(&file) else { continue };
        let mut stream = Stream(null_mut());
        assert_ne!(call!(painfeat_stream_new(recipe, null(), &mut stream.0)), PAINFEAT_BUG);
        streams += usize::from(!stream.0.is_null());
        for signal in 0..2 {
            assert_ne!(stream.push(signal, &[5.0; 700]), PAINFEAT_BUG, "{}", last_error());
        }
        call!(painfeat_recipe_free(recipe));
    }
    assert!(streams > 100);
}

#[test]
fn null_pointers_and_wrong_lengths_are_errors() {
    let (recipe, stream) = (from_model(WRIST).unwrap(), Stream::of(FUSED));
    let (values, mut room) = ([5.0; 4], [0u64; 16]);
    let room = room.as_mut_ptr();
    let rates =
        |rates_hz, rate_count| PainfeatSettings { rates_hz, rate_count, ..Default::default() };
    let statuses = call!([
        painfeat_recipe_from_model(null(), 9, room.cast()),
        painfeat_recipe_from_model(WRIST.as_ptr(), WRIST.len(), null_mut()),
        painfeat_recipe_from_model(WRIST.as_ptr(), usize::MAX, room.cast()),
        painfeat_recipe_from_json(null(), 9, room.cast()),
        painfeat_recipe_info(null(), room.cast()),
        painfeat_recipe_info(recipe, null_mut()),
        painfeat_stream_new(null(), null(), room.cast()),
        painfeat_stream_new(recipe, null(), null_mut()),
        painfeat_stream_new(recipe, &rates(null(), 3), room.cast()),
        painfeat_stream_new(recipe, &rates(values.as_ptr(), 2), room.cast()),
        painfeat_stream_info(null(), room.cast()),
        painfeat_stream_info(stream.0, null_mut()),
        painfeat_push(null_mut(), 0, values.as_ptr(), 4),
        painfeat_push(stream.0, 0, null(), 4),
        painfeat_push(stream.0, 0, values.as_ptr().byte_add(1), 2),
        painfeat_push(stream.0, 0, values.as_ptr(), usize::MAX),
        painfeat_push(stream.0, 2, values.as_ptr(), 4),
        painfeat_push(stream.0, 3, values.as_ptr(), 3),
        painfeat_flush(null_mut()),
        painfeat_next_row(null_mut(), room.cast()),
        painfeat_next_row(stream.0, null_mut()),
    ]);
    assert_eq!(statuses, [PAINFEAT_BAD_ARGUMENT; 21]);
    assert_eq!(last_error(), "row is null");
    assert_eq!(call!(painfeat_push(stream.0, 0, null(), 0)), PAINFEAT_OK);
    call!(painfeat_recipe_free(recipe));
    call!(painfeat_recipe_free(null_mut()));
    call!(painfeat_stream_free(null_mut()));
}

#[test]
fn a_wrong_recipe_or_setting_is_named() {
    let usual = PainfeatSettings::default();
    let changed = |from, to| EDA.replace(from, to);
    let resting = changed("\"window\"", "\"calibration\": [\"stage\", \"rest\"], \"window\"");
    let cases = [
        (changed("window", "widow"), usual, PAINFEAT_BAD_RECIPE, "unknown field `widow`"),
        (changed("hcf", "hfc"), usual, PAINFEAT_BAD_RECIPE, "got \"hfc\""),
        (changed("{}", "{\"slope\": 1}"), usual, PAINFEAT_BAD_RECIPE, "hcf has no setting 'slope'"),
        (changed("[4]", "[]"), usual, PAINFEAT_UNFIT, "EDA has no rate"),
        (changed("10", "1e12"), usual, PAINFEAT_UNFIT, "may hold 134,217,728 samples"),
        ("{}".into(), usual, PAINFEAT_BAD_RECIPE, "signals must be 1 to 1,000"),
        (changed("10", "-1"), usual, PAINFEAT_BAD_RECIPE, "more than 0 seconds"),
        (changed("[{", "[{\"kind\": \"eda\"}, {"), usual, PAINFEAT_BAD_RECIPE, "are called EDA"),
        (EDA.into(), PainfeatSettings { hop_s: -1.0, ..usual }, PAINFEAT_UNFIT, "hop"),
        (EDA.into(), PainfeatSettings { wait_s: f64::NAN, ..usual }, PAINFEAT_UNFIT, "wait"),
        (resting.clone(), usual, PAINFEAT_UNFIT, "rest must be given"),
        (resting, PainfeatSettings { rest_start_s: 9.0, ..usual }, PAINFEAT_UNFIT, "a later end"),
    ];
    for (json, settings, status, words) in cases {
        assert_eq!(stream_of(&json, settings).err(), Some(status), "{json}");
        assert!(last_error().contains(words), "{}", last_error());
    }
}

#[test]
fn a_panic_stops_at_the_boundary_and_ends_its_stream() {
    let stream = Stream::of(EDA);
    assert_eq!(call!(changing(stream.0, |_| panic!("on purpose"))), PAINFEAT_BUG);
    assert_eq!(last_error(), "a fault in painfeat: on purpose");
    assert_eq!(stream.push(0, &[5.0]), PAINFEAT_BUG);
}

#[test]
fn rows_wait_until_they_are_taken() {
    let stream = Stream::of(EDA);
    let eda: Vec<_> = (0..400).map(|sample| 5.0 + 0.001 * f64::from(sample)).collect();
    let mut starts = Vec::new();
    for piece in eda.chunks(130) {
        assert_eq!(stream.push(0, piece), PAINFEAT_OK);
        starts.extend(stream.next_row().map(|row| row.start_s));
    }
    assert_eq!(call!(painfeat_flush(stream.0)), PAINFEAT_OK);
    starts.extend(std::iter::from_fn(|| stream.next_row()).map(|row| row.start_s));
    assert_eq!(starts, [0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0, 90.0]);
    assert_eq!(stream.push(0, &[5.0]), PAINFEAT_UNFIT);
}

#[test]
fn many_signals_that_are_pushed_in_turn_do_not_count_as_stopped() {
    let signal = |name| format!(r#"{{"name": "{name}", "rates": [4], "sets": {{"hcf": {{}}}}}}"#);
    let signals: Vec<_> = (0..20).map(signal).collect();
    let stream = Stream::of(&format!(r#"{{"window": 10, "signals": [{}]}}"#, signals.join(",")));
    let eda: Vec<_> = (0..400).map(|sample| 5.0 + 0.001 * f64::from(sample)).collect();
    for piece in eda.chunks(80) {
        (0..20).for_each(|signal| assert_eq!(stream.push(signal, piece), PAINFEAT_OK));
    }
    let qualities = std::iter::from_fn(|| stream.next_row().map(|row| text_at(row.quality)));
    assert_eq!(qualities.collect::<Vec<_>>(), ["ok"; 9]);
}

#[test]
fn a_long_gap_that_comes_sample_by_sample_allocates_nothing() {
    let stream = Stream::of(&EDA.replace("[4]", "[512]"));
    let run = |sample: f64| {
        for _ in 0..100 * 512 {
            assert_eq!(stream.push(0, &[sample]), PAINFEAT_OK);
            stream.next_row();
        }
    };
    run(5.0);
    assert_eq!(
        allocation_counter::measure(|| [f64::NAN, 900.0].into_iter().for_each(run)).count_total,
        0
    );
}

#[test]
fn once_it_is_warm_a_push_allocates_nothing() {
    let stream = Stream::of(FUSED);
    let mut random = fastrand::Rng::with_seed(0);
    let mut predicted = 0;
    let mut run = |seconds: std::ops::Range<u32>| {
        for second in seconds {
            let mut wave = |fs: f64, sample: usize, hertz: f64| {
                let time = f64::from(second) + sample as f64 / fs;
                (std::f64::consts::TAU * hertz * time).sin() + 0.01 * random.f64()
            };
            let mut eda: [_; 4] = std::array::from_fn(|at| 5.0 + 0.2 * wave(4.0, at, 0.1));
            let pulse: [_; 64] = std::array::from_fn(|at| wave(64.0, at, 1.2));
            let axes: [_; 96] = std::array::from_fn(|at| 0.6 + 0.02 * wave(96.0, at, 0.3));
            if second % 97 == 50 {
                eda[1] = f64::NAN;
            }
            for (signal, values) in [&eda[..], &pulse, &axes].into_iter().enumerate() {
                assert_eq!(stream.push(signal, values), PAINFEAT_OK);
            }
            while let Some(row) = stream.next_row() {
                predicted += usize::from(row.can_predict);
            }
        }
    };
    run(0..40);
    assert_eq!(allocation_counter::measure(|| run(40..1500)).count_total, 0);
    assert!(predicted > 700);
}
