//! Removes the jumps that go into an `If` or a `Loop`.

use std::mem;

use rustc_hash::FxHashMap;
use seqc_ir::{BinOp, Block, Diagnostic, Expr, Label, Loop, Proc, Span, Stmt, StmtKind, Type, Var};

use super::layout::{Layout, Position};
use super::{goto, place};

/// Replaces each `If` that is jumped into by its branches, with forward jumps around them.
///
/// Entering it from the top would turn a jump from one branch to the other into a loop, which a
/// bound could cut although nothing repeats.
pub fn open_branches(proc: &mut Proc) -> Result<(), Diagnostic> {
    let layout = Layout::of(&proc.body)?;
    open(mem::take(&mut proc.body), &layout, &mut 0, &mut proc.body);
    Ok(())
}

fn open(block: Block, layout: &Layout, next: &mut Position, out: &mut Block) {
    for mut stmt in block {
        let (is_entered, span) = (layout.entered.contains(next), stmt.span);
        *next += 1;
        match stmt.kind {
            StmtKind::If(cond, then, otherwise) if is_entered => {
                let (second, end) = (Label::new("else"), Label::new("fi"));
                let skip = StmtKind::If(!cond, vec![goto(&second, span)], Vec::new());
                out.push(Stmt { kind: skip, span });
                open(then, layout, next, out);
                out.extend((!otherwise.is_empty()).then(|| goto(&end, span)));
                out.push(place(&second, span));
                open(otherwise, layout, next, out);
                out.push(place(&end, span));
            }
            _ => {
                stmt.blocks_mut().for_each(|nested| open(mem::take(nested), layout, next, nested));
                out.push(stmt);
            }
        }
    }
}

/// Makes each jump into a `Loop` note its target in a variable and go to the top of the loop, which
/// then passes it on. No jump may go into an `If`.
pub fn enter_loops(proc: &mut Proc) -> Result<(), Diagnostic> {
    let layout = Layout::of(&proc.body)?;
    if layout.targets.is_empty() {
        return Ok(());
    }
    let pending = Var::local("target", Type::Index(layout.targets.len() as u32 + 1));
    let mut router =
        Router { layout, pending, entries: FxHashMap::default(), next: 0, last_target: 0 };
    router.block(&mut proc.body);
    proc.body.insert(0, router.set_pending(0, proc.span));
    proc.locals.push(router.pending);
    Ok(())
}

struct Router {
    layout: Layout,
    /// The number of the label that a jump is on its way to, or 0.
    pending: Var,
    /// The label in front of each loop that is jumped into.
    entries: FxHashMap<Position, Label>,
    next: Position,
    last_target: u32,
}

impl Router {
    /// Rewrites `block`, and gives the statements that take a pending jump from its top onward.
    fn block(&mut self, block: &mut Block) -> Block {
        let mut routes = Vec::new();
        for mut stmt in mem::take(block) {
            let (position, span) = (self.next, stmt.span);
            self.next += 1;
            match &mut stmt.kind {
                StmtKind::Goto(label) if self.layout.enters.contains_key(&position) => {
                    block.push(self.set_pending(self.layout.targets[label], span));
                    *label = self.entry(self.layout.enters[&position]);
                }
                StmtKind::Label(label) if self.layout.targets.contains_key(label) => {
                    self.last_target = self.layout.targets[label];
                    let arrive = vec![self.set_pending(0, span), goto(label, span)];
                    routes.push(self.route(arrive, span));
                }
                StmtKind::Loop(repeat) if self.layout.entered.contains(&position) => {
                    self.admit(repeat, span);
                    let entry = self.entry(position);
                    routes.push(self.route(vec![goto(&entry, span)], span));
                    block.push(place(&entry, span));
                }
                _ => stmt.blocks_mut().for_each(|nested| _ = self.block(nested)),
            }
            block.push(stmt);
        }
        routes
    }

    /// Lets a pending jump pass the head and the condition.
    fn admit(&mut self, repeat: &mut Loop, span: Option<Span>) {
        let is_pending = self.pending.get().binary(BinOp::Ne, self.number(0));
        let dispatch =
            |routes| Stmt { kind: StmtKind::If(is_pending.clone(), routes, vec![]), span };
        if !repeat.head.is_empty() {
            let test = Label::new("test");
            let mut routes = self.block(&mut repeat.head);
            routes.push(goto(&test, span));
            repeat.head.insert(0, dispatch(routes));
            repeat.head.push(place(&test, span));
        }
        if repeat.cond.as_bool() != Some(true) {
            repeat.cond = is_pending.or(&repeat.cond);
        }
        let routes = self.block(&mut repeat.body);
        repeat.body.insert(0, dispatch(routes));
    }

    /// Runs `onward` for the targets up to the last one passed. Earlier routes have taken their
    /// own.
    fn route(&self, onward: Block, span: Option<Span>) -> Stmt {
        let is_here = self.pending.get().at_most(self.number(self.last_target));
        Stmt { kind: StmtKind::If(is_here, onward, Vec::new()), span }
    }

    fn entry(&mut self, position: Position) -> Label {
        self.entries.entry(position).or_insert_with(|| Label::new("enter")).clone()
    }

    fn set_pending(&self, target: u32, span: Option<Span>) -> Stmt {
        Stmt { kind: StmtKind::Assign((&self.pending).into(), self.number(target)), span }
    }

    fn number(&self, target: u32) -> Expr {
        Expr::constant(target, self.pending.ty())
    }
}
