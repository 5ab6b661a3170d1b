//! The check that a body amounts to its atomic specification: any number of segments that leave shared state as
//! it is, one that satisfies the specification, and any number more.

use seqc_ir::{Builder, Expr, Proc, ProcId, Relation, Span, Var, VarSet, conjunction};

use super::duties::{Duty, Notes};
use super::relations::cell_by_cell;
use super::segments::Segments;
use super::{Setting, step_of};

pub struct Refinement<'a> {
    pub proc: ProcId,
    step: &'a [Relation],
    written: &'a VarSet,
    /// For each parameter its argument, and for each result a guess of what will be returned.
    values: Vec<(Var, Expr)>,
    guesses: Vec<Expr>,
    /// Whether the specification rests on a guess that no return has confirmed yet.
    is_open: Var,
    /// Whether a segment has changed shared state.
    pub has_stepped: Var,
    /// Whether that one satisfied the specification, or while there is none, any did.
    is_satisfied: Var,
}

impl<'a> Refinement<'a> {
    pub fn start(b: &mut Builder, setting: &'a Setting, id: ProcId, args: &[Expr]) -> Self {
        let (proc, step) = (&setting.source[id], step_of(setting.source, id));
        let guess = |result: &Var| b.choose("guess", result.ty().clone()).get();
        let guesses: Vec<Expr> = proc.results.iter().map(guess).collect();
        let (values, written) = (bind(proc, args, &guesses), &setting.written[id.0]);
        let has_stepped = b.save("has_stepped", false);
        let is_satisfied = b.save("is_satisfied", false);
        let is_result = |part: &Expr| part.as_var().is_some_and(|var| proc.results.contains(var));
        let is_open = b.save("is_open", step.iter().any(|clause| clause.cond.any(&is_result)));
        Refinement { proc: id, step, written, values, guesses, is_open, has_stepped, is_satisfied }
    }

    pub fn clause(&self) -> Span {
        self.step[0].span
    }

    pub fn end_segment(&self, b: &mut Builder, segments: &Segments, notes: &mut Notes) {
        let holds = |clause: &Relation| segments.start.relates(clause, &segments.me, &self.values);
        let satisfies = conjunction(self.step.iter().map(holds));
        let is_idle = b.save("is_idle", segments.start.is_current(self.written));
        b.when(is_idle.get().and(!self.has_stepped.get()), |b| {
            b.assign(&self.is_satisfied, self.is_satisfied.get().or(&satisfies));
        });
        b.when(!is_idle.get(), |b| {
            notes.require(b, !self.has_stepped.get(), Duty::OneStep, self.clause());
            // Others see the step even if the body never returns, and then no guess is confirmed.
            let require_step = |b: &mut Builder| {
                self.step.iter().for_each(|it| notes.require(b, holds(it), Duty::Step, it.span))
            };
            b.branch(&self.is_open, |b| b.call(segments.procs.end, vec![]), require_step);
            b.assign(&self.has_stepped, true);
            b.assign(&self.is_satisfied, &satisfies);
        });
    }

    /// Goes before the end of the last segment.
    pub fn confirm(&self, b: &mut Builder, results: &[Var]) {
        let confirmed = self.guesses.iter().zip(results).map(|(guess, it)| guess.equals(it));
        confirmed.for_each(|it| b.assume(cell_by_cell(&it)));
        b.assign(&self.is_open, false);
    }

    pub fn finish(&self, b: &mut Builder, notes: &mut Notes) {
        notes.require(b, self.is_satisfied.get(), Duty::Step, self.clause());
    }
}

/// What the parameters and results of `proc` stand for in its specification.
pub fn bind(proc: &Proc, args: &[Expr], results: &[Expr]) -> Vec<(Var, Expr)> {
    let values = args.iter().chain(results).cloned();
    proc.params.iter().chain(&proc.results).cloned().zip(values).collect()
}
