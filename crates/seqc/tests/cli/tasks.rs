//! Structured parallelism and determinism. The differential test checks what they mean on random programs.

use crate::messages::{explained, result};
use crate::sandbox::{BUG, OK, Sandbox};
use crate::tools;

const STENCIL: &str = include_str!("../../../../examples/tasks/stencil.cp");
const BROKEN_STENCIL: &str = include_str!("../../../../examples/tasks/stencil_broken.cp");
const FIBONACCI: &str = include_str!("../../../../examples/tasks/fibonacci.cp");
const INTEREST: &str = include_str!("../../../../examples/tasks/interest.cp");
const WITHDRAWALS: &str = include_str!("../../../../examples/tasks/withdrawals.cp");

/// The two tasks race only if the input is 1000.
const NEEDLE: &str = "\
var a: [i32] i32
var input: i32
proc main() begin
  finish begin async begin a[1007] := 1 end; a[input + 7] := 2 end
end";

#[test]
fn one_run_shows_that_no_schedule_has_a_bug() {
    for (source, flags) in [
        (STENCIL, "--property race"),
        (STENCIL, "--property determinism"),
        (FIBONACCI, "--scheme depth-first"),
        (FIBONACCI, "--property assert"),
    ] {
        let found = result(
            &Sandbox::with(source),
            &format!("check in.cp --jobs 1 --timeout 300 {flags}"),
            OK,
        );
        assert_eq!(found["verdict"], "safe", "{flags}");
        assert!(found["reason"].as_str().unwrap().contains("no race and no mutual exclusion"));
    }
}

#[test]
fn each_kind_of_bug_replays() {
    for (source, flags, kind) in [
        (BROKEN_STENCIL, "--scheme depth-first", "data_race"),
        (NEEDLE, "--scheme depth-first", "data_race"),
        (INTEREST, "--property determinism", "nondeterminism"),
        (WITHDRAWALS, "--property race", "permission_conflict"),
        ("proc main() begin var f: future join f end", "", "empty_future"),
        ("proc main() begin var r: region get from r end", "", "deadlock"),
    ] {
        let sandbox = Sandbox::with(source);
        let found = result(&sandbox, &format!("check in.cp {flags}"), BUG);
        assert_eq!(found["kind"], kind);
        sandbox.write("bug.json", found.to_string());
        assert_eq!(result(&sandbox, "replay bug.json", BUG)["trace"], found["trace"], "{kind}");
    }
}

#[test]
fn a_report_shows_both_executions_and_where_they_part() {
    let sandbox = Sandbox::with(INTEREST);
    let run = sandbox.seqc("check in.cp --property determinism").exits(BUG);
    for words in [
        "balance depends on the schedule",
        "══ the first execution ══",
        "══ the second execution ══",
        "part here",
    ] {
        assert!(run.stdout.contains(words), "{run}");
    }
    let found = result(&sandbox, "check in.cp --property determinism", BUG);
    let both = &found["executions"];
    let mut values = [0, 1].map(|it| both["values"][it].as_str().unwrap());
    values.sort_unstable();
    assert_eq!(values, ["210", "220"]);
    assert_eq!(found["trace"][both["second"].as_u64().unwrap() as usize]["task"], "main'");
    assert!(both["parting"][1]["what"].as_str().unwrap().starts_with("reads balance"), "{both}");
    assert_eq!(result(&sandbox, "check in.cp --property all", OK)["verdict"], "safe");
}

#[test]
fn only_what_is_observed_has_to_agree() {
    let source = "var last, sum: u8 := 0
        proc add(const n: u8) begin isolated begin sum := sum + n; last := n end end
        proc main() begin var n: bool n := *; post add(1); if n then post add(2) fi end\n";
    let check = "check in.cp --property determinism";
    assert_eq!(result(&Sandbox::with(source), check, BUG)["executions"]["name"], "last");
    assert_eq!(
        result(&Sandbox::with(format!("{source}observe sum")), check, OK)["verdict"],
        "safe"
    );
}

