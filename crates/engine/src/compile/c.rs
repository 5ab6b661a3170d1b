//! C input: from the user's files to the IR.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use seqc_frontend::Compiled;
use seqc_frontend_c::{COptions, MAX_RANKS};
use seqc_ir::{Diagnostic, Sources};

use super::preprocess::preprocess;
use super::trial::trial;
use crate::input::{InputFile, Language, read_source};
use crate::supervisor::{Budget, Halt};
use crate::{Diagnostics, Input, Semantics};

const DEFAULT_POINTER_BITS: u8 = 64;

/// Compiles the files as one program. Also gives an input that compiles to the same, with no preprocessor
/// and no file, and whether it has a directive of OpenMP.
pub fn compile(
    input: &Input,
    semantics: &Semantics,
    sources: &mut Sources,
    budget: &Budget,
) -> Result<(Compiled, Input, bool), Halt> {
    let pointer_bits = semantics.pointer_bits.unwrap_or(DEFAULT_POINTER_BITS);
    if ![32, 64].contains(&pointer_bits) {
        return Err(Diagnostics::message(format!(
            "pointers have 32 or 64 bits, not {pointer_bits}"
        ))
        .into());
    }
    check_sizes(semantics)?;
    let (mut units, mut files) = (Vec::new(), Vec::new());
    for file in &input.files {
        let text = match file.language {
            Language::C => preprocess(file, pointer_bits, semantics.np.is_some(), budget)?,
            _ => file.text.clone(),
        };
        let originals = RefCell::new(BTreeMap::new());
        let original = |name: &str| {
            let text = original_of(file, name)?;
            originals.borrow_mut().insert(name.to_owned(), text.clone());
            Some(text)
        };
        let unit = seqc_c_syntax::parse(&file.name, &text, &original, sources);
        let unit = unit.and_then(|unit| match unit.openmp.first {
            Some(span) if file.language == Language::C && !file.has_openmp() => {
                Err(Diagnostic::error("`#pragma omp` needs the flag -fopenmp").at(span))
            }
            _ => Ok(unit),
        });
        units.push(unit.map_err(|error| Diagnostics::new(sources.clone().into(), vec![error]))?);
        files.push(InputFile {
            language: Language::Preprocessed,
            originals: originals.into_inner(),
            ..InputFile::in_memory(file.name.clone(), text)
        });
    }
    let options = COptions {
        pointer_bits,
        entry: semantics.entry().to_owned(),
        malloc_may_fail: semantics.malloc_may_fail,
        memory_model: semantics.memory_model,
        has_spurious_wakeups: !semantics.no_spurious_wakeups,
        has_spurious_events: !semantics.checks_any(|it| !it.allows_spurious_events),
        properties: semantics.properties.clone(),
        ranks: semantics.np,
        threads: semantics.threads,
        openmp_as_tasks: semantics.openmp_as_tasks,
        arguments: semantics.arg.clone(),
    };
    let trial = |program, sought| trial(program, semantics.spec(), sought);
    Ok((
        seqc_frontend_c::compile_c_with_trials(&units, sources, &options, Some(&trial)),
        Input { files },
        units.iter().any(|unit| unit.openmp.first.is_some()),
    ))
}

fn check_sizes(semantics: &Semantics) -> Result<(), Diagnostics> {
    Err(Diagnostics::message(match semantics.np {
        _ if let Some(threads @ (0 | 1025..)) = semantics.threads => {
            format!("--threads must be from 1 to 1024, not {threads}")
        }
        Some(ranks) if !(1..=MAX_RANKS).contains(&ranks) => {
            format!("--np must be from 1 to {MAX_RANKS}, not {ranks}")
        }
        Some(_) if !semantics.memory_model.is_sc() => {
            "the ranks of an MPI program share no memory, so --np takes no weak memory model"
                .to_owned()
        }
        _ => return Ok(()),
    }))
}

/// The text that a line marker in `file` refers to.
fn original_of(file: &InputFile, name: &str) -> Option<String> {
    match file.language {
        Language::C if name == file.name => Some(file.text.clone()),
        Language::C => Some(Path::new(name))
            .filter(|path| path.is_file())
            .and_then(|path| read_source(path).ok()),
        _ => file.originals.get(name).cloned(),
    }
}
