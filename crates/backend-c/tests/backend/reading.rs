//! The reader, on output that CBMC 6.6 printed for `outputs/records.c`, and on fresh output.

use seqc_backend_c::read;
use seqc_ir::{Outcome, Record, Tag};

use crate::tools::{Input, cbmc};

const STOP_ON_FAIL: &str = include_str!("outputs/stop-on-fail.txt");
const STOP_ON_FAIL_JSON: &str = include_str!("outputs/stop-on-fail.json");

fn records() -> Option<Outcome> {
    let values = [-5, u64::MAX.into(), 1, 0, 65, i64::MIN.into()];
    let records = values.into_iter().zip(1..).map(|(value, tag)| Record { tag: Tag(tag), value });
    Some(Outcome::Fails(records.collect()))
}

#[track_caller]
fn check_unknown(stdout: &str, part: &str) {
    match read(stdout) {
        Some(Outcome::Unknown(reason)) => assert!(reason.contains(part), "{reason}"),
        other => panic!("{other:?} for {stdout}"),
    }
}

#[test]
fn captured_traces() {
    assert_eq!(read(STOP_ON_FAIL), records());
    assert_eq!(read(&STOP_ON_FAIL.replace('\n', "\r\n")), records());
    assert_eq!(read(STOP_ON_FAIL_JSON), records());
}

#[test]
fn truncated_output_has_no_verdict() {
    for whole in [STOP_ON_FAIL, STOP_ON_FAIL_JSON] {
        let verdict_ends = whole.find("FAILED").unwrap() + "FAILED".len();
        (60..verdict_ends).step_by(7).for_each(|end| check_unknown(&whole[..end], "ends before"));
    }
}

#[test]
fn other_output_is_not_claimed() {
    for stdout in ["", "[]", "[1, 2", "Boogie program verifier finished with 1 verified, 0 errors"]
    {
        assert_eq!(read(stdout), None);
    }
}

#[test]
fn an_unreadable_record_is_not_skipped() {
    check_unknown(&STOP_ON_FAIL.replace("record 5: 65", "record 5: ?"), "record 5");
}

/// Calls `check` with the plain and the JSON output.
fn in_both_forms(code: &str, flags: &[&str], check: impl Fn(&str)) {
    for flags in [flags.to_vec(), [flags, &["--json-ui"]].concat()] {
        cbmc(code, &flags).inspect(|stdout| check(stdout));
    }
}

#[test]
fn a_trace_ends_at_its_first_failure() {
    let code = include_str!("outputs/records.c");
    in_both_forms(code, &["--trace"], |stdout| assert_eq!(read(stdout), records()));
    let only_second = ["--trace", "--trace-hex", "--property", "main.assertion.2"];
    in_both_forms(code, &only_second, |stdout| match read(stdout) {
        Some(Outcome::Fails(records)) => assert_eq!(records.len(), 7),
        other => panic!("{other:?}"),
    });
}

#[test]
fn a_failure_without_records_names_the_flag() {
    let code = include_str!("outputs/records.c");
    cbmc(code, &["--no-standard-checks"]).inspect(|stdout| check_unknown(stdout, "--trace"));
    cbmc(code, &["--compact-trace"]).inspect(|stdout| check_unknown(stdout, "--compact-trace"));
}

#[test]
fn too_little_unwinding_is_no_bug() {
    let source =
        "proc main() { var i: u8; i = 0; while i < 3 proven 3 { i = i + 1; } assert i == 3; }";
    let code = Input::new(source).emit(32).unwrap();
    in_both_forms(&code, &["--unwind", "4"], |out| assert_eq!(read(out), Some(Outcome::Holds)));
    for flags in [&["--unwind", "2"][..], &["--unwind", "2", "--stop-on-fail"]] {
        in_both_forms(&code, flags, |stdout| check_unknown(stdout, "unwinding assertion"));
    }
}

#[test]
fn errors_and_warnings() {
    in_both_forms("int main(void) { return x; }", &[], |out| check_unknown(out, "CBMC"));
    let quantified = "int main(void) {
        unsigned n;
        __CPROVER_assume(__CPROVER_forall { unsigned i; i * i != n });
        __CPROVER_assert((n | 1) != 0, \"seqc: assertion\");
    }";
    cbmc(quantified, &["--json-ui"]).inspect(|stdout| check_unknown(stdout, "ignoring"));
}

#[test]
fn success_beside_any_sign_of_failure_does_not_hold() {
    let text = "CBMC version 6.6.0\n** 0 of 1 failed (1 iterations)\nVERIFICATION SUCCESSFUL\n";
    let json = |items: &str| format!("[{{\"program\": \"CBMC 6.6.0\"}},\n{items}]\n");
    let success = r#"{"messageText": "VERIFICATION SUCCESSFUL"}"#;
    let mut mixed = Vec::new();
    for holds in [text, &json(success)] {
        assert_eq!(read(holds), Some(Outcome::Holds));
        for failure in [
            STOP_ON_FAIL,
            STOP_ON_FAIL_JSON,
            &STOP_ON_FAIL.replace("VERIFICATION FAILED", ""),
            "VERIFICATION FAILED\n",
            "VERIFICATION ERROR\n",
            "** 1 of 2 failed (2 iterations)\n",
            "[main.assertion.1] line 7 seqc: assertion: FAILURE\n",
        ] {
            mixed.extend([[holds, failure].concat(), [failure, holds].concat()]);
        }
    }
    for failure in [
        r#"{"messageText": "VERIFICATION FAILED"}"#,
        r#"{"result": [{"status": "FAILURE"}]}"#,
        r#"{"cProverStatus": "failure"}"#,
    ] {
        mixed.extend([json(&[success, failure].join(",")), json(&[failure, success].join(","))]);
    }
    mixed.iter().for_each(|output| assert_ne!(read(output), Some(Outcome::Holds), "{output}"));
}
