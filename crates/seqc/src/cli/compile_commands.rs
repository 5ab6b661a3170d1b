//! Reads a `compile_commands.json`, which says how a build compiles each file.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;

use seqc_engine::Diagnostics;
use seqc_engine::for_preprocessor;
use seqc_engine::input::{Language, read_data};

pub const FILE_NAME: &str = "compile_commands.json";

/// Flags that make C mean something else than seqc takes it to.
const UNSUPPORTED: [&str; 5] =
    ["-funsigned-char", "-fshort-enums", "-fshort-wchar", "-fpack-struct", "-mms-bitfields"];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// How one file is compiled.
pub struct Compilation {
    pub file: PathBuf,
    folder: PathBuf,
    words: Vec<String>,
}

pub struct Database {
    path: PathBuf,
    /// Of the C files alone, and of each the first.
    pub compilations: Vec<Compilation>,
}

impl Database {
    /// `path` is the file or its folder.
    pub fn read(path: &Path) -> Result<Database, Diagnostics> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let malformed = |cause: String| {
            Diagnostics::message(format!(
                "`{}` is no compilation database: {cause}",
                path.display()
            ))
        };
        let entries: Vec<Entry> = serde_json::from_str(&read_data(&path)?)
            .map_err(|error| malformed(error.to_string()))?;
        let (mut compilations, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for Entry { directory, file, arguments, command } in entries {
            let folder = shortened(&path.with_file_name("").join(directory));
            let file = shortened(&folder.join(file));
            let words = arguments.or_else(|| shlex::split(&command?)).ok_or_else(|| {
                malformed(format!("the command for `{}` cannot be read", file.display()))
            })?;
            if Language::of(&file) == Some(Language::C) && seen.insert(file.clone()) {
                compilations.push(Compilation { file, folder, words });
            }
        }
        if compilations.is_empty() {
            return Err(Diagnostics::message(format!("`{}` lists no C file", path.display())));
        }
        Ok(Database { path, compilations })
    }

    pub fn find(&self, file: &Path) -> Result<&Compilation, Diagnostics> {
        let wanted = shortened(file);
        self.compilations.iter().find(|compilation| compilation.file == wanted).ok_or_else(|| {
            let (database, file) = (self.path.display(), file.display());
            Diagnostics::message(format!("`{database}` has no command for `{file}`"))
        })
    }
}

impl Compilation {
    pub fn preprocessor_flags(&self) -> Result<Vec<String>, Diagnostics> {
        let is_unsupported = |word: &&String| UNSUPPORTED.iter().any(|flag| word.starts_with(flag));
        match self.words.iter().find(is_unsupported) {
            Some(flag) => Err(Diagnostics::message(format!(
                "`{}` is compiled with {flag}, which seqc does not model",
                self.file.display()
            ))),
            None => Ok(for_preprocessor(&self.words, &self.folder)),
        }
    }

    pub fn is_32_bit(&self) -> bool {
        self.words
            .iter()
            .rfind(|word| *word == "-m32" || *word == "-m64")
            .is_some_and(|w| w == "-m32")
    }
}

/// The one name of a file: with no links or `..`, and relative if it is under the current folder.
fn shortened(path: &Path) -> PathBuf {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let relative = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    relative.unwrap_or(&path).to_owned()
}
