//! Statements, but for loops. Those that control cannot reach are skipped.

use std::mem;

use lang_c::ast::{self, BlockItem, IfStatement, Statement, SwitchStatement};
use lang_c::span::Node;
use seqc_c_syntax::Named;
use seqc_ir::{BinOp, Expr, Label, Span, checkpoint, fold};

use super::{Lowerer, Operand, Syntax};
use crate::failure::{Failure, Result, invalid};

pub struct UserLabel {
    label: Label,
    is_placed: bool,
    first_use: Span,
}

/// The labels of a `switch`.
#[derive(Default)]
pub struct Cases {
    /// Each with the least and the greatest value that goes there.
    ranges: Vec<(i128, i128, Label)>,
    default: Option<Label>,
}

/// The text of `statement`, up to its body if it has one.
fn header(statement: &Node<Statement>) -> Syntax {
    let body = match &statement.node {
        Statement::If(it) => &it.node.then_statement,
        Statement::Switch(it) => &it.node.statement,
        Statement::While(it) => &it.node.statement,
        Statement::DoWhile(it) => &it.node.statement,
        Statement::For(it) => &it.node.statement,
        _ => return statement.span,
    };
    Syntax::span(statement.span.start, body.span.start)
}

impl<'a> Lowerer<'a> {
    pub fn block_item(&mut self, item: &'a Node<BlockItem>) {
        match &item.node {
            BlockItem::Declaration(it) => {
                self.at(self.span(it.span), |this| this.declaration(&it.node))
            }
            BlockItem::Statement(statement) => self.statement(statement),
            BlockItem::StaticAssert(_) => {}
        }
    }

    pub fn statement(&mut self, statement: &'a Node<Statement>) {
        checkpoint();
        if self.is_unevaluated() {
            return self.note_effect();
        }
        let statement = self.place_labels(statement);
        if !self.body.reachable && !self.frame.uses.may_enter(statement) {
            return;
        }
        let syntax = header(statement);
        self.at(self.span(syntax), |this| this.attempt(|this| this.unlabelled(statement)));
    }

    fn unlabelled(&mut self, statement: &'a Node<Statement>) -> Result<()> {
        match &statement.node {
            Statement::Labeled(_) => self.statement(statement),
            Statement::Compound(items) => {
                self.scoped(|this| items.iter().for_each(|item| this.block_item(item)));
            }
            Statement::Expression(it) => it.iter().try_for_each(|it| self.effect(it))?,
            Statement::If(it) => self.if_statement(&it.node),
            Statement::Switch(it) => self.switch(&it.node),
            Statement::While(it) => {
                self.repeat(Some(&it.node.expression), &it.node.statement, None)
            }
            Statement::DoWhile(it) => self.do_while(&it.node),
            Statement::For(it) => self.scoped(|this| this.for_loop(&it.node)),
            Statement::Goto(name) => {
                let label = self.user_label(name).label.clone();
                self.body.goto(&label);
            }
            Statement::Continue => self.leave(self.frame.continue_to.clone(), "`continue`")?,
            Statement::Break => self.leave(self.frame.break_to.clone(), "`break`")?,
            Statement::Return(value) => self.return_statement(value.as_deref())?,
            Statement::Asm(it) => self.assembly(&it.node)?,
        }
        Ok(())
    }

    fn leave(&mut self, target: Option<Label>, keyword: &str) -> Result<()> {
        let Some(target) = target else { return invalid(format!("{keyword} is outside any loop")) };
        self.body.goto(&target);
        Ok(())
    }

    /// The condition of a statement. If it has no translation, the execution does not go on.
    pub fn test(&mut self, expression: Operand<'a>) -> Expr {
        self.attempt(|this| this.condition(expression)).unwrap_or(false.into())
    }

