//! Conditions on infinitely many values: quantifiers and the equality of maps.
//!
//! An answer is always right. Where none is found, the condition is undecidable.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use seqc_ir::{BinOp, Expr, ExprKind, Type, UnOp, Var, checkpoint};

use crate::Scalar;
use crate::eval::{Eval, Evaluated, NoValue};
use crate::value::{Base, Entry, Value};

/// How many values the quantifiers of one statement may try in all.
const MAX_INSTANCES: usize = 1 << 16;

impl Eval<'_> {
    pub fn forall(&mut self, vars: &[Var], body: &Expr) -> Evaluated<bool> {
        let outer = std::mem::replace(&mut self.in_quantifier, true);
        let holds = self.holds_for_all(vars, body);
        self.in_quantifier = outer;
        holds
    }

    fn holds_for_all(&mut self, vars: &[Var], body: &Expr) -> Evaluated<bool> {
        let Some((var, inner)) = vars.split_first() else { return self.holds(body) };
        let range = self.counterexample_range(var, body)?;
        let is_key = is_only_a_key(var, body);
        let (values, suffice) = match !is_key && is_within(&range, MAX_INSTANCES) {
            true => (range.map(Scalar::Number).collect(), true),
            false => (self.candidates(var, body, &range), is_key),
        };
        let instances = values.into_iter().map(|value| {
            checkpoint();
            self.instances += 1;
            if self.instances > MAX_INSTANCES {
                return Err(NoValue::Undecidable);
            }
            self.bound.push((var.clone(), value));
            let holds = self.holds_for_all(inner, body);
            self.bound.pop();
            holds
        });
        all(instances.chain((!suffice).then_some(Err(NoValue::Undecidable))))
    }

    /// A range outside which no value of `var` makes `body` false. The ends of `i128` stand for no bound.
    fn counterexample_range(&mut self, var: &Var, body: &Expr) -> Evaluated<RangeInclusive<i128>> {
        let (mut low, mut high) = var.ty().range().unwrap_or(i128::MIN..=i128::MAX).into_inner();
        let mut comparisons = Vec::new();
        required_comparisons(body, false, &mut comparisons);
        for (lesser, gap, greater) in comparisons {
            if greater.as_var() == Some(var)
                && let Some(limit) = self.limit(lesser, gap)?
            {
                low = low.max(limit);
            }
            if lesser.as_var() == Some(var)
                && let Some(limit) = self.limit(greater, -gap)?
            {
                high = high.min(limit);
            }
        }
        // Next to an end of `i128`, a one-sided range would look small.
        let is_open = low == i128::MIN || high == i128::MAX;
        let is_small = is_within(&(low..=high), MAX_INSTANCES);
        Ok(if is_open && is_small { i128::MIN..=i128::MAX } else { low..=high })
    }

    /// `expr + offset`, unless it depends on a variable that has no value yet.
    fn limit(&mut self, expr: &Expr, offset: i128) -> Evaluated<Option<i128>> {
        match self.number(expr) {
            Ok(number) => Ok(number.checked_add(offset)),
            Err(needs @ NoValue::Needs(_)) => Err(needs),
            Err(_) => Ok(None),
        }
    }

    /// The scalars and known keys that `body` mentions, and at least one other value if there is one.
    fn candidates(&self, var: &Var, body: &Expr, range: &RangeInclusive<i128>) -> Vec<Scalar> {
        let mut seen = BTreeSet::from([Scalar::Number(0), Scalar::Task(None), self.own_task()]);
        let ends = [*range.start(), *range.end()].into_iter();
        seen.extend(ends.filter(|end| ![i128::MIN, i128::MAX].contains(end)).map(Scalar::Number));
        body.visit(&mut |part| {
            seen.extend(part.as_const().map(Scalar::Number));
            if let Some(value) = part.as_var().and_then(|var| self.contents(var)) {
                self.collect_scalars(&value, part.ty(), &mut seen);
            }
        });
        let mut candidates = BTreeSet::new();
        for scalar in seen {
            match (&scalar, var.ty() == &Type::Task) {
                (Scalar::Number(number), false) => {
                    let near = number.saturating_sub(1)..=number.saturating_add(1);
                    candidates.extend(near.filter(|n| range.contains(n)).map(Scalar::Number));
                }
                (Scalar::Task(task), true) => {
                    let child = Scalar::Task(task.as_ref().map(|task| task.child(0)));
                    candidates.extend([child, scalar]);
                }
                _ => {}
            }
        }
        candidates.into_iter().collect()
    }

    /// Adds `value` if it is a scalar, and else its known keys at every depth.
    fn collect_scalars(&self, value: &Value, ty: &Type, seen: &mut BTreeSet<Scalar>) {
        match (value, ty.as_map()) {
            (Value::Scalar(scalar), _) => _ = seen.insert(scalar.clone()),
            (Value::Map(map), Some((_, row_type))) => {
                for key in self.state.arbitrary.known_keys(map) {
                    if let Entry::Value(row) = map.get(&key, row_type) {
                        self.collect_scalars(&row, row_type, seen);
                    }
                    seen.insert(key);
                }
                if let Base::Fill(filling) = &map.base {
                    self.collect_scalars(filling, row_type, seen);
                }
            }
            _ => {}
        }
    }

    pub fn equal(&self, a: &Value, b: &Value, ty: &Type) -> Evaluated<bool> {
        let Some((key_type, row_type)) = ty.as_map() else {
            return match (a, b) {
                (Value::Scalar(a), Value::Scalar(b)) => Ok(a == b),
                _ => Err(NoValue::Undecidable),
            };
        };
        let (a, b, arbitrary) = (a.as_map(), b.as_map(), &self.state.arbitrary);
        let keys = &arbitrary.known_keys(a) | &arbitrary.known_keys(b);
        let elsewhere = match (&a.base, &b.base) {
            _ if key_type.range().is_some_and(|all| is_within(&all, keys.len())) => Ok(true),
            (Base::Fill(a), Base::Fill(b)) => self.equal(a, b, row_type),
            (Base::Arbitrary(a), Base::Arbitrary(b)) if a == b => Ok(true),
            _ => Err(NoValue::Undecidable),
        };
        let value = |entry| match entry {
            Entry::Value(value) => value,
            Entry::Cell(cell) => arbitrary.get(&cell),
        };
        let at_keys = keys.iter().map(|key| match (a.get(key, row_type), b.get(key, row_type)) {
            (a, b) if a == b => Ok(true),
            (a, b) => self.equal(&value(a), &value(b), row_type),
        });
        all(at_keys.chain([elsewhere]))
    }
}

