//! What a caller in Rust alone sees of the processor. Its rules are tested from Python.

use std::sync::atomic::{AtomicUsize, Ordering};

use painfeat_core::engine::batch::{self, Slices};
use painfeat_core::families::cardiac::{self, HRV, Wave};
use painfeat_core::processing::{Rest, SessionRows, Windows};
use painfeat_core::{Error, Options, Processor, Quality, Recipe, Result, Rows, Sensor, Session};

fn processor(recipe: &str, fs: f64) -> Result<Processor> {
    Processor::new(&Recipe::from_json(recipe)?, 0, &Sensor::at(fs))
}

fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}

/// EDA with noise, a response every 7 s and a spike every 45 s.
fn eda(seconds: usize, fs: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(0);
    let sample = |i: usize| {
        let after = (i % (7 * fs)) as f64 / fs as f64;
        let spike = if i % (45 * fs) == 25 * fs { 3.0 } else { 0.0 };
        5.0 + 0.5 * ((-after / 2.0).exp() - (-after / 0.7).exp()) + spike + 0.002 * rng.f64()
    };
    (0..seconds * fs).map(sample).collect()
}

/// Narrow beats on a slow wave at 250 Hz, whose intervals swing about 0.8 s.
fn ecg(seconds: usize) -> Vec<f64> {
    let mut samples: Vec<_> = (0..seconds * 250).map(|i| 0.05 * (i as f64 / 97.0).sin()).collect();
    let mut beat = 100.0;
    while beat + 20.0 < samples.len() as f64 {
        for (i, sample) in samples.iter_mut().enumerate().skip(beat as usize - 15).take(30) {
            *sample += (-((i as f64 - beat) / 3.0).powi(2)).exp();
        }
        beat += 200.0 + 8.0 * (beat / 400.0).sin() + 5.0 * (beat / 160.0).sin();
    }
    samples
}

#[test]
fn a_band_is_nan_in_a_window_that_is_too_short_for_it() -> Result<()> {
    let cases = [(30, 0), (60, 1), (119, 1), (120, 2), (299, 2), (300, 3)];
    for ((seconds, bands), strict) in cases.into_iter().zip([true; 6]).chain([((30, 3), false)]) {
        let columns = HRV.columns(&["hf", "lf", "lf_hf"])?;
        let extractor = cardiac::heart(250.0, Wave::Ecg { mains: 50.0 }, strict, columns)?;
        let mut row = [0.0; 3];
        batch::extract(&Slices(&[ecg(seconds)]), &extractor, &Options::default(), &mut row)?;
        assert_eq!(row.map(f64::is_finite), [0, 1, 2].map(|band| band < bands), "{seconds} s");
    }
    Ok(())
}

#[test]
fn rows_have_the_same_bits_on_any_threads_and_in_a_stream() -> Result<()> {
    let recipe = r#"{"window": 10, "hop": 3.3, "signals": [{"resample": 8,
        "sets": {"hcf": {}, "catch22": {}}}]}"#;
    let processor = processor(recipe, 32.0)?;
    let samples = eda(1200, 32);
    let alone = processor.run(&samples, &Options::default())?;
    assert!(alone.quality.contains(&Quality::OK) && alone.quality.contains(&Quality::REPAIRED));
    let shared = processor.run(&samples, &Options { threads: 3, ..Options::default() })?;
    assert_eq!((&shared.quality, bits(&shared.values)), (&alone.quality, bits(&alone.values)));

    let mut stream = processor.into_stream(None)?;
    let mut live = Rows::default();
    for piece in samples.chunks(101) {
        stream.push(piece, &Options::default(), &mut live)?;
    }
    stream.flush(&Options::default(), &mut live)?;
    assert_eq!((&live.start_s, &live.quality), (&alone.start_s, &alone.quality));
    assert_eq!(bits(&live.values), bits(&alone.values));
    Ok(())
}

#[test]
fn an_interrupt_ends_the_rows_of_a_recording() -> Result<()> {
    let recipe = r#"{"window": 60, "hop": 0.01, "signals": [{"sets": {"catch22": {}}}]}"#;
    let asked = AtomicUsize::new(0);
    let interrupt = || asked.fetch_add(1, Ordering::Relaxed) == 0;
    let options = Options { threads: 2, interrupt: Some(&interrupt), ..Options::default() };
    assert_eq!(processor(recipe, 128.0)?.run(&eda(3600, 128), &options), Err(Error::Interrupted));
    Ok(())
}

