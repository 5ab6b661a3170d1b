//! `seqc suite`.

use crate::compare::{HARD, check_interruption};
use crate::sandbox::{LOST_UPDATE, OK, Sandbox};

const TASKS: &str = "\
suite\trepo\tpath\tproperty\texpected\tflags
good/bugs\tr\tlost.cp\tassert\tbug\t--rounds 3
good/bugs\tr\tlost.cp\tassert\tbug\t--rounds 1
good/bugs\tr\tlost.cp\tdeadlock\tsafe\t--rounds 2
good/other\tr\tin.bpl\tassert\tbounded\t-
mislabelled\tr\tlost.cp\tassert\tsafe\t--rounds 3
mislabelled\tr\tfine.cp\tassert\tbug\t-
";

fn sandbox() -> Sandbox {
    Sandbox::with_files(&[
        ("tasks.tsv", TASKS),
        ("root/r/lost.cp", LOST_UPDATE),
        ("root/r/fine.cp", "proc main() begin assert true end"),
        ("root/r/in.bpl", ""),
    ])
}

#[test]
fn every_row_is_scored() {
    let sandbox = sandbox();
    let run =
        sandbox.seqc("suite tasks.tsv --root root --timeout 300 --jobs 2 --details details.tsv");
    let masked = |line: &str| match line.strip_suffix(" s |").and_then(|l| l.rsplit_once('|')) {
        Some((counts, _)) => format!("{counts}|        TIME |\n"),
        None => format!("{line}\n"),
    };
    let run: String = run.to_string().lines().map(masked).collect();
    insta::assert_snapshot!(format!("{TASKS}\n{run}"));

    let details = sandbox.read("details.tsv");
    let row = |score: &str| -> Vec<&str> {
        details.lines().find(|line| line.contains(score)).unwrap().split('\t').collect()
    };
    assert_eq!(details.lines().count(), TASKS.lines().count());
    assert_eq!((row("missed")[5], row("missed")[7]), ("bounded", "--rounds 1 --int-bits 32"));
    assert!(row("refused")[8].contains("there is no procedure `main`"), "{details}");
}

#[test]
fn rows_are_selected_and_get_more_flags() {
    let args =
        "suite tasks.tsv --root root --suite good --expected bug --timeout 300 --format json";
    let total =
        |flags: &str| sandbox().seqc(&format!("{args} {flags}")).exits(OK).json()["total"].take();
    let (plain, elsewhere) = (total(""), total("-- --entry nowhere"));
    assert_eq!([&plain["right"], &plain["missed"], &plain["refused"]], [1, 1, 0]);
    assert_eq!(elsewhere["refused"], 2);
}

#[test]
fn proofs_are_counted_and_right_answers_are_timed() {
    let sandbox = sandbox();
    let rows = [
        "fine.cp\tassert\tsafe\t-",
        "lost.cp\tassert\tsafe\t--rounds 1",
        "lost.cp\tassert\tbug\t-",
    ];
    let header = TASKS.lines().next().unwrap();
    sandbox.write("tasks.tsv", format!("{header}\ns\tr\t{}", rows.join("\ns\tr\t")));
    let args = "suite tasks.tsv --root root --timeout 300 --details details.tsv --format json";
    let all = sandbox.seqc(args).exits(OK).json();
    assert_eq!([&all["total"]["right"], &all["proved_safe"]], [3, 1]);

    let details = sandbox.read("details.tsv");
    let seconds = |line: &str| line.split('\t').nth(6).unwrap().parse().unwrap();
    let mut times: Vec<f64> = details.lines().skip(1).map(seconds).collect();
    times.sort_by(f64::total_cmp);
    assert!((all["median_seconds"].as_f64().unwrap() - times[1]).abs() < 0.01, "{details}");
}

#[test]
fn a_check_that_is_ended_takes_its_verifier_along() {
    let sandbox = sandbox();
    sandbox.write("root/r/lost.cp", HARD);
    check_interruption(&sandbox, "suite tasks.tsv --root root --timeout 500 -- --verifier cbmc");
}

#[test]
fn a_check_that_hangs_is_ended() {
    let sandbox = sandbox();
    // Opening a pipe that nobody writes to waits for ever.
    sandbox.run("mkfifo", &["root/r/pipe.cp"]).exits(OK);
    sandbox.write("tasks.tsv", TASKS.replace("fine.cp", "pipe.cp"));
    let args = "suite tasks.tsv --root root --suite mis --expected bug --timeout 0.1 --format json";
    assert_eq!(sandbox.seqc(args).exits(OK).json()["total"]["timed_out"], 1);
}

#[test]
fn mistakes_are_refused_before_anything_runs() {
    let sandbox = sandbox();
    sandbox.write("short.tsv", format!("{TASKS}a\tb\n"));
    for (args, cause) in [
        ("tasks.tsv --root nowhere", "no folder"),
        ("tasks.tsv --root root --suite best", "no task"),
        ("tasks.tsv --root root -- --runs 2", "--runs"),
        ("root/r/lost.cp --root root", "no column `suite`"),
        ("short.tsv --root root", "short.tsv:8: expected 6 columns"),
    ] {
        sandbox.seqc(&format!("suite {args}")).refuses(cause);
    }
}
