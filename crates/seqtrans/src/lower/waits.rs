//! Lowers `await`, mutexes, `join`, `atomic`, accesses, stores and the monitor to `yield`, `assume` and `assert`.
//! When races are sought, accesses stay as marks for [`lower_races`](super::race::lower_races).
//!
//! Afterwards `main` is a procedure that nothing calls. It calls the set-up first, and no posted procedure
//! has results.

use std::mem;

use indexmap::IndexMap;
use seqc_ir::{
    Block, Builder, CallGraph, Claim, Edges, Expr, ExprKind, Proc, ProcId, Program, Property, Site,
    Stmt, StmtKind, Type, Var, walk, walk_mut,
};

use super::Staying;
use super::buffers::Buffers;
use super::choices::Recorder;
use super::deadlock::Detector;
use super::goal::Goal;
use super::lasso::Lasso;

/// What a task waits for.
pub struct Wait<'a> {
    pub stmt: &'a Stmt,
    /// When it may go on.
    pub ready: Expr,
    /// The one task that can end the wait, or no task.
    pub blocker: Expr,
}

pub fn self_task() -> Expr {
    Expr::new(ExprKind::SelfTask, Type::Task)
}

pub fn lower_waits(
    program: &mut Program,
    tasks: &Type,
    goal: &Goal,
    staying: Staying,
    recorder: &mut Recorder,
) {
    let source_procs = program.proc_ids();
    let finished = program.any(|stmt| matches!(stmt.kind, StmtKind::Join(_))).then(|| {
        let finished = program.add_global("finished", Type::map(Type::Task, Type::Bool));
        extend_setup(program, |b| b.clear(&finished));
        finished
    });
    let mut stmts = Vec::new();
    program.walk(&mut |stmt| stmts.extend(stmt.is_wait().then(|| stmt.clone())));
    let waits: Vec<Wait> = stmts.iter().flat_map(|stmt| wait_of(stmt, finished.as_ref())).collect();
    let detector = (goal.includes(Property::Deadlock) && !waits.is_empty()).then(|| {
        let mut mutable = program.mutable_globals();
        mutable.extend(finished.clone());
        Detector::install(program, &waits, &mutable, tasks)
    });

    let lasso = (goal.includes(Property::Nontermination))
        .then(|| Lasso::install(program, &waits, finished.as_ref(), tasks));

    let marks_accesses = goal.includes(Property::Race);
    if marks_accesses {
        extend_setup(program, |_| {});
    }

    let mut pass = Lowering {
        finished,
        detector,
        lasso,
        buffers: None,
        marks_accesses,
        staying,
        monitor: program.monitor.take(),
        atomic_flags: add_atomic_flags(program),
        atomic_depth: program.atomic_depth.take(),
        recorder,
    };
    pass.buffers = Buffers::install(program).map(|buffers| {
        let tag = pass.recorder.tag(Site::Arrivals);
        let arrivals = buffers.arrivals(tag, |b| pass.end_segment(b, StmtKind::Yield));
        (buffers, program.add_proc(arrivals))
    });
    for id in source_procs {
        let atomic = pass.atomic_flags.get(&id).map_or(false.into(), Var::get);
        program[id].rebuild(|b, body| pass.block(b, body, &atomic));
        // Invariants are about memory.
        if let Some((buffers, _)) = &pass.buffers
            && ![program.setup, pass.monitor].contains(&Some(id))
        {
            walk_mut(&mut program[id].body, &mut |stmt| {
                stmt.map_exprs(|it| buffers.look_through(it))
            });
        }
    }
    pass.wrap_tasks(program);
    pass.lasso.iter().for_each(|lasso| lasso.close_at_yields(program, staying));
}

/// Adds statements to the end of the set-up.
pub fn extend_setup(program: &mut Program, build: impl FnOnce(&mut Builder)) {
    let setup =
        program.setup.unwrap_or_else(|| program.add_proc(Proc::generated("setup", vec![], |_| {})));
    program.setup = Some(setup);
    program[setup].rebuild(|b, body| {
        b.keep_all(body);
        build(b);
    });
}

