//! OpenMP programs, from their text to a report.

use std::fs;

use crate::expectation::{programs, testsuite};
use crate::sandbox::{BUG, OK, Run, Sandbox, UNKNOWN, command_in};
use crate::tools;

/// In `body`, `@` starts a directive and `$` ends it.
pub fn program(body: &str) -> Sandbox {
    let body = body.replace('@', "\n#pragma omp ").replace('$', "\n");
    let text = format!(
        "#include <assert.h>\n#include <omp.h>\nint a[2000];\nint main(void) {{ int i, j, x = 0;\n{body}\n}}\n"
    );
    Sandbox::with_files(&[("in.c", &text)])
}

fn explore(body: &str, flags: &str) -> Run {
    program(body).seqc(&format!("explore in.c -fopenmp --threads 2 --unwind 9 {flags}"))
}

#[test]
fn correct_programs_are_safe_and_pass_under_gcc() {
    let (gcc, folder) = (tools::gcc(), Sandbox::with_files(&[]));
    for program in programs(&["openmp"]) {
        let flags = "-fopenmp --threads 2 --unwind 9 --property assert,deadlock,runtime,race";
        let run = Run::of(command_in(&testsuite(), &format!("explore {} {flags}", program.path)));
        assert!(run.stdout.starts_with("safe"), "{run}");
        let Some(gcc) = &gcc else { continue };
        let source = testsuite().join(&program.path);
        folder.run(gcc, &["-fopenmp", source.to_str().unwrap(), "-o", "native"]).exits(0);
        folder.run("env", &["OMP_NUM_THREADS=2", "./native"]).exits(0);
    }
}

#[test]
fn a_clause_or_a_directive_mends_each_race() {
    // The text in guillemets is left out for the race.
    for marked in [
        "@parallel for «private(j)»$ for (i = 0; i < 2; i++) for (j = 0; j < 2; j++) a[2 * i + j] = 1;",
        "@parallel for «schedule(dynamic, 2)»$ for (i = 0; i < 4; i++) a[i / 2]++;",
        "@parallel «num_threads(1)»$ x++;",
        "@parallel «reduction(+:x)»$ { @parallel for reduction(+:x)$ for (int k = 0; k < 2; k++) x += k; }",
        "@parallel$ @single$ { @taskloop grainsize(3 «+ 1»)$ for (i = 0; i < 6; i++) x++; }",
        "@parallel$ @single$ { int k = 0; @task shared(k)$ k = 1; @task$ { «int» k = 2; } @taskwait$ }",
        "@parallel «if(x)»$ a[0]++;",
        "@parallel for ordered$ for (i = 0; i < 2; i++) { «@ordered$» x++; }",
        "@simd «safelen(2)»$ for (i = 2; i < 5; i++) a[i] = a[i - 2];",
        "@simd$ for (i = 1; i < 3; i++) a[i] = a[i - 1 «+ 2»];",
        "@teams «num_teams(1)»$ { @parallel$ { @critical$ x++; } }",
        "@parallel$ @single$ { @taskloop «private(x)»$ for (i = 0; i < 2; i++) x = i; }",
        "@parallel$ @single$ { «@taskgroup$» { @task$ { @task$ x = 1; } } @taskwait$ x = 2; }",
        "@parallel$ @single$ { for (i = 0; i < 2; i++) { int k = i; @task$ a[0 «+ omp_get_thread_num()»] += k; } }",
        "«omp_set_max_active_levels(1); if (0)» omp_set_nested(1); @parallel$ @master$ { @parallel$ x++; }",
    ] {
        let parts = Vec::from_iter(marked.split(['«', '»']));
        explore(&parts.concat(), "--property race").exits(OK);
        explore(&String::from_iter(parts.into_iter().step_by(2)), "--property race").exits(BUG);
    }
}

#[test]
fn the_report_names_the_directive_both_iterations_and_the_missing_clause() {
    let text = fs::read_to_string(testsuite().join("../examples/openmp/dot.c")).unwrap();
    let sandbox = Sandbox::with_files(&[("dot.c", &text)]);
    insta::assert_snapshot!(sandbox.seqc("explore dot.c -fopenmp --property race").exits(BUG));
}

