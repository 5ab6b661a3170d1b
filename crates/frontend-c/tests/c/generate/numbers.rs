//! Integers that are computed through floating point, or through 128 bits.

use super::Generator;

/// What the expressions need. i386 has no `__int128`, and takes the widest type that it has.
pub const DEFINITIONS: &str = "\
#define WHOLE(real) ((real) > -1e18 && (real) < 1e18 ? (long long)(real) : 0)
#ifdef __SIZEOF_INT128__
#define WIDE __int128
#else
#define WIDE long long
#endif
#define HALF (sizeof(WIDE) * 4)";

const REALS: [&str; 10] =
    ["0.0", "-0.0f", "0.1", "0.1f", "2.5", "1e-40f", "3e38f", "1e-310", "1e300", "0x1.fffffep23f"];

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator {
    /// An integer, with no side effect.
    pub fn through_numbers(&mut self, depth: u32) -> String {
        let comparison = self.pick(&COMPARISONS);
        match self.rng.u32(..4) {
            0 => format!("({} {comparison} {})", self.real(depth), self.real(depth)),
            1 => format!("WHOLE({} * 4096)", self.real(depth)),
            2 => format!("({} {comparison} {})", self.wide(depth), self.wide(depth)),
            _ => format!("((long long)({} >> {}))", self.wide(depth), self.pick(&["0", "HALF"])),
        }
    }

    fn real(&mut self, depth: u32) -> String {
        let ty = self.pick(&["float", "double"]);
        match (self.rng.u32(..5), depth.checked_sub(1)) {
            (0, _) => format!("({})", self.pick(&REALS)),
            (1, Some(depth)) => format!("(({ty})-{})", self.real(depth)),
            (_, Some(depth)) => {
                let op = self.pick(&["+", "-", "*", "/"]);
                format!("({} {op} {})", self.real(depth), self.real(depth))
            }
            (_, None) => format!("(({ty}){})", self.pure(0)),
        }
    }

    fn wide(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return format!("(({} WIDE){})", self.pick(&["signed", "unsigned"]), self.pure(0));
        };
        let op = self.pick(&["+", "-", "*", "*", "^", "<<", "<<", ">>", "/", "%"]);
        let right = match op {
            "<<" | ">>" => format!("({} & (2 * HALF - 1))", self.pure(0)),
            "/" | "%" => format!("(({} & ~(WIDE)1) | 2)", self.wide(depth)),
            _ => self.wide(depth),
        };
        format!("({} {op} {right})", self.wide(depth))
    }
}
