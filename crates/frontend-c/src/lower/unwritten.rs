//! What the property `uninitialized` needs to be told. Memory sees most uses by itself.

use seqc_ir::{Property, Var};

use super::{Lowerer, Repr, Value};
use crate::failure::Result;

impl Lowerer<'_> {
    pub fn checks_initialisation(&self) -> bool {
        self.options.properties.contains(&Property::Uninitialized)
    }

    /// Each time that a declaration is reached, even by a jump backwards, its variable loses its value.
    pub fn declare_unwritten(&mut self, var: &Var, has_initialiser: bool) {
        self.memory.starts_unwritten(var);
        if self.checks_initialisation()
            && self.body.reachable
            && !has_initialiser
            && !self.is_unevaluated()
        {
            self.b().havoc(var);
        }
    }

    /// To hand a scalar to the library or the system is to use it, even if no model looks at it.
    pub fn hand_over(&mut self, values: &[Value]) -> Result<()> {
        if !self.checks_initialisation() || self.in_model() {
            return Ok(());
        }
        for value in values {
            if !(value.ty.is_aggregate()
                || value.ty.is_void()
                || matches!(value.repr, Repr::Unknown))
            {
                for word in self.leaves(value)? {
                    self.memory.require_written(&mut self.body.b, &word);
                }
            }
        }
        Ok(())
    }
}
