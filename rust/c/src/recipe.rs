//! Opens a recipe, and tells what it takes.

use std::ffi::c_char;
use std::ptr;

use painfeat_core::{Error, Recipe, Result, model};

use crate::pointers::{Texts, array, output, shared};
use crate::status::{PAINFEAT_OK, PainfeatStatus, free, guarded};

/// What to measure, and how. It serves any number of streams.
pub struct PainfeatRecipe {
    pub(crate) recipe: Recipe,
    pub(crate) signals: Vec<PainfeatSignal>,
    classes: Vec<*const c_char>,
    warning: *const c_char,
    _texts: Texts,
}

/// One signal that a stream takes.
#[repr(C)]
pub struct PainfeatSignal {
    /// Such as "EDA".
    pub name: *const c_char,
    /// The unit that its samples must have, such as "µS". It is "" if the recipe knows none.
    pub unit: *const c_char,
    /// The rate in Hz that it had in training, or 0 if the recipe states none.
    pub rate_hz: f64,
    /// 1, or 3 for an acceleration.
    pub axes: u32,
    /// True for the acceleration that only checks a pulse. It is the last signal.
    pub is_optional: bool,
}

/// What a recipe takes, and what its model gives.
#[repr(C)]
pub struct PainfeatRecipeInfo {
    /// A window's length in seconds.
    pub window_s: f64,
    /// The seconds from one window's start to the next.
    pub hop_s: f64,
    /// A signal's number is its place here.
    pub signals: *const PainfeatSignal,
    /// How many there are.
    pub signal_count: usize,
    /// The labels that the graph's "prediction" is an index of, in the order of its "probabilities".
    pub classes: *const *const c_char,
    /// It is 0 for a regression, and without a model.
    pub class_count: usize,
    /// Null, or names the columns whose values have changed since the model was trained.
    pub warning: *const c_char,
    /// Whether a stream needs the times of a rest in its settings.
    pub needs_rest: bool,
}

impl PainfeatRecipe {
    fn new(recipe: Recipe, warning: Option<String>) -> Self {
        let mut texts = Texts::default();
        let inputs = model::inputs_of(&recipe);
        let signals = inputs.iter().enumerate().map(|(number, signal)| PainfeatSignal {
            name: texts.keep(&signal.title()),
            unit: texts.keep(signal.needed_unit()),
            rate_hz: signal.usual_rate().unwrap_or(0.0),
            axes: if signal.is_vector() { 3 } else { 1 },
            is_optional: number >= recipe.signals.len(),
        });
        let signals = signals.collect();
        let classes = recipe.class_names().iter().map(|name| texts.keep(name)).collect();
        let warning = warning.map_or(ptr::null(), |warning| texts.keep(&warning));
        Self { recipe, signals, classes, warning, _texts: texts }
    }
}

/// # Safety
/// As for the functions that call it.
unsafe fn open(
    bytes: *const u8,
    length: usize,
    recipe: *mut *mut PainfeatRecipe,
    read: impl FnOnce(&[u8]) -> Result<PainfeatRecipe>,
) -> PainfeatStatus {
    guarded(|| {
        // SAFETY: The caller gives room for a pointer.
        let recipe = unsafe { output(recipe, "recipe") }?.write(ptr::null_mut());
        // SAFETY: The caller gives so many bytes.
        let bytes = unsafe { array(bytes, length, "input") }?;
        *recipe = Box::into_raw(Box::new(read(bytes)?));
        Ok(PAINFEAT_OK)
    })
}

/// Reads the recipe from the bytes of a model's ONNX file, and checks the file's checksum.
/// After an error, `*recipe` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_recipe_from_model(
    bytes: *const u8,
    length: usize,
    recipe: *mut *mut PainfeatRecipe,
) -> PainfeatStatus {
    let read = |file: &[u8]| {
        let recipe = model::read_recipe(file)?;
        let warning = model::retraining_warning(&recipe);
        Ok(PainfeatRecipe::new(recipe, warning))
    };
    // SAFETY: The header's rules are those of `open`.
    unsafe { open(bytes, length, recipe, read) }
}

/// Reads a recipe that has no model from `length` bytes of JSON, such as
/// {"window": 10, "signals": [{"rates": [4], "sets": {"hcf": {}}}]}.
/// After an error, `*recipe` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_recipe_from_json(
    text: *const c_char,
    length: usize,
    recipe: *mut *mut PainfeatRecipe,
) -> PainfeatStatus {
    let read = |text: &[u8]| {
        let text = str::from_utf8(text).map_err(|_| Error::Recipe("it is no UTF-8".into()))?;
        Ok(PainfeatRecipe::new(model::read_json_recipe(text)?, None))
    };
    // SAFETY: The header's rules are those of `open`.
    unsafe { open(text.cast(), length, recipe, read) }
}

/// Fills `info`. Its pointers hold until the recipe is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_recipe_info(
    recipe: *const PainfeatRecipe,
    info: *mut PainfeatRecipeInfo,
) -> PainfeatStatus {
    guarded(|| {
        // SAFETY: The caller gives a recipe that is not yet freed, and room for the result.
        let (opened, info) = unsafe { (shared(recipe, "recipe")?, output(info, "info")?) };
        let window_s = opened.recipe.window.unwrap_or(0.0);
        info.write(PainfeatRecipeInfo {
            window_s,
            hop_s: opened.recipe.hop.unwrap_or(window_s),
            signals: opened.signals.as_ptr(),
            signal_count: opened.signals.len(),
            classes: opened.classes.as_ptr(),
            class_count: opened.classes.len(),
            warning: opened.warning,
            needs_rest: opened.recipe.needs_rest(),
        });
        Ok(PAINFEAT_OK)
    })
}

/// Frees a recipe. Its streams go on without it. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_recipe_free(recipe: *mut PainfeatRecipe) {
    if !recipe.is_null() {
        // SAFETY: `open` made it from a box, and the caller frees it once.
        free(unsafe { Box::from_raw(recipe) });
    }
}
