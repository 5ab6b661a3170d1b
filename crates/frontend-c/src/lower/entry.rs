//! The whole program: its first thread, and then whatever that reaches.

use std::mem;

use lang_c::ast::FunctionDefinition;
use seqc_c_memory::{How, Order, Storage};
use seqc_c_syntax::Unit;
use seqc_ir::{
    Builder, Diagnostic, Origin, Proc, ProcId, Program, Severity, Sources, Span, Stmt, StmtKind,
};

use super::emit::append;
use super::functions::{Interface, Returns, draft};
use super::linking::SymbolId;
use super::values::{Repr, Value};
use super::{Job, Lowerer};
use crate::failure::Result;
use crate::finish::Draft;
use crate::literals::Text;
use crate::types::{CType, Int};
use crate::{COptions, CompiledC};

/// Reported in one run.
const MAX_ERRORS: usize = 20;

const MAIN: ProcId = ProcId(0);

pub fn program(user: &[Unit], library: &Unit, sources: &Sources, options: &COptions) -> CompiledC {
    let mut lowerer = Lowerer::new(user, library, sources, options);
    lowerer.read_file_scopes();
    lowerer.lower_from_entry();
    let program = lowerer.assemble();
    let Lowerer { memory, mut diagnostics, opaque, .. } = lowerer;
    let program = program.map(|program| memory.resolve(program));
    diagnostics.sort_by_key(|diagnostic| diagnostic.labels.first().map(|(span, _)| *span));
    diagnostics.dedup();
    diagnostics.truncate(MAX_ERRORS);
    let mut opaque: Vec<_> =
        opaque.into_iter().map(|(name, span)| (span, name.to_owned())).collect();
    opaque.sort();
    CompiledC { program, diagnostics, opaque }
}

impl<'a> Lowerer<'a> {
    fn lower_from_entry(&mut self) {
        let name = self.options.entry.as_str();
        let mut candidates =
            (0..self.symbols.len()).map(SymbolId).filter(|id| self.symbols[id.0].name == name);
        let entry = candidates.find_map(|id| Some((id, self.user_body(id)?, self.defined_at(id)?)));
        let fault = self.external.get(name).and_then(|id| self.symbols[id.0].fault.clone());
        let (Some((id, (unit, function), span)), None) = (entry, &fault) else {
            return self.diagnostics.push(match fault {
                Some(fault) => Diagnostic::error(fault.message).at(fault.span),
                None => {
                    let defined = (0..self.symbols.len())
                        .filter(|&id| self.defined_at(SymbolId(id)).is_some());
                    let other =
                        seqc_frontend::closest(name, defined.map(|id| self.symbols[id].name));
                    let help = other.map(|other| format!("did you mean `--entry {other}`?"));
                    Diagnostic {
                        help,
                        ..Diagnostic::error(format!("there is no function `{name}` to start in"))
                    }
                }
            });
        };
        self.reserve_proc();
        let frame = self.function_frame(name, unit, function, None);
        let (mut body, end) = self.apart(Some(span), |this| {
            this.in_frame(frame, |this| {
                this.attempt(|this| this.main(id, function, span));
                this.closing_brace(function)
            })
        });
        // Its objects outlive it, since the process ends or the other threads may still use them.
        body.epilogue = Builder::default();
        let main = draft(name, Origin::Source, span, Interface::default(), body);
        self.drafts[MAIN.0] = Some(Draft { starts_thread: true, ..main });
        self.run_jobs();
        self.end_main(end);
    }

    fn main(&mut self, id: SymbolId, function: &'a FunctionDefinition, span: Span) -> Result<()> {
        self.call_named("__seqc_main_begin", Vec::new())?;
        self.run_constructors()?;
        let is_main = self.symbols[id.0].name == "main";
        let mut position = 0..;
        self.definition_parameters(function, &mut |this, name, ty| {
            let arg = match position.next() {
                Some(0) if is_main => Value::number(1, Int::INT),
                Some(1) if is_main => this.string_list("argv", Some("program"), span),
                Some(2) if is_main => this.string_list("envp", None, span),
                _ => this.arbitrary(&ty),
            };
            this.hold_parameter(name, &ty, arg, function)
        })?;
        let ty = CType::void();
        self.frame.returns = Some(Returns { ty, vars: Vec::new(), end: None, values: Vec::new() });
        self.function_body(function);
        Ok(())
    }

