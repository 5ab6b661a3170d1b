//! The concurrent program under study: from text to IR, and from a counterexample to a confirmed bug.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use seqc_frontend::{Compiled, compile_boogie, compile_cp};
use seqc_frontend_c::CompiledC;
use seqc_interp::{Divergence, Schedule};
use seqc_ir::{
    Claim, Diagnostic, Expr, Program, Property, Record, Sources, Span, Stmt, StmtKind, Type,
};
use seqc_seqtrans::{Legend, Preemption, Scheme, Unwinding};

use crate::check::within;
use crate::input::Language;
use crate::reading::Reading;
use crate::report::{Bug, Context, Finding};
use crate::{Diagnostics, Input, LoopUnwind, Observer, c};

/// The instructions that shrinking a schedule may take: so many, and so many more for each of its segments.
const SHRINKING: (u64, u64) = (150_000, 20);

pub struct Subject {
    pub context: Context,
    /// Prepared, and with no bounds.
    pub program: Program,
    pub properties: Vec<Property>,
    /// For C, an input that compiles to the same program with no preprocessor and no file.
    pub preprocessed: Option<Input>,
}

impl Subject {
    /// Compiles `input`. `int_bits` is the bound on integers, if one will apply.
    pub fn compile(
        input: &Input,
        reading: Reading,
        int_bits: Option<u8>,
        observer: &dyn Observer,
    ) -> Result<Subject, Diagnostics> {
        let mut sources = Sources::default();
        let (compiled, preprocessed, preemption) = match input.files.as_slice() {
            _ if input.is_c() => {
                let (compiled, preprocessed) = c::compile(input, &reading, &mut sources)?;
                (compiled, Some(preprocessed), Preemption::Stated)
            }
            [only] => {
                let file = sources.add(&only.name, &only.text);
                let (Compiled { program, diagnostics }, is_cooperative) = if only.language
                    == Language::Bpl
                {
                    if reading.store_buffers().is_some() || reading.seeks_lassos() {
                        return Err(Diagnostics::message(
                            "weak memory and `nontermination` are for .cp and C programs, not for Boogie",
                        ));
                    }
                    let boogie = compile_boogie(
                        &mut sources,
                        file,
                        reading.entry.as_deref(),
                        reading.cooperative,
                    );
                    (boogie.compiled, boogie.is_cooperative)
                } else {
                    (compile_cp(&sources, file, reading.entry()), true)
                };
                let compiled = CompiledC { program, diagnostics, opaque: Vec::new() };
                let preemption = match (reading.preempt, is_cooperative) {
                    (true, _) => Preemption::EveryAccess,
                    (false, true) => Preemption::Cooperative,
                    (false, false) => Preemption::Stated,
                };
                (compiled, None, preemption)
            }
            _ => {
                return Err(Diagnostics::message(
                    "only C files can be linked; a .cp or .bpl program is one file",
                ));
            }
        };
        let CompiledC { program, mut diagnostics, opaque } = compiled;
        let Some(mut program) = program else {
            return Err(Diagnostics::new(&sources, diagnostics));
        };
        (program.store_buffers, program.seeks_lassos) =
            (reading.store_buffers(), reading.seeks_lassos());
        let program = seqc_seqtrans::prepare(program, preemption);
        let unmodelled: Vec<_> = seqc_seqtrans::possible_cuts(&program)
            .into_iter()
            .filter_map(|cut| match cut.kind {
                seqc_ir::CutKind::Unmodelled(what) => Some((cut.span, what.to_string())),
                _ => None,
            })
            .collect();
        diagnostics.extend(seqc_seqtrans::lint(&program, preemption, int_bits));
        if !diagnostics.is_empty() {
            observer.warn(&Diagnostics::new(&sources, diagnostics));
        }
        let properties = reading.properties.clone();
        let context = Context {
            input: Arc::new(input.clone()),
            sources: Arc::new(sources),
            reading,
            unmodelled: unmodelled.into(),
            opaque: opaque.into(),
            axioms: program.theory.unstated.clone().into(),
        };
        Ok(Subject { context, program, properties, preprocessed })
    }

