//! The whole program: its first thread, and then whatever that reaches.

use itertools::Itertools;
use lang_c::ast::FunctionDefinition;
use seqc_c_memory::AccessInfo;
use seqc_c_syntax::Unit;
use seqc_frontend::Compiled;
use seqc_ir::{
    Block, Builder, Diagnostic, Origin, Preemption, Source, Sources, Span, Stmt, StmtKind,
};

use super::emit::builder_at;
use super::functions::Returns;
use super::lvalues::displaced;
use super::symbols::Symbol;
use super::units::Units;
use super::{Job, Lowerer, Repr, SymbolId, Value};
use crate::COptions;
use crate::failure::Result;
use crate::finish::{MAIN, Trial};
use crate::library;
use crate::literals::Text;
use crate::types::{CType, Int};

pub fn program(
    user: &[Unit],
    sources: &Sources,
    options: &COptions,
    trial: Option<Trial>,
) -> Compiled {
    let archive = if options.ranks.is_some() { &library::WITH_MPI } else { &library::POSIX };
    let mut lowerer = Lowerer::new(Units::new(user, archive), sources, options);
    lowerer.read_file_scopes();
    let entry = lowerer.lower_from_entry();
    let has_assertions = entry.is_some_and(|entry| lowerer.may_assert(entry));
    let Lowerer { memory, procs, startup, mut findings, .. } = lowerer;
    let program = (!findings.has_errors()).then(|| procs.assemble(startup, memory, trial));
    let mut program =
        program.and_then(|it| it.map_err(|error| findings.diagnostics.push(error)).ok());
    program.iter_mut().for_each(|program| findings.keep_live_calls(program));
    if let (Some(program), true) = (&program, options.openmp_as_tasks) {
        findings.note_nested_regions(program);
    }
    let (diagnostics, assumptions) = findings.finish();
    let preemption = options.ranks.map_or(Preemption::Stated, |_| Preemption::Cooperative);
    let source = program.map(|program| Source { program, preemption, assumptions, has_assertions });
    Compiled { source, diagnostics }
}

impl<'a> Lowerer<'a> {
    /// Gives the entry function, if there is one.
    fn lower_from_entry(&mut self) -> Option<SymbolId> {
        let name = self.options.entry.as_str();
        let mut candidates = self.symbols.ids().filter(|&id| self.symbols[id].name == name);
        let entry = candidates.find_map(|id| {
            Some((id, self.symbols[id].user_body()?, self.symbols[id].defined_at()?))
        });
        let fault = self.symbols.external.get(name).and_then(|&id| self.symbols[id].fault.clone());
        let (Some((id, (unit, function), span)), None) = (entry, &fault) else {
            let error = fault.map(|fault| Diagnostic::error(fault.message).at(fault.span));
            self.findings.diagnostics.push(error.unwrap_or_else(|| self.missing_entry(name)));
            return None;
        };
        let runs_by_itself = |&id: &SymbolId| {
            self.symbols[id].constructor.is_some() || self.symbols[id].destructor.is_some()
        };
        let roots = self.symbols.ids().filter(runs_by_itself).chain([id]);
        self.used = self.names_reached(roots, |id| self.symbols[id].defined_at().is_some());
        self.used.extend(self.names_in_enumerators());
        self.procs.reserve();
        let end = self.closing_brace(unit, function);
        match self.options.ranks {
            Some(ranks) => self.launch_ranks(ranks, id, span, end),
            None => self.start_process(id, function, span, end),
        }
        self.define_dispatchers();
        self.run_jobs();
        self.define_keepers(span);
        Some(id)
    }

    fn start_process(
        &mut self,
        id: SymbolId,
        function: &'a FunctionDefinition,
        span: Span,
        end: Span,
    ) {
        let mut body = self.body_of(span, |this| {
            this.in_function(id, function, |this| this.main(id, function, span))
        });
        // Its objects outlive it, since the process ends or the other threads may still use them.
        (body.epilogue, body.keeps_objects) = (Builder::default(), true);
        body.starts_thread = true;
        self.procs.define(MAIN, body.into_draft(self.symbols[id].name, Origin::Source));
        self.end_main(end);
    }

    fn missing_entry(&self, name: &str) -> Diagnostic {
        let defined = self.symbols.ids().filter(|&id| self.symbols[id].defined_at().is_some());
        let other = seqc_frontend::closest(name, defined.map(|id| self.symbols[id].name));
        let help = other.map(|other| format!("did you mean `--entry {other}`?"));
        let error = Diagnostic::error(format!("there is no function `{name}` to start in"));
        Diagnostic { help, ..error }
    }

