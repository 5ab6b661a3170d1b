//! The grammar, and the spellings that the parser and the printer share.

use std::iter;
use std::str::FromStr;

use pest::Parser;
use pest::error::{Error, ErrorVariant};
use strum::{IntoEnumIterator, VariantArray};

use crate::{BinOp, Claim, CutKind, FileId, Origin, Property, Span, Type, UnOp};

#[derive(pest_derive::Parser)]
#[grammar = "text/grammar.pest"]
struct Grammar;

pub(super) type Pair<'t> = pest::iterators::Pair<'t, Rule>;
pub(super) type Parsed<T> = Result<T, ParseError>;

/// Why a text is not a program, with the line at fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub(super) String);

impl ParseError {
    pub(super) fn at(pair: &Pair, message: &str) -> ParseError {
        let variant = ErrorVariant::<Rule>::CustomError { message: message.to_owned() };
        ParseError(Error::new_from_span(variant, pair.as_span()).to_string())
    }
}

/// Words that are not printed as names.
pub(super) const KEYWORDS: &str = "access assert assume atomic await barrier call cast else false fence fill \
    forall generated goto havoc if join lock loop named none nonzero per_task post record return self show store \
    true unlock var while within yield";

pub(super) const ORIGINS: [(Origin, &str); 2] =
    [(Origin::Generated, "generated"), (Origin::Named, "named")];

pub(super) const PREFIXES: [(UnOp, &str); 3] =
    [(UnOp::Not, "!"), (UnOp::Neg, "-"), (UnOp::BitNot, "~")];

/// From the loosest to the tightest. All but `==>` group to the left.
pub(super) const INFIXES: [&[(BinOp, &str)]; 10] = {
    use BinOp::*;
    [
        &[(Implies, "==>")],
        &[(Or, "||")],
        &[(And, "&&")],
        &[(Eq, "=="), (Ne, "!="), (Lt, "<"), (Le, "<="), (Gt, ">"), (Ge, ">=")],
        &[(BitOr, "|")],
        &[(BitXor, "^")],
        &[(BitAnd, "&")],
        &[(Shl, "<<"), (Shr, ">>")],
        &[(Add, "+"), (Sub, "-")],
        &[(Mul, "*"), (Div, "/"), (Rem, "%")],
    ]
};

const CUTS: [(Claim, &str); 4] = [
    (Claim::Uncut(CutKind::Loop), "within_loop_bound"),
    (Claim::Uncut(CutKind::Recursion), "within_recursion_bound"),
    (Claim::Uncut(CutKind::StoreBuffer), "within_store_buffer"),
    (Claim::Uncut(CutKind::Error), "no_unchecked_error"),
];

/// Every claim with its name, but for the cuts at what is not modelled, which are written as strings.
pub(super) fn claims() -> impl Iterator<Item = (Claim, String)> {
    let generic = Property::VARIANTS.iter().map(|&it| (Claim::Keeps(it), format!("keeps_{it}")));
    let plain = Claim::iter().map(|claim| (claim, claim.as_ref().to_owned()));
    plain.chain(CUTS.map(|(claim, name)| (claim, name.to_owned()))).chain(generic)
}

pub(super) fn spelling<T: PartialEq>(table: &[(T, &'static str)], item: T) -> Option<&'static str> {
    table.iter().find(|entry| entry.0 == item).map(|entry| entry.1)
}

pub(super) fn meaning<T: Copy>(table: &[(T, &str)], word: &str) -> Option<T> {
    table.iter().find(|entry| entry.1 == word).map(|entry| entry.0)
}

/// The children of a node, to be taken in order.
pub(super) struct Parts<'t>(pest::iterators::Pairs<'t, Rule>);

impl<'t> Parts<'t> {
    pub(super) fn of_program(text: &'t str) -> Parsed<Parts<'t>> {
        let parts = Grammar::parse(Rule::program, text);
        parts.map(Parts).map_err(|error| ParseError(error.to_string()))
    }

    pub(super) fn of(pair: &Pair<'t>) -> Parts<'t> {
        Parts(pair.clone().into_inner())
    }

    pub(super) fn required(&mut self) -> Pair<'t> {
        self.0.next().expect("the grammar requires this part")
    }

    pub(super) fn optional(&mut self, rule: Rule) -> Option<Pair<'t>> {
        self.0.peek().filter(|pair| pair.as_rule() == rule).and_then(|_| self.0.next())
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Parsed<T> {
        number(&self.required())
    }

    pub(super) fn optional_number<T: FromStr>(&mut self) -> Parsed<Option<T>> {
        self.optional(Rule::number).map(|digits| number(&digits)).transpose()
    }
}

impl<'t> Iterator for Parts<'t> {
    type Item = Pair<'t>;

    fn next(&mut self) -> Option<Pair<'t>> {
        self.0.next()
    }
}

pub(super) fn span(pair: &Pair) -> Span {
    let start = pair.as_span().start();
    Span::new(FileId(0), start..start + pair.as_str().trim_end().len())
}

fn number<T: FromStr>(pair: &Pair) -> Parsed<T> {
    pair.as_str().parse().map_err(|_| ParseError::at(pair, "this number is out of range"))
}

pub(super) fn quoted(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", text.replace('\n', "\\n").replace('\r', "\\r"))
}

pub(super) fn string(pair: &Pair) -> String {
    let mut chars = pair.as_str()[1..pair.as_str().len() - 1].chars();
    let next = || match chars.next()? {
        '\\' => match chars.next()? {
            'n' => Some('\n'),
            'r' => Some('\r'),
            other => Some(other),
        },
        plain => Some(plain),
    };
    iter::from_fn(next).collect()
}

pub(super) fn range(pair: &Pair) -> Parsed<(i128, i128)> {
    let mut parts = Parts::of(pair);
    Ok((parts.number()?, parts.number()?))
}

/// The span that `FILE:START..END` names.
pub(super) fn cited_span(pair: &Pair) -> Parsed<Span> {
    let mut parts = Parts::of(pair);
    Ok(Span { file: FileId(parts.number()?), start: parts.number()?, end: parts.number()? })
}

pub(super) fn ty(pair: &Pair) -> Parsed<Type> {
    let mut parts = Parts::of(pair);
    match parts.optional(Rule::ty) {
        Some(key) => Ok(Type::map(ty(&key)?, ty(&parts.required())?)),
        None => scalar_type(&parts.required()),
    }
}

pub(super) fn scalar_type(name: &Pair) -> Parsed<Type> {
    let word = name.as_str().trim_end_matches(|c: char| c.is_ascii_digit());
    let size = &name.as_str()[word.len()..];
    Ok(match (word, size.parse::<u32>()) {
        ("bool", _) if size.is_empty() => Type::Bool,
        ("int", _) if size.is_empty() => Type::Int,
        ("task", _) if size.is_empty() => Type::Task,
        ("index", Ok(size)) => Type::Index(size),
        ("i" | "u", Ok(width @ 1..=64)) => Type::Bits { width: width as u8, signed: word == "i" },
        _ => return Err(ParseError::at(name, "there is no such type")),
    })
}
