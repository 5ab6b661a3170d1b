//! Turns the instructions that run into the steps that a person reads.

use rustc_hash::FxHashMap;
use seqc_ir::{
    Access, Claim, Expr, Origin, Proc, ProcId, Property, Scope, Show, Span, Stmt, StmtKind,
    TaskPath, Var,
};

use crate::code::{Instr, Op};
use crate::deadlock::Deadlock;
use crate::describe::Describe;
use crate::eval::{Eval, Unknown};
use crate::machine::{Effect, Wait};
use crate::memory_map::{Identity, MemoryMap};
use crate::outline::Outline;
use crate::player::{Ending, Player};
use crate::state::Phase;
use crate::steps::{Activation, Binding, Draft, Steps, distinct};
use crate::value::{Location, Value};
use crate::{Blocked, Event, Failure, RaceAccess, Scalar, SharedValue, Step, Trace, WaitsFor};

#[derive(Default)]
pub struct Narrator {
    steps: Steps,
    outlines: FxHashMap<ProcId, Outline>,
    /// The values chosen since the last step, by segment. The next step of that segment shows them.
    chosen: Vec<(usize, Binding)>,
    /// For each task, what the source's variables were when a generated one was computed from them.
    /// Under preemption, a condition reads only such copies.
    copied: FxHashMap<(usize, Var), Vec<Binding>>,
    /// The latest segment of each task.
    latest: FxHashMap<usize, usize>,
    /// For each task, the name of the outermost procedure of the source that it has run.
    outermost: FxHashMap<usize, Span>,
    memory: MemoryMap,
    /// For each task, its latest `Access`, with the keys.
    accessed: FxHashMap<usize, (Access, Vec<Scalar>)>,
    /// For each task and each of its pending stores: the step that made it, and what it will do to memory.
    buffered: FxHashMap<usize, Vec<(usize, Vec<SharedValue>)>>,
}

impl Narrator {
    pub fn chose(&mut self, player: &Player, unknown: &Unknown, value: &Scalar) {
        // Between segments, it is for a wait that may not be the one shown.
        if player.state.phase != Phase::Idle {
            let name = match &unknown.name {
                Some(name) if name.var.origin() == Origin::Source => player.cast.location(name).0,
                _ => "*".to_owned(),
            };
            let value = player.cast.scalar(value, &unknown.domain.ty);
            self.chosen.push((player.segment, (name, value)));
        }
    }

    pub fn observe(&mut self, player: &Player, effect: &Effect) {
        let (state, task) = (&player.state, player.state.current);
        let here @ (who, depth) = activation(player, task);
        self.latest.insert(who, player.segment);
        let proc = running(player, task);
        if let (Origin::Source, Some(name)) = (proc.origin, proc.span) {
            self.outermost.entry(who).or_insert(name);
        }
        let instr = player.machine.next(state, task);
        let reads = reads(player, task);
        if let Effect::Write(Location { var, .. }, _) | Effect::Havoc(var, _) = effect
            && var.origin() == Origin::Generated
            && !var.is_global()
        {
            match self.source_values(player, who, &reads) {
                values if values.is_empty() => self.copied.remove(&(who, var.clone())),
                values => self.copied.insert((who, var.clone()), values),
            };
        }
        if state.phase != Phase::Segment {
            self.chosen.clear();
            return;
        }
        let outline = self.outline(player, task);
        let (statement, event) =
            (instr.span.map(|span| outline.statement(span)), event(player, outline, instr, effect));
        match (instr.op, statement) {
            (Op::Repeat { stmt, .. }, _) if !outline.is_internal(stmt) => self.steps.end_pass(here),
            (Op::Enter, _) | (_, None) => {}
            (_, Some(statement)) => _ = self.steps.pass(here, statement),
        }
        let (writes, shared) =
            (writes(player, instr, effect), self.shared_values(player, who, instr, &reads, effect));
        let shared = self.withhold(player, who, effect, shared);
        if let Some(statement) = statement.filter(|_| is_shown(player, instr) || !writes.is_empty())
        {
            let draft = self.draft(player, task, statement, &reads);
            draft.step.writes.extend(writes);
            draft.step.shared.extend(shared);
            let event =
                event.filter(|it| !(draft.is_scaffolding && matches!(it, Event::Branch(_))));
            draft.step.event = event.or(draft.step.event);
            draft.is_essential |= matches!(effect, Effect::Call(..)) && !draft.is_scaffolding;
            if let Some(StmtKind::Show(show)) = instr.kind() {
                let (binding, step) = (shown(player, show), &mut draft.step);
                if show.written { &mut step.writes } else { &mut step.reads }.push(binding.clone());
                self.steps.pass(here, statement).shown.push(binding);
            }
        }
        if let (Effect::Buffer(..), Some((step, _))) =
            (effect, self.buffered.entry(who).or_default().last_mut())
        {
            *step = self.steps.len().saturating_sub(1);
        }
        if matches!(effect, Effect::Return) {
            if depth == 1 {
                self.end_task(player, task);
            }
            self.steps.end_pass(here);
        }
    }

