//! Which stored value goes to which of today's choices.

use std::collections::BTreeMap;
use std::rc::Rc;

use seqc_interp::{Scalar, Segment, Unknown};
use seqc_ir::{Site, Span, TaskPath, Witness};

/// How many stored values besides the likeliest are tried for one choice.
const OTHERS: usize = 3;

pub enum Values<'a> {
    /// A schedule's: for each task, in the order first read.
    ByName(BTreeMap<&'a TaskPath, Vec<Named<'a>>>),
    /// A verifier's.
    BySite(&'a Witness),
}

pub struct Named<'a> {
    context: usize,
    name: &'a str,
    value: &'a Scalar,
}

/// How many values a run has taken or skipped: of each task, and at each site if they have any.
#[derive(Clone, Default)]
pub struct Taken(Rc<BTreeMap<(TaskPath, Option<Site>), usize>>);

impl Taken {
    fn count(&self, task: &TaskPath, site: Option<Site>) -> usize {
        self.0.get(&(task.clone(), site)).copied().unwrap_or_default()
    }

    fn up_to(&self, task: &TaskPath, site: Option<Site>, position: usize) -> Taken {
        let mut taken = self.clone();
        Rc::make_mut(&mut taken.0).insert((task.clone(), site), position + 1);
        taken
    }
}

/// A choice that a run has to make.
pub struct Question<'a> {
    pub unknown: &'a Unknown,
    pub task: &'a TaskPath,
    pub context: usize,
    /// Of the statement that reads it.
    pub span: Option<Span>,
}

/// A value, and what has been taken with it.
pub type Answer = (Scalar, Taken);

impl<'a> Values<'a> {
    pub fn by_name(contexts: impl Iterator<Item = &'a [Segment]>) -> Values<'a> {
        let mut values: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (context, segments) in contexts.enumerate() {
            let choices = segments.iter().flat_map(|segment| &segment.choices);
            let named = choices.map(|(name, value)| Named { context, name, value });
            values.entry(&segments[0].task).or_default().extend(named);
        }
        Values::ByName(values)
    }

    /// Takes what a verifier recorded for the `Havoc` of a scalar.
    pub fn recorded(&self, taken: &mut Taken, task: &TaskPath, span: Span) -> Option<Scalar> {
        let Values::BySite(witness) = self else { return None };
        let value;
        (value, *taken) = at_site(witness, taken, task, Site::havoc(span)).next()?;
        Some(value)
    }

    /// The stored values that may be meant and the default, the likeliest first.
    pub fn answers(&self, taken: &Taken, question: &Question) -> Vec<Answer> {
        let Question { unknown, task, span, .. } = *question;
        let (likeliest, others) = match self {
            Values::ByName(values) => {
                by_name(values.get(task).map_or(&[], |it| it), taken, question)
            }
            Values::BySite(witness) => {
                let at = |site: fn(Span) -> Site| {
                    span.into_iter().flat_map(move |span| at_site(witness, taken, task, site(span)))
                };
                let recorded = unknown.recorded.clone().map(|value| (value, taken.clone()));
                let mut stored = recorded.into_iter().chain(at(Site::reads));
                (stored.next(), stored.chain(at(Site::havoc)).take(OTHERS).collect())
            }
        };
        let default = (unknown.domain.default(), taken.clone());
        let all = likeliest.into_iter().chain([default]).chain(others);
        all.filter(|(value, _)| unknown.domain.contains(value)).collect()
    }
}

fn at_site(
    witness: &Witness,
    taken: &Taken,
    task: &TaskPath,
    site: Site,
) -> impl Iterator<Item = Answer> {
    let values = witness.values.get(&(task.clone(), site)).into_iter().flatten().enumerate();
    let left = values.skip(taken.count(task, Some(site)));
    left.map(move |(at, &value)| (Scalar::Number(value), taken.up_to(task, Some(site), at)))
}

/// The likeliest is the next of this context with the same name, or else with any, since cells are renamed.
fn by_name(stored: &[Named], taken: &Taken, question: &Question) -> (Option<Answer>, Vec<Answer>) {
    let Question { unknown, task, context, .. } = *question;
    let left = taken.count(task, None)..stored.len();
    let fitting = left.filter(|&at| unknown.domain.contains(stored[at].value));
    let here = fitting.clone().take_while(|&at| stored[at].context <= context);
    let mut here = here.filter(|&at| stored[at].context == context);
    let name = unknown.name();
    let likeliest = (here.clone().find(|&at| stored[at].name == name))
        .or_else(|| here.find(|&at| unknown.location.is_some() && stored[at].name != "*"));
    let answer = |at: usize| (stored[at].value.clone(), taken.up_to(task, None, at));
    let others = fitting.filter(|&at| Some(at) != likeliest).take(OTHERS);
    (likeliest.map(answer), others.map(answer).collect())
}