    fn if_statement(&mut self, it: &'a IfStatement) {
        let cond = self.test(&it.condition);
        let skipped = cond.as_bool().and_then(|holds| {
            if holds { it.else_statement.as_deref() } else { Some(&it.then_statement) }
        });
        self.mark_if(skipped.is_some_and(|it| self.frame.uses.statement_fails(it)));
        let mut side = |taken_if: bool, statement: Option<&'a Node<Statement>>| {
            self.nested(|this| {
                this.body.reachable &= cond.as_bool() != Some(!taken_if);
                statement.into_iter().for_each(|statement| this.statement(statement));
            })
        };
        let (then, ()) = side(true, Some(&it.then_statement));
        let (otherwise, ()) = side(false, it.else_statement.as_deref());
        match cond.as_bool() {
            Some(true) if otherwise.block.is_empty() => self.body.splice(then),
            Some(false) if then.block.is_empty() => self.body.splice(otherwise),
            _ => self.branch(cond, then, otherwise),
        }
    }

    fn switch(&mut self, it: &'a SwitchStatement) {
        let subject = self.attempt(|this| {
            let subject = this.value(&it.expression).and_then(|value| this.promote(value))?;
            this.word(&subject).map(|word| this.materialize("subject", word))
        });
        let end = Label::new("break");
        let outer_end = self.frame.break_to.replace(end.clone());
        let outer_cases = self.frame.cases.replace(Cases::default());
        let (body, ()) = self.nested(|this| {
            this.body.reachable = false;
            this.statement(&it.statement);
        });
        self.frame.break_to = outer_end;
        let cases = mem::replace(&mut self.frame.cases, outer_cases).unwrap_or_default();
        if let Some(subject) = subject {
            for (low, high, label) in &cases.ranges {
                let is_here = if low == high {
                    fold::with(BinOp::Eq, &subject, *low)
                } else {
                    let from_low = fold::with(BinOp::Ge, &subject, *low);
                    from_low.and(fold::with(BinOp::Le, &subject, *high))
                };
                self.when(is_here, |this| this.body.goto(label));
            }
        }
        self.body.goto(cases.default.as_ref().unwrap_or(&end));
        self.body.splice(body);
        self.body.place_if_used(&end);
    }

    /// Places the labels with which `statement` starts, and gives the rest.
    pub fn place_labels(&mut self, mut statement: &'a Node<Statement>) -> &'a Node<Statement> {
        while let Statement::Labeled(Node { node: labeled, .. }) = &statement.node {
            if !self.is_unevaluated() {
                let place = |this: &mut Self| this.attempt(|this| this.label(&labeled.label.node));
                self.at(self.span(labeled.label.span), place);
            }
            statement = &labeled.statement;
        }
        statement
    }

    fn label(&mut self, label: &'a ast::Label) -> Result<()> {
        let range = match label {
            ast::Label::Identifier(name) => return self.named_label(name),
            ast::Label::Case(value) => Some(self.constant(value).map(|value| (value, value))?),
            ast::Label::CaseRange(it) => {
                Some((self.constant(&it.node.low)?, self.constant(&it.node.high)?))
            }
            ast::Label::Default => None,
        };
        let Some(cases) = &mut self.frame.cases else {
            return invalid("this label is outside any `switch`");
        };
        let label = Label::new(if range.is_some() { "case" } else { "default" });
        match range {
            Some((low, high)) => cases.ranges.push((low, high, label.clone())),
            None => cases.default = Some(label.clone()),
        }
        self.body.place(&label);
        Ok(())
    }

    fn named_label(&mut self, name: &'a Node<ast::Identifier>) -> Result<()> {
        if self.frame.uses.jumped_to.contains(name.name()) {
            let user_label = self.user_label(name);
            if mem::replace(&mut user_label.is_placed, true) {
                return invalid(format!("the label `{}` is defined twice", name.name()));
            }
            let label = user_label.label.clone();
            self.body.place(&label);
        }
        Ok(())
    }

    fn user_label(&mut self, name: &'a Node<ast::Identifier>) -> &mut UserLabel {
        let (first_use, name) = (self.span(name.span), name.name());
        let new = || UserLabel { label: Label::new(name), is_placed: false, first_use };
        self.frame.labels.entry(name).or_insert_with(new)
    }

    pub fn report_missing_labels(&mut self) {
        for (name, label) in mem::take(&mut self.frame.labels) {
            if !label.is_placed {
                let failure = Failure::invalid(format!("there is no label `{name}`"));
                self.report(failure.at(label.first_use));
            }
        }
    }
}
