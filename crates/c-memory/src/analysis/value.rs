//! What an integer may hold: a number, or a pointer into some objects.

use seqc_ir::{BinOp, Type, checkpoint};

use crate::ObjectId;
use crate::interval::Interval;

/// Every object starts at a multiple of this.
pub const ALIGNMENT: i128 = 64;

/// The lowest of the top 16 bits of 64, in which programs keep tags too.
const HIGH_TAG: i128 = 1 << 48;

/// A pointer this near its object is no small number.
const MAX_SMALL: i128 = 1 << 24;

/// How many sets of offsets into one object are kept apart.
const MAX_OFFSETS: usize = 8;

/// An object, and offsets into it.
pub type Base = (ObjectId, Interval);

/// A set of values. It is empty where no execution gets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// Those that are not addresses in `pointers`.
    pub numbers: Option<Interval>,
    /// Objects in order, each with offsets into it, the oldest first.
    pub pointers: Vec<Base>,
}

impl Value {
    pub fn numbers(numbers: impl Into<Option<Interval>>) -> Value {
        Value { numbers: numbers.into(), pointers: Vec::new() }
    }

    pub fn number(value: i128) -> Value {
        Value::numbers(Interval::one(value))
    }

    pub fn any(ty: &Type) -> Value {
        Value::numbers(Interval::of_type(ty.cell()))
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_none() && self.pointers.is_empty()
    }

    pub fn as_number(&self) -> Option<i128> {
        self.numbers.filter(|_| self.pointers.is_empty())?.single()
    }

    /// The object and offset, if there is just one of each.
    pub fn as_pointer(&self) -> Option<(ObjectId, i128)> {
        match (self.numbers, &self.pointers[..]) {
            (None, [(object, offsets)]) => Some((*object, offsets.single()?)),
            _ => None,
        }
    }

    /// Its values as plain numbers of type `ty`.
    pub fn range(&self, ty: &Type) -> Option<Interval> {
        if self.pointers.is_empty() { self.numbers } else { Some(Interval::of_type(ty)) }
    }