    fn run_constructors(&mut self) -> Result<()> {
        let mut constructors = Vec::new();
        for id in (0..self.symbols.len()).map(SymbolId) {
            constructors.extend(self.symbols[id.0].constructor.map(|priority| (priority, id)));
            if self.symbols[id.0].is_destructor
                && let Some(span) = self.defined_at(id)
            {
                self.at(span, |this| this.cut("the attribute `destructor`"));
            }
        }
        constructors.sort_by_key(|(priority, _)| *priority);
        constructors
            .into_iter()
            .try_for_each(|(_, id)| self.call_symbol(id, Vec::new(), &CType::void()).map(drop))
    }

    /// An array of pointers to strings that ends in null.
    fn string_list(&mut self, name: &str, only: Option<&str>, span: Span) -> Value {
        let size = u64::from(self.options.pointer_bits / 8) * (1 + u64::from(only.is_some()));
        let list = self.static_object(name, Storage::Static, Some(size), span);
        if let Some(text) = only {
            let first =
                self.text_object(&format!("*{name}"), &Text::narrow(text), Storage::Static, span);
            let how = How { name: name.into(), atomic: false, order: Order::Relaxed };
            self.memory.store(&mut self.setup, &list.clone().into(), first, &how);
        }
        Value::new(CType::void().pointer(), Repr::Pointer(list.into()))
    }

    fn run_jobs(&mut self) {
        while let Some(job) = self.jobs.pop_front() {
            match job {
                Job::Function(id, proc, span) => self.function_job(id, proc, span),
                Job::Initialiser(id, span) => self.initialiser_job(id, span),
            }
        }
    }

    /// A return from `main` ends the process. If only its thread has exited, the others go on.
    fn end_main(&mut self, span: Span) {
        let drafts: Vec<&Draft> = self.drafts.iter().flatten().collect();
        let may_exit = self.unwinding.exits(drafts.into_iter()).includes(Some(MAIN));
        let mut b = Builder::default();
        b.span = Some(span);
        if may_exit {
            let (body, _) = self.apart(Some(span), |this| {
                this.body.b.assign(&this.unwinding.exiting, false);
                let result = this.unwinding.result.get();
                this.in_frame(this.library_frame(span), |this| {
                    this.attempt(|this| this.end_thread(result))
                })
            });
            let proc = self.reserve_proc();
            self.drafts[proc.0] =
                Some(draft("main_exit", Origin::Generated, span, Interface::default(), body));
            self.run_jobs();
            b.branch(&self.unwinding.exiting, |b| b.call(proc, Vec::new()), |b| b.assume(false));
        } else {
            b.assume(false);
        }
        if let Some(main) = &mut self.drafts[MAIN.0] {
            main.epilogue = b.finish().0;
        }
    }

    /// The program with its memory unresolved, unless there is an error.
    fn assemble(&mut self) -> Option<Program> {
        if self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return None;
        }
        let mut drafts: Vec<Draft> =
            mem::take(&mut self.drafts).into_iter().collect::<Option<_>>()?;
        let mut globals = self.unwinding.prune(&mut drafts);
        let atomic_depth = self.sections.resolve(&mut drafts);
        globals.extend(atomic_depth.clone());
        drafts[MAIN.0].prologue.splice(..0, mem::take(&mut self.startup_cuts).finish().0);
        let generated = |name, code| Proc::generated(name, Vec::new(), |b| append(b, code));
        let thread_setup = generated("thread_locals", mem::take(&mut self.thread_setup));
        let thread_setup = Some(thread_setup).filter(|proc| !proc.body.is_empty());
        let proc = ProcId(drafts.len());
        for draft in drafts.iter_mut().filter(|draft| draft.starts_thread && thread_setup.is_some())
        {
            let call = StmtKind::Call { proc, args: Vec::new(), results: Vec::new() };
            draft.prologue.push(Stmt { kind: call, span: draft.proc.span });
        }
        let procs = drafts.into_iter().map(Draft::complete).chain(thread_setup.map(Ok));
        let procs = procs.collect::<std::result::Result<_, _>>();
        let procs = procs.map_err(|error| self.diagnostics.push(error)).ok()?;
        let mut program = Program { atomic_depth, ..Program::new(globals, procs, MAIN) };
        program.setup = Some(program.add_proc(generated("setup", mem::take(&mut self.setup))));
        Some(program)
    }
}
