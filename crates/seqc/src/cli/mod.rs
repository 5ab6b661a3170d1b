//! The `seqc` binary, as a function.

mod args;
mod compare;
mod compile_commands;
mod program;
mod suite;
mod svcomp;
mod terminal;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use self::args::{Cli, Command, Format, ProgramArgs};
use self::suite::Score;
use self::terminal::Terminal;
use crate::input::{has_ending, is_stdin, read_data};
use crate::{Diagnostics, Options, Target, Verifier};

/// A task of a suite got a wrong verdict, or crashed.
const SUITE_FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Does what `seqc` does with these arguments, the first of which is the program's name.
///
/// It uses the process's standard streams, and takes over its termination signals while a verifier may run.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { BAD_INPUT } else { 0 });
        }
    };
    let terminal = Terminal::new();
    ExitCode::from(execute(cli, &terminal).unwrap_or_else(|errors| {
        terminal.finish();
        terminal.say(errors.styled());
        BAD_INPUT
    }))
}

fn execute(cli: Cli, terminal: &Terminal) -> Result<u8, Diagnostics> {
    let report = match cli.command {
        Command::Translate { program, bounds, scheme, emit, output, map } => {
            let output = output.filter(|path| !is_stdin(path));
            let emit =
                emit.or(output.as_deref().is_some_and(|o| has_ending(o, "c")).then_some(Target::C));
            let options = Options { emit, ..scheme.added_to(program.options(bounds)) };
            translate(&program, options, output.as_deref(), map.as_deref(), terminal)?;
            return Ok(0);
        }
        Command::Check { program, bounds, scheme, verifier, time, jobs } => {
            let (timeout, jobs) = (time.timeout, jobs.map(usize::from));
            let options =
                Options { verifier, timeout, jobs, ..scheme.added_to(program.options(bounds)) };
            let (input, options) = program::read(&program, options, terminal)?;
            if verifier.is_some_and(|verifier| verifier != Verifier::Builtin) {
                terminal.defer_signals();
            }
            crate::check(&input, &options, terminal)?
        }
        Command::Explore { program, bounds, time } => {
            let options = Options { timeout: time.timeout, ..program.options(bounds) };
            let (input, options) = program::read(&program, options, terminal)?;
            crate::explore(&input, &options, terminal)?
        }
        Command::Compare(args) => return compare::run(args, cli.format, terminal),
        Command::Suite(args) => {
            terminal.defer_signals();
            let table = suite::run(&args, terminal)?;
            terminal.finish();
            let text = if cli.format == Format::Json { table.to_json() } else { table.to_text() };
            print(io::stdout(), &text)?;
            let failures = table.count(Score::Wrong) + table.count(Score::Crashed);
            return Ok(if failures > 0 { SUITE_FAILED } else { 0 });
        }
        Command::Explain { map, output } => {
            crate::explain(&read_data(&map)?, &read_data(&output)?, terminal)?
        }
        Command::Replay { result } => {
            crate::replay(&read_data(&result)?, result.parent().unwrap_or(Path::new("")), terminal)?
        }
    };
    terminal.finish();
    match cli.format {
        Format::Text => print(anstream::stdout(), &report.styled())?,
        Format::Json => print(io::stdout(), &report.to_json())?,
    }
    Ok(report.verdict().exit_status())
}

fn translate(
    program: &ProgramArgs,
    options: Options,
    output: Option<&Path>,
    map: Option<&Path>,
    terminal: &Terminal,
) -> Result<(), Diagnostics> {
    let (input, options) = program::read(program, options, terminal)?;
    let named = program.inputs.iter().map(PathBuf::as_path);
    let inputs: BTreeSet<&Path> = named.chain(input.names().map(Path::new)).collect();
    refuse_to_overwrite(inputs.into_iter().chain(output).chain(map))?;
    let translation = crate::translate(&input, &options, terminal)?;
    if let Some(map) = map {
        write(map, &translation.source_map())?;
    }
    let written = match output {
        Some(output) => write(output, translation.text()),
        None => print(io::stdout(), translation.text()),
    };
    // A map without its translation is partial output. A link or a device is not ours to remove.
    let is_plain_file = |map: &&Path| map.symlink_metadata().is_ok_and(|found| found.is_file());
    if let (Err(_), Some(map)) = (&written, map.filter(is_plain_file)) {
        _ = fs::remove_file(map);
    }
    written
}

fn refuse_to_overwrite<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<(), Diagnostics> {
    let mut seen = Vec::new();
    for path in paths.filter(|path| path.is_file() || !path.exists()) {
        let file = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok();
        if seen.contains(&file) {
            let path = path.display();
            return Err(Diagnostics::message(format!(
                "`{path}` is named twice: the input and each output must be different files"
            )));
        }
        seen.push(file);
    }
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<(), Diagnostics> {
    fs::write(path, text).map_err(|error| cannot_write(path, &error))
}

fn cannot_write(path: &Path, error: &io::Error) -> Diagnostics {
    Diagnostics::message(format!("cannot write `{}`: {error}", path.display()))
}

fn print(mut stdout: impl Write, text: &str) -> Result<(), Diagnostics> {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostics::message(format!("cannot write to the standard output: {error}")))
        }
        _ => Ok(()),
    }
}
