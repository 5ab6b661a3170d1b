//! The objects that an execution has met, and what the user calls them.

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use seqc_interp::{Action, Executor};
use seqc_ir::{Access, AddressBook, Duration, Fact, Form, Position, Region, Shape, StmtKind};

use crate::contents::Contents;
use crate::cursor::Cursor;
use crate::parts::Part;
use crate::{Footprint, Moment, Object};

/// A position in [`Objects`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectId(usize);

/// Some bytes of an object, which may lie outside it.
#[derive(Clone)]
pub struct Extent {
    pub object: ObjectId,
    pub bytes: Range<i128>,
}

pub struct Instance<'a> {
    pub region: &'a Region,
    pub name: String,
    pub shape: Shape,
    pub size: Option<u64>,
    pub allocated: Option<Moment>,
    pub ended: Option<Moment>,
    pub contents: Contents,
}

pub struct Objects<'a> {
    book: &'a AddressBook,
    all: Vec<Instance<'a>>,
    /// The latest object at each address, with the task whose it is if it is private.
    latest: FxHashMap<(Option<usize>, i128), ObjectId>,
    /// Those that were allocated, in order.
    allocations: Vec<ObjectId>,
    /// How many have been allocated under each name, of those that may meet.
    counts: FxHashMap<String, usize>,
    /// The same two at the end of an earlier run, with the shape of each allocation.
    surveyed: (Vec<Shape>, FxHashMap<String, usize>),
}

impl<'a> Objects<'a> {
    pub fn new(book: &'a AddressBook) -> Objects<'a> {
        let (all, latest, allocations, counts, surveyed) = Default::default();
        Objects { book, all, latest, allocations, counts, surveyed }
    }

    /// Takes the type of each block from the largest one that a pointer to its start has.
    pub fn survey(&mut self, run: &Executor, action: Action) {
        let (Action::Apply(_), task) = (action, run.state.current) else { return };
        let (pointer, target) = match run.machine.next(&run.state, task).kind() {
            Some(StmtKind::Note(note)) if note.fact == Fact::Allocated => {
                let at = Cursor::new(run, task);
                let [address, size] = at.view().operands(note);
                address.and_then(|address| self.allocate(at.id, address, size));
                return;
            }
            Some(StmtKind::Note(note)) => (note.operands.last(), &note.target),
            Some(StmtKind::Show(show)) => (Some(&show.value), &show.target),
            _ => return,
        };
        let (Some(pointer), Some(target)) = (pointer, target) else { return };
        let at = Cursor::new(run, task);
        if let Some((id, 0)) = at.view().number(pointer).and_then(|it| self.find(at.id, it))
            && let block = &mut self[id]
            && block.region.duration == Duration::Heap
            && (block.shape.size + 1..=block.size.unwrap_or(u64::MAX)).contains(&target.size)
        {
            block.shape = target.clone();
        }
    }

    /// For another run of the same execution.
    pub fn again(self) -> Objects<'a> {
        let (mut shapes, mut counts) = (Vec::new(), FxHashMap::default());
        for instance @ Instance { region, .. } in self.allocations.iter().map(|&id| &self[id]) {
            shapes.push(instance.shape_as_used());
            *counts.entry(name_of(region, &instance.shape)).or_default() +=
                usize::from(may_meet_others(region));
        }
        Objects { surveyed: (shapes, counts), ..Objects::new(self.book) }
    }

    pub fn allocate(&mut self, task: usize, address: i128, size: Option<i128>) -> Option<ObjectId> {
        let position @ Position { region, .. } = self.book.find(address)?;
        let mut instance = Instance::new(region);
        instance.size = size.map(|size| size as u64).or(instance.size);
        if let Some(shape) = self.surveyed.0.get(self.allocations.len()) {
            instance.shape = shape.clone();
        }
        instance.name = name_of(region, &instance.shape);
        if may_meet_others(region) {
            let count =
                *self.counts.entry(instance.name.clone()).and_modify(|it| *it += 1).or_insert(1);
            if self.surveyed.1.get(&instance.name).is_some_and(|&all| all > 1) {
                instance.name += &format!("#{count}");
            }
        }
        let id = self.add(task, address, position, instance);
        self.allocations.push(id);
        Some(id)
    }

    fn add(
        &mut self,
        task: usize,
        address: i128,
        at: Position,
        instance: Instance<'a>,
    ) -> ObjectId {
        let id = ObjectId(self.all.len());
        self.all.push(instance);
        self.latest.insert(key(task, address, at), id);
        id
    }

    /// The object that a task's pointer leads to, and the offset in it.
    pub fn find(&mut self, task: usize, address: i128) -> Option<(ObjectId, i128)> {
        let position = self.book.find(address)?;
        let known = self.latest.get(&key(task, address, position)).copied();
        let id = known.unwrap_or_else(|| self.add(task, address, position, Instance::at(position)));
        Some((id, position.offset))
    }

    pub fn extent(
        &mut self,
        task: usize,
        address: Option<i128>,
        size: Option<i128>,
    ) -> Option<Extent> {
        let (object, offset) = self.find(task, address?)?;
        Some(Extent { object, bytes: offset..offset + size? })
    }

    /// `NULL`, `&tenant.balance`, or a bare number. `size` is that of what the pointer is to, or 0.
    pub fn describe(&self, task: usize, address: i128, size: u64) -> String {
        let Some(position) = self.book.find(address) else {
            return if address == 0 { "NULL".to_owned() } else { address.to_string() };
        };
        let unmet = Instance::at(position);
        let object = self.latest.get(&key(task, address, position)).map_or(&unmet, |&id| &self[id]);
        let part = object.whole().starting(position.offset, size);
        let is_freed = object.ended.is_some() && object.region.duration == Duration::Heap;
        format!(
            "&{}{}",
            object.name_at(&part, position.offset),
            if is_freed { " (freed)" } else { "" }
        )
    }

