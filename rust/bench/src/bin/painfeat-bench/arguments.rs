//! The program's options, which are those of `painfeat bench`.

use lexopt::prelude::*;
use painfeat_bench::{DEFAULT_FS, DEFAULT_WINDOW_S};

use crate::settings::{Assignment, as_names};

/// The option with which the program starts itself to time one set. It is not for users.
pub const ONLY_SET: &str = "only-set";

pub enum Request {
    Help,
    Version,
    Timing(Arguments),
}

#[derive(Default)]
pub struct Arguments {
    pub fs: Option<f64>,
    pub window: Option<f64>,
    pub threads: Option<isize>,
    pub features: Vec<String>,
    pub assignments: Vec<Assignment>,
    pub json: bool,
    pub only_set: Option<String>,
}

pub fn help() -> String {
    format!(
        "\
usage: painfeat-bench [-h] [--fs HZ] [--window S] [--threads N]
                      [--features SETS] [--set SET.NAME=VALUE] [--json]

time each family of features on this CPU

options:
  -h, --help            show this help message and exit
  --version             show the version and exit
  --fs HZ               the synthetic rate (default: {DEFAULT_FS})
  --window S            a window's length (default: {DEFAULT_WINDOW_S})
  --threads N           threads for the batch (default: all cores)
  --features SETS       sets or bag_of_words, with commas between (default:
                        each family)
  --set SET.NAME=VALUE  a setting of one set, such as catch22.edition=0.4 or
                        hcf.features=mean,std; repeat it for more
  --json                print JSON instead of a table"
    )
}

pub fn parse() -> Result<Request, lexopt::Error> {
    let mut arguments = Arguments::default();
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Request::Help),
            Long("version") => return Ok(Request::Version),
            Long("fs") => arguments.fs = Some(parser.value()?.parse()?),
            Long("window") => arguments.window = Some(parser.value()?.parse()?),
            Long("threads") => arguments.threads = Some(parser.value()?.parse()?),
            Long("features") => arguments.features.extend(as_names(&parser.value()?.string()?)),
            Long("set") => arguments.assignments.push(parser.value()?.parse()?),
            Long("json") => arguments.json = true,
            Long(ONLY_SET) => arguments.only_set = Some(parser.value()?.string()?),
            Long("model") => {
                let message = "--model needs ONNX Runtime, which this program lacks: install the \
                    Python package, and run painfeat bench --model";
                return Err(message.into());
            }
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(Request::Timing(arguments))
}
