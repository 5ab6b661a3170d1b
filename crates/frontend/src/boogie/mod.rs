//! Concurrent Boogie, in the dialects of Corral and c2s, which `docs/boogie.md` describes.

mod ast;
mod lower;
mod parse;

use seqc_ir::{FileId, Preemption, Sources};

use crate::Compiled;
use crate::errors::Errors;

/// Compiles a Boogie file, and tells `sources` where its `{:sourceloc}` attributes point.
///
/// Without an `entry`, the first task runs the `{:entrypoint}`, `main` or `Main`. Tasks switch only where the
/// file says so if it is in the dialect of c2s, or if `cooperative`.
pub fn compile_boogie(
    sources: &mut Sources,
    file: FileId,
    entry: Option<&str>,
    cooperative: bool,
) -> Compiled {
    let mut is_cooperative = cooperative;
    let code = parse::blank_comments(sources.file(file).text(), file);
    let program = code.map_err(Errors::from).and_then(|code| {
        let (syntax, mut errors) = (parse::parse(&code, file)?, Errors::default());
        is_cooperative |= syntax.is_for_c2s;
        lower::lower(&syntax, entry, is_cooperative, sources, &mut errors).map_err(|_| errors)
    });
    let preemption = if is_cooperative { Preemption::Cooperative } else { Preemption::Stated };
    Compiled::new(program, preemption)
}
