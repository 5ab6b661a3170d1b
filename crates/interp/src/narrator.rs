//! Turns the instructions that run into the steps that a person reads.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use seqc_ir::{Claim, Origin, Property, Span, Stmt, StmtKind, Var};

use crate::code::{Instr, Op};
use crate::deadlock::Deadlock;
use crate::describe::Describe;
use crate::eval::{Eval, Unknown};
use crate::machine::{Effect, Wait};
use crate::player::{Ending, Player};
use crate::state::Phase;
use crate::value::{Location, Value};
use crate::{Blocked, Event, Failure, Scalar, Step, Trace, WaitsFor};

/// A name and a value, in words.
type Binding = (String, String);

#[derive(Default)]
pub struct Narrator {
    steps: Vec<Step>,
    /// The depth of calls and the instruction at which the last step ends.
    last: (usize, usize),
    /// The values chosen since the last step, by segment. The next step of that segment shows them.
    chosen: Vec<(usize, Binding)>,
    /// For each task, what the source's variables were when a generated one was computed from them.
    /// Under preemption, a condition reads only such copies.
    copied: FxHashMap<(usize, Var), Vec<Binding>>,
    /// The latest segment of each task.
    latest: FxHashMap<usize, usize>,
}

impl Narrator {
    pub fn chose(&mut self, player: &Player, unknown: &Unknown, value: &Scalar) {
        // Between segments, it is for a wait that may not be the one shown.
        if player.state.phase != Phase::Idle {
            let value = player.cast.scalar(value, &unknown.domain.ty);
            self.chosen.push((player.segment, (player.cast.unknown(unknown), value)));
        }
    }

    pub fn observe(&mut self, player: &Player, effect: &Effect) {
        let (state, task) = (&player.state, player.state.current);
        let who = position(player, task);
        self.latest.insert(who, player.segment);
        let instr = player.machine.next(state, task);
        let reads = reads(player, task);
        if let Effect::Write(Location { var, .. }, _) | Effect::Havoc(var, _) = effect
            && var.origin() == Origin::Generated
            && !var.is_global()
        {
            let values = self.source_values(player, who, &reads);
            self.copied.insert((who, var.clone()), values);
        }
        if state.phase != Phase::Segment {
            self.chosen.clear();
            return;
        }
        let writes = writes(player, instr, effect);
        if let Some(span) = instr.span.filter(|_| is_shown(player, instr) || !writes.is_empty()) {
            let step = self.step(player, task, span, &reads);
            step.writes.extend(writes);
            step.event = event(player, instr, effect).or(step.event);
        }
        if matches!(effect, Effect::Return) && state.tasks[task].stack.len() == 1 {
            self.end_task(player, task);
        }
    }

    /// The step for the next instruction of `task`: the last one, if that goes on, or a new one.
    fn step(
        &mut self,
        player: &Player,
        task: usize,
        span: Span,
        reads: &[(Location, Value)],
    ) -> &mut Step {
        let stack = &player.state.tasks[task].stack;
        let (depth, pc) = (stack.len(), player.state.tasks[task].frame().pc);
        let (last_depth, last_pc) = std::mem::replace(&mut self.last, (depth, pc));
        let (task, segment) = (position(player, task), player.segment);
        let is_same = |step: &Step| (step.task, step.segment, step.span) == (task, segment, span);
        if !(self.steps.last().is_some_and(is_same) && depth == last_depth && pc > last_pc) {
            let (reads, writes) = (Vec::new(), Vec::new());
            self.steps.push(Step { task, segment, span, reads, writes, event: None });
        }
        let step = self.steps.last_mut().expect("there is a step");
        let shown = reads.iter().filter(|(Location { var, keys }, _)| {
            var.origin() == Origin::Source && (var.is_global() || !keys.is_empty())
        });
        let shown = shown.map(|(location, value)| player.cast.binding(location, value));
        let chosen = self.chosen.drain(..).filter(|(at, _)| *at == segment).map(|(_, it)| it);
        step.reads = distinct(step.reads.drain(..).chain(chosen).chain(shown));
        step
    }

    fn end_task(&mut self, player: &Player, task: usize) {
        let proc = &player.machine.program[player.state.tasks[task].frame().proc];
        match (self.steps.last_mut(), proc.span) {
            (Some(step), _) if step.segment == player.segment && step.event.is_none() => {
                step.event = Some(Event::Ends);
            }
            (_, Some(span)) => self.step(player, task, span, &[]).event = Some(Event::Ends),
            (_, None) => {}
        }
    }

    /// The source's variables and cells among `reads`, and behind the generated ones.
    fn source_values(
        &self,
        player: &Player,
        who: usize,
        reads: &[(Location, Value)],
    ) -> Vec<Binding> {
        distinct(reads.iter().flat_map(|(location, value)| match location.var.origin() {
            Origin::Source => vec![player.cast.binding(location, value)],
            Origin::Generated | Origin::Named => {
                self.copied.get(&(who, location.var.clone())).cloned().unwrap_or_default()
            }
        }))
    }

