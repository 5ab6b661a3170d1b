//! Sequences of nodes, as variables of the sequential program.

use seqc_ir::{BinOp, Builder, Expr, Program, Type, Var};

use crate::schemes::state::State;

/// The nodes in the slots from `front` up to, but not including, `back`.
pub struct Nodes {
    pub starts: State,
    pub ends: State,
    pub front: Var,
    pub back: Var,
}

impl Nodes {
    pub fn declare(program: &mut Program, name: &str, state: &State, slot: &Type) -> Nodes {
        Nodes {
            starts: state.table(program, &format!("{name}_start"), slot),
            ends: state.table(program, &format!("{name}_end"), slot),
            front: program.add_global(format!("{name}_front"), slot.clone()),
            back: program.add_global(format!("{name}_back"), slot.clone()),
        }
    }

    pub fn vars(&self) -> impl Iterator<Item = &Var> {
        [&self.front, &self.back].into_iter().chain(self.starts.vars()).chain(self.ends.vars())
    }

    pub fn is_empty(&self) -> Expr {
        self.front.get().equals(&self.back)
    }

    pub fn has_nodes(&self) -> Expr {
        self.front.get().binary(BinOp::Ne, &self.back)
    }

    /// Puts an arbitrary node into every slot.
    pub fn guess(&self, b: &mut Builder) {
        self.starts.vars().chain(self.ends.vars()).for_each(|var| b.havoc(var));
    }

    pub fn clear(&self, b: &mut Builder) {
        b.clear_all([&self.front, &self.back]);
    }

    pub fn set(&self, b: &mut Builder, value: &Nodes) {
        self.vars().zip(value.vars()).for_each(|(var, value)| b.assign(var, value));
    }

    /// Moves the first node out, into `start` and `end`.
    pub fn pop(&self, b: &mut Builder, start: &State, end: &State) {
        start.set(b, &self.starts.at(&self.front));
        end.set(b, &self.ends.at(&self.front));
        b.increment(&self.front);
    }
}
