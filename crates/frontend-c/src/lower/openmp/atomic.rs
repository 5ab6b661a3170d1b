//! `#pragma omp atomic`. Its statement is taken apart, so that only the accesses to its one location are atomic.

use lang_c::ast::{BinaryOperator, BlockItem, Expression, Statement, UnaryOperator};
use lang_c::span::Node;
use seqc_c_syntax::Construct;
use seqc_ir::BinOp;

use super::nests::as_binary;
use crate::failure::{Result, invalid, unmodelled};
use crate::lower::operators::ir_operator;
use crate::lower::{Location, Lowerer, Lvalue, Operand, Value};
use crate::name_uses::is_assignment;
use crate::types::Int;

/// `target = target op operand`, or another spelling of it.
pub struct Update<'a> {
    pub target: Operand<'a>,
    /// `None` for a plain assignment.
    pub op: Option<BinOp>,
    /// `None` for 1.
    pub operand: Option<Operand<'a>>,
    /// Whether the operand comes first.
    pub is_swapped: bool,
    /// Whether the expression has the value from before.
    gives_old: bool,
}

fn as_expression(statement: &Node<Statement>) -> Option<Operand<'_>> {
    if let Statement::Expression(it) = &statement.node { it.as_deref() } else { None }
}

pub fn as_assignment(expression: Operand<'_>) -> Option<(Operand<'_>, Operand<'_>)> {
    as_binary(expression).filter(|it| *it.0 == BinaryOperator::Assign).map(|it| (it.1, it.2))
}

pub fn expressions(statement: &Node<Statement>) -> Option<Vec<Operand<'_>>> {
    let Statement::Compound(items) = &statement.node else {
        return Some(vec![as_expression(statement)?]);
    };
    let each = items.iter().map(|item| match &item.node {
        BlockItem::Statement(it) => as_expression(it),
        _ => None,
    });
    each.collect()
}

impl<'a> Lowerer<'a> {
    pub(super) fn atomic_construct(&mut self, it: &Construct<'a>) -> Result<()> {
        // An order matters only if some thread learns from a value that it can go on.
        let reads = ["__seqc_omp_read", "__seqc_omp_capture"];
        if reads.iter().any(|it| self.used.contains(it)) && !it.has("seq_cst") {
            self.may_pass_limit("an `atomic` construct is always sequentially consistent")?;
        }
        let parts = expressions(it.body).unwrap_or_default();
        self.at(self.span(it.body.span), |this| match parts[..] {
            [only]
                if it.has("read")
                    && let Some((result, source)) = as_assignment(only) =>
            {
                let value = this.lvalue(source).and_then(|it| this.read(&it.into_atomic()))?;
                this.assign_to(result, value)
            }
            [only]
                if it.has("write")
                    && let Some((target, value)) = as_assignment(only) =>
            {
                let (target, value) = (this.lvalue(target)?, this.value(value)?);
                this.write(&target.into_atomic(), value).map(drop)
            }
            _ => match this.captured_update(it, &parts) {
                Some((update, result)) => this.atomic_update(&update, result),
                None => invalid("this statement has none of the forms that `atomic` takes"),
            },
        })
    }

    /// With what gets the value.
    fn captured_update(
        &self,
        it: &Construct<'a>,
        parts: &[Operand<'a>],
    ) -> Option<(Update<'a>, Option<Operand<'a>>)> {
        let in_block = |capture, update, gives_old| {
            let ((result, source), update) = (as_assignment(capture)?, self.as_update(update)?);
            self.is_same(source, update.target)
                .then_some((Update { gives_old, ..update }, Some(result)))
        };
        match (parts, it.has("capture")) {
            (&[only], false) => Some((self.as_update(only).filter(|it| it.op.is_some())?, None)),
            (&[only], true) => as_assignment(only)
                .and_then(|(result, it)| Some((self.as_update(it)?, Some(result)))),
            (&[first, second], true) => {
                in_block(first, second, true).or_else(|| in_block(second, first, false))
            }
            _ => None,
        }
    }

    pub(super) fn as_update(&self, expression: Operand<'a>) -> Option<Update<'a>> {
        use UnaryOperator::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
        let update = |target, op, operand| Update {
            target,
            op,
            operand,
            is_swapped: false,
            gives_old: false,
        };
        if let Expression::UnaryOperator(it) = &expression.node {
            let it = &it.node;
            let op = match it.operator.node {
                PreIncrement | PostIncrement => BinOp::Add,
                PreDecrement | PostDecrement => BinOp::Sub,
                _ => return None,
            };
            let gives_old = matches!(it.operator.node, PostIncrement | PostDecrement);
            return Some(Update { gives_old, ..update(&*it.operand, Some(op), None) });
        }
        let (assignment, target, value) = as_binary(expression).filter(|it| is_assignment(it.0))?;
        let operation = as_binary(value)
            .filter(|it| !is_assignment(it.0) && *assignment == BinaryOperator::Assign);
        Some(match operation.and_then(|(op, left, right)| Some((ir_operator(op)?, left, right))) {
            Some((op, left, right)) if self.is_same(left, target) => {
                update(target, Some(op), Some(right))
            }
            Some((op, left, right)) if self.is_same(right, target) => {
                Update { is_swapped: true, ..update(target, Some(op), Some(left)) }
            }
            _ => update(target, ir_operator(assignment), Some(value)),
        })
    }

    fn is_same(&self, one: Operand<'a>, other: Operand<'a>) -> bool {
        let spelling = |it: Operand<'a>| self.text(it.span).replace([' ', '(', ')'], "");
        spelling(one) == spelling(other)
    }

    fn atomic_update(&mut self, update: &Update<'a>, result: Option<Operand<'a>>) -> Result<()> {
        let (target, syntax) = (self.lvalue(update.target)?, update.target.span);
        let operand = update.operand.map_or(Ok(Value::number(1, Int::INT)), |it| self.value(it))?;
        let operand = self.checked(operand);
        let (old, new) = self.update_atomically(&target, |this, old| match update.op {
            None => Ok(operand),
            Some(op) if update.is_swapped => this.operate(op, operand, old, syntax),
            Some(op) => this.operate(op, old, operand, syntax),
        })?;
        result.map_or(Ok(()), |result| {
            self.assign_to(result, if update.gives_old { old } else { new })
        })
    }

    fn assign_to(&mut self, target: Operand<'a>, value: Value) -> Result<()> {
        self.lvalue(target).and_then(|target| self.write(&target, value)).map(drop)
    }

    /// Gives the old value and the new one.
    pub(super) fn update_atomically(
        &mut self,
        target: &Lvalue,
        update: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<(Value, Value)> {
        if matches!(target.location, Location::BitField(..)) {
            return unmodelled("an atomic update of a bit-field");
        } else if !matches!(target.location, Location::Register(_)) {
            return self.modify(&target.clone().into_atomic(), update);
        }
        let old = self.read(target).and_then(|it| self.word(&it))?;
        let old = Value::word(self.snapshot("old", old), &target.ty);
        let new = update(self, old.clone())?;
        Ok((old, self.write(target, new)?))
    }
}
