//! The values of expressions and variables, and the bound on `int`.

use std::mem;

use seqc_ir::{BinOp, Expr, ExprKind, Type, Var};

use super::Executor;
use crate::budget::Result;
use crate::maps::Value;
use crate::term::{Interval, Term};

impl Executor<'_> {
    /// The value of a statement's operand. Executions in which an `int` outgrows its bits are cut.
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        let value = self.value(expr)?;
        let fits = mem::replace(&mut self.ints_fit, Term::TRUE);
        if fits != Term::TRUE {
            self.int_bits_mattered = true;
            self.assume(fits);
        }
        Ok(value)
    }

    pub(super) fn load(&mut self, var: &Var) -> Option<Value> {
        self.path.variables[var.scope() as usize].get(self.slots[var])
    }

    pub(super) fn assign(&mut self, var: &Var, value: Option<Value>) {
        self.path.variables[var.scope() as usize].set(self.slots[var], value);
    }

    /// The value of a variable. For one that is unset, any will do.
    pub(super) fn variable(&mut self, var: &Var) -> Result<Value> {
        self.load(var).map_or_else(|| self.value(&Expr::zero(var.ty())), Ok)
    }

    pub(super) fn havoc(&mut self, var: &Var, range: Option<(i128, i128)>) {
        let ty = var.ty();
        let interval = ty.cell().range().map(Interval::from).or_else(|| self.ints_within(range));
        let Some(interval) = interval else { return self.assume(Term::FALSE) };
        let value = match ty {
            Type::Map(..) => Value::Map(self.maps.arbitrary(ty, interval)),
            _ => Value::Scalar(self.terms.input(interval)),
        };
        self.assign(var, Some(value));
    }

    /// The `int` values in `range` that fit their bits, if there are any.
    fn ints_within(&mut self, range: Option<(i128, i128)>) -> Option<Interval> {
        let ints = Interval::of_width(self.int_bits, true);
        let wanted = range.map(|(low, high)| Interval { low, high });
        self.int_bits_mattered |= !wanted.is_some_and(|wanted| ints.covers(wanted));
        wanted.unwrap_or(ints).intersection(ints)
    }

    fn scalar(&mut self, expr: &Expr) -> Result<Term> {
        Ok(self.value(expr)?.unwrap_scalar())
    }

    fn value(&mut self, expr: &Expr) -> Result<Value> {
        self.budget.poll(1)?;
        let value = match expr.kind() {
            ExprKind::Var(var) => self.variable(var)?,
            ExprKind::Select(..) => self.select(expr)?,
            ExprKind::Store(map, key, value) => {
                let (map, key, value) = (self.value(map)?, self.scalar(key)?, self.value(value)?);
                Value::Map(self.maps.store(&mut self.terms, map.unwrap_map(), &[key], value)?)
            }
            ExprKind::Fill(value) => {
                self.spend(1)?;
                let value = self.value(value)?;
                Value::Map(self.maps.fill(value))
            }
            _ => {
                let exact = self.compute(expr)?;
                Value::Scalar(if *expr.ty() == Type::Int { self.fit(exact) } else { exact })
            }
        };
        let Value::Scalar(term) = value else { return Ok(value) };
        Ok(Value::Scalar(self.path.facts.simplify(&self.terms, term)))
    }

    fn compute(&mut self, expr: &Expr) -> Result<Term> {
        Ok(match expr.kind() {
            // Any constant this far out is cut, and a nearer one keeps intervals within `i128`.
            ExprKind::Const(value) => self.terms.constant((*value).clamp(-1 << 64, 1 << 64)),
            ExprKind::Unary(op, a) => {
                let operand = self.scalar(a)?;
                self.terms.apply_unary(*op, a.ty(), operand)
            }
            ExprKind::Binary(BinOp::Eq, a, b) if !a.ty().is_scalar() => {
                let sides = [self.value(a)?.unwrap_map(), self.value(b)?.unwrap_map()];
                self.maps.equal(&mut self.terms, sides, a.ty())?
            }
            ExprKind::Binary(op, a, b) => {
                let left = self.scalar(a)?;
                let right = match op {
                    BinOp::And | BinOp::Implies => self.scalar_if(left, b)?,
                    BinOp::Or => self.scalar_if(!left, b)?,
                    _ => self.scalar(b)?,
                };
                self.terms.apply_binary(*op, a.ty(), left, right)
            }
            ExprKind::Ite(cond, a, b) => {
                let cond = self.scalar(cond)?;
                let (a, b) = (self.scalar_if(cond, a)?, self.scalar_if(!cond, b)?);
                self.terms.ite(cond, a, b)
            }
            ExprKind::Cast(a) => {
                let operand = self.scalar(a)?;
                self.terms.convert(operand, expr.ty())
            }
            other => unreachable!("not an operation of sequential IR: {other:?}"),
        })
    }

    /// The value of an operand that is evaluated only if `cond` holds.
    fn scalar_if(&mut self, cond: Term, expr: &Expr) -> Result<Term> {
        if cond == Term::FALSE {
            return Ok(Term::ZERO);
        }
        let fit_so_far = mem::replace(&mut self.ints_fit, Term::TRUE);
        let value = self.scalar(expr)?;
        let fit_here = self.terms.implies(cond, self.ints_fit);
        self.ints_fit = self.terms.and(fit_so_far, fit_here);
        Ok(value)
    }

    /// Narrows an `int` to its bits, and demands that this does not change it.
    fn fit(&mut self, exact: Term) -> Term {
        let narrowed = self.terms.wrap(exact, self.int_bits, true);
        if narrowed != exact {
            let fits = self.terms.eq(exact, narrowed);
            self.ints_fit = self.terms.and(self.ints_fit, fits);
        }
        narrowed
    }

    /// Reads `map[k1][k2]..` with all its keys at once.
    fn select(&mut self, mut expr: &Expr) -> Result<Value> {
        let mut keys = Vec::new();
        while let ExprKind::Select(map, key) = expr.kind() {
            keys.push(key);
            expr = map;
        }
        self.spend(keys.len())?;
        let map = self.value(expr)?.unwrap_map();
        let keys = keys.iter().rev().map(|key| self.scalar(key)).collect::<Result<Vec<_>, _>>()?;
        self.maps.select(&mut self.terms, map, &keys)
    }
}
