//! The scheme `lazy-param`, on programs with any number of threads.

use crate::sandbox::{BUG, OK, Sandbox};
use crate::tools;

const SCHEME: &str = "--scheme lazy-param";

/// It needs two rounds and three visitors to fail, at line 11.
const TURNSTILE: &str = include_str!("../../../../examples/turnstile.cp");

/// It needs two rounds and two threads to fail, at line 9.
const ANY_THREADS_IN_C: &str = "\
#include <assert.h>
#include <pthread.h>

char owner;

void *claim(void *id) {
  if (owner == 0) {
    owner = (char)(long)id;
    assert(owner == (char)(long)id);
  }
  return NULL;
}

int main(void) {
  pthread_t thread;
  for (long id = 1;; id++)
    pthread_create(&thread, NULL, claim, (void *)id);
}
";

fn sandbox() -> Sandbox {
    Sandbox::with_files(&[("in.cp", TURNSTILE), ("in.c", ANY_THREADS_IN_C)])
}

/// Each input with its least bounds, and with one round or one thread fewer. Then the line that fails.
fn cases() -> impl Iterator<Item = (String, Option<u64>)> {
    [("in.cp", 3, 11), ("in.c", 2, 9)].into_iter().flat_map(|(file, threads, line)| {
        [(2, threads, Some(line)), (1, threads, None), (2, threads - 1, None)].map(
            |(rounds, unwind, line)| {
                (format!("{file} {SCHEME} --rounds {rounds} --unwind {unwind}"), line)
            },
        )
    })
}

#[track_caller]
fn expect(sandbox: &Sandbox, command: &str, line: Option<u64>) {
    let (status, verdict) = if line.is_some() { (BUG, "bug") } else { (OK, "bounded") };
    let run = sandbox.seqc(&format!("{command} --format json")).exits(status);
    let result = run.json();
    assert_eq!(result["verdict"], verdict, "{run}");
    assert_eq!(result["scheme"], "lazy-param", "{run}");
    assert_eq!(result["location"]["line"].as_u64(), line, "{run}");
}

/// Runs `verifier` as the emitted file says, so that it gets no recursion depth but the one stated there.
fn check_pipeline(out: &str, verifier: &str) {
    let sandbox = sandbox();
    for (args, line) in cases() {
        sandbox.seqc(&format!("translate {args} -o {out} --map out.map")).exits(OK);
        let text = sandbox.read(out);
        let command =
            text.lines().find_map(|l| l.strip_prefix("// run: ")).unwrap().replace("{}", out);
        let args: Vec<&str> = command.split(' ').skip(1).collect();
        sandbox.write("output", sandbox.run(verifier, &args).stdout);
        expect(&sandbox, "explain --map out.map output", line);
    }
}

#[test]
fn the_bounds_are_exact_on_the_builtin_verifier() {
    let sandbox = sandbox();
    cases().for_each(|(args, line)| expect(&sandbox, &format!("check {args}"), line));
}

#[test]
fn the_bounds_are_exact_on_cbmc() {
    let Some(cbmc) = tools::cbmc() else { return };
    check_pipeline("out.c", &cbmc);
}

#[test]
fn the_bounds_are_exact_on_boogie() {
    let Some(boogie) = tools::boogie3() else { return };
    check_pipeline("out.bpl", &boogie);
}

#[test]
fn check_raises_the_number_of_threads() {
    expect(&sandbox(), &format!("check in.cp {SCHEME}"), Some(11));
}

#[test]
fn more_threads_change_nothing_but_numbers() {
    let sandbox = sandbox();
    for (file, emit) in [("in.cp", "boogie"), ("in.cp", "c"), ("in.c", "boogie"), ("in.c", "c")] {
        // The C back end lists the cells of an array that is smaller than these.
        let [few, many] = [300, 30_000].map(|threads| {
            let args =
                format!("translate {file} {SCHEME} --rounds 3 --unwind {threads} --emit {emit}");
            let text = sandbox.seqc(&args).exits(OK).stdout;
            text.replace(|c: char| c.is_ascii_digit() || c.is_whitespace(), "")
        });
        assert!(few == many, "{file} as {emit}: {} and {} bytes", few.len(), many.len());
    }
}

#[test]
fn a_task_that_posts_is_refused() {
    let nested = "proc leaf() begin skip end\n\
                  proc helper() begin post leaf() end\n\
                  proc worker() begin call helper() end\n\
                  proc main() begin post worker() end\n";
    let nested_in_c = "#include <pthread.h>\n\
                       void *worker(void *arg) { pthread_t t; pthread_create(&t, 0, worker, 0); return 0; }\n\
                       int main(void) { pthread_t t; pthread_create(&t, 0, worker, 0); }\n";
    let sandbox = Sandbox::with_files(&[("in.cp", nested), ("in.c", nested_in_c)]);
    for file in ["in.cp", "in.c"] {
        for command in ["check", "translate"] {
            let run =
                sandbox.seqc(&format!("{command} {file} {SCHEME}")).refuses("only `main` may");
            let parts = [&format!("{file}:2:"), "`worker`", "--scheme lazy"];
            assert!(parts.iter().all(|part| run.stderr.contains(part)), "{run}");
        }
    }
}
