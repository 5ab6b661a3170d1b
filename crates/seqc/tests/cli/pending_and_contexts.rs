//! What is particular to `kiss` and `lazy-contexts`. The headers in `testsuite/` test their bounds.

use crate::expectation::programs;
use crate::sandbox::{BUG, LOST_UPDATE, LOST_UPDATE_IN_C, OK, Sandbox};
use crate::tools;

/// Each scheme, with its flag and the least bound that shows the lost update.
const SCHEMES: [(&str, &str, u32); 2] = [("kiss", "pending", 2), ("lazy-contexts", "contexts", 5)];

/// Runs the emitted file's `// run:` line number `line` with `verifier`, and explains its output.
fn check_pipeline(input: &str, out: &str, line: usize, verifier: &str) {
    let sandbox = Sandbox::with_files(&[("in.cp", LOST_UPDATE), ("in.c", LOST_UPDATE_IN_C)]);
    for (scheme, bound, least) in SCHEMES {
        for (limit, status) in [(least, BUG), (least - 2, OK)] {
            let flags = format!("--{bound} {limit} --property assert -o {out} --map out.map");
            sandbox.seqc(&format!("translate {input} {flags}")).exits(OK);
            let text = sandbox.read(out);
            let command = text.lines().filter_map(|l| l.strip_prefix("// run: ")).nth(line);
            let command = command.unwrap().replace("{}", out);
            let args: Vec<&str> = command.split(' ').skip(1).collect();
            sandbox.write("output", sandbox.run(verifier, &args).stdout);

            let run = sandbox.seqc("explain --map out.map output --format json").exits(status);
            assert_eq!(run.json()["scheme"], scheme, "{run}");
        }
    }
}

#[test]
fn own_pipeline_with_cbmc() {
    let Some(cbmc) = tools::cbmc() else { return };
    check_pipeline("in.cp", "out.c", 0, &cbmc);
    check_pipeline("in.c", "out.c", 0, &cbmc);
}

#[test]
fn own_pipeline_with_boogie_3() {
    let Some(boogie) = tools::boogie3() else { return };
    check_pipeline("in.cp", "out.bpl", 0, &boogie);
    if tools::is_exhaustive() {
        check_pipeline("in.c", "out.bpl", 0, &boogie);
    }
}

#[test]
fn own_pipeline_with_boogie_2() {
    let Some(boogie) = tools::boogie2() else { return };
    check_pipeline("in.cp", "out.bpl", 1, &boogie);
}

#[test]
fn gcc_accepts_the_c_without_warnings() {
    let Some(gcc) = tools::gcc() else { return };
    for program in programs(&["classic"]) {
        let sandbox = Sandbox::with(&program.text);
        for (_, bound, _) in SCHEMES {
            sandbox.seqc(&format!("translate in.cp --preempt --{bound} 2 -o out.c")).exits(OK);
            sandbox.run(&gcc, &["-Wall", "-Werror", "-c", "out.c"]).exits(OK);
        }
    }
}

/// Each thread has a counter of its own, so the total is right only if all three have run.
const THREADS_FROM_A_LOOP: &str = "\
#include <assert.h>
#include <pthread.h>

_Thread_local int own = 1;
int total;

void *add(void *arg) {
  own += *(int *)arg;
  __sync_fetch_and_add(&total, own);
  return NULL;
}

int main(void) {
  pthread_t threads[3];
  int shares[3];
  own = 100;
  for (int i = 0; i < 3; i++) {
    shares[i] = i;
    pthread_create(&threads[i], NULL, add, &shares[i]);
  }
  assert(total + own != 106);
}
";

#[test]
fn c_may_create_threads_in_a_loop_and_between_switch_points() {
    let sandbox = Sandbox::with_files(&[("in.c", THREADS_FROM_A_LOOP)]);
    // Each thread can run as soon as it is created, so one place in the pool is enough.
    for (bound, least) in [("pending", 1), ("contexts", 5)] {
        for command in ["explore", "check"] {
            sandbox.seqc(&format!("{command} in.c --{bound} {least}")).exits(BUG);
            sandbox.seqc(&format!("{command} in.c --{bound} {}", least - 1)).exits(OK);
        }
    }
}

