//! Reads SV-COMP's task definitions (`.yml`) and property files (`.prp`).

use std::path::{Path, PathBuf};

use serde::Deserialize;

use seqc_engine::Diagnostics;
use seqc_engine::input::read_source;
use seqc_ir::Property;

/// Each formula, without its spaces, and the property that checks it.
const FORMULAS: [(&str, Property); 6] = [
    ("G!call(reach_error())", Property::Assert),
    ("G!call(__VERIFIER_error())", Property::Assert),
    ("G!data-race", Property::Race),
    ("G!deadlock", Property::Deadlock),
    ("Gvalid-deref", Property::Runtime),
    ("Gvalid-free", Property::Runtime),
];
/// The part of valid-memsafety that is not checked.
const NO_LEAKS: &str = "Gvalid-memtrack";

pub const SUPPORTED: &str = "unreach-call, no-data-race, no-deadlock and valid-memsafety";
pub const MEMORY_SAFETY_NOTE: &str = "valid-memsafety is checked as --property runtime, which does not look \
    for leaks (valid-memtrack), and also reports division by zero and misuse of the library";

/// What a property file asks for.
pub struct Specification {
    pub entry: String,
    pub properties: Vec<Property>,
}

impl Specification {
    /// `None` if the file asks for something that seqc does not check.
    pub fn read(path: &Path) -> Result<Option<Specification>, Diagnostics> {
        Ok(Specification::parse(&read_source(path)?))
    }

    fn parse(text: &str) -> Option<Specification> {
        let (mut entry, mut properties) = (String::new(), Vec::new());
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let line: String = line.split_whitespace().collect();
            let inside = line.strip_prefix("CHECK(init(")?.strip_suffix("))")?;
            let (function, formula) = inside.split_once("()),LTL(")?;
            function.clone_into(&mut entry);
            if formula != NO_LEAKS {
                properties.push(FORMULAS.iter().find(|(known, _)| *known == formula)?.1);
            }
        }
        (!properties.is_empty()).then_some(Specification { entry, properties })
    }
}

/// A task definition. Its expected verdicts are not read.
pub struct Task {
    pub files: Vec<PathBuf>,
    pub property_files: Vec<PathBuf>,
    pub pointer_bits: Option<u8>,
}

#[derive(Deserialize)]
struct Definition {
    input_files: OneOrMany,
    #[serde(default)]
    properties: Vec<PropertyEntry>,
    #[serde(default)]
    options: TaskOptions,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMany {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

#[derive(Deserialize)]
struct PropertyEntry {
    property_file: PathBuf,
}

#[derive(Default, Deserialize)]
struct TaskOptions {
    data_model: Option<DataModel>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum DataModel {
    Ilp32,
    Lp64,
}

impl Task {
    pub fn read(path: &Path) -> Result<Task, Diagnostics> {
        let malformed = |cause: &str| {
            Diagnostics::message(format!("`{}` is no SV-COMP task: {cause}", path.display()))
        };
        let definition: Definition =
            serde_saphyr::from_str(&read_source(path)?).map_err(|error| {
                let error = error.to_string();
                malformed(error.lines().next().unwrap_or_default().trim_start_matches("error: "))
            })?;
        let files = match definition.input_files {
            OneOrMany::One(file) => vec![file],
            OneOrMany::Many(files) if files.is_empty() => {
                return Err(malformed("it has no input file"));
            }
            OneOrMany::Many(files) => files,
        };
        let beside = |file: PathBuf| path.with_file_name("").join(file);
        let property_files = definition.properties.into_iter().map(|entry| entry.property_file);
        Ok(Task {
            files: files.into_iter().map(beside).collect(),
            property_files: property_files.map(beside).collect(),
            pointer_bits: definition.options.data_model.map(|model| match model {
                DataModel::Ilp32 => 32,
                DataModel::Lp64 => 64,
            }),
        })
    }
}
