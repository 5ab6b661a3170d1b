//! The strongest invariant of one thread that is, at each location, affine equations and some of a set of literals.
//!
//! It starts from no state, and takes in each that the solver shows to follow (Reps, Sagiv and Yorsh, VMCAI 2004).

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use seqc_logic::{Solved, Solver, Term, Valuation, Value};
use seqc_proof::{DORMANT, Step, System};

use super::affine::{Hull, ring_of};

/// What holds in the states that have been seen at a location.
struct Facts {
    hulls: Vec<Hull>,
    literals: Vec<Term>,
}

struct Fixpoint<'a> {
    system: &'a System,
    candidates: &'a BTreeSet<Term>,
    /// By location, if it is reached.
    facts: Vec<Option<Facts>>,
    rng: Rng,
}

/// By location.
pub fn invariants(system: &System, candidates: &BTreeSet<Term>) -> Vec<Term> {
    let facts = system.locations.iter().map(|_| None).collect();
    let mut fixpoint = Fixpoint { system, candidates, facts, rng: Rng::with_seed(0) };
    let (steps_from, mut changed) = (system.steps_from(), BTreeSet::new());
    changed.extend(fixpoint.follow(&system.start, Term::TRUE));
    while let Some(at) = changed.pop_first() {
        let (cycles, others): (Vec<&Step>, Vec<&Step>) =
            steps_from[at as usize].iter().partition(|it| it.to == at);
        while cycles.iter().any(|it| fixpoint.follow(it, fixpoint.known(at)).is_some()) {}
        let known = fixpoint.known(at);
        changed.extend(others.into_iter().filter_map(|it| fixpoint.follow(it, known)));
    }
    (DORMANT..system.locations.len() as u32).map(|at| fixpoint.known(at)).collect()
}

impl Fixpoint<'_> {
    fn known(&self, at: u32) -> Term {
        self.facts[at as usize].as_ref().map_or(Term::FALSE, |Facts { hulls, literals }| {
            Term::all(hulls.iter().flat_map(Hull::equations).chain(literals.iter().copied()))
        })
    }

    /// Takes in the states that `step` leads to from where `given` holds, or for a cycle some. Gives its target, if any is new.
    fn follow(&mut self, step: &Step, given: Term) -> Option<u32> {
        let Solved { values, rest } = Solved::of(given.and(step.guard), |_| true);
        let (effect, mut solver, mut changed) = (step.effect(), Solver::default(), None);
        let after = |it: Term| values.apply(effect.apply(it));
        let live = &self.system.locations[step.to as usize].live;
        let state = Vec::from_iter(live.iter().map(|&it| (it, after(it))));
        while changed != Some(step.from) {
            let claims = self.known(step.to).conjuncts().into_iter();
            let is_kept = Term::all(claims.map(|it| after(it).by_cases()));
            if is_kept == Term::TRUE || !solver.admits(&[rest, !is_kept]) {
                break;
            }
            let model = solver.model();
            if !self.add_run(step, successor(&state, &model)) {
                // The solution rests on an operator whose result is unknown.
                self.facts[step.to as usize] =
                    Some(Facts { hulls: Vec::new(), literals: Vec::new() });
            }
            self.add_neighbours(step, &state, model, rest);
            changed = Some(step.to);
        }
        changed
    }

    /// Each solution that differs in one symbol saves a question.
    fn add_neighbours(
        &mut self,
        step: &Step,
        state: &[(Term, Term)],
        mut model: Valuation,
        premise: Term,
    ) {
        for symbol in BTreeSet::from_iter(state.iter().flat_map(|it| it.1.symbols())) {
            let (old, ty) = (model.value(symbol), symbol.ty());
            let near = if let Value::Number(it) = old {
                it.saturating_add(self.rng.i128(-1..=1) | 1)
            } else {
                1
            };
            let fits = [self.rng.i128(-99..=99), near].into_iter().any(|value| {
                model.set(symbol, Value::Number(ty.cell().wrap(value)));
                model.value(symbol) != old && model.holds(premise)
            });
            if fits {
                _ = self.add_run(step, successor(state, &model))
            } else {
                model.set(symbol, old)
            }
        }
    }

    /// A cycle is taken again while that tells something new: the equations of few states are accidents, and hard to solve.
    fn add_run(&mut self, step: &Step, mut state: Valuation) -> bool {
        let mut is_new = false;
        while self.add(step.to, &state) {
            is_new = true;
            if step.from == step.to && state.holds(step.guard) {
                state = successor(&step.writes, &state);
            }
        }
        is_new
    }

    /// Gives whether a fact is lost.
    fn add(&mut self, at: u32, point: &Valuation) -> bool {
        let live = &self.system.locations[at as usize].live;
        let is_new = self.facts[at as usize].is_none();
        let Facts { hulls, literals } = self.facts[at as usize].get_or_insert_with(|| {
            let rings = live
                .iter()
                .copied()
                .filter(|it| it.ty().is_scalar())
                .into_group_map_by(|&it| ring_of(it));
            Facts {
                hulls: rings.into_iter().map(|(ty, variables)| Hull::new(ty, variables)).collect(),
                literals: self
                    .candidates
                    .iter()
                    .copied()
                    .filter(|it| it.symbols().is_subset(live))
                    .collect(),
            }
        });
        let lost = literals.extract_if(.., |it| !point.holds(*it)).count();
        hulls.iter_mut().fold(is_new || lost > 0, |any, it| it.add(point) || any)
    }
}

/// `model`, with each symbol at the value that its term has there.
fn successor(writes: &[(Term, Term)], model: &Valuation) -> Valuation {
    let mut next = model.clone();
    writes.iter().for_each(|&(symbol, value)| next.set(symbol, model.value(value)));
    next
}
