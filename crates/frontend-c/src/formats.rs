//! The syntax of the formats of `printf`, `scanf` and `strftime`.

use crate::literals::Text;

/// In the order of their bits, which the models share.
const FLAGS: &[u8] = b"-+ #0'";

/// The three languages. They differ in what may stand between `%` and the conversion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grammar {
    Print,
    Scan,
    Time,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Piece {
    Byte(u8),
    Directive(Directive),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Directive {
    /// Of its argument, from 0, if it says so with `$`.
    pub position: Option<usize>,
    pub flags: u32,
    /// Whether what `scanf` matches is dropped.
    pub is_suppressed: bool,
    pub width: Option<Amount>,
    pub precision: Option<Amount>,
    /// `hh`, `l` and so on.
    pub modifier: &'static str,
    /// 0 if the format ends first.
    pub conversion: u8,
    /// The bytes that `[` matches, as the bits of four words.
    pub set: [u64; 4],
}

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amount {
    Fixed(u32),
    /// `*`, or `*2$` with a position.
    Argument(Option<usize>),
}

/// What a function of the library sees of a literal: its bytes up to the first zero.
pub fn bytes(text: &Text) -> Vec<u8> {
    let width = usize::from(text.element.bits / 8);
    let all = text.units.iter().flat_map(|unit| unit.to_le_bytes().into_iter().take(width));
    all.take_while(|&byte| byte != 0).collect()
}

pub fn parse(format: &[u8], grammar: Grammar) -> Vec<Piece> {
    let (mut rest, mut pieces) = (Rest(format), Vec::new());
    while let Some(byte) = rest.next() {
        pieces.push(match byte {
            b'%' if grammar == Grammar::Scan || !rest.eat("%") => {
                Piece::Directive(rest.directive(grammar))
            }
            _ => Piece::Byte(byte),
        });
    }
    pieces
}

/// What is left of a format.
struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    fn directive(&mut self, grammar: Grammar) -> Directive {
        let mut it = Directive::default();
        if grammar != Grammar::Time {
            it.position = self.position();
            it.is_suppressed = grammar == Grammar::Scan && self.eat("*");
            while let Some(bit) = FLAGS.iter().position(|flag| self.0.first() == Some(flag)) {
                it.flags |= 1 << bit;
                self.next();
            }
            it.width = self.amount();
            it.precision = self.eat(".").then(|| self.amount().unwrap_or(Amount::Fixed(0)));
            let modifiers = ["hh", "h", "ll", "l", "q", "L", "j", "z", "Z", "t"];
            it.modifier = modifiers.into_iter().find(|word| self.eat(word)).unwrap_or("");
        }
        it.conversion = self.next().unwrap_or(0);
        if (grammar, it.conversion) == (Grammar::Scan, b'[') {
            it.set = self.set();
        }
        it
    }

    fn set(&mut self) -> [u64; 4] {
        let (is_inverted, mut set) = (self.eat("^"), [0; 4]);
        while let Some(low) = self.next() {
            let is_range = matches!(self.0, [b'-', high, ..] if *high != b']' && *high >= low);
            let high = if is_range && self.eat("-") { self.next().unwrap_or(low) } else { low };
            (low..=high).for_each(|byte| set[usize::from(byte / 64)] |= 1 << (byte % 64));
            if self.eat("]") {
                break;
            }
        }
        set.map(|word: u64| if is_inverted { !word } else { word })
    }

    fn amount(&mut self) -> Option<Amount> {
        if self.eat("*") {
            Some(Amount::Argument(self.position()))
        } else {
            self.number().map(Amount::Fixed)
        }
    }

    fn position(&mut self) -> Option<usize> {
        let mut ahead = Rest(self.0);
        let position = ahead.number().filter(|_| ahead.eat("$"))?.checked_sub(1)?;
        self.0 = ahead.0;
        Some(position as usize)
    }

    fn number(&mut self) -> Option<u32> {
        let (digits, rest) =
            self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.0 = rest;
        str::from_utf8(digits).ok()?.parse().ok()
    }

    fn eat(&mut self, word: &str) -> bool {
        self.0.strip_prefix(word.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    fn next(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }
}
