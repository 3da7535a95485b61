//! The libraries stay libraries, and their modules stay in layers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const LIBRARIES: [&str; 6] = ["common", "source", "engine", "inquiry", "coordinator", "sql"];

fn root(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// The code of a module and of those within it, without tests.
fn code_of(path: &Path) -> String {
    if path.ends_with("tests.rs") || path.ends_with("simulation") {
        return String::new();
    }
    if path.is_dir() {
        return std::fs::read_dir(path)
            .unwrap()
            .map(|entry| code_of(&entry.unwrap().path()))
            .collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
    text.split("#[cfg(test)]\nmod tests {").next().unwrap().into()
}

/// The names that follow `prefix` in paths, such as `a` and `b` in `crate::{a, b}`.
fn names_after<'a>(code: &'a str, prefix: &str) -> impl Iterator<Item = &'a str> {
    let lists = code.split(prefix).skip(1).map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap(),
        None => rest.split([',', ';', ' ']).next().unwrap(),
    });
    lists.flat_map(|list| list.split(',')).filter_map(|path| path.trim().split("::").next())
}

/// Panics if the modules in a folder, or in one beneath it, import each other in a circle.
fn check_folder(folder: &Path, prefix: &str) {
    let mut imports = BTreeMap::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut code = code_of(&path);
        if path.is_dir() {
            check_folder(&path, &format!("{}{name}::", prefix));
            code = code.replace("super::", "");
        }
        let siblings = names_after(&code, prefix).chain(names_after(&code, "super::"));
        imports.insert(
            name.clone(),
            siblings.filter(|other| *other != name).map(String::from).collect::<BTreeSet<_>>(),
        );
    }
    while let Some(leaf) = imports
        .iter()
        .find(|(_, used)| used.iter().all(|other| !imports.contains_key(other)))
        .map(|(name, _)| name.clone())
    {
        imports.remove(&leaf);
    }
    assert!(imports.is_empty(), "a circle in {}: {imports:?}", folder.display());
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for name in LIBRARIES.into_iter().chain(["proto", "worker", "cli"]) {
        check_folder(&root(name).join("src"), "crate::");
    }
}

#[test]
fn libraries_neither_parse_flags_nor_print() {
    for name in LIBRARIES {
        let code = code_of(&root(name).join("src")) + &code_of(&root(name).join("Cargo.toml"));
        for forbidden in ["clap", "indicatif", "println!", "print!", "stdout()", "stderr()"] {
            assert!(!code.contains(forbidden), "{name} has {forbidden}");
        }
    }
}
