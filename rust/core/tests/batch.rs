//! What a Rust caller can get wrong, and the Python gate would otherwise catch first.

use painfeat_core::Error;
use painfeat_core::engine::batch::{self, Slices};
use painfeat_core::engine::options::Options;
use painfeat_core::families::cardiac;
use painfeat_core::families::eda::{self, Detector, HCF};

fn hcf(windows: &[&[f64]], options: &Options, out_len: usize) -> Result<(), Error> {
    let extractor = eda::hcf(4.0, Detector::THRESHOLD, HCF.all_columns())?;
    batch::extract(&Slices(windows), &extractor, options, &mut vec![0.0; out_len]).map(drop)
}

#[test]
fn a_short_window_is_named() {
    let outcome = hcf(&[&[5.0; 10], &[5.0; 9]], &Options::default(), 76);
    assert_eq!(outcome, Err(Error::TooShort { window: 1, found: 9, required: 10 }));
}

#[test]
fn an_output_of_the_wrong_size_is_refused() {
    let error = hcf(&[&[5.0; 10]], &Options::default(), 37).unwrap_err();
    assert_eq!(error.to_string(), "the output's length must be 38, got 37");
}

#[test]
fn the_columns_of_another_family_are_refused() {
    let error = eda::hcf(4.0, Detector::THRESHOLD, cardiac::HRV.all_columns()).err().unwrap();
    assert!(error.to_string().starts_with("features must be names from hcf"));
}

#[test]
fn an_interrupt_ends_the_call_on_every_thread() {
    let long = vec![5.0; 1_000_000];
    let options = Options { threads: 3, interrupt: Some(&|| true), ..Options::default() };
    assert_eq!(hcf(&[&long[..]; 10_000], &options, 380_000), Err(Error::Interrupted));
}
