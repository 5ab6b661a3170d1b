//! The types, macros and helper functions at the top of a file. Each is defined when it is first asked for.

mod arrays;
mod scalars;
mod tables;

use rustc_hash::FxHashSet;
use seqc_ir::Type;

use crate::fills::MixedFills;
use crate::layout::{Scalar, is_table};

const FOR_COMPILERS: &str = r#"// These warnings would be about the source program, or about code that an assumption guards.
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Winfinite-recursion"
#pragma GCC diagnostic ignored "-Woverflow"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
void __CPROVER_assume(_Bool);
void __CPROVER_assert(_Bool, const char *);
void __CPROVER_output(const char *, ...);
"#;

pub struct Prelude<'a> {
    fills: &'a MixedFills,
    int_bits: u8,
    defined: FxHashSet<String>,
    /// What stands in for CBMC's built-ins, so that a C compiler takes the file.
    for_compilers: String,
    definitions: String,
}

impl<'a> Prelude<'a> {
    pub fn new(fills: &'a MixedFills, int_bits: u8) -> Self {
        let (defined, definitions) = Default::default();
        Prelude { fills, int_bits, defined, for_compilers: FOR_COMPILERS.to_owned(), definitions }
    }

    pub fn finish(self) -> String {
        let gap = if self.definitions.is_empty() { "" } else { "\n" };
        format!("#ifndef __CPROVER__\n{}#endif\n{gap}{}", self.for_compilers, self.definitions)
    }

    /// Gives `name`, after adding what `make` makes of it unless that was done before.
    fn define(&mut self, name: String, make: impl FnOnce(&mut Self, &str) -> String) -> String {
        if !self.defined.contains(&name) {
            let text = make(self, &name);
            self.definitions.extend([&text, "\n"]);
            self.defined.insert(name.clone());
        }
        name
    }

    pub fn scalar(&self, ty: &Type) -> Scalar {
        Scalar::of(ty, self.int_bits)
    }

    /// The C type of a scalar, or of a map that is a C value.
    pub fn c_type(&mut self, ty: &Type) -> String {
        if ty.is_scalar() { self.scalar(ty).word.to_string() } else { self.array_type(ty) }
    }

    /// Declares a variable, without the `;`.
    pub fn declaration(&mut self, ty: &Type, name: &str) -> String {
        if is_table(ty) { self.table(ty, name) } else { format!("{} {name}", self.c_type(ty)) }
    }

    /// An expression for any C value of type `ty`, once its [`Prelude::restriction`] is assumed.
    pub fn arbitrary(&mut self, ty: &Type) -> String {
        if ty.is_scalar() { self.arbitrary_scalar(ty) } else { self.arbitrary_array(ty) + "()" }
    }
}

/// `ty` as part of an identifier: `[index3]int` is `index3_int`.
fn spell(ty: &Type) -> String {
    ty.to_string().replace('[', "").replace(']', "_")
}
