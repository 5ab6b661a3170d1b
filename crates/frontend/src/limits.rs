//! What the front ends refuse, so that all later recursion fits a 1 GiB stack and all work stays
//! linear in the input.

use seqc_ir::{Diagnostic, Span};

/// The size of the largest source file. The caller refuses larger ones, before it reads them.
pub const MAX_FILE_BYTES: usize = 32 << 20;

/// Of brackets, and of blocks.
pub const MAX_NESTING: usize = 1000;

/// In one statement, declaration or clause. An opening bracket counts as one.
pub const MAX_OPERATORS: usize = 20_000;

/// Of an expression, once the definitions that it uses are written out.
pub const MAX_DEPTH: usize = 25_000;

/// The scalar types in one type, once its names are written out.
pub const MAX_TYPE_SIZE: usize = 1000;

/// The operands and operators that writing out functions and tuples may add to any file. A file may
/// also add a few for each of its bytes.
pub const MAX_EXPANSION: usize = 1_000_000;

/// Reported in one run.
pub const MAX_ERRORS: usize = 20;

/// Refuses the token at `span` if it is within too many brackets, or follows too many operators.
#[inline]
pub fn check_complexity(brackets: usize, operators: usize, span: Span) -> Result<(), Diagnostic> {
    let message = if brackets > MAX_NESTING {
        format!("brackets are nested more than {MAX_NESTING} deep")
    } else if operators > MAX_OPERATORS {
        format!("more than {MAX_OPERATORS} operators in one statement or declaration")
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(message).at(span))
}
