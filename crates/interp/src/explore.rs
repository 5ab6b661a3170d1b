//! Breadth-first search through all states that a scheduler allows.

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;
use seqc_ir::{Cut, Prepared, Property, Span, StmtKind, TaskPath};

use crate::code::Op;
use crate::describe::{ByPath, Describe};
use crate::domain::landmarks;
use crate::eval::{Eval, NoValue, Unknown};
use crate::lasso::graph::{Move, StateGraph};
use crate::machine::{Effect, Machine, Stop};
use crate::scheduler::{Pick, Stack};
use crate::state::{Phase, State};
use crate::{Divergence, Scalar, Schedule, Scheduler, Segment};

/// A state counts once more against the budget for each time that it adds this many values.
const VALUES_PER_STATE: usize = 16;

/// A segment is stored and set aside at the first loop or call after this many instructions, and as many again
/// as it took values to store. That keeps the search fair and finds endless loops, and storing never outweighs
/// running.
const TIME_SLICE: usize = 256;

/// When to give up.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// How many states may be stored. A large one counts as several, so this bounds memory as well.
    pub max_states: usize,
    /// Asked often; `true` ends the search.
    pub should_stop: &'a dyn Fn() -> bool,
}

/// The result of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exploration {
    /// What it came to.
    pub finding: Finding,
    /// How many distinct states it stored, between segments and within them.
    pub states: usize,
    /// The loops and procedures whose bound cut an execution, and the places where what is not modelled did.
    pub cuts: BTreeSet<Cut>,
    /// Whether any claim of [`Property::Assert`] was evaluated.
    pub reached_assertion: bool,
    /// False only if the scheduler's bound kept the search from no state.
    pub scheduler_limited: bool,
}

/// What a search came to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// This execution fails, with nothing assumed.
    Bug(Schedule),
    /// No execution within the bounds fails.
    Exhausted,
    /// The budget ran out before a bug was seen.
    OutOfBudget,
    /// No bug was seen, but values were only sampled, or something was undecidable.
    Incomplete(Divergence),
}

/// Searches the executions of a prepared program for a failure, short ones first.
pub fn explore(program: &Prepared, scheduler: Scheduler, budget: Budget) -> Exploration {
    let mut search = Search {
        machine: &Machine::new(program),
        scheduler,
        budget,
        landmarks: landmarks(program),
        states: IndexMap::default(),
        nodes: Vec::new(),
        graph: program.spec.checks(Property::Nontermination).then(StateGraph::default),
        limited: BTreeSet::new(),
        gap: None,
        cuts: BTreeSet::new(),
        reached_assertion: false,
    };
    let finding = match search.run() {
        Ok(()) => search.gap.map_or(Finding::Exhausted, Finding::Incomplete),
        Err(finding) => finding,
    };
    Exploration {
        finding,
        states: search.states.len(),
        cuts: search.cuts,
        reached_assertion: search.reached_assertion,
        scheduler_limited: !search.limited.is_empty(),
    }
}

/// `Err` ends the search.
type Progress = Result<(), Finding>;

/// One way to get to a state.
#[derive(Clone, Default)]
struct Route {
    /// The node that it continues.
    from: Option<usize>,
    /// The task whose segment it starts, if it starts one.
    resumes: Option<usize>,
    /// If that segment is the arrival of a store, the number of older ones.
    arrival: Option<usize>,
    /// The values that it then chooses.
    choices: Vec<(String, Scalar)>,
    /// The price of all switches since the start.
    spent: u64,
    stack: Rc<Stack>,
}

struct Node {
    state: usize,
    /// How many values it took to store the state.
    size: usize,
    /// Its number in the graph, if there is one.
    vertex: usize,
    route: Route,
}

struct Search<'a> {
    machine: &'a Machine<'a>,
    scheduler: Scheduler,
    budget: Budget<'a>,
    landmarks: Vec<Scalar>,
    /// Each state seen, with the least price at which it has been reached.
    states: IndexMap<(State, Rc<Stack>), u64, FxBuildHasher>,
    /// The queue, never emptied. A state is queued again when it is reached for less.
    nodes: Vec<Node>,
    /// Kept if lassos are sought.
    graph: Option<StateGraph>,
    /// The states in which the scheduler cannot afford a task that might run.
    limited: BTreeSet<usize>,
    /// The first reason why the search misses executions.
    gap: Option<Divergence>,
    cuts: BTreeSet<Cut>,
    reached_assertion: bool,
}

