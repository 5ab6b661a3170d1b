//! Runs a C program in the interpreter, and natively.

use std::fs;
use std::process::Command;

use seqc_frontend_c::{COptions, compile_c};
use seqc_ir::{Claim, Prepared, Property, Source, Sources, Span, Spec, Stage, validate};
use seqc_search::{Budget, Exploration, Finding, Scheduler, explore};
use seqc_seqtrans::prepare;
use seqc_trace::replay;
use tempfile::TempDir;

/// A test for each `name: verdict, program;`, after an optional `with property;`.
macro_rules! cases {
    (with $property:expr; $($name:ident: $verdict:expr, $program:expr;)*) => {$(
        #[test]
        fn $name() {
            crate::harness::check_with($property, $program, $verdict);
        }
    )*};
    ($($name:ident: $verdict:expr, $program:expr;)*) => {$(
        #[test]
        fn $name() {
            crate::harness::check($program, $verdict);
        }
    )*};
}

pub const POINTER_BITS: [u8; 2] = [32, 64];

/// The line that a verdict is about ends with this.
const MARK: &str = "// here";

const HEADERS: &str = "assert ctype errno limits pthread semaphore setjmp signal stdatomic stdbool \
    stddef stdint stdio stdlib string sys/time sys/wait threads time unistd";

/// A second entry point, whose failure shows that `main` can return.
const EPILOGUE: &str = "int past_main(void) { main(); assert(0); }";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No execution fails or is cut, and one returns from `main`. So does a native run.
    Safe,
    /// The same, of a program that cannot run natively.
    SafeInModel,
    /// No execution fails or is cut, and none returns from `main`.
    NeverReturns,
    /// The claim fails on a marked line; a deadlock or a race, anywhere.
    Fails(Claim),
    /// No execution fails, and one meets what is not modelled on the marked line.
    Cut,
    /// The program is refused on the marked line.
    Invalid,
}

/// What the front end and the interpreter make of a program.
#[derive(Debug, PartialEq, Eq)]
enum Outcome {
    Passes,
    Fails(Claim, usize),
    Cut(Vec<usize>),
    Invalid(usize, String),
    Undecided(String),
}

/// Checks the program, which need not include the usual headers, for both widths of pointers.
pub fn check(program: &str, expected: Verdict) {
    check_files(&[program], false, expected);
}

/// Like [`check`], with a property that is off by default.
pub fn check_with(property: Property, program: &str, expected: Verdict) {
    for pointer_bits in POINTER_BITS {
        let project =
            Project { properties: vec![property], ..Project::new(&[program], pointer_bits) };
        if let Err(problem) = project.verify(false, expected) {
            panic!("in {pointer_bits} bits: {problem}");
        }
    }
}

/// Like [`check`], for files that are linked. The first has `main`.
pub fn check_files(files: &[&str], malloc_may_fail: bool, expected: Verdict) {
    for pointer_bits in POINTER_BITS {
        let project = Project::new(files, pointer_bits);
        if expected == Verdict::Safe {
            project.run_natively();
        }
        if let Err(problem) = project.verify(malloc_may_fail, expected) {
            panic!("in {pointer_bits} bits: {problem}");
        }
    }
}

/// C files in a directory of their own.
pub struct Project {
    dir: TempDir,
    names: Vec<String>,
    first: String,
    pointer_bits: u8,
    /// Checked besides the usual ones.
    pub properties: Vec<Property>,
}

impl Project {
    pub fn new(files: &[&str], pointer_bits: u8) -> Project {
        let dir = TempDir::new().unwrap();
        let includes = HEADERS.split_whitespace().map(|name| format!("#include <{name}.h>\n"));
        let prelude = format!("#define _GNU_SOURCE\n{}", includes.collect::<String>());
        fs::write(dir.path().join("prelude.h"), prelude).unwrap();
        fs::create_dir(dir.path().join("seqc")).unwrap();
        fs::write(dir.path().join("seqc/stdatomic.h"), seqc_c_syntax::STDATOMIC_H).unwrap();

        let names: Vec<String> = (0..files.len()).map(|at| format!("file{at}.c")).collect();
        for (at, text) in files.iter().enumerate() {
            let epilogue = if at == 0 { EPILOGUE } else { "" };
            fs::write(dir.path().join(&names[at]), format!("{text}\n{epilogue}\n")).unwrap();
        }
        Project { dir, names, first: files[0].to_owned(), pointer_bits, properties: Vec::new() }
    }

    /// What the compiled program prints. It must succeed.
    pub fn run_natively(&self) -> String {
        let flags =
            ["-w", "-fwrapv", "-fno-builtin", "-pthread", "-msse2", "-mfpmath=sse", "-o", "native"];
        output(self.cc().args(flags).args(&self.names).args(["-lm", "-latomic"]));
        output(&mut Command::new(self.dir.path().join("native")))
    }

    /// Whether the program succeeds when it is compiled with `flags`, and started by the command `runner`.
    pub fn passes_under(&self, flags: &[&str], runner: &[&str]) -> bool {
        output(self.cc().args(["-w", "-pthread", "-o", "native"]).args(flags).args(&self.names));
        let run =
            Command::new(runner[0]).args(&runner[1..]).arg(self.dir.path().join("native")).output();
        run.unwrap().status.success()
    }

