//! Reading the user's files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use clap::ValueEnum;
use seqc_frontend::MAX_FILE_BYTES;
use serde::{Deserialize, Serialize};

use crate::{Diagnostics, c};

/// The most that is read of a source map, a result or a verifier's output.
const MAX_DATA_BYTES: u64 = 1 << 30;

/// The text of a concurrent program, and the names that results give its files.
///
/// A name that ends in `.c` is C, one that ends in `.i` is preprocessed C, one that ends in `.bpl` is
/// Boogie, and any other is `.cp`.
#[derive(Clone, Debug)]
pub struct Input {
    pub(crate) files: Vec<InputFile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Cp,
    C,
    #[value(name = "i")]
    #[serde(rename = "i")]
    Preprocessed,
    Bpl,
}

#[derive(Clone, Debug)]
pub struct InputFile {
    pub name: String,
    pub text: String,
    pub language: Language,
    /// Whether the text came from no file that can be read again.
    pub is_in_memory: bool,
    /// For the C preprocessor.
    pub flags: Vec<String>,
    /// The files that the line markers of preprocessed C refer to, as far as they are known.
    pub originals: BTreeMap<String, String>,
}

impl Input {
    /// A program that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Input {
        Input { files: vec![InputFile::in_memory(name.into(), text.into())] }
    }

    /// The program in a file, or on the standard input if the path is `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Input, Diagnostics> {
        let path = path.as_ref();
        Ok(Input {
            files: vec![InputFile::read(path, Language::of(path).unwrap_or(Language::Cp))?],
        })
    }

    /// Has the C files preprocessed with these compiler flags, such as `-I` and `-D`. Flags that are not
    /// about preprocessing are ignored.
    pub fn with_flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Input {
        let flags: Vec<String> = flags.into_iter().map(Into::into).collect();
        for file in self.files.iter_mut().filter(|file| file.language == Language::C) {
            file.flags.extend(c::flags::for_preprocessor(&flags, Path::new("")));
        }
        self
    }

    /// The C program that consists of the files of both.
    pub fn linked_with(mut self, other: Input) -> Input {
        self.files.extend(other.files);
        self
    }

    pub(crate) fn is_c(&self) -> bool {
        self.files.iter().all(|file| matches!(file.language, Language::C | Language::Preprocessed))
    }

    pub(crate) fn file_for_witness(&self) -> Result<&InputFile, Diagnostics> {
        match &self.files[..] {
            [only] if self.is_c() => Ok(only),
            _ => Err(Diagnostics::message("a witness needs a C program of one file")),
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }
}

impl Language {
    /// What the file's name says.
    pub fn of(path: &Path) -> Option<Language> {
        let named = Language::from_str(path.extension()?.to_str()?, true).ok();
        // To a compiler, `.C` is C++.
        named.filter(|&language| language != Language::C || path.extension() == Some("c".as_ref()))
    }
}

impl InputFile {
    pub fn in_memory(name: String, text: String) -> InputFile {
        let language = Language::of(Path::new(&name)).unwrap_or(Language::Cp);
        let (flags, originals) = Default::default();
        InputFile { name, text, language, is_in_memory: true, flags, originals }
    }

    pub fn read(path: &Path, language: Language) -> Result<InputFile, Diagnostics> {
        let is_in_memory = is_stdin(path) || !path.is_file();
        let file = InputFile::in_memory(name_of(path), read_source(path)?);
        Ok(InputFile { language, is_in_memory, ..file })
    }
}

pub fn read_source(path: &Path) -> Result<String, Diagnostics> {
    read_text(path, MAX_FILE_BYTES as u64)
}

pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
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
