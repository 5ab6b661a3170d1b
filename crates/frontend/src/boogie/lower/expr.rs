//! Expressions. A function with a definition is written out at each use.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use seqc_ir::{BinOp, Expr, ExprKind, Origin, Scope, Span, Type, UnOp, Var};

use super::Lowerer;
use super::axioms::{Definition, builtin_name};
use super::builtins;
use crate::boogie::ast::{self, Name, Variable};
use crate::errors::{Fallible, count, quote};
use crate::limits::{MAX_DEPTH, MAX_NESTING};
use crate::store;

/// What names mean at one place, besides the file's declarations.
#[derive(Default)]
pub struct Names<'a> {
    pub locals: FxHashMap<&'a str, Var>,
    /// The copy of each global that `old` has read.
    pub olds: IndexMap<Var, Var>,
    is_in_old: bool,
    /// Bound variables and the arguments of a function, each with its size. The last hides the others.
    bound: Vec<(&'a str, Expr, usize)>,
    /// How many functions are being written out.
    depth: usize,
}

impl<'a> Lowerer<'a> {
    pub(super) fn condition(
        &mut self,
        expr: &'a ast::Expr<'a>,
        names: &mut Names<'a>,
    ) -> Fallible<Expr> {
        self.typed(expr, &Type::Bool, names)
    }

    pub(super) fn typed(
        &mut self,
        expr: &'a ast::Expr<'a>,
        ty: &Type,
        names: &mut Names<'a>,
    ) -> Fallible<Expr> {
        let value = self.expr(expr, names)?;
        self.expect(value.ty(), ty, expr.span).map(|()| value)
    }

    pub(super) fn expect(&mut self, found: &Type, expected: &Type, span: Span) -> Fallible<()> {
        if found == expected {
            return Ok(());
        }
        Err(self.error(
            format!("expected `{}`, but this is `{}`", type_name(expected), type_name(found)),
            span,
        ))
    }

    pub(super) fn expect_count(
        &mut self,
        callee: Name,
        noun: &str,
        expected: usize,
        found: usize,
    ) -> Fallible<()> {
        if found == expected {
            return Ok(());
        }
        Err(self.error(
            format!("{} has {}, not {found}", quote(callee.text), count(expected, noun)),
            callee.span,
        ))
    }

    fn expr(&mut self, expr: &'a ast::Expr<'a>, names: &mut Names<'a>) -> Fallible<Expr> {
        self.size += 1;
        let ast::Expr { kind, operands, span } = expr;
        match (kind, &operands[..]) {
            (ast::ExprKind::Literal(text), _) => self.literal(text, *span),
            (ast::ExprKind::Name(name), _) => self.named(*name, names),
            (ast::ExprKind::Apply(name), args) => self.apply(*name, args, *span, names),
            (ast::ExprKind::Operator(op), [a]) if op.text == "!" => Ok(!self.condition(a, names)?),
            (ast::ExprKind::Operator(_), [a]) => {
                let a = self.typed(a, &Type::Int, names)?;
                Ok(a.as_const()
                    .map_or(Expr::unary(UnOp::Neg, a), |value| Expr::constant(-value, &Type::Int)))
            }
            (ast::ExprKind::Operator(op), [a, b]) => self.binary(*op, a, b, names),
            (ast::ExprKind::Old, [a]) => {
                let outer = std::mem::replace(&mut names.is_in_old, true);
                let value = self.expr(a, names);
                names.is_in_old = outer;
                value
            }
            (ast::ExprKind::Ite, [cond, a, b]) => {
                let (cond, a) = (self.condition(cond, names)?, self.expr(a, names)?);
                if !a.ty().is_scalar() {
                    return Err(self.unsupported("`if` between maps", *span));
                }
                Ok(cond.ite(&a, self.typed(b, a.ty(), names)?))
            }
            (ast::ExprKind::Select, [map, keys @ ..]) => {
                let map = self.expr(map, names)?;
                Ok(self.keys(map.ty(), keys, names)?.iter().fold(map, |map, key| map.at(key)))
            }
            (ast::ExprKind::Store, [map, keys @ .., value]) => {
                let before = self.size;
                let map = self.expr(map, names)?;
                let keys = self.keys(map.ty(), keys, names)?;
                self.grow((self.size - before) * (keys.len() - 1), *span)?;
                let cell = keys.iter().fold(map.clone(), |map, key| map.at(key));
                Ok(store(&map, &keys, self.typed(value, cell.ty(), names)?))
            }
            (&ast::ExprKind::Extract(high, low), [bits]) => {
                let bits = self.expr(bits, names)?;
                match (high.parse::<u8>(), low.parse::<u8>(), builtins::width(bits.ty())) {
                    (Ok(high), Ok(low), Some(width)) if low < high && high <= width => {
                        Ok(builtins::resized(
                            &bits.binary(BinOp::Shr, Expr::constant(low, bits.ty())),
                            high - low,
                        ))
                    }
                    _ => Err(self.error(
                        format!("`{}` does not have these bits", type_name(bits.ty())),
                        *span,
                    )),
                }
            }
            (ast::ExprKind::Binder("lambda", _), _) => Err(self.unsupported("`lambda`", *span)),
            (ast::ExprKind::Binder(word, bound), [body]) => {
                self.quantifier(*word == "forall", bound, body, names)
            }
            _ => unreachable!("the grammar fixes the number of operands"),
        }
    }