    pub fn finish(mut self, player: &Player, ending: Ending) -> Trace {
        let (task, claim, blocked) = match ending {
            Ending::Fails(claim) => (player.state.current, claim, Vec::new()),
            Ending::Deadlock(deadlock) => {
                let tasks = deadlock.iter().map(|(task, _)| *task);
                let last = tasks.max_by_key(|&task| self.latest.get(&position(player, task)));
                (last.expect("a deadlock has a task"), Claim::NoDeadlock, blocked(player, deadlock))
            }
        };
        let (who, span, reads) = (position(player, task), player.span(task), reads(player, task));
        let values = self.source_values(player, who, &reads);
        let step = self.step(player, task, span, &reads);
        step.event = (!blocked.is_empty()).then_some(Event::Blocks);
        step.segment += usize::from(task != player.state.current);
        Trace {
            tasks: player.cast.names.values().cloned().collect(),
            steps: self.steps,
            failure: Failure { claim, span, task: who, values, blocked, race: None },
            assumed: player.assumed.iter().copied().collect(),
        }
    }
}

fn distinct(bindings: impl Iterator<Item = Binding>) -> Vec<Binding> {
    bindings.collect::<IndexSet<_>>().into_iter().collect()
}

/// A task's number in the trace.
fn position(player: &Player, task: usize) -> usize {
    player.cast.position(&player.state.tasks[task].path).expect("every task has a name")
}

/// What the next instruction of `task` reads, whether or not it can run.
fn reads(player: &Player, task: usize) -> Vec<(Location, Value)> {
    let mut eval = Eval::new(player.machine, &player.state, task);
    eval.reads = Some(Vec::new());
    _ = player.machine.effect(&mut eval);
    eval.reads.unwrap_or_default()
}

/// Whether an instruction that passes is worth a step, even if it writes nothing.
fn is_shown(player: &Player, instr: &Instr) -> bool {
    match instr.op {
        Op::Simple(stmt) => match stmt.kind {
            StmtKind::Havoc(..) | StmtKind::Yield | StmtKind::Record(..) => false,
            StmtKind::Assert(_, claim) => {
                claim.property() == Some(Property::Assert) && !player.machine.skips(claim)
            }
            _ => true,
        },
        // An endless loop's test decides nothing, and in a loop of jumps the source has none.
        Op::Branch { stmt: Stmt { kind: StmtKind::Loop(_), .. }, cond, .. } => {
            cond.as_bool() != Some(true)
        }
        Op::Branch { .. } | Op::Jump(_) | Op::Return => true,
        Op::Enter | Op::Reset { .. } | Op::Count { .. } | Op::Receive(_) => false,
    }
}

fn writes(player: &Player, instr: &Instr, effect: &Effect) -> Vec<Binding> {
    let (machine, state) = (player.machine, &player.state);
    let written: Vec<(Location, Value)> = match (effect, instr.op) {
        (Effect::Write(location, value), _) => vec![(location.clone(), value.clone())],
        (Effect::Call(proc, args), _) => {
            machine.program[*proc].params.iter().map(Location::from).zip(args.clone()).collect()
        }
        (Effect::Post(_, _, Some(handle)), _) => {
            let child = Scalar::Task(Some(state.tasks[state.current].next_child()));
            vec![(handle.into(), Value::Scalar(child))]
        }
        (_, Op::Receive(results)) => {
            let held =
                |var: &Var| Some((var.into(), machine.get(state, state.current, var)?.clone()));
            results.iter().filter_map(held).collect()
        }
        _ => Vec::new(),
    };
    let source = written.iter().filter(|(location, _)| location.var.origin() == Origin::Source);
    source.map(|(location, value)| player.cast.binding(location, value)).collect()
}

fn event(player: &Player, instr: &Instr, effect: &Effect) -> Option<Event> {
    let state = &player.state;
    match (effect, instr.op) {
        (Effect::Post(..), _) => {
            player.cast.position(&state.tasks[state.current].next_child()).map(Event::Posts)
        }
        (Effect::Lock(_), _) => Some(Event::Locks),
        (Effect::Unlock(_), _) => Some(Event::Unlocks),
        (Effect::Join(task), _) => player.cast.position(task).map(Event::Joins),
        (_, Op::Branch { stmt, .. }) if !is_short_circuit(stmt) => {
            Some(Event::Branch(matches!(effect, Effect::Nothing)))
        }
        _ => None,
    }
}

/// Whether this `if` only guards a part of the source statement that it came from.
fn is_short_circuit(stmt: &Stmt) -> bool {
    let is_part = |inner: &Stmt| {
        inner.span.zip(stmt.span).is_some_and(|(inner, outer)| {
            inner.file == outer.file && outer.start <= inner.start && inner.end <= outer.end
        })
    };
    matches!(stmt.kind, StmtKind::If(..))
        && stmt.blocks().filter_map(|block| block.first()).any(is_part)
}

fn blocked(player: &Player, deadlock: Deadlock) -> Vec<Blocked> {
    let cast = &player.cast;
    let waits_for = |wait| match wait {
        Wait::Mutex(mutex, holder) => {
            cast.position(&holder).map_or(WaitsFor::Condition, |holder| WaitsFor::Mutex {
                name: cast.location(&mutex).0,
                holder,
            })
        }
        Wait::End(task) => WaitsFor::End(task.and_then(|task| cast.position(&task))),
        Wait::Condition => WaitsFor::Condition,
    };
    let describe = |(task, wait)| Blocked {
        task: position(player, task),
        span: player.span(task),
        waits_for: waits_for(wait),
    };
    deadlock.into_iter().map(describe).collect()
}
