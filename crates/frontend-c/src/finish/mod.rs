//! Completes the procedures, once all of them are known.

mod child;
mod focus;
mod markers;
mod sections;
mod unwinding;

use std::mem;

use rustc_hash::FxHashSet;
use seqc_c_memory::{Memory, Storage};
use seqc_frontend::{prepend_live_havocs, structure_jumps};
use seqc_ir::{
    Block, Builder, Diagnostic, Label, Origin, Proc, ProcId, Program, Scope, Stmt, StmtKind,
    Structure, Type, Var, walk_mut,
};

pub use focus::Trial;
pub use markers::{is_marker, marker};
use sections::Sections;
use unwinding::Unwinding;

/// The first procedure to be reserved.
pub const MAIN: ProcId = ProcId(0);

/// The procedures so far, and the variables by which they cooperate.
pub struct Procedures {
    /// By [`ProcId`]; `None` while it is only reserved.
    drafts: Vec<Option<Draft>>,
    pub sections: Sections,
    pub unwinding: Unwinding,
    /// The columns of the models' tables.
    pub columns: Vec<Var>,
    /// The `finish` blocks of OpenMP as tasks.
    pub structure: Structure,
    /// In an MPI program, its [`Program::timing`].
    pub timing: Option<Var>,
    /// Set in the child of a `fork`, if there is one.
    is_child: Option<Var>,
}

/// The code that runs before the user's.
#[derive(Default)]
pub struct Startup {
    /// Initialises static storage, once.
    pub statics: Builder,
    /// Initialises thread-local storage, in each thread.
    pub thread_locals: Builder,
    /// The cuts for what has to happen before `main` and is not modelled.
    pub cuts: Builder,
}

impl Startup {
    /// What initialises an object.
    pub fn of(&mut self, storage: Storage) -> &mut Builder {
        if storage == Storage::ThreadLocal { &mut self.thread_locals } else { &mut self.statics }
    }
}

/// A procedure whose jumps may go anywhere.
pub struct Draft {
    pub proc: Proc,
    /// Runs before the body.
    pub prologue: Block,
    /// Runs after the body, however that ends.
    pub epilogue: Block,
    /// Runs when the body unwinds, and may jump back into it.
    pub landings: Block,
    /// For each local that may be read before it is assigned, the statement that gives it a first value.
    pub first_values: Block,
    /// What it calls. `None` is a call through a pointer.
    pub callees: Vec<Option<ProcId>>,
    /// Whether its own statements may start to unwind.
    pub unwinds: bool,
    /// Whether a thread starts in it.
    pub starts_thread: bool,
}

impl Procedures {
    pub fn new(pointer: Type) -> Procedures {
        let unwinding = Unwinding::new(pointer);
        Procedures {
            drafts: Vec::new(),
            sections: Sections::default(),
            unwinding,
            columns: Vec::new(),
            structure: Structure::default(),
            timing: None,
            is_child: None,
        }
    }

    /// A procedure that can be called before it is defined.
    pub fn reserve(&mut self) -> ProcId {
        self.drafts.push(None);
        ProcId(self.drafts.len() - 1)
    }

    pub fn define(&mut self, proc: ProcId, draft: Draft) {
        self.drafts[proc.0] = Some(draft);
    }

    pub fn add(&mut self, draft: Draft) -> ProcId {
        self.drafts.push(Some(draft));
        ProcId(self.drafts.len() - 1)
    }

    pub fn main(&mut self) -> &mut Draft {
        self.drafts[MAIN.0].as_mut().expect("`main` is defined first")
    }

    pub fn become_child(&mut self, b: &mut Builder) {
        let new = || Var::new("is_child", Type::Bool, Scope::Task, Origin::Generated);
        b.push(self.sections.boundary(true));
        b.assign(&*self.is_child.get_or_insert_with(new), true);
    }

    /// All that are reserved must be defined, here and in [`Procedures::assemble`].
    pub fn may_unwind(&self, proc: ProcId) -> bool {
        self.unwinding.exits(&Vec::from_iter(self.drafts.iter().flatten())).contains(&Some(proc))
    }

