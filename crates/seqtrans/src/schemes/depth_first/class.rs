//! The programs that the scheme takes: those whose tasks wait only for tasks that a depth-first run has left behind.

use seqc_ir::{
    CallGraph, Diagnostic, Edges, Expr, ExprKind, Prepared, ProcId, Property, Stmt, StmtKind, Var,
    VarSet,
};

use crate::Census;
use crate::analysis::{is_label_count, mentions};

const OTHER_SCHEMES: &str =
    "use `--scheme lazy` or `--scheme wait-aware`, which bound the schedules";

pub fn admit(program: &Prepared) -> Result<(), Diagnostic> {
    let refuse = |message: &str| {
        Err(Diagnostic::error(format!("the scheme `depth-first` {message}")).help(OTHER_SCHEMES))
    };
    let across_schedules = [Property::Nontermination, Property::Determinism, Property::Leak];
    if across_schedules.into_iter().any(|it| program.spec.checks(it)) {
        return refuse("checks none of `nontermination`, `determinism` and `leak`");
    } else if !program.spec.checks(Property::Race) {
        let message = "one depth-first run stands for all schedules only if there is no race";
        return Err(Diagnostic::error(message).help("add `race` to --property"));
    } else if !program.spec.memory_model.is_sc() {
        return refuse("needs sequential consistency");
    } else if program.atomic_depth.is_some() {
        return refuse("takes no atomic sections");
    }
    let class = Class::of(program);
    let in_monitor = program.monitor.into_iter().flat_map(|id| program[id].stmts());
    let in_tasks = task_statements(program, |_| true);
    let flaws = in_tasks.filter_map(|stmt| Some((stmt.span, class.flaw(stmt)?)));
    let is_library_state = |var: &Var| program.structure.library_state.contains(var);
    let hidden =
        beside_tasks(program).into_iter().filter(|it| it.written().iter().any(is_library_state));
    let flaws = in_monitor
        .map(|stmt| (stmt.span, "an invariant sees each order of steps"))
        .chain(flaws)
        .chain(hidden.map(|stmt| {
            (stmt.span, "this changes the library's state, or a permission, beside other tasks")
        }));
    match flaws.min_by_key(|(span, _)| span.is_none()) {
        None => Ok(()),
        Some((span, remark)) => {
            refuse("takes only tasks that synchronise by `finish`, futures and `join`")
                .map_err(|error: Diagnostic| error.label(span, remark))
        }
    }
}

/// The statements that may run while another task does.
fn beside_tasks(program: &Prepared) -> Vec<&Stmt> {
    let (mut open, mut within) = (0, Vec::new());
    for stmt in program.stmts() {
        match program.structure.finishes.as_ref().and_then(|it| it.is_opened_by(stmt)) {
            Some(opens) => open += if opens { 1 } else { -1 },
            None if open > 0 => within.push(stmt),
            None if stmt.posted().is_some() => {
                return Vec::from_iter(task_statements(program, |_| true));
            }
            None => {}
        }
    }
    let roots = within.iter().filter_map(|stmt| stmt.callee().or(stmt.posted()));
    let is_reached = CallGraph::new(program, Edges::CallsAndPosts).reachable(roots);
    within.extend(task_statements(program, |id| is_reached[id.0]));
    within
}

fn task_statements(
    program: &Prepared,
    picks: impl Fn(ProcId) -> bool,
) -> impl Iterator<Item = &Stmt> {
    let procs = program.proc_ids().filter(move |&id| Some(id) != program.setup && picks(id));
    procs.flat_map(|id| program[id].stmts())
}

struct Class<'a> {
    program: &'a Prepared,
    mutable: VarSet,
    /// The shared variables whose uses are no `Access`, so that no race would show that their order matters.
    unwatched: VarSet,
    has_joins: bool,
}

impl Class<'_> {
    fn of(program: &Prepared) -> Class<'_> {
        let mut unwatched = &program.queues.state - &program.structure.state;
        unwatched.extend(program.globals.iter().filter(|var| is_label_count(var)).cloned());
        let has_joins = program.any(|stmt| matches!(stmt.kind, StmtKind::Join(_)));
        Class { program, mutable: program.mutable_globals(), unwatched, has_joins }
    }

    fn flaw(&self, stmt: &Stmt) -> Option<&'static str> {
        let structure = &self.program.structure;
        let is_self = |part: &Expr| matches!(part.kind(), ExprKind::SelfTask);
        let is_structure = |var: &Var| structure.state.contains(var);
        Some(match &stmt.kind {
            StmtKind::Lock(_) | StmtKind::Unlock(_) => "this is mutual exclusion",
            StmtKind::Await(cond, _) if !mentions(cond, &structure.state) => {
                "this is another kind of wait"
            }
            StmtKind::Atomic(_) if stmt.any(&|it| self.is_seen_by_others(it)) => {
                "this uses shared state atomically"
            }
            StmtKind::Access(access) if access.atomic => "this uses shared state atomically",
            StmtKind::Access(access) if access.excused.is_some() => {
                "a race here is suppressed, and may hide other bugs from one run"
            }
            _ if uses(stmt, &self.unwatched) => "this depends on how far other tasks have come",
            _ if !self.has_joins || stmt.is_narration() => return None,
            _ if stmt.exprs().any(|it| it.any(&is_self))
                && !stmt.written().iter().any(is_structure) =>
            {
                "with `self`, a task could join its ancestor"
            }
            StmtKind::Join(_) if Census::has_arbitrary_tasks(self.program) => {
                "this may join an arbitrary task; a `future` starts empty"
            }
            _ => return None,
        })
    }

    fn is_seen_by_others(&self, stmt: &Stmt) -> bool {
        uses(stmt, &self.mutable)
            || stmt.is_switch_point()
            || stmt.callee().or(stmt.posted()).is_some()
    }
}

fn uses(stmt: &Stmt, vars: &VarSet) -> bool {
    stmt.exprs().any(|it| mentions(it, vars)) || stmt.written().iter().any(|it| vars.contains(it))
}
