//! TSO and PSO.

use crate::expectation::testsuite;
use crate::sandbox::{BUG, OK, Run, Sandbox, command_in};
use crate::tools;

/// A name, the threads, an outcome, and the models that allow it. `x = 1` stores, and `a = x` loads.
const LITMUS: [(&str, &[&str], &str, &str); 16] = [
    ("SB", &["x = 1; a = y", "y = 1; b = x"], "a == 0 && b == 0", "tso pso"),
    ("SB, one fence", &["x = 1; fence; a = y", "y = 1; b = x"], "a == 0 && b == 0", "tso pso"),
    ("SB, fenced", &["x = 1; fence; a = y", "y = 1; fence; b = x"], "a == 0 && b == 0", ""),
    ("MP", &["x = 1; y = 1", "a = y; b = x"], "a == 1 && b == 0", "pso"),
    ("MP, fenced", &["x = 1; fence; y = 1", "a = y; b = x"], "a == 1 && b == 0", ""),
    ("LB", &["a = x; y = 1", "b = y; x = 1"], "a == 1 && b == 1", ""),
    ("R", &["x = 1; y = 1", "y = 2; a = x"], "y == 2 && a == 0", "tso pso"),
    ("R, reader fenced", &["x = 1; y = 1", "y = 2; fence; a = x"], "y == 2 && a == 0", "pso"),
    ("R, fenced", &["x = 1; fence; y = 1", "y = 2; fence; a = x"], "y == 2 && a == 0", ""),
    ("2+2W", &["x = 1; y = 2", "y = 1; x = 2"], "x == 1 && y == 1", "pso"),
    ("2+2W, fenced", &["x = 1; fence; y = 2", "y = 1; fence; x = 2"], "x == 1 && y == 1", ""),
    (
        "IRIW",
        &["x = 1", "y = 1", "a = x; b = y", "c = y; d = x"],
        "a == 1 && b == 0 && c == 1 && d == 0",
        "",
    ),
    ("coherence", &["x = 1; x = 2", "a = x; b = x"], "a == 2 && b == 1 || x == 1", ""),
    ("own store", &["x = 1; x = 2; a = x", "y = 1"], "a != 2", ""),
    (
        "forwarding",
        &["x = 1; a = x; b = y", "y = 1; c = y; d = x"],
        "a == 1 && b == 0 && c == 1 && d == 0",
        "tso pso",
    ),
    ("interleaving", &["x = 1; a = y", "y = 1; b = x"], "a == 1 && b == 1", "sc tso pso"),
];

fn in_cp(threads: &[&str], outcome: &str) -> String {
    let (mut procs, mut posts, mut joins) = (String::new(), String::new(), String::new());
    for (index, thread) in threads.iter().enumerate() {
        procs += &format!("proc p{index}() begin {} end\n", thread.replace('=', ":="));
        posts += &format!("post t{index} := p{index}(); ");
        joins += &format!("join t{index}; ");
    }
    let outcome = outcome.replace("==", "=").replace("&&", "&").replace("||", "|");
    format!(
        "var x, y, a, b, c, d: u8 := 0\n{procs}\
         proc main() begin var t0, t1, t2, t3: task {posts}{joins}assert !({outcome}) end"
    )
}

fn in_c(threads: &[&str], outcome: &str) -> String {
    let (mut functions, mut creates, mut joins) = (String::new(), String::new(), String::new());
    for (index, thread) in threads.iter().enumerate() {
        let body = thread.replace("fence", "__sync_synchronize()");
        functions += &format!("void *p{index}(void *arg) {{ {body}; return 0; }}\n");
        creates += &format!("pthread_create(&t[{index}], 0, p{index}, 0); ");
        joins += &format!("pthread_join(t[{index}], 0); ");
    }
    c_program(&format!(
        "{functions}int main(void) {{ pthread_t t[4]; {creates}{joins}assert(!({outcome})); }}"
    ))
}

