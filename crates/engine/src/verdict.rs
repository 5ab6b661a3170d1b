//! The one place that says what evidence comes to. Nothing else can make a [`Conclusion`].

use std::collections::BTreeSet;
use std::sync::Arc;

use seqc_ir::{Cut, CutKind, Property};
use seqc_search::Reached;
use strum::{Display, VariantArray};

use crate::methods::vacuity;
use crate::{
    Argument, Bounds, CheckedProof, Context, Counterexample, Coverage, CutSite, Evidence, Method,
    Semantics, Suppression, Verifier,
};

/// The answer in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// An execution fails. It was replayed on the source.
    Bug,
    /// No execution breaks the properties that were checked, under any bound.
    Safe,
    /// No execution within the stated bounds does.
    Bounded,
    /// There is no answer; the report says why.
    Unknown,
}

impl Verdict {
    /// That of several programs: a bug if any has one, and else the one that says least.
    pub fn worst(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
        let order = [Verdict::Safe, Verdict::Bounded, Verdict::Unknown, Verdict::Bug];
        verdicts
            .max_by_key(|verdict| order.iter().position(|it| it == verdict))
            .unwrap_or(Verdict::Unknown)
    }

    /// The status that the binary exits with.
    pub fn exit_status(self) -> u8 {
        match self {
            Verdict::Safe | Verdict::Bounded => 0,
            Verdict::Bug => 10,
            Verdict::Unknown => 3,
        }
    }
}

/// A verdict, and all that it rests on.
#[derive(Clone, Debug)]
pub struct Conclusion {
    verdict: Verdict,
    evidence: Evidence,
    /// What it is about.
    pub context: Arc<Context>,
    /// `None` if the run was stopped before any method had started.
    pub method: Option<Method>,
    /// The bounds in force.
    pub bounds: Bounds,
    /// A run for other properties, whose verdict is at least as good.
    pub also: Option<Box<Conclusion>>,
    /// The run that followed the weak orders, after this one had read them as `seq_cst`. It found no bug either.
    pub under_rc11: Option<Box<Conclusion>>,
    /// Further bugs, each with another cause.
    pub more: Vec<Conclusion>,
    /// The known bugs that were met, which do not count.
    pub suppressed: Vec<Suppressed>,
    /// After a bug, how the search for further ones ended, if it ended without one.
    pub rest: Option<Box<Conclusion>>,
}

/// A bug that the user knows of.
#[derive(Clone, Debug)]
pub struct Suppressed {
    /// The first entry that matches it.
    pub by: Suppression,
    /// How it would have been reported.
    pub bug: Conclusion,
}

/// Why `safe` or `bounded` may say less than it seems to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warning {
    /// Only one [`Part`](crate::Part) of the schedules was covered.
    OnlyOnePart,
    /// The program has assertions, and no execution that was covered comes to one.
    NoAssertionReached,
    /// The assertions hold, but no execution was found that comes to one.
    NoAssertionSeen,
    /// No execution that was covered has a second task.
    NoSecondTask,
    /// The verifier was given a translation by an earlier release, whose models of C checked less.
    OutdatedTranslation,
    /// The memory model gives a program with a data race no meaning, and races were not looked for.
    RacesUnchecked,
    /// `seq_cst` is mixed with weaker orders, of which a translation leaves some executions out.
    SeqCstMixed,
}

impl Conclusion {
    pub(crate) fn judge(
        context: Arc<Context>,
        method: Option<Method>,
        bounds: Bounds,
        mut evidence: Evidence,
    ) -> Conclusion {
        if let (Evidence::Failure(_), Some(&axiom)) = (&evidence, context.axioms.first())
            && !method.as_ref().is_some_and(decides_axioms)
        {
            evidence = Evidence::Inconclusive(format!(
                "the answer may rest on the axiom at {}, which only `--verifier boogie` can decide",
                context.place(axiom)
            ));
        }
        if let (Evidence::Failure(bug), Some((span, what))) =
            (&evidence, &context.assumptions.left_open)
        {
            evidence = Evidence::Inconclusive(format!(
                "one depth-first run fails at {}, but it leaves out {what} at {}; check without --scheme",
                context.place(bug.trace.failure.span),
                context.place(*span)
            ));
        }
        let verdict = match &evidence {
            Evidence::Failure(_) => Verdict::Bug,
            Evidence::NoFailure(coverage) => without_failure(coverage, &context, &bounds),
            Evidence::Impasse(_) | Evidence::Unproved(_) | Evidence::Inconclusive(_) => {
                Verdict::Unknown
            }
        };
        let (also, under_rc11, more, suppressed, rest) = Default::default();
        Conclusion {
            verdict,
            evidence,
            context,
            method,
            bounds,
            also,
            under_rc11,
            more,
            suppressed,
            rest,
        }
    }

