//! What has to be known of a piece of syntax before it is translated. Variables count by name alone.

use lang_c::ast::{
    BinaryOperator, BinaryOperatorExpression, Expression, Label, Statement, TranslationUnit,
    UnaryOperator, UnaryOperatorExpression,
};
use lang_c::span::{Node, Span};
use lang_c::visit::{self, Visit};
use rustc_hash::FxHashSet;

/// How a function uses its names.
#[derive(Default)]
pub struct Survey<'a> {
    /// Operands of `&`.
    pub addressed: FxHashSet<&'a str>,
    /// Targets of assignments, `++` and `--`.
    pub assigned: FxHashSet<&'a str>,
    /// Targets of `goto`.
    pub jumped_to: FxHashSet<&'a str>,
}

impl<'a> Survey<'a> {
    pub fn of(body: &'a Node<Statement>) -> Survey<'a> {
        let mut survey = Survey::default();
        survey.visit_statement(&body.node, &body.span);
        survey
    }

    /// Whether a jump from outside `statement` may land in it.
    pub fn may_enter(&self, statement: &Node<Statement>) -> bool {
        let mut entries = Entries { jumped_to: &self.jumped_to, switches: 0, found: false };
        entries.visit_statement(&statement.node, &statement.span);
        entries.found
    }
}

pub fn as_name(expression: &Node<Expression>) -> Option<&str> {
    if let Expression::Identifier(name) = &expression.node { Some(&name.node.name) } else { None }
}

/// The operator that a compound assignment applies.
pub fn compounded(operator: &BinaryOperator) -> Option<BinaryOperator> {
    use BinaryOperator::*;
    Some(match operator {
        AssignMultiply => Multiply,
        AssignDivide => Divide,
        AssignModulo => Modulo,
        AssignPlus => Plus,
        AssignMinus => Minus,
        AssignShiftLeft => ShiftLeft,
        AssignShiftRight => ShiftRight,
        AssignBitwiseAnd => BitwiseAnd,
        AssignBitwiseXor => BitwiseXor,
        AssignBitwiseOr => BitwiseOr,
        _ => return None,
    })
}

impl<'a> Visit<'a> for Survey<'a> {
    fn visit_unary_operator_expression(&mut self, it: &'a UnaryOperatorExpression, span: &'a Span) {
        use UnaryOperator::*;
        match it.operator.node {
            Address => self.addressed.extend(as_name(&it.operand)),
            PreIncrement | PreDecrement | PostIncrement | PostDecrement => {
                self.assigned.extend(as_name(&it.operand));
            }
            _ => {}
        }
        visit::visit_unary_operator_expression(self, it, span);
    }

    fn visit_binary_operator_expression(
        &mut self,
        it: &'a BinaryOperatorExpression,
        span: &'a Span,
    ) {
        if it.operator.node == BinaryOperator::Assign || compounded(&it.operator.node).is_some() {
            self.assigned.extend(as_name(&it.lhs));
        }
        visit::visit_binary_operator_expression(self, it, span);
    }

    fn visit_statement(&mut self, statement: &'a Statement, span: &'a Span) {
        if let Statement::Goto(label) = statement {
            self.jumped_to.insert(&label.node.name);
        }
        visit::visit_statement(self, statement, span);
    }
}

struct Entries<'s> {
    jumped_to: &'s FxHashSet<&'s str>,
    /// Those around the current statement. Their cases are their own.
    switches: usize,
    found: bool,
}

impl<'a> Visit<'a> for Entries<'_> {
    fn visit_statement(&mut self, statement: &'a Statement, span: &'a Span) {
        if let Statement::Labeled(labeled) = statement {
            self.found |= match &labeled.node.label.node {
                Label::Identifier(name) => self.jumped_to.contains(name.node.name.as_str()),
                _ => self.switches == 0,
            };
        }
        let is_switch = usize::from(matches!(statement, Statement::Switch(_)));
        self.switches += is_switch;
        if !self.found {
            visit::visit_statement(self, statement, span);
        }
        self.switches -= is_switch;
    }
}

/// The names that occur in any expression of these units.
pub fn mentioned_names<'a>(units: impl Iterator<Item = &'a TranslationUnit>) -> FxHashSet<&'a str> {
    struct Mentions<'a>(FxHashSet<&'a str>);
    impl<'a> Visit<'a> for Mentions<'a> {
        fn visit_expression(&mut self, expression: &'a Expression, span: &'a Span) {
            if let Expression::Identifier(name) = expression {
                self.0.insert(&name.node.name);
            }
            visit::visit_expression(self, expression, span);
        }
    }
    let mut mentions = Mentions(FxHashSet::default());
    units.for_each(|unit| mentions.visit_translation_unit(unit));
    mentions.0
}
