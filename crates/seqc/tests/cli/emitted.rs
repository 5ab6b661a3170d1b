//! What `translate` writes, in the hands of other tools.

use crate::expectation::{Expectation, Outcome, programs};
use crate::sandbox::{BUG, LOST_UPDATE, OK, Sandbox};
use crate::testsuite::SCHEMES;
use crate::tools;

/// It needs a loop, two rounds or one delay, an arbitrary number and a cell of an arbitrary map.
const NEEDLE: &str = "\
var total: int := 0
var weights: [int] int

proc add(const key: int) begin
  while * do total := total + 1 done;
  assume weights[key] = -5
end

proc main() begin
  var key: int
  assume key > 40;
  post add(key);
  yield;
  assert total < 2
end
";

/// Translates each program that `verifier` can take, with the flags of its first case. In the sample,
/// the schemes take turns.
fn each_translation(verifier: &str, out: &str, mut check: impl FnMut(&Sandbox, &str, &Outcome)) {
    for (index, program) in programs(&["classic", "language"]).iter().enumerate() {
        let is_due = |turn| tools::is_exhaustive() || index % SCHEMES.len() == turn;
        for (_, (scheme, bound)) in SCHEMES.iter().enumerate().filter(|(turn, _)| is_due(*turn)) {
            let Expectation { flags, outcome } = program.expectations(verifier, bound).remove(0);
            if matches!(outcome, Outcome::Error { .. }) {
                continue;
            }
            let (sandbox, name) = (Sandbox::with(""), program.path.rsplit('/').next().unwrap());
            sandbox.write(name, &program.text);
            sandbox.seqc(&format!("translate {name} --scheme {scheme} {flags} -o {out}")).exits(OK);
            eprintln!("{name} with {scheme}");
            check(&sandbox, scheme, &outcome);
        }
    }
}

#[test]
fn gcc_accepts_the_c_without_warnings() {
    let Some(gcc) = tools::gcc() else { return };
    each_translation("cbmc", "out.c", |sandbox, _, _| {
        sandbox.run(&gcc, &["-Wall", "-Werror", "-c", "out.c"]).exits(OK);
    });
}

#[test]
fn loop_free_c_needs_no_flags() {
    let Some(cbmc) = tools::cbmc() else { return };
    each_translation("cbmc", "out.c", |sandbox, scheme, outcome| {
        if scheme == "lazy" {
            sandbox.run(&cbmc, &["out.c"]).exits(if outcome.is_bug() { BUG } else { OK });
        }
    });
}

#[test]
fn boogie_2_accepts_the_boogie() {
    let Some(boogie) = tools::boogie2() else { return };
    each_translation("boogie", "out.bpl", |sandbox, _, _| {
        let run = sandbox.run(&boogie, &["/noVerify", "out.bpl"]).exits(OK);
        assert!(run.stdout.contains("finished with 0 verified, 0 errors"), "{run}");
    });
}

/// Runs the emitted file's `// run:` line number `line` with `verifier`, and explains its output.
fn check_pipeline(out: &str, line: usize, verifier: &str, more: &[&str]) {
    let sandbox = Sandbox::with(NEEDLE);
    for (scheme, bound) in SCHEMES {
        for (unwind, status, verdict) in [(2, BUG, "bug"), (1, OK, "bounded")] {
            let flags = format!("--scheme {scheme} --{bound} 2 --unwind {unwind}");
            sandbox.seqc(&format!("translate in.cp {flags} -o {out} --map out.map")).exits(OK);
            let text = sandbox.read(out);
            let command = text.lines().filter_map(|l| l.strip_prefix("// run: ")).nth(line);
            let command = command.unwrap().replace("{}", out);
            let args: Vec<&str> = command.split(' ').skip(1).chain(more.iter().copied()).collect();
            sandbox.write("output", sandbox.run(verifier, &args).stdout);

            let run = sandbox.seqc("explain --map out.map output --format json").exits(status);
            let result = run.json();
            assert_eq!(result["verdict"], verdict, "{run}");
            assert_eq!(result["scheme"], scheme, "{run}");
            assert_eq!(result["location"]["line"].as_u64(), (status == BUG).then_some(14), "{run}");
        }
    }
}

#[test]
fn own_pipeline_with_cbmc() {
    let Some(cbmc) = tools::cbmc() else { return };
    check_pipeline("out.c", 0, &cbmc, &[]);
    check_pipeline("out.c", 0, &cbmc, &["--json-ui"]);
}

