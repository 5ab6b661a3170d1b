//! How a file was saved, and what it is called, change nothing.

use crate::sandbox::{BUG, LOST_UPDATE, OK, Sandbox};

/// The result and both translations.
fn outputs(source: &[u8]) -> [String; 3] {
    let sandbox = Sandbox::with(source);
    [
        sandbox.seqc("check in.cp --rounds 3 --format json").exits(BUG).stdout,
        sandbox.seqc("translate in.cp").exits(OK).stdout,
        sandbox.seqc("translate in.cp --emit c").exits(OK).stdout,
    ]
}

fn utf16(to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{LOST_UPDATE}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn encodings_and_line_ends() {
    let plain = outputs(LOST_UPDATE.as_bytes());
    let (first, rest) = LOST_UPDATE.split_once('\n').unwrap();
    let commented = |comment: &[u8]| [first.as_bytes(), comment, b"\n", rest.as_bytes()].concat();
    for (name, source) in [
        ("CRLF", LOST_UPDATE.replace('\n', "\r\n").into()),
        ("CR", LOST_UPDATE.replace('\n', "\r").into()),
        ("no last line end", LOST_UPDATE.trim_end().into()),
        ("byte-order mark", format!("\u{feff}{LOST_UPDATE}").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("tabs", LOST_UPDATE.replace("  ", "\t\t").into()),
        ("UTF-8 comment", commented(" // Zähler 計数 🧵".as_bytes())),
        ("Latin-1 comment", commented(b" /* Z\xe4hler */")),
    ] {
        assert_eq!(outputs(&source), plain, "{name}");
    }
}

#[test]
fn columns_count_characters() {
    let sandbox = Sandbox::with("proc main() begin /* é計 */ assert false end");
    let run = sandbox.seqc("check in.cp --format json").exits(BUG);
    assert_eq!(run.json()["location"]["column"], 28);
}

#[test]
fn unusual_paths() {
    let sandbox = Sandbox::with("");
    for name in ["mein Zähler 計.cp", "LOUD.CP", "-dash.cp", "a:1=2 \"b\".cp"] {
        sandbox.write(name, LOST_UPDATE);
        let args = ["check", "--format", "json", "--", name];
        let run = sandbox.run(env!("CARGO_BIN_EXE_seqc"), &args).exits(BUG);
        assert_eq!(run.json()["location"]["file"], name);
        sandbox.write("result.json", run.stdout);
        assert!(sandbox.seqc("replay result.json").exits(BUG).stdout.contains(name));
    }
}
