//! Splits C text into tokens. It never fails, because it also reads text that the preprocessor skipped.

use seqc_ir::checkpoint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier or a keyword.
    Word,
    Number,
    Character,
    String,
    Punctuator,
    /// A whole line that starts with `#`.
    Directive,
    /// A stray character, or a literal or comment that is never closed.
    Invalid,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub kind: Kind,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut at, mut line_is_empty) = (0, true);
    std::iter::from_fn(move || {
        checkpoint();
        loop {
            let rest = &text[at..];
            let (kind, length) = match rest.as_bytes() {
                [] => return None,
                [b'\n', ..] => {
                    line_is_empty = true;
                    (None, 1)
                }
                [b' ' | b'\t' | 0x0b | 0x0c, ..] => (None, 1),
                [b'\\', b'\n', ..] => (None, 2),
                [b'/', b'/', ..] => (None, line_length(rest)),
                [b'/', b'*', ..] => match rest[2..].find("*/") {
                    Some(inside) => (None, inside + 4),
                    None => (Some(Kind::Invalid), rest.len()),
                },
                [b'#', ..] if line_is_empty => (Some(Kind::Directive), line_length(rest)),
                _ => {
                    let (kind, length) = token(rest);
                    (Some(kind), length)
                }
            };
            at += length;
            if let Some(kind) = kind {
                line_is_empty = false;
                return Some(Token { text: &rest[..length], start: at - length, kind });
            }
        }
    })
}

/// The length of the first line, with its continuations.
fn line_length(text: &str) -> usize {
    let mut breaks = text.match_indices('\n').map(|(at, _)| at);
    breaks.find(|&at| !text[..at].ends_with('\\')).unwrap_or(text.len())
}

fn token(text: &str) -> (Kind, usize) {
    let bytes = text.as_bytes();
    let punctuator = |length| (Kind::Punctuator, length);
    match bytes {
        [b'"' | b'\'', ..] => literal(bytes, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => literal(bytes, 1),
        [b'u', b'8', b'"' | b'\'', ..] => literal(bytes, 2),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        _ if continues_word(bytes) => {
            (Kind::Word, (0..bytes.len()).take_while(|&at| continues_word(&bytes[at..])).count())
        }
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => punctuator(3),
        [b'-', b'>', ..] => punctuator(2),
        [first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|'), second, ..] if first == second => {
            punctuator(2)
        }
        [first, b'=', ..] if b"+-*/%&|^<>=!".contains(first) => punctuator(2),
        [first, ..] if b"()[]{};:,.?~+-*/%&|^<>=!".contains(first) => punctuator(1),
        _ => (Kind::Invalid, 1),
    }
}

fn continues_word(bytes: &[u8]) -> bool {
    match bytes {
        [b'\\', b'u' | b'U', ..] | [b'_' | b'$' | 0x80.., ..] => true,
        _ => bytes[0].is_ascii_alphanumeric(),
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |pair: &&[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.' | b'_'] => true,
        _ => pair[1].is_ascii_alphanumeric(),
    };
    1 + bytes.windows(2).take_while(continues).count()
}

fn literal(bytes: &[u8], prefix: usize) -> (Kind, usize) {
    let (quote, mut at) = (bytes[prefix], prefix + 1);
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == quote {
            return (if quote == b'"' { Kind::String } else { Kind::Character }, at + 1);
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (Kind::Invalid, at.min(bytes.len()))
}

/// A literal with only the escapes that `lang-c` knows.
pub fn with_standard_escapes(literal: &str) -> String {
    let (mut plain, mut rest) = (String::new(), literal);
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut chars = escape.chars();
        let letter = chars.next().expect("a literal ends in a quote");
        rest = chars.as_str();
        match letter {
            '\n' => {}
            'e' | 'E' => plain.push_str("\\033"),
            'u' | 'U' => match universal_character(escape) {
                Some((named, after)) => {
                    plain.push(named);
                    rest = after;
                }
                None => plain.extend(['\\', letter]),
            },
            _ if "'\"?\\abfnrtvx01234567".contains(letter) => plain.extend(['\\', letter]),
            _ => plain.push(letter),
        }
    }
    plain + rest
}

/// The character that `uXXXX` or `UXXXXXXXX` at the start of `escape` names, and what follows it.
fn universal_character(escape: &str) -> Option<(char, &str)> {
    let (name, rest) = escape.split_at_checked(if escape.starts_with('u') { 5 } else { 9 })?;
    Some((char::from_u32(u32::from_str_radix(name.get(1..)?, 16).ok()?)?, rest))
}