#[test]
fn own_pipeline_with_boogie_3() {
    let Some(boogie) = tools::boogie3() else { return };
    check_pipeline("out.bpl", 0, &boogie, &[]);
}

#[test]
fn own_pipeline_with_boogie_2() {
    let Some(boogie) = tools::boogie2() else { return };
    check_pipeline("out.bpl", 1, &boogie, &[]);
}

#[test]
fn same_input_same_bytes() {
    for program in programs(&["classic"]) {
        let sandboxes = [(); 2].map(|()| Sandbox::with(&program.text));
        for (scheme, _) in SCHEMES {
            for emit in ["boogie", "c"] {
                let args = format!("translate in.cp --preempt --scheme {scheme} --emit {emit}");
                let [first, second] = sandboxes.each_ref().map(|sandbox| {
                    let run = sandbox.seqc(&format!("{args} --map out.map")).exits(OK);
                    (run.stdout, sandbox.read("out.map"))
                });
                assert!(first == second, "{}: {args}", program.path);
            }
        }
    }
}

#[test]
fn eager_and_delay_grow_linearly() {
    let size = |tasks: usize, flags: &str| {
        let task = |n| {
            format!(
                "var x{n}: int := 0
                 proc p{n}() begin while * do lock m; x{n} := x{n} + y; unlock m done; y := x{n} end\n"
            )
        };
        let procs: String = (0..tasks).map(task).collect();
        let posts: String = (0..tasks).map(|n| format!("post p{n}();\n")).collect();
        let source = format!("var m: mutex var y: int {procs} proc main() begin {posts} end");
        Sandbox::with(source).seqc(&format!("translate in.cp {flags}")).exits(OK).stdout.len()
    };
    // Linear growth doubles the step, and quadratic growth quadruples it. Longer numbers add a little.
    let is_linear = |[a, b, c]: [usize; 3]| a <= b && c - b <= (b - a) * 5 / 2 + 100;
    for emit in ["boogie", "c"] {
        for (scheme, bound) in [("eager", "rounds"), ("delay", "delays")] {
            let flags = format!("--emit {emit} --scheme {scheme} --{bound}");
            let by_program = [20, 40, 80].map(|tasks| size(tasks, &format!("{flags} 3")));
            let by_bound = [20, 40, 80].map(|limit| size(3, &format!("{flags} {limit}")));
            assert!(is_linear(by_program), "{flags}: {by_program:?}");
            assert!(is_linear(by_bound), "{flags}: {by_bound:?}");
        }
    }
}

#[test]
fn the_flags_pick_the_scheme_and_the_language() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    for (flags, out, scheme, bounds, verifier) in [
        ("", "out.bpl", "eager", "--rounds 2", "boogie"),
        ("--rounds 3", "out.c", "lazy", "--rounds 3 --int-bits 32", "cbmc"),
        ("--delays 1 --emit c", "out.txt", "delay", "--delays 1 --int-bits 32", "cbmc"),
        ("--scheme delay --emit boogie", "out.c", "delay", "--delays 2", "boogie"),
    ] {
        let run = sandbox.seqc(&format!("translate in.cp {flags} -o {out}")).exits(OK);
        assert!(run.stdout.is_empty() && run.stderr.is_empty(), "{run}");
        let text = sandbox.read(out);
        let header = format!("// scheme: {scheme}\n// bounds: {bounds}\n");
        assert!(text.contains(&header) && text.contains(&format!("// run: {verifier} ")), "{text}");
    }
}

#[test]
fn a_file_name_stays_inside_its_comments() {
    let sandbox = Sandbox::with("");
    let (gcc, boogie) = (tools::gcc(), tools::boogie3());
    let name = "a\n#error\r#error \\\n\u{2028}\u{202e}\u{1b}[2J é */ b /* c ??/\n.cp";
    std::fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    sandbox.write(name, LOST_UPDATE);
    for out in ["out.c", "out.bpl"] {
        sandbox.run(env!("CARGO_BIN_EXE_seqc"), &["translate", name, "-o", out]).exits(OK);
        let text = sandbox.read(out);
        assert!(!text.contains(['\r', '\u{1b}']) && !text.contains("\n#error"), "{text}");
    }
    if let Some(gcc) = gcc {
        sandbox.run(&gcc, &["-Wall", "-Werror", "-c", "out.c"]).exits(OK);
    }
    if let Some(boogie) = boogie {
        let run = sandbox.run(&boogie, &["/noVerify", "out.bpl"]).exits(OK);
        assert!(run.stdout.contains("finished with 0 verified, 0 errors"), "{run}");
    }
}