#[test]
fn mistakes_in_a_recipe_are_named() {
    for (sets, message) in [
        (r#"{"hfc": {}}"#, "a feature set must be one of"),
        (r#"{"hcf": {"min_amplitud": 1}}"#, "hcf has no setting 'min_amplitud'"),
        (r#"{"hcf": {"scr_method": "steep"}}"#, "unknown variant `steep`"),
        (r#"{"hcf": {"min_amplitude": -1}}"#, "min_amplitude must be finite and at least 0"),
        (r#"{"scr": {"features": ["amplitude"]}}"#, "features must be names from scr"),
        (r#"{"combined": {"features": ["mean", "mean"]}}"#, "free of repeats"),
        (r#"{"hcf": {}, "resp": {}}"#, "quality needs one kind of signal"),
    ] {
        let recipe = format!(r#"{{"signals": [{{"sets": {sets}}}]}}"#);
        let error = processor(&recipe, 32.0).err().expect(sets).to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn windows_and_surveys_of_other_samples_are_refused() -> Result<()> {
    let processor = processor(r#"{"signals": [{"sets": {"hcf": {}}}]}"#, 4.0)?;
    let samples = eda(20, 4);
    let options = Options::default();
    let windows = |firsts| Windows { firsts, length: 40, stimuli: &[] };
    let survey = processor.survey(&samples, &options)?;
    let rows =
        |samples, firsts| processor.rows(samples, &survey, &windows(firsts), &mut [], &options);
    assert_eq!(rows(&samples, &[Some(40), None])?.quality, [Quality::OK, Quality::MISSING]);
    assert!(rows(&samples, &[Some(41)]).is_err());
    assert!(rows(&samples, &[Some(usize::MAX)]).is_err());
    assert!(rows(&samples[..60], &[Some(0)]).is_err());
    Ok(())
}

#[test]
fn a_recipe_comes_back_from_its_json() -> Result<()> {
    let recipe = Recipe::from_json(
        r#"{"window": 0.30000000000000004, "calibration": ["stage", "rest"], "classes": [0, 1],
        "signals": [{"kind": "ppg", "sets": {"ppg": {"strict": false}, "catch22": {}}}]}"#,
    )?;
    assert_eq!(recipe.window, Some(0.1 + 0.2));
    assert!(recipe.signals[0].sets.keys().eq(["ppg", "catch22"]));
    assert_eq!(Recipe::from_json(&serde_json::to_string(&recipe)?)?, recipe);
    Ok(())
}

#[test]
fn a_session_joins_signals_and_calibrates_on_a_rest() -> Result<()> {
    let recipe = Recipe::from_json(
        r#"{"window": 10, "calibration": ["stage", "rest"], "signals": [
        {"sets": {"temperature": {"features": ["temp_mean"]}}},
        {"sets": {"hrv": {"features": ["hr"]}}}]}"#,
    )?;
    let sensors = [Sensor::at(1.0), Sensor::at(250.0)];
    assert!(Session::new(&recipe, &sensors, None, None).is_err());
    let mut session = Session::new(&recipe, &sensors, None, Some(Rest([10.0, 40.0])))?;
    let levels = [20.0, 32.0, 33.0, 34.0, 35.0, 50.0];
    let temperature: Vec<_> = levels.iter().flat_map(|&level| [level; 10]).collect();
    let mut out = SessionRows::default();
    let options = Options::default();
    session.push(&[&temperature, &[]], &options, &mut out)?;
    assert!(out.rows.is_empty());
    session.push(&[&[], &ecg(60)], &options, &mut out)?;

    assert_eq!(out.rows.quality[..4], [Quality::CALIBRATING; 4]);
    let too_warm = Quality::FLAT | Quality::OUT_OF_RANGE;
    assert_eq!(out.rows.quality[4..], [Quality::OK, too_warm]);
    assert_eq!(out.by_signal[10..], [too_warm, Quality::OK]);
    // The rest has a mean of 33 and a variance of 2/3.
    assert!((out.rows.row(4)[0] - 2.0 / (2.0 / 3.0 + 4.0f64).sqrt()).abs() < 1e-12);
    assert!(out.rows.row(5).iter().all(|value| value.is_nan()));
    Ok(())
}
