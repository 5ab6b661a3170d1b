//! What helps seqc fit beside other tools: witnesses, kept files, `doctor`, completions and the man page.

use std::process::Command;

use crate::sandbox::{BUG, LOST_UPDATE, LOST_UPDATE_IN_C, OK, Run, Sandbox, UNKNOWN};
use crate::tools;

#[test]
fn a_witness_is_one_path_through_the_interleaving() {
    let sandbox = Sandbox::with_files(&[("a&b.c", LOST_UPDATE_IN_C), ("in.cp", LOST_UPDATE)]);
    sandbox.seqc("check a&b.c --32 --witness w.graphml").exits(BUG);
    let text = sandbox.read("w.graphml");
    let document = roxmltree::Document::parse(&text).unwrap();
    let values = |key: &str| -> Vec<&str> {
        let data = document.descendants().filter(|node| node.attribute("key") == Some(key));
        data.map(|node| node.text().unwrap()).collect()
    };
    assert_eq!([values("programfile"), values("architecture")], [["a&b.c"], ["32bit"]]);
    assert_eq!(values("createThread"), ["0", "1", "2"]);
    assert_eq!([values("entry"), values("violation")], [["true"], ["true"]]);
    assert_eq!(values("startline").last(), Some(&"17"));
    let hash = sandbox.run("sha256sum", &["a&b.c"]).stdout;
    assert_eq!(values("programhash"), [&hash[..64]]);

    sandbox.seqc("check a&b.c --rounds 1 --witness none.graphml").exits(OK);
    assert!(!sandbox.path("none.graphml").exists());
    sandbox.seqc("check in.cp --witness w.graphml").refuses("a C program of one file");
    sandbox.seqc("check in.cp --html in.cp").refuses("named twice");
}

#[test]
fn a_witness_has_an_edge_for_each_trip_of_a_loop() {
    let source = "_Bool __VERIFIER_nondet_bool(void); void reach_error(void);
        int x;
        int main(void) {
          for (int i = 0; i < 2; i++)
            x = __VERIFIER_nondet_bool() ? x + 1 : x;
          if (x == 2) reach_error();
        }";
    let in_thread = source.replace("int main(void)", "void *count(void *_)")
        + "int pthread_create(unsigned long *, void *, void *(*)(void *), void *);
           int main(void) { unsigned long t; pthread_create(&t, 0, count, 0); x = 0; }";
    for source in [source, &in_thread] {
        let sandbox = Sandbox::with_files(&[("in.c", source)]);
        sandbox.seqc("check in.c --property assert --witness w.graphml").exits(BUG);
        let text = sandbox.read("w.graphml");
        let document = roxmltree::Document::parse(&text).unwrap();
        let data = document.descendants().filter(|it| it.attribute("key") == Some("assumption"));
        assert_eq!(Vec::from_iter(data.filter_map(|it| it.text())), ["x == 1;", "x == 2;"]);
    }
}

#[test]
fn the_command_that_is_shown_runs_on_the_file_that_is_kept() {
    if tools::cbmc().is_none() {
        return;
    }
    let sandbox = Sandbox::with(LOST_UPDATE);
    let run = sandbox.seqc("check in.cp --rounds 3 --verifier cbmc --keep a&b -v").exits(BUG);
    let (_, command) = run.stderr.lines().next().unwrap().split_once("running ").unwrap();
    let again = sandbox.run("sh", &["-c", command]).exits(BUG);
    for output in [again.stdout, sandbox.read("a&b/sequential-1.out")] {
        assert!(output.contains("VERIFICATION FAILED"));
    }
}

#[test]
fn boogie_2_is_a_verifier_too() {
    let Some(boogie) = tools::boogie2() else { return };
    let sandbox = Sandbox::with(LOST_UPDATE);
    for (rounds, status) in [(2, OK), (3, BUG)] {
        let mut command =
            sandbox.command(&format!("check in.cp --verifier boogie --rounds {rounds}"));
        command.env("SEQC_BOOGIE", &boogie);
        Run::of(command).exits(status);
    }
}

fn without_corral(mut command: Command) -> Run {
    command.env("SEQC_CORRAL", "no-corral");
    Run::of(command)
}

#[test]
fn corral_gets_its_own_flags() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    let run = without_corral(sandbox.command("check in.cp --verifier corral -v")).exits(UNKNOWN);
    assert!(run.stderr.contains("/recursionBound:") && run.stdout.contains("SEQC_CORRAL"), "{run}");
}

#[test]
fn the_doctor_tells_versions_and_remedies() {
    let report = without_corral(Sandbox::with("").command("doctor --format json")).exits(OK).json();
    let tool =
        |name: &str| report["tools"].as_array().unwrap().iter().find(|it| it["name"] == name);
    assert!(tool("corral").unwrap()["remedy"].as_str().unwrap().contains("SEQC_CORRAL"));
    if tools::boogie3().is_some() {
        assert!(tool("boogie").unwrap()["status"].as_str().unwrap().contains("version 3."));
    }
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    let sandbox = Sandbox::with("");
    sandbox.write("seqc.bash", sandbox.seqc("completions bash").exits(OK).stdout);
    let script = ". ./seqc.bash; COMP_WORDS=(seqc check --rou); COMP_CWORD=2; \
                  _seqc seqc --rou check; echo $COMPREPLY";
    assert_eq!(sandbox.run("bash", &["-c", script]).stdout, "--rounds\n");
    assert!(sandbox.seqc("man").exits(OK).stdout.contains(".TH seqc 1"));
    sandbox.seqc("man --into man").exits(OK);
    assert!(sandbox.read("man/seqc-check.1").contains(r"\-\-rounds"));
}

#[test]
fn misspelt_names_get_a_suggestion() {
    let sandbox = Sandbox::with(LOST_UPDATE);
    for (args, suggestion) in [
        ("chek in.cp", "'check'"),
        ("check in.cp --round 2", "'--rounds'"),
        ("check in.cp --scheme eagre", "'eager'"),
        ("check in.cp --property dedlock", "did you mean `deadlock`"),
        ("check in.cp --entry mian", "main"),
    ] {
        sandbox.seqc(args).refuses(suggestion);
    }
}

#[test]
fn a_trace_has_as_few_switches_as_still_fail() {
    let sandbox = Sandbox::with(
        "var x, noise: int := 0
         proc chatter() begin noise := 1; yield; noise := 2; yield; noise := 3 end
         proc writer() begin noise := 4; yield; x := 1 end
         proc main() begin post chatter(); post writer(); post chatter(); yield; noise := 5; yield; assert x = 0 end",
    );
    for flags in ["--rounds 6", "--delays 6", "--scheme eager --rounds 5"] {
        let run = sandbox.seqc(&format!("check in.cp {flags}")).exits(BUG);
        assert!(run.stdout.contains(" 2 context switches"), "{run}");
    }
}
