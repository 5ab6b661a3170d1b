//! The keywords of GNU C, by the part that they play.

use crate::lex::{Kind, Token};

pub fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute")
}

pub fn is_asm(word: &str) -> bool {
    matches!(word, "asm" | "__asm" | "__asm__")
}

pub fn is_inline(word: &str) -> bool {
    matches!(word, "inline" | "__inline" | "__inline__")
}

pub fn is_typeof(word: &str) -> bool {
    matches!(word, "typeof" | "__typeof" | "__typeof__")
}

pub fn is_alignof(word: &str) -> bool {
    matches!(word, "_Alignof" | "__alignof" | "__alignof__")
}

pub fn is_tag(word: &str) -> bool {
    matches!(word, "struct" | "union" | "enum")
}

/// Whether the word is a storage class, a qualifier or a function specifier.
#[rustfmt::skip]
pub fn is_modifier(word: &str) -> bool {
    is_inline(word) || matches!(word,
        "typedef" | "extern" | "static" | "auto" | "register" | "_Thread_local" | "__thread" | "_Noreturn"
        | "const" | "__const" | "__const__" | "volatile" | "__volatile" | "__volatile__"
        | "restrict" | "__restrict" | "__restrict__" | "_Atomic")
}

/// Whether only a declaration or a type can start with the word.
#[rustfmt::skip]
pub fn starts_declaration(word: &str) -> bool {
    is_modifier(word) || is_tag(word) || is_typeof(word) || word.starts_with("_Float") || matches!(word,
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "_Bool" | "_Complex" | "__complex__"
        | "signed" | "__signed" | "__signed__" | "unsigned" | "_Alignas" | "_Static_assert" | "__auto_type"
        | "__int128" | "__int128_t" | "__uint128_t" | "__float80" | "__float128" | "__fp16" | "__bf16"
        | "__builtin_va_list")
}

/// Whether the word starts a statement that holds another.
pub fn nests_statement(word: &str) -> bool {
    matches!(word, "if" | "else" | "while" | "do" | "for" | "switch")
}

/// Whether the token is a word but no keyword.
#[rustfmt::skip]
pub fn is_name(token: &Token) -> bool {
    let word = token.text;
    token.kind == Kind::Word
        && !(starts_declaration(word) || nests_statement(word))
        && !(is_attribute(word) || is_asm(word) || is_alignof(word))
        && !matches!(word,
            "case" | "default" | "goto" | "break" | "continue" | "return" | "sizeof" | "_Generic"
            | "__extension__" | "__label__")
}
