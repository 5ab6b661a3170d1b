//! Turns the instructions that run into the steps that a person reads.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use seqc_interp::{Action, Effect, Ending, Executor, Location, Naming, Op, Phase, Scalar, Value};
use seqc_ir::{Access, Claim, Origin, ProcId, Scope, Span, Stmt, StmtKind, Var};

use crate::cursor::Cursor;
use crate::locations::{Key, Locations};
use crate::outline::Outline;
use crate::steps::{Binding, Draft, Steps};
use crate::{Event, Failure, SharedValue, Step, Trace};

type Reads = [(Location, Value)];

#[derive(Default)]
pub struct Builder {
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
    locations: Locations,
    /// For each task, its latest `Access`, with the keys.
    accessed: FxHashMap<usize, (Access, Vec<Scalar>)>,
    /// For each task and each of its pending stores: the step that made it, and what it will do to memory.
    buffered: FxHashMap<usize, Vec<(usize, Vec<SharedValue>)>>,
}

impl Builder {
    pub fn observe(&mut self, run: &Executor, action: Action) {
        let here = || Cursor::new(run, run.state.current);
        match action {
            // Between segments, it is for a wait that may not be the one shown.
            Action::Choose(..) if run.state.phase == Phase::Idle => {}
            Action::Choose(unknown, value) => {
                let name = unknown.location.as_ref().and_then(|it| here().source_name(it));
                let value = run.names.scalar(value, &unknown.domain.ty);
                self.chosen.push((run.segment, (name.unwrap_or("*".to_owned()), value)));
            }
            Action::Arrive(older) => self.arrival(&here(), older),
            Action::Apply(effect) => self.instruction(&here(), effect),
        }
    }

    fn instruction(&mut self, at: &Cursor, effect: &Effect) {
        let Cursor { proc, activation, .. } = *at;
        let reads = at.reads();
        self.latest.insert(at.id, at.run.segment);
        if let (Origin::Source, Some(name)) = (proc.origin, proc.span) {
            self.outermost.entry(at.id).or_insert(name);
        }
        if let Effect::Write(Location { var, .. }, _) | Effect::Havoc(var, _) = effect
            && var.origin() == Origin::Generated
            && !var.is_global()
        {
            match self.source_values(at, &reads) {
                values if values.is_empty() => self.copied.remove(&(at.id, var.clone())),
                values => self.copied.insert((at.id, var.clone()), values),
            };
        }
        if at.run.state.phase != Phase::Segment {
            return self.chosen.clear();
        }
        let outline = self.outline(at);
        let statement = at.instr.span.map(|span| outline.statement(span));
        let event = at.event(outline, effect);
        match (at.instr.op, statement) {
            (Op::Repeat(it, _), _) if !outline.is_internal(it) => self.steps.end_pass(activation),
            (Op::Enter, _) | (_, None) => {}
            (_, Some(statement)) => _ = self.steps.pass(activation, statement),
        }
        let (writes, mut shared) = (at.writes(effect), self.shared_values(at, &reads, effect));
        self.withhold(at, effect, &mut shared);
        if let Some(statement) = statement.filter(|_| at.is_shown() || !writes.is_empty()) {
            let draft = self.draft(at, statement, &reads);
            draft.step.writes.extend(writes);
            draft.step.shared.extend(shared);
            let event = event.filter(|it| !(draft.is_generated && matches!(it, Event::Branch(_))));
            draft.step.event = event.or(draft.step.event);
            draft.is_essential |= matches!(effect, Effect::Call(..)) && !draft.is_generated;
            if let Some(StmtKind::Show(show)) = at.instr.kind() {
                let (binding, step) = (at.view().shown(show), &mut draft.step);
                if show.written { &mut step.writes } else { &mut step.reads }.push(binding.clone());
                self.steps.pass(activation, statement).shown.push(binding);
            }
        }
        if let (Effect::Buffer(..), Some((step, _))) =
            (effect, self.buffered.entry(at.id).or_default().last_mut())
        {
            *step = self.steps.drafts.len().saturating_sub(1);
        }
        if matches!(effect, Effect::Return) {
            if activation.1 == 1 {
                self.end_task(at);
            }
            self.steps.end_pass(activation);
        }
    }

