//! What the Boogie front end tells beside the program, and where it places syntax errors.

use seqc_frontend::{Compiled, compile_boogie};
use seqc_ir::{Cancelled, Preemption, Sources, cancellable};

fn compile(source: &str) -> Compiled {
    let mut sources = Sources::default();
    let file = sources.add("in.bpl", source);
    compile_boogie(&mut sources, file, None, false)
}

#[test]
fn preemption_and_assertions() {
    for (body, preemption, has_assertions) in [
        ("assert {:note 1} true;", Preemption::Stated, false),
        ("return; assert false;", Preemption::Stated, true),
        ("assume {:yield} true; while (*) invariant 1 > 0; {}", Preemption::Cooperative, true),
    ] {
        let source = compile(&format!("procedure main() {{ {body} }}")).source.unwrap();
        assert_eq!((source.preemption, source.has_assertions), (preemption, has_assertions));
    }
}

#[test]
fn a_syntax_error_is_placed_at_the_token_at_fault() {
    for source in [
        "procedure p(); requires true HERE",
        "procedure p(); free ensures 1 HERE;",
        "procedure p() { var x HERE; }",
        "procedure p() { if (*) {} else if (1 HERE) {} }",
        "procedure p() { if (*) {} else HERE := 1; }",
        "procedure p() { while (*) invariant 1 HERE; {} }",
        "procedure p() { while (*) { x := 1 HERE } }",
        "procedure p() {} HERE",
    ] {
        let error = &compile(source).diagnostics[0];
        assert_eq!(&source[error.labels[0].0.bytes()], "HERE", "{source}: {error:?}");
    }
    assert_eq!(
        compile("procedure p() { if (*) {} ").diagnostics[0].message,
        "the file ends too early"
    );
}

#[test]
fn a_long_file_can_be_cancelled_before_it_is_parsed_to_its_end() {
    let source = format!("procedure main() {{ while (*) {{ {} ?", "return;".repeat(5000));
    assert_eq!(cancellable(|| true, || compile(&source).diagnostics), Err(Cancelled));
}
