//! `--print-after` shows every pass, as text that parses back.

use std::collections::BTreeSet;
use std::fs;

use seqc_ir::text::{parse, print};
use seqc_seqtrans::pass_names;

use crate::expectation::testsuite;
use crate::sandbox::{OK, Sandbox};

#[test]
fn the_text_after_each_pass_parses_back() {
    let mut shown = BTreeSet::new();
    for (file, flags) in [
        ("transfer.c", "--property assert,deadlock,runtime,race --scheme lazy"),
        ("store_buffer.c", "--memory-model pso --scheme lazy"),
        ("lost_update.cp", "--memory-model tso --scheme eager"),
        ("back_off.cp", "--property nontermination --scheme delay"),
        ("spin_lock.cp", "--scheme interface"),
        ("counter.bpl", "--scheme kiss"),
    ] {
        let source = fs::read_to_string(testsuite().join("../examples").join(file)).unwrap();
        let args =
            format!("translate {file} {flags} --unwind 2 --print-after {}", pass_names().join(","));
        let run = Sandbox::with_files(&[(file, &source)]).seqc(&args).exits(OK);
        for section in run.stderr.split("// after ").skip(1) {
            let (pass, text) = section.split_once('\n').unwrap();
            let program =
                parse(text).unwrap_or_else(|error| panic!("{file} after {pass}: {error}"));
            assert_eq!(print(&program), text, "{file} after {pass}");
            shown.insert(pass.to_owned());
        }
    }
    assert_eq!(shown, pass_names().into_iter().map(str::to_owned).collect());
}

#[test]
fn only_the_pass_that_is_named_is_shown() {
    let sandbox = Sandbox::with("proc main() begin skip end");
    let run = sandbox.seqc("check in.cp --scheme lazy --rounds 1 --print-after scheme").exits(OK);
    assert!(
        run.stderr.lines().filter(|line| line.starts_with("// after")).eq(["// after scheme"]),
        "{run}"
    );
    sandbox.seqc("check in.cp --print-after nothing").refuses("nothing");
}
