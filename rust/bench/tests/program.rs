//! The program says what is wrong with its options. Its report is held against the command's from
//! Python.

use std::process::Command;

#[test]
fn wrong_options_are_refused_before_anything_is_timed() {
    let cases = [
        ("--model m.onnx", 2, "--model needs ONNX Runtime"),
        ("--speed 3", 2, "invalid option '--speed'"),
        ("--set hcf=1", 2, "expected SET.NAME=VALUE"),
        ("--fs 0", 1, "--fs must be above 0"),
        ("--threads 0", 1, "--threads must be at least 1"),
        ("--window 1e9", 1, "a window must hold 1 to 2,000,000 samples"),
        ("--features autonomic", 1, "--features must be among hcf, scr"),
        ("--features hcf --set hrv.mains=60", 1, "--features has only hcf"),
        ("--set emg.entropy=yes", 1, "emg has no setting 'entropy'"),
        ("--set catch22.edition=2", 1, "catch22: unknown variant `2`"),
        ("--set hrv.mains=50 --set hrv.mains=60", 1, "two values"),
        ("--set bag_of_words.n_words=0", 1, "n_words must be a whole number of at least 1"),
    ];
    for (options, status, message) in cases {
        let mut command = Command::new(env!("CARGO_BIN_EXE_painfeat-bench"));
        let output = command.args(options.split(' ')).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains(message), "{options}: {said}");
        assert_eq!(output.status.code(), Some(status), "{options}");
        assert!(output.stdout.is_empty(), "{options}");
    }
}
