//! Decides where each object lies, and which variables hold it.

mod lives;
mod regions;
mod runs;
mod space;
mod uses;

use std::ops;

use seqc_ir::fold::number;
use seqc_ir::{Expr, Origin, Program, Scope, Type, Var};

use self::lives::Life;
use self::regions::Layout;
pub use self::regions::Region;
pub use self::space::{Room, floor};
use crate::analysis::{Facts, Spot, Target};
use crate::progression::Progression;
use crate::{ObjectId, Storage};

#[derive(Debug)]
pub struct Plan<'a> {
    pub facts: Facts<'a>,
    pub layout: Layout,
    homes: Vec<Home>,
}

/// Where an object lives, and the variables that keep track of its instances.
#[derive(Debug)]
pub struct Home {
    pub life: Life,
    pub room: Room,
    /// Those that it may ask for. The room may be too small for some.
    pub sizes: Progression,
    /// How many instances have been made, if they are numbered.
    pub count: Option<Var>,
    /// For each instance, its size, unless that is constant.
    pub size: Option<Var>,
    /// For each instance, whether its life is over, if that can matter.
    pub ended: Option<Var>,
    /// The address of the running task's instance, for a thread-local object that other tasks reach.
    pub own: Option<Var>,
}

impl<'a> Plan<'a> {
    pub fn new(facts: Facts<'a>, program: &Program) -> Plan<'a> {
        let runs = runs::count_runs(program);
        let lives = lives::lives(&facts, program, &runs);
        let rooms = space::rooms(&facts, program, &lives);
        let homes =
            facts.memory.ids().map(|id| Home::new(&facts, id, lives[id.0], rooms[id.0])).collect();
        let mut plan = Plan { facts, layout: Layout::default(), homes };
        plan.layout = Layout::new(&plan, &uses::uses(&plan, program, &runs), program.main);
        plan
    }

    /// The only value that `expr` can have, be it a number or an address.
    pub fn constant(&self, expr: &Expr) -> Option<Expr> {
        let value = self.facts.value_if_pure(expr)?;
        let address = value.as_pointer().and_then(|(object, offset)| {
            let Home { life, room, .. } = &self[object];
            (!life.is_numbered && room.holds(Progression::one(offset)))
                .then(|| room.address(offset))
        });
        Some(number(address.or(value.as_number())?, expr.ty()))
    }

    /// Where a valid access of `bytes` bytes lands, if it can be valid from this base.
    pub fn target(
        &self,
        spot: &Spot,
        base @ (id, offsets): (ObjectId, Progression),
        bytes: i128,
        must_be_writable: bool,
    ) -> Option<Target> {
        let (object, room) = (&self.facts.memory.objects[id], &self[id].room);
        let (low, high) = room.reach();
        let is_protected = must_be_writable && object.is(Storage::ReadOnly);
        if !object.is_data() || is_protected || offsets.clip(low, high).is_none() {
            return None;
        }
        spot.target(base, bytes, Some(room.capacity))
    }
}

impl ops::Index<ObjectId> for Plan<'_> {
    type Output = Home;

    fn index(&self, id: ObjectId) -> &Home {
        &self.homes[id.0]
    }
}

impl Home {
    fn new(facts: &Facts, id: ObjectId, life: Life, room: Room) -> Home {
        let (object, pointer) = (&facts.memory.objects[id], facts.memory.pointer_type());
        let sizes = facts.sizes(id).unwrap_or(Progression::one(room.capacity));
        let var = |role, ty, scope| {
            Var::new(format!("{}.{role}", object.name), ty, scope, Origin::Generated)
        };
        let for_each = |role, ty| var(role, keyed(room.instance_bits, ty), life.scope);
        let has_own = life.is_numbered && object.is(Storage::ThreadLocal);
        Home {
            count: life
                .is_numbered
                .then(|| var("count", Type::unsigned(room.instance_bits), life.count_scope)),
            size: (sizes.step != 0).then(|| for_each("size", pointer.clone())),
            ended: life.is_mortal.then(|| for_each("ended", Type::Bool)),
            own: has_own.then(|| var("own", pointer.clone(), Scope::Task)),
            life,
            room,
            sizes,
        }
    }
}

/// One `cell` for each key of so many bits.
fn keyed(bits: u32, cell: Type) -> Type {
    if bits == 0 { cell } else { Type::map(Type::unsigned(bits), cell) }
}
