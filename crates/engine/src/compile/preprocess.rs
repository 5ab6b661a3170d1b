//! Runs the system's C preprocessor.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use seqc_c_syntax::NO_CPP;
use seqc_ir::Diagnostic;
use seqc_process::{Finished, Halted, Limits};

use super::flags;
use crate::Diagnostics;
use crate::input::InputFile;
use crate::supervisor::{Budget, Halt};

/// Stands for the temporary folder of seqc's own headers, so that every run gives the same text.
const OWN_HEADERS: &str = "<seqc>";
/// What the system's headers include first, and lack where only their 64-bit half is installed.
const MULTILIB_HEADERS: [&str; 3] = [" bits/", "'bits/", "gnu/stubs-32.h"];
/// Under `-O`, glibc would put code of its own in the place of functions that have models.
const PLAIN_LIBRARY: [&str; 3] = ["-fno-inline", "-D__NO_CTYPE", "-Wp,-U_FORTIFY_SOURCE"];
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

pub fn preprocess(
    file: &InputFile,
    pointer_bits: u8,
    is_mpi: bool,
    budget: &Budget,
) -> Result<String, Halt> {
    let refusal = |error: Diagnostic| Diagnostics::new(Arc::default(), vec![error]);
    let cannot_write =
        |error: io::Error| Diagnostics::message(format!("cannot write a temporary file: {error}"));
    let (words, scratch) = (compiler(), seqc_process::scratch().map_err(cannot_write)?);
    let given = [&words[1..], &file.flags, &file.given_flags].concat();
    flags::refuse_unsupported(&file.name, &given)?;
    if flags::is_32_bit(&given) && pointer_bits != 32 {
        let message = format!("`{}` is compiled with -m32, but pointers have 64 bits", file.name);
        return Err(refusal(Diagnostic::error(message).help("use --32")).into());
    }
    let headers = scratch.path().join("include");
    let mut command = Command::new(&words[0]);
    // A build's flags name the folder of its own <mpi.h>, and so may those of a wrapper such as mpicc.
    let mpi = headers.join("mpi");
    if is_mpi {
        fs::create_dir_all(&mpi)
            .and_then(|()| fs::write(mpi.join("mpi.h"), seqc_frontend_c::mpi_header()))
            .map_err(cannot_write)?;
    }
    command.args(&words[1..]).args(["-E", "-w"]);
    command.args(is_mpi.then_some([Path::new("-I"), &mpi]).into_iter().flatten()).args(&file.flags);
    if file.flags.iter().any(|flag| flag.starts_with("-O")) {
        command.args(PLAIN_LIBRARY);
    }
    // With this macro, glibc would run the handlers of `pthread_cleanup_push` by unwinding.
    command.args(given.iter().any(|flag| flag == "-fexceptions").then_some("-U__EXCEPTIONS"));
    command.args((pointer_bits == 32).then_some("-m32"));
    let stdin = supply(&mut command, file, &headers).map_err(cannot_write)?;

    let limits = Limits {
        should_stop: &|| budget.deadline.has_passed(),
        memory_bytes: budget.memory_bytes,
        output_bytes: MAX_OUTPUT_BYTES,
        grace: Duration::ZERO,
    };
    let ending = seqc_process::run(command, stdin, scratch.path(), limits).map_err(|error| {
        let error =
            Diagnostic::error(format!("cannot run the C preprocessor `{}`: {error}", words[0]));
        refusal(error.help("install gcc or clang, or set CC; a preprocessed .i file needs neither"))
    })?;
    let failed =
        |cause: &str| Diagnostic::error(format!("cannot preprocess `{}`: {cause}", file.name));
    let Finished { status, stdout, stderr } = ending.map_err(|halted| match halted {
        Halted::TooMuchOutput => {
            refusal(failed(&format!("the result is over {} MiB", MAX_OUTPUT_BYTES >> 20))).into()
        }
        Halted::OutOfMemory => {
            budget.run_out_of_memory();
            Halt::Stopped
        }
        Halted::Stopped => Halt::Stopped,
    })?;

    let headers = headers.display().to_string();
    if status.success() {
        return Ok(flags::as_pragmas(&given) + &stdout.replace(&quoted(&headers), OWN_HEADERS));
    }
    let error = match pointer_bits == 32 && MULTILIB_HEADERS.iter().any(|it| stderr.contains(it)) {
        true => failed("the 32-bit system headers are missing")
            .help("install them (the package gcc-multilib on Debian and Ubuntu), or use --64"),
        false if !is_mpi && stderr.contains("mpi.h") => failed("it includes <mpi.h>")
            .help("for an MPI program, give the number of ranks, as in --np 4"),
        false if let Some(header) = missing_cpp_header(&stderr) => Diagnostic::error(format!(
            "`{}` includes <{header}>, which is C++, and {NO_CPP}",
            file.name
        )),
        false => failed(&format!("`{}` failed ({status})", words[0])),
    };
    Err(Diagnostics { tool_output: stderr.replace(&headers, OWN_HEADERS), ..refusal(error) }.into())
}

/// The header that gcc or clang did not find, if it has no ending, as those of C++ do not.
fn missing_cpp_header(stderr: &str) -> Option<&str> {
    let header =
        stderr.split_once("fatal error: ")?.1.trim_start_matches('\'').split([':', '\'']).next()?;
    let is_bare = header.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    (is_bare && stderr.contains(&format!("<{header}>")) || header == "bits/stdc++.h")
        .then_some(header)
}

/// Gives `command` seqc's own headers, in a new folder, and the file. Returns its standard input.
fn supply(command: &mut Command, file: &InputFile, headers: &Path) -> io::Result<Stdio> {
    fs::create_dir_all(headers)?;
    fs::write(headers.join("stdatomic.h"), seqc_c_syntax::STDATOMIC_H)?;
    fs::write(headers.join("seqc.h"), seqc_c_syntax::SEQC_H)?;
    command.arg("-isystem").arg(headers).args(["-D__SEQC__", "-x", "c"]);
    if !file.is_in_memory {
        let looks_like_flag = file.name.starts_with(['-', '@']);
        command.arg(Path::new(if looks_like_flag { "." } else { "" }).join(&file.name));
        return Ok(Stdio::null());
    }
    let path = headers.with_file_name("input");
    fs::write(&path, format!("#line 1 \"{}\"\n{}", quoted(&file.name), file.text))?;
    command.arg("-");
    Ok(File::open(path)?.into())
}

/// A file's name as a line marker has it between its quotes.
fn quoted(name: &str) -> String {
    name.replace('\\', "\\\\").replace('"', "\\\"")
}

/// The command of the C compiler, word by word.
pub fn compiler() -> Vec<String> {
    let named = env::var("CC").ok().and_then(|words| shlex::split(&words));
    named.filter(|words| !words.is_empty()).unwrap_or(vec!["cc".to_owned()])
}
