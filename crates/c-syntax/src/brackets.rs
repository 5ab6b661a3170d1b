//! Pairs brackets, and refuses nesting that would overflow the stack or make the parser backtrack for ever.

use seqc_ir::checkpoint;

use crate::errors::SyntaxError;
use crate::keywords;
use crate::lex::{Kind, Token};

const MAX_BRACKETS: usize = 256;
/// Operators or statements, each inside the one before it.
const MAX_CHAIN: usize = 10_000;
/// Each type inside an expression inside a type can double the parser's work.
const MAX_TYPES: usize = 12;

/// Tokens whose brackets match.
pub struct Code<'a> {
    pub tokens: &'a [Token<'a>],
    partners: Vec<usize>,
}

impl<'a> Code<'a> {
    pub fn new(tokens: &'a [Token<'a>]) -> Result<Code<'a>, SyntaxError> {
        let code = Code { tokens, partners: partners(tokens) };
        code.check()?;
        Ok(code)
    }

    /// A token's text, which is empty beyond either end.
    pub fn at(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.at(index.wrapping_sub(1))
    }

    pub fn is_name(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(keywords::is_name)
    }

    pub fn is_punctuator(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.kind == Kind::Punctuator)
    }

    /// The other bracket of a pair; any other token is its own partner.
    pub fn partner(&self, index: usize) -> usize {
        self.partners.get(index).copied().unwrap_or(index)
    }

    /// The tokens of a range, stepping over what is in brackets and over the closing ones.
    pub fn outermost(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.partner(at).max(at) + 1))
            .take_while(move |&at| at < range.end)
    }

    /// The token after the attribute that starts at `index`, if one does.
    pub fn after_attribute(&self, index: usize) -> Option<usize> {
        match (self.at(index), self.at(index + 1), self.at(index + 2)) {
            ("[", "[", _) => Some(self.partner(index) + 1),
            (word, "(", "(") if keywords::is_attribute(word) => Some(self.partner(index + 1) + 1),
            _ => None,
        }
    }

    pub fn skip_attributes(&self, mut index: usize) -> usize {
        while let Some(after) = self.after_attribute(index) {
            index = after;
        }
        index
    }

    /// The brace that opens the definition of the struct, union or enum whose keyword is at `index`.
    pub fn tag_body(&self, index: usize) -> Option<usize> {
        let tag = self.skip_attributes(index + 1);
        Some(tag + usize::from(self.is_name(tag))).filter(|&brace| self.at(brace) == "{")
    }

    fn check(&self) -> Result<(), SyntaxError> {
        let (mut outer, mut level) = (Vec::<Level>::new(), Level::default());
        for (index, token) in self.tokens.iter().enumerate() {
            checkpoint();
            let text = token.text;
            match text {
                "(" | "[" | "{" => {
                    let is_block = text == "{" && self.before(index) == "(";
                    let in_parentheses = level.opener.is_some_and(|opener| self.at(opener) == "(");
                    let may_hold_type = (text != "(" && !is_block)
                        || matches!(self.before(index), "aligned" | "__aligned__" | "vector_size");
                    level.operators += 1;
                    let types = level.types + usize::from(in_parentheses && may_hold_type);
                    let (opener, base) = (Some(index), level.chain());
                    let inner = Level { opener, base, types, ..Level::default() };
                    outer.push(std::mem::replace(&mut level, inner));
                }
                ")" | "]" | "}" => match level.opener {
                    Some(opener) if self.partner(opener) == index => {
                        level = outer.pop().expect("an open bracket has a level around it");
                    }
                    Some(opener) if text == "}" || self.at(opener) != "{" => {
                        return Err(self.unclosed(opener));
                    }
                    _ => {
                        let message = format!("this `{text}` closes nothing");
                        return Err(SyntaxError::new(index, message));
                    }
                },
                "," => level.operators = 0,
                "?" | ":" => level.statements += 1,
                _ if keywords::nests_statement(text) && self.before(index) != "else" => {
                    level.statements += 1;
                }
                _ if token.kind == Kind::Punctuator || text == "sizeof" => level.operators += 1,
                _ => {}
            }
            let ends_block = text == "}" && self.at(index + 1).starts_with(char::is_alphabetic);
            if text == ";" || ends_block {
                level.operators = 0;
                if self.at(index + 1) != "else" {
                    level.statements = 0;
                }
            }
            if outer.len() > MAX_BRACKETS || level.chain() > MAX_CHAIN || level.types > MAX_TYPES {
                let error = SyntaxError::new(index, "this is nested too deeply");
                return Err(error.help("move a part of it to a variable or a function"));
            }
        }
        level.opener.map_or(Ok(()), |opener| Err(self.unclosed(opener)))
    }

    fn unclosed(&self, opener: usize) -> SyntaxError {
        SyntaxError::new(opener, format!("this `{}` is never closed", self.at(opener)))
    }
}

/// The inside of one pair of brackets, with upper bounds on how deep the tree is there.
#[derive(Default)]
struct Level {
    opener: Option<usize>,
    base: usize,
    statements: usize,
    operators: usize,
    types: usize,
}

impl Level {
    fn chain(&self) -> usize {
        self.base + self.statements + self.operators
    }
}

/// For each bracket the one that matches it. Other tokens, and brackets with no match, have themselves.
pub fn partners(tokens: &[Token]) -> Vec<usize> {
    let (mut partners, mut open): (Vec<_>, Vec<usize>) = ((0..tokens.len()).collect(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        checkpoint();
        let opener = match token.text {
            "(" | "[" | "{" => {
                open.push(index);
                continue;
            }
            ")" => "(",
            "]" => "[",
            "}" => "{",
            _ => continue,
        };
        if let Some(first) = open.pop_if(|first| tokens[*first].text == opener) {
            partners.swap(first, index);
        }
    }
    partners
}