    pub fn assemble(
        self,
        startup: Startup,
        mut memory: Memory,
        trial: Option<Trial>,
    ) -> Result<Program, Diagnostic> {
        let mut drafts: Vec<Draft> = self.drafts.into_iter().flatten().collect();
        let mut globals = self.unwinding.prune(&mut drafts);
        let atomic_depth = self.sections.resolve(&mut drafts);
        let (timing, columns, mut structure) = (self.timing, self.columns, self.structure);
        let is_table = |var: &&Var| var.scope() == Scope::Global && !structure.state.contains(var);
        structure.library_state = columns.iter().filter(is_table).cloned().collect();
        globals.extend([&atomic_depth, &self.is_child, &timing].into_iter().flatten().cloned());
        globals.extend(columns);
        drafts[MAIN.0].prologue.splice(..0, startup.cuts.finish().0);
        let generated = |name, code| Proc::generated(name, Vec::new(), |b| append(b, code));
        let thread_setup = generated("thread_locals", startup.thread_locals);
        let thread_setup = Some(thread_setup).filter(|proc| !proc.body.is_empty());
        let proc = ProcId(drafts.len());
        for draft in drafts.iter_mut().filter(|it| it.starts_thread && thread_setup.is_some()) {
            let call = StmtKind::Call { proc, args: Vec::new(), results: Vec::new() };
            draft.prologue.push(Stmt { kind: call, span: draft.proc.span });
        }
        let procs = drafts.into_iter().map(Draft::complete).chain(thread_setup.map(Ok));
        let procs = procs.collect::<Result<_, _>>()?;
        let mut program =
            Program { atomic_depth, timing, structure, ..Program::new(globals, procs, MAIN) };
        program.setup = Some(program.add_proc(generated("setup", startup.statics)));
        markers::insert(&mut program);
        let finish = |mut program: Program| {
            self.is_child.iter().for_each(|is_child| child::run_alone(&mut program, is_child));
            program.procs.iter_mut().for_each(|proc| markers::hoist(&mut proc.body));
            program
        };
        Ok(match trial {
            Some(trial) => focus::resolve(&mut memory, program, trial, finish),
            None => finish(memory.resolve(program)),
        })
    }
}

/// Moves the statements and locals of `from` to the end of `to`.
pub fn append(to: &mut Builder, from: Builder) {
    let (block, locals) = from.finish();
    to.keep_all(block);
    locals.into_iter().for_each(|local| _ = to.declare(local));
}

impl Draft {
    fn complete(self) -> Result<Proc, Diagnostic> {
        let Draft { mut proc, prologue, epilogue, first_values, .. } = self;
        let mut body = mem::take(&mut proc.body);
        body.pop_if(|last| matches!(last.kind, StmtKind::Return));
        if let Some(first) = epilogue.first() {
            let end = Label::new("end");
            walk_mut(&mut body, &mut |stmt| {
                if matches!(stmt.kind, StmtKind::Return) {
                    stmt.kind = StmtKind::Goto(end.clone());
                }
            });
            body.push(Stmt { kind: StmtKind::Label(end), span: first.span });
        }
        proc.body = prologue.into_iter().chain(body).chain(epilogue).collect();
        drop_unread_choices(&mut proc);
        structure_jumps(&mut proc)?;
        prepend_live_havocs(&mut proc, first_values);
        Ok(proc)
    }
}

/// Most calls ignore what the library returns, and each choice would be one more for a search to try.
fn drop_unread_choices(proc: &mut Proc) {
    let mut read: FxHashSet<Var> = proc.results.iter().cloned().collect();
    let exprs = proc.stmts().flat_map(Stmt::exprs);
    exprs.for_each(|expr| expr.visit_vars(&mut |var| _ = read.insert(var.clone())));
    proc.rewrite(|b, stmt| {
        if !matches!(&stmt.kind, StmtKind::Havoc(var, _) if !read.contains(var)) {
            b.keep(stmt);
        }
    });
}
