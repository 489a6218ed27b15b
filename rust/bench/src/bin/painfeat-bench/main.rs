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
    let mut reasons_to_skip = Vec::new();
    for (name, settings) in &stated {
        reasons_to_skip.push(setup.reason_to_skip(&ChosenSet::new(name, settings)?));
    }
    let mut outcomes = Settings::new();
    for (name, reason) in stated.keys().zip(reasons_to_skip) {
        let outcome = match reason {
            Some(skipped) => Outcome::Skipped { skipped },
            None => measure_in_child(name)?,
        };
        outcomes.insert(name.clone(), serde_json::to_value(outcome)?);
    }
    let report = setup.report(&serde_json::to_string(&outcomes)?)?;
    Ok(if arguments.json { report.json() } else { report.text("process") })
}

/// Each set gets a new process, so that its memory does not count for the next.
fn measure_in_child(name: &str) -> Result<Outcome> {
    let program = env::current_exe()?;
    let mut command = Command::new(&program);
    command.args(env::args_os().skip(1)).arg(format!("--{ONLY_SET}={name}"));
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| format!("cannot start {}: {error}", program.display()))?;
    if !output.status.success() {
        return Err(format!("the process that timed {name} ended with {}", output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}
