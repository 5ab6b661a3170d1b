//! Identifiers with characters that the parser refuses, such as `$`. It is given their bytes in hexadecimal.

use std::borrow::Cow;

use internment::Intern;
use lang_c::ast::{Identifier, StringLiteral};
use lang_c::span::Node;

use crate::lex::with_standard_escapes;

const ENCODED: &str = "__seqc_name_";

pub fn encode(word: &str) -> Cow<'_, str> {
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return word.into();
    }
    let hex: String =
        with_standard_escapes(word).bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("{ENCODED}{hex}").into()
}

fn decode(name: &str) -> Option<String> {
    let hex = name.strip_prefix(ENCODED)?;
    let bytes =
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
    String::from_utf8(bytes.collect::<Option<_>>()?).ok()
}

/// An identifier in the tree, or a string that stands for one.
pub trait Named {
    /// As the program spells it.
    fn name(&self) -> &str;
}

impl Named for Node<Identifier> {
    fn name(&self) -> &str {
        decode(&self.node.name).map_or(&self.node.name, |name| Intern::<str>::from(&*name).as_ref())
    }
}

impl Named for Node<StringLiteral> {
    fn name(&self) -> &str {
        let name: String = self.node.iter().map(|part| part.trim_matches('"')).collect();
        Intern::<str>::from(&*decode(&name).unwrap_or(name)).as_ref()
    }
}
