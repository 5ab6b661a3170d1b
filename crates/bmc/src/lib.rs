//! The built-in verifier: a bounded model checker from sequential IR to SAT.
//!
//! `execute` runs all paths of the program at once and describes them by `term`s, with `maps`
//! reduced to their cells. `sat` turns the terms that a failure depends on into clauses for CaDiCaL.
//! This crate knows nothing of tasks, schemes or source languages.

mod budget;
mod execute;
mod maps;
mod sat;
mod term;

use seqc_ir::{Diagnostic, Expr, ExprKind, Outcome, Program};

use crate::budget::{Budget, Halt};
use crate::execute::Executor;
use crate::maps::Purpose;
pub use crate::sat::FormulaSize;

/// The answer of [`verify`], and what it rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verification {
    /// Whether an assertion can fail.
    pub outcome: Outcome,
    /// False only if `int_bits` cannot have cut or excluded any execution.
    pub int_bits_mattered: bool,
    /// Whether the outcome is unknown because the unrolled program or its formula passed a size limit.
    pub too_large: bool,
    /// What the SAT solver was given.
    pub size: FormulaSize,
}

/// Decides whether an assertion of a [sequential](seqc_ir::Stage::Sequential) program can fail, in an
/// execution whose `int` values all fit `int_bits` bits, sign included.
///
/// `should_stop` is polled often, and once it says so the outcome is unknown.
///
/// # Errors
///
/// If the program has a quantifier, or `int_bits` is not from 2 to 64.
pub fn verify(
    program: &Program,
    int_bits: u8,
    should_stop: &(dyn Fn() -> bool + Sync),
) -> Result<Verification, Diagnostic> {
    if !(2..=64).contains(&int_bits) {
        return Err(Diagnostic::error("the built-in verifier takes an `int` of 2 to 64 bits"));
    }
    refuse_quantifiers(program)?;
    let budget = Budget::new(should_stop);
    let mut executor = Executor::new(program, int_bits, &budget);
    let mut size = FormulaSize::default();
    let decided = executor.run().and_then(|()| decide(&mut executor, &budget, &mut size));
    Ok(Verification {
        int_bits_mattered: executor.int_bits_mattered || decided.is_err(),
        too_large: matches!(decided, Err(Halt::TooLarge(_))),
        outcome: decided.unwrap_or_else(|halt| Outcome::Unknown(halt.to_string())),
        size,
    })
}

fn refuse_quantifiers(program: &Program) -> Result<(), Diagnostic> {
    let is_quantifier = |expr: &Expr| matches!(expr.kind(), ExprKind::Forall(..));
    let mut first = None;
    program.walk(&mut |stmt| {
        if first.is_none() && stmt.exprs().any(|expr| expr.any(&is_quantifier)) {
            first = Some(stmt);
        }
    });
    first.map_or(Ok(()), |stmt| {
        Err(Diagnostic::error("the built-in verifier cannot decide a quantifier")
            .at(stmt.span)
            .help("use `--verifier boogie`"))
    })
}

fn decide(
    executor: &mut Executor,
    budget: &Budget,
    size: &mut FormulaSize,
) -> Result<Outcome, Halt> {
    let formula = executor.failure(Purpose::Verdict)?;
    let Some(mut model) = sat::solve(&mut executor.terms, formula, budget, size)? else {
        return Ok(Outcome::Holds);
    };
    // Maps that were assumed equal must also agree at the keys that only records read.
    let refined = executor.failure(Purpose::Record)?;
    if refined != formula {
        match sat::solve(&mut executor.terms, refined, budget, size)? {
            Some(better) => model = better,
            None => return Ok(Outcome::Holds),
        }
    }
    Ok(Outcome::Fails(executor.records(&model)))
}
