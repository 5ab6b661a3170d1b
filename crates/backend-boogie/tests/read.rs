//! Reads output that was captured from real runs. The failures are those of `programs/statements.ir`.

use seqc_backend_boogie::read;

const BOOGIE_3_FAILS: &str = include_str!("output/boogie3-fails.txt");
const BOOGIE_2_FAILS: &str = include_str!("output/boogie2-fails.txt");
const BOOGIE_2_HOLDS: &str = include_str!("output/boogie2-holds.txt");
/// Of another program, which records its values under names of its own.
const CORRAL_CAPTURE: &str = include_str!("output/corral-fails.txt");

/// The capture, with each value under the names that seqc emits, and tagged by its position from -1 on.
fn corral_fails() -> String {
    let mut tags = -1..;
    let renamed = CORRAL_CAPTURE.lines().map(|line| {
        let Some((start, value)) = line.split_once(" = ") else { return format!("{line}\n") };
        let (place, name) = start.rsplit_once('(').unwrap();
        let kind = match name {
            "w" => "i32",
            "err" => "bool",
            _ => "int",
        };
        let tag = tags.next().unwrap();
        format!("{place}(seqc.tag = {tag})\n{place}(seqc.value.{kind} = {value}\n")
    });
    renamed.collect()
}

/// The outcome on one line.
fn describe(stdout: &str) -> String {
    match read(stdout) {
        None => "foreign".to_owned(),
        Some(seqc_ir::Outcome::Holds) => "holds".to_owned(),
        Some(seqc_ir::Outcome::Unknown(reason)) => format!("unknown: {reason}"),
        Some(seqc_ir::Outcome::Fails(records)) => {
            records.iter().fold("fails".to_owned(), |text, record| {
                format!("{text} {}={}", record.tag.0, record.value)
            })
        }
    }
}

/// `expected` may have one `..`, which stands for any text.
fn check(stdout: &str, expected: &str) {
    for actual in [describe(stdout), describe(&stdout.replace('\n', "\r\n"))] {
        match expected.split_once("..") {
            Some((start, end)) => {
                assert!(actual.starts_with(start) && actual.ends_with(end), "{actual}")
            }
            None => assert_eq!(actual, expected),
        }
    }
}

#[test]
fn failures_bring_their_records() {
    check(BOOGIE_3_FAILS, "fails 2=2 3=-3 4=0 3=4 1=14");
    check(BOOGIE_2_FAILS, "fails 2=2 3=-3 4=0 3=4 1=14");
    check(&corral_fails(), "fails 0=1 1=1 2=0 3=1 4=-5 5=-2 6=1");
}

#[test]
fn only_the_first_counterexample_counts() {
    for output in [BOOGIE_3_FAILS, BOOGIE_2_FAILS] {
        let (first, _) = output.split_once("\nBoogie program verifier finished").unwrap();
        let both = first.to_owned() + &output.replace("14", "15").replace("1 error", "2 errors");
        check(&both, "fails 2=2 3=-3 4=0 3=4 1=14");
    }
}

#[test]
fn a_value_that_does_not_matter_is_zero_and_a_garbled_one_is_no_value() {
    check(&BOOGIE_3_FAILS.replace("1 14", "1 "), "fails ..1=0");
    check(
        &BOOGIE_3_FAILS.replace("1 14", "1 x@0"),
        "unknown: cannot read the recorded int `x@0`..",
    );
    check(&corral_fails().replace("(seqc.tag = 5)", ""), "unknown: cannot read the recorded i32..");
}

#[test]
fn a_failure_without_values_names_the_flag() {
    check(include_str!("output/boogie3-no-values.txt"), "unknown: ..with /enhancedErrorMessages:1");
    check(include_str!("output/boogie2-no-values.txt"), "unknown: ..with /printModel:1");
    check(CORRAL_CAPTURE, "unknown: ..with /printDataValues:1");
}

#[test]
fn only_a_clean_run_holds() {
    check("\nBoogie program verifier finished with 1 verified, 0 errors\n", "holds");
    check(BOOGIE_2_HOLDS, "holds");
    check(include_str!("output/corral-holds.txt"), "holds");
    for summary in
        ["0 verified, 0 errors", "2 verified, 0 errors", "1 verified, 0 errors, 1 out of memory"]
    {
        check(
            &BOOGIE_2_HOLDS.replace("1 verified, 0 errors", summary),
            &format!("unknown: ..{summary}"),
        );
    }
    check(
        &BOOGIE_2_HOLDS.replace("model_compress", "other"),
        "unknown: ..unknown parameter 'other'",
    );
    check(&[BOOGIE_3_FAILS, BOOGIE_2_HOLDS].concat(), "unknown: ..several runs of Boogie");
}

#[test]
fn trouble_is_unknown_with_its_line() {
    check(
        include_str!("output/boogie3-parse-error.txt"),
        "unknown: ..error: invalid LabelOrAssign",
    );
    check(
        include_str!("output/boogie3-type-error.txt"),
        "unknown: ..must be of type bool (got: int)",
    );
    check(
        include_str!("output/boogie3-no-prover.txt"),
        "unknown: ..Cannot find specified prover: missing",
    );
    check(include_str!("output/boogie3-timeout.txt"), "unknown: ..1 time out");
    check(include_str!("output/boogie2-timeout.txt"), "unknown: ..1 time out");
}

#[test]
fn cut_output_gives_the_right_outcome_or_none() {
    for output in [BOOGIE_3_FAILS, BOOGIE_2_FAILS, BOOGIE_2_HOLDS, &corral_fails()] {
        let whole = describe(output);
        for end in 0..output.len() {
            let part = describe(&output[..end]);
            assert!(part == whole || part == "foreign" || part.starts_with("unknown"), "{part}");
        }
    }
    check(&BOOGIE_3_FAILS[..200], "unknown: Boogie's output ends without a verdict..");
}

#[test]
fn other_text_is_not_claimed() {
    check("", "foreign");
    check(
        "CBMC version 6.6.0\n** 0 of 1 failed (1 iterations)\nVERIFICATION SUCCESSFUL\n",
        "foreign",
    );
}

#[test]
fn success_beside_any_sign_of_failure_does_not_hold() {
    let boogie_3 = "Boogie program verifier finished with 1 verified, 0 errors\n";
    let (no_summary, _) = BOOGIE_3_FAILS.split_once("Boogie program verifier finished").unwrap();
    for holds in [boogie_3, BOOGIE_2_HOLDS, include_str!("output/corral-holds.txt")] {
        for failure in [
            BOOGIE_3_FAILS,
            BOOGIE_2_FAILS,
            &corral_fails(),
            no_summary,
            "out.bpl(3,3): Error: this assertion could not be proved\n",
            "out.bpl(3,3): Trace: Thread=1  (ASSERTION FAILS assert false;)\n",
            "Boogie program verifier finished with 0 verified, 1 error\n",
        ] {
            for output in [[holds, failure].concat(), [failure, holds].concat()] {
                assert_ne!(describe(&output), "holds", "{output}");
            }
        }
    }
}
