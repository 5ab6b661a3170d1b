//! The text of every program that a front end makes parses back to the same program.
//!
//! Each source of the other tests also comes by here.

use std::fmt::Write as _;
use std::path::Path;
use std::{fs, mem};

use indexmap::IndexSet;
use seqc_frontend::{compile_boogie, compile_cp};
use seqc_ir::{
    Expr, ExprKind, Program, Sources, Stage, StmtKind, Theory, Var, text, validate, walk,
};

pub fn check(program: &Program) {
    let printed = text::print(program);
    let parsed = text::parse(&printed).unwrap_or_else(|error| panic!("{error}"));
    validate(&parsed, Stage::Source).unwrap();
    assert_eq!(text::print(&parsed), printed);
    assert_eq!(Outline::of(&parsed), Outline::of(program), "{printed}");
}

/// A program without its names and spans, made without the printer.
#[derive(Default)]
struct Outline {
    text: String,
    vars: IndexSet<Var>,
    labels: IndexSet<seqc_ir::Label>,
}

impl Outline {
    fn of(program: &Program) -> String {
        let mut it = Outline::default();
        it.vars(program.globals.iter().chain(&program.atomic_depth));
        it.note((program.main, program.setup, program.monitor, program.max_active));
        let Theory { symbols, unstated, declarations, mentions, .. } = &*program.theory;
        it.note((program.globals.iter().map(|var| symbols.get(var)).collect::<Vec<_>>(), unstated));
        it.note((declarations, mentions));
        it.vars(program.contracts.guarded.iter().flat_map(|each| [&each.var, &each.mutex]));
        for (id, proc) in program.proc_ids().zip(&program.procs) {
            it.note((proc.origin, proc.params.len(), proc.results.len()));
            it.vars(proc.vars());
            let contract = program.contracts.of.get(&id).cloned().unwrap_or_default();
            it.note((contract.checker, contract.relies.len()));
            for relation in contract.relies.iter().chain(&contract.step) {
                it.vars(relation.olds.iter().flat_map(|(old, global)| [old, global]));
                it.expr(&relation.cond);
            }
            walk(&proc.body, &mut |stmt| {
                it.note((
                    mem::discriminant(&stmt.kind),
                    Vec::from_iter(stmt.blocks().map(Vec::len)),
                ));
                it.vars(stmt.written());
                stmt.exprs().for_each(|expr| it.expr(expr));
                match &stmt.kind {
                    StmtKind::Havoc(_, range) => it.note(range),
                    StmtKind::Assert(_, claim) => it.note(claim),
                    StmtKind::Loop(repeat) => it.note(repeat.bound),
                    StmtKind::Call { proc, .. } | StmtKind::Post { proc, .. } => it.note(proc),
                    StmtKind::Label(label) | StmtKind::Goto(label) => {
                        let (number, _) = it.labels.insert_full(label.clone());
                        it.note(number);
                    }
                    _ => {}
                }
            });
        }
        it.text
    }

    fn note(&mut self, what: impl std::fmt::Debug) {
        writeln!(self.text, "{what:?}").unwrap();
    }

    fn vars<'a>(&mut self, vars: impl IntoIterator<Item = &'a Var>) {
        for var in vars {
            let (number, _) = self.vars.insert_full(var.clone());
            self.note((number, var.ty(), var.scope(), var.origin()));
        }
    }

    fn expr(&mut self, expr: &Expr) {
        self.note((mem::discriminant(expr.kind()), expr.ty()));
        let outer = self.vars.len();
        match expr.kind() {
            ExprKind::Const(value) => self.note(value),
            ExprKind::Var(var) => return self.vars([var]),
            ExprKind::Unary(op, _) => self.note(op),
            ExprKind::Binary(op, ..) => self.note(op),
            ExprKind::Forall(vars, _) => self.vars(vars),
            ExprKind::Checked(_, guard, _) => self.note(guard),
            _ => {}
        }
        expr.operands().for_each(|operand| self.expr(operand));
        self.vars.truncate(outer);
    }
}

/// Checks each program below `path` that compiles, and counts them.
fn check_files(path: &Path) -> usize {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| check_files(&entry.unwrap().path())).sum();
    }
    let Some(ending @ ("cp" | "bpl")) = path.extension().and_then(|it| it.to_str()) else {
        return 0;
    };
    let mut sources = Sources::default();
    let file = sources.add("in", &fs::read_to_string(path).unwrap());
    let compiled = match ending {
        "cp" => compile_cp(&sources, file, "main"),
        _ => compile_boogie(&mut sources, file, None, false),
    };
    compiled.source.inspect(|source| check(&source.program)).into_iter().count()
}

#[test]
fn the_programs_of_the_repository() {
    for folder in ["../../testsuite", "../../examples", "../backend-boogie/tests/programs"] {
        assert_ne!(check_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)), 0, "{folder}");
    }
}

#[test]
fn threads_and_contracts_in_boogie() {
    let source = "
        var {:thread_local} own: bv8; var #m.x: [int, int]bool;
        procedure corral_getThreadID() returns (id: int);
        procedure corral_atomic_begin(); procedure corral_atomic_end();
        procedure any(n: int) returns (r: int); requires n > 0; modifies #m.x; ensures #m.x == old(#m.x);
        procedure main() { var lock, self: int;
          call self := corral_getThreadID(); async call main();
          call corral_atomic_begin(); call lock := any(self div lock); call corral_atomic_end();
          top: while (*) invariant (exists k: int :: #m.x[k, -1]); { goto top, out; }
          if (own[4:0] ++ own[8:4] == 3bv8) { havoc own; } else if (*) { return; } else { out: yield; }
        }";
    let mut sources = Sources::default();
    let file = sources.add("in.bpl", source);
    let compiled = compile_boogie(&mut sources, file, None, false);
    check(&compiled.source.unwrap_or_else(|| panic!("{:?}", compiled.diagnostics)).program);
}
