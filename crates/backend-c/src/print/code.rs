//! C expressions as documents, with the parentheses that C needs and those that `gcc -Wall` asks for.

use pretty::{Arena, DocAllocator, DocBuilder};

use crate::layout::Word;

pub const WIDTH: usize = 100;
pub const INDENT: isize = 2;

pub type Doc<'a> = DocBuilder<'a, Arena<'a>>;

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Choice,
    Or,
    And,
    /// Shifts too. C ranks some of these above comparisons, but they always get parentheses there.
    Bitwise,
    Comparison,
    /// Tighter than this in C, but `!a == b` draws a warning.
    Not,
    Sum,
    Product,
    Prefix,
    Atom,
}

pub struct Code<'a> {
    pub doc: Doc<'a>,
    binding: Binding,
}

impl<'a> Code<'a> {
    pub fn atom(doc: Doc<'a>) -> Self {
        Code { doc, binding: Binding::Atom }
    }

    pub fn literal(arena: &'a Arena<'a>, word: Word, value: i128) -> Self {
        Code { doc: arena.text(word.literal(value)), binding: Binding::Prefix }
    }

    /// The document, in parentheses unless it binds at least as tightly as `binding`.
    fn at_least(self, binding: Binding) -> Doc<'a> {
        if self.binding >= binding { self.doc } else { self.doc.parens() }
    }

    pub fn not(self) -> Self {
        Code { binding: Binding::Not, ..self.prefixed("!".to_owned()) }
    }

    pub fn cast(self, word: Word) -> Self {
        self.prefixed(format!("({word})"))
    }

    pub fn prefixed(self, prefix: String) -> Self {
        let doc = self.doc.0.text(prefix) + self.at_least(Binding::Prefix);
        Code { doc, binding: Binding::Prefix }
    }

    pub fn infix(self, op: &'static str, right: Self) -> Self {
        use Binding::*;
        let (binding, for_left, for_right) = match op {
            "||" if self.binding == Or => (Or, Or, Bitwise),
            "||" => (Or, Bitwise, Bitwise),
            "&&" => (And, And, And),
            "&" | "|" | "^" | "<<" | ">>" => (Bitwise, Prefix, Prefix),
            "+" | "-" => (Sum, Sum, Product),
            "*" | "/" | "%" => (Product, Product, Prefix),
            _ => (Comparison, Sum, Sum),
        };
        let arena = self.doc.0;
        let gap = if binding <= And { arena.line() } else { arena.space() };
        let rest = gap + op + " " + right.at_least(for_right);
        let rest = if binding <= And { rest.nest(2 * INDENT).group() } else { rest };
        Code { doc: self.at_least(for_left) + rest, binding }
    }

    pub fn choice(self, then: Self, otherwise: Self) -> Self {
        let gap = (self.doc.0.softline() + ": ").nest(2 * INDENT);
        let doc = self.at_least(Binding::Or) + " ? " + then.at_least(Binding::Or);
        Code { doc: doc + gap + otherwise.doc, binding: Binding::Choice }
    }

    /// `self`, then `opening`, the index and `]`.
    pub fn subscript(self, opening: &'static str, index: Self) -> Self {
        Code::atom(self.at_least(Binding::Atom) + opening + index.doc + "]")
    }
}

pub fn call<'a>(callee: Doc<'a>, args: impl IntoIterator<Item = Doc<'a>>) -> Code<'a> {
    let arena = callee.0;
    let mut args = args.into_iter();
    let later = |list, arg| list + "," + (arena.softline() + arg).nest(2 * INDENT);
    Code::atom(callee + args.next().map_or(arena.nil(), |first| args.fold(first, later)).parens())
}
