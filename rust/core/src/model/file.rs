//! The recipe in a model's file, and the checks that it is whole and of a known format.

use std::ops::Range;

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::live::require_live;
use super::onnx::{self, Malformed};
use super::revisions::REVISION;
use crate::engine::method::{Settings, refuse_unknown};
use crate::families::sets_named;
use crate::processing::Recipe;
use crate::processing::autonomic::Autonomic;
use crate::{Error, Result};

/// The newest layout. Raise it when a released one changes, and keep reading the older ones.
pub const FORMAT: u32 = 2;
/// The key of the recipe in the file's metadata.
pub const RECIPE_KEY: &str = "painfeat";
/// That of the file's SHA-256. ONNX has no checksum, and a changed weight would go unnoticed.
pub const CHECKSUM_KEY: &str = "painfeat_sha256";
/// What stands in for the checksum while it is computed.
pub const UNSEALED: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// What every format has.
#[derive(Deserialize)]
struct Heading {
    format: u32,
    #[serde(default)]
    painfeat: String,
}

/// Reads the recipe of an ONNX file that painfeat wrote. Its graph is only checked for damage.
pub fn read_recipe(file: &[u8]) -> Result<Recipe> {
    let text = without_nan(recipe_text(file)?);
    let Heading { format, painfeat } = serde_json::from_str(&text).map_err(|_| unreadable())?;
    if format > FORMAT {
        return Err(Error::ModelFile(format!(
            "it has model format {format}, and this painfeat reads up to {FORMAT}: upgrade painfeat"
        )));
    }
    let place = place_of_checksum(file)?;
    if file[place.clone()] != *checksum(file, place).as_bytes() {
        return Err(changed());
    }
    let recipe = Recipe::from_json(&text).and_then(with_known_sets).map_err(|error| {
        let cause = error.to_string().replace(['`', '"'], "'");
        Error::ModelFile(format!(
            "painfeat {painfeat} wrote it, and its recipe has something that this one does not know \
            ({cause}): upgrade painfeat"
        ))
    })?;
    if recipe.revision > REVISION {
        let message = "a later painfeat changed the values of its columns: upgrade painfeat";
        return Err(Error::ModelFile(message.into()));
    }
    Ok(recipe)
}

/// Reads a recipe that has no model, and checks all that does not depend on a sensor.
pub fn read_json_recipe(text: &str) -> Result<Recipe> {
    let recipe = Recipe::from_json(text)?;
    let checked = with_known_sets(recipe).and_then(|recipe| require_live(&recipe).map(|()| recipe));
    checked.map_err(|error| match error {
        Error::Recipe(_) => error,
        other => Error::Recipe(other.to_string()),
    })
}

/// A file's recipe as it was written, and unchecked.
pub fn recipe_text(file: &[u8]) -> Result<&str> {
    let foreign = "it is an ONNX model, but another program's: it has no recipe of painfeat";
    let text = metadata(file, RECIPE_KEY)?.ok_or_else(|| Error::ModelFile(foreign.into()))?;
    str::from_utf8(text).map_err(|_| unreadable())
}

/// Puts a file's checksum in its place.
pub fn seal(file: &mut [u8]) -> Result<()> {
    let place = place_of_checksum(file)?;
    let checksum = checksum(file, place.clone());
    file[place].copy_from_slice(checksum.as_bytes());
    Ok(())
}

fn metadata<'a>(file: &'a [u8], key: &str) -> Result<Option<&'a [u8]>> {
    onnx::metadata(file, key).map_err(|Malformed| {
        let cause = "it is damaged, or is no ONNX model: give the file that painfeat train wrote";
        Error::ModelFile(cause.into())
    })
}

fn place_of_checksum(file: &[u8]) -> Result<Range<usize>> {
    let stated = metadata(file, CHECKSUM_KEY)?.filter(|stated| stated.len() == UNSEALED.len());
    let start = stated.and_then(|stated| file.element_offset(&stated[0])).ok_or_else(changed)?;
    Ok(start..start + UNSEALED.len())
}

fn checksum(file: &[u8], place: Range<usize>) -> String {
    let mut hash = Sha256::new();
    for part in [&file[..place.start], UNSEALED.as_bytes(), &file[place.end..]] {
        hash.update(part);
    }
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Python writes an undefined score as `NaN`, which is no JSON. Each value has a line to itself,
/// and no string holds a line's end.
fn without_nan(text: &str) -> String {
    let mut text = text.to_owned();
    for number in ["NaN", "Infinity", "-Infinity"] {
        for end in [",\n", "\n"] {
            text = text.replace(&format!(": {number}{end}"), &format!(": null{end}"));
        }
    }
    text
}

/// Refuses a set or a setting that is unknown.
fn with_known_sets(recipe: Recipe) -> Result<Recipe> {
    if let Some(autonomic) = &recipe.autonomic {
        Autonomic::new(&autonomic.settings)?;
    }
    for (name, stated) in recipe.signals.iter().flat_map(|signal| &signal.sets) {
        let stated = Option::<Settings>::deserialize(stated)?.unwrap_or_default();
        let mut known = Settings::new();
        for set in sets_named(name)? {
            known.extend(set.method(&stated)?.1);
        }
        refuse_unknown(name, &stated, &known)?;
    }
    Ok(recipe)
}

fn unreadable() -> Error {
    Error::ModelFile("it is damaged: its recipe cannot be read".into())
}

fn changed() -> Error {
    Error::ModelFile("it is damaged, or was changed after painfeat wrote it".into())
}