    /// The variable that an access to `extent` races on. All of an array is one, and so is an object that `is_ending`.
    pub fn raced(&self, extent: &Extent, access: &Access, is_ending: bool) -> (String, Footprint) {
        let (object @ Instance { region, .. }, bytes) = (&self[extent.object], &extent.bytes);
        let whole = object.whole();
        let part = if is_ending { whole } else { whole.holding(bytes, &access.name) };
        let member = part.path.split('[').next().unwrap_or_default();
        let own = part.array.clone().unwrap_or(part.bytes());
        let own = if member.is_empty() { 0..i64::MAX.into() } else { own };
        let keys = region.pattern(own.start.min(bytes.start), own.end.max(bytes.end) - 1);

        let at_line = name_of(region, &object.shape);
        let variable = format!("{}{member}", at_line.split('@').next().unwrap_or_default());
        let is_typed_block =
            region.duration == Duration::Heap && type_name(&object.shape).is_some();
        let is_static = |it: &Region| matches!(it.duration, Duration::Static | Duration::Thread);
        let is_earlier = |it: &&Region| it.name == region.name && it.span < region.span;
        let namesakes = self.book.regions().filter(|it| is_static(it) && is_static(region));
        let footprint = Footprint {
            object: access.object,
            keys: Some(keys).filter(|_| !access.keys.is_empty()),
            at_line: at_line + member,
            origin: object.allocated.filter(|_| !is_typed_block && !is_static(region)),
            namesakes: namesakes.filter(is_earlier).count(),
        };
        (variable, footprint)
    }

    pub fn is_address(&self, number: i128) -> bool {
        self.book.find(number).is_some()
    }
}

impl<'a> Instance<'a> {
    fn new(region: &'a Region) -> Instance<'a> {
        let (name, shape) = (region.name.clone(), region.shape.clone());
        let size = Some(shape.size).filter(|&size| size > 0);
        Instance {
            region,
            name,
            shape,
            size,
            allocated: None,
            ended: None,
            contents: Contents::default(),
        }
    }

    /// One whose allocation the trace has not seen.
    fn at(Position { region, instance, .. }: Position<'a>) -> Instance<'a> {
        let which = if instance > 0 { format!("#{}", instance + 1) } else { String::new() };
        Instance { name: format!("{}{which}", region.name), ..Instance::new(region) }
    }

    /// A block that is a multiple of its type's size is an array, unless the type ends in one that fills it.
    fn shape_as_used(&self) -> Shape {
        let (shape, size) = (&self.shape, self.size.unwrap_or(0));
        let is_open_ended = matches!(&shape.form, Form::Record(_, members)
            if members.iter().any(|it| it.offset + it.shape.size > shape.size));
        let is_array = size > shape.size && size.is_multiple_of(shape.size) && !is_open_ended;
        match self.region.duration {
            Duration::Heap if is_array => {
                Shape { size, form: Form::Array(Arc::new(shape.clone())) }
            }
            _ => shape.clone(),
        }
    }

    pub fn whole(&self) -> Part {
        Part::whole(&self.shape)
    }

    /// Of the byte at `offset`, which lies in or near `part`.
    pub fn name_at(&self, part: &Part, offset: i128) -> String {
        match offset - part.offset {
            0 => format!("{}{}", self.name, part.path),
            ..0 => format!("{}{} - {}", self.name, part.path, part.offset - offset),
            further => format!("{}{} + {further}", self.name, part.path),
        }
    }

    /// Of the innermost part that holds `bytes`.
    pub fn name_of(&self, bytes: &Range<i128>, hint: &str) -> String {
        let part = self.whole().holding(bytes, hint);
        self.name_at(&part, if part.is_scalar() { part.offset } else { bytes.start })
    }

    /// The same if they start with that part, and else that of their first element.
    pub fn name_of_start(&self, bytes: &Range<i128>) -> String {
        let is_aligned = self.whole().holding(bytes, "").offset == bytes.start;
        self.name_of(&(bytes.start..if is_aligned { bytes.end } else { bytes.start + 1 }), "")
    }

    pub fn summary(&self) -> Object {
        let Instance { region, size, allocated, ended, .. } = *self;
        Object {
            name: self.name.clone(),
            duration: region.duration,
            size,
            span: region.span,
            allocated,
            ended,
        }
    }
}

fn key(task: usize, address: i128, position: Position) -> (Option<usize>, i128) {
    (position.region.is_private.then_some(task), address - position.offset)
}

fn may_meet_others(region: &Region) -> bool {
    region.instances > 1 || region.duration == Duration::Heap
}

/// A block has the name of its type, if that has one, before its line.
fn name_of(region: &Region, shape: &Shape) -> String {
    let typed = region.name.split_once('@').zip(type_name(shape));
    typed.map_or_else(|| region.name.clone(), |((_, line), name)| format!("{name}@{line}"))
}

fn type_name(shape: &Shape) -> Option<&str> {
    match &shape.form {
        Form::Record(name, _) | Form::Opaque(name) => Some(&**name).filter(|it| !it.is_empty()),
        Form::Array(element) => type_name(element),
        _ => None,
    }
}

impl<'a> Index<ObjectId> for Objects<'a> {
    type Output = Instance<'a>;

    fn index(&self, id: ObjectId) -> &Instance<'a> {
        &self.all[id.0]
    }
}

impl<'a> IndexMut<ObjectId> for Objects<'a> {
    fn index_mut(&mut self, id: ObjectId) -> &mut Instance<'a> {
        &mut self.all[id.0]
    }
}
