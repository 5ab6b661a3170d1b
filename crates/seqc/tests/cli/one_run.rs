//! One depth-first run for all schedules, of OpenMP and of many tasks. The differential test has random programs.

use crate::messages::result;
use crate::openmp::program;
use crate::sandbox::{BUG, OK, Sandbox, UNKNOWN};
use crate::tools;

const SMOOTH: &str = include_str!("../../../../examples/openmp/smooth.c");
const CHECK: &str = "check in.c -fopenmp --property race,assert,runtime --jobs 1 --timeout 300";

#[test]
fn a_long_loop_is_safe_for_teams_of_every_size() {
    let found = result(&Sandbox::with_files(&[("in.c", SMOOTH)]), CHECK, OK);
    assert_eq!([&found["verdict"], &found["method"]], ["safe", "depth-first run"]);
    for body in [
        "@parallel for reduction(+:x)$ for (i = 0; i < 2000; i++) x += a[i] = 2; assert(x == 4000);",
        "@parallel for reduction(max:x)$ for (i = 0; i < 2000; i++) if (a[i] > x) x = a[i];",
        "@parallel for collapse(2) lastprivate(x)$ for (i = 0; i < 9; i++) for (j = 0; j < 9; j++) x = a[9 * i + j] = j; assert(x == 8);",
        "@parallel private(x)$ { int y; @for nowait$ for (i = 0; i < 99; i++) { y = x = i; a[y] = x; } @barrier$ @single$ a[0] = 1; }",
        "@parallel for$ for (i = 0; i < 9; i++) { @parallel for$ for (int k = 0; k < 9; k++) a[9 * i + k]++; }",
        "double t = omp_get_wtime(); @parallel for num_threads(4) if(!x)$ for (i = 0; i < 99; i++) a[i]++; t = omp_get_wtime() - t;",
        "@parallel for$ for (i = 0; i < 9; i++) { int s = 0; @simd reduction(+:s)$ for (int k = 0; k < 9; k++) s += k; a[i] = s; } assert(a[8] == 36);",
        "extern void *fopen(char *, char *); if (!fopen(\"a\", \"r\")) return 1; @simd$ for (i = 0; i < 99; i++) a[i]++;",
    ] {
        let found = result(&program(body), CHECK, OK);
        assert_eq!([&found["verdict"], &found["method"]], ["safe", "depth-first run"], "{body}");
    }
}

/// In each, the iterations seem to be independent if each is taken to have a thread of its own.
#[test]
fn what_a_thread_carries_between_iterations_is_not_lost() {
    for body in [
        "@parallel for firstprivate(x)$ for (i = 0; i < 3; i++) assert(!x++);",
        "@parallel for reduction(+:x)$ for (i = 0; i < 3; i++) { assert(!x); x++; }",
        "@parallel for reduction(+:x)$ for (i = 0; i < 2; i++) x += i ? 0.5 : -1; assert(x == -1);",
        "@parallel for reduction(+:x)$ for (i = 0; i < 2; i++) { int y = ({ x += 1; }); assert(y == 1); }",
        "@parallel for reduction(max:x)$ for (i = 0; i < 2; i++) if (i * -1 > x) x = i * -1; else assert(0);",
        "@parallel for num_threads(x)$ for (i = 0; i < 2; i++) a[i]++;",
        "@parallel for if(x++)$ for (i = 0; i < 2; i++) a[i]++; assert(!x);",
        "@parallel for schedule(static, 4 / x)$ for (i = 0; i < 2; i++) a[i]++;",
        "x = 1; @parallel$ { @single nowait$ x = 1; @for schedule(dynamic, x)$ for (i = 0; i < 2; i++) a[i]++; }",
        "x = 1; @parallel$ { @for reduction(+:x) nowait$ for (i = 0; i < 2; i++) x += 1; @for reduction(*:x)$ for (i = 0; i < 2; i++) x *= 2; } assert(x == 12);",
        "@parallel$ { @for reduction(+:x) nowait$ for (i = 0; i < 2; i++) x++; @for firstprivate(x)$ for (i = 0; i < 0; i++) a[i] = x; }",
        "@parallel for reduction(+:x)$ for (i = 0; i < 2; i++) { @simd$ for (int k = 0; k < 1; k++) x += i ? 0.5 : -1; } assert(x == -1);",
        "@parallel$ { int v[++x]; @barrier$ }",
        "int *u[2]; @parallel private(x)$ { @for$ for (i = 0; i < 2; i++) u[i] = &x; @single$ assert(u[0] != u[1]); }",
        "float f = 0; @parallel for reduction(+:f)$ for (i = 0; i < 3; i++) f += i == 2 ? 1 : i ? -1e9f : 1e9f; assert(f == 1);",
        "static _Thread_local int t; @parallel for$ for (i = 0; i < 3; i++) assert(!t++);",
        "@parallel for$ for (i = 0; i < 3; i++) assert(!omp_get_thread_num());",
        "int *p = &x; @parallel for firstprivate(x)$ for (i = 0; i < 1; i++) *p = x;",
        "int *p = &x; @parallel for reduction(+:x)$ for (i = 0; i < 2; i++) a[i] = *p;",
        "x = 1; @parallel$ { @single nowait$ x = 1; @for$ for (i = 0; i < x; i++) a[i]++; }",
        "extern void *fopen(char *, char *); x = !fopen(\"a\", \"r\"); @parallel for$ for (i = 0; i < 2; i++) a[x ? 0 : i]++;",
    ] {
        program(body).seqc(CHECK).exits(BUG);
    }
}

