//! The program to work on.

use std::path::Path;

use seqc_engine::input::{InputFile, Language, refuse_cpp};

use crate::Diagnostics;

/// The text of a concurrent program, and the names that results give its files.
///
/// A name that ends in `.c` is C, one that ends in `.i` is preprocessed C, one that ends in `.bpl` is
/// Boogie, and any other is `.cp`.
#[derive(Clone, Debug)]
pub struct Input(pub(crate) seqc_engine::Input);

impl Input {
    /// A program that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Input {
        Input(seqc_engine::Input { files: vec![InputFile::in_memory(name.into(), text.into())] })
    }

    /// The program in a file, or on the standard input if the path is `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Input, Diagnostics> {
        refuse_cpp(path.as_ref())?;
        let language = Language::of(path.as_ref()).unwrap_or(Language::Cp);
        Ok(Input(seqc_engine::Input { files: vec![InputFile::read(path.as_ref(), language)?] }))
    }

    /// Has the C files preprocessed with these compiler flags, such as `-I` and `-D`. Flags that do not
    /// change the program are ignored, and compiling fails on any other that seqc cannot follow.
    pub fn with_flags(self, flags: impl IntoIterator<Item = impl Into<String>>) -> Input {
        Input(self.0.with_flags(flags))
    }

    /// The C program that consists of the files of both.
    pub fn linked_with(mut self, other: Input) -> Input {
        self.0.files.extend(other.0.files);
        self
    }
}
