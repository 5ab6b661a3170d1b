//! The concurrent program under study: from text to IR, and from a counterexample to a confirmed bug.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use seqc_interp::{Divergence, Schedule};
use seqc_ir::{Diagnostic, Program, Property, Record, Sources, Span, Stmt, StmtKind};
use seqc_seqtrans::{Legend, Preemption, Unwinding};
use serde::{Deserialize, Serialize};

use crate::report::{Bug, Context, Finding};
use crate::{Diagnostics, Input, LoopUnwind, Observer, Options};

/// The options that say what a source text means, and what in it is a bug. Stored files carry them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub entry: String,
    pub preempt: bool,
    pub properties: Vec<crate::Property>,
}

impl Reading {
    pub fn of(options: &Options) -> Reading {
        let mut properties = options.properties.clone();
        if properties.is_empty() {
            properties.extend(crate::Property::DEFAULT);
        }
        properties.sort_unstable();
        properties.dedup();
        let entry = options.entry.as_deref().unwrap_or("main").to_owned();
        Reading { entry, preempt: options.preempt, properties }
    }
}

pub struct Subject {
    pub context: Context,
    /// Prepared, and with no bounds.
    pub program: Program,
    pub properties: Vec<Property>,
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
        let file = sources.add(&input.name, &input.text);
        let compiled = seqc_frontend::compile_cp(&sources, file, &reading.entry);
        let mut diagnostics = compiled.diagnostics;
        let Some(program) = compiled.program else {
            return Err(Diagnostics::new(&sources, diagnostics));
        };
        let preemption =
            if reading.preempt { Preemption::EveryAccess } else { Preemption::Cooperative };
        let program = seqc_seqtrans::prepare(program, preemption);
        diagnostics.extend(seqc_seqtrans::lint(&program, preemption, int_bits));
        if !diagnostics.is_empty() {
            observer.warn(&Diagnostics::new(&sources, diagnostics));
        }
        let properties = reading.properties.iter().map(|property| property.in_ir()).collect();
        let context =
            Context { sources: Arc::new(sources), reading, is_in_memory: input.is_in_memory };
        Ok(Subject { context, program, properties })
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

    /// Whether any statement could break a property that is checked.
    pub fn can_fail(&self) -> bool {
        self.program
            .any(|stmt| at_stake(stmt).is_some_and(|broken| self.properties.contains(&broken)))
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
                    && (name.ends_with(named) || named.ends_with(name))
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
    pub fn confirm(&self, legend: &Legend, records: &[Record], stop: &dyn Fn() -> bool) -> Finding {
        let refuted =
            |why: String| Finding::Unknown(format!("the counterexample did not replay: {why}"));
        let witness = match legend.decode(records) {
            Ok(decoded) => decoded.witness,
            Err(misread) => return refuted(misread.to_string()),
        };
        seqc_interp::follow(&self.program, &self.properties, &witness, stop).map_or_else(
            |divergence| refuted(self.describe(&divergence)),
            |schedule| self.replay(schedule, stop),
        )
    }

    pub fn replay(&self, schedule: Schedule, stop: &dyn Fn() -> bool) -> Finding {
        match seqc_interp::replay(&self.program, &self.properties, &schedule, stop) {
            Ok(trace) => Finding::Bug(Box::new(Bug { trace, schedule })),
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

fn at_stake(stmt: &Stmt) -> Option<Property> {
    match &stmt.kind {
        StmtKind::Assert(_, claim) => claim.property(),
        StmtKind::Unlock(_) => Some(Property::Runtime),
        _ => stmt.is_wait().then_some(Property::Deadlock),
    }
}
