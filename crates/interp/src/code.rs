//! Procedures as flat lists of instructions, so that a place in one is a number.

use rustc_hash::FxHashMap;
use seqc_ir::{Expr, Label, Loop, LoopBound, Proc, Span, Stmt, StmtKind, Var};

use crate::value::Value;

/// One procedure's code.
pub struct Routine<'p> {
    pub instrs: Vec<Instr<'p>>,
    pub slots: FxHashMap<&'p Var, usize>,
    /// The slots of a new frame. Nothing depends on a variable before it is set, so zero will do.
    pub blank: Vec<Value>,
}

pub struct Instr<'p> {
    pub op: Op<'p>,
    pub span: Option<Span>,
    /// Whether it lies in an atomic block of its own procedure.
    pub atomic: bool,
}

#[derive(Clone, Copy)]
pub enum Op<'p> {
    /// Begins every procedure. So a task that has not started never stands at a wait.
    Enter,
    /// A statement that neither jumps nor holds others.
    Simple(&'p Stmt),
    /// The test of an `if` or a loop.
    Branch {
        stmt: &'p Stmt,
        cond: &'p Expr,
        otherwise: usize,
    },
    Jump(usize),
    /// Clears a loop's counter.
    Reset {
        counter: usize,
    },
    /// Counts a run of a loop's body, or cuts the execution.
    Count {
        counter: usize,
        limit: u32,
    },
    /// Follows every call, and names the variables that its return has just set.
    Receive(&'p [Var]),
    Return,
}

impl<'p> Instr<'p> {
    /// The statement whose expressions this evaluates.
    pub fn stmt(&self) -> Option<&'p Stmt> {
        match self.op {
            Op::Simple(stmt) | Op::Branch { stmt, .. } => Some(stmt),
            _ => None,
        }
    }

    pub fn kind(&self) -> Option<&'p StmtKind> {
        self.stmt().map(|stmt| &stmt.kind)
    }
}

pub fn number_slots<'p>(vars: impl Iterator<Item = &'p Var>) -> FxHashMap<&'p Var, usize> {
    vars.zip(0..).collect()
}

pub fn flatten(proc: &Proc) -> Routine<'_> {
    let blank = proc.vars().map(|var| Value::zero(var.ty())).collect();
    let routine = Routine { instrs: Vec::new(), slots: number_slots(proc.vars()), blank };
    let mut flattener = Flattener { routine, gotos: FxHashMap::default(), atomic: false };
    flattener.emit(Op::Enter, proc.span);
    flattener.block(&proc.body);
    flattener.emit(Op::Return, None);
    flattener.routine
}

struct Flattener<'p> {
    routine: Routine<'p>,
    /// The jumps whose label is still ahead.
    gotos: FxHashMap<&'p Label, Vec<usize>>,
    atomic: bool,
}

/// The target of a forward jump until [`Flattener::land`] sets it.
const AHEAD: usize = usize::MAX;

impl<'p> Flattener<'p> {
    fn emit(&mut self, op: Op<'p>, span: Option<Span>) -> usize {
        self.routine.instrs.push(Instr { op, span, atomic: self.atomic });
        self.routine.instrs.len() - 1
    }

    /// Points a jump or branch at the next instruction to be emitted.
    fn land(&mut self, jump: usize) {
        let here = self.routine.instrs.len();
        if let Op::Jump(target) | Op::Branch { otherwise: target, .. } =
            &mut self.routine.instrs[jump].op
        {
            *target = here;
        }
    }

    fn block(&mut self, block: &'p [Stmt]) {
        block.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &'p Stmt) {
        match &stmt.kind {
            StmtKind::If(cond, then, otherwise) => {
                let test = self.emit(Op::Branch { stmt, cond, otherwise: AHEAD }, stmt.span);
                self.block(then);
                let skip = self.emit(Op::Jump(AHEAD), None);
                self.land(test);
                self.block(otherwise);
                self.land(skip);
            }
            StmtKind::Loop(repeat) => self.repeat(stmt, repeat),
            StmtKind::Label(label) => {
                self.gotos.remove(label).into_iter().flatten().for_each(|jump| self.land(jump));
            }
            StmtKind::Goto(label) => {
                let jump = self.emit(Op::Jump(AHEAD), stmt.span);
                self.gotos.entry(label).or_default().push(jump);
            }
            StmtKind::Atomic(body) => {
                let outer = std::mem::replace(&mut self.atomic, true);
                self.block(body);
                self.atomic = outer;
            }
            StmtKind::Call { results, .. } => {
                self.emit(Op::Simple(stmt), stmt.span);
                self.emit(Op::Receive(results), stmt.span);
            }
            StmtKind::Return => _ = self.emit(Op::Return, stmt.span),
            _ => _ = self.emit(Op::Simple(stmt), stmt.span),
        }
    }

    fn repeat(&mut self, stmt: &'p Stmt, repeat: &'p Loop) {
        let counter = self.routine.blank.len();
        if let LoopBound::Cut(_) = repeat.bound {
            self.routine.blank.push(Value::number(0));
            self.emit(Op::Reset { counter }, None);
        }
        let start = self.routine.instrs.len();
        self.block(&repeat.head);
        let test = self.emit(Op::Branch { stmt, cond: &repeat.cond, otherwise: AHEAD }, stmt.span);
        if let LoopBound::Cut(limit) = repeat.bound {
            self.emit(Op::Count { counter, limit }, stmt.span);
        }
        self.block(&repeat.body);
        self.emit(Op::Jump(start), None);
        self.land(test);
    }
}