    /// Says how the interpreter's verdict differs from the expected one, if it does.
    pub fn verify(&self, malloc_may_fail: bool, expected: Verdict) -> Result<(), String> {
        let mut sources = Sources::default();
        let units: Vec<_> = self.names.iter().map(|name| self.parse(name, &mut sources)).collect();
        let mut properties = vec![Property::Assert, Property::Runtime];
        match expected {
            Verdict::Fails(claim) => properties.extend(claim.property()),
            _ => properties.extend([Property::Deadlock, Property::Race]),
        }
        properties.extend(&self.properties);
        let run = |entry: &str| {
            let (pointer_bits, entry) = (self.pointer_bits, entry.to_owned());
            let (properties, default) = (properties.clone(), COptions::default());
            let options = COptions { pointer_bits, entry, malloc_may_fail, properties, ..default };
            search(&units, &sources, &options, &options.properties)
        };

        let outcome = run("main");
        let lines: Vec<&str> = self.first.lines().collect();
        let marked = lines.iter().position(|line| line.ends_with(MARK)).map(|at| at + 1);
        let is_right = match (expected, &outcome) {
            (Verdict::Safe | Verdict::SafeInModel, Outcome::Passes) => {
                matches!(run("past_main"), Outcome::Fails(Claim::Assertion, _))
            }
            (Verdict::NeverReturns, Outcome::Passes) => run("past_main") == Outcome::Passes,
            (Verdict::Fails(wanted), &Outcome::Fails(claim, line)) => {
                let is_anywhere = matches!(claim, Claim::NoDeadlock | Claim::NoRace);
                claim == wanted
                    && (is_anywhere || lines.get(line - 1).is_some_and(|it| it.ends_with(MARK)))
            }
            (Verdict::Cut, Outcome::Cut(cut)) => *cut == Vec::from_iter(marked),
            (Verdict::Invalid, Outcome::Invalid(line, _)) => marked == Some(*line),
            _ => false,
        };
        let culprit = match outcome {
            Outcome::Fails(_, line) | Outcome::Invalid(line, _) => lines.get(line.wrapping_sub(1)),
            _ => None,
        };
        let culprit = culprit.map_or("", |line| line.trim());
        is_right.then_some(()).ok_or(format!("expected {expected:?}, got {outcome:?} {culprit}"))
    }

    fn cc(&self) -> Command {
        let mut cc = Command::new("cc");
        cc.current_dir(&self.dir).arg(format!("-m{}", self.pointer_bits));
        cc.args(["-include", "prelude.h"]);
        cc
    }

    fn parse(&self, name: &str, sources: &mut Sources) -> seqc_c_syntax::Unit {
        let text = output(self.cc().args(["-E", "-Iseqc", name]));
        let read = |file: &str| fs::read_to_string(self.dir.path().join(file)).ok();
        seqc_c_syntax::parse(name, &text, &read, sources).unwrap()
    }
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// Prepares the program, and searches all its executions.
pub fn run(source: &Source, properties: &[Property]) -> (Prepared, Exploration) {
    validate(&source.program, Stage::Source).unwrap();
    let program =
        prepare(source.program.clone(), source.preemption, Spec::of(properties), &|_, _| {});
    let budget = Budget { max_states: 5_000_000, should_stop: &|| false };
    let found = explore(&program, Scheduler::Any, budget);
    (program, found)
}

/// Translates a program that has no error. It need not include the usual headers.
pub fn compile(program: &str) -> (Source, Sources) {
    let (project, mut sources) = (Project::new(&[program], 64), Sources::default());
    let units = [project.parse(&project.names[0], &mut sources)];
    let compiled = compile_c(&units, &sources, &COptions::default());
    (compiled.source.unwrap_or_else(|| panic!("{:?}", compiled.diagnostics)), sources)
}

fn search(
    units: &[seqc_c_syntax::Unit],
    sources: &Sources,
    options: &COptions,
    properties: &[Property],
) -> Outcome {
    let compiled = compile_c(units, sources, options);
    let line = |span: &Span| sources.line(*span);
    let Some(source) = compiled.source else {
        let error = &compiled.diagnostics[0];
        let place = error.labels.first().map_or(0, |(span, _)| line(span));
        return Outcome::Invalid(place, error.message.clone());
    };
    let (program, found) = run(&source, properties);
    match found.finding {
        Finding::Bug(schedule) => {
            let failure = replay(&program, &schedule, &|| false).unwrap().failure;
            Outcome::Fails(failure.claim, line(&failure.span))
        }
        Finding::Exhausted => {
            let opaque = source.assumptions.opaque.iter().map(|(span, _)| span);
            let mut cut: Vec<usize> =
                found.reached.cuts.iter().map(|cut| &cut.span).chain(opaque).map(line).collect();
            cut.dedup();
            if cut.is_empty() { Outcome::Passes } else { Outcome::Cut(cut) }
        }
        undecided => Outcome::Undecided(format!("{undecided:?}")),
    }
}
