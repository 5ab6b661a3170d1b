//! Round-robin scheduling that visits only reachable states (after Inverso, Tomasco, Fischer, La Torre and
//! Parlato, CAV 2014).
//!
//! Each task of the unrolled program is a procedure that is called once in each round. It skips to where it
//! stopped, runs on for a while, and skips the rest. Instead of a program counter there is one flag for each
//! switch point, so that the control flow of all rounds is a circuit of Booleans.

use std::mem;

use rustc_hash::FxHashMap;
use seqc_ir::{
    Block, Builder, Expr, Label, Proc, ProcId, Program, Scope, Span, Stmt, StmtKind, Type, Var,
    walk, walk_mut,
};

use super::{BoundKind, Scheme};
use crate::analysis::switches::needed_switches;
use crate::legend::{POSTS, RESUMES, TASK};
use crate::lower::unroll::task_number;

pub const SCHEME: Scheme =
    Scheme { unrolls: true, ..Scheme::new("lazy", BoundKind::Rounds, translate) };

/// Straight code with one way in.
struct Stretch {
    entry: Entry,
    body: Block,
}

enum Entry {
    /// The start of the task.
    Start,
    /// A `yield`.
    Switch(Option<Span>),
    /// A label that an earlier stretch jumps to.
    Label(Label),
}

/// How a post hands over to its task.
struct Launch {
    posted: Var,
    params: Vec<Var>,
}

struct Encoding<'a> {
    numbers: &'a Type,
    round: Var,
    launches: Vec<Launch>,
}

fn translate(mut program: Program, rounds: u32, numbers: &Type) -> Program {
    let round = program.add_global("round", Type::Index(rounds));
    let order = task_order(&program);
    pass_needless_switches(&mut program, &order, &round);
    let mut launches = Vec::new();
    let mut stretches = Vec::new();
    for id in program.proc_ids() {
        let mut own = split(mem::take(&mut program[id].body));
        let params = keep_between_rounds(&mut program, id, &mut own);
        let posted = program.add_global(format!("{}_posted", program[id].name), Type::Bool);
        launches.push(Launch { posted, params });
        stretches.push(own);
    }

    let encoding = Encoding { numbers, round, launches };
    let mut flags: Vec<Var> =
        encoding.launches.iter().map(|launch| launch.posted.clone()).collect();
    for (id, own) in program.proc_ids().zip(stretches) {
        flags.extend(encoding.task(&mut program, id, own));
    }

    let main = Proc::generated("main", vec![], |b| {
        flags.iter().for_each(|flag| b.clear(flag));
        b.assign(&encoding.launches[program.main.0].posted, true);
        for round in 0..rounds {
            b.assign(&encoding.round, Expr::constant(round, encoding.round.ty()));
            order.iter().for_each(|&task| b.call(task, vec![]));
        }
    });
    program.main = program.add_proc(main);
    program.max_active = Some(1);
    program
}

fn task_order(program: &Program) -> Vec<ProcId> {
    let (mut order, mut pending) = (Vec::new(), vec![program.main]);
    while let Some(task) = pending.pop() {
        order.push(task);
        // Siblings are numbered in the order of their posts.
        pending.extend(program[task].posted().into_iter().rev());
    }
    order
}

/// Where stopping gains nothing, a task just starts its next segment.
fn pass_needless_switches(program: &mut Program, order: &[ProcId], round: &Var) {
    for (task, needed) in order.iter().zip(needed_switches(program, order)) {
        let mut needed = needed.into_iter();
        walk_mut(&mut program[*task].body, &mut |stmt| {
            if stmt.is_switch_point() && needed.next() == Some(false) {
                stmt.kind = StmtKind::Record(RESUMES, round.get());
            }
        });
    }
}

