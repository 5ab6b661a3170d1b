//! Input at a limit compiles, and input beyond it gets one error.

use crate::compile;

/// `expected` is part of the only error's message, or `None` for no error.
#[track_caller]
fn check(source: String, expected: Option<&str>) {
    let errors = move || compile(&source).0.diagnostics;
    let errors = std::thread::Builder::new().stack_size(1 << 30).spawn(errors).unwrap().join();
    let messages: Vec<String> = errors.unwrap().into_iter().map(|error| error.message).collect();
    match expected {
        Some(part) => assert!(matches!(&messages[..], [m] if m.contains(part)), "{messages:?}"),
        None => assert_eq!(messages, [""; 0]),
    }
}

fn program(decls: &str, body: &str) -> String {
    format!("var x: int var b: bool {decls} proc main() begin {body} end")
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|this| line(this, this + 1) + "\n").collect()
}

#[test]
fn brackets() {
    for open in ["(", "m[", "f(", "(1 + "] {
        let close = if open == "m[" { "]" } else { ")" };
        let decls = "var m: [int] int func f(a: int): int = a + a";
        let source = |depth| program(decls, &format!("x := {}", nest(open, "x", close, depth)));
        check(source(1000), None);
        check(source(1001), Some("brackets are nested"));
    }
    check(format!("var t: {}", "(".repeat(100_000)), Some("brackets are nested"));
    check(program("", &format!("x := {}", "(".repeat(999))), Some("expected an expression"));
}

#[test]
fn blocks() {
    let kinds =
        [("if b then skip else ", " fi"), ("while b do ", " done"), ("atomic begin ", " end")];
    for (open, close) in kinds {
        check(program("", &nest(open, "skip", close, 1000)), None);
        check(program("", &nest(open, "skip", close, 1001)), Some("blocks are nested"));
    }
    let chain = |count| lines(count, |this, next| format!("l{next}: if b then goto l{this} fi;"));
    check(program("", &format!("l0: {}", chain(1000))), None);
    check(program("", &format!("l0: {}", chain(1001))), Some("jumps make loops"));
}

#[test]
fn chains() {
    for link in ["b & ", "b => ", "!", "not "] {
        check(program("", &format!("assert {}b", link.repeat(20_000))), None);
        check(program("", &format!("assert {}b", link.repeat(20_001))), Some("operators"));
    }
}

#[test]
fn definitions() {
    let consts =
        |n| lines(n, |a, b| format!("const c{a}: int = c{b}")) + &format!("const c{n}: int");
    check(program(&consts(10_000), ""), None);
    check(program(&consts(30_000), ""), Some("deep"));

    let sum = format!("func f(a: int): int = a{}", " + 1".repeat(15_000));
    check(program(&sum, "x := f(f(x))"), None);
    check(program(&sum, "await f(f(x)) = 0"), Some("deep"));
}

#[test]
fn types() {
    let doubling = |n| lines(n, |a, b| format!("type t{b} = (t{a}, t{a})")) + "type t0 = int";
    check(program(&doubling(9), ""), None);
    check(program(&doubling(100), ""), Some("more than 1000 parts"));
    check(program(&format!("var m: {}int", "[int]".repeat(999)), ""), None);
    check(program(&format!("var m: {}int", "[int]".repeat(10_000)), ""), Some("1000 parts"));
}

#[test]
fn expansion() {
    let funcs = lines(60, |a, b| format!("func f{b}(a: int): int = f{a}(a) + f{a}(a)"));
    check(program(&(funcs + "func f0(a: int): int = a"), "x := f60(x)"), Some("too large"));
    let funcs = lines(5000, |a, b| format!("func f{b}(a: int): int = f{a}(a) + 1"));
    check(program(&(funcs + "func f0(a: int): int = a"), "x := f5000(x)"), None);

    let decls = "func f(a: int): int = a + a var m: [int, int] (int, int)";
    for (open, middle, close) in
        [("f(", "x", ")"), ("m[", "0, 0", "]"), ("", "m", "[0, 0 := (1, 1)]")]
    {
        let deep = nest(open, middle, close, 60) + if middle == "m" { "[0, 0]" } else { "" };
        check(program(decls, &format!("assert {deep} = {deep}")), None);
        check(program(decls, &format!("await {deep} = {deep}")), Some("too large"));
    }
}

#[test]
fn errors() {
    for stmt in ["x = 1;", "x := b;"] {
        let errors = compile(&program("", &stmt.repeat(500))).0.diagnostics;
        assert_eq!(errors.len(), 21);
        assert_eq!(errors[20].message, "there are more errors than these 20");
    }
    let errors = compile(&program("", &format!("{} := 1", "y".repeat(100_000)))).0.diagnostics;
    assert!(errors[0].message.len() < 100);
}
