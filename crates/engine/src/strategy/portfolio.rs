//! Carries out the strategy that [`table`] states.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use seqc_ir::Property;
use seqc_seqtrans::{Census, Scheme, Unwinding};

use super::deepening::{Deepened, deepen};
use super::{Plan, race_freedom, table};
use crate::deadline::Deadline;
use crate::job::Job;
use crate::methods::invariants::{Finder, Tried};
use crate::methods::search::Search;
use crate::methods::solver::Solver;
use crate::methods::{analysis, random};
use crate::options::DEFAULT_MISSED_WRITES;
use crate::supervisor::{Halt, cannot_spawn, deep_stack};
use crate::{Bounds, Conclusion, Event, ScheduleBound, Verdict};

/// One method's turn: with what share of the run, and on what condition.
pub struct Step(pub Tactic, pub Share, pub Condition);

pub enum Tactic {
    Analysis,
    Prove(Finder),
    SerialRun,
    RaceFreedom,
    Search {
        states: u64,
    },
    Random {
        seed: u64,
    },
    Predict,
    /// No larger bounds are tried after its share.
    Solver(Share),
}

pub type Condition = fn(&Portfolio) -> bool;

/// How much of a run a method may take.
#[derive(Clone, Copy)]
pub enum Share {
    Unlimited,
    Polls(u64),
    /// From the start of the step.
    For(Duration),
    /// Until this part of the timeout is over.
    Fraction(f64),
}

impl Share {
    pub fn of(self, job: &Job, deadline: &Deadline) -> Deadline {
        match self {
            Share::Unlimited => deadline.clone(),
            Share::Polls(polls) => deadline.after_polls(polls),
            Share::For(time) => deadline.until(Some(Instant::now() + time)),
            Share::Fraction(fraction) => deadline.until(job.run.budget.time_at(fraction)),
        }
    }
}

pub struct Portfolio<'a> {
    job: &'a Job<'a>,
    pub threads: usize,
    plan: &'a Plan<'a>,
    scheme: &'static Scheme,
    /// Passes when the lanes are to end.
    lanes: Deadline,
    /// What stands if no method decides.
    by_solver: OnceLock<Deepened>,
    tried: Tried,
    race_freedom: race_freedom::RaceFreedom,
    posts_many_tasks: OnceLock<bool>,
}