    /// The first bug speaks for a hunt. Without one, its `rest` does, but a program with a known bug is not safe.
    pub(crate) fn of_hunt(
        bugs: Vec<Conclusion>,
        suppressed: Vec<Suppressed>,
        rest: Option<Conclusion>,
    ) -> Conclusion {
        let mut bugs = bugs.into_iter();
        match (bugs.next(), rest) {
            (Some(first), rest) => {
                Conclusion { more: bugs.collect(), suppressed, rest: rest.map(Box::new), ..first }
            }
            (None, Some(rest)) if rest.verdict == Verdict::Safe && !suppressed.is_empty() => {
                Conclusion { verdict: Verdict::Bounded, suppressed, ..rest }
            }
            (None, rest) => {
                Conclusion { suppressed, ..rest.expect("a hunt without a bug has an end") }
            }
        }
    }

    /// Notes that its bug was found with these others excused.
    pub(crate) fn having_passed(mut self, known: &BTreeSet<String>) -> Conclusion {
        if let Evidence::Failure(bug) = &mut self.evidence {
            bug.passes = known.iter().filter(|it| **it != bug.fingerprint).cloned().collect();
        }
        self
    }

    /// One about the same program that has no answer, for this reason.
    pub(crate) fn without_answer(&self, reason: &str) -> Conclusion {
        let evidence = Evidence::Inconclusive(reason.to_owned());
        Conclusion::judge(self.context.clone(), None, Bounds::default(), evidence)
    }

    /// Judges again, with what other methods of the same run came to. They may have gone past the bounds that this
    /// one got to, though not past the user's.
    pub(crate) fn in_view_of(mut self, witnessed: &Reached) -> Conclusion {
        match (&mut self.evidence, witnessed.cuts.first()) {
            (Evidence::NoFailure(coverage), _) => {
                vacuity::note(coverage, witnessed);
                coverage.add_cuts(&witnessed.cuts);
            }
            // Before any method there are no sources to place a cut in.
            (
                Evidence::Inconclusive(reason),
                Some(Cut { span, kind: CutKind::Unmodelled(what) }),
            ) if self.method.is_some() => {
                let place = self.context.place(*span);
                *reason = format!(
                    "{reason}; besides, an execution is cut at {place}, for lack of a model: {what}"
                );
            }
            _ => {}
        }
        Conclusion::judge(self.context, self.method, self.bounds, self.evidence)
    }

    /// Whether no other method could add to it.
    pub(crate) fn is_final(&self) -> bool {
        matches!(self.verdict, Verdict::Bug | Verdict::Safe)
    }

    /// Of runs for different properties, none with a bug, the one that says least speaks for both.
    pub(crate) fn and(self, other: Conclusion) -> Conclusion {
        let (worse, better) = match (self.verdict, other.verdict) {
            (Verdict::Safe, Verdict::Bounded | Verdict::Unknown)
            | (Verdict::Bounded, Verdict::Unknown) => (other, self),
            _ => (self, other),
        };
        Conclusion { also: Some(Box::new(better)), ..worse }
    }

    /// What stands after a second run, which followed the weak orders that this one did not.
    pub(crate) fn then_under_rc11(self, second: Conclusion) -> Conclusion {
        let covers_all =
            second.verdict == Verdict::Safe && second.properties().is_superset(&self.properties());
        if second.verdict == Verdict::Bug || covers_all {
            return second;
        }
        Conclusion { under_rc11: Some(Box::new(second)), ..self }
    }

    /// The answer in one word.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// What the method found.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The execution that fails, if there is one.
    pub fn bug(&self) -> Option<&Counterexample> {
        if let Evidence::Failure(bug) = &self.evidence { Some(bug) } else { None }
    }

