//! The values that an arbitrary scalar may take, and which of them a search tries.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use seqc_ir::{Program, StmtKind, Type};

use crate::Scalar;
use crate::state::State;

/// Domains up to this size are tried in full, and no sample is larger.
const SMALL: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Domain {
    pub ty: Type,
    /// `None` for all integers, or all tasks.
    range: Option<RangeInclusive<i128>>,
}

impl Domain {
    pub fn new(ty: &Type, range: Option<(i128, i128)>) -> Domain {
        Domain { ty: ty.clone(), range: range.map(|(low, high)| low..=high).or(ty.range()) }
    }

    pub fn contains(&self, value: &Scalar) -> bool {
        match value {
            Scalar::Task(_) => self.ty == Type::Task,
            Scalar::Number(_) if self.ty == Type::Task => false,
            Scalar::Number(number) => self.range.iter().all(|range| range.contains(number)),
        }
    }

    /// The value to take when nobody gives one: zero, or else the least.
    pub fn default(&self) -> Scalar {
        match &self.range {
            Some(range) if !range.contains(&0) => Scalar::Number(*range.start()),
            _ => Scalar::constant(0, &self.ty),
        }
    }

    /// All values, if they are few.
    pub fn all(&self) -> Option<Vec<Scalar>> {
        let range = self.range.clone()?;
        is_within(&range, SMALL).then(|| simplest_first(range))
    }

    /// The values most likely to matter, given the program's [`landmarks`].
    pub fn sample(&self, landmarks: &[Scalar], state: &State) -> Vec<Scalar> {
        if self.ty == Type::Task {
            let tasks = state.tasks.iter().map(|task| Some(task.path.clone()));
            return [None].into_iter().chain(tasks).take(SMALL).map(Scalar::Task).collect();
        }
        let (low, high) = match &self.range {
            Some(range) => range.clone().into_inner(),
            None => (i32::MIN.into(), i32::MAX.into()),
        };
        let inside = landmarks.iter().filter(|value| self.contains(value)).take(SMALL - 2);
        let mut sample: Vec<Scalar> = inside.cloned().collect();
        for extreme in [low, high].map(Scalar::Number) {
            if !sample.contains(&extreme) {
                sample.push(extreme);
            }
        }
        sample
    }
}

/// Whether `range` has at most `count` values.
pub fn is_within(range: &RangeInclusive<i128>, count: usize) -> bool {
    range.end().saturating_sub(*range.start()) < count as i128
}

pub fn neighbourhood(number: i128) -> [i128; 3] {
    [number.saturating_sub(1), number, number.saturating_add(1)]
}

/// Zero, the program's constants, and their neighbours.
pub fn landmarks(program: &Program) -> Vec<Scalar> {
    let mut constants = BTreeSet::from([0]);
    program.walk(&mut |stmt| {
        let exprs = stmt.exprs().filter(|_| !matches!(stmt.kind, StmtKind::Show(_)));
        exprs.for_each(|expr| expr.visit(&mut |part| constants.extend(part.as_const())));
    });
    // A negative constant may be written as the negation of a positive one.
    let signed = constants.into_iter().flat_map(|number| [number, number.saturating_neg()]);
    simplest_first(signed.flat_map(neighbourhood))
}

/// Nearest to zero first, so that counterexamples use small numbers.
fn simplest_first(numbers: impl Iterator<Item = i128>) -> Vec<Scalar> {
    let mut numbers: Vec<i128> = numbers.collect();
    numbers.sort_unstable_by_key(|number| (number.unsigned_abs(), *number < 0));
    numbers.dedup();
    numbers.into_iter().map(Scalar::Number).collect()
}
