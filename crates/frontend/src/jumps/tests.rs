//! Runs random programs with arbitrary jumps before and after structuring.

use std::collections::BTreeMap;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use seqc_ir::{
    BinOp, Block, Expr, ExprKind, Label, Loop, LoopBound, Proc, ProcId, Program, Stage, Stmt,
    StmtKind, Tag, Type, UnOp, Var, text, validate, walk, walk_mut,
};

use super::{goto, place, structure_jumps};

/// An instruction of a body laid out flat, where a jump may go anywhere.
enum Op<'a> {
    Run(&'a Stmt),
    Unless(&'a Expr, Label),
    Jump(Label),
    Mark(Label),
    EnterLoop(usize),
    StartBody(usize),
}

fn flatten<'a>(block: &'a Block, ops: &mut Vec<Op<'a>>) {
    for stmt in block {
        let (first, end) = (Label::new("first"), Label::new("end"));
        match &stmt.kind {
            StmtKind::Label(label) => ops.push(Op::Mark(label.clone())),
            StmtKind::Goto(label) => ops.push(Op::Jump(label.clone())),
            StmtKind::If(cond, then, otherwise) => {
                ops.push(Op::Unless(cond, first.clone()));
                flatten(then, ops);
                ops.extend([Op::Jump(end.clone()), Op::Mark(first)]);
                flatten(otherwise, ops);
            }
            StmtKind::Loop(repeat) => {
                let id = ops.len();
                ops.extend([Op::EnterLoop(id), Op::Mark(first.clone())]);
                flatten(&repeat.head, ops);
                ops.extend([Op::Unless(&repeat.cond, end.clone()), Op::StartBody(id)]);
                flatten(&repeat.body, ops);
                ops.push(Op::Jump(first));
            }
            _ => ops.push(Op::Run(stmt)),
        }
        ops.push(Op::Mark(end));
    }
}

/// What a run did.
#[derive(Default)]
struct Run {
    /// The tags of the first records.
    trace: Vec<Tag>,
    /// The least bound on loops that allows it.
    unwind: usize,
}

struct Machine {
    vars: BTreeMap<Var, i128>,
    /// Gives each read of a `bool` its value.
    coin: Rng,
}

impl Machine {
    fn eval(&mut self, expr: &Expr) -> i128 {
        match expr.kind() {
            ExprKind::Const(value) => *value,
            ExprKind::Var(var) if *var.ty() == Type::Bool => self.coin.bool().into(),
            ExprKind::Var(var) => self.vars[var],
            ExprKind::Unary(UnOp::Not, operand) => 1 - self.eval(operand),
            ExprKind::Binary(BinOp::Or, a, b) => (self.eval(a) == 1 || self.eval(b) == 1).into(),
            ExprKind::Binary(op, a, b) => op.apply(a.ty(), self.eval(a), self.eval(b)).unwrap(),
            other => panic!("no test uses {other:?}"),
        }
    }
}

fn run(body: &Block, seed: u64) -> Run {
    let mut ops = Vec::new();
    flatten(body, &mut ops);
    let marks: FxHashMap<&Label, usize> = (ops.iter().enumerate())
        .filter_map(|(at, op)| if let Op::Mark(label) = op { Some((label, at)) } else { None })
        .collect();
    let mut machine = Machine { vars: BTreeMap::new(), coin: Rng::with_seed(seed) };
    let (mut run, mut counts, mut next) = (Run::default(), vec![0; ops.len()], 0);
    for _ in 0..20_000 {
        let Some(op) = ops.get(next).filter(|_| run.trace.len() < 40) else { break };
        next += 1;
        match op {
            Op::Run(Stmt { kind: StmtKind::Record(tag, _), .. }) => run.trace.push(*tag),
            Op::Run(Stmt { kind: StmtKind::Assign(place, value), .. }) => {
                let value = machine.eval(value);
                machine.vars.insert(place.var.clone(), value);
            }
            Op::Run(_) => break,
            Op::Unless(cond, label) if machine.eval(cond) == 0 => next = marks[label],
            Op::Jump(label) => next = marks[label],
            Op::EnterLoop(id) => counts[*id] = 0,
            Op::StartBody(id) => {
                counts[*id] += 1;
                run.unwind = run.unwind.max(counts[*id]);
            }
            Op::Unless(..) | Op::Mark(_) => {}
        }
    }
    run
}

