//! Every operator on edge values, against the IR's own arithmetic.

use std::fmt::Write;
use std::ops::RangeInclusive;

use seqc_ir::BinOp::{self, *};
use seqc_ir::{Outcome, Type, UnOp};

use crate::tools::{check, check_holds, fails};

const ARITHMETIC: [(BinOp, &str); 5] = [(Add, "+"), (Sub, "-"), (Mul, "*"), (Div, "/"), (Rem, "%")];
const BITWISE: [(BinOp, &str); 5] =
    [(BitAnd, "&"), (BitOr, "|"), (BitXor, "^"), (Shl, "<<"), (Shr, ">>")];
const COMPARISONS: [(BinOp, &str); 6] =
    [(Eq, "=="), (Ne, "!="), (Lt, "<"), (Le, "<="), (Gt, ">"), (Ge, ">=")];

fn fixed_width_types() -> impl Iterator<Item = Type> {
    let widths = [1, 5, 8, 16, 17, 32, 33, 64];
    widths.into_iter().flat_map(|width| [true, false].map(|signed| Type::Bits { width, signed }))
}

fn edges(range: &RangeInclusive<i128>, width: u8) -> Vec<i128> {
    let width = i128::from(width);
    let mut values = vec![*range.start(), -7, -1, 0, width - 1, width, *range.end()];
    values.retain(|value| range.contains(value));
    values.sort_unstable();
    values.dedup();
    values
}

#[test]
fn fixed_width_operators() {
    for ty in fixed_width_types() {
        let Type::Bits { width, .. } = ty else { unreachable!() };
        let values = edges(&ty.range().unwrap(), width);
        let operators = || ARITHMETIC.iter().chain(&BITWISE).chain(&COMPARISONS);
        let mut source = format!("proc all(a: {ty}, b: {ty}) {{ record 0, -a; record 0, ~a;\n");
        operators().for_each(|(_, op)| writeln!(source, "record 0, a {op} b;").unwrap());
        source += "}\nproc main() {\n";
        let mut expected = Vec::new();
        for &a in &values {
            for &b in &values {
                writeln!(source, "call all({a}, {b});").unwrap();
                expected.extend([UnOp::Neg, UnOp::BitNot].map(|op| op.apply(&ty, a).unwrap()));
                expected.extend(operators().map(|(op, _)| op.apply(&ty, a, b).unwrap()));
                // Constants take another way through the back end.
                for (op, symbol) in ARITHMETIC.iter().chain(&BITWISE) {
                    writeln!(source, "record 0, {a}{ty} {symbol} {b}{ty};").unwrap();
                    expected.push(op.apply(&ty, a, b).unwrap());
                }
            }
        }
        check(&(source + "assert false; }"), 32, &fails(expected));
    }
}

#[test]
fn casts() {
    let (mut source, mut expected) = ("proc main() {\n".to_owned(), Vec::new());
    for from in fixed_width_types() {
        let range = from.range().unwrap();
        for to in fixed_width_types() {
            for value in [*range.start(), *range.end() / 3, *range.end()] {
                writeln!(source, "record 0, cast<{to}>({value}{from});").unwrap();
                expected.push(to.wrap(value));
            }
        }
    }
    check(&(source + "assert false; }"), 32, &fails(expected));
}

#[test]
fn int_is_exact_or_cut() {
    for bits in [2, 8, 16, 20, 32, 64] {
        let range = Type::Bits { width: bits, signed: true }.range().unwrap();
        let values = edges(&range, 3);
        let start = "proc main() { var a, b: int; var go: bool;\n";
        let (mut exact, mut cut, mut expected) = (start.to_owned(), start.to_owned(), Vec::new());
        for (op, symbol) in ARITHMETIC {
            for (a, b) in values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))) {
                let stmts = format!("a = {a}; b = {b}; record 0, a {symbol} b;");
                let result = op.apply(&Type::Int, a, b).unwrap();
                if range.contains(&result) {
                    writeln!(exact, "{stmts}").unwrap();
                    expected.push(result);
                } else {
                    writeln!(cut, "havoc go; if go {{ {stmts} assert false; }}").unwrap();
                }
            }
        }
        writeln!(cut, "havoc go; if go {{ a = {}; a = -a; assert false; }}", range.start())
            .unwrap();
        writeln!(cut, "havoc go; if go {{ a = {}; assert false; }}", range.end() + 1).unwrap();
        check(&(exact + "assert false; }"), bits, &fails(expected));
        check_holds(&(cut + "// end\n}"), bits);
    }
}

#[test]
fn no_operand_is_undefined_in_c() {
    for ty in ["int", "i5", "u16", "i32", "i64", "u64"] {
        let bitwise = if ty == "int" { &[][..] } else { &BITWISE };
        let mut source = format!("proc main() {{ var a, b, c: {ty};\n");
        for (_, op) in ARITHMETIC.iter().chain(bitwise) {
            writeln!(source, "havoc a; havoc b; c = a {op} b; c = -a;").unwrap();
        }
        check(&(source + "}"), 32, &Outcome::Holds);
    }
}

#[test]
fn only_what_is_evaluated_cuts() {
    let source = "proc main() {
        var x, y: int;
        x = 127;
        record 0, x < 0 && x + 1 > 0;
        record 0, x > 0 || (x + 1) * 2 > 0;
        record 0, x < 0 ==> 1000 > (x + x) + x;
        record 0, x > 0 ? (x - 1) - 1 : (x + 1) - 1;
        while x < 0 && (x + 1) + 1 > 0 proven 0 { }
        assert false;
    }";
    check(source, 8, &fails([0, 1, 1, 125]));
    for cut in [
        "(x + 1) - 1 == x",
        "m[0 := x + 1][1] == 0",
        "fill<int>(0)[1000] == 0",
        "t[x * 2] / 0 == 0",
    ] {
        let source = format!(
            "var m: [int]int; var t: [int]u8;
             proc main() {{ var x: int; havoc m; havoc t; x = 127; record 0, x > 0 && {cut}; assert false; }}"
        );
        check(&source, 8, &Outcome::Holds);
    }
}

#[test]
fn arbitrary_values_fill_their_type_and_no_more() {
    let source = "proc main() {
        var x, y, z: int; var i: index5; var one: index1; var wide: index70000; var s: i3; var u: u3;
        var a, b: bool; var go: bool;
        havoc x; havoc y in -3..=1000; havoc i; havoc one; havoc wide; havoc s; havoc u; havoc a; havoc b;
        assert x >= -16 && x <= 15 && y >= -3 && y <= 15 && i <= 4 && one == 0 && wide <= 69999;
        assert s >= -4 && s <= 3 && u <= 7 && (a && b ==> a == b);
        havoc go;
        if go { havoc z in 16..=20; assert false; }
        assume x == -16 && y == 15 && i == 4 && wide == 69999 && s == -4 && u == 7;
        // end
    }";
    check_holds(source, 5);
}

#[test]
fn an_index_ignores_int_bits() {
    let source = "proc main() { var i: index300; i = 255; record 0, i + 40 - 1; assert false; }";
    check(source, 2, &fails([294]));
}
