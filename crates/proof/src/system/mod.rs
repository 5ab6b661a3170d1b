//! A concurrent program as a transition system over a fixed set of symbols.
//!
//! A thread that is posted at most once is a *singleton*, and its variables count as shared state. All others are
//! *replicated*: there is an endless supply of them, each dormant until it is posted. The system has a few *slots* for
//! those, which may hold any. The one that moves is in slot 0, so an invariant may speak of one thread less than there are slots
//! (Hoenicke, Majumdar and Podelski, POPL 2017).
//!
//! It has every execution of the program, and some more: it goes on past the capacities of the model of memory,
//! and it forgets the locals of a recursive call's caller.

mod constants;
mod counters;
mod dependence;
mod graph;
mod liveness;
mod lockstep;
mod path;
mod privacy;
mod product;
mod segments;
mod variables;

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use seqc_ir::{Claim, Cut, Prepared, Property, Span, Type};
use seqc_logic::{Substitution, Term};

pub use self::counters::Counter;
pub use self::lockstep::Pace;
pub(crate) use self::path::Path;
pub use self::variables::{Role, Variable, Variables};

/// Of how many replicated threads an invariant can speak, unless more are asked for.
pub const RELATED: usize = 2;
/// The checker takes each invariant in every order of one thread more.
pub const MAX_RELATED: usize = 4;
/// The type of a thread's identity, where 0 is none. Those are only compared, so a formula needs no more values than it
/// has terms.
pub const TASK: Type = Type::Bits { width: 23, signed: false };
/// The location of a thread that has not been posted.
pub const DORMANT: u32 = 0;
/// The identities below this are for singletons.
const FIRST_REPLICATED: i128 = 64;
const LOCATION: Type = Type::Bits { width: 16, signed: false };

/// A set of positions in [`System::locations`].
pub type Locations = Rc<BTreeSet<u32>>;

/// A program, for any number of threads and steps.
pub struct System {
    /// What each symbol stands for.
    pub variables: Variables,
    /// The first runs `main`.
    pub threads: Vec<Thread>,
    /// The first is [`DORMANT`].
    pub locations: Vec<Location>,
    /// The set-up, from a state in which all is arbitrary. It is `from` the first location, which has its checks.
    pub start: Step,
    /// All other steps.
    pub steps: Vec<Step>,
    /// For each slot, where its thread is and its identity. There are none unless a thread is replicated.
    pub slots: Vec<(Term, Term)>,
    /// The thread that has stopped in an atomic section, or none.
    pub owner: Term,
    /// See [`System::count`].
    pub counters: Vec<Counter>,
    /// The capacities, and the run-time errors that are not checked. Past those it need not be like the source.
    pub ignored: BTreeSet<Cut>,
    /// Whether it leaves out accesses that could only race by way of a pointer that is guessed or rebuilt.
    pub trusts_provenance: bool,
    /// If this is the one thread that runs those of a system in lockstep, that system.
    pub original: Option<Box<System>>,
    /// The global invariants.
    pub(crate) monitor: Vec<Check>,
    pub(crate) checks_deadlock: bool,
}

/// A singleton, or all threads that run one procedure.
pub struct Thread {
    /// That of its procedure.
    pub name: String,
    /// Where it is.
    pub pc: Term,
    /// Its identity.
    pub id: Term,
    /// Whether it stands for any number. Its terms are then of slot 0.
    pub is_replicated: bool,
    /// From where it starts to where it has ended.
    pub locations: Range<u32>,
}

/// A place at which a thread can stand.
#[derive(Default)]
pub struct Location {
    /// A position in [`System::threads`].
    pub thread: usize,
    /// What it does next.
    pub span: Option<Span>,
    /// Its variables whose values matter from here on.
    pub live: BTreeSet<Term>,
    /// Where each thread of [`System::original`] is.
    pub joint: Vec<u32>,
    pub(crate) checks: Vec<Check>,
    /// Those that it may make in its next step.
    pub(crate) accesses: Vec<Access>,
    /// The one that others can race with while it stands here.
    pub(crate) pending: Option<Access>,
    pub(crate) wait: Option<Wait>,
}

/// The ways from one location to another that pass no third. Its terms are of the state before it.
#[derive(Clone)]
pub struct Step {
    /// Where the thread is.
    pub from: u32,
    /// Where it is afterwards.
    pub to: u32,
    /// What else it takes.
    pub guard: Term,
    /// The new value of each variable that it may change, the thread's `pc` too.
    pub writes: Vec<(Term, Term)>,
    /// The threads that it may post.
    pub births: Vec<Birth>,
}

/// A `post`.
#[derive(Clone)]
pub struct Birth {
    /// A position in [`System::threads`].
    pub thread: usize,
    /// Whether the step does it.
    pub happens: Term,
    /// The identity of the new thread.
    pub id: Term,
    /// Its parameters, each with its argument.
    pub arguments: Vec<(Term, Term)>,
}

/// Why a program has no [`System`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported(pub &'static str);

