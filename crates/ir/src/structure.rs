//! What a program says about its nested blocks of task parallelism.

use crate::{
    Builder, Expr, ExprKind, Origin, Place, Scope, Span, Stmt, StmtKind, Type, Var, VarSet,
};

/// The structured parallelism of a program.
#[derive(Clone, Debug, Default)]
pub struct Structure {
    /// The blocks of a source program. A prepared one has ordinary statements for them.
    pub constructs: Vec<Construct>,
    /// A variable of [`Scope::Task`] that nothing reads. To assign it `n` opens the n-th construct, from 1, and `-n`
    /// closes that. The two statements stand in one block, and no jump passes either.
    pub marker: Option<Var>,
    /// The variables in which the order of tasks leaves no trace: a future's result is read only after a join of its
    /// task, and a count or a total only once all of its tasks have ended. Unless a front end states its accesses, the shared
    /// ones are among [`Queues::state`](crate::Queues::state) too.
    pub state: VarSet,
    /// The shared variables that a front end uses with no `Access`, so that no race would show that an order matters.
    pub library_state: VarSet,
    /// What [`Construct::Finish`] is in a prepared program.
    pub finishes: Option<Finishes>,
}

/// A kind of block.
#[derive(Clone, Debug)]
pub enum Construct {
    /// At its end, the task waits for all tasks that were posted within it, and for their descendants.
    Finish,
    /// It excludes the other such blocks. Those of a `Finish` within it exclude only each other.
    Isolated,
    /// It is a race if another task is in a block with a conflicting permission at the same time.
    Permit(Vec<Permission>),
}

/// What a block says that it uses.
#[derive(Clone, Debug)]
pub struct Permission {
    /// A global, or a part of one. Nothing in the block changes its keys.
    pub place: Place,
    /// Whether the block may write it.
    pub writes: bool,
    /// Where it says so.
    pub span: Span,
}

/// A `finish` is known by the task that runs it, and by how many that task is within.
#[derive(Clone, Debug)]
pub struct Finishes {
    /// Of [`Scope::Task`]: the task that runs the innermost one. To assign it the running task opens one.
    pub owner: Var,
    /// For each, how many of its tasks have not ended. A wait that reads this closes one.
    pub unfinished: Var,
}

/// A global whose last value is a result of the program.
#[derive(Clone, Debug)]
pub struct Observed {
    /// The variable.
    pub var: Var,
    /// If set, two of its cells mean the same if they differ by a multiple of this.
    pub modulus: Option<i128>,
    /// If it is a map, the bounds of each key. It has no cell outside them.
    pub key_ranges: Vec<Option<(i128, i128)>>,
    /// Its name in the source.
    pub span: Span,
}

impl Finishes {
    /// Whether `stmt` opens one, if it opens or leaves one.
    pub fn is_opened_by(&self, stmt: &Stmt) -> Option<bool> {
        let StmtKind::Assign(place, value) = &stmt.kind else { return None };
        (place.var == self.owner).then(|| matches!(value.kind(), ExprKind::SelfTask))
    }
}

impl Structure {
    /// Adds the statement that opens a block, and gives the one that closes it. It may add to `globals`.
    pub fn open(&mut self, b: &mut Builder, construct: Construct, globals: &mut Vec<Var>) -> Stmt {
        let marker = self.marker.get_or_insert_with(|| {
            let marker = Var::new("construct", Type::Int, Scope::Task, Origin::Generated);
            globals.push(marker.clone());
            marker
        });
        self.constructs.push(construct);
        let number = self.constructs.len() as i128;
        b.assign(&*marker, Expr::constant(number, &Type::Int));
        let kind = StmtKind::Assign((&*marker).into(), Expr::constant(-number, &Type::Int));
        Stmt { kind, span: b.span }
    }

    /// The position of the construct that `stmt` marks, and whether it opens that.
    pub fn marked_by(&self, stmt: &Stmt) -> Option<(usize, bool)> {
        let StmtKind::Assign(place, value) = &stmt.kind else { return None };
        let number = value.as_const().filter(|_| self.marker.as_ref() == Some(&place.var))?;
        Some((number.unsigned_abs() as usize - 1, number > 0))
    }
}