impl Encoding<'_> {
    /// Builds one turn of a task, and returns the flags of its switch points.
    fn task(&self, program: &mut Program, id: ProcId, stretches: Vec<Stretch>) -> Vec<Var> {
        let mut flags = Vec::new();
        let mut b = Builder::default();
        let running = b.save("running", false);
        let mut jumped: FxHashMap<Label, Var> = FxHashMap::default();
        for stretch in &stretches {
            if let Entry::Label(label) = &stretch.entry {
                jumped.insert(label.clone(), b.save(format!("to_{}", label.name()), false));
            }
        }
        b.record(TASK, task_number(id, self.numbers));

        for Stretch { entry, body } in stretches {
            let waiting = match entry {
                Entry::Start => Some(self.launches[id.0].posted.clone()),
                Entry::Switch(span) => {
                    b.span = span;
                    let name = format!("{}_at_{}", program[id].name, flags.len() + 1);
                    let waiting = program.add_global(name, Type::Bool);
                    b.assign(&waiting, waiting.get().or(&running));
                    flags.push(waiting.clone());
                    Some(waiting)
                }
                Entry::Label(label) => {
                    b.assign(&running, running.get().or(&jumped[&label]));
                    None
                }
            };
            match &waiting {
                // Nothing could run if the first task did not start at once.
                Some(start) if id == program.main && flags.is_empty() => b.assign(&running, start),
                Some(waiting) => {
                    b.havoc(&running);
                    b.assign(&running, running.get().and(waiting));
                }
                None => {}
            }
            b.when(&running, |b| {
                if let Some(waiting) = &waiting {
                    b.clear(waiting);
                    b.record(RESUMES, &self.round);
                }
                self.stretch(b, body, &running, &jumped);
            });
        }

        let (body, locals) = b.finish();
        program[id].body = body;
        program[id].locals.extend(locals);
        flags
    }

    fn stretch(&self, b: &mut Builder, body: Block, running: &Var, jumped: &FxHashMap<Label, Var>) {
        let mut end = None;
        b.rewrite(body, &mut |b, stmt| match stmt.kind {
            StmtKind::Goto(label) if jumped.contains_key(&label) => {
                b.assign(&jumped[&label], true);
                b.clear(running);
                b.goto(end.get_or_insert_with(|| Label::new("skip")));
            }
            StmtKind::Post { proc, args, .. } => {
                let Launch { posted, params } = &self.launches[proc.0];
                params.iter().zip(args).for_each(|(param, arg)| b.assign(param, arg));
                b.assign(posted, true);
                b.record(POSTS, task_number(proc, self.numbers));
            }
            _ => b.keep(stmt),
        });
        end.iter().for_each(|end| b.label(end));
    }
}

/// Cuts a task at each switch point, and at each label that a jump reaches across such a cut.
fn split(body: Block) -> Vec<Stretch> {
    let mut stretches = vec![Stretch { entry: Entry::Start, body: Vec::new() }];
    let mut first_jump: FxHashMap<Label, usize> = FxHashMap::default();
    let mut b = Builder::default();
    hoist_yields(&mut b, body);
    for stmt in b.finish().0 {
        let current = stretches.len() - 1;
        match stmt.kind {
            StmtKind::Yield => {
                stretches.push(Stretch { entry: Entry::Switch(stmt.span), body: Vec::new() })
            }
            StmtKind::Label(label)
                if first_jump.get(&label).is_some_and(|&from| from < current) =>
            {
                stretches.push(Stretch { entry: Entry::Label(label), body: Vec::new() });
            }
            _ => {
                walk(std::slice::from_ref(&stmt), &mut |nested| {
                    if let StmtKind::Goto(label) = &nested.kind {
                        first_jump.entry(label.clone()).or_insert(current);
                    }
                });
                stretches[current].body.push(stmt);
            }
        }
    }
    stretches
}

/// Turns each `if` that holds a switch point into jumps.
fn hoist_yields(b: &mut Builder, block: Block) {
    for stmt in block {
        let yields = stmt.any(&Stmt::is_switch_point);
        match stmt.kind {
            StmtKind::If(cond, then, otherwise) if yields => {
                let (skip, join) = (Label::new("else"), Label::new("fi"));
                b.span = stmt.span;
                b.when(!cond, |b| b.goto(if otherwise.is_empty() { &join } else { &skip }));
                hoist_yields(b, then);
                if !otherwise.is_empty() {
                    b.span = None;
                    b.goto(&join);
                    b.label(&skip);
                    hoist_yields(b, otherwise);
                }
                b.label(&join);
            }
            _ => b.keep(stmt),
        }
    }
}

/// Makes globals of a task's parameters, which it returns, and of the locals that it uses on both sides of a
/// switch point.
fn keep_between_rounds(program: &mut Program, id: ProcId, stretches: &mut [Stretch]) -> Vec<Var> {
    // For each variable, how many switch points come before its first and its last use.
    let mut uses: FxHashMap<Var, (usize, usize)> = FxHashMap::default();
    let mut switches = 0;
    for stretch in stretches.iter() {
        switches += usize::from(matches!(stretch.entry, Entry::Switch(_)));
        let mut note =
            |var: &Var| uses.entry(var.clone()).or_insert((switches, switches)).1 = switches;
        walk(&stretch.body, &mut |stmt| {
            stmt.written().iter().for_each(&mut note);
            stmt.exprs().for_each(|expr| expr.visit_vars(&mut note));
        });
    }
    let params = mem::take(&mut program[id].params);
    let (lasting, brief): (Vec<Var>, Vec<Var>) = mem::take(&mut program[id].locals)
        .into_iter()
        .partition(|local| uses.get(local).is_some_and(|(first, last)| first < last));
    program[id].locals = brief;

    let mut globals = FxHashMap::default();
    for local in params.iter().chain(&lasting) {
        let name = format!("{}_{}", program[id].name, local.name());
        let global = Var::new(name, local.ty().clone(), Scope::Global, local.origin());
        program.globals.push(global.clone());
        globals.insert(local, global);
    }
    for stretch in stretches {
        walk_mut(&mut stretch.body, &mut |stmt| stmt.rename(&mut |var| globals.get(var).cloned()));
    }
    params.iter().map(|param| globals[param].clone()).collect()
}
