//! From text to the syntax tree: expressions.

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Pair, Reader, Rule, all, find, part};
use crate::boogie::ast::{Expr, ExprKind};

/// From the loosest.
pub fn precedence() -> PrattParser<Rule> {
    let left = |rule: Rule| Op::infix(rule, Assoc::Left);
    PrattParser::new()
        .op(left(Rule::iff))
        .op(Op::infix(Rule::implies, Assoc::Right) | left(Rule::explies))
        .op(left(Rule::or))
        .op(left(Rule::and))
        .op(left(Rule::comparison))
        .op(left(Rule::concat))
        .op(left(Rule::sum))
        .op(left(Rule::product))
        .op(Op::infix(Rule::power, Assoc::Right))
        .op(Op::prefix(Rule::prefix))
        .op(Op::postfix(Rule::extract) | Op::postfix(Rule::index))
}

impl<'a> Reader<'a> {
    /// The expressions directly within a node.
    pub(super) fn exprs(&self, pair: &Pair<'a>) -> Vec<Expr<'a>> {
        all(pair, Rule::expr).map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn own_expr(&self, pair: &Pair<'a>) -> Expr<'a> {
        self.expr(part(pair, Rule::expr))
    }

    fn expr(&self, pair: Pair<'a>) -> Expr<'a> {
        let operation =
            |op, span, operands| Expr { kind: ExprKind::Operator(self.name(op)), operands, span };
        self.operators
            .map_primary(|primary| self.primary(primary))
            .map_prefix(|op, a: Expr| operation(op.clone(), self.span(&op).to(a.span), vec![a]))
            .map_infix(|left, op, right| operation(op, left.span.to(right.span), vec![left, right]))
            .map_postfix(|operand, brackets| self.postfix(operand, &brackets))
            .parse(pair.into_inner())
    }

    fn postfix(&self, operand: Expr<'a>, brackets: &Pair<'a>) -> Expr<'a> {
        let span = operand.span.to(self.span(brackets));
        let value = find(brackets, Rule::new_value).map(|value| self.own_expr(&value));
        let limits: Vec<&str> = all(brackets, Rule::digits).map(|it| it.as_str()).collect();
        let kind = match (&limits[..], &value) {
            (&[high, low], _) => ExprKind::Extract(high, low),
            (_, Some(_)) => ExprKind::Store,
            (_, None) => ExprKind::Select,
        };
        let operands = [operand].into_iter().chain(self.exprs(brackets)).chain(value).collect();
        Expr { kind, operands, span }
    }

    fn primary(&self, pair: Pair<'a>) -> Expr<'a> {
        let arguments = find(&pair, Rule::arguments);
        let kind = match pair.as_rule() {
            Rule::expr => return self.expr(pair),
            Rule::literal => ExprKind::Literal(pair.as_str()),
            Rule::old => ExprKind::Old,
            Rule::ite => ExprKind::Ite,
            Rule::binder => {
                ExprKind::Binder(part(&pair, Rule::binder_word).as_str(), self.declared(&pair))
            }
            _ if arguments.is_some() => ExprKind::Apply(self.own_name(&pair)),
            _ => ExprKind::Name(self.own_name(&pair)),
        };
        let operands = self.exprs(arguments.as_ref().unwrap_or(&pair));
        Expr { kind, operands, span: self.span(&pair) }
    }
}
