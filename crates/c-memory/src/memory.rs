//! What a front end calls.

use std::ops;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use seqc_ir::{
    BinOp, Builder, Claim, Expr, Fact, MemoryModel, Order, Place, ProcId, Program, Shape, Span,
    Stage, StmtKind, Type, Var, fold, validate,
};

use crate::placeholder::{Effect, Load, LoadKind, Path, Placeholders, Slot, Term};
use crate::plan::Plan;
use crate::scopes::Scopes;
use crate::unwritten::{self, Unwritten};
use crate::{analysis, emit};

/// That of glibc's `malloc` and gcc's `alloca`, on both machines.
const BLOCK_ALIGNMENT: u64 = 16;

/// Summed over all variables: how many targets each has beyond the first.
const MAX_TANGLE: usize = 20_000;

/// The objects of one program, and the uses that it makes of them.
///
/// A pointer is an integer, and casts between the two are free. Each operand is evaluated once, before any switch
/// point. Statements get the builder's span. In the set-up, nothing is a switch point.
#[derive(Debug)]
pub struct Memory {
    pub(crate) pointer_bits: u8,
    /// What accesses have to state of their order.
    pub model: MemoryModel,
    /// Whether races are looked for. If not, what could only race needs no switch point.
    pub checks_races: bool,
    /// If not, its tasks are processes, which share no bytes. Then no access is a switch point, and data that is only
    /// ever copied is not kept.
    pub has_threads: bool,
    /// The variables in which a pointer becomes a mere number.
    pub(crate) numbers: FxHashSet<Var>,
    /// Set by [`Memory::untangle`].
    pub(crate) is_tangled: bool,
    pub(crate) objects: Vec<Object>,
    pub(crate) placeholders: Placeholders,
    /// The locals that receive the addresses of automatic objects.
    pub(crate) frame_pointers: FxHashSet<Var>,
    /// The objects that may leak.
    pub(crate) blocks: FxHashSet<ObjectId>,
    pub(crate) unwritten: Unwritten,
    pub(crate) scopes: Scopes,
    pub(crate) literals: FxHashSet<ObjectId>,
}

/// A variable in memory, or a place in the source that allocates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub(crate) usize);

#[derive(Debug)]
pub(crate) struct Object {
    pub name: String,
    pub kind: Kind,
    pub size: Option<u64>,
    pub span: Option<Span>,
    /// What the program may rely on its start to be a multiple of.
    pub alignment: u64,
    /// Whether one activation may hold several instances of this automatic object.
    pub piles_up: bool,
    /// Whether a write is an error, except in the set-up.
    pub is_read_only: bool,
    /// See [`Memory::keep_in_task`].
    pub must_stay_in_task: bool,
    /// None if only the library knows of it.
    pub shape: Option<Shape>,
    /// The placeholder for its start.
    pub address: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Data(Storage),
    Function(ProcId),
}

/// How long an object lives, and what it holds at first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Always there, and zero.
    Static,
    /// Always there, and arbitrary: it is declared but never defined.
    External,
    /// Always there, and zero. Only the set-up may write it.
    ReadOnly,
    /// Once in each task, and zero.
    ThreadLocal,
    /// From [`Memory::allocate`] to [`Memory::release`], and arbitrary.
    Automatic,
    /// From [`Memory::allocate`] to [`Memory::free`].
    Heap {
        /// Zero if set, and otherwise arbitrary.
        zeroed: bool,
    },
}

/// `base + offset + index * stride + ...`, in bytes.
#[derive(Clone, Debug)]
pub struct Address {
    /// A pointer.
    pub base: Expr,
    /// A constant displacement.
    pub offset: i64,
    /// Displacements that may vary.
    pub indexes: Vec<Index>,
    /// Within an array that other members follow in its struct: how many bytes are left of that array, as a signed
    /// 64-bit integer. An access of more is a failure.
    pub room: Option<Expr>,
}

/// `value * stride`, in bytes.
#[derive(Clone, Debug)]
pub struct Index {
    /// A signed 64-bit integer.
    pub value: Expr,
    /// The size of an element.
    pub stride: u64,
    /// For a subscript of an array that other members follow in its struct: how many elements it has.
    /// This keeps those members apart from the array, and makes an overrun into them a failure.
    pub length: Option<u64>,
}