    /// Keeps back what a pending store will write, and drops what is read from one. The rest is about memory.
    fn withhold(
        &mut self,
        player: &Player,
        who: usize,
        effect: &Effect,
        mut shared: Vec<SharedValue>,
    ) -> Vec<SharedValue> {
        let pending = self.buffered.entry(who).or_default();
        let is_buffering = matches!(effect, Effect::Buffer(..));
        pending.extend(is_buffering.then(Default::default));
        // In C, what names the location comes later in the segment.
        if let Some((step, writes)) = pending.last_mut()
            && (is_buffering || self.steps.step(*step).segment == player.segment)
        {
            writes.extend(shared.extract_if(.., |it| it.is_written));
        }
        let is_pending = |location| {
            pending.iter().flat_map(|(_, writes)| writes).any(|it| it.location == location)
        };
        shared.retain(|it| !is_pending(it.location));
        shared
    }

    /// Called before a pending store of `task` reaches memory.
    pub fn observe_arrival(&mut self, player: &Player, task: usize, older: usize) {
        let (made, shared) = self.buffered.entry(position(player, task)).or_default().remove(older);
        let made = self.steps.step(made);
        // The library's own stores, and the end of a local, have no name.
        if let Some(written) = made.writes.last().filter(|_| made.event == Some(Event::Buffers)) {
            let (reads, writes, event) = (Vec::new(), vec![written.clone()], Some(Event::Arrives));
            self.steps.push(Step {
                segment: player.segment,
                reads,
                writes,
                shared,
                event,
                ..*made
            });
        }
    }

    fn shared_values(
        &mut self,
        player: &Player,
        who: usize,
        instr: &Instr,
        reads: &[(Location, Value)],
        effect: &Effect,
    ) -> Vec<SharedValue> {
        let (cast, task) = (&player.cast, player.state.current);
        let mut found: Vec<(Identity, Binding, bool)> = Vec::new();
        let holder = |path: Option<TaskPath>| Value::Scalar(Scalar::Task(path));
        let write = match effect {
            Effect::Write(location, value) | Effect::Buffer(location, value) => {
                Some((location, value.clone()))
            }
            Effect::Lock(mutex) => {
                Some((mutex, holder(Some(player.state.tasks[task].path.clone()))))
            }
            Effect::Unlock(mutex) => Some((mutex, holder(None))),
            _ => None,
        };
        let read = reads.iter().map(|(location, value)| (location, value.clone(), false));
        for (location, value, is_written) in
            read.chain(write.map(|(location, value)| (location, value, true)))
        {
            if (location.var.origin(), location.var.scope()) == (Origin::Source, Scope::Global) {
                found.push((
                    Identity::Variable(location.clone()),
                    cast.binding(location, &value),
                    is_written,
                ));
            }
        }
        match instr.kind() {
            Some(StmtKind::Access(access)) => {
                let footprint = Eval::new(player.machine, &player.state, task).footprint(access);
                self.accessed.extend(footprint.ok().map(|it| (who, ((**access).clone(), it.keys))));
            }
            Some(StmtKind::Show(show)) => {
                // The library makes accesses that nothing shows.
                let is_shown = |(access, _): &(Access, _)| {
                    access.name.split('[').next() == show.name.text.split('[').next()
                };
                if let Some((access, keys)) = self.accessed.get(&who).filter(|it| is_shown(it)) {
                    let (mut name, value) = shown(player, show);
                    // What a pointer leads to has the same name wherever it is.
                    if let [Scalar::Number(address)] = keys[..]
                        && (name.contains("->") || name.contains('*'))
                    {
                        name +=
                            &format!(" at {}", player.machine.program.addresses.describe(address));
                    }
                    let identity = Identity::Object(access.object, keys.clone());
                    found.push((identity, (name, value), show.written));
                }
            }
            _ => {}
        }
        let numbered = found.into_iter().map(|(identity, (name, value), is_written)| SharedValue {
            location: self.memory.position(identity, &name),
            value,
            is_written,
        });
        numbered.collect()
    }

    fn outline(&mut self, player: &Player, task: usize) -> &Outline {
        let proc = player.state.tasks[task].frame().proc;
        self.outlines.entry(proc).or_insert_with(|| Outline::of(&player.machine.program[proc]))
    }

