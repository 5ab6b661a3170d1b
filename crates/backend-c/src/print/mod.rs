//! Prints a program as one C file.

mod code;
mod expr;
mod function;
mod prelude;
mod stmt;

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use seqc_ir::{CallGraph, Diagnostic, Edges, Program, Sources, StmtKind, Var, comment_text, walk};
use seqc_verifier::header_comment;

use self::function::{Cursor, Writer};
use self::prelude::Prelude;
use crate::command;
use crate::fills::MixedFills;
use crate::lower::{Function, Lowering};
use crate::names::Names;

/// A sequential `program` as a C file that stands alone.
///
/// Its first comment holds the lines of `header`, then the [`command`]. Executions in which an `int` does
/// not fit `int_bits` bits, from 2 to 64, are cut.
///
/// # Errors
///
/// If an axiom is unstated, or a procedure that can run has a quantifier or does to a map what CBMC cannot
/// model exactly.
pub fn emit(
    program: &Program,
    sources: &Sources,
    header: &[String],
    int_bits: u8,
) -> Result<String, Diagnostic> {
    if let Some(&axiom) = program.theory.unstated.first() {
        let help = "use `--emit boogie` or `--verifier boogie`";
        return Err(Diagnostic::error("C cannot express this").at(axiom).help(help));
    }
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

        let (names, prelude, cursor) = (&names, &mut prelude, Cursor::default());
        let writer = Writer { names, prelude, sources, files: &files, function: &function, cursor };
        definitions += &writer.write(id, &locals, &mut prototypes);
    }

    let globals: String =
        globals.iter().map(|var| prelude.declaration(var.ty(), names.var(var)) + ";\n").collect();
    let comment = header_comment(header, &[command(program)]);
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
    let vars = mentioned.into_iter().sorted_unstable().collect_vec();
    names.enter(&vars, targets.into_iter());
    let params: FxHashSet<&Var> = function.params.iter().collect();
    vars.into_iter().filter(|var| !params.contains(var)).partition(|var| var.is_global())
}