#[test]
fn a_clause_is_advised_only_where_it_mends_the_race() {
    for (body, advice) in [
        ("x = x * i;", Some("reduction(*:x)")),
        ("{ x = i; a[i] = x; }", Some("private(x)")),
        ("{ a[i] = x; x = i; }", None),
        ("{ x += i; a[i] = x; }", None),
        ("{ x += i; x *= 2; }", None),
        ("{ if (i) x = i; a[i] = x; }", None),
    ] {
        let with = |clause| format!("@parallel for {clause}$ for (i = 0; i < 2; i++) {body}");
        let result = explore(&with(""), "--property race --format json").exits(BUG).json();
        let given = result["race"][0]["advice"].as_str();
        assert_eq!(given.is_some(), advice.is_some(), "{body}: {given:?}");
        if let Some((given, clause)) = given.zip(advice) {
            assert!(given.contains(clause), "{given}");
            explore(&with(clause), "--property race").exits(OK);
        }
    }
}

#[test]
fn a_race_between_two_of_many_iterations_is_found_and_replays() {
    let sandbox = program(
        "@parallel for schedule(static, 1)$ for (i = 0; i < 1000; i++) a[i == 901 ? 334 : i] = i;",
    );
    let run = sandbox.seqc("check in.c -fopenmp --property race --jobs 1 --format json").exits(BUG);
    let race = &run.json()["race"];
    let mut iterations = [0, 1].map(|at| race[at]["iteration"].as_str().unwrap().to_owned());
    iterations.sort();
    assert_eq!(iterations, ["i = 334", "i = 901"]);
    sandbox.write("result.json", &run.stdout);
    sandbox.seqc("replay result.json").exits(BUG);
}

#[test]
fn a_race_maps_back_from_each_verifier() {
    let sandbox = program("@parallel for$ for (i = 0; i < 2; i++) x += i;");
    for (verifier, is_present) in [
        ("builtin", true),
        ("cbmc", tools::cbmc().is_some()),
        ("boogie", tools::boogie3().is_some()),
    ] {
        let args = format!(
            "check in.c -fopenmp --property race --rounds 2 --unwind 1 --verifier {verifier}"
        );
        assert!(!is_present || sandbox.seqc(&args).exits(BUG).stdout.contains("reduction(+:x)"));
    }
}

#[test]
fn a_barrier_that_one_thread_skips_is_a_deadlock() {
    let run =
        explore("@parallel$ { if (omp_get_thread_num()) { @barrier$ } @barrier$ }", "").exits(BUG);
    assert!(run.stdout.contains("waits for the rest of its team"), "{run}");
}

#[test]
fn the_size_of_a_team_is_a_bound_unless_it_is_given() {
    let sandbox = program("@parallel$ a[omp_get_thread_num() % 2] = 1;");
    let run = sandbox.seqc("explore in.c -fopenmp --property race").exits(OK);
    assert!(run.stdout.starts_with("bounded") && run.stdout.contains("--threads"), "{run}");
    sandbox.seqc("explore in.c -fopenmp --property race --threads 3").exits(BUG);
}

#[test]
fn a_loop_with_no_schedule_may_run_in_blocks() {
    let body =
        "@parallel for$ for (i = 0; i < 4; i++) { @critical$ { assert(i != 2 || x); x++; } }";
    explore(body, "").exits(BUG);
}

