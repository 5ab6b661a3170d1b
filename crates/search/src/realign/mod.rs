//! Finds a stored execution again, in a program whose switch points and choices have moved.
//!
//! The order of contexts is kept. Where each ends, and which stored value goes to which choice, is left to a beam
//! search: context by context, it keeps the runs that have deviated least. So a long execution takes linear time,
//! however many deviations it needs. If no run fails as the stored one did, the search starts over with a wider beam.

mod beam;
mod failures;
mod guide;
mod run;
mod search;
mod values;

use seqc_interp::{Machine, Schedule};
use seqc_ir::{Prepared, Property, Span, TaskPath, Witness};
use seqc_trace::Stretch;

use guide::Guide;
use search::Search;
use values::Values;

/// The widths that are tried in turn.
const WIDTHS: [usize; 7] = [2, 8, 32, 128, 512, 2048, 8192];
/// Once some failure is in hand, no wider beam than this looks for the stored one.
const WIDTH_FOR_BETTER: usize = 128;

/// What is left of an execution of another version of the program.
pub struct Sketch<'a> {
    contexts: Vec<Context>,
    values: Values<'a>,
    guide: Guide<'a>,
    /// Without it, any failure in the last context is the stored one.
    failure: Option<Failure<'a>>,
}

/// How a stored execution ended.
#[derive(Clone, Copy)]
pub struct Failure<'a> {
    /// What it broke.
    pub property: Property,
    /// Whether a statement is where it did.
    pub is_at: &'a dyn Fn(Span) -> bool,
}

/// How much a failure resembles the stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// It only lies on the way there.
    OnTheWay,
    /// It breaks the same property in another place.
    SameProperty,
    /// It is the one.
    Same,
}

/// A maximal run of one task.
struct Context {
    task: TaskPath,
    /// The segments in which the task went on.
    length: usize,
    /// The others, each as in [`Segment::arrival`](seqc_interp::Segment::arrival).
    arrivals: Vec<usize>,
}

impl<'a> Sketch<'a> {
    /// Of a schedule, and what its trace showed.
    pub fn of_schedule(
        schedule: &'a Schedule,
        trace: &'a [Stretch],
        failure: Option<Failure<'a>>,
    ) -> Sketch<'a> {
        let runs = || schedule.segments.chunk_by(|a, b| a.task == b.task);
        let contexts = runs().map(|run| {
            let arrivals = Vec::from_iter(run.iter().filter_map(|segment| segment.arrival));
            Context { task: run[0].task.clone(), length: run.len() - arrivals.len(), arrivals }
        });
        let (values, guide) = (Values::by_name(runs()), Guide::new(trace));
        Sketch { contexts: contexts.collect(), values, guide, failure }
    }

    /// Of a verifier's failing path.
    pub fn of_witness(witness: &'a Witness) -> Sketch<'a> {
        let contexts = witness.segments.chunk_by(PartialEq::eq).map(|run| Context {
            task: run[0].clone(),
            length: run.len(),
            arrivals: Vec::new(),
        });
        let (values, guide) = (Values::BySite(witness), Guide::new(&[]));
        Sketch { contexts: contexts.collect(), values, guide, failure: None }
    }
}

/// Looks for the failing execution of `program` that is most like `sketch`.
///
/// `should_stop` is asked once in a fixed amount of work.
pub fn realign(
    program: &Prepared,
    sketch: &Sketch,
    should_stop: &dyn Fn() -> bool,
) -> Option<(Schedule, Likeness)> {
    let machine = Machine::new(program);
    let mut search = Search::new(&machine, sketch, should_stop);
    for width in WIDTHS {
        let is_too_wide = search.best.is_some() && width > WIDTH_FOR_BETTER;
        if is_too_wide || search.sweep(width).is_break() {
            break;
        }
    }
    search.best.map(|found| (found.schedule, found.likeness))
}
