//! Proofs about threads that run in lockstep, where what they compute is related by simple equations.

mod affine;
mod fixpoint;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use seqc_ir::BinOp;
use seqc_logic::{Op, Term};
use seqc_proof::{
    Certificate, Counting, DORMANT, Formula, Invariant, Pace, RELATED, Ranks, Role, System,
};

use crate::cube::Cube;
use crate::{Failure, LOCKSTEP, Place, Proof, describe};

/// A loop that counts in larger strides is not waited for.
const MAX_STRIDE: u32 = 8;

/// Whether the invariants rule out the hazards is for the checker to find out, since that may take longest.
pub fn prove(
    system: System,
    literals: fn(&System) -> BTreeSet<Term>,
    place: Place,
) -> Result<Proof, Failure> {
    let pace = pace(&system);
    let system = system.in_lockstep(&pace).map_err(Failure::Unsupported)?;
    let located = fixpoint::invariants(&system, &literals(&system)).into_iter().zip(0..).skip(1);
    let formulas = located
        .filter(|it| it.1 != system.threads[0].end())
        .map(|(it, at)| system.at(at).implies(it));
    let invariant = |it: Term| Invariant {
        text: describe(it, &system, place),
        formula: Formula::of(it, &system),
    };
    let invariants = formulas.filter(|&it| it != Term::TRUE).map(invariant).collect();
    let (counting, ranks) = (Counting::default(), Ranks::new());
    Ok(Proof {
        method: LOCKSTEP.name,
        certificate: Certificate {
            related: RELATED,
            counting,
            ranks,
            pace: Some(pace),
            invariants,
        },
    })
}

/// For people: where the threads are, in place of where their `product` is.
pub fn in_original(cube: Cube, product: &System, original: &System) -> Cube {
    let joint = cube
        .places
        .values()
        .flat_map(|it| it.iter())
        .flat_map(|&at| &product.locations[at as usize].joint);
    let created = joint.copied().filter(|&at| at != DORMANT);
    let places = created.map(|at| (original.thread(at).pc, at)).into_grouping_map().collect();
    // Only a certificate from elsewhere says more of that.
    let literals = cube.literals.into_iter().filter(|it| !it.contains(product.threads[0].pc));
    Cube::new(places, &Vec::from_iter(literals))
}

/// A turn ends at the head of each outermost loop. One that counts in shorter strides than another makes more trips.
fn pace(system: &System) -> Pace {
    let strides = system.components().into_iter().filter_map(|component| {
        let steps = || system.steps.iter().filter(|it| component.contains(&it.from));
        let within = || steps().filter(|it| component.contains(&it.to));
        let head = within().map(|it| it.to).min()?;
        let exits = steps().filter(|it| !component.contains(&it.to));
        let counters = exits.flat_map(|it| it.guard.symbols()).filter(|&it| {
            it.ty().is_numeric()
                && matches!(system.variables[it].role, Role::Shared | Role::Local(_))
        });
        let stride = |counter: Term| {
            let increments = within()
                .filter_map(|it| Some((it.from, it.written(counter)?.minus(counter).as_const()?)));
            u32::try_from(BTreeMap::from_iter(increments).values().sum::<i128>()).ok()
        };
        Some((head, counters.filter_map(stride).filter(|it| (1..=MAX_STRIDE).contains(it)).min()))
    });
    let strides = Vec::from_iter(strides);
    let longest = strides.iter().filter_map(|it| it.1).max().unwrap_or(1);
    let trips = |head: u32, stride: Option<u32>| {
        stride.filter(|_| system.locations[head as usize].thread > 0).map_or(1, |it| longest / it)
    };
    strides.into_iter().map(|(head, stride)| (head, trips(head, stride))).collect()
}

/// The program's own comparisons of variables, each way round, the signs of what they compare, and strides.
pub fn candidates(system: &System) -> BTreeSet<Term> {
    let formulas = system.steps.iter().flat_map(|it| it.terms());
    let hazards = system.hazards(&Ranks::new()).into_iter().map(|it| it.condition);
    let atoms = BTreeSet::from_iter(formulas.chain(hazards).flat_map(Term::atoms));
    let is_simple = |it: &Term| {
        system.variables.is_state(*it)
            && it.parts().all(|it| !matches!(it.node().op, Op::Ite | Op::Select | Op::Binary(_)))
    };
    let relatives = |atom: Term| match atom.node() {
        node if node.op == Op::AtMost => {
            let (a, b) = (node.args[0], node.args[1]);
            // A counter stays at zero if its limit is less.
            let is_within = b.at_most(a).or(b.is_at_most(0));
            vec![atom, b.at_most(a), is_within, a.is_at_most(-1), b.is_at_most(-1)]
        }
        _ => vec![atom],
    };
    let multiples = system.steps.iter().flat_map(|it| &it.writes).filter_map(|&(symbol, value)| {
        let stride = (symbol.ty().is_numeric() && system.variables[symbol].role != Role::Pc)
            .then(|| value.minus(symbol))?;
        let is_stride = (2..=MAX_STRIDE.into()).contains(&stride.as_const()?);
        is_stride.then(|| symbol.binary(BinOp::Rem, stride).is(0))
    });
    let all = atoms
        .into_iter()
        .filter(is_simple)
        .flat_map(relatives)
        .flat_map(|it| [it, !it])
        .chain(multiples);
    all.filter(|it| it.as_const().is_none()).collect()
}
