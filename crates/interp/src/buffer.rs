//! Store buffers, for TSO and PSO.

use seqc_ir::Var;

use crate::{Location, Value};

/// The stores that a task has made and that have not reached memory, oldest first.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub stores: Vec<Pending>,
    /// Whether a barrier has been passed since the last store.
    has_barrier: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pending {
    pub location: Location,
    pub value: Value,
    /// Whether it and all later ones wait for all earlier ones. Under TSO, each does.
    follows_barrier: bool,
}

impl Buffer {
    pub fn push(&mut self, location: Location, value: Value) {
        let follows_barrier = std::mem::take(&mut self.has_barrier);
        self.stores.push(Pending { location, value, follows_barrier });
    }

    pub fn add_barrier(&mut self) {
        self.has_barrier = !self.stores.is_empty();
    }

    /// The positions of the stores that may reach memory next.
    pub fn ready(&self) -> impl Iterator<Item = usize> {
        let unfenced =
            (0..self.stores.len()).take_while(|&at| at == 0 || !self.stores[at].follows_barrier);
        unfenced.filter(|&at| {
            self.stores[..at].iter().all(|older| older.location != self.stores[at].location)
        })
    }

    pub fn take(&mut self, position: usize) -> Pending {
        let store = self.stores.remove(position);
        // A barrier with nothing before it would only tell equal states apart.
        self.stores.first_mut().into_iter().for_each(|oldest| oldest.follows_barrier = false);
        self.has_barrier &= !self.stores.is_empty();
        store
    }

    /// What the task sees of `var`, which holds `memory`.
    pub fn over(&self, var: &Var, mut memory: Value) -> Value {
        for store in self.stores.iter().filter(|store| store.location.var == *var) {
            memory.store(var.ty(), &store.location.keys, store.value.clone());
        }
        memory
    }
}