/// What the race check and the memory model need to know of an access.
#[derive(Clone, Debug)]
pub struct AccessInfo {
    /// What the source calls the location.
    pub name: Arc<str>,
    /// Whether the front end shows the value by itself.
    pub is_shown: bool,
    /// Whether the access is atomic.
    pub atomic: bool,
    /// Its order, which is [`Order::Plain`] unless it is atomic.
    pub order: Order,
    /// The order of a comparison that fails.
    pub on_failure: Order,
    /// Whether it is one of several that make up an atomic access.
    pub is_part: bool,
}

impl AccessInfo {
    /// Of an access that is not atomic, and that the front end does not show.
    pub fn plain(name: &str) -> AccessInfo {
        let (name, order) = (name.into(), Order::Plain);
        AccessInfo {
            name,
            is_shown: false,
            atomic: false,
            order,
            on_failure: order,
            is_part: false,
        }
    }
}

impl From<Expr> for Address {
    fn from(base: Expr) -> Address {
        Address { base, offset: 0, indexes: Vec::new(), room: None }
    }
}

impl Object {
    pub fn is(&self, storage: Storage) -> bool {
        self.kind == Kind::Data(storage)
    }

    pub fn is_data(&self) -> bool {
        matches!(self.kind, Kind::Data(_))
    }

    pub fn is_heap(&self) -> bool {
        matches!(self.kind, Kind::Data(Storage::Heap { .. }))
    }

    /// Whether there is one for all tasks, from start to end.
    pub fn is_static(&self) -> bool {
        !(self.is_heap() || self.is(Storage::Automatic) || self.is(Storage::ThreadLocal))
    }

    pub fn starts_arbitrary(&self) -> bool {
        use Storage::*;
        matches!(self.kind, Kind::Data(External | Automatic | Heap { zeroed: false }))
    }
}

impl ops::Index<ObjectId> for Vec<Object> {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.as_slice()[id.0]
    }
}

impl ops::IndexMut<ObjectId> for Vec<Object> {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.as_mut_slice()[id.0]
    }
}

impl Address {
    /// So many bytes further.
    pub fn displaced(self, bytes: i64) -> Address {
        let room = self.room.map(|room| fold::with(BinOp::Sub, &room, bytes));
        Address { offset: self.offset.wrapping_add(bytes), room, ..self }
    }

    /// So many elements further.
    pub fn indexed(mut self, index: Index) -> Address {
        let bytes = fold::with(BinOp::Mul, &index.value, index.stride);
        self.room = self.room.map(|room| fold::binary(BinOp::Sub, &room, &bytes));
        self.indexes.push(index);
        self
    }

    /// Fails unless `size` bytes fit the `room`.
    pub(crate) fn require_room(&self, b: &mut Builder, size: &Expr) {
        let is_one_element = |last: &Index| {
            last.length.is_some() && size.as_const().is_some_and(|it| it <= last.stride.into())
        };
        // The check of a subscript says as much.
        let Some(room) =
            self.room.as_ref().filter(|_| !self.indexes.last().is_some_and(is_one_element))
        else {
            return;
        };
        let fits = fold::binary(BinOp::Le, &fold::cast(size, room.ty()), room);
        if fits.as_bool() != Some(true) {
            b.note(Fact::Confines, "", Vec::new());
            b.assert(fits, Claim::ValidAccess);
        }
    }

    fn split(&self) -> (Path, Vec<Expr>) {
        let steps = self.indexes.iter().map(|index| (index.stride, index.length)).collect();
        let indexes = self.indexes.iter().map(|index| &index.value);
        let operands = std::iter::once(&self.base).chain(indexes).cloned().collect();
        (Path { offset: self.offset, steps }, operands)
    }
}

impl Memory {
    /// How many separate things can be [synchronised](Memory::synchronize) on at one address.
    pub const CHANNELS: u32 = 4;

    /// An empty memory, for pointers of 32 or 64 bits.
    pub fn new(pointer_bits: u8) -> Memory {
        let (objects, placeholders, frame_pointers, blocks, unwritten, scopes) = Default::default();
        Memory {
            pointer_bits,
            model: MemoryModel::Sc,
            checks_races: false,
            has_threads: true,
            numbers: FxHashSet::default(),
            is_tangled: false,
            objects,
            placeholders,
            frame_pointers,
            blocks,
            unwritten,
            scopes,
            literals: FxHashSet::default(),
        }
    }

