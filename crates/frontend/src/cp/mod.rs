//! The `.cp` language, which `docs/language.md` describes.

mod ast;
mod lower;
mod parse;
mod types;

use seqc_ir::{FileId, Preemption, Program, Sources};

use crate::Compiled;
use crate::errors::Errors;

/// Compiles a `.cp` file whose first task runs the procedure named `entry`.
///
/// Input at the limits needs a stack of some hundred MiB.
pub fn compile_cp(sources: &Sources, file: FileId, entry: &str) -> Compiled {
    Compiled::new(compile(sources.file(file).text(), file, entry), Preemption::Cooperative)
}

fn compile(text: &str, file: FileId, entry: &str) -> Result<Program, Errors> {
    let code = parse::blank_comments(text, file)?;
    lower::lower(&parse::parse(&code, file)?, entry)
}
