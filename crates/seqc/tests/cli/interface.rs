//! `--nodes` on C, and in the hands of the external verifiers.

use crate::sandbox::{BUG, LOST_UPDATE_IN_C, OK, Sandbox};
use crate::tools;

/// The failure takes the order `main outer inner other outer main`. So `outer` returns two nodes, the first with
/// `inner` in it, and `main` holds four before it merges three of them. The map is unbounded and arbitrary.
const NESTED: &str = "\
var baton: int := 0
var marks: [int] int

proc inner() begin
  assume baton = 1 & marks[70] = -5;
  baton := 2
end

proc outer() begin
  post inner();
  baton := 1;
  await baton = 3;
  marks[71] := marks[70];
  baton := 4
end

proc other() begin
  assume baton = 2;
  baton := 3
end

proc main() begin
  post outer();
  post other();
  await baton = 4;
  assert marks[71] != -5
end
";

/// `file` fails at `line` with `least` nodes, and not with one fewer.
fn check_least_nodes(verifier: &str, file: (&str, &str), least: u32, line: u64) {
    let sandbox = Sandbox::with_files(&[file]);
    let check = |nodes| {
        let flags = format!("--nodes {nodes} --verifier {verifier} --property assert");
        sandbox.seqc(&format!("check {} {flags} --format json", file.0))
    };
    let bug = check(least).exits(BUG).json();
    assert_eq!(bug["scheme"], "interface");
    assert_eq!(bug["location"]["line"], line);
    assert_eq!(check(least - 1).exits(OK).json()["verdict"], "bounded");
}

fn check_both_languages(verifier: &str) {
    check_least_nodes(verifier, ("in.cp", NESTED), 4, 26);
    check_least_nodes(verifier, ("in.c", LOST_UPDATE_IN_C), 4, 17);
}

/// Runs the emitted file's `// run:` line number `line` with `verifier`, and explains its output.
fn check_pipeline(out: &str, line: usize, verifier: &str) {
    let sandbox = Sandbox::with(NESTED);
    sandbox
        .seqc(&format!("translate in.cp --nodes 4 --property assert -o {out} --map out.map"))
        .exits(OK);
    let text = sandbox.read(out).replace("{}", out);
    let mut commands = text.lines().filter_map(|line| line.strip_prefix("// run: "));
    let args: Vec<&str> = commands.nth(line).unwrap().split(' ').skip(1).collect();
    sandbox.write("output", sandbox.run(verifier, &args).stdout);
    let bug = sandbox.seqc("explain --map out.map output --format json").exits(BUG).json();
    assert_eq!(bug["bounds"]["nodes"], 4);
    assert_eq!(bug["location"]["line"], 26);
}

#[test]
fn builtin() {
    check_both_languages("builtin");
}

#[test]
fn cbmc() {
    let Some(cbmc) = tools::cbmc() else { return };
    check_both_languages("cbmc");
    check_pipeline("out.c", 0, &cbmc);
}

#[test]
fn gcc_accepts_the_c_without_warnings() {
    let Some(gcc) = tools::gcc() else { return };
    let sandbox = Sandbox::with(NESTED);
    for nodes in [1, 4] {
        sandbox.seqc(&format!("translate in.cp --nodes {nodes} -o out.c")).exits(OK);
        sandbox.run(&gcc, &["-Wall", "-Werror", "-c", "out.c"]).exits(OK);
    }
}

#[test]
fn boogie_3() {
    let Some(boogie) = tools::boogie3() else { return };
    check_least_nodes("boogie", ("in.cp", NESTED), 4, 26);
    check_pipeline("out.bpl", 0, &boogie);
}

#[test]
fn boogie_2() {
    let Some(boogie) = tools::boogie2() else { return };
    check_pipeline("out.bpl", 1, &boogie);
}