    /// The unsigned type of pointers and sizes.
    pub fn pointer_type(&self) -> Type {
        Type::Bits { width: self.pointer_bits, signed: false }
    }

    /// A new object. Without a `size`, it gets one from [`Memory::allocate`], or else is as large as can be.
    pub fn declare(
        &mut self,
        name: &str,
        storage: Storage,
        size: Option<u64>,
        span: Span,
    ) -> ObjectId {
        self.add(name, Kind::Data(storage), size, Some(span))
    }

    /// Says that the user knows of the object, and what a trace is to call its parts.
    pub fn describe(&mut self, object: ObjectId, shape: Shape) {
        self.objects[object].shape = Some(shape);
    }

    /// Has each instance of the object start at a multiple of `bytes`, which is a power of two.
    pub fn align(&mut self, object: ObjectId, bytes: u64) {
        self.objects[object].alignment = self.objects[object].alignment.max(bytes);
    }

    /// The same for the block that was just allocated at `pointer`, with an alignment that may vary.
    pub fn align_block(&mut self, b: &mut Builder, pointer: Expr, bytes: Expr) {
        self.placeholders.add_effect(b, Effect::Align, vec![pointer, bytes]);
    }

    /// The object of which [`Memory::address`] gave this.
    pub fn object_at(&self, address: &Expr) -> Option<ObjectId> {
        let (Term::Address(object), _) = self.placeholders.term(address)? else { return None };
        Some(*object)
    }

    /// The address of an object that is neither automatic nor on the heap.
    pub fn address(&self, object: ObjectId) -> Expr {
        self.objects[object].address.clone()
    }

    /// The address of a function. Each call makes a new one.
    pub fn function(&mut self, name: &str, proc: ProcId) -> Expr {
        let object = self.add(name, Kind::Function(proc), Some(0), None);
        self.address(object)
    }

    /// A pointer to a new instance of an automatic or heap object. `size` counts if none was declared.
    ///
    /// An automatic object is released before the same activation allocates it again.
    pub fn allocate(&mut self, b: &mut Builder, object: ObjectId, size: Option<Expr>) -> Expr {
        let result = b.local(format!("{}_at", self.objects[object].name), self.pointer_type());
        let pointer = result.get();
        if self.objects[object].is(Storage::Automatic) {
            self.frame_pointers.insert(result.clone());
        }
        self.placeholders.add_effect(b, Effect::Allocate(object, result), Vec::from_iter(size));
        pointer
    }

    /// The same for an automatic object of which the activation may hold other instances already.
    pub fn allocate_another(&mut self, b: &mut Builder, object: ObjectId, size: Expr) -> Expr {
        self.objects[object].piles_up = true;
        self.align(object, BLOCK_ALIGNMENT);
        self.allocate(b, object, Some(size))
    }

    /// Ends the life of the automatic object for which [`Memory::allocate`] gave `pointer`.
    pub fn release(&mut self, b: &mut Builder, object: ObjectId, pointer: Expr) {
        self.placeholders.add_effect(b, Effect::Release(object), vec![pointer]);
    }

    /// Ends the life of the running task's thread-local objects.
    pub fn release_thread_locals(&mut self, b: &mut Builder) {
        self.placeholders.add_effect(b, Effect::ReleaseThreadLocals, Vec::new());
    }

    /// Ends the life of a heap object. It fails unless `pointer` is null or the start of a live one.
    pub fn free(&mut self, b: &mut Builder, pointer: Expr) {
        self.placeholders.add_effect(b, Effect::Free, vec![pointer]);
    }

    /// The size of the object that `pointer` points into, or 0. It has the type of a pointer.
    pub fn size_of(&mut self, b: &mut Builder, pointer: Expr) -> Expr {
        let result = b.local("size", self.pointer_type());
        let size = result.get();
        self.placeholders.add_effect(b, Effect::SizeOf(result), vec![pointer]);
        size
    }

    /// The address as a pointer. This is a pure expression.
    pub fn pointer(&mut self, address: &Address) -> Expr {
        if address.offset == 0 && address.indexes.is_empty() {
            return address.base.clone();
        }
        let (path, operands) = address.split();
        self.placeholders.add_term(Term::Pointer(path), operands, self.pointer_type()).get()
    }

