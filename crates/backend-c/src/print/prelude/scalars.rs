//! Arbitrary scalars, and arithmetic on `int`.

use seqc_ir::{BinOp, Type};

use super::{Prelude, spell};
use crate::layout::{Scalar, Word};

/// The least and the greatest value of a `Havoc`, if it states them.
type Limits = Option<(i128, i128)>;

impl Prelude<'_> {
    /// The mask lets CBMC drop the unused bits before the solver sees them.
    pub(super) fn arbitrary_scalar(&mut self, ty: &Type) -> String {
        let scalar = self.scalar(ty);
        let word = scalar.word;
        let spelled = word.to_string().replace(' ', "_").replace("_Bool", "bool");
        let nondet =
            self.define(format!("nondet_{spelled}"), |_, name| format!("{word} {name}(void);"));
        let mask = format!(" & {}", word.literal(scalar.mask()));
        nondet + "()" + if word.signed || scalar.fills_word() { "" } else { &mask }
    }

    /// What makes `value`, fresh from [`Prelude::arbitrary`], one of its type and within `limits`.
    pub fn restriction(&self, ty: &Type, value: &str, limits: Limits) -> Option<String> {
        let scalar = ty.is_scalar().then(|| self.scalar(ty))?;
        let known = if scalar.word.signed { scalar.word.range() } else { 0..=scalar.mask() };
        let (low, high) = limits.unwrap_or((i128::MIN, i128::MAX));
        let wanted = low.max(*scalar.range.start())..=high.min(*scalar.range.end());
        scalar.word.confine(value, &known, &wanted)
    }

    /// A function that assumes its argument to be of type `ty`, unless all values of the C type are.
    pub fn range_assumer(&mut self, ty: &Type) -> Option<String> {
        let Scalar { word, range, .. } = self.scalar(ty);
        let cond = word.confine("value", &word.range(), &range)?;
        Some(self.define(format!("as_{}", spell(ty)), |_, name| {
            format!("static {word} {name}({word} value) {{\n  __CPROVER_assume({cond});\n  return value;\n}}")
        }))
    }

    /// Stands for an `int` constant that does not fit.
    pub fn int_too_large(&mut self) -> String {
        let zero = self.scalar(&Type::Int).word.literal(0);
        let body = format!("(__CPROVER_assume(0), {zero})");
        self.define("INT_TOO_LARGE".to_owned(), |_, name| format!("#define {name} {body}"))
    }

    /// What computes `op` on `int`, and cuts the execution if the result does not fit.
    pub fn int_operator(&mut self, op: BinOp) -> String {
        match op {
            BinOp::Add => self.int_macro("INT_ADD", "+", "plus", "add"),
            BinOp::Sub => self.int_macro("INT_SUB", "-", "minus", "sub"),
            BinOp::Mul => self.int_macro("INT_MUL", "*", "mult", "mul"),
            BinOp::Div => self.int_division(),
            BinOp::Rem => self.int_remainder(),
            _ => unreachable!("{op:?} does not compute an `int`"),
        }
    }

    /// A macro, because with a function CBMC's formula has 70% more variables, and takes twice as long.
    fn int_macro(&mut self, name: &str, symbol: &str, in_cbmc: &str, in_gcc: &str) -> String {
        self.define(name.to_owned(), |prelude, name| {
            let Scalar { word, range, .. } = prelude.scalar(&Type::Int);
            let result = format!("(a) {symbol} (b)");
            let mut conds = Vec::new();
            // Narrower operands are promoted to `int`, which holds any result.
            if word.bits >= 32 {
                let overflow = format!("__CPROVER_overflow_{in_cbmc}(a, b)");
                prelude.for_compilers +=
                    &format!("#define {overflow} __builtin_{in_gcc}_overflow_p(a, b, ({word})0)\n");
                conds.push(format!("!{overflow}"));
            }
            let promoted = Word { signed: true, ..word.wrapping() };
            conds.extend(word.confine(&result, &promoted.range(), &range));
            format!("#define {name}(a, b) (__CPROVER_assume({}), {result})", conds.join(" && "))
        })
    }

    fn int_division(&mut self) -> String {
        self.define("int_div".to_owned(), |prelude, name| {
            let word = prelude.scalar(&Type::Int).word;
            let (subtract, zero) = (prelude.int_operator(BinOp::Sub), word.literal(0));
            format!(
                "static {word} {name}({word} a, {word} b) {{ // Euclidean
  if (b == 0) return 0;
  if (b == -1) return {subtract}({zero}, a);
  return a % b >= 0 ? a / b : b > 0 ? a / b - 1 : a / b + 1;
}}"
            )
        })
    }

    fn int_remainder(&mut self) -> String {
        let word = self.scalar(&Type::Int).word;
        self.define("int_mod".to_owned(), |_, name| {
            format!(
                "static {word} {name}({word} a, {word} b) {{ // Euclidean
  if (b == 0 || b == -1) return 0;
  return a % b >= 0 ? a % b : b > 0 ? a % b + b : a % b - b;
}}"
            )
        })
    }
}