    /// The step for the next instruction of `task`, with what that reads.
    fn draft(
        &mut self,
        player: &Player,
        task: usize,
        statement: Span,
        reads: &[(Location, Value)],
    ) -> &mut Draft {
        let segment = player.segment;
        let draft = self.steps.draft(activation(player, task), statement, segment);
        let proc = running(player, task);
        draft.is_scaffolding = proc.origin == Origin::Generated || proc.span == Some(statement);
        let shown = reads.iter().filter(|(Location { var, keys }, _)| {
            var.origin() == Origin::Source && (var.is_global() || !keys.is_empty())
        });
        let shown = shown.map(|(location, value)| player.cast.binding(location, value));
        let chosen = self.chosen.drain(..).filter(|(at, _)| *at == segment).map(|(_, it)| it);
        draft.step.reads.extend(chosen.chain(shown));
        draft
    }

    fn end_task(&mut self, player: &Player, task: usize) {
        let (who, proc) = (position(player, task), running(player, task));
        // Switches within the scaffolding that ends a thread mean nothing to the user.
        let is_last =
            |step: &Step| step.segment == player.segment || proc.origin == Origin::Generated;
        match (self.steps.latest(who), self.outermost.get(&who).copied().or(proc.span)) {
            (Some(step), _) if is_last(step) && step.event.is_none() => {
                step.event = Some(Event::Ends);
            }
            (_, Some(span)) => self.draft(player, task, span, &[]).step.event = Some(Event::Ends),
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
            Origin::Named => Vec::new(),
            Origin::Generated => {
                self.copied.get(&(who, location.var.clone())).cloned().unwrap_or_default()
            }
        }))
    }

    pub fn finish(mut self, player: &Player, ending: Ending) -> Trace {
        let (task, claim, blocked) = match ending {
            Ending::Fails(claim) => (player.state.current, claim, Vec::new()),
            Ending::Lasso(start) => return self.finish_lasso(player, start),
            Ending::Deadlock(deadlock) => {
                let tasks = deadlock.iter().map(|(task, _)| *task);
                let last = tasks.max_by_key(|&task| self.latest.get(&position(player, task)));
                (last.expect("a deadlock has a task"), Claim::NoDeadlock, blocked(player, deadlock))
            }
        };
        let (here, span, reads) =
            (activation(player, task), player.span(task), reads(player, task));
        let statement = self.outline(player, task).statement(span);
        let mut values = self.steps.pass(here, statement).shown.clone();
        values.extend(self.source_values(player, here.0, &reads));
        let last = self.draft(player, task, statement, &reads);
        last.is_essential = true;
        last.step.event = (!blocked.is_empty()).then_some(Event::Blocks);
        last.step.segment += usize::from(task != player.state.current);

        let race = race(player, task);
        let standing = race.as_ref().map(|(rival, [access, _])| Step {
            task: access.task,
            segment: player.segment,
            span: self.outline(player, *rival).statement(access.span),
            reads: Vec::new(),
            writes: Vec::new(),
            shared: Vec::new(),
            event: Some(Event::Races),
            is_in_cycle: false,
        });
        let mut steps = self.steps.finish();
        steps.splice(steps.len() - 1..steps.len() - 1, standing);
        let (values, race) = (distinct(values), race.map(|(_, accesses)| accesses));
        Trace {
            tasks: player.cast.names.values().cloned().collect(),
            steps,
            locations: self.memory.into_names(),
            failure: Failure { claim, span, task: here.0, values, blocked, race },
            assumed: player.assumed.iter().copied().collect(),
        }
    }

    fn finish_lasso(mut self, player: &Player, start: usize) -> Trace {
        let (machine, state) = (player.machine, &player.state);
        let runs =
            |task: &usize| self.latest.get(&position(player, *task)).is_some_and(|&at| at >= start);
        let (running, waiting): (Vec<usize>, Vec<usize>) = state.unfinished().partition(runs);
        for task in running {
            // Even a loop that does nothing gets a step.
            if self.steps.latest(position(player, task)).is_none_or(|step| step.segment < start) {
                let statement = self.outline(player, task).statement(player.span(task));
                self.draft(player, task, statement, &[]).is_essential = true;
            }
        }
        let waits =
            waiting.into_iter().filter_map(|task| Some((task, machine.wait(state, task).ok()??)));
        let mut steps = self.steps.finish();
        steps.iter_mut().for_each(|step| step.is_in_cycle = step.segment >= start);
        let first = steps.iter().find(|step| step.is_in_cycle).expect("a task runs in the cycle");
        let (span, task, blocked) = (first.span, first.task, blocked(player, waits.collect()));
        Trace {
            tasks: player.cast.names.values().cloned().collect(),
            steps,
            locations: self.memory.into_names(),
            failure: Failure {
                claim: Claim::Terminates,
                span,
                task,
                values: Vec::new(),
                blocked,
                race: None,
            },
            assumed: player.assumed.iter().copied().collect(),
        }
    }
}

