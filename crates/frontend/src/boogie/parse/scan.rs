//! What is done to the text before the grammar sees it.

use seqc_ir::{Diagnostic, FileId, Span};

use crate::limits::check_complexity;

/// `text` with spaces for its comments, which nest. Offsets stay the same.
///
/// Also refuses what the parser, or any later stage, would recurse too deeply on.
pub fn blank_comments(text: &str, file: FileId) -> Result<String, Diagnostic> {
    let mut code = text.as_bytes().to_vec();
    let (mut at, mut depth, mut operators) = (0, 0_usize, 0);
    while let Some(rest) = code.get_mut(at..).filter(|rest| !rest.is_empty()) {
        let here = Span::new(file, at..at + 1);
        match rest {
            [b'/', b'/' | b'*', ..] => {
                let unended = || Diagnostic::error("this comment never ends").at(here);
                let length = comment_length(rest).ok_or_else(unended)?;
                rest[..length].iter_mut().filter(|byte| **byte != b'\n').for_each(|it| *it = b' ');
            }
            [b'"', inside @ ..] => {
                let ends = |pair: &[u8]| pair[0] != b'\\' && pair[1] == b'"' || pair[1] == b'\n';
                let is_empty = inside.first() == Some(&b'"');
                at += if is_empty { 1 } else { 2 + inside.windows(2).position(ends).unwrap_or(0) };
            }
            [b'(' | b'[' | b'{', ..] => (depth, operators) = (depth + 1, operators + 1),
            [b')' | b']' | b'}', ..] => depth = depth.saturating_sub(1),
            [b';', ..] => {
                seqc_ir::checkpoint();
                operators = 0;
            }
            [b'i', b'f', ..] | [b'd', b'i', b'v', ..] | [b'm', b'o', b'd', ..] => operators += 1,
            [byte, ..] => operators += usize::from(b"!&|+-*/<=>".contains(byte)),
            [] => {}
        }
        if code.get(at) == Some(&b'}') && depth == 0 {
            operators = 0;
        }
        at += 1;
        check_complexity(depth, operators, here)?;
    }
    Ok(String::from_utf8(code).expect("only whole characters were blanked"))
}

fn comment_length(text: &[u8]) -> Option<usize> {
    if text.starts_with(b"//") {
        return Some(text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len()));
    }
    let (mut at, mut open) = (2, 1);
    while open > 0 {
        match text.get(at..at + 2)? {
            b"/*" => (at, open) = (at + 2, open + 1),
            b"*/" => (at, open) = (at + 2, open - 1),
            _ => at += 1,
        }
    }
    Some(at)
}