#[test]
fn a_choice_among_ready_cases_is_no_input() {
    let sandbox = Sandbox::with(
        "var c: chan(2) of bool
         var x: bool := false
         proc main() begin select case send true to c then x := true case send false to c then skip end end",
    );
    assert_eq!(
        result(&sandbox, "check in.cp --property determinism", BUG)["executions"]["name"],
        "x"
    );
}

#[test]
fn a_finish_waits_only_for_its_own_tasks() {
    let sandbox = Sandbox::with(
        "var go: bool := false
         proc main() begin
           async begin finish begin async begin await go end end end;
           async begin finish begin skip end; go := true end
         end",
    );
    assert_eq!(result(&sandbox, "check in.cp", OK)["verdict"], "safe");
}

#[test]
fn a_region_gives_any_task_that_has_ended() {
    for (claim, status) in [("x = 1", BUG), ("x = 2", BUG), ("x + y = 3", OK)] {
        let sandbox = Sandbox::with(format!(
            "proc id(const n: int): int begin return n end
             proc main() begin
               var r: region of int var x, y: int
               post id(1) into r; join r; post id(2) into r; join r; get x from r; get y from r; assert {claim}
             end"
        ));
        result(&sandbox, "check in.cp", status);
    }
}

#[test]
fn a_wait_for_descendants_costs_no_ready_delay() {
    let sandbox = Sandbox::with(
        "var x: int := 0
         proc step() begin x := x + 1 end
         proc main() begin finish begin post step() end; finish begin post step() end; assert x != 2 end",
    );
    for (flags, status) in [("--delays 1", OK), ("--delays 2", BUG), ("--ready-delays 0", BUG)] {
        result(&sandbox, &format!("check in.cp {flags}"), status);
    }
}

#[test]
fn whoever_waits_for_a_task_sees_its_stores() {
    for wait in
        ["finish begin post set() end", "post f := set(); join f", "post set() into r; get from r"]
    {
        let source = format!(
            "var x: u8 := 0
             proc set() begin x := 1 end
             proc main() begin var f: future var r: region {wait}; assert x = 1 end"
        );
        assert_eq!(
            result(&Sandbox::with(source), "check in.cp --memory-model pso", OK)["verdict"],
            "safe"
        );
    }
}

#[test]
fn the_new_words_are_still_names() {
    let sandbox = Sandbox::with(
        "type future = int
         var finish, isolated, async, foreach, get, permit, read, write, region, observe, in: future := 0
         var into: processor
         proc p() begin skip end
         proc main() begin
           finish := 1; isolated, async := 2, 3; foreach := get; get := permit; permit := read + write;
           new into; post p() into; finish: observe := region + in;
           assert finish + isolated + async = 6
         end",
    );
    assert_eq!(result(&sandbox, "check in.cp", OK)["verdict"], "safe");
}

#[test]
fn each_call_has_a_new_region_as_its_result() {
    let source = "proc id(const n: int): int begin return n end
        proc start(const n: int): (r: region of int) begin post id(n) into r end
        proc main() begin var r, s: region of int var v: int
          call r := start(1); call s := start(2); get v from r; assert v = 1; get from r
        end";
    let run = Sandbox::with(source).seqc("explore in.cp --unwind 3").exits(BUG);
    assert!(run.stdout.starts_with("bug: deadlock"), "{run}");
    Sandbox::with(source).seqc("explore in.cp --unwind 3 --property assert").exits(OK);
}

#[test]
fn an_initialiser_sees_the_local_that_it_hides() {
    let source = "var y: int := 7 proc main() begin var y: int := 1
        async begin var y: int := y + 1 y := 2 * y; assert y = 4 end end";
    Sandbox::with(source).seqc("explore in.cp").exits(OK);
}

