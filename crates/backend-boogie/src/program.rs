//! Prints the file: its header, its declarations and its entry point.

use pretty::{Arena, DocAllocator};
use seqc_ir::{
    Diagnostic, Expr, Proc, ProcId, Program, Sources, Stage, Stmt, StmtKind, Type, Var, VarSet,
    validate, walk,
};
use seqc_verifier::header_comment;

use crate::bounds::Bounds;
use crate::commands::{Dialect, command_within};
use crate::helpers::{CURSOR, FIRST, START_TAG};
use crate::layout::{Doc, Docs, INDENT, Printer, commas, render};
use crate::names::type_name;

/// A layout is much larger than its text, so a long body is rendered this many statements at a time.
const STATEMENTS_PER_LAYOUT: usize = 256;

/// The Boogie text of a sequential program.
///
/// Its first comment holds the lines of `header`, then a line `run: COMMAND` for each
/// [`Dialect`]. Boogie can express every program of [`Stage::Sequential`], so the only
/// error is that `program` is not one.
pub fn emit(program: &Program, sources: &Sources, header: &[String]) -> Result<String, Diagnostic> {
    validate(program, Stage::Sequential)
        .map_err(|invalid| Diagnostic::error(invalid.to_string()))?;
    let bounds = Bounds::new(program);
    let mut printer = Printer::new(program, sources);

    let dialects = [Dialect::Boogie3, Dialect::Boogie2, Dialect::Corral];
    let mut out = header_comment(header, &dialects.map(|it| command_within(&bounds, it)));
    crate::theory::declare(&program.theory, sources, &mut out);
    let is_variable = |var: &&Var| !program.theory.symbols.contains_key(var);
    if !program.globals.is_empty() {
        out.push('\n');
    }
    for global in program.globals.iter().filter(is_variable) {
        out.extend(["var ", printer.names.var(global), ": ", &type_name(global.ty()), ";\n"]);
    }

    let written = bounds
        .graph
        .union(|id| program[id].globals_written().iter().filter(is_variable).cloned().collect());
    let is_record = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Record(..));
    let records =
        bounds.graph.reaches(|id| program[id].body.iter().any(|stmt| stmt.any(&is_record)));
    for &id in &bounds.reached {
        let effects = Effects { written: &written[id.0], records: records[id.0] };
        printer.proc(id, &program[id], bounds.inline_depth(id), effects, &mut out);
    }
    let effects = Effects { written: &written[program.main.0], records: true };
    render(printer.entry(&Arena::new(), program, effects), &mut out);
    printer.helpers.declare(&mut out);
    Ok(out)
}

/// What a procedure changes, through its callees too.
struct Effects<'a> {
    written: &'a VarSet,
    records: bool,
}

impl Printer<'_> {
    fn proc(&mut self, id: ProcId, proc: &Proc, depth: u64, effects: Effects, out: &mut String) {
        self.enter_proc();
        render(self.opening(&Arena::new(), id, proc, depth, effects), out);
        for statements in proc.body.chunks(STATEMENTS_PER_LAYOUT) {
            render(self.block(&Arena::new(), statements), out);
        }
        out.push_str("\n}\n");
    }

    /// All of a procedure up to its first statement.
    fn opening<'a>(
        &mut self,
        d: Docs<'a>,
        id: ProcId,
        proc: &Proc,
        depth: u64,
        effects: Effects,
    ) -> Doc<'a> {
        let mut assigned = VarSet::new();
        walk(&proc.body, &mut |stmt| assigned.extend(stmt.written().iter().cloned()));

        // Boogie's parameters are constants, so one that is assigned becomes a local with a copy.
        let (mut params, mut copied, mut copies) = (Vec::new(), Vec::new(), d.nil());
        for param in &proc.params {
            if assigned.contains(param) {
                let argument = self.names.argument(param);
                params.push(d.text(format!("{argument}: {}", type_name(param.ty()))));
                copied.push(param);
                copies += d.hardline() + self.var(d, param) + " := " + argument + ";";
            } else {
                params.push(self.binding(d, param));
            }
        }

        let attributes = self.attributes(proc.span);
        let mut signature =
            d.text(format!("procedure {{:inline {depth}}} {attributes}{}", self.names.proc(id)));
        signature += commas(d, params).parens();
        if !proc.results.is_empty() {
            let results = commas(d, proc.results.iter().map(|result| self.binding(d, result)));
            signature += d.text(" returns ") + results.parens();
        }
        signature += self.source_line(d, proc.span) + self.modifies(d, effects);
        let locals = self.locals(d, copied.into_iter().chain(&proc.locals));
        d.hardline() + signature + d.hardline() + "{" + (locals + copies).nest(INDENT)
    }

    /// The one procedure that is verified. `main` cannot be it, since it may be called and so be inlined.
    fn entry<'a>(&mut self, d: Docs<'a>, program: &Program, effects: Effects) -> Doc<'a> {
        self.enter_proc();
        let results = &program[program.main].results;
        let call =
            StmtKind::Call { proc: program.main, args: Vec::new(), results: results.clone() };
        let start = self.locals(d, results)
            + d.hardline()
            + format!("{CURSOR} := {FIRST};")
            + d.hardline()
            + self.record(d, START_TAG, &Expr::zero(&Type::Int));
        let body = start.nest(INDENT) + self.block(d, &[Stmt { kind: call, span: None }]);
        let signature = d.text("procedure {:entrypoint} seqc.entry()") + self.modifies(d, effects);
        d.hardline() + signature + d.hardline() + "{" + body + d.hardline() + "}" + d.hardline()
    }

    fn locals<'a, 'v>(&mut self, d: Docs<'a>, vars: impl IntoIterator<Item = &'v Var>) -> Doc<'a> {
        d.concat(vars.into_iter().map(|var| d.hardline() + "var " + self.binding(d, var) + ";"))
    }

    fn modifies<'a>(&mut self, d: Docs<'a>, effects: Effects) -> Doc<'a> {
        if effects.written.is_empty() && !effects.records {
            return d.nil();
        }
        let written = effects.written.iter().map(|global| self.var(d, global));
        let list = commas(d, written.chain(effects.records.then(|| d.text(CURSOR))));
        (d.hardline() + "modifies " + list + ";").nest(INDENT)
    }
}