impl Search<'_> {
    fn run(&mut self) -> Progress {
        let stack = Rc::new(Stack::new(self.scheduler));
        self.enqueue(self.machine.start(), Route { stack, ..Route::default() })?;
        let mut next = 0;
        while next < self.nodes.len() {
            self.expand(next)?;
            next += 1;
            if next.is_power_of_two() || next == self.nodes.len() {
                self.look_for_lasso()?;
            }
        }
        if let Some(state) =
            self.graph.as_ref().and_then(|graph| graph.endless_atomic(self.machine))
        {
            let span = self.machine.last_span(state.tasks[state.current].frame());
            self.gap =
                Some(Divergence { reason: "an atomic section may never end".to_owned(), span });
        }
        Ok(())
    }

    fn look_for_lasso(&self) -> Progress {
        let Some((graph, cycle)) =
            self.graph.as_ref().and_then(|it| Some((it, it.fair_cycle(self.machine)?)))
        else {
            return Ok(());
        };
        let stem = self
            .nodes
            .iter()
            .find(|node| node.vertex == cycle.start)
            .expect("each vertex was queued");
        let mut schedule = self.schedule(&stem.route);
        let tasks = &graph.state(cycle.start).tasks;
        for Move { resumes, choices, .. } in cycle.moves {
            let segments = &mut schedule.segments;
            segments.extend(
                resumes
                    .map(|task| Segment { task: tasks[task].path.clone(), ..Segment::default() }),
            );
            segments
                .last_mut()
                .expect("there is a first segment")
                .choices
                .extend_from_slice(choices);
        }
        Err(Finding::Bug(schedule))
    }

    /// To tell that a task is blocked throughout a cycle, what it waits for must have a value. Says whether the
    /// state is left for those in which it has.
    fn settle_waits(&mut self, state: &State, route: &Route) -> Result<bool, Finding> {
        let open =
            state.unfinished().find_map(|task| Some((task, self.machine.wait(state, task).err()?)));
        let Some((task, reason)) = open else { return Ok(false) };
        let answers = self.answers(&reason, self.machine.next(state, task).span, state);
        for &(unknown, ref value) in &answers {
            let (state, route) = self.choose(state, route, (unknown, value.clone()));
            self.enqueue(state, route)?;
        }
        Ok(!answers.is_empty())
    }

    fn expand(&mut self, node: usize) -> Progress {
        let (id, spent) = (self.nodes[node].state, self.nodes[node].route.spent);
        if self.states[id] < spent {
            return Ok(());
        }
        let (state, stack) = self.states.keys()[id].clone();
        let onward = Route { from: Some(node), spent, stack, ..Route::default() };
        if state.phase != Phase::Idle {
            return self.advance(state, onward);
        }
        if self.graph.is_some() && self.settle_waits(&state, &onward)? {
            return Ok(());
        }
        self.look_for_deadlock(&state, &onward)?;
        self.limited.remove(&id);
        for (task, price) in self.scheduler.prices(&state) {
            if matches!(self.machine.wait(&state, task), Ok(Some(_))) {
                continue;
            }
            let mut route = Route { spent: spent + price, ..onward.clone() };
            let pick = match self.scheduler {
                Scheduler::Pending(size) => {
                    Rc::make_mut(&mut route.stack).pick(&state.tasks[task].path, size)
                }
                _ if self.scheduler.affords(route.spent) => Pick::Runs,
                _ => Pick::Refused,
            };
            match pick {
                Pick::Refused => _ = self.limited.insert(id),
                Pick::Starts => self.enqueue(state.clone(), route)?,
                Pick::Runs => {
                    for older in state.tasks[task].buffer.ready() {
                        let mut state = state.clone();
                        self.machine.arrive(&mut state, task, older);
                        self.enqueue(
                            state,
                            Route { resumes: Some(task), arrival: Some(older), ..route.clone() },
                        )?;
                    }
                    let mut state = state.clone();
                    state.resume(task);
                    self.advance(state, Route { resumes: Some(task), ..route })?;
                }
            }
        }
        Ok(())
    }

    /// Runs the current task until its segment ends, it needs a value, or its time slice is over.
    fn advance(&mut self, mut state: State, mut route: Route) -> Progress {
        self.budget.spend(0)?;
        let machine = self.machine;
        let has_stack = matches!(self.scheduler, Scheduler::Pending(_));
        let slice = TIME_SLICE + route.from.map_or(0, |node| self.nodes[node].size);
        for steps in 0.. {
            let instr = machine.next(&state, state.current);
            if steps >= slice && matches!(instr.op, Op::Enter | Op::Repeat { .. }) {
                break;
            }
            if let Some(StmtKind::Assert(_, claim)) = instr.kind() {
                self.reached_assertion |=
                    claim.property() == Some(Property::Assert) && !machine.skips(*claim);
            }
            let effect = match machine.effect(&mut Eval::new(machine, &state, state.current)) {
                Ok(effect) => effect,
                Err(stop) => return self.stopped(stop, instr.span, &state, &route),
            };
            if has_stack && matches!(effect, Effect::Post(..)) {
                Rc::make_mut(&mut route.stack).post(state.tasks[state.current].next_child());
            }
            machine.apply(&mut state, effect);
            if state.phase == Phase::Idle {
                if has_stack && state.tasks[state.current].has_ended() {
                    Rc::make_mut(&mut route.stack).pop();
                }
                break;
            }
        }
        self.enqueue(state, route)
    }

    fn stopped(
        &mut self,
        stop: Stop,
        span: Option<Span>,
        state: &State,
        route: &Route,
    ) -> Progress {
        match stop {
            Stop::Fails(_) => return Err(self.bug(route)),
            Stop::NoValue(reason) => {
                for value in self.answers(&reason, span, state) {
                    let (state, route) = self.choose(state, route, value);
                    self.enqueue(state, route)?;
                }
            }
            Stop::Cut(kind) => self.cuts.extend(span.map(|span| Cut { span, kind })),
            Stop::Waits(_) | Stop::AssumptionFails => {}
        }
        Ok(())
    }

    /// The values that this chooses are forgotten unless they give a deadlock.
    fn look_for_deadlock(&mut self, state: &State, route: &Route) -> Progress {
        let mut pending = Vec::new();
        self.probe(state, route, &mut pending)?;
        while let Some((state, route)) = pending.pop() {
            self.probe(&state, &route, &mut pending)?;
        }
        Ok(())
    }

    fn probe(
        &mut self,
        state: &State,
        route: &Route,
        pending: &mut Vec<(State, Route)>,
    ) -> Progress {
        match self.machine.deadlock(state) {
            Ok(None) => {}
            Ok(Some(_)) => return Err(self.bug(route)),
            Err((reason, span)) => {
                for value in self.answers(&reason, span, state).into_iter().rev() {
                    self.budget.spend(cost(state.new_size()))?;
                    pending.push(self.choose(state, route, value));
                }
            }
        }
        Ok(())
    }

    /// The choices with which to try again. Notes a gap unless they cover all cases.
    fn answers<'u>(
        &mut self,
        reason: &'u NoValue,
        span: Option<Span>,
        state: &State,
    ) -> Vec<(&'u Unknown, Scalar)> {
        let NoValue::Needs(unknown) = reason else {
            self.gap.get_or_insert_with(|| reason.at(span));
            return Vec::new();
        };
        let values = unknown.domain.all().unwrap_or_else(|| {
            self.gap.get_or_insert_with(|| {
                let name = ByPath.unknown(unknown);
                Divergence { reason: format!("only some values of `{name}` were tried"), span }
            });
            unknown.domain.sample(&self.landmarks, state)
        });
        values.into_iter().map(|value| (&**unknown, value)).collect()
    }

    fn choose(&self, state: &State, route: &Route, choice: (&Unknown, Scalar)) -> (State, Route) {
        let (mut state, mut route, (unknown, value)) = (state.clone(), route.clone(), choice);
        route.choices.push((ByPath.unknown(unknown), value.clone()));
        self.machine.choose(&mut state, &unknown.home, value);
        (state, route)
    }

    fn enqueue(&mut self, mut state: State, route: Route) -> Progress {
        self.machine.forget_dead_locals(&mut state);
        state.collect_garbage();
        if state.phase == Phase::Idle && !self.scheduler.has_memory() {
            state.current = 0;
        }
        let size = state.new_size() + route.stack.size();
        let vertex = self.graph.as_mut().map_or(0, |graph| {
            let to = graph.number(self.machine, &state);
            let onward = Move { to, resumes: route.resumes, choices: route.choices.clone() };
            route
                .from
                .into_iter()
                .for_each(|node| graph.connect(self.nodes[node].vertex, onward.clone()));
            to
        });
        let entry = self.states.entry((state, route.stack.clone()));
        if matches!(&entry, Entry::Occupied(least) if *least.get() <= route.spent) {
            return Ok(());
        }
        self.budget.spend(cost(size))?;
        let state = entry.insert_entry(route.spent).index();
        self.nodes.push(Node { state, size, vertex, route });
        Ok(())
    }

    fn bug(&self, last: &Route) -> Finding {
        Finding::Bug(self.schedule(last))
    }

    fn schedule(&self, last: &Route) -> Schedule {
        let earlier = |route: &&Route| route.from.map(|node| &self.nodes[node].route);
        let routes: Vec<&Route> = std::iter::successors(Some(last), earlier).collect();
        // The set-up shares the first segment, which is always that of the first task.
        let mut segments = vec![Segment::default()];
        let mut has_started = false;
        for route in routes.into_iter().rev() {
            if let Some(task) = self.resumed(route)
                && std::mem::replace(&mut has_started, true)
            {
                segments.push(Segment {
                    task: task.clone(),
                    arrival: route.arrival,
                    choices: Vec::new(),
                });
            }
            let segment = segments.last_mut().expect("there is a first segment");
            segment.choices.extend_from_slice(&route.choices);
        }
        Schedule { segments }
    }

    fn resumed(&self, route: &Route) -> Option<&TaskPath> {
        let ((before, _), _) = self.states.get_index(self.nodes[route.from?].state)?;
        Some(&before.tasks[route.resumes?].path)
    }
}

fn cost(size: usize) -> usize {
    1 + size / VALUES_PER_STATE
}

impl Budget<'_> {
    fn spend(&mut self, states: usize) -> Progress {
        self.max_states = self.max_states.checked_sub(states).ok_or(Finding::OutOfBudget)?;
        if (self.should_stop)() { Err(Finding::OutOfBudget) } else { Ok(()) }
    }
}
