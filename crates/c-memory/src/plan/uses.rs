//! Lists what each statement reads and writes.

use seqc_ir::{Expr, Program, Stmt, StmtKind, Type};

use super::Plan;
use super::runs::{Runs, Tasks};
use crate::ObjectId;
use crate::analysis::{Spot, Target, cell_bytes};
use crate::patch::Plane;
use crate::placeholder::{Effect, Intent, Term};

/// A load, store or fill.
#[derive(Debug)]
pub struct Use {
    pub plane: Plane,
    pub targets: Vec<Target>,
    /// The objects that it writes whole.
    pub fills: Vec<ObjectId>,
    /// The type of what it reads, unless that is known without looking.
    pub reads: Option<Type>,
    pub writes: bool,
    pub is_plain_read: bool,
    pub tasks: Tasks,
}

pub fn uses(plan: &Plan, program: &Program, runs: &[Runs]) -> Vec<Use> {
    let mut uses = Vec::new();
    for (id, runs) in program.proc_ids().zip(runs) {
        let mut lister = Lister {
            plan,
            tasks: runs.tasks,
            in_setup: Some(id) == program.setup,
            uses: &mut uses,
        };
        seqc_ir::walk(&program[id].body, &mut |stmt| lister.stmt(stmt));
    }
    uses
}

struct Lister<'a> {
    plan: &'a Plan<'a>,
    tasks: Tasks,
    in_setup: bool,
    uses: &'a mut Vec<Use>,
}

impl Lister<'_> {
    fn stmt(&mut self, stmt: &Stmt) {
        let facts = &self.plan.facts;
        let placeholders = &facts.memory.placeholders;
        for expr in stmt.exprs() {
            placeholders.visit_terms(expr, &mut |read, term, operands| {
                if let Term::Ghost(slot) = term
                    && self.plan.constant(read).is_none()
                {
                    let spot = facts.spot_at(&operands[0]);
                    self.add(&spot, Plane::Ghost(slot.clone()), &slot.ty, false).reads =
                        Some(slot.ty.clone());
                }
            });
        }
        if let Some((effect, operands)) = placeholders.effect(stmt) {
            self.effect(effect, operands);
        } else if let StmtKind::Assign(place, _) | StmtKind::Lock(place) | StmtKind::Unlock(place) =
            &stmt.kind
            && let Some((slot, pointer)) = placeholders.ghost(place)
        {
            let reads = (!matches!(stmt.kind, StmtKind::Assign(..))).then_some(Type::Task);
            self.add(&facts.spot_at(pointer), Plane::Ghost(slot.clone()), &slot.ty, true).reads =
                reads;
        }
    }

    fn effect(&mut self, effect: &Effect, operands: &[Expr]) {
        let facts = &self.plan.facts;
        match (effect, operands) {
            (Effect::Load { path, how, intent, result }, _) => {
                let is_known = self.plan.constant(&result.get()).is_some();
                let load = self.add(
                    &facts.spot(path, operands),
                    Plane::Bytes,
                    result.ty(),
                    *intent != Intent::Read,
                );
                load.reads = (!is_known).then(|| result.ty().clone());
                load.is_plain_read = !how.atomic && *intent == Intent::Read;
            }
            (Effect::Store { path, .. }, [.., value]) => {
                self.add(&facts.spot(path, operands), Plane::Bytes, value.ty(), true);
            }
            (Effect::Fill { .. }, [pointer]) => {
                self.push(Plane::Bytes, Vec::new(), true).fills =
                    facts.fillable(&facts.value(pointer));
            }
            _ => {}
        }
    }

    fn add(&mut self, spot: &Spot, plane: Plane, ty: &Type, writes: bool) -> &mut Use {
        let must_be_writable = writes && plane == Plane::Bytes && !self.in_setup;
        let bytes = cell_bytes(&plane, ty);
        let target = |&base| self.plan.target(spot, base, bytes, must_be_writable);
        self.push(plane, spot.bases.pointers.iter().filter_map(target).collect(), writes)
    }

    fn push(&mut self, plane: Plane, targets: Vec<Target>, writes: bool) -> &mut Use {
        let (fills, tasks) = (Vec::new(), self.tasks);
        self.uses.push_mut(Use {
            plane,
            targets,
            fills,
            reads: None,
            writes,
            is_plain_read: false,
            tasks,
        })
    }
}
