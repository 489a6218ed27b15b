//! OpenSignals files of BITalino, biosignalsplux and respiBAN.

use itertools::Itertools;
use regex::regex;
use serde_json::{Map, Value};

use super::first_line_and_rest;
use crate::{
    Channel, Context, Counter, Grid, Layout, ReadOptions, Recording, Request, Result, Role, Signal,
    StartTime, Text, number_of,
};

pub(super) const OPENING: &str = "# OpenSignals";
const DAMAGED: &str = "its three OpenSignals header lines are damaged";
const PLUX_MODELS: [&str; 6] =
    ["biosignalsplux", "channeller", "bioplux", "biosignalspluxsolo", "bioplux_exp", "swifter"];

/// Reads the text format, where several devices' columns stand side by side.
pub(super) fn read(
    text: Text<impl Iterator<Item = Result<String>>>,
    options: &ReadOptions,
) -> Result<Recording> {
    let Some(devices) = devices_in(&text.start) else { refuse!("{DAMAGED}") };
    let mut request = Request::default();
    let mut wirings = Vec::new();
    let all_titles = devices.iter().flat_map(|device| &device.titles);
    let triggers = options.triggers(&all_titles.map(|title| Channel::new(title, "")).collect_vec());
    let is_asked_for = |title: &String| {
        options.signals.iter().flatten().chain(&triggers).contains(title)
            || options.role_of(&Channel::new(title, "")).is_some()
    };
    for device in &devices {
        let Some(wiring) = device.wiring(is_asked_for) else { refuse!("{DAMAGED}") };
        request.numeric.extend(wiring.places.iter().map(|place| request.names.len() + place));
        request.names.extend_from_slice(&device.titles);
        wirings.push(wiring);
    }
    let columns = text.read(Layout { separator: '\t', header_lines: 3 }, 1, &request, options)?;

    let name_row = |row| format!("line {}", columns.lines.of(row));
    let mut numbers = columns.numbers.into_iter();
    let (mut signals, mut notes) = (Vec::new(), columns.notes);
    for (device, wiring) in devices.iter().zip(wirings) {
        let counts = if wiring.has_counter { numbers.next() } else { None };
        let (interface, inputs) = (options.interface, device.sensors.len());
        let context = Context { interface, columns: inputs, name_row: &name_row };
        let grid = device.grid(counts.unwrap_or_default(), &context, &mut notes)?;
        signals.extend(device.signals(numbers.by_ref(), &grid, options)?);
        for (title, values) in wiring.digital.into_iter().zip(numbers.by_ref()) {
            signals.push(Signal::new(Channel::new(title, ""), grid.spread(values)?, grid.fs));
        }
    }
    Ok(Recording { signals, notes, start_time: devices[0].start_time, ..Recording::default() })
}

/// What the HDF5 format holds of one device.
pub struct Group {
    /// Its settings in JSON, as the header of the text format has them.
    pub settings: String,
    /// The counter that comes with each sample.
    pub counts: Vec<f64>,
    /// The samples of each analogue input.
    pub inputs: Vec<Vec<f64>>,
}

/// Makes a recording of the HDF5 format's groups.
pub fn read_groups(groups: Vec<Group>, options: &ReadOptions) -> Result<Recording> {
    let mut recording = Recording::default();
    for group in groups {
        let settings = serde_json::from_str(&group.settings).ok();
        let Some(device) = settings.as_ref().and_then(Device::of) else {
            refuse!("its OpenSignals settings are damaged");
        };
        let context = Context::of_samples(options.interface, group.inputs.len());
        let grid = device.grid(group.counts, &context, &mut recording.notes)?;
        recording.signals.extend(device.signals(group.inputs.into_iter(), &grid, options)?);
        recording.start_time = device.start_time;
    }
    Ok(recording)
}

