//! Runs a verifier that is a program of its own.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, io};

use seqc_ir::{Diagnostic, Outcome, Sequential};
use seqc_process::{Finished, Halted, Limits};

use crate::{Answer, Language, Query, Tool, Verifier, has_int, probe};

/// Stands for the emitted file among the words of a command.
pub const FILE: &str = "{}";

type Probe = fn(should_stop: &dyn Fn() -> bool) -> Tool;

/// The error says why a verifier cannot be run.
type Run = Result<Result<Finished, Halted>, String>;

/// How to find and run a verifier.
pub struct External {
    /// Its name on `PATH`.
    pub name: &'static str,
    /// The environment variable that overrides that.
    pub variable: &'static str,
    /// Makes it print its version.
    pub version_flag: &'static str,
    /// What it is needed for.
    pub purpose: &'static str,
    /// How to get it.
    pub installation: fn() -> String,
    /// Looks for the solver that it runs, if it has none built in.
    pub solver: Option<Probe>,
    /// What it takes.
    pub language: &'static Language,
    /// Its name and its arguments, one of which is [`FILE`].
    pub command: fn(&Sequential, &Query) -> Vec<String>,
}

impl Verifier for External {
    fn name(&self) -> &'static str {
        self.name
    }

    fn is_bit_precise(&self) -> bool {
        self.language.is_bit_precise
    }

    fn decides_axioms(&self) -> bool {
        self.language.has_axioms
    }

    fn verify(&self, program: &Sequential, query: &Query) -> Result<Answer, Diagnostic> {
        let text = (self.language.emit)(program, query.sources, &[], query.int_bits)?;
        let kept = query.keep_file(self.language.ending, || &text)?;
        let words = (self.command)(program, query);
        let name = self.executable().display().to_string();
        let (outcome, stdout) = match self.run(text, kept.as_deref(), &words[1..], query) {
            Ok(Ok(finished)) => (self.outcome(&name, &finished), finished.stdout),
            Ok(Err(Halted::Stopped)) => return Ok(Answer::Stopped),
            Ok(Err(Halted::OutOfMemory | Halted::TooMuchOutput)) => return Ok(Answer::OutOfMemory),
            Err(reason) => (Outcome::Unknown(reason), String::new()),
        };
        query.keep_file("out", || stdout)?;
        let int_bits_mattered = self.is_bit_precise() && has_int(program);
        Ok(Answer::Given { outcome, int_bits_mattered, size: None })
    }

    fn diagnose(&self, should_stop: &dyn Fn() -> bool) -> Vec<Tool> {
        let solver = self.solver.map(|probe| probe(should_stop));
        [self.probe(should_stop)].into_iter().chain(solver).collect()
    }
}

impl External {
    /// Asks it for its version.
    pub fn probe(&self, should_stop: &dyn Fn() -> bool) -> Tool {
        let remedy = format!("{}; put it on PATH, or set {}", (self.installation)(), self.variable);
        probe(self.name, self.purpose, self.executable(), self.version_flag, remedy, should_stop)
    }

    fn executable(&self) -> OsString {
        env::var_os(self.variable).filter(|name| !name.is_empty()).unwrap_or(self.name.into())
    }

    /// Runs it on `text`, which may be in a `kept` file already.
    fn run(&self, text: String, kept: Option<&Path>, args: &[String], query: &Query) -> Run {
        let unwritable = |error| format!("cannot write a temporary file: {error}");
        let scratch = seqc_process::scratch().map_err(unwritable)?;
        let own_name = Path::new("sequential").with_extension(self.language.ending);
        let copy = scratch.path().join(&own_name);
        fs::write(&copy, text).map_err(unwritable)?;

        let (executable, file) = (self.executable(), kept.unwrap_or(&copy));
        let on = |file: &Path| -> Vec<OsString> {
            args.iter().map(|arg| if arg == FILE { file.into() } else { arg.into() }).collect()
        };
        let words = [vec![executable.clone()], on(file)].concat();
        let words = Vec::from_iter(words.iter().map(|word| word.to_string_lossy()));
        let line = shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default();
        (query.announce)(&format!("running {line}"));

        // CBMC hands the paths of its input and of its temporary files to a shell, and quotes them wrongly.
        let (mut command, file) = match is_shell_safe(file) && is_shell_safe(scratch.path()) {
            true => (Command::new(&executable), file),
            false => (command_in(scratch.path(), &executable), own_name.as_path()),
        };
        command.args(on(file));
        let Query { should_stop, memory_bytes, .. } = *query;
        // Its output has to be read into memory.
        let limits =
            Limits { should_stop, memory_bytes, output_bytes: memory_bytes, grace: Duration::ZERO };
        let remedy = format!("put {} on PATH, or set {}", self.name, self.variable);
        let shown = executable.display();
        let finished = seqc_process::run(command, Stdio::null(), scratch.path(), limits);
        finished.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => format!("`{shown}` was not found; {remedy} to it"),
            _ => format!("cannot run `{shown}`: {error}"),
        })
    }

    fn outcome(&self, name: &str, Finished { status, stdout, stderr }: &Finished) -> Outcome {
        let mut lines = stdout.lines().chain(stderr.lines()).map(str::trim);
        let said = lines.rfind(|line| !line.is_empty()).map(|line| format!(": {line:.200}"));
        let (said, recognize) = (said.unwrap_or_default(), self.language.recognize);
        let outcome = match recognize(stdout) {
            Some(Outcome::Holds) => recognize(&format!("{stdout}\n{stderr}")),
            other => other,
        };
        Outcome::Unknown(match outcome {
            Some(fails @ Outcome::Fails(_)) => return fails,
            Some(outcome) if status.success() => return outcome,
            Some(Outcome::Unknown(reason)) => format!("{reason} ({status}){said}"),
            None if status.success() => format!("the output of `{name}` cannot be read{said}"),
            Some(Outcome::Holds) | None => format!("`{name}` failed ({status}){said}"),
        })
    }
}

fn is_shell_safe(path: &Path) -> bool {
    let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    path.as_os_str().as_encoded_bytes().iter().all(is_safe)
}

/// A command that runs in `folder`, but whose program is found as from here.
fn command_in(folder: &Path, program: &OsStr) -> Command {
    let absolute = |path: &Path| path::absolute(Path::new(".").join(path)).unwrap_or(path.into());
    let is_path = program.as_encoded_bytes().contains(&b'/');
    let mut command =
        Command::new(if is_path { absolute(program.as_ref()) } else { program.into() });
    let search_path = env::var_os("PATH")
        .and_then(|list| env::join_paths(env::split_paths(&list).map(|it| absolute(&it))).ok());
    command.current_dir(folder).envs(search_path.map(|list| ("PATH", list)));
    command
}
