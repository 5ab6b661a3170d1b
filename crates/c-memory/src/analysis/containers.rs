//! Keeps `container_of` from making a pointer to what is not there.
//!
//! The analysis cannot tell that a walk over a ring stops at its head. So it takes the head for a member of a node,
//! the head's neighbours for that node's other members, and soon any pointer for any other. In a program that needs it,
//! an access therefore goes only through those pointers that the program also forms by going forward from the start of
//! an object. An execution that takes any other is cut, so the facts hold for all that are followed.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use seqc_ir::{Expr, ExprKind};

use super::{AbstractAddress, Base, Facts};
use crate::ObjectId;
use crate::interval::Interval;
use crate::placeholder::{Path, Term};

/// A shorter step back is one within a string.
const LEAST_STEP_BACK: i64 = 4;

/// For each object, the offsets other than 0 that are formed by going forward.
pub type Formed = FxHashMap<ObjectId, BTreeSet<Interval>>;

impl Facts<'_> {
    /// The address of a load or store, without the bases in [`Facts::unformed`].
    pub fn accessed(&self, path: &Path, operands: &[Expr]) -> AbstractAddress {
        let mut addr = self.addr(path, operands);
        addr.bases.pointers.retain(|&base| self.is_formed(base));
        addr
    }

    /// The values of `pointer` through which an access is cut.
    pub fn unformed(&self, pointer: &Expr) -> Vec<Base> {
        let all = self.formed.iter().flat_map(|_| self.value(pointer).pointers);
        all.filter(|&base| !self.is_formed(base)).collect()
    }

    fn is_formed(&self, (object, offsets): Base) -> bool {
        let Some(formed) = &self.formed else { return true };
        let mut formed = formed.get(&object).into_iter().flatten();
        offsets.has(0) || formed.any(|it| it.may_meet(offsets))
    }

    /// Notes the pointers that `expr` forms. Says whether that is news.
    pub(super) fn form(&mut self, expr: &Expr) -> bool {
        if self.formed.is_none() {
            return false;
        }
        let (value, operands) = match (self.memory.placeholders.term(expr), expr.kind()) {
            (Some((Term::Pointer(path), operands)), _) if path.offset > -LEAST_STEP_BACK => {
                (Some(self.accessed(path, &operands).pointers(expr.ty())), operands)
            }
            (Some((_, operands)), _) => (None, operands),
            (_, ExprKind::Binary(..)) => {
                (Some(self.value(expr)), expr.operands().cloned().collect())
            }
            _ => (None, expr.operands().cloned().collect()),
        };
        let mut grew = operands.iter().fold(false, |grew, operand| self.form(operand) | grew);
        for (object, offsets) in value.into_iter().flat_map(|value| value.pointers) {
            grew |= self.formed.get_or_insert_default().entry(object).or_default().insert(offsets);
        }
        grew
    }
}
