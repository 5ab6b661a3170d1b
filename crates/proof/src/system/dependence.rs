//! Which steps of different singletons commute, and what the others can do while one stands still.

use std::collections::BTreeSet;

use seqc_logic::Term;

use super::{DORMANT, Step, System};

pub struct Dependence<'a> {
    system: &'a System,
    /// Both are by location.
    pub steps_from: Vec<Vec<&'a Step>>,
    footprints: Vec<Footprint>,
}

/// Of all steps from one location.
#[derive(Default)]
struct Footprint {
    touched: BTreeSet<Term>,
    written: BTreeSet<Term>,
    /// The locations that they lead to or post at, each with the threads that must have ended for that.
    successors: Vec<(u32, BTreeSet<usize>)>,
}

impl<'a> Dependence<'a> {
    pub fn of(system: &'a System) -> Dependence<'a> {
        let steps_from = system.steps_from();
        let footprints = steps_from.iter().map(|steps| Footprint::of(steps, system)).collect();
        Dependence { system, footprints, steps_from }
    }

    /// Whether the steps from one location neither enable, disable nor change those from another, or the other way round.
    pub fn commute(&self, one: u32, other: u32) -> bool {
        let [one, other] = [one, other].map(|it| &self.footprints[it as usize]);
        one.written.is_disjoint(&other.touched) && other.written.is_disjoint(&one.touched)
    }

    /// Whether something may fail, or not commute with its step, while `thread` stays at its place among `places`.
    pub fn may_matter_without(&self, thread: usize, places: &[u32]) -> bool {
        let (own, mut seen) = (places[thread], BTreeSet::from_iter(places.iter().copied()));
        let mut open = Vec::from_iter(places.iter().copied().filter(|&it| it != own));
        while let Some(at) = open.pop() {
            let successors = self.footprints[at as usize].successors.iter();
            let possible =
                Vec::from_iter(successors.filter(|it| !it.1.contains(&thread)).map(|it| it.0));
            if self.is_hazardous(at) || !possible.is_empty() && !self.commute(own, at) {
                return true;
            }
            open.extend(possible.into_iter().filter(|&it| seen.insert(it)));
        }
        self.is_hazardous(own)
    }

    /// Each hazard is an invariant's, or needs a thread to be at such a location.
    fn is_hazardous(&self, at: u32) -> bool {
        let it = &self.system.locations[at as usize];
        let fails = it.checks.iter().any(|it| it.fails != Term::FALSE)
            || !it.accesses.is_empty()
            || it.wait.is_some();
        fails && at != DORMANT || !self.system.monitor.is_empty()
    }
}

impl Footprint {
    fn of(steps: &[&Step], system: &System) -> Footprint {
        let written = BTreeSet::from_iter(steps.iter().flat_map(|it| &it.writes).map(|it| it.0));
        let read = steps.iter().flat_map(|it| it.terms()).flat_map(Term::symbols);
        let successors = steps.iter().flat_map(|step| {
            let conditions = step.guard.conjuncts();
            let has_ended =
                |&thread: &usize| conditions.contains(&system.at(system.threads[thread].end()));
            let awaited = BTreeSet::from_iter((0..system.threads.len()).filter(has_ended));
            targets(step, system).map(move |it| (it, awaited.clone()))
        });
        Footprint {
            touched: read.chain(written.iter().copied()).collect(),
            written,
            successors: successors.collect(),
        }
    }
}

fn targets(step: &Step, system: &System) -> impl Iterator<Item = u32> {
    step.births.iter().map(|it| system.threads[it.thread].locations.start).chain([step.to])
}
