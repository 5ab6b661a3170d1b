//! The `.cp` language, which `docs/language.md` describes.

mod ast;
mod lower;
mod parse;
mod types;

use seqc_ir::{FileId, Preemption, Program, Sources};

use crate::Compiled;
use crate::errors::{Errors, Fallible};

/// Compiles a `.cp` file whose first task runs the procedure named `entry`.
///
/// Input at the limits needs a stack of some hundred MiB.
pub fn compile_cp(sources: &Sources, file: FileId, entry: &str) -> Compiled {
    let mut errors = Errors::default();
    let program = compile(sources.file(file).text(), file, entry, &mut errors).ok();
    Compiled::new(program, Preemption::Cooperative, errors)
}

fn compile(text: &str, file: FileId, entry: &str, errors: &mut Errors) -> Fallible<Program> {
    let code = parse::blank_comments(text, file).map_err(|error| errors.report(error))?;
    let syntax = parse::parse(&code, file, errors)?;
    lower::lower(&syntax, entry, errors)
}
