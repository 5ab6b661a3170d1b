//! From the user's files to a [`Source`], by the front end of their language.

mod c;
pub mod flags;
mod harmless_flags;
pub mod preprocess;
mod trial;

use std::sync::Arc;

use seqc_frontend::{Compiled, compile_boogie, compile_cp};
use seqc_ir::{Construct, Diagnostic, Dispatch, Preemption, Source, Sources};
use seqc_seqtrans::description_of;

use crate::input::Language;
use crate::supervisor::{Budget, Halt};
use crate::{Diagnostics, Input, Semantics};

pub struct Parsed {
    pub source: Source,
    pub sources: Arc<Sources>,
    pub warnings: Vec<Diagnostic>,
    /// An input that compiles to the same with no preprocessor and no file, if the given one does not.
    pub self_contained: Option<Input>,
    pub has_openmp: bool,
}

pub fn front_end(input: &Input, semantics: &Semantics, budget: &Budget) -> Result<Parsed, Halt> {
    if !input.is_c() && semantics.checks_any(|it| it.is_only_for_c) {
        return Err(
            Diagnostics::message("`leak` and `uninitialized` are for C programs only").into()
        );
    }
    let is_cp = matches!(&input.files[..], [only] if only.language == Language::Cp);
    if !is_cp && semantics.checks_any(|it| it.compares_executions) {
        return Err(Diagnostics::message("`determinism` is for .cp programs only").into());
    }
    if input.is_c() && semantics.fifo {
        return Err(Diagnostics::message("--fifo is for .cp and Boogie programs, not for C").into());
    }
    let (mut sources, mut self_contained, mut has_openmp) = (Sources::default(), None, false);
    let Compiled { source, diagnostics } = match input.files.as_slice() {
        _ if input.is_c() => {
            let (compiled, preprocessed, has_directives) =
                c::compile(input, semantics, &mut sources, budget)?;
            (self_contained, has_openmp) = (Some(preprocessed), has_directives);
            compiled
        }
        [only] if only.language == Language::Bpl => {
            if !semantics.memory_model.is_sc() || semantics.checks_any(|it| it.runs_alone) {
                let message =
                    "weak memory and `nontermination` are for .cp and C programs, not for Boogie";
                return Err(Diagnostics::message(message).into());
            }
            let file = sources.add(&only.name, &only.text);
            compile_boogie(&mut sources, file, semantics.entry.as_deref(), semantics.cooperative)
        }
        [only] => {
            let file = sources.add(&only.name, &only.text);
            compile_cp(&sources, file, semantics.entry())
        }
        _ => {
            return Err(Diagnostics::message(
                "only C files can be linked; a .cp or .bpl program is one file",
            )
            .into());
        }
    };
    let sources = Arc::new(sources);
    let Some(mut source) = source else {
        return Err(Diagnostics::new(sources, diagnostics).into());
    };
    for &property in &semantics.properties {
        (description_of(property).admit)(&source.program)
            .map_err(|error| Diagnostics::new(sources.clone(), vec![error]))?;
    }
    let is_finish = |it: &Construct| matches!(it, Construct::Finish);
    let has_finish = source.program.structure.constructs.iter().any(is_finish);
    let queues = &mut source.program.queues;
    if semantics.fifo && !queues.has_processors() {
        queues.dispatch = Dispatch::OneProcessor;
    }
    let has_queues = !queues.state.is_empty() || queues.has_processors();
    if (has_queues || has_finish) && semantics.memory_model.follows_orders() {
        let message = "channels, processors, `finish`, futures and regions have no model under --memory-model rc11";
        return Err(Diagnostics::message(message).into());
    }
    // C states every access already.
    if semantics.preempt && !input.is_c() {
        source.preemption = Preemption::EveryAccess;
    }
    Ok(Parsed { source, sources, warnings: diagnostics, self_contained, has_openmp })
}
