//! Runs the back end, gcc and CBMC.

use std::process::Command;
use std::{env, fs};

use seqc_backend_c::{command, emit, read};
use seqc_ir::{Diagnostic, Outcome, Program, Record, Sources, Stage, Tag, text, validate};

/// A program in the IR's text form, parsed.
pub struct Input {
    pub program: Program,
    pub sources: Sources,
}

impl Input {
    pub fn new(source: &str) -> Input {
        let mut program = text::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
        program.max_active.get_or_insert(1);
        validate(&program, Stage::Sequential).unwrap();
        let mut sources = Sources::default();
        sources.add("in.ir", source);
        Input { program, sources }
    }

    pub fn emit(&self, int_bits: u8) -> Result<String, Diagnostic> {
        emit(&self.program, &self.sources, &["a test".to_owned()], int_bits)
    }

    /// The flags of the run command.
    pub fn flags(&self) -> Vec<String> {
        let words = command(&self.program);
        assert_eq!(words[..2], ["cbmc", "{}"]);
        words[2..].to_vec()
    }
}

/// What `tool` prints on stdout and stderr for the C file `code`, or `None` if it is missing and may be.
fn run(tool: &str, code: &str, flags: &[impl AsRef<str>]) -> Option<(String, String)> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.c"), code).unwrap();
    let mut command = Command::new(tool);
    command.current_dir(&folder).arg("out.c").args(flags.iter().map(AsRef::as_ref));
    match command.output() {
        Ok(output) => {
            let text = |bytes| String::from_utf8(bytes).unwrap();
            Some((text(output.stdout), text(output.stderr)))
        }
        Err(error) => {
            assert!(env::var_os("SEQC_REQUIRE_VERIFIERS").is_none(), "cannot run {tool}: {error}");
            eprintln!("note: not checked, because {tool} is missing");
            None
        }
    }
}

fn cbmc_path() -> String {
    env::var("SEQC_CBMC").unwrap_or_else(|_| "cbmc".to_owned())
}

pub fn cbmc(code: &str, flags: &[impl AsRef<str>]) -> Option<String> {
    run(&cbmc_path(), code, flags).map(|(stdout, _)| stdout)
}

pub fn check_compiles(code: &str) {
    if let Some((_, warnings)) = run("gcc", code, &["-Wall", "-c"]) {
        assert!(warnings.is_empty(), "{warnings}\n{code}");
    }
}

/// Checks the outcome under the run command, and that neither gcc nor a check of CBMC's own objects.
#[track_caller]
pub fn check(source: &str, int_bits: u8, expected: &Outcome) {
    let input = Input::new(source);
    let code = input.emit(int_bits).unwrap();
    check_compiles(&code);
    let mut flags = input.flags();
    let Some((stdout, stderr)) = run(&cbmc_path(), &code, &flags) else { return };
    if *expected == Outcome::Holds {
        assert_eq!(read(&format!("{stdout}{stderr}")), Some(Outcome::Holds), "{stderr}");
    }
    assert_eq!(read(&stdout).as_ref(), Some(expected), "{source}\n{code}");

    // For a program without loops or recursion, this leaves no flag at all.
    flags.retain(|flag| !flag.starts_with("--no-") && flag != "--stop-on-fail");
    let bare = cbmc(&code, &flags).unwrap();
    let verdict = if *expected == Outcome::Holds { "SUCCESSFUL" } else { "FAILED" };
    assert!(bare.contains(&format!("VERIFICATION {verdict}")), "{bare}\n{code}");
    let mut failures = bare.lines().filter(|line| line.ends_with(": FAILURE"));
    assert_eq!(failures.find(|line| !line.contains("seqc: ")), None, "{code}");
}

/// A failure after these values were recorded, all with the tag 0.
pub fn fails(values: impl IntoIterator<Item = i128>) -> Outcome {
    Outcome::Fails(values.into_iter().map(|value| Record { tag: Tag(0), value }).collect())
}

/// Checks that the assertions in `source` hold, and not because `// end` in it is out of reach.
#[track_caller]
pub fn check_holds(source: &str, int_bits: u8) {
    check(source, int_bits, &Outcome::Holds);
    let input = Input::new(&source.replace("// end", "record 0, 77index99; assert false;"));
    if let Some(stdout) = cbmc(&input.emit(int_bits).unwrap(), &input.flags()) {
        assert_eq!(read(&stdout), Some(fails([77])), "{source}");
    }
}
