//! What the arithmetic instructions compute, and the flags that they leave. All words are unsigned.

use seqc_ir::{BinOp, Expr, Type, UnOp, fold};

/// Each is `None` while it is undefined.
#[derive(Clone, Default)]
pub struct Flags {
    pub carry: Option<Expr>,
    pub zero: Option<Expr>,
    sign: Option<Expr>,
    overflow: Option<Expr>,
}

/// What `set` and a flag output test.
#[derive(Clone, Copy)]
pub struct Condition {
    test: fn(&Flags) -> Option<Expr>,
    is_negated: bool,
}

impl Condition {
    /// From `z`, `nbe` and the like.
    pub fn parse(code: &str) -> Option<Condition> {
        let plain = code.strip_prefix('n').unwrap_or(code);
        let test: fn(&Flags) -> Option<Expr> = match plain {
            "z" | "e" => |flags| flags.zero.clone(),
            "c" | "b" | "ae" => |flags| flags.carry.clone(),
            "s" => |flags| flags.sign.clone(),
            "o" => |flags| flags.overflow.clone(),
            "be" | "a" => |flags| Some(flags.carry.as_ref()?.or(flags.zero.as_ref()?)),
            "l" | "ge" => Flags::less,
            "le" | "g" => |flags| Some(flags.less()?.or(flags.zero.as_ref()?)),
            _ => return None,
        };
        Some(Condition { test, is_negated: plain.starts_with(['a', 'g']) != (plain != code) })
    }

    pub fn holds(self, flags: &Flags) -> Option<Expr> {
        (self.test)(flags).map(|holds| if self.is_negated { fold::not(holds) } else { holds })
    }
}

impl Flags {
    fn of(result: &Expr, carry: Expr, overflow: Expr) -> Flags {
        let (zero, sign) = (Some(fold::with(BinOp::Eq, result, 0)), Some(is_negative(result)));
        Flags { carry: Some(carry), zero, sign, overflow: Some(overflow) }
    }

    /// After a bit test, which leaves the zero flag alone.
    pub fn with_bit(&self, bit: Expr) -> Flags {
        Flags { carry: Some(bit), zero: self.zero.clone(), ..Flags::default() }
    }

    fn less(&self) -> Option<Expr> {
        Some(differ(self.sign.as_ref()?, self.overflow.as_ref()?))
    }
}

/// An operation on a destination and a source. One that takes no source ignores it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alu {
    Add,
    AddWithCarry,
    Subtract,
    SubtractWithBorrow,
    Increment,
    Decrement,
    Negate,
    Not,
    Logic(BinOp),
    /// It gives no flags.
    Shift(BinOp),
}

impl Alu {
    pub fn has_source(self) -> bool {
        !matches!(self, Alu::Increment | Alu::Decrement | Alu::Negate | Alu::Not)
    }

    /// Whether a register against itself gives the same whatever it holds.
    pub fn cancels(self) -> bool {
        matches!(self, Alu::Subtract | Alu::SubtractWithBorrow | Alu::Logic(BinOp::BitXor))
    }

    /// The result and the new flags, unless it needs a flag that is undefined.
    pub fn apply(self, a: &Expr, b: &Expr, flags: &Flags) -> Option<(Expr, Flags)> {
        let (zero, no_carry) = (Expr::zero(a.ty()), false.into());
        let step = |op| {
            let (result, new) = sum(op, a, &fold::number(1, a.ty()), &no_carry);
            (result, Flags { carry: flags.carry.clone(), ..new })
        };
        Some(match self {
            Alu::Add => sum(BinOp::Add, a, b, &no_carry),
            Alu::AddWithCarry => sum(BinOp::Add, a, b, flags.carry.as_ref()?),
            Alu::Subtract => sum(BinOp::Sub, a, b, &no_carry),
            Alu::SubtractWithBorrow => sum(BinOp::Sub, a, b, flags.carry.as_ref()?),
            Alu::Increment => step(BinOp::Add),
            Alu::Decrement => step(BinOp::Sub),
            Alu::Negate => sum(BinOp::Sub, &zero, a, &no_carry),
            Alu::Not => (fold::unary(UnOp::BitNot, a.clone()), flags.clone()),
            Alu::Logic(op) => {
                let result = fold::binary(op, a, b);
                (result.clone(), Flags::of(&result, false.into(), false.into()))
            }
            Alu::Shift(op) => {
                let width = a.ty().width();
                let count = b.as_const().filter(|&count| count < width.into())?;
                (fold::with(op, a, count), Flags::default())
            }
        })
    }
}

/// The flags of `a - b`.
pub fn compare(a: &Expr, b: &Expr) -> Flags {
    sum(BinOp::Sub, a, b, &false.into()).1
}

/// `a + b + carry` or `a - b - carry`.
fn sum(op: BinOp, a: &Expr, b: &Expr, carry: &Expr) -> (Expr, Flags) {
    let result = fold::binary(op, &fold::binary(op, a, b), &fold::cast(carry, a.ty()));
    let (low, high) = if op == BinOp::Add { (&result, a) } else { (a, b) };
    let carries =
        fold::ite(carry, fold::binary(BinOp::Le, low, high), fold::binary(BinOp::Lt, low, high));
    let signs = if op == BinOp::Add { BinOp::Eq } else { BinOp::Ne };
    let may_overflow = fold::binary(signs, &is_negative(a), &is_negative(b));
    let overflows = may_overflow.and(differ(&is_negative(a), &is_negative(&result)));
    let mut flags = Flags::of(&result, carries, overflows);
    if op == BinOp::Sub && carry.as_bool() == Some(false) {
        // Pointers may be compared, where their difference would mean nothing.
        flags.zero = Some(fold::binary(BinOp::Eq, a, b));
    }
    (result, flags)
}

pub fn signed(word: &Expr) -> Expr {
    fold::cast(word, &Type::Bits { width: word.ty().width() as u8, signed: true })
}

fn is_negative(word: &Expr) -> Expr {
    fold::with(BinOp::Lt, &signed(word), 0)
}

fn differ(a: &Expr, b: &Expr) -> Expr {
    fold::binary(BinOp::Ne, a, b)
}