    /// The invariants that it rests on, if it has any.
    pub fn proof(&self) -> Option<&CheckedProof> {
        match &self.evidence {
            Evidence::NoFailure(Coverage { argument: Argument::Invariants(proof), .. }) => {
                Some(proof)
            }
            _ => None,
        }
    }

    /// This if it is a bug, and then the further ones.
    pub fn bugs(&self) -> impl Iterator<Item = (&Conclusion, &Counterexample)> {
        [self].into_iter().chain(&self.more).filter_map(|it| Some((it, it.bug()?)))
    }

    /// Whether it is established that nothing fails under any bound, but for what is suppressed.
    pub fn is_exhaustive(&self) -> bool {
        matches!(&self.evidence, Evidence::NoFailure(coverage)
            if without_failure(coverage, &self.context, &self.bounds) == Verdict::Safe)
    }

    /// Where executions were cut, if nothing failed.
    pub fn cuts(&self) -> &[CutSite] {
        if let Evidence::NoFailure(coverage) = &self.evidence { &coverage.cuts } else { &[] }
    }

    /// All that the verdict is about.
    pub fn properties(&self) -> BTreeSet<Property> {
        let others = self.also.iter().flat_map(|also| also.properties());
        others.chain(self.context.semantics.properties.iter().copied()).collect()
    }

    /// Why the verdict may say less than it seems to.
    pub fn warnings(&self) -> Vec<Warning> {
        let coverage = match &self.evidence {
            Evidence::NoFailure(coverage) if self.verdict != Verdict::Unknown => coverage,
            _ => return Vec::new(),
        };
        let proves_assertions = self.verdict == Verdict::Safe
            && self.context.semantics.properties.contains(&Property::Assert);
        let assertion = match coverage.reaches_assertion {
            // The assertion of a known bug is no longer in the program.
            _ if !self.context.has_assertions || !self.suppressed.is_empty() => None,
            Some(false) => Some(Warning::NoAssertionReached),
            None if proves_assertions => Some(Warning::NoAssertionSeen),
            _ => None,
        };
        let task = (coverage.reaches_second_task == Some(false)).then_some(Warning::NoSecondTask);
        let outdated = coverage.is_outdated.then_some(Warning::OutdatedTranslation);
        [outdated, self.bounds.part.map(|_| Warning::OnlyOnePart), assertion, task]
            .into_iter()
            .flatten()
            .chain(gaps_in_orders(coverage, &self.context))
            .collect()
    }
}

fn without_failure(coverage: &Coverage, context: &Context, bounds: &Bounds) -> Verdict {
    // One that may be reached counts too.
    let meets_unmodelled = coverage.cuts.iter().any(|cut| cut.kind.is_unmodelled());
    let leaves_nothing_out = coverage.is_exhaustive
        && coverage.cuts.is_empty()
        && bounds.part.is_none()
        && context.assumptions.opaque.is_empty()
        && context.assumptions.weak_orders.is_empty()
        && (coverage.has_all_misses || !context.may_miss_writes)
        && gaps_in_orders(coverage, context).next().is_none();
    match (meets_unmodelled && !context.allows_unmodelled, leaves_nothing_out) {
        (true, _) => Verdict::Unknown,
        (false, true) => Verdict::Safe,
        (false, false) => Verdict::Bounded,
    }
}

fn gaps_in_orders(coverage: &Coverage, context: &Context) -> impl Iterator<Item = Warning> + use<> {
    let Semantics { memory_model, properties, .. } = &context.semantics;
    let ignores_races = memory_model.follows_orders() && !properties.contains(&Property::Race);
    let is_inexact = context.mixes_seq_cst && !matches!(coverage.argument, Argument::AllStates(_));
    [ignores_races.then_some(Warning::RacesUnchecked), is_inexact.then_some(Warning::SeqCstMixed)]
        .into_iter()
        .flatten()
}

/// A failure that was found without the axioms may be one that they rule out.
fn decides_axioms(method: &Method) -> bool {
    let mut backends = Verifier::VARIANTS.iter().map(|verifier| verifier.backend());
    backends.any(|it| it.decides_axioms() && method.verifier.as_deref() == Some(it.name()))
}
