//! Parses the text of an `asm` statement, in AT&T syntax.

use itertools::Itertools;

use super::instructions::{Operation, decode};

pub struct Instruction {
    pub operation: Operation,
    pub is_locked: bool,
    /// In bytes, if the mnemonic says.
    pub size: Option<u64>,
    /// The destination is the last.
    pub arguments: Vec<Argument>,
}

#[derive(PartialEq, Eq)]
pub enum Argument {
    Immediate(i128),
    /// So many of its low bytes.
    Register(Register, u64),
    /// An operand of the statement, with the size that a modifier asks for.
    Operand(usize, Option<u64>),
    /// `displacement(base)`.
    Indirect(i64, Box<Argument>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Register {
    A,
    B,
    C,
    D,
    Source,
    Destination,
    Stack,
    /// `r8` to `r15`.
    Numbered(u8),
    /// The one that the compiler picks for this operand.
    Allocated(usize),
}

/// The names of each register's low 1, 2, 4 and 8 bytes.
const REGISTERS: [(Register, [&str; 4]); 7] = [
    (Register::A, ["al", "ax", "eax", "rax"]),
    (Register::B, ["bl", "bx", "ebx", "rbx"]),
    (Register::C, ["cl", "cx", "ecx", "rcx"]),
    (Register::D, ["dl", "dx", "edx", "rdx"]),
    (Register::Source, ["sil", "si", "esi", "rsi"]),
    (Register::Destination, ["dil", "di", "edi", "rdi"]),
    (Register::Stack, ["spl", "sp", "esp", "rsp"]),
];

/// The name of each operand, if it has one.
pub type Names<'a> = &'a [Option<&'a str>];

/// Gives nothing unless all of it is understood.
pub fn parse(template: &str, names: Names) -> Option<Vec<Instruction>> {
    let text = in_first_dialect(template);
    let lines = text.lines().flat_map(|line| line.split('#').take(1));
    let mut statements = lines.flat_map(|line| line.split(';')).map(without_label);
    let (mut code, mut is_locked) = (Vec::new(), false);
    while let Some(mut statement) = statements.next() {
        // Linux lists its `lock` prefixes there.
        if statement.starts_with(".pushsection .smp_locks") {
            statements.find(|it| *it == ".popsection")?;
            continue;
        }
        if let ("lock", rest) = first_word(statement) {
            (is_locked, statement) = (true, rest);
        }
        match first_word(statement) {
            ("", _) => {}
            // These are `pause`, for old assemblers.
            (".byte", "0xf3, 0x90" | "0xf3,0x90") | ("rep", "nop") => {}
            ("rep", "") => _ = statements.find(|it| !it.is_empty()).filter(|it| *it == "nop")?,
            (mnemonic, arguments) => {
                code.push(instruction(std::mem::take(&mut is_locked), mnemonic, arguments, names)?)
            }
        }
    }
    (!is_locked).then_some(code)
}

/// The position of the operand that is written `2` or `[name]`.
pub fn operand_index(text: &str, names: Names) -> Option<usize> {
    match text.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(name) => names.iter().position(|it| *it == Some(name)),
        None => text.parse().ok().filter(|&index| index < names.len()),
    }
}

/// Of each `{att|intel}`, keeps the first.
fn in_first_dialect(template: &str) -> String {
    let mut is_skipping = false;
    let is_kept = |char: &char| {
        is_skipping = *char == '|' || (is_skipping && *char != '}');
        !is_skipping && !matches!(char, '{' | '}')
    };
    template.chars().filter(is_kept).collect()
}

/// No jump is modelled, so a local label means nothing.
fn without_label(statement: &str) -> &str {
    match statement.split_once(':') {
        Some((label, rest)) if label.trim().parse::<u32>().is_ok() => rest.trim(),
        _ => statement.trim(),
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

fn instruction(is_locked: bool, mnemonic: &str, list: &str, names: Names) -> Option<Instruction> {
    // `%z0` is the suffix for the type of an operand.
    let mnemonic = mnemonic.split_once("%z").map_or(mnemonic, |(stem, _)| stem);
    let (operation, size) = decode(&mnemonic.to_ascii_lowercase())?;
    let arguments = match operation {
        Operation::Hint => Vec::new(),
        _ if list.is_empty() => Vec::new(),
        _ => list.split(',').map(|it| argument(it.trim(), names).ok_or(())).try_collect().ok()?,
    };
    Some(Instruction { operation, is_locked, size, arguments })
}

fn argument(text: &str, names: Names) -> Option<Argument> {
    if let Some(digits) = text.strip_prefix('$') {
        return number(digits).map(Argument::Immediate);
    }
    if let Some((displacement, base)) = text.strip_suffix(')').and_then(|it| it.split_once('(')) {
        let displacement = if displacement.is_empty() { 0 } else { number(displacement)? };
        let base = Box::new(argument(base.trim(), names)?);
        return Some(Argument::Indirect(displacement.try_into().ok()?, base));
    }
    let name = text.strip_prefix('%')?;
    register(name.strip_prefix('%').unwrap_or(name)).or_else(|| {
        let modifier = name.chars().next().and_then(|letter| "bwkq".find(letter));
        let index = operand_index(&name[usize::from(modifier.is_some())..], names)?;
        Some(Argument::Operand(index, modifier.map(|log| 1 << log)))
    })
}

fn register(name: &str) -> Option<Argument> {
    let sized = |register, names: [&str; 4], name| {
        Some(Argument::Register(register, 1 << names.iter().position(|it| *it == name)?))
    };
    REGISTERS.into_iter().find_map(|(register, names)| sized(register, names, name)).or_else(|| {
        let digits = name.trim_end_matches(['b', 'w', 'd']);
        let register = Register::Numbered(digits.strip_prefix('r')?.parse().ok()?);
        sized(register, ["b", "w", "d", ""], &name[digits.len()..])
    })
}

fn number(text: &str) -> Option<i128> {
    match (text.strip_prefix('-'), text.strip_prefix("0x")) {
        (Some(magnitude), _) => number(magnitude).map(|it| -it),
        (_, Some(digits)) => i128::from_str_radix(digits, 16).ok(),
        _ => i128::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    }
}
