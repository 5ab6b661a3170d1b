//! What each [`Fact`] adds to a trace.

use seqc_ir::{Duration, Fact, Note, Span};

use crate::builder::Builder;
use crate::cursor::Cursor;
use crate::locations::Key;
use crate::locks::{self, Waiting};
use crate::objects::{Extent, ObjectId};
use crate::parts::Part;
use crate::steps::Copy;
use crate::{Event, HeldLock, InputValue, Moment, Operation, SharedValue};

/// What a task has said that it is about to do.
#[derive(Clone)]
pub enum Intent {
    Access(Touch),
    /// To check that an access stays within a member.
    Confine,
    /// To check that this block can be reached.
    Keep(ObjectId),
    /// To fail, for this reason.
    Misuse(String),
}

#[derive(Clone)]
pub struct Touch {
    pub operation: Operation,
    /// The pointer, before any displacement.
    pub pointer: i128,
    /// Where it leads, as far as that is known.
    pub extent: Option<Extent>,
    /// How the source writes the location, if it shows the value by itself.
    pub expression: String,
    /// What the location is called, once it has been accessed, if its type is known.
    pub name: Option<String>,
}

impl Builder<'_> {
    pub fn note(&mut self, at: &Cursor, now: Moment, note: &Note) {
        let (operands @ [first, second, third], text) = (at.view().operands(note), &*note.text);
        match note.fact {
            Fact::Reads => self.intend(at.id, Operation::Read, operands, text),
            Fact::Writes => self.intend(at.id, Operation::Write, operands, text),
            Fact::Frees => self.intend(at.id, Operation::Free, [first, first, Some(0)], ""),
            Fact::Calls => self.intend(at.id, Operation::Call, operands, ""),
            Fact::Assigns | Fact::Classifies => {}
            Fact::Keeps => {
                let block = first.and_then(|address| self.objects.find(at.id, address));
                self.intents.extend(block.map(|(block, _)| (at.id, Intent::Keep(block))));
            }
            Fact::Confines => _ = self.intents.insert(at.id, Intent::Confine),
            Fact::Misuses => {
                let name = self.lockable(at.id, first).map_or("it".to_owned(), |(_, name)| name);
                self.intents.insert(at.id, Intent::Misuse(text.replace("{}", &name)));
            }
            Fact::Loaded | Fact::Stored => self.transfer(at, note, operands),
            Fact::Filled => self.fill(at, [first, second], third),
            Fact::Allocated => self.allocate(at, now, operands),
            Fact::Ended => self.end_life(at, now, first),
            Fact::Declares => {
                let describe = |address, size| self.objects.describe(at.id, address, size);
                let value =
                    note.operands.get(1).map(|it| at.view().value(it, &note.target, describe));
                let scope = Span { end: first.unwrap_or(0) as u32, ..now.span };
                self.calls.enter(at).declare(text, scope, value);
            }
            Fact::Awaits => {
                let object = self.lockable(at.id, first);
                if let Some(((_, name), _)) = object.as_ref().zip(second) {
                    self.remark(at, format!("waits on {name}"));
                }
                let statement = (now.pass, at.activation.1);
                self.locks.begin_wait(
                    at.id,
                    Waiting { kind: text.to_owned(), object, statement },
                    second,
                );
            }
            Fact::Expects => {
                let (kind, statement) =
                    (at.view().filled(text, &note.operands), (now.pass, at.activation.1));
                self.locks.begin_wait(at.id, Waiting { kind, object: None, statement }, None);
            }
            Fact::Tells => self.remark(at, at.view().filled(text, &note.operands)),
            Fact::Wakes => self.wake(at, now, first, second.unwrap_or(0)),
            Fact::Acquired | Fact::Released => {
                let Some((key, name)) = self.lockable(at.id, first) else { return };
                let step = &mut self.step(at).step;
                step.lock = Some(name.clone());
                if note.fact == Fact::Acquired {
                    step.event = Some(Event::Locks);
                    self.locks.acquire(key, HeldLock { kind: text.to_owned(), name, taken: now });
                } else {
                    step.event = Some(Event::Unlocks);
                    self.locks.release(&key, at.id);
                }
            }
            Fact::WakesSpuriously => {
                self.premises.wake_spuriously(now);
                self.remark(at, "spurious wake-up".to_owned());
            }
            Fact::CallsOpaque => self.premises.call_opaque(text, now),
            Fact::TakesInput => {
                let input = InputValue { function: text.to_owned(), span: now.span, value: None };
                self.step(at).step.inputs.push(input);
                self.next_input = Some(self.steps.drafts.len() - 1);
            }
            Fact::Violates => {
                let what = at.view().filled(text, &note.operands);
                self.intents.insert(at.id, Intent::Misuse(what));
            }
            Fact::Iterates => {
                let iteration = at.view().filled(text, &note.operands);
                self.calls.enter(at).iteration = Some(iteration).filter(|it| !it.is_empty());
            }
            Fact::Advises => {
                let variable = first.and_then(|address| self.objects.find(at.id, address));
                self.calls.enter(at).advice.extend(variable.map(|(it, _)| (it, text.to_owned())));
            }
            Fact::Sends | Fact::Receives => self.follow_message(at, now, note),
            Fact::Compares => {
                let (view, (values, keys)) = (at.view(), note.operands.split_at(2));
                let values = [0, 1].map(|it| view.filled("{}", &values[it..=it]));
                self.compared = Some((view.filled(text, keys), values));
            }
            Fact::PermitsRead | Fact::PermitsWrite => {
                let extent = self.objects.extent(at.id, first.filter(|_| text.is_empty()), second);
                let name = match &extent {
                    Some(Extent { object, bytes }) => self.objects[*object].name_of_start(bytes),
                    None => at.view().filled(text, &note.operands),
                };
                let writes = note.fact == Fact::PermitsWrite;
                // A macro of C does nothing else that would show.
                if extent.is_some() {
                    self.remark(
                        at,
                        format!("may {} {name}", if writes { "write" } else { "read" }),
                    );
                }
                self.permissions.take(name, extent, writes, now);
            }
            Fact::Revokes => self.permissions.revoke(at.id),
            Fact::Remark => self.remark(at, text.replace("{}", &first.unwrap_or(0).to_string())),
        }
    }

    pub fn remark(&mut self, at: &Cursor, remark: String) {
        self.step(at).step.remarks.push(remark);
    }

    /// The lock, condition variable or the like at an address, and its name.
    fn lockable(&mut self, task: usize, address: Option<i128>) -> Option<(locks::Key, String)> {
        let (object, offset) = self.objects.find(task, address?)?;
        Some((
            locks::Key::Memory(object, offset),
            self.objects[object].name_of(&(offset..offset + 1), ""),
        ))
    }

    fn wake(&mut self, at: &Cursor, now: Moment, address: Option<i128>, seats: i128) {
        let Some((key, name)) = self.lockable(at.id, address) else { return };
        let woken = self.locks.wake(key, seats, now);
        let woken = Vec::from_iter(woken.into_iter().map(|task| at.run.names.all[task].as_str()));
        let remark = match &woken[..] {
            [] => format!("wakes nobody on {name}"),
            woken => format!("wakes {}", woken.join(", ")),
        };
        self.remark(at, remark);
    }

    fn intend(
        &mut self,
        task: usize,
        operation: Operation,
        operands: [Option<i128>; 3],
        expression: &str,
    ) {
        let [Some(pointer), address, size] = operands else {
            self.intents.remove(&task);
            return;
        };
        // It is the pointer that says which object is meant.
        let extent =
            self.objects.find(task, pointer).zip(address).map(|((object, offset), address)| {
                let start =
                    offset + signed_distance(pointer, address, self.objects[object].region.start);
                Extent { object, bytes: start..start + size.unwrap_or(1) }
            });
        let touch =
            Touch { operation, pointer, extent, expression: expression.to_owned(), name: None };
        self.intents.insert(task, Intent::Access(touch));
    }

    /// A load or a store has taken place.
    fn transfer(
        &mut self,
        at: &Cursor,
        note: &Note,
        [address, size, mut value]: [Option<i128>; 3],
    ) {
        let is_written = note.fact == Fact::Stored;
        match note.register.clone().map(|register| (at.id, register)) {
            Some(register) if is_written => {
                value = value.or(self.registers.get(&register).copied().flatten())
            }
            Some(register) => _ = self.registers.insert(register, value),
            None => {}
        }
        let Some(extent) = self.objects.extent(at.id, address, size) else { return };
        let expression = match self.intents.get(&at.id) {
            Some(Intent::Access(touch)) => touch.expression.clone(),
            _ => String::new(),
        };
        let object = &mut self.objects[extent.object];
        if is_written || value.is_some() {
            object.contents.set(&extent.bytes, value);
        }
        if expression.is_empty() && (!is_written || object.region.is_internal) {
            return;
        }
        let parts = if expression.is_empty() {
            self.objects.copied(&extent)
        } else {
            self.objects.accessed(&extent, &expression)
        };
        if let ([only], Some(Intent::Access(touch))) = (&parts[..], self.intents.get_mut(&at.id)) {
            touch.name =
                only.is_scalar().then(|| self.objects[extent.object].name_at(only, only.offset));
        }
        if expression.is_empty() && !parts.is_empty() {
            self.copy(at, extent.clone());
        }
        self.share(at, &extent, parts, is_written);
    }

    fn fill(&mut self, at: &Cursor, [address, size]: [Option<i128>; 2], byte: Option<i128>) {
        let Some(mut extent) = self.objects.extent(at.id, address, size) else { return };
        let object = &mut self.objects[extent.object];
        if extent.bytes.is_empty() && byte.is_none() {
            extent.bytes = 0..object.size.unwrap_or(0).into();
        }
        object.contents.fill(&extent.bytes, byte.map(|byte| byte as u8));
        if !object.region.is_internal && !extent.bytes.is_empty() {
            let (name, size) =
                (object.name_of(&extent.bytes, ""), extent.bytes.end - extent.bytes.start);
            let value = byte.map_or("*".to_owned(), |byte| format!("{size} bytes of {byte}"));
            let parts = self.objects.copied(&extent);
            match self.objects.bindings(at.id, &extent) {
                only if only.len() == 1 && parts.len() == 1 => {
                    self.step(at).step.writes.extend(only)
                }
                _ => self.step(at).step.writes.push((name, value)),
            }
            self.share(at, &extent, parts, true);
        }
    }

    /// Shows a write that the source does not name, as one with those just before it.
    fn copy(&mut self, at: &Cursor, mut extent: Extent) {
        self.steps.resume_copy(self.steps.current(at.activation), at.run.segment);
        let draft = self.step(at);
        let adjoins = |Copy { extent: old, .. }: &Copy| {
            old.object == extent.object
                && old.bytes.start <= extent.bytes.end
                && extent.bytes.start <= old.bytes.end
        };
        if let Some(Copy { extent: Extent { bytes, .. }, earlier_writes }) =
            draft.copy.take().filter(adjoins)
        {
            extent.bytes = bytes.start.min(extent.bytes.start)..bytes.end.max(extent.bytes.end);
            draft.step.writes.truncate(earlier_writes);
        }
        let bindings = self.objects.bindings(at.id, &extent);
        let draft = self.step(at);
        draft.copy = Some(Copy { extent, earlier_writes: draft.step.writes.len() });
        draft.step.writes.extend(bindings);
    }

    /// Tells the step the values of `parts`, and after a write those of the other locations that it has changed.
    fn share(
        &mut self,
        at: &Cursor,
        Extent { object, bytes }: &Extent,
        mut parts: Vec<Part>,
        is_written: bool,
    ) {
        let instance = &mut self.objects[*object];
        if instance.region.is_private || instance.region.duration == Duration::Constant {
            return;
        }
        parts.iter().for_each(|part| instance.contents.list(part));
        if is_written {
            parts = instance.contents.listed(bytes);
        }
        let shared = parts.into_iter().map(|part| {
            let value = self.objects.value(at.id, *object, &part).unwrap_or("*".to_owned());
            let name = || self.objects[*object].name_at(&part, part.offset);
            let location = self.locations.add(Key::Memory(*object, part.path.clone()), name);
            SharedValue { location, value, is_written }
        });
        let shared = shared.collect();
        self.add_shared(at, shared, false);
    }

    fn allocate(&mut self, at: &Cursor, now: Moment, [address, size, byte]: [Option<i128>; 3]) {
        let Some(id) = address.and_then(|address| self.objects.allocate(at.id, address, size))
        else {
            return;
        };
        let object = &mut self.objects[id];
        object.allocated = Some(now);
        object.contents.fill(&(0..size.unwrap_or(0)), byte.map(|byte| byte as u8));
        match (object.region.is_internal, object.region.duration, object.name.clone()) {
            (false, Duration::Heap, name) => self.remark(at, format!("allocates {name}")),
            (false, ..) => {
                self.calls.enter(at).own(object.region, id);
                self.steps.omit_if_empty(now.pass);
            }
            _ => {}
        }
    }

    fn end_life(&mut self, at: &Cursor, now: Moment, address: Option<i128>) {
        let Some((id, _)) = address.and_then(|address| self.objects.find(at.id, address)) else {
            return;
        };
        let object = &mut self.objects[id];
        object.ended = Some(now);
        let is_block = object.region.duration == Duration::Heap;
        let value = if is_block { "freed" } else { "out of scope" };
        let ended =
            object.contents.listed(&(0..object.size.unwrap_or(0).into())).into_iter().map(|part| {
                let location = self.locations.add(Key::Memory(id, part.path), String::new);
                SharedValue { location, value: value.to_owned(), is_written: true }
            });
        let ended = ended.collect();
        if let (true, false, name) = (is_block, object.region.is_internal, object.name.clone()) {
            self.remark(at, format!("frees {name}"));
        }
        self.add_shared(at, ended, false);
    }
}

/// From one pointer to another, where a displacement backward has wrapped around. `object` is any valid address.
fn signed_distance(from: i128, to: i128, object: i128) -> i128 {
    if object > u32::MAX.into() { ((to - from) as i64).into() } else { ((to - from) as i32).into() }
}
