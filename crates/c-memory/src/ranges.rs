//! Accesses to many bytes at once, as a front end asks for them.
//!
//! They split no object into cells: they use those that loads and stores have made. Like those, they are checked,
//! they race, and other tasks may run between two cells. One of no bytes does nothing.

use std::sync::Arc;

use seqc_ir::{Builder, Expr, Type};

use crate::placeholder::{Effect, Term};
use crate::{Address, Memory};

#[derive(Debug)]
pub struct Range {
    pub action: Action,
    /// What the source calls the location.
    pub name: Arc<str>,
}

/// What a range access does to each byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    /// Races as a write, and changes nothing.
    Rewrite,
    Set,
    Scramble,
}

impl Action {
    pub fn writes(self) -> bool {
        self != Action::Read
    }

    pub fn changes_bytes(self) -> bool {
        matches!(self, Action::Set | Action::Scramble)
    }
}

/// The factor that repeats a byte throughout an integer.
pub fn repeated(ty: &Type) -> i128 {
    ((1 << ty.width()) - 1) / 0xff
}

/// In each of these, `size` has the type of a pointer.
impl Memory {
    /// Reads `size` bytes, whose values do not matter.
    pub fn read_range(&mut self, b: &mut Builder, at: &Address, size: Expr, name: Arc<str>) {
        self.range(b, Range { action: Action::Read, name }, at, vec![size]);
    }

    /// Races as a write of `size` bytes, and leaves them as they are.
    pub fn rewrite_range(&mut self, b: &mut Builder, at: &Address, size: Expr, name: Arc<str>) {
        if self.checks_races {
            self.range(b, Range { action: Action::Rewrite, name }, at, vec![size]);
        }
    }

    /// Gives `size` bytes the value of `byte`, which is a `u8`.
    pub fn set_range(
        &mut self,
        b: &mut Builder,
        at: &Address,
        size: Expr,
        byte: Expr,
        name: Arc<str>,
    ) {
        self.range(b, Range { action: Action::Set, name }, at, vec![size, byte]);
    }

    /// Gives `size` bytes arbitrary values.
    pub fn scramble_range(&mut self, b: &mut Builder, at: &Address, size: Expr, name: Arc<str>) {
        self.range(b, Range { action: Action::Scramble, name }, at, vec![size]);
    }

    /// The same for the whole object that `at` lies in. It leaves alone what is read-only or no object, and checks
    /// nothing.
    pub fn scramble_object(&mut self, b: &mut Builder, at: &Address, name: Arc<str>) {
        self.range(b, Range { action: Action::Scramble, name }, at, Vec::new());
    }

    /// Whether `pointer` is to one of the `size` bytes at `block`. This is a pure expression, and unlike a comparison
    /// it does not depend on where objects lie.
    pub fn lies_within(&mut self, pointer: Expr, block: Expr, size: Expr) -> Expr {
        self.placeholders.add_term(Term::Within, vec![pointer, block, size], Type::Bool).get()
    }

    fn range(&mut self, b: &mut Builder, range: Range, at: &Address, mut operands: Vec<Expr>) {
        operands.iter().take(1).for_each(|size| at.require_room(b, size));
        operands.insert(0, self.pointer(at));
        self.placeholders.add_effect(b, Effect::Range(range), operands);
    }
}
