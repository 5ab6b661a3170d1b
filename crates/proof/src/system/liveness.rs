//! Drops the writes on which no guard and no hazard depends.

use std::collections::BTreeSet;

use seqc_logic::Term;

use super::{DORMANT, Role, Step, System};

pub fn drop_dead_writes(system: &mut System) {
    let mut needed = Needed {
        shared: BTreeSet::new(),
        live: vec![BTreeSet::new(); system.locations.len()],
        has_grown: true,
    };
    for at in 0..system.locations.len() {
        let terms = Vec::from_iter(system.locations[at].terms_mut().map(|it| *it));
        terms.into_iter().for_each(|term| needed.read(system, at as u32, term));
    }
    system.monitor.iter().for_each(|check| needed.read(system, DORMANT, check.fails));
    let steps = || system.steps.iter().rev().chain([&system.start]);
    steps().for_each(|step| needed.read(system, step.from, step.guard));
    let mut undecided = Vec::from_iter(steps().map(|step| (step, step.writes.clone())));
    while std::mem::take(&mut needed.has_grown) {
        for (step, writes) in &mut undecided {
            let passed = Vec::from_iter(
                needed.live[step.to as usize]
                    .iter()
                    .copied()
                    .filter(|&it| step.written(it).is_none()),
            );
            let values = Vec::from_iter(
                writes
                    .extract_if(.., |(symbol, _)| needed.keeps(system, step, *symbol))
                    .map(|it| it.1),
            );
            passed.into_iter().chain(values).for_each(|term| needed.read(system, step.from, term));
        }
    }
    let dead = Vec::from_iter(undecided.into_iter().map(|(_, writes)| BTreeSet::from_iter(writes)));
    for (step, dead) in system.steps.iter_mut().rev().chain([&mut system.start]).zip(dead) {
        step.writes.retain(|write| !dead.contains(write));
    }
    system.locations.iter_mut().zip(needed.live).for_each(|(location, live)| location.live = live);
}

struct Needed {
    shared: BTreeSet<Term>,
    /// By location.
    live: Vec<BTreeSet<Term>>,
    has_grown: bool,
}

impl Needed {
    fn read(&mut self, system: &System, at: u32, term: Term) {
        for symbol in term.symbols() {
            self.has_grown |= match &system.variables[symbol] {
                it if it.role == Role::Shared => self.shared.insert(symbol),
                it if matches!(it.role, Role::Local(_)) && it.copies[0] == symbol => {
                    self.live[at as usize].insert(symbol)
                }
                _ => false,
            };
        }
    }

    /// A local is the moving thread's own, or a parameter of one that it posts.
    fn keeps(&self, system: &System, step: &Step, symbol: Term) -> bool {
        let variable = &system.variables[symbol];
        let entries = step.births.iter().map(|it| system.threads[it.thread].locations.start);
        match variable.role {
            Role::Shared => self.shared.contains(&symbol) || symbol == system.owner,
            Role::Local(_) => entries
                .chain([step.to])
                .any(|at| self.live[at as usize].contains(&variable.copies[0])),
            _ => true,
        }
    }
}