#[test]
fn what_is_not_varied_is_a_bound_and_never_a_false_alarm() {
    for (body, limit) in [
        ("@parallel for schedule(static)$ for (i = 0; i < 4; i++) a[i / 2]++;", ""),
        ("@parallel for schedule(static)$ for (i = 0; i < 3; i++) a[i / 2]++;", "divide evenly"),
        ("@parallel for schedule(guided, 2)$ for (i = 0; i < 4; i++) a[i / 2]++;", "guided"),
        ("@parallel for schedule(monotonic: dynamic)$ for (i = 0; i < 3; i++) a[i]++;", ""),
        ("@parallel for$ for (i = 0; i < 3; i++) a[i]++;", "every order"),
        ("@parallel sections$ { a[0]++; @section$ a[1]++; @section$ a[2]++; }", "every order"),
        ("@atomic write$ x = 1; @atomic read seq_cst$ i = x;", "sequentially consistent"),
        ("@for ordered nowait$ for (i = 0; i < 2; i++) { @ordered$ x++; }", "earlier loops"),
        ("@for simd$ for (i = 0; i < 2; i++) a[i + 1] = a[i];", "side by side"),
        ("@simd$ for (i = 1; i < 3; i++) for (j = 0; j < 2; j++) a[i + j]++;", "one lane"),
        ("@teams num_teams(4)$ a[omp_get_team_num()] = 1;", "no more teams"),
        ("@teams distribute parallel for$ for (i = 0; i < 2; i++) a[i]++;", "one block"),
        ("@parallel$ { @for linear(x)$ for (i = 0; i < 2; i++) x++; }", "`linear`"),
        ("@parallel$ @single$ @critical$ { @task$ { @critical$ x++; } }", "under a lock"),
        ("@task if(0) mergeable$ x++; assert(x == 0);", "never merged"),
        (
            "int *p = a; @target map(p[0:2], i)$ { i = ++*&x; *p++ = 1; } assert(p == a && *p && i && !x);",
            "`map`",
        ),
        ("omp_set_num_threads(3); @task if(0)$ assert(omp_get_max_threads() == 3);", ""),
        ("@parallel$ @parallel$ { int k; @single copyprivate(k)$ k = 1; assert(k == 1); }", ""),
        (
            "@parallel$ @single$ @task final(1)$ { j = omp_get_thread_num(); @task$ assert(j == omp_get_thread_num()); }",
            "runs only on",
        ),
        (
            "@parallel for ordered(1)$ for (i = 2; i < 6; i += 2) { @ordered depend(sink: i - 1)$ a[i]++; @ordered depend(source)$ }",
            "",
        ),
    ] {
        let run = explore(body, "--property assert,deadlock,runtime,race").exits(OK);
        let verdict = if limit.is_empty() { "safe" } else { "bounded" };
        assert!(run.stdout.starts_with(verdict) && run.stdout.contains(limit), "{body}\n{run}");
    }
}

#[test]
fn the_flag_may_come_from_the_build_and_must_come_from_somewhere() {
    let sandbox = program("@parallel$ x++;");
    sandbox.seqc("check in.c").refuses("needs the flag -fopenmp");
    sandbox.seqc("check in.c -fopenmp --threads 0").refuses("from 1 to 1024");
    let entry = serde_json::json!([{"directory": sandbox.path(""), "file": "in.c", "command": "cc -fopenmp -c in.c"}]);
    sandbox.write("compile_commands.json", entry.to_string());
    sandbox.seqc("explore compile_commands.json --property race").exits(BUG);
}

#[test]
fn what_is_malformed_is_an_error_and_what_has_no_model_is_unknown() {
    for (body, cause) in [
        ("@parallel for$ while (x) x--;", "needs a `for` loop"),
        ("@for$ for (i = 1; i < 9; i *= 2) x++;", "canonical form"),
        ("@for$ for (i = 0; i < 2; i++) if (x) break;", "no `break`"),
        ("@for collapse(0)$ for (i = 0; i < 2; i++) x++;", "must be positive"),
        ("@atomic$ x = i;", "none of the forms"),
        ("@parallel private(nobody)$ x++;", "`nobody` is not declared"),
        ("@parallel private(x$ x++;", "is not supported"),
    ] {
        program(body).seqc("check in.c -fopenmp").refuses(cause);
    }
    for (body, name) in [
        ("@parallel$ { @cancel parallel$ }", "`parallel` in this directive"),
        ("@target parallel nowait$ a[0] = 1;", "`target` construct that is a task"),
        ("@taskloop grainsize(1)$ for (i = 0; i < 2; i++) x++;", "its copy of `x`"),
        (
            "static int row[2]; @threadprivate(row)$ for (i = 0; i < 2; i++) { @parallel$ row[0]++; }",
            "a pointer may lead",
        ),
        ("struct { int low : 3; } s = {0}; @atomic$ s.low++;", "bit-field"),
        ("@for$ for (i = 0; i < 2; i++) i += x;", "changes its own variable"),
        ("@task detach(x)$ x++;", "`detach`"),
        ("x = omp_get_ancestor_thread_num(0);", "`omp_get_ancestor_thread_num`"),
    ] {
        let run = explore(body, "").exits(UNKNOWN);
        assert!(run.stdout.contains(name), "{run}");
    }
}
