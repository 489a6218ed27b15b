//! `painfeat bench` for a device without Python.

mod arguments;
mod settings;

use std::env;
use std::error::Error;
use std::io::{self, ErrorKind, Write};
use std::process::{Command, ExitCode, Stdio};

use arguments::{Arguments, ONLY_SET, Request};
use painfeat_bench::{ChosenSet, Outcome, Setup};
use painfeat_core::engine::method::Settings;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The exit status for options that cannot be read.
const MISUSED: u8 = 2;
/// That of a child process whose program could not be run.
const NOT_STARTED: i32 = 127;

fn main() -> ExitCode {
    let text = match arguments::parse() {
        Ok(Request::Help) => Ok(arguments::help()),
        Ok(Request::Version) => Ok(format!("painfeat-bench {}", env!("CARGO_PKG_VERSION"))),
        Ok(Request::Timing(arguments)) => report(&arguments),
        Err(error) => {
            eprintln!("painfeat-bench: {error} (see painfeat-bench --help)");
            return ExitCode::from(MISUSED);
        }
    };
    match text.and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("painfeat-bench: {error}");
            ExitCode::FAILURE
        }
    }
}

fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        // As after `| head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}

fn report(arguments: &Arguments) -> Result<String> {
    let setup = Setup::new(arguments.fs, arguments.window, arguments.threads)?;
    let stated = settings::by_set(&arguments.features, &arguments.assignments)?;
    if let Some(name) = &arguments.only_set {
        let settings = stated.get(name).ok_or("that set is not among the features")?;
        return Ok(serde_json::to_string(&setup.measure(&ChosenSet::new(name, settings)?)?)?);
    }

    // Every setting is checked before any time is spent.
    let sets = stated.iter().map(|(name, settings)| ChosenSet::new(name, settings));
    let reasons_to_skip =
        sets.map(|set| Ok(setup.reason_to_skip(&set?))).collect::<Result<Vec<_>>>()?;
    let mut outcomes = Settings::new();
    for ((name, settings), reason) in stated.iter().zip(reasons_to_skip) {
        let outcome = if let Some(skipped) = reason {
            Outcome::Skipped { skipped }
        } else if let Some(outcome) = measure_in_child(name)? {
            outcome
        } else {
            measure_here(&setup, &ChosenSet::new(name, settings)?)?
        };
        outcomes.insert(name.clone(), serde_json::to_value(outcome)?);
    }
    let report = setup.report(&serde_json::to_string(&outcomes)?)?;
    Ok(if arguments.json { report.json() } else { report.text("process") })
}

/// Each set gets a new process, so that its memory does not count for the next. It gives `None` if
/// the program cannot start itself, as under an emulator.
fn measure_in_child(name: &str) -> Result<Option<Outcome>> {
    let Ok(program) = env::current_exe() else { return Ok(None) };
    let mut command = Command::new(program);
    command.args(env::args_os().skip(1)).arg(format!("--{ONLY_SET}={name}"));
    let Ok(output) = command.stderr(Stdio::inherit()).output() else { return Ok(None) };
    match output.status.code() {
        Some(0) => Ok(Some(serde_json::from_slice(&output.stdout)?)),
        Some(NOT_STARTED) => Ok(None),
        _ => Err(format!("the process that timed {name} ended with {}", output.status).into()),
    }
}

/// The memory is left out, as that of earlier sets would count.
fn measure_here(setup: &Setup, set: &ChosenSet) -> Result<Outcome> {
    let mut outcome = setup.measure(set)?;
    if let Outcome::Timed { peak_memory_mb, .. } = &mut outcome {
        *peak_memory_mb = None;
    }
    Ok(outcome)
}
