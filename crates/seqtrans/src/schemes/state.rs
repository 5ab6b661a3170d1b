//! Copies of the shared state.

use seqc_ir::{Builder, Expr, Place, Program, Type, Var};

/// One place for each shared variable.
pub struct State(Vec<Place>);

/// Numbered copies of a state, for the schemes that execute a task again from its start.
pub struct Snapshots {
    current: State,
    pub copies: State,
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

    /// New globals that hold such a state for each `key`.
    pub fn table(&self, program: &mut Program, prefix: &str, key: &Type) -> State {
        self.like(prefix, |name, ty| program.add_global(name, Type::map(key.clone(), ty)))
    }

    /// One state of a table.
    pub fn at(&self, key: impl Into<Expr>) -> State {
        let key = key.into();
        State(self.0.iter().map(|place| place.clone().at(&key)).collect())
    }

    pub fn set(&self, b: &mut Builder, value: &State) {
        self.0.iter().zip(&value.0).for_each(|(place, value)| b.assign(place.clone(), value.get()));
    }

    pub fn assume_is(&self, b: &mut Builder, other: &State) {
        self.0.iter().zip(&other.0).for_each(|(own, it)| b.assume(own.get().equals(it.get())));
    }
}

impl Snapshots {
    /// The copies of `x` are called `{name}_x`, and have a key of type `position`.
    pub fn declare(program: &mut Program, name: &str, position: &Type, vars: &[Var]) -> Snapshots {
        let current = State::of(vars.to_vec());
        Snapshots { copies: current.table(program, name, position), current }
    }

    pub fn save(&self, b: &mut Builder, position: impl Into<Expr>) {
        self.copies.at(position).set(b, &self.current);
    }

    pub fn restore(&self, b: &mut Builder, position: impl Into<Expr>) {
        self.current.set(b, &self.copies.at(position));
    }

    /// Goes on only if the state is the one that was saved there.
    pub fn assume_current(&self, b: &mut Builder, position: impl Into<Expr>) {
        self.current.assume_is(b, &self.copies.at(position));
    }
}