    /// Whether it may be this number, which is no address.
    pub fn may_be(&self, small: i128) -> bool {
        self.numbers.is_some_and(|numbers| numbers.has(small))
            || self.pointers.iter().any(|(_, offsets)| !offsets.lies_within(-MAX_SMALL, MAX_SMALL))
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.pointers.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0)
    }

    /// All its offsets into the object.
    pub fn offsets(&self, object: ObjectId) -> Option<Interval> {
        self.pointers.iter().filter(|it| it.0 == object).map(|it| it.1).reduce(Interval::hull)
    }

    pub fn join(mut self, other: &Value) -> Value {
        self.add_pointers(other);
        self.numbers = self.numbers.into_iter().chain(other.numbers).reduce(Interval::hull);
        self
    }

    /// A join that can add something only finitely often. Says whether it did.
    pub fn widen_with(&mut self, other: &Value, ty: &Type) -> bool {
        let before = self.numbers;
        self.numbers = before.into_iter().chain(other.numbers).reduce(|old, new| match old.step {
            0 => old.hull(new),
            _ => old.widen(new, Interval::of_type(ty.cell())),
        });
        self.add_pointers(other) || self.numbers != before
    }

    fn add_pointers(&mut self, other: &Value) -> bool {
        let add = |grew, &(object, offsets): &Base| self.add_pointer(object, offsets) | grew;
        other.pointers.iter().fold(false, add)
    }

    pub fn add_pointer(&mut self, object: ObjectId, new: Interval) -> bool {
        checkpoint();
        let start = self.pointers.partition_point(|(other, _)| *other < object);
        let known = self.pointers[start..].iter().take_while(|(other, _)| *other == object);
        let known = known.map(|(_, offsets)| *offsets);
        if known.clone().any(|old| old.includes(new)) {
            return false;
        }
        let end = start + known.clone().count();
        let mut kept: Vec<Interval> = known.collect();
        if kept.len() == MAX_OFFSETS {
            let hull = kept.iter().fold(new, |hull, old| hull.hull(*old));
            kept = vec![kept[0].widen(hull, Interval::ANY)];
        } else {
            let outgrown = kept.iter().find(|old| old.step != 0 && new.includes(**old));
            let new = outgrown.map_or(new, |old| old.widen(new, Interval::ANY));
            kept.retain(|old| !new.includes(*old));
            kept.push(new);
        }
        self.pointers.splice(start..end, kept.into_iter().map(|offsets| (object, offsets)));
        true
    }

    pub fn map_offsets(&self, f: impl Fn(Interval) -> Interval) -> Value {
        let mut mapped = Value::default();
        for &(object, offsets) in &self.pointers {
            mapped.add_pointer(object, f(offsets));
        }
        mapped
    }

    /// Some bytes of these values. Copied and put together again, they make the same pointers.
    pub fn fragments(self, ty: &Type) -> Value {
        Value { pointers: self.pointers, ..Value::any(ty) }
    }

    pub fn cast(mut self, from: &Type, to: &Type, pointer_bits: u32) -> Value {
        if from == to {
            return self;
        }
        self.numbers = self.numbers.map(|numbers| numbers.wrapped(to));
        if self.pointers.is_empty() || to.width() >= from.width() {
            self
        } else if to.width() < pointer_bits {
            self.fragments(to)
        } else {
            Value { numbers: self.numbers, ..self.map_offsets(|o| o.wrapped(&signed(to))) }
        }
    }

    /// `self op other`, for an operator that is neither logical nor a comparison.
    pub fn arithmetic(&self, op: BinOp, other: &Value, ty: &Type, pointer_bits: u32) -> Value {
        if self.is_empty() || other.is_empty() {
            return Value::default();
        }
        let numbers = self.numbers.zip(other.numbers).map(|(a, b)| on_numbers(op, a, b, ty));
        let pointers = match (&self.pointers[..], &other.pointers[..]) {
            ([], []) => Some(Value::default()),
            _ if ty.width() < pointer_bits => None,
            // A distance within one object leads to no other.
            ([(object, _), ..], [_, ..])
                if op == BinOp::Sub
                    && self.numbers.or(other.numbers).is_none()
                    && self.objects().chain(other.objects()).all(|it| it == *object) =>
            {
                Some(Value::any(ty))
            }
            (_, []) => other.numbers.and_then(|numbers| self.moved(op, numbers, ty)),
            ([], _) if op != BinOp::Sub => self.numbers.and_then(|n| other.moved(op, n, ty)),
            _ => None,
        };
        match pointers {
            Some(pointers) => pointers.join(&Value::numbers(numbers)),
            None => self.clone().join(other).map_offsets(|_| Interval::ANY).fragments(ty),
        }
    }

    /// Its pointers after a displacement, or after a change to the low bits in which programs keep tags.
    fn moved(&self, op: BinOp, by: Interval, ty: &Type) -> Option<Value> {
        let signed = signed(ty);
        let by = by.wrapped(&signed);
        let displaced = |by| self.map_offsets(|offsets| offsets.plus(by).wrapped(&signed));
        let (is_tag, clears_tag) =
            (by.lies_within(0, ALIGNMENT - 1), by.lies_within(-ALIGNMENT, -1));
        match op {
            BinOp::Add => Some(displaced(by)),
            BinOp::Sub => Some(displaced(by.times(-1))),
            BinOp::BitAnd if is_tag => Some(Value::numbers(Interval::new(0, by.high, 1))),
            BinOp::BitAnd if clears_tag => self.retagged(op, by, &signed),
            BinOp::BitOr | BinOp::BitXor if is_tag => self.retagged(op, by, &signed),
            BinOp::BitOr | BinOp::BitXor if is_high_tag(by) => self.with_high_tags(&signed),
            BinOp::BitAnd if ty.width() == 64 => self.without_high_tags(by.single()?, ty),
            _ => None,
        }
    }

    /// Its pointers without what lies in the top 16 bits, if that can be told from their offsets.
    fn untagged(&self) -> Option<Value> {
        let low_bits = Type::Bits { width: HIGH_TAG.ilog2() as u8, signed: true };
        let untagged = self.map_offsets(|offsets| offsets.wrapped(&low_bits));
        let is_near = |(_, offsets): &Base| offsets.lies_within(-HIGH_TAG / 16, HIGH_TAG / 16);
        untagged.pointers.iter().all(is_near).then_some(untagged)
    }

    fn with_high_tags(&self, ty: &Type) -> Option<Value> {
        let tags = Interval::new(0, 0xffff * HIGH_TAG, HIGH_TAG);
        Some(self.untagged()?.map_offsets(|offsets| offsets.plus(tags).wrapped(ty)))
    }

    /// Its pointers after a mask that clears the top 16 bits, and perhaps a low tag.
    fn without_high_tags(&self, mask: i128, ty: &Type) -> Option<Value> {
        let untagged = self.untagged().filter(|_| (1..HIGH_TAG).contains(&mask))?;
        match (mask | (HIGH_TAG / 2)) - HIGH_TAG {
            -1 => Some(untagged),
            low if (-ALIGNMENT..0).contains(&low) => {
                untagged.moved(BinOp::BitAnd, Interval::one(low), ty)
            }
            _ => None,
        }
    }

    fn retagged(&self, op: BinOp, masks: Interval, ty: &Type) -> Option<Value> {
        let mut result = Value::default();
        for &(object, offsets) in &self.pointers {
            for mask in masks.members() {
                result.add_pointer(object, Interval::one(op.apply(ty, offsets.single()?, mask)?));
            }
        }
        Some(result)
    }

    /// The outcome of a comparison, if it is always the same.
    pub fn compare(&self, op: BinOp, other: &Value, ty: &Type) -> Option<bool> {
        let (a, b) = (self.range(ty)?, other.range(ty)?);
        let excludes = |value: &Value, other: &Value| {
            other.as_number().is_some_and(|n| {
                (value.pointers.is_empty() || n.abs() < MAX_SMALL) && !value.may_be(n)
            })
        };
        match op {
            BinOp::Eq if a.step == 0 && a == b => Some(true),
            BinOp::Eq => (excludes(self, other) || excludes(other, self)).then_some(false),
            BinOp::Lt if a.high < b.low => Some(true),
            BinOp::Lt => (a.low >= b.high).then_some(false),
            BinOp::Gt => other.compare(BinOp::Lt, self, ty),
            BinOp::Ne => self.compare(BinOp::Eq, other, ty).map(|holds| !holds),
            BinOp::Ge => self.compare(BinOp::Lt, other, ty).map(|holds| !holds),
            _ => other.compare(BinOp::Lt, self, ty).map(|holds| !holds),
        }
    }
}

