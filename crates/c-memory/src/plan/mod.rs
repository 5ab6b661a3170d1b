//! Decides where each object lies, and which variables hold it.

mod dependences;
mod lifetimes;
mod regions;
mod runs;
mod space;
mod uses;
mod words;

use std::ops;

use seqc_ir::fold::number;
use seqc_ir::{Expr, Origin, Program, Scope, Type, Var};

pub use self::dependences::Dependence;
use self::dependences::Dependences;
use self::lifetimes::Lifetime;
use self::regions::Layout;
pub use self::regions::Region;
pub use self::space::{Arena, address_bits, address_range, lowest_address};
use crate::analysis::{AbstractAddress, Base, Facts, Target};
use crate::interval::Interval;
use crate::leaks::Holdings;
use crate::slice::Plane;
use crate::{ObjectId, Storage};

#[derive(Debug)]
pub struct Plan<'a> {
    pub facts: Facts<'a>,
    pub layout: Layout,
    pub dependences: Dependences,
    pub holdings: Holdings,
    placements: Vec<Placement>,
}

/// Where an object lives, and the variables that keep track of its instances.
#[derive(Debug)]
pub struct Placement {
    pub life: Lifetime,
    pub arena: Arena,
    /// Those that it may ask for. The arena may be too small for some.
    pub sizes: Interval,
    /// How many instances have been made, if they are numbered.
    pub count: Option<Var>,
    /// For each instance, its size, unless that is constant.
    pub size: Option<Var>,
    /// For each instance, whether its life is over, if that can matter.
    pub ended: Option<Var>,
    /// The address of the running task's instance, for a thread-local object that other tasks reach.
    pub own: Option<Var>,
}

/// What an access asks of memory.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// None if it only asks whether the address is valid.
    pub plane: Option<&'a Plane>,
    pub bytes: i128,
    pub must_be_writable: bool,
}

impl<'a> Plan<'a> {
    pub fn new(facts: Facts<'a>, program: &Program) -> Plan<'a> {
        let runs = runs::multiplicities(program);
        let holdings = Holdings::new(&facts, program);
        let lifetimes = lifetimes::lifetimes(&facts, program, &runs, &holdings);
        let arenas = space::arenas(&facts, program, &lifetimes);
        let place = |id: ObjectId| Placement::new(&facts, id, lifetimes[id.0], arenas[id.0]);
        let placements = facts.memory.ids().map(place).collect();
        let mut plan = Plan {
            facts,
            layout: Layout::default(),
            dependences: Dependences::default(),
            holdings,
            placements,
        };
        plan.layout = Layout::new(&plan, &uses::uses(&plan, program, &runs), program.main);
        plan.dependences = plan.find_dependences(program);
        plan
    }

    /// The only value that `expr` can have, be it a number or an address.
    pub fn constant(&self, expr: &Expr) -> Option<Expr> {
        // What may fail has to be evaluated anyway.
        let value = (expr.ty().is_scalar() && !expr.may_fail()).then(|| self.facts.value(expr))?;
        let address = value.as_pointer().and_then(|(object, offset)| {
            let Placement { life, arena, .. } = &self[object];
            (!life.is_numbered && arena.holds(Interval::one(offset))).then(|| arena.address(offset))
        });
        Some(number(address.or(value.as_number())?, expr.ty()))
    }

    /// Where a valid access lands, if it can be valid from this base.
    pub fn target(&self, addr: &AbstractAddress, base: Base, request: Request) -> Option<Target> {
        let ((id, offsets), Request { bytes, must_be_writable, .. }) = (base, request);
        let (object, arena) = (&self.facts.memory.objects[id], &self[id].arena);
        let (low, high) = arena.reach();
        let is_protected = must_be_writable && object.is_read_only;
        if !object.is_data() || is_protected || offsets.clip(low, high).is_none() {
            return None;
        }
        addr.target(base, bytes, Some(arena.capacity))
    }
}

impl ops::Index<ObjectId> for Plan<'_> {
    type Output = Placement;

    fn index(&self, id: ObjectId) -> &Placement {
        &self.placements[id.0]
    }
}

impl Placement {
    /// Whether other tasks can tell when an instance ends.
    pub fn ends_in_view(&self) -> bool {
        self.ended.is_some() && self.life.scope == Scope::Global
    }

    fn new(facts: &Facts, id: ObjectId, life: Lifetime, arena: Arena) -> Placement {
        let (object, pointer) = (&facts.memory.objects[id], facts.memory.pointer_type());
        let sizes = facts.sizes(id).unwrap_or(Interval::one(arena.capacity));
        let var = |role, ty, scope| {
            Var::new(format!("{}.{role}", object.name), ty, scope, Origin::Generated)
        };
        let for_each = |role, ty| var(role, keyed(arena.instance_bits, ty), life.scope);
        let has_own = life.is_numbered && object.is(Storage::ThreadLocal);
        let count = || var("count", Type::unsigned(arena.instance_bits), life.count_scope);
        Placement {
            count: life.is_numbered.then(count),
            size: (sizes.step != 0).then(|| for_each("size", pointer.clone())),
            ended: life.may_outlive.then(|| for_each("ended", Type::Bool)),
            own: has_own.then(|| var("own", pointer.clone(), Scope::Task)),
            life,
            arena,
            sizes,
        }
    }
}

/// One `cell` for each key of so many bits.
pub fn keyed(bits: u32, cell: Type) -> Type {
    if bits == 0 { cell } else { Type::map(Type::unsigned(bits), cell) }
}