    /// Keeps back what a pending store will write, and drops what is read from one. The rest is about memory.
    fn withhold(&mut self, at: &Cursor, effect: &Effect, shared: &mut Vec<SharedValue>) {
        let pending = self.buffered.entry(at.id).or_default();
        let is_buffering = matches!(effect, Effect::Buffer(..));
        pending.extend(is_buffering.then(Default::default));
        // A `Show` that names the location comes later in the segment.
        if let Some((step, writes)) = pending.last_mut()
            && (is_buffering || self.steps.drafts[*step].step.segment == at.run.segment)
        {
            writes.extend(shared.extract_if(.., |it| it.is_written));
        }
        let stores = || pending.iter().flat_map(|(_, writes)| writes);
        shared.retain(|it| stores().all(|store| store.location != it.location));
    }

    fn arrival(&mut self, at: &Cursor, older: usize) {
        let (made, shared) = self.buffered.entry(at.id).or_default().remove(older);
        let made = &self.steps.drafts[made].step;
        // The library's own stores, and the end of a local, have no name.
        if let Some(written) = made.writes.last().filter(|_| made.event == Some(Event::Buffers)) {
            let step = Step::new(made.task, at.run.segment, made.span, Some(Event::Arrives));
            self.steps.push(Step { writes: vec![written.clone()], shared, ..step });
        }
    }

    fn shared_values(&mut self, at: &Cursor, reads: &Reads, effect: &Effect) -> Vec<SharedValue> {
        use Effect::{Buffer, SetHolder, Write};
        let write = match effect {
            Write(to, it) | Buffer(to, it) | SetHolder(to, it) => Some((to, it, true)),
            _ => None,
        };
        let reads = reads.iter().map(|(location, value)| (location, value, false));
        let mut found = Vec::new();
        for (location, value, is_written) in reads.chain(write) {
            if (location.var.origin(), location.var.scope()) == (Origin::Source, Scope::Global) {
                let (name, value) = at.binding(location, value);
                let location = self.locations.add(Key::Variable(location.clone()), name, false);
                found.push(SharedValue { location, value, is_written });
            }
        }
        match (at.instr.kind(), self.accessed.get(&at.id)) {
            (Some(StmtKind::Access(access)), _) => {
                let keys: Option<_> =
                    access.keys.iter().map(|key| at.view().evaluate(key)).collect();
                self.accessed.extend(keys.map(|keys| (at.id, ((**access).clone(), keys))));
            }
            // The library makes accesses that nothing shows.
            (Some(StmtKind::Show(show)), Some((access, keys)))
                if access.name == show.name.access =>
            {
                let ((mut name, value), is_indirect) =
                    (at.view().shown(show), show.name.is_indirect);
                // What a pointer leads to has the same name wherever it is.
                if let ([Scalar::Number(address)], true) = (&keys[..], is_indirect) {
                    name += &format!(" at {}", at.run.machine.program.addresses.describe(*address));
                }
                let key = Key::Object(access.object, keys.clone());
                let location = self.locations.add(key, name, is_indirect);
                found.push(SharedValue { location, value, is_written: show.written });
            }
            _ => {}
        }
        found
    }

    fn outline(&mut self, at: &Cursor) -> &Outline {
        self.outlines.entry(at.proc_id).or_insert_with(|| Outline::of(at.proc))
    }

    /// The source statement in which a task stands.
    fn statement(&mut self, at: &Cursor) -> Span {
        self.outline(at).statement(at.span())
    }

    /// The step for a task's next instruction, with what that reads.
    fn draft(&mut self, at: &Cursor, statement: Span, reads: &Reads) -> &mut Draft {
        let (segment, proc) = (at.run.segment, at.proc);
        let draft = self.steps.draft(at.activation, statement, segment);
        draft.is_generated = proc.origin == Origin::Generated || proc.span == Some(statement);
        let shown = reads.iter().filter(|(Location { var, keys }, _)| {
            var.origin() == Origin::Source && (var.is_global() || !keys.is_empty())
        });
        let shown = shown.map(|(location, value)| at.binding(location, value));
        let chosen = self.chosen.drain(..).filter(|(at, _)| *at == segment).map(|(_, it)| it);
        draft.step.reads.extend(chosen.chain(shown));
        draft
    }

