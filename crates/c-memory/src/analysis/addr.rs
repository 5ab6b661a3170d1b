//! An address in the program, and the cells that it may be.

use seqc_ir::{Expr, Type, checkpoint};

use super::{Base, Facts, Value};
use crate::ObjectId;
use crate::interval::{INFINITY, Interval, OFFSET};
use crate::placeholder::Path;
use crate::slice::Slice;

/// An [`Address`](crate::Address), with what is known of its parts.
#[derive(Clone, Debug)]
pub struct AbstractAddress {
    pub base: Expr,
    pub bases: Value,
    /// Whether the base names an automatic object directly, which is then alive.
    pub is_in_scope: bool,
    /// All that is constant in the displacement.
    pub offset: i128,
    /// The rest.
    pub indexes: Vec<Subscript>,
}

/// An [`Index`](crate::Index), with the values that it may have.
#[derive(Clone, Debug)]
pub struct Subscript {
    pub value: Expr,
    pub stride: i128,
    pub length: Option<u64>,
    pub values: Interval,
}

/// Where an access lands if its base has one of these offsets into this object.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub object: ObjectId,
    pub bases: Interval,
    /// The cells that lie within the object.
    pub slice: Slice,
    /// If nothing is known of the offset, `slice` has only its multiples of this. Otherwise 1.
    pub alignment: i128,
}

impl Facts<'_> {
    /// The address that the first of `operands` make.
    pub fn addr(&self, path: &Path, operands: &[Expr]) -> AbstractAddress {
        let mut addr = self.addr_of(&operands[0]);
        addr.offset = path.offset.into();
        for (value, &(stride, length)) in operands[1..].iter().zip(&path.steps) {
            let Some(values) = self.value(value).range(&OFFSET) else {
                addr.bases = Value::default();
                continue;
            };
            let (value, stride) = (value.clone(), stride.into());
            // One that is out of its array's bounds has yet to be checked.
            let fits = |index: &i128| length.is_none_or(|it| (0..it.into()).contains(index));
            match values.single().filter(|index| fits(index) && !value.may_fail()) {
                Some(index) => addr.offset += Interval::one(index).times(stride).low,
                None => addr.indexes.push(Subscript { value, stride, length, values }),
            }
        }
        addr
    }

    pub fn addr_of(&self, pointer: &Expr) -> AbstractAddress {
        let is_in_scope =
            pointer.as_var().is_some_and(|var| self.memory.frame_pointers.contains(var));
        let bases = self.value(pointer);
        AbstractAddress { bases, is_in_scope, ..AbstractAddress::bare(pointer) }
    }
}

impl AbstractAddress {
    /// A pointer of which nothing is known.
    pub fn bare(pointer: &Expr) -> AbstractAddress {
        let (base, bases) = (pointer.clone(), Value::default());
        AbstractAddress { base, bases, is_in_scope: false, offset: 0, indexes: Vec::new() }
    }

    /// The displacements, if each subscript stops `short_by` elements before its array's length.
    pub fn displacements(&self, short_by: i128) -> Option<Interval> {
        self.indexes.iter().try_fold(Interval::one(self.offset), |sum, index| {
            let allowed = match index.length {
                Some(length) => index.values.clip(0, i128::from(length) - short_by)?,
                None => index.values,
            };
            Some(sum.plus(allowed.times(index.stride)))
        })
    }

    /// The values of the address as a pointer.
    pub fn pointers(&self, ty: &Type) -> Value {
        let moved = self.displacements(0).map(|by| self.bases.map_offsets(|base| base.plus(by)));
        let mut pointers = moved.unwrap_or_default();
        let overruns = |index: &Subscript| {
            index.length.is_some_and(|length| !index.values.lies_within(0, length.into()))
        };
        pointers.numbers = if self.indexes.iter().any(overruns) && !self.bases.is_empty() {
            Some(Interval::of_type(ty))
        } else {
            self.bases.numbers.zip(self.displacements(0)).map(|(n, by)| n.plus(by).wrapped(ty))
        };
        pointers
    }

    /// Where `bytes` bytes at this address lie in an object of at most `size`, if they can.
    pub fn target(&self, (object, bases): Base, bytes: i128, size: Option<i128>) -> Option<Target> {
        checkpoint();
        let mut starts = bases.plus(self.displacements(1)?);
        let mut alignment = 1;
        if starts.is_any() {
            alignment = bytes.clamp(1, (self.base.ty().width() / 8).into());
            starts = Interval::new(0, INFINITY, alignment);
        }
        let starts = starts.clip(0, size.unwrap_or(INFINITY) - bytes)?;
        Some(Target { object, bases, slice: Slice { starts, width: bytes }, alignment })
    }
}
