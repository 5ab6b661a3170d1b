//! The `__seqc_*` functions, by which the models say what C cannot.

use seqc_c_memory::{Address, Memory, Storage};
use seqc_ir::{
    BinOp, Claim, CutKind, Expr, ExprKind, Fact, Operation, Order, Ordered, Place, Property,
    StmtKind, Type, fold,
};

use super::{Lowerer, Mode, Operand, RawCall, Repr, Syntax, Value};
use crate::failure::{Result, invalid};
use crate::types::{CType, Int};

/// The ghost cells of type `Task`, which are apart from the models' own.
const HOLDER_SLOT: u32 = 0;
pub const THREAD_SLOT: u32 = 1;

/// Those before which a thread drains its store buffer. Any other that synchronises follows one of these.
const SYNCHRONISING: [&str; 7] =
    ["fence", "yield", "atomic_begin", "await", "lock", "reset", "spawn"];

impl<'a> Lowerer<'a> {
    pub fn intrinsic(&mut self, name: &str, call: RawCall<'a>) -> Result<Option<Value>> {
        let size_t = self.target.size_t();
        Ok(Some(match name {
            "malloc_may_fail" => Value::flag(self.options.malloc_may_fail.into()),
            "has_spurious_events" => Value::flag(self.options.has_spurious_events.into()),
            "has_spurious_wakeups" => Value::flag(self.options.has_spurious_wakeups.into()),
            "has_weak_memory" => Value::flag((!self.options.memory_model.is_sc()).into()),
            "follows_orders" => Value::flag(self.options.memory_model.follows_orders().into()),
            "ranks" => Value::number(self.options.ranks.unwrap_or(0), Int::INT),
            "team_size" => Value::number(self.team_size(), Int::INT),
            "names_team_size" => Value::flag(self.options.threads.is_some().into()),
            "has_tasks_for_teams" => Value::flag(self.options.openmp_as_tasks.into()),
            "line" => Value::number(self.sources.line(self.span(call.syntax)) as i128, Int::INT),
            "outlined" => {
                let Repr::Function(model) = self.value(call.operand(0)?)?.repr else {
                    return invalid("only a function can be outlined");
                };
                let args = call.operands[1..].iter().map(|it| self.value(it));
                args.collect::<Result<_>>().and_then(|args| self.call_procedure(model, args))?
            }
            "uses" => {
                let name = self.text_operand(call, 0)?;
                Value::flag(self.used.contains(name.as_str()).into())
            }
            "checks" => {
                let name = self.text_operand(call, 0)?;
                Value::flag(self.options.properties.iter().any(|it| it.to_string() == name).into())
            }
            "await_unless" => self.await_unless(call.operand(0)?, call.operand(1)?, None)?,
            "await_holder" => {
                let holder = self.task_cell(call, HOLDER_SLOT)?.get();
                self.await_unless(call.operand(1)?, call.operand(2)?, Some(holder))?
            }
            "has_destructors" => Value::flag((!self.destructors().is_empty()).into()),
            "frame" => self.frame_object(call.syntax),
            "land" => self.pointer_operand(call, 0).map(|frame| self.landing(frame))?,
            "choose" => {
                let Ok(width @ 1..=64) = u8::try_from(self.constant(call.operand(0)?)?) else {
                    return invalid("a choice has 1 to 64 bits");
                };
                let choice = self.b().choose("choice", Type::Bits { width, signed: false });
                let int = Int::LONG_LONG.with_sign(false);
                Value::int(fold::cast(&choice.get(), &int.ir()), int)
            }
            "ghost" => {
                let cell = self.number_cell(call)?;
                Value::int(self.snapshot("ghost", cell.get()), size_t)
            }
            "held" | "held_by_self" => {
                let holder = self.task_cell(call, HOLDER_SLOT)?.get();
                let is_held = match name {
                    "held" => holder.binary(BinOp::Ne, Expr::zero(&Type::Task)),
                    _ => holder.equals(running_task()),
                };
                Value::flag(self.snapshot(name, is_held))
            }
            "alloc" | "alloc_block" | "alloc_read_only" => {
                let size = self.operand_as(call.operand(0)?, size_t)?;
                let zeroed = self.constant(call.operand(1)?)? != 0;
                let block = self.allocate(size.clone(), Storage::Heap { zeroed }, call.syntax);
                match name {
                    _ if self.is_unevaluated() => {}
                    "alloc_block" => self.memory.latest_may_leak(),
                    "alloc_read_only" => self.memory.protect_latest(),
                    _ => {}
                }
                // Whoever gets the pointer without happens-before races with the zeroing.
                if zeroed && name == "alloc_block" && self.follows_orders() {
                    let start = Address::from(self.word(&block)?);
                    self.memory.rewrite_range(&mut self.body.b, &start, size, "calloc()".into());
                }
                block
            }
            "peek" => {
                let address = Address::from(self.pointer_operand(call, 0)?);
                Value::int(self.memory.peek(&mut self.body.b, &address), Int::CHAR.with_sign(false))
            }
            "size_of" => {
                let pointer = self.pointer_operand(call, 0)?;
                Value::int(self.memory.size_of(&mut self.body.b, pointer), size_t)
            }
            _ if self.intrinsic_statement(name, call)? => Value::void(),
            _ => return self.range_intrinsic(name, call),
        }))
    }