fn is_high_tag(numbers: Interval) -> bool {
    numbers.low % HIGH_TAG == 0 && numbers.step % HIGH_TAG == 0
}

fn signed(ty: &Type) -> Type {
    Type::Bits { width: ty.width() as u8, signed: true }
}

fn on_numbers(op: BinOp, a: Interval, b: Interval, ty: &Type) -> Interval {
    if ty.width() == 0 {
        return Interval::of_type(ty);
    }
    let up_to = |high| Interval::new(0, high, 1);
    let exact = match (op, a.single(), b.single()) {
        (_, Some(a), Some(b)) => op.apply(ty, a, b).map_or(Interval::ANY, Interval::one),
        (BinOp::Add, ..) => a.plus(b),
        (BinOp::Sub, ..) => a.plus(b.times(-1)),
        (BinOp::Mul, Some(factor), _) => b.times(factor),
        (BinOp::Mul, _, Some(factor)) => a.times(factor),
        (BinOp::Shl, _, Some(count)) if (0..ty.width().into()).contains(&count) => {
            a.times(1 << count)
        }
        (BinOp::Rem, _, Some(divisor @ 1..)) if a.step % divisor == 0 && a.low % divisor == 0 => {
            Interval::ZERO
        }
        (BinOp::Rem, _, Some(divisor @ 1..)) if a.low >= 0 => up_to(divisor - 1),
        (BinOp::BitAnd, ..) if a.low >= 0 && b.low >= 0 => up_to(a.high.min(b.high)),
        (BinOp::BitAnd, ..) if b.low >= 0 => up_to(b.high),
        _ => Interval::ANY,
    };
    exact.wrapped(ty)
}
