//! Store buffers as variables of each task, which takes TSO and PSO to sequential consistency (after Atig,
//! Bouajjani and Parlato, CAV 2011).
//!
//! A buffer is a shift register, with the newest store first. An arrival only clears a flag, so in straight code
//! it stays known what each slot holds. Before each switch point a task may let stores arrive, a segment for each.

use indexmap::{IndexMap, IndexSet};
use seqc_ir::{
    BinOp, Builder, Claim, CutKind, Expr, Place, Proc, ProcId, Program, Site, Stmt, StmtKind, Tag,
    Type, Var, conjunction, disjunction, walk_mut,
};

use crate::lower::extension::{Extension, Installed};
use crate::lower::waits::Lowering;

/// Which stores of one task reach memory in order.
#[derive(PartialEq)]
pub enum Order {
    Total,
    PerLocation,
}

struct Buffers {
    order: Order,
    /// The variables that are stored to.
    targets: IndexSet<Var>,
    slots: Vec<Slot>,
    /// Under PSO, whether a barrier has been passed since the last store.
    barrier: Option<Var>,
    let_stores_arrive: ProcId,
}

struct Slot {
    is_pending: Var,
    /// A position among the targets.
    target: Var,
    /// Under PSO, whether it must wait for all older stores.
    follows_barrier: Var,
    /// Its keys and then its value, by position and type. All targets share them.
    operands: IndexMap<(usize, Type), Var>,
}

/// The types of a variable's keys and then that of its cells, each with its position.
fn operand_types(var: &Var) -> Vec<(usize, Type)> {
    let rows = std::iter::successors(Some(var.ty()), |ty| ty.as_map().map(|(_, row)| row));
    rows.map(|ty| ty.as_map().map_or(ty, |(key, _)| key).clone()).enumerate().collect()
}

impl Slot {
    /// The place in `var` that it is for, if it is for `var`, and the value.
    fn store(&self, var: &Var) -> (Place, Expr) {
        let mut keys = Vec::from_iter(operand_types(var).iter().map(|it| self.operands[it].get()));
        let value = keys.pop().expect("the last operand is the value");
        (Place { var: var.clone(), keys }, value)
    }

    fn vars(&self) -> impl Iterator<Item = &Var> {
        let Slot { is_pending, target, follows_barrier, operands } = self;
        [is_pending, target, follows_barrier].into_iter().chain(operands.values())
    }
}

/// `None` if nothing is ever buffered.
pub fn install(program: &mut Program, lowering: &mut Lowering, order: Order) -> Installed {
    let stores = program.stmts().filter(|stmt| matches!(stmt.kind, StmtKind::Store(..)));
    let targets: IndexSet<Var> = stores.flat_map(Stmt::written).cloned().collect();
    targets.first()?;

    let mut declare = |name: String, ty: Type| program.add_task_variable(name, ty);
    let operands: IndexSet<(usize, Type)> = targets.iter().flat_map(operand_types).collect();
    let slots = (0..lowering.spec.store_buffer).map(|age| Slot {
        is_pending: declare(format!("pending_{age}"), Type::Bool),
        target: declare(format!("target_{age}"), Type::Index(targets.len() as u32)),
        follows_barrier: declare(format!("follows_barrier_{age}"), Type::Bool),
        operands: (operands.iter())
            .map(|it| (it.clone(), declare(format!("operand_{age}"), it.1.clone())))
            .collect(),
    });
    let slots = slots.collect();
    let barrier = (order == Order::PerLocation).then(|| declare("barrier".to_owned(), Type::Bool));
    let mut buffers = Buffers { order, targets, slots, barrier, let_stores_arrive: ProcId(0) };
    let tag = lowering.recorder.legend.tag(Site::Arrivals);
    buffers.let_stores_arrive =
        program.define("let_stores_arrive", |b| buffers.arrivals(b, tag, lowering));
    Some(Box::new(buffers))
}

impl Extension for Buffers {
    fn before_switch_point(&self, b: &mut Builder) {
        b.call(self.let_stores_arrive, vec![]);
    }

    fn is_idle(&self) -> Expr {
        !any_pending(&self.slots)
    }

    fn lower(&self, b: &mut Builder, stmt: &Stmt, atomic: &Expr, lowering: &Lowering) -> bool {
        match &stmt.kind {
            StmtKind::Store(place, value) => b.branch(
                lowering.may_switch(atomic),
                |b| self.store(b, place, value),
                |b| b.assign(place.clone(), value),
            ),
            StmtKind::Fence => {
                b.when(lowering.may_switch(atomic), |b| lowering.switch(b, StmtKind::Yield));
                b.assume(self.is_idle());
                // That changes nothing, but lets constants propagate.
                b.clear_all(self.slots.iter().map(|slot| &slot.is_pending));
            }
            StmtKind::StoreBarrier => self.barrier.iter().for_each(|it| b.assign(it, true)),
            _ => return false,
        }
        true
    }

    /// The monitor is left out, as invariants are about memory.
    fn after_proc(&self, proc: &mut Proc) {
        walk_mut(&mut proc.body, &mut |stmt| stmt.map_exprs(|it| self.look_through(it)));
    }
}

