//! Takes runs through the stored contexts.

use std::collections::BTreeMap;
use std::ops::ControlFlow::{self, Break, Continue};

use seqc_interp::{Effect, Machine, Naming, NoValue, Phase, Stop, TaskNames, Unknown, Value};
use seqc_ir::StmtKind;
use seqc_trace::Landmark;

use super::beam::Beam;
use super::failures::Found;
use super::guide::Sighting;
use super::run::{Cost, LANDMARK, Log, Move, Run, Turn, VALUE};
use super::values::Question;
use super::{Context, Sketch};
use crate::candidates::{Dictionary, all_values};

/// For each place in the beam, how many runs may be started in a context, and how many segments each may take beyond
/// the stored length without passing a landmark.
const RUNS_PER_WIDTH: usize = 4;
const SLACK_PER_WIDTH: usize = 4;

const STEPS_PER_POLL: usize = 64;
/// To copy a state takes as long as an instruction for every so many tasks.
const TASKS_PER_STEP: usize = 32;

pub struct Search<'a> {
    pub machine: &'a Machine<'a>,
    pub sketch: &'a Sketch<'a>,
    pub should_stop: &'a dyn Fn() -> bool,
    dictionary: Dictionary,
    steps: usize,
    pub best: Option<Found>,
    pub log: Log,
    /// Runs keep the order of contexts, so they agree on these.
    names: TaskNames,
    width: usize,
    /// Whether the width has kept a run out.
    is_narrowed: bool,
    /// The position of the context under way.
    at: usize,
    /// The runs that have yet to get through it, by cost and then by age.
    pending: BTreeMap<(Cost, usize), Run<'a>>,
    /// How many have been set aside there.
    branches: usize,
}

