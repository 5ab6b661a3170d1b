//! Prints expressions.

use pretty::DocAllocator;
use seqc_ir::{BinOp, Expr, ExprKind, Type, UnOp, Var, conjunction};
use seqc_verifier::spelling;

use crate::finite::{SPELLED_OUT_CELLS, in_range};
use crate::layout::{CONTINUATION, Doc, Docs, Printer, commas};

/// How tightly a form binds in Boogie, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Conditional,
    Implication,
    /// `&&` and `||`, which do not mix.
    Junction,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

impl Printer<'_> {
    pub(crate) fn expr<'a>(&mut self, d: Docs<'a>, expr: &Expr) -> Doc<'a> {
        self.form(d, expr).1
    }

    fn operand<'a>(&mut self, d: Docs<'a>, expr: &Expr, at_least: Level) -> Doc<'a> {
        let (level, doc) = self.form(d, expr);
        if level < at_least { doc.parens() } else { doc }
    }

    fn form<'a>(&mut self, d: Docs<'a>, expr: &Expr) -> (Level, Doc<'a>) {
        use ExprKind::*;
        let atom = match (expr.kind(), expr.ty()) {
            _ if let Some(symbol) = self.symbol(d, expr) => symbol,
            (Const(value), Type::Bool) => d.as_string(*value != 0),
            (Const(value), &Type::Bits { width, .. }) => {
                let bits = Type::Bits { width, signed: false }.wrap(*value);
                d.as_string(format_args!("{bits}bv{width}"))
            }
            (Const(value), _) => return (Level::Prefix, d.as_string(value)),
            (Var(var), _) => self.var(d, var),
            (Unary(UnOp::Neg, _), Type::Bits { .. }) => self.on_bits(d, "neg", expr),
            (Unary(..), Type::Bits { .. }) => self.on_bits(d, "not", expr),
            (Unary(op, a), _) => {
                let symbol = if *op == UnOp::Neg { "-" } else { "!" };
                return (Level::Prefix, d.text(symbol) + self.operand(d, a, Level::Atom));
            }
            (Binary(op, a, b), _) => match (a.ty(), op) {
                (&Type::Bits { signed, .. }, _) if let Some(op) = bit_operation(*op, signed) => {
                    self.on_bits(d, op, expr)
                }
                (ty, BinOp::Eq) if !self.map_equality.is_exact(ty) => {
                    return self.form(d, &self.map_equality.equal(a, b, SPELLED_OUT_CELLS));
                }
                (_, BinOp::And | BinOp::Or) => {
                    let chain = self.junction(d, *op, expr);
                    return (Level::Junction, chain.nest(CONTINUATION).group());
                }
                _ => return self.infix(d, *op, a, b),
            },
            (Ite(cond, a, b), _) => {
                let [cond, a] = [cond, a].map(|part| self.operand(d, part, Level::Implication));
                let otherwise = d.line() + "else " + self.expr(d, b);
                let doc = d.text("if ") + cond + " then " + a + otherwise.nest(CONTINUATION);
                return (Level::Conditional, doc.group());
            }
            (Cast(a), _) => return self.cast(d, a, expr),
            (Select(map, at), _) => self.operand(d, map, Level::Atom) + self.expr(d, at).brackets(),
            (Store(map, key, value), _) => {
                let map = self.operand(d, map, Level::Atom);
                map + (self.expr(d, key) + " := " + self.expr(d, value)).brackets()
            }
            (Fill(value), ty) => {
                let function = self.helpers.fill(ty, value.ty());
                self.apply(d, function, expr)
            }
            (Forall(vars, body), _) if vars.is_empty() => return self.form(d, body),
            (Forall(vars, body), _) => self.forall(d, vars, body),
            (SelfTask | Checked(..), _) => unreachable!("the program was validated as sequential"),
        };
        (Level::Atom, atom)
    }

    /// `function`, applied to the operands of `expr`.
    fn apply<'a>(&mut self, d: Docs<'a>, function: String, expr: &Expr) -> Doc<'a> {
        d.text(function) + commas(d, expr.operands().map(|operand| self.expr(d, operand))).parens()
    }

    /// The SMT-LIB operation `bv{op}`, applied to the operands of `expr`.
    fn on_bits<'a>(&mut self, d: Docs<'a>, op: &str, expr: &Expr) -> Doc<'a> {
        let function = self.helpers.bit_operation(op, expr);
        self.apply(d, function, expr)
    }

    /// A whole chain of `&&`, or of `||`.
    fn junction<'a>(&mut self, d: Docs<'a>, op: BinOp, expr: &Expr) -> Doc<'a> {
        match expr.kind() {
            ExprKind::Binary(inner, a, b) if *inner == op => {
                let symbol = if op == BinOp::And { "&& " } else { "|| " };
                self.junction(d, op, a) + d.line() + symbol + self.junction(d, op, b)
            }
            _ => self.operand(d, expr, Level::Comparison),
        }
    }

    fn infix<'a>(&mut self, d: Docs<'a>, op: BinOp, a: &Expr, b: &Expr) -> (Level, Doc<'a>) {
        use Level::*;
        let (level, left, right) = match op {
            BinOp::Implies => (Implication, Junction, Implication),
            _ if op.is_comparison() => (Comparison, Sum, Sum),
            BinOp::Add | BinOp::Sub => (Sum, Sum, Product),
            BinOp::Mul | BinOp::Div | BinOp::Rem => (Product, Product, Prefix),
            _ => unreachable!("{op:?} is a junction or takes bit-vectors"),
        };
        let symbol = match op {
            BinOp::Div => "div",
            BinOp::Rem => "mod",
            _ => spelling::symbol(op),
        };
        (level, self.operand(d, a, left) + " " + symbol + " " + self.operand(d, b, right))
    }

    fn cast<'a>(&mut self, d: Docs<'a>, operand: &Expr, cast: &Expr) -> (Level, Doc<'a>) {
        match (operand.ty(), cast.ty()) {
            (&Type::Bits { width: from, signed }, &Type::Bits { width: to, .. }) if from < to => {
                let function = self.helpers.extension(from, signed, to);
                (Level::Atom, self.apply(d, function, cast))
            }
            (Type::Bits { width: from, .. }, Type::Bits { width: to, .. }) if from > to => {
                (Level::Atom, self.operand(d, operand, Level::Atom) + format!("[{to}:0]"))
            }
            _ => self.form(d, operand),
        }
    }

    fn forall<'a>(&mut self, d: Docs<'a>, vars: &[Var], body: &Expr) -> Doc<'a> {
        let guard = conjunction(vars.iter().map(|var| in_range(&var.get())));
        let bindings = commas(d, vars.iter().map(|var| self.binding(d, var)));
        let body = (d.line() + self.expr(d, &guard.implies(body))).nest(CONTINUATION);
        (d.text("forall ") + bindings + " ::" + body).parens().group()
    }
}

/// The SMT-LIB name, less its `bv`, of an operator that Boogie has no symbol for on bit-vectors.
fn bit_operation(op: BinOp, signed: bool) -> Option<&'static str> {
    let by_sign = |if_signed, if_unsigned| if signed { if_signed } else { if_unsigned };
    Some(match op {
        BinOp::And | BinOp::Or | BinOp::Implies | BinOp::Eq | BinOp::Ne => return None,
        BinOp::Lt => by_sign("slt", "ult"),
        BinOp::Le => by_sign("sle", "ule"),
        BinOp::Gt => by_sign("sgt", "ugt"),
        BinOp::Ge => by_sign("sge", "uge"),
        BinOp::Add => "add",
        BinOp::Sub => "sub",
        BinOp::Mul => "mul",
        BinOp::Div => by_sign("sdiv", "udiv"),
        BinOp::Rem => by_sign("srem", "urem"),
        BinOp::BitAnd => "and",
        BinOp::BitOr => "or",
        BinOp::BitXor => "xor",
        BinOp::Shl => "shl",
        BinOp::Shr => by_sign("ashr", "lshr"),
    })
}