#[derive(Clone)]
pub(crate) struct Check {
    pub fails: Term,
    pub claim: Claim,
    pub span: Option<Span>,
}

/// As in [`seqc_ir::Access`].
#[derive(Clone)]
pub(crate) struct Access {
    pub object: u32,
    pub keys: Vec<Term>,
    pub extent: Term,
    pub happens: Term,
    pub writes: bool,
    pub span: Option<Span>,
}

#[derive(Clone, Copy)]
pub(crate) struct Wait {
    pub is_blocked: Term,
    /// The thread without whose moving the wait cannot end, or none.
    pub blocker: Term,
}

impl System {
    /// For invariants about `related` replicated threads. No bound of `program` counts, though one on a loop's trips is a hint.
    pub fn new(program: &Prepared, related: usize) -> Result<System, Unsupported> {
        if related > MAX_RELATED {
            return Err(Unsupported("a proof relates at most 4 threads"));
        }
        if !program.spec.memory_model.is_sc() {
            return Err(Unsupported("a proof needs --memory-model sc"));
        }
        if program.spec.checks(Property::Nontermination) {
            return Err(Unsupported("a proof does not cover `nontermination`"));
        }
        let mut graph = graph::Graph::of(program, related.max(RELATED) + 1)?;
        let trusts_provenance =
            program.spec.checks(Property::Race) && privacy::drop_private_accesses(&mut graph);
        let mut system = System { trusts_provenance, ..segments::system(graph, &program.spec)? };
        constants::propagate(&mut system);
        liveness::drop_dead_writes(&mut system);
        Ok(system)
    }

    /// The thread whose location this is.
    pub fn thread(&self, location: u32) -> &Thread {
        &self.threads[self.locations[location as usize].thread]
    }

    /// That its thread is there.
    pub fn at(&self, location: u32) -> Term {
        self.thread(location).pc.is(location)
    }

    /// That the step can be taken.
    pub fn enabled(&self, step: &Step) -> Term {
        self.at(step.from).and(step.guard)
    }

    /// By location, the steps from there.
    pub fn steps_from(&self) -> Vec<Vec<&Step>> {
        let mut all = vec![Vec::new(); self.locations.len()];
        self.steps.iter().for_each(|step| all[step.from as usize].push(step));
        all
    }

    /// The largest sets of locations that all lead to each other, each before those that it leads to.
    pub fn components(&self) -> Vec<BTreeSet<u32>> {
        let edges = self.steps.iter().chain([&self.start]).map(|it| (it.from, it.to));
        let components = petgraph::algo::tarjan_scc(&DiGraphMap::<u32, ()>::from_edges(edges));
        components.into_iter().rev().map(BTreeSet::from_iter).collect()
    }

    /// Each way to rearrange the slots, of which the first changes nothing.
    pub fn symmetries(&self) -> Vec<Substitution> {
        let orders = (0..self.slots.len()).permutations(self.slots.len());
        orders.map(|order| self.variables.moving(&order)).collect()
    }

    /// What holds in each state by its very meaning.
    pub fn axioms(&self) -> Term {
        let singletons = self.threads.iter().filter(|it| !it.is_replicated);
        let places = |threads: &mut dyn Iterator<Item = &Thread>| {
            Rc::new(threads.flat_map(|it| it.locations.clone()).chain([DORMANT]).collect())
        };
        let replicated = places(&mut self.threads.iter().filter(|it| it.is_replicated));
        let placed = singletons.map(|it| it.pc.among(&places(&mut [it].into_iter())));
        let slots = self.slots.iter().map(|(pc, id)| pc.among(&replicated).and(is_replicated(*id)));
        let differ = self.slots.iter().tuple_combinations().map(|((_, a), (_, b))| !a.equals(*b));
        Term::all(placed.chain(slots).chain(differ).chain([self.counter_axioms()]))
    }
}

impl Location {
    /// All that its hazards are made of.
    fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let accesses = self.accesses.iter_mut().chain(&mut self.pending);
        let accesses =
            accesses.flat_map(|it| it.keys.iter_mut().chain([&mut it.extent, &mut it.happens]));
        let waits = self.wait.iter_mut().flat_map(|it| [&mut it.is_blocked, &mut it.blocker]);
        self.checks.iter_mut().map(|it| &mut it.fails).chain(accesses).chain(waits)
    }
}

impl Step {
    /// The new value of `symbol`, if the step may change it.
    pub fn written(&self, symbol: Term) -> Option<Term> {
        self.writes.binary_search_by_key(&symbol, |it| it.0).ok().map(|at| self.writes[at].1)
    }

    /// Its guard, and the values that it writes.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.writes.iter().map(|it| it.1).chain([self.guard])
    }

    /// Gives for a term of the state after it that of the state before.
    pub fn effect(&self) -> Substitution {
        self.writes.iter().copied().collect()
    }
}

impl Thread {
    /// Where it is once it has ended.
    pub fn end(&self) -> u32 {
        self.locations.end - 1
    }
}

pub(crate) fn is_replicated(id: Term) -> Term {
    !id.is_at_most(FIRST_REPLICATED - 1)
}
