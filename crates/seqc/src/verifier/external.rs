//! Runs a verifier that is a program of its own.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use seqc_ir::Outcome;
use tempfile::TempDir;

use crate::process::{self, Finished};
use crate::{Target, Verifier};

pub struct External {
    pub target: Target,
    pub ending: &'static str,
    /// Its name on `PATH`, and the variable that overrides that.
    pub name: &'static str,
    pub variable: &'static str,
    pub version_flag: &'static str,
}

impl Verifier {
    pub(super) fn external(self) -> Option<External> {
        let (target, ending, name, variable, version_flag) = match self {
            Verifier::Builtin => return None,
            Verifier::Cbmc => (Target::C, "c", "cbmc", "SEQC_CBMC", "--version"),
            Verifier::Boogie => (Target::Boogie, "bpl", "boogie", "SEQC_BOOGIE", "/version"),
            Verifier::Corral => (Target::Boogie, "bpl", "corral", "SEQC_CORRAL", "/version"),
        };
        Some(External { target, ending, name, variable, version_flag })
    }
}

fn scratch() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("seqc-").tempdir()
}

/// The first line that a program prints when given `flag`. `None` if it is stopped.
pub fn first_line(
    program: &OsStr,
    flag: &str,
    stop: &dyn Fn() -> bool,
) -> io::Result<Option<String>> {
    let mut command = Command::new(program);
    command.arg(flag);
    let finished = process::run(command, scratch()?.path(), stop, Duration::ZERO)?;
    Ok(finished.map(|Finished { stdout, stderr, .. }| {
        stdout
            .lines()
            .chain(stderr.lines())
            .map(str::trim)
            .find(|line| !line.is_empty())
            .unwrap_or_default()
            .to_owned()
    }))
}

impl External {
    pub fn executable(&self) -> OsString {
        env::var_os(self.variable).filter(|name| !name.is_empty()).unwrap_or(self.name.into())
    }

    /// If it cannot be run, the run that follows says why.
    pub fn is_boogie_2(&self, stop: &dyn Fn() -> bool) -> bool {
        let banner = first_line(&self.executable(), self.version_flag, stop).ok().flatten();
        banner
            .is_some_and(|banner| banner.contains("version 2.4") || banner.contains("version 2.3"))
    }

    /// Runs `words` on `text`, which may be in a `kept` file already. Also returns what was printed, and `None` if
    /// it is stopped.
    pub fn run(
        &self,
        text: &str,
        kept: Option<PathBuf>,
        words: &[String],
        announce: &dyn Fn(&str),
        stop: &dyn Fn() -> bool,
    ) -> Option<(Outcome, String)> {
        let unknown = |reason: String| Some((Outcome::Unknown(reason), String::new()));
        let prepared = scratch().and_then(|scratch| {
            let file = scratch.path().join("sequential").with_extension(self.ending);
            fs::write(&file, text).map(|()| (scratch, kept.unwrap_or(file)))
        });
        let (scratch, file) = match prepared {
            Ok(prepared) => prepared,
            Err(error) => return unknown(format!("cannot write a temporary file: {error}")),
        };

        let (executable, variable) = (self.executable(), self.variable);
        let args = words[1..]
            .iter()
            .map(|word| if word == "{}" { file.as_os_str() } else { word.as_ref() });
        let line: Vec<_> = [executable.as_os_str()]
            .into_iter()
            .chain(args.clone())
            .map(OsStr::to_string_lossy)
            .collect();
        announce(&shlex::try_join(line.iter().map(AsRef::as_ref)).unwrap_or_default());
        let (mut command, name) = (Command::new(&executable), executable.display());
        command.args(args);
        match process::run(command, scratch.path(), stop, Duration::ZERO) {
            Ok(finished) => finished.map(|it| (self.outcome(&name.to_string(), &it), it.stdout)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => unknown(format!(
                "`{name}` was not found; put {} on PATH, or set {variable} to it",
                self.name
            )),
            Err(error) => unknown(format!("cannot run `{name}`: {error}")),
        }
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
