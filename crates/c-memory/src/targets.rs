//! Questions about where a pointer points, which the analysis answers "no" to wherever it can.

use seqc_ir::Expr;

use crate::analysis::Base;
use crate::interval::Interval;
use crate::placeholder::Term;
use crate::{Memory, ObjectId};

/// A set of addresses.
#[derive(Clone, Copy, Debug)]
pub enum Addresses {
    /// That of this object's first byte.
    Start(ObjectId),
    /// Those in any object, but for the first byte of a string literal.
    NoLiteral,
}

impl Memory {
    /// Says that the object for which [`Memory::address`] gave `address` is a string literal.
    pub fn note_literal(&mut self, address: &Expr) {
        self.literals.extend(self.object_at(address));
    }

    /// What [`Memory::address`] gave, as a target.
    pub fn start_of(&self, address: &Expr) -> Addresses {
        Addresses::Start(self.object_at(address).expect("it is the address of an object"))
    }

    /// Whether `pointer` is in the set. This is a pure expression.
    pub fn points_to(&mut self, pointer: Expr, target: Addresses) -> Expr {
        self.placeholders.add_term(Term::PointsTo(target), vec![pointer], seqc_ir::Type::Bool).get()
    }

    /// Whether a pointer with this base may be in the set.
    pub(crate) fn may_meet(&self, target: Addresses, (object, offsets): Base) -> bool {
        match target {
            Addresses::Start(wanted) => object == wanted && offsets.has(0),
            Addresses::NoLiteral => !self.literals.contains(&object) || offsets != Interval::ZERO,
        }
    }
}
