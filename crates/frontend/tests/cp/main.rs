//! Tests of the `.cp` front end. A snapshot shows each source with its IR or its diagnostics.

mod check_errors;
mod limits;
mod lowering;
mod mutation;
mod round_trip;
mod syntax_errors;

use std::fmt::Write as _;

use seqc_frontend::{Compiled, compile_cp};
use seqc_ir::{Source, Sources, Stage, text, validate, walk};

/// Compiles `source`, and checks what holds of every result.
fn compile(source: &str) -> (Compiled, Sources) {
    let mut sources = Sources::default();
    let file = sources.add("test.cp", source);
    let compiled = compile_cp(&sources, file, "main");
    assert_eq!(compiled.source.is_some(), compiled.diagnostics.is_empty(), "{source}");
    if let Some(Source { program, .. }) = &compiled.source {
        validate(program, Stage::Source).unwrap();
        round_trip::check(program);
        for proc in &program.procs {
            walk(&proc.body, &mut |stmt| {
                let text = sources.text(stmt.span.expect("every statement has a span"));
                assert!(!text.is_empty() && text == text.trim(), "{text:?} in {source}");
            });
        }
    }
    (compiled, sources)
}

/// The IR of `source`, or its diagnostics.
fn outcome(source: &str) -> String {
    let (compiled, sources) = compile(source);
    let mut out = compiled.source.map(|it| text::print(&it.program)).unwrap_or_default();
    for diagnostic in &compiled.diagnostics {
        writeln!(out, "error: {}", diagnostic.message).unwrap();
        for (span, remark) in &diagnostic.labels {
            let (at, text) = (sources.locate(*span), sources.excerpt(*span, 40));
            let line = format!("  {}:{} `{text}` {remark}", at.line, at.column);
            writeln!(out, "{}", line.trim_end()).unwrap();
        }
        diagnostic.help.iter().for_each(|help| writeln!(out, "  help: {help}").unwrap());
    }
    out
}

/// Compares the outcomes of `sources` with the snapshot `name`.
fn check(name: &str, sources: &[&str]) {
    let show = |source: &&str| format!("{}\n-----\n{}", source.trim(), outcome(source.trim()));
    let shown: Vec<String> = sources.iter().map(show).collect();
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, shown.join("\n=====\n"));
    });
}