impl<'a> Search<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        sketch: &'a Sketch<'a>,
        should_stop: &'a dyn Fn() -> bool,
    ) -> Search<'a> {
        let (dictionary, names) =
            (Dictionary::of(machine.program), TaskNames::new(machine.program));
        let (steps, best, log, width, is_narrowed, at, pending, branches) = Default::default();
        Search {
            machine,
            sketch,
            should_stop,
            dictionary,
            steps,
            best,
            log,
            names,
            width,
            is_narrowed,
            at,
            pending,
            branches,
        }
    }

    /// Goes through all contexts. It breaks if a wider beam would be of no use.
    pub fn sweep(&mut self, width: usize) -> ControlFlow<()> {
        (self.width, self.is_narrowed, self.log) = (width, false, Log::default());
        let mut runs = vec![Run::new(self.machine)];
        for at in 0..self.sketch.contexts.len() {
            self.at = at;
            runs.into_iter().for_each(|run| self.enter(run));
            let mut beam = Beam::new(width);
            for _ in 0..RUNS_PER_WIDTH * width {
                let Some((_, mut run)) = self.pending.pop_first() else { break };
                self.advance(&mut run, &mut beam)?;
                self.look_for_lasso(&run)?;
            }
            let is_narrowed;
            (runs, is_narrowed) = beam.finish();
            self.is_narrowed |= is_narrowed || !self.pending.is_empty();
            self.pending.clear();
        }
        if self.is_narrowed { Continue(()) } else { Break(()) }
    }

    fn spend(&mut self, steps: usize) -> ControlFlow<()> {
        let polls = self.steps / STEPS_PER_POLL..(self.steps + steps) / STEPS_PER_POLL;
        self.steps += steps;
        if polls.into_iter().any(|_| (self.should_stop)()) { Break(()) } else { Continue(()) }
    }

    fn context(&self) -> &'a Context {
        &self.sketch.contexts[self.at]
    }

    pub fn is_last_context(&self) -> bool {
        self.at + 1 == self.sketch.contexts.len()
    }

    fn enter(&mut self, run: Run<'a>) {
        let (task, left) =
            (self.names.task(&self.context().task), self.sketch.contexts.len() - self.at);
        for (rank, bearing) in
            self.sketch.guide.enter(&run.bearing, &task, left).into_iter().enumerate()
        {
            let mut run = Run { bearing, turn: Turn::default(), ..run.clone() };
            run.cost.penalty += rank;
            self.set_aside(run);
        }
    }

    fn set_aside(&mut self, run: Run<'a>) {
        self.branches += 1;
        self.pending.insert((run.cost, self.branches), run);
    }

    /// Runs the context's task for as long as makes sense, and offers the beam each state between two segments.
    fn advance(&mut self, run: &mut Run<'a>, beam: &mut Beam<'a>) -> ControlFlow<()> {
        let (machine, context) = (self.machine, self.context());
        while self.finish_segment(run)? {
            self.spend(run.state.tasks.len() / TASKS_PER_STEP)?;
            machine.canonicalize(&mut run.state);
            let task = run.state.find(&context.task).filter(|&it| !run.state.tasks[it].has_ended());
            let Some(task) = task.filter(|&task| !machine.is_blocked(&run.state, task)) else {
                beam.offer(run, run.cost_at_end(context, true));
                return self.look_for_deadlock(run);
            };
            beam.offer(run, run.cost_at_end(context, false));
            if run.turn.segments
                >= context.length.max(run.turn.last_sighting) + SLACK_PER_WIDTH * self.width
            {
                self.is_narrowed = true;
                break;
            }
            if run.state.tasks[task].pending_stores() > 0 {
                self.offer_arrivals(run, task, beam)?;
            }
            self.resume(run, task);
        }
        Continue(())
    }

    fn resume(&mut self, run: &mut Run, task: usize) {
        run.state.resume(task);
        run.turn.segments += 1;
        self.log.add(run, Move::Segment(self.context().task.clone(), None));
    }

    /// A task cannot tell when its own stores arrive. So they do at the end of its context, unless it needs them to.
    fn offer_arrivals(
        &mut self,
        run: &mut Run<'a>,
        task: usize,
        beam: &mut Beam<'a>,
    ) -> ControlFlow<()> {
        let (machine, context, mut drained) = (self.machine, self.context(), run.clone());
        let capacity = machine.program.spec.store_buffer as usize;
        while let pending @ 1.. = drained.state.tasks[task].pending_stores() {
            let stored = context.arrivals.get(drained.turn.arrivals).copied();
            let older = drained.state.tasks[task]
                .ready_stores()
                .find(|&it| Some(it) == stored)
                .unwrap_or(0);
            machine.arrive(&mut drained.state, task, older);
            drained.turn.arrivals += 1;
            self.log.add(&mut drained, Move::Segment(context.task.clone(), Some(older)));
            if !self.finish_segment(&mut drained)? {
                break;
            }
            beam.offer(&drained, drained.cost_at_end(context, false));
            if pending == capacity {
                let mut with_room = drained.clone();
                self.resume(&mut with_room, task);
                self.set_aside(with_room);
            }
        }
        if matches!(machine.next(&run.state, task).kind(), Some(StmtKind::Fence)) {
            *run = drained;
        }
        Continue(())
    }

    /// Says whether the run comes to the end of its segment, if it is in one.
    fn finish_segment(&mut self, run: &mut Run<'a>) -> ControlFlow<(), bool> {
        while run.state.phase != Phase::Idle {
            self.spend(1)?;
            match self.machine.effect(&run.state, run.state.current) {
                Ok(effect) => self.apply(run, effect),
                Err(Stop::NoValue(NoValue::Needs(unknown))) => self.choose(run, &unknown),
                Err(Stop::Fails(claim)) => {
                    self.note(run, claim, [self.machine.span(&run.state, run.state.current)])?;
                    return Continue(false);
                }
                Err(_) => return Continue(false),
            }
        }
        Continue(true)
    }

    fn apply(&mut self, run: &mut Run<'a>, mut effect: Effect) {
        let (machine, Sketch { values, guide, .. }) = (self.machine, self.sketch);
        if run.state.phase == Phase::Segment && !guide.is_empty() {
            for landmark in Landmark::ahead(machine, &run.state, &self.names, &effect) {
                match guide.pass(&mut run.bearing, &landmark) {
                    Sighting::Expected => run.turn.last_sighting = run.turn.segments,
                    Sighting::Unexpected => run.stray(LANDMARK),
                    Sighting::Unknown => {}
                }
            }
        }
        let task = &run.state.tasks[run.state.current];
        match &mut effect {
            Effect::Havoc(var, unchosen) if var.ty().is_scalar() => {
                let span = machine.next(&run.state, run.state.current).span;
                unchosen.recorded =
                    span.and_then(|it| values.recorded(&mut run.taken, &task.path, it));
            }
            Effect::Post(proc, ..) if !self.names.all.contains_key(&task.next_child()) => {
                self.names.add(task.next_child(), &machine.program[*proc].name);
            }
            _ => {}
        }
        machine.apply(&mut run.state, effect);
    }

    /// Gives the run the likeliest value, and sets a copy aside for each other one.
    fn choose(&mut self, run: &mut Run<'a>, unknown: &Unknown) {
        let (state, domain) = (&run.state, &unknown.domain);
        let (task, span) =
            (&state.tasks[state.current].path, self.machine.next(state, state.current).span);
        let mut answers = self
            .sketch
            .values
            .answers(&run.taken, &Question { unknown, task, context: self.at, span });
        // The choice may be a new one, or stand for its values in another way.
        let fresh = all_values(domain).unwrap_or_else(|| self.dictionary.sample(domain, state));
        self.is_narrowed |= fresh.len() > self.width;
        let fresh = fresh.into_iter().take(self.width).filter(|it| *it != domain.default());
        let stored = answers.len();
        answers.extend(fresh.map(|value| (value, run.taken.clone())));
        let before = run.clone();
        for (rank, (value, taken)) in answers.into_iter().enumerate() {
            let mut branch = Run { taken, ..before.clone() };
            self.log.add(&mut branch, Move::Choice(unknown.name(), value.clone()));
            self.machine.replace(&mut branch.state, &unknown.home, Value::Scalar(value));
            if rank == 0 {
                *run = branch;
            } else {
                branch.stray(if rank < stored { VALUE } else { 2 * VALUE });
                self.set_aside(branch);
            }
        }
    }
}
