//! How `check` chooses the bounds that it is not given, and which method it reports.

use serde_json::{Value, json};

use crate::sandbox::{BUG, LOST_UPDATE, OK, Sandbox};

/// The bug takes all ten trips of the first loop, the one trip that the second can make, and four of the third.
const THREE_LOOPS: &str = "\
var n: int := 0
var go: bool := true
proc main() begin
  var i: int := 0
  while i < 10 do i := i + 1 done;
  while go do go := false; yield done;
  while * do n := n + 1 done;
  assert n < 4
end
";

fn flags_of(report: &str) -> &str {
    report.lines().find_map(|line| line.strip_prefix("  bounds   ")).unwrap()
}

#[test]
fn only_the_loop_that_is_cut_is_unwound_further() {
    let result = Sandbox::with(THREE_LOOPS).seqc("check in.cp --scheme lazy --format json");
    let bounds = &result.exits(BUG).json()["bounds"];
    let bound = |line: u32, unwind: u32| json!({"file": "in.cp", "line": line, "unwind": unwind});
    assert_eq!(bounds["unwind"], 4);
    assert_eq!(bounds["unwind_loops"], json!([bound(5, 10), bound(6, 1)]));
}

#[test]
fn the_reported_bounds_repeat_the_result() {
    let sandbox = Sandbox::with(THREE_LOOPS);
    let found = sandbox.seqc("check in.cp --scheme lazy").exits(BUG).stdout;
    let again = sandbox.seqc(&format!("check in.cp {}", flags_of(&found))).exits(BUG).stdout;
    assert_eq!(again, found);

    let result = sandbox.seqc("check in.cp --scheme lazy --format json").exits(BUG);
    sandbox.write("result.json", result.stdout);
    assert_eq!(flags_of(&sandbox.seqc("replay result.json").exits(BUG).stdout), flags_of(&found));
}

#[test]
fn a_bound_that_the_user_gave_a_loop_stays() {
    let run = Sandbox::with(THREE_LOOPS)
        .seqc("check in.cp --scheme lazy --unwind-loop in.cp:7=3 --format json");
    let result = run.exits(OK).json();
    let cut = json!({"kind": "loop", "file": "in.cp", "line": 7, "column": 3, "certain": true});
    assert_eq!((&result["verdict"], &result["cuts"]), (&json!("bounded"), &json!([cut])));
}

/// Only the solver comes upon the number, and the loop is then cut until it has five trips.
#[test]
fn a_cut_that_random_runs_miss_is_not_taken_for_safe() {
    let source = "\
var n: i32 := 0
proc main() begin
  var key: i32
  while key * 7 = 86415 & n < 5 do n := n + 1 done;
  assert n < LIMIT
end
";
    let check = |limit: &str, status| -> Value {
        let sandbox = Sandbox::with(source.replace("LIMIT", limit));
        sandbox.seqc("check in.cp --format json").exits(status).json()
    };
    assert_eq!(check("5", BUG)["bounds"]["unwind"], 6);
    assert_eq!(check("6", OK)["verdict"], "safe");
}

#[test]
fn a_small_program_gets_the_least_bounds_on_any_number_of_threads() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    let by_solver = sandbox.seqc("check in.cp --verifier builtin").exits(BUG).stdout;
    for jobs in [1, 2, 4] {
        assert_eq!(
            sandbox.seqc(&format!("check in.cp --jobs {jobs}")).exits(BUG).stdout,
            by_solver
        );
    }
}

const DEEP: &str = "\
var n: int := 0
proc count() begin while true do n := n + 1; yield done end
proc main() begin post count(); yield; assert n < 3000 end
";

#[test]
fn a_random_run_gives_the_same_trace_each_time() {
    let sandbox = Sandbox::with(DEEP.replace("3000", "30000"));
    let check = |jobs: u32| sandbox.seqc(&format!("check in.cp --jobs {jobs}")).exits(BUG).stdout;
    let report = check(1);
    assert!(report.contains("2 context switches") && report.contains("random runs"), "{report}");
    assert_eq!(check(2), report);
}

#[test]
fn random_runs_keep_to_a_given_unwinding_bound() {
    let result = Sandbox::with(DEEP).seqc("check in.cp --unwind 2990 --format json");
    assert_eq!(result.exits(OK).json()["verdict"], "bounded");
}

#[test]
fn constant_loops_are_bounded_if_they_are_too_large_in_full() {
    let source = "var n: int := 0
        proc main() begin
          var i, j, k: int;
          if * then
            i := 0;
            while i < 900 do
              j := 0;
              while j < 900 do
                k := 0;
                while k < 900 do n := n + k; k := k + 1 done;
                j := j + 1
              done;
              i := i + 1
            done
          else while * do n := n + 1 done; assert n < 2 fi
        end";
    Sandbox::with(source).seqc("check in.cp --scheme lazy").exits(BUG);
}
