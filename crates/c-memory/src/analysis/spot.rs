//! An address in the program, and the cells that it may be.

use seqc_ir::{Expr, Type, checkpoint};

use super::{Facts, Value};
use crate::patch::Patch;
use crate::placeholder::Path;
use crate::progression::{FAR, OFFSET, Progression};
use crate::{Index, ObjectId};

/// An [`Address`](crate::Address), with what is known of its parts.
#[derive(Clone, Debug)]
pub struct Spot {
    pub base: Expr,
    pub bases: Value,
    /// Whether the base names an automatic object directly, which is then alive.
    pub is_in_scope: bool,
    /// All that is constant in the displacement.
    pub offset: i128,
    /// The rest, each with its values.
    pub indexes: Vec<(Index, Progression)>,
}

/// Where an access lands if its base has one of these offsets into this object.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub object: ObjectId,
    pub bases: Progression,
    /// The cells that lie within the object.
    pub patch: Patch,
    /// If nothing is known of the offset, `patch` has only its multiples of this. Otherwise 1.
    pub alignment: i128,
}

impl Facts<'_> {
    /// The address that the first of `operands` make.
    pub fn spot(&self, path: &Path, operands: &[Expr]) -> Spot {
        let mut spot = self.spot_at(&operands[0]);
        spot.offset = path.offset.into();
        for (value, &(stride, length)) in operands[1..].iter().zip(&path.steps) {
            let Some(values) = self.value(value).range(&OFFSET) else {
                spot.bases = Value::default();
                continue;
            };
            match values.single().filter(|_| !value.may_fail()) {
                Some(index) => spot.offset += Progression::one(index).times(stride.into()).low,
                None => spot.indexes.push((Index { value: value.clone(), stride, length }, values)),
            }
        }
        spot
    }

    pub fn spot_at(&self, pointer: &Expr) -> Spot {
        let is_in_scope =
            pointer.as_var().is_some_and(|var| self.memory.frame_pointers.contains(var));
        Spot { bases: self.value(pointer), is_in_scope, ..Spot::bare(pointer) }
    }
}

impl Spot {
    /// A pointer of which nothing is known.
    pub fn bare(pointer: &Expr) -> Spot {
        let (base, bases) = (pointer.clone(), Value::default());
        Spot { base, bases, is_in_scope: false, offset: 0, indexes: Vec::new() }
    }

    /// The displacements, if each subscript stops `short_by` elements before its array's length.
    pub fn displacements(&self, short_by: i128) -> Option<Progression> {
        self.indexes.iter().try_fold(Progression::one(self.offset), |sum, (index, values)| {
            let allowed = match index.length {
                Some(length) => values.clip(0, i128::from(length) - short_by)?,
                None => *values,
            };
            Some(sum.plus(allowed.times(index.stride.into())))
        })
    }

    /// The values of the address as a pointer.
    pub fn pointers(&self, ty: &Type) -> Value {
        let moved = self.displacements(0).map(|by| self.bases.map_offsets(|base| base.plus(by)));
        let mut pointers = moved.unwrap_or_default();
        let overruns = |(index, values): &(Index, Progression)| {
            index.length.is_some_and(|length| !values.lies_within(0, length.into()))
        };
        pointers.numbers = if self.indexes.iter().any(overruns) && !self.bases.is_empty() {
            Some(Progression::of_type(ty))
        } else {
            self.bases.numbers.zip(self.displacements(0)).map(|(n, by)| n.plus(by).wrapped(ty))
        };
        pointers
    }

    /// Where `bytes` bytes at this address lie in an object of at most `size`, if they can.
    pub fn target(
        &self,
        (object, bases): (ObjectId, Progression),
        bytes: i128,
        size: Option<i128>,
    ) -> Option<Target> {
        checkpoint();
        let mut starts = bases.plus(self.displacements(1)?);
        let mut alignment = 1;
        if starts.is_any() {
            alignment = bytes.clamp(1, (self.base.ty().width() / 8).into());
            starts = Progression::new(0, FAR, alignment);
        }
        let starts = starts.clip(0, size.unwrap_or(FAR) - bytes)?;
        Some(Target { object, bases, patch: Patch { starts, width: bytes }, alignment })
    }
}