    fn main(&mut self, id: SymbolId, function: &'a FunctionDefinition, span: Span) -> Result<()> {
        self.begin_process()?;
        let mut position = 0..;
        self.definition_parameters(function, &mut |this, param| {
            let arg = this.entry_argument(id, position.next(), &param.ty, span);
            this.hold_parameter(param, arg, function.declarator.span)
        })?;
        if self.options.openmp_as_tasks && self.symbols[id].name == "main" {
            self.note_unvaried_arguments(&function.statement)?;
        }
        self.frame.returns = Some(Returns::default());
        self.function_body(function);
        Ok(())
    }

    /// What runs before the entry function.
    pub fn begin_process(&mut self) -> Result<()> {
        self.call_named("__seqc_main_begin", Vec::new())?;
        self.is_interruptible =
            self.call_named("__seqc_is_interruptible", Vec::new())?.as_const() != Some(0);
        self.call_all(self.by_priority(|symbol| symbol.constructor))
    }

    pub fn entry_argument(
        &mut self,
        entry: SymbolId,
        position: Option<usize>,
        ty: &CType,
        span: Span,
    ) -> Value {
        let given = self.options.arguments.iter().map(String::as_str);
        let words = Vec::from_iter(["program"].into_iter().chain(given));
        match position.filter(|_| self.symbols[entry].name == "main") {
            Some(0) => Value::number(words.len() as i128, Int::INT),
            Some(1) => self.string_list("argv", &words, span),
            Some(2) => self.string_list("envp", &[], span),
            _ => self.arbitrary(ty),
        }
    }

    /// The functions that have a priority, lowest first.
    fn by_priority(&self, priority: fn(&Symbol) -> Option<i128>) -> Vec<SymbolId> {
        let defined = self.symbols.ids().filter(|&id| self.symbols[id].defined_at().is_some());
        let ranked = defined.filter_map(|id| Some((priority(&self.symbols[id])?, id)));
        ranked.sorted_by_key(|(priority, _)| *priority).map(|(_, id)| id).collect()
    }

    /// In the order in which they run.
    pub fn destructors(&self) -> Vec<SymbolId> {
        self.by_priority(|symbol| symbol.destructor).into_iter().rev().collect()
    }

    pub fn call_all(&mut self, functions: Vec<SymbolId>) -> Result<()> {
        functions
            .into_iter()
            .try_for_each(|id| self.call_symbol(id, Vec::new(), &CType::void()).map(drop))
    }

    /// An array of pointers to strings that ends in null.
    fn string_list(&mut self, name: &str, texts: &[&str], span: Span) -> Value {
        let (stride, storage) = (u64::from(self.options.pointer_bits / 8), self.process_storage());
        let list = self.static_object(name, storage, Some(stride * (1 + texts.len() as u64)), span);
        for (text, position) in texts.iter().zip(0..) {
            let own_name =
                if position == 0 { format!("*{name}") } else { format!("{name}[{position}]") };
            let start = self.text_object(&own_name, &Text::narrow(text), storage, span);
            let entry = displaced(&list.clone().into(), stride * position);
            self.memory.store(self.startup.of(storage), &entry, start, &AccessInfo::plain(name));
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
        let mut b = builder_at(Some(span));
        let exit = self.library_code("exit", span, |this| {
            this.call_named("__seqc_return_from_main", Vec::new()).map(drop)
        });
        if self.procs.may_unwind(MAIN) {
            let end_thread = self.library_code("main_exit", span, |this| {
                this.body.b.assign(&this.procs.unwinding.exiting, false);
                this.end_thread(this.procs.unwinding.result.get())
            });
            let exiting = &self.procs.unwinding.exiting;
            b.branch(exiting, |b| b.keep_all(end_thread), |b| b.keep_all(exit));
        } else {
            b.keep_all(exit);
        }
        self.procs.main().epilogue = self.leaving_main(span, b.finish().0);
    }

    /// Code that runs what `build` emits, once all that that asks for is translated.
    fn library_code(
        &mut self,
        name: &str,
        span: Span,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Block {
        let body = self.body_of(span, |this| this.in_frame(this.library_frame(span), build));
        let draft = body.into_draft(name, Origin::Generated);
        self.run_jobs();
        // Most programs have nothing to do at exit.
        if matches!(draft.proc.body[..], [Stmt { kind: StmtKind::Assume(_), .. }]) {
            return draft.proc.body;
        }
        let mut b = builder_at(Some(span));
        b.call(self.procs.add(draft), Vec::new());
        b.finish().0
    }
}
