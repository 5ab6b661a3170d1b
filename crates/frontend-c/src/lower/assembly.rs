//! Inline assembly. Only single x86 instructions whose meaning needs no registers are modelled.

use itertools::Itertools;
use lang_c::ast::{AsmStatement, GnuAsmOperand};
use lang_c::span::Node;
use seqc_c_memory::Order;

use super::{Lowerer, Lvalue};
use crate::failure::{Result, unmodelled};
use crate::literals::Text;

/// What changes no value, as [`spelling`] gives it.
const IDLE: [&str; 7] = ["", "nop", "pause", "rep nop", "mfence", "lfence", "sfence"];

/// The widths in bytes that the suffix of a mnemonic stands for.
const SUFFIXES: [(&str, u64); 4] = [("b", 1), ("w", 2), ("l", 4), ("q", 8)];

type AsmOperands<'a> = &'a [Node<GnuAsmOperand>];

/// The words of a template, with one space between them.
fn spelling(template: &str) -> String {
    let words = template.split(|c: char| c.is_whitespace() || c == ';' || c == ',');
    words.filter(|word| !word.is_empty()).join(" ")
}

impl<'a> Lowerer<'a> {
    pub fn assembly(&mut self, it: &'a AsmStatement) -> Result<()> {
        let (template, outputs, inputs) = match it {
            AsmStatement::GnuBasic(template) => (template, &[][..], &[][..]),
            AsmStatement::GnuExtended(it) => (&it.template, &it.outputs[..], &it.inputs[..]),
        };
        let text = spelling(&Text::parse(&template.node, &self.target).to_string_lossy());
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
        let width = |stem: &str| {
            let suffix = mnemonic.strip_prefix(stem)?;
            SUFFIXES.iter().find(|(letter, _)| *letter == suffix).map(|(_, width)| *width)
        };
        match (outputs, inputs, operands) {
            _ if IDLE.contains(&text.as_str()) => {
                match mnemonic {
                    "mfence" => self.fence(Order::SeqCst),
                    "sfence" => self.fence(Order::Release),
                    _ => {}
                }
                self.pass_operands(outputs, inputs)
            }
            ([to], [from], "%1 %0") | ([], [from, to], "%0 %1") if width("mov").is_some() => {
                // A register that is only an input is not written back.
                if outputs.is_empty() && self.constraint(to) != "m" {
                    return unmodelled("inline assembly");
                }
                let to = self.sized_operand(to, width("mov"))?;
                let from = self.sized_operand(from, width("mov"))?;
                self.read(&from).and_then(|value| self.write(&to, value)).map(drop)
            }
            // A device may answer anything, and what it is told changes no memory.
            ([data], [port], "%w1 %b0" | "%w1 %w0" | "%w1 %0") if width("in").is_some() => {
                let data = self.sized_operand(data, width("in"))?;
                self.value(&port.node.variable_name)?;
                let answer = self.arbitrary(&data.ty);
                self.write(&data, answer).map(drop)
            }
            ([], [_, _], "%b0 %w1" | "%w0 %w1" | "%0 %w1") if width("out").is_some() => {
                inputs.iter().try_for_each(|input| self.value(&input.node.variable_name).map(drop))
            }
            _ => unmodelled("inline assembly"),
        }
    }

    /// Where no instruction writes it, an output is the input that is tied to it, if any.
    fn pass_operands(&mut self, outputs: AsmOperands<'a>, inputs: AsmOperands<'a>) -> Result<()> {
        let outputs: Vec<_> =
            outputs.iter().map(|it| self.lvalue(&it.node.variable_name)).try_collect()?;
        for input in inputs {
            let source = self.lvalue(&input.node.variable_name)?;
            let tied = self.constraint(input).parse().ok();
            if let Some(output) = tied.and_then(|tied: usize| outputs.get(tied)) {
                self.read(&source).and_then(|value| self.write(output, value))?;
            }
        }
        Ok(())
    }

    fn constraint(&self, operand: &Node<GnuAsmOperand>) -> String {
        Text::parse(&operand.node.constraints.node, &self.target).to_string_lossy()
    }

    /// An integer or pointer that the instruction takes whole.
    fn sized_operand(&mut self, it: &'a Node<GnuAsmOperand>, width: Option<u64>) -> Result<Lvalue> {
        let operand = self.lvalue(&it.node.variable_name)?;
        let ty = &operand.ty;
        if ty.is_word() && !ty.is_bool() && self.target.size(ty).ok() == width {
            Ok(operand)
        } else {
            unmodelled("inline assembly")
        }
    }
}
