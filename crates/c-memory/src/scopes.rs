//! Which variables end with an automatic object's block. A pointer in one of them cannot outlive the object.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::Var;

use crate::{Memory, ObjectId};

/// What a block declares, and the blocks within it.
#[derive(Debug, Default)]
pub struct Locals {
    /// Those that are not in memory.
    pub vars: Vec<Var>,
    /// Those that are.
    pub objects: Vec<ObjectId>,
}

impl Locals {
    /// Adds those of an inner block.
    pub fn extend(&mut self, inner: Locals) {
        self.vars.extend(inner.vars);
        self.objects.extend(inner.objects);
    }
}

/// For each object of a block, the locals that end no later.
#[derive(Debug, Default)]
pub(crate) struct Scopes(FxHashMap<ObjectId, Arc<Block>>);

#[derive(Debug)]
struct Block {
    vars: FxHashSet<Var>,
    objects: FxHashSet<ObjectId>,
}

impl Scopes {
    pub fn has_var(&self, object: ObjectId, var: &Var) -> bool {
        self.0.get(&object).is_some_and(|block| block.vars.contains(var))
    }

    pub fn has_object(&self, object: ObjectId, other: ObjectId) -> bool {
        self.0.get(&object).is_some_and(|block| block.objects.contains(&other))
    }
}

impl Memory {
    /// Promises that none of `locals` is used after their block. Inner blocks must come first.
    pub fn confine(&mut self, locals: &Locals) {
        let (vars, objects) = (locals.vars.iter().cloned(), locals.objects.iter().copied());
        let block = Arc::new(Block { vars: vars.collect(), objects: objects.collect() });
        for &object in &locals.objects {
            self.scopes.0.entry(object).or_insert_with(|| block.clone());
        }
    }
}
