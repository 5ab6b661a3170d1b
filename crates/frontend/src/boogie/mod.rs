//! Concurrent Boogie, in the dialects of Corral and c2s, which `docs/boogie.md` describes.

mod ast;
mod lower;
mod parse;

use seqc_ir::{FileId, Sources};

use crate::Compiled;
use crate::errors::Errors;

/// A compiled Boogie file, and its dialect.
#[derive(Debug)]
pub struct CompiledBoogie {
    /// The program, or the errors.
    pub compiled: Compiled,
    /// Whether tasks switch only where the file says so. Otherwise each statement that needs one has a `Yield`.
    pub is_cooperative: bool,
}

/// Compiles a Boogie file, and tells `sources` where its `{:sourceloc}` attributes point.
///
/// Without an `entry`, the first task runs the `{:entrypoint}`, `main` or `Main`.
pub fn compile_boogie(
    sources: &mut Sources,
    file: FileId,
    entry: Option<&str>,
    cooperative: bool,
) -> CompiledBoogie {
    let (mut errors, mut is_cooperative) = (Errors::default(), cooperative);
    let code = parse::blank_comments(sources.file(file).text(), file);
    let program = code.map_err(|error| errors.report(error)).and_then(|code| {
        let syntax = parse::parse(&code, file).map_err(|error| errors.report(error))?;
        is_cooperative |= syntax.is_for_c2s;
        lower::lower(&syntax, entry, is_cooperative, sources, &mut errors)
    });
    CompiledBoogie { compiled: Compiled::new(program.ok(), errors), is_cooperative }
}
