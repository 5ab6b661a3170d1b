//! Which variables have a known value at a point of a procedure.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use seqc_ir::fold::{Level, evaluate, rewrite};
use seqc_ir::{Expr, ExprKind, Program, Scope, Stmt, StmtKind, Type, Var};

type Values = FxHashMap<Var, i128>;

/// The known values of scalar variables.
#[derive(Clone, Debug, Default)]
pub struct Constants {
    /// Those that hold throughout.
    globals: Rc<Values>,
    /// Those that hold here.
    locals: Values,
    /// An `int` that does not fit is left for the verifier, which cuts the execution there.
    int_bits: Option<u8>,
}

impl Constants {
    /// Knows nothing yet, and will know no `int` that does not fit `int_bits`.
    pub fn within(int_bits: Option<u8>) -> Constants {
        Constants { int_bits, ..Constants::default() }
    }

    /// What is known on entering any procedure other than the set-up.
    pub fn after_setup(program: &Program) -> Constants {
        let mutable = program.mutable_globals();
        let mut known = Constants::default();
        let setup = program.setup.map_or(&[][..], |setup| &program[setup].body);
        let jumps = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Goto(_) | StmtKind::Return);
        if !setup.iter().any(|stmt| stmt.any(&jumps)) {
            for stmt in setup {
                match &stmt.kind {
                    StmtKind::Assign(place, value) if place.keys.is_empty() => {
                        known.set(&place.var, known.value(value));
                    }
                    _ => super::written_within(stmt).iter().for_each(|var| known.set(var, None)),
                }
            }
        }
        known.locals.retain(|var, _| var.scope() == Scope::Global && !mutable.contains(var));
        Constants { globals: Rc::new(known.locals), ..Constants::default() }
    }

    /// Notes a variable's new value, or that it is not known.
    pub fn set(&mut self, var: &Var, value: Option<i128>) {
        match value {
            Some(value) => self.locals.insert(var.clone(), value),
            None => self.locals.remove(var),
        };
    }

    /// Forgets the values of the variables that satisfy `test`.
    pub fn forget(&mut self, test: impl Fn(&Var) -> bool) {
        self.locals.retain(|var, _| !test(var));
    }

    /// What a new task may rely on throughout: the globals known here that do not satisfy `changes`.
    pub fn inherited(&self, changes: impl Fn(&Var) -> bool) -> Constants {
        let lasting = self.locals.iter().filter(|(var, _)| var.is_global() && !changes(var));
        let mut globals = self.globals.clone();
        for (var, &value) in lasting {
            Rc::make_mut(&mut globals).insert(var.clone(), value);
        }
        Constants { globals, ..Constants::within(self.int_bits) }
    }

    /// Accounts for what the statement itself writes.
    pub fn step(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign(place, value) if place.keys.is_empty() && !place.var.is_global() => {
                self.set(&place.var, self.value(value));
            }
            _ => stmt.written().iter().for_each(|var| self.set(var, None)),
        }
    }

    /// What is known where two paths meet. `None` is a path that is never taken.
    pub fn meet(a: Option<Constants>, b: Option<Constants>) -> Option<Constants> {
        match (a, b) {
            (Some(mut a), Some(b)) => {
                a.locals.retain(|var, value| b.locals.get(var) == Some(value));
                Some(a)
            }
            (a, b) => a.or(b),
        }
    }

    /// The value of `expr`, if it is known.
    pub fn value(&self, expr: &Expr) -> Option<i128> {
        match expr.kind() {
            ExprKind::Var(var) => self.locals.get(var).or_else(|| self.globals.get(var)).copied(),
            _ => evaluate(expr, |operand| self.value(operand))
                .filter(|&value| self.fits(expr, value)),
        }
    }

    fn fits(&self, expr: &Expr, value: i128) -> bool {
        let width = self.int_bits.filter(|_| *expr.ty() == Type::Int);
        width.is_none_or(|width| Type::Bits { width, signed: true }.wrap(value) == value)
    }

    /// `expr` with its known parts replaced by constants, once `leaf` has replaced each of its leaves.
    pub fn fold(&self, expr: &Expr, leaf: &mut impl FnMut(&Expr) -> Expr) -> Expr {
        if expr.operands().next().is_none() {
            let leaf = leaf(expr);
            return self
                .value(&leaf)
                .map_or_else(|| leaf.clone(), |v| Expr::constant(v, expr.ty()));
        }
        let expr = expr.map_operands(|operand| self.fold(operand, leaf));
        let value =
            evaluate(&expr, |operand| operand.as_const().filter(|&v| self.fits(operand, v)));
        match value.filter(|&value| self.fits(&expr, value)) {
            Some(value) => Expr::constant(value, expr.ty()),
            None => rewrite(&expr, Level::ShortCircuit).unwrap_or(expr),
        }
    }
}
