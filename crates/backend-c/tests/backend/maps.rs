//! Maps behave alike in every layout.

use std::fmt::Write;

use crate::tools::{Input, cbmc, check, check_compiles, check_holds, fails};

const KEYS: [&str; 5] = ["index7", "i4", "int", "i64", "index2000000000"];

/// Checks `source` with each kind of key for `KEY`.
#[track_caller]
fn check_all_keys(source: &str) {
    KEYS.iter().for_each(|key| check_holds(&source.replace("KEY", key), 32));
}

#[test]
fn copies_stores_and_equality() {
    check_all_keys(
        "var a, b, c: [KEY]i8;
        proc main() {
            var i, j: KEY; var early: i8;
            havoc a; havoc b; havoc i; havoc j;
            early = a[i];
            c = a; c[j] = 5;
            assert a[i] == early && c[j] == 5 && (i == j || c[i] == early);
            assert a[j := 6][i] == (i == j ? 6 : early);
            assume a == b || i != i;
            assert b[i] == early && b[3] == a[3];
            c = fill<KEY>(early);
            assert c[j] == early;
            havoc b;
            assume b[i] != early;
            // end
        }",
    );
}

#[test]
fn different_fills_differ_at_a_key_that_is_never_used() {
    check_all_keys(
        "var guess: [KEY]bool;
        proc main() {
            var i: KEY; var go: bool;
            havoc guess; havoc i; havoc go;
            assume guess == fill<KEY>(false)[i := true];
            if go { assume guess == fill<KEY>(true); assert false; }
            assume guess == fill<KEY>(false)[2 := true];
            assert i == 2;
            // end
        }",
    );
}

#[test]
fn rounds_of_a_map() {
    check_all_keys(
        "var x, start: [index3][KEY]bool;
        proc main() {
            var r: index3; var i: KEY; var row: [KEY]bool; var old: bool;
            havoc start; havoc r; havoc i;
            x = start; old = x[r][i]; row = x[r];
            x[r][i] = !old;
            assert row[i] == old && start[r][i] == old && (r == 1 || x[1][i] == start[1][i]);
            assume x[0] == start[1] && x[1] == start[2];
            assert r == 2 || start[r + 1][i] != old;
            x[r] = row;
            assume x == start;
            x = x[0 := x[2]][2 := x[0]];
            assert x[0][i] == start[2][i] && x[2][i] == start[0][i];
            x = fill<index3>(x[r]);
            assert x[0][i] == x[2][i];
            // end
        }",
    );
}

#[test]
fn parameters_results_and_locals_in_recursion() {
    check_all_keys(
        "max_active 3;
        proc mark(m: [KEY]u2, depth: index3) -> (marked: [KEY]u2, unset: [KEY]u2, seen: u2) {
            var mine: [KEY]u2;
            havoc mine;
            assume mine[0] == m[1];
            m[1] = m[1] + 1;
            marked = m;
            if depth == 0 { seen = mine[0]; return; }
            call marked, unset, seen = mark(m, depth - 1);
            assert mine[0] + 1 == m[1];
        }
        proc main() {
            var m, out, unset: [KEY]u2; var seen: u2;
            m = fill<KEY>(0u2);
            call out, unset, seen = mark(m, 2);
            assert m[1] == 0 && out[1] == 3 && out[0] == 0 && seen == 2;
            // end
        }",
    );
}

#[test]
fn several_large_keys() {
    for (outer, inner) in [("int", "int"), ("i64", "u64"), ("u8", "i8"), ("int", "index3")] {
        let source = format!(
            "var m, n: [index2][{outer}][{inner}]bool;
            proc main() {{
                var r: index2; var i, j: {outer}; var k, l: {inner};
                havoc r; havoc i; havoc j; havoc k; havoc l; havoc n;
                m = fill<index2>(fill<{outer}>(fill<{inner}>(false)));
                n[r] = m[r][i := m[r][i][k := true][0 := false]];
                m[r][i] = m[r][i][k := k != 0];
                assume m == n;
                assert n[r][j][l] == (i == j && k == l && l != 0);
                assume i != j;
                // end
            }}"
        );
        check_holds(&source, 32);
    }
}

