//! Command lines that make no sense.

use crate::sandbox::{LOST_UPDATE, OK, Sandbox};

#[test]
fn bad_flags_are_refused() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    for (args, cause) in [
        ("", "Usage"),
        ("verify in.cp", "verify"),
        ("check", "<INPUT>"),
        ("check in.cp --rounds 2 --delays 1", "give one"),
        ("check in.cp --scheme eager --delays 1", "its bound is --rounds"),
        ("translate in.cp --scheme delay --rounds 1", "its bound is --delays"),
        ("check in.cp --scheme quick", "lazy"),
        ("check in.cp --preempt --cooperative", "cannot be used with"),
        ("check in.cp --rounds 0", "from 1 to 1000"),
        ("check in.cp --rounds two", "--rounds"),
        ("explore in.cp --delays 1001", "from 0 to 1000"),
        ("check in.cp --unwind 1000001", "from 0 to 1000000"),
        ("check in.cp --int-bits 65", "from 2 to 64"),
        ("check in.cp --timeout 0", "positive number"),
        ("check in.cp --timeout nan", "positive number"),
        ("check in.cp --jobs 0", "--jobs"),
        ("check in.cp --property speed", "deadlock"),
        ("check in.cp --entry start", "`start`"),
        ("check in.cp --unwind-loop 3", "FILE:LINE=N"),
        ("check in.cp --unwind-loop in.cp:3=2", "no loop"),
        ("check in.cp --emit c", "--emit"),
        ("explore in.cp --scheme lazy", "--scheme"),
        ("check -", "--lang cp"),
        ("explain in.cp", "--map"),
        ("check in.cp -D N", "only for C"),
        ("check in.cp --32", "only for C"),
        ("check in.cp in.cp", "only C files can be linked"),
        ("check in.cp --property race --cooperative", "implies --preempt"),
    ] {
        sandbox.seqc(args).refuses(cause);
    }
}

#[test]
fn no_file_is_lost_or_half_made() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    sandbox.seqc("translate in.cp -o ./in.cp").refuses("named twice");
    sandbox.seqc("translate in.cp --map in.cp").refuses("named twice");
    sandbox.seqc("translate in.cp -o out --map out").refuses("named twice");
    sandbox.seqc("translate in.cp --map nowhere/out.map").refuses("cannot write");
    sandbox.seqc("translate in.cp -o nowhere/out.c --map out.map").refuses("cannot write");
    assert_eq!(sandbox.read("in.cp"), LOST_UPDATE);
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn help_and_version_go_to_the_standard_output() {
    let sandbox = Sandbox::with("");
    assert!(sandbox.seqc("--help").exits(OK).stdout.contains("Exit status"));
    assert!(sandbox.seqc("check --help").exits(OK).stdout.contains("--rounds"));
    assert!(sandbox.seqc("--version").exits(OK).stdout.contains(env!("CARGO_PKG_VERSION")));
}
