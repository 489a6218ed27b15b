//! Each module uses only the layers before its own, and no family uses another.

use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom. Each folder in `families` stands above all of these.
const LAYERS: &[&str] = &[
    "engine/error",
    "engine/options",
    "engine/watch",
    "engine/scratch",
    "engine/simd",
    "engine/search",
    "engine/reduce",
    "engine/window",
    "engine/quality",
    "engine/feature",
    "engine/extractor",
    "engine/method",
    "engine/parallel",
    "engine/batch",
    "engine/magnitude",
    "dsp",
    "codebook",
];

/// Above the families, from the bottom.
const TOP_LAYERS: &[&str] = &["plan", "processing"];

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The source of a module, be it a file or a folder, without comments.
fn code_of(module: &Path) -> String {
    if module.is_dir() {
        return entries(module).map(|path| code_of(&path)).collect();
    }
    let text = fs::read_to_string(module.with_extension("rs")).unwrap();
    text.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect()
}

/// Every name in the paths that start with `crate::` or `super::`, which alone can leave a module.
fn names_in_paths(code: &str) -> Vec<&str> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
    let paths = starts.map(|(start, _)| {
        let (rest, is_import) = (&code[start..], code[..start].ends_with("use "));
        let ends_it = |c: char| if is_import { c == ';' } else { !is_in_name(c) && c != ':' };
        rest.split(ends_it).next().unwrap()
    });
    paths.flat_map(|path| path.split(move |c| !is_in_name(c))).collect()
}

#[test]
fn no_module_uses_a_later_layer_or_another_family() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let layers: Vec<_> = LAYERS.iter().map(|layer| source.join(layer)).collect();
    let families: Vec<_> = entries(&source.join("families")).filter(|path| path.is_dir()).collect();
    for file in entries(&source.join("engine")).filter(|file| !file.ends_with("mod.rs")) {
        assert!(layers.contains(&file.with_extension("")), "{file:?} has no place in LAYERS");
    }

    assert!(!names_in_paths(&code_of(&source.join(TOP_LAYERS[0]))).contains(&TOP_LAYERS[1]));
    for (place, module) in layers.iter().chain(&families).enumerate() {
        let (code, is_family) = (code_of(module), place >= layers.len());
        let used = names_in_paths(&code);
        assert!(!TOP_LAYERS.iter().any(|top| used.contains(top)), "{module:?} uses a top layer");
        assert!(is_family || !used.contains(&"families"), "{module:?} uses families");
        for other in layers.iter().skip(place).chain(&families).filter(|&other| other != module) {
            let name = other.file_name().unwrap().to_str().unwrap();
            assert!(!used.contains(&name), "{module:?} uses {name}");
        }
    }
}

#[test]
fn paths_are_found_in_imports_and_in_expressions() {
    let code = "use crate::a::{b,\n c}; fn f(d: u8) { super::e::g(d) }";
    let mut names = names_in_paths(code);
    names.retain(|name| name.len() == 1);
    assert_eq!(names, ["a", "b", "c", "e", "g"]);
}