fn c_program(text: &str) -> String {
    format!(
        "#include <assert.h>\n#include <pthread.h>\n#include <stdatomic.h>\nint x, y, a, b, c, d;\n{text}\n"
    )
}

fn check_litmus(file: &str, command: &str, models: &[&str], tests: &[(&str, &[&str], &str, &str)]) {
    for (name, threads, outcome, allowed) in tests {
        let text = if file == "in.c" { in_c(threads, outcome) } else { in_cp(threads, outcome) };
        let sandbox = Sandbox::with_files(&[(file, &text)]);
        for model in models {
            let run = sandbox.seqc(&format!(
                "{command} {file} --preempt --property assert --memory-model {model}"
            ));
            let expected = if allowed.contains(model) { BUG } else { OK };
            assert_eq!(run.status, Some(expected), "{name}:\n{text}\n{run}");
            // With no bound on schedules, the search is complete.
            assert!(
                command != "explore" || expected == BUG || run.stdout.starts_with("safe"),
                "{name}: {run}"
            );
        }
    }
}

#[test]
fn litmus_tests_in_cp() {
    for command in ["explore", "check --scheme lazy --rounds 4", "check --scheme eager --rounds 4"]
    {
        check_litmus("in.cp", command, &["sc", "tso", "pso"], &LITMUS);
    }
}

#[test]
fn litmus_tests_in_c() {
    for command in ["explore", "check --scheme lazy --rounds 4"] {
        check_litmus("in.c", command, &["sc", "tso", "pso"], &LITMUS);
    }
}

#[test]
fn litmus_tests_on_both_back_ends() {
    let tests = if tools::is_exhaustive() { &LITMUS } else { &LITMUS[2..4] };
    for (verifier, _) in
        [("cbmc", tools::cbmc()), ("boogie", tools::boogie3())].iter().filter(|it| it.1.is_some())
    {
        check_litmus(
            "in.cp",
            &format!("check --verifier {verifier} --rounds 3"),
            &["tso", "pso"],
            tests,
        );
    }
}

/// Store buffering, with `store` for each thread's store to `v`.
fn store_buffering_in_c(store: &str) -> Run {
    let text = c_program(&format!(
        "_Atomic int u, w; pthread_mutex_t m[2];\n\
         #define STORE(v, i) {store}\n\
         void *p(void *arg) {{ STORE(u, 0); a = w; return 0; }}\n\
         int main(void) {{ pthread_t t; pthread_create(&t, 0, p, 0); STORE(w, 1); b = u; pthread_join(t, 0); assert(a || b); }}"
    ));
    Sandbox::with_files(&[("in.c", &text)])
        .seqc("check in.c --scheme lazy --rounds 3 --memory-model tso")
}

