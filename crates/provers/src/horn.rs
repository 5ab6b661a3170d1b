//! The proof rule as Horn clauses, for a solver to find the invariant (Hoenicke, Majumdar and Podelski, POPL 2017).
//!
//! There is one predicate, over the shared state and k replicated threads. It must hold of any k of them.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use seqc_backend_horn::{Clauses, Model, PredicateId};
use seqc_ir::{BinOp, Expr, ExprKind, Span, Var, conjunction, disjunction};
use seqc_logic::{Op, Substitution, Term};
use seqc_proof::{Certificate, Counting, Formula, Invariant, Ranks, Role, System, term_of};

use crate::{describe, lock_order, modular};

/// The clauses of one system.
pub struct Rule<'a> {
    system: &'a System,
    related: usize,
    /// The predicate's parameters, for the first slots.
    state: Vec<Term>,
    ranks: Ranks,
    /// They have a solution only if nothing fails.
    pub clauses: Clauses,
}

const INVARIANT: PredicateId = PredicateId(0);

impl<'a> Rule<'a> {
    /// `system` must have been made for `related` threads.
    pub fn new(system: &'a System, related: usize) -> Rule<'a> {
        let ranks = lock_order::ranks(system, &modular::Analysis::of(system).lemmas());
        let (hazards, slots) = (system.hazards(&ranks), system.slots.len());
        let (steps, related) = (system.steps.iter(), related.min(slots));
        let read = steps.flat_map(|it| it.writes.iter().map(|it| it.1).chain([system.enabled(it)]));
        let symbols = read.chain(hazards.iter().map(|it| it.condition)).flat_map(Term::symbols);
        let copies = symbols
            .filter(|&it| system.variables[it].role != Role::Input)
            .flat_map(|it| &system.variables[it].copies);
        let state = BTreeSet::from_iter(
            copies.filter(|&&it| system.variables[it].slot.is_none_or(|slot| slot < related)),
        );
        let mut rule = Rule {
            system,
            related,
            state: state.into_iter().copied().collect(),
            ranks,
            clauses: Clauses::default(),
        };
        let params = rule.state.iter().map(|&it| Var::local(&system.variables[it].name, it.ty()));
        rule.clauses.declare("invariant", params.collect());

        let first = Vec::from_iter(0..related);
        let writes = |step: &seqc_proof::Step| Substitution::from_iter(step.writes.iter().copied());
        rule.add(None, system.start.guard, Some(rule.of(&first, &writes(&system.start))));
        system.initial_hazards().into_iter().for_each(|it| rule.add(None, it.condition, None));
        for swapped in 1..related {
            let mut order = first.clone();
            order.swap(0, swapped);
            rule.add(Some(related), Term::TRUE, Some(rule.of(&order, &Substitution::default())));
        }
        for step in &system.steps {
            let (enabled, after) = (system.enabled(step), writes(step));
            rule.add(Some(related), enabled, Some(rule.of(&first, &after)));
            if system.thread(step.from).is_replicated {
                // The thread in slot 0 interferes with k others.
                rule.add(
                    Some(related + 1),
                    enabled,
                    Some(rule.of(&Vec::from_iter(1..=related), &after)),
                );
            }
        }
        hazards
            .into_iter()
            .for_each(|it| rule.add(Some(related.max(slots.min(2))), it.condition, None));
        rule
    }

    /// The predicate's arguments for the threads in some slots, after some writes.
    fn of(&self, slots: &[usize], writes: &Substitution) -> Vec<Term> {
        let moved = self.system.variables.moving(slots);
        self.state.iter().map(|&it| writes.apply(moved.apply(it))).collect()
    }

    /// The predicate is assumed of any threads in the first `assumed` slots.
    fn add(&mut self, assumed: Option<usize>, condition: Term, head: Option<Vec<Term>>) {
        let mut lowering =
            Lowering { system: self.system, done: FxHashMap::default(), constraints: Vec::new() };
        let sets = assumed.into_iter().flat_map(|slots| (0..slots).combinations(self.related));
        let body = Vec::from_iter(sets.map(|slots| self.of(&slots, &Substitution::default())));
        let mut atom = |args: Vec<Term>| {
            INVARIANT.of(Vec::from_iter(args.into_iter().map(|it| lowering.expr(it))))
        };
        let (body, head) = (body.into_iter().map(&mut atom).collect(), head.map(&mut atom));
        let condition = lowering.expr(condition.and(self.system.axioms()));
        self.clauses.add(body, [lowering.constraints, vec![condition]].concat(), head);
    }

    /// `None` if the solution compares maps. `place` words a span.
    pub fn certificate(
        &self,
        model: &Model,
        place: &dyn Fn(Span) -> String,
    ) -> Option<Certificate> {
        let (system, definition) = (self.system, &model[INVARIANT]);
        let invariant = term_of(
            &definition.body,
            definition.params.iter().cloned().zip(self.state.iter().copied()),
        );
        let part = |it: Term| Invariant {
            text: describe(it, system, place),
            formula: Formula::of(it, system),
        };
        let invariants = system
            .variables
            .is_state(invariant)
            .then(|| invariant.conjuncts().into_iter().map(part).collect())?;
        Some(Certificate {
            related: self.related,
            counting: Counting::default(),
            ranks: self.ranks.clone(),
            pace: None,
            invariants,
        })
    }
}

/// From the terms of one clause to expressions.
struct Lowering<'a> {
    system: &'a System,
    done: FxHashMap<Term, Expr>,
    /// They name the parts that may be shared, so that the text is no larger than the terms.
    constraints: Vec<Expr>,
}

