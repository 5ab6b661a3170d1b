//! Tells the models of locks that are copied or overwritten as a part of a value.
//!
//! The state of a lock belongs to its address, so it would not go along with its bytes.

use super::lvalues::{Location, Lvalue, displaced};
use super::{Lowerer, Mode, Repr, Value};
use crate::failure::Result;
use crate::types::{CType, Kind};

impl<'a> Lowerer<'a> {
    /// Calls `model` on each mutex and read-write lock within `lvalue`.
    pub fn visit_locks(&mut self, lvalue: &Lvalue, model: &'a str) -> Result<()> {
        let (Location::Memory(start), Mode::Run) = (&lvalue.location, self.mode) else {
            return Ok(());
        };
        for offset in self.lock_offsets(&lvalue.ty)? {
            let lock = Value::new(CType::void().pointer(), Repr::Pointer(displaced(start, offset)));
            self.at(self.span(lvalue.syntax), |this| this.call_named(model, vec![lock]))?;
        }
        Ok(())
    }

    fn lock_offsets(&self, ty: &CType) -> Result<Vec<u64>> {
        let mut offsets = Vec::new();
        match &ty.kind {
            Kind::Record(_) if self.is_lock(ty) => offsets.push(0),
            Kind::Record(id) if !self.target.layout(*id)?.is_union => {
                for member in &self.target.layout(*id)?.members {
                    let inner = self.lock_offsets(&member.ty)?;
                    offsets.extend(inner.into_iter().map(|at| member.offset + at));
                }
            }
            Kind::Array(element, _) if !ty.is_unsized_array() => {
                let (size, stride) = (self.target.size(ty)?, self.target.size(element)?);
                for first in self.lock_offsets(element)? {
                    offsets.extend((first..size).step_by(stride as usize));
                }
            }
            _ => {}
        }
        Ok(offsets)
    }

    /// By the names of glibc's members.
    fn is_lock(&self, ty: &CType) -> bool {
        let has_kind = |data: &CType| {
            ["__kind", "__flags"].iter().any(|name| self.target.member(data, name).is_ok())
        };
        self.target.member(ty, "__data").is_ok_and(|data| has_kind(&data.ty))
    }
}
