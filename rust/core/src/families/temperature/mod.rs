//! Skin temperature.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{ANY_TIME, Columns, Cost, Family, Input, Kind, Means, family};
use crate::engine::method::{Method, Sampling};
use crate::engine::reduce::line;

const INPUT: Input = Input { kind: Some(Kind::Temp), unit: Some("°C"), wrong_unit, ..Input::ANY };

family! {
    /// The level of skin temperature, and how it moves.
    pub const TEMPERATURE = {
        name: "temperature", input: INPUT, samples: 10..=usize::MAX, seconds: ANY_TIME,
        cost: Cost::per_sample(1), depends_on_rate: false,
    };
    struct Row {
        temp_mean: "°C", "Mean temperature";
        temp_slope: "°C/min", "Slope of the least-squares line";
        temp_range: "°C", "Highest minus lowest temperature";
    }
}

/// It has none.
#[derive(Serialize, Deserialize)]
pub struct Settings {}

impl Method for Settings {
    fn family(&self) -> &'static Family {
        &TEMPERATURE
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        Ok(Box::new(temperature(sampling.fs, columns)?))
    }
}

/// An extractor of these `columns` of [`TEMPERATURE`], at `fs` Hz.
pub fn temperature(fs: f64, columns: Columns) -> Result<impl Extractor> {
    let columns = columns.within(&TEMPERATURE)?;
    let wants_line = columns.want(&["temp_mean", "temp_slope"]);
    Selection::new(&TEMPERATURE, Some(fs), columns, move |window, (): &mut (), _| {
        let mut row = Row { temp_range: window.max - window.min, ..Row::all(f64::NAN) };
        if wants_line {
            let (mean, slope) = line(window.samples, window.scaling());
            row.temp_mean = window.samples[0] + mean * window.unit();
            row.temp_slope = slope * (60.0 * fs) * window.unit();
        }
        Ok(row.into_array())
    })
}

fn wrong_unit(means: Means) -> Option<&'static str> {
    (means.lowest > 60.0).then_some(
        "skin temperature must be in °C, but every window's mean is above 60: this looks like °F, \
        kelvin or raw counts",
    )
}