#[test]
fn a_task_leaves_the_pool_before_its_first_segment() {
    let sandbox = Sandbox::with(
        "var leaves: int := 0
         proc leaf() begin leaves := leaves + 1 end
         proc fork() begin post leaf(); post leaf() end
         proc last() begin assert leaves < 2 end
         proc main() begin post last(); post fork() end",
    );
    for command in ["explore", "check"] {
        sandbox.seqc(&format!("{command} in.cp --pending 2")).exits(BUG);
        sandbox.seqc(&format!("{command} in.cp --pending 1")).exits(OK);
    }
}

#[test]
fn a_failure_in_the_set_up_needs_no_task() {
    let sandbox = Sandbox::with("var d: int(0..1) var x: int := 6 / d proc main() begin skip end");
    for flags in ["--pending 0", "--contexts 1", "--contexts 3"] {
        let run = sandbox.seqc(&format!("check in.cp {flags} --format json")).exits(BUG);
        assert_eq!(run.json()["property"], "runtime", "{run}");
    }
}

#[test]
fn safe_is_said_only_when_the_bound_allows_every_schedule() {
    let verdict = |task: &str, args: &str| {
        let sandbox = Sandbox::with(format!(
            "var x: u8 := 0
             proc p() begin {task} end
             proc main() begin post p(); post p() end"
        ));
        sandbox.seqc(&format!("{args} in.cp --format json")).json()["verdict"].clone()
    };
    let in_one_segment = "x := x + 1; assert x <= 2";
    // It fails only if the two take turns, which no stack allows.
    let in_turns =
        "x := x + 1; if x = 1 then await x = 2; x := 3 else await x = 3; assert false fi";
    assert_eq!(verdict(in_one_segment, "check --pending 2"), "safe");
    for command in ["explore", "check"] {
        let verdict = |task, flags| verdict(task, &format!("{command} --property assert {flags}"));
        assert_eq!(verdict(in_one_segment, "--pending 1"), "bounded");
        assert_eq!(verdict(in_one_segment, "--contexts 2"), "bounded");
        assert_eq!(verdict(in_one_segment, "--contexts 3"), "safe");
        assert_eq!(verdict(in_turns, "--pending 1000"), "bounded");
        assert_eq!(verdict(in_turns, "--contexts 4"), "bounded");
        assert_eq!(verdict(in_turns, "--contexts 5"), "bug");
    }
}

#[test]
fn check_raises_the_bound_to_the_least_that_shows_the_bug() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    for (scheme, bound, least) in SCHEMES {
        let run = sandbox.seqc(&format!("check in.cp --scheme {scheme} --format json")).exits(BUG);
        assert_eq!(run.json()["bounds"][bound], least, "{run}");
    }
}

#[test]
fn check_stops_raising_the_pool_once_it_holds_every_task() {
    let sandbox = Sandbox::with(LOST_UPDATE.replace("counter = 2", "counter > 0"));
    let result = sandbox.seqc("check in.cp --scheme kiss --format json").exits(OK).json();
    assert_eq!(result["verdict"], "bounded");
    assert_eq!(result["bounds"]["pending"], 2);
}

#[test]
fn bounds_that_do_not_apply_are_refused() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    sandbox.write("loop.cp", "proc main() begin while * do yield done; assert false end");
    for (args, cause) in [
        ("explore in.cp --nodes 3", "`explore` has no use for --nodes"),
        ("explore loop.cp --nodes 3", "`explore` has no use for --nodes"),
        ("explore in.cp --contexts 0", "--contexts must be from 1 to 1000"),
        ("check in.cp --pending 1001", "--pending must be from 0 to 1000"),
        ("check in.cp --scheme kiss --contexts 2", "its bound is --pending"),
        ("translate in.cp --scheme lazy-contexts --rounds 2", "its bound is --contexts"),
    ] {
        sandbox.seqc(args).refuses(cause);
    }
}
