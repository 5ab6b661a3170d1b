//! Runs the system's C preprocessor.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, io};

use seqc_ir::{Diagnostic, Sources};
use tempfile::TempDir;

use crate::Diagnostics;
use crate::input::InputFile;

/// Stands for the temporary folder of seqc's own headers, so that every run gives the same text.
const OWN_HEADERS: &str = "<seqc>";
/// What the system's headers include first, and lack where only their 64-bit half is installed.
const MULTILIB_HEADERS: [&str; 3] = [" bits/", "'bits/", "gnu/stubs-32.h"];
const MAX_OUTPUT_BYTES: usize = 256 << 20;

pub struct Preprocessor {
    pointer_bits: u8,
    /// Made when it is first needed.
    scratch: Option<TempDir>,
}

impl Preprocessor {
    pub fn new(pointer_bits: u8) -> Preprocessor {
        Preprocessor { pointer_bits, scratch: None }
    }

    pub fn run(&mut self, file: &InputFile) -> Result<String, Diagnostics> {
        let words = compiler();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args(["-E", "-w"]).args(&file.flags);
        command.args((self.pointer_bits == 32).then_some("-m32"));
        let scratch = self.supply(&mut command, file).map_err(|error| {
            Diagnostics::message(format!("cannot write a temporary file: {error}"))
        })?;

        let output = command.output().map_err(|error| {
            let message = format!("cannot run the C preprocessor `{}`: {error}", words[0]);
            let help = "install gcc or clang, or set CC; a preprocessed .i file needs neither";
            Diagnostics::new(&Sources::default(), [Diagnostic::error(message).help(help)])
        })?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(&scratch, OWN_HEADERS);
        let failed = format!("cannot preprocess `{}`", file.name);
        if output.stdout.len() > MAX_OUTPUT_BYTES {
            let limit = MAX_OUTPUT_BYTES >> 20;
            return Err(Diagnostics::message(format!("{failed}: the result is over {limit} MiB")));
        }
        if output.status.success() {
            return Ok(text(&output.stdout));
        }
        let said = text(&output.stderr);
        let lacks_headers = MULTILIB_HEADERS.iter().any(|header| said.contains(header));
        let error = match self.pointer_bits == 32 && lacks_headers {
            true => Diagnostic::error(format!("{failed}: the 32-bit system headers are missing"))
                .help("install them (the package gcc-multilib on Debian and Ubuntu), or use --64"),
            false => {
                Diagnostic::error(format!("{failed}: `{}` failed ({})", words[0], output.status))
            }
        };
        Err(Diagnostics::new(&Sources::default(), [error]).after_output(&said))
    }

    /// Gives `command` seqc's own headers and the file. Returns the name of the temporary folder.
    fn supply(&mut self, command: &mut Command, file: &InputFile) -> io::Result<String> {
        let scratch = match &mut self.scratch {
            Some(scratch) => scratch,
            none => {
                let scratch = tempfile::Builder::new().prefix("seqc-").tempdir()?;
                fs::write(scratch.path().join("stdatomic.h"), seqc_c_syntax::STDATOMIC_H)?;
                none.insert(scratch)
            }
        };
        command.arg("-isystem").arg(scratch.path()).args(["-x", "c"]);
        if file.is_in_memory {
            let name = file.name.replace('\\', "\\\\").replace('"', "\\\"");
            let path = scratch.path().join("input");
            fs::write(&path, format!("#line 1 \"{name}\"\n{}", file.text))?;
            command.arg("-").stdin(File::open(path)?);
        } else {
            let looks_like_flag = file.name.starts_with(['-', '@']);
            let path = Path::new(if looks_like_flag { "." } else { "" }).join(&file.name);
            command.arg(path).stdin(Stdio::null());
        }
        Ok(scratch.path().display().to_string())
    }
}

/// The command of the C compiler, word by word.
pub fn compiler() -> Vec<String> {
    let named = env::var("CC").ok().and_then(|words| shlex::split(&words));
    named.filter(|words| !words.is_empty()).unwrap_or(vec!["cc".to_owned()])
}
