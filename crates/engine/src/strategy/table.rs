//! The strategy of `check`: which methods run, in what order, and with what share of the work.
//!
//! Raising bounds never ends on a correct program with loops, where a search of all states often does. Nor does it get
//! past thousands of iterations, as a random run can. And most bugs show in a run before a formula is even built.

use std::time::Duration;

use seqc_provers::{INDUCTION, LOCKSTEP, LOCKSTEP_WITH_ORDERS, THREAD_MODULAR};

use self::Share::{For, Fraction, Polls, Unlimited};
use self::Tactic::{Analysis, Predict, Prove, RaceFreedom, Random, Search, SerialRun, Solver};
use super::portfolio::{Condition, Share, Step, Tactic};
use crate::methods::invariants::Finder::{self, BuiltIn, Z3};

/// The opening is on one thread and measured in work, so what it decides comes out the same each time.
pub const OPENING: &[Step] = &[
    Step(Analysis, Unlimited, |it| it.may_choose_method()),
    // One run costs less than a search, which would also stop at one size of an OpenMP team.
    Step(SerialRun, Polls(1_000), |it| it.seeks_race_freedom()),
    // It needs one run where the others need two, and its reason says more.
    Step(RaceFreedom, Polls(1_000), |it| it.seeks_race_freedom() && it.compares_executions()),
    // Each of these takes about as long as the smallest formula does to build.
    Step(Search { states: 2_000 }, Unlimited, USES_INTERPRETER),
    Step(Random { seed: 0 }, Polls(1_000), USES_INTERPRETER),
    Step(RaceFreedom, Polls(1_000), |it| it.seeks_race_freedom() && !it.compares_executions()),
];

/// A bug from the opening is looked for again if the program is small: the least bounds tell how subtle it is, and
/// what to check the fix with. That may take a few hundredths of a second.
pub const LEAST_BOUNDS: Step = Step(Solver(DEEPENING_SHARE), Polls(500), |it| it.segments() <= 64);

/// After the opening, each thread goes down one of these lanes, and the first verdict wins.
pub const MAIN_LANE: &[Step] = &[
    // These end early if the program has a race or mutual exclusion, and the first if it needs an input.
    Step(SerialRun, Fraction(0.7), |it| it.seeks_race_freedom()),
    Step(RaceFreedom, Fraction(0.3), |it| it.seeks_race_freedom() && !it.runs_depth_first()),
    // With no other thread, the cheap methods get about a second before the solver takes the rest.
    Step(Search { states: SHORT_SEARCH_STATES }, Unlimited, ONE_THREAD),
    Step(Random { seed: 1 }, Polls(15_000), ONE_THREAD),
    Step(Predict, Fraction(0.5), |it| it.has_parallel_loops() && it.threads == 1),
    // The other thread is kept by such a search, which a wildcard among many ranks is too much for.
    Step(Random { seed: 1 }, Fraction(0.4), |it| it.has_reduced_search() && it.threads > 1),
    Step(Search { states: LONG_SEARCH_STATES }, Fraction(0.5), |it| {
        it.has_reduced_search() && it.threads == 1
    }),
    Step(Prove(BuiltIn(&INDUCTION)), For(SHORT_PROOF), |it| it.seeks_proof() && it.threads == 1),
    // No bounds that the solver can reach have a crowd of tasks.
    Step(Solver(Fraction(0.3)), Unlimited, HAS_CROWD),
    Step(Solver(DEEPENING_SHARE), Unlimited, |_| true),
    // The bounds have outgrown the solver, so its thread is free.
    Step(Random { seed: 3 }, Unlimited, |it| it.has_solver_given_up()),
];

