//! Each module uses only the layers before its own, no family uses another, and no sibling
//! modules import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom. Each folder in `families` stands above all of these.
const LAYERS: &[&str] = &[
    "engine/wording",
    "engine/error",
    "engine/options",
    "engine/watch",
    "engine/scratch",
    "engine/room",
    "engine/simd",
    "engine/search",
    "engine/short_search",
    "engine/reduce",
    "engine/spans",
    "engine/corrections",
    "engine/window",
    "engine/quality",
    "engine/feature",
    "engine/short_windows",
    "engine/extractor",
    "engine/method",
    "engine/parallel",
    "engine/batch",
    "engine/magnitude",
    "dsp",
    "codebook",
];

/// Above the families, from the bottom.
const TOP_LAYERS: &[&str] = &["plan", "processing", "model"];

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The source of a module, be it a file or a folder, without comments.
fn code_of(module: &Path) -> String {
    if module.is_dir() {
        return entries(module).map(|path| code_of(&path)).collect();
    }
    without_comments(&fs::read_to_string(module.with_extension("rs")).unwrap())
}

fn without_comments(text: &str) -> String {
    text.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect()
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Every name in the paths that start with `crate::` or `super::`, which alone can leave a module.
fn names_in_paths(code: &str) -> Vec<&str> {
    let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
    let paths = starts.map(|(start, _)| {
        let rest = &code[start..];
        let is_import = code[..start].ends_with("use ");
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
        let code = code_of(module);
        let is_family = place >= layers.len();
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

/// The names that lead from the crate's root to a module or an item.
type Names = Vec<String>;

/// A path that a module's code spells out, and what the module then calls its target.
struct Mention {
    path: Names,
    name: String,
}

/// The paths in each module's file.
type Modules = BTreeMap<Names, Vec<Mention>>;

/// Splits code into names and single marks, with one `:` for each `::`.
fn tokens_of(code: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in code.replace(": ", " ").replace("::", ":").chars() {
        if is_in_name(c) { spaced.push(c) } else { spaced.extend([' ', c, ' ']) }
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Reads `a::b` or `a::{b, c::d as e}` as it continues `path`, and gives the tokens that follow.
fn read_paths<'a>(
    mut tokens: &'a [String],
    mut path: Names,
    mentions: &mut Vec<Mention>,
) -> &'a [String] {
    if tokens[0] == "{" {
        while tokens[0] != "}" {
            tokens = &tokens[1..];
            if tokens[0] != "}" {
                tokens = read_paths(tokens, path.clone(), mentions);
            }
        }
        return &tokens[1..];
    }
    match tokens[0].as_str() {
        "crate" => path.clear(),
        "super" => path.truncate(path.len() - 1),
        "self" => {}
        name => path.push(name.into()),
    }
    let (name, rest) = match tokens[1].as_str() {
        ":" => return read_paths(&tokens[2..], path, mentions),
        "as" => (tokens[2].clone(), &tokens[3..]),
        _ => (path.last().cloned().unwrap_or_default(), &tokens[1..]),
    };
    mentions.push(Mention { path, name });
    rest
}

/// The imports of a module, and its other paths that start with `crate::` or `super::`.
fn mentions_in(module: &Names, code: &str) -> Vec<Mention> {
    let tokens = tokens_of(code);
    let mut rest = &tokens[..];
    let mut mentions = Vec::new();
    while let [first, second, ..] = rest {
        rest = match (first.as_str(), second.as_str()) {
            ("use", _) => read_paths(&rest[1..], module.clone(), &mut mentions),
            ("crate" | "super", ":") => read_paths(rest, module.clone(), &mut mentions),
            _ => &rest[1..],
        };
    }
    mentions
}

fn read_modules(folder: &Path, parent: &Names, modules: &mut Modules) {
    for entry in entries(folder) {
        let mut module = parent.clone();
        let stem = entry.file_stem().unwrap().to_str().unwrap();
        if stem != "mod" && stem != "lib" {
            module.push(stem.into());
        }
        if entry.is_dir() {
            read_modules(&entry, &module, modules);
        } else if entry.extension().is_some_and(|extension| extension == "rs") {
            let code = without_comments(&fs::read_to_string(&entry).unwrap());
            modules.insert(module.clone(), mentions_in(&module, &code));
        }
    }
}

/// The module that defines what a path names. A re-export is followed, as it could hide a circle.
fn defining_module<'a>(path: &'a [String], modules: &'a Modules) -> &'a [String] {
    let depth = (0..=path.len()).rfind(|&depth| modules.contains_key(&path[..depth])).unwrap();
    let (module, item) = path.split_at(depth);
    let is_reexport =
        |mention: &&Mention| item.first() == Some(&mention.name) && mention.path != path;
    match modules[module].iter().find(is_reexport) {
        Some(reexport) => defining_module(&reexport.path, modules),
        None => module,
    }
}

/// The modules that import themselves by way of their siblings. A folder counts as one module
/// among its siblings, and may share items with the modules inside it.
fn modules_in_circles(modules: &Modules) -> Vec<String> {
    let mut imports: BTreeMap<&[String], BTreeSet<&[String]>> = BTreeMap::new();
    for (importer, mentions) in modules {
        for mention in mentions {
            let imported = defining_module(&mention.path, modules);
            if let Some(fork) = importer.iter().zip(imported).position(|(a, b)| a != b) {
                imports.entry(&importer[..=fork]).or_default().insert(&imported[..=fork]);
            }
        }
    }
    let reaches_itself = |start: &&[String]| {
        let mut reached = BTreeSet::new();
        let mut waiting = vec![*start];
        while let Some(module) = waiting.pop() {
            let siblings = imports.get(module).into_iter().flatten().copied();
            waiting.extend(siblings.filter(|&sibling| reached.insert(sibling)));
        }
        reached.contains(start)
    };
    imports.keys().copied().filter(reaches_itself).map(|module| module.join("::")).collect()
}

/// A method call names no module, so it is not seen. Where a type's `impl` blocks lie in several
/// files, as those of `Processor` do, each should call only methods of files that come before it.
#[test]
fn no_sibling_modules_import_each_other_in_a_circle() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut modules = Modules::new();
    read_modules(&source, &Names::new(), &mut modules);
    let circles = modules_in_circles(&modules);
    assert!(circles.is_empty(), "move what these share to a new module: {circles:#?}");
}

#[test]
fn a_circle_is_found_through_a_reexport_a_folder_and_an_expression() {
    let circles_with = |code_of_c: &str| {
        let files = [
            ("", "pub use b::Thing as Renamed; struct Shared;"),
            ("a", "use super::{Shared, Renamed,};"),
            ("b", "use std::fs;"),
            ("b inner", "use crate::{c::{self, f}, Shared};"),
            ("c", code_of_c),
            ("d", "use super::a::g;"),
        ];
        let modules = files.map(|(names, code)| {
            let module: Names = names.split_whitespace().map(String::from).collect();
            (module.clone(), mentions_in(&module, code))
        });
        modules_in_circles(&Modules::from(modules))
    };
    assert_eq!(circles_with("fn f() { super::a::g() }"), ["a", "b", "c"]);
    assert!(circles_with("fn f(shared: super::Shared) {}").is_empty());
}
