//! Reading the user's files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use seqc_frontend::MAX_FILE_BYTES;

use crate::Diagnostics;

/// The most that is read of a source map, a result or a verifier's output.
const MAX_DATA_BYTES: u64 = 1 << 30;

/// The text of a concurrent program, and the name that results give it.
#[derive(Clone, Debug)]
pub struct Input {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) is_in_memory: bool,
}

impl Input {
    /// A program that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Input {
        Input { name: name.into(), text: text.into(), is_in_memory: true }
    }

    /// The program in a file, or on the standard input if the path is `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Input, Diagnostics> {
        let path = path.as_ref();
        let text = read_text(path, MAX_FILE_BYTES as u64)?;
        Ok(Input { name: name_of(path), text, is_in_memory: is_stdin(path) })
    }
}

/// The text of a source map, a result or a verifier's output.
pub fn read_data(path: &Path) -> Result<String, Diagnostics> {
    read_text(path, MAX_DATA_BYTES)
}

pub fn is_stdin(path: &Path) -> bool {
    path == "-"
}

fn name_of(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

fn read_text(path: &Path, limit: u64) -> Result<String, Diagnostics> {
    let mut bytes = Vec::new();
    let mut read_from = |source: &mut dyn Read| source.take(limit + 1).read_to_end(&mut bytes);
    let read = if is_stdin(path) {
        read_from(&mut io::stdin())
    } else {
        File::open(path).and_then(|mut file| read_from(&mut file))
    };
    let cause = match read {
        Ok(length) if length as u64 <= limit => {
            return Ok(encoding_rs::UTF_8.decode(&bytes).0.into());
        }
        Ok(_) => format!("it is larger than the limit of {} MiB", limit >> 20),
        Err(error) => error.to_string(),
    };
    Err(Diagnostics::message(format!("cannot read `{}`: {cause}", name_of(path))))
}
