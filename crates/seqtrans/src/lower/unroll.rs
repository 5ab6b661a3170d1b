//! Inlines every call and unrolls every loop, folding constants on the way.
//!
//! The result has one procedure for each task, in task order, and one post of each but the first. The task
//! in procedure `i` has the number `i + 1`, so no `self` and no handle of a post is left.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{
    Block, Builder, Claim, Diagnostic, Expr, ExprKind, Label, Loop, LoopBound, Origin, Proc,
    ProcId, Program, Scope, Span, Stmt, StmtKind, Type, Var,
};

use crate::analysis::constants::Constants;
use crate::legend::FIRST_TASK;

/// The most statements, operators and operands that unrolling may produce.
const MAX_SIZE: usize = 2_000_000;
/// The longest chain of calls and posts that it follows.
const MAX_DEPTH: usize = 2_000;

pub fn unroll(program: &Program, numbers: &Type) -> Result<Program, Diagnostic> {
    let mut unroller = Unroller {
        program,
        numbers,
        after_setup: Constants::after_setup(program),
        tasks: Vec::new(),
        active: vec![0; program.procs.len()],
        depth: 0,
        size: 0,
        outermost: None,
    };
    let main = unroller.task(program.main, &[])?;
    Ok(Program::new(program.globals.clone(), unroller.tasks, main))
}

/// The number of the task that runs this procedure of an unrolled program.
pub fn task_number(task: ProcId, numbers: &Type) -> Expr {
    Expr::constant(task.0 as u32 + FIRST_TASK, numbers)
}

/// What is known of the current activation's locals, or `None` where control never is.
type Flow = Option<Constants>;
type Unrolled<T> = Result<T, Diagnostic>;

struct Unroller<'a> {
    program: &'a Program,
    numbers: &'a Type,
    after_setup: Constants,
    tasks: Vec<Proc>,
    active: Vec<u32>,
    depth: usize,
    size: usize,
    /// The outermost loop or recursive call being unrolled, to blame for the size.
    outermost: Option<Span>,
}

/// One inlined activation.
struct Frame {
    task: ProcId,
    copies: FxHashMap<Var, Var>,
    /// The labels that have been jumped to and not yet reached: the copy of each, and what is known there.
    pending: FxHashMap<Label, (Label, Flow)>,
    exit: Label,
}

impl Frame {
    fn new(task: ProcId, proc: &Proc) -> Frame {
        let exit = Label::new(&format!("end_{}", proc.name));
        Frame { task, copies: FxHashMap::default(), pending: FxHashMap::default(), exit }
    }

    fn copy(&mut self, b: &mut Builder, var: &Var) -> Var {
        if var.is_global() {
            return var.clone();
        }
        let declare = || b.declare(var.like(var.ty().clone(), Scope::Local));
        self.copies.entry(var.clone()).or_insert_with(declare).clone()
    }

    fn jump(&mut self, b: &mut Builder, label: &Label, known: Constants) {
        let (copy, arrivals) =
            self.pending.entry(label.clone()).or_insert_with(|| (Label::new(label.name()), None));
        *arrivals = Constants::meet(arrivals.take(), Some(known));
        b.goto(copy);
    }

    fn arrive(&mut self, b: &mut Builder, label: &Label, flow: Flow) -> Flow {
        let Some((copy, arrivals)) = self.pending.remove(label) else { return flow };
        b.label(&copy);
        Constants::meet(flow, arrivals)
    }
}

