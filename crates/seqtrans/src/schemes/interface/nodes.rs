//! Shared states and sequences of nodes, as variables of the sequential program.

use seqc_ir::{BinOp, Builder, Expr, Place, Program, Type, Var};

/// One place for each shared variable.
pub struct State(Vec<Place>);

/// The nodes in the slots from `front` up to, but not including, `back`.
pub struct Nodes {
    starts: State,
    ends: State,
    pub front: Var,
    pub back: Var,
}

impl State {
    pub fn of(vars: impl IntoIterator<Item = Var>) -> State {
        State(vars.into_iter().map(|var| Place::from(&var)).collect())
    }

    pub fn vars(&self) -> impl Iterator<Item = &Var> {
        self.0.iter().map(|place| &place.var)
    }

    /// New variables, which `declare` makes from a name and the type of their part of this state.
    pub fn like(&self, prefix: &str, mut declare: impl FnMut(String, Type) -> Var) -> State {
        let like = |var: &Var| declare(format!("{prefix}_{}", var.name()), var.ty().clone());
        State::of(self.vars().map(like))
    }

    pub fn set(&self, b: &mut Builder, value: &State) {
        self.0.iter().zip(&value.0).for_each(|(place, value)| b.assign(place.clone(), value.get()));
    }

    pub fn assume_is(&self, b: &mut Builder, other: &State) {
        self.0
            .iter()
            .zip(&other.0)
            .for_each(|(own, other)| b.assume(own.get().equals(other.get())));
    }

    fn at(&self, slot: &Expr) -> State {
        State(self.0.iter().map(|place| place.clone().at(slot)).collect())
    }
}

impl Nodes {
    pub fn declare(program: &mut Program, name: &str, state: &State, slot: &Type) -> Nodes {
        let mut column = |name, ty| program.add_global(name, Type::map(slot.clone(), ty));
        Nodes {
            starts: state.like(&format!("{name}_start"), &mut column),
            ends: state.like(&format!("{name}_end"), &mut column),
            front: program.add_global(format!("{name}_front"), slot.clone()),
            back: program.add_global(format!("{name}_back"), slot.clone()),
        }
    }

    pub fn vars(&self) -> impl Iterator<Item = &Var> {
        [&self.front, &self.back].into_iter().chain(self.starts.vars()).chain(self.ends.vars())
    }

    pub fn start(&self, slot: impl Into<Expr>) -> State {
        self.starts.at(&slot.into())
    }

    pub fn end(&self, slot: impl Into<Expr>) -> State {
        self.ends.at(&slot.into())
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
        b.clear(&self.front);
        b.clear(&self.back);
    }

    pub fn set(&self, b: &mut Builder, value: &Nodes) {
        self.vars().zip(value.vars()).for_each(|(var, value)| b.assign(var, value));
    }

    /// Moves the first node out, into `start` and `end`.
    pub fn pop(&self, b: &mut Builder, start: &State, end: &State) {
        start.set(b, &self.start(&self.front));
        end.set(b, &self.end(&self.front));
        b.increment(&self.front);
    }
}