#[test]
fn a_run_without_arguments_is_a_bound_if_main_looks_for_some() {
    let text = "int a[3];\nint main(int argc, char **argv) {\n#pragma omp parallel for\nfor (int i = 0; i < 3; i++) a[argc == 2 ? 0 : i]++;\n}\n";
    let sandbox = Sandbox::with_files(&[("in.c", text)]);
    let run = sandbox.seqc(CHECK).exits(OK);
    assert!(run.stdout.starts_with("bounded") && run.stdout.contains("--arg gives"), "{run}");
    sandbox.seqc(&format!("{CHECK} --arg one")).exits(BUG);
    assert_eq!(result(&sandbox, &format!("{CHECK} --arg one --arg two"), OK)["verdict"], "safe");
}

#[test]
fn an_input_stays_symbolic() {
    let with = |index| {
        program(&format!(
            "extern int __VERIFIER_nondet_int(void); x = __VERIFIER_nondet_int();
             @parallel for$ for (i = 0; i < 3; i++) a[{index}] = 1;"
        ))
    };
    let found =
        result(&with("(i + (unsigned)x) % 8"), &format!("{CHECK} --scheme depth-first"), OK);
    assert_eq!(found["verdict"], "safe");
    let racy = with("x == 777 ? 0 : i");
    racy.write(
        "bug.json",
        result(&racy, &format!("{CHECK} --scheme depth-first"), BUG).to_string(),
    );
    racy.seqc("replay bug.json").exits(BUG);

    let Some(cbmc) = tools::cbmc() else { return };
    racy.seqc("translate in.c -fopenmp --scheme depth-first -o out.c --map out.map").exits(OK);
    let text = racy.read("out.c");
    let command =
        text.lines().find_map(|it| it.strip_prefix("// run: ")).unwrap().replace("{}", "out.c");
    racy.write("output", racy.run(&cbmc, &Vec::from_iter(command.split(' ').skip(1))).stdout);
    assert_eq!(result(&racy, "explain --map out.map output", BUG)["kind"], "data_race");
}

#[test]
fn the_scheme_names_what_it_refuses_and_what_it_leaves_out() {
    let flags = "check in.c -fopenmp --scheme depth-first";
    for (body, cause) in [
        ("@parallel for$ for (i = 0; i < 2; i++) { @critical$ x++; }", "`omp critical`"),
        (
            "@parallel for firstprivate(x)$ for (i = 0; i < 2; i++) _Generic(0, int: x) = 1;",
            "cannot be assigned",
        ),
        ("@parallel$ { a[0] = x; }", "code that every thread runs"),
        (
            "@parallel for$ for (i = 0; i < 2; i++) a[i] = omp_get_thread_num();",
            "`omp_get_thread_num`",
        ),
        (
            "@parallel for$ for (i = 0; i < 2; i++) { extern long time(long *); a[i] = time(0); }",
            "the library's state",
        ),
    ] {
        program(body).seqc(flags).refuses(cause);
    }
    for (body, cause) in [
        ("@parallel for schedule(static, 2)$ for (i = 0; i < 4; i++) a[i / 2]++;", "`schedule`"),
        ("@parallel for if(x)$ for (i = 0; i < 2; i++) a[0]++;", "`if`"),
        (
            "@parallel for$ for (i = 0; i < 2; i++) { @parallel for$ for (int k = 0; k < 2; k++) a[i]++; }",
            "nesting",
        ),
        (
            "int *p; @parallel$ { int t[2]; @single$ p = t; @single$ p[0] = 1; }",
            "whose address leaves",
        ),
        (
            "@parallel for reduction(max:x)$ for (i = 0; i < 2; i++) x = 1; assert(x == 1);",
            "reduction",
        ),
    ] {
        let run = program(body).seqc(flags).exits(UNKNOWN);
        assert!(run.stdout.contains(cause), "{run}");
    }
}

#[test]
fn a_race_between_two_of_thousands_of_tasks_replays() {
    let with = |last| {
        Sandbox::with(format!(
            "var a: [int] int
             proc main() begin finish begin foreach i in 1..3000 do a[i] := 1 done; async begin a[{last}] := 2 end end end"
        ))
    };
    let flags = "check in.cp --property race --jobs 1 --timeout 300";
    assert_eq!(result(&with(0), flags, OK)["method"], "depth-first run");
    let found = result(&with(1777), flags, BUG);
    assert_eq!([&found["kind"], &found["method"]], ["data_race", "depth-first run"]);
}
