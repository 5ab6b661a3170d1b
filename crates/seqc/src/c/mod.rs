//! C input: from the user's files to the IR.

pub mod flags;
mod preprocess;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use seqc_frontend_c::{COptions, CompiledC};
use seqc_ir::Sources;

use self::preprocess::Preprocessor;
pub use self::preprocess::compiler;
use crate::input::{InputFile, Language, read_source};
use crate::reading::Reading;
use crate::{Diagnostics, Input};

const DEFAULT_POINTER_BITS: u8 = 64;

/// Compiles the files as one program. Also gives an input that compiles to the same, with no preprocessor
/// and no file.
pub fn compile(
    input: &Input,
    reading: &Reading,
    sources: &mut Sources,
) -> Result<(CompiledC, Input), Diagnostics> {
    let pointer_bits = reading.pointer_bits.unwrap_or(DEFAULT_POINTER_BITS);
    if ![32, 64].contains(&pointer_bits) {
        return Err(Diagnostics::message(format!(
            "pointers have 32 or 64 bits, not {pointer_bits}"
        )));
    }
    let mut preprocessor = Preprocessor::new(pointer_bits);
    let (mut units, mut files) = (Vec::new(), Vec::new());
    for file in &input.files {
        let text = match file.language {
            Language::C => preprocessor.run(file)?,
            _ => file.text.clone(),
        };
        let originals = RefCell::new(BTreeMap::new());
        let original = |name: &str| {
            let text = original_of(file, name)?;
            originals.borrow_mut().insert(name.to_owned(), text.clone());
            Some(text)
        };
        let unit = seqc_c_syntax::parse(&file.name, &text, &original, sources);
        units.push(unit.map_err(|error| Diagnostics::new(sources, [error]))?);
        files.push(InputFile {
            language: Language::Preprocessed,
            originals: originals.into_inner(),
            ..InputFile::in_memory(file.name.clone(), text)
        });
    }
    let options = COptions {
        pointer_bits,
        entry: reading.entry().to_owned(),
        malloc_may_fail: reading.malloc_may_fail,
        has_weak_memory: !reading.memory_model.is_sc(),
        // With them, any loop around a wait could go on for ever.
        has_spurious_events: !reading.seeks_lassos(),
    };
    Ok((seqc_frontend_c::compile_c(&units, sources, &options), Input { files }))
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