#[test]
fn a_map_has_no_result_outside_its_keys() {
    let source = "var a, b, m: [int(0..1)] bool proc main() begin assume a[0] = b[0] & a[1] = b[1];
        async begin isolated begin m := a end end; async begin isolated begin m := b end end end";
    let args = "check in.cp --property determinism --scheme lazy --rounds 5";
    Sandbox::with(source).seqc(args).exits(OK);
    Sandbox::with(source.replace(" & a[1] = b[1]", "")).seqc(args).exits(BUG);
}

#[test]
fn what_has_no_meaning_is_refused() {
    for (main, flags, cause) in [
        ("finish begin return end", "", "no jump can enter or leave this `finish` block"),
        (
            "goto l; isolated begin l: skip end",
            "",
            "no jump can enter or leave this `isolated` block",
        ),
        ("var n: int async begin n := 1 end", "", "`n` belongs to another task"),
        ("foreach i 1..2 do skip done", "", "expected `in`"),
        ("var f: future of bool post f := p()", "", "`p` returns `int`, but this keeps `bool`"),
        ("var f: future get x from f", "", "a `future` has no result"),
        ("get from x", "", "expected a future or a region"),
        ("var all: [int] region skip", "", "a region cannot be part of"),
        ("var n: int permit read n begin skip end", "", "a permission is for a global variable"),
        ("finish begin skip end", "--memory-model rc11", "no model under --memory-model rc11"),
        ("isolated begin skip end", "--scheme depth-first", "this is mutual exclusion"),
        ("await x > 0", "--scheme depth-first", "another kind of wait"),
        ("atomic begin x := 1 end", "--scheme depth-first", "uses shared state atomically"),
        (
            "var t: task t := self; async begin join t end",
            "--scheme depth-first",
            "could join its ancestor",
        ),
        ("var t: task join t", "--scheme depth-first", "arbitrary task"),
        ("var r: region post p() into r", "--scheme depth-first", "how far other tasks have come"),
        ("skip", "--scheme depth-first --property assert", "add `race` to --property"),
        ("skip", "--scheme depth-first --rounds 2", "it covers all schedules"),
        ("skip", "--scheme depth-first --property determinism", "checks none"),
        ("var r: region dead r", "", "a region cannot be arbitrary"),
        ("var r: region r := *", "", "a region cannot be arbitrary"),
        ("var t: task join t", "--property determinism", "an input holds a task"),
    ] {
        let source = format!(
            "var x: int := 0 proc p(): int begin return 1 end proc main() begin {main} end"
        );
        Sandbox::with(source).seqc(&format!("check in.cp {flags}")).refuses(cause);
    }
    Sandbox::with("var m: mutex observe m proc main() begin skip end")
        .seqc("check in.cp")
        .refuses("cannot be observed");
}

#[test]
fn cbmc_finds_the_race_and_the_two_results() {
    let Some(cbmc) = tools::cbmc() else { return };
    assert_eq!(explained(NEEDLE, "--scheme depth-first", "out.c", &cbmc)["kind"], "data_race");
    let flags = "--property determinism --ready-delays 1";
    let two_writes =
        "var x: bool := false proc main() begin async begin x := true end; x := false end";
    assert_eq!(explained(two_writes, flags, "out.c", &cbmc)["kind"], "nondeterminism");
}

#[test]
fn z3_needs_no_bound_on_the_number_of_tasks() {
    let Some(_) = tools::z3() else { return };
    let check = "check in.cp --property race --verifier z3 --timeout 300";
    let [right, broken] =
        [STENCIL, BROKEN_STENCIL].map(|it| Sandbox::with(it.replace(" = 16", "")));
    assert_eq!(result(&right, check, OK)["verdict"], "safe");
    assert_eq!(result(&broken, check, BUG)["kind"], "data_race");
}

#[test]
fn boogie_finds_the_race() {
    let Some(boogie) = tools::boogie3() else { return };
    assert_eq!(explained(NEEDLE, "--scheme depth-first", "out.bpl", &boogie)["kind"], "data_race");
}