impl Unroller<'_> {
    /// Adds the task that runs `id`. Its parameters are those whose argument is not constant.
    fn task(&mut self, id: ProcId, args: &[Expr]) -> Unrolled<ProcId> {
        let (source, task) = (&self.program[id], ProcId(self.tasks.len()));
        let name = source.name.strip_prefix("task_").unwrap_or(&source.name);
        self.tasks.push(Proc::generated(name, vec![], |_| {}));
        let mut params = Vec::new();
        let mut receive = |arg: &Expr| {
            params.push(Var::local("argument", arg.ty().clone()));
            params[params.len() - 1].get()
        };
        let args: Vec<Expr> = args
            .iter()
            .map(|a| if a.as_const().is_some() { a.clone() } else { receive(a) })
            .collect();

        let mut b = Builder::default();
        self.inline(&mut b, task, id, args)?;
        let (mut body, mut locals) = b.finish();
        let mut needed = FxHashSet::default();
        drop_unread_assignments(&mut body, &mut needed);
        locals.retain(|local| needed.contains(local));
        let unrolled = &mut self.tasks[task.0];
        (unrolled.params, unrolled.locals, unrolled.body) = (params, locals, body);
        Ok(task)
    }

    /// Appends the body of `id`, and gives its results if it can return.
    fn inline(
        &mut self,
        b: &mut Builder,
        task: ProcId,
        id: ProcId,
        args: Vec<Expr>,
    ) -> Unrolled<Option<Vec<Expr>>> {
        let callee = &self.program[id];
        if callee.origin == Origin::Source && Some(self.active[id.0]) == self.program.max_active {
            cut(b, callee.span);
            return Ok(None);
        }
        if self.depth == MAX_DEPTH {
            return Err(self.too_large(&format!("calls and posts nest more than {MAX_DEPTH} deep")));
        }

        let mut frame = Frame::new(task, callee);
        let is_setup = self.program.setup == Some(id);
        let mut known = if is_setup { Constants::default() } else { self.after_setup.clone() };
        for (param, arg) in callee.params.iter().zip(args) {
            known.set(param, arg.as_const());
            let copy = frame.copy(b, param);
            b.assign(&copy, arg);
        }
        let outer = self.outermost;
        self.outermost = outer.or(callee.span.filter(|_| self.active[id.0] > 0));
        self.active[id.0] += 1;
        self.depth += 1;
        let flow = self.block(b, &mut frame, &callee.body, Some(known))?;
        self.depth -= 1;
        self.active[id.0] -= 1;
        self.outermost = outer;

        let exit = frame.exit.clone();
        let Some(known) = frame.arrive(b, &exit, flow) else { return Ok(None) };
        Ok(Some(
            callee.results.iter().map(|r| self.expr(b, &mut frame, &known, &r.get())).collect(),
        ))
    }

    fn block(
        &mut self,
        b: &mut Builder,
        frame: &mut Frame,
        block: &[Stmt],
        mut flow: Flow,
    ) -> Unrolled<Flow> {
        for stmt in block {
            self.grow()?;
            b.span = stmt.span;
            flow = match (&stmt.kind, flow) {
                (StmtKind::Label(label), flow) => frame.arrive(b, label, flow),
                (_, Some(known)) => self.stmt(b, frame, stmt, known)?,
                (_, None) => None,
            };
        }
        Ok(flow)
    }

    fn stmt(
        &mut self,
        b: &mut Builder,
        frame: &mut Frame,
        stmt: &Stmt,
        mut known: Constants,
    ) -> Unrolled<Flow> {
        let mut folded =
            || stmt.exprs().map(|e| self.expr(b, frame, &known, e)).collect::<Vec<_>>();
        match &stmt.kind {
            StmtKind::If(_, then, otherwise) => {
                let cond = folded().remove(0);
                return self.branch(b, frame, cond, [then, otherwise], known);
            }
            StmtKind::Loop(repeat) => return self.repeat(b, frame, repeat, known),
            StmtKind::Goto(label) => {
                frame.jump(b, label, known);
                return Ok(None);
            }
            StmtKind::Return => {
                frame.jump(b, &frame.exit.clone(), known);
                return Ok(None);
            }
            StmtKind::Call { proc, results, .. } => {
                let args = folded();
                let Some(values) = self.inline(b, frame.task, *proc, args)? else {
                    return Ok(None);
                };
                b.span = stmt.span;
                results
                    .iter()
                    .zip(values)
                    .for_each(|(var, value)| assign(b, frame, &mut known, var, value));
            }
            StmtKind::Post { proc, handle, .. } => {
                let mut args = folded();
                let child = self.task(*proc, &args)?;
                args.retain(|arg| arg.as_const().is_none());
                b.push(StmtKind::Post { proc: child, args, handle: None });
                let number = task_number(child, self.numbers);
                handle.iter().for_each(|var| assign(b, frame, &mut known, var, number.clone()));
            }
            _ => {
                let mut copy = stmt.clone();
                copy.map_exprs(|expr| self.expr(b, frame, &known, expr));
                copy.written_mut().iter_mut().for_each(|var| *var = frame.copy(b, var));
                known.step(stmt);
                let discards =
                    matches!(&copy.kind, StmtKind::Assume(c) if c.as_bool() == Some(false));
                if !matches!(&copy.kind, StmtKind::Assume(c) if c.as_bool() == Some(true)) {
                    b.keep(copy);
                }
                return Ok((!discards).then_some(known));
            }
        }
        Ok(Some(known))
    }

    fn branch(
        &mut self,
        b: &mut Builder,
        frame: &mut Frame,
        cond: Expr,
        [then, otherwise]: [&Block; 2],
        known: Constants,
    ) -> Unrolled<Flow> {
        if let Some(taken) = cond.as_bool() {
            return self.block(b, frame, if taken { then } else { otherwise }, Some(known));
        }
        let mut side = |block: &Block, known: Constants| {
            let mut flow = Ok(None);
            let unrolled = b.block(|b| flow = self.block(b, frame, block, Some(known)));
            flow.map(|flow| (unrolled, flow))
        };
        let (then, after_then) = side(then, known.clone())?;
        let (otherwise, after_otherwise) = side(otherwise, known)?;
        b.push(StmtKind::If(cond, then, otherwise));
        Ok(Constants::meet(after_then, after_otherwise))
    }

    fn repeat(
        &mut self,
        b: &mut Builder,
        frame: &mut Frame,
        repeat: &Loop,
        known: Constants,
    ) -> Unrolled<Flow> {
        let (span, outer) = (b.span, self.outermost);
        self.outermost = outer.or(span);
        let done = Label::new("done");
        let mut flow = Some(known);
        for trips in 0.. {
            self.grow()?;
            flow = self.block(b, frame, &repeat.head, flow)?;
            let Some(known) = &flow else { break };
            b.span = span;
            let cond = self.expr(b, frame, known, &repeat.cond);
            if cond.as_bool() == Some(false) || repeat.bound == LoopBound::Proven(trips) {
                break;
            }
            b.when(!cond, |b| frame.jump(b, &done, known.clone()));
            if repeat.bound == LoopBound::Cut(trips) {
                cut(b, span);
                flow = None;
                break;
            }
            flow = self.block(b, frame, &repeat.body, flow)?;
        }
        self.outermost = outer;
        Ok(frame.arrive(b, &done, flow))
    }

    fn expr(&mut self, b: &mut Builder, frame: &mut Frame, known: &Constants, expr: &Expr) -> Expr {
        let mut bound: Vec<&Var> = Vec::new();
        expr.visit(&mut |part| {
            self.size += 1;
            if let ExprKind::Forall(vars, _) = part.kind() {
                bound.extend(vars);
            }
        });
        known.fold(expr, &mut |leaf| match leaf.kind() {
            ExprKind::Var(var) if !var.is_global() && !bound.contains(&var) => {
                frame.copy(b, var).get()
            }
            ExprKind::SelfTask => task_number(frame.task, self.numbers),
            _ => leaf.clone(),
        })
    }

    fn grow(&mut self) -> Unrolled<()> {
        self.size += 1;
        if self.size > MAX_SIZE {
            return Err(
                self.too_large(&format!("it has more than {MAX_SIZE} statements and operators"))
            );
        }
        Ok(())
    }

    fn too_large(&self, reason: &str) -> Diagnostic {
        Diagnostic::error(format!("the program is too large after unrolling: {reason}"))
            .label(self.outermost, "while unrolling this")
            .help("lower --unwind, or use --scheme eager, which keeps loops and recursion")
    }
}

fn assign(b: &mut Builder, frame: &mut Frame, known: &mut Constants, local: &Var, value: Expr) {
    known.set(local, value.as_const());
    let copy = frame.copy(b, local);
    b.assign(&copy, value);
}

fn cut(b: &mut Builder, span: Option<Span>) {
    b.span = span;
    b.assert(false, Claim::WithinBound);
}

/// Control only goes forward here, so a local is dead unless a later statement reads it.
fn drop_unread_assignments(block: &mut Block, needed: &mut FxHashSet<Var>) {
    block.reverse();
    block.retain_mut(|stmt| {
        if let StmtKind::Assign(place, _) = &stmt.kind
            && !place.var.is_global()
            && !needed.contains(&place.var)
        {
            return false;
        }
        stmt.blocks_mut().for_each(|nested| drop_unread_assignments(nested, needed));
        needed.extend(stmt.written().iter().cloned());
        stmt.exprs().for_each(|expr| expr.visit_vars(&mut |var| _ = needed.insert(var.clone())));
        true
    });
    block.reverse();
}
