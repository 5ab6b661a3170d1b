//! Gives each object its addresses.
//!
//! From the high bits to the low, an address says which object, which instance, and where in that instance's
//! slot. Every object's range is a power of two long and as aligned, so no part needs a division.

use std::cmp::Reverse;

use seqc_ir::{Program, Stmt};

use super::lifetimes::Lifetime;
use crate::analysis::{ALIGNMENT, Facts};
use crate::interval::{Interval, bits_for};
use crate::placeholder::Term;

const MAX_MARGIN: i128 = 1 << 16;
const MAX_INSTANCE_BITS: u32 = 16;
/// Down to this, fewer instances are preferred to smaller ones.
const FEW_INSTANCE_BITS: u32 = 4;

/// The addresses of one object.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arena {
    /// Where its first slot starts.
    pub start: i128,
    pub instance_bits: u32,
    /// How far before an instance a pointer may go, as `container_of` does with the head of a list.
    pub before: i128,
    /// The size of the largest instance.
    pub capacity: i128,
    /// How far past that a pointer may go.
    pub after: i128,
    /// Each instance starts at a multiple of this.
    alignment: i128,
}

impl Arena {
    pub fn slot_bits(&self) -> u32 {
        bits_for((self.before + self.capacity + self.after + 1).max(self.alignment))
    }

    pub fn bits(&self) -> u32 {
        self.instance_bits + self.slot_bits()
    }

    /// The address of an offset into the first instance.
    pub fn address(&self, offset: i128) -> i128 {
        self.start + self.before + offset
    }

    /// The least and the greatest offset that stay in the slot.
    pub fn reach(&self) -> (i128, i128) {
        (-self.before, (1 << self.slot_bits()) - self.before - 1)
    }

    pub fn holds(&self, offsets: Interval) -> bool {
        let (low, high) = self.reach();
        offsets.lies_within(low, high)
    }

    fn shrink(&mut self) {
        if self.instance_bits > FEW_INSTANCE_BITS {
            self.instance_bits -= 1;
        } else {
            (self.capacity, self.after) = (self.capacity / 2, self.after / 2);
            if self.capacity == 0 {
                self.alignment = (self.alignment / 2).max(ALIGNMENT);
            }
            self.before = self.before / (2 * self.alignment) * self.alignment;
        }
    }
}

/// The lowest address of any object. All lie below four times this, so none is negative as a signed integer.
pub fn lowest_address(pointer_bits: u8) -> i128 {
    if pointer_bits == 32 { 1 << 29 } else { 1 << 45 }
}

/// How many bits an address takes. As on Linux, those above are free for tags.
pub fn address_bits(pointer_bits: u8) -> u32 {
    lowest_address(pointer_bits).ilog2() + 2
}

/// The first and last address at which Linux may put an object.
pub fn address_range(pointer_bits: u8) -> (i128, i128) {
    (1 << 16 | 1, if pointer_bits == 32 { 0xffff_dfff } else { (1 << 47) - 2 })
}

pub fn arenas(facts: &Facts, program: &Program, lifetimes: &[Lifetime]) -> Vec<Arena> {
    let memory = facts.memory;
    let lowest_address = lowest_address(memory.pointer_bits);
    let most_chosen = if memory.pointer_bits == 32 { 1 << 20 } else { 1 << 32 };
    let arena = |(id, life): (_, &Lifetime)| Arena {
        instance_bits: if life.is_numbered { MAX_INSTANCE_BITS } else { 0 },
        capacity: match facts.sizes(id) {
            Some(sizes) => sizes.single().unwrap_or(sizes.high.min(most_chosen)),
            None if memory.objects[id].is_static() => most_chosen,
            None => 0,
        },
        alignment: facts.alignments(id).1.max(ALIGNMENT),
        ..Arena::default()
    };
    let mut arenas: Vec<Arena> = memory.ids().zip(lifetimes).map(arena).collect();
    add_margins(facts, program, &mut arenas);

    loop {
        let widest = arenas.iter().map(Arena::bits).max().unwrap_or(0);
        let total = || arenas.iter().map(|arena| 1 << arena.bits()).sum::<i128>();
        if 1 << widest <= lowest_address && total() <= 3 * lowest_address {
            break;
        }
        arenas.iter_mut().filter(|arena| arena.bits() == widest).for_each(Arena::shrink);
    }
    let mut widest_first: Vec<&mut Arena> = arenas.iter_mut().collect();
    widest_first.sort_by_key(|arena| Reverse(arena.bits()));
    let mut next = lowest_address;
    for arena in widest_first {
        arena.start = next;
        next += 1 << arena.bits();
    }
    arenas
}

/// Leaves space around each object for one step of any pointer arithmetic that the program does on it.
fn add_margins(facts: &Facts, program: &Program, arenas: &mut [Arena]) {
    let mut widen = |_: &_, term: &Term, operands: &[_]| {
        let Term::Pointer(path) = term else { return };
        let addr = facts.addr(path, operands);
        let stride: i128 = addr.indexes.iter().map(|index| index.stride).sum();
        let (back, forth) = (stride - addr.offset.min(0), stride + addr.offset.max(0));
        for object in addr.bases.objects() {
            let arena = &mut arenas[object.0];
            let back = (back.min(MAX_MARGIN) + arena.alignment - 1) & -arena.alignment;
            (arena.before, arena.after) =
                (arena.before.max(back), arena.after.max(forth.min(MAX_MARGIN)));
        }
    };
    let exprs = program.stmts().flat_map(Stmt::exprs);
    exprs.for_each(|expr| facts.memory.placeholders.visit_terms(expr, &mut widen));
}
