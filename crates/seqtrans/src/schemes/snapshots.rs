//! Numbered copies of the shared state, for the schemes that execute a task again from its start.

use seqc_ir::{Builder, Expr, ProcId, Program, StmtKind, Type, Var};

/// Each variable, with the map that holds its copies.
pub struct Snapshots(Vec<(Var, Var)>);

impl Snapshots {
    /// The copies of `x` are called `{name}_x`, and have a key of type `position`.
    pub fn declare(
        program: &mut Program,
        name: &str,
        position: &Type,
        vars: impl IntoIterator<Item = Var>,
    ) -> Snapshots {
        let declare = |var: Var| {
            let ty = Type::map(position.clone(), var.ty().clone());
            let copies = program.add_global(format!("{name}_{}", var.name()), ty);
            (var, copies)
        };
        Snapshots(vars.into_iter().map(declare).collect())
    }

    /// The maps that hold the copies, in the order of their variables.
    pub fn maps(&self) -> impl Iterator<Item = &Var> {
        self.0.iter().map(|(_, copies)| copies)
    }

    pub fn clear(&self, b: &mut Builder) {
        self.0.iter().for_each(|(_, copies)| b.clear(copies));
    }

    pub fn save(&self, b: &mut Builder, position: &Expr) {
        self.0.iter().for_each(|(var, copies)| b.assign(copies.at(position), var));
    }

    pub fn restore(&self, b: &mut Builder, position: &Expr) {
        self.0.iter().for_each(|(var, copies)| b.assign(var, copies.get().at(position)));
    }

    /// Goes on only if the state is the one that was saved there.
    pub fn assume_current(&self, b: &mut Builder, position: &Expr) {
        for (var, copies) in &self.0 {
            b.assume(var.get().equals(copies.get().at(position)));
        }
    }
}

/// The set-up runs once, however often the first task does.
pub fn detach_setup(program: &mut Program) -> Option<ProcId> {
    let (main, setup) = (program.main, program.setup.take()?);
    let body = &mut program[main].body;
    body.retain(|stmt| !matches!(stmt.kind, StmtKind::Call { proc, .. } if proc == setup));
    Some(setup)
}