impl<'a> Portfolio<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, scheme: &'static Scheme) -> Portfolio<'a> {
        let cores =
            || thread::available_parallelism().map_or(1, usize::from).min(table::DEFAULT_THREADS);
        let (job, by_solver) = (plan.job, OnceLock::new());
        let threads = job.options.jobs.unwrap_or_else(cores).max(1);
        Portfolio {
            job,
            threads,
            plan,
            scheme,
            lanes: job.deadline().child(),
            by_solver,
            tried: Tried::default(),
            race_freedom: Default::default(),
            posts_many_tasks: OnceLock::new(),
        }
    }

    pub(super) fn run(self) -> Result<Conclusion, Halt> {
        let is_bug = |it: &Conclusion| it.verdict() == Verdict::Bug;
        match self.run_steps(table::OPENING) {
            Some(bug) if is_bug(&bug) => {
                self.job.run.keep_provisional(&bug);
                Ok(self.run_steps(&[table::LEAST_BOUNDS]).filter(is_bug).unwrap_or(bug))
            }
            Some(conclusion) => Ok(conclusion),
            None => self.run_lanes(),
        }
    }

    fn run_lanes(self) -> Result<Conclusion, Halt> {
        // Only on request, since which of two racing searches finds a bug differs from run to run.
        self.job
            .has_spare_core
            .store(self.job.options.jobs > Some(1) && !self.uses_interpreter(), Relaxed);
        let finishers = Mutex::new(Vec::new());
        let run_lane = |lane: usize| {
            let conclusion = match lane {
                0 => self.run_steps(table::MAIN_LANE),
                1 => self.run_steps(table::SECOND_LANE),
                _ => random::find_bug(
                    self.job,
                    table::FIRST_FREE_SEED + (lane as u64 - 2),
                    &self.lanes,
                ),
            };
            if let Some(conclusion) = conclusion {
                self.lanes.cancel();
                self.job.run.keep_provisional(&conclusion);
                finishers.lock().expect("no holder panics").push(conclusion);
            }
        };
        thread::scope(|scope| {
            for lane in (1..self.threads).filter(|_| self.uses_interpreter()) {
                let spawned = deep_stack().spawn_scoped(scope, move || run_lane(lane));
                spawned.inspect_err(|_| self.lanes.cancel())?;
            }
            run_lane(0);
            Ok(())
        })
        .map_err(cannot_spawn)?;
        let first = finishers
            .into_inner()
            .expect("no holder panics")
            .into_iter()
            .min_by_key(|it| !it.is_final());
        first.map_or_else(|| Ok(self.by_solver.into_inner().ok_or(Halt::Stopped)?.result?), Ok)
    }

    /// Gives a conclusion only if no other method need go on.
    fn run_steps(&self, steps: &[Step]) -> Option<Conclusion> {
        let mut steps =
            steps.iter().filter(|Step(.., when)| !self.lanes.has_passed() && when(self));
        steps.find_map(|Step(tactic, share, _)| {
            let deadline = &share.of(self.job, &self.lanes);
            match *tactic {
                Tactic::Analysis => analysis::rule_out_bugs(self.job, deadline),
                Tactic::Prove(finder) => {
                    self.tried.try_once(self.job, finder, deadline).filter(Conclusion::is_final)
                }
                Tactic::SerialRun => self.race_freedom.run(self.job, deadline),
                Tactic::RaceFreedom => self.race_freedom.prove(self.job, deadline),
                Tactic::Search { states } => Search::new(self.job, states).decide(deadline),
                Tactic::Random { seed } => random::find_bug(self.job, seed, deadline),
                Tactic::Predict => random::predict_race(self.job, deadline),
                Tactic::Solver(deepening) => self.solve(deepening, deadline),
            }
        })
    }

    fn solve(&self, deepening: Share, deadline: &Deadline) -> Option<Conclusion> {
        let (job, kind) = (self.job, self.scheme.bound);
        let least = Bounds {
            schedule: job
                .given
                .schedule
                .or(self.scheme.has_bound().then_some(ScheduleBound { kind, value: kind.least })),
            int_bits: job.int_bits(job.options.verifier().backend().is_bit_precise()),
            missed_writes: job.missed_writes(if job.given.schedule.is_none() {
                0
            } else {
                DEFAULT_MISSED_WRITES
            }),
            ..job.given.clone()
        };
        let deepened = self.by_solver.get_or_init(|| self.deepen_from(least, deepening, deadline));
        if !deepened.gave_up {
            self.lanes.set_time(job.run.budget.started + table::FIRST_RANDOM_PHASE);
        }
        deepened.result.as_ref().ok().filter(|it| it.is_final()).cloned()
    }

    /// If even the least bounds are too large to unroll, a scheme that keeps loops takes over.
    fn deepen_from(&self, least: Bounds, share: Share, deadline: &Deadline) -> Deepened {
        let (job, mut solver) = (self.job, Solver::new(self.job, self.scheme));
        let deepened = deepen(self.plan, &mut solver, least.clone(), share, deadline);
        let is_stuck = deepened.result.is_err() && solver.has_outgrown_scheme;
        // This is the same scheme if the user named it, or only it takes the other options.
        match job.options.scheme(false) {
            Ok(other)
                if is_stuck
                    && other.name != self.scheme.name
                    && (other.admit)(&job.subject.program).is_ok() =>
            {
                job.run.emit(Event::Note(format!(
                    "the program is too large to unroll, so the scheme is `{}`, which keeps loops and recursion",
                    other.name
                )));
                deepen(self.plan, &mut Solver::new(job, other), least, share, deadline)
            }
            _ => deepened,
        }
    }

    pub fn may_choose_method(&self) -> bool {
        let options = self.job.options;
        options.scheme.is_none() && options.verifier.is_none() && options.part.is_none()
    }

    /// The interpreter knows no axioms.
    pub fn uses_interpreter(&self) -> bool {
        self.may_choose_method()
            && self.plan.raises_bounds()
            && self.job.subject.context.axioms.is_empty()
    }

    /// Whether explicit search tries most segments in one order only, as it does in an MPI program.
    pub fn has_reduced_search(&self) -> bool {
        self.uses_interpreter()
            && self.job.given.schedule.is_none()
            && self.job.subject.program.timing.is_some()
    }

    /// Whoever gives a bound asks about that bound. And no prover follows the queues of MPI.
    pub fn seeks_proof(&self) -> bool {
        let given = &self.job.given;
        self.uses_interpreter()
            && !self.has_reduced_search()
            && given.schedule.is_none()
            && given.unwind.is_none()
            && given.loops.is_empty()
    }

    /// Whether races are sought among the iterations of OpenMP's loops.
    pub fn has_parallel_loops(&self) -> bool {
        self.uses_interpreter()
            && self.job.subject.program.spec.checks(Property::Race)
            && self.job.subject.has_openmp()
    }

    pub fn seeks_race_freedom(&self) -> bool {
        self.seeks_proof() && race_freedom::is_worth_a_try(self.job)
    }

    /// If so, the solver does all that [`Tactic::RaceFreedom`] would.
    pub fn runs_depth_first(&self) -> bool {
        !self.scheme.has_bound()
    }

    pub fn compares_executions(&self) -> bool {
        self.job.subject.context.semantics.checks_any(|it| it.compares_executions)
    }

    pub fn has_solver_given_up(&self) -> bool {
        self.uses_interpreter() && self.by_solver.get().is_some_and(|it| it.gave_up)
    }

    pub fn posts_many_tasks(&self) -> bool {
        let finds_out =
            || self.lanes.guard(|| seqc_search::posts_many_tasks(&self.plan.program)) == Ok(true);
        self.job.given.schedule.is_none() && *self.posts_many_tasks.get_or_init(finds_out)
    }

    /// The most segments of an execution at the least bounds.
    pub fn segments(&self) -> u32 {
        let unwinding =
            Unwinding { depth: self.job.unwinding.depth.or(Some(1)), ..self.job.unwinding.clone() };
        self.job
            .bounded(&unwinding, &self.lanes)
            .map_or(u32::MAX, |program| Census::of(&program).segments)
    }
}