#[test]
fn what_drains_the_buffer_in_c() {
    let relaxed = "atomic_store_explicit(&v, 1, memory_order_relaxed)";
    let after_relaxed = |rest: &str| format!("{relaxed}; {rest}");
    for store in [
        "v = 1".to_owned(),
        "atomic_store(&v, 1)".to_owned(),
        "atomic_exchange_explicit(&v, 1, memory_order_relaxed)".to_owned(),
        after_relaxed("atomic_thread_fence(memory_order_seq_cst)"),
        after_relaxed("__sync_synchronize()"),
        after_relaxed("__sync_fetch_and_add(i ? &x : &y, 1)"),
        after_relaxed(r#"__asm__ volatile("mfence" ::: "memory")"#),
        after_relaxed("pthread_mutex_lock(&m[i])"),
        format!("pthread_mutex_lock(&m[i]); {relaxed}; pthread_mutex_unlock(&m[i])"),
    ] {
        store_buffering_in_c(&store).exits(OK);
    }
    for store in [
        relaxed.to_owned(),
        "atomic_store_explicit(&v, 1, memory_order_release)".to_owned(),
        after_relaxed("atomic_thread_fence(memory_order_release)"),
        after_relaxed(r#"__asm__ volatile("" ::: "memory")"#),
    ] {
        store_buffering_in_c(&store).exits(BUG);
    }
}

#[test]
fn a_release_store_orders_a_message_under_pso() {
    for (order, expected) in [("relaxed", BUG), ("release", OK)] {
        let send = format!("x = 1; __atomic_store_n(&y, 1, memory_order_{order})");
        let text = in_c(&[&send, "a = y; b = x"], "a == 1 && b == 0");
        let sandbox = Sandbox::with_files(&[("in.c", &text)]);
        for command in ["explore", "check --scheme lazy --rounds 3"] {
            sandbox.seqc(&format!("{command} in.c --memory-model pso")).exits(expected);
        }
    }
}

#[test]
fn peterson_and_dekker_need_fences() {
    for algorithm in ["peterson", "dekker"] {
        let text =
            std::fs::read_to_string(testsuite().join(format!("classic/{algorithm}.cp"))).unwrap();
        let fenced = text
            .replace("wants[me] := true", "wants[me] := true; fence")
            .replace("1 - me;", "1 - me; fence;");
        for command in ["explore", "check --scheme lazy --rounds 3 --unwind 2"] {
            let run = |text: &str, model| {
                Sandbox::with(text)
                    .seqc(&format!("{command} in.cp --property assert --memory-model {model}"))
            };
            run(&text, "tso").exits(BUG);
            run(&fenced, "tso").exits(OK);
            run(&fenced, "pso").exits(OK);
        }
    }
}

#[test]
fn a_trace_shows_when_each_store_reaches_memory() {
    let args = "check store_buffer.c --memory-model tso --scheme lazy --rounds 2";
    insta::assert_snapshot!(Run::of(command_in(&testsuite().join("../examples"), args)));
}

#[test]
fn a_saved_trace_replays_under_its_own_model() {
    let (_, threads, outcome, _) = LITMUS[3];
    let sandbox = Sandbox::with(in_cp(threads, outcome));
    let found = sandbox.seqc("check in.cp --memory-model pso --format json").exits(BUG);
    sandbox.write("result.json", &found.stdout);
    let replayed = sandbox.seqc("replay result.json --format json").exits(BUG).json();
    assert_eq!(
        (&replayed["memory_model"], &replayed["trace"]),
        (&"pso".into(), &found.json()["trace"])
    );
}

#[test]
fn a_full_buffer_is_a_stated_cut() {
    let sandbox = Sandbox::with(in_cp(
        &["x = 1; x = 2; x = 3; a = y", "y = 1; fence; b = x"],
        "a == 0 && b == 0",
    ));
    for command in ["explore", "check --scheme lazy --rounds 3"] {
        let run = |size| {
            sandbox.seqc(&format!(
                "{command} in.cp --memory-model tso --store-buffer {size} --format json"
            ))
        };
        let result = run(2).exits(OK).json();
        assert_eq!(result["verdict"], "bounded");
        assert_eq!(
            (&result["bounds"]["store_buffer"], &result["cuts"][0]["kind"]),
            (&2.into(), &"store_buffer".into())
        );
        run(4).exits(BUG);
    }
}

#[test]
fn flags_that_do_not_fit() {
    let sandbox = Sandbox::with_files(&[
        ("in.cp", "proc main() begin skip end"),
        ("in.bpl", "procedure main() {}"),
    ]);
    sandbox.seqc("check in.cp --store-buffer 2").refuses("needs --memory-model");
    sandbox.seqc("check in.cp --memory-model tso --store-buffer 0").refuses("--store-buffer");
    sandbox.seqc("check in.cp --memory-model tso --cooperative").refuses("implies --preempt");
    sandbox
        .seqc("check in.cp --memory-model tso --property nontermination")
        .refuses("cannot be checked under");
    sandbox.seqc("check in.bpl --memory-model pso").refuses("not for Boogie");
}
