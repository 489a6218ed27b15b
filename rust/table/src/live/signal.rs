//! A signal that a model takes, and which channels may stand for it.

use painfeat_core::engine::feature::Kind;
use painfeat_core::families::motion::stated_gravity;

use crate::Result;
use crate::message::quoted;
use crate::names::Channel;
use crate::names::units::{Conversion, standard_spelling};

/// One of a model's signals.
#[derive(Clone, Default)]
pub struct ModelSignal {
    /// Such as `EDA`.
    pub name: String,
    /// What it measures, if the model knows.
    pub kind: Option<Kind>,
    /// The units that it had in training.
    pub units: Vec<String>,
    /// 1, or 3 for a vector.
    pub axes: usize,
    /// Whether the model can do without it, as without the acceleration beside a pulse.
    pub is_optional: bool,
    /// Its rate in Hz. Without one, lines that start with its name are skipped.
    pub fs: Option<f64>,
}

impl ModelSignal {
    /// Refuses a signal of another kind or unit.
    pub fn require_like(&self, name: &str, kind: Option<Kind>, unit: &str) -> Result<()> {
        if let (Some(needed), Some(kind)) = (self.kind, kind)
            && kind != needed
        {
            refuse!(
                "the model needs {}, and {} is not",
                needed.name().to_uppercase(),
                quoted(name)
            );
        }
        let unit = standard_spelling(unit);
        if !(unit.is_empty() || self.units.is_empty() || self.units.contains(&unit)) {
            refuse!("the model knows {name} in {}, not in {unit}", self.units.join(" or "));
        }
        Ok(())
    }

    /// The way from a channel's unit to this signal's, as in a file.
    pub(super) fn conversion_from(&self, channel: &Channel) -> Result<Conversion> {
        if let (Some(Kind::Acc), [trained]) = (self.kind, &self.units[..])
            && let (Some(stated), Some(trained)) =
                (stated_gravity(&channel.unit), stated_gravity(trained))
        {
            self.require_like(&channel.name, channel.kind(), "")?;
            return Ok(Conversion::Factor(trained / stated));
        }
        // A title such as "value (kOhm)" has its kind from the model.
        let name = match (channel.kind(), self.kind) {
            (None, Some(kind)) => kind.name(),
            _ => channel.name.clone(),
        };
        let (conversion, unit) = Channel::new(name, &channel.unit).conversion(std::iter::empty());
        self.require_like(&channel.name, channel.kind(), &unit)?;
        Ok(conversion)
    }
}
