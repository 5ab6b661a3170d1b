//! `seqc doctor`: which of the programs that seqc can use are there.

use std::ffi::OsString;
use std::time::{Duration, Instant};
use std::{fmt, io};

use serde::Serialize;

use super::external::first_line;
use crate::excerpt::printable;
use crate::{Observer, Verifier};

const PATIENCE: Duration = Duration::from_secs(20);
const SCRIPT: &str = "scripts/install-verifiers in seqc's repository";

#[derive(Serialize)]
pub struct Diagnosis {
    version: u32,
    tools: Vec<Tool>,
}

#[derive(Serialize)]
struct Tool {
    name: &'static str,
    /// What it is needed for.
    purpose: &'static str,
    found: bool,
    /// Its version, or why it is not found.
    status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

impl Diagnosis {
    pub fn of_this_machine(observer: &dyn Observer) -> Diagnosis {
        let probe = |name, purpose, program: OsString, flag, remedy: String| {
            let started = Instant::now();
            let stop = || observer.interrupted() || started.elapsed() > PATIENCE;
            let status = match first_line(&program, flag, &stop) {
                Ok(Some(line)) => {
                    Ok(line.split(", Copyright").next().unwrap_or_default().to_owned())
                }
                Ok(None) => Err(format!("`{}` does not answer", program.display())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    Err(format!("`{}` was not found", program.display()))
                }
                Err(error) => Err(format!("cannot run `{}`: {error}", program.display())),
            };
            let found = status.is_ok();
            Tool {
                name,
                purpose,
                found,
                status: status.unwrap_or_else(|why| why),
                remedy: (!found).then_some(remedy),
            }
        };
        let status = format!("seqc {}", env!("CARGO_PKG_VERSION"));
        let mut tools = vec![Tool {
            name: "builtin",
            purpose: "the default verifier",
            found: true,
            status,
            remedy: None,
        }];
        for (verifier, purpose, source) in [
            (Verifier::Cbmc, "--verifier cbmc", format!("install CBMC 6, as {SCRIPT} does")),
            (
                Verifier::Boogie,
                "--verifier boogie, and prove",
                format!("install Boogie 3, as {SCRIPT} does, or Debian's `boogie`"),
            ),
            (
                Verifier::Corral,
                "--verifier corral",
                "build it from https://github.com/boogie-org/corral".to_owned(),
            ),
        ] {
            let it = verifier.external().expect("it is not the built-in one");
            let remedy = format!("{source}; put it on PATH, or set {}", it.variable);
            tools.push(probe(it.name, purpose, it.executable(), it.version_flag, remedy));
        }
        let remedy = format!("install Z3, as {SCRIPT} does; Boogie may also have its own");
        tools.push(probe("z3", "Boogie and Corral", "z3".into(), "--version", remedy));
        let compiler = crate::c::compiler().swap_remove(0).into();
        tools.push(probe(
            "cc",
            "preprocessing .c files",
            compiler,
            "--version",
            "install gcc or clang, or set CC".to_owned(),
        ));
        Diagnosis { version: 1, tools }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Tool { name, purpose, found, status, remedy } in &self.tools {
            writeln!(
                f,
                "{name:<8} {:<8} {}",
                if *found { "found" } else { "missing" },
                printable(status)
            )?;
            remedy
                .iter()
                .try_for_each(|remedy| writeln!(f, "{:17} for {purpose}: {remedy}", ""))?;
        }
        Ok(())
    }
}