/// A prover is tried again only if it has run out of time.
pub const SECOND_LANE: &[Step] = &[
    // Without wildcards such a search has one path, however long.
    Step(Search { states: LONG_SEARCH_STATES }, Fraction(0.8), HAS_REDUCED_SEARCH),
    Step(Random { seed: 2 }, Unlimited, HAS_REDUCED_SEARCH),
    // A race between distant iterations is out of the reach of bounds, and of chance.
    Step(Search { states: SHORT_SEARCH_STATES }, Unlimited, HAS_PARALLEL_LOOPS),
    Step(Predict, Fraction(0.7), HAS_PARALLEL_LOOPS),
    Step(Prove(BuiltIn(&THREAD_MODULAR)), For(SHORT_PROOF), SEEKS_PROOF),
    Step(Search { states: SHORT_SEARCH_STATES }, Unlimited, USES_INTERPRETER),
    Step(Prove(BuiltIn(&INDUCTION)), For(FIRST_INDUCTION), SEEKS_PROOF),
    Step(Prove(BuiltIn(&LOCKSTEP)), For(FIRST_LOCKSTEP), SEEKS_PROOF),
    Step(Prove(BuiltIn(&LOCKSTEP_WITH_ORDERS)), For(FIRST_LOCKSTEP), SEEKS_PROOF),
    // The states of a crowd of tasks never end, and its bugs take long runs.
    Step(Prove(BuiltIn(&THREAD_MODULAR)), Fraction(0.5), HAS_CROWD),
    Step(Random { seed: 1 }, Unlimited, |it| it.posts_many_tasks()),
    Step(Random { seed: 1 }, For(FIRST_RANDOM_PHASE), USES_INTERPRETER),
    Step(Search { states: LONG_SEARCH_STATES }, Fraction(0.4), USES_INTERPRETER),
    Step(Prove(BuiltIn(&THREAD_MODULAR)), Fraction(0.7), SEEKS_PROOF),
    Step(Prove(BuiltIn(&LOCKSTEP)), Fraction(0.7), SEEKS_PROOF),
    Step(Prove(BuiltIn(&LOCKSTEP_WITH_ORDERS)), Fraction(0.8), SEEKS_PROOF),
    Step(Prove(Z3), For(SHORT_PROOF), SEEKS_PROOF),
    Step(Prove(BuiltIn(&INDUCTION)), Fraction(0.95), SEEKS_PROOF),
    Step(Random { seed: 2 }, Unlimited, USES_INTERPRETER),
];

/// `prove` tries these in turn.
pub const PROVERS: &[(Finder, Share)] = &[
    (BuiltIn(&THREAD_MODULAR), Unlimited),
    (BuiltIn(&INDUCTION), For(SHORT_PROOF)),
    (BuiltIn(&LOCKSTEP), Fraction(0.3)),
    (BuiltIn(&LOCKSTEP_WITH_ORDERS), Fraction(0.5)),
    (Z3, For(SHORT_PROOF)),
    (BuiltIn(&INDUCTION), Unlimited),
];
/// The rest is for the static analysis and Boogie.
pub const PROVERS_SHARE: Share = Fraction(0.9);
/// Their share if the program has clauses of its own, which Boogie gets next.
pub const BEFORE_CLAUSES: Share = For(SHORT_PROOF);

/// Most proofs that are ever found take less.
const SHORT_PROOF: Duration = Duration::from_secs(1);

/// It holds up the random runs, and does not end where a bug lies deep.
const FIRST_INDUCTION: Duration = Duration::from_millis(600);

/// Where it proves anything at all, it mostly takes less.
const FIRST_LOCKSTEP: Duration = Duration::from_millis(250);

/// Further threads only add random runs, so more than this are used only on request.
pub const DEFAULT_THREADS: usize = 4;
/// The seed of the first further thread: those below it are taken.
pub const FIRST_FREE_SEED: u64 = 4;

/// Random runs find most of the bugs that they ever will within this time. So the source is run for this long even if
/// the solver has no more to do.
pub const FIRST_RANDOM_PHASE: Duration = Duration::from_secs(2);

/// A bug that needs a spurious wake-up or a function without a body is held back for this long, or for as long as it took
/// to find, in case there is one that needs neither.
pub const PREFERENCE_TIME: Duration = Duration::from_secs(2);

/// About a tenth of a second, and enough for most small protocols.
const SHORT_SEARCH_STATES: u64 = 20_000;
/// A few seconds, and a quarter of the default budget for memory, since the solver runs beside it.
pub const LONG_SEARCH_STATES: u64 = 500_000;
/// A search that is not done by then has no end in sight, and leaves time for what can follow it.
pub const LONG_SEARCH_SHARE: Share = Fraction(0.5);

/// To find which loops to unwind further may take as many polls as the attempt did, and this many more.
pub const POLLS_TO_FIND_CUTS: u64 = 200;
/// No larger bounds are tried after this, so that time is left for what the report says of those that were finished.
pub const DEEPENING_SHARE: Share = Fraction(0.9);

/// The bound on missed writes stays so far below that on schedules. Most races need none, and each makes a formula
/// several times harder.
pub const MISSES_BEHIND_SCHEDULES: u32 = 1;
/// Of the time, what sequential consistency gets where `rc11` is to follow.
pub const BEFORE_RC11: f64 = 0.5;

const USES_INTERPRETER: Condition = |it| it.uses_interpreter();
const HAS_REDUCED_SEARCH: Condition = |it| it.has_reduced_search();
const HAS_PARALLEL_LOOPS: Condition = |it| it.has_parallel_loops();
const SEEKS_PROOF: Condition = |it| it.seeks_proof();
const HAS_CROWD: Condition = |it| it.seeks_proof() && it.posts_many_tasks();
const ONE_THREAD: Condition = |it| it.uses_interpreter() && it.threads == 1;
