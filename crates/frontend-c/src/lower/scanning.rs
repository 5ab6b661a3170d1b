//! Expands a literal format of `scanf` into a call of a model for each piece.
//!
//! Each model takes the text and a position in it, and gives the next position, or a negative one once the scan has
//! failed. Without a text, the input is a stream, which may hold anything.

use seqc_ir::{BinOp, fold};

use super::formatting::{Arguments, int};
use super::{Lowerer, Value};
use crate::failure::{Result, unmodelled};
use crate::formats::{self, Amount, Directive, Grammar, Piece};
use crate::types::{CType, Int};

impl<'a> Lowerer<'a> {
    /// Gives how many items are assigned, or `EOF`.
    pub fn scan(&mut self, text: &Value, format: &[u8], list: &Value) -> Result<Value> {
        let mut arguments = Arguments { list, next: 0 };
        let (mut position, mut assigned) = (int(0), fold::number(0, &Int::INT.ir()));
        for piece in formats::parse(format, Grammar::Scan) {
            let (model, rest) = match &piece {
                Piece::Byte(byte) => ("__seqc_scan_byte", vec![int(*byte)]),
                Piece::Directive(it) => self.scanner(it, &mut arguments)?,
            };
            position = self.call_named(model, [vec![text.clone(), position], rest].concat())?;
            if let Piece::Directive(it) = piece
                && !it.is_suppressed
                && !b"n%".contains(&it.conversion)
            {
                let matched = fold::with(BinOp::Ge, &self.word(&position)?, 0);
                let sum = fold::binary(BinOp::Add, &assigned, &fold::cast(&matched, assigned.ty()));
                assigned = self.snapshot("assigned", sum);
            }
        }
        self.call_named("__seqc_scan_result", vec![position, Value::int(assigned, Int::INT)])
    }

    /// The model of a directive, and its arguments after the text and the position.
    fn scanner(&mut self, it: &Directive, from: &mut Arguments) -> Result<(&'a str, Vec<Value>)> {
        let bits = int(self.modified_integer(it.modifier).bits);
        let set = it.set.map(|word| Value::number(word, Int::LONG_LONG.with_sign(false)));
        let (model, rest) = match (it.conversion, it.modifier) {
            (b'%', "") => return Ok(("__seqc_scan_percent", Vec::new())),
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', _) => ("__seqc_scan_integer", vec![bits]),
            (b'n', _) => ("__seqc_scan_count", vec![bits]),
            (b'c' | b's' | b'[', "") => ("__seqc_scan_text", set.to_vec()),
            (b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G', "" | "l") => {
                ("__seqc_scan_float", vec![int(if it.modifier.is_empty() { 4 } else { 8 })])
            }
            (conversion, modifier) => {
                return unmodelled(format!("`%{modifier}{}`", conversion.escape_ascii()));
            }
        };
        let target = if it.is_suppressed {
            int(0)
        } else {
            let index = from.take(it.position);
            self.variable_argument(from.list, index, &CType::void().pointer())?
        };
        let width = if let Some(Amount::Fixed(width)) = it.width { width } else { 0 };
        let stores = Value::flag((!it.is_suppressed).into());
        Ok((model, [vec![int(it.conversion), int(width), stores, target], rest].concat()))
    }
}
