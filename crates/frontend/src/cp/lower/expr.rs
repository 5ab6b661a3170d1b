//! Expressions, except for operators, maps and functions.

use std::mem;

use seqc_ir::{Diagnostic, Expr, ExprKind, Scope, Span, Type, Var};

use super::frame::{Context, Old};
use super::globals::variables;
use super::{Binding, Lowerer, Value};
use crate::cp::ast::{self, ExprKind as Syntax, Name, Quantifier, Slot};
use crate::cp::types::Ty;
use crate::errors::Fallible;

impl<'a> Lowerer<'a> {
    /// The value of an expression. Numbers and `*` take their type from `hint`, and are otherwise
    /// `int`.
    pub fn infer(&mut self, syntax: &'a ast::Expr<'a>, hint: Option<&Ty>) -> Fallible<Value> {
        let value = self.infer_with_mutexes(syntax, hint)?;
        if value.ty.has_mutex() { Err(self.mutex_as_value(syntax.span)) } else { Ok(value) }
    }

    pub fn infer_with_mutexes(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        hint: Option<&Ty>,
    ) -> Fallible<Value> {
        let span = syntax.span;
        let value = self.nested(span, |this| match &*syntax.kind {
            Syntax::Bool(value) => Ok(Value::scalar(Ty::Bool, (*value).into())),
            Syntax::Number(value) => this.number(*value, hint, span),
            Syntax::Choice(star) => this.choice(hint.unwrap_or(&Ty::Int), *star),
            Syntax::SelfTask => this.self_task(span),
            Syntax::Name(name) => this.read(*name),
            Syntax::Not(operand) => Ok(Value::scalar(Ty::Bool, !this.condition(operand)?)),
            Syntax::Negate(operand) => this.negate(operand, hint),
            Syntax::Iff(left, right) => this.iff(left, right),
            Syntax::Binary(op, left, right) => this.binary(*op, left, right, hint),
            Syntax::Tuple(members) => this.tuple(members, hint),
            Syntax::Select(map, keys) => this.select(map, keys),
            Syntax::Update(map, keys, value) => this.update(map, keys, value, hint),
            Syntax::Apply(func, args) => this.apply(*func, args, span),
            Syntax::Old(operand) => this.old(operand, hint, span),
            Syntax::Quantified(quantifier, binders, body) => {
                this.quantified(*quantifier, binders, body)
            }
        })?;
        self.limit_size(&value.ty, span)?;
        Ok(value)
    }

    fn number(&mut self, value: i128, hint: Option<&Ty>, span: Span) -> Fallible<Value> {
        let Some(Ty::Bits(ty)) = hint else {
            return Ok(Value::scalar(Ty::Int, Expr::constant(value, &Type::Int)));
        };
        if let Some(range) = ty.range().filter(|range| !range.contains(&value)) {
            let error = Diagnostic::error(format!("{value} does not fit in `{ty}`")).at(span);
            let help = format!("`{ty}` goes from {} to {}", range.start(), range.end());
            return Err(self.report(error.help(help)));
        }
        Ok(Value::scalar(Ty::Bits(ty.clone()), Expr::constant(value, ty)))
    }

    fn choice(&mut self, ty: &Ty, span: Span) -> Fallible<Value> {
        self.require_statements("`*`", span)?;
        Ok(Value { ty: ty.clone(), parts: self.choose(ty, span) })
    }

    fn self_task(&mut self, span: Span) -> Fallible<Value> {
        if !self.frame.context.has_self {
            return Err(self.error("`self` has no meaning outside a procedure", span));
        }
        Ok(Value::scalar(Ty::Task, Expr::new(ExprKind::SelfTask, Type::Task)))
    }