#[test]
fn small_rows_of_a_table() {
    let source = "var m: [int][bool]index3;
        proc main() {
            var row: [bool]index3; var i, j: int;
            havoc m; havoc i; havoc j;
            row = m[i]; row[true] = 2; m[j] = row;
            assert m[j][true] == 2 && m[j][false] == m[i][false];
            assume m[0] == m[j];
            assert m[0][true] == 2;
            // end
        }";
    check_holds(source, 32);
}

#[test]
fn arbitrary_cells_are_of_their_type() {
    check_all_keys(
        "var b: [KEY]bool; var n: [index2][KEY]index3; var s: [KEY]i3; var at: [index3]bool;
        proc main() {
            var i, j: KEY; var r: index2;
            havoc b; havoc n; havoc s; havoc at; havoc i; havoc j; havoc r;
            assert b[i] && b[j] ==> b[i] == b[j];
            assert n[r][i] <= 2 && s[i] >= -4 && s[i] <= 3;
            at[n[r][j]] = true;
            assume n[r][i] == 2 && s[i] == -4;
            // end
        }",
    );
    let source =
        "var m: [int]int; proc main() { havoc m; assert m[0] <= 3 && m[-4] >= -4; // end\n}";
    check_holds(source, 3);
}

#[test]
fn cells_are_recorded() {
    let source = "var m: [index2][int]int;
        proc main() {
            var r: index2;
            havoc m; havoc r;
            record 0, m[r][-5]; record 0, m[1][7];
            assert !(m[1][7] == -9 && m[0][-5] == 4 && m[1][-5] == 4);
        }";
    check(source, 32, &fails([4, -9]));
}

/// Random statements over maps, which use no key but 0, 1 and 2.
fn random_program(random: &mut fastrand::Rng) -> String {
    let mut source = "var a, b: [index2][KEY]u2; var c: [KEY]u2;
        proc main() { var r: index2; var i, j: KEY; var go: bool;
        havoc a; havoc b; havoc c; havoc r; havoc i; havoc j; assume i >= 0 && i <= 2 && j >= 0 && j <= 2;\n"
        .to_owned();
    for _ in 0..24 {
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let rows = ["a[r]", "a[0]", "b[r]", "b[1]", "c"];
        let (to, from, key) = (pick(&rows), pick(&rows), pick(&["i", "j", "0", "1"]));
        let cell = format!("{}[{}]", pick(&rows), pick(&["i", "j", "0", "2"]));
        let value = pick(&["0u2", "1u2", "c[i]"]);
        let stmt = match pick(&["write", "copy", "store", "fill", "equal", "whole", "same", "ask"])
        {
            "write" => format!("{to}[{key}] = {cell} + 1;"),
            "copy" => format!("{to} = {from};"),
            "store" => format!("{to} = {from}[{key} := {value}];"),
            "fill" => format!("{to} = fill<KEY>({value});"),
            "equal" => format!("assume {to} == {from}[{key} := {value}];"),
            "whole" => pick(&["a = b;", "havoc b;", "b = fill<index2>(c);"]).to_owned(),
            "same" => format!("assume a == b || {cell} == 3;"),
            _ => String::new(),
        };
        match pick(&["always", "always", "maybe"]) {
            "maybe" => writeln!(source, "havoc go; if go {{ {stmt} }}"),
            _ => writeln!(source, "{stmt}"),
        }
        .unwrap();
        writeln!(source, "assert {to}[{key}] {} {cell};", pick(&["==", "!=", "<="])).unwrap();
    }
    source + "}"
}

/// With one key to spare, a C array must do just what a table does.
#[test]
fn tables_agree_with_arrays() {
    let (mut held, mut failed) = (0, 0);
    for seed in 0..6 {
        let source = random_program(&mut fastrand::Rng::with_seed(seed));
        let verdicts = |key| {
            let code = Input::new(&source.replace("KEY", key)).emit(32).unwrap();
            check_compiles(&code);
            let stdout = cbmc(&code, &["--no-standard-checks"])?;
            let results = stdout.lines().filter(|line| line.contains("seqc: assertion"));
            Some(results.map(|line| line.ends_with("SUCCESS")).collect::<Vec<_>>())
        };
        let Some(expected) = verdicts("index4") else { return };
        assert_eq!(verdicts("int").unwrap(), expected, "{source}");
        held += expected.iter().filter(|&&holds| holds).count();
        failed += expected.iter().filter(|&&holds| !holds).count();
    }
    assert!(held > 20 && failed > 20, "{held} assertions held and {failed} failed");
}