/// Whether `range` has at most `count` values.
fn is_within(range: &RangeInclusive<i128>, count: usize) -> bool {
    range.end().saturating_sub(*range.start()) < count as i128
}

/// A conjunction in which one false part outweighs any that are undecidable.
fn all(parts: impl Iterator<Item = Evaluated<bool>>) -> Evaluated<bool> {
    let mut result = Ok(true);
    for part in parts {
        match part {
            Ok(true) => {}
            Ok(false) | Err(NoValue::Needs(_)) => return part,
            Err(_) => result = Err(NoValue::Undecidable),
        }
    }
    result
}

/// Whether `var` only selects from maps that exist already. Then all keys unknown to them act alike.
fn is_only_a_key(var: &Var, body: &Expr) -> bool {
    match body.kind() {
        ExprKind::Var(other) => other != var,
        ExprKind::Select(map, key) if key.as_var() == Some(var) => is_only_a_key(var, map),
        ExprKind::Store(..) => false,
        _ => body.operands().all(|operand| is_only_a_key(var, operand)),
    }
}

/// `(a, gap, b)` stands for `a + gap <= b`.
type Comparison<'e> = (&'e Expr, i128, &'e Expr);

/// Adds facts that hold whenever `cond` has the given value.
fn required_comparisons<'e>(cond: &'e Expr, value: bool, facts: &mut Vec<Comparison<'e>>) {
    use BinOp::*;
    match cond.kind() {
        ExprKind::Unary(UnOp::Not, inner) => required_comparisons(inner, !value, facts),
        ExprKind::Forall(_, body) if !value => required_comparisons(body, false, facts),
        ExprKind::Binary(op, a, b) => match (op, value) {
            (And, true) | (Or | Implies, false) => {
                required_comparisons(a, *op != Or, facts);
                required_comparisons(b, value, facts);
            }
            _ if !a.ty().is_numeric() => {}
            (Lt, true) | (Ge, false) => facts.push((a, 1, b)),
            (Le, true) | (Gt, false) => facts.push((a, 0, b)),
            (Gt, true) | (Le, false) => facts.push((b, 1, a)),
            (Ge, true) | (Lt, false) => facts.push((b, 0, a)),
            (Eq, true) | (Ne, false) => facts.extend([(a, 0, b), (b, 0, a)]),
            _ => {}
        },
        _ => {}
    }
}