    /// Gives whether `name` is one.
    fn intrinsic_statement(&mut self, name: &str, call: RawCall<'a>) -> Result<bool> {
        if SYNCHRONISING.contains(&name) {
            self.drain_store_buffer();
        }
        let kind = match name {
            "fence" => return Ok(true),
            "yield" | "switch" if self.options.ranks.is_some() => return Ok(true),
            "yield" | "switch" | "switch_ranks" => StmtKind::Yield,
            "atomic_begin" | "atomic_end" => self.procs.sections.boundary(name == "atomic_begin"),
            "assert" => StmtKind::Assert(self.condition(call.operand(0)?)?, Claim::Assertion),
            "require" => StmtKind::Assert(self.condition(call.operand(0)?)?, Claim::ValidCall),
            "require_joined" => {
                StmtKind::Assert(self.condition(call.operand(0)?)?, Claim::ThreadsJoined)
            }
            "conflict" => StmtKind::Assert(false.into(), Claim::Keeps(Property::Race)),
            "await" => StmtKind::Await(self.pure(call.operand(0)?)?, None),
            "set_ghost" => {
                let cell = self.number_cell(call)?;
                StmtKind::Assign(cell, self.operand_as(call.operand(2)?, self.target.size_t())?)
            }
            "lock" | "take" | "unlock" => return self.change_holder(name, call).map(|()| true),
            "enter_section" | "leave_section" | "acquire_from" | "release_to"
                if !self.follows_orders() =>
            {
                return Ok(true);
            }
            "enter_section" => Ordered::bare(Operation::Sync, Order::Acquire),
            "leave_section" => Ordered::bare(Operation::Sync, Order::Release),
            "hold" => StmtKind::Assign(self.task_cell(call, HOLDER_SLOT)?, running_task()),
            "reset" => {
                StmtKind::Assign(self.task_cell(call, HOLDER_SLOT)?, Expr::zero(&Type::Task))
            }
            "join" => StmtKind::Join(self.task_cell(call, THREAD_SLOT)?.get()),
            _ => return self.intrinsic_action(name, call),
        };
        self.b().push(kind);
        Ok(true)
    }

    /// Each holder of an address comes after those before it.
    fn change_holder(&mut self, name: &str, call: RawCall<'a>) -> Result<()> {
        let pointer = self.pointer_operand(call, 0)?;
        let holder = self.memory.ghost(HOLDER_SLOT, Type::Task, pointer.clone());
        let (change, order) = match name {
            "lock" => (StmtKind::Lock(holder), Order::Acquire),
            "take" => (StmtKind::Assign(holder, running_task()), Order::Acquire),
            _ => (StmtKind::Unlock(holder), Order::Release),
        };
        self.b().push(change);
        self.memory.synchronize(&mut self.body.b, pointer, order, 0);
        Ok(())
    }