    /// Reads an integer of 8, 16, 32 or 64 bits into a new local.
    pub fn load(
        &mut self,
        b: &mut Builder,
        address: &Address,
        ty: &Type,
        info: &AccessInfo,
    ) -> Expr {
        address.require_room(b, &bytes_of(ty));
        self.in_one_step(b, info, |this, b| {
            this.begin_step(b, address.split(), ty, Some(info), LoadKind::Read)
        })
    }

    /// Writes an integer of 8, 16, 32 or 64 bits.
    pub fn store(&mut self, b: &mut Builder, address: &Address, value: Expr, info: &AccessInfo) {
        address.require_room(b, &bytes_of(value.ty()));
        self.in_one_step(b, info, |this, b| this.write(b, address, value, Some(info.clone())));
    }

    /// Replaces an integer by what `update` makes of it, in one step that races as a write, and gives the old
    /// value. It is for read-modify-writes and bit-fields. `update` must not change what `address` reads.
    pub fn modify(
        &mut self,
        b: &mut Builder,
        address: &Address,
        ty: &Type,
        info: &AccessInfo,
        update: impl FnOnce(&mut Builder, Expr) -> Expr,
    ) -> Expr {
        self.in_one_step(b, info, |this, b| {
            let old = this.begin_step(b, address.split(), ty, Some(info), LoadKind::Modify);
            let new = update(b, old.clone());
            this.write(b, address, new, None);
            old
        })
    }

    /// Stores `desired` if the address holds `expected`, in one step, and gives the old value.
    /// If it stores nothing, it races as a read.
    pub fn compare_exchange(
        &mut self,
        b: &mut Builder,
        address: &Address,
        expected: Expr,
        desired: Expr,
        info: &AccessInfo,
    ) -> Expr {
        let (path, mut operands) = address.split();
        operands.push(expected.clone());
        self.in_one_step(b, info, |this, b| {
            let old =
                this.begin_step(b, (path, operands), expected.ty(), Some(info), LoadKind::Compare);
            b.when(old.equals(expected), |b| this.write(b, address, desired, None));
            old
        })
    }

    /// Acquires all that was released to one channel of an address, or releases to it. It is no switch point.
    pub fn synchronize(&mut self, b: &mut Builder, pointer: Expr, order: Order, channel: u32) {
        if self.model.follows_orders() {
            self.placeholders.add_effect(b, Effect::Sync(order, channel), vec![pointer]);
        }
    }

    /// Reads the byte in which a library object keeps its state. It is checked, but belongs to the step of the
    /// operation on that object, and so is no switch point and races with nothing.
    pub fn peek(&mut self, b: &mut Builder, address: &Address) -> Expr {
        self.begin_step(b, address.split(), &Type::unsigned(8), None, LoadKind::Read)
    }

    /// Writes the byte that [`Memory::peek`] reads, in the same way, and past any store buffer.
    pub fn poke(&mut self, b: &mut Builder, address: &Address, byte: Expr) {
        self.begin_step(b, address.split(), byte.ty(), None, LoadKind::Modify);
        self.write(b, address, byte, None);
    }

    /// A cell beside the address, which holds a task or an integer and is zero at first. Each slot and type has
    /// its own.
    ///
    /// It may be assigned, locked, unlocked, and read in any expression, with no check, switch point or race.
    pub fn ghost(&mut self, slot: u32, ty: Type, pointer: Expr) -> Place {
        let slot = Slot { number: slot, ty: ty.clone() };
        self.placeholders.add_term(Term::Ghost(slot), vec![pointer], ty)
    }

    /// The start of the object that `pointer` points into, or else null. This is a pure expression.
    pub fn object_start(&mut self, pointer: Expr) -> Expr {
        self.placeholders.add_term(Term::Start, vec![pointer], self.pointer_type()).get()
    }

    /// Whether `bits` may come from a pointer to an object. This becomes a constant.
    pub fn may_be_pointer(&mut self, bits: Expr) -> Expr {
        self.placeholders.add_term(Term::MayBePointer, vec![bits], Type::Bool).get()
    }

    /// Has a pointer that passes through `var` lead to no object, as in another process.
    pub fn keep_numbers_in(&mut self, var: &Var) {
        self.numbers.insert(var.clone());
    }

    /// Fails unless `pointer` points into a live object. It is no switch point.
    pub fn check_valid(&mut self, b: &mut Builder, pointer: Expr) {
        self.placeholders.add_effect(b, Effect::Check, vec![pointer]);
    }

