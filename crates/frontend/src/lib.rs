//! The source languages of seqc, compiled to concurrent IR.
//!
//! Each language is a module; the modules beside them serve every language. This crate knows no
//! scheme or verifier, and does no I/O.

mod boogie;
mod cp;
mod errors;
mod havocs;
mod jumps;
mod limits;

use seqc_ir::{Diagnostic, Program, Stage, validate};

pub use boogie::{CompiledBoogie, compile_boogie};
pub use cp::compile_cp;
pub use errors::closest;
pub use havocs::prepend_live_havocs;
pub use jumps::structure_jumps;
pub use limits::MAX_FILE_BYTES;

/// What a front end makes of its input.
#[derive(Debug)]
pub struct Compiled {
    /// Valid at [`Stage::Source`](seqc_ir::Stage::Source). `None` exactly if there is an error.
    pub program: Option<Program>,
    /// In the order of the source.
    pub diagnostics: Vec<Diagnostic>,
}

impl Compiled {
    fn new(program: Option<Program>, errors: errors::Errors) -> Compiled {
        if cfg!(debug_assertions)
            && let Some(Err(invalid)) = program.as_ref().map(|it| validate(it, Stage::Source))
        {
            panic!("{invalid}");
        }
        Compiled { program, diagnostics: errors.into_sorted() }
    }
}