impl Buffers {
    fn store(&self, b: &mut Builder, place: &Place, value: &Expr) {
        let operands = place.keys.iter().chain([value]);
        let operands: Vec<Var> = operands.map(|operand| b.save("operand", operand)).collect();
        // Under TSO the pending slots are the first ones. Under PSO there may be gaps, and the first is closed.
        let has_gaps = self.order == Order::PerLocation;
        let all_pending = |slots: &[Slot]| match has_gaps {
            true => conjunction(slots.iter().map(|slot| &slot.is_pending)),
            false => slots.last().map_or(true.into(), |last| last.is_pending.get()),
        };
        b.assert(!all_pending(&self.slots), Claim::Uncut(CutKind::StoreBuffer));
        for age in (1..self.slots.len()).rev() {
            let moves = if has_gaps { all_pending(&self.slots[..age]) } else { true.into() };
            let copies = self.slots[age].vars().zip(self.slots[age - 1].vars());
            b.when(moves, |b| copies.for_each(|(to, from)| b.assign(to, from)));
        }

        let newest = &self.slots[0];
        b.assign(&newest.is_pending, true);
        b.assign(&newest.target, self.number(&place.var));
        for (position, operand) in operands.iter().enumerate() {
            b.assign(&newest.operands[&(position, operand.ty().clone())], operand);
        }
        if let Some(barrier) = &self.barrier {
            b.assign(&newest.follows_barrier, barrier);
            b.clear(barrier);
        }
    }

    /// Lets any number of stores arrive, each in a segment of its own.
    ///
    /// While a store is pending, it records what the next segment is: the arrival of the n-th oldest, or else 0.
    fn arrivals(&self, b: &mut Builder, tag: Tag, lowering: &Lowering) {
        let count = Type::Index(self.slots.len() as u32 + 1);
        let (zero, one) = (Expr::zero(&count), Expr::constant(1, &count));
        let next_segment = |b: &mut Builder, rank: &Expr| {
            b.record(tag, rank);
            lowering.end_segment(b);
            b.switch_point();
        };
        // At most `oldest + 1` stores are still pending.
        for oldest in (0..self.slots.len()).rev() {
            b.when(any_pending(&self.slots[oldest..]), |b| {
                let goes_on = b.choose("goes_on", Type::Bool);
                b.when(&goes_on, |b| {
                    b.record(tag, &zero);
                    b.leave();
                });
                if self.order == Order::Total {
                    next_segment(b, &one);
                    return self.arrive(b, &self.slots[oldest]);
                }

                let chosen = b.choose("age", Type::Index(self.slots.len() as u32)).get();
                let nth = |age: usize| Expr::constant(age as u32, chosen.ty());
                let mut rank = zero.clone();
                for (age, slot) in self.slots.iter().enumerate() {
                    b.assume(chosen.equals(nth(age)).implies(self.may_arrive(age)));
                    let counts = slot.is_pending.get().and(chosen.at_most(nth(age)));
                    rank = rank.binary(BinOp::Add, counts.ite(&one, &zero));
                }
                next_segment(b, &rank);
                for (age, slot) in self.slots.iter().enumerate() {
                    let arrives = slot.is_pending.get().and(chosen.equals(nth(age)));
                    b.when(arrives, |b| self.arrive(b, slot));
                }
            });
        }
    }

    /// Under PSO: it overtakes no store to its own location, and no barrier.
    fn may_arrive(&self, age: usize) -> Expr {
        let own = &self.slots[age];
        let (mut may, mut is_fenced) = (own.is_pending.get(), own.follows_barrier.get());
        for older in &self.slots[age + 1..] {
            let in_var = |var| self.has_target(own, var).and(self.is_for(older, &own.store(var).0));
            let same_place = disjunction(self.targets.iter().map(in_var));
            may = may.and(!same_place.or(older.is_pending.get().and(&is_fenced)));
            is_fenced = is_fenced.or(older.is_pending.get().and(&older.follows_barrier));
        }
        may
    }

    fn arrive(&self, b: &mut Builder, slot: &Slot) {
        for var in &self.targets {
            let (place, value) = slot.store(var);
            b.when(self.has_target(slot, var), |b| b.assign(place, value));
        }
        b.clear(&slot.is_pending);
    }

    /// `expr`, with each read of a cell giving the task's own latest store to it.
    fn look_through(&self, expr: &Expr) -> Expr {
        expr.substitute(&mut |part| {
            let is_buffered = |it: &Place| self.targets.contains(&it.var) && part.ty().is_scalar();
            let mut place = part.as_place().filter(is_buffered)?;
            place.keys.iter_mut().for_each(|key| *key = self.look_through(key));
            let newer = |older: Expr, slot: &Slot| {
                self.is_for(slot, &place).ite(slot.store(&place.var).1, older)
            };
            Some(self.slots.iter().rfold(place.get(), newer))
        })
    }

    /// Whether `slot` has a pending store to `place`.
    fn is_for(&self, slot: &Slot, place: &Place) -> Expr {
        let is_to_var = slot.is_pending.get().and(self.has_target(slot, &place.var));
        let keys = slot.store(&place.var).0.keys;
        keys.iter().zip(&place.keys).fold(is_to_var, |all, (own, key)| all.and(own.equals(key)))
    }

    fn has_target(&self, slot: &Slot, var: &Var) -> Expr {
        slot.target.get().equals(self.number(var))
    }

    fn number(&self, target: &Var) -> Expr {
        let position = self.targets.get_index_of(target).expect("it is stored to");
        Expr::constant(position as u32, self.slots[0].target.ty())
    }
}

fn any_pending(slots: &[Slot]) -> Expr {
    disjunction(slots.iter().map(|slot| &slot.is_pending))
}