struct Generator {
    rng: Rng,
    coin: Var,
    labels: Vec<Label>,
    records: u32,
}

impl Generator {
    fn block(&mut self, depth: usize) -> Block {
        (0..self.rng.usize(..=2 * depth + 1)).flat_map(|_| self.stmts(depth)).collect()
    }

    /// Every jump gets its target later.
    fn stmts(&mut self, depth: usize) -> Block {
        let (coin, jump) = (self.coin.get(), goto(&Label::new("later"), None));
        let kind = match self.rng.usize(..if depth == 0 { 12 } else { 18 }) {
            0..5 => {
                let label = Label::new("l");
                self.labels.push(label.clone());
                return vec![place(&label, None), self.record()];
            }
            5..9 => StmtKind::If(coin, vec![jump], Vec::new()),
            9 => jump.kind,
            10 => StmtKind::If(coin, vec![Stmt { kind: StmtKind::Return, span: None }], Vec::new()),
            11 => return vec![self.record()],
            12..15 => StmtKind::If(coin, self.block(depth - 1), self.block(depth - 1)),
            _ => {
                let (head, body) = (self.block(0), self.block(depth - 1));
                StmtKind::Loop(Box::new(Loop { head, cond: coin, body, bound: LoopBound::Open }))
            }
        };
        vec![Stmt { kind, span: None }]
    }

    fn record(&mut self) -> Stmt {
        self.records += 1;
        Stmt { kind: StmtKind::Record(Tag(self.records), true.into()), span: None }
    }
}

fn random_proc(seed: u64) -> Proc {
    let (coin, start) = (Var::local("coin", Type::Bool), Label::new("start"));
    let (rng, labels) = (Rng::with_seed(seed), vec![start.clone()]);
    let mut generator = Generator { rng, coin: coin.clone(), labels, records: 0 };
    let mut body = vec![place(&start, None), generator.record()];
    body.extend(generator.block(3));
    walk_mut(&mut body, &mut |stmt| {
        if let StmtKind::Goto(label) = &mut stmt.kind {
            *label = generator.rng.choice(&generator.labels).unwrap().clone();
        }
    });
    Proc { body, locals: vec![coin], ..Proc::generated("main", Vec::new(), |_| {}) }
}

fn alone(proc: Proc) -> Program {
    Program::new(Vec::new(), vec![proc], ProcId(0))
}

fn structured(proc: &Proc) -> Proc {
    let mut proc = proc.clone();
    structure_jumps(&mut proc).unwrap();
    validate(&alone(proc.clone()), Stage::Source).unwrap();
    proc
}

#[test]
fn random_programs_run_alike() {
    let mut irreducible = 0;
    for seed in 0..1500 {
        let before = random_proc(seed);
        let after = structured(&before);
        irreducible += usize::from(after.locals.len() > before.locals.len());
        for coin in 0..4 {
            assert_eq!(run(&before.body, coin).trace, run(&after.body, coin).trace, "seed {seed}");
        }
    }
    assert!(irreducible > 500, "only {irreducible} programs jump into a loop");
}

#[test]
fn structured_code_is_left_alone() {
    for seed in 0..200 {
        let once = structured(&random_proc(seed));
        assert_eq!(
            text::print(&alone(structured(&once))),
            text::print(&alone(once)),
            "seed {seed}"
        );
    }
}

#[test]
fn a_simple_loop_needs_a_bound_of_its_number_of_runs() {
    let (top, i) = (Label::new("top"), Var::local("i", Type::Int));
    let proc = Proc::generated("main", Vec::new(), |b| {
        b.declare(i.clone());
        b.clear(&i);
        b.label(&top);
        b.record(Tag(0), true);
        b.increment(&i);
        b.when(i.get().below(Expr::constant(3, &Type::Int)), |b| b.goto(&top));
    });
    let run = run(&structured(&proc).body, 0);
    assert_eq!((run.trace.len(), run.unwind), (3, 3));
}

#[test]
fn a_jump_from_one_branch_to_the_other_makes_no_loop() {
    let other = Label::new("other");
    let proc = Proc::generated("main", Vec::new(), |b| {
        let coin = b.choose("coin", Type::Bool);
        b.branch(&coin, |b| b.goto(&other), |b| b.label(&other));
    });
    walk(&structured(&proc).body, &mut |stmt| assert!(!matches!(stmt.kind, StmtKind::Loop(_))));
}