fn wait_of<'a>(stmt: &'a Stmt, finished: Option<&Var>) -> Option<Wait<'a>> {
    let no_task = || Expr::zero(&Type::Task);
    let (ready, blocker) = match &stmt.kind {
        StmtKind::Await(cond) => (cond.clone(), no_task()),
        StmtKind::Lock(mutex) => (mutex.get().equals(no_task()), mutex.get()),
        StmtKind::Join(task) => (finished?.get().at(task), task.clone()),
        _ => return None,
    };
    Some(Wait { stmt, ready, blocker })
}

/// Gives a flag parameter to each procedure that has switch points or stores, but may be called within `atomic`.
fn add_atomic_flags(program: &mut Program) -> IndexMap<ProcId, Var> {
    let mut called_atomically = Vec::new();
    program.walk(&mut |stmt| {
        let StmtKind::Atomic(body) = &stmt.kind else { return };
        walk(body, &mut |stmt| {
            if let StmtKind::Call { proc, .. } = stmt.kind {
                called_atomically.push(proc);
            }
        });
    });
    let graph = CallGraph::new(program, Edges::Calls);
    let within_atomic = graph.reachable(called_atomically);
    let cares = |stmt: &Stmt| stmt.is_switch_point() || matches!(stmt.kind, StmtKind::Store(..));
    let switches = graph.reaches(|id| program[id].any(cares));
    let flagged = program.proc_ids().filter(|id| within_atomic[id.0] && switches[id.0]);
    flagged
        .map(|id| {
            let flag = Var::local("atomic", Type::Bool);
            program[id].params.push(flag.clone());
            (id, flag)
        })
        .collect()
}

struct Lowering<'a> {
    finished: Option<Var>,
    detector: Option<Detector>,
    lasso: Option<Lasso>,
    /// With the procedure that lets stores arrive.
    buffers: Option<(Buffers, ProcId)>,
    marks_accesses: bool,
    staying: Staying,
    monitor: Option<ProcId>,
    atomic_flags: IndexMap<ProcId, Var>,
    atomic_depth: Option<Var>,
    recorder: &'a mut Recorder,
}

