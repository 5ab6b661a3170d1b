//! What the cells of one plane of one object may hold.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use seqc_ir::Type;

use super::{Stretch, Value};
use crate::ranges::repeated;
use crate::slice::{Slice, SliceMap};

#[derive(Debug, Default)]
pub struct Contents {
    stored: SliceMap<BTreeMap<Type, Value>>,
    /// What range accesses write, each with its byte if there is only one.
    filled: BTreeSet<(Stretch, Option<i128>)>,
    /// The bytes that the set-up surely writes, so that no task sees their first value.
    initialised: FxHashSet<i128>,
}

impl Contents {
    /// Says whether that is news.
    pub fn store(&mut self, slice: Slice, ty: &Type, value: &Value) -> bool {
        let by_type = self.stored.map_for(slice).entry(slice).or_default();
        by_type.entry(ty.clone()).or_default().widen_with(value, ty)
    }

    /// Says whether that is news.
    pub fn fill(&mut self, stretch: Stretch, byte: Option<i128>) -> bool {
        self.filled.insert((stretch, byte))
    }

    pub fn initialise(&mut self, start: i128, width: i128) {
        self.initialised.extend(start..start + width);
    }

    pub fn is_initialised(&self, slice: Slice) -> bool {
        let mut bytes = slice.starts.members().flat_map(|start| start..start + slice.width);
        bytes.all(|byte| self.initialised.contains(&byte))
    }

    /// `value`, and all that was stored in the slice.
    pub fn load(&self, slice: Slice, ty: &Type, mut value: Value) -> Value {
        let mut is_pieced_together = false;
        for (other, by_type) in self.stored.overlapping(slice) {
            is_pieced_together |= slice.straddles(other);
            for stored in by_type.values() {
                // Cutting a wider number short might make it zero.
                let is_wider = other.width > slice.width;
                let numbers = stored.numbers.map(|n| if is_wider { n } else { n.wrapped(ty) });
                value = value.join(&Value { numbers, pointers: stored.pointers.clone() });
            }
        }
        for (stretch, byte) in self.filled.iter().filter(|it| it.0.may_reach(slice).is_some()) {
            is_pieced_together |= stretch.may_split(slice);
            let pattern = byte.map(|byte| Value::number(ty.wrap(byte * repeated(ty))));
            value = value.join(&pattern.unwrap_or_else(|| Value::any(ty)));
        }
        if is_pieced_together && value.as_number() != Some(0) { value.fragments(ty) } else { value }
    }

    pub fn stored(&self) -> impl Iterator<Item = (Slice, &Value)> {
        self.stored.iter().flat_map(|(slice, by_type)| by_type.values().map(move |it| (slice, it)))
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.stored.iter().flat_map(|(_, by_type)| by_type.values())
    }
}
