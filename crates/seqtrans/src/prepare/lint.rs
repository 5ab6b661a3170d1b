//! Warns of programs that are valid, but would be checked for less than their author expects.

use seqc_ir::{Diagnostic, Expr, Preemption, Program, Stmt, Type};

/// Warnings about a prepared program. `int_bits` is the bound on integers, if one applies.
pub fn lint(program: &Program, preemption: Preemption, int_bits: Option<u8>) -> Vec<Diagnostic> {
    let oversized = int_bits.and_then(|bits| oversized_constant(program, bits));
    let serial = never_interleaved(program).filter(|_| preemption != Preemption::Stated);
    serial.into_iter().chain(oversized).collect()
}

fn never_interleaved(program: &Program) -> Option<Diagnostic> {
    let post = program.stmts().find(|stmt| stmt.posted().is_some())?;
    (!program.any(Stmt::is_switch_point)).then(|| {
        Diagnostic::warning("the program has several tasks, but no switch point")
            .label(post.span, "once it starts, this task runs to its end without interruption")
            .help("add `yield` where another task may run, or use --preempt to switch at every shared access")
    })
}

fn oversized_constant(program: &Program, bits: u8) -> Option<Diagnostic> {
    let fitting = Type::Bits { width: bits, signed: true };
    let is_oversized = |part: &Expr| {
        *part.ty() == Type::Int && part.as_const().is_some_and(|value| fitting.wrap(value) != value)
    };
    let stmt = program.stmts().find(|stmt| stmt.exprs().any(|expr| expr.any(&is_oversized)))?;
    let warning = Diagnostic::warning(format!("a constant does not fit in {bits} bits"))
        .label(stmt.span, "executions that use it are not searched");
    Some(warning.help("raise --int-bits, or use Boogie, whose integers are unbounded"))
}
