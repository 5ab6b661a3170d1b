//! Warns of programs that are valid, but would be checked for less than their author expects.

use seqc_ir::{Diagnostic, Expr, Program, Stmt, StmtKind, Type};

use super::Preemption;

/// Warnings about a prepared program. `int_bits` is the bound on integers, if one applies.
pub fn lint(program: &Program, preemption: Preemption, int_bits: Option<u8>) -> Vec<Diagnostic> {
    let oversized = int_bits.and_then(|bits| oversized_constant(program, bits));
    let serial = never_interleaved(program).filter(|_| preemption != Preemption::Stated);
    serial.into_iter().chain(oversized).collect()
}

fn first_stmt(program: &Program, test: impl Fn(&Stmt) -> bool) -> Option<&Stmt> {
    let mut first = None;
    program.walk(&mut |stmt| first = first.or_else(|| test(stmt).then_some(stmt)));
    first
}

fn never_interleaved(program: &Program) -> Option<Diagnostic> {
    let post = first_stmt(program, |stmt| matches!(stmt.kind, StmtKind::Post { .. }))?;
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
    let stmt = first_stmt(program, |stmt| stmt.exprs().any(|expr| expr.any(&is_oversized)))?;
    let warning = Diagnostic::warning(format!("a constant does not fit in {bits} bits"))
        .label(stmt.span, "executions that use it are not searched")
        .help("raise --int-bits, or use Boogie, whose integers are unbounded");
    Some(warning)
}
