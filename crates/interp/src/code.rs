//! Procedures as flat lists of instructions, so that a place in one is a number.

use rustc_hash::FxHashMap;
use seqc_ir::{Access, Expr, Label, Loop, LoopBound, Proc, Span, Stmt, StmtKind, Var, checkpoint};

use crate::Value;
use crate::layout::{Layout, Mentions};

/// One procedure's code.
pub struct Routine<'p> {
    pub instrs: Vec<Instr<'p>>,
    pub slots: FxHashMap<&'p Var, usize>,
    /// The slots of a new frame. Nothing depends on a variable before it is set, so zero will do.
    pub blank: Vec<Value>,
    /// It numbers the variables in order, and the loop counters from `first_counter` on.
    pub layout: Layout,
    pub first_counter: usize,
}

/// One instruction.
pub struct Instr<'p> {
    /// What it does.
    pub op: Op<'p>,
    /// That of its statement.
    pub span: Option<Span>,
    /// Whether it lies in an atomic block of its own procedure.
    pub(crate) atomic: bool,
}

/// The forms of instruction.
#[derive(Clone, Copy)]
pub enum Op<'p> {
    /// Begins every procedure. So a task that has not started never stands at a wait.
    Enter,
    /// A statement that neither jumps nor holds others.
    Simple(&'p Stmt),
    /// The test of an `if` or a loop, and where to go if it is false.
    Branch(&'p Stmt, &'p Expr, usize),
    /// A jump forward.
    Jump(usize),
    /// The jump back to the start of a loop.
    Repeat(&'p Stmt, usize),
    /// Precedes every access, and ends the segment before it.
    Arrive(&'p Access),
    /// Clears the loop counter in this slot.
    Reset(usize),
    /// Counts a run of a loop's body in this slot, or cuts the execution at the limit.
    Count(usize, u32),
    /// Follows every call, and names the variables that its return has just set.
    Receive(&'p [Var]),
    /// Leaves the procedure.
    Return,
}

impl<'p> Instr<'p> {
    /// The statement whose expressions this evaluates.
    pub fn stmt(&self) -> Option<&'p Stmt> {
        if let Op::Simple(stmt) | Op::Branch(stmt, ..) = self.op { Some(stmt) } else { None }
    }

    /// The kind of [`Instr::stmt`].
    pub fn kind(&self) -> Option<&'p StmtKind> {
        self.stmt().map(|stmt| &stmt.kind)
    }
}

pub fn flatten(proc: &Proc) -> Routine<'_> {
    let vars: Vec<&Var> = proc.vars().collect();
    let mut flattener = Flattener { variables: vars.len(), ..Flattener::default() };
    flattener.emit(Op::Enter, proc.span);
    flattener.block(&proc.body);
    flattener.emit(Op::Return, None);
    let Flattener { mut instrs, variables, .. } = flattener;

    let mentions = mentions(proc, &instrs, variables);
    let layout = Layout::new(&predecessors(&instrs), &mentions, proc.params.len());
    for instr in &mut instrs {
        if let Op::Reset(counter) | Op::Count(counter, _) = &mut instr.op {
            *counter = layout.slots[*counter].expect("it is mentioned");
        }
    }
    let slots = vars.iter().zip(&layout.slots).filter_map(|(var, slot)| Some((*var, (*slot)?)));
    let zero = |&owner: &usize| vars.get(owner).map_or(Value::number(0), |it| Value::zero(it.ty()));
    let blank = layout.first_owners.iter().map(zero).collect();
    Routine { instrs, slots: slots.collect(), blank, layout, first_counter: vars.len() }
}

fn predecessors(instrs: &[Instr]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); instrs.len()];
    for (pc, instr) in instrs.iter().enumerate() {
        let successors = match (instr.op, instr.kind()) {
            (Op::Return, _) => [None, None],
            (_, Some(StmtKind::Assume(cond))) if cond.as_bool() == Some(false) => [None, None],
            (Op::Jump(target) | Op::Repeat(_, target), _) => [Some(target), None],
            (Op::Branch(.., otherwise), _) => [Some(pc + 1), Some(otherwise)],
            _ => [Some(pc + 1), None],
        };
        successors.into_iter().flatten().for_each(|next| predecessors[next].push(pc));
    }
    predecessors
}

