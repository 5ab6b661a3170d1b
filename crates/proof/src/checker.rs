//! Decides whether invariants are a proof. It is kept short, and owes nothing to how they were found.

use std::collections::BTreeSet;

use seqc_logic::{Solved, Solver, Substitution, Term};

use crate::{Hazard, Ranks, Step, System};

/// Why invariants are no proof. Each is named by its position.
pub enum Gap {
    /// It speaks of an input, or of a thread in each slot.
    Malformed(usize),
    /// It may not hold at the start.
    Initial(usize),
    /// The step with this position may break it.
    Broken(usize, usize),
    /// They allow this.
    Allowed(Hazard),
}

/// Whether each of `invariants` always holds, whatever threads are in its slots, and so no hazard is reached.
pub fn check(system: &System, invariants: &[Term], ranks: &Ranks) -> Result<(), Gap> {
    // One slot must be left for a thread that interferes.
    let slots = |it: Term| {
        BTreeSet::from_iter(it.symbols().into_iter().filter_map(|it| system.variables[it].slot))
    };
    let is_well_formed =
        |it: Term| system.variables.is_state(it) && slots(it).len() < system.slots.len().max(1);
    if let Some(position) = invariants.iter().position(|&it| !is_well_formed(it)) {
        return Err(Gap::Malformed(position));
    }
    if system.original.is_some() {
        return check_product(system, invariants);
    }
    let symmetries = system.symmetries();
    let instances = Vec::from_iter(
        invariants.iter().map(|&it| Term::all(symmetries.iter().map(|moved| moved.apply(it)))),
    );

    let mut solver = Solver::default();
    solver.assert(system.axioms());
    allowed(&mut solver, system.initial_hazards())?;
    let start = &system.start;
    if let Some(broken) = first_broken(&mut solver, start.guard, instances.iter().map(after(start)))
    {
        return Err(Gap::Initial(broken));
    }

    instances.iter().for_each(|&it| solver.assert(it));
    for (position, step) in system.steps.iter().enumerate() {
        let (pc, after) = (system.thread(step.from).pc, after(step));
        let before = Substitution::from_iter([(pc, Term::number(step.from, &pc.ty()))]);
        let changed = |it: &Term| {
            Some(after(it)).filter(|&new| new != before.apply(*it)).unwrap_or(Term::TRUE)
        };
        if let Some(broken) =
            first_broken(&mut solver, system.enabled(step), instances.iter().map(changed))
        {
            return Err(Gap::Broken(broken, position));
        }
    }
    allowed(&mut solver, system.hazards(ranks))
}

/// There is one thread. So each step has only the invariants of its location to go by, whose equations can be solved.
fn check_product(system: &System, invariants: &[Term]) -> Result<(), Gap> {
    let pc = system.threads[0].pc;
    let by_location = Vec::from_iter((0..system.locations.len() as u32).map(|at| {
        let here = Substitution::from_iter([(pc, Term::number(at, &pc.ty()))]);
        Vec::from_iter(invariants.iter().map(|&it| here.apply(it)))
    }));
    let known = Vec::from_iter(by_location.iter().map(|it| Term::all(it.iter().copied())));
    let broken_by = |step: &Step, given: Term| {
        let Solved { values, rest } = Solved::of(given.and(step.guard), |_| true);
        let effect = step.effect();
        let claims = by_location[step.to as usize].iter().map(|it| {
            let parts = it.conjuncts().into_iter();
            Term::all(parts.map(|part| values.apply(effect.apply(part)).by_cases()))
        });
        first_broken(&mut Solver::default(), rest, claims)
    };

    allowed(&mut Solver::default(), system.initial_hazards())?;
    broken_by(&system.start, Term::TRUE).map_or(Ok(()), |it| Err(Gap::Initial(it)))?;
    for (position, step) in system.steps.iter().enumerate() {
        broken_by(step, known[step.from as usize])
            .map_or(Ok(()), |it| Err(Gap::Broken(it, position)))?;
    }
    allowed(&mut Solver::default(), system.hazards_past_loops(&known))
}

fn allowed(solver: &mut Solver, hazards: Vec<Hazard>) -> Result<(), Gap> {
    hazards
        .into_iter()
        .find(|it| solver.admits(&[it.condition]))
        .map_or(Ok(()), |it| Err(Gap::Allowed(it)))
}

fn after(step: &Step) -> impl Fn(&Term) -> Term {
    let writes = step.effect();
    move |formula| writes.apply(*formula)
}

/// The position of one of `claims` that need not hold where `given` does.
fn first_broken(
    solver: &mut Solver,
    given: Term,
    claims: impl Iterator<Item = Term>,
) -> Option<usize> {
    let claims = Vec::from_iter(claims);
    let all = Term::all(claims.iter().copied());
    let may_break = all != Term::TRUE && solver.admits(&[given, !all]);
    may_break.then(|| claims.iter().position(|&it| solver.admits(&[given, !it])).unwrap_or(0))
}