impl Lowering<'_> {
    fn block(&mut self, b: &mut Builder, block: Block, atomic: &Expr) {
        for stmt in block {
            b.span = stmt.span;
            self.stmt(b, stmt, atomic);
        }
    }

    fn stmt(&mut self, b: &mut Builder, mut stmt: Stmt, atomic: &Expr) {
        if let Some(wait) = wait_of(&stmt, self.finished.as_ref()) {
            self.wait(b, &wait, atomic);
        }
        match &mut stmt.kind {
            StmtKind::Await(_) | StmtKind::Join(_) | StmtKind::Show(_) => {}
            StmtKind::Lock(mutex) => b.assign(mutex.clone(), self_task()),
            StmtKind::Unlock(mutex) => {
                b.assert(mutex.get().equals(self_task()), Claim::MutexHeld);
                b.assign(mutex.clone(), Expr::zero(&Type::Task));
            }
            StmtKind::Access(_) if self.marks_accesses => b.branch(
                self.may_switch(atomic),
                |b| self.switch(b, stmt.kind.clone()),
                |b| b.push(StmtKind::Atomic(vec![stmt.clone()])),
            ),
            StmtKind::Yield | StmtKind::Access(_) => {
                b.when(self.may_switch(atomic), |b| self.switch(b, StmtKind::Yield))
            }
            StmtKind::Store(place, value) => {
                let (buffers, _) =
                    self.buffers.as_ref().expect("a program with stores has buffers");
                b.branch(
                    self.may_switch(atomic),
                    |b| buffers.store(b, place, value),
                    |b| b.assign(place.clone(), &*value),
                );
            }
            StmtKind::Fence => {
                b.when(self.may_switch(atomic), |b| self.switch(b, StmtKind::Yield));
                self.buffers.iter().for_each(|(buffers, _)| buffers.fence(b));
            }
            StmtKind::StoreBarrier => {
                self.buffers.iter().for_each(|(buffers, _)| buffers.store_barrier(b))
            }
            StmtKind::Atomic(body) => self.block(b, mem::take(body), &true.into()),
            StmtKind::Call { proc, args, .. } => {
                args.extend(self.atomic_flags.contains_key(proc).then(|| atomic.clone()));
                b.keep(stmt);
            }
            StmtKind::Post { proc, args, .. } => {
                args.extend(self.atomic_flags.contains_key(proc).then(|| false.into()));
                b.keep(stmt);
                self.detector.iter().for_each(|detector| detector.at_post(b));
                self.lasso.iter().for_each(|lasso| lasso.at_post(b));
            }
            _ => {
                for nested in stmt.blocks_mut() {
                    *nested = b.block(|b| self.block(b, mem::take(nested), atomic));
                }
                b.keep(stmt);
            }
        }
    }

    /// Whether a switch point counts, given whether it lies within an `Atomic` statement.
    fn may_switch(&self, atomic: &Expr) -> Expr {
        let outside =
            self.atomic_depth.iter().map(|depth| depth.get().equals(Expr::zero(depth.ty())));
        outside.fold(!atomic.clone(), |all, one| all.and(one))
    }

    fn switch(&self, b: &mut Builder, switch_point: StmtKind) {
        self.let_stores_arrive(b);
        self.end_segment(b, switch_point);
    }

    fn let_stores_arrive(&self, b: &mut Builder) {
        self.buffers.iter().for_each(|&(_, arrivals)| b.call(arrivals, vec![]));
    }

    fn end_segment(&self, b: &mut Builder, switch_point: StmtKind) {
        self.check_invariants(b);
        self.detector.iter().for_each(|detector| detector.at_yield(b));
        b.push(switch_point);
    }

    fn wait(&mut self, b: &mut Builder, wait: &Wait, atomic: &Expr) {
        b.when(self.may_switch(atomic), |b| {
            self.let_stores_arrive(b);
            self.check_invariants(b);
            let is_idle =
                self.buffers.as_ref().map_or(true.into(), |(buffers, _)| buffers.is_empty());
            match (&self.detector, &self.lasso) {
                (Some(detector), _) => {
                    detector.at_wait(b, wait, is_idle, self.staying, self.recorder)
                }
                (None, Some(lasso)) => lasso.at_wait(b, wait, self.staying, self.recorder),
                (None, None) => b.switch_point(),
            }
        });
        self.recorder.record_reads(b, self.recorder.reads(wait.stmt));
        b.assume(&wait.ready);
    }

    fn check_invariants(&self, b: &mut Builder) {
        self.monitor.into_iter().for_each(|monitor| b.call(monitor, vec![]));
    }

    /// Runs `id` as the whole of a task.
    fn run_task(&self, b: &mut Builder, program: &Program, id: ProcId, args: Vec<Expr>) {
        let results =
            program[id].results.iter().map(|r| b.local("unused", r.ty().clone())).collect();
        self.lasso.iter().for_each(|lasso| lasso.in_stem(b));
        b.push(StmtKind::Call { proc: id, args, results });
        if let Some(finished) = &self.finished {
            b.assign(finished.at(self_task()), true);
        }
        self.check_invariants(b);
        self.detector.iter().for_each(|detector| detector.at_task_end(b));
        self.lasso.iter().for_each(|lasso| lasso.at_task_end(b));
    }

    fn wrap_tasks(&self, program: &mut Program) {
        let has_epilogue = self.finished.is_some()
            || self.monitor.is_some()
            || self.detector.is_some()
            || self.lasso.is_some();
        let mut wrappers = IndexMap::new();
        for id in program.posted() {
            if has_epilogue || !program[id].results.is_empty() {
                let params = program[id].copy_of_params();
                let args = params.iter().map(Var::get).collect();
                let name = format!("task_{}", program[id].name);
                let wrapper =
                    Proc::generated(name, params, |b| self.run_task(b, program, id, args));
                wrappers.insert(id, program.add_proc(wrapper));
            }
        }
        program.walk_mut(&mut |stmt| {
            if let StmtKind::Post { proc, .. } = &mut stmt.kind {
                *proc = wrappers.get(proc).copied().unwrap_or(*proc);
            }
        });

        let main = program.main;
        let root = Proc::generated(format!("task_{}", program[main].name), vec![], |b| {
            program.setup.into_iter().for_each(|setup| b.call(setup, vec![]));
            self.check_invariants(b);
            let args = self.atomic_flags.get(&main).map(|_| false.into()).into_iter().collect();
            self.run_task(b, program, main, args);
        });
        program.main = program.add_proc(root);
    }
}
