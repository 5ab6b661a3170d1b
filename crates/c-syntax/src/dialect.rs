//! The compiler's options that a file sets for itself, with `#pragma GCC optimize` or the attribute `optimize`.

/// Parts of the names of the options that let the compiler change floating-point results.
#[rustfmt::skip]
const FAST_MATH: [&str; 7] = [
    "fast", "unsafe-math", "finite-math-only", "associative-math", "reciprocal-math", "signed-zeros", "cx-limited",
];

/// Likewise, of the other options that change what a program means.
const MEANINGFUL: [&str; 5] =
    ["pack-struct", "short-enums", "single-precision", "trapv", "non-call-exceptions"];

/// How a file's C differs from the usual.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// A thread that exits runs the `cleanup` functions of the scopes that it leaves.
    pub has_exceptions: bool,
    /// Floating point need not follow IEEE 754.
    pub has_fast_math: bool,
}

impl Dialect {
    /// Adopts the options in `tokens`, or gives `None` if one is not modelled. An option is never undone.
    pub(crate) fn adopt<'a>(&mut self, tokens: impl Iterator<Item = &'a str>) -> Option<()> {
        for option in tokens.flat_map(|token| token.split(',')) {
            if option.contains("no-") && !option.contains("no-signed-zeros") {
                continue;
            }
            if MEANINGFUL.iter().any(|part| option.contains(part)) {
                return None;
            }
            self.has_exceptions |= option.contains("exceptions");
            self.has_fast_math |= FAST_MATH.iter().any(|part| option.contains(part));
        }
        Some(())
    }
}

/// Whether the options in `tokens` leave the meaning of a program alone.
pub fn only_optimises<'a>(tokens: impl Iterator<Item = &'a str>) -> bool {
    let mut dialect = Dialect::default();
    dialect.adopt(tokens).is_some() && dialect == Dialect::default()
}
