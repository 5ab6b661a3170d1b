//! The leak check: a marking of the blocks, as a garbage collector does it.
//!
//! One task cannot read the locals of another, nor those of its callers. So `registers` has each block count the
//! variables that point to it, and only memory is searched.

mod deaths;
mod marking;
mod registers;

use std::collections::BTreeMap;

use seqc_ir::fold::{self, cast, number, with};
use seqc_ir::{BinOp, Builder, Expr, Origin, Place, Proc, ProcId, Program, Scope, Type, Var};

use super::dispatch::{of_instance, points_to};
use crate::analysis::Value;
use crate::interval::Interval;
use crate::placeholder::Effect;
use crate::plan::{Plan, keyed, lowest_address};
use crate::{ObjectId, Storage};

/// Of the variables that point to a block.
const COUNT: Type = Type::Bits { width: 16, signed: false };

/// The variables in which the tasks keep what the check needs.
pub struct Books<'a> {
    plan: &'a Plan<'a>,
    /// The procedure that checks.
    check: ProcId,
    blocks: BTreeMap<ObjectId, Block>,
    /// For each instance of an object that is never released, whether its task or call is over.
    left: BTreeMap<ObjectId, Var>,
}

struct Block {
    /// For each instance, how many variables point to it.
    pins: Var,
    /// How many variables may hold the address of an instance in some encoding.
    doubts: Var,
    /// Whether its instance has been allocated, if it has only one.
    is_made: Option<Var>,
}

/// What a word says about a block, if `holds`.
struct Reference {
    block: ObjectId,
    holds: Expr,
    /// None if it may be an encoded address of any instance.
    pointer: Option<Expr>,
}

impl<'a> Books<'a> {
    /// Has the tasks keep the books, and replaces the placeholders of the leak check. None if nothing can leak.
    pub fn keep(plan: &'a Plan<'a>, program: &mut Program) -> Option<Books<'a>> {
        let (memory, holdings) = (plan.facts.memory, &plan.holdings);
        if holdings.blocks.is_empty() {
            return None;
        }
        let var = |id: ObjectId, role: &str, ty| {
            Var::new(
                format!("{}.{role}", memory.objects[id].name),
                ty,
                Scope::Global,
                Origin::Generated,
            )
        };
        let for_each = |id, role, ty| var(id, role, keyed(plan[id].arena.instance_bits, ty));
        let block = |id: ObjectId| Block {
            pins: for_each(id, "pins", COUNT),
            doubts: var(id, "doubts", COUNT),
            is_made: plan[id].count.is_none().then(|| var(id, "made", Type::Bool)),
        };
        let of_main = |id: ObjectId| {
            program[program.main].any(|stmt| {
                matches!(memory.placeholders.effect(stmt), Some((Effect::Allocate(it, _), _)) if *it == id)
            })
        };
        let is_left = |&id: &ObjectId| {
            let object = &memory.objects[id];
            object.is(Storage::ThreadLocal) || object.is(Storage::Automatic) && of_main(id)
        };
        let left = holdings.words.keys().copied().filter(is_left);
        let left = left.map(|id| (id, for_each(id, "left", Type::Bool))).collect();
        let blocks = holdings.blocks.iter().map(|&id| (id, block(id))).collect();
        let check = program.add_proc(Proc::generated("check_leaks", Vec::new(), |_| {}));
        let books = Books { plan, check, blocks, left };
        registers::count_references(&books, program);
        Some(books)
    }

    /// Adds what reads the variables of objects, and so has to come after the placeholders are gone.
    pub fn finish(self, program: &mut Program) {
        let calls = |stmt: &&seqc_ir::Stmt| stmt.callee() == Some(self.check);
        let span = program.stmts().filter(calls).find_map(|stmt| stmt.span);
        program[self.check].rebuild(|b, _| {
            b.span = span;
            marking::check(&self, b);
        });
        let of_blocks = self
            .blocks
            .values()
            .flat_map(|it| [&it.pins, &it.doubts].into_iter().chain(&it.is_made));
        let vars: Vec<Var> = of_blocks.chain(self.left.values()).cloned().collect();
        let setup = program.setup.expect("the objects have been declared");
        program[setup].rebuild(|b, rest| {
            b.clear_all(&vars);
            b.keep_all(rest);
        });
        program.globals.extend(vars);
    }

    /// What `word`, which is one of `value`, may say about blocks. A pointer counts wherever in the object's slot
    /// it points, and whatever it has in the bits that no address uses.
    fn references(&self, word: &Expr, value: &Value) -> Vec<Reference> {
        let (plan, memory) = (self.plan, self.plan.facts.memory);
        let (bits, mut references) = (u32::from(memory.pointer_bits), Vec::new());
        for part in 0..word.ty().width() / bits {
            let part = cast(&with(BinOp::Shr, word, part * bits), &memory.pointer_type());
            let pointer = with(BinOp::BitAnd, &part, 4 * lowest_address(memory.pointer_bits) - 1);
            let leads_to = |object| points_to(plan, &pointer, object, Interval::ANY);
            for block in plan.holdings.blocks_in(value) {
                references.push(Reference {
                    block,
                    holds: leads_to(block),
                    pointer: Some(pointer.clone()),
                });
                if value
                    .pointers
                    .iter()
                    .any(|(object, offsets)| *object == block && offsets.is_any())
                {
                    let is_plain = fold::any(value.objects().map(leads_to));
                    let holds = fold::all([fold::truth(&part), fold::not(is_plain)]);
                    references.push(Reference { block, holds, pointer: None });
                }
            }
        }
        references
    }

    /// Changes the counts of what `word` refers to.
    fn count(&self, b: &mut Builder, word: &Expr, value: &Value, op: BinOp, by: i128) {
        for Reference { block, holds, pointer } in self.references(word, value) {
            let Block { pins, doubts, .. } = &self.blocks[&block];
            let count =
                pointer.map_or(Place::from(doubts), |it| of_instance(&self.plan[block], pins, &it));
            b.when(holds, |b| b.assign(count.clone(), count.get().binary(op, number(by, &COUNT))));
        }
    }
}
