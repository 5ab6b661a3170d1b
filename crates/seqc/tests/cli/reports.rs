//! What a person and a script read.

use serde_json::json;

use crate::sandbox::{BUG, LOST_UPDATE, OK, Run, Sandbox, UNKNOWN};

const CROSSED_LOCKS: &str = "\
var a, b: mutex

proc other() begin
  lock b;
  lock a
end

proc main() begin
  post other();
  lock a;
  lock b;
  unlock b;
  unlock a
end
";

const UNBOUNDED: &str = "\
var n: int := 0

proc spawn() begin
  if * then post spawn() fi
end

proc main() begin
  post spawn();
  while * do
    n := n + 1;
    yield
  done;
  assert n >= 0
end
";

const LATE_ASSERTION: &str = "\
proc main() begin
  var i: int := 0
  while i < 5 do i := i + 1 done;
  assert i = 4
end
";

const ENDLESS: &str = "\
var flag: bool := false

proc flip() begin
  while true do flag := true; flag := false; yield done
end

proc main() begin
  post flip();
  yield;
  assert !flag
end
";

/// The source and its runs, for a snapshot. Where many traces would do, `explore` gives one that
/// does not depend on the SAT solver.
fn transcript(source: &str, runs: &[&str]) -> String {
    let sandbox = Sandbox::with(source);
    runs.iter().fold(source.to_owned(), |text, args| format!("{text}\n{}", sandbox.seqc(args)))
}

#[test]
fn failed_assertion() {
    insta::assert_snapshot!(transcript(LOST_UPDATE, &["explore in.cp"]));
}

#[test]
fn deadlock() {
    insta::assert_snapshot!(transcript(CROSSED_LOCKS, &["explore in.cp"]));
}

#[test]
fn runtime_error() {
    let source = "\
var d: int := 1
proc clear() begin d := 0 end
proc main() begin
  var q: int
  post clear();
  yield;
  q := 6 / d
end
";
    insta::assert_snapshot!(transcript(source, &["check in.cp", "check in.cp --format json"]));
}

#[test]
fn jumps_branches_and_the_end_of_a_task() {
    let source = "\
var n: int := 0
proc watch() begin yield; assert n < 2 end
proc main() begin
  again: n := n + 1;
  goto again, out;
  out: if n > 0 then post watch() fi
end
";
    insta::assert_snapshot!(transcript(source, &["explore in.cp --unwind 2"]));
}

#[test]
fn bounded_with_cuts() {
    let args = "check in.cp --rounds 2 --unwind 2";
    insta::assert_snapshot!(transcript(UNBOUNDED, &[args, &format!("{args} --format json")]));
}

#[test]
fn bounded_without_cuts() {
    insta::assert_snapshot!(transcript(LOST_UPDATE, &["check in.cp --rounds 2"]));
}

#[test]
fn no_assertion_reached() {
    let runs = ["check in.cp --rounds 1 --unwind 2", "explore in.cp --unwind 2"];
    insta::assert_snapshot!(transcript(LATE_ASSERTION, &runs));
}

#[test]
fn safe() {
    let runs = ["check in.cp", "check in.cp --property deadlock --rounds 1 --unwind 1"];
    insta::assert_snapshot!(transcript(ENDLESS, &runs));
}

#[test]
fn unknown() {
    let source = "proc main() begin\n  var n: int\n  assert n * n >= 0\nend\n";
    insta::assert_snapshot!(transcript(source, &["explore in.cp", "explore in.cp --format json"]));
}

#[test]
fn no_switch_point() {
    let source = "\
var x: int := 0
proc increment() begin x := x + 1; assert x > 0 end
proc main() begin post increment(); post increment() end
";
    insta::assert_snapshot!(transcript(source, &["explore in.cp"]));
}

#[test]
fn translate_tells_the_unwinding_that_it_chose() {
    insta::assert_snapshot!(transcript(UNBOUNDED, &["translate in.cp -o out.bpl"]));
}

#[test]
fn json_of_a_bug_at_the_least_bounds() {
    let result = Sandbox::with(LOST_UPDATE)
        .seqc("check in.cp --verifier builtin --format json")
        .exits(BUG)
        .json();
    let expected = json!({
        "version": 1,
        "verdict": "bug",
        "property": "assert",
        "location": {"file": "in.cp", "line": 16, "column": 3},
        "scheme": "lazy",
        "verifier": "builtin",
        "bounds": {"rounds": 3, "int_bits": 32},
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&result[key], value, "{key}");
    }
    let steps = result["trace"].as_array().unwrap();
    let write = steps.iter().find(|step| step["task"] == "increment#1" && step["line"] == 7);
    assert_eq!(write.unwrap()["file"], "in.cp");
    assert_eq!(write.unwrap()["writes"], json!({"counter": "1"}));
}

#[test]
fn the_unwinding_bound_is_raised_until_the_bug_shows() {
    let sandbox = Sandbox::with(UNBOUNDED.replace("n >= 0", "n < 3"));
    let result = sandbox.seqc("check in.cp --scheme lazy --rounds 1 --format json").exits(BUG);
    assert_eq!(result.json()["bounds"]["unwind"], 3);
}

#[test]
fn a_timeout_before_any_bound_is_finished_is_unknown() {
    let run = Sandbox::with(LOST_UPDATE).seqc("check in.cp --timeout 0.000000001").exits(UNKNOWN);
    assert!(run.stdout.starts_with("unknown: timeout"), "{run}");
}

#[test]
fn colour_only_where_it_is_wanted() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    let is_coloured = |args: &str, variables: &[&str]| {
        let mut command = sandbox.command(args);
        command.envs(variables.iter().map(|variable| (variable, "1")));
        Run::of(command).to_string().contains('\u{1b}')
    };
    for args in ["check in.cp", "check missing.cp", "check --no-such-flag"] {
        assert!(!is_coloured(args, &[]), "{args}");
        assert!(is_coloured(args, &["CLICOLOR_FORCE"]), "{args}");
        assert!(!is_coloured(args, &["CLICOLOR_FORCE", "NO_COLOR"]), "{args}");
    }
    assert!(!is_coloured("check in.cp --format json", &["CLICOLOR_FORCE"]));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    for (args, status) in [("translate in.cp", OK), ("check in.cp", BUG), ("--help", OK)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(args).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(status), &b""[..]), "{args}");
    }
}