fn activation(player: &Player, task: usize) -> Activation {
    (position(player, task), player.state.tasks[task].stack.len())
}

fn running<'a>(player: &'a Player, task: usize) -> &'a Proc {
    &player.machine.program[player.state.tasks[task].frame().proc]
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
            StmtKind::Havoc(..)
            | StmtKind::Yield
            | StmtKind::Access(_)
            | StmtKind::Record(..)
            | StmtKind::Fence
            | StmtKind::StoreBarrier => false,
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
        Op::Enter
        | Op::Repeat { .. }
        | Op::Arrive(_)
        | Op::Reset { .. }
        | Op::Count { .. }
        | Op::Receive(_) => false,
    }
}

fn writes(player: &Player, instr: &Instr, effect: &Effect) -> Vec<Binding> {
    let (machine, state) = (player.machine, &player.state);
    let written: Vec<(Location, Value)> = match (effect, instr.op) {
        (Effect::Write(location, value) | Effect::Buffer(location, value), _) => {
            vec![(location.clone(), value.clone())]
        }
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

fn event(player: &Player, outline: &Outline, instr: &Instr, effect: &Effect) -> Option<Event> {
    let state = &player.state;
    match (effect, instr.op) {
        (Effect::Post(..), _) => {
            player.cast.position(&state.tasks[state.current].next_child()).map(Event::Posts)
        }
        (Effect::Buffer(..), _) => Some(Event::Buffers),
        (Effect::Lock(_), _) => Some(Event::Locks),
        (Effect::Unlock(_), _) => Some(Event::Unlocks),
        (Effect::Join(task), _) => player.cast.position(task).map(Event::Joins),
        (_, Op::Branch { stmt, .. }) if !outline.is_internal(stmt) => {
            Some(Event::Branch(matches!(effect, Effect::Nothing)))
        }
        _ => None,
    }
}

/// What has not been chosen stays open, and shows as `*`.
fn shown(player: &Player, show: &Show) -> Binding {
    let mut eval = Eval::new(player.machine, &player.state, player.state.current);
    let mut words = |expr: &Expr, is_pointer: bool| match eval.scalar(expr) {
        Ok(Scalar::Number(address)) if is_pointer => {
            player.machine.program.addresses.describe(address)
        }
        Ok(value) => player.cast.scalar(&value, expr.ty()),
        Err(_) => "*".to_owned(),
    };
    let name = filled(&show.name.text, show.name.values.iter().map(|value| words(value, false)));
    (name, words(&show.value, show.is_pointer))
}

/// `text` with each `{}` replaced by the next of `values`.
fn filled(text: &str, values: impl Iterator<Item = String>) -> String {
    values.fold(text.to_owned(), |text, value| text.replacen("{}", &value, 1))
}

/// If `task` fails at an access: the task that it races with, and both accesses.
fn race(player: &Player, task: usize) -> Option<(usize, [RaceAccess; 2])> {
    let (machine, state) = (player.machine, &player.state);
    let describe = |task: usize| {
        let Some(StmtKind::Access(access)) = machine.next(state, task).kind() else { return None };
        let footprint = Eval::new(machine, state, task).footprint(access).ok()?;
        let keys = footprint.keys.iter().zip(&access.keys);
        let name =
            filled(&access.name, keys.map(|(value, key)| player.cast.scalar(value, key.ty())));
        let (task, span) = (position(player, task), player.span(task));
        Some((RaceAccess { task, span, name, writes: access.writes }, footprint))
    };
    let (own, footprint) = describe(task)?;
    let rival = state.find(&machine.objects.rival(&state.pending, &footprint)?.task)?;
    Some((rival, [describe(rival)?.0, own]))
}

fn blocked(player: &Player, deadlock: Deadlock) -> Vec<Blocked> {
    let cast = &player.cast;
    let waits_for = |wait| match wait {
        Wait::Mutex(mutex, holder) => {
            let name = (mutex.var.origin() == Origin::Source).then(|| cast.location(&mutex).0);
            cast.position(&holder).map_or(WaitsFor::Condition, |holder| WaitsFor::Mutex {
                name: name.unwrap_or_default(),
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