    /// Calls the function at `target`, and fails if there is none. Arguments and results are converted to the
    /// types that receive them; extra ones are dropped, and missing ones are zero.
    pub fn call_indirect(
        &mut self,
        b: &mut Builder,
        target: Expr,
        args: Vec<Expr>,
        results: Vec<Var>,
    ) {
        self.placeholders.add_effect(b, Effect::Call(results), [vec![target], args].concat());
    }

    /// Makes a write to the object that was declared last an error.
    pub fn protect_latest(&mut self) {
        self.objects.last_mut().expect("there is an object").is_read_only = true;
    }

    /// How many objects there are so far.
    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// Has an execution cut where it allocates one of the objects since there were so many, if another task may reach that.
    pub fn keep_in_task(&mut self, earlier: usize) {
        self.objects.iter_mut().skip(earlier).for_each(|it| it.must_stay_in_task = true);
    }

    /// Replaces every placeholder in `program`, which is then at [`Stage::Source`].
    pub fn resolve(&self, program: Program) -> Program {
        self.resolve_within(program, usize::MAX).expect("there is no limit")
    }

    /// The same, unless the program is tangled: so many pointers have so many targets that no method would get far.
    pub fn try_resolve(&self, program: Program) -> Option<Program> {
        self.resolve_within(program, MAX_TANGLE)
    }

    fn resolve_within(&self, mut program: Program, max_tangle: usize) -> Option<Program> {
        self.check_uses(&mut program);
        let facts = analysis::analyse(self, &program, max_tangle)?;
        analysis::prune(&facts, &mut program);
        let plan = Plan::new(facts, &program);
        emit::replace_placeholders(&plan, &mut program);
        unwritten::answer_questions(&plan, &mut program);
        if !self.has_threads {
            emit::drop_unread_data(&mut program);
        }
        if cfg!(debug_assertions) {
            validate(&program, Stage::Source).expect("resolving keeps a program valid");
        }
        Some(program)
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (0..self.objects.len()).map(ObjectId)
    }

    pub(crate) fn thread_locals(&self) -> impl Iterator<Item = ObjectId> {
        self.ids().filter(|&id| self.objects[id].is(Storage::ThreadLocal))
    }

    fn add(&mut self, name: &str, kind: Kind, size: Option<u64>, span: Option<Span>) -> ObjectId {
        let id = ObjectId(self.objects.len());
        let place = self.placeholders.add_term(Term::Address(id), Vec::new(), self.pointer_type());
        let (name, address) = (name.to_owned(), place.get());
        let is_block = matches!(kind, Kind::Data(Storage::Heap { .. }));
        let alignment = if is_block { BLOCK_ALIGNMENT } else { 1 };
        let (piles_up, is_read_only) = (false, kind == Kind::Data(Storage::ReadOnly));
        self.objects.push(Object {
            name,
            kind,
            size,
            span,
            alignment,
            piles_up,
            is_read_only,
            must_stay_in_task: false,
            shape: None,
            address,
        });
        id
    }

    /// Where an atomic access acquires before it races, its mark cannot be the switch point.
    fn in_one_step<T>(
        &mut self,
        b: &mut Builder,
        info: &AccessInfo,
        access: impl FnOnce(&mut Memory, &mut Builder) -> T,
    ) -> T {
        if !self.model.follows_orders() || !info.atomic {
            return access(self, b);
        }
        let mut result = None;
        let step = b.block(|b| result = Some(access(self, b)));
        b.push(StmtKind::Atomic(step));
        result.expect("the block has been built")
    }

    fn begin_step(
        &mut self,
        b: &mut Builder,
        (path, operands): (Path, Vec<Expr>),
        ty: &Type,
        info: Option<&AccessInfo>,
        intent: LoadKind,
    ) -> Expr {
        let result = b.local("read", ty.clone());
        let value = result.get();
        let load = Effect::Load(Load { path, info: info.cloned(), intent, result });
        self.placeholders.add_effect(b, load, operands);
        value
    }

    fn write(&mut self, b: &mut Builder, address: &Address, value: Expr, info: Option<AccessInfo>) {
        let (path, mut operands) = address.split();
        operands.push(value);
        self.placeholders.add_effect(b, Effect::Store(path, info), operands);
    }
}

fn bytes_of(ty: &Type) -> Expr {
    fold::number(ty.width() / 8, &Type::unsigned(64))
}
