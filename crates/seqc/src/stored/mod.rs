//! The JSON files that users keep. Their types are a contract of their own: every later release reads them.

pub mod result;
pub mod source_map;

use std::collections::BTreeMap;
use std::path::Path;

use seqc_seqtrans::BoundKind;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::input::{InputFile, Language};
use crate::options::Limit;
use crate::report::Bounds;
use crate::{Diagnostics, Input, LoopUnwind, Part, c};

/// Reads a file of the kind `what`, whose newest format is `version`.
fn parse<T: DeserializeOwned>(json: &str, what: &str, version: u32) -> Result<T, Diagnostics> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let malformed =
        |error: serde_json::Error| Diagnostics::message(format!("this is not a {what}: {error}"));
    let found = serde_json::from_str::<Versioned>(json).map_err(malformed)?.version;
    if found != version {
        return Err(Diagnostics::message(format!(
            "the {what} has format version {found}, and this release of seqc reads version {version}"
        )));
    }
    serde_json::from_str(json).map_err(malformed)
}

pub fn print(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every key is a string") + "\n"
}

/// One file of a program.
#[derive(Debug, Serialize, Deserialize)]
struct StoredFile {
    name: String,
    language: Language,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    flags: Vec<String>,
    /// Without it, the file is read again.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    originals: BTreeMap<String, String>,
}

impl StoredFile {
    fn new(file: &InputFile, with_text: bool) -> StoredFile {
        StoredFile {
            name: file.name.clone(),
            language: file.language,
            flags: file.flags.clone(),
            text: with_text.then(|| file.text.clone()),
            originals: file.originals.clone(),
        }
    }
}

/// The program of stored files. One that is not under its name is looked for in `folder`.
fn input_of(stored: Vec<StoredFile>, folder: &Path) -> Result<Input, Diagnostics> {
    let mut files = Vec::new();
    for StoredFile { name, language, flags, text, originals } in stored {
        let has_moved = text.is_none() && !Path::new(&name).exists() && folder.join(&name).exists();
        let folder = if has_moved { folder } else { Path::new("") };
        let file = match text {
            Some(text) => InputFile::in_memory(name, text),
            None => InputFile::read(&folder.join(name), language)?,
        };
        let flags = c::flags::for_preprocessor(&flags, folder);
        files.push(InputFile { language, flags, originals, ..file });
    }
    if files.is_empty() {
        return Err(Diagnostics::message("the stored program has no file"));
    }
    Ok(Input { files })
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct StoredBounds {
    #[serde(skip_serializing_if = "Option::is_none")]
    rounds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delays: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    contexts: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pending: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unwind: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unwind_loops: Vec<LoopUnwind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    int_bits: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    store_buffer: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    part: Option<Part>,
}

impl From<&Bounds> for StoredBounds {
    fn from(bounds: &Bounds) -> StoredBounds {
        let limit_on = |kind: BoundKind| bounds.limit.filter(|l| l.kind == kind).map(|l| l.value);
        StoredBounds {
            rounds: limit_on(BoundKind::Rounds),
            delays: limit_on(BoundKind::Delays),
            contexts: limit_on(BoundKind::Contexts),
            pending: limit_on(BoundKind::Pending),
            nodes: limit_on(BoundKind::Nodes),
            unwind: bounds.unwind,
            unwind_loops: bounds.loops.clone(),
            int_bits: bounds.int_bits,
            store_buffer: bounds.store_buffer,
            part: bounds.part,
        }
    }
}

impl From<StoredBounds> for Bounds {
    fn from(stored: StoredBounds) -> Bounds {
        let limits = [
            (BoundKind::Rounds, stored.rounds),
            (BoundKind::Delays, stored.delays),
            (BoundKind::Contexts, stored.contexts),
            (BoundKind::Pending, stored.pending),
            (BoundKind::Nodes, stored.nodes),
        ];
        let limit =
            limits.into_iter().find_map(|(kind, value)| Some(Limit { kind, value: value? }));
        let StoredBounds { unwind, unwind_loops, int_bits, store_buffer, part, .. } = stored;
        Bounds { limit, unwind, loops: unwind_loops, int_bits, store_buffer, part }
    }
}