/// The one or more devices that a header describes, in the order of their columns.
fn devices_in(start: &str) -> Option<Vec<Device>> {
    let header = regex!(r"^#.*\n# *(\{.*\}).*\n# *EndOfHeader.*\n").captures(start)?;
    let described: Map<String, Value> = serde_json::from_str(&header[1]).ok()?;
    let in_order =
        described.values().sorted_by_key(|device| device["position"].as_i64().or(Some(0)));
    let mut devices = in_order.map(Device::of).collect::<Option<Vec<_>>>()?;
    if let [device] = &mut devices[..]
        && device.titles.is_empty()
    {
        let (first_row, _) = first_line_and_rest(&start[header[0].len()..]);
        let columns = first_row.split_whitespace().count();
        device.titles = (1..=columns).map(|number| number.to_string()).collect();
    }
    (!devices.is_empty()).then_some(devices)
}

/// What a file says of one device.
struct Device {
    model: String,
    fs: f64,
    start_time: Option<StartTime>,
    /// The titles of its columns in the text.
    titles: Vec<String>,
    /// What is plugged into each analogue input.
    sensors: Vec<String>,
    /// The name of each of those inputs.
    labels: Vec<String>,
    /// The resolution of each, if its values are the converter's raw counts.
    bits: Option<Vec<f64>>,
}

/// The columns to read of one device.
struct Wiring<'a> {
    has_counter: bool,
    /// The titles of the digital inputs.
    digital: Vec<&'a String>,
    /// The places of the counter, of the analogue inputs, and then of the digital ones.
    places: Vec<usize>,
}

impl Device {
    fn of(settings: &Value) -> Option<Self> {
        let text = |key: &str| settings[key].as_str().unwrap_or_default();
        let number = |value: &Value| value.as_f64().or_else(|| number_of(value.as_str()?));
        let texts = |key: &str| -> Option<Vec<String>> {
            settings[key].as_array()?.iter().map(|item| Some(item.as_str()?.into())).collect()
        };
        let sensors = texts("sensor").filter(|list| !list.is_empty()).or_else(|| texts("label"))?;
        let labels = texts("label").unwrap_or_else(|| sensors.clone());
        if labels.len() != sensors.len() {
            return None;
        }
        let resolutions = settings["resolution"].as_array().into_iter().flatten();
        let resolutions = resolutions.map(number).collect::<Option<Vec<_>>>()?;
        let converted = &settings["convertedValues"];
        let is_converted = *converted == true || number(converted).is_some_and(|flag| flag != 0.0);
        // BITalino gives one resolution for each column, and the analogue ones come last.
        let first_analogue = resolutions.len().checked_sub(sensors.len());
        Some(Self {
            model: text("device").into(),
            fs: number(&settings["sampling rate"])?,
            start_time: StartTime::of_local_clock(&format!("{} {}", text("date"), text("time"))),
            titles: texts("column").unwrap_or_default(),
            bits: first_analogue.filter(|_| !is_converted).map(|first| resolutions[first..].into()),
            sensors,
            labels,
        })
    }

