//! The words for a proof by invariants, and for one that was not found.

use std::cmp::Reverse;

use itertools::Itertools;
use seqc_engine::{CheckedProof, Context, Impasse};
use seqc_ir::{Claim, CutKind, Span};

use crate::faults;

pub fn argument(proof: &CheckedProof) -> String {
    let subject = match invariants(proof).len() {
        count if proof.certificate.pace.is_some() => {
            let all = "every schedule is like one in which the threads take turns, and none of those fails";
            return if count == 0 {
                all.to_owned()
            } else {
                format!("{all}, as their invariants show")
            };
        }
        0 => return "no step fails in any state at all".to_owned(),
        1 => "an invariant that each step keeps rules".to_owned(),
        count => format!("{count} invariants that each step keeps rule"),
    };
    format!("{subject} out every failure")
}

/// Those about the user's own variables first, and of those the shortest. In lockstep, those about most threads.
pub fn invariants(proof: &CheckedProof) -> Vec<&str> {
    let all = proof.certificate.invariants.iter().map(|it| it.text.as_str()).unique();
    match proof.certificate.pace {
        None => all
            .sorted_by_key(|it| (it.starts_with("while") || it.starts_with("never"), it.len()))
            .collect(),
        Some(_) => all
            .sorted_by_key(|it| (it.starts_with("never"), Reverse(it.matches(" is at ").count())))
            .collect(),
    }
}

/// What the proof takes for granted.
pub fn assumptions(proof: &CheckedProof, context: &Context) -> Vec<String> {
    let counting = &proof.certificate.counting;
    let threads = (counting.wraps && !counting.groups.is_empty())
        .then(|| "fewer than 2^31 threads are created".to_owned());
    let errors = proof.ignored.iter().any(|it| it.kind == CutKind::Error);
    let errors =
        errors.then(|| "no run-time error happens, which --property runtime checks".to_owned());
    let limits = proof.ignored.iter().filter_map(|it| match it.kind {
        CutKind::Capacity(what) => {
            Some(format!("no execution has {what} ({})", context.place(it.span)))
        }
        _ => None,
    });
    let provenance = proof.trusts_provenance.then(|| {
        "no pointer to a block is guessed, or rebuilt from a pointer to another".to_owned()
    });
    threads.into_iter().chain(errors).chain(provenance).chain(limits).unique().collect()
}

pub fn impasse(Impasse { claim, .. }: &Impasse) -> String {
    match claim {
        Claim::Uncut(CutKind::Unmodelled(what)) => {
            format!("cannot rule out what is not modelled: {what}")
        }
        Claim::Uncut(CutKind::Limit(what)) => {
            format!("cannot rule out a limit of the model of memory: {what}")
        }
        claim => format!("cannot rule out: {}", faults::broken(*claim)),
    }
}

/// The failure, and then the step at which the prover could not go on.
pub fn places(Impasse { span, lemma, .. }: &Impasse) -> Vec<(Span, String)> {
    let step = lemma.as_ref().and_then(|(text, step)| {
        Some(((*step)?, format!("the step from here may break `{text}`")))
    });
    span.map(|it| (it, "this may fail".to_owned())).into_iter().chain(step).collect()
}
