//! The patterns in which a construct's statement uses one variable.

use itertools::Itertools;
use lang_c::ast::{BlockItem, Expression, ForInitializer, IfStatement, Statement, UnaryOperator};
use lang_c::span::{Node, Span};
use lang_c::visit::{self, Visit};
use seqc_c_syntax::{Construct, Named};
use seqc_ir::BinOp;

use super::atomic::{as_assignment, expressions};
use super::nests::as_binary;
use crate::lower::operators::ir_operator;
use crate::lower::{Lowerer, Operand};
use crate::name_uses::{as_name, is_assignment};

/// How one variable is used.
struct Uses<'a> {
    name: &'a str,
    mentions: usize,
    /// The statements that are expressions.
    statements: Vec<Operand<'a>>,
    tests: Vec<&'a IfStatement>,
}

impl<'a> Visit<'a> for Uses<'a> {
    fn visit_expression(&mut self, expression: &'a Expression, span: &'a Span) {
        self.mentions +=
            usize::from(matches!(expression, Expression::Identifier(it) if it.name() == self.name));
        visit::visit_expression(self, expression, span);
        // The last statement gives the value, so what it assigns is read too.
        if let Expression::Statement(it) = expression {
            self.statements.pop_if(|last| last.span.start >= it.span.start);
        }
    }

    fn visit_statement(&mut self, statement: &'a Statement, span: &'a Span) {
        match statement {
            Statement::Expression(Some(it)) => self.statements.push(it),
            Statement::If(it) => self.tests.push(&it.node),
            _ => {}
        }
        visit::visit_statement(self, statement, span);
    }
}

fn uses<'a>(name: &'a str, visit: impl FnOnce(&mut Uses<'a>)) -> Uses<'a> {
    let mut uses = Uses { name, mentions: 0, statements: Vec::new(), tests: Vec::new() };
    visit(&mut uses);
    uses
}

fn mentions(name: &str, expression: Operand) -> usize {
    uses(name, |it| it.visit_expression(&expression.node, &expression.span)).mentions
}

/// Whether the first use of the variable, on every way through the statement, is to assign it.
pub fn starts_with_assignment(name: &str, statement: &Node<Statement>) -> bool {
    let assigns = |it| {
        as_assignment(it)
            .is_some_and(|(to, value)| as_name(to) == Some(name) && mentions(name, value) == 0)
    };
    match &statement.node {
        Statement::Expression(Some(it)) => assigns(it),
        Statement::For(it) => match &it.node.initializer.node {
            ForInitializer::Expression(start) if assigns(start) => true,
            _ => {
                let [all, inner] = [statement, &it.node.statement].map(|part| {
                    uses(name, |it| it.visit_statement(&part.node, &part.span)).mentions
                });
                all == inner && starts_with_assignment(name, &it.node.statement)
            }
        },
        Statement::Compound(items) => {
            let is_use = |item: &&Node<BlockItem>| {
                uses(name, |it| it.visit_block_item(&item.node, &item.span)).mentions > 0
            };
            let mut using = items.iter().filter(is_use);
            match using.next().map(|it| &it.node) {
                // A loop may make no trip, so each of several has to start anew.
                Some(BlockItem::Statement(first)) if starts_with_assignment(name, first) => {
                    matches!(first.node, Statement::Expression(_))
                        || using.all(|it| matches!(&it.node, BlockItem::Statement(it) if starts_with_assignment(name, it)))
                }
                _ => false,
            }
        }
        _ => false,
    }
}

/// Whether it can have no side effect.
pub fn is_plain_read(expression: Operand) -> bool {
    use UnaryOperator::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
    match &expression.node {
        Expression::Identifier(_)
        | Expression::Constant(_)
        | Expression::SizeOfVal(_)
        | Expression::SizeOfTy(_) => true,
        Expression::Member(it) => is_plain_read(&it.node.expression),
        Expression::Cast(it) => is_plain_read(&it.node.expression),
        Expression::UnaryOperator(it) => {
            !matches!(
                it.node.operator.node,
                PreIncrement | PreDecrement | PostIncrement | PostDecrement
            ) && is_plain_read(&it.node.operand)
        }
        Expression::Conditional(it) => {
            let it = &it.node;
            [&it.condition, &it.then_expression, &it.else_expression]
                .into_iter()
                .all(|it| is_plain_read(it))
        }
        _ => as_binary(expression).is_some_and(|(op, left, right)| {
            !is_assignment(op) && is_plain_read(left) && is_plain_read(right)
        }),
    }
}

impl<'a> Lowerer<'a> {
    /// If all that the construct does with the variable is to update it with one operator.
    pub(super) fn reduction_operator(
        &self,
        it: &Construct<'a>,
        name: &'a str,
    ) -> Option<&'static str> {
        let all = uses(name, |uses| uses.visit_statement(&it.body.node, &it.body.span));
        let updates = all.statements.iter().filter_map(|&statement| {
            let update = self.as_update(statement).filter(|it| as_name(it.target) == Some(name))?;
            let operator = match update.op? {
                _ if update.operand.is_some_and(|it| mentions(name, it) > 0) => return None,
                BinOp::Add => "+",
                BinOp::Sub if !update.is_swapped => "+",
                BinOp::Mul => "*",
                BinOp::BitAnd => "&",
                BinOp::BitOr => "|",
                BinOp::BitXor => "^",
                _ => return None,
            };
            Some((operator, mentions(name, statement)))
        });
        let (operators, counts): (Vec<_>, Vec<usize>) = updates.unzip();
        operators
            .into_iter()
            .all_equal_value()
            .ok()
            .filter(|_| counts.iter().sum::<usize>() == all.mentions)
    }

    /// Whether all its uses are as in `if (a[i] > most) most = a[i];`, so that no access depends on its value.
    pub(super) fn is_only_extreme(&self, it: &Construct<'a>, name: &'a str) -> bool {
        let all = uses(name, |uses| uses.visit_statement(&it.body.node, &it.body.span));
        let keeps_extreme = |test: &IfStatement| {
            let ([update], None) = (&expressions(&test.then_statement)?[..], &test.else_statement)
            else {
                return None;
            };
            let ((op, left, right), (target, value)) =
                (as_binary(&test.condition)?, as_assignment(update)?);
            let rival = if as_name(left) == Some(name) { right } else { left };
            let is_order =
                matches!(ir_operator(op)?, BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge);
            let is_kept = as_name(target) == Some(name)
                && self.text(rival.span).trim() == self.text(value.span).trim();
            let is_compared = [left, right].map(as_name).contains(&Some(name));
            (is_order && is_kept && is_compared && is_plain_read(value)).then_some(())
        };
        2 * all.tests.iter().filter_map(|it| keeps_extreme(it)).count() == all.mentions
    }
}
