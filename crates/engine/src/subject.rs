//! The concurrent program under study, prepared for the question about it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use seqc_interp::Divergence;
use seqc_ir::{
    Assumptions, Diagnostic, Order, OrderSite, Preemption, Prepared, Program, Source, Sources,
    Span, Stmt, StmtKind,
};
use seqc_seqtrans::{Excuse, OrderUsage, Unwinding};

use crate::compile::{Parsed, front_end};
use crate::supervisor::{Halt, Run};
use crate::{Diagnostics, Event, Input, LoopUnwind, Options, Semantics};

pub struct Subject {
    pub context: Arc<Context>,
    /// With no bounds.
    pub program: Prepared,
    /// The same with its notes, for a trace. A proof reads from them where blocks are allocated.
    pub narrated: Prepared,
    preemption: Preemption,
    /// An input that compiles to the same with no preprocessor and no file, if the given one does not.
    pub self_contained: Option<Input>,
}

/// What a result is about.
#[derive(Clone, Debug)]
pub struct Context {
    /// The files as they were given.
    pub input: Input,
    /// Those that spans are in.
    pub sources: Arc<Sources>,
    /// How they were read.
    pub semantics: Semantics,
    /// What the front end took for granted, and the user did not.
    pub assumptions: Assumptions,
    /// The axioms that only some verifiers take into account.
    pub(crate) axioms: Vec<Span>,
    pub(crate) has_assertions: bool,
    has_openmp: bool,
    pub(crate) allows_unmodelled: bool,
    /// As [`OrderUsage`] says.
    pub(crate) may_miss_writes: bool,
    pub(crate) mixes_seq_cst: bool,
    /// As in [`Options`].
    pub memory_model_is_named: bool,
}

impl Context {
    /// All that is known before the input is compiled.
    pub(crate) fn new(input: Input, semantics: Semantics) -> Context {
        let (sources, assumptions, axioms) = Default::default();
        Context {
            input,
            sources,
            semantics,
            assumptions,
            axioms,
            has_assertions: false,
            has_openmp: false,
            allows_unmodelled: false,
            may_miss_writes: false,
            mixes_seq_cst: false,
            memory_model_is_named: false,
        }
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.sources.file(span.file).name(), self.sources.line(span))
    }

    /// What is assumed of each function that has neither a body nor a model.
    pub fn opaque_calls(&self) -> impl Iterator<Item = String> {
        self.assumptions.opaque.iter().map(|(span, name)| {
            format!(
                "`{name}`, called at {}, has no body: its result, and what it can write through its arguments, is arbitrary",
                self.place(*span)
            )
        })
    }
}

impl Subject {
    pub fn has_openmp(&self) -> bool {
        self.context.has_openmp
    }

    /// `int_bits` is the bound on integers, if one will apply.
    pub fn compile(
        context: Context,
        options: &Options,
        int_bits: Option<u8>,
        run: &Run,
    ) -> Result<Subject, Halt> {
        let compile = || {
            let Parsed { source, sources, mut warnings, self_contained, has_openmp } =
                front_end(&context.input, &context.semantics, &run.budget)?;
            let Source { program, preemption, mut assumptions, has_assertions } = source;
            let after = &print_after(options, run);
            let narrated =
                seqc_seqtrans::prepare(program, preemption, context.semantics.spec(), after);
            let program = without_notes(&narrated);
            warnings.extend(seqc_seqtrans::lint(&program, preemption, int_bits));
            if options.memory_model_is_named || !context.semantics.memory_model.is_sc() {
                assumptions.weak_orders.clear();
            }
            warnings.extend(assumptions.weak_orders.first().copied().map(weak_order_warning));
            if !warnings.is_empty() {
                run.emit(Event::Warnings(Diagnostics::new(sources.clone(), warnings)));
            }
            let (axioms, allows_unmodelled) =
                (program.theory.unstated.clone(), options.allow_unmodelled);
            let orders = OrderUsage::of(&program);
            let context = Context {
                may_miss_writes: orders.may_miss_writes(),
                mixes_seq_cst: orders.mixes_seq_cst(),
                sources,
                assumptions,
                axioms,
                has_assertions,
                has_openmp,
                allows_unmodelled,
                memory_model_is_named: options.memory_model_is_named,
                ..context
            };
            Ok(Subject {
                context: Arc::new(context),
                program,
                narrated,
                preemption,
                self_contained,
            })
        };
        run.timed("front end", || run.budget.deadline.guard(compile))?
    }