    pub fn prepared(&self, program: &Program) -> seqc_ir::Prepared {
        let reading = &self.context.reading;
        let spec = seqc_ir::Spec {
            properties: self.properties.clone(),
            memory_model: reading.memory_model,
            store_buffer: reading.store_buffer.unwrap_or(4),
        };
        seqc_ir::Prepared { program: program.clone(), spec }
    }

    pub fn sources(&self) -> &Sources {
        &self.context.sources
    }

    pub fn error(&self, diagnostic: Diagnostic) -> Diagnostics {
        Diagnostics::new(self.sources(), [diagnostic])
    }

    /// Whether assertions are checked, and the program has one.
    pub fn has_assertions(&self) -> bool {
        self.properties.contains(&Property::Assert)
            && self.program.any(|stmt| at_stake(stmt) == Some(Property::Assert))
    }

    /// Whether the program has run-time checks, which only cut executions.
    pub fn ignores_errors(&self) -> bool {
        !self.properties.contains(&Property::Runtime)
            && self.program.any(|stmt| at_stake(stmt) == Some(Property::Runtime))
    }

    /// Whether any statement could break a property that is checked, as what is not modelled might.
    pub fn can_fail(&self) -> bool {
        let may_fail = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::Assert(_, Claim::Uncut(_)))
                || at_stake(stmt).is_some_and(|broken| self.properties.contains(&broken))
        };
        !self.context.opaque.is_empty() || self.program.seeks_lassos || self.program.any(may_fail)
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

    pub fn bounded(&self, unwinding: &Unwinding) -> Program {
        let mut program = self.program.clone();
        seqc_seqtrans::bound(&mut program, unwinding);
        program
    }

    /// Follows a verifier's failing path on the concurrent program. It is a bug only if that fails too.
    pub fn confirm(
        &self,
        scheme: &Scheme,
        legend: &Legend,
        records: &[Record],
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Finding {
        let refuted =
            |why: String| Finding::Unknown(format!("the counterexample did not replay: {why}"));
        let witness = match legend.decode(scheme, records) {
            Ok(decoded) => decoded.witness,
            Err(misread) => return refuted(misread.to_string()),
        };
        seqc_interp::follow(&self.prepared(&self.program), &witness, stop).map_or_else(
            |divergence| refuted(self.describe(&divergence)),
            |schedule| self.present(schedule, stop),
        )
    }

    /// Replays a failing schedule, or one with fewer switches that fails in the same place.
    pub fn present(&self, mut schedule: Schedule, stop: &(dyn Fn() -> bool + Sync)) -> Finding {
        // Another schedule would read values that no verifier has checked against the axioms.
        if self.context.axioms.is_empty() {
            let effort = SHRINKING.0 + SHRINKING.1 * schedule.segments.len() as u64;
            schedule =
                seqc_interp::shrink(&self.prepared(&self.program), schedule, &within(effort, stop));
        }
        self.replay(schedule, stop)
    }

    pub fn replay(&self, schedule: Schedule, stop: &dyn Fn() -> bool) -> Finding {
        match seqc_interp::replay(&self.prepared(&self.program), &schedule, stop) {
            Ok(mut trace) => {
                trace.assumed.extend(self.context.axioms.iter());
                Finding::Bug(Box::new(Bug { trace, schedule }))
            }
            Err(divergence) => Finding::Unknown(format!(
                "the trace did not replay: {}",
                self.describe(&divergence)
            )),
        }
    }

    pub fn describe(&self, divergence: &Divergence) -> String {
        match divergence.span {
            Some(span) => format!("{} ({})", divergence.reason, self.context.place(span)),
            None => divergence.reason.clone(),
        }
    }
}

/// Whether a bound on `int` means anything for the program.
pub fn has_int(program: &Program) -> bool {
    let is_int = |part: &Expr| part.ty().mentions(&Type::Int);
    program.any(|stmt| stmt.exprs().any(|expr| expr.any(&is_int)))
}

fn at_stake(stmt: &Stmt) -> Option<Property> {
    match &stmt.kind {
        StmtKind::Assert(_, claim) => claim.property(),
        StmtKind::Unlock(_) => Some(Property::Runtime),
        StmtKind::Access(_) => Some(Property::Race),
        _ => stmt.is_wait().then_some(Property::Deadlock),
    }
}