    fn read(&mut self, name: Name<'a>) -> Fallible<Value> {
        let Binding { mut value, mutable, .. } = self.lookup(name)?;
        let context = self.frame.context;
        if context.pure.is_some() && context.use_site.is_some() {
            // It may be a parameter, which here stands for its whole argument.
            self.spend_on_copies(&value.parts, 1, name.span)?;
            if context.is_quantified {
                value.parts = value.parts.iter().map(unchecked).collect();
            }
        }
        if mutable && context.old == Old::Inside {
            value.parts.iter_mut().for_each(|part| self.read_on_entry(part));
        }
        Ok(value)
    }

    fn read_on_entry(&mut self, part: &mut Expr) {
        if let Some(global) = part.as_var().filter(|var| var.is_global()) {
            let snapshot = || Var::local(format!("old({})", global.name()), global.ty().clone());
            *part = self.frame.snapshots.entry(global.clone()).or_insert_with(snapshot).get();
        }
    }

    fn old(
        &mut self,
        operand: &'a ast::Expr<'a>,
        hint: Option<&Ty>,
        span: Span,
    ) -> Fallible<Value> {
        if self.frame.context.old == Old::Forbidden {
            return Err(self
                .error("`old` can be used only in `ensures`, `rely` and `atomic` clauses", span));
        }
        let context = Context { old: Old::Inside, ..self.frame.context };
        self.in_context(context, |this| this.infer(operand, hint))
    }

    fn tuple(&mut self, members: &'a [ast::Expr<'a>], hint: Option<&Ty>) -> Fallible<Value> {
        let (mark, mut types) = (self.mark(), Vec::new());
        for (index, member) in members.iter().enumerate() {
            let value = self.infer(member, hint.and_then(|hint| hint.members().get(index)))?;
            types.push(value.ty);
            self.hold(value.parts);
        }
        Ok(Value { ty: Ty::tuple(&types), parts: self.release(mark) })
    }

    fn quantified(
        &mut self,
        quantifier: Quantifier,
        binders: &'a [Slot<'a>],
        body: &'a ast::Expr<'a>,
    ) -> Fallible<Value> {
        let types = binders.iter().map(|binder| &binder.ty);
        let types = self.each_type(types, |this, ty| this.scalar_type(ty, "quantified over"))?;
        let names = binders.iter().filter_map(|binder| binder.name);

        // The binders get a scope of their own, where one that is declared twice shows.
        let outer = mem::take(&mut self.frame.scope);
        let (mut vars, mut in_range) = (Vec::new(), Expr::from(true));
        for (name, ty) in names.zip(&types) {
            let own = variables(name.text, ty, Scope::Local);
            for (var, part) in own.iter().zip(ty.parts()) {
                if let Some((low, high)) = part.range {
                    let [low, high] = [low, high].map(|bound| Expr::constant(bound, &Type::Int));
                    in_range = in_range.and(low.at_most(var)).and(var.get().at_most(high));
                }
            }
            self.bind(name, Ok(Binding::new(name, ty, &own, false)));
            vars.extend(own);
        }
        let bound = mem::replace(&mut self.frame.scope, outer);
        let hidden: Vec<_> = bound
            .into_iter()
            .map(|(name, own)| (name, self.frame.scope.insert(name, own)))
            .collect();

        let context =
            Context { pure: Some("a quantifier"), is_quantified: true, ..self.frame.context };
        let body = self.in_context(context, |this| this.condition(body));
        for (name, outer) in hidden {
            self.frame.scope.remove(name);
            self.frame.scope.extend(outer.map(|outer| (name, outer)));
        }
        let forall = |body| Expr::new(ExprKind::Forall(vars, in_range.implies(body)), Type::Bool);
        let expr = match quantifier {
            Quantifier::Forall => forall(body?),
            Quantifier::Exists => !forall(!body?),
        };
        Ok(Value::scalar(Ty::Bool, expr))
    }
}

/// The expression without its run-time checks, which cannot stand under a quantifier.
pub fn unchecked(expr: &Expr) -> Expr {
    expr.substitute(&mut |part| match part.kind() {
        ExprKind::Checked(operand, ..) => Some(unchecked(operand)),
        _ => None,
    })
}