    /// The digital inputs stand between the counter and the analogue ones, and are read only if
    /// they are asked for.
    fn wiring(&self, is_asked_for: impl Fn(&String) -> bool) -> Option<Wiring<'_>> {
        let has_counter = self.titles.first()? == "nSeq";
        let first_digital = usize::from(has_counter);
        let inputs = self.titles.len() - first_digital;
        let first_analogue = first_digital + inputs.checked_sub(self.sensors.len())?;
        let digital =
            (first_digital..first_analogue).filter(|&place| is_asked_for(&self.titles[place]));
        let places = (0..first_digital).chain(first_analogue..self.titles.len());
        Some(Wiring {
            has_counter,
            digital: digital.clone().map(|place| &self.titles[place]).collect(),
            places: places.chain(digital).collect(),
        })
    }

    /// Finds the samples that the radio lost, by the counter that comes with each, and notes them.
    fn grid(&self, counts: Vec<f64>, context: &Context, notes: &mut Vec<String>) -> Result<Grid> {
        let has_four_bits =
            self.model.starts_with("bitalino") && !counts.iter().any(|&count| count >= 16.0);
        let (period, caveat) = match has_four_bits {
            true => {
                (16.0, "; its counter runs modulo 16, so each gap can be a multiple of 16 longer")
            }
            false => (65536.0, ""),
        };
        let grid = Grid::with_gaps(self.fs, &Counter::gaps_modulo(period, counts), context)?;
        notes.extend(grid.notes().into_iter().map(|note| note + caveat));
        Ok(grid)
    }

    /// Takes a column for each analogue input, and gives it its sensor's name and unit.
    fn signals(
        &self,
        columns: impl Iterator<Item = Vec<f64>>,
        grid: &Grid,
        options: &ReadOptions,
    ) -> Result<Vec<Signal>> {
        let sensors = self.sensors.iter().map(|name| regex!("BIT(REV)?$").replace(name, ""));
        let sensors = sensors.map(String::from).collect_vec();
        let mut signals = Vec::new();
        for (place, values) in columns.take(sensors.len()).enumerate() {
            let (mut sensor, label) = (sensors[place].clone(), &self.labels[place]);
            let mut name = sensor.clone();
            if sensor == "RAW" {
                name.clone_from(label);
                let stated = options.role_of(&Channel::new(label, ""));
                sensor = stated.map_or(sensor, Role::name).to_uppercase();
            } else if sensors.iter().filter(|&other| *other == sensor).count() > 1 {
                name = format!("{sensor}_{label}");
            }
            let mut signal = Signal::new(Channel::new(name, ""), grid.spread(values)?, grid.fs);
            if let Some(bits) = &self.bits {
                Transfer::of(&self.model, &sensor).convert(&mut signal, bits[place])?;
            }
            signals.push(signal);
        }
        Ok(signals)
    }
}

/// A maker's formula from the converter's counts to a sensor's unit.
#[derive(Clone, Copy)]
enum Transfer {
    /// The converter's whole range spans so many µS.
    Conductance(f64),
    /// It spans so many mV, with 0 in its middle.
    Voltage(f64),
    /// The first BITalino measures resistance, in MΩ.
    Resistance,
    Unknown,
}

impl Transfer {
    fn of(model: &str, sensor: &str) -> Self {
        let is_plux = PLUX_MODELS.contains(&model);
        match (model, sensor) {
            (_, "EDA") if is_plux => Self::Conductance(3.0 / 0.12),
            (_, "ECG") if is_plux => Self::Voltage(3.0 / 1.019),
            (_, "EMG") if is_plux => Self::Voltage(3.0),
            ("bitalino_rev" | "bitalino_riot", "EDA") => Self::Conductance(3.3 / 0.132),
            ("bitalino_rev" | "bitalino_riot", "EMG") => Self::Voltage(3.3 / 1.009),
            ("bitalino_rev" | "bitalino_riot" | "bitalino", "ECG") => Self::Voltage(3.3 / 1.1),
            ("bitalino", "EDA") => Self::Resistance,
            ("bitalino", "EMG") => Self::Voltage(3.3 / 1.008),
            _ => Self::Unknown,
        }
    }

    /// Converts a signal of raw counts in place, and gives it the converter's limits.
    fn convert(self, signal: &mut Signal, bits: f64) -> Result<()> {
        if signal.values.iter().any(|count| count.fract().abs() > 0.0) {
            refuse!("its {} should be raw counts, but has fractions", signal.channel.name);
        }
        let levels = bits.trunc().exp2();
        let converted = |count: f64| match self {
            Self::Conductance(span) => count / levels * span,
            Self::Voltage(span) => (count / levels - 0.5) * span,
            Self::Resistance => 1.0 / (1.0 - count / levels),
            Self::Unknown => count,
        };
        signal.values.iter_mut().for_each(|value| *value = converted(*value));
        signal.limits = Some((converted(0.0), converted(levels - 1.0)));
        signal.channel.unit = String::from(match self {
            Self::Conductance(_) | Self::Resistance => "µS",
            Self::Voltage(_) => "mV",
            Self::Unknown => "counts",
        });
        Ok(())
    }
}