fn mentions(proc: &Proc, instrs: &[Instr], variables: usize) -> Vec<Mentions> {
    let numbers: FxHashMap<&Var, usize> = proc.vars().zip(0..).collect();
    let mut mentions = vec![Mentions::default(); variables];
    for (pc, instr) in instrs.iter().enumerate() {
        checkpoint();
        let (mut read, mut replaced): (Vec<&Var>, &[Var]) = (Vec::new(), &[]);
        match instr.op {
            Op::Simple(stmt) | Op::Branch(stmt, ..) => {
                stmt.exprs().for_each(|expr| expr.visit_vars(&mut |var| read.push(var)));
                match &stmt.kind {
                    StmtKind::Assign(place, _) if !place.keys.is_empty() => read.push(&place.var),
                    StmtKind::Lock(place) | StmtKind::Unlock(place) => read.push(&place.var),
                    StmtKind::Call { .. } => {}
                    _ => replaced = stmt.written(),
                }
            }
            Op::Receive(results) => replaced = results,
            Op::Return => read.extend(&proc.results),
            Op::Reset(counter) => mentions[counter].writes.push(pc),
            Op::Count(counter, _) => mentions[counter].reads.push(pc),
            Op::Enter | Op::Jump(_) | Op::Repeat(..) | Op::Arrive(_) => {}
        }
        read.iter().filter_map(|var| numbers.get(var)).for_each(|&it| mentions[it].reads.push(pc));
        let replaced = replaced.iter().filter_map(|var| numbers.get(var));
        replaced.for_each(|&it| mentions[it].writes.push(pc));
    }
    mentions
}

#[derive(Default)]
struct Flattener<'p> {
    instrs: Vec<Instr<'p>>,
    /// How many variables and loop counters there are.
    variables: usize,
    /// The jumps whose label is still ahead.
    gotos: FxHashMap<&'p Label, Vec<usize>>,
    atomic: bool,
}

/// The target of a forward jump until [`Flattener::land`] sets it.
const AHEAD: usize = usize::MAX;

impl<'p> Flattener<'p> {
    fn emit(&mut self, op: Op<'p>, span: Option<Span>) -> usize {
        self.instrs.push(Instr { op, span, atomic: self.atomic });
        self.instrs.len() - 1
    }

    /// Points a jump or branch at the next instruction to be emitted.
    fn land(&mut self, jump: usize) {
        let here = self.instrs.len();
        if let Op::Jump(target) | Op::Branch(.., target) = &mut self.instrs[jump].op {
            *target = here;
        }
    }

    fn block(&mut self, block: &'p [Stmt]) {
        block.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &'p Stmt) {
        match &stmt.kind {
            StmtKind::If(cond, then, otherwise) => {
                let test = self.emit(Op::Branch(stmt, cond, AHEAD), stmt.span);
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
            StmtKind::Access(access) => {
                self.emit(Op::Arrive(access), stmt.span);
                self.emit(Op::Simple(stmt), stmt.span);
            }
            StmtKind::Return => _ = self.emit(Op::Return, stmt.span),
            _ => _ = self.emit(Op::Simple(stmt), stmt.span),
        }
    }

    fn repeat(&mut self, stmt: &'p Stmt, repeat: &'p Loop) {
        let counter = self.variables;
        if let LoopBound::Cut(_) = repeat.bound {
            self.variables += 1;
            self.emit(Op::Reset(counter), None);
        }
        let start = self.instrs.len();
        self.block(&repeat.head);
        let test = self.emit(Op::Branch(stmt, &repeat.cond, AHEAD), stmt.span);
        if let LoopBound::Cut(limit) = repeat.bound {
            self.emit(Op::Count(counter, limit), stmt.span);
        }
        self.block(&repeat.body);
        self.emit(Op::Repeat(stmt, start), None);
        self.land(test);
    }
}
