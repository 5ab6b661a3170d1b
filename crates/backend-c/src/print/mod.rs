//! Prints a program as one C file.

mod code;
mod expr;
mod prelude;
mod stmt;

use std::collections::BTreeSet;

use pretty::{Arena, DocAllocator};
use rustc_hash::FxHashSet;
use seqc_ir::{
    CallGraph, Diagnostic, Edges, FileId, ProcId, Program, Sources, StmtKind, Var, comment_text,
    walk,
};

use self::code::{Doc, INDENT, WIDTH};
use self::prelude::Prelude;
use crate::commands;
use crate::fills::MixedFills;
use crate::layout::is_table;
use crate::lower::{Function, Lowering};
use crate::names::Names;

/// A sequential `program` as a C file that stands alone.
///
/// Its first comment holds the lines of `header`, then the [`commands`]. Executions in which an `int` does
/// not fit `int_bits` bits, from 2 to 64, are cut.
///
/// # Errors
///
/// If a procedure that can run has a quantifier, or does to a map what CBMC cannot model exactly.
pub fn emit(
    program: &Program,
    sources: &Sources,
    header: &[String],
    int_bits: u8,
) -> Result<String, Diagnostic> {
    let fills = MixedFills::find(program);
    let mut lowering = Lowering::new(program, &fills, int_bits);
    let mut prelude = Prelude::new(&fills, int_bits);
    let mut names = Names::new(program);
    let files: Vec<String> = sources.files().iter().map(|file| comment_text(file.name())).collect();
    let reachable = CallGraph::new(program, Edges::Calls).reachable([program.main]);

    let mut globals = BTreeSet::new();
    let (mut prototypes, mut definitions) = (String::new(), String::new());
    for id in program.proc_ids().filter(|id| reachable[id.0]) {
        let function = lowering.function(&program[id])?;
        let (own_globals, locals) = name_function(&mut names, &function);
        globals.extend(own_globals.into_iter().cloned());

        let arena = Arena::new();
        let mut printer = Printer {
            arena: &arena,
            names: &names,
            prelude: &mut prelude,
            sources,
            files: &files,
            result: function.result.as_ref(),
            last_line: None,
        };
        let signature = printer.signature(id, &function);
        render(signature.clone().append(";").append(arena.hardline()), &mut prototypes);
        render(printer.definition(signature, &locals, &function), &mut definitions);
    }

    let globals: String =
        globals.iter().map(|var| prelude.declaration(var.ty(), names.var(var)) + ";\n").collect();
    let run = commands(program).into_iter().map(|run| format!("run: {}", run.words.join(" ")));
    let comment: String = header
        .iter()
        .cloned()
        .chain(run)
        .map(|line| format!("// {}\n", comment_text(&line)))
        .collect();
    let main = format!("int main(void) {{\n  {}();\n  return 0;\n}}\n", names.proc(program.main));
    let sections = [comment, prelude.finish(), globals, prototypes, definitions + &main];
    Ok(sections.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// Names what `function` mentions, and gives the globals and the locals other than parameters.
fn name_function<'f>(names: &mut Names, function: &'f Function) -> (Vec<&'f Var>, Vec<&'f Var>) {
    let mut mentioned: FxHashSet<&Var> = function.params.iter().chain(&function.result).collect();
    let mut targets = BTreeSet::new();
    walk(&function.body, &mut |stmt| {
        mentioned.extend(stmt.written());
        stmt.exprs().for_each(|expr| expr.visit_vars(&mut |var| _ = mentioned.insert(var)));
        if let StmtKind::Goto(label) = &stmt.kind {
            targets.insert(label);
        }
    });
    let mut vars: Vec<&Var> = mentioned.into_iter().collect();
    vars.sort_unstable();
    names.enter(&vars, targets.into_iter());
    let params: FxHashSet<&Var> = function.params.iter().collect();
    vars.into_iter().filter(|var| !params.contains(var)).partition(|var| var.is_global())
}

fn render(doc: Doc<'_>, out: &mut String) {
    doc.render_fmt(WIDTH, out).expect("writing to a string cannot fail");
}

/// Builds the document of one lowered function.
struct Printer<'a, 'p> {
    arena: &'a Arena<'a>,
    names: &'a Names,
    prelude: &'a mut Prelude<'p>,
    sources: &'a Sources,
    /// The name of each file, fit for a comment.
    files: &'a [String],
    result: Option<&'a Var>,
    /// The source line that the last comment named.
    last_line: Option<(FileId, usize)>,
}

impl<'a> Printer<'a, '_> {
    fn signature(&mut self, id: ProcId, function: &Function) -> Doc<'a> {
        let result = self.result.map_or("void".to_owned(), |var| self.prelude.c_type(var.ty()));
        let mut params: Vec<Doc<'a>> =
            function.params.iter().map(|var| self.declare(var)).collect();
        if params.is_empty() {
            params.push(self.arena.text("void"));
        }
        code::call(self.arena.text(format!("static {result} {}", self.names.proc(id))), params).doc
    }

    fn definition(&mut self, signature: Doc<'a>, locals: &[&Var], function: &Function) -> Doc<'a> {
        let mut lines = self.arena.nil();
        for var in locals {
            // The IR may copy a variable that was never set, which in C is undefined.
            let initial = match var.ty() {
                ty if ty.is_scalar() => " = 0;",
                ty if is_table(ty) => ";",
                _ => " = {0};",
            };
            lines = lines.append(self.arena.hardline()).append(self.declare(var)).append(initial);
        }
        let body = lines.append(self.block(&function.body)).nest(INDENT);
        let line = self.arena.hardline();
        signature + " {" + body + line.clone() + "}" + line.clone() + line
    }

    fn declare(&mut self, var: &Var) -> Doc<'a> {
        self.arena.text(self.prelude.declaration(var.ty(), self.names.var(var)))
    }
}