    /// The same source, prepared for [`Semantics::for_one_run`]. Its warnings have been given.
    pub fn for_one_run(&self, run: &Run) -> Result<Subject, Halt> {
        let semantics = self.context.semantics.for_one_run();
        let input = self.self_contained.as_ref().unwrap_or(&self.context.input);
        run.budget.deadline.guard(|| {
            let Source { program, preemption, .. } =
                front_end(input, &semantics, &run.budget)?.source;
            let narrated =
                seqc_seqtrans::prepare(program, preemption, semantics.spec(), &|_, _| {});
            let (context, program) = (
                Arc::new(Context { semantics, ..Context::clone(&self.context) }),
                without_notes(&narrated),
            );
            Ok(Subject { context, program, narrated, preemption, self_contained: None })
        })?
    }

    /// The same, where the failures that are excused do not count.
    pub fn past(&self, excuses: &[Excuse], run: &Run) -> Result<Subject, Halt> {
        Ok(run.budget.deadline.guard(|| {
            let (mut narrated, preemption) = (self.narrated.clone(), self.preemption);
            seqc_seqtrans::excuse(&mut narrated.program, preemption, excuses);
            let (context, program) = (self.context.clone(), without_notes(&narrated));
            Subject { context, program, narrated, preemption, self_contained: None }
        })?)
    }

    /// The same, where each site has the order that `new` gives it, if any.
    pub fn reordered(
        &self,
        new: impl Fn(&OrderSite) -> Option<Order>,
        run: &Run,
    ) -> Result<Subject, Halt> {
        Ok(run.budget.deadline.guard(|| {
            let (mut narrated, preemption) = (self.narrated.clone(), self.preemption);
            // Advice must also hold for compilers that follow the later standards.
            let is_changed = |site: OrderSite| new(&site).is_some_and(|order| order != site.order);
            narrated.spec.ends_own_sequences =
                self.program.stmts().filter_map(Stmt::order_site).any(is_changed);
            narrated.program.reorder(new);
            let program = without_notes(&narrated);
            let orders = OrderUsage::of(&program);
            let context = Arc::new(Context {
                may_miss_writes: orders.may_miss_writes(),
                mixes_seq_cst: orders.mixes_seq_cst(),
                ..Context::clone(&self.context)
            });
            Subject { context, program, narrated, preemption, self_contained: None }
        })?)
    }

    pub fn sources(&self) -> &Sources {
        &self.context.sources
    }

    pub fn error(&self, diagnostic: Diagnostic) -> Diagnostics {
        Diagnostics::new(self.context.sources.clone(), vec![diagnostic])
    }

    pub fn describe(&self, divergence: &Divergence) -> String {
        match divergence.span {
            Some(span) => format!("{} ({})", divergence.reason, self.context.place(span)),
            None => divergence.reason.clone(),
        }
    }

    /// What `--unwind` and `--unwind-loop` ask for.
    pub fn unwinding(
        &self,
        unwind: Option<u32>,
        loops: &[LoopUnwind],
    ) -> Result<Unwinding, Diagnostics> {
        let mut bounds: BTreeMap<Span, u32> = BTreeMap::new();
        for LoopUnwind { file, line, unwind } in loops {
            let is_named = |span: &Span| {
                let name = Path::new(self.sources().file(span.file).name());
                let named = Path::new(file.trim_start_matches("./"));
                self.sources().line(*span) == *line
                    && (name == file || name.ends_with(named) || named.ends_with(name))
            };
            let mut named = Vec::new();
            self.program.walk(&mut |stmt| {
                named.extend(
                    stmt.span.filter(|_| matches!(stmt.kind, StmtKind::Loop(_))).filter(is_named),
                );
            });
            if named.is_empty() {
                let message =
                    format!("--unwind-loop: no loop that can run starts at {file}:{line}");
                return Err(Diagnostics::message(message));
            }
            bounds.extend(named.into_iter().map(|span| (span, *unwind)));
        }
        Ok(Unwinding { depth: unwind, constant_loops_in_full: unwind.is_none(), loops: bounds })
    }
}

fn weak_order_warning(span: Span) -> Diagnostic {
    Diagnostic::warning("weaker memory orders are treated as `seq_cst`")
        .help("--memory-model rc11 follows them as they are written")
        .at(span)
}

fn without_notes(narrated: &Prepared) -> Prepared {
    let mut plain = narrated.clone();
    plain.program.drop_notes();
    plain
}

/// What seqtrans calls after each pass.
pub fn print_after(options: &Options, run: &Run) -> impl Fn(&'static str, &Program) + Sync {
    |pass, program| {
        if options.print_after.iter().any(|name| name == pass) {
            run.emit(Event::Ir(pass, seqc_ir::text::print(program)));
        }
    }
}
