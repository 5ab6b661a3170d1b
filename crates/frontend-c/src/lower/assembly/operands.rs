//! Puts the operands of an `asm` statement where their constraints say, and takes the outputs from there.

use itertools::Itertools;
use lang_c::ast::GnuAsmOperand;
use lang_c::span::Node;
use seqc_ir::{BinOp, Expr, fold};

use super::alu::Condition;
use super::machine::{Contents, Machine, Place, word_type};
use super::template::{Names, Register, operand_index};
use super::unknown;
use crate::failure::Result;
use crate::literals::Text;
use crate::lower::{Location, Lvalue, Value};
use crate::types::CType;

/// The constraints that name one register.
const FIXED: [(char, Register); 6] = [
    ('a', Register::A),
    ('b', Register::B),
    ('c', Register::C),
    ('d', Register::D),
    ('S', Register::Source),
    ('D', Register::Destination),
];

/// Where a constraint puts its operand.
#[derive(Clone, Copy)]
pub enum Home {
    Memory,
    Register(Register),
    /// The low half in `a`, and the high one in `d`.
    Pair,
    Flag(Condition),
}

impl<'a> Machine<'_, 'a> {
    /// Evaluates the operands, and gives the outputs.
    pub fn bind_operands(
        &mut self,
        outputs: &'a [Node<GnuAsmOperand>],
        inputs: &'a [Node<GnuAsmOperand>],
        names: Names,
    ) -> Result<Vec<(Lvalue, Home)>> {
        let mut bound: Vec<(Lvalue, Home)> = Vec::new();
        for (index, Node { node: it, .. }) in outputs.iter().chain(inputs).enumerate() {
            let written = Text::parse(&it.constraints.node, &self.lowerer.target).to_string_lossy();
            let first = written.split(',').next().unwrap_or_default();
            let constraint = first.trim_start_matches(['=', '+', '&', '%']);
            let operand = self.lowerer.lvalue(&it.variable_name)?;
            let home = match operand_index(constraint, names).and_then(|tied| bound.get(tied)) {
                Some((_, home)) => *home,
                None => self.home(constraint, index, &operand.ty)?,
            };
            let is_read = index >= outputs.len() || first.contains('+');
            let place = self.bind(&operand, home, is_read, constraint)?;
            let ty = if matches!(home, Home::Memory) { &operand.ty } else { &operand.ty.decayed() };
            self.operands.push((place, self.lowerer.target.size(ty).ok()));
            bound.push((operand, home));
        }
        bound.truncate(outputs.len());
        Ok(bound)
    }

    /// Where the compiler may choose, it is taken to choose a register.
    fn home(&self, constraint: &str, index: usize, ty: &CType) -> Result<Home> {
        if let Some(code) = constraint.strip_prefix("@cc") {
            return Condition::parse(code).map_or_else(unknown, |it| Ok(Home::Flag(it)));
        }
        let allows = |letters: &str| constraint.contains(|letter| letters.contains(letter));
        let is_word = self.lowerer.target.leaves(&ty.decayed()).is_ok_and(|it| it.len() == 1);
        let fixed = FIXED.into_iter().find(|(letter, _)| constraint.contains(*letter));
        Ok(match fixed {
            Some((_, register)) => Home::Register(register),
            None if constraint == "A" => Home::Pair,
            None if allows("moV") && !allows("rqQRx") => Home::Memory,
            None if allows("moVgX") && !is_word => Home::Memory,
            None => Home::Register(Register::Allocated(index)),
        })
    }

    fn bind(
        &mut self,
        operand: &Lvalue,
        home: Home,
        is_read: bool,
        constraint: &str,
    ) -> Result<Place> {
        let registers = match (home, &operand.location) {
            (Home::Memory, Location::Memory(_)) => return Ok(Place::Memory(operand.clone())),
            (Home::Memory | Home::Flag(_), _) => return Ok(Place::Variable(operand.clone())),
            (Home::Register(register), _) => vec![register],
            (Home::Pair, _) => vec![Register::A, Register::D],
        };
        if is_read {
            let value = self.lowerer.read(operand)?;
            let may_be_immediate = constraint.contains(['i', 'n', 'e', 'g', 'K']);
            let words = match (value.as_const(), &registers[..]) {
                (Some(constant), [_]) if constant >= 0 || may_be_immediate => {
                    vec![fold::number(constant, &word_type(8))]
                }
                _ => self.split(&value, registers.len())?,
            };
            for (register, word) in registers.iter().zip(words) {
                let word = self.lowerer.snapshot("input", word);
                self.set_contents(*register, Contents::Words(vec![word]));
            }
        }
        Ok(Place::Register(registers[0]))
    }

    /// The words that so many registers hold of `value`.
    fn split(&mut self, value: &Value, count: usize) -> Result<Vec<Expr>> {
        let half = word_type(self.register_size());
        let unsigned = |word: &Expr| fold::cast(word, &word_type(u64::from(word.ty().width() / 8)));
        let value = self.lowerer.checked(value.clone());
        match &self.lowerer.leaves(&value)?.iter().map(unsigned).collect_vec()[..] {
            [word] if count == 1 => Ok(vec![word.clone()]),
            [both] if both.ty().width() == 2 * half.width() => {
                let high = fold::with(BinOp::Shr, both, half.width());
                Ok(vec![fold::cast(both, &half), fold::cast(&high, &half)])
            }
            halves @ [_, _] if count == 2 && halves.iter().all(|it| *it.ty() == half) => {
                Ok(halves.to_vec())
            }
            _ => unknown(),
        }
    }

    pub fn write_back(&mut self, mut outputs: Vec<(Lvalue, Home)>) -> Result<()> {
        // The address of one output may read a variable that is another.
        outputs.sort_by_key(|(target, _)| matches!(target.location, Location::Register(_)));
        for (target, home) in outputs {
            let value = match home {
                Home::Memory => continue,
                Home::Flag(condition) => Value::flag(self.test(condition)?),
                Home::Register(own @ Register::Allocated(_))
                    if self.contents(own) == Contents::Initial(own) =>
                {
                    self.lowerer.arbitrary(&target.ty)
                }
                Home::Register(register) => self.joined(&[register], &target.ty)?,
                Home::Pair => self.joined(&[Register::A, Register::D], &target.ty)?,
            };
            self.lowerer.write(&target, value)?;
        }
        Ok(())
    }

    /// The value of type `ty` that these registers hold.
    fn joined(&self, registers: &[Register], ty: &CType) -> Result<Value> {
        let half = self.register_size();
        let leaves = self.lowerer.target.leaves(ty)?;
        let part = |register, size, to| self.get(register, size).map(|word| fold::cast(&word, to));
        let words = match (registers, &leaves[..]) {
            (&[register], [leaf]) => vec![part(register, leaf.end(), &leaf.ty)?],
            (&[low, high], [both]) if both.end() == 2 * half => {
                let high = fold::with(BinOp::Shl, &part(high, half, &both.ty)?, 8 * half);
                vec![fold::binary(BinOp::BitOr, &part(low, half, &both.ty)?, &high)]
            }
            (&[low, high], [first, second]) if (first.end(), second.end()) == (half, 2 * half) => {
                vec![part(low, half, &first.ty)?, part(high, half, &second.ty)?]
            }
            _ => return unknown(),
        };
        Ok(Value::from_leaves(words, ty))
    }
}
