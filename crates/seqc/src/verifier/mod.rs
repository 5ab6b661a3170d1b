//! Asks a sequential verifier whether a program can fail.

mod doctor;
mod external;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

pub use seqc_bmc::FormulaSize;
use seqc_ir::{Diagnostic, Outcome, Program, Sources};

pub use self::doctor::Diagnosis;
use crate::subject::has_int;
use crate::{Observer, Options, Verifier};

pub enum Answer {
    Given {
        outcome: Outcome,
        /// Whether the bound on integers may have excluded an execution.
        int_bits_mattered: bool,
        /// Known for the built-in verifier.
        size: Option<FormulaSize>,
    },
    /// The formula would not fit in memory.
    TooLarge(String),
    /// The verifier was told to stop.
    Stopped,
}

/// A verifier, for all the questions of one run.
pub struct Session {
    pub verifier: Verifier,
    int_bits: u8,
    keep: Option<PathBuf>,
    is_verbose: bool,
    asked: AtomicUsize,
    /// Boogie 2 needs other flags than Boogie 3.
    is_boogie_2: OnceLock<bool>,
}

impl Verifier {
    pub(crate) fn is_bit_precise(self) -> bool {
        self.external().is_none_or(|external| external.target.is_bit_precise())
    }
}

impl Session {
    pub fn new(options: &Options) -> Session {
        Session {
            verifier: options.verifier.unwrap_or(Verifier::Builtin),
            int_bits: options.int_bits(),
            keep: options.keep.clone(),
            is_verbose: options.verbose,
            asked: AtomicUsize::new(0),
            is_boogie_2: OnceLock::new(),
        }
    }

    /// The error is a construct that this verifier cannot express, or a file that cannot be kept.
    pub fn ask(
        &self,
        program: &Program,
        sources: &Sources,
        observer: &dyn Observer,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Answer, Diagnostic> {
        let question = self.asked.fetch_add(1, Ordering::Relaxed) + 1;
        let Some(external) = self.verifier.external() else {
            let kept = self.keep(question, "ir", || seqc_ir::text::print(program))?;
            if self.is_verbose {
                let file = kept.map(|file| format!(" on {}", file.display())).unwrap_or_default();
                observer.note(&format!("running the built-in verifier{file}"));
            }
            return self.ask_builtin(program, stop);
        };

        let text = external.target.emit(program, sources, &[], self.int_bits)?;
        let kept = self.keep(question, external.ending, || text.clone())?;
        let is_boogie_2 = || *self.is_boogie_2.get_or_init(|| external.is_boogie_2(stop));
        let dialect = match self.verifier {
            Verifier::Corral => 2,
            Verifier::Boogie => usize::from(is_boogie_2()),
            _ => 0,
        };
        let words = external.target.commands(program).swap_remove(dialect).words;
        let announce = |command: &str| {
            _ = self.is_verbose.then(|| observer.note(&format!("running {command}")))
        };
        let Some((outcome, stdout)) = external.run(&text, kept, &words, &announce, stop) else {
            return Ok(Answer::Stopped);
        };
        self.keep(question, "out", || stdout)?;
        let int_bits_mattered = self.verifier.is_bit_precise() && has_int(program);
        Ok(Answer::Given { outcome, int_bits_mattered, size: None })
    }

    fn ask_builtin(
        &self,
        program: &Program,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Answer, Diagnostic> {
        let seqc_bmc::Verification { outcome, int_bits_mattered, too_large, size } =
            seqc_bmc::verify(program, self.int_bits, stop)?;
        Ok(match outcome {
            Outcome::Unknown(reason) if too_large => Answer::TooLarge(reason),
            Outcome::Unknown(_) if stop() => Answer::Stopped,
            outcome => Answer::Given { outcome, int_bits_mattered, size: Some(size) },
        })
    }

    /// Writes a file for `--keep`, if that was given.
    fn keep(
        &self,
        question: usize,
        ending: &str,
        text: impl FnOnce() -> String,
    ) -> Result<Option<PathBuf>, Diagnostic> {
        let Some(folder) = &self.keep else { return Ok(None) };
        let file = folder.join(format!("sequential-{question}.{ending}"));
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&file, text()));
        let failed = |error: io::Error| {
            Diagnostic::error(format!("cannot write `{}`: {error}", file.display()))
        };
        written.and_then(|()| std::path::absolute(&file)).map(Some).map_err(failed)
    }
}
