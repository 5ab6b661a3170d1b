//! Runs gcc, once for a whole batch of programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::headers::Headers;
use crate::program::Program;

const RUNTIME: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/native/runtime");

/// Stands between the programs of a batch while they are preprocessed.
const SEPARATOR: &str = "next_program;\n";

/// What both kinds of server are linked from.
const COMMON: [&str; 6] =
    ["batch.o", "hooks.o", "scheduler.o", "server.o", "-latomic", "-Wl,-z,now"];

/// A directory in which the runtime has been compiled.
pub struct Toolchain {
    dir: TempDir,
}

/// A program for seqc.
pub struct Preprocessed {
    /// On one line.
    pub headers: String,
    /// It has the lines of the program.
    pub text: String,
}

/// Two executables that run the programs of a batch.
pub struct Servers {
    /// It has a switch point before each access.
    pub scheduled: PathBuf,
    /// It has the real ThreadSanitizer, and switch points only between statements.
    pub sanitized: PathBuf,
}

impl Toolchain {
    pub fn new() -> Toolchain {
        let toolchain = Toolchain { dir: TempDir::new().unwrap() };
        let files = ["accesses.c", "hooks.c", "scheduler.c", "server.c"];
        let files = files.map(|file| Path::new(RUNTIME).join(file));
        output(toolchain.gcc().args(["-c", "-O1", "-fno-builtin"]).args(files));
        fs::create_dir(toolchain.path("seqc")).unwrap();
        toolchain.write("seqc/stdatomic.h", seqc_c_syntax::STDATOMIC_H);
        toolchain
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.dir.path().join(file)
    }

    pub fn preprocess(&self, programs: &[Program]) -> Vec<Preprocessed> {
        let texts = programs.iter().flat_map(|program| [SEPARATOR.to_owned(), program.text()]);
        self.write("plain.c", &texts.collect::<String>());
        let all =
            output(self.gcc().args(["-E", "-P", "-Iseqc", "-include", "headers.h", "plain.c"]));
        let mut parts = all.split(SEPARATOR);
        let headers = Headers::new(parts.next().unwrap());
        let preprocessed = |(text, program): (&str, &Program)| {
            assert_eq!(text.lines().count(), program.line_count(), "the lines moved:\n{text}");
            Preprocessed { headers: headers.needed_by(text), text: text.to_owned() }
        };
        parts.zip(programs).map(preprocessed).collect()
    }

    pub fn compile(&self, programs: &[Program]) -> Servers {
        let (mut batch, mut mains) = (String::new(), String::new());
        for program in programs {
            let prefix = format!("seed{}_", program.seed);
            batch += &program.hooked_text(&prefix);
            mains += &format!("{prefix}main,");
        }
        self.write("batch.c", &format!("{batch}int (*const programs[])(void) = {{{mains}}};\n"));
        let language = ["-w", "-fwrapv", "-fno-builtin", "-mcx16"];
        let hooks = ["-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"];
        let files = ["-include", "headers.h", "-include", "hooks.h", "-c", "batch.c"];
        output(self.gcc().args(language).args(hooks).args(files));
        output(self.gcc().args(["-o", "scheduled", "accesses.o"]).args(COMMON));
        output(self.gcc().args(["-o", "sanitized", "-fsanitize=thread"]).args(COMMON));
        Servers { scheduled: self.path("scheduled"), sanitized: self.path("sanitized") }
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.path(file), text).unwrap();
    }

    fn gcc(&self) -> Command {
        let mut gcc = Command::new("gcc");
        gcc.current_dir(&self.dir).args(["-pthread", "-pipe", "-I", RUNTIME]);
        gcc
    }
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}