    fn intrinsic_action(&mut self, name: &str, call: RawCall<'a>) -> Result<bool> {
        match name {
            "assume" => self.condition(call.operand(0)?).map(|cond| self.body.assume(cond))?,
            "unmodelled" => self.text_operand(call, 0).map(|what| self.cut(&what))?,
            "pass_limit" => {
                let limit = CutKind::limit(&self.text_operand(call, 0)?);
                self.b().assert(false, Claim::Uncut(limit));
                self.body.reachable = false;
            }
            "violate" | "leak" => {
                self.worded_note(Fact::Violates, call, 0)?;
                let is_leak = name == "leak";
                self.b().assert(
                    false,
                    if is_leak { Claim::Keeps(Property::Leak) } else { Claim::ValidCall },
                );
                self.body.reachable &= is_leak;
            }
            "depend_on_timing" if let Some(timing) = self.procs.timing.clone() => {
                self.b().assign(&timing, false);
            }
            "note" => self.model_note(call)?,
            "clear" => self.clear_row(call.operand(0)?)?,
            "acquire_from" | "release_to" => {
                let (pointer, channel) =
                    (self.pointer_operand(call, 0)?, self.constant(call.operand(1)?)?);
                let Some(channel) = u32::try_from(channel).ok().filter(|&it| it < Memory::CHANNELS)
                else {
                    return invalid("there is no such channel");
                };
                let order = if name == "release_to" { Order::Release } else { Order::Acquire };
                self.memory.synchronize(&mut self.body.b, pointer, order, channel);
            }
            "valid" => {
                let pointer = self.pointer_operand(call, 0)?;
                self.memory.check_valid(&mut self.body.b, pointer);
            }
            "poke" => {
                let address = Address::from(self.pointer_operand(call, 0)?);
                let byte = self.operand_as(call.operand(1)?, Int::CHAR.with_sign(false))?;
                self.memory.poke(&mut self.body.b, &address, byte);
            }
            "free" => {
                let pointer = self.pointer_operand(call, 0)?;
                self.memory.free(&mut self.body.b, pointer);
            }
            "keep" => self.pointer_operand(call, 0).map(|pointer| self.keep(pointer))?,
            "check_leaks" => self
                .condition(call.operand(0)?)
                .map(|it| self.check_leaks(it.as_bool() != Some(true)))?,
            "jump" => {
                let frame = self.pointer_operand(call, 0)?;
                self.operand_as(call.operand(1)?, self.target.size_t())
                    .map(|value| self.jump(frame, value))?
            }
            "become_child" => self.procs.become_child(&mut self.body.b),
            "run_destructors" => self.call_all(self.destructors())?,
            "spawn" if self.options.ranks.is_some() => self.cut("a thread within a rank of MPI"),
            "spawn" => self.spawn(call)?,
            "thread_exit" => {
                self.pointer_operand(call, 0).map(|result| self.unwind_with(result))?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Waits for either condition, and gives whether the first holds.
    fn await_unless(
        &mut self,
        ready: Operand<'a>,
        interrupted: Operand<'a>,
        blocker: Option<Expr>,
    ) -> Result<Value> {
        let (ready, interrupted) = (self.pure(ready)?, self.pure(interrupted)?);
        self.drain_store_buffer();
        self.b().push(StmtKind::Await(fold::any([ready.clone(), interrupted.clone()]), blocker));
        let is_certain = interrupted.as_bool() == Some(false);
        Ok(Value::flag(if is_certain { true.into() } else { self.snapshot("ready", ready) }))
    }

    /// A condition that can be waited for.
    fn pure(&mut self, cond: Operand<'a>) -> Result<Expr> {
        let (code, cond) =
            self.nested(|this| this.in_mode(Mode::Await, |this| this.condition(cond)));
        if code.block.is_empty() {
            cond
        } else {
            invalid("a model waits for a condition that has effects")
        }
    }

    /// A pointer to a new object, which is named after its line.
    pub fn allocate(&mut self, size: Expr, storage: Storage, syntax: Syntax) -> Value {
        let ty = CType::void().pointer();
        if self.is_unevaluated() {
            return self.unknown_result(&ty);
        }
        let (span, fixed) = (self.span(syntax), size.as_const().map(|size| size as u64));
        let name = format!("heap@{}", self.sources.line(span));
        let object = self.memory.declare(&name, storage, fixed, span);
        let size = fixed.is_none().then_some(size);
        Value::word(self.memory.allocate(&mut self.body.b, object, size), &ty)
    }

    pub fn pointer_operand(&mut self, call: RawCall<'a>, index: usize) -> Result<Expr> {
        self.operand_as(call.operand(index)?, CType::void().pointer())
    }

    pub fn text_operand(&mut self, call: RawCall<'a>, index: usize) -> Result<String> {
        match self.value(call.operand(index)?)?.repr {
            Repr::Text(text) => Ok(text.to_string_lossy()),
            _ => invalid(format!("`{}` needs a string literal", call.name)),
        }
    }

    fn number_cell(&mut self, call: RawCall<'a>) -> Result<Place> {
        let (pointer, slot) = (self.pointer_operand(call, 0)?, self.constant(call.operand(1)?)?);
        Ok(self.memory.ghost(slot as u32, self.memory.pointer_type(), pointer))
    }

    fn task_cell(&mut self, call: RawCall<'a>, slot: u32) -> Result<Place> {
        let pointer = self.pointer_operand(call, 0)?;
        Ok(self.memory.ghost(slot, Type::Task, pointer))
    }
}

pub fn running_task() -> Expr {
    Expr::new(ExprKind::SelfTask, Type::Task)
}
