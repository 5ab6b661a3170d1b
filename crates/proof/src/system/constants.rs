//! Puts in the value of each local that is a constant where it is read, such as the address of a lock.

use std::collections::{BTreeMap, BTreeSet};

use seqc_logic::{Substitution, Term};

use super::{Role, Step, System};

/// Variables that have one value, with that.
pub type Constants = BTreeMap<Term, Term>;

pub fn propagate(system: &mut System) {
    let known = Vec::from_iter(constant_locals(system).iter().map(substitution));
    for (location, known) in system.locations.iter_mut().zip(&known) {
        location.terms_mut().for_each(|it| *it = known.apply(*it));
    }
    for step in &mut system.steps {
        let births = step
            .births
            .iter_mut()
            .flat_map(|it| it.arguments.iter_mut().map(|it| &mut it.1).chain([&mut it.happens]));
        let terms =
            step.writes.iter_mut().map(|it| &mut it.1).chain(births).chain([&mut step.guard]);
        terms.for_each(|it| *it = known[step.from as usize].apply(*it));
    }
    system.steps.retain(|it| it.guard != Term::FALSE);
}

/// By location. Only a thread changes its locals, once it runs.
fn constant_locals(system: &System) -> Vec<Constants> {
    let (steps_from, mut all) = (system.steps_from(), vec![None; system.locations.len()]);
    let mut open = BTreeSet::from_iter(system.threads.iter().map(|it| it.locations.start as usize));
    open.iter().for_each(|&it| all[it] = Some(Constants::new()));
    while let Some(from) = open.pop_first() {
        let (before, role) =
            (all[from].clone().unwrap_or_default(), Role::Local(system.locations[from].thread));
        for step in &steps_from[from] {
            let mut after = constants_after(step, &before);
            after.retain(|&symbol, _| {
                system.variables[symbol].role == role
                    && system.variables[symbol].copies[0] == symbol
            });
            let known = &mut all[step.to as usize];
            let is_first = known.is_none();
            if keep_common(known.get_or_insert_with(|| after.clone()), &after) || is_first {
                open.insert(step.to as usize);
            }
        }
    }
    all.into_iter().map(Option::unwrap_or_default).collect()
}

pub fn constants_after(step: &Step, before: &Constants) -> Constants {
    let (known, mut after) = (substitution(before), before.clone());
    after.extend(step.writes.iter().map(|&(symbol, value)| (symbol, known.apply(value))));
    after.retain(|_, value| value.as_const().is_some());
    after
}

/// Gives whether `own` has lost any.
pub fn keep_common(own: &mut Constants, other: &Constants) -> bool {
    own.extract_if(.., |symbol, value| other.get(symbol) != Some(value)).count() > 0
}

pub fn substitution(constants: &Constants) -> Substitution {
    constants.iter().map(|(&symbol, &value)| (symbol, value)).collect()
}
