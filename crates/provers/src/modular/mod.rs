//! A thread-modular analysis, after Miné (*Relational Thread-Modular Static Value Analysis*, VMCAI 2014) and Goblint.
//!
//! It finds facts for each location as if its thread ran alone. Then each variable that another thread may write while one
//! stands there becomes *volatile* there, and it starts over, until nothing changes. The facts themselves say who cannot
//! run: a thread that needs a lock which is held, that has not been posted, or that has been joined.

mod flow;
mod known;
mod locks;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use seqc_ir::checkpoint;
use seqc_logic::{Op, Term};
use seqc_proof::{Role, Step, System};

pub use self::flow::Transfer;
use crate::cube::Cube;

type Facts = BTreeSet<Term>;

pub struct Analysis<'a> {
    pub system: &'a System,
    pub steps_from: Vec<Vec<&'a Step>>,
    /// By location, unless it is never reached.
    facts: Vec<Option<Facts>>,
    volatile: Vec<BTreeSet<Term>>,
    flags: Vec<Facts>,
    /// For each replicated thread, the fact that there is none: the one in slot 1, which may be any, is not one.
    absences: Vec<Option<Term>>,
}

impl<'a> Analysis<'a> {
    pub fn of(system: &'a System) -> Analysis<'a> {
        let mut steps_from = vec![Vec::new(); system.locations.len()];
        system.steps.iter().for_each(|step| steps_from[step.from as usize].push(step));
        let absence = |it: &seqc_proof::Thread| {
            it.is_replicated
                .then(|| !system.slots[1].0.among(&Rc::new(it.locations.clone().collect())))
        };
        let (volatile, absences) = (
            vec![BTreeSet::new(); system.locations.len()],
            system.threads.iter().map(absence).collect(),
        );
        let mut analysis = Analysis {
            system,
            steps_from,
            facts: Vec::new(),
            volatile,
            flags: locks::flags_held(system),
            absences,
        };
        analysis.flow();
        while analysis.add_interference() {
            analysis.flow();
        }
        analysis
    }

    /// Each fact, for all locations of a thread that have it.
    pub fn lemmas(&self) -> Vec<Cube> {
        let mut places = BTreeMap::<(Term, Term), BTreeSet<u32>>::new();
        for (facts, at) in self.facts.iter().zip(0..).skip(1) {
            for fact in facts.clone().unwrap_or([Term::FALSE].into()) {
                places.entry((self.system.thread(at).pc, fact)).or_default().insert(at);
            }
        }
        let facts = places
            .into_iter()
            .map(|((pc, fact), locations)| Cube::new([(pc, locations)], &(!fact).conjuncts()));
        let releases =
            if self.system.wait_locations().is_empty() { Vec::new() } else { self.releases() };
        facts.chain(self.exclusions()).chain(releases).collect()
    }

    /// Gives whether a fact is touched.
    fn add_interference(&mut self) -> bool {
        let system = self.system;
        let settled =
            Vec::from_iter((0..self.facts.len() as u32).map(|at| self.settled_values(at)));
        let mut has_news = false;
        for step in system.steps.iter() {
            let Some(transfer) = self.transfer(step) else { continue };
            let is_changed = |&&(symbol, value): &&(Term, Term)| {
                matches!(system.variables[symbol].role, Role::Shared | Role::Pc)
                    && transfer.known.simplified(symbol) != transfer.known.simplified(value)
            };
            let changed = Vec::from_iter(step.writes.iter().filter(is_changed).map(|it| it.0));
            for at in 1..self.facts.len() {
                checkpoint();
                let Some(facts) = &self.facts[at] else { continue };
                let is_new = |it: &Term| !self.volatile[at].contains(it);
                if changed.iter().any(is_new)
                    && !self.exclude_each_other([at as u32, step.from], &settled)
                {
                    has_news |= changed
                        .iter()
                        .filter(|it| is_new(it))
                        .any(|&it| facts.iter().any(|fact| fact.contains(it)));
                    self.volatile[at].extend(&changed);
                }
            }
        }
        has_news
    }

    /// The shared terms that are a constant at a location, or the identity of its thread.
    fn settled_values(&self, at: u32) -> BTreeMap<Term, Term> {
        let thread = self.system.thread(at);
        let is_shared = |term: &Term| {
            term.symbols()
                .iter()
                .all(|&it| matches!(self.system.variables[it].role, Role::Shared | Role::Pc))
        };
        let value = |&fact: &Term| match (self.mutex_of(fact, at), fact.node()) {
            (Some(mutex), _) => Some((mutex, thread.id)),
            (None, node) if node.op == Op::Equal => {
                node.args[1].as_const().map(|_| (node.args[0], node.args[1]))
            }
            _ => None,
        };
        let own = (!thread.is_replicated).then(|| (thread.pc, Term::number(at, &thread.pc.ty())));
        self.facts[at as usize]
            .iter()
            .flatten()
            .filter_map(value)
            .filter(|it| is_shared(&it.0))
            .chain(own)
            .collect()
    }

    /// Whether no thread moves from the second location while another stands at the first.
    fn exclude_each_other(
        &self,
        pair @ [standing, moving]: [u32; 2],
        settled: &[BTreeMap<Term, Term>],
    ) -> bool {
        let (system, [first, second]) = (self.system, pair.map(|it| it as usize));
        let thread = system.thread(standing);
        let rules_out = |at: usize, other: usize| {
            let absence = self.absences[system.locations[other].thread];
            absence.is_some_and(|absence| self.facts[at].iter().any(|it| it.contains(&absence)))
        };
        let differs = |(term, own): (&Term, &Term)| {
            settled[second].get(term).is_some_and(|it| it != own || own.is_symbol())
        };
        !thread.is_replicated && thread.locations.contains(&moving)
            || settled[first].get(&system.owner) == Some(&thread.id)
            || settled[first].iter().any(differs)
            || !self.flags[first].is_disjoint(&self.flags[second])
            || rules_out(first, second)
            || rules_out(second, first)
    }
}