    fn literal(&mut self, text: &str, span: Span) -> Fallible<Expr> {
        if let Ok(truth) = text.parse::<bool>() {
            return Ok(truth.into());
        }
        let (digits, ty) = match text.split_once("bv") {
            Some((digits, width)) => (digits, self.bits(width.parse().unwrap_or(0), span)?),
            None => (text, Type::Int),
        };
        match digits.parse::<i128>() {
            Ok(value) if ty == Type::Int => Ok(Expr::constant(value, &ty)),
            Ok(value) => Ok(Expr::constant(ty.wrap(value), &ty)),
            Err(_) => {
                Err(self.error("a number must be an integer below 2^127, or a bit-vector", span))
            }
        }
    }

    pub(super) fn keys(
        &mut self,
        mut map: &Type,
        keys: &'a [ast::Expr<'a>],
        names: &mut Names<'a>,
    ) -> Fallible<Vec<Expr>> {
        let lower = |key: &'a ast::Expr<'a>| {
            let Some((expected, value)) = map.as_map() else {
                return Err(self.error(
                    format!("`{}` is not a map, and takes no key", type_name(map)),
                    key.span,
                ));
            };
            map = value;
            self.typed(key, expected, names)
        };
        keys.iter().map(lower).collect()
    }

    pub(super) fn named(&mut self, name: Name<'a>, names: &mut Names<'a>) -> Fallible<Expr> {
        if let Some((_, value, size)) = names.bound.iter().rfind(|(bound, ..)| *bound == name.text)
        {
            return self.grow(*size, name.span).map(|()| value.clone());
        }
        let is_hidden = names.locals.contains_key(name.text);
        if let Some(constant) = self.index.constants.get(name.text).filter(|_| !is_hidden) {
            let ty = self.ty(&constant.variable.ty)?;
            return match self.index.definitions.get(name.text) {
                Some(definition) => self.inline(definition, Vec::new(), &ty, name.span, names),
                None => Ok(self.constant(constant)?.get()),
            };
        }
        let var = self.var(name, names)?;
        if names.is_in_old && var.is_global() {
            let copy = || Var::local(format!("old_{}", var.name()), var.ty().clone());
            return Ok(names.olds.entry(var.clone()).or_insert_with(copy).get());
        }
        Ok(var.get())
    }

    pub(super) fn var(&mut self, name: Name<'a>, names: &Names<'a>) -> Fallible<Var> {
        let index = self.index;
        match (names.locals.get(name.text), index.variables.get(name.text)) {
            (Some(local), _) => Ok(local.clone()),
            (None, Some(global)) => self.global(global),
            _ if index.constants.contains_key(name.text) => {
                Err(self.error(format!("{} is a constant", quote(name.text)), name.span))
            }
            _ => {
                let known =
                    names.locals.keys().chain(index.variables.keys()).chain(index.constants.keys());
                Err(self.undeclared("variable", name, known.copied()))
            }
        }
    }

    fn apply(
        &mut self,
        name: Name<'a>,
        args: &'a [ast::Expr<'a>],
        span: Span,
        names: &mut Names<'a>,
    ) -> Fallible<Expr> {
        let Some(&function) = self.index.functions.get(name.text) else {
            return Err(self.undeclared("function", name, self.index.functions.keys().copied()));
        };
        if function.is_polymorphic {
            return Err(self.unsupported("a polymorphic function", span));
        }
        self.expect_count(name, "parameter", function.params.len(), args.len())?;
        let mut values = Vec::new();
        for (param, arg) in function.params.iter().zip(args) {
            let (ty, before) = (self.ty(&param.ty)?, self.size);
            values.push((self.typed(arg, &ty, names)?, self.size - before));
        }
        let result = self.ty(&function.result)?;
        if let Some(definition) = self.index.definitions.get(name.text) {
            return self.inline(definition, values, &result, span, names);
        }

        let (values, sizes): (Vec<Expr>, Vec<usize>) = values.into_iter().unzip();
        let Some(builtin) = builtin_name(function).filter(|it| builtins::is_modelled(it)) else {
            return Ok(values
                .iter()
                .fold(self.uninterpreted(function, span)?.get(), |map, key| map.at(key)));
        };
        let value = match (builtin, &values[..]) {
            ("div" | "mod", [a, b]) if [a.ty(), b.ty(), &result] == [&Type::Int; 3] => {
                Some(self.divide(builtin, a, b))
            }
            _ => builtins::apply(builtin, &values, &result),
        };
        let value = value.ok_or_else(|| {
            self.error(format!("`{builtin}` does not take these types"), function.span)
        })?;
        // Some operations name their operands several times.
        let mut parts = 0_usize;
        value.visit(&mut |_| parts += 1);
        self.grow(parts.saturating_sub(sizes.iter().sum()), span).map(|()| value)
    }

    fn inline(
        &mut self,
        definition: &Definition<'a>,
        args: Vec<(Expr, usize)>,
        result: &Type,
        span: Span,
        names: &Names,
    ) -> Fallible<Expr> {
        if names.depth > MAX_NESTING {
            return Err(
                self.error(format!("definitions are nested more than {MAX_NESTING} deep"), span)
            );
        }
        let bound =
            definition.params.iter().zip(args).map(|(&param, (value, size))| (param, value, size));
        let mut inner =
            Names { bound: bound.collect(), depth: names.depth + 1, ..Names::default() };
        let before = self.size;
        let value = self.typed(definition.body, result, &mut inner)?;
        if self.size - before > MAX_DEPTH {
            return Err(self.error(
                format!("written out, this has more than {MAX_DEPTH} operators and operands"),
                span,
            ));
        }
        self.grow(0, span).map(|()| value)
    }

    fn grow(&mut self, by: usize, span: Span) -> Fallible<()> {
        self.size += by;
        if self.size <= self.max_size {
            return Ok(());
        }
        let error = seqc_ir::Diagnostic::error(
            "the program is too large once its functions are written out",
        );
        Err(self.errors.report_last(error.at(span)))
    }

    fn binary(
        &mut self,
        op: Name,
        left: &'a ast::Expr<'a>,
        right: &'a ast::Expr<'a>,
        names: &mut Names<'a>,
    ) -> Fallible<Expr> {
        let before = self.size;
        let (a, b) = (self.expr(left, names)?, self.expr(right, names)?);
        let (operator, ty) = match op.text {
            "++" => {
                return builtins::concatenated(&a, &b).ok_or_else(|| {
                    self.error("`++` takes bit-vectors of up to 64 bits in all", op.span)
                });
            }
            "==" => (BinOp::Eq, a.ty()),
            "!=" => (BinOp::Ne, a.ty()),
            "<==>" => (BinOp::Eq, &Type::Bool),
            "==>" | "<==" => (BinOp::Implies, &Type::Bool),
            "&&" => (BinOp::And, &Type::Bool),
            "||" => (BinOp::Or, &Type::Bool),
            "<" => (BinOp::Lt, &Type::Int),
            "<=" => (BinOp::Le, &Type::Int),
            ">" => (BinOp::Gt, &Type::Int),
            ">=" => (BinOp::Ge, &Type::Int),
            "+" => (BinOp::Add, &Type::Int),
            "-" => (BinOp::Sub, &Type::Int),
            "*" => (BinOp::Mul, &Type::Int),
            "div" | "mod" => (BinOp::Div, &Type::Int),
            other => return Err(self.unsupported(&format!("the operator `{other}`"), op.span)),
        };
        self.expect(a.ty(), ty, left.span)?;
        self.expect(b.ty(), ty, right.span)?;
        match op.text {
            "div" | "mod" => {
                self.grow(
                    if b.as_const().is_some_and(|it| it != 0) { 0 } else { self.size - before },
                    op.span,
                )?;
                Ok(self.divide(op.text, &a, &b))
            }
            "<==" => Ok(b.binary(operator, a)),
            _ => Ok(a.binary(operator, b)),
        }
    }

    /// By zero, the result is some function of the dividend.
    fn divide(&mut self, op: &str, a: &Expr, b: &Expr) -> Expr {
        let result = a.binary(if op == "div" { BinOp::Div } else { BinOp::Rem }, b);
        if b.as_const().is_some_and(|divisor| divisor != 0) {
            return result;
        }
        let name = format!("{op} by zero");
        let by_zero = self.globals.get(&name).cloned().unwrap_or_else(|| {
            let var =
                Var::new(&name, Type::map(Type::Int, Type::Int), Scope::Global, Origin::Source);
            self.make_arbitrary(name, var)
        });
        b.equals(Expr::zero(&Type::Int)).ite(by_zero.get().at(a), result)
    }

    fn quantifier(
        &mut self,
        is_universal: bool,
        bound: &'a [Variable<'a>],
        body: &'a ast::Expr<'a>,
        names: &mut Names<'a>,
    ) -> Fallible<Expr> {
        let vars: Vec<Var> =
            bound.iter().map(|it| self.variable(it, Scope::Local)).collect::<Fallible<_>>()?;
        if let Some(position) = vars.iter().position(|var| !var.ty().is_scalar()) {
            return Err(self.unsupported(
                "outside an axiom, a quantifier over maps",
                bound[position].name.span,
            ));
        }
        let outer = names.bound.len();
        names.bound.extend(bound.iter().zip(&vars).map(|(it, var)| (it.name.text, var.get(), 0)));
        let body = self.condition(body, names);
        names.bound.truncate(outer);
        let for_all = |claim: Expr| Expr::new(ExprKind::Forall(vars, claim), Type::Bool);
        Ok(if is_universal { for_all(body?) } else { !for_all(!body?) })
    }
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bits { width, .. } => format!("bv{width}"),
        Type::Map(key, value) => format!("[{}]{}", type_name(key), type_name(value)),
        _ => ty.to_string(),
    }
}
