//! Proofs that seqc finds by itself, and their certificates.

use std::fs;

use serde_json::{Value, json};

use crate::circumstances::{sandbox, two_threads};
use crate::expectation::testsuite;
use crate::sandbox::{BUG, OK, Sandbox, UNKNOWN};

const PAIR: &str = "#include \"all.h\"
int nondet_int(void);
pthread_mutex_t m;
unsigned sent, logged;
void *worker(void *_) {
  for (;;) {
    pthread_mutex_lock(&m);
    assert(sent == logged);
    sent++;
    logged++;
    pthread_mutex_unlock(&m);
  }
}
int main(void) {
  pthread_t t;
  while (nondet_int()) pthread_create(&t, 0, worker, 0);
  pthread_exit(0);
}";

const ALL: &str = "--property assert,race,deadlock,runtime";

#[track_caller]
fn proved(sandbox: &Sandbox, command: &str) -> Value {
    let run = sandbox.seqc(&format!("{command} --format json")).exits(OK);
    assert_eq!(run.json()["verdict"], "safe", "{run}");
    run.json()
}

#[test]
fn a_relation_under_a_mutex_is_proved_for_any_number_of_threads_and_trips() {
    let sandbox = sandbox(PAIR);
    for command in ["prove", "check", "check --jobs 1"] {
        let result = proved(&sandbox, &format!("{command} in.c {ALL}"));
        assert_eq!(result["method"], "induction");
        assert!(
            result["invariants"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it.as_str().unwrap().contains("logged == sent"))
        );
    }
    let text = sandbox.seqc("prove in.c --property race").exits(OK).stdout;
    for line in ["thread-modular analysis", "A == m", "no execution has more than 65535 instances"]
    {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn each_example_of_counting_is_proved_and_its_broken_twin_is_not() {
    for entry in fs::read_dir(testsuite().join("proofs/counting")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let sandbox = Sandbox::with_files(&[(
            &name,
            &fs::read_to_string(testsuite().join("proofs/counting").join(&name)).unwrap(),
        )]);
        let properties = if name.starts_with("parent_child") && name.ends_with("cp") {
            "assert,deadlock"
        } else {
            "assert"
        };
        let command = format!("prove {name} --property {properties}");
        if name.contains("broken") || name.contains("deadlock") {
            sandbox.seqc(&format!("{command} --timeout 2")).exits(UNKNOWN);
        } else {
            assert_eq!(proved(&sandbox, &command)["method"], "counting", "{name}");
        }
    }
}

#[test]
fn threads_that_compute_the_same_agree_in_lockstep() {
    let program = fs::read_to_string(testsuite().join("../examples/two_hashes.c")).unwrap();
    let sandbox = Sandbox::with_files(&[("in.c", &program)]);
    let command = "in.c --property assert --timeout 60";
    assert_eq!(proved(&sandbox, &format!("check {command}"))["method"], "lockstep");
    proved(&sandbox, &format!("prove {command} --prover lockstep --certificate proof.json"));
    let invariants = proved(&sandbox, "replay proof.json")["invariants"].to_string();
    assert!(
        ["by_one == by_two", "by_two == by_one"].iter().any(|it| invariants.contains(it)),
        "{invariants}"
    );

    let whole = sandbox.read("proof.json");
    sandbox.write("forged.json", whole.replace("by_one", "by_two"));
    sandbox.seqc("replay forged.json").exits(UNKNOWN);
    for (from, to) in [("i + 1)", "i + 2)"), ("2 * n; i += 2", "2 * n + 1; i += 2")] {
        assert!(program.contains(from));
        sandbox.write("in.c", program.replace(from, to));
        sandbox.seqc("replay proof.json").exits(UNKNOWN);
        sandbox.seqc(&format!("prove {command} --prover lockstep-orders")).exits(UNKNOWN);
    }
    sandbox.seqc("prove in.c --prover locksetp").refuses("the provers are thread-modular, ");
}

#[test]
fn cells_are_owned_by_a_number_that_is_drawn_from_a_counter() {
    let program = "#include \"all.h\"
    int cells[100], next;
    pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
    void *work(void *unused) {
      int own = -1;
      pthread_mutex_lock(&m);
      if (next + 2 <= 100) { own = next; next += 2; }
      pthread_mutex_unlock(&m);
      if (own != -1) cells[own] = cells[own + 1] = 1;
      return 0;
    }
    int main(void) { pthread_t t; for (;;) pthread_create(&t, 0, work, 0); }";
    let command = "prove in.c --property race --prover thread-modular";
    proved(&sandbox(program), command);
    sandbox(&program.replace("own + 1", "own + 2")).seqc(command).exits(UNKNOWN);
}

#[test]
fn a_proof_says_if_it_takes_a_new_block_for_private() {
    let program = "#include \"all.h\"
    int *_Atomic latest;
    void *work(void *unused) {
      int *block = malloc(sizeof *block), *other = latest;
      *block = 1;
      latest = block;
      return other ? (void *)(long)*other : 0;
    }
    int main(void) { pthread_t t; for (;;) pthread_create(&t, 0, work, 0); }";
    let command = "prove in.c --property race --prover thread-modular";
    let text = sandbox(program).seqc(command).exits(OK).stdout;
    assert!(text.contains("no pointer to a block is guessed"), "{text}");
    let late = program.replace("latest = block;", "latest = block; *block = 2;");
    sandbox(&late).seqc(command).exits(UNKNOWN);
}

#[test]
fn joins_recursion_lock_order_and_boogie_need_no_annotation() {
    let joins =
        "int x;\nvoid *first(void *_) { x = 1; return 0; }\nvoid *second(void *_) { return 0; }";
    let joins = two_threads(joins, "")
        .replace("pthread_join(t, 0);", "pthread_join(t, 0); assert(x == 1);");
    let recursion = "var x: int := 0 var m: mutex
        proc add(var n: int) begin if n > 0 then lock m; x := x + 1; unlock m; call add(n - 1) fi end
        proc main() begin var n: int  while * do n := *; post add(n) done; assert x >= 0 end";
    let order = "var a, b: mutex
        proc p() begin while * do lock a; lock b; unlock b; unlock a done end
        proc main() begin while * do post p() done end";
    let boogie = "var x: int;
        procedure p() modifies x; { while (*) { x := x + 1; } }
        procedure {:entrypoint} main() modifies x; { x := 0; while (*) { async call p(); } assert x >= 0; }";
    proved(&sandbox(&joins), &format!("prove in.c {ALL}"));
    proved(&Sandbox::with(recursion), "prove in.cp --property assert,deadlock");
    proved(&Sandbox::with(order), &format!("prove in.cp {ALL}"));
    proved(&Sandbox::with_files(&[("in.bpl", boogie)]), "prove in.bpl --cooperative");
    let inverted =
        order.replace("do post p() done", "do post p() done; lock b; lock a; unlock a; unlock b");
    assert!(
        Sandbox::with(&inverted)
            .seqc(&format!("prove in.cp {ALL}"))
            .exits(UNKNOWN)
            .stdout
            .contains("deadlock")
    );
}

#[test]
fn a_caller_does_not_get_the_locals_of_its_recursive_call() {
    let text = "proc down(var k: int) begin if k > 0 then call down(k - 1); assert k = 0 fi end
        proc main() begin call down(1) end";
    Sandbox::with(text).seqc("prove in.cp").exits(UNKNOWN);
}

#[test]
fn no_proof_rests_on_numbers_being_small() {
    for (from, to) in [
        ("sent == logged", "sent + 1 > logged"),
        ("sent == logged", "sent != 1000000"),
        (
            "assert(sent == logged);",
            "unsigned n = nondet_int(); if (n > 1u << 28) { char *p = malloc(n); p[n - 1] = 1; assert(0); }",
        ),
    ] {
        sandbox(&PAIR.replace(from, to))
            .seqc("prove in.c --property assert --timeout 2")
            .exits(UNKNOWN);
    }
}

#[test]
fn no_proof_rests_on_what_the_model_of_memory_leaves_out() {
    let torn = "#include \"all.h\"
int a[100000];
unsigned nondet_uint(void);
void *fill(void *_) { memset(a, 1, sizeof a); return 0; }
int main(void) {
  int any = a[nondet_uint() % 100000];
  pthread_t t;
  pthread_create(&t, 0, fill, 0);
  if (a[50000]) assert(a[90000]);
  return any;
}";
    for source in [
        torn.to_owned(),
        "#include \"all.h\"\nint main(void) { void *old = malloc(4); free(old); assert(malloc(4) != old); }".to_owned(),
        "#include \"all.h\"\nint main(void) { assert(((unsigned long)malloc(4) & 4095) == 0); }".to_owned(),
    ] {
        let run = sandbox(&source).seqc("prove in.c --timeout 5").exits(UNKNOWN);
        assert!(run.stdout.contains("a limit of the model of memory"), "{run}");
    }
}

#[test]
fn a_proof_does_not_assume_away_an_error_that_a_run_shows() {
    let source = "#include \"all.h\"
int nondet_int(void), cells[2];
int main(void) { int at = nondet_int(); cells[at] = 1; assert(at < 2); }";
    let result =
        sandbox(source).seqc("prove in.c --property assert --format json").exits(OK).json();
    assert_eq!([&result["verdict"], &result["cuts"][0]["kind"]], ["bounded", "runtime"]);
}

#[test]
fn a_failed_proof_shows_the_failure_and_the_step() {
    let text = "var x: int := 0
proc main() begin
  while * do
    x := x + 2;
    yield
  done;
  assert x % 2 = 0 & x * x != 2
end";
    let result = Sandbox::with(text).seqc("prove in.cp --format json").exits(UNKNOWN).json();
    assert_eq!(
        (&result["reason"], &result["location"]["line"]),
        (&json!("cannot rule out: assertion failed"), &json!(7))
    );
    let broken = Sandbox::with(
        fs::read_to_string(testsuite().join("proofs/counting/semaphore_broken.cp")).unwrap(),
    );
    let text = broken.seqc("prove in.cp").exits(UNKNOWN).stdout;
    assert!(
        text.contains("this may fail") && text.contains("the step from here may break `"),
        "{text}"
    );
    let opaque =
        sandbox("#include \"all.h\"\nint get(void);\nint main(void) { assert(get() || 1); }");
    assert!(opaque.seqc("prove in.c").exits(UNKNOWN).stdout.contains("no proof covers `get`"));
}

#[test]
fn replay_checks_a_certificate_against_the_source_as_it_is() {
    let sandbox = sandbox(PAIR);
    proved(&sandbox, &format!("check in.c {ALL} --certificate proof.json"));
    assert_eq!(proved(&sandbox, "replay proof.json")["method"], "induction");

    let whole: Value = serde_json::from_str(&sandbox.read("proof.json")).unwrap();
    let invariants = whole["proofs"][0]["certificate"]["invariants"].as_array().unwrap();
    let negated = json!({"text": "wrong", "formula": {"not": invariants[0]["formula"]}});
    let ill_typed = json!({"text": "wrong", "formula": {"const": ["1", "u32"]}});
    for (wrong, reason) in [
        (vec![], "they allow a failure"),
        ([&invariants[..], &[negated]].concat(), "` does not hold at the start"),
        (vec![ill_typed], "of another program"),
    ] {
        let mut forged = whole.clone();
        forged["proofs"][0]["certificate"]["invariants"] = wrong.into();
        sandbox.write("forged.json", forged.to_string());
        let run = sandbox.seqc("replay forged.json").exits(UNKNOWN);
        assert!(run.stdout.contains(reason), "{run}");
    }
    sandbox.write("forged.json", whole.to_string().replace("logged == sent", "all is well"));
    assert!(!proved(&sandbox, "replay forged.json").to_string().contains("all is well"));
    sandbox.write("in.c", PAIR.replace("logged++", "logged--"));
    assert!(sandbox.seqc("replay proof.json").exits(UNKNOWN).stdout.contains("breaks `"));
    sandbox.write("later.json", whole.to_string().replace("\"version\":1", "\"version\":99"));
    sandbox.seqc("replay later.json").refuses("format version 99");
}

#[test]
fn a_certificate_without_invariants_has_the_check_run_again() {
    let sandbox = Sandbox::with("var x: int := 0 proc main() begin x := 1; assert x = 1 end");
    proved(&sandbox, "check in.cp --certificate proof.json");
    proved(&sandbox, "replay proof.json");
    sandbox.write("in.cp", "var x: int := 0 proc main() begin x := 2; assert x = 1 end");
    sandbox.seqc("replay proof.json").exits(BUG);
    let run = sandbox.seqc("check in.cp --certificate none.json").exits(BUG);
    assert!(run.stderr.contains("was not written") && !sandbox.path("none.json").exists(), "{run}");
}

/// A release wrote this file. If it stops fitting, certificates need a new version and a migration.
#[test]
fn a_certificate_of_version_1_still_holds() {
    let sandbox = sandbox(PAIR);
    sandbox.write("proof.json", include_str!("certificate-1.json"));
    proved(&sandbox, "replay proof.json");
}
