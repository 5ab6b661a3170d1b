//! The methods that find invariants. None is trusted: what they hand over goes to [`seqc_proof::check`].
//!
//! All but `lockstep` propose lemmas, of which `induction` keeps those that a proof needs and that hold.

mod counting;
mod cube;
mod horn;
mod induction;
mod learning;
mod lock_order;
mod lockstep;
mod modular;
mod tickets;
mod wording;

use seqc_ir::Span;
use seqc_logic::Term;
use seqc_proof::{
    Certificate, Counting, Formula, Hazard, Invariant, RELATED, Ranks, Role, System, Unsupported,
};

use crate::cube::Cube;
pub use crate::horn::Rule;
use crate::induction::{Goal, Induction};
use crate::wording::Wording;

/// A way to find a proof. It polls as [`seqc_ir::checkpoint`] does, and need not end otherwise.
pub struct Prover {
    /// What `--prover` calls it.
    pub key: &'static str,
    /// What a report does.
    pub name: &'static str,
    /// It is given what words a span, as in `queue.c:12`.
    pub prove: fn(System, Place) -> Result<Proof, Failure>,
}

type Place<'a> = &'a dyn Fn(Span) -> String;

/// Locks, the order of posts and joins, and what each thread knows of the state that no other can change.
pub const THREAD_MODULAR: Prover = Prover {
    key: "thread-modular",
    name: "thread-modular analysis",
    prove: |system, place| by_lemmas(system, by_analysis, place),
};
/// That, with counting, and with lemmas that are learnt from where the induction fails.
pub const INDUCTION: Prover = Prover {
    key: "induction",
    name: "induction",
    prove: |system, place| by_lemmas(system, by_learning, place),
};
/// A fixed number of threads take turns, and equations relate what they compute.
pub const LOCKSTEP: Prover = Prover {
    key: "lockstep",
    name: "lockstep",
    prove: |system, place| lockstep::prove(system, |_| Default::default(), place),
};
/// The same, with the program's own comparisons beside the equations.
pub const LOCKSTEP_WITH_ORDERS: Prover = Prover {
    key: "lockstep-orders",
    name: LOCKSTEP.name,
    prove: |system, place| lockstep::prove(system, lockstep::candidates, place),
};

/// All of them.
pub const PROVERS: [&Prover; 4] = [&THREAD_MODULAR, &INDUCTION, &LOCKSTEP, &LOCKSTEP_WITH_ORDERS];

/// Why a prover has no proof.
pub enum Failure {
    /// It is not for such a program.
    Unsupported(Unsupported),
    /// It has tried.
    Impasse(Impasse),
}

/// What a prover believes to be a proof.
pub struct Proof {
    /// The name of the strongest method that it needs.
    pub method: &'static str,
    /// For the checker.
    pub certificate: Certificate,
}

/// Where a prover could not go on.
#[derive(Clone, Debug)]
pub struct Impasse {
    /// What it could not rule out.
    pub claim: seqc_ir::Claim,
    /// Where that would fail.
    pub span: Option<Span>,
    /// A lemma that would have helped, and the step that may break it.
    pub lemma: Option<(String, Option<Span>)>,
}

struct Found {
    lemmas: Vec<Cube>,
    has_learnt: bool,
    ranks: Ranks,
    counting: Counting,
}

struct Stuck {
    hazard: Hazard,
    /// With the location from which the step goes.
    lemma: Option<(Cube, u32)>,
}

fn by_lemmas(
    mut system: System,
    search: fn(&mut System) -> Result<Found, Stuck>,
    place: Place,
) -> Result<Proof, Failure> {
    let result = search(&mut system);
    let wording = Wording { system: &system, place };
    let Found { lemmas, has_learnt, ranks, counting } =
        result.map_err(|Stuck { hazard, lemma }| {
            Failure::Impasse(Impasse {
                claim: hazard.claim,
                span: hazard.span,
                lemma: lemma.map(|(cube, from)| {
                    (wording.lemma(&cube), system.locations[from as usize].span)
                }),
            })
        })?;
    let counts = lemmas
        .iter()
        .flat_map(|it| it.term().symbols())
        .any(|it| system.variables[it].role == Role::Counter);
    let (method, counting) = match (counts, has_learnt) {
        (true, _) => ("counting", counting),
        (false, true) => (INDUCTION.name, Counting::default()),
        (false, false) => (THREAD_MODULAR.name, Counting::default()),
    };
    let invariant = |it: &Cube| Invariant {
        text: wording.lemma(it),
        formula: Formula::of(!it.term(), &system),
    };
    Ok(Proof {
        method,
        certificate: Certificate {
            related: RELATED,
            counting,
            ranks,
            pace: None,
            invariants: cube::merged(lemmas).iter().map(invariant).collect(),
        },
    })
}

/// An invariant in terms of the source. `place` words a span.
pub fn describe(invariant: Term, system: &System, place: Place) -> String {
    let cube = Cube::outside(invariant, system);
    match &system.original {
        Some(original) => Wording { system: original, place }
            .lemma(&lockstep::in_original(cube, system, original)),
        None => Wording { system, place }.lemma(&cube),
    }
}

fn by_analysis(system: &mut System) -> Result<Found, Stuck> {
    let analysis = modular::Analysis::of(system);
    let lemmas = [analysis.lemmas(), tickets::lemmas(&analysis)].concat();
    let ranks = lock_order::ranks(system, &lemmas);
    let mut induction = Induction::new(system, &ranks, lemmas);
    while let Some(gap) = induction.next_gap() {
        match gap.goal {
            Goal::Lemma(_) => induction.weaken(&gap),
            Goal::Hazard(_) => return Err(induction.stuck(&gap)),
        }
    }
    Ok(Found {
        lemmas: induction.proof().0,
        has_learnt: false,
        ranks,
        counting: Counting::default(),
    })
}

fn by_learning(system: &mut System) -> Result<Found, Stuck> {
    let analysis = modular::Analysis::of(system);
    let (mut lemmas, balances) =
        ([analysis.lemmas(), tickets::lemmas(&analysis)].concat(), counting::balances(&analysis));
    let ranks = lock_order::ranks(system, &lemmas);
    let counting = counting::counters_for(system, &balances);
    counting.apply_to(system);
    lemmas.extend(balances.iter().flat_map(|it| it.lemmas(system)));
    let (lemmas, has_learnt) = learning::complete(system, &ranks, &lemmas)?.proof();
    Ok(Found { lemmas, has_learnt, ranks, counting })
}