    fn end_task(&mut self, at: &Cursor) {
        // Switches within the generated code that ends a thread mean nothing to the user.
        let is_generated = at.proc.origin == Origin::Generated;
        let is_last = |it: &Step| it.segment == at.run.segment || is_generated;
        match (self.steps.latest(at.id), self.outermost.get(&at.id).copied().or(at.proc.span)) {
            (Some(it), _) if is_last(it) && it.event.is_none() => it.event = Some(Event::Ends),
            (_, Some(span)) => self.draft(at, span, &[]).step.event = Some(Event::Ends),
            (_, None) => {}
        }
    }

    /// The source's variables and cells among `reads`, and behind the generated ones.
    fn source_values(&self, at: &Cursor, reads: &Reads) -> Vec<Binding> {
        let copied = |var: &Var| self.copied.get(&(at.id, var.clone())).cloned();
        let values = reads.iter().flat_map(|(location, value)| match location.var.origin() {
            Origin::Source => vec![at.binding(location, value)],
            Origin::Named => Vec::new(),
            Origin::Generated => copied(&location.var).unwrap_or_default(),
        });
        values.unique().collect()
    }

    pub fn finish(mut self, run: &Executor, ending: Ending) -> Trace {
        let at = |task| Cursor::new(run, task);
        let (steps, failure) = match ending {
            Ending::Fails(claim) => self.end_at(&at(run.state.current), claim),
            Ending::Deadlock(waits) => {
                let tasks = waits.iter().map(|(task, _)| at(*task));
                let last = tasks.max_by_key(|it| self.latest.get(&it.id)).expect("it has a task");
                let (steps, failure) = self.end_at(&last, Claim::NoDeadlock);
                let blocked = waits.into_iter().map(|(task, wait)| at(task).blocked(wait));
                (steps, Failure { blocked: blocked.collect(), ..failure })
            }
            Ending::Lasso(start) => self.end_in_cycle(run, start),
        };
        let (tasks, locations) = (run.names.all.values().cloned(), self.locations.into_names());
        let assumed = run.assumed.iter().copied().collect();
        Trace { tasks: tasks.collect(), steps, locations, failure, assumed }
    }

    /// Ends with the instruction that fails, or at which a task waits for good.
    fn end_at(&mut self, at: &Cursor, claim: Claim) -> (Vec<Step>, Failure) {
        let (run, reads, statement) = (at.run, at.reads(), self.statement(at));
        let shown = self.steps.pass(at.activation, statement).shown.clone();
        let values = shown.into_iter().chain(self.source_values(at, &reads)).unique().collect();
        let last = self.draft(at, statement, &reads);
        last.is_essential = true;
        last.step.event = at.instr.stmt().is_some_and(Stmt::is_wait).then_some(Event::Blocks);
        last.step.segment += usize::from(at.task != run.state.current);

        let (mut steps, mut race) = (self.steps.finish(), None);
        if let Some(other) = run.machine.racing_task(&run.state, at.task) {
            let other = Cursor::new(run, other);
            let step = Step::new(other.id, run.segment, self.statement(&other), Some(Event::Races));
            steps.insert(steps.len() - 1, step);
            race = other.access().zip(at.access()).map(Into::into);
        }
        (steps, Failure { claim, span: at.span(), task: at.id, values, blocked: Vec::new(), race })
    }

    /// Ends with the cycle of a lasso, which begins with the segment `start`.
    fn end_in_cycle(&mut self, run: &Executor, start: usize) -> (Vec<Step>, Failure) {
        let mut blocked = Vec::new();
        for at in run.state.unfinished().map(|task| Cursor::new(run, task)) {
            if self.latest.get(&at.id).is_none_or(|&segment| segment < start) {
                let wait = run.machine.wait(&run.state, at.task).ok().flatten();
                blocked.extend(wait.map(|wait| at.blocked(wait)));
            } else if self.steps.latest(at.id).is_none_or(|step| step.segment < start) {
                // Even a loop that does nothing gets a step.
                let statement = self.statement(&at);
                self.draft(&at, statement, &[]).is_essential = true;
            }
        }
        let mut steps = self.steps.finish();
        steps.iter_mut().for_each(|step| step.is_in_cycle = step.segment >= start);
        let first = steps.iter().find(|step| step.is_in_cycle).expect("a task runs in the cycle");
        let (claim, span, task) = (Claim::Terminates, first.span, first.task);
        (steps, Failure { claim, span, task, values: Vec::new(), blocked, race: None })
    }
}
