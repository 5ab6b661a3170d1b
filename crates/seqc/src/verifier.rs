//! Asks a sequential verifier whether a program can fail.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

pub use seqc_bmc::FormulaSize;
use seqc_ir::{Diagnostic, Outcome, Program, Sources};

use crate::process::{self, Finished};
use crate::subject::has_int;
use crate::{Target, Verifier};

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

struct External {
    target: Target,
    variable: &'static str,
    file: &'static str,
}

impl Verifier {
    fn external(self) -> Option<External> {
        match self {
            Verifier::Builtin => None,
            Verifier::Cbmc => {
                Some(External { target: Target::C, variable: "SEQC_CBMC", file: "sequential.c" })
            }
            Verifier::Boogie => Some(External {
                target: Target::Boogie,
                variable: "SEQC_BOOGIE",
                file: "sequential.bpl",
            }),
        }
    }

    pub(crate) fn is_bit_precise(self) -> bool {
        self.external().is_none_or(|external| external.target.is_bit_precise())
    }

    /// The error is a construct that this verifier cannot express.
    pub(crate) fn ask(
        self,
        program: &Program,
        sources: &Sources,
        int_bits: u8,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Answer, Diagnostic> {
        let Some(external) = self.external() else {
            let verification = seqc_bmc::verify(program, int_bits, stop)?;
            return Ok(match verification.outcome {
                Outcome::Unknown(reason) if verification.too_large => Answer::TooLarge(reason),
                Outcome::Unknown(_) if stop() => Answer::Stopped,
                outcome => Answer::Given {
                    outcome,
                    int_bits_mattered: verification.int_bits_mattered,
                    size: Some(verification.size),
                },
            });
        };
        let text = external.target.emit(program, sources, &[], int_bits)?;
        let words = external.target.commands(program).swap_remove(0).words;
        let int_bits_mattered = self.is_bit_precise() && has_int(program);
        Ok(match external.run(&text, &words, stop) {
            Some(outcome) => Answer::Given { outcome, int_bits_mattered, size: None },
            None => Answer::Stopped,
        })
    }
}

impl External {
    fn run(&self, text: &str, words: &[String], stop: &dyn Fn() -> bool) -> Option<Outcome> {
        let named = env::var_os(self.variable).filter(|name| !name.is_empty());
        let executable = named.unwrap_or_else(|| OsString::from(&words[0]));
        let name = executable.display();
        let scratch = tempfile::Builder::new().prefix("seqc-").tempdir();
        let scratch = match scratch
            .and_then(|dir| fs::write(dir.path().join(self.file), text).map(|()| dir))
        {
            Ok(scratch) => scratch,
            Err(error) => {
                return Some(Outcome::Unknown(format!("cannot write a temporary file: {error}")));
            }
        };

        let file = scratch.path().join(self.file);
        let mut command = Command::new(&executable);
        command
            .args(words[1..].iter().map(|word| if word == "{}" { &file } else { Path::new(word) }));
        Some(match process::run(command, scratch.path(), stop, Duration::ZERO) {
            Ok(finished) => self.outcome(&name.to_string(), &finished?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Outcome::Unknown(format!(
                "`{name}` was not found; put {} on PATH, or set {} to it",
                words[0], self.variable
            )),
            Err(error) => Outcome::Unknown(format!("cannot run `{name}`: {error}")),
        })
    }

    fn outcome(&self, name: &str, Finished { status, stdout, stderr }: &Finished) -> Outcome {
        let last_line = |text: &str| {
            let line = text.lines().map(str::trim).rfind(|line| !line.is_empty())?;
            Some(format!(": {}", line.chars().take(200).collect::<String>()))
        };
        let said = last_line(stderr).or_else(|| last_line(stdout)).unwrap_or_default();
        match self.target.read(stdout) {
            Some(Outcome::Fails(records)) => Outcome::Fails(records),
            Some(outcome) if status.success() => outcome,
            Some(Outcome::Unknown(reason)) => {
                Outcome::Unknown(format!("{reason} ({status}){said}"))
            }
            None if status.success() => {
                Outcome::Unknown(format!("the output of `{name}` cannot be read{said}"))
            }
            Some(Outcome::Holds) | None => {
                Outcome::Unknown(format!("`{name}` failed ({status}){said}"))
            }
        }
    }
}