impl Lowering<'_> {
    fn expr(&mut self, term: Term) -> Expr {
        if let Some(expr) = self.done.get(&term) {
            return expr.clone();
        }
        let node = term.node();
        let args = Vec::from_iter(node.args.iter().map(|&it| self.expr(it)));
        let number = |value: i128| Expr::constant(node.ty.wrap(value), &node.ty);
        let mut expr = match &node.op {
            Op::Const(value) => number(*value),
            Op::Symbol(_) => Var::local(&self.system.variables[term].name, node.ty.clone()).get(),
            Op::Not => !args[0].clone(),
            Op::And => conjunction(args),
            Op::Ite if !node.ty.is_scalar() => {
                let either = Var::local("either", node.ty.clone()).get();
                self.constraints
                    .push(args[0].ite(either.equals(&args[1]), either.equals(&args[2])));
                either
            }
            Op::Ite => args[0].ite(&args[1], &args[2]),
            Op::Equal => args[0].equals(&args[1]),
            Op::AtMost => args[0].at_most(&args[1]),
            Op::Among(values) => disjunction(
                values.iter().map(|&it| args[0].equals(Expr::constant(it, args[0].ty()))),
            ),
            Op::Sum(factors, offset) => {
                factors.iter().zip(&args).fold(number(*offset), |sum, (&times, arg)| match times {
                    1 => sum.binary(BinOp::Add, arg),
                    -1 => sum.binary(BinOp::Sub, arg),
                    _ => sum.binary(BinOp::Add, number(times).binary(BinOp::Mul, arg)),
                })
            }
            Op::Binary(op) => args[0].binary(*op, &args[1]),
            Op::Cast => Expr::new(ExprKind::Cast(args[0].clone()), node.ty.clone()),
            Op::Select => args[0].at(&args[1]),
            Op::Store => args[0].store(&args[1], &args[2]),
            Op::Fill => Expr::new(ExprKind::Fill(args[0].clone()), node.ty.clone()),
        };
        if matches!(node.op, Op::Ite | Op::And) && node.ty.is_scalar() {
            let name = Var::local("part", node.ty.clone()).get();
            self.constraints.push(name.equals(std::mem::replace(&mut expr, name.clone())));
        }
        self.done.insert(term, expr.clone());
        expr
    }
}
